//! The solver: one graph of which values flow into which, built backward from the sinks as it is needed.
//!
//! It is sensitive to flow, fields and call context. Each node is worked out once for all sinks and passes, as a
//! pure function of its cursor. A sink's [`Slice`] is the part of the graph behind it.

mod calls;
mod extent;
mod fields;
mod heap;
mod leaves;
mod parameters;
mod stack;
mod values;
mod writers;

use std::sync::OnceLock;

use smallvec::SmallVec;

use self::stack::{Stack, Stacks};
use self::writers::{Searched, Sought};
use super::constants::Context;
use super::defence::Checked;
use super::doubt::Guesses;
use super::{Shared, Solver};
use crate::facts::Recorded;
use crate::facts::ir::{Point, Value};
use crate::facts::link::{FunctionRef, Site};
use crate::facts::path::{Path, Step};
use crate::finding::Family;
use crate::rules::format::SourceKind;

pub use self::extent::{Slice, Steps};

/// How deeply calls are entered. A deeper one is taken to pass on its operands.
const MAX_CALL_DEPTH: usize = 8;

/// How many callers, callees and writers are looked at for one value, and how many values it may be made of.
const MAX_STEPS_PER_NODE: usize = 250;

const EDGES_PER_STEP: usize = 16;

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
    pub edges: Box<[Edge]>,
    /// What the checks around it prove, and which says so. Worked out when a pass first asks.
    pub checks: OnceLock<Box<Recorded<Checked>>>,
    /// What it costs a slice to include it, whether or not it was known already.
    steps: usize,
    is_cut: bool,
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

/// A cursor and a family. The number depends on which thread came first, so nothing is ordered by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NodeId(u32);

pub struct Edge {
    to: NodeId,
    is_to_whole: bool,
    pub via: Via,
    pub guesses: Guesses,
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
    /// Given to a callback by a call of a library.
    Callback(Site),
    /// Given back by a return.
    Result(Site),
    /// Written by a store or a call, after these values.
    Write(Site, Box<[Value]>),
}

#[derive(Default)]
pub struct Graph {
    ids: Shared<(Cursor, Option<Family>), NodeId>,
    /// Each cursor that an edge leads to, and its node once a slice has taken that in.
    slots: boxcar::Vec<(Cursor, OnceLock<Box<Recorded<Node>>>)>,
    searches: Shared<(Sought, Option<Family>), Recorded<Searched>>,
    stacks: Stacks,
}

/// Works out one node.
struct Slicer<'s, 'a, 'p> {
    solver: &'s mut Solver<'a, 'p>,
    /// Absent when the question is what constants a value may be.
    family: Option<Family>,
    stacks: &'p Stacks,
    steps: usize,
    is_cut: bool,
    edges: SmallVec<[Edge; 2]>,
    leaf: Option<Leaf>,
    seeks_structure: bool,
}

impl Edge {
    fn is_result(&self) -> bool {
        matches!(self.via, Via::Result(_))
    }

    /// Whether it leads to one value, and no container, that is kept where any function may find it.
    pub fn keeps_a_value(&self) -> bool {
        self.guesses.contains(Guesses::OWNER) && self.is_to_whole
    }
}

impl Graph {
    fn id(&self, cursor: Cursor, family: Option<Family>) -> NodeId {
        *self
            .ids
            .entry((cursor, family))
            .or_insert_with(|| NodeId(self.slots.push((cursor, OnceLock::new())) as u32))
    }
}

impl<'p> Solver<'_, 'p> {
    fn node(&mut self, NodeId(id): NodeId, family: Option<Family>) -> &'p Node {
        let (cursor, known) = &self.analyser.graph.slots[id as usize];
        if known.get().is_none() {
            _ = known.set(Box::new(self.record(|solver| Slicer::new(solver, family).into_node(*cursor))));
        }
        self.linker.replay(known.get().expect("it has been set"))
    }

    /// A value as the operation `user` takes it, where a flow leaves their function.
    fn used_by(&mut self, user: Site, value: Value, path: Path, stack: Stack) -> Cursor {
        let at = self.linker.before(user);
        Cursor { site: user.with(value), path, at, exit: at, stack }
    }
}

impl<'s, 'a, 'p> Slicer<'s, 'a, 'p> {
    fn new(solver: &'s mut Solver<'a, 'p>, family: Option<Family>) -> Self {
        let (stacks, edges) = (&solver.analyser.graph.stacks, SmallVec::new());
        Self { solver, family, stacks, steps: 0, is_cut: false, edges, leaf: None, seeks_structure: false }
    }

    fn into_node(mut self, cursor: Cursor) -> Node {
        (self.steps, self.seeks_structure) = (1, cursor.path.seeks_structure());
        self.expand(cursor);
        let (context, Self { leaf, edges, steps, is_cut, .. }) = (self.context(cursor), self);
        let steps = steps + edges.len() / EDGES_PER_STEP;
        Node {
            cursor,
            context,
            leaf,
            edges: edges.into_boxed_slice(),
            checks: OnceLock::new(),
            steps,
            is_cut,
        }
    }

    /// Takes a step, if any are left.
    fn spend(&mut self) -> bool {
        let has_any = self.steps < MAX_STEPS_PER_NODE;
        self.steps += usize::from(has_any);
        self.is_cut |= !has_any;
        has_any
    }

    fn context(&self, cursor: Cursor) -> Context {
        self.context_of(cursor.stack, cursor.site.function)
    }

    fn context_of(&self, stack: Stack, function: FunctionRef) -> Context {
        let frame = self.stacks.frame_of(stack, function).filter(|frame| !frame.is_callback);
        Context { function, call: frame.map(|frame| frame.call) }
    }

    /// An operand of the operation at `from`.
    fn operand(&mut self, from: Cursor, value: Value, path: Path) -> Cursor {
        let at = self.solver.linker.before(from.site);
        Cursor { site: from.site.with(value), path, at, ..from }
    }

    fn link(&mut self, to: Cursor, via: Via) {
        // Input keeps its structure only while it is copied. Anything else that is made of it is text.
        if self.seeks_structure && !to.path.seeks_structure() {
            return self.end(Leaf::Typed);
        }
        if self.is_full() {
            return;
        }
        let (to, is_to_whole) = (self.solver.analyser.graph.id(to, self.family), to.path.is_whole());
        self.edges.push(Edge { to, is_to_whole, via, guesses: Guesses::empty() });
    }

    /// Whether there is no room for the edge that the caller has in hand.
    fn is_full(&mut self) -> bool {
        let is_full = self.edges.len() >= MAX_STEPS_PER_NODE;
        self.is_cut |= is_full;
        is_full
    }

    /// Marks the edges that `follow` adds.
    fn guessing(&mut self, guesses: Guesses, follow: impl FnOnce(&mut Self)) {
        let earlier = self.edges.len();
        follow(self);
        self.edges[earlier..].iter_mut().for_each(|edge| edge.guesses |= guesses);
    }

    fn follow(&mut self, from: Cursor, value: Value, path: Path, via: Via) {
        let to = self.operand(from, value, path);
        self.link(to, via);
    }

    /// Goes to a value that is defined far away, and may have been written at any time since.
    fn jump(&mut self, site: Site, path: Path) {
        let exit = self.solver.linker.after(site);
        self.link(Cursor { site, path, at: Point::ANYWHERE, exit, stack: Stack::EMPTY }, Via::Copy);
    }

    /// A source outranks every other end.
    fn end(&mut self, leaf: Leaf) {
        if !matches!(self.leaf, Some(Leaf::Source(..))) {
            self.leaf = Some(leaf);
        }
    }
}
