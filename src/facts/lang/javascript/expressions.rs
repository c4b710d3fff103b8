//! Lowers JavaScript's expressions.

use super::statements::{Binds, bind};
use super::{calls, definitions, handlers, jsx, modules, prototypes};
use crate::facts::build::Builder;
use crate::facts::ir::{Arg, Const, Entry, Op, Value};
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
        "call_expression" => calls::call(b, node),
        "import" => b.global(node, "import"),
        "new_expression" => {
            let (class, args) = (b.field(node, "constructor"), calls::arguments(b, node));
            b.construct(node, class, args)
        }
        "string" => b.text(node, unescape(property_name(node))),
        "template_string" => template(b, node),
        "regex" => b.regex(node, node.field_text("pattern"), node.field_text("flags")),
        "number" => b.number(node),
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "null" | "undefined" | "jsx_text" | "jsx_closing_element" => b.null(node),
        "array" | "object" => literal(b, node, &[]),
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
        "binary_expression" => type_test(b, node).unwrap_or_else(|| b.binary(node)),
        "unary_expression" => {
            let operand = b.field(node, "argument");
            match node.field_text("operator") {
                "void" => b.null(node),
                operator => b.unary(node, operator, operand),
            }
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
        "jsx_element" | "jsx_self_closing_element" => jsx::element(b, node),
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

/// What is inside any parentheses, or the last of `(0, f)`.
pub fn unwrapped(node: Node) -> Node {
    let inner = |node: &Node<'_>| match node.kind() {
        "parenthesized_expression" | "non_null_expression" => true,
        "sequence_expression" => node.text().starts_with("0,"),
        _ => false,
    };
    std::iter::successors(Some(node), |node| node.children().last().filter(|_| inner(node)))
        .last()
        .unwrap_or(node)
}

/// A string's content. A backslash before an ordinary character is dropped, even one that was meant for a
/// regular expression.
fn unescape(written: &str) -> String {
    let mut kept = String::with_capacity(written.len());
    let mut characters = written.chars();
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        if escaped.is_none_or(|escaped| "\\nrt0xu\n".contains(escaped)) {
            kept.push(character);
        }
        kept.extend(escaped);
    }
    crate::facts::build::unescape(&kept)
}

/// `typeof value === "number"` is the call `typeof.number(value)`.
fn type_test(b: &mut Builder, node: Node) -> Option<Value> {
    let operator =
        Some(node.field_text("operator")).filter(|it| matches!(*it, "==" | "===" | "!=" | "!=="))?;
    let (left, right) = (node.field("left")?, node.field("right")?);
    let (query, name) = if left.kind() == "string" { (right, left) } else { (left, right) };
    (query.field_text("operator") == "typeof" && name.kind() == "string").then_some(())?;
    let (value, types) = (b.field(query, "argument"), b.global(query, "typeof"));
    let test = b.attr(node, types, property_name(name));
    let is_so = b.call(node, test, [Arg::positional(value)]);
    Some(if operator.starts_with('!') { b.not(node, is_so) } else { is_so })
}

fn assignment(b: &mut Builder, node: Node) -> Value {
    prototypes::assignment(b, node).unwrap_or_else(|| {
        let value = b.field(node, "right");
        b.spanning(node, |b| bind(b, node.field("left"), value, Binds::Existing));
        value
    })
}

fn template(b: &mut Builder, node: Node) -> Value {
    let part = |part: Node| match part.kind() {
        "template_substitution" => b.maybe(part, part.first()),
        _ => b.text(part, unescape(part.text())),
    };
    let parts = node.children().map(part).collect();
    b.concat(node, parts)
}

/// An array or object literal, whose functions are its methods.
fn literal(b: &mut Builder, node: Node, annotations: &[Value]) -> Value {
    let value = object(b, node, annotations);
    prototypes::named_entries(b, value).into_iter().for_each(|(_, method)| b.adopt(value, method));
    value
}

/// A literal's entries. Its functions take `annotations`, and have no owner yet.
pub fn object(b: &mut Builder, node: Node, annotations: &[Value]) -> Value {
    let entry = |part: Node| match (part.kind(), part.field("key").zip(part.field("value"))) {
        ("pair", Some((label, value))) => {
            let key = property_key(b, part, Some(label));
            let value = match (value.kind(), annotations) {
                ("object", _) => {
                    let annotations = handlers::of_table(b, label);
                    literal(b, value, &annotations)
                }
                (_, []) => handlers::beside(b, Some(label), value),
                _ => handlers::marked(b, value, annotations.to_vec()),
            };
            b.entry(key, value)
        }
        ("method_definition", _) => {
            let name = part.field("name").map_or("", property_name);
            Entry::Field(name.into(), definitions::method(b, part, None, annotations.to_vec()))
        }
        ("shorthand_property_identifier", _) => Entry::Field(part.name(), lower(b, part)),
        ("spread_element", _) => Entry::Spread(lower(b, part)),
        _ => Entry::Item(lower(b, part)),
    };
    let entries: Vec<_> = node.children().map(entry).collect();
    b.object(node, entries)
}
