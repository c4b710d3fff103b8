//! What the checks on every path to a point prove of one value.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::proof::Proof;
use crate::facts::grow_stack;
use crate::facts::ir::{Block, BlockId, Body, Const, Entry, Op, Operator, Point, Value};
use crate::facts::link::{FunctionRef, Site};
use crate::facts::path::{Path, Step};
use crate::facts::shape::Shape;
use crate::finding::Family;
use crate::rules::Meaning;
use crate::rules::format::Outcome;
use crate::verify::Solver;
use crate::verify::constants::{Context, Liveness};
use crate::verify::doubt::Guesses;

/// Through how many calls a validator is read.
const DEPTH: u8 = 3;

/// How many values derived from the subject are considered.
const MAX_DERIVED: usize = 250;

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
    live: std::sync::Arc<Liveness>,
    /// The subject and each reading of the part that matters, with what is left of the path.
    pub subjects: SmallVec<[(Value, Path); 2]>,
    /// Canonical values that depend on the subject.
    derived: FxHashSet<Value>,
    /// The calls among them, in order.
    calls: Vec<Value>,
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
        let mut checker = Checker::new(self, family, context, value, path, DEPTH);
        let points = points.into_iter().filter(|point| *point != Point::ANYWHERE);
        let proof = points.clone().fold(Proof::NONE, |proof, point| proof.and(checker.at(point)));
        let unproved = points.dedup().filter(|_| !proof.suffices(family));
        let guesses =
            unproved.map(|point| checker.signs_before(point) | checker.signs_at_subject(point)).collect();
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
            subjects,
            derived,
            calls,
            implications,
            at_end,
            stopped,
            witness: None,
        }
    }

    pub fn new(
        solver: &'s mut Solver<'a, 'p>,
        family: Family,
        context: Context,
        value: Value,
        path: Path,
        depth: u8,
    ) -> Self {
        let mut checker = Self::without_subject(solver, family, context, depth);
        checker.find_subjects(value, path);
        checker.find_derived();
        checker
    }

    pub fn site(&self, value: Value) -> Site {
        self.context.function.at(value)
    }

    fn find_subjects(&mut self, value: Value, path: Path) {
        self.subjects.push((self.shape.canonical(value), path));
        let Some(name) = path.field() else { return };
        let reads_field = |user: &Value| match self.body.op(*user) {
            Op::Attr(_, field) => *field == name,
            // `get("name")`, or the getter of that name.
            Op::Call(call) if call.receiver.is_some_and(|receiver| self.shape.same(receiver, value)) => {
                let is_key =
                    |key| matches!(self.body.op(key), Op::Const(key) if key.as_text() == Some(&name));
                let is_getter =
                    |getter: &str| getter.get(3..).is_some_and(|field| field.eq_ignore_ascii_case(&name));
                call.positional()
                    .next()
                    .map_or(matches!(self.body.op(call.callee), Op::Attr(_, it) if is_getter(it)), is_key)
            }
            _ => false,
        };
        let mut readings: SmallVec<[_; 2]> =
            self.shape.users(value).filter(reads_field).map(|user| self.shape.canonical(user)).collect();
        readings.dedup();
        readings.into_iter().take(4).for_each(|reading| self.find_subjects(reading, path.rest()));
    }

    fn find_derived(&mut self) {
        let mut pending: Vec<_> = self.subjects.iter().map(|(value, _)| *value).collect();
        let whole: SmallVec<[_; 2]> = self
            .subjects
            .iter()
            .filter(|(_, path)| path.field().is_some())
            .map(|(value, _)| *value)
            .collect();
        pending.extend(self.closures_over_subject().into_iter().map(|(closure, _)| closure));
        self.derived.extend(&pending);
        let mut next = 0;
        while let Some(&value) = pending.get(next).filter(|_| next < MAX_DERIVED) {
            next += 1;
            for user in self.shape.users(value) {
                let derived = match self.body.op(user) {
                    // Another field of the object is another matter.
                    Op::Attr(..) if whole.contains(&value) => continue,
                    Op::SetIndex(collection, ..) => *collection,
                    Op::SetAttr(..) | Op::Return(_) => continue,
                    op => {
                        self.calls.extend(op.as_call().map(|_| user));
                        user
                    }
                };
                if self.derived.insert(self.shape.canonical(derived)) {
                    pending.push(self.shape.canonical(derived));
                }
            }
        }
        self.calls.sort_unstable();
        self.calls.dedup();
    }

    /// The closures made here that read the subject, each with its reading.
    pub fn closures_over_subject(&mut self) -> SmallVec<[(Value, Site); 1]> {
        let (here, subject) = (self.context.function, self.subjects[0].0);
        let captured = match self.body.op(subject) {
            Op::Captured(variable) => Some(*variable),
            _ => None,
        };
        let mut closures = SmallVec::new();
        for variable in self.body.variables_of(subject).chain(captured) {
            for reader in self.solver.linker.readers(here.file, variable) {
                let closure = self.solver.linker.signature(reader.function);
                closures.extend(
                    (closure.parent == here.function && reader.function != here)
                        .then_some((closure.created, reader)),
                );
            }
        }
        closures
    }

    pub fn is_derived(&self, value: Value) -> bool {
        self.derived.contains(&self.shape.canonical(value))
    }

    pub fn at(&mut self, point: Point) -> Proof {
        let earlier = self.shape.calls_in(point.block).take_while(|call| *call < point.before);
        let calls: SmallVec<[_; 4]> = earlier.filter(|call| self.calls.binary_search(call).is_ok()).collect();
        let entry = self.at_start(point.block);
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
        let mut calls = shape.calls_in(block).filter(|call| is_discarded(*call));
        let mut forward = body.block(block).predecessors.iter().filter(|from| **from < block).peekable();
        let is_stopped = !self.live.runs(block)
            || calls.any(|call| self.solver.never_returns(self.site(call), self.family, self.depth.min(2)))
            || forward.peek().is_some() && grow_stack(|| forward.all(|from| self.is_stopped(*from)));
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
        let Some(depth) = self.depth.checked_sub(1) else { return Proof::NONE };
        let mut inner =
            Checker::new(self.solver, self.family, Context { function: callee, call }, subject, path, depth);
        let mut all = None::<Proof>;
        for exit in &inner.shape.returns {
            let Op::Return(result) = *inner.body.op(*exit) else { continue };
            let mut proof = inner.at(inner.body.before(*exit));
            if outcome != Outcome::Returns {
                let (verdict, truth) = (inner.verdict_in(result), outcome == Outcome::Truthy);
                let is_ruled_out = inner.tested_truth(verdict, inner.body.home(*exit)) == Some(!truth);
                proof = proof.and(if is_ruled_out { Proof::EXACT } else { inner.implied(verdict, truth) });
            }
            if proof.suffices(self.family) || !inner.is_stopped(inner.body.home(*exit)) {
                all = Some(all.map_or(proof, |all| all.or(proof, self.family)));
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

    /// The part of `value` that matters, if it is the subject itself or holds it.
    pub fn path_in(&self, value: Value) -> Path {
        let subject = self.subjects.iter().find(|(subject, _)| self.shape.same(*subject, value));
        subject.map_or(Path::WHOLE, |(_, path)| {
            if path.first().is_some_and(Step::is_element) { Path::WHOLE } else { *path }
        })
    }
}
