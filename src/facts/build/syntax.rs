//! Lowering for the syntax that most grammars spell alike: operators, literals, `if` and loops.

use super::Builder;
use crate::facts::ir::{Const, Op, Operator, Value};
use crate::facts::tree::Node;

impl Builder {
    pub fn expression(&mut self, node: Node) -> Value {
        self.front_end.expression(self, node)
    }

    pub fn statements<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        nodes.into_iter().for_each(|node| self.front_end.statement(self, node));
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
        let (operator, joins) = (node.field_text("operator"), self.front_end.joins_strings());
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

    /// Applies the operator spelt `operator`, with the meaning that it has in most languages.
    pub fn operate(
        &mut self,
        node: Node,
        operator: &str,
        left: Value,
        right: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match operator {
            "&&" | "and" => return self.logical(node, Operator::And, left, right),
            "||" | "or" | "??" | "?:" => return self.logical(node, Operator::Or, left, right),
            _ => {}
        }
        let right = right(self);
        let (operator, left, right, negated) = match operator {
            _ if operator == self.front_end.joins_strings() => return self.concat(node, vec![left, right]),
            "+" | "|" if operator == "+" || self.is_object(left) || self.is_object(right) => {
                return self.unknown(node, [left, right]);
            }
            "==" | "===" | "is" => (Operator::Equal, left, right, false),
            "!=" | "!==" | "<>" | "is not" => (Operator::Equal, left, right, true),
            "<" => (Operator::Less, left, right, false),
            ">" => (Operator::Less, right, left, false),
            ">=" => (Operator::Less, left, right, true),
            "<=" => (Operator::Less, right, left, true),
            "in" => (Operator::In, left, right, false),
            "not in" => (Operator::In, left, right, true),
            "-" => (Operator::Subtract, left, right, false),
            "*" => (Operator::Multiply, left, right, false),
            "/" | "//" => (Operator::Divide, left, right, false),
            "%" => (Operator::Percent, left, right, false),
            _ => (Operator::Numeric, left, right, false),
        };
        let value = self.emit(node, Op::Binary(operator, left, right));
        if negated { self.not(node, value) } else { value }
    }

    fn is_object(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Object(_))
    }

    pub fn not(&mut self, node: Node, value: Value) -> Value {
        self.emit(node, Op::Not(value))
    }

    pub fn equal(&mut self, node: Node, left: Value, right: Value) -> Value {
        self.emit(node, Op::Binary(Operator::Equal, left, right))
    }

    /// True when any of `values` is. Nothing if there are none.
    pub fn any(&mut self, node: Node, values: Vec<Value>) -> Option<Value> {
        values.into_iter().reduce(|one, other| self.emit(node, Op::Binary(Operator::Or, one, other)))
    }

    /// A prefix or postfix operator, other than an assignment.
    pub fn unary(&mut self, node: Node, operator: &str, operand: Value) -> Value {
        let mut from = |number| {
            let number = self.constant(node, Const::Int(number));
            Op::Binary(Operator::Subtract, number, operand)
        };
        let op = match operator {
            "!" | "not" => Op::Not(operand),
            "-" => from(0),
            "~" => from(-1),
            _ => Op::Binary(Operator::Numeric, operand, operand),
        };
        self.emit(node, op)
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
