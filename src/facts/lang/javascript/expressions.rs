//! Lowers JavaScript's expressions.

use super::statements::{Binds, bind};
use super::{definitions, modules};
use crate::facts::build::{Builder, unescape};
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Call, Const, Entry, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" | "shorthand_property_identifier" | "this" => b.read(node, node.name()),
        "super" => {
            let this = b.this(node);
            b.emit(node, Op::Super(this))
        }
        "member_expression" if node.text() == "module.exports" => b.read(node, modules::EXPORTS),
        "member_expression" => {
            let object = b.field(node, "object");
            b.attr(node, object, node.field_text("property"))
        }
        "subscript_expression" => {
            let (object, key) = (b.field(node, "object"), b.field(node, "index"));
            b.index(node, object, key)
        }
        "call_expression" => modules::loader_call(b, node).unwrap_or_else(|| call(b, node)),
        "new_expression" => {
            let (class, args) = (b.field(node, "constructor"), arguments(b, node));
            b.construct(node, class, args)
        }
        "string" => b.text(node, unescape(property_name(node))),
        "template_string" => template(b, node),
        "regex" => b.regex(node, node.field_text("pattern"), node.field_text("flags")),
        "number" => b.number(node),
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "null" | "undefined" | "jsx_text" | "jsx_closing_element" => b.null(node),
        "array" | "object" => {
            let (object, methods) = object(b, node);
            methods.into_iter().for_each(|method| b.adopt(object, method));
            object
        }
        "function_expression" | "generator_function" | "arrow_function" => {
            definitions::function(b, node, None, Vec::new())
        }
        "class" => definitions::class(b, node, node),
        "parenthesized_expression"
        | "await_expression"
        | "non_null_expression"
        | "satisfies_expression"
        | "spread_element"
        | "jsx_expression"
        | "expression_statement"
        | "instantiation_expression" => b.maybe(node, node.first()),
        "as_expression" => {
            let value = b.maybe(node, node.first());
            if let Some(declared) = node.children().nth(1).and_then(|declared| definitions::hint(b, declared))
            {
                b.hint(value, declared);
            }
            value
        }
        "type_assertion" => b.maybe(node, node.children().last()),
        "sequence_expression" => b.sequence(node, node.children()),
        "ternary_expression" => b.ternary(node),
        "binary_expression" => b.binary(node),
        "unary_expression" => {
            let operand = b.field(node, "argument");
            b.unary(node, node.field_text("operator"), operand)
        }
        "update_expression" => {
            let old = b.field(node, "argument");
            let new = b.unary(node, "++", old);
            bind(b, node.field("argument"), new, Binds::Existing);
            new
        }
        "assignment_expression" => assignment(b, node),
        "augmented_assignment_expression" => {
            let (old, operator) = (b.field(node, "left"), node.field_text("operator").trim_end_matches('='));
            let new = b.operate(node, operator, old, |b| b.field(node, "right"));
            bind(b, node.field("left"), new, Binds::Existing);
            new
        }
        "yield_expression" => {
            let value = b.maybe(node, node.first());
            b.give(node, if node.has("*") { Entry::Spread(value) } else { Entry::Item(value) })
        }
        "jsx_element" | "jsx_self_closing_element" => jsx(b, node),
        _ => b.opaque(node),
    }
}

/// A property's name or a string's content, as written.
pub fn property_name<'t>(node: Node<'t>) -> &'t str {
    let text = node.text();
    if node.kind() == "string" { text.get(1..text.len().saturating_sub(1)).unwrap_or_default() } else { text }
}

pub fn property_key(b: &mut Builder, parent: Node, key: Option<Node>) -> Value {
    match key {
        Some(key) if key.kind() == "computed_property_name" => b.maybe(key, key.first()),
        _ => b.text(parent, key.map_or("", property_name)),
    }
}

fn assignment(b: &mut Builder, node: Node) -> Value {
    let prototype = node.field("left").filter(|left| left.field_text("property") == "prototype");
    if let Some((left, literal)) = prototype.zip(node.field("right").filter(|right| right.kind() == "object"))
    {
        let (prototype, (object, _)) = (lower(b, left), object(b, literal));
        definitions::prototype(b, node, prototype, object);
        return prototype;
    }
    let value = b.field(node, "right");
    b.spanning(node, |b| bind(b, node.field("left"), value, Binds::Existing));
    value
}

