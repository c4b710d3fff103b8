//! What is kept under `proposals/`: each proposal with the exact objects that it rests on, and each journal.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::objects::Tags;
use super::row::{envelopes, file_name, normalised, pin_key, short_digest, to_lines};
use super::store::{INDEX, Store};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};

/// A row that a proposal rests on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Citation {
    pub id: String,
    pub repo: String,
    pub pin: String,
    pub task: String,
}

/// A citation, with where the row was when the proposal arrived.
#[derive(Serialize, Deserialize)]
pub(super) struct Located {
    #[serde(flatten)]
    pub row: Citation,
    pub run: String,
    pub key: String,
    pub version: String,
}

/// Objects of rows only grow, so where the back end keeps no versions, a length and a digest name one.
fn prefix_version(text: &str) -> String {
    format!("bytes:{}:{:.32}", text.len(), Digest::of_bytes(text.as_bytes()))
}

impl Store {
    /// Keeps a proposal as `proposals/<id>.json`, adding the run, the store's digest, and for each row in its
    /// `evidence` the run, key and version. The first record of a proposal stands.
    pub fn record_proposal(&self, mut proposal: Value, run: &str) -> Result<()> {
        let id = proposal["id"].as_str().unwrap_or_default().to_owned();
        let key = format!("proposals/{}.json", file_name(&id));
        if self.objects.exists(&key)? {
            return Ok(());
        }
        let cited = Vec::<Citation>::deserialize(&proposal["evidence"]);
        let cited = cited.or_failed(|| format!("proposal {id} is malformed"))?;
        let by_object = cited.into_iter().into_group_map_by(|row| pin_key(&row.repo, &row.pin));
        let by_object = by_object.into_iter().sorted().collect_vec();
        let located = self.in_parallel(&by_object, |(key, rows)| self.locate(key, rows))?;

        let index = self.read(INDEX)?.unwrap_or_default();
        proposal["evidence"] = json!(located.into_iter().flatten().collect_vec());
        proposal["store_digest"] = json!(Digest::of_bytes(index.as_bytes()));
        self.record(&key, "proposal", proposal, run)
    }

    /// Keeps a round's journal, named by what it says.
    pub fn record_journal(&self, journal: Value, run: &str) -> Result<()> {
        let journal = normalised(journal);
        let key = format!("proposals/journal/{}.json", short_digest(&journal));
        if self.objects.exists(&key)? { Ok(()) } else { self.record(&key, "journal", journal, run) }
    }

    fn record(&self, key: &str, kind: &str, mut document: Value, run: &str) -> Result<()> {
        document["run"] = run.into();
        self.prepare()?;
        let tags = Tags::from([("kind", kind.into()), ("run", run.into())]);
        self.create(key, &to_lines([normalised(document)]), &tags)
    }

    fn locate(&self, key: &str, rows: &[Citation]) -> Result<Vec<Located>> {
        let (text, version) =
            self.objects.get(key, None)?.map(|it| (it.text, it.version)).unwrap_or_default();
        let version = version.unwrap_or_else(|| prefix_version(&text));
        let runs: BTreeMap<_, _> = envelopes(&text).map(|(row, _)| (row.id, row.run)).collect();
        let locate = |row: &Citation| {
            let missing = || Error::failed(format!("a proposal cites row {}, which {key} lacks", row.id));
            let run = runs.get(row.id.as_str()).ok_or_else(missing)?.to_string();
            Ok(Located { row: row.clone(), run, key: key.into(), version: version.clone() })
        };
        rows.iter().map(locate).collect()
    }

    /// An object of rows as it was at a version that provenance records, if that can still be had.
    pub fn read_version(&self, key: &str, version: &str) -> Result<Option<String>> {
        let Some(rest) = version.strip_prefix("bytes:") else {
            return Ok(self.objects.get(key, Some(version))?.map(|object| object.text));
        };
        let text = self.read(key)?.unwrap_or_default();
        let length = rest.split(':').next().and_then(|length| length.parse().ok());
        let start = length.and_then(|length| text.get(..length));
        Ok(start.filter(|start| prefix_version(start) == version).map(str::to_owned))
    }
}
