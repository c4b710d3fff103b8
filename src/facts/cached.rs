//! Results that stay cached for as long as the answers to their reads hold.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::file::Key;
use super::ir::FileId;
use super::link::Linker;
use super::program::{Program, Storage};
use super::reads::{Aspect, Part, Question, Read, Recorded};
use crate::digest::Digest;
use crate::error::Result;
use crate::finding::Place;
use crate::source::BlobId;

/// A name that more files than this have is too common to search by alone.
const COMMON: usize = 24;

/// How many results one unit keeps, so that moving between a few revisions recomputes nothing.
const VARIANTS: usize = 3;

/// A result as it is stored. Most are only ever checked against unchanged files, so it is decoded in layers.
#[derive(Serialize, Deserialize)]
struct Variant<'b> {
    #[serde(borrow)]
    files: Vec<FileRead<'b>>,
    searches: Vec<Read>,
    /// Stands for the answers to all the searches.
    found: u64,
    #[serde(with = "serde_bytes")]
    result: &'b [u8],
}

/// A file is named by its identity, since its number changes between revisions.
#[derive(Serialize, Deserialize)]
struct FileRead<'b> {
    #[serde(with = "postcard::fixint::le")]
    identity: u64,
    #[serde(with = "serde_bytes")]
    content: &'b [u8; 20],
    /// A list of [`Part`]s.
    #[serde(with = "serde_bytes")]
    parts: &'b [u8],
}

/// What checking one stored result finds out, and checking the others needs too.
#[derive(Default)]
pub(super) struct Checks {
    searches: DashMap<Read, u64, FxBuildHasher>,
    changes: DashMap<(FileId, BlobId), Arc<OnceLock<Since>>, FxBuildHasher>,
}

/// What has changed since an earlier content of a file, unless the cache has lost that.
type Since = Option<Arc<Changes>>;

/// The files in which a result has places, and whose lines have moved since.
type Moves<'p> = Vec<(&'p str, Arc<Changes>)>;

/// Gives every place in a result. Nothing else in it may depend on line numbers.
pub type Places<T> = fn(&mut T) -> Vec<&mut Place>;

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("results are plain data")
}

impl Program {
    /// One result for each job, computed on all cores unless a stored one still holds. A job's key must cover
    /// all that `compute` takes from anywhere but the linker.
    pub fn cached<'p, J: Sync, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        jobs: &[(Digest, J)],
        compute: impl Fn(&mut Linker<'p>, &J) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.cached_moving(storage, jobs, None, compute)
    }

    /// As [`Self::cached`], and a stored result follows its `places` when their lines move.
    pub fn cached_moving<'p, J: Sync, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        jobs: &[(Digest, J)],
        places: Option<Places<T>>,
        compute: impl Fn(&mut Linker<'p>, &J) -> T + Sync,
    ) -> Result<Vec<T>> {
        let units = storage.units();
        let stored = units.load(&jobs.iter().map(|(key, _)| *key).collect_vec());
        let run = |((key, job), stored): (&(Digest, J), &Option<Vec<u8>>)| {
            let variants: Vec<&[u8]> =
                stored.as_deref().and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default();
            if let Some(result) = variants.iter().find_map(|variant| self.reuse(storage, variant, places)) {
                units.count(0, 1);
                return Ok(result);
            }
            storage.proceed()?;
            let Recorded { value, reads } = self.linker(storage).record(|linker| compute(linker, job));
            self.check()?;
            let newest = self.variant(&self.bundles.unpack(reads), &encode(&value));
            let kept = std::iter::once(&newest[..]).chain(variants).take(VARIANTS);
            units.store(*key, encode(&kept.map(serde_bytes::Bytes::new).collect_vec()));
            units.count(1, 0);
            Ok(value)
        };
        jobs.par_iter().zip(&stored).with_max_len(4).map(run).collect()
    }

