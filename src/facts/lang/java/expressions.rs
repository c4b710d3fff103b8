//! Lowers Java's expressions.

use super::classes::{FUNCTIONAL, anonymous_class, imported_method, parameters};
use super::statements::switch;
use super::types::{class_named, declared_type, hint};
use crate::facts::build::{Builder, Signature, unescape};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, Call, Const, Entry, Op, Value};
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
        "method_reference" => reference(b, node),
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
            let (value, declared) = (b.field(node, "value"), declared_type(b, node));
            narrowed(b, node, value, declared)
        }
        "instanceof_expression" => {
            let value = b.field(node, "left");
            if let Some(name) = node.field("name") {
                let declared = node.field("right").and_then(|class| hint(b, class));
                let copy = narrowed(b, node, value, declared);
                b.bind(name.name(), copy);
            }
            node.fields("pattern").for_each(|pattern| bind_pattern(b, pattern, value));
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

/// A copy of `value`, so that a narrower type holds for it alone.
fn narrowed(b: &mut Builder, node: Node, value: Value, declared: Option<Value>) -> Value {
    let Some(declared) = declared else { return value };
    let is_unshared =
        matches!(node.field("value").map(Node::kind), Some("method_invocation" | "lambda_expression"));
    let copy = if is_unshared { value } else { b.any(node, vec![value, value]).unwrap_or(value) };
    b.hint(copy, declared);
    copy
}

/// Declares the variables of a type or record pattern.
pub fn bind_pattern(b: &mut Builder, pattern: Node, subject: Value) {
    let parts = std::iter::once(pattern).chain(pattern.descendants());
    for part in parts.filter(|part| matches!(part.kind(), "type_pattern" | "record_pattern_component")) {
        let declared = part.first().and_then(|class| hint(b, class));
        let is_whole = part.kind() == "type_pattern";
        let value = if is_whole { narrowed(b, part, subject, declared) } else { b.unknown(part, [subject]) };
        part.all("identifier").for_each(|name| b.bind_typed(name.name(), declared, value));
    }
}

fn call(b: &mut Builder, node: Node) -> Value {
    let (name, object) = (node.field_text("name"), node.field("object"));
    let (callee, receiver) = match object {
        None if b.is_declared(imported_method(name).as_str()) => {
            (b.read(node, imported_method(name).as_str()), None)
        }
        Some(function) if runs_function(b, function, name) => (lower(b, function), None),
        _ => {
            let owner = match object {
                Some(object) => lower(b, object),
                None => b.this(node),
            };
            let is_static = object.is_some_and(|object| is_class_name(b, object, owner));
            (b.attr(node, owner, name), (!is_static).then_some(owner))
        }
    };
    let args = arguments(b, node).into();
    b.invoke(node, Call { callee, receiver, args, constructs: false })
}

/// `f.apply(x)` is `f(x)`, where `f` holds a function.
fn runs_function(b: &Builder, object: Node, method: &str) -> bool {
    matches!(method, "apply" | "accept" | "get" | "test" | "run" | "call")
        && object.kind() == "identifier"
        && b.is_noted(FUNCTIONAL, object.text())
}

fn is_class_name(b: &Builder, node: Node, value: Value) -> bool {
    let name = node.text().rsplit('.').next().unwrap_or_default();
    matches!(b.op(value), Op::Global(_) | Op::Import(_) | Op::Class(_))
        && name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
}

/// `a::b` is the method itself, except where it plainly takes one argument and is not called with it as one.
fn reference(b: &mut Builder, node: Node) -> Value {
    let (Some(owner), method) = (node.first(), node.children().skip(1).last()) else { return b.null(node) };
    let is_getter = |method: Node| {
        let is_type = owner.text().starts_with(char::is_uppercase) && !owner.text().contains(['.', '_']);
        let is_helper = ["Util", "Utils", "Paths"].iter().any(|end| owner.text().ends_with(end));
        is_type && !is_helper && method.text().strip_prefix("get").is_some_and(|rest| !rest.is_empty())
    };
    if let Some(method) = method.filter(|method| !is_getter(*method)) {
        let object = lower(b, owner);
        return b.attr(node, object, method.name());
    }
    b.function(node, Signature::default(), |b| {
        let argument = b.param(node, "it", ParamKind::Single);
        let class = class_named(b, owner).unwrap_or_else(|| b.null(node));
        let result = match method {
            Some(getter) => {
                b.hint(argument, class);
                b.call_method(node, argument, getter.text(), [])
            }
            None => b.construct(node, class, [Arg::positional(argument)]),
        };
        b.ret(node, result);
    })
}

fn creation(b: &mut Builder, node: Node) -> Value {
    let named = node.field("type").and_then(|class| class_named(b, class));
    let base = named.unwrap_or_else(|| b.import(node, "java.lang.Object"));
    let args = arguments(b, node);
    let class = node.find("class_body").map_or(base, |body| anonymous_class(b, node, body, base));
    b.construct(node, class, args)
}
