//! What the checks on every path to a point prove of one value.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::proof::Proof;
use super::subject::NEARBY_USES;
use crate::facts::grow_stack;
use crate::facts::ir::{Block, BlockId, Body, Const, Entry, Op, Operator, Point, Value};
use crate::facts::link::{FunctionRef, Site};
use crate::facts::path::Path;
use crate::facts::shape::Shape;
use crate::finding::Family;
use crate::rules::Meaning;
use crate::rules::format::Outcome;
use crate::verify::Solver;
use crate::verify::constants::{Context, Liveness};
use crate::verify::doubt::Guesses;

/// Through how many calls a validator is read.
const DEPTH: u8 = 3;

/// How many blocks before the place in question a check may stand.
const LOOK_BACK: u32 = 1000;

/// What the checks around a value say of it.
#[derive(Clone, Copy)]
pub struct Checked {
    pub proof: Proof,
    /// The check that proves it.
    pub witness: Option<Site>,
    /// What a flow that gets past them must assume.
    pub guesses: Guesses,
}

pub(super) struct Checker<'s, 'a, 'p> {
    pub solver: &'s mut Solver<'a, 'p>,
    pub family: Family,
    pub context: Context,
    pub body: &'p Body,
    pub shape: &'p Shape,
    pub depth: u8,
    live: Arc<Liveness>,
    /// The earliest block in which checks are sought.
    pub horizon: BlockId,
    /// The subject and each reading of the part that matters, with what is left of the path.
    pub subjects: SmallVec<[(Value, Path); 2]>,
    /// Canonical values that depend on the subject.
    pub derived: FxHashSet<Value>,
    /// The calls among them, in order.
    pub calls: Vec<Value>,
    pub implications: FxHashMap<(Value, bool), Proof>,
    at_end: FxHashMap<BlockId, Proof>,
    stopped: FxHashMap<BlockId, bool>,
    /// The latest check that proved something.
    witness: Option<Value>,
}

impl Solver<'_, '_> {
    /// What is known of a part of `value` at `points`.
    pub fn checked(
        &mut self,
        family: Family,
        context: Context,
        value: Value,
        path: Path,
        points: [Point; 2],
    ) -> Checked {
        let points = points.into_iter().filter(|point| *point != Point::ANYWHERE).dedup().collect_vec();
        let Some(last) = points.iter().max() else {
            return Checked { proof: Proof::NONE, witness: None, guesses: Guesses::empty() };
        };
        let mut checker = Checker::without_subject(self, family, context, DEPTH).about(value, path, *last);
        let proof =
            points.iter().fold(Proof::NONE, |proof, point| proof.and(checker.near(*point).at(*point)));
        let signs = |point| checker.near(point).signs_before(point) | checker.signs_at_subject(point);
        let guesses = points.into_iter().filter(|_| !proof.suffices(family)).map(signs).collect();
        Checked { proof, witness: checker.witness.map(|witness| context.function.at(witness)), guesses }
    }

    /// What is known of an element for which the callback `test` is true.
    pub(super) fn admitted_by(&mut self, family: Family, context: Context, test: Value) -> Proof {
        Checker::without_subject(self, family, context, DEPTH).of_each_element(test, Outcome::Truthy)
    }

    /// Whether the call at `site` always throws or exits.
    fn never_returns(&mut self, site: Site, family: Family, depth: u8) -> bool {
        let Some(invocation) = self.invocation(site) else { return false };
        let functions = &invocation.callees.functions;
        if functions.is_empty() || depth == 0 {
            return self
                .meaning_of(site, &invocation)
                .is_some_and(|applied| applied.meaning == Meaning::Exit);
        }
        functions.iter().all(|callee| {
            let context = Context { function: *callee, call: Some(site) };
            let mut checker = Checker::without_subject(self, family, context, depth - 1);
            checker.shape.returns.iter().all(|exit| checker.is_stopped(checker.body.home(*exit)))
        })
    }
}