    fn variant(&self, reads: &[Read], result: &[u8]) -> Vec<u8> {
        let (parts, searches): (Vec<_>, Vec<_>) = reads.iter().partition_map(|read| match read.question() {
            Question::Part(file, part) => itertools::Either::Left((file, part)),
            _ => itertools::Either::Right(*read),
        });
        let files = parts.chunk_by(|one, other| one.0 == other.0).map(|parts| {
            (&self.files[parts[0].0.index()], encode(&parts.iter().map(|(_, part)| part).collect_vec()))
        });
        let files = files.collect_vec();
        let files = (files.iter()).map(|(slot, parts)| FileRead {
            identity: slot.identity,
            content: &slot.entry.content.0,
            parts,
        });
        encode(&Variant { files: files.collect(), found: self.found(&searches), searches, result })
    }

    fn reuse<T: DeserializeOwned>(
        &self,
        storage: &dyn Storage,
        variant: &[u8],
        places: Option<Places<T>>,
    ) -> Option<T> {
        let variant: Variant = postcard::from_bytes(variant).ok()?;
        if self.found(&variant.searches) != variant.found {
            return None;
        }
        let moves = self.moves_since(storage, &variant.files)?;
        let mut result = postcard::from_bytes(variant.result).ok()?;
        for (path, changes) in moves {
            for place in places?(&mut result).into_iter().filter(|place| place.path == path) {
                (place.line, place.end_line) = (changes.line(place.line), changes.line(place.end_line));
            }
        }
        Some(result)
    }

    /// Nothing if any part that was read has changed.
    fn moves_since(&self, storage: &dyn Storage, files: &[FileRead]) -> Option<Moves<'_>> {
        let mut moves = Moves::new();
        for read in files {
            let file = *self.by_identity.get(&read.identity)?;
            let entry = self.entry(file);
            if entry.content.0 == *read.content {
                continue;
            }
            let changes = self.changes(storage, file, BlobId(*read.content))?;
            let parts: Vec<Part> = postcard::from_bytes(read.parts).ok()?;
            if parts.iter().any(|part| changes.touch(*part)) {
                return None;
            }
            let is_place = |part: &Part| matches!(part.aspect(), Aspect::Place | Aspect::Places);
            if changes.move_lines() && parts.iter().any(is_place) {
                moves.push((&entry.path, changes));
            }
        }
        Some(moves)
    }

    fn changes(&self, storage: &dyn Storage, file: FileId, earlier: BlobId) -> Since {
        let (entry, units) = (self.entry(file), storage.units());
        let find = || {
            entry.summary.as_ref()?;
            let key = Digest::of(&("changes", &entry.path, earlier, entry.content));
            let stored = units.load(&[key]).pop().flatten();
            if let Some(changes) = stored.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                return Some(Arc::new(changes));
            }
            let (old, new) = (storage.earlier(entry, earlier)?, self.load(storage, file));
            self.check().ok()?;
            let changes = Changes::between(&old, new);
            units.store(key, encode(&changes));
            Some(Arc::new(changes))
        };
        let cell = self.checks.changes.entry((file, earlier)).or_default().clone();
        cell.get_or_init(find).clone()
    }

    pub(super) fn is_common(&self, key: Key) -> bool {
        self.index.files_with(key).nth(COMMON).is_some()
    }

    fn found(&self, searches: &[Read]) -> u64 {
        let add = |sum: u64, file: FileId| sum.wrapping_add(self.files[file.index()].identity);
        let search = |read: Read| {
            let answer = match read.question() {
                Question::FilesWith(key) => self.index.files_with(key).fold(0, add),
                Question::FilesWithBoth(one, other) => self.index.files_with_both(one, other).fold(0, add),
                Question::IsCommon(key) => self.is_common(key).into(),
                Question::Part(..) | Question::Bundle(_) => 0,
            };
            u64::from_le_bytes(Digest::of(&(read, answer)).short())
        };
        let known = &self.checks.searches;
        let answer = |read: &Read| {
            known.get(read).map(|it| *it).unwrap_or_else(|| *known.entry(*read).or_insert(search(*read)))
        };
        searches.iter().map(answer).fold(0, u64::wrapping_add)
    }
}
