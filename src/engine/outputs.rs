//! Making way for a node's outputs without losing anything of the user's, and bringing them back from the cache.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::content::{self, Item, Kind, Tag};
use crate::cache::Cache;
use crate::error::{Context, Error, Result};
use crate::graph::paths;

/// Where things wait while the step that they were in the way of runs.
const WAITING: &str = ".ousast/aside/waiting";

/// The folders that outputs go into.
pub struct Site<'a> {
    root: &'a Utf8Path,
    /// Where what was in the way stays for good.
    kept: String,
    /// Parent folders that are known not to lead out of the root.
    checked: Mutex<FxHashSet<String>>,
}

impl<'a> Site<'a> {
    pub fn new(root: &'a Utf8Path, run: &str) -> Self {
        Self { root, kept: format!(".ousast/aside/{run}"), checked: Mutex::default() }
    }

    /// Keeps for good what a killed build had set aside, and says where.
    pub fn recover(&self) -> Result<Option<String>> {
        let waiting =
            content::walk(self.root, WAITING, false).or_failed(|| format!("cannot read {WAITING}"))?;
        if waiting.iter().all(|entry| entry.kind() == Kind::Folder) {
            return Ok(None);
        }
        let kept = format!("{}-recovered", self.kept);
        self.shift(WAITING, &kept)?;
        Ok(Some(format!(
            "a build was killed after it moved files out of an output's way; they are in {kept}"
        )))
    }

    /// Makes an output's parent folders.
    pub fn prepare(&self, output: &str) -> Result<()> {
        let parent = paths::parent(output);
        let full = self.root.join(parent);
        if !self.checked.lock().unwrap().contains(parent) && !output.starts_with(".ousast/") {
            let leads_out = |path: &&str| {
                self.root.join(path).canonicalize_utf8().is_ok_and(|real| !real.starts_with(self.root))
            };
            if let Some(link) = paths::ancestors(parent).filter(leads_out).last() {
                let error = Error::input(format!(
                    "{link} is a link that leads out of the root, so {output} cannot be written"
                ));
                return Err(
                    error.help("outputs stay below the root: replace the link with a folder, or set `root`")
                );
            }
            self.checked.lock().unwrap().insert(parent.to_owned());
        }
        if full.is_dir() {
            Ok(())
        } else {
            fs::create_dir_all(&full).or_failed(|| format!("cannot make the folder {parent}"))
        }
    }

    /// Empties an output's path. What the build wrote there, by `written`, is removed, and all else set aside.
    pub fn clear(
        &self,
        output: &str,
        written: &FxHashMap<String, Tag>,
        aside: &mut Vec<String>,
    ) -> Result<()> {
        let failure = || format!("cannot clear the output {output}");
        let entries = content::walk(self.root, output, false).or_failed(failure)?;
        let is_ours = |entry: &content::Entry| {
            let is_same = |tag: &Tag| {
                content::content(self.root, std::slice::from_ref(entry)).is_ok_and(|now| now.tag() == *tag)
            };
            written.get(&entry.path).is_some_and(|tag| entry.kind() == Kind::Folder || is_same(tag))
        };
        let mut moved = FxHashSet::default();
        for entry in entries.iter().filter(|entry| !is_ours(entry)) {
            if !paths::ancestors(&entry.path).any(|folder| moved.contains(folder)) {
                moved.insert(entry.path.as_str());
                self.shift(&entry.path, &format!("{WAITING}/{}", entry.path))?;
                aside.push(entry.path.clone());
            }
        }
        self.remove(output)
    }

    pub fn remove(&self, output: &str) -> Result<()> {
        content::remove(&self.root.join(output)).or_failed(|| format!("cannot remove {output}"))
    }

    /// After a failure, returns what was set aside.
    pub fn put_back(&self, aside: &[String]) -> Result<()> {
        aside.iter().try_for_each(|path| self.shift(&format!("{WAITING}/{path}"), path))
    }

    /// After a success, keeps what was set aside unless the same came back. Gives a sentence on each that is kept.
    pub fn keep(&self, aside: &[String]) -> Result<Vec<String>> {
        let content = |path: &str| content::content(self.root, &content::walk(self.root, path, false)?);
        let mut sentences = Vec::new();
        for path in aside {
            let (waiting, kept) = (format!("{WAITING}/{path}"), format!("{}/{path}", self.kept));
            if content(&waiting).ok().is_some_and(|old| content(path).is_ok_and(|new| old == new)) {
                self.remove(&waiting)?;
            } else {
                self.shift(&waiting, &kept)?;
                sentences.push(format!("{path} was not as a build left it, and was moved to {kept}"));
            }
        }
        Ok(sentences)
    }

    /// Removes the folders that setting aside left empty.
    pub fn tidy(&self) {
        for entry in content::walk(self.root, WAITING, false).unwrap_or_default().iter().rev() {
            _ = fs::remove_dir(self.root.join(&entry.path));
        }
    }

    fn shift(&self, from: &str, to: &str) -> Result<()> {
        let moved = fs::create_dir_all(self.root.join(paths::parent(to)))
            .and_then(|()| fs::rename(self.root.join(from), self.root.join(to)));
        moved.or_failed(|| format!("cannot move {from} to {to}"))
    }

    /// Writes a result's items into cleared paths, and says whether the cache still had them all.
    pub fn restore(&self, items: &[Item], cache: &Cache) -> Result<bool> {
        for item in items {
            if !restore(self.root.join(&item.path), item, cache)
                .or_failed(|| format!("cannot restore {}", item.path))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn restore(path: Utf8PathBuf, Item { content, mode, .. }: &Item, cache: &Cache) -> io::Result<bool> {
    match content.kind() {
        Kind::Folder => std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), mode | 0o700)
            .create(path)
            .map(|()| true),
        Kind::Link => match cache
            .blob(content.digest(), content.size())
            .and_then(|target| String::from_utf8(target).ok())
        {
            Some(target) => std::os::unix::fs::symlink(target, path).map(|()| true),
            None => Ok(false),
        },
        _ => {
            let mut file = File::options().write(true).create_new(true).mode(*mode).open(path)?;
            // The usual umask takes these bits away.
            if mode & 0o022 != 0 {
                file.set_permissions(Permissions::from_mode(*mode))?;
            }
            cache.copy_blob(content.digest(), content.size(), &mut file)
        }
    }
}

pub fn remove_empty_parents(root: &Utf8Path, path: &str) {
    _ = paths::ancestors(path).skip(1).try_for_each(|folder| fs::remove_dir(root.join(folder)));
}
