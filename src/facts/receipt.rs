//! The stored record of what results read, and the audit that tells which of them a later revision leaves true.
//!
//! Results read mostly the same, through the answers that they share. So a build stores its web of bundles as it
//! stands, in a chain of receipts that each add the latest, and a result names just one bundle.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::ir::FileId;
use super::manifest::Probe;
use super::program::{Program, Storage};
use super::reads::{Aspect, Question, Read};
use crate::digest::Digest;
use crate::source::BlobId;

#[derive(Serialize, Deserialize)]
struct Receipt<'b> {
    earlier: Option<Digest>,
    /// The plain reads that no earlier receipt has.
    reads: Vec<Read>,
    /// The files that those read: the number of each in that build, its identity and its content.
    files: Vec<(FileId, [u8; 8], BlobId)>,
    /// What the searches and probes among them found, in order.
    answers: Vec<[u8; 8]>,
    /// Every probe, by its number.
    probes: Vec<Probe>,
    /// How many members each bundle has.
    sizes: Vec<u32>,
    /// Words that number a plain read if even, and a bundle if odd.
    #[serde(with = "serde_bytes")]
    members: &'b [u8],
}

/// What the receipts of this build have covered.
#[derive(Default)]
pub(super) struct Written {
    latest: Option<Digest>,
    reads: IndexSet<Read, FxBuildHasher>,
    bundles: usize,
}

bitflags::bitflags! {
    /// What has become of the answers to some reads.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Fate: u8 {
        const CHANGED = 1;
        /// They have places in a file whose lines have moved.
        const MOVED = 1 << 1;
    }
}

#[derive(Clone, Default)]
pub(super) struct Audit {
    /// Of the plain reads, and of the bundles.
    fates: [Vec<Fate>; 2],
    /// The files whose lines have moved, by path.
    pub moves: FxHashMap<String, Arc<Changes>>,
}

/// Work that the first to ask does, and the others wait for. Nothing where the cache has lost what it takes.
type Once<K, V> = DashMap<K, Arc<OnceLock<Option<Arc<V>>>>, FxBuildHasher>;

#[derive(Default)]
pub(super) struct Audited {
    receipts: Once<Digest, Audit>,
    changes: Once<(FileId, BlobId), Changes>,
    searches: DashMap<Read, [u8; 8], FxBuildHasher>,
}

/// What has become of a file that was read.
#[derive(Clone)]
enum Since {
    Same,
    /// Its changes, if it is source whose earlier facts are kept.
    Edited(FileId, Option<Arc<Changes>>),
    Gone,
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("results are plain data")
}

impl Audit {
    pub fn fate(&self, bundle: u32) -> Fate {
        self.fates[1][bundle as usize]
    }
}

impl Program {
    /// Stores the bundles that no receipt has yet, and names the receipt that covers them all.
    pub(super) fn receipt(&self, storage: &dyn Storage) -> Digest {
        let written = &mut *self.written.lock().expect("no holder panics");
        let (known, mut sizes, mut members) = (written.reads.len(), Vec::new(), Vec::new());
        self.bundles.for_each_from(written.bundles, |bundle| {
            sizes.push(bundle.len() as u32);
            members.extend(bundle.iter().map(|read| match read.question() {
                Question::Bundle(number) => (number * 2 + 1).to_le_bytes(),
                _ => (written.reads.insert_full(*read).0 as u32 * 2).to_le_bytes(),
            }));
        });
        let reads = written.reads[known..].iter().copied().collect_vec();
        let (mut is_read, mut answers, probes) =
            (vec![false; self.files.len()], Vec::new(), self.probes.all());
        for read in &reads {
            match read.question() {
                Question::Part(file, part) => {
                    is_read[file.index()] = true;
                    let probe = (part.aspect() == Aspect::Probe).then(|| &probes[part.number() as usize]);
                    answers.extend(probe.map(|probe| self.answer(storage, file, probe)));
                }
                _ => answers.push(self.found(*read)),
            }
        }
        let file =
            |id: usize| (FileId::at(id), self.files[id].identity.to_le_bytes(), self.files[id].entry.content);
        let files = is_read.into_iter().positions(|is_read| is_read).map(file).collect();
        written.bundles += sizes.len();
        let (earlier, members) = (written.latest, members.as_flattened());
        let receipt = encode(&Receipt { earlier, reads, files, answers, probes, sizes, members });
        let digest = Digest::of_bytes(&receipt);
        storage.receipts().store(digest, receipt);
        *written.latest.insert(digest)
    }

