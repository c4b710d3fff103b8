//! Lowers JavaScript's statements, and the patterns that they bind.

use super::expressions::{property_key, property_name};
use super::{definitions, handlers, jsx, modules};
use crate::facts::build::Builder;
use crate::facts::ir::{Entry, Op, Operator, Value};
use crate::facts::tree::Node;

/// How a pattern's names get their values.
#[derive(Clone, Copy)]
pub enum Binds {
    Block,
    Function,
    Existing,
}

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        "statement_block" => b.scope(|b| b.statements(node.children())),
        "expression_statement" | "else_clause" | "finally_clause" | "ERROR" => b.statements(node.children()),
        "import_statement" => modules::import(b, node),
        "export_statement" => modules::export(b, node),
        "if_statement" => b.if_statement(node),
        "while_statement" => b.test_first(node, node.field("condition"), None),
        "do_statement" => b.test_last(node),
        "for_statement" => b.scope(|b| {
            b.statements(node.field("initializer"));
            let condition = node.field("condition").filter(|test| test.kind() != "empty_statement");
            b.test_first(node, condition, node.field("increment"));
        }),
        "for_in_statement" => b.scope(|b| for_each(b, node)),
        "switch_statement" => b.scope(|b| switch(b, node)),
        "try_statement" => {
            let handle = |b: &mut Builder, clause: Node, caught| {
                b.scope(|b| {
                    bind(b, clause.field("parameter"), caught, Binds::Block);
                    b.statements(clause.field("body"));
                });
            };
            let cleanup = |b: &mut Builder| b.statements(node.field("finalizer"));
            b.attempt(node, |b| b.statements(node.field("body")), node.field("handler"), handle, cleanup);
        }
        "with_statement" => b.statements(node.field("body")),
        "labeled_statement" => {
            b.labelled(node.field_text("label").into(), |b| b.statements(node.field("body")))
        }
        "break_statement" => b.leave(node.field("label").map(Node::name)),
        "continue_statement" => b.next_turn(node.field("label").map(Node::name)),
        "return_statement" => b.return_statement(node),
        "throw_statement" => b.throw_statement(node),
        _ => declare(b, node, node),
    }
}

/// A declaration, or else an expression. Its decorators may stand on `outer`, the `export` around it.
pub fn declare(b: &mut Builder, node: Node, outer: Node) {
    let name = node.field_text("name");
    let conventions = |b: &mut Builder, named: Node| match outer.kind() {
        "export_statement" => handlers::of_export(b, named, named.field_text("name")),
        _ => Vec::new(),
    };
    match node.kind() {
        "lexical_declaration" | "variable_declaration" => {
            let binds = if node.kind() == "lexical_declaration" { Binds::Block } else { Binds::Function };
            for variable in node.all("variable_declarator") {
                let is_redeclared = matches!(binds, Binds::Function) && variable.field("value").is_none();
                if is_redeclared && b.is_local(variable.field_text("name"))
                    || jsx::state(b, variable).is_some()
                {
                    continue;
                }
                let annotations = conventions(b, variable);
                let value = match variable.field("value") {
                    Some(value) => handlers::marked(b, value, annotations),
                    None => b.null(variable),
                };
                definitions::apply_type(b, variable, value);
                bind(b, variable.field("name"), value, binds);
            }
        }
        "function_declaration" | "generator_function_declaration" => {
            let annotations = conventions(b, node);
            let function = definitions::function(b, node, None, annotations);
            b.bind_in_function(node, name, function);
        }
        // A type may share its name with a value.
        "interface_declaration" if b.is_local(name) => {}
        "class_declaration" | "abstract_class_declaration" | "interface_declaration" => {
            let class = definitions::class(b, node, outer);
            b.bind(name, class);
        }
        "enum_declaration" => {
            let members = node.fields("body").flat_map(|body| body.all("enum_assignment"));
            let entries: Vec<_> = members
                .map(|member| Entry::Field(member.field_text("name").into(), b.field(member, "value")))
                .collect();
            let value = b.object(node, entries);
            b.bind(name, value);
        }
        "type_alias_declaration" if !b.is_declared(name) => {
            let value = node.field("value").and_then(|value| definitions::hint(b, value));
            value.into_iter().for_each(|value| b.bind(name, value));
        }
        "type_alias_declaration"
        | "ambient_declaration"
        | "function_signature"
        | "empty_statement"
        | "hash_bang_line" => {}
        "internal_module" | "module" => modules::namespace(b, node),
        _ => _ = b.expression(node),
    }
}

fn for_each(b: &mut Builder, node: Node) {
    let mut collection = b.field(node, "right");
    if node.has("await") {
        collection = b.call_method(node, collection, "<stream>", []);
    }
    let binds = match node.field_text("kind") {
        "" => Binds::Existing,
        "var" => Binds::Function,
        _ => Binds::Block,
    };
    b.each(node, collection, |b, element| {
        let item =
            if node.field_text("operator") == "in" { b.emit(node, Op::Key(collection)) } else { element };
        bind(b, node.field("left"), item, binds);
        b.statements(node.field("body"));
    });
}

fn switch(b: &mut Builder, node: Node) {
    let subject = b.field(node, "value");
    let test = |b: &mut Builder, case: Node| {
        let value = b.expression(case.field("value")?);
        Some(b.equal(case, subject, value))
    };
    b.switch(node.fields("body").flat_map(Node::children), test, |b, case| {
        b.statements(case.fields("body"));
        true
    });
}

/// Gives `value` to a name, property or pattern.
pub fn bind(b: &mut Builder, target: Option<Node>, value: Value, binds: Binds) {
    let Some(target) = target else { return };
    match target.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => match binds {
            Binds::Block => b.bind(target.name(), value),
            Binds::Function => b.bind_in_function(target, target.name(), value),
            Binds::Existing => b.assign(target, target.name(), value),
        },
        "member_expression" if target.text() == "module.exports" => {
            b.export(value);
            b.assign(target, modules::EXPORTS, value);
        }
        "member_expression" => {
            let object = b.field(target, "object");
            b.adopt(object, value);
            b.set_attr(target, object, target.field_text("property"), value);
        }
        "subscript_expression" => {
            let (object, key) = (b.field(target, "object"), b.field(target, "index"));
            b.adopt(object, value);
            b.set_index(target, object, key, value);
        }
        "assignment_pattern" | "object_assignment_pattern" => {
            let value = b.logical(target, Operator::Or, value, |b| b.field(target, "right"));
            bind(b, target.field("left"), value, binds);
        }
        "object_pattern" => {
            for part in target.children() {
                let field = match part.kind() {
                    "rest_pattern" => value,
                    "pair_pattern" => {
                        let key = property_key(b, part, part.field("key"));
                        b.index(part, value, key)
                    }
                    _ => b.attr(part, value, property_name(part.field("left").unwrap_or(part))),
                };
                bind(b, part.field("value").or(Some(part)), field, binds);
            }
        }
        "array_pattern" => {
            let mut position = 0;
            for part in target.tokens().filter(|token| !matches!(token.kind(), "[" | "]")) {
                let item = match part.kind() {
                    "," => {
                        position += 1;
                        continue;
                    }
                    "rest_pattern" => b.object(part, [Entry::Spread(value)]),
                    _ => b.nth(part, value, position),
                };
                bind(b, Some(part), item, binds);
            }
        }
        _ => bind(b, target.first(), value, binds),
    }
}
