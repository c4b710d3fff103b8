//! What `needs` comes to: which nodes a node waits for, and whose outputs it reads.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dag::NodeId;
use super::document::Targets;
use super::expand::{Each, Rule, item_name, rule_of};
use super::fault::{Checked, Fault, Within};
use super::table::Span;
use super::template::Scope;

pub struct Needs<'s, 'a> {
    rules: &'s [Rule<'a>],
    targets: &'s Targets<'a>,
    scope: Scope<'s, 'a>,
    /// For the targets that were searched by item.
    items: RefCell<FxHashMap<&'a str, FxHashMap<&'a str, NodeId>>>,
    /// Whether two targets are over the same items.
    parallel: RefCell<FxHashMap<(&'a str, &'a str), bool>>,
    /// The workers of the groups that were asked about.
    members: RefCell<FxHashMap<NodeId, Vec<NodeId>>>,
}

impl<'s, 'a> Needs<'s, 'a> {
    pub fn new(rules: &'s [Rule<'a>], targets: &'s Targets<'a>, scope: Scope<'s, 'a>) -> Self {
        let (items, parallel, members) = Default::default();
        Self { rules, targets, scope, items, parallel, members }
    }

    /// Each entry of a node's `needs`, with the nodes that it means.
    pub fn written(&self, node: NodeId) -> Checked<Vec<(&'a str, Span)>> {
        let rule = rule_of(self.rules, node);
        let item = rule.items[(node - rule.nodes.start) as usize];
        let names = Scope { item, ..self.scope }.yaml(rule.target.needs())?.texts()?;
        names
            .into_iter()
            .map(|name| Ok((name, self.resolve(name, rule, item_name(item)).within(name)?)))
            .collect()
    }

    /// The nodes that do the work of these: a group stands for its needs.
    pub fn workers(&self, nodes: impl DoubleEndedIterator<Item = NodeId> + Clone) -> Checked<Vec<NodeId>> {
        let mut found = search(nodes.clone(), |node| match self.members.borrow().get(&node) {
            Some(members) => Ok(members.clone()),
            None if self.is_group(node) => self.direct(node),
            None => Ok(Vec::new()),
        })?;
        found.retain(|&node| !self.is_group(node));
        let group = nodes.exactly_one().ok().filter(|&node| self.is_group(node));
        self.members.borrow_mut().extend(group.map(|group| (group, found.clone())));
        Ok(found)
    }

    /// These nodes and all that they need, however indirectly.
    pub fn closure(&self, nodes: impl DoubleEndedIterator<Item = NodeId>) -> Checked<Vec<NodeId>> {
        search(nodes, |node| self.direct(node))
    }

    fn direct(&self, node: NodeId) -> Checked<Vec<NodeId>> {
        Ok(self.written(node)?.iter().flat_map(|need| need.1.ids()).collect())
    }

    fn is_group(&self, node: NodeId) -> bool {
        let target = rule_of(self.rules, node).target;
        target.run().is_null() && target.uses().is_null()
    }

    fn resolve(&self, name: &'a str, from: &Rule<'a>, own_item: &str) -> Checked<Span> {
        let (target, item) = name.split_once(':').map_or((name, None), |(target, item)| (target, Some(item)));
        let unknown = || Fault::unknown("target", target, self.targets.keys().copied());
        let rule = &self.rules[self.targets.get_index_of(target).ok_or_else(unknown)?];
        let Some(item) = item.or_else(|| self.are_parallel(from, rule).then_some(own_item)) else {
            return Ok(rule.nodes);
        };
        let unknown = || Fault::unknown("item", item, rule.items.iter().map(|item| item_name(*item)));
        self.node(rule, item).map(|start| Span { start, end: start + 1 }).ok_or_else(unknown)
    }

    fn are_parallel(&self, a: &Rule<'a>, b: &Rule<'a>) -> bool {
        let same = || {
            a.items.len() == b.items.len()
                && a.items.iter().all(|item| self.node(b, item_name(*item)).is_some())
        };
        a.each != Each::Once
            && b.each != Each::Once
            && *self.parallel.borrow_mut().entry((a.name, b.name)).or_insert_with(same)
    }

    fn node(&self, rule: &Rule<'a>, item: &str) -> Option<NodeId> {
        let index = || rule.items.iter().map(|item| item_name(*item)).zip(rule.nodes.ids()).collect();
        self.items.borrow_mut().entry(rule.name).or_insert_with(index).get(item).copied()
    }
}

/// These nodes and all that `next` leads to, depth first.
fn search(
    nodes: impl DoubleEndedIterator<Item = NodeId>,
    next: impl Fn(NodeId) -> Checked<Vec<NodeId>>,
) -> Checked<Vec<NodeId>> {
    let (mut stack, mut seen, mut found) = (nodes.rev().collect_vec(), FxHashSet::default(), Vec::new());
    while let Some(node) = stack.pop() {
        if seen.insert(node) {
            found.push(node);
            stack.extend(next(node)?.into_iter().rev());
        }
    }
    Ok(found)
}
