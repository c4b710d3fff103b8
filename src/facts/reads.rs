//! What a computation asked of the program.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Mutex;

use hashbrown::HashTable;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::file::Key;
use super::ir::FileId;

/// What can be read of a file. Nearly everything leads through the top level, so that alone is read by the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::FromRepr)]
#[repr(u8)]
pub enum Aspect {
    /// Of a manifest, by the number of a probe.
    Probe,

    // Of the file.
    /// Every signature, class and variable.
    Header,
    Wildcards,
    Exports,
    /// The top level's blocks.
    Blocks,
    /// Of a key: all that goes by that name.
    Named,

    // Of a function.
    /// With its prologue.
    Signature,
    /// With its signature, and all the aspects of its values.
    Body,
    /// Which of its namesakes it is.
    Ordinal,
    /// Where it and its values are.
    Places,

    /// Of a class.
    Members,

    // Of a variable.
    Values,
    /// With when each happens.
    Assignments,

    // Of a value of the top level.
    /// With its hints, its block and a class's bases.
    Op,
    /// The variables, classes and exports that hold it, and the first of its like.
    Holders,
    /// The operations that take it or its like.
    Users,
    /// Which value comes next.
    Next,
    Number,
    Place,
}

/// An aspect of the thing that has some number in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Part(u64);

impl Aspect {
    pub fn of(self, number: u32) -> Part {
        Part(u64::from(number) << 5 | self as u64)
    }
}

impl Part {
    const BITS: u32 = 37;

    pub fn aspect(self) -> Aspect {
        Aspect::from_repr(self.0 as u8 & 31).expect("it was made of one")
    }

    pub fn number(self) -> u32 {
        (self.0 >> 5) as u32
    }
}

/// Every question that the linker asks of a program comes down to these.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    Part(FileId, Part),
    FilesWith(Key),
    FilesWithBoth(Key, Key),
    IsCommon(Key),
    /// Several others. Using a memoised answer then adds one read, however many it took.
    Bundle(u32),
}

/// A [`Question`] in one word, because reads are hashed and sorted very often.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Read(#[serde(with = "postcard::fixint::le")] u64);

impl From<Question> for Read {
    #[inline]
    fn from(question: Question) -> Self {
        Self(match question {
            Question::Part(file, part) => u64::from(file.0) << Part::BITS | part.0,
            Question::FilesWith(key) => 1 << 62 | u64::from(key.0),
            Question::IsCommon(key) => 1 << 62 | 1 << 32 | u64::from(key.0),
            Question::FilesWithBoth(one, other) => {
                2 << 62 | u64::from(one.0) << Key::BITS | u64::from(other.0)
            }
            Question::Bundle(id) => 3 << 62 | u64::from(id),
        })
    }
}

impl Read {
    #[inline]
    pub(super) fn question(self) -> Question {
        let bits = |from: u32, count: u32| self.0 >> from & ((1 << count) - 1);
        let key = |from| Key(bits(from, Key::BITS) as u32);
        match self.0 >> 62 {
            0 => Question::Part(FileId((self.0 >> Part::BITS) as u32), Part(bits(0, Part::BITS))),
            1 if bits(32, 1) == 0 => Question::FilesWith(key(0)),
            1 => Question::IsCommon(key(0)),
            2 => Question::FilesWithBoth(key(Key::BITS), key(0)),
            _ => Question::Bundle(self.0 as u32),
        }
    }
}

/// An odd number by which multiplying mixes bits well.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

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
    recent: [u32; 256],
}

impl Default for Log {
    fn default() -> Self {
        Self { reads: Vec::new(), innermost: 0, recent: [0; _] }
    }
}

impl Log {
    #[inline]
    pub fn add(&mut self, read: impl Into<Read>) {
        let read = read.into();
        let slot = &mut self.recent[(read.0.wrapping_mul(SPREAD) >> 56) as usize];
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
            ref mut several => Question::Bundle(bundles.pack(several)).into(),
        };
        self.reads.truncate(start);
        self.add(all);
        all
    }
}

/// Lists of reads, each of which holds only earlier ones. Equal lists are one bundle, which keeps receipts small.
#[derive(Default)]
pub struct Bundles(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    /// All the lists, end to end.
    reads: Vec<Read>,
    ends: Vec<u32>,
    /// Numbers, each with its list's hash.
    numbers: HashTable<(u32, u32)>,
}

impl Bundles {
    fn pack(&self, reads: &mut [Read]) -> u32 {
        reads.sort_unstable();
        let list: SmallVec<[Read; 32]> = reads.iter().copied().dedup().collect();
        let (hash, widen) =
            (FxBuildHasher.hash_one(&list) as u32, |hash| u64::from(hash).wrapping_mul(SPREAD));
        let Lists { reads, ends, numbers } = &mut *self.0.lock().expect("no holder panics");
        let is_it = |it: &(u32, u32)| it.1 == hash && reads[bounds(ends, it.0 as usize)] == list[..];
        let entry = numbers.entry(widen(hash), is_it, |it| widen(it.1));
        let add = || {
            reads.extend_from_slice(&list);
            ends.push(reads.len() as u32);
            (ends.len() as u32 - 1, hash)
        };
        entry.or_insert_with(add).get().0
    }

    /// The bundle that `read` is, or one of it alone.
    pub fn number(&self, read: Read) -> u32 {
        if let Question::Bundle(number) = read.question() { number } else { self.pack(&mut [read]) }
    }

    pub fn for_each_from(&self, first: usize, mut visit: impl FnMut(&[Read])) {
        let Lists { reads, ends, .. } = &*self.0.lock().expect("no holder panics");
        (first..ends.len()).for_each(|number| visit(&reads[bounds(ends, number)]));
    }
}

fn bounds(ends: &[u32], number: usize) -> Range<usize> {
    number.checked_sub(1).map_or(0, |earlier| ends[earlier] as usize)..ends[number] as usize
}
