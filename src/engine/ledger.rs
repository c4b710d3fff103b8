//! What the builds in one folder remember: the expanded graph, each subject's content and each node's record.
//!
//! The file is a snapshot followed by a journal of changes. The snapshot is an outline and then the large tables,
//! which are read in parallel, straight into place. Each part has a checksum. The snapshot with any prefix of the
//! journal is a true account, so damage costs only work.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use bytemuck::Zeroable;
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::content::Seen;
use super::frame;
use super::record::{Fact, Flags, Header, Record};
use crate::code::Code;
use crate::digest::Digest;
use crate::graph::table::{Column, Span, Strings};
use crate::graph::{Graph, NodeId, Subject, SubjectId};

/// Changes with the layout of anything in the file.
const MAGIC: &[u8; 16] = b"ousast ledger 2\n";

/// The part of a ledger that a build changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Book {
    /// The digest of what made the graph, besides the files that it consulted.
    pub basis: Digest,
    engine: String,
    /// Subjects that the graph does not name. Their ids follow its own.
    #[serde(skip)]
    extra: Strings,
    #[serde(skip)]
    pub seen: Vec<Seen>,
    #[serde(skip)]
    headers: Vec<Header>,
    #[serde(skip)]
    facts: Vec<Fact>,
    #[serde(skip)]
    journal: Journal,
}

#[derive(Default)]
struct Journal {
    path: Utf8PathBuf,
    file: Option<File>,
    unwritten: Vec<u8>,
    snapshot_id: frame::Header,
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
    let mut file = File::open(path).ok()?;
    let (size, mut start) = (file.metadata().ok()?.len(), [[0; 16]; 2]);
    file.read_exact(start.as_flattened_mut()).ok()?;
    let [magic, snapshot_id] = start;
    let read = |offset, header: &frame::Header, column: &mut dyn Column| {
        let length = Some(frame::length(header)).filter(|&length| magic == *MAGIC && length <= size)?;
        let read = |bytes: &mut [u8]| {
            file.read_exact_at(bytes, offset).ok().filter(|()| frame::header(bytes) == *header)
        };
        column.load(length as usize, &read)
    };

    let (mut outline, mut offset) = (Vec::<u8>::new(), size_of_val(&start) as u64);
    read(offset, &snapshot_id, &mut outline)?;
    let (mut graph, mut book, headers): (Graph, Book, Vec<frame::Header>) =
        postcard::from_bytes(&outline).ok()?;
    offset += outline.len() as u64;
    let placed = graph.columns().chain(book.columns()).zip(&headers).map(|(column, header)| {
        offset += frame::length(header);
        (offset - frame::length(header), header, column)
    });
    Vec::from_iter(placed)
        .into_par_iter()
        .with_max_len(1)
        .try_for_each(|(offset, header, column)| read(offset, header, column))?;

    let mut journal = Vec::new();
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_to_end(&mut journal)).ok()?;
    let mut rest = journal.as_slice();
    while let Some(mut changes) = frame::take(&mut rest) {
        while let Ok((change, more)) = postcard::take_from_bytes(changes) {
            book.apply(change);
            changes = more;
        }
    }
    let length = offset + (journal.len() - rest.len()) as u64;
    book.journal =
        Journal { path: path.to_owned(), snapshot_id, snapshot_length: offset, length, ..Journal::default() };
    Some((graph, book))
}

impl Book {
    fn columns(&mut self) -> impl Iterator<Item = &mut dyn Column> {
        let tables: [&mut dyn Column; _] = [&mut self.seen, &mut self.headers, &mut self.facts];
        tables.into_iter().chain(self.extra.columns())
    }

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
        let frame = [&frame::header(&journal.unwritten), journal.unwritten.as_slice()].concat();
        journal.file.as_ref().expect("it was just opened").write_all_at(&frame, journal.length)?;
        journal.length += frame.len() as u64;
        journal.unwritten.clear();
        Ok(())
    }

    /// Differs for different graphs.
    pub fn snapshot_id(&self) -> frame::Header {
        self.journal.snapshot_id
    }

    /// Whether replaying the journal has come to cost more than a new snapshot would.
    pub fn is_due_for_snapshot(&self) -> bool {
        let Journal { snapshot_length, length, .. } = self.journal;
        length - snapshot_length > snapshot_length / 16 + (64 << 10)
    }

    /// Whether many of its facts belong to records that have been replaced.
    pub fn is_cluttered(&self) -> bool {
        let live: usize = self.headers.iter().map(|header| header.facts().ids().len()).sum();
        self.facts.len() > live + live / 8
    }

    /// Replaces the file with a snapshot.
    pub fn save(&mut self, graph: &mut Graph, path: &Utf8Path) -> io::Result<()> {
        let headers: Vec<_> =
            graph.columns().chain(self.columns()).map(|column| frame::header(column.bytes())).collect();
        let outline = postcard::to_stdvec(&(&*graph, &*self, headers)).map_err(io::Error::other)?;
        let (draft, snapshot_id) = (path.with_extension("new"), frame::header(&outline));
        let mut file = File::create(&draft)?;
        file.write_all(&[MAGIC.as_slice(), &snapshot_id, &outline].concat())?;
        graph.columns().chain(self.columns()).try_for_each(|column| file.write_all(column.bytes()))?;
        let length = file.stream_position()?;
        fs::rename(draft, path)?;
        self.journal = Journal {
            path: path.to_owned(),
            snapshot_id,
            snapshot_length: length,
            length,
            ..Journal::default()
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
        // A listing leaves out the outputs of the graph that it was made for.
        for &(subject, _) in new.consulted.iter().filter(|_| !same) {
            book.seen[subject as usize] = Seen::zeroed();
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
