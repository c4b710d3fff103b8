//! Adding to the store: all of an ingest or none of it, once, whoever else is writing.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Draft, Tags};
use super::row::{Envelope, Row, envelopes, file_name, numbered, pin_key, to_lines};
use super::store::{Batch, Entry, INDEX, PENDING, Store, appended, merged, unlisted};
use crate::digest::Digest;
use crate::error::{Error, Result};

/// A file of rows.
pub struct Delivery {
    /// Names the file in errors.
    pub source: String,
    pub text: String,
    /// The object that its `facts` row names.
    pub facts: Option<String>,
}

/// What one ingest brings.
#[derive(Default)]
pub struct Parcel {
    /// Stamps the rows that name no run.
    pub run: String,
    pub deliveries: Vec<Delivery>,
    /// Outputs to keep under `runs/` if the run adds anything, by name.
    pub outputs: Vec<(String, String)>,
    /// Checks and looks for every row, where otherwise the word of the build and of the index is taken.
    pub thorough: bool,
}

#[derive(Debug, Default)]
pub struct Ingested {
    /// How many rows were new to the store when the ingest began.
    pub added: usize,
    pub warnings: Vec<String>,
}

impl Delivery {
    /// How the index names a file of rows.
    pub fn digest(text: &str) -> String {
        Digest::of_bytes(text.as_bytes()).to_string()
    }
}

/// A checked row, ready to store.
struct Stamped {
    id: String,
    key: String,
    line: String,
    /// Its run, task and analyser, which make its line in the index.
    origin: [ustr::Ustr; 3],
}

impl Store {
    pub fn ingest(&self, parcel: &Parcel) -> Result<Ingested> {
        let (mut batch, added) = self.plan(parcel)?;
        let facts = self.in_parallel(&parcel.deliveries, |delivery| self.absent_facts(delivery))?;
        let facts: Vec<_> = facts.into_iter().flatten().unique_by(|facts| facts.key.clone()).collect();
        let abandoned = self.pending()?;
        if batch.entries.is_empty() && facts.is_empty() && abandoned.is_empty() {
            return Ok(Ingested::default());
        }

        self.prepare()?;
        abandoned.iter().try_for_each(|(key, batch)| self.finish(key, batch))?;
        self.in_parallel(&facts, |facts| self.write_facts(facts))?;
        if !batch.entries.is_empty() {
            let time = format!("{:.3}", jiff::Timestamp::now());
            batch.entries.iter_mut().for_each(|entry| entry.time.clone_from(&time));
            let text = to_lines([&batch]);
            let key = format!("{PENDING}{}.json", Digest::of_bytes(text.as_bytes()));
            self.create(&key, &text, &Tags::new())?;
            self.finish(&key, &batch)?;

            let tags = Tags::from([("kind", "output".into()), ("run", parcel.run.clone())]);
            self.in_parallel(&parcel.outputs, |(name, text)| {
                self.create(&format!("runs/{}.{}", file_name(&parcel.run), file_name(name)), text, &tags)
            })?;
        }
        let warn =
            |facts: &Facts| format!("{} no longer matched its digest, and was written again", facts.key);
        Ok(Ingested { added, warnings: facts.iter().filter(|facts| facts.damaged).map(warn).collect() })
    }

    /// Checks every row, and gives what the store lacks, with a count of the rows in it.
    fn plan(&self, parcel: &Parcel) -> Result<(Batch, usize)> {
        let contents = self.committed()?;
        let index = contents.index()?;
        let listed = index.iter().into_group_map_by(|entry| entry.digest.as_str());
        let parsed = self.in_parallel(&parcel.deliveries, |delivery| {
            let digest = Delivery::digest(&delivery.text);
            let arrived = match listed.get(digest.as_str()) {
                Some(entries) if !parcel.thorough => self.all_present(entries)?,
                _ => false,
            };
            Ok((digest, if arrived { Vec::new() } else { parse(delivery, parcel)? }))
        })?;

        let keys: Vec<_> = parsed.iter().flat_map(|(_, rows)| rows).map(|row| &row.key).unique().collect();
        let stored = self.in_parallel(&keys, |key| {
            Ok(envelopes(&contents.rows(key)?).map(|(row, _)| row.id.into_owned()).collect_vec())
        })?;
        let mut known: FxHashSet<_> = stored.iter().flatten().collect();

        let (mut batch, mut added) = (Batch::default(), 0);
        for (digest, rows) in &parsed {
            let mut entries = IndexMap::<_, (Entry, bool)>::new();
            for row in rows.iter().unique_by(|row| &row.id) {
                let (entry, news) = entries.entry(row.origin).or_insert_with(|| {
                    let [run, task, analyser] = row.origin.map(|text| text.to_string());
                    let entry = Entry { run, task, analyser, digest: digest.clone(), ..Entry::default() };
                    (entry, !listed.contains_key(digest.as_str()))
                });
                entry.rows += 1;
                entry.objects.insert(row.key.clone());
                if known.insert(&row.id) {
                    batch.rows.entry(row.key.clone()).or_default().push_str(&row.line);
                    (added, *news) = (added + 1, true);
                }
            }
            batch.entries.extend(entries.into_values().filter_map(|(entry, news)| news.then_some(entry)));
        }
        Ok((batch, added))
    }

