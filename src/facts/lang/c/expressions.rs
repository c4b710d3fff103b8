//! Lowers C's expressions. A pointer into a buffer stands for the buffer.

use super::declarations::{HANDLE, initialiser};
use super::linkage::FIELD;
use crate::facts::build::{Builder, unescape};
use crate::facts::ir::{Arg, ArgKind, Const, Op, Operator, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" => b.read(node, node.name()),
        "field_expression" => {
            let object = pointee(b, node, "argument");
            b.attr(node, object, node.field_text("field"))
        }
        "subscript_expression" => {
            let (array, index) = (b.field(node, "argument"), b.field(node, "index"));
            b.emit(node, Op::Index(array, index))
        }
        "pointer_expression" if node.text().starts_with('&') => address(b, node),
        "pointer_expression" => {
            let pointer = b.field(node, "argument");
            match b.op(pointer) {
                _ if b.is_noted(HANDLE, node.field_text("argument")) => pointer,
                // It has moved, so it may be anywhere.
                Op::Phi(_) | Op::Binary(..) => b.emit(node, Op::Element(pointer)),
                _ => b.nth(node, pointer, 0),
            }
        }
        "call_expression" => call(b, node),
        "string_literal" | "char_literal" => match content(node) {
            terminator if terminator == "\0" => b.constant(node, Const::Int(0)),
            text => b.text(node, text),
        },
        "concatenated_string" => {
            let parts = node.children().map(|part| lower(b, part)).collect();
            b.concat(node, parts)
        }
        "number_literal" => b.number(node),
        "true" | "false" => b.constant(node, Const::Int((node.kind() == "true").into())),
        "null" => b.null(node),
        "sizeof_expression" | "alignof_expression" | "offsetof_expression" => b.constant(node, Const::Other),
        "initializer_list" => initialiser(b, node, &[], false),
        "cast_expression" | "compound_literal_expression" => b.field(node, "value"),
        "parenthesized_expression" | "comma_expression" | "extension_expression" => {
            b.sequence(node, node.children())
        }
        "compound_statement" => {
            b.statements([node]);
            b.unknown(node, [])
        }
        "conditional_expression" if node.field("consequence").is_none() => {
            let first = b.field(node, "condition");
            b.operate(node, "?:", first, |b| b.field(node, "alternative"))
        }
        "conditional_expression" => b.ternary(node),
        "binary_expression" => {
            let left = b.field(node, "left");
            operate(b, node, node.field_text("operator"), left)
        }
        "unary_expression" => {
            let operand = b.field(node, "argument");
            b.unary(node, node.field_text("operator"), operand)
        }
        "update_expression" => {
            let old = b.field(node, "argument");
            let new = b.cell(node, old);
            assign(b, node.field("argument").filter(|it| it.kind() == "identifier"), new)
        }
        "assignment_expression" => {
            let value = match node.field_text("operator").trim_end_matches('=') {
                "" => b.field(node, "right"),
                operator => {
                    let old = b.field(node, "left");
                    operate(b, node, operator, old)
                }
            };
            b.spanning(node, |b| _ = assign(b, node.field("left"), value));
            value
        }
        _ => b.opaque(node),
    }
}

/// What a string or a character says, without its quotes and any prefix.
fn content(literal: Node) -> String {
    let quoted = literal.text().trim_start_matches(['L', 'u', 'U', '8']);
    unescape(quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default())
}

