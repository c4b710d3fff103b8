//! Lowers PHP's expressions, other than calls and strings.

use super::variables::{assign, read};
use super::{calls, definitions, names, strings};
use crate::facts::build::Builder;
use crate::facts::ir::{Const, Entry, Op, Operator, Value};
use crate::facts::last_name;
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "variable_name" => read(b, node, node.text()),
        "dynamic_variable_name" => match node.first() {
            Some(name) if name.kind() == "name" => read(b, node, &format!("${}", name.text())),
            _ => b.unknown(node, []),
        },
        "name" | "qualified_name" | "relative_name" => constant(b, node),
        "string" | "encapsed_string" | "heredoc" | "nowdoc" => strings::lower(b, node),
        "integer" | "float" => b.number(node),
        "boolean" => b.constant(node, Const::Bool(node.text().eq_ignore_ascii_case("true"))),
        "null" | "text_interpolation" => b.null(node),
        "member_access_expression"
        | "nullsafe_member_access_expression"
        | "scoped_property_access_expression" => {
            let (object, key) = member(b, node);
            b.index(node, object, key)
        }
        "class_constant_access_expression" => {
            let class = class(b, node, node.first());
            match node.children().last().map_or("", Node::text) {
                "class" => class,
                name => b.attr(node, class, name),
            }
        }
        "subscript_expression" => {
            let (array, key) = (b.maybe(node, node.first()), b.maybe(node, node.children().nth(1)));
            b.index(node, array, key)
        }
        "function_call_expression" => calls::function(b, node),
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            calls::method(b, node)
        }
        "object_creation_expression" => calls::creation(b, node),
        "array_creation_expression" => calls::method_pair(b, node).unwrap_or_else(|| {
            let elements = node.all("array_element_initializer");
            let entries: Vec<_> = elements.map(|element| entry(b, element)).collect();
            b.object(node, entries)
        }),
        "anonymous_function" | "arrow_function" => definitions::function(b, node, "", None),
        "parenthesized_expression"
        | "error_suppression_expression"
        | "clone_expression"
        | "by_ref"
        | "variadic_unpacking"
        | "argument"
        | "arguments" => b.maybe(node, node.first()),
        "sequence_expression" => b.sequence(node, node.children()),
        "assignment_expression" | "reference_assignment_expression" => {
            let value = b.field(node, "right");
            b.spanning(node, |b| _ = assign(b, node.field("left"), value));
            value
        }
        "augmented_assignment_expression" => {
            let new = operation(b, node, node.field_text("operator").trim_end_matches('='));
            assign(b, node.field("left"), new)
        }
        "update_expression" => {
            let old = b.field(node, "argument");
            let new = b.unary(node, "++", old);
            assign(b, node.field("argument"), new)
        }
        "binary_expression" => match node.field("operator").map_or("", Node::kind) {
            "." => b.binary(node),
            operator => operation(b, node, operator),
        },
        "unary_op_expression" => {
            let operand = b.maybe(node, node.first());
            b.unary(node, node.tokens().next().map_or("", Node::kind), operand)
        }
        "cast_expression" => {
            let value = b.field(node, "value");
            match &*node.field_text("type").to_ascii_lowercase() {
                "string" | "binary" | "array" | "object" => value,
                "bool" | "boolean" => {
                    let negation = b.not(node, value);
                    b.not(node, negation)
                }
                _ => b.call_global(node, "intval", [value]),
            }
        }
        "conditional_expression" => {
            let condition = b.field(node, "condition");
            match node.field("body") {
                Some(body) => b.choose(node, condition, |b| lower(b, body), |b| b.field(node, "alternative")),
                None => b.operate(node, "?:", condition, |b| b.field(node, "alternative")),
            }
        }
        "match_expression" => match_expression(b, node),
        "print_intrinsic" => {
            let text = b.maybe(node, node.first());
            b.call_global(node, "echo", [text])
        }
        "shell_command_expression" => {
            let command = strings::lower(b, node);
            b.call_global(node, "shell_exec", [command])
        }
        "include_expression"
        | "include_once_expression"
        | "require_expression"
        | "require_once_expression" => include(b, node),
        "throw_expression" => {
            b.throw_statement(node);
            b.null(node)
        }
        "yield_expression" => {
            let yielded = match node.first() {
                Some(element) if element.kind() == "array_element_initializer" => entry(b, element),
                all => Entry::Spread(b.maybe(node, all)),
            };
            b.give(node, yielded)
        }
        _ => b.opaque(node),
    }
}