    pub(super) fn audit(&self, storage: &dyn Storage, receipt: Digest) -> Option<Arc<Audit>> {
        once(&self.audited.receipts, receipt, || {
            let stored = storage.receipts().load(&[receipt]).pop()??;
            let receipt: Receipt = postcard::from_bytes(&stored).ok()?;
            let mut audit = match receipt.earlier {
                Some(earlier) => Audit::clone(&*self.audit(storage, earlier)?),
                None => Audit::default(),
            };
            self.audit_reads(storage, &receipt, &mut audit);
            let mut members =
                receipt.members.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) as usize);
            for size in receipt.sizes {
                let fates = members.by_ref().take(size as usize).map(|it| audit.fates[it % 2][it / 2]);
                let fate = fates.collect();
                audit.fates[1].push(fate);
            }
            self.check().ok().map(|()| audit)
        })
    }

    fn audit_reads(&self, storage: &dyn Storage, receipt: &Receipt, audit: &mut Audit) {
        let mut files = Vec::new();
        for &(then, identity, content) in &receipt.files {
            let since = match self.by_identity.get(&u64::from_le_bytes(identity)) {
                Some(now) if self.entry(*now).content == content => Since::Same,
                Some(now) => Since::Edited(*now, self.changes(storage, *now, content)),
                None => Since::Gone,
            };
            if let Since::Edited(now, Some(changes)) = &since
                && changes.move_lines()
            {
                audit.moves.insert(self.entry(*now).path.clone(), changes.clone());
            }
            files.resize(then.index(), Since::Same);
            files.push(since);
        }
        let mut answers = receipt.answers.iter().copied();
        let fate = |read: &Read| {
            let holds = match read.question() {
                Question::Part(file, part) if part.aspect() == Aspect::Probe => {
                    let (probe, then) = (&receipt.probes[part.number() as usize], answers.next());
                    match files[file.index()] {
                        Since::Same => true,
                        Since::Edited(now, _) => Some(self.answer(storage, now, probe)) == then,
                        Since::Gone => false,
                    }
                }
                Question::Part(file, part) => match &files[file.index()] {
                    Since::Same => true,
                    Since::Edited(_, Some(changes)) if !changes.touch(part) => {
                        let is_place = matches!(part.aspect(), Aspect::Place | Aspect::Places);
                        return if is_place && changes.move_lines() { Fate::MOVED } else { Fate::empty() };
                    }
                    _ => false,
                },
                _ => Some(self.found(*read)) == answers.next(),
            };
            if holds { Fate::empty() } else { Fate::CHANGED }
        };
        audit.fates[0].extend(receipt.reads.iter().map(fate));
    }

    fn changes(&self, storage: &dyn Storage, file: FileId, earlier: BlobId) -> Option<Arc<Changes>> {
        let (entry, units) = (self.entry(file), storage.receipts());
        entry.summary.as_ref()?;
        once(&self.audited.changes, (file, earlier), || {
            let key = Digest::of(&("changes", &entry.path, earlier, entry.content));
            let stored = units.load(&[key]).pop().flatten();
            stored.and_then(|bytes| postcard::from_bytes(&bytes).ok()).or_else(|| {
                let (old, new) = (storage.earlier(entry, earlier)?, self.load(storage, file));
                self.check().ok()?;
                let changes = Changes::between(&old, new);
                units.store(key, encode(&changes));
                Some(changes)
            })
        })
    }

    /// Stands for the answer to a search.
    fn found(&self, search: Read) -> [u8; 8] {
        let add = |sum: u64, file: FileId| sum.wrapping_add(self.files[file.index()].identity);
        match search.question() {
            Question::FilesWith(key) => self.index.files_with(key).fold(0, add).to_le_bytes(),
            Question::FilesWithBoth(one, other) => {
                let sum = || self.index.files_with_both(one, other).fold(0, add).to_le_bytes();
                *self.audited.searches.entry(search).or_insert_with(sum)
            }
            Question::IsCommon(key) => [self.index.is_common(key).into(); 8],
            Question::Part(..) | Question::Bundle(_) => [0; 8],
        }
    }
}

fn once<K: Eq + std::hash::Hash, V>(
    known: &Once<K, V>,
    key: K,
    find: impl FnOnce() -> Option<V>,
) -> Option<Arc<V>> {
    let cell = known.entry(key).or_default().clone();
    cell.get_or_init(|| find().map(Arc::new)).clone()
}