fn arguments(b: &mut Builder, call: Node) -> Vec<Arg> {
    let Some(list) = call.field("arguments") else { return Vec::new() };
    if list.kind() == "template_string" {
        return vec![Arg::positional(template(b, list))];
    }
    let kind = |arg: Node| if arg.kind() == "spread_element" { ArgKind::Spread } else { ArgKind::Positional };
    list.children().map(|arg| Arg { kind: kind(arg), value: lower(b, arg) }).collect()
}

fn call(b: &mut Builder, node: Node) -> Value {
    let function = node.field("function");
    let through = function.filter(|function| matches!(function.field_text("property"), "call" | "apply"));
    let callee = b.maybe(node, through.and_then(|through| through.field("object")).or(function));
    let mut args = arguments(b, node);
    if let Op::Super(_) = b.op(callee) {
        let constructor = b.attr(node, callee, CONSTRUCTOR);
        return b.call(node, constructor, args);
    }
    match through {
        Some(through) if !args.is_empty() => {
            let receiver = Some(args.remove(0).value);
            if through.field_text("property") == "apply" {
                args.iter_mut().for_each(|arg| arg.kind = ArgKind::Spread);
            }
            b.invoke(node, Call { callee, receiver, args: args.into(), constructs: false })
        }
        _ => b.call(node, callee, args),
    }
}

fn template(b: &mut Builder, node: Node) -> Value {
    let part = |part: Node| match part.kind() {
        "template_substitution" => b.maybe(part, part.first()),
        _ => b.text(part, unescape(part.text())),
    };
    let parts = node.children().map(part).collect();
    b.concat(node, parts)
}

/// An array or object literal, and the values of its named fields.
fn object(b: &mut Builder, node: Node) -> (Value, Vec<Value>) {
    let entry = |part: Node| match part.kind() {
        "pair" => {
            let (key, value) = (property_key(b, part, part.field("key")), b.field(part, "value"));
            b.entry(key, value)
        }
        "method_definition" => {
            let name = part.field("name").map_or("", property_name);
            Entry::Field(name.into(), definitions::method(b, part, None, Vec::new()))
        }
        "shorthand_property_identifier" => Entry::Field(part.name(), lower(b, part)),
        "spread_element" => Entry::Spread(lower(b, part)),
        _ => Entry::Item(lower(b, part)),
    };
    let entries: Vec<_> = node.children().map(entry).collect();
    let fields =
        entries.iter().filter(|entry| matches!(entry, Entry::Field(..))).map(|entry| entry.value()).collect();
    (b.object(node, entries), fields)
}

/// A component is called with its properties. An HTML element's attributes are written to `jsx.TAG`.
fn jsx(b: &mut Builder, node: Node) -> Value {
    let tag = node.field("open_tag").unwrap_or(node);
    let component = tag
        .field("name")
        .filter(|name| name.text().starts_with(char::is_uppercase) || name.first().is_some());
    let target = match component {
        Some(name) => lower(b, name),
        None => {
            let jsx = b.global(tag, "jsx");
            b.attr(tag, jsx, tag.field_text("name"))
        }
    };
    let mut properties = Vec::new();
    for attribute in tag.fields("attribute") {
        let Some(name) = attribute.first().filter(|_| attribute.kind() == "jsx_attribute") else {
            properties.push(Entry::Spread(lower(b, attribute)));
            continue;
        };
        let value = b.maybe(attribute, attribute.children().nth(1));
        match component {
            Some(_) => properties.push(Entry::Field(name.name(), value)),
            None => b.set_attr(attribute, target, name.name(), value),
        }
    }
    let is_child =
        |child: &Node| child.role().is_empty() && child.kind() != "jsx_text" && node.kind() == "jsx_element";
    let children: Vec<_> =
        node.children().filter(is_child).map(|child| Entry::Item(lower(b, child))).collect();
    if component.is_some() {
        properties.push(Entry::Field("children".into(), b.object(node, children)));
        let properties = b.object(tag, properties);
        b.call(tag, target, [Arg::positional(properties)]);
    }
    // The framework escapes what an element holds.
    b.constant(node, Const::Other)
}
