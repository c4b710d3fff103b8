//! Keys, staleness, scheduling and run records. It does not know what is in an output.
//!
//! A build opens its [`workspace`], makes a [`plan`] that settles the fresh nodes at once, and hands the rest to a
//! [`session`], whose workers [`update`] one node at a time.

mod action;
mod asking;
mod built;
mod command;
mod content;
mod depfile;
mod diff;
mod executor;
mod frame;
mod host;
mod key;
mod ledger;
mod outputs;
mod plan;
mod platform;
mod probe;
mod process;
mod record;
mod results;
mod runs;
mod sandbox;
mod schedule;
mod session;
mod spending;
mod step;
mod team;
mod trip;
mod update;
mod witness;
mod worker;
mod workspace;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use camino::Utf8Path;
use itertools::Itertools;

pub use self::action::{Action, Outcome, Registered};
pub use self::built::{Built, Done, Estimate, Row, State};
pub use self::content::{Stamp, remove};
pub use self::diff::compare;
pub use self::executor::{Body, Ended, Executor, Job, LONGEST_ARGUMENT, LONGEST_LOG, Remote, Reuse};
pub use self::key::Key;
use self::plan::Plan;
use self::record::Flags;
pub use self::runs::{Run, Runs, Status};
pub use self::step::{Output, Step};
pub use self::team::{Courier, Team};
pub use self::trip::{Leg, NAME as TRIP};
pub use self::worker::work;
pub use self::workspace::Removal;
use self::workspace::Workspace;
use crate::digest::Digest;
use crate::error::{Error, Exit, Result};
pub use crate::graph::Scope;
use crate::graph::{Graph, NodeId, Project, Source};

/// What a build is asked to do.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub source: &'a Source,
    pub sets: &'a [(String, String)],
    /// No names mean the graph's default, and `None` every node, manual ones too.
    pub targets: Option<&'a [String]>,
    pub actions: &'a [Registered],
    pub jobs: usize,
    pub keep_going: bool,
    /// Changes nothing, anywhere.
    pub dry_run: bool,
    /// In a dry run, also works out what the models would cost, which may take a whole analysis.
    pub estimate: bool,
    pub force: bool,
    pub sandbox: bool,
    pub cache_dir: &'a Utf8Path,
    pub cache_limit: Option<u64>,
    /// The shared cache and the executor, if there is either.
    pub team: Option<&'a Team>,
    pub interrupt: &'a AtomicBool,
    pub observer: &'a dyn Observer,
}

/// Hears of a build's progress, from any of its threads.
pub trait Observer: Sync {
    /// This many nodes may have work to do.
    fn begin(&self, _nodes: usize) {}
    /// May come twice for one node.
    fn started(&self, _graph: &Graph, _node: NodeId) {}
    fn progress(&self, _node: NodeId, _done: usize, _total: usize) {}
    fn finished(&self, graph: &Graph, done: &Done, log: &[u8], error: Option<&Error>);
    /// Comes several times a second.
    fn tick(&self) {}
    fn notice(&self, _sentence: &str) {}
    /// Units were asked for, or stored.
    fn units(&self, _keys: &[Digest], _are_new: bool) {}
    /// Calls `work` once, while nothing else uses the terminal.
    fn lend_terminal(&self, work: &mut dyn FnMut()) {
        work();
    }
}

/// Brings targets up to date. A failed node is no `Err`: it shows in [`Built::exit`].
pub fn build(request: &Request) -> Result<Built> {
    build_and(request, |_| ()).map(|(built, ())| built)
}

