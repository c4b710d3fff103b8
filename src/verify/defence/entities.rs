//! Recognises a function that escapes HTML by going through its text one character at a time.

use super::proof::{Proof, bits};
use crate::facts::file::Opened;
use crate::facts::ir::{BlockId, Const, Op};

/// The characters that a function with a loop writes as entities.
pub fn written_by(function: Opened) -> Proof {
    let (body, shape) = (function.body(), function.shape());
    let has_loop = |(id, from): (usize, &[BlockId])| from.iter().any(|from| from.index() >= id);
    if !body.blocks.iter().map(|block| &block.predecessors[..]).enumerate().any(has_loop) {
        return Proof::NONE;
    }
    // One that undoes escaping has the same texts, but only compares them or looks for them.
    let is_written = |user| match body.op(user) {
        Op::Call(call) => call.args.len() == 1 && shape.users(user).next().is_none(),
        op => matches!(op, Op::Phi(_) | Op::Concat(_)),
    };
    let escaped = body.values().filter_map(|(value, op)| {
        let Op::Const(Const::Text(text)) = op else { return None };
        character_of(text).filter(|_| shape.users(value).any(is_written))
    });
    Proof::without(bits(escaped))
}

fn character_of(entity: &str) -> Option<char> {
    match entity {
        "&lt;" | "&#60;" => Some('<'),
        "&quot;" | "&#34;" => Some('"'),
        "&apos;" | "&#39;" | "&#039;" | "&#x27;" => Some('\''),
        _ => None,
    }
}
