//! One language's files at one revision, indexed by the names that they mention and loaded on demand.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use ustr::Ustr;

use super::file::{File, Key, Role, Summary};
use super::ir::{Call, FileId, Value};
use super::lang::{self, FrontEnd};
use super::link::{Linker, Memos};
use super::manifest::Probes;
use super::reads::Bundles;
use super::receipt::{Audited, Written};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::language::Language;
use crate::source::BlobId;
use crate::unit::Units;

/// A source file, or a manifest.
pub struct Entry {
    pub path: String,
    pub content: BlobId,
    /// Absent for a manifest.
    pub summary: Option<Arc<Summary>>,
}

/// Where a program gets what it does not keep, and keeps what it works out.
pub trait Storage: Sync {
    fn units(&self) -> &dyn Units;
    /// The units that all of the program's users share, whatever their code.
    fn receipts(&self) -> &dyn Units;
    /// An error once the work should stop.
    fn proceed(&self) -> Result<()>;
    fn file(&self, entry: &Entry) -> Result<File>;
    fn bytes(&self, entry: &Entry) -> Result<Vec<u8>>;
    /// The facts of another content at the entry's path, if they are still kept.
    fn earlier(&self, _entry: &Entry, _content: BlobId) -> Option<File> {
        None
    }
}

/// What the linker must be told about code that is not in the program.
pub trait Library: Send + Sync {
    /// Changes whenever an answer below may.
    fn identity(&self) -> Digest;
    /// Other names for what `api` names, such as the type that it returns.
    fn aliases(&self, api: Ustr) -> Vec<Ustr>;
    /// The operand that a call of `api` gives back, if it does.
    fn passes_through(&self, api: Ustr, call: &Call) -> Option<Value>;
    /// The container whose elements a call of `api` gives, shows or calls back with, if any.
    fn reads_container(&self, api: Ustr, call: &Call) -> Option<Reading>;
    /// Whether anything is known of `api`.
    fn describes(&self, api: Ustr) -> bool;
    /// Whether `api` is an object on which the program keeps things of its own.
    fn is_shared(&self, api: Ustr) -> bool;
    /// Whether some library has a method of this name.
    fn has_method(&self, name: Ustr) -> bool;
}

pub struct Reading {
    pub container: Value,
    /// The result is one of its elements.
    pub takes_one: bool,
}

pub struct Program {
    pub language: Language,
    pub(super) front_end: &'static dyn FrontEnd,
    pub(super) library: Arc<dyn Library>,
    pub(super) files: Vec<Slot>,
    pub(super) index: Index,
    pub(super) by_identity: FxHashMap<u64, FileId>,
    pub(super) memos: Memos,
    pub(super) bundles: Bundles,
    pub(super) probes: Probes,
    pub(super) written: Mutex<Written>,
    pub(super) audited: Audited,
    failure: OnceLock<String>,
}

pub(super) struct Slot {
    pub entry: Entry,
    /// Stands for its path and namespace, and whether it is source.
    pub identity: u64,
    file: OnceLock<File>,
    text: OnceLock<String>,
    json: OnceLock<Option<Json>>,
}

impl Program {
    /// Nothing if the language has no front end. `entries` are sorted by path.
    pub fn new(language: Language, entries: Vec<Entry>, library: Arc<dyn Library>) -> Option<Self> {
        let index = Index::of(&entries);
        let short = |digest: Digest| u64::from_le_bytes(digest.short());
        let slot = |entry: Entry| Slot {
            identity: short(Digest::of(&(
                &entry.path,
                entry.summary.as_ref().map(|summary| summary.namespace),
            ))),
            entry,
            file: OnceLock::new(),
            text: OnceLock::new(),
            json: OnceLock::new(),
        };
        let files: Vec<_> = entries.into_iter().map(slot).collect();
        let by_identity = files.iter().zip(0..).map(|(slot, id)| (slot.identity, FileId(id))).collect();
        let (front_end, memos, failure) = (lang::of(language)?, Memos::default(), OnceLock::new());
        Some(Self {
            language,
            front_end,
            library,
            files,
            index,
            by_identity,
            memos,
            bundles: Bundles::default(),
            probes: Probes::default(),
            written: Mutex::default(),
            audited: Audited::default(),
            failure,
        })
    }

    /// A cursor through which one thread asks about the program.
    pub fn linker<'p>(&'p self, storage: &'p dyn Storage) -> Linker<'p> {
        Linker::new(self, storage)
    }

    pub fn sources(&self) -> impl Iterator<Item = (FileId, &Entry, &Summary)> {
        let entries = self.files.iter().enumerate().map(|(id, slot)| (FileId::at(id), &slot.entry));
        entries.filter_map(|(id, entry)| Some((id, entry, entry.summary.as_deref()?)))
    }

    pub fn entry(&self, file: FileId) -> &Entry {
        &self.files[file.index()].entry
    }

