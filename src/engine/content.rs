//! What is at a path: its content, and the stamp that vouches for it without reading it again.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use bytemuck::{Pod, Zeroable};
use camino::Utf8Path;
use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Serialize};

use crate::cache::LARGEST_INLINE;
use crate::digest::Digest;
use crate::graph::{is_absence, paths};

/// Files are timed by a clock that ticks at least this often.
pub const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    /// Not looked at, or unreadable.
    Unknown,
    Absent,
    File,
    Executable,
    Link,
    Folder,
    /// A pipe, socket or device, which is never read.
    Special,
    /// The answer to a question that is not about one path.
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Content {
    digest: [u8; 32],
    size_and_kind: u64,
}

/// Half of a content's digest, with its kind: enough to tell that it changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Tag(pub [u8; 16]);

impl Content {
    pub fn new(kind: Kind, digest: Digest, size: u64) -> Self {
        Self { digest: digest.0, size_and_kind: size << 8 | kind as u64 }
    }

    pub fn bare(kind: Kind) -> Self {
        Self::new(kind, Digest::default(), 0)
    }

    pub fn value(digest: Digest) -> Self {
        Self::new(Kind::Value, digest, 0)
    }

    pub fn kind(&self) -> Kind {
        Kind::from_repr(self.size_and_kind as u8).unwrap_or(Kind::Unknown)
    }

    pub fn digest(&self) -> Digest {
        Digest(self.digest)
    }

    /// For a folder, of all that it holds.
    pub fn size(&self) -> u64 {
        self.size_and_kind >> 8
    }

    pub fn tag(&self) -> Tag {
        let mut tag = *self.digest.first_chunk().expect("a digest is longer");
        tag[0] = self.size_and_kind as u8;
        Tag(tag)
    }
}

/// A hash of size, times, inode and mode. Its lowest bit says that it is settled: any later write changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Stamp(u64);

impl Stamp {
    /// `now` is a time before the content was, or will be, read.
    pub fn of(stat: &Stat, now: SystemTime) -> Self {
        let fields = (
            stat.st_size,
            stat.st_mtime,
            stat.st_mtime_nsec,
            stat.st_ctime,
            stat.st_ctime_nsec,
            stat.st_ino,
            stat.st_mode,
        );
        // Some file systems keep whole seconds only, or every second one.
        let margin = if stat.st_ctime_nsec == 0 { Duration::from_secs(2) + TICK } else { TICK };
        Self(rustc_hash::FxBuildHasher.hash_one(fields) << 1 | u64::from(changed_at(stat) + margin < now))
    }

    /// The stamp of a walk.
    pub fn of_all(entries: &[Entry], now: SystemTime) -> Self {
        let stamps = entries.iter().map(|entry| Self::of(&entry.stat, now));
        let both = |a: Self, b: Self| {
            Self(rustc_hash::FxBuildHasher.hash_one((a.0 | 1, b.0 | 1)) << 1 | a.0 & b.0 & 1)
        };
        stamps.reduce(both).unwrap_or_default()
    }

    pub fn is_settled(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn same_as(self, other: Self) -> bool {
        self.0 | 1 == other.0 | 1
    }

    /// Whether content that was read under this stamp still holds under the current one.
    pub fn vouches_for(self, current: Self) -> bool {
        self.is_settled() && self.same_as(current)
    }
}

pub fn changed_at(stat: &Stat) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32)
}

/// A subject's content, as it was last read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Seen {
    pub stamp: Stamp,
    pub content: Content,
}

impl From<Content> for Seen {
    fn from(content: Content) -> Self {
        Self { stamp: Stamp::default(), content }
    }
}

/// A path that a walk found.
pub struct Entry {
    pub path: String,
    pub stat: Stat,
}

