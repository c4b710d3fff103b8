//! What a computation asked of the program.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::RwLock;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::file::Key;
use super::fingerprint::Part;
use super::ir::FileId;

/// Every question that the linker asks of a program comes down to these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Read {
    /// All of a file, positions included.
    File(FileId),
    Header(FileId),
    /// With the header.
    Part(FileId, Part),
    FilesWith(Key),
    FilesWithBoth(Key, Key),
    IsCommon(Key),
    /// Several others. Using a memoised answer then adds one read, however many it took.
    Bundle(u32),
}

impl Read {
    /// A number that nearly always tells reads apart. They are hashed and sorted very often.
    fn code(self) -> u64 {
        let (kind, high, low) = match self {
            Self::File(file) => (0, 0, file.0),
            Self::Header(file) => (1, 0, file.0),
            Self::Part(file, part) => (2, part.0.into(), file.0),
            Self::FilesWith(key) => (3, 0, key.0),
            Self::FilesWithBoth(one, other) => (4, other.0, one.0),
            Self::IsCommon(key) => (5, 0, key.0),
            Self::Bundle(id) => (6, 0, id),
        };
        u64::from(high) << 35 | kind << 32 | u64::from(low)
    }
}

impl Hash for Read {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.code());
    }
}

/// A value, with what was read to work it out. Whoever uses the value has read that too.
#[derive(Clone)]
pub struct Recorded<T> {
    pub value: T,
    pub reads: Read,
}

/// The reads of one linker. Recordings nest, and the innermost is at the end.
pub struct Log {
    reads: Vec<Read>,
    innermost: usize,
    /// Where a read with each hash was last put. Most reads repeat a recent one.
    recent: [u32; 128],
}

impl Default for Log {
    fn default() -> Self {
        Self { reads: Vec::new(), innermost: 0, recent: [0; _] }
    }
}

impl Log {
    #[inline]
    pub fn add(&mut self, read: Read) {
        let slot = &mut self.recent[FxBuildHasher.hash_one(read) as usize % 128];
        if (*slot as usize) < self.innermost || self.reads.get(*slot as usize) != Some(&read) {
            *slot = self.reads.len() as u32;
            self.reads.push(read);
        }
    }

    /// Starts a recording. Give the result to [`Self::end`].
    pub fn begin(&mut self) -> usize {
        std::mem::replace(&mut self.innermost, self.reads.len())
    }

    pub fn end(&mut self, outer: usize, bundles: &Bundles) -> Read {
        let start = std::mem::replace(&mut self.innermost, outer);
        let all = match self.reads[start..] {
            [only] => only,
            ref several => bundles.pack(several),
        };
        self.reads.truncate(start);
        self.add(all);
        all
    }
}

/// A bundle of at most so many reads is merged into those that hold it, so that most turn out equal.
const SMALL: usize = 8;

#[derive(Default)]
pub struct Bundles(RwLock<IndexSet<Box<[Read]>, FxBuildHasher>>);

impl Bundles {
    fn pack(&self, reads: &[Read]) -> Read {
        let mut merged = SmallVec::<[Read; 32]>::new();
        let bundles = self.0.read().expect("no holder panics");
        for read in reads {
            match read {
                Read::Bundle(id) if bundles[*id as usize].len() <= SMALL => {
                    merged.extend_from_slice(&bundles[*id as usize])
                }
                _ => merged.push(*read),
            }
        }
        merged.sort_unstable_by_key(|read| read.code());
        merged.dedup();
        let known = bundles.get_index_of(merged.as_slice());
        drop(bundles);
        let add = || self.0.write().expect("no holder panics").insert_full(merged.as_slice().into()).0;
        Read::Bundle(known.unwrap_or_else(add) as u32)
    }

    /// The plain reads that `all` stands for.
    pub fn unpack(&self, all: Read) -> Vec<Read> {
        let bundles = self.0.read().expect("no holder panics");
        let mut seen = IndexSet::<Read, FxBuildHasher>::from_iter([all]);
        let mut next = 0;
        while let Some(read) = seen.get_index(next) {
            if let Read::Bundle(id) = *read {
                seen.extend(&bundles[id as usize]);
            }
            next += 1;
        }
        seen.into_iter().filter(|read| !matches!(read, Read::Bundle(_))).collect()
    }
}
