//! Reads a harness's files as people have left them, and changes them together even if the process is killed.

use std::fs::{self, File};
use std::io::{self, Write};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::Harness;
use super::notes::{FILES, Notes};
use super::page::Page;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::facts::MAX_SIZE;
use crate::text::decode_strictly;
use crate::workbench::markdown::MARK;

/// Holds all of one change while its files are replaced, so that whoever comes after a kill can finish it.
const PENDING: &str = ".pending";

/// The largest file that is read, in bytes.
const LARGEST: u64 = 8 * MAX_SIZE as u64;

#[derive(Serialize, Deserialize)]
struct Replacement {
    /// Its place in [`FILES`].
    file: usize,
    old: Option<Digest>,
    new: String,
}

impl Harness {
    pub(super) fn notes(&self) -> Result<Notes> {
        self.update(|notes| Ok(notes.clone()))
    }

    /// Reads the files as they are now, and writes what `work` changed in them: all of it, or none.
    pub(super) fn update<T>(&self, work: impl FnOnce(&mut Notes) -> Result<T>) -> Result<T> {
        self.change(false, work)
    }

    /// If it `creates`, the files that are missing are written too.
    pub(super) fn change<T>(&self, creates: bool, work: impl FnOnce(&mut Notes) -> Result<T>) -> Result<T> {
        let failure = || format!("cannot write to {}", self.folder);
        let _lock =
            File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder)).or_failed(failure)?;
        if let Some(pending) = self.read(PENDING)? {
            self.replace(serde_json::from_str(&pending).unwrap_or_default())?;
        }
        let texts: Vec<_> = FILES.iter().map(|name| self.read(name)).collect::<Result<_>>()?;
        let pages = std::array::from_fn(|file| texts[file].as_deref().map(Page::new));
        let mut notes =
            Notes::new(pages, &self.settings).map_err(|error| error.context(self.name().join(FILES[0])))?;
        let before = notes.clone();
        let result = work(&mut notes)?;
        let mut changes = Vec::new();
        for (file, (then, now)) in before.pages().into_iter().zip(notes.pages()).enumerate() {
            let old = texts[file].as_ref().map(Digest::of);
            if then != now || creates && old.is_none() {
                changes.push(Replacement { file, old, new: now.text() });
            }
        }
        if !changes.is_empty() {
            self.write(PENDING, &serde_json::to_string(&changes).expect("it is plain data"))
                .or_failed(failure)?;
            self.replace(changes)?;
        }
        Ok(result)
    }

    /// A file that someone has changed meanwhile is left as they saved it.
    fn replace(&self, changes: Vec<Replacement>) -> Result<()> {
        let failure = || format!("cannot write to {}", self.folder);
        for (name, change) in changes.iter().filter_map(|change| Some((FILES.get(change.file)?, change))) {
            if self.read(name)?.as_ref().map(Digest::of) == change.old {
                self.write(name, &change.new).or_failed(failure)?;
            }
        }
        fs::remove_file(self.folder.join(PENDING)).or_failed(failure)
    }

    /// Text that cannot be decoded could not be written back as it was.
    pub(super) fn read(&self, name: &str) -> Result<Option<String>> {
        let Some(bytes) = read_within(&self.project, &self.folder.join(name))? else { return Ok(None) };
        let text = decode_strictly(&bytes).map_err(|line| {
            Error::input(format!("{}/{name}:{line} is not UTF-8", self.name())).help("save the file as UTF-8")
        })?;
        let mark = if bytes.starts_with(MARK.as_bytes()) { MARK } else { "" };
        Ok(Some(format!("{mark}{text}")))
    }

    pub(super) fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let (draft, path) = (self.folder.join(".draft"), self.folder.join(name));
        _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(text.as_bytes())?;
        path.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        fs::rename(draft, path)
    }
}

/// A file's bytes, or nothing if there is no such file. No link or `..` may lead out of `root`.
pub fn read_within(root: &Utf8Path, path: &Utf8Path) -> Result<Option<Vec<u8>>> {
    let Some(real) = path.canonicalize_utf8().ok().filter(|real| real.is_file()) else { return Ok(None) };
    if !real.starts_with(root) {
        return Err(Error::input(format!("{path} leads out of the project")));
    } else if real.metadata().is_ok_and(|file| file.len() > LARGEST) {
        return Err(Error::input(format!("{path} is larger than {} MiB", LARGEST >> 20)));
    }
    fs::read(real).map(Some).or_input(|| format!("cannot read {path}"))
}
