//! `uses: scout`: answers one question about a case, from its facts or through an agent that may only read.

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::Deserialize;

use super::dispatch::Dispatch;
use super::{codebase, revisions};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::text::{Printable, pretty};
use crate::workbench::agent::Agent;
use crate::workbench::question::Question;
use crate::workbench::scout::{Note, Reply};
use crate::workbench::survey::Survey;

pub const REPLY: &str = "reply.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scout {
    prompt: String,
    /// Without one, the call graph and the flows answer.
    agent: Option<Agent>,
}

impl Action for Scout {
    const NAME: &'static str = "scout";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::EachCase;
    const READS: &'static [&'static str] = codebase::SURVEYED;
    const TAKES_MODEL: bool = true;
    const RUNS_COMMANDS: bool = true;

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        codebase::observe(step, key)
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let answer = |survey: &Survey| Reply::from_facts(&Question::read(&self.prompt, survey), survey);
        let mut reply = codebase::survey(step, answer)?;
        if let Some(agent) = &self.agent {
            reply = self.send(step, agent, &reply)?;
        }
        step.write(REPLY, pretty(&reply))?;
        Ok(Outcome::Done)
    }
}

impl Scout {
    /// The agent's reply, which starts from what is `known` from the facts.
    fn send(&self, step: &Step, agent: &Agent, known: &Reply) -> Result<Reply> {
        let (case, root) = (revisions::case_of(step)?, codebase::folder(step)?);
        let focus = root.join(case.path.as_deref().unwrap_or_default());
        let folder = match agent {
            Agent::Command(_) => {
                focus.ancestors().find(|folder| folder.is_dir()).unwrap_or(Utf8Path::new("."))
            }
            // The paths that a model is told, and the globs that it is kept from, start at the root.
            Agent::Model => &root,
        };
        let (prompt, withheld) = (&known.prompt(&self.prompt, &root), &step.project.analysis.exclude);
        let dispatch = Dispatch { agent, phase: Self::NAME, folder, prompt, withheld };
        let reply = dispatch.send_read_only::<Reply>(step, &root)?.validated(&root)?;
        for Note { file, .. } in &reply.findings {
            if !root.join(file).exists() && !folder.join(file).exists() {
                step.warn(format_args!("warning: the agent names {}, which does not exist", Printable(file)));
            }
        }
        Ok(reply)
    }
}
