//! Lowers Go's expressions.

use super::declarations::function;
use super::types::{hint, is_collection, simple_name};
use crate::facts::build::{Builder, unescape};
use crate::facts::ir::{Arg, ArgKind, Const, Entry, Op, Operator, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "identifier" => b.read(node, node.name()),
        "selector_expression" if matches!(node.text(), "filepath.Separator" | "os.PathSeparator") => {
            b.text(node, "/")
        }
        "selector_expression" => {
            let object = b.field(node, "operand");
            b.attr(node, object, node.field_text("field"))
        }
        "index_expression" => {
            let (collection, key) = (b.field(node, "operand"), b.field(node, "index"));
            b.index(node, collection, key)
        }
        "slice_expression" => {
            let operands = ["operand", "start", "end"].map(|part| b.field(node, part));
            b.call_global(node, "<slice>", operands)
        }
        "call_expression" => call(b, node),
        "type_conversion_expression" => conversion(b, node),
        "type_assertion_expression" => {
            let value = b.field(node, "operand");
            as_type(b, node, value, node.field("type"))
        }
        "composite_literal" => match node.field("body") {
            Some(body) => composite(b, node, body, node.field("type")),
            None => b.opaque(node),
        },
        "func_literal" => function(b, node, None),
        "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => b.text(node, string(node)),
        "true" | "false" => b.constant(node, Const::Bool(node.kind() == "true")),
        "nil" => b.null(node),
        "int_literal" | "float_literal" | "imaginary_literal" | "iota" => b.number(node),
        "parenthesized_expression" | "literal_element" | "variadic_argument" => b.maybe(node, node.first()),
        "binary_expression" => b.binary(node),
        "unary_expression" => {
            let operand = b.field(node, "operand");
            match node.field_text("operator") {
                "&" | "*" => operand,
                "<-" => b.emit(node, Op::Element(operand)),
                operator => b.unary(node, operator, operand),
            }
        }
        "type_instantiation_expression" => {
            node.first().and_then(|it| hint(b, it)).unwrap_or_else(|| b.null(node))
        }
        kind if kind.ends_with("_type") => hint(b, node).unwrap_or_else(|| b.null(node)),
        _ => b.opaque(node),
    }
}

/// What a string or a rune says.
pub fn string(literal: Node) -> String {
    let content = literal.text().get(1..literal.text().len().saturating_sub(1)).unwrap_or_default();
    if literal.kind() == "raw_string_literal" { content.into() } else { unescape(content) }
}

/// The values that the right side of an assignment gives to `count` targets.
pub fn unpack(b: &mut Builder, right: Node, count: usize) -> Vec<Value> {
    let written: Vec<_> =
        if right.kind() == "expression_list" { right.children().collect() } else { vec![right] };
    match written[..] {
        [call] if count > 1 && matches!(call.kind(), "call_expression" | "type_conversion_expression") => {
            let results = lower(b, call);
            (0..count).map(|position| b.nth(call, results, position)).collect()
        }
        [lookup] if count > 1 && lookup.kind() == "index_expression" => {
            let (map, key) = (b.field(lookup, "operand"), b.field(lookup, "index"));
            vec![b.index(lookup, map, key), b.emit(lookup, Op::Binary(Operator::In, key, map))]
        }
        [attempt] if count > 1 => vec![lower(b, attempt), b.unknown(attempt, [])],
        _ => written.into_iter().map(|value| lower(b, value)).collect(),
    }
}

/// A copy of `value`, so that the type holds for it alone.
pub fn as_type(b: &mut Builder, node: Node, value: Value, written: Option<Node>) -> Value {
    let Some(declared) = written.and_then(|written| hint(b, written)) else { return value };
    let copy = b.emit(node, Op::Binary(Operator::Or, value, value));
    b.hint(copy, declared);
    copy
}

/// The grammar reads `table[key](x)` and `Generic[T](x)` as conversions too.
fn conversion(b: &mut Builder, node: Node) -> Value {
    let operand = b.field(node, "operand");
    let Some(generic) = node.field("type").filter(|it| it.kind() == "generic_type") else { return operand };
    let Some(mut callee) = hint(b, generic) else { return operand };
    if generic.field("type_arguments").is_some_and(|key| b.is_local(key.text().trim_matches(['[', ']']))) {
        callee = b.emit(generic, Op::Element(callee));
    }
    b.call(node, callee, [Arg::positional(operand)])
}

