//! Lowers Ruby's expressions, operators and assignments.

use super::imports::{is_value, specifier};
use super::{calls, control, definitions, literals, parts};
use crate::facts::build::Builder;
use crate::facts::ir::{Const, Entry, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" => calls::identifier(b, node),
        "self" => b.this(node),
        "instance_variable" | "class_variable" => {
            let this = b.this(node);
            b.attr(node, this, node.name())
        }
        "global_variable" => b.read(node, if is_group(node.text()) { LAST_MATCH } else { node.text() }),
        "constant" | "scope_resolution" => constant(b, node),
        "call" | "super" | "yield" => calls::lower(b, node),
        "element_reference" => element(b, node),
        "string" | "chained_string" | "delimited_symbol" | "bare_string" | "bare_symbol" => {
            literals::string(b, node)
        }
        "simple_symbol" | "hash_key_symbol" | "character" => {
            b.text(node, node.text().trim_start_matches([':', '?']))
        }
        "heredoc_beginning" => literals::here_document(b, node),
        "regex" => literals::regex(b, node),
        "subshell" => {
            let command = literals::string(b, node);
            b.call_global(node, "<backticks>", [command])
        }
        "array" | "hash" | "string_array" | "symbol_array" | "right_assignment_list" => {
            literals::collection(b, node)
        }
        "integer" | "float" | "rational" | "complex" => b.number(node),
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "nil" | "heredoc_body" | "undef" => b.null(node),
        "assignment" => {
            let value = b.field(node, "right");
            b.spanning(node, |b| assign(b, node.field("left"), value));
            value
        }
        "operator_assignment" => {
            let value = operation(b, node, node.field_text("operator").trim_end_matches('='));
            assign(b, node.field("left"), value);
            value
        }
        "binary" if node.field_text("operator") == "+" => b.binary(node),
        "binary" => operation(b, node, node.field_text("operator")),
        "unary" if node.field_text("operator") == "defined?" => b.unknown(node, []),
        "unary" => {
            let operand = b.field(node, "operand");
            match node.field_text("operator") {
                "+" | "-" if is_text(b, operand) => operand,
                operator => b.unary(node, operator, operand),
            }
        }
        "lambda" => definitions::block(b, node, Vec::new()),
        "method" | "singleton_method" => definitions::method(b, node),
        "class" | "module" => definitions::class(b, node),
        "singleton_class" => definitions::class_body(b, node),
        "alias" => definitions::alias(b, node, node.field_text("name"), node.field_text("alias")),
        _ => control::lower(b, node),
    }
}

/// The variable that `$1` and its like read.
const LAST_MATCH: &str = "$~";

fn is_group(variable: &str) -> bool {
    variable[1.min(variable.len())..].starts_with(|c| matches!(c, '1'..='9' | '&'))
}

fn constant(b: &mut Builder, node: Node) -> Value {
    if node.text().chars().all(|c| c.is_alphanumeric() || "_:".contains(c))
        && !node.text().starts_with("self")
    {
        return b.import(node, &specifier(&b.namespace.unwrap_or_default(), node.text()));
    }
    let owner = b.field(node, "scope");
    b.attr(node, owner, node.field_text("name"))
}

/// A key is not a method, so only those that a server sets, as in an environment, become part of an API's name.
fn element(b: &mut Builder, node: Node) -> Value {
    let object = b.field(node, "object");
    let keys: Vec<_> = parts(node).skip(1).map(|key| lower(b, key)).collect();
    match keys[..] {
        [key] => match b.op(key) {
            Op::Const(Const::Text(name))
                if is_value(name) || matches!(&**name, "controller" | "action" | "tempfile") =>
            {
                b.index(node, object, key)
            }
            Op::Const(Const::Regex { .. }) => b.call_method(node, object, "match", keys),
            _ if node.has("range") => b.call_method(node, object, "slice", keys),
            _ => b.emit(node, Op::Index(object, key)),
        },
        _ => b.call_method(node, object, "slice", keys),
    }
}

