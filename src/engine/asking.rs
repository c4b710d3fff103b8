//! What changes for a node when it, or one before it, has a model: its bill, its estimate, and partial outputs.

use super::built::{Bill, Done, State};
use super::session::Session;
use crate::error::Result;
use crate::graph::NodeId;

impl Session<'_> {
    /// Updates a node, unless it would take a partial output for a whole one.
    pub fn advance(&self, done: &mut Done, log: &mut Vec<u8>) -> Result<()> {
        if self.details.project.models.entries.is_empty() {
            return self.update(done, log);
        }
        let used = self.details.uses.get(&done.node);
        let asking = used.and_then(|used| used.asking.as_ref());
        done.bill = asking.map(|asking| Bill::new(&asking.model).into());

        let partial = |need: &NodeId| {
            self.with_done(*need, |need| need.is_partial.then_some((need.has_outputs, need.node))).flatten()
        };
        let Some((has_outputs, need)) = self.graph.needs(done.node).iter().filter_map(partial).min() else {
            let updated = self.update(done, log);
            if self.request.estimate && asking.is_some() && done.state == State::Stale {
                self.estimate(done, log);
            }
            return updated;
        };
        if has_outputs && used.is_some_and(|used| self.request.actions[used.action].takes_partial) {
            self.update(done, log)?;
            done.state = State::Unfinished;
        } else {
            (done.state, done.has_outputs) = (State::Skipped, false);
        }
        if !std::mem::replace(&mut done.is_partial, true) {
            done.reason = format!("it needs {}, which is unfinished", self.graph.name(need));
        }
        Ok(())
    }
}
