//! Runs a command in a copy of its declared inputs, barred from the real project and from writing elsewhere.
//!
//! Landlock grants the right to create files only by the folder. A copy is what lets a command write beside its
//! outputs, as linkers do, while only the outputs reach the project.

use std::os::unix::fs::symlink;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashSet;

use super::content::{self, Entry, Kind, Stamp};
use super::platform;
use crate::error::{Context, Error, Result};
use crate::graph::paths;

pub struct Stage<'a> {
    root: &'a Utf8Path,
    /// The command's stand-in for the root. It has the root's depth, so that `..` works in it.
    pub folder: Utf8PathBuf,
    /// The command's `TMPDIR`.
    pub scratch: Utf8PathBuf,
    /// Paths in the real project that it may read.
    readable: Vec<Utf8PathBuf>,
    before: Vec<Entry>,
    home: tempfile::TempDir,
}

impl<'a> Stage<'a> {
    /// With `all_sources` the rest of the project is there too, to be read only.
    pub fn new(
        root: &'a Utf8Path,
        inputs: &[String],
        outputs: &[&str],
        all_sources: bool,
    ) -> io::Result<Self> {
        // Beside the outputs, so that they can be moved into place.
        let stages = root.join(".ousast/sandbox");
        fs::create_dir_all(&stages)?;
        let home = tempfile::tempdir_in(stages)?;
        let base = Utf8PathBuf::try_from(home.path().to_owned()).map_err(io::Error::other)?;
        let (folder, scratch) = (base.join(format!("files{root}")), base.join("tmp"));
        let mut folders: FxHashSet<_> =
            outputs.iter().map(|output| paths::parent(output).to_owned()).collect();
        [&scratch, &folder].into_iter().try_for_each(fs::create_dir_all)?;
        folders.iter().try_for_each(|parent| fs::create_dir_all(folder.join(parent)))?;

        for input in inputs.iter().filter(|input| !input.starts_with('/')) {
            folders.insert(paths::parent(input).to_owned());
            fs::create_dir_all(folder.join(paths::parent(input)))?;
            for entry in content::walk(root, input, true)? {
                let (from, to) = (root.join(&entry.path), folder.join(&entry.path));
                match entry.kind() {
                    _ if to.symlink_metadata().is_ok() => {}
                    Kind::Folder => fs::create_dir(to)?,
                    Kind::Link => symlink(from.read_link()?, to)?,
                    _ => drop(fs::copy(from, to)?),
                }
            }
        }
        let mut readable: Vec<_> = inputs.iter().map(|input| root.join(input)).collect();
        if all_sources {
            readable.push(root.to_owned());
            let open: FxHashSet<_> =
                folders.iter().flat_map(|folder| paths::ancestors(folder)).chain(["."]).collect();
            for (parent, entry) in open
                .into_iter()
                .flat_map(|parent| entries(&root.join(parent)).map(move |entry| (parent, entry)))
            {
                let path = paths::join(parent, entry.file_name().unwrap_or_default());
                if !outputs.contains(&path.as_str()) && folder.join(&path).symlink_metadata().is_err() {
                    symlink(entry, folder.join(path))?;
                }
            }
        }
        let before = content::walk(&folder, ".", false)?;
        Ok(Self { root, folder, scratch, readable, before, home })
    }

    /// Binds the calling thread, and so the processes that it starts.
    pub fn confine(&self) -> io::Result<()> {
        // A rule covers all below its path, so "all but the project" is each neighbour of each folder above it.
        let neighbours = self.root.ancestors().skip(1).flat_map(entries);
        let outside = neighbours.filter(|path| !self.root.starts_with(path) && !path.is_symlink());
        let home = Utf8Path::from_path(self.home.path()).expect("it lies below the root");
        platform::confine(outside.chain(self.readable.iter().cloned()), home)
    }

    /// Moves the outputs into the project, unless the command also wrote something else.
    pub fn deliver(self, outputs: &[&str]) -> Result<()> {
        let after = content::walk(&self.folder, ".", false).or_failed(|| "cannot read the sandbox")?;
        let now = std::time::SystemTime::now();
        let files = |entries: &[Entry]| {
            let is_output = |path: &str| paths::ancestors(path).any(|path| outputs.contains(&path));
            let files =
                entries.iter().filter(|entry| entry.kind() != Kind::Folder && !is_output(&entry.path));
            files
                .map(|entry| (entry.path.clone(), Stamp::of(&entry.stat, now)))
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        let (before, after) = (files(&self.before), files(&after));
        let is_untouched =
            |path: &String| before.get(path).zip(after.get(path)).is_some_and(|(a, b)| a.same_as(*b));
        if let Some(path) = before.keys().chain(after.keys()).find(|path| !is_untouched(path)) {
            let error = Error::failed(format!("it wrote {path}, which is not one of its outputs"));
            return Err(error.help("add it to `outputs`, or write it in $TMPDIR"));
        }
        for output in outputs.iter().filter(|output| self.folder.join(output).symlink_metadata().is_ok()) {
            fs::rename(self.folder.join(output), self.root.join(output))
                .or_failed(|| format!("cannot move {output} out of the sandbox"))?;
        }
        Ok(())
    }
}

/// Refuses `--sandbox` where it would not hold, and clears away the stages of killed builds.
pub fn check(root: &Utf8Path) -> Result<()> {
    content::remove(&root.join(".ousast/sandbox")).or_failed(|| "cannot clear the sandbox")?;
    let stage = Stage::new(root, &[], &[], false).or_failed(|| "cannot set up the sandbox")?;
    std::thread::scope(|scope| scope.spawn(|| stage.confine()).join().unwrap())
        .or_input(|| "--sandbox cannot be used")
}

fn entries(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path())
}
