//! Lowers Java's types and annotations to hints.

use crate::facts::build::Builder;
use crate::facts::ir::{Arg, ArgKind, Op, Value};
use crate::facts::tree::Node;

/// Generic types whose arguments are all that they hold.
const CONTAINERS: &[&str] = &[
    "ArrayList",
    "Collection",
    "ConcurrentHashMap",
    "ConcurrentMap",
    "Deque",
    "Enumeration",
    "Flux",
    "HashMap",
    "HashSet",
    "Iterable",
    "Iterator",
    "LinkedHashMap",
    "LinkedList",
    "List",
    "Map",
    "Mono",
    "Optional",
    "Queue",
    "Set",
    "Stream",
];

pub fn declared_type(b: &mut Builder, declaration: Node) -> Option<Value> {
    hint(b, declaration.field("type")?)
}

/// A declaration's type, without its arguments.
pub fn type_name<'t>(declaration: Node<'t>) -> &'t str {
    let written = declaration.field_text("type");
    written.split('<').next().and_then(|name| name.rsplit('.').next()).unwrap_or(written).trim()
}

/// The class that a type names. For an array, that of its elements; `List<T>` is `List[T]`.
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
        "generic_type" => {
            let class = hint(b, node.first()?)?;
            Some(contents(b, node).map_or(class, |contents| b.emit(node, Op::Index(class, contents))))
        }
        "array_type" => hint(b, node.first()?),
        "annotated_type" | "wildcard" | "type_bound" => hint(b, node.children().last()?),
        // Bytes and characters, unlike the other numbers, carry text.
        "integral_type" | "floating_point_type" | "boolean_type"
            if !matches!(node.text(), "byte" | "char") =>
        {
            Some(b.import(node, "java.lang.Number"))
        }
        _ => None,
    }
}

/// The types that a container holds, if all are known.
fn contents(b: &mut Builder, generic: Node) -> Option<Value> {
    let name = generic.first()?.text().rsplit('.').next()?;
    let arguments = generic.find("type_arguments").filter(|_| CONTAINERS.contains(&name))?;
    let types = arguments.children().map(|argument| hint(b, argument)).collect::<Option<_>>()?;
    b.any(generic, types)
}

/// The class that `new` or `extends` names.
pub fn class_named(b: &mut Builder, node: Node) -> Option<Value> {
    hint(b, node.first().filter(|_| node.kind() == "generic_type").unwrap_or(node))
}

/// Makes each type parameter stand for its bound.
pub fn type_parameters(b: &mut Builder, declaration: Node) {
    for parameter in declaration.fields("type_parameters").flat_map(Node::children) {
        let bound = parameter.find("type_bound").and_then(|bound| hint(b, bound));
        let bound = bound.unwrap_or_else(|| b.null(parameter));
        parameter.all("type_identifier").for_each(|name| b.bind(name.name(), bound));
    }
}

pub fn has_modifier(declaration: Node, modifier: &'static str) -> bool {
    declaration.all("modifiers").any(|modifiers| modifiers.has(modifier))
}

/// The annotations on a declaration, each with its simple name.
pub fn written_annotations<'t>(declaration: Node<'t>) -> impl Iterator<Item = (&'t str, Node<'t>)> {
    let written = declaration.all("modifiers").flat_map(Node::children);
    written.filter_map(|annotation| Some((annotation.field("name")?.text().rsplit('.').next()?, annotation)))
}

/// Each annotation that may matter, as a call with its elements as named arguments. `value` comes first.
pub fn annotations(b: &mut Builder, declaration: Node) -> Vec<Value> {
    let lower = |(_, annotation): (_, Node)| {
        let class = hint(b, annotation.field("name")?)?;
        let element = |element: Node| match element.field("key") {
            Some(key) if key.text() == "value" => Arg::positional(b.field(element, "value")),
            Some(key) => Arg { kind: ArgKind::Named(key.name()), value: b.field(element, "value") },
            None => Arg::positional(b.expression(element)),
        };
        let args: Vec<_> = annotation.fields("arguments").flat_map(Node::children).map(element).collect();
        Some(if args.is_empty() { class } else { b.call(annotation, class, args) })
    };
    let is_for_the_compiler = |name: &str| {
        matches!(name, "Override" | "SuppressWarnings" | "Deprecated" | "Nullable" | "NonNull" | "Nonnull")
    };
    written_annotations(declaration)
        .filter(|(name, _)| !is_for_the_compiler(name))
        .filter_map(lower)
        .collect()
}
