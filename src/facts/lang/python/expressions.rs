//! Lowers Python's expressions and assignment targets.

use itertools::Itertools;

use super::definitions::parameters;
use super::{calls, hints};
use crate::facts::build::{Builder, Signature, unescape};
use crate::facts::ir::{CONSTRUCTOR, Const, Entry, Op, Operator, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" => b.read(node, node.name()),
        "attribute" if let Some(text) = standard_constant(node.text()) => b.text(node, text),
        "attribute" => {
            let object = b.field(node, "object");
            b.attr(node, object, member_name(node.field_text("attribute")))
        }
        "call" => calls::lower(b, node),
        "subscript" => hints::alias(b, node).unwrap_or_else(|| subscript(b, node)),
        "string" | "concatenated_string" => string(b, node),
        "integer" => b.number(node),
        "float" | "ellipsis" => b.constant(node, Const::Other),
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "none" => b.null(node),
        "parenthesized_expression" | "await" | "list_splat" | "dictionary_splat" => {
            b.maybe(node, node.first())
        }
        "list" | "tuple" | "set" | "expression_list" | "dictionary" => {
            let entries: Vec<_> = node.children().map(|child| entry(b, child)).collect();
            b.object(node, entries)
        }
        "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
            let result = b.object(node, []);
            b.scope(|b| comprehension(b, node, &node.children().skip(1).collect_vec(), result));
            result
        }
        "binary_operator" if divides_paths(node) => {
            let (left, right) = (b.field(node, "left"), b.field(node, "right"));
            b.call_method(node, left, "joinpath", [right])
        }
        "binary_operator" | "boolean_operator" => b.binary(node),
        "comparison_operator" => comparison(b, node),
        "not_operator" | "unary_operator" => {
            let operand = b.field(node, "argument");
            b.unary(node, node.field("operator").map_or("not", Node::text), operand)
        }
        "conditional_expression" => {
            let part = |position| node.children().nth(position);
            let condition = b.maybe(node, part(1));
            b.choose(node, condition, |b| b.maybe(node, part(0)), |b| b.maybe(node, part(2)))
        }
        "lambda" => b.function(node, Signature::default(), |b| {
            parameters(b, node, false);
            let result = b.field(node, "body");
            b.ret(node, result);
        }),
        "assignment" => {
            let value = b.field(node, "right");
            hints::declare(b, value, node.field("type"));
            b.spanning(node, |b| _ = assign(b, node.field("left"), value));
            value
        }
        "augmented_assignment" => {
            let (old, operator) = (b.field(node, "left"), node.field_text("operator").trim_end_matches('='));
            let new = b.operate(node, operator, old, |b| b.field(node, "right"));
            assign(b, node.field("left"), new)
        }
        "named_expression" | "as_pattern" => {
            let value = b.maybe(node, node.field("value").or(node.first()));
            assign(b, node.field("name").or(node.field("alias")), value)
        }
        // What a context manager yields is what `with` binds.
        "yield" if is_in_a_context_manager(node) => {
            let value = b.maybe(node, node.first());
            b.emit(node, Op::Return(value));
            b.null(node)
        }
        "yield" => {
            let value = b.maybe(node, node.first());
            b.give(node, if node.has("from") { Entry::Spread(value) } else { Entry::Item(value) })
        }
        _ => b.opaque(node),
    }
}

pub fn member_name(name: &str) -> &str {
    if name == "__init__" { CONSTRUCTOR } else { name }
}

/// The constants of the standard library that checks on characters and paths are written with.
fn standard_constant(name: &str) -> Option<&'static str> {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Some(match name {
        "string.ascii_letters" => LETTERS,
        "string.ascii_lowercase" => &LETTERS[..26],
        "string.ascii_uppercase" => &LETTERS[26..],
        "string.digits" => "0123456789",
        "string.hexdigits" => "0123456789abcdefABCDEF",
        "os.sep" | "os.path.sep" => "/",
        "os.pardir" | "os.path.pardir" => "..",
        _ => return None,
    })
}

fn is_in_a_context_manager(node: Node) -> bool {
    let definition = node.ancestors().filter(|outer| outer.kind() == "decorated_definition").last();
    definition
        .is_some_and(|it| it.all("decorator").any(|decorator| decorator.text().ends_with("contextmanager")))
}

fn divides_paths(node: Node) -> bool {
    node.field_text("operator") == "/"
        && !node.children().any(|side| matches!(side.kind(), "integer" | "float"))
}

