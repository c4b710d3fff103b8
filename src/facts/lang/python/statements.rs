//! Lowers Python's statements.

use ustr::{Ustr, ustr};

use super::definitions::definition;
use super::expressions::assign;
use crate::facts::build::Builder;
use crate::facts::ir::Value;
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        // A string on its own is documentation.
        "string" | "pass_statement" | "future_import_statement" | "type_alias_statement" => {}
        "block" | "expression_statement" | "finally_clause" | "else_clause" | "ERROR" => {
            b.statements(node.children())
        }
        "function_definition" | "class_definition" | "decorated_definition" => {
            let (name, value) = definition(b, node, None);
            b.bind_in_function(node, name, value);
        }
        "import_statement" | "import_from_statement" => import(b, node),
        "if_statement" => {
            let arms = std::iter::once(node).chain(node.fields("alternative"));
            let test = |b: &mut Builder, arm: Node| arm.field("condition").map(|test| b.expression(test));
            b.select(arms, test, |b, arm| {
                b.statements(arm.field("consequence").or(arm.field("body")));
                false
            });
        }
        "while_statement" | "for_statement" => match else_label(node) {
            Some(label) => b.labelled(label, |b| {
                repeat(b, node);
                b.statements(node.field("alternative"));
            }),
            None => repeat(b, node),
        },
        "try_statement" => {
            let body = |b: &mut Builder| {
                b.statements(node.field("body").into_iter().chain(node.find("else_clause")))
            };
            b.attempt(node, body, node.all("except_clause"), handler, |b| {
                b.statements(node.find("finally_clause"))
            });
        }
        "with_statement" => {
            let items =
                node.all("with_clause").flat_map(Node::children).filter_map(|item| item.field("value"));
            b.statements(items.chain(node.field("body")));
        }
        "match_statement" => match_statement(b, node),
        "assert_statement" => {
            let condition = b.maybe(node, node.first());
            b.branch(condition, |_| {}, |b| b.throw(condition));
        }
        "exec_statement" => {
            let code = b.field(node, "code");
            b.call_global(node, "exec", [code]);
        }
        "global_statement" | "nonlocal_statement" => {
            node.children().for_each(|name| b.declare_outer(name.name()))
        }
        "return_statement" => b.return_statement(node),
        "raise_statement" => b.throw_statement(node),
        "break_statement" => {
            let is_in_body = |outer: &Node| {
                outer.field("body").is_some_and(|body| body.bytes().contains(&node.bytes().start))
            };
            let loops =
                node.ancestors().filter(|outer| matches!(outer.kind(), "while_statement" | "for_statement"));
            b.leave(loops.filter(is_in_body).last().and_then(else_label));
        }
        "continue_statement" => b.next_turn(None),
        _ => _ = b.expression(node),
    }
}

fn repeat(b: &mut Builder, node: Node) {
    if node.kind() == "while_statement" {
        return b.test_first(node, node.field("condition"), None);
    }
    let collection = b.field(node, "right");
    b.each(node, collection, |b, element| {
        assign(b, node.field("left"), element);
        b.statements(node.field("body"));
    });
}

/// A `break` skips its loop's `else`, so such a loop is left by name.
fn else_label(repeat: Node) -> Option<Ustr> {
    repeat.field("alternative").map(|_| ustr(&repeat.bytes().start.to_string()))
}

fn handler(b: &mut Builder, clause: Node, caught: Value) {
    let alias = clause.field("alias").or_else(|| clause.find("as_pattern")?.field("alias"));
    assign(b, alias, caught);
    b.statements(clause.find("block"));
}

fn import(b: &mut Builder, node: Node) {
    let from = node.field("module_name").map(Node::text);
    if node.has("wildcard_import") {
        b.wildcards.extend(from.map(ustr));
    }
    for item in node.fields("name") {
        let (name, alias) = (item.field("name").unwrap_or(item).text(), item.field("alias").map(Node::text));
        // `import a.b` binds `a`.
        let name = if alias.is_some() { name } else { name.split('.').next().unwrap_or(name) };
        let module = b.import(item, from.unwrap_or(name));
        let value = if from.is_some() { b.attr(item, module, name) } else { module };
        b.bind_in_function(item, alias.unwrap_or(name), value);
    }
}

fn match_statement(b: &mut Builder, node: Node) {
    let subject = b.field(node, "subject");
    let test = |b: &mut Builder, case: Node| {
        let pattern = case.find("case_pattern")?;
        let matches = (pattern.text() != "_").then(|| matches(b, pattern, subject));
        case.field("guard").and_then(Node::first).map(|guard| b.expression(guard)).or(matches)
    };
    b.select(node.fields("body").flat_map(|body| body.all("case_clause")), test, |b, case| {
        b.statements(case.field("consequence"));
        false
    });
}

/// Whether `subject` matches `pattern`, binding what it captures.
fn matches(b: &mut Builder, pattern: Node, subject: Value) -> Value {
    match pattern.kind() {
        "case_pattern" | "union_pattern" => {
            let tests = pattern.children().map(|choice| matches(b, choice, subject)).collect();
            b.any(pattern, tests).unwrap_or_else(|| b.unknown(pattern, []))
        }
        "string" | "integer" | "none" | "true" | "false" => {
            let literal = b.expression(pattern);
            b.equal(pattern, subject, literal)
        }
        _ => {
            let is_capture = |name: &Node| name.kind() == "dotted_name" && !name.text().contains(['.']);
            let is_variable = |name: &Node| !name.text().starts_with(char::is_uppercase);
            let part = b.unknown(pattern, [subject]);
            for name in pattern.descendants().chain([pattern]).filter(is_capture).filter(is_variable) {
                b.bind_in_function(name, name.name(), part);
            }
            b.unknown(pattern, [])
        }
    }
}
