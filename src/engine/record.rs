//! What a node's last run read and wrote, and whether that still holds.

use bytemuck::{Pod, Zeroable};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::content::{Content, Kind, Tag};
use crate::digest::Digest;
use crate::graph::table::Span;
use crate::graph::{Subject, SubjectId};

/// A subject, and its content at the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Fact {
    pub subject: SubjectId,
    pub tag: Tag,
}

impl Fact {
    /// Marks a path that a command names and turned out to write, which is then none of its inputs.
    pub const SCRATCH: Tag = Tag([0xff; 16]);

    pub fn new(subject: SubjectId, content: &Content) -> Self {
        Self { subject, tag: content.tag() }
    }

    pub fn holds(&self, now: Tag) -> bool {
        self.tag == now || self.tag == Self::SCRATCH
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// The node has been tried.
        const KNOWN = 1;
        /// Its outputs were about to be written, and whatever is at their paths is the build's.
        const CLAIMED = 1 << 1;
        const FAILED = 1 << 2;
        const UNFINISHED = 1 << 3;
        /// Something that it read changed while it ran.
        const TORN = 1 << 4;
        /// Another build of ousast made it.
        const FOREIGN = 1 << 5;
        const SANDBOXED = 1 << 6;
    }
}

/// A record's fixed part. Its facts are in one table with all others', in the order of [`Record`]'s fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Header {
    pub definition: Tag,
    pub flags: u32,
    pub millis: u32,
    /// The note that says why it last ran.
    pub reason: SubjectId,
    /// How many of its reads were declared.
    pub declared: u32,
    pub start: u32,
    pub counts: [u32; 4],
}

impl Header {
    pub fn facts(&self) -> Span {
        Span { start: self.start, end: self.start + self.counts.iter().sum::<u32>() }
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub header: &'a Header,
    /// What it was declared to read, then what else it did.
    pub reads: &'a [Fact],
    pub outputs: &'a [Fact],
    /// What its output folders held.
    pub contents: &'a [Fact],
    /// The values within its definition, which say why that changed.
    pub notes: &'a [Fact],
}

impl<'a> Record<'a> {
    pub fn new(header: &'a Header, mut facts: &'a [Fact]) -> Self {
        let [reads, outputs, contents, notes] =
            header.counts.map(|count| facts.split_off(..count as usize).unwrap_or_default());
        Self { header, reads, outputs, contents, notes }
    }

    pub fn flags(&self) -> Flags {
        Flags::from_bits_retain(self.header.flags)
    }

    /// Whether the node is fresh. The plan and the workers both ask this, and [`Self::why_not`] says no more.
    pub fn holds(&self, definition: Tag, sandbox: bool, now: impl Fn(SubjectId) -> Tag) -> bool {
        self.flaw(sandbox).is_none()
            && self.header.definition == definition
            && self.reads.iter().chain(self.outputs).all(|fact| fact.holds(now(fact.subject)))
    }

    fn flaw(&self, sandbox: bool) -> Option<&'static str> {
        let flags = self.flags();
        let flaws = [
            (flags.contains(Flags::CLAIMED), "its last run was cut short"),
            (!flags.contains(Flags::KNOWN), "it has not been built"),
            (flags.contains(Flags::FAILED), "its last run failed"),
            (flags.contains(Flags::UNFINISHED), "its last run was unfinished"),
            (flags.contains(Flags::TORN), "an input changed while it ran"),
            (flags.contains(Flags::FOREIGN), "ousast itself changed"),
            (sandbox && !flags.contains(Flags::SANDBOXED), "it last ran outside the sandbox"),
        ];
        flaws.into_iter().find_map(|(present, flaw)| present.then_some(flaw))
    }

