//! What writes into an object after it is made: stores, libraries and callees.

use smallvec::SmallVec;

use super::calls::MAX_CALLEES;
use super::leaves::source_for;
use super::stack::Stack;
use super::{Cursor, MAX_STEPS_PER_NODE, Slicer};
use crate::facts::file::Role;
use crate::facts::ir::{ArgKind, Call, Op, Operator, Value};
use crate::facts::link::{Effort, FunctionRef, Passing, Site};
use crate::facts::path::{Path, Step};
use crate::rules::format::SourceKind;
use crate::rules::{Applied, Meaning, Topics};
use crate::verify::doubt::Guesses;

/// Through how many calls an object is followed to find who writes it.
pub(super) const CALL_DEPTH: u8 = 2;

/// With fewer uses than this, searching again is quicker than looking up an earlier search.
const WORTH_REMEMBERING: usize = 4;

/// Looking at so many of an object's uses costs one step.
const USES_PER_STEP: usize = 16;

/// The part of an object whose writers are sought.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sought {
    pub object: Site,
    pub path: Path,
    pub stack: Stack,
    /// It is certainly the object that is read, so a store can hide an earlier one.
    pub is_certain: bool,
    pub calls_left: u8,
}

/// One operation that writes the part sought.
#[derive(Clone)]
pub(super) struct Write {
    pub by: Site,
    pub inflows: SmallVec<[Inflow; 1]>,
    pub replaces: bool,
    /// It adds to the end of a list or string, or removes the element at a position.
    pub edit: Option<Edit>,
}

#[derive(Clone, Copy)]
pub(super) enum Edit {
    Append(Value),
    Remove(Option<usize>),
}

#[derive(Clone)]
pub(super) enum Inflow {
    Value(Cursor, Site, Guesses),
    Source(SourceKind, Site),
}

#[derive(Default)]
struct Found {
    writes: Vec<Write>,
    visited: SmallVec<[(Value, Path); 4]>,
}

/// A search that is done, and what it cost.
#[derive(Clone)]
pub(super) struct Searched {
    writes: Vec<Write>,
    steps: usize,
    is_cut: bool,
}

