//! What is written into an object after it is made: by stores, by libraries, by callees and by closures.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::calls::MAX_CALLEES;
use super::leaves::source_for;
use super::stack::Stack;
use super::{Cursor, Leaf, Slicer, Via};
use crate::facts::file::Role;
use crate::facts::ir::{ArgKind, Call, FunctionId, Op, Operator, Point, Value};
use crate::facts::link::{Effort, FunctionRef, Passing, Site};
use crate::facts::path::{Path, Step};
use crate::facts::shape::visible;
use crate::rules::format::SourceKind;
use crate::rules::{Applied, Meaning, Topics};
use crate::verify::constants::Context;
use crate::verify::doubt::Guesses;

/// Through how many calls an object is followed to find who writes it.
pub(super) const CALL_DEPTH: u8 = 2;

/// Looking at so many of an object's uses costs one step.
const USES_PER_STEP: usize = 16;

/// The part of an object whose writers are sought.
#[derive(Clone, Copy)]
pub(super) struct Sought {
    pub object: Site,
    pub path: Path,
    pub stack: Stack,
    /// It is certainly the object that is read, so a store can hide an earlier one.
    pub is_certain: bool,
    pub calls_left: u8,
}

/// One operation that writes the part sought.
pub(super) struct Write {
    pub by: Site,
    inflows: SmallVec<[Inflow; 1]>,
    replaces: bool,
    /// It adds to the end of a list or string, or removes the element at a position.
    edit: Option<Edit>,
}

#[derive(Clone, Copy)]
enum Edit {
    Append(Value),
    Remove(Option<usize>),
}

enum Inflow {
    Value(Cursor, Site, Guesses),
    Source(SourceKind, Site),
}

#[derive(Default)]
struct Found {
    writes: Vec<Write>,
    visited: FxHashSet<(Value, Path)>,
}

