//! The part of the graph that lies behind one sink, gathered from the least doubtful flows outward.
//!
//! A node is taken once, so cycles reach a fixpoint. The limit counts what the nodes cost to work out, so the
//! slice is the same however many of them were known already.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::stack::Stack;
use super::{Cursor, Edge, Leaf, Node, NodeId, Via};
use crate::facts::file::{Param, ParamKind};
use crate::facts::link::Site;
use crate::facts::path::Path;
use crate::finding::Family;
use crate::rules::slot::Operand;
use crate::verify::Solver;
use crate::verify::anchor::Candidate;
use crate::verify::doubt::{Doubt, Guesses};

/// How large a slice may grow.
#[derive(Clone, Copy)]
pub struct Steps(usize);

impl Steps {
    /// For what an option of a call is set to.
    const GLANCE: Self = Self(100);
    pub const STANDARD: Self = Self(400);
    pub const DEEP: Self = Self(1200);
}

pub struct Slice<'p> {
    /// The sink's operands come first.
    pub nodes: Vec<&'p Node>,
    pub roots: usize,
    /// A limit left part of it unexplored.
    pub is_cut: bool,
    /// That limit was the number of steps.
    pub ran_out: bool,
    /// Where each edge of each node leads, in order.
    targets: Vec<Option<usize>>,
    /// Where each node's edges start among them.
    starts: Vec<usize>,
    /// Whether each node is what some function returns.
    is_returned: Vec<bool>,
}

impl Slice<'_> {
    /// The nodes that a node is made of.
    pub fn edges(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        let edges = self.nodes[node].edges.iter().zip(&self.targets[self.starts[node]..]);
        edges.filter_map(|(edge, to)| Some(((*to)?, edge)))
    }

    /// What a flow must assume where the node is one of several values, of which some are sanitised.
    pub fn signs_of_sanitising(&self, node: usize) -> Guesses {
        let is_mixed = self.edges(node).nth(1).is_some() && self.may_be_sanitised(node, 4);
        let is_helper =
            is_mixed && (self.nodes[node].edges.iter().all(Edge::is_result) || self.is_returned[node]);
        (Guesses::BYPASS | Guesses::ESCAPER.when(is_helper)).when(is_mixed)
    }

    fn may_be_sanitised(&self, node: usize, depth: u8) -> bool {
        let is_same_value = |edge: &Edge| {
            matches!(edge.via, Via::Copy | Via::Result(_) | Via::Operand(0))
                && !edge.guesses.contains(Guesses::PART)
        };
        self.nodes[node].leaf == Some(Leaf::Sanitised)
            || depth > 0
                && self
                    .edges(node)
                    .any(|(to, edge)| is_same_value(edge) && self.may_be_sanitised(to, depth - 1))
    }
}

impl<'p> Solver<'_, 'p> {
    pub fn slice(&mut self, candidate: &Candidate, operands: &[Operand], steps: Steps) -> Slice<'p> {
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
        self.gather(roots, Some(candidate.family), candidate.forwards, steps, |_, _| false)
    }

    /// The slice that tells which constants an operand may be, up to the first node that `is_enough`.
    pub fn glance(
        &mut self,
        user: Site,
        operands: &[Operand],
        is_enough: impl FnMut(&mut Self, &Node) -> bool,
    ) -> Slice<'p> {
        let roots = self.roots(user, operands, Stack::EMPTY);
        self.gather(roots, None, None, Steps::GLANCE, is_enough)
    }

    fn roots(&mut self, user: Site, operands: &[Operand], stack: Stack) -> Vec<Cursor> {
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
        roots: Vec<Cursor>,
        family: Option<Family>,
        forwarded: Option<Site>,
        Steps(mut steps): Steps,
        mut is_enough: impl FnMut(&mut Self, &Node) -> bool,
    ) -> Slice<'p> {
        let mut slice = Slice {
            nodes: Vec::new(),
            roots: 0,
            is_cut: false,
            ran_out: false,
            targets: Vec::new(),
            starts: Vec::new(),
            is_returned: Vec::new(),
        };
        let ids = roots.into_iter().map(|root| self.analyser.graph.id(root, family));
        let mut ids: IndexSet<NodeId, FxBuildHasher> = ids.collect();
        let roots = ids.len();
        let mut pending: BinaryHeap<_> =
            (0..roots).map(|root| Reverse((Doubt::at_sink(family), root))).collect();
        let mut taken_as = vec![None; roots];
        while let Some(Reverse((doubt, next))) = pending.pop() {
            if taken_as[next].is_some() {
                continue;
            } else if steps == 0 || doubt.is_too_much() {
                (slice.is_cut, slice.ran_out) = (true, !doubt.is_too_much());
                break;
            }
            let node @ Node { cursor, .. } = self.node(ids[next], family);
            steps = steps.saturating_sub(node.steps);
            let is_forwarded = forwarded.is_some_and(|param| self.goes_with(param, cursor.site));
            let is_judged_apart = |via: &Via| {
                is_forwarded && matches!(via, Via::Argument(call) if call.function != cursor.site.function)
            };
            slice.starts.push(slice.targets.len());
            for edge in &node.edges {
                let to = (!is_judged_apart(&edge.via)).then(|| ids.insert_full(edge.to).0);
                pending.extend(to.map(|to| Reverse((doubt.after(edge.guesses), to))));
                slice.targets.push(to);
            }
            taken_as.resize(ids.len(), None);
            taken_as[next] = Some(slice.nodes.len());
            slice.roots += usize::from(next < roots);
            slice.is_cut |= node.is_cut;
            slice.nodes.push(node);
            if is_enough(self, node) {
                break;
            }
        }
        slice.is_returned.resize(slice.nodes.len(), false);
        for (to, edge) in slice.targets.iter_mut().zip(slice.nodes.iter().flat_map(|node| &node.edges)) {
            *to = to.and_then(|id| taken_as[id]);
            to.inspect(|node| slice.is_returned[*node] |= edge.is_result());
        }
        slice
    }
}
