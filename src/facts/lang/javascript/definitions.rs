//! Lowers JavaScript's functions and classes, and TypeScript's types.

use super::expressions::property_name;
use super::jsx;
use super::statements::{Binds, bind};
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Entry, Value};
use crate::facts::tree::Node;

fn name_of<'t>(node: Node<'t>) -> &'t str {
    match node.field("name").or(node.field("property")).map_or("", property_name) {
        "constructor" => CONSTRUCTOR,
        name => name,
    }
}

fn decorators(b: &mut Builder, node: Node) -> Vec<Value> {
    node.all("decorator").map(|decorator| b.maybe(decorator, decorator.first())).collect()
}

pub fn is_function(node: Node) -> bool {
    matches!(node.kind(), "function_expression" | "generator_function" | "arrow_function")
}

pub fn function(b: &mut Builder, node: Node, owner: Option<Value>, annotations: Vec<Value>) -> Value {
    function_after(b, node, owner, annotations, |_| {})
}

/// A function that is bound to the receiver around it, as an arrow function is.
pub fn sharing_this(b: &mut Builder, node: Node) -> Value {
    const OUTER: &str = "<this>";
    b.scope(|b| {
        let this = b.this(node);
        b.bind(OUTER, this);
        function_after(b, node, None, Vec::new(), |b| {
            let outer = b.read(node, OUTER);
            b.bind(THIS, outer);
        })
    })
}

/// A function whose body starts with what `prologue` lowers.
pub fn function_after(
    b: &mut Builder,
    node: Node,
    owner: Option<Value>,
    annotations: Vec<Value>,
    prologue: impl FnOnce(&mut Builder),
) -> Value {
    let (name, body) = (name_of(node), node.field("body"));
    let is_private = name.starts_with(['_', '#'])
        || node.find("accessibility_modifier").is_some_and(|it| it.text() != "public");
    let signature =
        Signature { name: name.into(), owner, annotations, is_private, is_abstract: body.is_none() };
    let is_arrow = node.kind() == "arrow_function";
    let lower = |b: &mut Builder| {
        if !is_arrow || owner.is_some() {
            b.param(node, THIS, ParamKind::Receiver);
        }
        let params =
            node.field("parameter").into_iter().chain(node.fields("parameters").flat_map(Node::children));
        params.for_each(|param| parameter(b, param));
        if !is_arrow && reads_arguments(node) {
            arguments_object(b, node);
        }
        if let Some(result) = node.field("return_type").and_then(|result| hint(b, result)) {
            b.result_type(result);
        }
        prologue(b);
        match body {
            Some(block) if block.kind() == "statement_block" => b.statements(block.children()),
            expression => {
                let result = b.maybe(node, expression);
                b.ret(expression.unwrap_or(node), result);
            }
        }
    };
    if node.kind() != "function_expression" || name.is_empty() {
        return b.function(node, signature, lower);
    }
    // A function expression's own name is visible only inside it.
    b.scope(|b| {
        let function = b.function(node, signature, lower);
        b.bind(name, function);
        function
    })
}

fn parameter(b: &mut Builder, node: Node) {
    let pattern = node.field("pattern").or(node.field("left")).unwrap_or(node);
    if pattern.kind() == "this" {
        return;
    }
    let is_rest = pattern.kind() == "rest_pattern";
    let pattern = pattern.first().filter(|_| is_rest).unwrap_or(pattern);
    let name = if pattern.kind() == "identifier" { pattern.text() } else { "" };
    let value = b.param(node, name, if is_rest { ParamKind::Rest } else { ParamKind::Single });
    apply_type(b, node, value);
    decorators(b, node).into_iter().for_each(|decorator| b.hint(value, decorator));
    if let Some(default) = node.field("value").or(node.field("right")) {
        let default = b.expression(default);
        b.default_value(default);
    }
    if name.is_empty() {
        bind(b, Some(pattern), value, Binds::Block);
    } else if node.has("accessibility_modifier") || node.has("readonly") {
        let this = b.this(node);
        b.set_attr(node, this, name, value);
    }
}

