//! Lowers Java's files, classes and methods.

use super::expressions::arguments;
use super::implicit::{Generator, interpolate, template_of};
use super::types::{
    annotations, class_named, declared_type, has_modifier, hint, type_name, type_parameters,
    written_annotations,
};
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Op, Value};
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
                "method_declaration" => {
                    let owner =
                        Owner { class: b.class(node, "", Vec::new()), annotations: &[], is_public: false };
                    method(b, node, node.field_text("name"), owner);
                }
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

/// The class whose members are being lowered.
#[derive(Clone, Copy)]
struct Owner<'a> {
    class: Value,
    annotations: &'a [Value],
    is_public: bool,
}

pub fn class(b: &mut Builder, node: Node) -> Value {
    let annotations = annotations(b, node);
    let lists =
        node.field("interfaces").into_iter().chain(node.find("extends_interfaces")).filter_map(Node::first);
    let written = node.field("superclass").into_iter().chain(lists).flat_map(Node::children);
    let mut bases: Vec<_> = written.filter_map(|base| class_named(b, base)).collect();
    if node.kind() == "enum_declaration" {
        bases.push(b.import(node, "java.lang.Enum"));
    }
    // What an annotation gives a class is `A.<class>.member`, apart from what it means on a method.
    bases.extend(annotations.iter().map(|annotation| b.attr(node, *annotation, "<class>")));
    let class = b.class(node, node.field_text("name"), bases);
    let owner = Owner { class, annotations: &annotations, is_public: has_modifier(node, "public") };
    class_body(b, node, node.field("body"), owner);
    class
}

pub fn anonymous_class(b: &mut Builder, node: Node, body: Node, base: Value) -> Value {
    let class = b.class(node, "", vec![base]);
    class_body(b, body, Some(body), Owner { class, annotations: &[], is_public: false });
    class
}

fn class_body(b: &mut Builder, node: Node, body: Option<Node>, owner: Owner) {
    let (class, written) = (owner.class, body.into_iter().flat_map(Node::children));
    let after_constants = written.clone().filter(|it| it.kind() == "enum_body_declarations");
    let members: Vec<_> = written.chain(after_constants.flat_map(Node::children)).collect();
    b.scope(|b| {
        b.bind(THIS, class);
        type_parameters(b, node);
        for member in &members {
            for field in member.fields("declarator") {
                b.declare_member(field.field_text("name"));
                mark_if_functional(b, *member, field.field_text("name"));
            }
        }
        let constants = members.iter().copied().filter(|member| member.kind() == "enum_constant");
        for field in constants.chain(node.fields("parameters").flat_map(Node::children)) {
            b.declare_member(field.field_text("name"));
        }
        for nested in members.iter().filter(|member| is_class(member.kind())) {
            let value = self::class(b, *nested);
            b.bind(nested.field_text("name"), value);
            b.member(class, nested.field_text("name"), value);
        }
        members.iter().for_each(|member| self::member(b, *member, owner));
        let generator = Generator { node, class, members };
        match node.kind() {
            "record_declaration" => generator.record(b),
            _ => generator.lombok(b),
        }
    });
}

fn member(b: &mut Builder, node: Node, owner: Owner) {
    match node.kind() {
        "field_declaration" | "constant_declaration" => {
            let hints: Vec<_> = declared_type(b, node).into_iter().chain(annotations(b, node)).collect();
            for field in node.fields("declarator") {
                let value = b.field(field, "value");
                hints.iter().for_each(|hint| b.hint(value, *hint));
                b.member(owner.class, field.field_text("name"), value);
            }
        }
        "method_declaration" => method(b, node, node.field_text("name"), owner),
        "constructor_declaration" => method(b, node, CONSTRUCTOR, owner),
        "enum_constant" => {
            let args = arguments(b, node);
            let value = b.construct(node, owner.class, args);
            node.fields("body").for_each(|body| _ = anonymous_class(b, node, body, owner.class));
            b.member(owner.class, node.field_text("name"), value);
        }
        "static_initializer" | "block" => b.statements(node.find("block").or(Some(node))),
        _ => {}
    }
}

