//! Lowers PHP's statements.

use ustr::{Ustr, ustr};

use super::expressions::is_case;
use super::variables::{assign, rewrites};
use super::{calls, definitions, names};
use crate::facts::build::Builder;
use crate::facts::ir::{Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        "text" | "text_interpolation" | "php_tag" | "empty_statement" | "declare_directive" => {}
        "expression_statement" if node.text_before().trim_end().ends_with("<?=") => echo(b, node),
        "echo_statement" => echo(b, node),
        "compound_statement" | "colon_block" | "expression_statement" | "declare_statement" | "ERROR" => {
            b.statements(node.children());
        }
        "namespace_definition" => {
            names::enter_namespace(b, node.field_text("name"));
            b.statements(node.field("body"));
        }
        "namespace_use_declaration" => names::use_declaration(b, node),
        "function_definition" => {
            let name = node.field_text("name").to_ascii_lowercase();
            let function = definitions::function(b, node, &name, None);
            b.assign(node, name.as_str(), function);
        }
        "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
            let class = definitions::class(b, node);
            b.assign(node, node.field_text("name"), class);
        }
        "const_declaration" => {
            for constant in node.all("const_element") {
                let value = b.maybe(constant, constant.children().nth(1));
                b.assign(constant, constant.first().map_or("", Node::text), value);
            }
        }
        "global_declaration" => node.children().for_each(|name| b.declare_outer(name.name())),
        // What it starts as holds only for the first call.
        "function_static_declaration" => {
            for variable in node.children() {
                let first = b.field(variable, "value");
                let kept = if matches!(b.op(first), Op::Const(_)) { b.unknown(variable, []) } else { first };
                assign(b, variable.field("name"), kept);
            }
        }
        "unset_statement" => {
            for target in node.children() {
                let null = b.null(target);
                assign(b, Some(target), null);
            }
        }
        "if_statement" => {
            let arms = std::iter::once(node).chain(node.fields("alternative"));
            let test = |b: &mut Builder, arm: Node| arm.field("condition").map(|test| b.expression(test));
            b.select(arms, test, |b, arm| {
                b.statements(arm.field("body"));
                false
            });
        }
        "while_statement" => breakable(b, node, |b| b.test_first(node, node.field("condition"), None)),
        "do_statement" => breakable(b, node, |b| b.test_last(node)),
        "for_statement" => {
            b.statements(node.field("initialize"));
            breakable(b, node, |b| b.test_first(node, node.field("condition"), node.field("update")));
        }
        "foreach_statement" => breakable(b, node, |b| foreach(b, node)),
        "switch_statement" => breakable(b, node, |b| switch(b, node)),
        "try_statement" => {
            let handle = |b: &mut Builder, clause: Node, caught| {
                assign(b, clause.field("name"), caught);
                b.statements(clause.field("body"));
            };
            let cleanup = |b: &mut Builder| b.statements(node.all("finally_clause").flat_map(Node::children));
            b.attempt(node, |b| b.statements(node.field("body")), node.all("catch_clause"), handle, cleanup);
        }
        "return_statement" => {
            let value = b.maybe(node, node.first());
            if b.is_at_top_level() && node.first().is_some() {
                b.export(value);
            }
            b.ret(node, value);
        }
        "exit_statement" => _ = calls::exit(b, node, node.first()),
        "break_statement" => b.leave(level(node)),
        "continue_statement" => b.next_turn(level(node)),
        "goto_statement" => b.jump(node.first().map_or("", Node::text).into()),
        "named_label_statement" => b.jump_target(node.first().map_or("", Node::text).into()),
        _ => _ = b.expression(node),
    }
}

