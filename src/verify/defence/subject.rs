//! Which values of a function have to do with the one whose checks are sought.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::checks::Checker;
use crate::facts::ir::{Op, Point, Value};
use crate::facts::link::{FunctionRef, Passing, Site};
use crate::facts::path::{Path, Step};

/// How many values derived from the subject are considered.
const MAX_DERIVED: usize = 250;

/// Through how many concatenations a check of the result may speak of the subject.
const MAX_JOINS: u8 = 6;

/// Of a value's uses, so many are considered at its start, and again just before the place in question.
pub(super) const NEARBY_USES: usize = 40;

impl<'p> Checker<'_, '_, 'p> {
    pub fn about(mut self, value: Value, path: Path, place: Point) -> Self {
        self.find_subjects(value, path, place);
        self.find_derived(place);
        self
    }

    /// The uses of a value that may check it before `place`. In a huge function, most are too far away to count.
    fn uses_near(&self, value: Value, place: Point) -> impl Iterator<Item = Value> + use<'p> {
        let users = self.shape.all_users(value);
        let (first, rest) = users.split_at(users.len().min(NEARBY_USES));
        let end =
            rest.partition_point(|user| self.body.before(*user) <= place).max(rest.len().min(NEARBY_USES));
        first.iter().chain(&rest[end.saturating_sub(NEARBY_USES)..end]).copied()
    }

    fn find_subjects(&mut self, value: Value, path: Path, place: Point) {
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
            self.uses_near(value, place).filter(reads_field).map(|user| self.shape.canonical(user)).collect();
        readings.dedup();
        readings.into_iter().take(4).for_each(|reading| self.find_subjects(reading, path.rest(), place));
    }

    fn find_derived(&mut self, place: Point) {
        let wholes = self.subjects.iter().filter(|(_, path)| path.field().is_some());
        let wholes: SmallVec<[_; 2]> = wholes.map(|(value, _)| *value).collect();
        let closures = self.closures_over_subject().into_iter().map(|(closure, _)| closure);
        let starts = self.subjects.iter().map(|(value, _)| *value).chain(closures);
        // Each with how often it has been put into a longer string.
        let mut pending: VecDeque<_> = starts.map(|value| (value, 0)).collect();
        self.derived.extend(pending.iter().map(|(value, _)| *value));
        for _ in 0..MAX_DERIVED {
            let Some((value, joins)) = pending.pop_front() else { break };
            for user in self.uses_near(value, place) {
                let (derived, joins) = match self.body.op(user) {
                    // Another field of the object is another matter.
                    Op::Attr(..) if wholes.contains(&value) => continue,
                    Op::SetIndex(collection, ..) => (*collection, joins),
                    Op::SetAttr(..) | Op::Return(_) => continue,
                    Op::Concat(_) if joins == MAX_JOINS => continue,
                    Op::Concat(_) => (user, joins + 1),
                    op => {
                        self.calls.extend(op.as_call().map(|_| user));
                        (user, joins)
                    }
                };
                if self.derived.insert(self.shape.canonical(derived)) {
                    pending.push_back((self.shape.canonical(derived), joins));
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
            for &reader in self.solver.linker.readers(here.file, variable).iter().take(MAX_DERIVED) {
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

    /// The arguments of a call that have to do with the subject, each with the parameter of `callee` that takes it.
    pub fn derived_arguments(
        &mut self,
        call: Value,
        callee: FunctionRef,
    ) -> SmallVec<[(Value, Value, Passing); 2]> {
        let mut found = SmallVec::new();
        for (index, param) in self.solver.linker.signature(callee).params.iter().enumerate() {
            let passed = self.solver.linker.passed_to(self.site(call), callee, index).into_iter();
            found.extend(
                passed.filter(|it| self.is_derived(it.0)).map(|(value, how)| (value, param.value, how)),
            );
        }
        found
    }

    /// The calls in a point's block, up to it, that have to do with the subject.
    pub fn calls_before(&self, point: Point) -> SmallVec<[Value; 4]> {
        let calls = self.body.within(point.block, &self.calls).iter().copied();
        calls.take_while(|call| *call < point.before).collect()
    }

    /// The part of `value` that matters, if it is the subject itself or holds it.
    pub fn path_in(&self, value: Value) -> Path {
        let subject = self.subjects.iter().find(|(subject, _)| self.shape.same(*subject, value));
        subject.map_or(Path::WHOLE, |(_, path)| {
            if path.first().is_some_and(Step::is_element) { Path::WHOLE } else { *path }
        })
    }
}