    fn all_present(&self, entries: &[&Entry]) -> Result<bool> {
        for key in entries.iter().flat_map(|entry| &entry.objects).unique() {
            if !self.objects.exists(key)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every step may be repeated, so it does not matter who else is finishing the same batch.
    fn finish(&self, key: &str, batch: &Batch) -> Result<()> {
        self.in_parallel(&batch.rows.iter().collect_vec(), |(key, rows)| {
            self.objects.update(key, &|old| {
                let text = merged(old.unwrap_or_default(), rows)?;
                Some(Draft {
                    tags: if self.objects.keeps_tags() { tags_of(&text) } else { Tags::new() },
                    text,
                })
            })
        })?;
        self.objects.update(INDEX, &|old| {
            let old = old.unwrap_or_default();
            let index = old.lines().flat_map(serde_json::from_str).collect_vec();
            let new = to_lines(unlisted(&index, &batch.entries));
            (!new.is_empty()).then(|| Draft { text: appended(old, &new), tags: Tags::new() })
        })?;
        self.objects.delete(key)
    }

    fn absent_facts<'a>(&self, delivery: &'a Delivery) -> Result<Option<Facts<'a>>> {
        let Some(text) = &delivery.facts else { return Ok(None) };
        let key = format!("facts/{}.json", Digest::of_bytes(text.as_bytes()));
        let stored = self.read(&key)?;
        let facts = Facts { key, text, rows: &delivery.text, damaged: stored.is_some() };
        Ok((stored.as_ref() != Some(text)).then_some(facts))
    }

    fn write_facts(&self, facts: &Facts) -> Result<()> {
        let row = envelopes(facts.rows).find(|(row, _)| row.kind == "facts");
        let tags = tags_of(row.map_or("", |(_, line)| line));
        self.objects.update(&facts.key, &|old| {
            (old != Some(facts.text)).then(|| Draft { text: facts.text.into(), tags: tags.clone() })
        })
    }
}

/// A facts object to write.
struct Facts<'a> {
    key: String,
    text: &'a str,
    /// Those that it came with.
    rows: &'a str,
    damaged: bool,
}

/// Of objects, by repository and pin. Thousands of rows share one.
type Keys = FxHashMap<[ustr::Ustr; 2], String>;

/// A row that this very build wrote needs no check, and lacks only its run.
fn stamp_own(line: &str, run: &str, keys: &mut Keys) -> Option<Stamped> {
    let (row, _) =
        envelopes(line).next().filter(|(row, _)| row.kind != "proposal_outcome" && row.run.is_empty())?;
    let key = keys
        .entry([&row.repo, &row.pin].map(|it| ustr::ustr(it)))
        .or_insert_with(|| pin_key(&row.repo, &row.pin));
    Some(Stamped {
        line: format!("{},\"run\":{}}}\n", line.strip_suffix('}')?, serde_json::Value::from(run)),
        key: key.clone(),
        origin: [run, &row.task, &row.analyser].map(Into::into),
        id: row.id.into(),
    })
}

fn parse(delivery: &Delivery, Parcel { run, thorough, .. }: &Parcel) -> Result<Vec<Stamped>> {
    let stamp = |keys: &mut Keys, &(number, line): &(usize, &str)| {
        if !thorough && let Some(row) = stamp_own(line, run, keys) {
            return Ok(row);
        }
        let mut row = Row::parse(line).map_err(|cause| {
            Error::input(format!("{}:{number}: malformed row: {cause}", delivery.source))
                .help("nothing was written; mend the row and ingest the file again")
        })?;
        row.stamp(run);
        let origin = ["run", "task", "analyser"].map(|field| row.text(field).into());
        Ok(Stamped { id: row.text("id").into(), key: row.key(), line: row.to_line(), origin })
    };
    // Collected in two steps, so that the error is always that of the first bad line.
    let rows: Vec<_> =
        numbered(&delivery.text).collect_vec().par_iter().map_init(Keys::default, stamp).collect();
    rows.into_iter().collect()
}

/// Each tag lists the values in an object's rows; `run` is the last to add one.
fn tags_of(text: &str) -> Tags {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for (Envelope { kind, repo, pin, run, population, split, family, .. }, _) in envelopes(text) {
        values.remove("run");
        let names = ["kind", "repo", "pin", "run", "population", "split", "family"];
        for (name, value) in names.into_iter().zip([kind, repo, pin, run, population, split, family]) {
            if !value.is_empty() {
                values.entry(name).or_default().insert(value);
            }
        }
    }
    values.into_iter().map(|(name, values)| (name, values.iter().join(" "))).collect()
}
