//! Results that stay cached for as long as the answers to their reads hold.
//!
//! A unit has the results of many items, such as a file's alerts, and each goes stale by itself. Those that were
//! worked out in one build make a batch, under that build's receipt.

use std::cell::OnceCell;
use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;
use smallvec::SmallVec;

use super::link::Linker;
use super::program::{Program, Storage};
use super::reads::Recorded;
use super::receipt::{Fate, encode};
use crate::digest::Digest;
use crate::error::Result;
use crate::finding::Place;

/// How many unused batches a unit keeps, so that moving between a few revisions recomputes nothing.
const SPARE: usize = 2;

/// Each receipt takes time to audit. Past so many, the results under the least used half are worked out again.
const MAX_RECEIPTS: usize = 64;

/// Each item's name, its result, and the bundle of what that read.
type Items<B> = Vec<(B, B, u32)>;

#[derive(Serialize, Deserialize)]
struct Batch<'b> {
    receipt: Digest,
    #[serde(borrow)]
    items: Items<&'b Bytes>,
}

/// Gives every place in a result. Nothing else in it may depend on line numbers.
pub type Places<T> = fn(&mut T) -> Vec<&mut Place>;

/// One unit's work. The key and an item must cover all that is taken from anywhere but the linker.
pub struct Job<S, I> {
    pub key: Digest,
    pub subject: S,
    pub items: Vec<I>,
}

/// A unit, as it is brought up to date.
struct Unit<'b, T> {
    batches: Vec<Batch<'b>>,
    /// For each item, a result that holds, with the number of its batch if it is a stored one.
    results: Vec<Option<(T, Option<usize>)>>,
    new: Items<Vec<u8>>,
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
        let stored = storage.units().load(&jobs.iter().map(|job| job.key).collect_vec());
        let reuse = |(job, stored): (&Job<S, I>, _)| self.reuse(storage, &job.items, stored, places);
        let mut units: Vec<_> =
            jobs.par_iter().zip(stored.par_iter().map(Option::as_deref)).map(reuse).collect();
        retire_receipts(&mut units);
        let work_out = |(job, unit): (&Job<S, I>, &mut Unit<T>)| {
            let missing = job.items.iter().zip(&mut unit.results).filter(|(_, result)| result.is_none());
            let missing = missing.collect_vec().into_par_iter().with_min_len(4);
            let one = |linker: &mut Linker<'p>, (item, result): (&I, &mut Option<_>)| {
                storage.proceed().ok()?;
                let Recorded { value, reads } = linker.record(|linker| compute(linker, &job.subject, item));
                let stored = (encode(item), encode(&value), self.bundles.number(reads));
                *result = Some((value, None));
                Some(stored)
            };
            unit.new = missing.map_init(|| self.linker(storage), one).flatten_iter().collect();
        };
        jobs.par_iter().zip(&mut units).with_max_len(4).for_each(work_out);
        self.keep(storage, jobs.iter().map(|job| job.key).zip(&units))?;
        storage.proceed()?;
        Ok(units.into_iter().flat_map(|unit| unit.results).flatten().map(|(result, _)| result).collect())
    }

    /// The unit, with each of its stored results that still holds.
    fn reuse<'b, T: DeserializeOwned>(
        &self,
        storage: &dyn Storage,
        items: &[impl Serialize],
        stored: Option<&'b [u8]>,
        places: Option<Places<T>>,
    ) -> Unit<'b, T> {
        let batches: Vec<Batch> =
            stored.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default();
        let mut by_name = FxHashMap::<&[u8], SmallVec<[_; 2]>>::default();
        for (number, batch) in batches.iter().enumerate() {
            for &(name, result, reads) in &batch.items {
                by_name.entry(name).or_default().push((number, result, reads));
            }
        }
        let audits = vec![OnceCell::new(); batches.len()];
        let take = |&(batch, result, reads): &(usize, &Bytes, u32)| {
            let audit = audits[batch].get_or_init(|| self.audit(storage, batches[batch].receipt)).as_ref()?;
            let fate = Some(audit.fate(reads)).filter(|fate| !fate.contains(Fate::CHANGED))?;
            let mut result = postcard::from_bytes(result).ok()?;
            for place in if fate.contains(Fate::MOVED) { places?(&mut result) } else { Vec::new() } {
                if let Some(moves) = audit.moves.get(&place.path) {
                    (place.line, place.end_line) = (moves.line(place.line), moves.line(place.end_line));
                }
            }
            Some((result, Some(batch)))
        };
        let results =
            items.iter().map(|item| by_name.get(&encode(item)[..])?.iter().find_map(take)).collect();
        Unit { batches, results, new: Vec::new() }
    }

    /// Stores the units that have new results.
    fn keep<'u, T: 'u>(
        &self,
        storage: &dyn Storage,
        units: impl Iterator<Item = (Digest, &'u Unit<'u, T>)>,
    ) -> Result<()> {
        let (changed, whole): (Vec<_>, Vec<_>) = units.partition(|(_, unit)| !unit.new.is_empty());
        storage.units().count(changed.len(), whole.len());
        if changed.is_empty() {
            return self.check();
        }
        let receipt = self.receipt(storage);
        self.check()?;
        changed.into_iter().for_each(|(key, unit)| storage.units().store(key, unit.encoded(receipt)));
        Ok(())
    }
}

impl<T> Unit<'_, T> {
    /// Its new results come first, under `receipt`.
    fn encoded(&self, receipt: Digest) -> Vec<u8> {
        let items =
            self.new.iter().map(|(name, result, reads)| (Bytes::new(name), Bytes::new(result), *reads));
        let new = Batch { receipt, items: items.collect() };
        let used = self.batches_used().sorted().dedup().collect_vec();
        let spare = (0..self.batches.len()).filter(|batch| !used.contains(batch)).take(SPARE);
        let old = used.iter().copied().chain(spare).map(|batch| &self.batches[batch]);
        encode(&std::iter::once(&new).chain(old).collect_vec())
    }

    /// The batch of each result that is a stored one.
    fn batches_used(&self) -> impl Iterator<Item = usize> {
        self.results.iter().flatten().filter_map(|(_, batch)| *batch)
    }
}

fn retire_receipts<T>(units: &mut [Unit<T>]) {
    let mut uses = FxHashMap::<Digest, usize>::default();
    for unit in &*units {
        unit.batches_used().for_each(|batch| *uses.entry(unit.batches[batch].receipt).or_default() += 1);
    }
    if uses.len() > MAX_RECEIPTS {
        let by_use = uses.into_iter().sorted_by_key(|(_, uses)| Reverse(*uses));
        let retired: FxHashSet<_> = by_use.skip(MAX_RECEIPTS / 2).map(|(receipt, _)| receipt).collect();
        for Unit { batches, results, .. } in units {
            for result in results {
                result.take_if(|(_, batch)| batch.is_some_and(|it| retired.contains(&batches[it].receipt)));
            }
        }
    }
}
