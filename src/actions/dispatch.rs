//! Sends a prompt to an agent from within an action, and gives its validated reply.

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::revisions;
use crate::engine::Step;
use crate::error::{Context, Error, Result};
use crate::model::{Corpus, Investigation, Reader, mask};
use crate::scope::Revision;
use crate::source::Store;
use crate::text::tail;
use crate::workbench::agent::{self, Agent, Printed};
use crate::workbench::snapshot::Snapshot;

/// How many changed files a scope violation names.
const NAMED: usize = 20;

/// How much of the end of what a failed agent printed is shown, in bytes.
const QUOTED: usize = 2000;

/// Whatever the command leaves running is ended with it, so that nothing writes once the tree has been checked.
const SCRIPT: &str = r#"exec <"$OUSAST_PROMPT" 2>"$OUSAST_PROMPT.log"
trap 'trap "" TERM; kill 0' EXIT
/bin/sh -c "$OUSAST_AGENT""#;

pub struct Dispatch<'a> {
    pub agent: &'a Agent,
    /// A command sees it as `OUSAST_PHASE`.
    pub phase: &'a str,
    /// Where a command runs.
    pub folder: &'a Utf8Path,
    pub prompt: &'a str,
    /// Globs of the files that a model must not be shown.
    pub withheld: &'a [String],
}

impl Dispatch<'_> {
    /// `T` is the reply less its `status`, which must be `done`.
    pub fn send<T: DeserializeOwned + JsonSchema>(&self, step: &Step) -> Result<T> {
        match self.agent {
            Agent::Command(command) => self.run(step, command),
            Agent::Model => self.consult(step),
        }
    }

    /// As [`Self::send`], but any change to `tree` fails the step, whatever else became of the agent.
    pub fn send_read_only<T: DeserializeOwned + JsonSchema>(
        &self,
        step: &Step,
        tree: &Utf8Path,
    ) -> Result<T> {
        let snapshot = || Snapshot::take(tree, &[step.cache_dir, &step.project.root.join(".ousast")]);
        let before = snapshot()?;
        let reply = self.send(step);
        let changes = before.changes(&snapshot().map_err(|error| error.context("scope-violation"))?);
        if changes.is_empty() {
            return reply;
        }
        let (named, rest) = changes.split_at(changes.len().min(NAMED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let named = named.join(", ");
        Err(Error::failed(format!("scope-violation: the tree changed while the agent ran: {named}{more}"))
            .help("its reply is discarded, and the changes are left for you to look at"))
    }

    /// A model looks through the folder's source files, and can change nothing.
    fn consult<T: DeserializeOwned + JsonSchema>(&self, step: &Step) -> Result<T> {
        let model = step.model()?.ok_or_else(|| Error::input(format!("`{}` has no `model`", step.target)))?;
        let scope = revisions::scope(self.withheld, true, "")?;
        let revision = Revision::new(Store::new(step.cache_dir, true).folder(self.folder)?, scope);
        let files = revision.files()?;
        let corpus = Corpus::new(revision.tree(), files.sources.iter().chain(&files.manifests).cloned(), &[]);
        let role = format!(
            "You work on a codebase. An ANSWER follows this schema: {}",
            schemars::schema_for!(T).as_value()
        );
        let investigation = Investigation { agent: &model, role: &role, steps: model.endpoint().steps };
        let conclusion = investigation.run(&mut Reader::new(&corpus), &mask(self.prompt), |_| Ok(()))?;
        conclusion.answer.map_err(agent::invalid)
    }

    fn run<T: DeserializeOwned + JsonSchema>(&self, step: &Step, command: &str) -> Result<T> {
        let failure = || "cannot write the agent's prompt";
        let scratch = tempfile::tempdir().or_failed(failure)?;
        let prompt = scratch.path().join("prompt");
        std::fs::write(&prompt, agent::instruct::<T>(self.prompt)).or_failed(failure)?;
        let variables = [
            ("OUSAST_AGENT", command.as_ref()),
            ("OUSAST_PHASE", self.phase.as_ref()),
            ("OUSAST_PROMPT", prompt.as_ref()),
        ];
        let (ending, output) = step.execute(SCRIPT, self.folder, &variables)?;
        let printed = Printed::read(&output);
        step.charge(printed.as_ref().map(Printed::spend).unwrap_or_default());
        ending.map_err(|cause| {
            let log = std::fs::read(prompt.with_extension("log")).unwrap_or_default();
            let said = tail(if log.is_empty() { &output } else { &log }, QUOTED);
            Error::failed(format!("the agent failed: {cause}"))
                .help(format!("it last printed: {}", said.trim()))
        })?;
        printed?.reply()
    }
}
