//! A pin or a folder as a sorted list of files, named by git's blob ids, whose bytes can be read.
//!
//! Nothing of the analysed repository is run or obeyed: no hook, filter, replace ref or link.

mod error;
mod folder;
mod packed;
mod pin;
mod remote;
mod repository;
mod stamps;
mod walk;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

pub use self::error::{Error, ReadError};
use self::folder::Folder;
pub use self::packed::Packed;
use self::pin::Pin;
use self::remote::Remote;
pub use self::remote::{git, is_url, without_credentials};
pub use self::repository::Repository;
pub use self::stamps::Stamp;

/// Git's name for a file's content. A folder's files have one too, so that a folder and a pin share units.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobId(pub [u8; 20]);

impl BlobId {
    fn of(bytes: &[u8]) -> std::io::Result<Self> {
        gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, bytes)
            .map(|id| Self::from(&*id))
            .map_err(std::io::Error::other)
    }
}

impl From<&gix::oid> for BlobId {
    fn from(id: &gix::oid) -> Self {
        Self(id.as_bytes().try_into().expect("only SHA-1 repositories open"))
    }
}

impl fmt::Debug for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", gix::ObjectId::from(self.0))
    }
}

/// A name in a tree. Its content has not been looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the tree's root, with forward slashes. Bytes that are not UTF-8 are escaped.
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A pin knows the id from its listing; a folder learns it in [`Tree::identify`].
    File(Option<BlobId>),
    /// A symbolic link or a submodule, which is never followed.
    Link,
    /// A folder that could not be listed.
    Unreadable,
}

/// A file with a known content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub id: BlobId,
}

/// Where fetched repositories and the folders' stat tables are kept: `sources/` in the cache folder.
#[derive(Clone, Debug)]
pub struct Store {
    folder: Utf8PathBuf,
    read_only: bool,
}

impl Store {
    /// A read-only store, as a dry run needs, fetches nothing and remembers nothing.
    pub fn new(cache: &Utf8Path, read_only: bool) -> Self {
        Self { folder: cache.join("sources"), read_only }
    }

    /// A folder's files as they are now, or one file alone. A bare repository stands for its `HEAD`.
    pub fn folder(&self, path: &Utf8Path) -> Result<Tree, Error> {
        if let Some((parent, name)) = path.parent().zip(path.file_name()).filter(|_| path.is_file()) {
            return Ok(Folder::new(existing_folder(parent)?, None, self).only(name).into());
        }
        let root = existing_folder(path)?;
        match Repository::around(&root)? {
            Some(repository) if repository.is_bare() => repository.pin("HEAD").map(Tree::from),
            repository => Ok(Folder::new(root, repository, self).into()),
        }
    }

    /// A folder's files at a commit, tag or branch of the repository that holds it.
    pub fn local(&self, path: &Utf8Path, revision: &str) -> Result<Tree, Error> {
        Repository::holding(path, revision)?.pin(revision).map(Tree::from)
    }

    /// A commit, tag or branch of a URL. A full commit id that was fetched before needs no network.
    pub fn remote(&self, url: &str, revision: &str) -> Result<Tree, Error> {
        Remote::new(url, self).pin(revision).map(Tree::from)
    }
}

/// The files of one pin or folder.
pub struct Tree(Inner);

enum Inner {
    Pin(Box<Pin>),
    Folder(Box<Folder>),
    Packed(Box<Packed>),
}

impl From<Pin> for Tree {
    fn from(pin: Pin) -> Self {
        Self(Inner::Pin(Box::new(pin)))
    }
}

impl From<Folder> for Tree {
    fn from(folder: Folder) -> Self {
        Self(Inner::Folder(Box::new(folder)))
    }
}

impl Tree {
    /// On a worker, the [`Packed`] tree in this file.
    pub fn unpack(file: &str) -> Result<Self, Error> {
        let read = || postcard::from_bytes(&std::fs::read(file)?).map_err(std::io::Error::other);
        let packed = read().map_err(|cause| Error::NoFolder { path: file.into(), cause })?;
        Ok(Self(Inner::Packed(packed)))
    }

    /// The full id of a pin's commit.
    pub fn commit(&self) -> Option<String> {
        match &self.0 {
            Inner::Pin(pin) => Some(pin.commit.to_string()),
            Inner::Packed(packed) => packed.commit.clone(),
            Inner::Folder(_) => None,
        }
    }

    /// The id of a pin's root tree, which names all its content without listing it.
    pub fn id(&self) -> Option<BlobId> {
        match &self.0 {
            Inner::Pin(pin) => Some(BlobId::from(&*pin.tree)),
            Inner::Packed(packed) => packed.id,
            Inner::Folder(_) => None,
        }
    }

    /// The repository that tracks a folder.
    pub fn repository(&self) -> Option<&Repository> {
        match &self.0 {
            Inner::Pin(_) | Inner::Packed(_) => None,
            Inner::Folder(folder) => folder.repository.as_ref(),
        }
    }

    /// Every name in the tree, sorted, less the untracked files that git ignores.
    pub fn list(&self) -> Result<Vec<Entry>, Error> {
        let mut entries = match &self.0 {
            Inner::Pin(pin) => pin.list()?,
            Inner::Packed(packed) => packed.entries.clone(),
            Inner::Folder(folder) => folder.list()?,
        };
        entries.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        entries.dedup_by(|left, right| left.path == right.path);
        Ok(entries)
    }

    /// The content id of each entry, or none for one that cannot be read. Unchanged files are not reread.
    pub fn identify(&self, entries: &[&Entry]) -> Vec<Option<BlobId>> {
        match &self.0 {
            Inner::Folder(folder) => folder.identify(entries),
            Inner::Pin(_) | Inner::Packed(_) => {
                entries.iter().map(|entry| if let Kind::File(id) = entry.kind { id } else { None }).collect()
            }
        }
    }

    /// A file's bytes, checked against its id, unless there are more than `limit`. Any thread may call it.
    pub fn read(&self, file: &File, limit: u64) -> Result<Vec<u8>, ReadError> {
        match &self.0 {
            Inner::Pin(pin) => pin.read(file.id, limit),
            Inner::Packed(packed) => packed.read(file.id, limit),
            Inner::Folder(folder) => folder.read(file, limit),
        }
    }
}

/// A file's bytes as text, whichever editor saved them.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

fn existing_folder(path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    let missing = |cause| Error::NoFolder { path: path.to_owned(), cause };
    let root = path.canonicalize_utf8().map_err(missing)?;
    if root.is_dir() { Ok(root) } else { Err(missing(std::io::ErrorKind::NotADirectory.into())) }
}

/// A path as text. Escaping, unlike replacing, keeps two odd names apart.
fn path_text(bytes: &[u8]) -> String {
    bytes.to_str().map_or_else(|_| bytes.escape_bytes().to_string(), str::to_owned)
}
