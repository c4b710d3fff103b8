//! The part of the graph that lies behind one sink, gathered breadth first.
//!
//! A node is taken once, so cycles reach a fixpoint. The limit counts what the nodes cost to work out, so the
//! slice is the same however many of them were known already.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::stack::Stack;
use super::{Cursor, Node, Via};
use crate::facts::file::{Param, ParamKind};
use crate::facts::link::Site;
use crate::facts::path::Path;
use crate::finding::Family;
use crate::rules::slot::Operand;
use crate::verify::Solver;
use crate::verify::anchor::Candidate;

/// A flow that needs more guesses than this about which object a field was written on is nearly always false.
const MAX_GUESSES: u8 = 2;

/// How large a slice may grow.
#[derive(Clone, Copy)]
pub struct Steps(usize);

impl Steps {
    /// For what an option of a call is set to.
    const GLANCE: Self = Self(100);
    pub const STANDARD: Self = Self(400);
    pub const DEEP: Self = Self(1200);
}

pub struct Slice {
    /// The sink's operands come first.
    pub nodes: Vec<Arc<Node>>,
    pub roots: usize,
    /// A limit left part of it unexplored.
    pub is_cut: bool,
    /// Where each edge of each node leads, in order.
    targets: Vec<Option<u32>>,
    /// Where each node's edges start among them.
    starts: Vec<usize>,
}

impl Slice {
    /// The nodes that a node is made of.
    pub fn edges(&self, node: usize) -> impl Iterator<Item = (usize, &Via)> {
        let edges = self.nodes[node].edges.iter().zip(&self.targets[self.starts[node]..]);
        edges.filter_map(|(edge, to)| {
            Some((to.map(|to| to as usize).filter(|to| *to < self.nodes.len())?, &edge.via))
        })
    }
}

impl Solver<'_, '_> {
    pub fn slice(&mut self, candidate: &Candidate, operands: &[Operand], steps: Steps) -> Slice {
        let (sink, stacks) = (candidate.sink, &self.analyser.graph.stacks);
        let callees = std::iter::once(sink).chain(candidate.calls.iter().copied());
        let frames: Vec<_> = candidate.calls.iter().zip(callees).collect();
        let stack = frames
            .iter()
            .rfold(Stack::EMPTY, |stack, (call, inner)| stacks.push(stack, **call, inner.function, false));
        let roots = if self.is_computed_write(candidate.family, sink) {
            let reads = self.reads_behind(sink).into_iter().map(|(read, key)| {
                let exit = self.linker.body(read.site.function).before(read.user);
                Cursor { exit, ..self.used_by(read.site, key, Path::WHOLE, stack) }
            });
            reads.collect()
        } else {
            self.roots(sink, operands, stack)
        };
        self.gather(roots, Some(candidate.family), candidate.forwards, steps)
    }

    /// The slice that tells which constants an operand may be.
    pub fn glance(&mut self, user: Site, operands: &[Operand]) -> Slice {
        let roots = self.roots(user, operands, Stack::EMPTY);
        self.gather(roots, None, None, Steps::GLANCE)
    }

    fn roots(&mut self, user: Site, operands: &[Operand], stack: Stack) -> IndexSet<Cursor, FxBuildHasher> {
        operands.iter().map(|(value, path)| self.used_by(user, *value, *path, stack)).collect()
    }

    /// Whether `site` is that parameter, or the remaining arguments that follow it.
    fn goes_with(&mut self, param: Site, site: Site) -> bool {
        let is_rest = |last: &Param| last.kind == ParamKind::Rest && last.value == site.value;
        site == param
            || site.function == param.function
                && self.linker.signature(site.function).params.last().is_some_and(is_rest)
    }

    /// `forwarded` is a wrapper's parameter, whose callers are candidates of their own.
    fn gather(
        &mut self,
        mut cursors: IndexSet<Cursor, FxBuildHasher>,
        family: Option<Family>,
        forwarded: Option<Site>,
        Steps(mut steps): Steps,
    ) -> Slice {
        let mut slice = Slice {
            nodes: Vec::new(),
            roots: cursors.len(),
            is_cut: false,
            targets: Vec::new(),
            starts: Vec::new(),
        };
        let mut guesses = vec![0; cursors.len()];
        while let Some(&cursor) = cursors.get_index(slice.nodes.len()).filter(|_| steps > 0) {
            let node = self.node(cursor, family);
            steps = steps.saturating_sub(node.steps);
            let is_forwarded = forwarded.is_some_and(|param| self.goes_with(param, cursor.site));
            let is_judged_apart = |via: &Via| {
                is_forwarded && matches!(via, Via::Argument(call) if call.function != cursor.site.function)
            };
            slice.starts.push(slice.targets.len());
            for edge in &node.edges {
                let after = guesses[slice.nodes.len()] + u8::from(edge.is_guess);
                slice.is_cut |= after > MAX_GUESSES;
                let is_taken = after <= MAX_GUESSES && !is_judged_apart(&edge.via);
                slice.targets.push(is_taken.then(|| cursors.insert_full(edge.to).0 as u32));
                guesses.resize(cursors.len(), after);
            }
            slice.is_cut |= node.is_cut;
            slice.nodes.push(node);
        }
        slice.is_cut |= slice.nodes.len() < cursors.len();
        slice.roots = slice.roots.min(slice.nodes.len());
        slice
    }
}
