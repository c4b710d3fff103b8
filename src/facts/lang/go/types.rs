//! Lowers Go's types: their declarations, the classes that they name, and their zero values.

use super::declarations::function;
use crate::facts::build::Builder;
use crate::facts::ir::{Const, Value};
use crate::facts::tree::Node;

/// Binds the type that a `type_spec` or a `type_alias` declares.
pub fn declare(b: &mut Builder, spec: Node) {
    let Some(shape) = spec.field("type") else { return };
    let name = spec.field_text("name");
    let value = match shape.kind() {
        _ if spec.kind() == "type_alias" => hint(b, shape).unwrap_or_else(|| b.null(spec)),
        "struct_type" => structure(b, spec, name, shape),
        "interface_type" => interface(b, spec, name, shape),
        _ => {
            let underlying = hint(b, shape);
            b.class(spec, name, underlying.into_iter().collect())
        }
    };
    b.bind_in_function(spec, name, value);
}

/// What a struct embeds are its bases, and fields as well.
fn structure(b: &mut Builder, node: Node, name: &str, shape: Node) -> Value {
    let (mut bases, mut members) = (Vec::new(), Vec::new());
    for field in shape.all("field_declaration_list").flat_map(Node::children) {
        let (declared, value) = (declared_type(b, field), b.null(field));
        let validated = is_validated(field.field_text("tag")).then(|| b.global(field, "<validated>"));
        declared.or(validated).into_iter().for_each(|hint| b.hint(value, hint));
        members.extend(field.fields("name").map(|name| (name.text(), value)));
        if field.field("name").is_none() {
            members.push((field.field("type").map_or("", simple_name), value));
            bases.extend(declared);
        }
    }
    let class = b.class(node, name, bases);
    members.into_iter().for_each(|(name, value)| b.member(class, name, value));
    class
}

/// Whether a field's tag has the request's binder admit only words, numbers or listed values.
fn is_validated(tag: &str) -> bool {
    let lists = ["validate:\"", "binding:\""].into_iter().filter_map(|key| tag.split_once(key));
    let mut checks = lists.flat_map(|(_, rest)| rest.split('"').next().unwrap_or(rest).split(','));
    checks.any(|check| {
        matches!(
            check.split('=').next().unwrap_or(check),
            "oneof" | "alpha" | "alphanum" | "numeric" | "number" | "hexadecimal" | "uuid" | "uuid4"
        )
    })
}

fn interface(b: &mut Builder, node: Node, name: &str, shape: Node) -> Value {
    let embedded = shape.all("type_elem").filter_map(|element| hint(b, element.first()?)).collect();
    let class = b.class(node, name, embedded);
    for method in shape.all("method_elem") {
        let value = function(b, method, Some(class));
        b.member(class, method.field_text("name"), value);
    }
    class
}

/// `T`, for `*pkg.T[U]`.
pub fn simple_name(node: Node<'_>) -> &str {
    let unqualified = node.text().split('[').next().unwrap_or_default();
    unqualified.rsplit(['.', '*']).next().unwrap_or_default().trim()
}

pub fn declared_type(b: &mut Builder, declaration: Node) -> Option<Value> {
    hint(b, declaration.field("type")?)
}

/// The class that a type names. For a pointer or a collection, that of what it holds.
pub fn hint(b: &mut Builder, node: Node) -> Option<Value> {
    match node.kind() {
        // Bytes and runes, unlike the other numbers, carry text.
        _ if matches!(node.text(), "string" | "byte" | "uint8" | "rune" | "any" | "nil") => None,
        "type_identifier" | "identifier" => Some(b.read(node, node.name())),
        "selector_expression" => Some(b.expression(node)),
        "qualified_type" => {
            let package = b.read(node, node.field_text("package"));
            Some(b.attr(node, package, node.field_text("name")))
        }
        "pointer_type" | "parenthesized_type" => hint(b, node.first()?),
        "generic_type" => declared_type(b, node),
        "slice_type" | "array_type" | "implicit_length_array_type" => hint(b, node.field("element")?),
        // A map of numbers still has text for its keys.
        "map_type" if node.field("value").is_some_and(is_number) => None,
        "map_type" | "channel_type" => hint(b, node.field("value")?),
        "struct_type" => Some(structure(b, node, "", node)),
        _ => None,
    }
}

fn is_number(node: Node) -> bool {
    let name = node.text().trim_start_matches(['[', ']', '*']).trim_end_matches(char::is_numeric);
    matches!(name, "bool" | "int" | "uint" | "float")
}

/// What a variable of a type holds until it is assigned.
pub fn zero(b: &mut Builder, node: Node, declared: Option<Value>) -> Value {
    match (node.kind(), node.text(), declared) {
        (_, "string", _) => b.text(node, ""),
        (_, "bool", _) => b.constant(node, Const::Bool(false)),
        ("pointer_type" | "function_type" | "interface_type", ..) | (_, "error" | "any", _) => b.null(node),
        ("type_identifier", ..) if is_number(node) => b.constant(node, Const::Int(0)),
        (kind, _, Some(class)) if !is_collection(kind) => b.construct(node, class, []),
        _ => b.object(node, []),
    }
}

pub fn is_collection(kind: &str) -> bool {
    matches!(kind, "slice_type" | "array_type" | "implicit_length_array_type" | "map_type" | "channel_type")
}
