//! Walks a slice from the sink to the leaves that a pass asks about, and tells the way as hops.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use ustr::Ustr;

use super::Solver;
use super::defence::{Checked, Known, Proof};
use super::doubt::{Doubt, Guesses};
use super::slice::{Cursor, Edge, Leaf, Node, Slice, Via};
use crate::facts::link::Site;
use crate::finding::{Family, Hop};

/// How many different proofs, on average, a walk may bring to each node.
const PROOFS_PER_NODE: usize = 6;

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
    slice: &'s Slice<'s>,
    /// Each node with what is known on arriving, and the least doubtful way there.
    states: IndexMap<(usize, Proof), Way<'s>, FxBuildHasher>,
    /// The states at wanted leaves, the least doubtful first.
    pub arrivals: Vec<usize>,
    /// The first defence that ended a flow.
    pub defence: Option<Site>,
    /// The first place beyond which a flow was too doubtful to count.
    pub doubted: Option<Site>,
    pub is_cut: bool,
}

#[derive(Clone, Copy)]
struct Way<'s> {
    from: Option<(usize, &'s Edge)>,
    doubt: Doubt,
    guesses: Guesses,
}

impl Way<'_> {
    /// One defence shows at several nodes, so each kind of sign counts once.
    fn past(self, signs: Guesses) -> Self {
        Self { doubt: self.doubt.after(signs - self.guesses), guesses: self.guesses | signs, ..self }
    }
}

impl<'s> Walk<'s> {
    fn node(&self, state: usize) -> &'s Node {
        let ((node, _), _) = self.states.get_index(state).expect("it is a state");
        self.slice.nodes[*node]
    }

    /// From the origin to the sink, each edge with the state that it leaves.
    fn edges(&self, arrival: usize) -> impl Iterator<Item = (usize, &'s Edge)> {
        std::iter::successors(self.states[arrival].from, |(state, _)| self.states[*state].from)
    }

    fn steps(&self, arrival: usize) -> impl Iterator<Item = (usize, &'s Via)> {
        self.edges(arrival).map(|(state, edge)| (state, &edge.via))
    }

    /// The leaf of an arrival, where it is, and what was known on the way.
    pub fn end(&self, arrival: usize) -> (Option<Leaf>, Site, Proof) {
        let (&(_, proof), _) = self.states.get_index(arrival).expect("arrivals are states");
        let node = self.node(arrival);
        let site = if let Some(Leaf::Source(_, site)) = node.leaf { site } else { node.cursor.site };
        (node.leaf, site, proof)
    }

    /// The origin or, if functions return it to callers that did not supply it, the last such call. With it goes
    /// the field that is read from it.
    pub fn entry(&self, arrival: usize) -> (Site, Option<Ustr>) {
        let field = |state| self.node(state).cursor.path.field();
        let (mut entry, mut depth) = ((self.end(arrival).1, field(arrival)), 0);
        for (state, edge) in self.edges(arrival).take_while(|(_, edge)| !edge.keeps_a_value()) {
            match edge.via {
                Via::Argument(_) | Via::Callback(_) => depth += 1,
                // A request that is kept in an object may be read from anywhere.
                Via::Write(..) => depth = 0,
                Via::Result(_) if depth == 0 => entry = (self.node(state).cursor.site, field(state)),
                Via::Result(_) => depth -= 1,
                _ => {}
            }
        }
        entry
    }

    /// Whether the origin is taken apart on its way: into elements, keys or pieces of text.
    pub fn takes_apart(&self, arrival: usize) -> bool {
        let reads_a_part = |state| {
            self.node(state).cursor.path.first().is_some_and(|step| step.is_element() || step.is_keys())
        };
        reads_a_part(arrival)
            || self.steps(arrival).any(|(state, via)| matches!(via, Via::Operand(_)) || reads_a_part(state))
    }

    /// Whether what flows is under a named field of the origin.
    pub fn starts_at_a_field(&self, arrival: usize) -> bool {
        self.node(arrival).cursor.path.has_named_field()
    }

    /// The stores and calls that write the origin into an object on its way.
    pub fn writes(&self, arrival: usize) -> impl Iterator<Item = Site> {
        self.steps(arrival)
            .filter_map(|(_, via)| if let Via::Write(write, _) = via { Some(*write) } else { None })
    }

    /// Whether the flow may go on this way.
    fn believes(&mut self, way: Way, at: &Node) -> bool {
        if way.doubt.is_too_much() {
            self.doubted.get_or_insert(at.cursor.site);
        }
        !way.doubt.is_too_much()
    }
}