/// Assigns `value` to a name, attribute, item or pattern, and gives it back.
pub fn assign(b: &mut Builder, target: Option<Node>, value: Value) -> Value {
    let Some(target) = target else { return value };
    match target.kind() {
        "identifier" => b.bind_in_function(target, target.name(), value),
        "attribute" => {
            let object = b.field(target, "object");
            b.set_attr(target, object, target.field_text("attribute"), value);
        }
        "subscript" => {
            let (object, key) = (b.field(target, "value"), b.field(target, "subscript"));
            b.set_index(target, object, key, value);
            // A literal key names a field, but a rule may also speak of a write under any key.
            if matches!(b.op(key), Op::Const(Const::Text(_))) && !matches!(b.op(value), Op::Const(_)) {
                b.emit(target, Op::SetIndex(object, key, value));
            }
        }
        "as_pattern_target" | "parenthesized_expression" => _ = assign(b, target.first(), value),
        _ => {
            let mut is_after_star = false;
            for (position, part) in target.children().enumerate() {
                if part.kind().starts_with("list_splat") {
                    is_after_star = true;
                    let rest = b.object(part, [Entry::Spread(value)]);
                    assign(b, part.first(), rest);
                } else {
                    let item = if is_after_star {
                        b.emit(part, Op::Element(value))
                    } else {
                        b.nth(part, value, position)
                    };
                    assign(b, Some(part), item);
                }
            }
        }
    }
    value
}

fn subscript(b: &mut Builder, node: Node) -> Value {
    let object = b.field(node, "value");
    let Some(slice) = node.field("subscript").filter(|key| key.kind() == "slice") else {
        let key = b.field(node, "subscript");
        return b.index(node, object, key);
    };
    let mut bounds = [None; 3];
    let mut position = 0;
    for token in slice.tokens() {
        match token.kind() {
            ":" => position = (position + 1).min(2),
            _ => bounds[position] = Some(token),
        }
    }
    let bounds = bounds.map(|bound| b.maybe(slice, bound));
    b.call_method(node, object, "<slice>", bounds)
}

fn string(b: &mut Builder, node: Node) -> Value {
    let mut parts = Vec::new();
    for literal in std::iter::once(node).chain(node.children()).filter(|literal| literal.kind() == "string") {
        let is_raw = literal.first().is_some_and(|start| start.text().contains(['r', 'R']));
        for part in literal.children() {
            match part.kind() {
                "string_content" if is_raw => parts.push(b.text(part, part.text())),
                "string_content" => parts.push(b.text(part, unescape(part.text()))),
                "interpolation" => {
                    let value = b.field(part, "expression");
                    parts.push(match part.field_text("type_conversion") {
                        "!r" => b.call_global(part, "repr", [value]),
                        _ if part.field_text("format_specifier").ends_with(['d', 'f', 'x', 'g']) => {
                            b.call_global(part, "float", [value])
                        }
                        _ => value,
                    });
                }
                _ => {}
            }
        }
    }
    b.concat(node, parts)
}

fn entry(b: &mut Builder, node: Node) -> Entry {
    match node.kind() {
        "pair" => {
            let (key, value) = (b.field(node, "key"), b.field(node, "value"));
            b.entry(key, value)
        }
        "list_splat" | "dictionary_splat" => Entry::Spread(lower(b, node)),
        _ => Entry::Item(lower(b, node)),
    }
}

fn comprehension(b: &mut Builder, node: Node, clauses: &[Node], result: Value) {
    match clauses.split_first() {
        Some((clause, rest)) if clause.kind() == "for_in_clause" => {
            let collection = b.field(*clause, "right");
            b.each(*clause, collection, |b, element| {
                // Its variables are its own, and hide the function's.
                clause.fields("left").for_each(|left| bind_locally(b, left, element));
                comprehension(b, node, rest, result);
            });
        }
        Some((clause, rest)) => {
            let condition = b.maybe(*clause, clause.first());
            b.branch(condition, |b| comprehension(b, node, rest, result), |_| {});
        }
        None => {
            let pair = node.field("body").filter(|body| body.kind() == "pair");
            let (key, value) = match pair {
                Some(pair) => (b.field(pair, "key"), b.field(pair, "value")),
                None => (b.unknown(node, []), b.field(node, "body")),
            };
            b.set_index(node, result, key, value);
        }
    }
}

fn bind_locally(b: &mut Builder, target: Node, value: Value) {
    if target.kind() == "identifier" {
        return b.bind(target.name(), value);
    }
    for (position, part) in target.children().enumerate() {
        let item = b.nth(part, value, position);
        bind_locally(b, part, item);
    }
}

fn comparison(b: &mut Builder, node: Node) -> Value {
    let operands: Vec<_> = node.children().map(|operand| lower(b, operand)).collect();
    let links = node.fields("operators").zip(operands.iter().tuple_windows());
    let tests: Vec<_> =
        links.map(|(operator, (left, right))| b.operate(node, operator.kind(), *left, |_| *right)).collect();
    let all = tests.into_iter().reduce(|one, other| b.emit(node, Op::Binary(Operator::And, one, other)));
    all.unwrap_or_else(|| b.unknown(node, operands))
}