impl Entry {
    /// `follow` looks through a link.
    pub fn at(root: &Utf8Path, path: &str, follow: bool) -> io::Result<Option<Self>> {
        let full = root.join(path);
        match if follow { rustix::fs::stat(full.as_str()) } else { rustix::fs::lstat(full.as_str()) } {
            Ok(stat) => Ok(Some(Self { path: path.to_owned(), stat })),
            Err(error) if is_absence(&error.into()) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn kind(&self) -> Kind {
        kind_of(&self.stat)
    }

    /// Its own content: for a folder, not what it holds. `keep` is offered each blob.
    fn read(&self, root: &Utf8Path, keep: &mut dyn FnMut(Digest, Blob)) -> io::Result<Content> {
        let path = root.join(&self.path);
        let bytes = match self.kind() {
            Kind::Link => path.read_link_utf8()?.into_string().into_bytes(),
            Kind::File | Kind::Executable if self.stat.st_size as u64 > LARGEST_INLINE => {
                let mut hasher = blake3::Hasher::new();
                let digest = hasher.update_reader(File::open(&path)?)?.finalize().into();
                keep(digest, Blob::File(&path));
                return Ok(Content::new(self.kind(), digest, hasher.count()));
            }
            Kind::File | Kind::Executable => {
                let mut bytes = Vec::with_capacity(self.stat.st_size as usize + 1);
                // `take` spares the two system calls with which a `File` would learn its size again.
                File::open(&path)?.take(u64::MAX).read_to_end(&mut bytes)?;
                bytes
            }
            other => return Ok(Content::bare(other)),
        };
        let content = Content::new(self.kind(), Digest::of_bytes(&bytes), bytes.len() as u64);
        keep(content.digest(), Blob::Bytes(bytes));
        Ok(content)
    }
}

pub fn kind_of(stat: &Stat) -> Kind {
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile if stat.st_mode & 0o100 != 0 => Kind::Executable,
        FileType::RegularFile => Kind::File,
        FileType::Symlink => Kind::Link,
        FileType::Directory => Kind::Folder,
        _ => Kind::Special,
    }
}

/// `path` and then all below it, each folder before what it holds. Only a link at the top is ever followed.
pub fn walk(root: &Utf8Path, path: &str, follow: bool) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::from_iter(Entry::at(root, path, follow)?);
    let mut next = 0;
    while let Some(entry) = entries.get(next) {
        if entry.kind() == Kind::Folder {
            let children = root.join(&entry.path).read_dir_utf8()?;
            let mut children = children
                .map(|child| Ok(paths::join(&entry.path, child?.file_name())))
                .collect::<io::Result<Vec<_>>>()?;
            children.sort_unstable();
            for child in children {
                entries.extend(Entry::at(root, &child, false)?);
            }
        }
        next += 1;
    }
    Ok(entries)
}

pub enum Blob<'a> {
    Bytes(Vec<u8>),
    File(&'a Utf8Path),
}

/// One path of a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub path: String,
    pub content: Content,
    /// Permissions. Only the executable bit is content, but a private file must come back private.
    pub mode: u32,
}

/// What a folder holds, by path within it. A folder's digest is that of this list.
pub type Tree = Vec<(String, Content)>;

/// Reads what a walk found. The first item's content covers all the others.
pub fn read(root: &Utf8Path, entries: &[Entry], keep: &mut dyn FnMut(Digest, Blob)) -> io::Result<Vec<Item>> {
    let item = |entry: &Entry| {
        Ok(Item {
            path: entry.path.clone(),
            content: entry.read(root, keep)?,
            mode: (u64::from(entry.stat.st_mode) & 0o777) as u32,
        })
    };
    let mut items = entries.iter().map(item).collect::<io::Result<Vec<_>>>()?;
    if let Some((top, inside)) = items.split_first_mut().filter(|(top, _)| top.content.kind() == Kind::Folder)
    {
        let tree: Tree = inside
            .iter()
            .map(|item| (paths::below(&item.path, &top.path).unwrap_or(&item.path).to_owned(), item.content))
            .collect();
        let bytes = postcard::to_stdvec(&tree).expect("a tree is plain data");
        top.content =
            Content::new(Kind::Folder, Digest::of_bytes(&bytes), tree.iter().map(|file| file.1.size()).sum());
        keep(top.content.digest(), Blob::Bytes(bytes));
    }
    Ok(items)
}

/// The content of what a walk found.
pub fn content(root: &Utf8Path, entries: &[Entry]) -> io::Result<Content> {
    Ok(read(root, entries, &mut |_, _| {})?.first().map_or(Content::bare(Kind::Absent), |top| top.content))
}

/// Removes whatever is at a path, without following a link.
pub fn remove(path: &Utf8Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_absence(&error) => Ok(()),
        Err(_) if path.is_dir() => fs::remove_dir_all(path),
        result => result,
    }
}
