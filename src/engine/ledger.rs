//! What the builds in one folder remember: the expanded graph, each subject's content and each node's record.
//!
//! The file is a snapshot followed by a journal of changes. Each part has a checksum, and reading stops at the
//! first that fails it. Any prefix is a true account, so damage costs only work.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use bytemuck::Zeroable;
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::content::Seen;
use super::record::{Fact, Flags, Header, Record};
use crate::code::Code;
use crate::digest::Digest;
use crate::graph::table::{Span, Strings, column};
use crate::graph::{Graph, NodeId, Subject, SubjectId};

/// Changes with the layout of anything in the file.
const MAGIC: &[u8] = b"ousast ledger 1\n";

/// The part of a ledger that a build changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Book {
    /// The digest of what made the graph, besides the files that it consulted.
    pub basis: Digest,
    engine: String,
    /// Subjects that the graph does not name. Their ids follow its own.
    extra: Strings,
    #[serde(with = "column")]
    pub seen: Vec<Seen>,
    #[serde(with = "column")]
    headers: Vec<Header>,
    #[serde(with = "column")]
    facts: Vec<Fact>,
    #[serde(skip)]
    journal: Journal,
}

#[derive(Default)]
struct Journal {
    path: Utf8PathBuf,
    file: Option<File>,
    unwritten: Vec<u8>,
    snapshot_length: u64,
    length: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Change<'a> {
    Name(&'a str),
    Seen(SubjectId, Seen),
    Claim(NodeId),
    Record(NodeId, Header, &'a [u8]),
}

pub fn load(path: &Utf8Path) -> Option<(Graph, Book)> {
    let bytes = fs::read(path).ok()?;
    let mut rest = bytes.strip_prefix(MAGIC)?;
    let (graph, mut book): (Graph, Book) = postcard::from_bytes(unframe(&mut rest)?).ok()?;
    let snapshot_length = (bytes.len() - rest.len()) as u64;
    while let Some(mut changes) = unframe(&mut rest) {
        while let Ok((change, more)) = postcard::take_from_bytes(changes) {
            book.apply(change);
            changes = more;
        }
    }
    let length = (bytes.len() - rest.len()) as u64;
    book.journal = Journal { path: path.to_owned(), snapshot_length, length, ..Journal::default() };
    Some((graph, book))
}

impl Book {
    pub fn record(&self, node: NodeId) -> Record<'_> {
        let header = &self.headers[node as usize];
        Record::new(header, header.facts().of(&self.facts))
    }

    pub fn name<'a>(&'a self, graph: &'a Graph, subject: SubjectId) -> &'a str {
        subject
            .checked_sub(graph.subjects.count())
            .map_or_else(|| &graph.subjects[subject], |extra| &self.extra[extra])
    }

    pub fn subject<'a>(&'a self, graph: &'a Graph, subject: SubjectId) -> Subject<'a> {
        Subject::decode(self.name(graph, subject))
    }

    pub fn intern(&mut self, graph: &Graph, name: &str) -> SubjectId {
        graph.subjects.find(name).unwrap_or_else(|| self.intern_extra(graph, name))
    }

    /// For a name whose id is never compared with the graph's, which spares indexing those.
    pub fn intern_extra(&mut self, graph: &Graph, name: &str) -> SubjectId {
        let extra = self.extra.find(name).unwrap_or_else(|| {
            self.change(Change::Name(name));
            self.extra.count() - 1
        });
        graph.subjects.count() + extra
    }

    pub fn see(&mut self, subject: SubjectId, seen: Seen) {
        if self.seen[subject as usize] != seen {
            self.change(Change::Seen(subject, seen));
        }
    }

    /// Makes a change now, and writes it at the next [`Self::flush`].
    pub fn change(&mut self, change: Change) {
        let unwritten = std::mem::take(&mut self.journal.unwritten);
        self.journal.unwritten = postcard::to_extend(&change, unwritten).expect("a change is plain data");
        self.apply(change);
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Name(name) => {
                self.extra.push(name);
                self.seen.push(Seen::zeroed());
            }
            Change::Seen(subject, seen) => self.seen[subject as usize] = seen,
            Change::Claim(node) => self.headers[node as usize].flags |= Flags::CLAIMED.bits(),
            Change::Record(node, header, facts) => {
                let facts = facts.chunks_exact(size_of::<Fact>()).map(bytemuck::pod_read_unaligned);
                self.headers[node as usize] =
                    Header { start: Span::append(&mut self.facts, facts).start, ..header };
            }
        }
    }

