//! The names under which a case is remembered and guarded: its repository, and a revision's pin.

use crate::case::Case;
use crate::digest::Digest;
use crate::error::Result;
use crate::memory::repo::canonical;
use crate::scope::{Revision, normalise};
use crate::source::{Repository, is_url};

pub struct Origin {
    pub repo: String,
    /// The case is a folder of files, and not a git repository. It may lie inside one.
    is_plain: bool,
}

impl Origin {
    pub fn of(case: &Case) -> Self {
        let folder = case.base.join(&case.repo);
        if is_url(&case.repo) && !folder.exists() {
            return Self { repo: canonical(&case.repo), is_plain: false };
        }
        let real = folder.canonicalize_utf8().unwrap_or_else(|_| folder.clone());
        let repository = Repository::around(&real).ok().flatten();
        let Some(repository) =
            repository.filter(|it| case.pin.is_some() || it.is_bare() || it.root() == real)
        else {
            return Self { repo: canonical(&case.id), is_plain: true };
        };
        // With no address, the path names it: two cases of one repository must not pass for two repositories.
        let path = folder
            .strip_prefix(&case.base)
            .map_or_else(|_| folder.to_string(), |below| normalise(below.as_str()));
        let path = Some(path).filter(|path| path.contains(|c| c != '.' && c != '/'));
        let name = repository.origin().filter(|url| is_url(url)).or(path);
        Self { repo: canonical(name.as_deref().unwrap_or(&case.id)), is_plain: false }
    }

    /// A revision's commit, or the hash of its content, and whether it has edits that git lacks.
    pub fn pin(&self, revision: &Revision) -> Result<(String, bool)> {
        let commit = revision.commit();
        let is_edited = commit.is_none() && revision.tree().repository().is_some();
        let pin = match commit.filter(|_| !self.is_plain) {
            Some(commit) => commit,
            None => format!("{:.40}", Digest::of(revision.files()?)),
        };
        Ok((pin, is_edited))
    }
}
