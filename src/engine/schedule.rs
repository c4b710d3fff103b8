//! Hands pending nodes to workers: each after its needs, within its pool, the longest chain first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::graph::{Graph, NodeId};

/// The longest remaining chain in milliseconds, then written order.
type Ready = (u64, Reverse<NodeId>);

pub struct Schedule<'a> {
    graph: &'a Graph,
    /// Sorted (need, node) pairs among the pending nodes.
    dependents: Vec<(NodeId, NodeId)>,
    chains: Vec<u64>,
    queue: Mutex<Queue>,
    work: Condvar,
    over: Condvar,
}

#[derive(Default)]
struct Queue {
    unmet: Vec<u32>,
    ready: BinaryHeap<Ready>,
    /// For each pool, its free places and the nodes that wait for one.
    pools: Vec<(u32, BinaryHeap<Ready>)>,
    running: usize,
    idle: usize,
    stopped: bool,
}

impl Queue {
    fn is_over(&self) -> bool {
        self.running == 0 && (self.stopped || self.ready.is_empty())
    }
}

impl<'a> Schedule<'a> {
    /// `pending` has each node after its needs, and `millis` says how long one is likely to take.
    pub fn new(graph: &'a Graph, pending: &[NodeId], millis: impl Fn(NodeId) -> u64) -> Self {
        let mut chains = vec![0; graph.nodes.len()];
        pending.iter().for_each(|&node| chains[node as usize] = millis(node).max(1));
        let mut queue = Queue { unmet: vec![0; graph.nodes.len()], ..Queue::default() };
        let (own, mut dependents) = (chains.clone(), Vec::new());
        for &node in pending.iter().rev() {
            for &need in graph.needs(node).iter().filter(|&&need| own[need as usize] > 0) {
                chains[need as usize] = chains[need as usize].max(own[need as usize] + chains[node as usize]);
                queue.unmet[node as usize] += 1;
                dependents.push((need, node));
            }
            queue
                .ready
                .extend((queue.unmet[node as usize] == 0).then_some((chains[node as usize], Reverse(node))));
        }
        dependents.sort_unstable();
        // The last pool is the terminal.
        queue.pools = graph.pools.iter().chain(&[1]).map(|&depth| (depth, BinaryHeap::new())).collect();
        Self {
            graph,
            dependents,
            chains,
            queue: Mutex::new(queue),
            work: Condvar::new(),
            over: Condvar::new(),
        }
    }

    /// Works on nodes until none is left. `work` says whether those that need the node may go on.
    pub fn serve(&self, mut work: impl FnMut(NodeId) -> bool) {
        while let Some(node) = self.take() {
            let mut turn = Turn { schedule: self, node, succeeded: false };
            turn.succeeded = work(node);
        }
    }

    /// Lets running nodes finish, and starts no more.
    pub fn stop(&self) {
        self.queue.lock().unwrap().stopped = true;
        self.work.notify_all();
    }

    /// Waits a while for the end, and says whether it has come.
    pub fn wait(&self, patience: Duration) -> bool {
        let queue = self.queue.lock().unwrap();
        self.over.wait_timeout_while(queue, patience, |queue| !queue.is_over()).unwrap().0.is_over()
    }

    fn pool(&self, node: NodeId) -> Option<usize> {
        let recipe = self.graph.recipe(node);
        if recipe.is_manual() { Some(self.graph.pools.len()) } else { recipe.pool.map(|pool| pool as usize) }
    }

    fn take(&self) -> Option<NodeId> {
        let mut queue = self.queue.lock().unwrap();
        while !queue.stopped && !queue.is_over() {
            let Some(next @ (_, Reverse(node))) = queue.ready.pop() else {
                queue.idle += 1;
                queue = self.work.wait(queue).unwrap();
                queue.idle -= 1;
                continue;
            };
            match self.pool(node).map(|pool| &mut queue.pools[pool]) {
                Some((0, waiting)) => {
                    waiting.push(next);
                    continue;
                }
                Some((free, _)) => *free -= 1,
                None => {}
            }
            queue.running += 1;
            if queue.idle > 0 && !queue.ready.is_empty() {
                self.work.notify_one();
            }
            return Some(node);
        }
        self.work.notify_all();
        self.over.notify_all();
        None
    }
}

/// A worker's hold on a node. Dropping it releases what waited, even if the work panicked.
struct Turn<'s, 'a> {
    schedule: &'s Schedule<'a>,
    node: NodeId,
    succeeded: bool,
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        let Self { schedule, node, succeeded } = *self;
        let first = schedule.dependents.partition_point(|edge| edge.0 < node);
        let queue = &mut *schedule.queue.lock().unwrap();
        queue.running -= 1;
        if std::thread::panicking() {
            queue.stopped = true;
            schedule.work.notify_all();
        }
        if let Some((free, waiting)) = schedule.pool(node).map(|pool| &mut queue.pools[pool]) {
            *free += 1;
            queue.ready.extend(waiting.pop());
        }
        for &(_, dependent) in
            schedule.dependents[first..].iter().take_while(|edge| edge.0 == node && succeeded)
        {
            let unmet = &mut queue.unmet[dependent as usize];
            *unmet -= 1;
            queue
                .ready
                .extend((*unmet == 0).then_some((schedule.chains[dependent as usize], Reverse(dependent))));
        }
    }
}
