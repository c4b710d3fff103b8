//! Checking a whole store against itself. It writes nothing.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::provenance::Located;
use super::row::{Envelope, OUTCOMES, Row, envelopes, numbered};
use super::store::{Contents, Store};
use crate::digest::Digest;
use crate::error::Result;

#[derive(Debug, Default)]
pub struct Checked {
    pub rows: usize,
    pub deliveries: usize,
    pub facts: usize,
    pub proposals: usize,
    /// Ingests that were committed and not finished. They are no fault: the next one finishes them.
    pub pending: usize,
    pub faults: Vec<String>,
}

/// What one object of rows was found to hold.
#[derive(Default)]
struct Rows {
    count: usize,
    facts: BTreeSet<String>,
    faults: Vec<String>,
}

impl Store {
    pub fn verify(&self) -> Result<Checked> {
        let contents = self.contents("repos/")?;
        let mut checked = Checked { pending: contents.pending.len(), ..Checked::default() };
        let keys = contents.sizes.keys().map(String::as_str).chain([OUTCOMES]).collect_vec();
        let objects = self.in_parallel(&keys, |key| Ok(check_rows(key, &contents.rows(key)?)))?;
        checked.rows = objects.iter().map(|rows| rows.count).sum();
        checked.faults.extend(objects.iter().flat_map(|rows| rows.faults.clone()));
        check_index(&contents, &keys, &objects, &mut checked);

        let facts = self.objects.list("facts/")?.into_keys().collect_vec();
        let faults = self.in_parallel(&facts, |key| {
            let digest = Digest::of_bytes(self.read(key)?.unwrap_or_default().as_bytes());
            Ok((*key != format!("facts/{digest}.json")).then(|| {
                format!("{key} does not match its digest; the next build of its pin writes it again")
            }))
        })?;
        checked.facts = facts.len();
        checked.faults.extend(faults.into_iter().flatten());
        let named = objects.iter().flat_map(|rows| &rows.facts).unique();
        let missing = named.filter(|key| facts.binary_search(key).is_err());
        checked
            .faults
            .extend(missing.map(|key| format!("{key} is missing; the next build of its pin writes it")));

        let proposals = self.objects.list("proposals/")?.into_keys();
        let proposals = proposals.filter(|key| key.ends_with(".json") && key.matches('/').count() == 1);
        let faults = self.in_parallel(&proposals.collect_vec(), |key| self.check_proposal(key))?;
        checked.proposals = faults.len();
        checked.faults.extend(faults.into_iter().flatten());
        Ok(checked)
    }

    fn check_proposal(&self, key: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Proposal {
            evidence: Vec<Located>,
        }

        let proposal: Proposal = match serde_json::from_str(&self.read(key)?.unwrap_or_default()) {
            Ok(proposal) => proposal,
            Err(cause) => return Ok(vec![format!("{key}: {cause}")]),
        };
        let mut faults = Vec::new();
        for ((object, version), rows) in &proposal.evidence.iter().chunk_by(|row| (&row.key, &row.version)) {
            let text = self.read_version(object, version)?.unwrap_or_default();
            let ids: FxHashSet<_> = envelopes(&text).map(|(row, _)| row.id).collect();
            let lost = rows.map(|located| &located.row.id).filter(|id| !ids.contains(id.as_str()));
            faults.extend(
                lost.map(|id| format!("{key} cites row {id}, which {object} lacks at version {version}")),
            );
        }
        Ok(faults)
    }
}

fn check_rows(key: &str, text: &str) -> Rows {
    let (mut rows, mut ids) = (Rows::default(), FxHashSet::default());
    for (number, line) in numbered(text) {
        rows.count += 1;
        let fault = match (Row::parse(line), serde_json::from_str::<Envelope>(line).unwrap_or_default()) {
            (Err(cause), _) => cause,
            (Ok(row), stored) if row.text("id") != stored.id => "the row does not match its id".into(),
            (Ok(row), _) if row.key() != key => format!("the row belongs in {}", row.key()),
            (Ok(row), _) if !ids.insert(row.text("id").to_owned()) => "the row is there twice".into(),
            (Ok(row), _) => {
                if row.text("kind") == "facts" {
                    rows.facts.insert(format!("facts/{}.json", row.text("digest")));
                }
                continue;
            }
        };
        rows.faults.push(format!("{key}:{number}: {fault}"));
    }
    rows
}

/// Each delivery's objects must still hold at least as many rows as it brought.
fn check_index(contents: &Contents, keys: &[&str], objects: &[Rows], checked: &mut Checked) {
    let index = contents.index().unwrap_or_else(|error| {
        checked.faults.push(error.to_string());
        Vec::new()
    });
    checked.deliveries = index.len();
    let counts: rustc_hash::FxHashMap<_, _> =
        keys.iter().zip(objects).map(|(key, rows)| (*key, rows.count)).collect();
    for entry in &index {
        let held = entry
            .objects
            .iter()
            .map(|key| counts.get(key.as_str()).copied().unwrap_or_default())
            .collect_vec();
        if held.contains(&0) || held.iter().sum::<usize>() < entry.rows {
            let (task, run, objects) = (&entry.task, &entry.run, entry.objects.iter().join(", "));
            checked
                .faults
                .push(format!("rows that {task} delivered in run {run} are missing from {objects}"));
        }
    }
}