/// As [`build`], and then calls `read` before another build in the same root can replace the outputs.
pub fn build_and<T>(request: &Request, read: impl FnOnce(&Built) -> T) -> Result<(Built, T)> {
    let started = SystemTime::now();
    let mut workspace = Workspace::open(request)?;
    let run = runs::new_id();
    let mut plan = Plan::new(&mut workspace, request)?;
    let needs_values = plan.pending.iter().any(|&node| workspace.graph.recipe(node).has_values);
    if needs_values
        && workspace.details.values.is_empty()
        && !request.dry_run
        && workspace.load_details(request)?
    {
        plan = Plan::new(&mut workspace, request)?;
    }

    let mut done = Vec::new();
    if !plan.pending.is_empty() {
        done = session::work(&mut workspace, request, &plan.pending, &run, started)?;
        skip_the_rest(&workspace.graph, &plan.pending, &mut done);
    }
    let interrupted = request.interrupt.load(Relaxed).then_some(Exit::Interrupted);
    let exit = done.iter().map(|done| done.exit).chain(interrupted).max().unwrap_or(Exit::Done);
    // From here on only conveniences are written, whose loss fails nothing.
    let warn = |error: Error| request.observer.notice(&error.to_string());
    if !request.dry_run {
        workspace.settle(&done);
        workspace.close().unwrap_or_else(warn);
    }

    let Workspace { graph, book, details, state, lock: _lock, .. } = workspace;
    let seconds = started.elapsed().unwrap_or_default().as_secs_f64();
    let (project, cache_dir) = (details.project.clone(), request.cache_dir.to_owned());
    let mut built = Built {
        run,
        exit,
        project,
        cache_dir,
        outputs: Vec::new(),
        graph,
        seconds,
        book,
        wanted: plan.wanted,
        done,
    };
    let with_outputs = built.done.iter().filter(|done| {
        done.has_outputs && done.state != State::Stale && details.uses.contains_key(&done.node)
    });
    built.outputs = with_outputs
        .map(|done| Output::of(done.node, done.state, &built.graph, &built.book, &details, request.actions))
        .collect();
    if !request.dry_run {
        Runs::within(&state).save(&built).unwrap_or_else(warn);
    }
    let result = read(&built);
    Ok((built, result))
}

/// Accounts for the pending nodes that no worker reached.
fn skip_the_rest(graph: &Graph, pending: &[NodeId], done: &mut Vec<Done>) {
    let reached = done.len();
    for &node in pending {
        let find = |node: &NodeId| {
            done[..reached].binary_search_by_key(node, |done| done.node).ok().map(|index| &done[index])
        };
        if find(&node).is_none() {
            let failed = graph.needs(node).iter().filter_map(find).find(|need| need.state == State::Failed);
            let reason = failed.map_or_else(
                || "the build did not reach it".to_owned(),
                |need| format!("{} failed", graph.name(need.node)),
            );
            done.push(Done { state: State::Skipped, has_outputs: false, reason, ..Done::new(node) });
        }
    }
    done.sort_by_key(|done| done.node);
}

/// The last run's id and the actions' outputs as builds left them, without asking whether they are stale.
pub fn last(request: &Request) -> Result<Built> {
    let Workspace { graph, book, details, state, .. } =
        Workspace::open(&Request { dry_run: true, ..*request })?;
    let run = Runs::within(&state).find("last")?.id;
    let is_whole = |node: &NodeId| book.record(*node).flags().difference(Flags::FOREIGN) == Flags::KNOWN;
    let nodes = details.uses.keys().copied().filter(is_whole).sorted();
    let outputs =
        nodes.map(|node| Output::of(node, State::Fresh, &graph, &book, &details, request.actions)).collect();
    let (wanted, cache_dir) = (vec![false; graph.nodes.len()], request.cache_dir.to_owned());
    Ok(Built {
        run,
        exit: Exit::Done,
        project: details.project,
        cache_dir,
        outputs,
        graph,
        seconds: 0.0,
        book,
        wanted,
        done: Vec::new(),
    })
}

/// Validates a graph, its inputs and what its actions would read, and changes nothing.
pub fn check(request: &Request) -> Result<(Graph, Project)> {
    let request = Request { dry_run: true, targets: None, ..*request };
    let mut workspace = Workspace::open(&request)?;
    Plan::new(&mut workspace, &request)?;
    let Workspace { graph, details, .. } = workspace;
    for (&node, used) in
        details.uses.iter().sorted_by_key(|(node, _)| **node).unique_by(|(node, _)| graph.target(**node))
    {
        (request.actions[used.action].check)(&*used.with, &details.project)
            .map_err(|error| error.context(graph.target(node)))?;
    }
    Ok((graph, details.project))
}

/// Removes what builds wrote, unless someone has changed it since.
pub fn clean(request: &Request, project: Project) -> Result<Removal> {
    let mut total = Removal::default();
    if !workspace::state_dir(request.source, &project).exists() {
        return Ok(total);
    }
    let workspace = Workspace::resume(request, project)?;
    for node in workspace.graph.ids() {
        let Removal { removed, kept } = workspace.remove_written(node, &|_, _| true)?;
        total.removed += removed;
        total.kept.extend(kept);
    }
    workspace.forget_claims()?;
    Ok(total)
}
