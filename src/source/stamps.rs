//! Remembers the content ids of a folder's files by their metadata, so that unchanged files are not reread.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::BlobId;
use crate::digest::Digest;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The coarsest clock that a file system keeps.
    pub const LONGEST_TICK: Duration = Duration::from_secs(2);

    pub fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }

    /// The moment after which any write must change this stamp. One within the same clock tick would not.
    pub fn settles(&self) -> SystemTime {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 { Self::LONGEST_TICK } else { Duration::from_millis(20) };
        SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32) + tick
    }
}

pub struct Stamps {
    known: FxHashMap<Stamp, BlobId>,
    /// Before any file was looked at.
    loaded: SystemTime,
}

impl Stamps {
    /// A missing or damaged table is an empty one.
    pub fn load(path: &Utf8Path) -> Self {
        let read = || {
            let bytes = fs::read(path).ok()?;
            let (checksum, table) = bytes.split_first_chunk()?;
            (Digest::of_bytes(table).0 == *checksum).then(|| postcard::from_bytes(table).ok())?
        };
        Self { loaded: SystemTime::now(), known: read().unwrap_or_default() }
    }

    pub fn vouch(&self, stamp: &Stamp) -> Option<BlobId> {
        self.known.get(stamp).copied()
    }

    /// Replaces the table if there is something new to remember. A failure costs only a reread.
    pub fn save<'a>(&self, path: &Utf8Path, seen: impl Iterator<Item = &'a (Stamp, BlobId)>) {
        let settled: Vec<_> = seen.filter(|(stamp, _)| stamp.settles() < self.loaded).collect();
        if settled.iter().any(|(stamp, _)| !self.known.contains_key(stamp)) {
            let _ = write(path, &postcard::to_stdvec(&settled).expect("stamps are plain data"));
        }
    }
}

fn write(path: &Utf8Path, table: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[&Digest::of_bytes(table).0, table].concat())?;
    file.persist(path).map(drop).map_err(Into::into)
}
