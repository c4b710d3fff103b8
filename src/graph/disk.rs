//! The folders that expansion lists. It remembers each, because the graph holds only while they do.

use std::os::unix::fs::MetadataExt;
use std::rc::Rc;
use std::{fs, io};

use bumpalo::Bump;
use camino::Utf8Path;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Graph;
use super::fault::{Checked, Fault};
use super::paths::{self, Glob};
use crate::digest::Digest;

/// Folders that no glob enters.
const PRIVATE: &[&str] = &[".git", ".ousast"];

/// The sorted names in a folder, each with whether it leads to a folder.
pub struct Listing(Option<Vec<(String, bool)>>);

impl Listing {
    pub fn of(folder: &Utf8Path) -> io::Result<Self> {
        let entries = match fs::read_dir(folder) {
            Err(error) if is_absence(&error) => return Ok(Self(None)),
            entries => entries?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let entry = entry?;
            let kind = entry.file_type()?;
            let name =
                entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
            if !PRIVATE.contains(&name.as_str()) {
                names.push((name, kind.is_dir() || (kind.is_symlink() && entry.path().is_dir())));
            }
        }
        names.sort_unstable();
        Ok(Self(Some(names)))
    }

    /// It leaves out the graph's outputs, so that building them does not make the graph stale.
    pub fn digest(&self, folder: &str, graph: &Graph) -> Digest {
        let sources =
            self.0.iter().flatten().filter(|(name, _)| graph.output(&paths::join(folder, name)).is_none());
        Digest::of(&Vec::from_iter(sources))
    }
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// What a walk found.
#[derive(Default)]
pub struct Found<'a> {
    pub files: Vec<&'a str>,
    pub empty_folders: Vec<&'a str>,
}

pub struct Disk<'a> {
    pub root: &'a Utf8Path,
    arena: &'a Bump,
    /// The cache may be inside the project, and is no part of it.
    cache: Option<&'a str>,
    listings: IndexMap<String, Rc<Listing>>,
    globs: FxHashMap<&'a str, Rc<Glob>>,
}

impl<'a> Disk<'a> {
    pub fn new(root: &'a Utf8Path, cache: &'a Utf8Path, arena: &'a Bump) -> Self {
        let cache = cache.strip_prefix(root).ok().map(Utf8Path::as_str);
        Self { root, arena, cache, listings: IndexMap::new(), globs: FxHashMap::default() }
    }

    pub fn glob(&mut self, glob: &'a str) -> Checked<Rc<Glob>> {
        if !self.globs.contains_key(glob) {
            self.globs.insert(glob, Rc::new(Glob::new(glob)?));
        }
        Ok(self.globs[glob].clone())
    }

    pub fn listed(&self) -> impl Iterator<Item = (&str, &Listing)> {
        self.listings.iter().map(|(folder, listing)| (folder.as_str(), &**listing))
    }

    /// The matches of a glob, in order. `skip` names the files and folders to pass over.
    pub fn find(&mut self, glob: &Glob, skip: &dyn Fn(&str) -> bool) -> Checked<Found<'a>> {
        let mut found = Found::default();
        self.walk(&glob.folder, glob.depth, glob, skip, &mut Vec::new(), &mut found)?;
        match found.files.iter().find(|path| path.contains('\u{fffd}') && !self.root.join(path).exists()) {
            Some(path) => {
                Err(Fault::new(format!("the name of {path} is not UTF-8")).help("rename it, or leave it out"))
            }
            None => Ok(found),
        }
    }

    fn walk(
        &mut self,
        folder: &str,
        depth: usize,
        glob: &Glob,
        skip: &dyn Fn(&str) -> bool,
        above: &mut Vec<(u64, u64)>,
        found: &mut Found<'a>,
    ) -> Checked<()> {
        let listing = self.list(folder)?;
        let Some(names) = &listing.0 else { return Ok(()) };
        // A link may lead back to a folder that is being walked.
        let identity =
            self.root.join(folder).metadata().map_or((0, 0), |folder| (folder.dev(), folder.ino()));
        if above.contains(&identity) {
            return Ok(());
        }
        if names.is_empty() {
            found.empty_folders.push(self.arena.alloc_str(folder));
        }
        above.push(identity);
        let start = paths::below(&glob.prefix, folder).unwrap_or_default();
        let names = &names[names.partition_point(|(name, _)| name.as_str() < start)..];
        for (name, is_folder) in names.iter().take_while(|(name, _)| name.starts_with(start)) {
            let path = paths::join(folder, name);
            if *is_folder && depth > 1 && Some(path.as_str()) != self.cache && !skip(&path) {
                self.walk(&path, depth - 1, glob, skip, above, found)?;
            } else if !is_folder && glob.matches(&path) && !skip(&path) {
                found.files.push(self.arena.alloc_str(&path));
            }
        }
        above.pop();
        Ok(())
    }

    fn list(&mut self, folder: &str) -> Checked<Rc<Listing>> {
        if !self.listings.contains_key(folder) {
            let listing = Listing::of(&self.root.join(folder));
            let listing = listing.map_err(|error| Fault::new(format!("cannot list {folder}: {error}")))?;
            self.listings.insert(folder.to_owned(), Rc::new(listing));
        }
        Ok(self.listings[folder].clone())
    }
}
