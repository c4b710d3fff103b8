//! Lowers Java's statements.

use super::classes::{class, is_class, mark_if_functional};
use super::expressions::{arguments, bind_pattern};
use super::types::declared_type;
use crate::facts::build::Builder;
use crate::facts::ir::{CONSTRUCTOR, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        "block" => b.scope(|b| b.statements(node.children())),
        "expression_statement" | "finally_clause" | "synchronized_statement" | "ERROR" => {
            b.statements(node.children())
        }
        "local_variable_declaration" => {
            let declared = declared_type(b, node);
            for variable in node.fields("declarator") {
                let value = b.field(variable, "value");
                b.bind_typed(variable.field_text("name"), declared, value);
                mark_if_functional(b, node, variable.field_text("name"));
            }
        }
        "resource" if node.field("name").is_some() => {
            let value = b.field(node, "value");
            declare(b, node, value);
        }
        "explicit_constructor_invocation" => {
            let this = b.this(node);
            let class =
                if node.field_text("constructor") == "super" { b.emit(node, Op::Super(this)) } else { this };
            let (constructor, args) = (b.attr(node, class, CONSTRUCTOR), arguments(b, node));
            b.call(node, constructor, args);
        }
        "if_statement" => b.if_statement(node),
        "while_statement" => b.test_first(node, node.field("condition"), None),
        "do_statement" => b.test_last(node),
        "for_statement" => b.scope(|b| {
            b.statements(node.fields("init"));
            b.test_first(node, node.field("condition"), node.fields("update"));
        }),
        "enhanced_for_statement" => b.scope(|b| {
            let collection = b.field(node, "value");
            b.each(node, collection, |b, element| {
                declare(b, node, element);
                b.statements(node.field("body"));
            });
        }),
        "try_statement" | "try_with_resources_statement" => b.scope(|b| attempt(b, node)),
        "labeled_statement" => {
            b.labelled(node.first().map_or("", Node::text).into(), |b| b.statements(node.children().skip(1)));
        }
        "break_statement" => b.leave(node.first().map(Node::name)),
        "continue_statement" => b.next_turn(node.first().map(Node::name)),
        "yield_statement" => {
            let value = b.maybe(node, node.first());
            b.assign(node, YIELDED, value);
            b.leave(Some(YIELDED.into()));
        }
        "return_statement" => b.return_statement(node),
        "throw_statement" => b.throw_statement(node),
        kind if is_class(kind) => {
            let class = class(b, node);
            b.bind(node.field_text("name"), class);
        }
        _ => _ = b.expression(node),
    }
}

fn declare(b: &mut Builder, declaration: Node, value: Value) {
    let declared = declared_type(b, declaration);
    b.bind_typed(declaration.field_text("name"), declared, value);
}

fn attempt(b: &mut Builder, node: Node) {
    let body = node.fields("resources").flat_map(Node::children).chain(node.field("body"));
    let handle = |b: &mut Builder, clause: Node, caught| {
        b.scope(|b| {
            clause.all("catch_formal_parameter").for_each(|param| b.bind(param.field_text("name"), caught));
            b.statements(clause.field("body"));
        });
    };
    b.attempt(
        node,
        |b| b.statements(body),
        node.all("catch_clause"),
        handle,
        |b| b.statements(node.find("finally_clause")),
    );
}

/// Both the variable that holds a `switch`'s value, and the label that `yield` leaves.
const YIELDED: &str = "<yield>";

pub fn switch(b: &mut Builder, node: Node) -> Value {
    let subject = b.field(node, "condition");
    let test = |b: &mut Builder, arm: Node| {
        let is_default = arm.all("switch_label").any(|label| label.has("default"));
        let cases = arm.all("switch_label").flat_map(Node::children).map(|case| match case.kind() {
            "pattern" => {
                bind_pattern(b, case, subject);
                b.unknown(case, [])
            }
            "guard" => b.maybe(case, case.first()),
            _ => {
                let value = b.expression(case);
                b.equal(case, subject, value)
            }
        });
        let cases = cases.collect();
        b.any(arm, cases).filter(|_| !is_default)
    };
    let body = |b: &mut Builder, arm: Node| {
        match arm.find("expression_statement").filter(|_| arm.kind() == "switch_rule") {
            Some(result) => {
                let value = b.maybe(result, result.first());
                b.assign(result, YIELDED, value);
            }
            None => b.statements(arm.children().filter(|child| child.kind() != "switch_label")),
        }
        arm.kind() != "switch_rule"
    };
    b.scope(|b| {
        let nothing = b.null(node);
        b.bind(YIELDED, nothing);
        b.labelled(YIELDED.into(), |b| b.switch(node.fields("body").flat_map(Node::children), test, body));
        b.read(node, YIELDED)
    })
}
