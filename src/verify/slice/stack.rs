//! Chains of calls, interned so that a cursor holds one as a number.

use std::sync::RwLock;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::facts::link::{FunctionRef, Site};

/// Its number depends on which thread came first, so nothing is ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stack(u32);

impl Stack {
    /// Any caller may be the one.
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub call: Site,
    pub callee: FunctionRef,
    /// The call is of a library, which calls `callee` back.
    pub is_callback: bool,
    pub below: Stack,
}

#[derive(Default)]
pub struct Stacks(RwLock<IndexSet<Frame, FxBuildHasher>>);

impl Stacks {
    /// From the top down, each with the stack that it tops.
    fn frames(&self, stack: Stack) -> impl Iterator<Item = (Stack, Frame)> {
        let top = |stack: Stack| {
            let index = stack.0.checked_sub(1)? as usize;
            Some((stack, self.0.read().expect("no holder panics")[index]))
        };
        std::iter::successors(top(stack), move |(_, frame)| top(frame.below))
    }

    /// A call that is on the stack already is not pushed again, which closes a recursion.
    pub fn push(&self, below: Stack, call: Site, callee: FunctionRef, is_callback: bool) -> Stack {
        if let Some((earlier, _)) =
            self.frames(below).find(|(_, frame)| (frame.call, frame.callee) == (call, callee))
        {
            return earlier;
        }
        let (index, _) =
            self.0.write().expect("no holder panics").insert_full(Frame { call, callee, is_callback, below });
        Stack(index as u32 + 1)
    }

    /// `stack`, with `new` in place of the stack `old` that it was built on.
    pub fn rebase(&self, stack: Stack, old: Stack, new: Stack) -> Stack {
        let frames: SmallVec<[_; 4]> = self.frames(stack).take_while(|(stack, _)| *stack != old).collect();
        frames.iter().rfold(new, |below, (_, it)| self.push(below, it.call, it.callee, it.is_callback))
    }

    pub fn depth(&self, stack: Stack) -> usize {
        self.frames(stack).count()
    }

    /// The latest call of `function`. It is not on top when a closure of its own is running.
    pub fn frame_of(&self, stack: Stack, function: FunctionRef) -> Option<Frame> {
        self.frames(stack).map(|(_, frame)| frame).find(|frame| frame.callee == function)
    }
}