fn operation(b: &mut Builder, node: Node, operator: &str) -> Value {
    let left = b.field(node, "left");
    let is_arithmetic = parts(node).any(|side| matches!(side.kind(), "integer" | "float"));
    match operator {
        "=~" | "!~" => {
            let right = b.field(node, "right");
            let (text, pattern) = if is_pattern(node.field("left")) { (right, left) } else { (left, right) };
            let found = matches(b, node, text, pattern);
            if operator == "!~" { b.not(node, found) } else { found }
        }
        "<<" => {
            let right = b.field(node, "right");
            append(b, node, node.field("left"), left, right)
        }
        "/" if !is_arithmetic => {
            let right = b.field(node, "right");
            b.call_method(node, left, "/", [right])
        }
        "-" | "|" if !is_arithmetic => {
            let right = b.field(node, "right");
            b.unknown(node, [left].into_iter().chain((operator == "|").then_some(right)))
        }
        _ => b.operate(node, operator, left, |b| b.field(node, "right")),
    }
}

/// Whether it is written like a regular expression, or a constant that holds one.
pub fn is_pattern(node: Option<Node>) -> bool {
    node.is_some_and(|node| match node.kind() {
        "constant" | "scope_resolution" => is_value(node.text().rsplit(':').next().unwrap_or_default()),
        kind => kind == "regex",
    })
}

pub fn matches(b: &mut Builder, node: Node, text: Value, pattern: Value) -> Value {
    let found = b.call_method(node, text, "match", [pattern]);
    b.bind(LAST_MATCH, found);
    found
}

fn is_text(b: &Builder, value: Value) -> bool {
    match b.op(value) {
        Op::Const(Const::Text(_)) => true,
        Op::Concat(parts) => parts.iter().any(|part| matches!(b.op(*part), Op::Const(Const::Text(_)))),
        _ => false,
    }
}

/// What is noted of a variable that has been given a string.
pub const HOLDS_TEXT: &str = "holds text";

/// `<<`. Strings are values here, so adding to one assigns its variable anew.
pub fn append(b: &mut Builder, node: Node, written: Option<Node>, to: Value, more: Value) -> Value {
    let is_chain = |link: &Node| link.kind() == "binary" && link.field_text("operator") == "<<";
    let target = std::iter::successors(written, |link| link.field("left").filter(|_| is_chain(link))).last();
    let is_marked = target.is_some_and(|it| it.kind() == "identifier" && b.is_noted(HOLDS_TEXT, it.text()));
    if !is_marked && !is_text(b, to) {
        return b.call_method(node, to, "<<", [more]);
    }
    let longer = b.concat(node, vec![to, more]);
    assign(b, target.filter(|it| it.kind() == "identifier"), longer);
    longer
}

/// Assigns `value` to a variable, constant, attribute, element or list of them.
pub fn assign(b: &mut Builder, target: Option<Node>, value: Value) {
    let Some(target) = target else { return };
    match target.kind() {
        "identifier" => {
            assign_local(b, target, target.text(), value);
            if is_text(b, value) {
                b.note(HOLDS_TEXT, target.text());
            }
        }
        "global_variable" => b.assign(target, target.name(), value),
        "instance_variable" | "class_variable" => {
            let this = b.this(target);
            b.set_attr(target, this, target.name(), value);
        }
        "constant" | "scope_resolution" => _ = definitions::constant(b, target, value),
        "call" => {
            let object = b.field(target, "receiver");
            b.call_method(target, object, &format!("{}=", target.field_text("method")), [value]);
        }
        "element_reference" => {
            let (object, key) = (b.field(target, "object"), b.maybe(target, parts(target).nth(1)));
            b.set_index(target, object, key, value);
        }
        "exception_variable" => assign(b, target.first(), value),
        _ => {
            for (position, part) in parts(target).enumerate() {
                if matches!(part.kind(), "rest_assignment" | "splat_parameter") {
                    let rest = b.object(part, [Entry::Spread(value)]);
                    assign(b, part.first(), rest);
                } else {
                    let item = b.nth(part, value, position);
                    assign(b, Some(part), item);
                }
            }
        }
    }
}

pub fn assign_local(b: &mut Builder, node: Node, name: &str, value: Value) {
    if b.is_declared(name) { b.assign(node, name, value) } else { b.bind(name, value) }
}
