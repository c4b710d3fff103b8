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
    /// Wakes a worker that is back from [`Self::waiting`].
    room: Condvar,
    over: Condvar,
}

#[derive(Default)]
struct Queue {
    unmet: Vec<u32>,
    ready: BinaryHeap<Ready>,
    /// For each pool, its free places and the nodes that wait for one.
    pools: Vec<(u32, BinaryHeap<Ready>)>,
    running: usize,
    /// How many more nodes may be at work on this machine, and how many wait to be again.
    free: usize,
    returning: usize,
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
    /// A case holds its program in memory until its last node is done, so those go before what is yet to start.
    pub fn new(
        graph: &'a Graph,
        pending: &[NodeId],
        jobs: usize,
        millis: impl Fn(NodeId) -> u64,
        has_case: impl Fn(NodeId) -> bool,
    ) -> Self {
        let mut chains = vec![0; graph.nodes.len()];
        pending.iter().for_each(|&node| chains[node as usize] = millis(node).max(1));
        let mut queue = Queue { unmet: vec![0; graph.nodes.len()], free: jobs, ..Queue::default() };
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
        pending.iter().filter(|node| has_case(**node)).for_each(|&node| chains[node as usize] |= 1 << 63);
        dependents.sort_unstable();
        // The last pool is the terminal.
        queue.pools = graph.pools.iter().chain(&[1]).map(|&depth| (depth, BinaryHeap::new())).collect();
        Self {
            graph,
            dependents,
            chains,
            queue: Mutex::new(queue),
            work: Condvar::new(),
            room: Condvar::new(),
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

    /// Leaves this machine to another node while the caller's waits on the network. The caller must hold no lock.
    pub fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        struct Away<'s, 'a>(&'s Schedule<'a>);
        impl Drop for Away<'_, '_> {
            fn drop(&mut self) {
                let mut queue = self.0.queue.lock().unwrap();
                queue.returning += 1;
                queue = self.0.room.wait_while(queue, |queue| queue.free == 0).unwrap();
                queue.returning -= 1;
                queue.free -= 1;
                self.0.pass_on(&queue);
            }
        }

        let mut queue = self.queue.lock().unwrap();
        queue.free += 1;
        self.pass_on(&queue);
        drop(queue);
        let _away = Away(self);
        wait()
    }

    /// Wakes whoever can use the room that is left.
    fn pass_on(&self, queue: &Queue) {
        if queue.free > 0 && queue.returning > 0 {
            self.room.notify_one();
        } else if queue.free > 0 && queue.idle > 0 && !queue.ready.is_empty() {
            self.work.notify_one();
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.queue.lock().unwrap().stopped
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
            let has_room = queue.free > queue.returning;
            let Some(next @ (_, Reverse(node))) = has_room.then(|| queue.ready.pop()).flatten() else {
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
            queue.free -= 1;
            self.pass_on(&queue);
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
        queue.free += 1;
        if queue.returning > 0 {
            schedule.room.notify_one();
        }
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
