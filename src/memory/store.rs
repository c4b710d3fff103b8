//! An open store: its format, its index, and a view of its rows that includes half-finished ingests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::location::Location;
use super::objects::{Access, Draft, Objects, Tags};
use super::row::{envelopes, parse_lines, to_lines};
use crate::error::{Context, Error, Result};

pub(super) const INDEX: &str = "index.jsonl";
pub(super) const FORMAT: &str = "format.json";
pub(super) const PENDING: &str = "pending/";
const VERSION: u32 = 1;

pub struct Store {
    pub(super) objects: Box<dyn Objects>,
    location: Location,
    /// Its own, so that waiting for a server holds up no analysis.
    threads: OnceLock<rayon::ThreadPool>,
}

#[derive(Serialize, Deserialize)]
struct Format {
    version: u32,
}

pub(super) fn format_text() -> String {
    to_lines([Format { version: VERSION }])
}

/// A line of the index: one delivery.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub analyser: String,
    pub digest: String,
    /// The keys of the objects that hold its rows.
    pub objects: BTreeSet<String>,
    pub rows: usize,
    pub run: String,
    pub task: String,
    pub time: String,
}

/// All that one ingest adds. Storing it under `pending/` commits the ingest: from then on readers see it, and
/// any writer finishes it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Batch {
    pub entries: Vec<Entry>,
    /// JSON Lines, by the key of the object that they go to.
    pub rows: BTreeMap<String, String>,
}

impl Store {
    /// Writes nothing. A store that does not exist yet is empty.
    pub fn open(location: Location) -> Result<Self> {
        let store = Self { objects: location.connect()?, location, threads: OnceLock::new() };
        if let Some(text) = store.read(FORMAT)? {
            let format: Format = serde_json::from_str(&text)
                .or_input(|| format!("{FORMAT} of the memory store {store} is damaged"))?;
            if format.version != VERSION {
                let cause = format!("the memory store {store} has format version {}", format.version);
                return Err(
                    Error::input(cause).help(format!("this release reads version {VERSION}; upgrade it"))
                );
            }
        }
        Ok(store)
    }

    /// Whether a delivery could be written now. It leaves nothing behind.
    pub fn probe(&self) -> Result<()> {
        self.objects.probe()
    }

    pub fn read(&self, key: &str) -> Result<Option<String>> {
        Ok(self.objects.get(key, None)?.map(|object| object.text))
    }

    /// A view for reading the index, or objects whose keys are known. It lists none.
    pub fn committed(&self) -> Result<Contents<'_>> {
        Ok(Contents { store: self, sizes: BTreeMap::new(), pending: self.pending()?.into_values().collect() })
    }

    /// The objects of rows below a folder, as they are now.
    pub fn contents(&self, folder: &str) -> Result<Contents<'_>> {
        // Pending batches come first: one that is finished meanwhile is then in the listing.
        let pending = self.committed()?.pending;
        let mut sizes = self.objects.list(folder)?;
        for key in pending.iter().flat_map(|batch| batch.rows.keys()).filter(|key| key.starts_with(folder)) {
            sizes.entry(key.clone()).or_default();
        }
        sizes.retain(|key, _| key.ends_with(".jsonl"));
        Ok(Contents { store: self, sizes, pending })
    }

    pub fn presign(&self, key: &str, access: Access, valid: Duration) -> Result<String> {
        if key.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            return Err(Error::input(format!("`{key}` is not a key of the store")).help("try index.jsonl"));
        }
        self.objects.presign(key, access, valid)
    }

    /// Applies `work` to each item, as many at once as suits the back end.
    pub fn in_parallel<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> Result<R> + Sync + Send,
    ) -> Result<Vec<R>> {
        if items.len() < 2 {
            return items.iter().map(work).collect();
        }
        let threads = self.threads.get_or_init(|| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(self.objects.width())
                .build()
                .expect("threads can start")
        });
        threads.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    pub(super) fn pending(&self) -> Result<BTreeMap<String, Batch>> {
        let mut batches = BTreeMap::new();
        for key in self.objects.list(PENDING)?.into_keys() {
            if let Some(text) = self.read(&key)? {
                let batch =
                    serde_json::from_str(&text).map_err(|cause| self.damaged(format!("{key}: {cause}")))?;
                batches.insert(key, batch);
            }
        }
        Ok(batches)
    }

    /// Readies the store for writing, or refuses with nothing written.
    pub(super) fn prepare(&self) -> Result<()> {
        self.objects.prepare()?;
        self.create(FORMAT, &format_text(), &Tags::new())
    }

    /// Writes an object unless there is one.
    pub(super) fn create(&self, key: &str, text: &str, tags: &Tags) -> Result<()> {
        self.objects
            .update(key, &|old| old.is_none().then(|| Draft { text: text.into(), tags: tags.clone() }))
    }

    pub fn damaged(&self, cause: impl fmt::Display) -> Error {
        Error::failed(format!("the memory store {self} is damaged: {cause}"))
            .help("`ousast memory verify` lists all that needs mending")
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}

/// Part of a store, as it will be once every committed ingest is finished.
pub struct Contents<'a> {
    pub(super) store: &'a Store,
    /// In bytes, by key.
    pub sizes: BTreeMap<String, u64>,
    pub(super) pending: Vec<Batch>,
}

impl Contents<'_> {
    /// The rows of an object. One that does not exist has none.
    pub fn rows(&self, key: &str) -> Result<String> {
        let stored = self.store.read(key)?.unwrap_or_default();
        Ok(self.pending_rows(key).fold(stored, |text, rows| merged(&text, rows).unwrap_or(text)))
    }

    /// The deliveries, oldest first.
    pub fn index(&self) -> Result<Vec<Entry>> {
        let text = self.store.read(INDEX)?.unwrap_or_default();
        let mut entries = parse_lines(INDEX, &text).map_err(|cause| self.store.damaged(cause))?;
        for batch in &self.pending {
            entries.extend(unlisted(&entries, &batch.entries));
        }
        Ok(entries)
    }

    pub(super) fn pending_rows(&self, key: &str) -> impl Iterator<Item = &str> {
        self.pending.iter().filter_map(move |batch| batch.rows.get(key).map(String::as_str))
    }
}

/// `text` followed by those of a batch's `rows` that it lacks, if there are any.
pub(super) fn merged(text: &str, rows: &str) -> Option<String> {
    if text.is_empty() {
        return Some(rows.to_owned());
    }
    let mut ids: FxHashSet<_> = envelopes(text).map(|(row, _)| row.id).collect();
    let new = envelopes(rows).filter_map(|(row, line)| ids.insert(row.id).then_some(line));
    let new: String = new.flat_map(|line| [line, "\n"]).collect();
    (!new.is_empty()).then(|| appended(text, &new))
}

pub(super) fn appended(text: &str, lines: &str) -> String {
    [text, if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }, lines].concat()
}

/// Those of `entries` that the index lacks.
pub(super) fn unlisted(index: &[Entry], entries: &[Entry]) -> Vec<Entry> {
    fn name(entry: &Entry) -> [&str; 4] {
        [&entry.digest, &entry.run, &entry.task, &entry.analyser]
    }
    let mut listed: FxHashSet<_> = index.iter().map(name).collect();
    entries.iter().filter(|entry| listed.insert(name(entry))).cloned().collect()
}
