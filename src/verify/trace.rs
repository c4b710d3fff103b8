//! Walks a slice from the sink to the leaves that a pass asks about, and tells the way as hops.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Solver;
use super::defence::{Checked, Known, Proof};
use super::slice::{Cursor, Leaf, Node, Slice, Via};
use crate::facts::link::Site;
use crate::finding::{Family, Hop};

/// How many different proofs, on average, a walk may bring to each node.
const PROOFS_PER_NODE: usize = 6;

/// How many calls, returns and stores a flow may cross in a slice that was cut short.
const MAX_CROSSINGS: usize = 9;

/// Which flows a walk is after.
#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub family: Family,
    pub wants: &'q dyn Fn(Leaf) -> bool,
    /// A flow ends where the project's own checks or escaping make it harmless.
    pub heeds_defences: bool,
    pub is_one_enough: bool,
}

pub struct Walk<'s> {
    slice: &'s Slice,
    /// Each node with what is known on arriving, and the state and edge that led there.
    states: IndexMap<(usize, Proof), Option<(usize, &'s Via)>, FxBuildHasher>,
    /// The states at wanted leaves, nearest first.
    pub arrivals: Vec<usize>,
    /// The first defence that ended a flow.
    pub defence: Option<Site>,
    pub is_cut: bool,
}

impl Walk<'_> {
    /// The leaf of an arrival, where it is, and what was known on the way.
    pub fn end(&self, arrival: usize) -> (Option<Leaf>, Site, Proof) {
        let (&(node, proof), _) = self.states.get_index(arrival).expect("arrivals are states");
        let node = &self.slice.nodes[node];
        let site = if let Some(Leaf::Source(_, site)) = node.leaf { site } else { node.cursor.site };
        (node.leaf, site, proof)
    }

    /// Where there was too much to search, some long way to a source nearly always turns up, and is false.
    fn is_far_fetched(&self, state: usize) -> bool {
        let steps = std::iter::successors(self.states[state], |(state, _)| self.states[*state]);
        let crossings =
            steps.filter(|(_, via)| matches!(via, Via::Argument(_) | Via::Result(_) | Via::Write(..)));
        self.slice.is_cut && crossings.count() > MAX_CROSSINGS
    }

    /// Whether the origin is taken apart on its way: into elements, keys or pieces of text.
    pub fn takes_apart(&self, arrival: usize) -> bool {
        let mut steps = std::iter::successors(self.states[arrival], |(state, _)| self.states[*state]);
        let reads_a_part = |state: usize| {
            let node = self.states.get_index(state).map(|((node, _), _)| &self.slice.nodes[*node]);
            node.and_then(|node| node.cursor.path.first())
                .is_some_and(|step| step.is_element() || step.is_keys())
        };
        reads_a_part(arrival)
            || steps.any(|(state, via)| matches!(via, Via::Operand(_)) || reads_a_part(state))
    }

    /// Whether what flows is under a named field of the origin.
    pub fn starts_at_a_field(&self, arrival: usize) -> bool {
        self.states
            .get_index(arrival)
            .is_some_and(|((node, _), _)| self.slice.nodes[*node].cursor.path.has_named_field())
    }

    /// The stores and calls that write the origin into an object on its way.
    pub fn writes(&self, arrival: usize) -> impl Iterator<Item = Site> {
        let steps = std::iter::successors(self.states[arrival], |(state, _)| self.states[*state]);
        steps.filter_map(|(_, via)| if let Via::Write(write, _) = via { Some(*write) } else { None })
    }
}

