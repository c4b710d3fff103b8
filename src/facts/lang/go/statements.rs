//! Lowers Go's statements.

use super::declarations::{MAY_FAIL, RESULTS, function, give_back, local_variables, method, specs};
use super::expressions::{as_type, unpack};
use super::types;
use crate::facts::build::Builder;
use crate::facts::ir::{Arg, Op, Operator, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        "block" => b.scope(|b| b.statements(node.children())),
        "statement_list" | "expression_statement" | "go_statement" | "defer_statement" | "ERROR" => {
            b.statements(node.children());
        }
        "function_declaration" => {
            let value = function(b, node, None);
            b.bind_in_function(node, node.field_text("name"), value);
        }
        "method_declaration" => method(b, node),
        "type_declaration" => specs(node).for_each(|spec| types::declare(b, spec)),
        "var_declaration" | "const_declaration" => local_variables(b, node),
        "short_var_declaration" | "assignment_statement" | "receive_statement" => assignment(b, node),
        "inc_statement" | "dec_statement" => {
            let old = b.maybe(node, node.first());
            let new = b.unary(node, "++", old);
            node.first().into_iter().for_each(|target| assign(b, target, new));
        }
        "send_statement" => {
            let (channel, value) = (b.field(node, "channel"), b.field(node, "value"));
            let position = b.unknown(node, []);
            b.set_index(node, channel, position, value);
        }
        "if_statement" => b.scope(|b| {
            b.statements(node.field("initializer"));
            b.if_statement(node);
        }),
        "for_statement" => b.scope(|b| repeat(b, node)),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
            b.scope(|b| switch(b, node));
        }
        "labeled_statement" => {
            let label = node.field_text("label").into();
            b.jump_target(label);
            b.labelled(label, |b| b.statements(node.children().skip(1)));
        }
        "goto_statement" => b.jump(node.first().map_or("", Node::text).into()),
        "break_statement" => b.leave(node.first().map(Node::name)),
        "continue_statement" => b.next_turn(node.first().map(Node::name)),
        "return_statement" => match node.first() {
            Some(results) => give(b, node, results),
            None => b.leave(Some(RESULTS.into())),
        },
        "fallthrough_statement" | "empty_statement" => {}
        _ => _ = b.expression(node),
    }
}

fn give(b: &mut Builder, node: Node, results: Node) {
    let mut values: Vec<_> = results.children().map(|result| b.expression(result)).collect();
    let is_failure =
        b.is_noted(MAY_FAIL, &b.current().name) && results.children().last().is_some_and(is_error);
    if let Some(error) = values.last_mut().filter(|_| is_failure) {
        // What is constructed is never nil, which is what tells a validator's refusals from its successes.
        let class = b.global(node, "<failure>");
        *error = b.construct(node, class, [Arg::positional(*error)]);
    }
    give_back(b, node, values);
}

/// Whether it is a sentinel such as `ErrDenied`, or a call such as `fmt.Errorf(…)` that makes an error.
fn is_error(node: Node) -> bool {
    match node.kind() {
        "call_expression" => {
            let callee = node.field_text("function");
            !callee.ends_with(".Err") && (callee.contains("Err") || callee.contains("err"))
        }
        "identifier" | "selector_expression" => {
            let name = node.text().rsplit('.').next().unwrap_or_default();
            let rest = name.strip_prefix("Err").or(name.strip_prefix("err"));
            rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
        }
        _ => false,
    }
}

fn assignment(b: &mut Builder, node: Node) {
    let Some(right) = node.field("right") else { return };
    let values = match node.field_text("operator").trim_end_matches('=') {
        "" => unpack(b, right, targets(node).count()),
        operator => {
            let old = b.maybe(node, targets(node).next());
            vec![b.operate(node, operator, old, |b| b.maybe(node, right.first()))]
        }
    };
    b.spanning(node, |b| assign_all(b, node, values));
}

fn targets(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.fields("left").flat_map(Node::children)
}

fn assign_all(b: &mut Builder, node: Node, values: impl IntoIterator<Item = Value>) {
    for (target, value) in targets(node).zip(values).filter(|(target, _)| target.text() != "_") {
        if node.has(":=") {
            let value = b.held_by(target, target.text(), value);
            b.bind(target.name(), value);
        } else {
            assign(b, target, value);
        }
    }
}

fn assign(b: &mut Builder, target: Node, value: Value) {
    match target.kind() {
        "identifier" => {
            let value = b.held_by(target, target.text(), value);
            b.assign(target, target.name(), value);
        }
        "selector_expression" => {
            let object = b.field(target, "operand");
            b.set_attr(target, object, target.field_text("field"), value);
        }
        "index_expression" => {
            let (collection, key) = (b.field(target, "operand"), b.field(target, "index"));
            b.set_index(target, collection, key, value);
        }
        _ => {
            let pointer = b.expression(target);
            b.store_through(target, pointer, value);
        }
    }
}

fn repeat(b: &mut Builder, node: Node) {
    match node.first().filter(|header| header.role() != "body") {
        Some(range) if range.kind() == "range_clause" => {
            let collection = b.field(range, "right");
            b.each(node, collection, |b, element| {
                let mut key = b.emit(range, Op::Key(collection));
                // A lone variable takes a map's keys, but the elements of a channel or an iterator.
                if targets(range).count() == 1 {
                    key = b.emit(range, Op::Binary(Operator::Or, key, element));
                }
                assign_all(b, range, [key, element]);
                b.statements(node.field("body"));
            });
        }
        Some(clause) if clause.kind() == "for_clause" => {
            b.statements(clause.field("initializer"));
            b.test_first(node, clause.field("condition"), clause.field("update"));
        }
        condition => b.test_first(node, condition, None),
    }
}

fn switch(b: &mut Builder, node: Node) {
    b.statements(node.field("initializer"));
    let subject = node.field("value").map(|subject| b.expression(subject));
    let test = |b: &mut Builder, arm: Node| match arm.kind() {
        "expression_case" => {
            let holds = |case: Node| {
                let value = b.expression(case);
                subject.map_or(value, |subject| b.equal(case, subject, value))
            };
            let cases = arm.fields("value").flat_map(Node::children).map(holds).collect();
            b.any(arm, cases)
        }
        "default_case" => None,
        _ => Some(b.unknown(arm, [])),
    };
    let body = |b: &mut Builder, arm: Node| {
        b.scope(|b| {
            if let Some((alias, subject)) = node.field("alias").zip(subject) {
                let only = arm.field("type").filter(|_| !arm.has(","));
                let narrowed = as_type(b, arm, subject, only);
                b.bind(alias.name(), narrowed);
            }
            b.statements(arm.field("communication").into_iter().chain(arm.find("statement_list")));
        });
        arm.find("statement_list").is_some_and(|statements| statements.has("fallthrough_statement"))
    };
    b.switch(node.children().filter(|arm| arm.kind().ends_with("_case")), test, body);
}
