//! The gate of `quick`: the analysis, the project's graph as it was before the change, and the acceptance commands.

use std::sync::Mutex;

use itertools::Itertools;

use super::{Phase, Work};
use crate::actions::files::Exchanged;
use crate::actions::revisions::{self, Role};
use crate::agreement::Verdicts;
use crate::engine::{self, Done, Observer, Request, State};
use crate::error::{Error, Exit, Result};
use crate::graph::{Graph, NodeId, Source};
use crate::report::{Options, Report, Show, Subject};
use crate::workbench::quick::{Attestation, Job, Plan, blind_spots, objections, strict};

/// How much of the end of a failed command's output is shown, in bytes.
const TAIL: usize = 4000;

impl Work<'_> {
    pub(super) fn gate(&self) -> Result<()> {
        let Job { worktree, graph, .. } = self.job;
        let Attestation { tree, .. } = self.vouched(&[Phase::Build])?;
        self.analysis(&tree)?;
        let targets = self.project()?;
        let Plan { acceptance, .. } = self.result(Phase::Plan)?;
        for command in &acceptance {
            if let (Err(cause), log) = self.step.execute(&strict(command), &worktree.folder, &[])? {
                return Err(Error::failed(format!("`{command}` is not accepted: {cause}{}", tail(&log))));
            }
        }
        let mut edited = worktree.edited_since(&tree)?;
        edited.retain(|path| graph.iter().all(|(restored, _)| restored != path));
        if !edited.is_empty() {
            return Err(Error::failed(format!("its commands changed {}", edited.join(", "))).help(
                "what passed is then not what would be committed: the change must bring these up to date",
            ));
        }
        worktree.reset(&tree)?;
        let summary = format!("{targets} targets and {} acceptance commands passed", acceptance.len());
        self.write(&Attestation { tree, summary })
    }

    fn analysis(&self, tree: &str) -> Result<()> {
        let (step, case) = (self.step, revisions::case_of(self.step)?);
        let verdicts = step.needs_of("agree").last().map_or_else(|| step.need("agree"), Ok)?;
        let (now, then) = (Verdicts::read(verdicts, Role::Pin)?, Verdicts::read(verdicts, Role::Since)?);
        let (after, before) =
            (revisions::open(step, case, Role::Pin)?, revisions::open(step, case, Role::Since)?);
        let options = Options { show: vec![Show::Disputed], verified: true, ..Options::default() };
        let baseline = ("the base", Subject { verdicts: &then, revision: &before });
        let report = Report::new(Subject { verdicts: &now, revision: &after }, Some(baseline), &options)?;
        let Job { worktree, finding, .. } = self.job;
        let mut all = objections(&report, finding.as_ref());
        all.extend(blind_spots(&worktree.differing(&worktree.base, tree)?, &then.coverage, &now.coverage));
        if all.is_empty() { Ok(()) } else { Err(Error::failed(all.join("; "))) }
    }

    /// Builds all but the manual targets, and says how many they are.
    fn project(&self) -> Result<usize> {
        let Job { worktree, graph, .. } = self.job;
        for (path, text) in graph {
            worktree.overlay(path, |file| std::fs::write(file, text))?;
        }
        let (file, _) = &graph[0];
        let (secrets, users) = (file.with_file_name(".env"), &worktree.repository.0);
        if users.join(&secrets).is_file() && !worktree.folder.join(&secrets).exists() {
            worktree.overlay(&secrets, |link| std::os::unix::fs::symlink(users.join(&secrets), link))?;
        }

        let (source, failures) = (Source::File(worktree.folder.join(file)), Failures::default());
        let request = Request { source: &source, sets: &[], observer: &failures, ..*self.step.request() };
        let unloadable = |error: Error| Error::failed(error).context("the project's graph no longer loads");
        let (graph, project) = engine::check(&request).map_err(unloadable)?;
        if !project.root.starts_with(&worktree.folder) {
            return Err(Error::input(format!("the `root` of {file} lies outside the worktree")));
        }
        let targets = automatic_targets(&graph);
        let built = engine::build(&Request { targets: Some(&targets), ..request })?;
        self.step.proceed()?;
        match built.exit {
            Exit::Done => Ok(targets.len()),
            _ => Err(Error::failed(failures.0.into_inner().unwrap().join("\n"))),
        }
    }
}

/// The nodes that are not manual.
pub fn automatic(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.ids().filter(|node| !graph.recipe(*node).is_manual())
}

pub fn automatic_targets(graph: &Graph) -> Vec<String> {
    automatic(graph).map(|node| graph.target(node)).dedup().map(str::to_owned).collect()
}

fn tail(log: &[u8]) -> String {
    let text = String::from_utf8_lossy(&log[log.len().saturating_sub(TAIL)..]);
    text.lines().map(|line| format!("\n{line}")).collect()
}

/// Keeps what went wrong in the project's build, and nothing else.
#[derive(Default)]
struct Failures(Mutex<Vec<String>>);

impl Observer for Failures {
    fn finished(&self, graph: &Graph, done: &Done, log: &[u8], _: Option<&Error>) {
        if matches!(done.state, State::Failed | State::Unfinished) {
            let failure = format!("`{}` {}: {}{}", graph.name(done.node), done.state, done.reason, tail(log));
            self.0.lock().unwrap().push(failure);
        }
    }
}
