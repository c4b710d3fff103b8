//! Lowering from a grammar's tree, and the syntax that most grammars spell alike: literals, `if` and loops.

use std::borrow::Cow;

use super::{Builder, Located};
use crate::facts::file::{File, Summary};
use crate::facts::ir::{Const, Span, Value};
use crate::facts::lang::Lowering;
use crate::facts::text::Text;
use crate::facts::tree::{Grammar, Node, Tree};
use crate::facts::with_stack_for;
use crate::finding::SkipReason;
use crate::language::Syntax;

/// A language that tree-sitter parses.
pub trait TreeLowering: Sync {
    fn grammar(&self, syntax: Syntax, text: &str) -> &'static Grammar;

    /// What the grammar reads. Of a template, that is its code, with each byte where it was.
    fn code<'t>(&self, _syntax: Syntax, text: &'t str) -> Cow<'t, str> {
        text.into()
    }

    fn file(&self, b: &mut Builder, root: Node);

    fn statement(&self, b: &mut Builder, node: Node);

    fn expression(&self, b: &mut Builder, node: Node) -> Value;

    /// The operator that joins strings.
    fn joins_strings(&self) -> &'static str {
        "+"
    }
}

impl<T: TreeLowering> Lowering for T {
    fn lower(&'static self, syntax: Syntax, text: &Text) -> Result<(Summary, File), SkipReason> {
        let code = self.code(syntax, text.as_str());
        let tree = Tree::parse(self.grammar(syntax, &code), &code)?;
        let mut b: Builder = Builder::new(self, self.joins_strings(), tree.root());
        with_stack_for(tree.depth, || self.file(&mut b, tree.root()));
        Ok(b.finish(text, &tree.comments, tree.has_errors))
    }
}

impl Located for Node<'_> {
    fn span(self) -> Span {
        let bytes = self.bytes();
        Span { start: bytes.start as u32, len: bytes.len() as u32 }
    }
}

impl Builder {
    pub fn expression(&mut self, node: Node) -> Value {
        self.dialect.expression(self, node)
    }

    pub fn statements<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        nodes.into_iter().for_each(|node| self.dialect.statement(self, node));
    }

    /// Lowers a child that a syntax error may have left out.
    pub fn maybe(&mut self, parent: Node, child: Option<Node>) -> Value {
        match child {
            Some(child) => self.expression(child),
            None => self.null(parent),
        }
    }

    pub fn field(&mut self, node: Node, name: &'static str) -> Value {
        self.maybe(node, node.field(name))
    }

    /// Lowers `nodes` in order, and gives the last value.
    pub fn sequence<'t>(&mut self, parent: Node, nodes: impl IntoIterator<Item = Node<'t>>) -> Value {
        let last = nodes.into_iter().fold(None, |_, node| Some(self.expression(node)));
        last.unwrap_or_else(|| self.null(parent))
    }

    /// Syntax with no lowering of its own: its children are lowered, and their taint passes on.
    pub fn opaque(&mut self, node: Node) -> Value {
        let operands: Vec<_> = node.children().map(|child| self.expression(child)).collect();
        self.unknown(node, operands)
    }

    /// A node with `left`, `operator` and `right` fields.
    pub fn binary(&mut self, node: Node) -> Value {
        let (operator, joins) = (node.field_text("operator"), self.joins_strings);
        if operator == joins {
            let is_link = |link: &Node| link.kind() == node.kind() && link.field_text("operator") == joins;
            let links: Vec<_> =
                std::iter::successors(Some(node), |link| link.field("left").filter(is_link)).collect();
            let mut parts = vec![self.field(links[links.len() - 1], "left")];
            parts.extend(links.iter().rev().map(|link| self.field(*link, "right")));
            return self.concat(node, parts);
        }
        let left = self.field(node, "left");
        self.operate(node, operator, left, |b| b.field(node, "right"))
    }

    pub fn number(&mut self, node: Node) -> Value {
        let digits = node.text().trim_end_matches(['l', 'L', 'u', 'U', 'n']).replace('_', "");
        let number = match digits.strip_prefix("0x") {
            Some(hex) => i64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        self.constant(node, number.map_or(Const::Other, Const::Int))
    }

    /// A regular expression with the flags that follow its closing delimiter.
    pub fn regex(&mut self, node: Node, pattern: &str, flags: &str) -> Value {
        let inline: String = flags.chars().filter(|flag| "imsx".contains(*flag)).collect();
        let pattern = if inline.is_empty() { pattern.into() } else { format!("(?{inline}){pattern}").into() };
        self.constant(node, Const::Regex { pattern, global: flags.contains('g') })
    }

    /// An `if` statement with `condition`, `consequence` and `alternative` fields.
    pub fn if_statement(&mut self, node: Node) {
        let condition = self.field(node, "condition");
        self.branch(
            condition,
            |b| b.statements(node.field("consequence")),
            |b| b.statements(node.field("alternative")),
        );
    }

    /// A conditional expression with the same fields.
    pub fn ternary(&mut self, node: Node) -> Value {
        let condition = self.field(node, "condition");
        self.choose(node, condition, |b| b.field(node, "consequence"), |b| b.field(node, "alternative"))
    }

    /// A loop with a `body` field that tests first, as `while` and a C-style `for` do.
    pub fn test_first<'t>(
        &mut self,
        node: Node,
        condition: Option<Node>,
        steps: impl IntoIterator<Item = Node<'t>>,
    ) {
        let turn = |b: &mut Self| {
            if let Some(condition) = condition {
                let condition = b.expression(condition);
                b.leave_unless(condition);
            }
            b.statements(node.fields("body"));
        };
        self.repeat(node, turn, |b| b.statements(steps));
    }

    /// `do … while`, with `body` and `condition` fields.
    pub fn test_last(&mut self, node: Node) {
        let test = |b: &mut Self| {
            let condition = b.field(node, "condition");
            b.leave_unless(condition);
        };
        self.repeat(node, |b| b.statements(node.field("body")), test);
    }

    /// A `return` whose first child, if any, is the result.
    pub fn return_statement(&mut self, node: Node) {
        let value = self.maybe(node, node.first());
        self.ret(node, value);
    }

    /// A `throw` whose first child, if any, is what is thrown.
    pub fn throw_statement(&mut self, node: Node) {
        let value = self.maybe(node, node.first());
        self.throw(value);
    }
}

/// Resolves the backslash escapes that languages share. Any other keeps its backslash,
/// as a regular expression in a string needs.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let code = |digits: usize| {
            let number = u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?;
            Some((Some(char::from_u32(number)?), digits + 1))
        };
        let meaning = match escape.as_bytes().first() {
            Some(b'n') => Some((Some('\n'), 1)),
            Some(b'r') => Some((Some('\r'), 1)),
            Some(b't') => Some((Some('\t'), 1)),
            Some(b'0') => Some((Some('\0'), 1)),
            Some(b'\n') => Some((None, 1)),
            Some(b'x') => code(2),
            Some(b'u') => code(4),
            Some(quoted @ (b'\\' | b'\'' | b'"' | b'`')) => Some((Some(char::from(*quoted)), 1)),
            _ => None,
        };
        let (character, length) = meaning.unwrap_or((Some('\\'), 0));
        plain.extend(character);
        rest = &escape[length..];
    }
    plain + rest
}
