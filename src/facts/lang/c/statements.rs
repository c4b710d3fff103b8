//! Lowers C's statements, and the preprocessor's lines among them.

use super::declarations::{declaration, enumeration, function, structure};
use super::macros::{IN_MACRO, define};
use crate::facts::build::Builder;
use crate::facts::ir::Value;
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        "compound_statement" if !b.is_at_top_level() => b.scope(|b| b.statements(node.children())),
        "compound_statement"
        | "expression_statement"
        | "else_clause"
        | "preproc_else"
        | "declaration_list"
        | "linkage_specification"
        | "attributed_statement"
        | "seh_try_statement"
        | "case_statement"
        | "ERROR" => {
            b.statements(node.children());
        }
        "function_definition" => function(b, node),
        "declaration" => declaration(b, node),
        "type_definition" => match node.field("type") {
            Some(shape) if shape.kind() == "struct_specifier" => {
                structure(b, shape, node.field("declarator"))
            }
            other => b.statements(other),
        },
        "struct_specifier" => structure(b, node, None),
        "enum_specifier" => enumeration(b, node),
        "if_statement" => b.if_statement(node),
        "while_statement" => repeat(b, node),
        "for_statement" => b.scope(|b| repeat(b, node)),
        "do_statement" => b.test_last(node),
        "switch_statement" => b.scope(|b| switch(b, node)),
        "labeled_statement" => {
            b.jump_target(node.field_text("label").into());
            b.statements(node.children().skip(1));
        }
        "return_statement" | "goto_statement" if b.is_noted(IN_MACRO, "") => b.throw_statement(node),
        "return_statement" => b.return_statement(node),
        "goto_statement" => b.jump(node.field_text("label").into()),
        "break_statement" => b.leave(None),
        "continue_statement" => b.next_turn(None),
        "preproc_include" => {
            let header = node.field_text("path").trim_matches(['"', '<', '>']);
            b.wildcards.push(format!("./{header}").as_str().into());
        }
        "preproc_def" | "preproc_function_def" => define(b, node),
        "preproc_if" | "preproc_ifdef" | "preproc_elif" | "preproc_elifdef" => conditional(b, node),
        "preproc_call"
        | "union_specifier"
        | "primitive_type"
        | "sized_type_specifier"
        | "type_identifier"
        | "macro_type_specifier" => {}
        _ => _ = b.expression(node),
    }
}

/// Either side of an `#if` may be built, unless it is `#if 0`.
fn conditional(b: &mut Builder, node: Node) {
    let is_built = node.field_text("condition") != "0";
    let then = |b: &mut Builder| b.statements(node.children().filter(|it| is_built && it.role().is_empty()));
    let otherwise = |b: &mut Builder| b.statements(node.field("alternative"));
    if b.is_at_top_level() || !is_built {
        then(b);
        otherwise(b);
    } else {
        let either = b.unknown(node, []);
        b.branch(either, then, otherwise);
    }
}

fn repeat(b: &mut Builder, node: Node) {
    b.statements(node.field("initializer"));
    let turn = |b: &mut Builder| {
        if let Some(condition) = node.field("condition") {
            let goes_on = loop_test(b, condition);
            b.leave_unless(goes_on);
        }
        b.statements(node.field("body"));
    };
    b.repeat(node, turn, |b| b.statements(node.field("update")));
}

/// A scan that stops at some character has proved nothing of the string as a whole.
fn loop_test(b: &mut Builder, condition: Node) -> Value {
    let value = b.expression(condition);
    let reads_a_character = |node: Node| matches!(node.kind(), "pointer_expression" | "subscript_expression");
    let is_scan = reads_a_character(condition) || condition.descendants().any(reads_a_character);
    if is_scan { b.unknown(condition, []) } else { value }
}

fn switch(b: &mut Builder, node: Node) {
    let subject = b.field(node, "condition");
    let test = |b: &mut Builder, arm: Node| {
        if arm.kind() != "case_statement" {
            // Cases within an `#if`, or after a label.
            return Some(b.unknown(arm, []));
        }
        let case = b.expression(arm.field("value")?);
        Some(b.equal(arm, subject, case))
    };
    let body = |b: &mut Builder, arm: Node| {
        b.statements([arm]);
        true
    };
    b.switch(node.fields("body").flat_map(Node::children), test, body);
}
