//! `uses: inventory`: what a case has, by its facts: files, definitions, routes and tables.

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::analyser::Analysers;
use super::facts::Shelf;
use super::revisions::{self, Role};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::facts::MAX_SIZE;
use crate::finding::SkipReason;
use crate::scope::Revision;
use crate::source::{self, Kind};
use crate::workbench::inventory::{Inventory, is_schema};

pub const FILE: &str = "inventory.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Take {}

pub struct Observed {
    revision: Arc<Revision>,
    files: Vec<String>,
    /// The schemas, and the project's own source that has no facts.
    texts: Vec<source::File>,
}

impl Action for Take {
    const NAME: &'static str = "inventory";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::EachCase;

    type Observed = Observed;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Observed> {
        super::codebase::observe(step, key)?;
        let revision = revisions::open(step, revisions::case_of(step)?, Role::Pin)?;
        let (entries, skipped) = (revision.tree().list()?, &revision.files()?.skipped);
        let is_unanalysed = |path: &String| {
            let reason = skipped.binary_search_by_key(&path, |file| &file.path).map(|at| skipped[at].reason);
            reason.is_ok_and(|reason| !matches!(reason, SkipReason::Vendored | SkipReason::Minified))
        };
        let wanted = entries.iter().filter(|entry| matches!(entry.kind, Kind::File(_)));
        let wanted =
            wanted.filter(|entry| is_schema(&entry.path) || is_unanalysed(&entry.path)).collect_vec();
        let identified = wanted.iter().zip(revision.tree().identify(&wanted));
        let texts =
            identified.filter_map(|(entry, id)| Some(source::File { path: entry.path.clone(), id: id? }));
        let (texts, files) = (texts.collect(), entries.iter().map(|entry| entry.path.clone()).collect());
        key.add("files changed", &(&files, &texts));
        Ok(Observed { revision, files, texts })
    }

    fn run(&self, step: &Step, Observed { revision, files, texts }: Observed) -> Result<Outcome> {
        let mut inventory = Inventory::default();
        inventory.files = files;
        let analysers = Analysers::of(step, &revision)?;
        for analyser in analysers.by_language.values() {
            inventory.add_program(&analyser.program, &Shelf { step, revision: &revision })?;
        }
        let generated = (analysers.extracted.sources.iter())
            .filter(|source| source.summary.skipped == Some(SkipReason::Generated));
        for file in texts.iter().chain(generated.map(|source| &source.file)) {
            match revision.read(file, MAX_SIZE as u64) {
                Ok(bytes) => inventory.add_text(&file.path, &encoding_rs::UTF_8.decode(&bytes).0),
                Err(source::ReadError::Changed) => {
                    return Err(source::Error::Changed(file.path.clone()).into());
                }
                Err(_) => {}
            }
        }
        step.write(FILE, serde_json::to_vec(&inventory).expect("it is plain data")).map(|()| Outcome::Done)
    }
}