    /// Unlike the linker's look-ups, this one and the next record no read.
    pub fn files_with(&self, key: Key) -> impl Iterator<Item = FileId> {
        self.index.files_with(key).filter(|file| self.entry(*file).summary.is_some())
    }

    /// The source file at `path`.
    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files_with(Role::Path.key(path)).find(|file| self.entry(*file).path == path)
    }

    /// Spares the loading of a source file whose facts are at hand.
    pub fn supply(&self, path: &str, facts: File) {
        if let Some(file) = self.find(path) {
            self.files[file.index()].file.get_or_init(|| facts);
        }
    }

    /// An error if some file could not be loaded, which makes every answer since then void.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::failed(cause.clone())))
    }

    fn or_fail<T: Default>(&self, loaded: Result<T>) -> T {
        loaded.unwrap_or_else(|error| {
            self.failure.get_or_init(|| error.to_string());
            T::default()
        })
    }

    pub(super) fn load(&self, storage: &dyn Storage, file: FileId) -> &File {
        let slot = &self.files[file.index()];
        slot.file.get_or_init(|| match slot.entry.summary {
            Some(_) => self.or_fail(storage.file(&slot.entry)),
            None => File::default(),
        })
    }

    pub(super) fn load_text(&self, storage: &dyn Storage, file: FileId) -> &str {
        let slot = &self.files[file.index()];
        slot.text.get_or_init(|| {
            encoding_rs::UTF_8.decode(&self.or_fail(storage.bytes(&slot.entry))).0.into_owned()
        })
    }

    /// A manifest as JSON, which may have comments and trailing commas.
    pub(super) fn load_json(&self, storage: &dyn Storage, file: FileId) -> Option<&Json> {
        let parse =
            || jsonc_parser::parse_to_serde_value(self.load_text(storage, file), &Default::default()).ok();
        self.files[file.index()].json.get_or_init(parse).as_ref()
    }
}

/// Which files have each key. It is built on every run, so by one counting sort on the keys' low bits.
pub(super) struct Index {
    starts: Vec<u32>,
    postings: Vec<(Key, FileId)>,
}

impl Index {
    fn of(entries: &[Entry]) -> Self {
        let path_keys: Vec<_> = entries.iter().map(|entry| path_keys(&entry.path)).collect();
        let keys_of = |file: usize| {
            let named = entries[file].summary.as_ref().map_or(&[][..], |summary| &summary.keys);
            [named, &path_keys[file]]
        };
        let total: usize = (0..entries.len()).flat_map(keys_of).map(<[Key]>::len).sum();
        let buckets = (total / 8).next_power_of_two();
        let bucket = |key: &Key| key.0 as usize & (buckets - 1);
        let mut starts = vec![0; buckets + 1];
        (0..entries.len()).flat_map(keys_of).flatten().for_each(|key| starts[bucket(key)] += 1);
        (1..=buckets).for_each(|next| starts[next] += starts[next - 1]);
        let mut postings = vec![(Key(0), FileId(0)); total];
        for file in (0..entries.len()).rev() {
            for key in keys_of(file).into_iter().flatten() {
                starts[bucket(key)] -= 1;
                postings[starts[bucket(key)] as usize] = (*key, FileId::at(file));
            }
        }
        Self { starts, postings }
    }

    /// In the order of their paths.
    fn bucket(&self, key: Key) -> &[(Key, FileId)] {
        let bucket = key.0 as usize & (self.starts.len() - 2);
        &self.postings[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    pub fn files_with(&self, key: Key) -> impl Iterator<Item = FileId> {
        self.bucket(key).iter().filter(move |posting| posting.0 == key).map(|posting| posting.1)
    }

    pub fn files_with_both(&self, one: Key, other: Key) -> impl Iterator<Item = FileId> {
        let (rare, common) =
            if self.bucket(one).len() < self.bucket(other).len() { (one, other) } else { (other, one) };
        let mut rest = self.bucket(common);
        self.files_with(rare).filter(move |file| {
            rest = &rest[rest.partition_point(|posting| posting.1 < *file)..];
            rest.iter().take_while(|posting| posting.1 == *file).any(|posting| posting.0 == common)
        })
    }

    /// Whether a name is too common to search by alone.
    pub fn is_common(&self, key: Key) -> bool {
        self.files_with(key).nth(24).is_some()
    }
}

fn path_keys(path: &str) -> Vec<Key> {
    let parts = lang::folder_of(path).split('/').chain([lang::stem(path)]);
    let mut keys: Vec<_> = parts.map(|part| Role::PathPart.key(part)).chain([Role::Path.key(path)]).collect();
    keys.extend(path.rsplit_once('.').map(|(_, extension)| Role::Extension.key(extension)));
    keys.extend(path.ends_with(".properties").then(|| Role::Settings.key("")));
    keys.sort_unstable();
    keys.dedup();
    keys
}
