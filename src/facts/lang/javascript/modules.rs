//! Lowers the three module systems to one: a file exports values, the first being its `exports` object.

use super::expressions::{property_name, unwrapped};
use crate::facts::build::Builder;
use crate::facts::ir::{Arg, Entry, Value};
use crate::facts::tree::Node;

pub const EXPORTS: &str = "exports";

/// The namespace that files which are not modules share, as the scripts of one page do.
pub const SCRIPTS: &str = "window";

pub fn file(b: &mut Builder, root: Node) {
    let is_module = root.has("import_statement")
        || root.has("export_statement")
        || ["require(", EXPORTS].iter().any(|word| root.text().contains(word));
    b.namespace = (!is_module).then(|| SCRIPTS.into());
    let exports = b.object(root, []);
    b.bind(EXPORTS, exports);
    let replaces_them = |statement: Node| {
        let mut assignments =
            std::iter::successors(statement.first(), |assignment| assignment.field("right"));
        assignments
            .any(|it| it.kind() == "assignment_expression" && it.field_text("left") == "module.exports")
    };
    if !root.all("expression_statement").any(replaces_them) {
        b.export(exports);
    }
    b.statements(root.children());
}

/// A TypeScript namespace is an object that its exports are written to.
pub fn namespace(b: &mut Builder, node: Node) {
    let name = node.field_text("name");
    let members = if b.is_local(name) { b.read(node, name) } else { b.object(node, []) };
    b.bind(name, members);
    b.scope(|b| {
        b.bind(EXPORTS, members);
        b.statements(node.field("body"));
    });
}

fn module(b: &mut Builder, specifier: Node) -> Value {
    b.import(specifier, property_name(specifier))
}

pub fn import(b: &mut Builder, node: Node) {
    let clause = node.find("import_clause").or(node.find("import_require_clause"));
    let Some((clause, source)) =
        clause.and_then(|clause| Some((clause, node.field("source").or(clause.field("source"))?)))
    else {
        return;
    };
    let module = module(b, source);
    for part in clause.children() {
        match part.kind() {
            "identifier" => {
                let value = b.attr(part, module, "default");
                b.bind(part.name(), value);
            }
            "namespace_import" => part.children().for_each(|name| b.bind(name.name(), module)),
            _ => {
                for (item, name, alias) in specifiers(part) {
                    let value = b.attr(item, module, name);
                    b.bind(alias, value);
                }
            }
        }
    }
}

/// Each `name as alias` of a list in braces.
fn specifiers<'t>(list: Node<'t>) -> impl Iterator<Item = (Node<'t>, &'t str, &'t str)> {
    list.children().filter_map(|item| {
        let name = property_name(item.field("name")?);
        Some((item, name, item.field("alias").map_or(name, property_name)))
    })
}

pub fn export(b: &mut Builder, node: Node) {
    let source = node.field("source").map(|source| module(b, source));
    let mut exported = Vec::new();
    if let Some(declaration) = node.field("declaration") {
        super::statements::declare(b, declaration, node);
        let names = declaration.field("name").into_iter().chain(declared_variables(declaration));
        let alias = node.has("default").then_some("default");
        exported.extend(names.map(|name| (alias.unwrap_or(name.text()), b.read(name, name.name()))));
    } else if let Some(value) = node.field("value") {
        exported.push(("default", b.expression(value)));
    } else if let Some(list) = node.find("export_clause") {
        exported.extend(specifiers(list).map(|(item, name, alias)| match source {
            Some(module) => (alias, b.attr(item, module, name)),
            None => (alias, b.read(item, name)),
        }));
    } else if let Some((name, module)) = node.find("namespace_export").and_then(Node::first).zip(source) {
        exported.push((property_name(name), module));
    } else if let Some(module) = source {
        let everything = b.object(node, [Entry::Spread(module)]);
        b.export(everything);
    } else if node.has("=") {
        let value = b.maybe(node, node.first());
        b.export(value);
    }
    let exports = b.read(node, EXPORTS);
    for (name, value) in exported {
        b.set_attr(node, exports, name, value);
    }
}

fn declared_variables<'t>(declaration: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let patterns = declaration.all("variable_declarator").filter_map(|variable| variable.field("name"));
    let is_name = |node: &Node| matches!(node.kind(), "identifier" | "shorthand_property_identifier_pattern");
    patterns.flat_map(|pattern| pattern.descendants().chain([pattern])).filter(is_name)
}

/// `require("name")`, `import("name")`, or AMD's `define` or `require`, if the call is one of them.
pub fn loader_call(b: &mut Builder, call: Node) -> Option<Value> {
    let arguments = call.field("arguments")?;
    let (first, last) = (arguments.first()?, arguments.children().last()?);
    match call.field_text("function") {
        "require" | "requirejs" if first.kind() == "array" => {
            Some(call_factory(b, call, arguments.children().nth(1)?))
        }
        "require" | "import" => specifier(first).map(|specifier| b.import(first, &specifier)),
        "define" if !b.is_declared("define") => {
            let value =
                if last.kind() == "object" { b.expression(last) } else { call_factory(b, call, last) };
            b.export(value);
            Some(value)
        }
        _ => None,
    }
}

/// A module's name, if it is written out, or made of the file's own folder and literals.
fn specifier(node: Node) -> Option<String> {
    let joined = |parts: &mut dyn Iterator<Item = Node>, separator| {
        Some(parts.map(specifier).collect::<Option<Vec<_>>>()?.join(separator))
    };
    match node.kind() {
        "string" => Some(property_name(node).into()),
        "string_fragment" => Some(node.text().into()),
        "identifier" if node.text() == "__dirname" => Some(".".into()),
        "template_string" | "template_substitution" | "binary_expression" if node.bytes().len() < 200 => {
            matches!(node.field_text("operator"), "" | "+").then(|| joined(&mut node.children(), ""))?
        }
        "call_expression" if matches!(node.field_text("function"), "path.join" | "path.resolve") => {
            joined(&mut node.field("arguments")?.children(), "/")
        }
        _ => None,
    }
}

/// Calls an AMD factory with the modules that `call` lists, or else with CommonJS's variables.
fn call_factory(b: &mut Builder, call: Node, factory: Node) -> Value {
    let listed = call.field("arguments").and_then(|arguments| arguments.find("array"));
    let names = listed.map_or(vec!["require", EXPORTS], |list| list.children().map(property_name).collect());
    let dependency = |name| match name {
        "require" | "module" | EXPORTS => Arg::positional(b.read(call, name)),
        _ => Arg::positional(b.import(call, name)),
    };
    let args: Vec<_> = names.into_iter().map(dependency).collect();
    let callee = super::calls::callee(b, unwrapped(factory), &args);
    b.call(call, callee, args)
}