    /// Appends the changes to the file. They then survive the death of this process.
    pub fn flush(&mut self) -> io::Result<()> {
        let journal = &mut self.journal;
        if journal.unwritten.is_empty() {
            return Ok(());
        }
        if journal.file.is_none() {
            let file = File::options().write(true).open(&journal.path)?;
            file.set_len(journal.length)?;
            journal.file = Some(file);
        }
        let frame = [&frame_header(&journal.unwritten), journal.unwritten.as_slice()].concat();
        journal.file.as_ref().expect("it was just opened").write_all_at(&frame, journal.length)?;
        journal.length += frame.len() as u64;
        journal.unwritten.clear();
        Ok(())
    }

    /// Whether replaying the journal has come to cost more than a new snapshot would.
    pub fn is_due_for_snapshot(&self) -> bool {
        let Journal { snapshot_length, length, .. } = self.journal;
        length - snapshot_length > snapshot_length / 8 + (64 << 10)
    }

    /// Replaces the file with a snapshot.
    pub fn save(&mut self, graph: &Graph, path: &Utf8Path) -> io::Result<()> {
        let snapshot = postcard::to_stdvec(&(graph, &*self)).map_err(io::Error::other)?;
        let (draft, header) = (path.with_extension("new"), frame_header(&snapshot));
        let mut file = File::create(&draft)?;
        [MAGIC, &header, &snapshot].into_iter().try_for_each(|part| file.write_all(part))?;
        fs::rename(draft, path)?;
        let length = (MAGIC.len() + header.len() + snapshot.len()) as u64;
        self.journal = Journal {
            path: path.to_owned(),
            file: Some(file),
            unwritten: Vec::new(),
            snapshot_length: length,
            length,
        };
        Ok(())
    }

    /// This book's knowledge, renumbered for another graph, without what no record refers to.
    /// Claims end here, so the caller first removes what is at claimed paths.
    /// Also gives, for each of the old nodes, the new one of the same name.
    pub fn carry_over(&self, old: &Graph, new: &Graph) -> (Self, Vec<Option<NodeId>>) {
        let mut book = Self {
            basis: self.basis,
            engine: Code::ENGINE.0.to_owned(),
            seen: vec![Seen::zeroed(); new.subjects.count() as usize],
            headers: vec![Header::zeroed(); new.nodes.len()],
            facts: Vec::with_capacity(self.facts.len()),
            ..Self::default()
        };
        let same = std::ptr::eq(old, new);
        let find = |id| {
            if same && id < new.subjects.count() { Some(id) } else { new.subjects.find(self.name(old, id)) }
        };
        let mut ids: Vec<_> = (0..self.seen.len() as SubjectId).map(find).collect();
        for (id, seen) in ids.iter().zip(&self.seen).filter_map(|(id, seen)| Some(((*id)?, seen))) {
            book.seen[id as usize] = *seen;
        }
        let mut renumber = |id: SubjectId, book: &mut Self| {
            *ids[id as usize].get_or_insert_with(|| {
                book.seen.push(self.seen[id as usize]);
                new.subjects.count() + book.extra.push(self.name(old, id))
            })
        };

        let nodes: Vec<_> = if same {
            old.ids().map(Some).collect()
        } else {
            let named = new
                .ids()
                .filter(|_| !old.nodes.is_empty())
                .map(|node| ((new.target(node), new.item(node)), node));
            let named: FxHashMap<_, _> = named.collect();
            old.ids().map(|node| named.get(&(old.target(node), old.item(node))).copied()).collect()
        };
        let foreign = if self.engine == book.engine { Flags::empty() } else { Flags::FOREIGN };
        for (header, node) in
            self.headers.iter().zip(&nodes).filter_map(|(header, node)| Some((header, (*node)?)))
        {
            let flags = Flags::from_bits_retain(header.flags) - Flags::CLAIMED;
            if flags.contains(Flags::KNOWN) {
                let start = book.facts.len() as u32;
                for fact in header.facts().of(&self.facts) {
                    let subject = renumber(fact.subject, &mut book);
                    book.facts.push(Fact { subject, ..*fact });
                }
                let reason = renumber(header.reason, &mut book);
                book.headers[node as usize] =
                    Header { start, reason, flags: (flags | foreign).bits(), ..*header };
            }
        }
        (book, nodes)
    }
}

fn frame_header(payload: &[u8]) -> [u8; 16] {
    let mut header = [0; 16];
    header[..8].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[8..].copy_from_slice(&blake3::hash(payload).as_bytes()[..8]);
    header
}

/// Takes the next frame, if it is whole.
fn unframe<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = bytes.split_first_chunk::<16>()?;
    let (payload, rest) = rest.split_at_checked(u64::from_le_bytes(*header.first_chunk()?) as usize)?;
    (frame_header(payload) == *header).then(|| {
        *bytes = rest;
        payload
    })
}
