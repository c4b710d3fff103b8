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

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use self::stack::{Stack, Stacks};
use super::constants::Context;
use super::defence::Checked;
use super::doubt::Guesses;
use super::{Shared, Solver};
use crate::facts::Recorded;
use crate::facts::ir::{Point, Value};
use crate::facts::link::Site;
use crate::facts::path::{Path, Step};
use crate::finding::Family;
use crate::rules::format::SourceKind;

pub use self::extent::{Slice, Steps};

/// How deeply calls are entered. A deeper one is taken to pass on its operands.
const MAX_CALL_DEPTH: usize = 8;

/// How many callers, callees and writers are looked at for one value.
const MAX_STEPS_PER_NODE: usize = 250;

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

pub struct Edge {
    to: Cursor,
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
    nodes: Shared<(Cursor, Option<Family>), Recorded<Arc<Node>>>,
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
    /// Whether it leads to one value, and no container, that is kept where any function may find it.
    pub fn keeps_a_value(&self) -> bool {
        self.guesses.contains(Guesses::OWNER) && self.to.path.is_whole()
    }
}

impl Solver<'_, '_> {
    fn node(&mut self, cursor: Cursor, family: Option<Family>) -> Arc<Node> {
        let (analyser, graph) = (self.analyser, &self.analyser.graph);
        if let Some(known) = graph.nodes.get(&(cursor, family)) {
            return self.linker.replay(&known).clone();
        }
        let recorded = self.linker.record(|linker| {
            let mut slicer = Slicer {
                solver: &mut analyser.solver(linker),
                family,
                stacks: &graph.stacks,
                steps: 1,
                is_cut: false,
                edges: SmallVec::new(),
                leaf: None,
                seeks_structure: cursor.path.seeks_structure(),
            };
            slicer.expand(cursor);
            let (context, Slicer { leaf, edges, steps, is_cut, .. }) = (slicer.context(cursor), slicer);
            Arc::new(Node {
                cursor,
                context,
                leaf,
                edges: edges.into_boxed_slice(),
                checks: OnceLock::new(),
                steps,
                is_cut,
            })
        });
        let node = recorded.value.clone();
        graph.nodes.insert((cursor, family), recorded);
        node
    }

    /// A value as the operation `user` takes it, where a flow leaves their function.
    fn used_by(&mut self, user: Site, value: Value, path: Path, stack: Stack) -> Cursor {
        let at = self.linker.before(user);
        Cursor { site: user.with(value), path, at, exit: at, stack }
    }
}

impl Slicer<'_, '_, '_> {
    /// Takes a step, if any are left.
    fn spend(&mut self) -> bool {
        let has_any = self.steps < MAX_STEPS_PER_NODE;
        self.steps += usize::from(has_any);
        self.is_cut |= !has_any;
        has_any
    }

    fn context(&self, cursor: Cursor) -> Context {
        let frame = self.stacks.frame_of(cursor.stack, cursor.site.function);
        Context {
            function: cursor.site.function,
            call: frame.filter(|frame| !frame.is_callback).map(|frame| frame.call),
        }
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
        self.edges.push(Edge { to, via, guesses: Guesses::empty() });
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
