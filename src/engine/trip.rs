//! Sends a case's actions to a worker as one job, and hands each node what became of it there.
//!
//! The first node that must run starts the trip. Each takes its output only if the worker observed and read just what
//! the node does here, so nothing that was packed wrongly, or edited since, can give a wrong result.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use serde_json::Value;

use super::built::{Done, Place, State, UnitCounts};
use super::executor::{Body, Job, Remote, Reuse};
use super::session::Session;
use super::team::Team;
use super::{Outcome, Step, content};
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::graph::{Details, Graph, NodeId};

/// The name of a worker's graph.
pub const NAME: &str = "trip";

/// In a worker's folder: the units that it is sent, the outputs of its actions, and its account of them.
pub(super) const UNITS: &str = "units";
const OUTPUTS: &str = ".ousast/out/trip";
pub(super) const ACCOUNT: &str = "account";

/// Where outputs wait for their nodes.
const HELD: &str = ".ousast/trips";

/// Units travel in this many files, so that the next pin sends again only a few.
const BUNDLES: u8 = 64;

pub(super) type Bundle = Vec<(Digest, ByteBuf)>;

/// A target as a worker is told of it.
pub struct Leg<'a> {
    pub target: &'a str,
    pub uses: &'a str,
    pub needs: Vec<&'a str>,
    pub with: Value,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Account {
    /// By target, for those that left an output.
    pub arrivals: FxHashMap<String, Arrival>,
    /// The units that were computed.
    pub stored: Bundle,
    /// The keys of all units that were of use.
    pub used: Vec<Digest>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Arrival {
    pub basis: [u8; 8],
    pub unfinished: Option<String>,
    pub units: UnitCounts,
    pub log: Vec<u8>,
}

struct Trip {
    folder: Utf8PathBuf,
    arrivals: FxHashMap<String, Arrival>,
    reused: bool,
}

impl Drop for Trip {
    fn drop(&mut self) {
        _ = content::remove(&self.folder);
    }
}

/// For each case, the nodes that travel, each after its needs. They wait for nothing that the first does not.
pub fn parties(team: &Team, graph: &Graph, details: &Details, pending: &[NodeId]) -> Vec<Vec<NodeId>> {
    let mut parties = vec![Vec::new(); details.project.cases.len()];
    for &node in pending.iter().filter(|_| team.executor.is_some()) {
        let Some((used, case)) = details.uses.get(&node).and_then(|used| Some((used, used.case?))) else {
            continue;
        };
        let party: &mut Vec<NodeId> = &mut parties[case];
        let awaited = graph.needs(party.first().copied().unwrap_or(node));
        if !graph.recipe(node).stays_local()
            && used.asking.is_none()
            && used.needs.iter().all(|(need, _)| party.contains(need))
            && graph.needs(node).iter().all(|need| party.contains(need) || awaited.contains(need))
            && team.courier.parameters(&*used.with).is_some()
        {
            party.push(node);
        }
    }
    parties
}

/// Removes what builds left of their trips.
pub fn tidy(root: &Utf8Path) {
    _ = content::remove(&root.join(HELD));
}

impl Session<'_> {
    /// Fills a node's output from a worker. Nothing means that the node is to run here.
    pub fn travel(&self, step: &Step, done: &mut Done, log: &mut Vec<u8>) -> Result<Option<Outcome>> {
        let case = self.details.uses[&done.node].case;
        let travels = |case: &usize| self.parties.get(*case).is_some_and(|party| party.contains(&done.node));
        let Some((team, case)) = self.request.team.zip(case.filter(travels)) else { return Ok(None) };
        let executor = team.executor.as_deref().expect("nodes travel only to an executor");
        done.place = Some(Place::Remote);
        let trip = self.remotely(executor, || {
            step.shared(Digest::default(), || self.depart(team, executor, step, case))
        })?;
        let Some(arrival) = trip.arrivals.get(step.target).filter(|arrival| arrival.basis == done.basis)
        else {
            let name = self.graph.name(done.node);
            self.request
                .observer
                .notice(&format!("the worker left no result that fits `{name}`, so it runs here"));
            done.place = Some(Place::Local);
            return Ok(None);
        };
        let item = step.out.file_name().unwrap_or_default();
        fs::rename(trip.folder.join(OUTPUTS).join(step.target).join(item), &step.out)
            .or_failed(|| "cannot take its output from the worker")?;
        log.extend(&arrival.log);
        if trip.reused {
            done.state = State::Restored;
        } else {
            step.units().count(arrival.units.computed, arrival.units.reused);
        }
        Ok(Some(arrival.unfinished.clone().map_or(Outcome::Done, Outcome::Unfinished)))
    }

    fn depart(&self, team: &Team, executor: &dyn Remote, step: &Step, case: usize) -> Result<Trip> {
        let folder = self.probe.root.join(format!("{HELD}/{case}"));
        content::remove(&folder)
            .and_then(|()| fs::create_dir_all(folder.join(OUTPUTS).with_file_name("")))
            .or_failed(|| format!("cannot make {folder}"))?;
        let mut trip = Trip { folder, arrivals: FxHashMap::default(), reused: false };

        // The units that the last trip used are the best guess at what this one will.
        let described = &self.details.project.cases[case];
        let list = Digest::of(&(NAME, Code::ANALYSIS, &described.id, team.courier.repository(described)));
        let mut inputs = team.courier.pack(step, self.legs(team, case))?;
        inputs.extend(self.bundles(case, list));
        inputs.push(("ousast".to_owned(), Body::file(&team.binary)?));
        let command = format!("./ousast work {}", Code::ALL.0);
        let reuse = if self.request.force { Reuse::Later } else { Reuse::Freely };
        let job = Job { inputs, outputs: &[OUTPUTS, ACCOUNT], reuse, ..Job::new(&command, &trip.folder) };
        let ended = executor.run(&job)?;
        if !ended.status.is_some_and(|status| status.success()) {
            let said = String::from_utf8_lossy(&ended.log);
            return Err(Error::failed(format!("ousast failed on a worker of {executor}: {}", said.trim()))
                .help("`ousast doctor` checks that the workers can run this binary"));
        }

        let account = fs::read(trip.folder.join(ACCOUNT)).or_failed(|| "cannot read the worker's account")?;
        let Account { arrivals, stored, used } =
            postcard::from_bytes(&account).or_failed(|| "cannot read the worker's account")?;
        stored.into_iter().for_each(|(key, unit)| self.store_unit(Some(case), key, unit.into_vec()));
        self.store_unit(Some(case), list, postcard::to_stdvec(&used).expect("keys are plain data"));
        (trip.arrivals, trip.reused) = (arrivals, ended.reused);
        Ok(trip)
    }

    fn legs(&self, team: &Team, case: usize) -> Vec<Leg<'_>> {
        let leg = |&node: &NodeId| {
            let used = &self.details.uses[&node];
            Leg {
                target: self.graph.target(node),
                uses: self.request.actions[used.action].signature.name,
                needs: used
                    .needs
                    .iter()
                    .filter(|need| need.1)
                    .map(|need| self.graph.target(need.0))
                    .collect(),
                with: team.courier.parameters(&*used.with).expect("it was asked before"),
            }
        };
        self.parties[case].iter().map(leg).collect()
    }

    fn bundles(&self, case: usize, list: Digest) -> impl Iterator<Item = (String, Body)> {
        let keys = self.load_units(Some(case), &[list]).pop().flatten();
        let keys: Vec<Digest> = keys.and_then(|keys| postcard::from_bytes(&keys).ok()).unwrap_or_default();
        let units = keys.iter().zip(self.load_units(Some(case), &keys));
        let units = units.filter_map(|(key, unit)| Some((*key, ByteBuf::from(unit?))));
        units.into_group_map_by(|(key, _)| key.0[0] % BUNDLES).into_iter().map(|(name, bundle)| {
            (format!("{UNITS}/{name}"), postcard::to_stdvec(&bundle).expect("units are plain data").into())
        })
    }
}
