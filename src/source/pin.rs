//! One commit's files, read straight from git's objects.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use rayon::prelude::*;

use super::remote::Remote;
use super::{BlobId, Entry, Error, Kind, ReadError, Repository, path_text};

/// Trees may share subtrees, so a tiny repository can name billions of files.
const MOST_ENTRIES: usize = 2_000_000;
const MOST_PATH_BYTES: usize = 256 << 20;

pub struct Pin {
    pub commit: ObjectId,
    pub tree: ObjectId,
    objects: Objects,
    /// Where a fetched pin came from. The cache may be damaged, and then it is fetched once more.
    remote: Option<Remote>,
    refetched: OnceLock<Option<Objects>>,
}

impl Pin {
    pub fn new(repository: Repository, commit: ObjectId, tree: ObjectId) -> Self {
        Self { commit, tree, objects: Objects::new(repository), remote: None, refetched: OnceLock::new() }
    }

    pub fn fetched_from(self, remote: Remote) -> Self {
        Self { remote: Some(remote), ..self }
    }

    pub fn list(&self) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        let mut level = vec![(String::new(), self.tree)];
        let tally = Tally::default();
        while !level.is_empty() {
            let mut next = Vec::new();
            for batch in level.chunks(1024) {
                let listings: io::Result<Vec<Listing>> = (batch.par_iter())
                    .map(|(prefix, id)| self.attempt(|git| list(git, prefix, *id, &tally)))
                    .collect();
                if tally.is_full() {
                    return Err(Error::TooManyFiles);
                }
                for Listing { files, folders } in listings.map_err(|e| self.objects.repository.damaged(e))? {
                    entries.extend(files);
                    next.extend(folders);
                }
            }
            level = next;
        }
        Ok(entries)
    }

    pub fn read(&self, id: BlobId, limit: u64) -> Result<Vec<u8>, ReadError> {
        let name = ObjectId::from(id.0);
        let bytes = self.attempt(|git| {
            if git.find_header(name).map_err(io::Error::other)?.size() > limit {
                return Ok(None);
            }
            let bytes = git.find_blob(name).map_err(io::Error::other)?.take_data();
            if BlobId::of(&bytes)? != id {
                return Err(io::Error::other(format!("git's object {name} does not match its id")));
            }
            Ok(Some(bytes))
        })?;
        bytes.ok_or(ReadError::TooLarge)
    }

    fn attempt<T>(&self, read: impl Fn(&gix::Repository) -> io::Result<T>) -> io::Result<T> {
        self.objects.with(&read).or_else(|error| {
            let refetch = || self.remote.as_ref()?.refetch(self.commit).ok().map(Objects::new);
            self.refetched.get_or_init(refetch).as_ref().ok_or(error)?.with(&read)
        })
    }
}

/// A pool of handles, since each belongs to one thread at a time and keeps a cache of delta bases.
struct Objects {
    repository: Repository,
    idle: Mutex<Vec<gix::Repository>>,
}

impl Objects {
    fn new(repository: Repository) -> Self {
        Self { repository, idle: Mutex::default() }
    }

    fn with<T>(&self, read: impl Fn(&gix::Repository) -> T) -> T {
        let idle = || self.idle.lock().expect("nothing panics under this lock");
        let taken = idle().pop();
        let handle = taken.unwrap_or_else(|| self.repository.handle());
        let result = read(&handle);
        idle().push(handle);
        result
    }
}

#[derive(Default)]
struct Listing {
    files: Vec<Entry>,
    folders: Vec<(String, ObjectId)>,
}

/// What all threads have listed.
#[derive(Default)]
struct Tally {
    entries: AtomicUsize,
    bytes: AtomicUsize,
}

impl Tally {
    fn is_full(&self) -> bool {
        self.entries.load(Relaxed) > MOST_ENTRIES || self.bytes.load(Relaxed) > MOST_PATH_BYTES
    }
}

/// Stops short once the tally is full.
fn list(git: &gix::Repository, prefix: &str, tree: ObjectId, tally: &Tally) -> io::Result<Listing> {
    let mut listing = Listing::default();
    if tally.is_full() {
        return Ok(listing);
    }
    let tree = git.find_tree(tree).map_err(io::Error::other)?;
    for entry in tree.iter().take_while(|_| !tally.is_full()) {
        let entry = entry.map_err(io::Error::other)?;
        let path = [prefix, &path_text(entry.filename())].concat();
        tally.entries.fetch_add(1, Relaxed);
        tally.bytes.fetch_add(path.len(), Relaxed);
        match entry.kind() {
            EntryKind::Tree => listing.folders.push((path + "/", entry.object_id())),
            EntryKind::Link | EntryKind::Commit => listing.files.push(Entry { path, kind: Kind::Link }),
            EntryKind::Blob | EntryKind::BlobExecutable => {
                listing.files.push(Entry { path, kind: Kind::File(Some(entry.oid().into())) });
            }
        }
    }
    Ok(listing)
}
