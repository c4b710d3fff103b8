//! A run's folder: a private manifest that is checked on every read, and changed only by compare-and-swap.
//!
//! Beside it, a seal names the run and the last revision. That is how a manifest that was copied in from another
//! run, or put back from an earlier time, is told from the folder's own.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{Mode, OFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::manifest::{FORMAT, Manifest};
use crate::error::{Context, Error, Result};
use crate::text::pretty;

const MANIFEST: &str = "manifest.json";
const SEAL: &str = "seal.json";

/// The most that a manifest may hold, in bytes.
const LONGEST: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Seal {
    format: u32,
    run: String,
    revision: u64,
}

/// Why a manifest blocks.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Fault {
    Missing,
    Foreign,
    Partial,
    Stale,
    Malformed,
    Symlinked,
    #[strum(serialize = "too permissive")]
    Permissive,
}

pub struct Store {
    folder: Utf8PathBuf,
}

impl Store {
    pub fn at(folder: &Utf8Path) -> Self {
        // With a slash at its end, a link would be followed.
        Self { folder: folder.components().collect() }
    }

    fn exists(&self) -> bool {
        self.folder.join(MANIFEST).symlink_metadata().is_ok()
    }

    /// Starts a run in a folder that is new or empty.
    pub fn create(&self, manifest: Manifest) -> Result<Manifest> {
        let Self { folder } = self;
        let make = || {
            fs::create_dir_all(folder.parent().unwrap_or(folder))?;
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let is_unused = !folder.is_symlink() && folder.read_dir()?.next().is_none();
            is_unused.then(|| fs::set_permissions(folder, fs::Permissions::from_mode(0o700))).transpose()
        };
        let was_unused = make().or_input(|| format!("cannot make {folder}"))?.is_some();
        let lock = was_unused.then(|| self.lock()).transpose()?;
        if lock.is_none() || self.exists() {
            return Err(Error::input(format!("{folder} is not a new or empty folder"))
                .help("name another or, to take an edited draft into the run that is there, add --refresh"));
        }
        self.write(&manifest).map(|()| manifest)
    }

    pub fn load(&self) -> Result<Manifest> {
        let _lock = self.lock()?;
        self.read()
    }

    /// Writes `next` as the revision after its own, unless someone else has written since it was loaded.
    pub fn swap(&self, mut next: Manifest) -> Result<Manifest> {
        let _lock = self.lock()?;
        let now = self.read()?;
        if now.run != next.run {
            return Err(self.blocks(Fault::Foreign, "another run has taken its place"));
        }
        self.expect(&now, next.revision)?;
        next.revision = next.revision.saturating_add(1);
        self.write(&next).map(|()| next)
    }

    pub fn expect(&self, manifest: &Manifest, revision: u64) -> Result<()> {
        if manifest.revision == revision {
            return Ok(());
        }
        let cause = format!("it is at revision {}, and not {revision}", manifest.revision);
        Err(self.blocks(Fault::Stale, cause).help("nothing was written: ask for the question again"))
    }

    pub fn blocks(&self, fault: Fault, cause: impl std::fmt::Display) -> Error {
        let folder = &self.folder;
        let error = Error::input(format!("the manifest in {folder} is {fault}: {cause}"));
        match fault {
            Fault::Permissive => {
                error.help(format!("run `chmod 700 {folder}` and `chmod 600 {folder}/*.json`"))
            }
            _ => error.help("start a run in a new folder with `ousast harden new RUN_DIR --spec FILE`"),
        }
    }

    fn lock(&self) -> Result<File> {
        let folder = self.open(&self.folder, true)?;
        folder.lock().or_input(|| format!("cannot lock {}", self.folder)).map(|()| folder)
    }

    /// Opens what must be the user's own, and nobody else's to read or write.
    fn open(&self, path: &Utf8Path, is_folder: bool) -> Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let opened = rustix::fs::open(path.as_str(), flags, Mode::empty()).map_err(io::Error::from);
        let (metadata, file) = match opened.map(File::from).and_then(|file| Ok((file.metadata()?, file))) {
            Ok(opened) => opened,
            Err(_) if path.is_symlink() => {
                return Err(self.blocks(Fault::Symlinked, format!("{path} is a link")));
            }
            Err(cause) => return Err(self.blocks(Fault::Missing, format!("cannot open {path}: {cause}"))),
        };
        let is_right_kind = if is_folder { metadata.is_dir() } else { metadata.is_file() };
        if !is_right_kind {
            let wanted = if is_folder { "folder" } else { "plain file" };
            Err(self.blocks(Fault::Malformed, format!("{path} is not a {wanted}")))
        } else if metadata.uid() != rustix::process::geteuid().as_raw() {
            Err(self.blocks(Fault::Foreign, format!("{path} belongs to another user")))
        } else if metadata.mode() & 0o077 != 0 {
            Err(self.blocks(Fault::Permissive, format!("{path} has mode {:o}", metadata.mode() & 0o777)))
        } else {
            Ok(file)
        }
    }

    fn read(&self) -> Result<Manifest> {
        let manifest: Manifest = self.parse(MANIFEST)?;
        if let Some(flaw) = manifest.flaw() {
            return Err(self.blocks(Fault::Malformed, flaw));
        } else if self.folder.join(SEAL).symlink_metadata().is_err() {
            return Err(self.blocks(Fault::Foreign, format!("no {SEAL} says that it was made here")));
        }
        let seal: Seal = self.parse(SEAL)?;
        if seal.run != manifest.run.id {
            Err(self
                .blocks(Fault::Foreign, format!("it is of run {}, and not {}", manifest.run.id, seal.run)))
        } else if manifest.revision < seal.revision {
            let cause =
                format!("it is at revision {}, and the run has reached {}", manifest.revision, seal.revision);
            Err(self.blocks(Fault::Stale, cause))
        } else {
            Ok(manifest)
        }
    }

    fn parse<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let (path, mut bytes) = (self.folder.join(name), Vec::new());
        self.open(&path, false)?
            .take(LONGEST)
            .read_to_end(&mut bytes)
            .or_input(|| format!("cannot read {path}"))?;
        let (text, _, has_stray_bytes) = encoding_rs::UTF_8.decode(&bytes);
        let blame = |cause: serde_json::Error| {
            let is_partial = cause.is_eof() || cause.to_string().starts_with("missing field");
            self.blocks(
                if is_partial { Fault::Partial } else { Fault::Malformed },
                format!("{name}: {cause}"),
            )
        };
        match serde_json::from_str::<Value>(&text).map_err(blame)?.get("format") {
            _ if has_stray_bytes => Err(self.blocks(Fault::Malformed, format!("{name} is not UTF-8 text"))),
            Some(format) if format != FORMAT => Err(self
                .blocks(Fault::Foreign, format!("{name} has format {format}"))
                .help(format!("this ousast reads format {FORMAT}: use the release that wrote it"))),
            _ => serde_json::from_str(&text).map_err(blame),
        }
    }

    /// The manifest goes first, so a crash leaves it ahead of its seal, which is no fault.
    fn write(&self, manifest: &Manifest) -> Result<()> {
        let seal = Seal { format: FORMAT, run: manifest.run.id.clone(), revision: manifest.revision };
        let written = self.replace(MANIFEST, manifest).and_then(|()| self.replace(SEAL, &seal));
        written.or_failed(|| format!("cannot write to {}", self.folder))
    }

    fn replace(&self, name: &str, content: &impl Serialize) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(pretty(content).as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(self.folder.join(name))?;
        File::open(&self.folder)?.sync_all()
    }
}