/// Whether the function, or an arrow function in it, mentions `arguments`.
fn reads_arguments(node: Node) -> bool {
    let shares_them = |child: &Node| {
        child.kind() == "arrow_function"
            || child.field("parameters").is_none()
            || !child.has("statement_block")
    };
    let mut pending = Vec::from_iter(node.field("body").filter(|body| body.text().contains("arguments")));
    while let Some(node) = pending.pop() {
        if node.text() == "arguments" {
            return true;
        }
        pending.extend(node.children().filter(shares_them));
    }
    false
}

fn arguments_object(b: &mut Builder, node: Node) {
    b.param(node, "arguments", ParamKind::Rest);
    let entry = |kind, value| if kind == ParamKind::Rest { Entry::Spread(value) } else { Entry::Item(value) };
    let entries: Vec<_> = b.current().explicit_params().map(|param| entry(param.kind, param.value)).collect();
    let arguments = b.object(node, entries);
    b.bind("arguments", arguments);
}

/// A method. A getter stands for what it returns.
pub fn method(b: &mut Builder, node: Node, owner: Option<Value>, annotations: Vec<Value>) -> Value {
    let function = function(b, node, owner, annotations);
    if node.has("get") { b.call(node, function, []) } else { function }
}

/// A class or an interface.
pub fn class(b: &mut Builder, node: Node, decorated: Node) -> Value {
    let mut bases = decorators(b, if node.has("decorator") { node } else { decorated });
    for clause in node.all("class_heritage").flat_map(Node::children).chain(node.all("extends_type_clause")) {
        match clause.kind() {
            "implements_clause" | "extends_type_clause" => {
                bases.extend(clause.children().filter_map(|base| hint(b, base)))
            }
            _ => bases.push(b.expression(clause.field("value").unwrap_or(clause))),
        }
    }
    let class = b.class(node, node.field_text("name"), bases);
    jsx::keep_properties(b, node, class);
    let mut annotations = Vec::new();
    for member in node.fields("body").flat_map(Node::children) {
        annotations.extend(decorators(b, member));
        let value = match (member.kind(), member.field("value")) {
            ("decorator", _) => {
                annotations.push(b.maybe(member, member.first()));
                continue;
            }
            ("class_static_block", _) => {
                b.statements(member.field("body"));
                continue;
            }
            ("method_definition" | "method_signature" | "abstract_method_signature", _) => {
                method(b, member, Some(class), std::mem::take(&mut annotations))
            }
            (_, Some(value)) if is_function(value) => {
                function(b, value, Some(class), std::mem::take(&mut annotations))
            }
            (_, value) => {
                let value = b.maybe(member, value);
                apply_type(b, member, value);
                annotations.drain(..).for_each(|annotation| b.hint(value, annotation));
                value
            }
        };
        if !member.has("set") {
            b.member(class, name_of(member), value);
        }
    }
    class
}

/// Gives `value` the type that `declaration` is annotated with.
pub fn apply_type(b: &mut Builder, declaration: Node, value: Value) {
    if let Some(declared) = declaration.field("type").and_then(|declared| hint(b, declared)) {
        b.hint(value, declared);
    }
}

/// The class that a type names. For an array or a wrapper, that of what it holds.
pub fn hint(b: &mut Builder, node: Node) -> Option<Value> {
    match node.kind() {
        "type_annotation" | "parenthesized_type" | "array_type" | "readonly_type" => hint(b, node.first()?),
        "type_identifier" | "identifier" => Some(b.read(node, node.name())),
        "predefined_type" if matches!(node.text(), "number" | "boolean" | "string") => {
            Some(b.global(node, node.text()))
        }
        "literal_type" if !matches!(node.text(), "null" | "undefined") => Some(b.global(node, "boolean")),
        "nested_type_identifier" | "nested_identifier" | "member_expression" => {
            let outer = hint(b, node.first()?)?;
            Some(b.attr(node, outer, node.children().last()?.name()))
        }
        "generic_type" => match node.field_text("name") {
            "Promise" | "Array" | "ReadonlyArray" | "Readonly" | "Partial" | "Required" | "Omit" | "Pick" => {
                hint(b, node.field("type_arguments")?.first()?)
            }
            _ => hint(b, node.field("name")?),
        },
        "union_type" | "intersection_type" => {
            let is_open = node.children().any(|choice| matches!(choice.text(), "any" | "unknown" | "object"));
            let choices = node.children().filter_map(|choice| hint(b, choice)).collect();
            b.any(node, choices).filter(|_| !is_open)
        }
        _ => None,
    }
}
