//! What a build may use beyond this machine, and which of its work goes there.

use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use camino::Utf8PathBuf;
use serde_json::Value;

use super::executor::{Body, Remote};
use super::session::Session;
use super::trip::Leg;
use super::{Key, Request, Step};
use crate::cache::shared::{Depot, Shared, Topic};
use crate::cache::{Cache, Kind};
use crate::case::Case;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Graph, NodeId, Subject, Work, paths};

/// What the user is told when a command moves between this machine and an executor, or between kinds of worker.
pub const MOVED: &str = "the platform that runs it changed";

pub struct Team {
    pub cache: Option<Box<dyn Depot>>,
    /// Nothing is added to the shared cache.
    pub read_only: bool,
    pub executor: Option<Box<dyn Remote>>,
    /// The binary that workers run: this one, or the same sources built for their platform.
    pub binary: Utf8PathBuf,
    /// How many nodes may be under way at once, counting those that wait on the network.
    pub width: usize,
    pub courier: &'static dyn Courier,
}

/// What the engine must be told of cases and actions, to share their units and send them to a worker.
pub trait Courier: Sync {
    /// A name that the cases of one repository have in common, on any machine.
    fn repository(&self, case: &Case) -> String;

    /// An action's `with`, if a worker can run that action.
    fn parameters(&self, with: &dyn Any) -> Option<Value>;

    /// The files from which a worker makes a graph of these targets, for the step's case.
    fn pack(&self, step: &Step, legs: Vec<Leg>) -> Result<Vec<(String, Body)>>;
}

impl Request<'_> {
    /// The executor that runs a node's command, unless this machine must.
    pub(super) fn remote(&self, graph: &Graph, node: NodeId) -> Option<&dyn Remote> {
        let (remote, recipe) = (self.team?.executor.as_deref()?, graph.recipe(node));
        // An executor stores what it is sent, and what a target made from a secret enters no cache.
        let is_secret =
            |path: &str| graph.producer(path).is_some_and(|(_, it)| !graph.recipe(it).secrets.is_empty());
        let binds = |&read| match graph.subject(read) {
            Subject::File(path) | Subject::Folder(path) => paths::leaves_root(path) || is_secret(path),
            Subject::Matches(filter) => is_secret(&paths::Filter::decode(filter).folder),
            _ => false,
        };
        let is_outside = |&mention| graph.subject(mention).path().is_some_and(paths::leaves_root);
        // What a depfile will list is not known until the command has run.
        let stays = !matches!(recipe.work, Work::Program | Work::Shell)
            || recipe.stays_local()
            || recipe.has_depfile
            || graph.reads(node).iter().any(binds)
            || graph.mentions(node).iter().any(is_outside);
        (!stays).then_some(remote)
    }

    /// What a command adds to its definition. Workers have programs of their own, so their results are kept apart.
    pub(super) fn placement(&self, graph: &Graph, node: NodeId) -> Key {
        let mut key = Key::default();
        self.remote(graph, node).inspect(|remote| key.add(MOVED, &remote.platform()));
        key
    }
}

/// One build's use of the shared cache.
pub struct Sharing<'a> {
    pub shared: Shared<'a>,
    courier: &'a dyn Courier,
    cases: &'a [Case],
    /// The topic of each case's units.
    topics: Vec<OnceLock<Topic>>,
}

impl<'a> Sharing<'a> {
    pub fn new(team: &'a Team, local: &'a Cache, cases: &'a [Case]) -> Option<Self> {
        let (shared, topics) =
            (Shared::new(team.cache.as_deref()?, local), vec![OnceLock::new(); cases.len()]);
        Some(Self { shared, courier: team.courier, cases, topics })
    }

    /// Commands have one catalog and each case another, so that none grows with the population.
    pub fn results(&self, case: Option<usize>) -> Topic {
        Topic::of(&("results", case.map(|case| &self.cases[case].id)))
    }

    fn units(&self, case: Option<usize>) -> Topic {
        let of = |name: String| Topic::of(&("units", name));
        match case {
            Some(case) => *self.topics[case].get_or_init(|| of(self.courier.repository(&self.cases[case]))),
            None => of(String::new()),
        }
    }

    /// Frees what was fetched for a case that is done.
    pub fn release(&self, case: usize) {
        self.shared.forget(self.results(Some(case)));
        self.topics[case].get().inspect(|&&topic| self.shared.forget(topic));
    }
}

impl Session<'_> {
    /// Waits for work on an executor. An outage fails one node, and the others are skipped.
    pub fn remotely<T>(&self, remote: &dyn Remote, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match self.schedule.waiting(work) {
            Err(_) if remote.is_down() && self.has_told_of_outage.swap(true, Relaxed) => {
                Err(Error::interrupted())
            }
            result => result,
        }
    }

    /// Fills in from the shared cache the units that the local one lacks.
    pub fn read_through(&self, case: Option<usize>, keys: &[Digest], values: &mut [Option<Vec<u8>>]) {
        let Some((sharing, cache)) = self.sharing.as_ref().zip(self.cache) else { return };
        let (keys, values): (Vec<_>, Vec<_>) =
            keys.iter().zip(values).filter(|unit| unit.1.is_none()).unzip();
        if keys.is_empty() {
            return;
        }
        let topic = sharing.units(case);
        sharing.shared.prefetch(topic, &keys);
        for (key, value) in keys.into_iter().zip(values) {
            *value = sharing.shared.find(topic, key, |found| Some(found.value.clone()));
            value.as_ref().inspect(|&bytes| cache.put(Kind::Unit, key, bytes.clone()));
        }
    }

    pub fn write_behind(&self, case: Option<usize>, key: Digest, unit: &[u8]) {
        if let Some(sharing) = &self.sharing {
            sharing.shared.offer(sharing.units(case), key, || (unit.to_vec(), Vec::new()));
        }
    }
}