    /// Why the node is stale, if it is.
    pub fn why_not<'n>(
        &self,
        current: &Current,
        now: impl Fn(SubjectId) -> Tag,
        name: impl Fn(SubjectId) -> Subject<'n>,
    ) -> Option<Staleness> {
        if self.holds(current.definition, current.sandbox, &now) {
            return None;
        } else if let Some(flaw) = self.flaw(current.sandbox) {
            return Some(Staleness { reason: flaw.to_owned(), only_outputs: false });
        }
        let absent = |subject| now(subject) == Content::bare(Kind::Absent).tag();
        let is_redefined = self.header.definition != current.definition;
        let declared: FxHashSet<_> = current.reads.iter().filter(|_| is_redefined).collect();
        let mut causes =
            if is_redefined { self.redefinitions(current, &declared, &name) } else { Vec::new() };
        let changed =
            self.reads.iter().filter(|fact| !fact.holds(now(fact.subject))).map(|fact| fact.subject);
        let changed = changed.filter(|subject| !is_redefined || declared.contains(subject));
        causes.extend(changed.map(|subject| {
            format!("{} {}", name(subject), if absent(subject) { "is gone" } else { "changed" })
        }));

        let only_outputs = causes.is_empty();
        if only_outputs {
            let changed =
                self.outputs.iter().filter(|fact| !fact.holds(now(fact.subject))).map(|fact| fact.subject);
            causes.extend(changed.map(|subject| {
                format!(
                    "output {} {}",
                    name(subject),
                    if absent(subject) { "is missing" } else { "was modified" }
                )
            }));
        }
        Some(Staleness { reason: summarise(&causes), only_outputs })
    }

    /// How the node's definition differs from the one that last ran.
    fn redefinitions<'n>(
        &self,
        current: &Current,
        declared: &FxHashSet<&SubjectId>,
        name: impl Fn(SubjectId) -> Subject<'n>,
    ) -> Vec<String> {
        let differs = |note: &&Fact| {
            self.notes.iter().any(|old| old.subject == note.subject) && !self.notes.contains(note)
        };
        let is_placement = |note: &&Fact| name(note.subject) == Subject::Note(super::team::MOVED);
        let moved = self.notes.iter().chain(current.notes).filter(is_placement).exactly_one().ok();
        let mut causes = current
            .notes
            .iter()
            .filter(differs)
            .chain(moved)
            .map(|note| name(note.subject).to_string())
            .unique()
            .collect_vec();

        // A program or a mention comes and goes with the command, and is not worth naming.
        let is_input = |subject: &&SubjectId| {
            matches!(name(**subject), Subject::File(_) | Subject::Folder(_) | Subject::Variable(_))
        };
        let before = self.reads.iter().map(|fact| &fact.subject).take(self.header.declared as usize);
        let known: FxHashSet<_> = before.clone().collect();
        let added = current.reads.iter().filter(|subject| !known.contains(subject)).filter(is_input);
        let removed = before.filter(|subject| !declared.contains(subject)).filter(is_input);
        causes.extend(added.map(|&subject| format!("{} was added", name(subject))));
        causes.extend(removed.map(|&subject| format!("{} was removed", name(subject))));
        causes.extend(causes.is_empty().then(|| current.redefined.to_owned()));
        causes
    }
}

/// A node as the graph now defines it.
pub struct Current<'a> {
    pub definition: Tag,
    pub reads: &'a [SubjectId],
    pub notes: &'a [Fact],
    pub sandbox: bool,
    /// What to say when the definition changed and no note tells how.
    pub redefined: &'static str,
}

pub struct Staleness {
    pub reason: String,
    /// Its key is unchanged, so the same outputs will come back.
    pub only_outputs: bool,
}

pub fn definition_tag(definition: &[u8; 32]) -> Tag {
    Content::value(Digest(*definition)).tag()
}

/// The first few of a list.
pub fn summarise(causes: &[String]) -> String {
    const SHOWN: usize = 4;
    let shown = causes.iter().take(SHOWN).join(", ");
    if causes.len() > SHOWN { format!("{shown}, and {} more", causes.len() - SHOWN) } else { shown }
}
