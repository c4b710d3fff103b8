//! Decides by path which files of a tree are analysed, and why each other source file is not.

mod conventions;

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Serialize;

use self::conventions::Conventions;
use crate::digest::Digest;
use crate::finding::{SkipReason, Skipped};
use crate::language::{Syntax, is_manifest};
use crate::source::{self, Entry, File, Kind, ReadError, Tree};

/// What the user said about which files count.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scope {
    exclude: Vec<String>,
    #[serde(skip)]
    excluded: GlobSet,
    include_all: bool,
    focus: String,
}

impl Scope {
    /// `focus` is the file or folder to report on. Having been named, it is no test or vendored folder.
    pub fn new(exclude: &[String], include_all: bool, focus: &str) -> Result<Self, globset::Error> {
        let mut excluded = GlobSetBuilder::new();
        for pattern in exclude {
            let path = normalise(pattern);
            // As in `.gitignore`, a lone name matches at any depth.
            let anywhere = if path.contains('/') || pattern.starts_with('/') { "" } else { "**/" };
            for below in ["", "/**"] {
                excluded.add(
                    GlobBuilder::new(&[anywhere, &path, below].concat()).literal_separator(true).build()?,
                );
            }
        }
        Ok(Self {
            exclude: exclude.to_vec(),
            excluded: excluded.build()?,
            include_all,
            focus: normalise(focus),
        })
    }

    fn select(&self, tree: &Tree) -> Result<Selection, source::Error> {
        let entries = tree.list()?;
        let conventions = Conventions::new(&entries);
        let mut selection = Selection::default();
        let mut wanted = Vec::new();
        for entry in &entries {
            let path = entry.path.as_str();
            let is_source = Syntax::of_path(path).is_some();
            let is_input = is_source || is_manifest(path) || conventions::may_be_script(path);
            let obstacle = match entry.kind {
                Kind::Unreadable => Some(SkipReason::Unreadable),
                Kind::Link if is_source || !conventions::name(path).contains('.') => Some(SkipReason::Link),
                Kind::File(_) if is_input => None,
                Kind::File(_) if conventions::lacks_front_end(path) => Some(SkipReason::NoFrontEnd),
                Kind::File(_) | Kind::Link => continue,
            };
            match self.reason_to_skip(path, &conventions).or(obstacle) {
                None => wanted.push(entry),
                Some(reason) if is_source || obstacle.is_some() => selection.skip(entry, reason),
                Some(_) => {}
            }
        }
        for (entry, id) in wanted.iter().zip(tree.identify(&wanted)) {
            match id {
                Some(id) => selection.add(File { path: entry.path.clone(), id }),
                None => selection.skip(entry, SkipReason::Unreadable),
            }
        }
        selection.skipped.sort();
        Ok(selection)
    }

    fn reason_to_skip(&self, path: &str, conventions: &Conventions) -> Option<SkipReason> {
        if self.excluded.is_match(path) {
            return Some(SkipReason::Excluded);
        }
        let named = if is_within(path, &self.focus) { self.focus.len() } else { 0 };
        if self.include_all { None } else { conventions.judge(path, named) }
    }
}

/// One spelling for `./a//b/` and `a/b`; empty for the root.
pub fn normalise(path: &str) -> String {
    itertools::join(path.split('/').filter(|part| !matches!(*part, "" | ".")), "/")
}

/// Whether `path` is `folder` or lies below it. Both are normalised.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| folder.is_empty() || rest.is_empty() || rest.starts_with('/'))
}

/// The files of a tree that matter to the analysis. Each list is sorted by path.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Selection {
    /// Those for which [`Syntax::of_path`] answers.
    pub sources: Vec<File>,
    pub manifests: Vec<File>,
    /// Files with no extension where programs are kept. Only a `#!` line can tell whether they are source.
    pub scripts: Vec<File>,
    pub skipped: Vec<Skipped>,
}

impl Selection {
    /// The source file or script at a path.
    pub fn file(&self, path: &str) -> Option<&File> {
        [&self.sources, &self.scripts].into_iter().find_map(|files| {
            files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &files[index])
        })
    }

    fn add(&mut self, file: File) {
        if is_manifest(&file.path) {
            self.manifests.push(file.clone());
        }
        if Syntax::of_path(&file.path).is_some() {
            self.sources.push(file);
        } else if conventions::may_be_script(&file.path) {
            self.scripts.push(file);
        }
    }

    fn skip(&mut self, entry: &Entry, reason: SkipReason) {
        self.skipped.push(Skipped { path: entry.path.clone(), reason });
    }
}

/// A tree seen through a scope: what the loop analyses.
pub struct Revision {
    tree: Tree,
    scope: Scope,
    selection: OnceLock<Selection>,
}

impl Revision {
    pub fn new(tree: Tree, scope: Scope) -> Self {
        Self { tree, scope, selection: OnceLock::new() }
    }

    /// Changes whenever the selection may have. A pin is not listed for this.
    pub fn identity(&self) -> Result<Digest, source::Error> {
        Ok(match self.tree.id() {
            Some(tree) => Digest::of(&(tree, &self.scope)),
            None => Digest::of(self.files()?),
        })
    }

    /// Listed once, so that all targets of a build see the same files.
    pub fn files(&self) -> Result<&Selection, source::Error> {
        if let Some(selection) = self.selection.get() {
            return Ok(selection);
        }
        let selection = self.scope.select(&self.tree)?;
        Ok(self.selection.get_or_init(|| selection))
    }

    /// A file's bytes, checked against its id, unless there are more than `limit`.
    pub fn read(&self, file: &File, limit: u64) -> Result<Vec<u8>, ReadError> {
        self.tree.read(file, limit)
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The commit that holds exactly these files: a pin's own, or `HEAD` for a folder with no edit to them.
    pub fn commit(&self) -> Option<String> {
        self.tree.commit().or_else(|| {
            let head = self.tree.repository()?.tree("HEAD").ok()?;
            let (committed, now) = (self.scope.select(&head).ok()?, self.files().ok()?);
            let same = (&committed.sources, &committed.manifests, &committed.scripts)
                == (&now.sources, &now.manifests, &now.scripts);
            head.commit().filter(|_| same)
        })
    }
}
