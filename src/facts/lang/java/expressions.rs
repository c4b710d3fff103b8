//! Lowers Java's expressions.

use super::classes::{class_body, declared_type, hint, imported_method, parameters};
use super::statements::switch;
use crate::facts::build::{Builder, Signature, unescape};
use crate::facts::ir::{Arg, Const, Entry, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" if is_inherited_field(b, node) => {
            let this = b.this(node);
            b.attr(node, this, node.name())
        }
        "identifier" | "type_identifier" | "this" => b.read(node, node.name()),
        "super" => {
            let this = b.this(node);
            b.emit(node, Op::Super(this))
        }
        "field_access" if node.field_text("field") == "this" => b.this(node),
        "field_access" if is_qualified_class(b, node) => {
            b.import(node, &node.text().replace(char::is_whitespace, ""))
        }
        "field_access" => {
            let object = b.field(node, "object");
            b.attr(node, object, node.field_text("field"))
        }
        "array_access" => {
            let (array, index) = (b.field(node, "array"), b.field(node, "index"));
            b.index(node, array, index)
        }
        "method_invocation" => call(b, node),
        "method_reference" => {
            let object = b.maybe(node, node.first());
            node.children().skip(1).last().map_or(object, |method| b.attr(node, object, method.name()))
        }
        "object_creation_expression" => creation(b, node),
        "array_creation_expression" => match node.field("value") {
            Some(items) => lower(b, items),
            None => b.object(node, []),
        },
        "array_initializer" | "element_value_array_initializer" => {
            let items: Vec<_> = node.children().map(|item| Entry::Item(lower(b, item))).collect();
            b.object(node, items)
        }
        "lambda_expression" => b.function(node, Signature::default(), |b| {
            parameters(b, node);
            match node.field("body") {
                Some(block) if block.kind() == "block" => b.statements([block]),
                expression => {
                    let result = b.maybe(node, expression);
                    b.ret(node, result);
                }
            }
        }),
        "string_literal" | "character_literal" => {
            let quotes = if node.text().starts_with("\"\"\"") { 3 } else { 1 };
            let content = node.text().get(quotes..node.text().len().saturating_sub(quotes));
            b.text(node, unescape(content.unwrap_or_default()))
        }
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "null_literal" => b.null(node),
        "class_literal" => node.first().and_then(|class| hint(b, class)).unwrap_or_else(|| b.null(node)),
        kind if kind.ends_with("_literal") => b.number(node),
        "parenthesized_expression" => b.maybe(node, node.first()),
        "cast_expression" => {
            let value = b.field(node, "value");
            declared_type(b, node).into_iter().for_each(|declared| b.hint(value, declared));
            value
        }
        "instanceof_expression" => {
            let value = b.field(node, "left");
            if let Some(name) = node.field("name") {
                // A copy, so that the type holds for the new name alone.
                let (copy, declared) =
                    (b.any(node, vec![value, value]), node.field("right").and_then(|class| hint(b, class)));
                b.bind_typed(name.name(), declared, copy.unwrap_or(value));
            }
            b.unary(node, "instanceof", value)
        }
        "ternary_expression" => b.ternary(node),
        "switch_expression" => switch(b, node),
        "binary_expression" => b.binary(node),
        "unary_expression" => {
            let operand = b.field(node, "operand");
            b.unary(node, node.field_text("operator"), operand)
        }
        "update_expression" => {
            let old = b.maybe(node, node.first());
            let new = b.unary(node, "++", old);
            assign(b, node.first(), new)
        }
        "assignment_expression" => {
            let value = match node.field_text("operator").trim_end_matches('=') {
                "" => b.field(node, "right"),
                operator => {
                    let old = b.field(node, "left");
                    b.operate(node, operator, old, |b| b.field(node, "right"))
                }
            };
            assign(b, node.field("left"), value)
        }
        _ => b.opaque(node),
    }
}

/// A name that is declared nowhere in the file, and is not written like a class.
fn is_inherited_field(b: &Builder, name: Node) -> bool {
    let text = name.text();
    let is_class = text.starts_with(char::is_uppercase)
        && (text.contains(char::is_lowercase) || name.role() == "object");
    !is_class && !b.is_declared(text)
}

/// `java.io.File`, as against a chain of fields.
fn is_qualified_class(b: &Builder, access: Node) -> bool {
    let Some((package, class)) = access.text().rsplit_once('.') else { return false };
    let is_package = package.contains('.')
        && package.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_') || c.is_whitespace());
    let root = package.split('.').next().unwrap_or(package).trim();
    is_package && class.trim_start().starts_with(char::is_uppercase) && !b.is_declared(root)
}

fn assign(b: &mut Builder, target: Option<Node>, value: Value) -> Value {
    let Some(target) = target else { return value };
    match target.kind() {
        "identifier" if b.is_declared(target.name()) => b.assign(target, target.name(), value),
        "identifier" => {
            let this = b.this(target);
            b.set_attr(target, this, target.name(), value);
        }
        "field_access" => {
            let object = b.field(target, "object");
            b.set_attr(target, object, target.field_text("field"), value);
        }
        "array_access" => {
            let (array, index) = (b.field(target, "array"), b.field(target, "index"));
            b.set_index(target, array, index, value);
        }
        _ => return assign(b, target.first(), value),
    }
    value
}

pub fn arguments(b: &mut Builder, call: Node) -> Vec<Arg> {
    call.fields("arguments").flat_map(Node::children).map(|arg| Arg::positional(lower(b, arg))).collect()
}

fn call(b: &mut Builder, node: Node) -> Value {
    let name = node.field_text("name");
    let callee = match node.field("object") {
        None if b.is_declared(imported_method(name).as_str()) => b.read(node, imported_method(name).as_str()),
        object => {
            let receiver = match object {
                Some(object) => lower(b, object),
                None => b.this(node),
            };
            b.attr(node, receiver, name)
        }
    };
    let args = arguments(b, node);
    b.call(node, callee, args)
}

fn creation(b: &mut Builder, node: Node) -> Value {
    let mut class = declared_type(b, node).unwrap_or_else(|| b.import(node, "java.lang.Object"));
    let args = arguments(b, node);
    if let Some(body) = node.find("class_body") {
        class = b.class(node, "", vec![class]);
        class_body(b, body, Some(body), class);
    }
    b.construct(node, class, args)
}