impl Slicer<'_, '_, '_> {
    /// All the writes in the object's function, wherever they are.
    pub(super) fn writers(&mut self, sought: Sought) -> Vec<Write> {
        let usage = self.solver.linker.usage(sought.object);
        if usage.users().len() < WORTH_REMEMBERING {
            return self.search(sought);
        }
        // Of the calls that led here only the last can matter, by its arguments. So many reads share one search.
        let (family, function) = (self.family, sought.object.function);
        let call = self.context_of(sought.stack, function).call;
        let call = call.filter(|call| self.solver.linker.call(*call).is_some_and(|it| !it.args.is_empty()));
        let stack = call.map_or(Stack::EMPTY, |call| self.stacks.push(Stack::EMPTY, call, function, false));
        let shared = Sought { object: usage.canonical(), stack, ..sought };
        let searches = &self.solver.analyser.graph.searches;
        let Searched { mut writes, steps, is_cut } =
            self.solver.remembered(searches, (shared, family), |solver| {
                let mut slicer = Slicer::new(solver, family);
                Searched { writes: slicer.search(shared), steps: slicer.steps, is_cut: slicer.is_cut }
            });
        (self.steps, self.is_cut) = (MAX_STEPS_PER_NODE.min(self.steps + steps), self.is_cut || is_cut);
        for inflow in writes.iter_mut().flat_map(|write| &mut write.inflows) {
            if let Inflow::Value(cursor, ..) = inflow {
                cursor.stack = self.stacks.rebase(cursor.stack, stack, sought.stack);
            }
        }
        writes
    }

    fn search(&mut self, sought: Sought) -> Vec<Write> {
        let mut found = Found::default();
        self.find_writes(sought, &mut found);
        found.writes
    }

    pub(super) fn is_fresh(&mut self, site: Site) -> bool {
        match self.solver.linker.op(site) {
            Op::Object(_) => true,
            Op::Call(call) => {
                call.constructs || self.solver.meaning(site).is_some_and(|it| it.meaning == Meaning::Fresh)
            }
            _ => false,
        }
    }

    fn find_writes(&mut self, sought: Sought, found: &mut Found) {
        let Sought { object, path, .. } = sought;
        let usage = self.solver.linker.usage(object);
        let part = (usage.canonical().value, path);
        if found.visited.len() > 48 || found.visited.contains(&part) {
            return;
        }
        found.visited.push(part);
        let is_object = |value: &Value| usage.is(*value);
        for (user, seen) in usage.users().zip(1..) {
            if seen % USES_PER_STEP == 0 && !self.spend() {
                return;
            }
            match self.solver.linker.op(user) {
                Op::SetAttr(target, name, value) if is_object(target) => {
                    found.writes.extend(self.store(sought, user, Step::field(*name), None, *value))
                }
                Op::SetIndex(target, key, value) if is_object(target) => {
                    let step = self.key_step(sought, *key);
                    found.writes.extend(self.store(sought, user, step, Some(*key), *value));
                }
                Op::Attr(_, name) => self.find_writes_below(sought, user, Step::field(*name), found),
                Op::Index(target, key) if is_object(target) && !path.is_whole() => {
                    let step = self.key_step(sought, *key);
                    self.find_writes_below(sought, user, step, found);
                }
                Op::Phi(_) | Op::Binary(Operator::Or, ..)
                    if !matches!(self.solver.linker.op(object), Op::Const(_)) =>
                {
                    self.find_writes(Sought { object: user, is_certain: false, ..sought }, found);
                }
                Op::Super(_) => self.find_writes(Sought { object: user, ..sought }, found),
                Op::Call(call)
                    if call.receiver.iter().any(is_object) || call.values().any(|arg| is_object(&arg)) =>
                {
                    self.find_writes_by_call(sought, user, call, found);
                }
                _ => {}
            }
        }
    }

    fn key_step(&mut self, sought: Sought, key: Value) -> Step {
        self.solver.step(self.context_of(sought.stack, sought.object.function), key)
    }

    fn find_writes_below(&mut self, sought: Sought, part: Site, step: Step, found: &mut Found) {
        let is_wanted =
            !sought.path.is_whole() || matches!(self.solver.linker.op(sought.object), Op::Object(_));
        if let Some(path) = sought.path.within(step).filter(|_| is_wanted) {
            let is_certain = sought.is_certain && step != Step::ANY && sought.path.first() == Some(step);
            self.find_writes(Sought { object: part, path, is_certain, ..sought }, found);
        }
    }

    fn inflow(&mut self, sought: Sought, by: Site, value: Value, path: Path, guesses: Guesses) -> Inflow {
        Inflow::Value(self.solver.used_by(by, value, path, sought.stack), by, guesses)
    }

    fn store(
        &mut self,
        sought: Sought,
        by: Site,
        step: Step,
        key: Option<Value>,
        value: Value,
    ) -> Option<Write> {
        let wants_keys = sought.path.first().is_none_or(Step::is_keys);
        let parts = sought
            .path
            .within(step)
            .map(|rest| (value, rest))
            .into_iter()
            .chain(key.filter(|_| wants_keys).map(|key| (key, Path::WHOLE)));
        let guesses = Guesses::of_entry(sought.path, step);
        let inflows: SmallVec<_> =
            parts.map(|(value, path)| self.inflow(sought, by, value, path, guesses)).collect();
        let replaces = sought.is_certain && step != Step::ANY && sought.path.first() == Some(step);
        (!inflows.is_empty()).then_some(Write { by, inflows, replaces, edit: None })
    }

    fn find_writes_by_call(&mut self, sought: Sought, site: Site, call: &Call, found: &mut Found) {
        let usage = self.solver.linker.usage(sought.object);
        let is_object = |value: Value| usage.is(value);
        let by_reference = call.args.iter().any(|arg| arg.kind == ArgKind::Reference && is_object(arg.value));
        let topics = self.solver.topics(site.with(call.callee));
        let may_enter = sought.calls_left > 0
            && (by_reference
                || !sought.path.is_whole()
                || self.is_fresh(sought.object)
                || sought.calls_left < CALL_DEPTH);
        let may_select = topics.contains(Topics::MEANING) && !sought.path.is_whole();
        if !(topics.contains(Topics::MUTATION) || by_reference || may_enter || may_select) {
            return;
        }
        let targets = self.solver.linker.resolve(site.with(call.callee), Effort::LOCAL);
        let Some(invocation) = self.solver.invocation_of(site, targets) else { return };
        let mut write = Write { by: site, inflows: SmallVec::new(), replaces: false, edit: None };
        for fact in invocation.facts.iter().filter(|fact| !fact.slots.is_empty()) {
            let source = self.family.and_then(|family| source_for(fact, family));
            let fills = source.filter(|_| fact.operands(call).iter().any(|(target, _)| is_object(*target)));
            let fills = fills.filter(|source| self.solver.all_hold(site, &source.when));
            write.inflows.extend(fills.map(|source| Inflow::Source(source.kind, site)));
        }
        let functions = &invocation.callees.functions;
        match self.solver.meaning_of(site, &invocation) {
            Some(applied) if applied.operands.iter().take(1).flatten().any(|(it, _)| is_object(*it)) => {
                self.library_write(sought, &applied, &mut write, found)
            }
            None if by_reference
                && functions.is_empty()
                && write.inflows.is_empty()
                && !self.reads_the_outside(&invocation) =>
            {
                let others =
                    call.receiver.into_iter().chain(call.values()).filter(|value| !is_object(*value));
                let guesses = self.passing_on(site, &invocation, sought.path);
                write
                    .inflows
                    .extend(others.map(|other| self.inflow(sought, site, other, Path::WHOLE, guesses)));
            }
            _ => {}
        }
        for callee in functions.iter().filter(|_| may_enter && functions.len() <= MAX_CALLEES) {
            if sought.calls_left == 1
                && call.receiver.is_some_and(is_object)
                && !self.may_touch(*callee, sought.path)
            {
                continue;
            }
            for (index, param) in self.solver.linker.signature(*callee).params.iter().enumerate() {
                let passed = self.solver.linker.passed_to(site, *callee, index);
                if passed.iter().any(|(value, passing)| *passing == Passing::Whole && is_object(*value)) {
                    let inner = Sought {
                        object: callee.at(param.value),
                        calls_left: sought.calls_left - 1,
                        ..sought
                    };
                    let (writes, is_open) = self.writes_in_callee(inner, site);
                    write.replaces = sought.is_certain && !is_open && functions.len() == 1;
                    write.inflows.extend(writes.into_iter().flat_map(|write| write.inflows));
                }
            }
        }
        if !write.inflows.is_empty() || write.edit.is_some() {
            found.writes.push(write);
        }
    }

    /// Whether a method names the field that `path` starts with. The index tells without opening it.
    fn may_touch(&mut self, method: FunctionRef, path: Path) -> bool {
        let Some(name) = path.first().filter(|step| !step.is_element()).and_then(Step::name) else {
            return true;
        };
        let keys = [Role::Store.key(&name), Role::Mention.key(&name), Role::Store.key("[]")];
        keys.into_iter().any(|key| self.solver.linker.functions_with(method.file, key).any(|it| it == method))
    }

    fn library_write(&mut self, sought: Sought, applied: &Applied, write: &mut Write, found: &mut Found) {
        let (site, path) = (write.by, sought.path);
        let key = applied
            .value(1)
            .filter(|_| matches!(applied.meaning, Meaning::Store | Meaning::Element | Meaning::Remove));
        let step = key.map_or(Step::ANY, |key| self.key_step(sought, key));
        let inflow_path = match applied.meaning {
            Meaning::Element if !path.is_whole() => return self.find_writes_below(sought, site, step, found),
            Meaning::Store => {
                *write = applied
                    .value(2)
                    .and_then(|value| self.store(sought, site, step, key, value))
                    .unwrap_or(Write { by: site, inflows: SmallVec::new(), replaces: false, edit: None });
                None
            }
            Meaning::Remove => {
                write.edit = Some(Edit::Remove(step.as_position()));
                return;
            }
            Meaning::Append => {
                let values: Vec<_> = applied.values_from(1).collect();
                write.edit = values.first().filter(|_| values.len() == 1).map(|only| Edit::Append(*only));
                Some(if path.first().is_some_and(Step::is_element) { path.rest() } else { Path::WHOLE })
                    .filter(|_| !path.first().is_some_and(Step::is_keys))
            }
            Meaning::Merge => Some(path.reordered()),
            Meaning::Fill => Some(Path::WHOLE),
            Meaning::Overwrite => {
                (write.replaces, write.edit) = (sought.is_certain, applied.value(1).map(Edit::Append));
                Some(Path::WHOLE)
            }
            _ => return,
        };
        for value in applied.values_from(1).filter(|_| inflow_path.is_some()) {
            write.inflows.push(self.inflow(
                sought,
                site,
                value,
                inflow_path.unwrap_or_default(),
                Guesses::empty(),
            ));
        }
        // A builder returns itself.
        self.find_writes(Sought { object: site, ..sought }, found);
    }
}
