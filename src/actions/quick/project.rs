//! The project's own graph, as `quick` needs it: green before the change, kept as it was, and built again after.

use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::engine::{self, Done, Observer, Request, Run, Runs, State, Status, Step};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{Graph, NodeId, Project, Source, Subject};
use crate::text::tail;
use crate::workbench::quick::{GraphFiles, Worktree};

/// How much of the end of a failed command's output is shown, in bytes.
const TAIL: usize = 4000;

/// The nodes that are not manual.
pub fn automatic(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.ids().filter(|node| !graph.recipe(*node).is_manual())
}

pub fn automatic_targets(graph: &Graph) -> Vec<String> {
    automatic(graph).map(|node| graph.target(node)).dedup().map(str::to_owned).collect()
}

/// Whether a run that is still on record succeeded, and covered every target that is not manual.
pub fn has_been_green(runs: &Runs, graph: &Graph) -> bool {
    let is_full = |run: &Run| {
        let mut buffer = Vec::new();
        let covered = runs.manifest(run, &mut buffer).unwrap_or_default();
        let covered: FxHashSet<_> = covered.iter().map(|node| (node.target, node.item)).collect();
        automatic(graph).all(|node| covered.contains(&(graph.target(node), graph.item(node))))
    };
    let mut latest_first = runs.ids().into_iter().rev().filter_map(|id| runs.find(&id).ok());
    latest_first.any(|run| run.status == Status::Done && is_full(&run))
}

/// The graph's `file` and those that it reads, as far as they lie below the repository's `top`.
pub fn graph_files(file: &Utf8Path, graph: &Graph, project: &Project, top: &Utf8Path) -> Result<GraphFiles> {
    let own = project.folder.join(file.file_name().unwrap_or_default());
    if !own.starts_with(top) || !project.root.starts_with(top) {
        return Err(Error::input(format!("{file} or its `root` lies outside the repository")));
    }
    let others = graph.consulted.iter().filter_map(|(subject, _)| match graph.subject(*subject) {
        Subject::Mention(path) => project.root.join(path).canonicalize_utf8().ok(),
        _ => None,
    });
    let read = |file: Utf8PathBuf| {
        let path = file.strip_prefix(top).ok()?.to_owned();
        Some(std::fs::read(&file).map(|text| (path, text)).or_input(|| format!("cannot read {file}")))
    };
    [own].into_iter().chain(others).unique().filter_map(read).collect()
}

/// Puts the graph's files back in the worktree, builds all but the manual targets, and says how many they are.
pub(super) fn build(step: &Step, worktree: &Worktree, files: &GraphFiles) -> Result<usize> {
    for (path, text) in files {
        worktree.overlay(path, |file| std::fs::write(file, text))?;
    }
    let (file, _) = &files[0];
    let (secrets, users) = (file.with_file_name(".env"), &worktree.repository.0);
    if users.join(&secrets).is_file() && !worktree.folder.join(&secrets).exists() {
        worktree.overlay(&secrets, |link| std::os::unix::fs::symlink(users.join(&secrets), link))?;
    }

    let (source, failures) = (Source::File(worktree.folder.join(file)), Failures::default());
    let request = Request { source: &source, sets: &[], observer: &failures, ..*step.request() };
    let (graph, project) = engine::check(&request).or_failed(|| "the project's graph no longer loads")?;
    if !project.root.starts_with(&worktree.folder) {
        return Err(Error::input(format!("the `root` of {file} lies outside the worktree")));
    }
    let targets = automatic_targets(&graph);
    let built = engine::build(&Request { targets: Some(&targets), ..request })?;
    step.proceed()?;
    match built.exit {
        Exit::Done => Ok(targets.len()),
        _ => Err(Error::failed(failures.0.into_inner().unwrap().join("\n"))),
    }
}

/// The end of a command's output, to follow a sentence.
pub(super) fn last_lines(log: &[u8]) -> String {
    tail(log, TAIL).lines().map(|line| format!("\n{line}")).collect()
}

/// Keeps what went wrong in the project's build, and nothing else.
#[derive(Default)]
struct Failures(Mutex<Vec<String>>);

impl Observer for Failures {
    fn finished(&self, graph: &Graph, done: &Done, log: &[u8], _: Option<&Error>) {
        if matches!(done.state, State::Failed | State::Unfinished) {
            let (name, Done { state, reason, .. }) = (graph.name(done.node), done);
            self.0.lock().unwrap().push(format!("`{name}` {state}: {reason}{}", last_lines(log)));
        }
    }
}