impl Solver<'_, '_> {
    pub fn walk<'s>(&mut self, slice: &'s Slice, question: Question) -> Walk<'s> {
        let Question { family, wants, heeds_defences, is_one_enough } = question;
        let leads_there = leading_to(slice, wants);
        let start = Way { from: None, doubt: Doubt::at_sink(Some(family)), guesses: Guesses::empty() };
        let roots = (0..slice.roots).filter(|root| leads_there[*root]);
        let states: IndexMap<_, _, _> = roots.map(|root| ((root, Proof::NONE), start)).collect();
        let mut pending: BinaryHeap<_> = (0..states.len()).map(|root| Reverse((start.doubt, root))).collect();
        let mut walk =
            Walk { slice, states, arrivals: Vec::new(), defence: None, doubted: None, is_cut: slice.is_cut };
        while let Some(Reverse((doubt, state))) = pending.pop() {
            let (&(index, mut proof), &(mut way)) = walk.states.get_index(state).expect("it is a state");
            if doubt > way.doubt {
                continue;
            } else if walk.states.len() > slice.nodes.len() * PROOFS_PER_NODE {
                walk.is_cut = true;
                break;
            }
            let node = slice.nodes[index];
            if heeds_defences {
                let Checked { proof: checked, witness, guesses } = self.checks_around(node, family);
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
                way = way.past(guesses | slice.signs_of_sanitising(index));
            }
            let arrival = node.leaf.filter(|leaf| wants(*leaf)).map(|leaf| way.past(Guesses::of_leaf(leaf)));
            if arrival.is_some_and(|way| walk.believes(way, node)) {
                walk.arrivals.push(state);
                if is_one_enough {
                    break;
                }
            }
            for (to, edge @ Edge { via, guesses, .. }) in
                slice.edges(index).filter(|(to, _)| leads_there[*to])
            {
                let proof = if heeds_defences { self.transfer(family, proof, node, via) } else { proof };
                if proof.suffices(family) {
                    walk.defence.get_or_insert(node.cursor.site);
                    continue;
                }
                let signs = if heeds_defences {
                    self.signs_of_cleaning(family, proof, node, edge)
                } else {
                    Guesses::empty()
                };
                let (from, doubt) = (Some((state, edge)), way.doubt.after(*guesses));
                let onward = Way { from, doubt, guesses: way.guesses | *guesses }.past(signs);
                let is_best = walk.states.get(&(to, proof)).is_none_or(|known| onward.doubt < known.doubt);
                if is_best && walk.believes(onward, node) {
                    pending.push(Reverse((onward.doubt, walk.states.insert_full((to, proof), onward).0)));
                }
            }
        }
        walk
    }

    fn checks_around(&mut self, node: &Node, family: Family) -> Checked {
        let Cursor { site, path, at, exit, .. } = node.cursor;
        let recorded = node.checks.get_or_init(|| {
            Box::new(self.record(|solver| solver.checked(family, node.context, site.value, path, [at, exit])))
        });
        *self.linker.replay(recorded)
    }

    /// The hops after the origin and before the sink.
    pub fn hops(&mut self, walk: &Walk, arrival: usize) -> Vec<Hop> {
        let hop = |(state, via): (usize, &Via)| {
            let user = walk.node(state).cursor.site;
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
        walk.steps(arrival)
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
