//! Settles, with one parallel look at the files, every node that is plainly fresh. The rest are for the workers.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use rayon::prelude::*;

use super::Request;
use super::content::Kind;
use super::record::definition_tag;
use super::workspace::Workspace;
use crate::error::Result;
use crate::graph::{NodeId, Subject, SubjectId, Work, paths};

pub struct Plan {
    /// For each node, whether the build covers it.
    pub wanted: Vec<bool>,
    /// Those that may have work to do, each after all that it needs.
    pub pending: Vec<NodeId>,
}

/// Fewer nodes than this are not worth a thread.
const SHARE: usize = 1024;

impl Plan {
    pub fn new(workspace: &mut Workspace, request: &Request) -> Result<Self> {
        // Within the pool, no thread falls asleep between one parallel pass and the next.
        let plan = rayon::scope(|_| Self::settle(workspace, request))?;
        plan.require_inputs(workspace, request).map(|()| plan)
    }

    fn settle(Workspace { graph, book, probe, .. }: &mut Workspace, request: &Request) -> Result<Self> {
        let wanted = match request.targets {
            Some(targets) => graph.closure(graph.select(targets)?),
            None => vec![true; graph.nodes.len()],
        };
        let nodes = || graph.ids().into_par_iter().with_min_len(SHARE);

        let relevant = Vec::from_iter(book.seen.iter().map(|_| AtomicBool::new(false)));
        nodes().filter(|&node| wanted[node as usize]).for_each(|node| {
            let record = book.record(node);
            let recorded = record.reads.iter().chain(record.outputs).map(|fact| fact.subject);
            recorded
                .chain(graph.reads(node).iter().copied())
                .for_each(|subject| relevant[subject as usize].store(true, Relaxed));
        });
        let subjects = relevant.into_iter().positions(AtomicBool::into_inner).map(|id| id as SubjectId);
        probe.survey(graph, book, &subjects.collect_vec());

        let is_fresh = |node| {
            let recipe = graph.recipe(node);
            let holds = || {
                let now = |subject| book.seen[subject as usize].content.tag();
                let definition = request.placement(graph, node).extend(graph.node(node).definition);
                book.record(node).holds(definition_tag(&definition), request.sandbox, now)
            };
            match recipe.work {
                Work::Group => true,
                Work::Action => false,
                Work::Program | Work::Shell => recipe.always.is_none() && !request.force && holds(),
            }
        };
        let mut is_pending: Vec<_> = nodes().map(|node| wanted[node as usize] && !is_fresh(node)).collect();
        let mut pending = Vec::new();
        if is_pending.contains(&true) {
            for &node in graph.order.iter().filter(|&&node| wanted[node as usize]) {
                is_pending[node as usize] |= graph.needs(node).iter().any(|&need| is_pending[need as usize]);
                pending.extend(is_pending[node as usize].then_some(node));
            }
        }
        Ok(Self { wanted, pending })
    }

    fn require_inputs(&self, Workspace { graph, book, .. }: &Workspace, request: &Request) -> Result<()> {
        for (node, &subject) in
            self.pending.iter().flat_map(|&node| graph.reads(node).iter().map(move |subject| (node, subject)))
        {
            if let Subject::File(path) = graph.subject(subject)
                && book.seen[subject as usize].content.kind() == Kind::Absent
                && !graph.is_output(subject)
                && graph.producer(paths::parent(path)).is_none()
            {
                let message = format!("the input {path} of `{}` does not exist", graph.name(node));
                let help =
                    "create it, correct the path, or list it in the `outputs` of the target that makes it";
                return Err(request.source.blame(request.sets, graph.target(node), path, &message, help));
            }
        }
        Ok(())
    }
}
