//! Memoised answers that do not depend on what was asked before, or by which thread.
//!
//! Questions refer to each other in cycles. Each hop between definitions burns fuel, which makes an answer a
//! pure function of the question and the fuel left. One that never ran dry serves any asker with enough.

use std::hash::Hash;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::Linker;
use crate::facts::{Recorded, grow_stack};

#[derive(Clone, Copy)]
pub struct Fuel {
    left: u8,
    /// The least that was left at any point of the current answer.
    lowest: u8,
    ran_dry: bool,
}

impl Fuel {
    pub const FULL: Self = Self::of(14);

    const fn of(left: u8) -> Self {
        Self { left, lowest: left, ran_dry: false }
    }
}

pub struct Memo<Q, A> {
    /// With the fuel that they needed.
    whole: DashMap<Q, (Recorded<A>, u8), FxBuildHasher>,
    /// By the fuel that they had.
    cut: DashMap<(Q, u8), Recorded<A>, FxBuildHasher>,
}

impl<Q: Eq + Hash, A> Default for Memo<Q, A> {
    fn default() -> Self {
        Self { whole: DashMap::default(), cut: DashMap::default() }
    }
}

impl Linker<'_> {
    /// Runs `compute`, and gives its result with the reads that it made.
    pub fn record<T>(&mut self, compute: impl FnOnce(&mut Self) -> T) -> Recorded<T> {
        let outer = self.log.begin();
        let value = compute(self);
        Recorded { value, reads: self.log.end(outer, &self.program.bundles) }
    }

    /// Takes a recorded value, and with it its reads.
    pub fn replay<'r, T>(&mut self, recorded: &'r Recorded<T>) -> &'r T {
        self.log.add(recorded.reads);
        &recorded.value
    }

    /// Asks with full fuel, so that all askers share one answer. Only for a question of
    /// [`Effort::LOCAL`](super::Effort::LOCAL) from a search for callers, to which it can never lead back.
    pub(super) fn afresh<A>(&mut self, ask: impl FnOnce(&mut Self) -> A) -> A {
        let outer = std::mem::replace(&mut self.fuel, Fuel::FULL);
        let answer = ask(self);
        self.fuel = outer;
        answer
    }

    /// Goes from a name to its definition, unless the fuel has run out.
    pub(super) fn hop<A: Default>(&mut self, go: impl FnOnce(&mut Self) -> A) -> A {
        let Some(left) = self.fuel.left.checked_sub(1) else {
            self.fuel.ran_dry = true;
            return A::default();
        };
        self.fuel = Fuel { left, lowest: self.fuel.lowest.min(left), ..self.fuel };
        let answer = go(self);
        self.fuel.left += 1;
        answer
    }

    pub(super) fn memoised<Q: Copy + Eq + Hash, A: Clone + Default>(
        &mut self,
        memo: &Memo<Q, A>,
        question: Q,
        cost: u8,
        answer: impl FnOnce(&mut Self) -> A,
    ) -> A {
        let outer = self.fuel;
        if let Some(known) = memo.whole.get(&question).filter(|known| known.1 <= outer.left) {
            self.fuel.lowest = outer.lowest.min(outer.left - known.1);
            return self.replay(&known.0).clone();
        }
        self.fuel.ran_dry = true;
        let Some(left) = outer.left.checked_sub(cost) else { return A::default() };
        if let Some(known) = memo.cut.get(&(question, outer.left)) {
            return self.replay(&known).clone();
        }
        self.fuel = Fuel::of(left);
        let recorded = grow_stack(|| self.record(answer));
        let (inner, value) = (self.fuel, recorded.value.clone());
        if inner.ran_dry {
            memo.cut.insert((question, outer.left), recorded);
        } else {
            memo.whole.insert(question, (recorded, outer.left - inner.lowest));
        }
        self.fuel = Fuel {
            left: outer.left,
            lowest: outer.lowest.min(inner.lowest),
            ran_dry: outer.ran_dry || inner.ran_dry,
        };
        value
    }
}
