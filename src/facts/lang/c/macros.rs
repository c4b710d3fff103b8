//! Lowers a macro as a constant, or as a function that its uses call.

use super::GRAMMAR;
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::Value;
use crate::facts::tree::{Node, Tree};

/// Noted inside a macro, where `return` and `goto` leave its caller.
pub const IN_MACRO: &str = "<macro>";

/// A longer macro is left as a call of something unknown. This also bounds how deeply one nests.
const MAX_LENGTH: usize = 1024;

pub fn define(b: &mut Builder, node: Node) {
    let Some(body) = node.field("value").filter(|body| body.bytes().len() <= MAX_LENGTH) else { return };
    let (name, text) = (node.field_text("name"), body.text().trim());
    let value = match node.field("parameters") {
        _ if b.is_noted(IN_MACRO, "") => None,
        Some(parameters) => parsed(text, |block| function(b, node, parameters, block)),
        // Most are plain numbers, which need no parser.
        None if text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(' ') => Some(b.number(body)),
        None => parsed(text, |block| constant(b, body, block)).flatten(),
    };
    if let Some(value) = value {
        b.bind_in_function(node, name, value);
    }
}

/// Gives `lower` a macro's text as a block, unless it is not whole statements or one expression.
fn parsed<T>(text: &str, lower: impl FnOnce(Node) -> T) -> Option<T> {
    let source = format!("void f() {{ {}\n;}}", text.replace("\\\n", "\n").replace("##", ""));
    let tree = Tree::parse(&GRAMMAR, &source).ok().filter(|tree| !tree.has_errors)?;
    Some(lower(tree.root().first()?.field("body")?))
}

/// The block's expression, if it has nothing else.
fn only_expression(block: Node<'_>) -> Option<Node<'_>> {
    block.first().filter(|it| it.kind() == "expression_statement" && block.children().count() == 1)?.first()
}

fn constant(b: &mut Builder, place: Node, block: Node) -> Option<Value> {
    let has_effects = |node: Node| matches!(node.kind(), "assignment_expression" | "compound_statement");
    let expression = only_expression(block).filter(|_| !block.descendants().any(has_effects))?;
    Some(b.placed_at(place, |b| b.expression(expression)))
}

fn function(b: &mut Builder, node: Node, parameters: Node, block: Node) -> Value {
    b.function(node, Signature { name: node.field_text("name").into(), ..Signature::default() }, |b| {
        b.note(IN_MACRO, "");
        parameters.children().for_each(|name| _ = b.param(name, name.name(), ParamKind::Single));
        if parameters.has("...") {
            b.param(parameters, "__VA_ARGS__", ParamKind::Rest);
        }
        b.placed_at(node.field("value").unwrap_or(node), |b| match only_expression(block) {
            Some(expression) => {
                let value = b.expression(expression);
                b.ret(expression, value);
            }
            None => b.statements(block.children()),
        });
    })
}
