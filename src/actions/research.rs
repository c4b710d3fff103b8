//! `uses: research`: explores or verifies in a harness. Its real output is the harness's files, so it is never cached.

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::revisions::{self, Role};
use super::{codebase, consult};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Context, Result};
use crate::workbench::harness::{Exploration, Harness, Words};

pub const ACCOUNT: &str = "account.txt";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Research {
    pub task: Task,
    /// What would follow the command: the question, and where the harness is.
    #[serde(default)]
    pub words: Vec<String>,
    /// The folder that holds `specs` and `.specify`.
    #[schemars(with = "String")]
    pub project: Utf8PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    Explore,
    Verify,
}

impl Action for Research {
    const NAME: &'static str = "research";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::EachCase;
    const READS: &'static [&'static str] = codebase::SURVEYED;
    const TAKES_MODEL: bool = true;

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        codebase::observe(step, key)
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let project = step.project.root.join(&self.project).canonicalize_utf8();
        let project = project.or_input(|| format!("cannot open {}", self.project))?;
        let words = Words::of(&self.words);
        let (harness, proceed) = (Harness::open(&project, &words.settings)?, || step.proceed());
        let model = step.model()?;
        let account = codebase::survey(step, |survey| {
            if self.task == Task::Verify {
                return harness.verify(survey, &codebase::folder(step)?, &proceed);
            }
            let mut exploration = Exploration::begin(&harness, survey, &words.text, &proceed)?;
            exploration.follow_facts()?;
            if let Some(model) = &model {
                let revision = revisions::open(step, revisions::case_of(step)?, Role::Pin)?;
                consult::with_corpus(step, &revision, |_, corpus| exploration.consult(model, corpus))?;
            }
            exploration.finish()
        })?;
        step.write(ACCOUNT, account.text)?;
        Ok(account
            .short_of
            .map_or(Outcome::Done, |it| Outcome::Unfinished(format!("the budget for {it} is spent"))))
    }
}
