//! Lowers Ruby's conditionals, loops, jumps and rescues, all of which have a value.

use super::expressions::{assign, assign_local, matches};
use super::filters::IN_FILTER;
use super::{literals, parts};
use crate::facts::build::Builder;
use crate::facts::ir::{Op, Operator, Value};
use crate::facts::tree::Node;

/// A variable that is declared only within a loop, where `next` does not return from a block.
const IN_LOOP: &str = "<loop>";

pub fn lower(b: &mut Builder, node: Node) -> Value {
    match node.kind() {
        "then"
        | "else"
        | "do"
        | "ensure"
        | "block_body"
        | "parenthesized_statements"
        | "interpolation"
        | "in"
        | "begin_block"
        | "end_block"
        | "pattern"
        | "superclass"
        | "ERROR" => b.sequence(node, parts(node)),
        "body_statement" | "begin" => body(b, node),
        "if" | "elsif" | "unless" | "conditional" | "if_modifier" | "unless_modifier" => {
            let condition = condition(b, node);
            let then = node.field("consequence").or(node.field("body"));
            b.choose(node, condition, |b| b.maybe(node, then), |b| b.field(node, "alternative"))
        }
        "while" | "until" | "while_modifier" | "until_modifier" => {
            let turn = |b: &mut Builder| {
                let condition = condition(b, node);
                b.leave_unless(condition);
                b.bind(IN_LOOP, condition);
                b.field(node, "body");
            };
            b.repeat(node, turn, |_| {});
            b.null(node)
        }
        "for" => {
            let collection = b.field(node, "value");
            each(b, node, collection, |b, element| assign(b, node.field("pattern"), element))
        }
        "case" | "case_match" => case(b, node),
        "match_pattern" | "test_pattern" => {
            let subject = b.field(node, "value");
            node.field("pattern").map_or(subject, |pattern| fits(b, pattern, subject))
        }
        "rescue_modifier" => b.gather(node, |b, give| {
            let handle = |b: &mut Builder, handler, _| give.result_of(b, |b| b.expression(handler));
            b.attempt(
                node,
                |b| give.result_of(b, |b| b.field(node, "body")),
                node.field("handler"),
                handle,
                |_| {},
            );
        }),
        "return" | "next" | "break" => jump(b, node),
        "retry" | "redo" => {
            b.halt();
            b.null(node)
        }
        _ => b.opaque(node),
    }
}

fn condition(b: &mut Builder, node: Node) -> Value {
    let value = b.field(node, "condition");
    if node.kind().starts_with("un") { b.not(node, value) } else { value }
}

/// A loop over the `body` of `node`. `take` binds its variables.
pub fn each(b: &mut Builder, node: Node, collection: Value, take: impl FnOnce(&mut Builder, Value)) -> Value {
    b.each(node, collection, |b, element| {
        b.bind(IN_LOOP, element);
        take(b, element);
        b.field(node, "body");
    });
    collection
}

fn jump(b: &mut Builder, node: Node) -> Value {
    let value = match node.find("argument_list") {
        Some(list) if parts(list).count() > 1 || list.has("pair") => literals::collection(b, list),
        list => b.maybe(node, list.and_then(Node::first)),
    };
    match node.kind() {
        "return" if b.is_noted(IN_FILTER, "") => b.leave(Some(IN_FILTER.into())),
        "next" if b.is_local(IN_LOOP) => b.next_turn(None),
        "break" if b.is_local(IN_LOOP) => b.leave(None),
        _ => b.ret(node, value),
    }
    value
}

/// Statements, with any `rescue`, `else` and `ensure` clauses after them.
fn body(b: &mut Builder, node: Node) -> Value {
    let statements = parts(node).filter(|part| !matches!(part.kind(), "rescue" | "ensure"));
    if !node.has("rescue") && !node.has("ensure") {
        return b.sequence(node, statements);
    }
    b.gather(node, |b, give| {
        let handle = |b: &mut Builder, clause: Node, caught| {
            assign(b, clause.field("variable"), caught);
            give.result_of(b, |b| b.field(clause, "body"));
        };
        let attempt = |b: &mut Builder| give.result_of(b, |b| b.sequence(node, statements));
        b.attempt(node, attempt, node.all("rescue"), handle, |b| b.statements(node.find("ensure")));
    })
}

fn case(b: &mut Builder, node: Node) -> Value {
    let subject = node.field("value").map(|subject| b.expression(subject));
    let test = |b: &mut Builder, arm: Node| {
        let tests = arm.fields("pattern").map(|pattern| match subject {
            Some(subject) => fits(b, pattern, subject),
            None => b.expression(pattern),
        });
        let tests = tests.collect();
        let fit = b.any(arm, tests)?;
        let guard = arm.field("guard").filter(|guard| guard.kind() == "if_guard");
        Some(guard.map_or(fit, |guard| b.logical(guard, Operator::And, fit, |b| b.field(guard, "condition"))))
    };
    let arms = node.children().filter(|arm| matches!(arm.kind(), "when" | "in_clause" | "else"));
    b.gather(node, |b, give| {
        b.select(arms, test, |b, arm| {
            give.result_of(b, |b| {
                b.maybe(arm, arm.field("body").or(Some(arm).filter(|it| it.kind() == "else")))
            });
            false
        });
    })
}

/// Whether `subject` fits the pattern of a `when` or an `in`, binding what it captures.
fn fits(b: &mut Builder, pattern: Node, subject: Value) -> Value {
    match pattern.kind() {
        "pattern" | "alternative_pattern" | "parenthesized_pattern" => {
            let tests = parts(pattern).map(|choice| fits(b, choice, subject)).collect();
            b.any(pattern, tests).unwrap_or(subject)
        }
        "regex" => {
            let regex = b.expression(pattern);
            matches(b, pattern, subject, regex)
        }
        "splat_argument" => {
            let choices = b.maybe(pattern, pattern.first());
            b.emit(pattern, Op::Binary(Operator::In, subject, choices))
        }
        "constant" | "scope_resolution" if pattern.text().ends_with(char::is_lowercase) => {
            b.unary(pattern, "is_a?", subject)
        }
        "array_pattern" | "find_pattern" | "hash_pattern" | "as_pattern" | "identifier"
            if pattern.kind() != "identifier" || !b.is_declared(pattern.name()) =>
        {
            let part = b.unknown(pattern, [subject]);
            let names = pattern.descendants().chain([pattern]);
            for name in names.filter(|name| matches!(name.kind(), "identifier" | "hash_key_symbol")) {
                assign_local(b, name, name.text(), part);
            }
            b.unknown(pattern, [])
        }
        _ => {
            let value = b.expression(pattern);
            b.equal(pattern, subject, value)
        }
    }
}