impl<'s, 'a, 'p> Checker<'s, 'a, 'p> {
    fn without_subject(solver: &'s mut Solver<'a, 'p>, family: Family, context: Context, depth: u8) -> Self {
        let (function, live) = (solver.linker.function(context.function), solver.liveness(context));
        let (subjects, derived, calls, implications, at_end, stopped) = Default::default();
        let (body, shape) = (function.body(), function.shape());
        Self {
            solver,
            family,
            context,
            body,
            shape,
            depth,
            live,
            horizon: BlockId(0),
            subjects,
            derived,
            calls,
            implications,
            at_end,
            stopped,
            witness: None,
        }
    }

    /// The checks in a callee, of a part of one of its values. Nothing if calls have gone too deep.
    pub fn enter(&mut self, context: Context, value: Value, path: Path) -> Option<Checker<'_, 'a, 'p>> {
        let depth = self.depth.checked_sub(1)?;
        Some(Checker::without_subject(self.solver, self.family, context, depth).about(
            value,
            path,
            Point::ANYWHERE,
        ))
    }

    pub fn site(&self, value: Value) -> Site {
        self.context.function.at(value)
    }

    fn near(&mut self, place: Point) -> &mut Self {
        self.horizon = BlockId(place.block.0.saturating_sub(LOOK_BACK));
        self
    }

    pub fn at(&mut self, point: Point) -> Proof {
        let (calls, entry) = (self.calls_before(point), self.at_start(point.block));
        calls.into_iter().fold(entry, |proof, call| {
            let proved = self.after_call(call, Outcome::Returns);
            proof.and(self.witnessed(call, proved))
        })
    }

    fn witnessed(&mut self, check: Value, proof: Proof) -> Proof {
        if proof != Proof::NONE && self.witness.is_none_or(|_| proof != Proof::EXACT) {
            self.witness = Some(check);
        }
        proof
    }

    pub fn end_of(&mut self, block: BlockId) -> Proof {
        if !self.live.runs(block) {
            return Proof::EXACT;
        }
        if let Some(known) = self.at_end.get(&block) {
            return *known;
        }
        // A flag that is set in a loop may lead back here.
        self.at_end.insert(block, Proof::NONE);
        let proof = grow_stack(|| self.at(Point::end_of(block)));
        self.at_end.insert(block, proof);
        proof
    }

    fn at_start(&mut self, id: BlockId) -> Proof {
        let (block, first) = (self.body.block(id), self.body.home(self.subjects[0].0));
        if id < first && !matches!(self.body.op(self.subjects[0].0), Op::Phi(_))
            || id == first && block.guard.is_none()
            || id < self.horizon
        {
            return Proof::NONE;
        }
        let guard = block.guard.map_or(Proof::NONE, |(condition, truth)| {
            let proved = self.implied(condition, truth);
            self.witnessed(condition, proved)
        });
        let forward: SmallVec<[_; 2]> =
            block.predecessors.iter().copied().filter(|from| *from < id).collect();
        // A loop that checks each element has checked the whole once it runs out.
        let turns = self.loop_that_ends_at(id).filter(|(header, _)| *header > first).map(|(_, turns)| turns);
        guard.and(self.on_every_edge(&forward)).and(self.on_every_edge(turns.unwrap_or_default()))
    }

    /// The header and back edge of the loop whose failed test leads to `exit`.
    fn loop_that_ends_at(&self, exit: BlockId) -> Option<(BlockId, &'p [BlockId])> {
        let (body, block) = (self.body, self.body.block(exit));
        let fork = block.predecessors.first().copied().filter(|_| matches!(block.guard, Some((_, false))));
        let straight_back = |id: &BlockId| match body.block(*id) {
            Block { predecessors, guard: None } if predecessors.len() == 1 => Some(predecessors[0]),
            _ => None,
        };
        let header = std::iter::successors(fork, straight_back).last()?;
        let turns = body.block(header).predecessors.get(1..)?;
        turns.first().is_some_and(|from| *from > exit).then_some((header, turns))
    }

    fn on_every_edge(&mut self, from: &[BlockId]) -> Proof {
        let mut proofs: SmallVec<[_; 2]> = from.iter().map(|block| (*block, self.end_of(*block))).collect();
        if proofs.iter().any(|(_, proof)| *proof != proofs[0].1) {
            proofs.retain(|(block, proof)| proof.suffices(self.family) || !self.is_stopped(*block));
        }
        proofs
            .into_iter()
            .map(|(_, proof)| proof)
            .reduce(|one, other| one.or(other, self.family))
            .unwrap_or_default()
    }

    /// Whether every path to the end of the block meets a call that never returns.
    pub(super) fn is_stopped(&mut self, block: BlockId) -> bool {
        if let Some(known) = self.stopped.get(&block) {
            return *known;
        }
        let (body, shape) = (self.body, self.shape);
        let is_discarded = |call: Value| shape.users(call).all(|user| matches!(body.op(user), Op::Return(_)));
        let last_calls = body.within(block, &shape.calls).iter().copied().rev().take(NEARBY_USES);
        let mut calls = last_calls.filter(|call| is_discarded(*call));
        let mut forward = body.block(block).predecessors.iter().filter(|from| **from < block).peekable();
        let is_stopped = !self.live.runs(block)
            || calls.any(|call| self.solver.never_returns(self.site(call), self.family, self.depth.min(2)))
            || block > self.horizon
                && forward.peek().is_some()
                && grow_stack(|| forward.all(|from| self.is_stopped(*from)));
        self.stopped.insert(block, is_stopped);
        is_stopped
    }

    /// What `callee` has proved of a part of its value `subject`, if it ends with `outcome`.
    pub fn summary(
        &mut self,
        callee: FunctionRef,
        call: Option<Site>,
        subject: Value,
        path: Path,
        outcome: Outcome,
    ) -> Proof {
        let Some(mut inner) = self.enter(Context { function: callee, call }, subject, path) else {
            return Proof::NONE;
        };
        let mut all = None::<Proof>;
        for exit in &inner.shape.returns {
            let Op::Return(result) = *inner.body.op(*exit) else { continue };
            let mut proof = inner.at(inner.body.before(*exit));
            if outcome != Outcome::Returns {
                let (verdict, truth) = (inner.verdict_in(result), outcome == Outcome::Truthy);
                let is_ruled_out = inner.tested_truth(verdict, inner.body.home(*exit)) == Some(!truth);
                proof = proof.and(if is_ruled_out { Proof::EXACT } else { inner.implied(verdict, truth) });
            }
            if proof.suffices(inner.family) || !inner.is_stopped(inner.body.home(*exit)) {
                all = Some(all.map_or(proof, |all| all.or(proof, inner.family)));
            }
            if all == Some(Proof::NONE) {
                break;
            }
        }
        all.unwrap_or_default()
    }

    /// The truth of `value` in a block that a test of it leads straight to, as in `if err != nil { return err }`.
    fn tested_truth(&self, value: Value, block: BlockId) -> Option<bool> {
        let only_entry = |id: &BlockId| match self.body.block(*id).predecessors[..] {
            [only] => Some(only),
            _ => None,
        };
        let is_empty = |other: &Value| matches!(self.body.op(*other), Op::Const(Const::Null | Const::Int(0)));
        std::iter::successors(Some(block), only_entry).take(8).find_map(|id| {
            let (mut test, mut truth) = self.body.block(id).guard?;
            while let Op::Not(operand) = self.body.op(test) {
                (test, truth) = (*operand, !truth);
            }
            match self.body.op(test) {
                Op::Binary(Operator::Equal, it, other) if *it == value && is_empty(other) => Some(!truth),
                Op::Binary(Operator::Less, it, other) if *it == value && is_empty(other) => {
                    truth.then_some(true)
                }
                _ => (test == value).then_some(truth),
            }
        })
    }

    /// Of several results, the one that says whether the function succeeded: a flag, or else the last.
    fn verdict_in(&self, result: Value) -> Value {
        let Op::Object(entries) = self.body.op(result) else { return result };
        let mut values =
            entries.iter().filter(|entry| matches!(entry, Entry::Item(_))).map(|entry| entry.value());
        let is_flag = |value: &Value| matches!(self.body.op(*value), Op::Const(Const::Bool(_)));
        values.clone().find(is_flag).or(values.next_back()).unwrap_or(result)
    }
}
