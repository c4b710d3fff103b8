//! The back end that keeps objects as files in a folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::location::Options;
use super::objects::{Access, Draft, Object, Objects, decode};
use crate::error::{Context, Error, Result};

const MIB: u64 = 1 << 20;

pub(super) struct Folder {
    pub root: Utf8PathBuf,
    pub options: Options,
}

impl Folder {
    fn require_room(&self, existing: &Utf8Path) -> Result<()> {
        let root = &self.root;
        let disk =
            rustix::fs::statvfs(existing.as_str()).or_failed(|| format!("cannot examine {existing}"))?;
        let (free, needed) = (disk.f_bavail.saturating_mul(disk.f_frsize) / MIB, self.options.min_free_mib);
        if free < needed {
            let cause =
                format!("the memory store {root} has {free} MiB free, and is not written under {needed} MiB");
            return Err(Error::failed(cause));
        }
        Ok(())
    }

    fn expire_runs(&self, days: u32) -> Result<()> {
        let limit = Duration::from_hours(24 * u64::from(days));
        for key in self.list("runs/")?.keys() {
            let path = self.root.join(key);
            let age = path.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > limit) {
                self.delete(key)?;
            }
        }
        Ok(())
    }

    /// The system releases the lock when its holder dies.
    fn lock(&self) -> io::Result<File> {
        make_folder(&self.root)?;
        let file = File::options().create(true).append(true).open(self.root.join(".lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// Needs the lock: there is one temporary file, so that killed writers leave no litter.
    fn replace(&self, path: &Utf8Path, text: &str) -> io::Result<()> {
        let temporary = self.root.join(".incoming");
        let mut file = File::create(&temporary)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        let folder = path.parent().unwrap_or(&self.root);
        make_folder(folder)?;
        fs::rename(temporary, path)?;
        File::open(folder)?.sync_all()
    }

    fn walk(&self, folder: &str, sizes: &mut BTreeMap<String, u64>) -> io::Result<()> {
        for entry in if_present(self.root.join(folder).read_dir_utf8())?.into_iter().flatten() {
            let entry = entry?;
            let key = format!("{folder}{}", entry.file_name());
            match if_present(entry.path().metadata())? {
                _ if entry.file_name().starts_with('.') => {}
                Some(found) if found.is_dir() => self.walk(&format!("{key}/"), sizes)?,
                Some(found) => drop(sizes.insert(key, found.len())),
                None => {}
            }
        }
        Ok(())
    }
}

impl Objects for Folder {
    fn get(&self, key: &str, _version: Option<&str>) -> Result<Option<Object>> {
        let path = self.root.join(key);
        let bytes = if_present(fs::read(&path)).or_failed(|| format!("cannot read {path}"))?;
        Ok(bytes.map(|bytes| Object { text: decode(bytes), version: None }))
    }

    fn exists(&self, key: &str) -> Result<bool> {
        let path = self.root.join(key);
        path.try_exists().or_failed(|| format!("cannot examine {path}"))
    }

    fn list(&self, folder: &str) -> Result<BTreeMap<String, u64>> {
        let mut sizes = BTreeMap::new();
        self.walk(folder, &mut sizes).or_failed(|| format!("cannot list {}", self.root.join(folder)))?;
        Ok(sizes)
    }

    fn update(&self, key: &str, change: &dyn Fn(Option<&str>) -> Option<Draft>) -> Result<()> {
        let _lock = self.lock().or_failed(|| format!("cannot lock the memory store {}", self.root))?;
        let current = self.get(key, None)?;
        let Some(draft) = change(current.as_ref().map(|object| object.text.as_str())) else { return Ok(()) };
        let path = self.root.join(key);
        self.replace(&path, &draft.text).or_failed(|| format!("cannot write {path}"))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let path = self.root.join(key);
        if_present(fs::remove_file(&path)).map(drop).or_failed(|| format!("cannot remove {path}"))
    }

    fn probe(&self) -> Result<()> {
        let existing = self.root.ancestors().find(|folder| folder.exists()).unwrap_or(&self.root);
        rustix::fs::access(existing.as_str(), rustix::fs::Access::WRITE_OK)
            .or_failed(|| format!("cannot write the memory store {}", self.root))?;
        self.require_room(existing)
    }

    fn prepare(&self) -> Result<()> {
        self.probe()?;
        self.options.expire_runs.map_or(Ok(()), |days| self.expire_runs(days))
    }

    fn presign(&self, key: &str, _access: Access, _valid: Duration) -> Result<String> {
        const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#');
        Ok(format!("file://{}", utf8_percent_encode(self.root.join(key).as_str(), RESERVED)))
    }

    fn width(&self) -> usize {
        rayon::current_num_threads()
    }
}

/// Like `create_dir_all`, but the new folders survive a power cut.
fn make_folder(folder: &Utf8Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    make_folder(parent)?;
    fs::create_dir_all(folder)?;
    File::open(parent)?.sync_all()
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