impl Solver<'_, '_> {
    pub fn walk<'s>(&mut self, slice: &'s Slice, question: Question) -> Walk<'s> {
        let Question { family, wants, heeds_defences, is_one_enough } = question;
        let leads_there = leading_to(slice, wants);
        let states = (0..slice.roots)
            .filter(|root| leads_there[*root])
            .map(|root| ((root, Proof::NONE), None))
            .collect();
        let mut walk = Walk { slice, states, arrivals: Vec::new(), defence: None, is_cut: slice.is_cut };
        for state in 0..slice.nodes.len() * PROOFS_PER_NODE {
            let Some((&(index, mut proof), _)) = walk.states.get_index(state) else { return walk };
            let node = &slice.nodes[index];
            if heeds_defences {
                let (checked, witness) = self.checks_around(node, family);
                // What was checked before decoding says nothing of the characters after it.
                proof = proof.and(if proof.has(Known::DECODED) {
                    checked.only(Known::SAFE | Known::EXACT)
                } else {
                    checked
                });
                if proof.suffices(family) {
                    walk.defence.get_or_insert(witness.unwrap_or(node.cursor.site));
                    continue;
                }
            }
            if node.leaf.is_some_and(wants) && !walk.is_far_fetched(state) {
                walk.arrivals.push(state);
                if is_one_enough {
                    return walk;
                }
            }
            for (to, via) in slice.edges(index).filter(|(to, _)| leads_there[*to]) {
                let proof = if heeds_defences { self.transfer(family, proof, node, via) } else { proof };
                if proof.suffices(family) {
                    walk.defence.get_or_insert(node.cursor.site);
                } else {
                    walk.states.entry((to, proof)).or_insert(Some((state, via)));
                }
            }
        }
        walk.is_cut |= walk.states.len() > slice.nodes.len() * PROOFS_PER_NODE;
        walk
    }

    fn checks_around(&mut self, node: &Node, family: Family) -> Checked {
        let (analyser, Cursor { site, path, at, exit, .. }) = (self.analyser, node.cursor);
        let recorded = node.checks.get_or_init(|| {
            let check = |linker: &mut _| {
                analyser.solver(linker).checked(family, node.context, site.value, path, [at, exit])
            };
            Box::new(self.linker.record(check))
        });
        *self.linker.replay(recorded)
    }

    /// The hops after the origin and before the sink.
    pub fn hops(&mut self, walk: &Walk, arrival: usize) -> Vec<Hop> {
        let steps = std::iter::successors(walk.states[arrival], |(state, _)| walk.states[*state]);
        let hop = |(state, via): (usize, &Via)| {
            let user = walk.slice.nodes[walk.states.get_index(state)?.0.0].cursor.site;
            let (site, note) = match via {
                Via::After(_) | Via::Placeholder { .. } => (user, "put into a string".into()),
                Via::Argument(call) | Via::Callback(call) => {
                    (*call, format!("passed to `{}`", self.callee_name(*call)))
                }
                Via::Result(exit) => {
                    (*exit, format!("returned by `{}`", self.linker.function_name(exit.function)))
                }
                Via::Write(write, _) => (*write, format!("stored by `{}`", self.callee_name(*write))),
                Via::Copy | Via::Operand(_) => return None,
            };
            Some(self.hop(site, note))
        };
        steps
            .filter_map(hop)
            .dedup_by(|one, other| (one.place.line, &one.note) == (other.place.line, &other.note))
            .collect()
    }

    pub fn callee_name(&mut self, site: Site) -> String {
        let callee = self.linker.call(site).map_or(site, |call| site.with(call.callee));
        self.linker.spell(callee)
    }

    pub fn hop(&mut self, site: Site, note: String) -> Hop {
        Hop { place: self.linker.place(site), function: self.linker.function_name(site.function), note }
    }
}

/// For each node, whether a wanted leaf can be reached from it.
fn leading_to(slice: &Slice, wants: &dyn Fn(Leaf) -> bool) -> Vec<bool> {
    let mut leads: Vec<_> = slice.nodes.iter().map(|node| node.leaf.is_some_and(wants)).collect();
    // Most edges lead to later nodes, so a few sweeps from the end settle it.
    let mut has_changed = leads.contains(&true);
    while std::mem::take(&mut has_changed) {
        for index in (0..leads.len()).rev() {
            if !leads[index] && slice.edges(index).any(|(to, _)| leads[to]) {
                (leads[index], has_changed) = (true, true);
            }
        }
    }
    leads
}
