//! Lowers C's functions, variables, types and initialisers.

use itertools::Itertools;

use super::expressions::lower;
use super::linkage::PROTOTYPE;
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Const, Entry, Op, Value};
use crate::facts::tree::Node;

/// Noted of a pointer to a pointer, which is lowered as the pointer that it points to.
pub const HANDLE: &str = "**";

/// Before a struct's name, the variable that lists its fields.
const FIELDS: &str = "<fields>";

/// What a declarator says of the name at its heart.
#[derive(Default)]
struct Declarator<'t> {
    name: &'t str,
    pointers: usize,
    is_array: bool,
    /// If it declares a function, as against a pointer to one.
    parameters: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    fn of(outermost: Option<Node<'t>>) -> Self {
        let inner = |node: &Node<'t>| {
            node.field("declarator").or_else(|| node.children().find(|it| it.kind() != "ms_call_modifier"))
        };
        let mut found = Self::default();
        for node in std::iter::successors(outermost, inner) {
            match node.kind() {
                "pointer_declarator" => (found.pointers, found.parameters) = (found.pointers + 1, None),
                "array_declarator" => found.is_array = true,
                "function_declarator" => found.parameters = node.field("parameters"),
                kind if kind.ends_with("identifier") => found.name = node.text(),
                _ => {}
            }
        }
        found
    }

    /// The type that a declaration gives to this name, where it says anything.
    fn hint(&self, b: &mut Builder, declaration: Node) -> Option<Value> {
        let written = declaration.field("type")?;
        let is_direct = self.pointers == 0 && !self.is_array;
        // An `int` called `c` carries a character.
        let holds_text = matches!(self.name, "c" | "ch")
            || ["char", "int8_t", "void"].iter().any(|it| written.text().ends_with(it));
        let name = match written.kind() {
            "type_identifier" => written.text(),
            "struct_specifier" => written.field("name")?.text(),
            "primitive_type" | "sized_type_specifier" | "enum_specifier" if is_direct && !holds_text => "int",
            _ => return None,
        };
        Some(b.import(written, name))
    }
}

fn is_marked(declaration: Node, keyword: &str) -> bool {
    declaration.all("storage_class_specifier").any(|specifier| specifier.text().contains(keyword))
}

pub fn function(b: &mut Builder, node: Node) {
    let declarator = Declarator::of(node.field("declarator"));
    // Something like `list_for_each(item, list) { … }`, within a function.
    if !b.is_at_top_level() {
        return b.statements(node.field("body"));
    }
    // What is inline is in a header, for other files to use.
    let is_private = is_marked(node, "static") && !is_marked(node, "inline");
    let annotations = (declarator.name == "main").then(|| b.global(node, "<main>")).into_iter().collect();
    let signature =
        Signature { name: declarator.name.into(), annotations, is_private, ..Signature::default() };
    let value = b.function(node, signature, |b| {
        let is_address = |node: &Node| node.kind() == "pointer_expression" && node.text().starts_with('&');
        let addressed =
            node.descendants().filter(is_address).filter_map(|address| address.find("identifier"));
        addressed.for_each(|name| b.note_address_of(name.text()));
        declarator.parameters.into_iter().flat_map(Node::children).for_each(|node| parameter(b, node));
        b.statements(node.fields("body").flat_map(Node::children));
    });
    if is_private { b.bind(declarator.name, value) } else { b.bind_in_function(node, declarator.name, value) }
}

fn parameter(b: &mut Builder, node: Node) {
    let declarator =
        Declarator::of(node.field("declarator").or(Some(node).filter(|it| it.kind() == "identifier")));
    if node.kind() == "variadic_parameter" {
        b.param(node, "__VA_ARGS__", ParamKind::Rest);
    } else if node.text() != "void" {
        let value = b.param(node, declarator.name, ParamKind::Single);
        let declared = declarator.hint(b, node);
        bind(b, &declarator, declared, value);
    }
}

fn bind(b: &mut Builder, declarator: &Declarator, declared: Option<Value>, value: Value) {
    if declarator.pointers > 1 {
        b.note(HANDLE, declarator.name);
    }
    b.bind_typed(declarator.name, declared, value);
}