impl Slicer<'_, '_, '_> {
    /// Follows the writes that the cursor can see. False if they hide what the object was made with.
    pub(super) fn follow_writes(&mut self, cursor: Cursor) -> bool {
        let Cursor { site, path, stack, at, .. } = cursor;
        let is_this = self
            .solver
            .linker
            .signature(site.function)
            .receiver()
            .is_some_and(|this| this.value == site.value);
        let is_immutable = matches!(self.solver.linker.op(site), Op::Concat(_) | Op::Not(_) | Op::Import(_));
        if path.is_whole() && (is_this || is_immutable) {
            return true;
        }
        let sought = Sought {
            object: site,
            path,
            stack,
            is_certain: true,
            calls_left: CALL_DEPTH - u8::from(is_this),
        };
        let (writes, is_open) = self.writes_before(sought, &[at]);
        let exit = Some(cursor.exit).filter(|_| at != Point::ANYWHERE);
        self.link_writes(writes, Some(site), exit);
        if is_open {
            for reader in
                self.with_readers(site).into_iter().skip(1).filter(|reader| reader.function != site.function)
            {
                let (writes, _) = self
                    .writes_before(Sought { object: reader, calls_left: 1, ..sought }, &[Point::ANYWHERE]);
                if site.function.function == FunctionId::TOP_LEVEL {
                    self.link_distant_writes(writes);
                } else {
                    self.link_writes(writes, None, None);
                }
            }
        }
        is_open
    }

    /// A value, then one read in each closure that shares a variable holding it.
    pub(super) fn with_readers(&mut self, site: Site) -> SmallVec<[Site; 1]> {
        let mut sites = SmallVec::from_slice(&[site]);
        for variable in self.solver.linker.usage(site).variables() {
            let mut readers = self.solver.linker.readers(site.function.file, variable);
            readers.dedup_by_key(|reader| reader.function);
            sites.extend(readers);
        }
        sites
    }

    /// `object` is what a string is being built in, if it is in the node's own function.
    pub(super) fn link_writes(&mut self, writes: Vec<Write>, object: Option<Site>, exit: Option<Point>) {
        let made_with =
            object.and_then(|object| self.solver.linker.call(object)).into_iter().flat_map(Call::positional);
        let mut earlier: Vec<_> = made_with.collect();
        for write in writes {
            for inflow in write.inflows {
                match inflow {
                    Inflow::Source(kind, site) => self.end(Leaf::Source(kind, site)),
                    Inflow::Value(cursor, by, guesses) => {
                        let is_here = by == write.by && object.is_some();
                        let before = if is_here && write.edit.is_some() {
                            earlier.as_slice().into()
                        } else {
                            Box::default()
                        };
                        let to = Cursor { exit: exit.filter(|_| is_here).unwrap_or(cursor.exit), ..cursor };
                        self.guessing(guesses, |slicer| slicer.link(to, Via::Write(by, before)));
                    }
                }
            }
            if let Some(Edit::Append(value)) = write.edit {
                earlier.push(value);
            }
        }
    }

    /// For writes to an object that outlives the call, and so may have been made for another request.
    pub(super) fn link_distant_writes(&mut self, writes: Vec<Write>) {
        let earlier = self.edges.len();
        self.link_writes(writes, None, None);
        for edge in &mut self.edges[earlier..] {
            let is_keyed = matches!(edge.via, Via::Write(by, _) if self.solver.is_keyed_store(by));
            edge.guesses |= Guesses::OWNER | (Guesses::KEY | Guesses::REGISTRY).when(is_keyed);
        }
    }

    /// The writes that can be seen from any of `points`, in order, and whether some path meets none that replaces.
    pub(super) fn writes_before(&mut self, sought: Sought, points: &[Point]) -> (Vec<Write>, bool) {
        let mut found = Found::default();
        self.find_writes(sought, &mut found);
        if found.writes.is_empty() {
            return (Vec::new(), true);
        }
        let context = self.context(Cursor {
            site: sought.object,
            path: sought.path,
            at: Point::ANYWHERE,
            exit: Point::ANYWHERE,
            stack: sought.stack,
        });
        let (blocks, live) =
            (self.solver.linker.blocks(sought.object.function), self.solver.liveness(context));
        let mut writes = found.writes;
        writes.retain(|write| live.runs(self.solver.linker.home(write.by)));
        writes.sort_by_key(|write| write.by);
        let (mut seen, mut is_open) = (FxHashSet::default(), false);
        for point in points {
            let effects = writes.iter().map(|write| (self.solver.linker.after(write.by), write));
            let (visible, reaches_entry) = visible(blocks, *point, effects, |write| write.replaces);
            seen.extend(visible.iter().map(|write| write.by));
            is_open |= reaches_entry;
        }
        writes.retain(|write| seen.contains(&write.by));
        self.keep_only_the_element_read(sought, &mut writes);
        (writes, is_open)
    }

    /// Where an empty list is edited in one straight run, each position holds one known element.
    fn keep_only_the_element_read(&mut self, sought: Sought, writes: &mut Vec<Write>) {
        let Some(wanted) = sought.path.first().and_then(Step::as_position) else { return };
        let body = self.solver.linker.body(sought.object.function);
        let starts_empty = match body.op(sought.object.value) {
            Op::Object(entries) => entries.is_empty(),
            Op::Call(call) => call.args.is_empty() && self.is_fresh(sought.object),
            _ => false,
        };
        let follows = |earlier: Value, later: Value| {
            let only_entry = |block: &_| {
                Some(body.block(*block))
                    .filter(|it| it.guard.is_none() && it.predecessors.len() == 1)
                    .map(|it| it.predecessors[0])
            };
            std::iter::successors(Some(body.home(later)), only_entry).any(|block| block == body.home(earlier))
        };
        let mut list = Vec::new();
        for write in writes.iter() {
            match write.edit.filter(|_| starts_empty && follows(sought.object.value, write.by.value)) {
                Some(Edit::Append(_)) => list.push(write.by),
                Some(Edit::Remove(Some(position))) if position < list.len() => _ = list.remove(position),
                // Whatever happens later, the first element stays first until something is removed.
                None if starts_empty
                    && wanted < list.len()
                    && writes.iter().all(|it| matches!(it.edit, Some(Edit::Append(_)))) =>
                {
                    break;
                }
                _ => return,
            }
        }
        writes.retain(|write| list.get(wanted) == Some(&write.by));
    }

    fn is_fresh(&mut self, site: Site) -> bool {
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
        if found.visited.len() > 48 || !found.visited.insert((usage.canonical().value, path)) {
            return;
        }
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
        let frame =
            self.stacks.frame_of(sought.stack, sought.object.function).filter(|frame| !frame.is_callback);
        self.solver
            .step(Context { function: sought.object.function, call: frame.map(|frame| frame.call) }, key)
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

    pub(super) fn writes_in_callee(&mut self, sought: Sought, call: Site) -> (Vec<Write>, bool) {
        if !self.spend() {
            return (Vec::new(), true);
        }
        let callee = sought.object.function;
        let (function, stack) =
            (self.solver.linker.function(callee), self.stacks.push(sought.stack, call, callee, false));
        let exits: Vec<_> =
            function.shape().returns.iter().map(|exit| function.body().before(*exit)).collect();
        let (mut writes, is_open) = self.writes_before(Sought { stack, is_certain: true, ..sought }, &exits);
        for reader in self.with_readers(sought.object).into_iter().skip(1) {
            writes.extend(
                self.writes_before(
                    Sought { object: reader, stack, calls_left: 0, ..sought },
                    &[Point::ANYWHERE],
                )
                .0,
            );
        }
        (writes, is_open || exits.is_empty())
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
