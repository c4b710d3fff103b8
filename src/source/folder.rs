//! A folder's files as they are now.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;
use gix::bstr::ByteVec;
use rayon::prelude::*;

use super::stamps::{Stamp, Stamps};
use super::{BlobId, Entry, Error, File, Kind, ReadError, Repository, Store, walk};
use crate::digest::Digest;

/// A larger file is never read, so it is named by its size alone.
const LARGEST: u64 = 64 << 20;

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
            return Ok(vec![Entry { path: name.clone(), kind: Kind::File(None) }]);
        }
        let tracked = self.repository.as_ref().map(Repository::tracked).transpose()?;
        // CI keeps the cache inside the checkout.
        let cache = self.store.folder.parent().and_then(|cache| cache.canonicalize().ok());
        walk::list(&self.root, tracked.as_deref(), cache.as_deref())
            .map_err(|cause| Error::NoFolder { path: self.root.clone(), cause })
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
        let (opened, size) = open(&path)?;
        if size > limit.min(LARGEST) {
            return Err(if hash(&path)? == file.id { ReadError::TooLarge } else { ReadError::Changed });
        }
        let mut bytes = Vec::with_capacity(size as usize);
        opened.take(size + 1).read_to_end(&mut bytes)?;
        if BlobId::of(&bytes)? == file.id { Ok(bytes) } else { Err(ReadError::Changed) }
    }

    fn locate(&self, path: &str) -> PathBuf {
        let plain = self.root.as_std_path().join(path);
        if path.contains("\\x") && !plain.exists() {
            return self.root.as_std_path().join(OsString::from_vec(Vec::unescape_bytes(path)));
        }
        plain
    }
}

fn open(path: &Path) -> io::Result<(fs::File, u64)> {
    let file = fs::File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

fn hash(path: &Path) -> io::Result<BlobId> {
    let (mut file, size) = open(path)?;
    if size > LARGEST {
        return Ok(BlobId(*Digest::of(&size).0.first_chunk().expect("a digest is longer")));
    }
    let (sha1, blob, never) = (gix::hash::Kind::Sha1, gix::objs::Kind::Blob, false.into());
    gix::objs::compute_stream_hash(sha1, blob, &mut file, size, &mut gix::utils::progress::Discard, &never)
        .map(|id| BlobId::from(&*id))
        .map_err(io::Error::other)
}