pub fn declaration(b: &mut Builder, node: Node) {
    b.statements(node.field("type"));
    for written in
        node.fields("declarator").filter(|_| !is_marked(node, "extern") || node.text().contains('('))
    {
        let declarator = Declarator::of(Some(written));
        if declarator.parameters.is_some() {
            let nothing = b.null(written);
            b.bind_in_function(written, format!("{}{PROTOTYPE}", declarator.name).as_str(), nothing);
        } else if !is_marked(node, "extern") {
            variable(b, node, written, &declarator);
        }
    }
}

fn variable(b: &mut Builder, declaration: Node, written: Node, declarator: &Declarator) {
    let is_aggregate = declarator.is_array
        || declarator.pointers == 0
            && declaration.field("type").is_some_and(|it| it.kind() != "primitive_type");
    let mut value = match written.field("value") {
        Some(list) if list.kind() == "initializer_list" => {
            let fields = fields_of(b, declaration);
            initialiser(b, list, &fields, declarator.is_array)
        }
        Some(value) => lower(b, value),
        None if is_aggregate => b.object(written, []),
        None => b.null(written),
    };
    // A later call, or another file, may write it.
    let is_lasting = b.is_at_top_level() || is_marked(declaration, "static");
    let is_writable = !declaration.all("type_qualifier").any(|qualifier| qualifier.text() == "const");
    if (is_lasting || declarator.is_array) && is_writable && matches!(b.op(value), Op::Const(_)) {
        value = b.cell(written, value);
    }
    let (value, declared) = (b.held_by(written, declarator.name, value), declarator.hint(b, declaration));
    if b.is_at_top_level() && !is_marked(declaration, "static") {
        declared.into_iter().for_each(|declared| b.hint(value, declared));
        b.bind_in_function(written, declarator.name, value);
    } else {
        bind(b, declarator, declared, value);
    }
}

pub fn enumeration(b: &mut Builder, node: Node) {
    let mut next = Some(0);
    for constant in node.fields("body").flat_map(|body| body.all("enumerator")) {
        let number = constant.field("value").map_or(next, |value| value.text().parse::<i64>().ok());
        let value = b.constant(constant, number.map_or(Const::Other, Const::Int));
        b.bind_in_function(constant, constant.field_text("name"), value);
        next = number.and_then(|number| number.checked_add(1));
    }
}

/// Remembers the order of a struct's fields, under its tag and under the name that a `typedef` gives it.
pub fn structure(b: &mut Builder, node: Node, alias: Option<Node>) {
    let Some(body) = node.field("body") else { return };
    let names = node.field("name").into_iter().chain(alias);
    let fields = b.text(node, field_names(body).join(","));
    names.for_each(|name| b.bind(format!("{FIELDS}{}", name.text()).as_str(), fields));
}

fn field_names(body: Node<'_>) -> impl Iterator<Item = &str> {
    body.children().flat_map(|field| field.fields("declarator")).map(|it| Declarator::of(Some(it)).name)
}

/// The fields of the struct that a declaration has for its type, if this file says what they are.
fn fields_of(b: &mut Builder, declaration: Node) -> Vec<String> {
    let Some(written) = declaration.field("type") else { return Vec::new() };
    if let Some(body) = written.field("body") {
        return field_names(body).map(String::from).collect();
    }
    let list =
        b.read(written, format!("{FIELDS}{}", written.field("name").unwrap_or(written).text()).as_str());
    match b.op(list) {
        Op::Const(Const::Text(names)) => names.split(',').map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// `fields` are those of the struct, or of each struct in the array.
pub fn initialiser(b: &mut Builder, list: Node, fields: &[String], is_array: bool) -> Value {
    let mut entries = Vec::new();
    for (position, item) in list.children().enumerate() {
        let written = item.field("value").filter(|_| item.kind() == "initializer_pair").unwrap_or(item);
        let value = match written.kind() {
            "initializer_list" => initialiser(b, written, if is_array { fields } else { &[] }, false),
            _ => lower(b, written),
        };
        let designated = item.find("field_designator").and_then(Node::first).map(Node::text);
        let field = designated.or(fields.get(position).filter(|_| !is_array).map(String::as_str));
        entries.push(field.map_or(Entry::Item(value), |field| Entry::Field(field.into(), value)));
    }
    let object = b.object(list, entries.iter().copied());
    // A call of a field finds its functions among the stores to that field.
    for entry in entries {
        if let Entry::Field(field, value) = entry
            && matches!(b.op(value), Op::Function(_) | Op::Global(_))
        {
            b.set_attr(list, object, field, value);
        }
    }
    object
}
