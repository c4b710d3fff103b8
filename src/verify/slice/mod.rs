//! The solver: a graph of every value that can flow into a sink, built backward, breadth first.
//!
//! It is sensitive to flow, fields and call context. A node is visited once, so cycles reach a fixpoint, and the
//! limits count steps, so the result is the same however much the linker has memoised.

mod calls;
mod heap;
mod leaves;
mod parameters;
mod stack;
mod values;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use self::stack::{Stack, Stacks};
use super::Solver;
use super::anchor::Candidate;
use super::constants::Context;
use crate::facts::ir::{Point, Value};
use crate::facts::link::Site;
use crate::facts::path::{Path, Step};
use crate::finding::Family;
use crate::rules::format::SourceKind;
use crate::rules::slot::Operand;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    steps: usize,
    /// How deeply calls are entered. A deeper one is taken to pass on its operands.
    calls: u8,
}

impl Limits {
    /// For what an option of a call is set to.
    pub const GLANCE: Self = Self { steps: 150, calls: 3 };
    pub const STANDARD: Self = Self { steps: 1500, calls: 6 };
    pub const DEEP: Self = Self { steps: 5000, calls: 10 };
}

/// A part of a value, as it is at one time, under one chain of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub site: Site,
    pub path: Path,
    /// Where it is read.
    pub at: Point,
    /// Where the flow leaves the function. A check on the way there counts too.
    pub exit: Point,
    stack: Stack,
}

pub struct Node {
    pub cursor: Cursor,
    pub context: Context,
    pub leaf: Option<Leaf>,
    /// To the values that it is made of.
    pub edges: SmallVec<[Edge; 1]>,
}

/// Why the search ends at a value. A node with a leaf may have edges too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Constant,
    Typed,
    Sanitised,
    /// It comes from somewhere that the program does not show.
    Open,
    /// Untrusted input, which the call at the site writes or the value itself is.
    Source(SourceKind, Site),
}

pub struct Edge {
    pub to: usize,
    pub via: Via,
}

#[derive(Clone, Debug)]
pub enum Via {
    Copy,
    /// Part of a string, after these values.
    After(Box<[Value]>),
    /// Put in place of one of a template's fields.
    Placeholder {
        template: Value,
        field: Step,
    },
    /// An operand of the library call at the node, at this place among those that its meaning names.
    Operand(usize),
    /// Passed by a call.
    Argument(Site),
    /// Given back by a return.
    Result(Site),
    /// Written by a store or a call, after these values.
    Write(Site, Box<[Value]>),
}

pub struct Slice {
    /// The sink's operands come first.
    pub nodes: Vec<Node>,
    pub roots: usize,
    /// A limit left part of it unexplored.
    pub is_cut: bool,
}

struct Slicer<'s, 'a, 'p> {
    solver: &'s mut Solver<'a, 'p>,
    /// Absent when the question is what constants a value may be.
    family: Option<Family>,
    limits: Limits,
    cursors: IndexSet<Cursor, FxBuildHasher>,
    stacks: Stacks,
    steps: usize,
    is_cut: bool,
    /// A wrapper's parameter, whose callers are candidates of their own.
    judged_at_callers: Option<Site>,
    /// Of the node being expanded.
    edges: SmallVec<[Edge; 1]>,
    leaf: Option<Leaf>,
    seeks_structure: bool,
}

impl Solver<'_, '_> {
    pub fn slice(&mut self, candidate: &Candidate, operands: &[Operand], limits: Limits) -> Slice {
        let mut slicer = Slicer::new(self, candidate.family.needs_flow().then_some(candidate.family), limits);
        slicer.judged_at_callers = candidate.forwards;
        let callees = std::iter::once(candidate.sink).chain(candidate.calls.iter().copied());
        let frames: Vec<_> = candidate.calls.iter().zip(callees).collect();
        let stack = frames.iter().rev().fold(Stack::EMPTY, |stack, (call, inner)| {
            slicer.stacks.push(stack, **call, inner.function, false)
        });
        if !slicer.solver.is_computed_write(candidate.family, candidate.sink) {
            return slicer.run(candidate.sink, operands, stack);
        }
        for (read, key) in slicer.solver.reads_behind(candidate.sink) {
            let exit = slicer.solver.linker.body(read.site.function).before(read.user);
            let root = slicer.used_by(read.site, key, Path::WHOLE, stack);
            slicer.cursors.insert(Cursor { exit, ..root });
        }
        slicer.run(candidate.sink, &[], stack)
    }