fn call(b: &mut Builder, node: Node) -> Value {
    let written = node.fields("arguments").flat_map(Node::children);
    let name = node.field_text("function");
    match (name, written.clone().next()) {
        ("make" | "new", Some(made)) if !b.is_declared(name) => {
            let declared = hint(b, made);
            return match declared.filter(|_| name == "new") {
                Some(class) => b.construct(node, class, []),
                None => collection(b, node, Vec::new(), declared),
            };
        }
        ("append", Some(_)) if !b.is_declared(name) => {
            let entry = |(position, item): (usize, Node)| match lower(b, item) {
                list if position == 0 || item.kind() == "variadic_argument" => Entry::Spread(list),
                item => Entry::Item(item),
            };
            let entries: Vec<_> = written.enumerate().map(entry).collect();
            return b.object(node, entries);
        }
        ("string", Some(bytes)) => return lower(b, bytes),
        // It is a map from what it finds to what it puts there.
        ("strings.NewReplacer", Some(_)) => {
            let values: Vec<_> = written.map(|text| lower(b, text)).collect();
            let entries =
                values.chunks(2).map(|pair| Entry::Computed(pair[0], pair[pair.len() - 1])).collect();
            let class = b.global(node, "strings.Replacer");
            return collection(b, node, entries, Some(class));
        }
        ("fmt.Fprintf" | "fmt.Fprint" | "fmt.Fprintln" | "io.WriteString", Some(writer)) => {
            return print(b, node, writer, written.skip(1));
        }
        _ => {}
    }
    let (callee, args) = (b.field(node, "function"), arguments(b, written));
    b.call(node, callee, args)
}

/// Printing to a writer is its `Write`, so that the writer's type decides what that does.
fn print<'t>(b: &mut Builder, call: Node, writer: Node, values: impl Iterator<Item = Node<'t>>) -> Value {
    let (writer, args) = (lower(b, writer), arguments(b, values));
    let name = if call.field_text("function").ends_with('f') { "fmt.Sprintf" } else { "fmt.Sprint" };
    let formatter = b.global(call, name);
    let text = b.call(call, formatter, args);
    b.call_method(call, writer, "Write", [text])
}

fn arguments<'t>(b: &mut Builder, written: impl Iterator<Item = Node<'t>>) -> Vec<Arg> {
    let argument = |node: Node| {
        let kind = match node.kind() {
            "variadic_argument" => ArgKind::Spread,
            "unary_expression" if node.text().starts_with('&') && !node.has("composite_literal") => {
                ArgKind::Reference
            }
            _ => ArgKind::Positional,
        };
        Arg { kind, value: lower(b, node) }
    };
    written.map(argument).collect()
}

fn collection(b: &mut Builder, node: Node, entries: Vec<Entry>, elements: Option<Value>) -> Value {
    let value = b.object(node, entries);
    elements.into_iter().for_each(|class| b.hint(value, class));
    value
}

/// A struct's literal constructs it, with its fields as named arguments. Any other makes a collection.
fn composite(b: &mut Builder, node: Node, body: Node, written: Option<Node>) -> Value {
    let written = written.map(|it| if it.kind() == "pointer_type" { it.first().unwrap_or(it) } else { it });
    let declared = written.and_then(|written| hint(b, written));
    let elements = written.and_then(|written| written.field("element").or(written.field("value")));
    let names_fields =
        body.all("keyed_element").all(|entry| entry.first().is_some_and(|key| key.has("identifier")));
    let is_struct = names_fields && !written.is_some_and(|it| is_collection(it.kind()));
    if let Some(class) = declared.filter(|_| is_struct) {
        let args: Vec<_> = body.children().flat_map(|entry| field(b, entry)).collect();
        return b.construct(node, class, args);
    }
    let entry = |entry: Node| match entry.field("key").zip(entry.field("value")) {
        Some((key, value)) if is_struct => Entry::Field(key.name(), element(b, value, None)),
        Some((key, value)) => {
            let (key, value) = (element(b, key, None), element(b, value, elements));
            b.entry(key, value)
        }
        None => Entry::Item(element(b, entry, elements)),
    };
    let entries = body.children().map(entry).collect();
    collection(b, node, entries, declared)
}

/// The fields of an embedded struct are the outer one's too.
fn field(b: &mut Builder, entry: Node) -> impl Iterator<Item = Arg> + use<> {
    let (key, written) = (entry.field("key"), entry.field("value").unwrap_or(entry));
    let value = element(b, written, None);
    let literal = written.descendants().take(4).find(|node| node.kind() == "composite_literal");
    let class = literal.and_then(|literal| literal.field("type")).map(simple_name);
    let promoted = key.filter(|key| Some(key.text()) == class).map(|_| ArgKind::SpreadNamed);
    let own = key.map_or(ArgKind::Positional, |key| ArgKind::Named(key.name()));
    std::iter::once(own).chain(promoted).map(move |kind| Arg { kind, value })
}

/// An element that is itself a literal may leave out its type.
fn element(b: &mut Builder, node: Node, written: Option<Node>) -> Value {
    match node.find("literal_value") {
        Some(body) => composite(b, body, body, written),
        None => lower(b, node),
    }
}
