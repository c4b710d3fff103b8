//! Packs a case for a worker that has neither git nor the user's files, and unpacks it there.

use std::any::Any;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agree::Agree;
use super::alerts::Raise;
use super::facts::Facts;
use super::report::Report;
use super::revisions::{self, Role};
use super::verify::Verify;
use crate::case::Case;
use crate::engine::{self, Body, Courier, Leg, Step};
use crate::error::{Context, Result};
use crate::facts::MAX_SIZE;
use crate::graph::{Source, node_name};
use crate::memory::repo::canonical;
use crate::rules;
use crate::scope::Revision;
use crate::settings::Analysis;
use crate::source::{self, Kind, Packed, ReadError, Repository, is_url, without_credentials};

const ORDERS: &str = "orders.json";

/// All that a worker's graph is made from, besides its files.
#[derive(Serialize, Deserialize)]
struct Orders {
    targets: serde_json::Map<String, Value>,
    case: Case,
    /// A report says less of a case that has no company.
    is_sole_case: bool,
    analysis: Analysis,
    include_all: bool,
}

/// The loop's way with workers. What writes for the memory store or asks git stays at home.
pub struct Loop;

impl Courier for Loop {
    /// Forks and mirrors share the last part of their address.
    fn repository(&self, case: &Case) -> String {
        let origin =
            || Repository::around(&case.base.join(&case.repo).canonicalize_utf8().ok()?).ok()??.origin();
        let is_address = |url: &String| is_url(url) && !url.starts_with("file:");
        match Some(case.repo.clone()).filter(is_address).or_else(origin).filter(is_address) {
            Some(address) => canonical(&address).rsplit('/').next().unwrap_or_default().to_owned(),
            None => case.id.clone(),
        }
    }

    fn parameters(&self, with: &dyn Any) -> Option<Value> {
        fn of<A: Any + Serialize>(with: &dyn Any) -> Option<Value> {
            serde_json::to_value(with.downcast_ref::<A>()?).ok()
        }
        [of::<Facts>, of::<Raise>, of::<Verify>, of::<Agree>, of::<Report>].iter().find_map(|of| of(with))
    }

    fn pack(&self, step: &Step, legs: Vec<Leg>) -> Result<Vec<(String, Body)>> {
        let (case, mut luggage) = (revisions::case_of(step)?, Luggage::default());
        for role in Role::of(case) {
            luggage.add_revision(role, &*revisions::open(step, case, role)?)?;
        }
        let mut analysis = step.project.analysis.clone();
        let rules: Vec<_> =
            analysis.rules.iter().map(|root| rules::files_below(root)).flatten_ok().try_collect()?;
        analysis.rules = rules.iter().map(|file| luggage.add_file(file)).try_collect()?;
        analysis.policy = analysis.policy.map(|file| luggage.add_file(&file)).transpose()?;

        let mut targets = serde_json::Map::new();
        for Leg { target, uses, needs, mut with } in legs {
            for path in with.get_mut("import").and_then(Value::as_array_mut).into_iter().flatten() {
                *path = json!(luggage.add_file(&step.project.root.join(path.as_str().unwrap_or_default()))?);
            }
            targets
                .insert(target.into(), json!({"uses": uses, "each": "cases", "needs": needs, "with": with}));
        }
        let orders = Orders {
            targets,
            case: Case { repo: without_credentials(&case.repo), ..case.clone() },
            is_sole_case: step.project.cases.len() == 1,
            include_all: analysis.include_all,
            analysis,
        };
        luggage.files.push((ORDERS.into(), serde_json::to_vec(&orders).expect("they are plain data").into()));
        Ok(luggage.files)
    }
}

#[derive(Default)]
struct Luggage {
    files: Vec<(String, Body)>,
    settings: usize,
}

impl Luggage {
    /// Gives the file's path on the worker.
    fn add_file(&mut self, file: &Utf8Path) -> Result<Utf8PathBuf> {
        self.settings += 1;
        let path = format!("settings/{}", self.settings);
        self.files.push((path.clone(), Body::file(file)?));
        Ok(path.into())
    }

    /// Of a file that the analysis leaves out, only the name goes.
    fn add_revision(&mut self, role: Role, revision: &Revision) -> Result<()> {
        let (tree, selection) = (revision.tree(), revision.files()?);
        let files = selection.sources.iter().chain(&selection.manifests).chain(&selection.scripts);
        let ids: FxHashMap<_, _> = files.clone().map(|file| (&file.path, file.id)).collect();
        let mut packed =
            Packed { commit: tree.commit(), id: tree.id(), entries: tree.list()?, oversized: Vec::new() };
        for entry in packed.entries.iter_mut().filter(|entry| matches!(entry.kind, Kind::File(_))) {
            entry.kind = Kind::File(ids.get(&entry.path).copied());
        }
        let files = files.unique_by(|file| file.id).collect_vec();
        let contents: Vec<_> = files.par_iter().map(|file| revision.read(file, MAX_SIZE as u64)).collect();
        for (file, content) in files.into_iter().zip(contents) {
            match content {
                Ok(bytes) => self.files.push((Packed::path(file.id), bytes.into())),
                Err(ReadError::TooLarge) => packed.oversized.push(file.id),
                Err(ReadError::Changed) => return Err(source::Error::Changed(file.path.clone()).into()),
                Err(ReadError::Io(_)) => {}
            }
        }
        self.files
            .push((role.to_string(), postcard::to_stdvec(&packed).expect("a tree is plain data").into()));
        Ok(())
    }
}

/// On a worker: the graph that the current folder describes, and the nodes to build.
pub fn unpack() -> Result<(Source, Vec<String>)> {
    let failure = || format!("cannot read {ORDERS}");
    let Orders { targets, case, is_sole_case, analysis, include_all } =
        serde_json::from_slice(&fs::read(ORDERS).or_input(failure)?).or_input(failure)?;
    let nodes = targets.keys().map(|target| node_name(target, Some(&case.id))).collect();
    let company = (!is_sole_case).then(|| Case { id: format!("{}+", case.id), ..Case::default() });
    let cases = [Case { is_packed: true, ..case }].into_iter().chain(company).collect();
    let root = camino::absolute_utf8(".").or_input(|| "cannot find the current folder")?;
    let graph = json!({"version": 1, "targets": targets});
    Ok((Source::bundled(engine::TRIP, &graph, root, cases, Analysis { include_all, ..analysis }), nodes))
}
