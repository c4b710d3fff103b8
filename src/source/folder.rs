//! A folder's files as they are now.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use camino::{Utf8Path, Utf8PathBuf};
use gix::bstr::ByteVec;
use ignore::WalkBuilder;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::stamps::{Stamp, Stamps};
use super::{BlobId, Entry, Error, File, Kind, ReadError, Repository, Store, path_text};
use crate::digest::Digest;

/// Version control's folders, and our own.
const NEVER_SOURCE: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".ousast"];

pub struct Folder {
    root: Utf8PathBuf,
    pub repository: Option<Repository>,
    store: Store,
    only: Option<String>,
}

impl Folder {
    pub fn new(root: Utf8PathBuf, repository: Option<Repository>, store: &Store) -> Self {
        Self {
            root,
            repository: repository.filter(|repository| !repository.disowns("")),
            store: store.clone(),
            only: None,
        }
    }

    /// Narrows the folder to one of its files.
    pub fn only(self, name: &str) -> Self {
        Self { only: Some(name.to_owned()), ..self }
    }

    pub fn list(&self) -> Result<Vec<Entry>, Error> {
        if let Some(name) = &self.only {
            return Ok(Vec::from_iter(self.if_present(Entry { path: name.clone(), kind: Kind::File(None) })));
        }
        fs::read_dir(&self.root).map_err(|cause| Error::NoFolder { path: self.root.clone(), cause })?;
        let tracked = self.repository.as_ref().map_or(Ok(Vec::new()), Repository::tracked)?;
        let submodules = tracked.iter().filter(|entry| entry.kind == Kind::Link);
        let mut closed: Vec<PathBuf> = submodules.map(|entry| self.locate(&entry.path)).collect();
        // CI keeps the cache inside the checkout.
        closed.extend(self.store.folder.parent().and_then(|cache| cache.canonicalize().ok()));

        let mut entries: Vec<Entry> = walker(&self.root, self.repository.is_some())
            .filter_entry(move |entry| {
                !NEVER_SOURCE.iter().any(|name| entry.file_name() == *name)
                    && !closed.iter().any(|folder| folder.as_os_str() == entry.path().as_os_str())
            })
            .build()
            .filter_map(|found| match found {
                Ok(found) => self.entry(found.path(), kind(found.file_type()?)?),
                Err(error) => self.entry(unreadable(&error)?, Kind::Unreadable),
            })
            .collect();

        // An ignore rule does not hide a tracked file.
        let walked: FxHashSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        let hidden = tracked.into_iter().filter(|entry| !walked.contains(entry.path.as_str()));
        let hidden: Vec<Entry> = hidden.filter_map(|entry| self.if_present(entry)).collect();
        entries.extend(hidden);
        Ok(entries)
    }

    pub fn identify(&self, entries: &[&Entry]) -> Vec<Option<BlobId>> {
        let table = self.store.folder.join(format!("{:.24}.stamps", Digest::of(&self.root)));
        let stamps = Stamps::load(&table);
        let identified: Vec<Option<(Stamp, BlobId)>> = entries
            .par_iter()
            .map(|entry| {
                let path = self.locate(&entry.path);
                let stamp = Stamp::of(&fs::symlink_metadata(&path).ok()?);
                Some((stamp, stamps.vouch(&stamp).or_else(|| hash(&path).ok())?))
            })
            .collect();
        if !self.store.read_only {
            stamps.save(&table, identified.iter().flatten());
        }
        identified.into_iter().map(|known| Some(known?.1)).collect()
    }

    pub fn read(&self, file: &File, limit: u64) -> Result<Vec<u8>, ReadError> {
        let path = self.locate(&file.path);
        let (mut opened, size) = open(&path)?;
        if size > limit {
            return Err(if hash(&path)? == file.id { ReadError::TooLarge } else { ReadError::Changed });
        }
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes)?;
        if BlobId::of(&bytes)? == file.id { Ok(bytes) } else { Err(ReadError::Changed) }
    }

    fn entry(&self, path: &Path, kind: Kind) -> Option<Entry> {
        let below = path.as_os_str().as_bytes().strip_prefix(self.root.as_str().as_bytes())?;
        Some(Entry { path: path_text(below.strip_prefix(b"/").unwrap_or(below)), kind })
    }

    /// A tracked entry that is still on disk, and is reached through no link.
    fn if_present(&self, entry: Entry) -> Option<Entry> {
        if entry.kind == Kind::Link {
            return Some(entry);
        }
        let path = self.locate(&entry.path);
        let kind = kind(fs::symlink_metadata(&path).ok()?.file_type())?;
        let parent = path.parent()?;
        let inside = parent.starts_with(&self.root) && parent.canonicalize().ok()? == parent;
        inside.then_some(Entry { kind, ..entry })
    }

    fn locate(&self, path: &str) -> PathBuf {
        let plain = self.root.as_std_path().join(path);
        if path.contains("\\x") && !plain.exists() {
            return self.root.as_std_path().join(OsString::from_vec(Vec::unescape_bytes(path)));
        }
        plain
    }
}

/// A walk that leaves out what git ignores and nothing else.
pub fn walker(root: &Utf8Path, in_repository: bool) -> WalkBuilder {
    let mut walker = WalkBuilder::new(root);
    walker.hidden(false).ignore(false).parents(in_repository).current_dir(root);
    walker
}

fn kind(file_type: fs::FileType) -> Option<Kind> {
    if file_type.is_symlink() { Some(Kind::Link) } else { file_type.is_file().then_some(Kind::File(None)) }
}

/// The folder that a walk could not enter. Its other complaints are about ignore rules that git skips too.
fn unreadable(error: &ignore::Error) -> Option<&Path> {
    error.io_error()?;
    let causes = iter::successors(Some(error), |error| match error {
        ignore::Error::WithDepth { err, .. } => Some(err),
        _ => None,
    });
    causes.last().and_then(|cause| match cause {
        ignore::Error::WithPath { path, .. } => Some(path.as_path()),
        _ => None,
    })
}

fn open(path: &Path) -> io::Result<(fs::File, u64)> {
    let file = fs::File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

fn hash(path: &Path) -> io::Result<BlobId> {
    let (mut file, size) = open(path)?;
    let (sha1, blob, never) = (gix::hash::Kind::Sha1, gix::objs::Kind::Blob, false.into());
    gix::objs::compute_stream_hash(sha1, blob, &mut file, size, &mut gix::utils::progress::Discard, &never)
        .map(|id| BlobId::from(&*id))
        .map_err(io::Error::other)
}
