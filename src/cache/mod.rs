//! Results, units and blobs by digest, shared by every build on a machine. It does not know what a graph is.
//!
//! Any entry may vanish or be damaged: each is checked as it is read, and a bad one is a miss. So nothing here
//! fails a build, and the first trouble is kept for one warning.

mod database;
pub mod shared;
mod upkeep;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;

use self::database::{Batch, Database};
pub use self::upkeep::{Stats, Swept, parse_size};
use crate::digest::Digest;

/// A larger blob is a file of its own.
pub const LARGEST_INLINE: u64 = 256 << 10;

const DEFAULT_LIMIT: u64 = 10 << 30;

/// With this much unwritten, whoever stores more has to write it.
const LARGEST_BACKLOG: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    Result,
    Unit,
    Blob,
    /// A blob that is a file of its own.
    File,
}

#[derive(Clone)]
struct Entry {
    kind: Kind,
    size: u64,
    bytes: Arc<Vec<u8>>,
}

pub struct Cache {
    dir: Utf8PathBuf,
    /// The size past which the least recently used entries go.
    pub limit: u64,
    database: Database,
    unwritten: Mutex<FxHashMap<Digest, Entry>>,
    backlog: AtomicUsize,
    /// Entries that were read, and whose time of last use is due for renewal.
    used: Mutex<Vec<Digest>>,
    hits: AtomicU64,
    misses: AtomicU64,
    writing: Mutex<()>,
    trouble: OnceLock<String>,
}

impl Cache {
    /// Touches nothing until it is used.
    pub fn new(dir: &Utf8Path, limit: Option<u64>) -> Self {
        let (unwritten, backlog, used, hits, misses, writing, trouble) = Default::default();
        let (limit, database) = (limit.unwrap_or(DEFAULT_LIMIT), Database::new(dir));
        Self {
            dir: dir.to_owned(),
            limit,
            database,
            unwritten,
            backlog,
            used,
            hits,
            misses,
            writing,
            trouble,
        }
    }

    pub fn exists(&self) -> bool {
        self.database.exists()
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        self.get_many(&[key]).pop().flatten()
    }

    pub fn get_many(&self, keys: &[Digest]) -> Vec<Option<Vec<u8>>> {
        let recent: Vec<_> = {
            let unwritten = self.unwritten.lock().unwrap();
            keys.iter().map(|key| unwritten.get(key).map(|entry| entry.bytes.clone())).collect()
        };
        let mut values: Vec<_> = recent.into_iter().map(|bytes| bytes.map(Arc::unwrap_or_clone)).collect();
        if values.contains(&None) {
            let due = self.tolerate(self.database.fill(keys, &mut values)).unwrap_or_default();
            self.used.lock().unwrap().extend(due);
        }
        values
    }

    /// Stores or replaces an entry. It is visible at once, and durable after the next [`Self::flush`].
    pub fn put(&self, kind: Kind, key: Digest, bytes: Vec<u8>) {
        self.queue(key, Entry { kind, size: bytes.len() as u64, bytes: bytes.into() });
    }

    fn queue(&self, key: Digest, entry: Entry) {
        let size = entry.bytes.len();
        self.unwritten.lock().unwrap().insert(key, entry);
        if self.backlog.fetch_add(size, Relaxed) > LARGEST_BACKLOG {
            self.flush();
        }
    }

    /// Stores a copy of a large file, whose digest the caller knows.
    pub fn put_file(&self, digest: Digest, source: &Utf8Path) {
        self.write_file(digest, |file| io::copy(&mut File::open(source)?, file).map(|_| true));
    }

    /// Stores what `fill` writes, if it says that this is whole.
    fn write_file(&self, digest: Digest, fill: impl FnOnce(&mut File) -> io::Result<bool>) {
        let write = || {
            let path = self.file(digest);
            database::create_private(&self.dir)?;
            let folder = path.parent().expect("it is in the cache");
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            fill(draft.as_file_mut())?.then(|| Ok(draft.persist(&path)?.metadata()?.len())).transpose()
        };
        if let Some(size) = self.tolerate(write()).flatten() {
            self.queue(digest, Entry { kind: Kind::File, size, bytes: Arc::default() });
        }
    }

    fn has_file(&self, digest: Digest) -> bool {
        self.file(digest).exists()
    }

    /// Writes a blob out, and says whether the cache held it whole. Only the writer's errors are errors.
    pub fn copy_blob(&self, digest: Digest, size: u64, to: &mut dyn Write) -> io::Result<bool> {
        let inline = self.get(digest);
        if let Some(bytes) =
            inline.filter(|bytes| bytes.len() as u64 == size && Digest::of_bytes(bytes) == digest)
        {
            return to.write_all(&bytes).map(|()| true);
        }
        let Ok(mut file) = File::open(self.file(digest)) else { return Ok(false) };
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), vec![0; LARGEST_INLINE as usize]);
        while let Ok(length @ 1..) = file.read(&mut buffer) {
            hasher.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
        }
        Ok(Digest::from(hasher.finalize()) == digest)
    }

    pub fn blob(&self, digest: Digest, size: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_blob(digest, size, &mut bytes).ok()?.then_some(bytes)
    }

    /// Counts a search for a result, for the hit rate.
    pub fn count(&self, hit: bool) {
        if hit { &self.hits } else { &self.misses }.fetch_add(1, Relaxed);
    }

    /// Writes what was stored since the last call, in one transaction, and trims the cache if it is over its limit.
    pub fn flush(&self) {
        let _writing = self.writing.lock().unwrap();
        self.backlog.store(0, Relaxed);
        let batch = Batch {
            entries: self
                .unwritten
                .lock()
                .unwrap()
                .iter()
                .map(|(key, entry)| (*key, entry.clone()))
                .collect(),
            used: std::mem::take(&mut self.used.lock().unwrap()),
            hits: self.hits.swap(0, Relaxed),
            misses: self.misses.swap(0, Relaxed),
        };
        if batch.is_empty() {
            return;
        }
        if self.tolerate(self.database.write(&batch)).is_some_and(|size| size > self.limit) {
            self.tolerate(self.evict(self.limit / 10 * 8));
        }
        let mut unwritten = self.unwritten.lock().unwrap();
        for (key, written) in &batch.entries {
            if unwritten.get(key).is_some_and(|entry| Arc::ptr_eq(&entry.bytes, &written.bytes)) {
                unwritten.remove(key);
            }
        }
    }

    /// The first thing that went wrong.
    pub fn trouble(&self) -> Option<&str> {
        self.trouble.get().map(String::as_str)
    }

    fn tolerate<T>(&self, result: io::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.trouble.set(format!("cannot use the cache in {}: {error}", self.dir)))
            .ok()
    }

    fn file(&self, digest: Digest) -> Utf8PathBuf {
        self.dir.join(format!("blobs/{digest:.2}/{digest}"))
    }
}
