//! Which of the writes to an object a read can see, and the edges to what they wrote.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::writers::{CALL_DEPTH, Edit, Inflow, Sought, Write};
use super::{Cursor, Leaf, MAX_STEPS_PER_NODE, Slicer, Via};
use crate::facts::ir::{Call, FunctionId, Op, Point, Value};
use crate::facts::link::Site;
use crate::facts::path::Step;
use crate::facts::shape::visible;
use crate::verify::doubt::Guesses;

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
            let readers = self.solver.linker.readers(site.function.file, variable);
            let mut readers = readers.iter().copied().dedup_by(|one, other| one.function == other.function);
            sites.extend(readers.by_ref().take(MAX_STEPS_PER_NODE));
            self.is_cut |= readers.next().is_some();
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
                    Inflow::Value(..) if self.is_full() => {}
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
        let mut writes = self.writers(sought);
        if writes.is_empty() {
            return (writes, true);
        }
        let context = self.context_of(sought.stack, sought.object.function);
        let (blocks, live) =
            (self.solver.linker.blocks(sought.object.function), self.solver.liveness(context));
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
}
