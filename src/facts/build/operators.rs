//! Operators, by how they are spelt.

use super::{Builder, Located};
use crate::facts::ir::{Const, Op, Operator, Value};

impl<D> Builder<D> {
    /// Applies the operator spelt `operator`, with the meaning that it has in most languages.
    pub fn operate(
        &mut self,
        node: impl Located,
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
            _ if operator == self.joins_strings => return self.concat(node, vec![left, right]),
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

    pub fn not(&mut self, node: impl Located, value: Value) -> Value {
        self.emit(node, Op::Not(value))
    }

    pub fn equal(&mut self, node: impl Located, left: Value, right: Value) -> Value {
        self.emit(node, Op::Binary(Operator::Equal, left, right))
    }

    /// True when any of `values` is. Nothing if there are none.
    pub fn any(&mut self, node: impl Located, values: Vec<Value>) -> Option<Value> {
        values.into_iter().reduce(|one, other| self.emit(node, Op::Binary(Operator::Or, one, other)))
    }

    /// A prefix or postfix operator, other than an assignment.
    pub fn unary(&mut self, node: impl Located, operator: &str, operand: Value) -> Value {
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
}