    /// The slice that tells which constants an operand may be.
    pub fn glance(&mut self, user: Site, operands: &[Operand]) -> Slice {
        Slicer::new(self, None, Limits::GLANCE).run(user, operands, Stack::EMPTY)
    }
}

impl<'s, 'a, 'p> Slicer<'s, 'a, 'p> {
    fn new(solver: &'s mut Solver<'a, 'p>, family: Option<Family>, limits: Limits) -> Self {
        let (cursors, stacks, edges) = Default::default();
        Self {
            solver,
            family,
            limits,
            cursors,
            stacks,
            steps: 0,
            is_cut: false,
            judged_at_callers: None,
            edges,
            leaf: None,
            seeks_structure: false,
        }
    }

    fn run(mut self, user: Site, operands: &[Operand], stack: Stack) -> Slice {
        for (value, path) in operands {
            let root = self.used_by(user, *value, *path, stack);
            self.cursors.insert(root);
        }
        let (roots, mut nodes) = (self.cursors.len(), Vec::new());
        while let Some(&cursor) = self.cursors.get_index(nodes.len()) {
            if self.spend() {
                self.seeks_structure = cursor.path.seeks_structure();
                self.expand(cursor);
            }
            let (context, edges) = (self.context(cursor), std::mem::take(&mut self.edges));
            nodes.push(Node { cursor, context, leaf: self.leaf.take(), edges });
        }
        Slice { nodes, roots, is_cut: self.is_cut }
    }

    /// Takes a step, if any are left.
    fn spend(&mut self) -> bool {
        self.steps += 1;
        self.is_cut |= self.steps > self.limits.steps;
        self.steps <= self.limits.steps
    }

    fn context(&self, cursor: Cursor) -> Context {
        let frame = self.stacks.frame_of(cursor.stack, cursor.site.function);
        Context {
            function: cursor.site.function,
            call: frame.filter(|frame| !frame.is_callback).map(|frame| frame.call),
        }
    }

    /// A value as the operation `user` takes it, where a flow leaves their function.
    fn used_by(&mut self, user: Site, value: Value, path: Path, stack: Stack) -> Cursor {
        let at = self.solver.linker.body(user.function).before(user.value);
        Cursor { site: user.with(value), path, at, exit: at, stack }
    }

    /// An operand of the operation at `from`.
    fn operand(&mut self, from: Cursor, value: Value, path: Path) -> Cursor {
        let at = self.solver.linker.body(from.site.function).before(from.site.value);
        Cursor { site: from.site.with(value), path, at, ..from }
    }

    fn link(&mut self, to: Cursor, via: Via) {
        // Input keeps its structure only while it is copied. Anything else that is made of it is text.
        if self.seeks_structure && !to.path.seeks_structure() {
            return self.end(Leaf::Typed);
        }
        let (to, _) = self.cursors.insert_full(to);
        self.edges.push(Edge { to, via });
    }

    fn follow(&mut self, from: Cursor, value: Value, path: Path, via: Via) {
        let to = self.operand(from, value, path);
        self.link(to, via);
    }

    /// Goes to a value that is defined far away, and may have been written at any time since.
    fn jump(&mut self, site: Site, path: Path) {
        let exit = self.solver.linker.body(site.function).after(site.value);
        self.link(Cursor { site, path, at: Point::ANYWHERE, exit, stack: Stack::EMPTY }, Via::Copy);
    }

    /// A source outranks every other end.
    fn end(&mut self, leaf: Leaf) {
        if !matches!(self.leaf, Some(Leaf::Source(..))) {
            self.leaf = Some(leaf);
        }
    }
}
