//! Answers the questions that subjects ask, reading only what a stamp cannot vouch for.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Mutex;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, Mode, OFlags};

use super::content::{self, Content, Entry, Kind, Seen, Stamp, kind_of};
use super::ledger::Book;
use crate::digest::Digest;
use crate::graph::{Filter, Graph, Listing, Subject, SubjectId};

pub struct Probe {
    pub root: Utf8PathBuf,
    /// The caller's `PATH`.
    pub search: String,
    programs: Mutex<FxHashMap<String, Utf8PathBuf>>,
}

impl Probe {
    pub fn new(root: &Utf8Path) -> Self {
        let search = std::env::var("PATH").unwrap_or_else(|_| "/usr/bin:/bin".to_owned());
        Self { root: root.to_owned(), search, programs: Mutex::default() }
    }

    /// The current answer. `known` is the last one, and an output is seen as it is, link or not.
    pub fn look(&self, graph: &Graph, subject: Subject, is_output: bool, known: &Seen) -> io::Result<Seen> {
        let now = SystemTime::now();
        let unless_vouched = |entries: &[Entry], read: &dyn Fn() -> io::Result<Content>| {
            let stamp = Stamp::of_all(entries, now);
            if known.stamp.vouches_for(stamp) { Ok(*known) } else { Ok(Seen { stamp, content: read()? }) }
        };
        let of = |entries: &[Entry]| unless_vouched(entries, &|| content::content(&self.root, entries));
        match subject {
            Subject::File(path) => of(&content::walk(&self.root, path, !is_output)?),
            Subject::Beyond(path) => of(&content::walk(&self.root, path, true)?),
            // Most words are not paths at all, so no error counts.
            Subject::Mention(path) => {
                let file = Entry::at(&self.root, path, true).ok().flatten().filter(is_file);
                of(file.as_slice()).or_else(|_| of(&[]))
            }
            Subject::Program(name, search) => {
                let path = self.program(name, search);
                let file = path.map(|path| Entry::at(&self.root, path.as_str(), true)).transpose()?.flatten();
                of(file.as_slice())
            }
            Subject::Listing(folder) => {
                unless_vouched(Entry::at(&self.root, folder, true)?.as_slice(), &|| {
                    Ok(Content::value(Listing::of(&self.root.join(folder))?.digest(folder, graph)))
                })
            }
            Subject::Matches(filter) => {
                let files = self.matches(filter)?;
                unless_vouched(&files, &|| {
                    let items = content::read(&self.root, &files, &mut |_, _| {})?;
                    Ok(Content::value(Digest::of(&Vec::from_iter(
                        items.iter().map(|item| (&item.path, item.content)),
                    ))))
                })
            }
            Subject::Variable(name) => {
                let value = std::env::var_os(name).map(|value| value.into_encoded_bytes());
                Ok(Content::value(Digest::of(&value)).into())
            }
            Subject::Folder(path) => {
                Ok(Content::bare(if self.root.join(path).is_dir() { Kind::Folder } else { Kind::Absent })
                    .into())
            }
            Subject::Note(_) => Ok(Content::bare(Kind::Value).into()),
        }
    }

    /// The files that a [`Subject::Matches`] means, in order.
    pub fn matches(&self, filter: &str) -> io::Result<Vec<Entry>> {
        let filter = Filter::decode(filter);
        let entries = content::walk(&self.root, &filter.folder, true)?
            .into_iter()
            .filter(|entry| filter.keeps(&entry.path));
        let followed = entries.filter_map(|entry| Entry::at(&self.root, &entry.path, true).transpose());
        let mut files =
            followed.filter(|entry| entry.as_ref().map_or(true, is_file)).collect::<io::Result<Vec<_>>>()?;
        files.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
        Ok(files)
    }

    /// The file that a program's name starts, as a shell would find it.
    pub fn program(&self, name: &str, search: Option<&str>) -> Option<Utf8PathBuf> {
        let search = search.filter(|search| *search != self.search);
        if name.contains('/') {
            return Some(self.root.join(name));
        } else if let Some(known) = self.programs.lock().unwrap().get(name).filter(|_| search.is_none()) {
            return Some(known.clone());
        }
        let mut lasting = search.is_none();
        let mut candidates =
            search.unwrap_or(&self.search).split(':').map(|folder| self.root.join(folder).join(name));
        let path = candidates.find(|path| {
            // This very build may yet put a program in a folder of the project.
            lasting &= !path.starts_with(&self.root);
            rustix::fs::stat(path.as_str()).is_ok_and(|stat| kind_of(&stat) == Kind::Executable)
        })?;
        self.programs.lock().unwrap().extend(lasting.then(|| (name.to_owned(), path.clone())));
        Some(path)
    }

    /// Stamps the outputs that have grown old enough, and are still as they were written.
    pub fn settle(&self, graph: &Graph, book: &mut Book, outputs: &[SubjectId]) {
        let settled = outputs.par_iter().with_min_len(64).filter_map(|&id| {
            let entries = content::walk(&self.root, &graph.subjects[id], false).ok()?;
            let stamp =
                Some(Stamp::of_all(&entries, SystemTime::now())).filter(|stamp| stamp.is_settled())?;
            let content = content::content(&self.root, &entries).ok()?;
            (content == book.seen[id as usize].content).then_some((id, Seen { stamp, content }))
        });
        settled.collect::<Vec<_>>().into_iter().for_each(|(id, seen)| book.see(id, seen));
    }

    /// Brings many subjects up to date at once. One that cannot be read becomes unknown.
    pub fn survey(&self, graph: &Graph, book: &mut Book, subjects: &[SubjectId]) {
        let now = SystemTime::now();
        let known = &*book;
        let changes = subjects.par_chunks(256).with_max_len(1).flat_map_iter(|chunk| {
            let mut folder = OpenFolder::default();
            chunk.iter().filter_map(move |&id| {
                let (subject, is_output, last) =
                    (known.subject(graph, id), graph.is_output(id), &known.seen[id as usize]);
                if let Subject::File(path) = subject
                    && last.content.kind() != Kind::Folder
                    && folder
                        .stamp(&self.root, path, is_output, now)
                        .is_some_and(|stamp| last.stamp.vouches_for(stamp))
                {
                    return None;
                }
                let seen = self
                    .look(graph, subject, is_output, last)
                    .unwrap_or_else(|_| Content::bare(Kind::Unknown).into());
                (seen != *last).then_some((id, seen))
            })
        });
        for (id, seen) in changes.collect::<Vec<_>>() {
            book.see(id, seen);
        }
    }
}

fn is_file(entry: &Entry) -> bool {
    matches!(entry.kind(), Kind::File | Kind::Executable)
}

/// Neighbouring subjects mostly share a folder, and the kernel need not walk to it for each.
#[derive(Default)]
struct OpenFolder<'a> {
    open: Option<(&'a str, OwnedFd)>,
}

impl<'a> OpenFolder<'a> {
    fn stamp(&mut self, root: &Utf8Path, path: &'a str, is_output: bool, now: SystemTime) -> Option<Stamp> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if self.open.as_ref().is_none_or(|open| open.0 != folder) {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            self.open =
                Some((folder, rustix::fs::open(root.join(folder).as_str(), flags, Mode::empty()).ok()?));
        }
        let flags = if is_output { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
        Some(Stamp::of(&rustix::fs::statat(&self.open.as_ref()?.1, name, flags).ok()?, now))
    }
}
