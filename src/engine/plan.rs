//! Settles, with one parallel look at the files, every node that is plainly fresh. The rest are for the workers.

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

impl Plan {
    pub fn new(workspace: &mut Workspace, request: &Request) -> Result<Self> {
        let Workspace { graph, book, probe, .. } = workspace;
        let wanted = match request.targets {
            Some(targets) => graph.closure(graph.select(targets)?),
            None => vec![true; graph.nodes.len()],
        };
        let nodes = || graph.order.iter().copied().filter(|&node| wanted[node as usize]);

        let mut relevant = vec![false; book.seen.len()];
        for node in nodes() {
            let record = book.record(node);
            let recorded = record.reads.iter().chain(record.outputs).map(|fact| fact.subject);
            recorded
                .chain(graph.reads(node).iter().copied())
                .for_each(|subject| relevant[subject as usize] = true);
        }
        let subjects: Vec<SubjectId> =
            (0..).zip(relevant).filter_map(|(subject, relevant)| relevant.then_some(subject)).collect();
        probe.survey(graph, book, &subjects);

        let mut is_pending = vec![false; graph.nodes.len()];
        let mut pending = Vec::new();
        for node in nodes() {
            let recipe = graph.recipe(node);
            let holds = || {
                let now = |subject| book.seen[subject as usize].content.tag();
                let definition = request.placement(graph, node).extend(graph.node(node).definition);
                book.record(node).holds(definition_tag(&definition), request.sandbox, now)
            };
            let is_fresh = match recipe.work {
                _ if graph.needs(node).iter().any(|&need| is_pending[need as usize]) => false,
                Work::Group => true,
                Work::Action => false,
                Work::Program | Work::Shell => recipe.always.is_none() && !request.force && holds(),
            };
            if !is_fresh {
                is_pending[node as usize] = true;
                pending.push(node);
            }
        }

        for (node, &subject) in
            pending.iter().flat_map(|&node| graph.reads(node).iter().map(move |subject| (node, subject)))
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
        Ok(Self { wanted, pending })
    }
}