fn echo(b: &mut Builder, node: Node) {
    let mut parts: Vec<_> = open_attribute(node).map(|start| b.text(node, start)).into_iter().collect();
    let mut pending: Vec<_> = node.first().into_iter().collect();
    while let Some(part) = pending.pop() {
        match part.kind() {
            "sequence_expression" => pending.extend(part.children().collect::<Vec<_>>().into_iter().rev()),
            _ => parts.push(b.expression(part)),
        }
    }
    let text = if let [only] = parts[..] { only } else { b.concat(node, parts) };
    b.call_global(node, "echo", [text]);
}

/// The start of the tag, if the statement stands in the value of an attribute of the page around it.
fn open_attribute(echo: Node<'_>) -> Option<&str> {
    let before = echo.text_before().trim_end();
    let page = before.strip_suffix("<?=").or(before.strip_suffix("<?php"))?;
    let tag = &page[page.rfind(['<', '>'])?..];
    (tag.starts_with('<') && tag.contains('=')).then_some(tag)
}

fn is_breakable(node: &Node) -> bool {
    matches!(
        node.kind(),
        "while_statement" | "do_statement" | "for_statement" | "foreach_statement" | "switch_statement"
    )
}

fn label(statement: Node) -> Ustr {
    ustr(&statement.bytes().start.to_string())
}

fn breakable(b: &mut Builder, node: Node, lower: impl FnOnce(&mut Builder)) {
    b.labelled(label(node), lower);
}

/// The label of the statement that `break 2` or `continue 2` refers to.
fn level(jump: Node) -> Option<Ustr> {
    let levels: usize = jump.first()?.text().parse().ok()?;
    let around: Vec<_> = jump.ancestors().filter(is_breakable).collect();
    around.into_iter().nth_back(levels.checked_sub(1)?).map(label)
}

fn foreach(b: &mut Builder, node: Node) {
    let collection = b.maybe(node, node.first());
    let pair = node.children().nth(1).filter(|target| target.kind() == "pair");
    let target = pair.unwrap_or(node).children().nth(1);
    let rewritten = rewritten_element(node, pair, target).map(|element| (element, b.object(node, [])));
    b.each(node, collection, |b, element| {
        let key = b.emit(node, Op::Key(collection));
        assign(b, pair.and_then(Node::first), key);
        assign(b, target, element);
        b.scope(|b| {
            rewritten.iter().for_each(|(element, array)| b.bind(&*rewrites(element), *array));
            b.statements(node.field("body"));
        });
    });
    rewritten.into_iter().for_each(|(_, array)| _ = assign(b, node.first(), array));
}

/// How a loop spells the current element, if it replaces each by something made of it, whatever its key.
/// Such a loop is taken to build a new array, so that escaping every element counts.
fn rewritten_element(foreach: Node, pair: Option<Node>, target: Option<Node>) -> Option<String> {
    let (key, value) = (pair.and_then(Node::first).map(Node::text), target?.text());
    let element = match value.strip_prefix('&') {
        Some(variable) => variable.trim_start().to_owned(),
        None => format!("{}[{}]", foreach.first()?.text(), key?),
    };
    let mut body = foreach.field("body")?.descendants();
    let picks_keys = |part: Node| {
        part.role() == "condition" && key.is_some_and(|key| part.text().replace(&element, "").contains(key))
    };
    let is_rewrite = |part: Node| {
        let is_made_of_it = || [value, &element].iter().any(|old| part.field_text("right").contains(old));
        part.kind() == "assignment_expression" && part.field_text("left") == element && is_made_of_it()
    };
    (body.clone().any(is_rewrite) && !body.any(picks_keys)).then_some(element)
}

fn switch(b: &mut Builder, node: Node) {
    let subject: Value = b.field(node, "condition");
    let arms = node.fields("body").flat_map(Node::children).filter(|arm| arm.kind().ends_with("_statement"));
    let test = |b: &mut Builder, arm: Node| Some(is_case(b, subject, arm.field("value")?));
    b.switch(arms, test, |b, arm| {
        b.statements(arm.children().filter(|child| child.role() != "value"));
        true
    });
}
