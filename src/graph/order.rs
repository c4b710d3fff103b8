//! Puts nodes after what they need, or finds the cycle that forbids it.

use itertools::Itertools;
use petgraph::algo::{astar, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::dag::{Graph, NodeId};

pub enum Cycle {
    /// These guessed edges lie on cycles.
    Guessed(Vec<(NodeId, NodeId)>),
    /// Each needs the next, and the last the first.
    Real(Vec<NodeId>),
}

pub fn sort(graph: &Graph, guessed: &[(NodeId, NodeId)]) -> Result<Vec<NodeId>, Cycle> {
    let needs = graph.ids().map(|node| graph.needs(node).len()).sum();
    let mut edges = DiGraph::<(), ()>::with_capacity(graph.nodes.len(), needs);
    graph.ids().for_each(|_| _ = edges.add_node(()));
    edges.extend_with_edges(
        graph.ids().flat_map(|node| graph.needs(node).iter().map(move |&need| (node, need))),
    );
    let id = |index: NodeIndex| index.index() as NodeId;
    if let Ok(order) = toposort(&edges, None) {
        return Ok(order.into_iter().rev().map(id).collect());
    }

    let mut component = vec![0; graph.nodes.len()];
    for (number, members) in kosaraju_scc(&edges).into_iter().enumerate() {
        members.into_iter().for_each(|member| component[member.index()] = number);
    }
    let on_cycle = |&(node, need): &(NodeId, NodeId)| component[node as usize] == component[need as usize];
    let wrong = guessed.iter().copied().filter(on_cycle).collect_vec();
    if !wrong.is_empty() {
        return Err(Cycle::Guessed(wrong));
    }
    let mut all = graph.ids().flat_map(|node| graph.needs(node).iter().map(move |&need| (node, need)));
    let (node, need) = all.find(on_cycle).expect("a graph that cannot be sorted has a cycle");
    let (_, back) =
        astar(&edges, need.into(), |end| id(end) == node, |_| 1, |_| 0).expect("they share a cycle");
    let mut cycle = back.into_iter().map(id).collect_vec();
    cycle.rotate_right(1);
    Err(Cycle::Real(cycle))
}
