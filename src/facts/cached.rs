//! Results that stay cached for as long as the answers to their reads hold.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::Key;
use super::fingerprint::Parts;
use super::ir::FileId;
use super::link::Linker;
use super::program::{Program, Slot, Storage};
use super::reads::{Read, Recorded};
use crate::digest::Digest;
use crate::error::Result;

/// A name that more files than this have is too common to search by alone.
const COMMON: usize = 24;

/// How many results one unit keeps, so that moving between a few revisions recomputes nothing.
const VARIANTS: usize = 3;

/// A result as it is stored.
#[derive(Serialize, Deserialize)]
struct Variant<'b> {
    files: Vec<FileRead>,
    searches: Vec<(Read, [u8; 8])>,
    #[serde(with = "serde_bytes")]
    result: &'b [u8],
}

/// A file is named by its identity, since its number changes between revisions.
#[derive(Serialize, Deserialize)]
struct FileRead {
    #[serde(with = "postcard::fixint::le")]
    identity: u64,
    #[serde(with = "postcard::fixint::le")]
    version: u64,
    /// With their fingerprint. Absent if all of it was read.
    parts: Option<([u8; 16], [u8; 8])>,
}

impl Program {
    pub(super) fn is_common(&self, key: Key) -> bool {
        self.index.files_with(key).nth(COMMON).is_some()
    }

    /// Nothing for a read that is no search.
    fn search(&self, read: Read) -> Option<[u8; 8]> {
        let add = |sum: u64, file: FileId| sum.wrapping_add(self.files[file.index()].identity);
        let answer = match read {
            Read::FilesWith(key) => self.index.files_with(key).fold(0, add),
            Read::FilesWithBoth(one, other) => self.index.files_with_both(one, other).fold(0, add),
            Read::IsCommon(key) => self.is_common(key).into(),
            Read::File(_) | Read::Header(_) | Read::Part(..) | Read::Bundle(_) => return None,
        };
        Some(answer.to_le_bytes())
    }

    fn files_read(&self, storage: &dyn Storage, reads: &[Read]) -> Vec<FileRead> {
        let mut files = BTreeMap::<FileId, Option<Parts>>::new();
        for read in reads {
            let (file, parts) = match *read {
                Read::File(file) => (file, None),
                Read::Header(file) => (file, Some(0)),
                Read::Part(file, part) => (file, Some(part.bit())),
                _ => continue,
            };
            files
                .entry(file)
                .and_modify(|all| *all = all.zip(parts).map(|(all, more)| all | more))
                .or_insert(parts);
        }
        let read = |(file, parts): (FileId, Option<Parts>)| {
            let Slot { identity, version, .. } = self.files[file.index()];
            FileRead {
                identity,
                version,
                parts: parts.map(|parts| (parts.to_le_bytes(), self.fingerprint(storage, file, parts))),
            }
        };
        files.into_iter().map(read).collect()
    }

    fn fingerprint(&self, storage: &dyn Storage, file: FileId, parts: Parts) -> [u8; 8] {
        self.load(storage, file).fingerprint.covering(parts).to_le_bytes()
    }

    fn holds(&self, storage: &dyn Storage, variant: &Variant) -> bool {
        let is_as_read = |read: &FileRead| {
            self.by_identity.get(&read.identity).is_some_and(|file| {
                let has_same_parts =
                    |(parts, then)| self.fingerprint(storage, *file, Parts::from_le_bytes(parts)) == then;
                self.files[file.index()].version == read.version || read.parts.is_some_and(has_same_parts)
            })
        };
        variant.files.iter().all(is_as_read)
            && variant.searches.iter().all(|(read, then)| self.search(*read) == Some(*then))
    }

    /// One result for each job, computed on all cores unless a stored one still holds. A job's key must cover
    /// all that `compute` takes from anywhere but the linker.
    pub fn cached<'p, J: Sync, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        jobs: &[(Digest, J)],
        compute: impl Fn(&mut Linker<'p>, &J) -> T + Sync,
    ) -> Result<Vec<T>> {
        let units = storage.units();
        let stored = units.load(&jobs.iter().map(|(key, _)| *key).collect::<Vec<_>>());
        let run = |((key, job), stored): (&(Digest, J), &Option<Vec<u8>>)| {
            let variants =
                stored.as_deref().and_then(|bytes| postcard::from_bytes::<Vec<Variant>>(bytes).ok());
            let variants = variants.unwrap_or_default();
            let holding = variants.iter().find(|variant| self.holds(storage, variant));
            if let Some(result) = holding.and_then(|variant| postcard::from_bytes(variant.result).ok()) {
                units.count(0, 1);
                return Ok(result);
            }
            storage.proceed()?;
            let Recorded { value, reads } = self.linker(storage).record(|linker| compute(linker, job));
            self.check()?;
            let reads = self.bundles.unpack(reads);
            let newest = Variant {
                files: self.files_read(storage, &reads),
                searches: reads.iter().filter_map(|read| Some((*read, self.search(*read)?))).collect(),
                result: &postcard::to_stdvec(&value).expect("results are plain data"),
            };
            let kept: Vec<_> = std::iter::once(&newest).chain(&variants).take(VARIANTS).collect();
            units.store(*key, postcard::to_stdvec(&kept).expect("results are plain data"));
            units.count(1, 0);
            Ok(value)
        };
        jobs.par_iter().zip(&stored).with_max_len(4).map(run).collect()
    }
}