/// An expression without its brackets and casts.
fn bare(node: Node<'_>) -> Node<'_> {
    let inner = |node: &Node<'_>| matches!(node.kind(), "parenthesized_expression" | "cast_expression");
    let layers = std::iter::successors(Some(node), |node| node.children().last().filter(|_| inner(node)));
    layers.last().unwrap_or(node)
}

/// Lowers a field of `node` that is a struct or a function, where `*p` is no different from `p`.
fn pointee(b: &mut Builder, node: Node, field: &'static str) -> Value {
    match node.field(field).map(bare) {
        Some(pointer) if pointer.kind() == "pointer_expression" => b.field(pointer, "argument"),
        other => b.maybe(node, other),
    }
}

fn address(b: &mut Builder, node: Node) -> Value {
    match node.field("argument").map(bare) {
        Some(element) if element.kind() == "subscript_expression" => {
            let (array, _) = (b.field(element, "argument"), b.field(element, "index"));
            // It is the rest of a string, or one struct of many.
            let one = b.emit(node, Op::Element(array));
            let either = b.emit(node, Op::Binary(Operator::Or, one, array));
            b.cell(node, either)
        }
        other => b.maybe(node, other),
    }
}

/// Applies an operator to `left` and the `right` field. A sum may be a pointer into either side.
fn operate(b: &mut Builder, node: Node, operator: &str, left: Value) -> Value {
    if operator != "+" {
        return b.operate(node, operator, left, |b| b.field(node, "right"));
    }
    let right = b.field(node, "right");
    match (b.op(left), b.op(right)) {
        (Op::Const(Const::Int(left)), Op::Const(Const::Int(right))) => {
            b.constant(node, Const::Int(left.wrapping_add(*right)))
        }
        (_, Op::Const(_)) => b.cell(node, left),
        _ => {
            let moved = b.cell(node, left);
            b.emit(node, Op::Binary(Operator::Or, moved, right))
        }
    }
}

fn assign(b: &mut Builder, target: Option<Node>, value: Value) -> Value {
    let Some(target) = target.map(bare) else { return value };
    match target.kind() {
        "identifier" => {
            let held = b.held_by(target, target.text(), value);
            b.assign(target, target.name(), held);
        }
        "field_expression" => {
            let object = pointee(b, target, "argument");
            b.set_attr(target, object, target.field_text("field"), value);
        }
        "subscript_expression" => {
            // An index is a number, so unlike a map's key it puts no text in the array.
            let (array, index) = (b.field(target, "argument"), b.field(target, "index"));
            let index = if let Op::Const(_) = b.op(index) { index } else { b.unknown(target, []) };
            b.emit(target, Op::SetIndex(array, index, value));
        }
        _ => {
            let pointer = b.maybe(target, target.field("argument").or(Some(target)));
            b.store_through(target, pointer, value);
        }
    }
    value
}

fn call(b: &mut Builder, node: Node) -> Value {
    let callee = match node.field("function").map(bare) {
        Some(field) if field.kind() == "field_expression" => {
            b.field(field, "argument");
            b.import(field, &format!("{FIELD}{}", field.field_text("field")))
        }
        _ => pointee(b, node, "function"),
    };
    let written: Vec<_> = node.fields("arguments").flat_map(Node::children).map(bare).collect();
    let argument = |(position, node): (usize, &Node)| {
        let is_sized = written.get(position + 1).is_some_and(|next| next.text().starts_with("sizeof"));
        let kind = match node.text() {
            "__VA_ARGS__" => ArgKind::Spread,
            text if text.starts_with('&') || is_sized => ArgKind::Reference,
            _ => ArgKind::Positional,
        };
        Arg { kind, value: lower(b, *node) }
    };
    let args: Vec<_> = written.iter().enumerate().map(argument).collect();
    match (node.field_text("function"), &args[..]) {
        ("va_start", [list, ..]) => {
            let values = b.read(node, "__VA_ARGS__");
            b.call_global(node, "va_copy", [list.value, values])
        }
        ("realpath", [path, buffer]) => {
            let resolved = b.call(node, callee, [*path]);
            b.call_global(node, "<print>", [buffer.value, resolved]);
            resolved
        }
        (name, _) if let Some((buffer, format)) = printed_by(name).filter(|it| it.1 < args.len()) => {
            // The call itself stays, as a sink. What it does to the buffer follows it.
            let length = b.call(node, callee, args.iter().map(|arg| Arg::positional(arg.value)));
            let formatter = b.global(node, "<format>");
            let text = b.call(node, formatter, args[format..].iter().copied());
            b.call_global(node, "<print>", [args[buffer].value, text]);
            length
        }
        _ => b.call(node, callee, args),
    }
}

/// For `sprintf` and its many relatives, the positions of the buffer and of the format.
fn printed_by(name: &str) -> Option<(usize, usize)> {
    match name {
        "sqlite3_snprintf" => None,
        "sprintf" | "vsprintf" | "asprintf" | "vasprintf" | "wsprintf" | "g_sprintf" => Some((0, 1)),
        _ if name.ends_with("snprintf") || name.ends_with("sprintf_s") => Some((0, 2)),
        _ => None,
    }
}
