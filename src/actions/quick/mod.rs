//! `uses: quick`: the five phases of one reviewed change. Each vouches for a tree by its id, and the last
//! commits only a tree that all have vouched for.

mod gate;
pub mod project;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::dispatch::Dispatch;
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Step};
use crate::error::{Context, Error, Result};
use crate::text::pretty;
use crate::workbench::agent::{Agent, invalid};
use crate::workbench::quick::{Attestation, Built, Job, Review, Verdict};

/// Where `ousast quick` leaves the [`Job`], in the graph's root.
pub const JOB: &str = "job.json";

/// What each phase writes.
pub const RESULT: &str = "result.json";

/// The change, which `build` writes too.
pub const PATCH: &str = "change.patch";

/// One phase of `ousast quick`, which alone can set it up.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quick {
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Phase {
    Plan,
    Build,
    Gate,
    Review,
    Commit,
}

#[derive(Serialize, Deserialize)]
pub struct Committed {
    pub branch: String,
    pub commit: String,
    pub summary: String,
    pub files: Vec<String>,
    pub review: String,
}

impl Action for Quick {
    const NAME: &'static str = "quick";
    const CODE: Code = Code::ALL;
    const TAKES_MODEL: bool = true;
    const RUNS_COMMANDS: bool = true;

    type Observed = Job;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Job> {
        let job =
            std::fs::read(step.project.root.join(JOB)).or_input(|| "only `ousast quick` can use `quick`")?;
        key.add("the job changed", &job);
        serde_json::from_slice(&job).or_input(|| format!("cannot read {JOB}"))
    }

    fn run(&self, step: &Step, job: Job) -> Result<Outcome> {
        let work = Work { step, job: &job, phase: self.phase };
        let done = match self.phase {
            Phase::Plan => work.plan(),
            Phase::Build => work.build(),
            Phase::Gate => work.gate(),
            Phase::Review => work.review(),
            Phase::Commit => work.commit(),
        };
        done.map(|()| Outcome::Done).map_err(|error| error.context(self.phase))
    }
}

struct Work<'a> {
    step: &'a Step<'a>,
    job: &'a Job,
    phase: Phase,
}

impl Work<'_> {
    fn plan(&self) -> Result<()> {
        let plan =
            self.job.plan.clone().map_or_else(|| self.ask(&self.job.agent, &self.job.planning()), Ok)?;
        self.write(&plan)
    }

    fn build(&self) -> Result<()> {
        let Job { agent, worktree, .. } = self.job;
        let Built { summary, edits } = self.ask(agent, &self.job.building(&self.result(Phase::Plan)?))?;
        if summary.trim().is_empty() || summary.contains('\0') {
            return Err(invalid("its `summary` is no commit message"));
        }
        edits.iter().try_for_each(|edit| edit.apply(&worktree.folder))?;
        let tree = worktree.tree()?;
        let patch = worktree.patch(&tree)?;
        if patch.trim().is_empty() {
            return Err(Error::failed("the agent changed nothing"));
        }
        // What is not in the tree, such as an ignored file, must not help it through the gate.
        worktree.reset(&tree)?;
        self.step.write(PATCH, patch)?;
        self.write(&Attestation { tree, summary: summary.trim().to_owned() })
    }

    fn review(&self) -> Result<()> {
        let Attestation { tree, summary } = self.vouched(&[Phase::Gate, Phase::Build])?;
        let prompt =
            self.job.reviewing(&self.result(Phase::Plan)?, &summary, &self.job.worktree.patch(&tree)?);
        match self.ask(&self.job.reviewer, &prompt)? {
            Review { verdict: Verdict::Approve, summary } => self.write(&Attestation { tree, summary }),
            Review { summary, .. } => Err(Error::failed(format!("the change was rejected: {summary}"))),
        }
    }

    fn commit(&self) -> Result<()> {
        let Job { worktree, branch, finding, .. } = self.job;
        let Attestation { tree, summary } = self.vouched(&[Phase::Review, Phase::Gate, Phase::Build])?;
        let review = self.result::<Attestation>(Phase::Review)?.summary;
        let trailer =
            finding.as_ref().map(|it| format!("\n\nFinding: {} ({})", it.id, it.rule)).unwrap_or_default();
        let files = worktree.differing(&worktree.base, &tree)?;
        self.step.proceed()?;
        let commit = worktree.commit(&tree, &format!("{summary}{trailer}"), branch)?;
        self.write(&Committed { branch: branch.clone(), commit, summary, files, review })
    }

    /// The word of the last of `phases`, if all of them vouch for the files as they are now.
    fn vouched(&self, phases: &[Phase]) -> Result<Attestation> {
        let (now, mut last) = (self.job.worktree.tree()?, None);
        for &phase in phases {
            let word: &Attestation = last.insert(self.result(phase)?);
            if word.tree != now {
                let changed = self.job.worktree.differing(&word.tree, &now)?.join(", ");
                return Err(Error::failed(format!("the tree has changed since the {phase}: {changed}")));
            }
        }
        Ok(last.expect("a phase is named"))
    }

    /// Only the agent that builds may change anything.
    fn ask<T: DeserializeOwned + JsonSchema>(&self, agent: &Agent, prompt: &str) -> Result<T> {
        let (folder, withheld) = (&self.job.worktree.folder, &self.job.withheld);
        let dispatch = Dispatch { agent, phase: &self.phase.to_string(), folder, prompt, withheld };
        match self.phase {
            Phase::Build => dispatch.send(self.step),
            _ => dispatch.send_read_only(self.step, folder),
        }
    }

    fn result<T: DeserializeOwned>(&self, phase: Phase) -> Result<T> {
        let mut needs = self.step.needs.iter();
        let need = needs.find(|need| need.with::<Quick>().is_some_and(|with| with.phase == phase));
        need.ok_or_else(|| Error::input(format!("it needs the {phase}")))?.read_json(RESULT)
    }

    fn write(&self, result: &impl Serialize) -> Result<()> {
        self.step.write(RESULT, pretty(result))
    }
}