fn method(b: &mut Builder, node: Node, name: &str, owner: Owner) {
    let (is_static, template) = (has_modifier(node, "static"), template_of(node));
    let signature = Signature {
        name: name.into(),
        owner: Some(owner.class),
        annotations: method_annotations(b, node, owner),
        is_private: !(owner.is_public && has_modifier(node, "public") && takes_text(node)),
        is_abstract: node.field("body").or(template).is_none(),
    };
    let method = b.function(node, signature, |b| {
        // In a static method, `this` stays the class.
        if !is_static {
            b.param(node, THIS, ParamKind::Receiver);
        }
        type_parameters(b, node);
        parameters(b, node);
        if let Some(result) = declared_type(b, node) {
            b.result_type(result);
        }
        template.into_iter().for_each(|annotation| interpolate(b, node, annotation));
        if !is_static && name != CONSTRUCTOR {
            mark_if_trivial(b, node, name);
        }
        b.statements(node.fields("body").flat_map(Node::children));
    });
    b.member(owner.class, name, method);
}

/// Whether a caller can give a method text or bytes. Constructors take only settings.
fn takes_text(method: Node) -> bool {
    const TEXTS: &[&str] =
        &["String", "CharSequence", "byte[", "char[", "InputStream", "Reader", "File", "Path"];
    let is_text = |kind: &str| TEXTS.iter().any(|text| kind.contains(text));
    let mut params = method.fields("parameters").flat_map(Node::children);
    method.kind() == "method_declaration"
        && params.any(|param| is_text(param.field("type").unwrap_or(param).text()))
}

/// Frameworks treat a `String` result apart from others, so an annotated method that gives one also has
/// `A.<text>` for each annotation `A` on it or on its class. The entry point has `<main>`.
fn method_annotations(b: &mut Builder, node: Node, owner: Owner) -> Vec<Value> {
    let mut own = annotations(b, node);
    if !own.is_empty()
        && matches!(node.field_text("type"), "String" | "ResponseEntity<String>" | "Mono<String>")
    {
        let all: Vec<_> = own.iter().chain(owner.annotations).copied().collect();
        own.extend(all.into_iter().map(|annotation| b.attr(node, annotation, "<text>")));
    }
    if node.field_text("name") == "main" {
        own.push(b.import(node, "java.lang.<main>"));
    }
    own
}

/// A method that does nothing, or only returns `true`, switches off the check that it overrides.
/// It is lowered with a call of `super.name.<accepts>`.
fn mark_if_trivial(b: &mut Builder, method: Node, name: &str) {
    let returns_true = |statement: Node| statement.first().is_some_and(|result| result.kind() == "true");
    let has_parameters = method.field("parameters").is_some_and(|list| list.first().is_some());
    if has_parameters && method.field("body").is_some_and(|body| body.children().all(returns_true)) {
        let this = b.this(method);
        let base = b.emit(method, Op::Super(this));
        let overridden = b.attr(method, base, name);
        b.call_method(method.field("name").unwrap_or(method), overridden, "<accepts>", []);
    }
}

pub fn parameters(b: &mut Builder, function: Node) {
    let Some(list) = function.field("parameters") else { return };
    let only = (list.kind() == "identifier").then_some(list);
    for param in list.children().filter(|param| param.kind() != "receiver_parameter").chain(only) {
        let rest = param.find("variable_declarator");
        let name = rest.unwrap_or(param).field("name").unwrap_or(param).name();
        let value = b.param(param, name, if rest.is_some() { ParamKind::Rest } else { ParamKind::Single });
        let declared = match type_name(param) {
            // Only the callers can tell where these write to.
            "PrintWriter" | "Writer" | "Appendable" if !has_annotations(function) => None,
            _ if rest.is_some() => {
                param.children().find(|it| it.kind() != "modifiers").and_then(|it| hint(b, it))
            }
            _ => declared_type(b, param),
        };
        b.bind_typed(name, declared, value);
        mark_if_functional(b, param, &name);
        annotations(b, param).into_iter().for_each(|annotation| b.hint(value, annotation));
    }
}

fn has_annotations(declaration: Node) -> bool {
    written_annotations(declaration).any(|(name, _)| name != "Override")
}

/// What is noted of a variable that is declared with one of the JDK's types of function.
pub const FUNCTIONAL: &str = "functional";

pub fn mark_if_functional(b: &mut Builder, declaration: Node, variable: &str) {
    let name = type_name(declaration);
    let name = name.strip_prefix("Bi").unwrap_or(name);
    if matches!(
        name,
        "Function" | "Consumer" | "Supplier" | "Predicate" | "UnaryOperator" | "Runnable" | "Callable"
    ) {
        b.note(FUNCTIONAL, variable);
    }
}
