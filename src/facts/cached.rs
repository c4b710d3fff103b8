//! Results that stay cached for as long as the answers to their reads hold.

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::Key;
use super::ir::FileId;
use super::link::Linker;
use super::program::{Program, Storage};
use super::reads::{Read, Recorded};
use crate::digest::Digest;
use crate::error::Result;

/// A name that more files than this have is too common to search by alone.
const COMMON: usize = 24;

/// How many results one unit keeps, so that moving between a few revisions recomputes nothing.
const VARIANTS: usize = 3;

/// A result as it is stored. It names files by version, since their ids change between revisions.
#[derive(Serialize, Deserialize)]
struct Variant<'b> {
    #[serde(with = "serde_bytes")]
    file_versions: &'b [u8],
    answers: Vec<(Read, [u8; 8])>,
    #[serde(with = "serde_bytes")]
    result: &'b [u8],
}

impl Program {
    pub(super) fn is_common(&self, key: Key) -> bool {
        self.index.files_with(key).nth(COMMON).is_some()
    }

    fn answer(&self, read: Read) -> [u8; 8] {
        let add = |sum: u64, file: FileId| sum.wrapping_add(self.files[file.index()].identity);
        let answer = match read {
            Read::File(file) => self.files[file.index()].version,
            Read::FilesWith(key) => self.index.files_with(key).fold(0, add),
            Read::FilesWithBoth(one, other) => self.index.files_with_both(one, other).fold(0, add),
            Read::Bundle(_) => unreachable!("bundles are unpacked first"),
            Read::IsCommon(key) => self.is_common(key).into(),
        };
        answer.to_le_bytes()
    }

    fn holds(&self, variant: &Variant) -> bool {
        let (versions, _) = variant.file_versions.as_chunks();
        versions.iter().all(|version| self.versions.contains(&u64::from_le_bytes(*version)))
            && variant.answers.iter().all(|(read, answer)| self.answer(*read) == *answer)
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
            let holding = variants.iter().find(|variant| self.holds(variant));
            if let Some(result) = holding.and_then(|variant| postcard::from_bytes(variant.result).ok()) {
                units.count(0, 1);
                return Ok(result);
            }
            storage.proceed()?;
            let Recorded { value, reads } = self.linker(storage).record(|linker| compute(linker, job));
            self.check()?;
            let reads = self.bundles.unpack(reads);
            let (files, searches): (Vec<Read>, _) =
                reads.iter().partition(|read| matches!(read, Read::File(_)));
            let newest = Variant {
                file_versions: &files.into_iter().flat_map(|read| self.answer(read)).collect::<Vec<_>>(),
                answers: searches.into_iter().map(|read| (read, self.answer(read))).collect(),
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
