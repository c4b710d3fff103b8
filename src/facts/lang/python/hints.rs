//! Python's type hints. A container or wrapper stands for what it holds.

use smallvec::{SmallVec, smallvec};

use crate::facts::build::Builder;
use crate::facts::ir::Value;
use crate::facts::tree::Node;

/// A type, and then the markers that `Annotated` adds to it.
pub type Hints = SmallVec<[Value; 2]>;

pub fn declare(b: &mut Builder, value: Value, declared: Option<Node>) {
    for hint in declared.map(|declared| lower(b, declared)).unwrap_or_default() {
        b.hint(value, hint);
    }
}

/// `Annotated[…]` outside a hint, where it is given a name to be one later.
pub fn alias(b: &mut Builder, node: Node) -> Option<Value> {
    let hints = node.field_text("value").ends_with("Annotated").then(|| lower(b, node))?;
    b.any(node, hints.into_vec())
}

pub fn lower(b: &mut Builder, node: Node) -> Hints {
    match node.kind() {
        "type" | "parenthesized_expression" => node.first().map(|inner| lower(b, inner)).unwrap_or_default(),
        "identifier" | "attribute" if matches!(last_name(node), "Any" | "object") => Hints::new(),
        "identifier" | "attribute" | "call" => smallvec![b.expression(node)],
        "string" => quoted(b, node).into_iter().collect(),
        "union_type" | "binary_operator" => either(b, node, node.children()),
        "generic_type" | "subscript" => generic(b, node).unwrap_or_default(),
        _ => Hints::new(),
    }
}

fn last_name<'t>(node: Node<'t>) -> &'t str {
    node.text().rsplit('.').next().unwrap_or_default()
}

/// A forward reference, if it is a dotted name.
fn quoted(b: &mut Builder, node: Node) -> Option<Value> {
    let text = node.find("string_content")?.text();
    let text = text
        .strip_suffix(" | None")
        .or(text.strip_prefix("Optional[").and_then(|it| it.strip_suffix(']')))
        .unwrap_or(text);
    let mut names = text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)).then(|| text.split('.'))?;
    let first = b.read(node, names.next()?);
    Some(names.fold(first, |owner, name| b.attr(node, owner, name)))
}

fn generic(b: &mut Builder, node: Node) -> Option<Hints> {
    let generic = node.first()?;
    let arguments = node.all("type_parameter").flat_map(Node::children).chain(node.fields("subscript"));
    Some(match last_name(generic).to_lowercase().as_str() {
        "annotated" => arguments.flat_map(|argument| lower(b, argument)).collect(),
        // The keys are text, whatever the values are.
        "dict" | "mapping" => {
            let (keys, values) = (b.global(node, "dict"), lower(b, arguments.last()?));
            smallvec![b.any(node, vec![*values.first()?, keys])?]
        }
        "literal" => smallvec![b.global(node, "bool")],
        "awaitable" | "coroutine" => lower(b, arguments.last()?),
        "generator" | "asyncgenerator" => lower(b, arguments.into_iter().next()?),
        "optional" | "union" | "list" | "set" | "frozenset" | "tuple" | "sequence" | "iterable"
        | "iterator" | "asynciterator" | "type" | "final" | "classvar" | "mapped" => {
            either(b, node, arguments)
        }
        _ => lower(b, generic),
    })
}

/// Nothing is known if one of the choices may be anything.
fn either<'t>(b: &mut Builder, node: Node, choices: impl Iterator<Item = Node<'t>>) -> Hints {
    let choices = choices.filter(|choice| !matches!(choice.text(), "None" | "..."));
    let types: Option<Vec<_>> = choices.map(|choice| lower(b, choice).first().copied()).collect();
    types.and_then(|types| b.any(node, types)).into_iter().collect()
}
