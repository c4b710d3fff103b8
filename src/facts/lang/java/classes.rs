//! Lowers Java's files, classes, methods and types.

use super::expressions::arguments;
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Value};
use crate::facts::last_name;
use crate::facts::tree::Node;

pub fn file(b: &mut Builder, root: Node) {
    let package = root.find("package_declaration").and_then(|package| package.children().last());
    b.namespace = Some(package.map_or("", Node::text).into());
    // Imports get a scope of their own, since other files see only the classes.
    b.scope(|b| {
        for node in root.children() {
            match node.kind() {
                "import_declaration" => import(b, node),
                "package_declaration" | "module_declaration" => {}
                kind if is_class(kind) => {
                    let class = class(b, node);
                    b.bind_in_function(node, node.field_text("name"), class);
                }
                _ => b.statements([node]),
            }
        }
    });
}

fn import(b: &mut Builder, node: Node) {
    let Some(name) = node.first().map(Node::text) else { return };
    if node.has("asterisk") {
        return b.wildcards.push(name.into());
    }
    let value = b.import(node, name);
    b.bind(last_name(name), value);
    if node.has("static") {
        b.bind(imported_method(last_name(name)).as_str(), value);
    }
}

/// Methods and variables do not share names.
pub fn imported_method(name: &str) -> String {
    format!("{name}()")
}