fn constant(b: &mut Builder, node: Node) -> Value {
    match node.text().rsplit('\\').next().unwrap_or_default() {
        "DIRECTORY_SEPARATOR" => b.text(node, "/"),
        "PHP_EOL" => b.text(node, "\n"),
        // As a key, its name is all that matters.
        option if option.starts_with("CURLOPT_") => b.text(node, option),
        "exit" | "die" => calls::exit(b, node, None),
        name => b.global(node, name),
    }
}

/// What stands before `::` or after `new`.
pub fn class(b: &mut Builder, parent: Node, written: Option<Node>) -> Value {
    match written {
        Some(name) if names::is_name(name) => names::class(b, name, name.text()),
        other => b.maybe(parent, other),
    }
}

/// The object and the key of a property.
pub fn member(b: &mut Builder, node: Node) -> (Value, Value) {
    let (object, is_static) = match node.field("scope") {
        Some(scope) => (class(b, node, Some(scope)), true),
        None => (b.field(node, "object"), false),
    };
    let key = match node.field("name") {
        Some(name) if is_static || name.kind() == "name" => {
            let name = name.text().trim_start_matches('$');
            let is_own = is_static || node.field_text("object") == "$this";
            let name = if is_own { definitions::property_name(b, name) } else { name };
            b.text(node, name)
        }
        computed => b.maybe(node, computed),
    };
    (object, key)
}

fn entry(b: &mut Builder, element: Node) -> Entry {
    let first = b.maybe(element, element.first());
    match element.children().nth(1) {
        Some(value) => {
            let value = lower(b, value);
            b.entry(first, value)
        }
        None if element.has("variadic_unpacking") => Entry::Spread(first),
        None => Entry::Item(first),
    }
}

fn operation(b: &mut Builder, node: Node, operator: &str) -> Value {
    let left = b.field(node, "left");
    match operator {
        "instanceof" => b.unary(node, operator, left),
        // `+` never joins strings. It adds numbers, or fills one array's gaps from another.
        "+" => {
            let right = b.field(node, "right");
            if [left, right].iter().any(|side| matches!(b.op(*side), Op::Object(_))) {
                return b.object(node, [Entry::Spread(right), Entry::Spread(left)]);
            }
            let negated = b.unary(node, "-", right);
            b.emit(node, Op::Binary(Operator::Subtract, left, negated))
        }
        "%" => b.operate(node, "mod", left, |b| b.field(node, "right")),
        _ => b.operate(node, operator, left, |b| b.field(node, "right")),
    }
}

fn match_expression(b: &mut Builder, node: Node) -> Value {
    let subject = b.field(node, "condition");
    let test = |b: &mut Builder, arm: Node| {
        let cases = arm.field("conditional_expressions")?.children().map(|case| is_case(b, subject, case));
        let cases = cases.collect();
        b.any(arm, cases)
    };
    b.gather(node, |b, give| {
        b.select(node.fields("body").flat_map(Node::children), test, |b, arm| {
            give.result_of(b, |b| b.field(arm, "return_expression"));
            false
        });
    })
}

/// Whether an arm of `switch` or `match` is taken.
pub fn is_case(b: &mut Builder, subject: Value, case: Node) -> Value {
    let value = lower(b, case);
    if *b.op(subject) == Op::Const(Const::Bool(true)) { value } else { b.equal(case, subject, value) }
}

/// A call of `include`. If the path ends in a literal, that file's variables and its result are in reach.
fn include(b: &mut Builder, node: Node) -> Value {
    let path = b.maybe(node, node.first());
    let result = b.call_global(node, "include", [path]);
    let last = match b.op(path) {
        Op::Concat(parts) => parts[parts.len() - 1],
        _ => path,
    };
    let Some(ending) = strings::literal(b, last).map(|ending| format!("/{}", ending.trim_start_matches('/')))
    else {
        return result;
    };
    if last_name(&ending).is_empty() {
        return result;
    }
    b.wildcards.push(ustr::ustr(&ending));
    b.import(node, &ending)
}
