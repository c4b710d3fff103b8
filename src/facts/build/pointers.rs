//! Pointers. A pointer is lowered as the very value that it points to, so that value must be one
//! that can be written, and that is never folded to a constant.

use super::{Builder, Located};
use crate::facts::ir::{Op, Operator, Value};

impl<D> Builder<D> {
    /// Storage that starts as `value`, and is another name for it if it is an object.
    pub fn cell(&mut self, node: impl Located, value: Value) -> Value {
        let anything = self.unknown(node, []);
        self.emit(node, Op::Binary(Operator::Or, anything, value))
    }

    /// Records that the function being lowered takes the address of `name` somewhere.
    pub fn note_address_of(&mut self, name: &str) {
        self.note("&", name);
    }

    /// What the variable `name` holds once it is given `value`.
    pub fn held_by(&mut self, node: impl Located, name: &str, value: Value) -> Value {
        let is_immutable = matches!(self.op(value), Op::Const(_) | Op::Concat(_));
        if is_immutable && self.is_noted("&", name) { self.cell(node, value) } else { value }
    }

    /// `*pointer = value`. Rules give the call its meaning.
    pub fn store_through(&mut self, node: impl Located, pointer: Value, value: Value) {
        self.call_global(node, "<store>", [pointer, value]);
    }
}