pub fn is_class(kind: &str) -> bool {
    matches!(
        kind,
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

pub fn class(b: &mut Builder, node: Node) -> Value {
    let mut bases = annotations(b, node);
    let lists =
        node.field("interfaces").into_iter().chain(node.find("extends_interfaces")).filter_map(Node::first);
    let written = node.field("superclass").into_iter().chain(lists).flat_map(Node::children);
    bases.extend(written.filter_map(|base| hint(b, base)));
    if node.kind() == "enum_declaration" {
        bases.push(b.import(node, "java.lang.Enum"));
    }
    let class = b.class(node, node.field_text("name"), bases);
    class_body(b, node, node.field("body"), class);
    class
}

pub fn class_body(b: &mut Builder, node: Node, body: Option<Node>, class: Value) {
    let written = body.into_iter().flat_map(Node::children);
    let members = written
        .clone()
        .chain(written.filter(|it| it.kind() == "enum_body_declarations").flat_map(Node::children));
    let components = node.fields("parameters").flat_map(Node::children);
    b.scope(|b| {
        b.bind(THIS, class);
        let constants = members.clone().filter(|member| member.kind() == "enum_constant");
        let fields =
            members.clone().flat_map(|member| member.fields("declarator")).chain(constants).chain(components);
        fields.for_each(|field| b.declare_member(field.field_text("name")));
        for nested in members.clone().filter(|member| is_class(member.kind())) {
            let value = self::class(b, nested);
            b.bind(nested.field_text("name"), value);
            b.member(class, nested.field_text("name"), value);
        }
        members.for_each(|member| self::member(b, member, class));
        if node.kind() == "record_declaration" {
            record(b, node, class);
        }
    });
}

fn member(b: &mut Builder, node: Node, class: Value) {
    match node.kind() {
        "field_declaration" | "constant_declaration" => {
            let hints: Vec<_> = declared_type(b, node).into_iter().chain(annotations(b, node)).collect();
            for field in node.fields("declarator") {
                let value = b.field(field, "value");
                hints.iter().for_each(|hint| b.hint(value, *hint));
                b.member(class, field.field_text("name"), value);
            }
        }
        "method_declaration" => method(b, node, node.field_text("name"), class),
        "constructor_declaration" => method(b, node, CONSTRUCTOR, class),
        "enum_constant" => {
            let args = arguments(b, node);
            let value = b.construct(node, class, args);
            if node.field("body").is_some() {
                let subclass = b.class(node, "", vec![class]);
                class_body(b, node, node.field("body"), subclass);
            }
            b.member(class, node.field_text("name"), value);
        }
        "static_initializer" | "block" | "compact_constructor_declaration" => {
            b.statements(node.find("block").or(Some(node)))
        }
        _ => {}
    }
}

fn method(b: &mut Builder, node: Node, name: &str, class: Value) {
    let signature = Signature {
        name: name.into(),
        owner: Some(class),
        annotations: annotations(b, node),
        is_private: !node.find("modifiers").is_some_and(|modifiers| modifiers.has("public")),
        is_abstract: node.field("body").is_none(),
    };
    let method = b.function(node, signature, |b| {
        b.param(node, THIS, ParamKind::Receiver);
        parameters(b, node);
        if let Some(result) = declared_type(b, node) {
            b.result_type(result);
        }
        b.statements(node.fields("body").flat_map(Node::children));
    });
    b.member(class, name, method);
}

/// A record's implicit constructor. Its accessors read as calls of its fields.
fn record(b: &mut Builder, node: Node, class: Value) {
    let signature = Signature { name: CONSTRUCTOR.into(), owner: Some(class), ..Signature::default() };
    let constructor = b.function(node, signature, |b| {
        let this = b.param(node, THIS, ParamKind::Receiver);
        parameters(b, node);
        let components: Vec<_> = b.current().explicit_params().copied().collect();
        components.iter().for_each(|component| b.set_attr(node, this, component.name, component.value));
    });
    b.member(class, CONSTRUCTOR, constructor);
}

pub fn parameters(b: &mut Builder, function: Node) {
    let Some(list) = function.field("parameters") else { return };
    let only = (list.kind() == "identifier").then_some(list);
    for param in list.children().filter(|param| param.kind() != "receiver_parameter").chain(only) {
        let rest = param.find("variable_declarator");
        let name = rest.unwrap_or(param).field("name").unwrap_or(param).name();
        let value = b.param(param, name, if rest.is_some() { ParamKind::Rest } else { ParamKind::Single });
        let declared = declared_type(b, param);
        b.bind_typed(name, declared, value);
        annotations(b, param).into_iter().for_each(|annotation| b.hint(value, annotation));
    }
}

/// Each annotation, as a call with its elements as named arguments.
fn annotations(b: &mut Builder, node: Node) -> Vec<Value> {
    let written = node.all("modifiers").flat_map(Node::children);
    let lower = |annotation: Node| {
        let class = hint(b, annotation.field("name")?)?;
        let element = |element: Node| match element.field("key") {
            Some(key) => Arg { kind: ArgKind::Named(key.name()), value: b.field(element, "value") },
            None => Arg::positional(b.expression(element)),
        };
        let args: Vec<_> = annotation.fields("arguments").flat_map(Node::children).map(element).collect();
        Some(if args.is_empty() { class } else { b.call(annotation, class, args) })
    };
    written.filter(|annotation| annotation.field_text("name") != "Override").filter_map(lower).collect()
}

pub fn declared_type(b: &mut Builder, declaration: Node) -> Option<Value> {
    hint(b, declaration.field("type")?)
}

/// The class that a type names. For an array, that of its elements.
pub fn hint(b: &mut Builder, node: Node) -> Option<Value> {
    match node.kind() {
        "type_identifier" | "identifier" if !matches!(node.text(), "var" | "Object") => {
            Some(b.read(node, node.name()))
        }
        "scoped_type_identifier" | "scoped_identifier" if node.text().starts_with(char::is_lowercase) => {
            Some(b.import(node, &node.text().replace(char::is_whitespace, "")))
        }
        "scoped_type_identifier" | "scoped_identifier" => {
            let outer = hint(b, node.first()?)?;
            Some(b.attr(node, outer, node.children().last()?.name()))
        }
        "generic_type" | "array_type" => hint(b, node.first()?),
        "annotated_type" => hint(b, node.children().last()?),
        // Bytes and characters, unlike the other numbers, carry text.
        "integral_type" | "floating_point_type" | "boolean_type"
            if !matches!(node.text(), "byte" | "char") =>
        {
            Some(b.import(node, "java.lang.Number"))
        }
        _ => None,
    }
}
