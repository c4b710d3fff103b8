//! Results that stay cached for as long as the answers to their reads hold.
//!
//! A unit has the results of many items, such as a file's alerts. Those that were worked out together make a
//! batch. They have read mostly the same, so they share one receipt, and yet each goes stale by itself.

use std::cell::OnceCell;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;
use smallvec::SmallVec;

use super::link::Linker;
use super::program::{Program, Storage};
use super::reads::Readers;
use super::receipt::{Audit, encode};
use crate::digest::Digest;
use crate::error::Result;
use crate::finding::Place;

const BATCH: usize = Readers::BITS as usize;

/// How many unused batches a unit keeps, so that moving between a few revisions recomputes nothing.
const SPARE: usize = 2;

/// Each batch takes time to check, so a unit that is in so many more than it needs starts afresh.
const MAX_FRAGMENTS: usize = 6;

#[derive(Serialize, Deserialize)]
struct Batch<'b> {
    /// Each item with its result.
    #[serde(borrow)]
    items: Vec<(&'b Bytes, &'b Bytes)>,
    receipt: &'b Bytes,
}

/// Gives every place in a result. Nothing else in it may depend on line numbers.
pub type Places<T> = fn(&mut T) -> Vec<&mut Place>;

/// One unit's work. The key and an item must cover all that is taken from anywhere but the linker.
pub struct Job<S, I> {
    pub key: Digest,
    pub subject: S,
    pub items: Vec<I>,
}

impl Program {
    /// One result for each key, as if it had one item.
    pub fn cached<'p, S: Sync, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        jobs: &[(Digest, S)],
        compute: impl Fn(&mut Linker<'p>, &S) -> T + Sync,
    ) -> Result<Vec<T>> {
        let jobs = jobs.iter().map(|(key, subject)| Job { key: *key, subject, items: vec![()] });
        self.cached_items(storage, &jobs.collect_vec(), None, |linker, subject, ()| compute(linker, subject))
    }

    /// One result for each item of each job, computed on all cores unless a stored one still holds. With `places`,
    /// it holds even when its lines have moved.
    pub fn cached_items<'p, S: Sync, I: Sync + Serialize, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        jobs: &[Job<S, I>],
        places: Option<Places<T>>,
        compute: impl Fn(&mut Linker<'p>, &S, &I) -> T + Sync,
    ) -> Result<Vec<T>> {
        let units = storage.units();
        let run = |job: &Job<S, I>, stored: &[u8]| {
            let batches: Vec<Batch> = postcard::from_bytes(stored).unwrap_or_default();
            let names = job.items.iter().map(encode).collect_vec();
            let (mut results, mut used) = self.reuse(storage, &batches, &names, places);
            let is_whole = results.iter().all(Option::is_some);
            units.count(usize::from(!is_whole), usize::from(is_whole));
            if is_whole {
                return Ok(results);
            }
            if used.len() > names.len() / BATCH + MAX_FRAGMENTS {
                results.fill_with(|| None);
                used.clear();
            }
            let items = itertools::izip!(&job.items, names.iter().map(Vec::as_slice), &mut results);
            let mut missing = items.filter(|(.., result)| result.is_none()).collect_vec();
            let work_out = |missing: &mut [(&I, &[u8], &mut Option<T>)]| {
                let (mut linker, mut reads, mut encoded) = (self.linker(storage), Vec::new(), Vec::new());
                for (item, name, result) in missing {
                    storage.proceed()?;
                    let recorded = linker.record(|linker| compute(linker, &job.subject, item));
                    reads.push(recorded.reads);
                    encoded.push((name.to_vec(), encode(&recorded.value)));
                    **result = Some(recorded.value);
                }
                let receipt = self.receipt(storage, &reads);
                self.check().map(|()| (encoded, receipt))
            };
            let new: Vec<_> = missing.par_chunks_mut(BATCH).map(work_out).collect::<Result<_>>()?;
            let new = new.iter().map(|(items, receipt)| Batch {
                items: items.iter().map(|(name, result)| (Bytes::new(name), Bytes::new(result))).collect(),
                receipt: Bytes::new(receipt),
            });
            let spare = (0..batches.len()).filter(|batch| !used.contains(batch)).take(SPARE);
            let (new, old) = (new.collect_vec(), used.iter().copied().chain(spare).map(|it| &batches[it]));
            units.store(job.key, encode(&new.iter().chain(old).collect_vec()));
            Ok(results)
        };
        let stored = units.load(&jobs.iter().map(|job| job.key).collect_vec());
        let jobs = jobs.par_iter().zip(stored).with_max_len(4);
        let results = jobs.map(|(job, stored)| run(job, &stored.unwrap_or_default()));
        Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().flatten().collect())
    }

    /// The stored result of each named item, if one holds, and the batches that they come from.
    fn reuse<T: DeserializeOwned>(
        &self,
        storage: &dyn Storage,
        batches: &[Batch],
        names: &[Vec<u8>],
        places: Option<Places<T>>,
    ) -> (Vec<Option<T>>, Vec<usize>) {
        let mut stored = FxHashMap::<&[u8], SmallVec<[_; 2]>>::default();
        for (number, batch) in batches.iter().enumerate() {
            for (item, (name, result)) in batch.items.iter().enumerate() {
                stored.entry(name).or_default().push((number, 1 << item, result));
            }
        }
        let (audits, mut used) = (vec![OnceCell::new(); batches.len()], Vec::new());
        let mut take = |&(batch, reader, result): &(usize, Readers, &&Bytes)| {
            let audit = audits[batch].get_or_init(|| self.audit(storage, batches[batch].receipt));
            let Audit { moves, .. } = audit.as_ref().filter(|audit| audit.stale & reader == 0)?;
            let mut result = postcard::from_bytes(result).ok()?;
            for (_, path, changes) in moves.iter().filter(|(readers, ..)| readers & reader != 0) {
                for place in places?(&mut result).into_iter().filter(|place| place.path == *path) {
                    (place.line, place.end_line) = (changes.line(place.line), changes.line(place.end_line));
                }
            }
            used.push(batch);
            Some(result)
        };
        let results = names.iter().map(|name| stored.get(&name[..])?.iter().find_map(&mut take)).collect();
        (results, used.into_iter().sorted_unstable().dedup().collect())
    }
}
