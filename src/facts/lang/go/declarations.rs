//! Lowers Go's files, functions, constants and variables.

use super::expressions::{string, unpack};
use super::packages::package_name;
use super::types::{self, declared_type, hint, zero};
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Const, Entry, Op, Value};
use crate::facts::tree::Node;

/// The label that a bare `return` leaves, to reach the one place where named results are returned.
pub const RESULTS: &str = "<results>";

/// Noted in a function whose last result is an `error`.
pub const MAY_FAIL: &str = "<may fail>";

pub fn file(b: &mut Builder, root: Node) {
    let package = root.find("package_clause").and_then(Node::first).map_or("", Node::text);
    b.namespace = Some(package.into());
    // A file uses its own package without importing it, and must be found among those that mention it.
    b.global(root, package);
    // Imports get a scope of their own, since other files do not see them.
    b.scope(|b| {
        root.all("import_declaration").flat_map(specs).for_each(|spec| import(b, spec));
        root.all("type_declaration").flat_map(specs).for_each(|spec| types::declare(b, spec));
        for node in root.children() {
            match node.kind() {
                "package_clause" | "import_declaration" | "type_declaration" => {}
                "const_declaration" | "var_declaration" => package_variables(b, node),
                _ => b.statements([node]),
            }
        }
    });
}

/// The parts of a declaration, whether or not they are grouped in brackets.
pub fn specs(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.children().flat_map(|child| {
        let is_group = child.kind().ends_with("_list");
        child.children().filter(move |_| is_group).chain((!is_group).then_some(child))
    })
}

fn import(b: &mut Builder, spec: Node) {
    let path = spec.field("path").map(string).unwrap_or_default();
    match spec.field("name").map_or(package_name(&path), Node::text) {
        "_" => {}
        "." => b.wildcards.push(path.as_str().into()),
        name => {
            let package = b.import(spec, &path);
            b.bind(name, package);
        }
    }
}

fn package_variables(b: &mut Builder, declaration: Node) {
    for spec in specs(declaration) {
        let (declared, values) = initial_values(b, spec);
        for (name, value) in spec.all("identifier").zip(values) {
            // Another file, a flag or the linker may set it.
            let is_blank = matches!(b.op(value), Op::Const(it) if it.as_text().is_none_or(str::is_empty));
            let value = if is_blank && spec.kind() == "var_spec" { b.cell(name, value) } else { value };
            declared.into_iter().for_each(|declared| b.hint(value, declared));
            b.bind_in_function(name, name.name(), value);
        }
    }
}

pub fn local_variables(b: &mut Builder, declaration: Node) {
    for spec in specs(declaration) {
        let (declared, values) = initial_values(b, spec);
        for (name, value) in spec.all("identifier").zip(values) {
            let value = b.held_by(name, name.text(), value);
            b.bind_typed(name.name(), declared, value);
        }
    }
}

/// The type that a `var_spec` or a `const_spec` declares, and a value for each of its names.
fn initial_values(b: &mut Builder, spec: Node) -> (Option<Value>, Vec<Value>) {
    let (declared, names) = (declared_type(b, spec), spec.all("identifier"));
    let values = match (spec.field("value"), spec.field("type")) {
        (Some(values), _) => unpack(b, values, names.count()),
        (None, Some(written)) => names.map(|_| zero(b, written, declared)).collect(),
        // It repeats the expression before it, for the next `iota`.
        (None, None) => names.map(|name| b.constant(name, Const::Other)).collect(),
    };
    (declared, values)
}

pub fn method(b: &mut Builder, node: Node) {
    let receiver = node.field("receiver").and_then(Node::first);
    let owner = receiver.and_then(|receiver| declared_type(b, receiver));
    function(b, node, owner);
}

/// A function, a method of `owner`, an interface's method or a literal.
pub fn function(b: &mut Builder, node: Node, owner: Option<Value>) -> Value {
    let name = node.field_text("name");
    let signature = Signature {
        name: name.into(),
        owner,
        is_private: !name.starts_with(char::is_uppercase),
        is_abstract: node.field("body").is_none(),
        ..Signature::default()
    };
    b.function(node, signature, |b| {
        if node.kind() != "func_literal" {
            note_addresses(b, node);
        }
        if owner.is_some() {
            let receiver = node.field("receiver").and_then(Node::first);
            b.param(node, receiver.map_or("", |it| it.field_text("name")), ParamKind::Receiver);
        }
        node.fields("parameters").flat_map(Node::children).for_each(|group| parameters(b, group));
        let results = node.field("result");
        results.into_iter().for_each(|results| result_types(b, results));
        body(b, node, results);
    })
}

fn note_addresses(b: &mut Builder, function: Node) {
    let is_address = |node: &Node| node.kind() == "unary_expression" && node.text().starts_with('&');
    let operands = function.descendants().filter(is_address).filter_map(|address| address.find("identifier"));
    operands.for_each(|name| b.note_address_of(name.text()));
}

fn parameters(b: &mut Builder, group: Node) {
    let is_variadic = group.kind() == "variadic_parameter_declaration";
    let (declared, kind) =
        (declared_type(b, group), if is_variadic { ParamKind::Rest } else { ParamKind::Single });
    let nameless = group.field("name").is_none().then_some((group, "_"));
    for (node, name) in group.all("identifier").map(|name| (name, name.text())).chain(nameless) {
        let value = b.param(node, name, kind);
        b.bind_typed(name, declared, value);
    }
}

/// A call is taken to give any of its results' types, but for the flag or error that tells of failure.
fn result_types(b: &mut Builder, results: Node) {
    let written: Vec<_> = match results.kind() {
        "parameter_list" => results.children().filter_map(|result| result.field("type")).collect(),
        _ => vec![results],
    };
    if written.last().is_some_and(|last| last.text() == "error") {
        b.note(MAY_FAIL, b.current().name.as_str());
    }
    let tells_of_failure = |result: &&Node| written.len() > 1 && matches!(result.text(), "error" | "bool");
    let hints = written.iter().filter(|it| !tells_of_failure(it)).filter_map(|it| hint(b, *it)).collect();
    if let Some(any) = b.any(results, hints) {
        b.result_type(any);
    }
}

fn body(b: &mut Builder, function: Node, results: Option<Node>) {
    let Some(block) = function.field("body") else { return };
    let mut names = Vec::new();
    for group in results.into_iter().flat_map(|results| results.all("parameter_declaration")) {
        let Some(written) = group.field("type") else { continue };
        for name in group.all("identifier") {
            let declared = hint(b, written);
            let value = zero(b, written, declared);
            let value = b.held_by(name, name.text(), value);
            b.bind_typed(name.name(), declared, value);
            names.push(name);
        }
    }
    b.labelled(RESULTS.into(), |b| b.statements(block.children()));
    if let Some(results) = results.filter(|_| !names.is_empty()) {
        let values = names.into_iter().map(|name| b.read(name, name.name())).collect();
        give_back(b, results, values);
    }
}

/// Several results are returned as a list.
pub fn give_back(b: &mut Builder, node: Node, values: Vec<Value>) {
    let result = match values[..] {
        [only] => only,
        _ => b.object(node, values.into_iter().map(Entry::Item)),
    };
    b.ret(node, result);
}
