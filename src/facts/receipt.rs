//! The stored list of what some results read, and the audit that tells which of them a later revision leaves true.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::{Either, Itertools};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::changes::Changes;
use super::ir::FileId;
use super::manifest::Probe;
use super::program::{Program, Storage};
use super::reads::{Aspect, Part, Question, Read, Readers, SPREAD};
use crate::digest::Digest;
use crate::source::BlobId;

#[derive(Serialize, Deserialize)]
struct Receipt<'b> {
    #[serde(borrow)]
    files: Vec<FileRead<'b>>,
    /// Searches of the index, grouped by who made them, with one sum for all their answers.
    searches: Vec<(Readers, Vec<Read>, u64)>,
}

/// A file is named by its identity, since its number changes between revisions.
#[derive(Serialize, Deserialize)]
struct FileRead<'b> {
    #[serde(with = "postcard::fixint::le")]
    identity: u64,
    #[serde(with = "serde_bytes")]
    content: &'b [u8; 20],
    /// Its [`Details`], which are decoded only once the content has changed.
    #[serde(borrow)]
    details: &'b Bytes,
}

#[derive(Default, Serialize, Deserialize)]
struct Details {
    parts: Vec<(Readers, Vec<Part>)>,
    probes: Vec<(Probe, [u8; 8], Readers)>,
}

#[derive(Clone, Default)]
pub(super) struct Audit<'p> {
    pub stale: Readers,
    /// Who has places in a file whose lines have moved, its path, and how they moved.
    pub moves: Vec<(Readers, &'p str, Arc<Changes>)>,
}

/// What one audit finds out, and the others need too.
#[derive(Default)]
pub(super) struct Audited {
    searches: DashMap<Read, u64, FxBuildHasher>,
    changes: DashMap<(FileId, BlobId), Arc<OnceLock<Since>>, FxBuildHasher>,
}

/// What has changed since an earlier content of a file, unless the cache has lost that.
type Since = Option<Arc<Changes>>;

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("results are plain data")
}

impl Program {
    /// `reads` has one for each reader.
    pub(super) fn receipt(&self, storage: &dyn Storage, reads: &[Read]) -> Vec<u8> {
        let (mut parts, mut searches): (Vec<_>, Vec<_>) =
            self.bundles.unpack(reads).into_iter().partition_map(|(read, readers)| match read.question() {
                Question::Part(file, part) => Either::Left((file, readers, part)),
                _ => Either::Right((readers, read)),
            });
        parts.sort_unstable();
        let of_file = |parts: &[(FileId, Readers, Part)]| {
            let mut details = Details::default();
            for &(file, readers, part) in parts {
                if part.aspect() == Aspect::Probe {
                    let probe = self.probes.numbered(part.number());
                    let answer = self.answer(storage, file, &probe);
                    details.probes.push((probe, answer, readers));
                } else if let Some((_, group)) = details.parts.last_mut().filter(|group| group.0 == readers) {
                    group.push(part);
                } else {
                    details.parts.push((readers, vec![part]));
                }
            }
            (&self.files[parts[0].0.index()], encode(&details))
        };
        let files = parts.chunk_by(|one, other| one.0 == other.0).map(of_file).collect_vec();
        let files = files.iter().map(|(slot, details)| FileRead {
            identity: slot.identity,
            content: &slot.entry.content.0,
            details: Bytes::new(details),
        });
        searches.sort_unstable();
        let searches = searches.chunk_by(|one, other| one.0 == other.0).map(|group| {
            let reads = group.iter().map(|(_, read)| *read).collect_vec();
            let found = self.found(&reads);
            (group[0].0, reads, found)
        });
        encode(&Receipt { files: files.collect(), searches: searches.collect() })
    }

    pub(super) fn audit(&self, storage: &dyn Storage, receipt: &[u8]) -> Option<Audit<'_>> {
        let Receipt { files, searches } = postcard::from_bytes(receipt).ok()?;
        let mut audit = Audit::default();
        for (readers, ..) in searches.iter().filter(|(_, reads, found)| self.found(reads) != *found) {
            audit.stale |= readers;
        }
        for read in files {
            let file = self.by_identity.get(&read.identity).copied();
            if file.is_some_and(|file| self.entry(file).content.0 == *read.content) {
                continue;
            }
            let Details { parts, probes } = postcard::from_bytes(read.details).ok()?;
            for (probe, then, readers) in probes {
                if file.is_none_or(|file| self.answer(storage, file, &probe) != then) {
                    audit.stale |= readers;
                }
            }
            let readers_of = |counts: &dyn Fn(Part) -> bool| {
                parts
                    .iter()
                    .filter(|(_, parts)| parts.iter().copied().any(counts))
                    .fold(0, |all, (readers, _)| all | readers)
            };
            let Some((file, changes)) =
                file.and_then(|it| Some((it, self.changes(storage, it, BlobId(*read.content))?)))
            else {
                audit.stale |= readers_of(&|_| true);
                continue;
            };
            audit.stale |= readers_of(&|part| changes.touch(part));
            if changes.move_lines() {
                let placed = readers_of(&|part| matches!(part.aspect(), Aspect::Place | Aspect::Places));
                audit.moves.push((placed, &self.entry(file).path, changes));
            }
        }
        self.check().ok().map(|()| audit)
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
        let cell = self.audited.changes.entry((file, earlier)).or_default().clone();
        cell.get_or_init(find).clone()
    }

    /// Stands for the answers to some searches.
    fn found(&self, searches: &[Read]) -> u64 {
        let add = |sum: u64, file: FileId| sum.wrapping_add(self.files[file.index()].identity);
        let answer = |read: Read| match read.question() {
            Question::FilesWith(key) => self.index.files_with(key).fold(0, add),
            Question::FilesWithBoth(one, other) => *self
                .audited
                .searches
                .entry(read)
                .or_insert_with(|| self.index.files_with_both(one, other).fold(0, add)),
            Question::IsCommon(key) => self.index.is_common(key).into(),
            Question::Part(..) | Question::Bundle(_) => 0,
        };
        searches.iter().fold(0, |all: u64, read| all.wrapping_mul(SPREAD).rotate_left(32) ^ answer(*read))
    }
}
