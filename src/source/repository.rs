//! A git repository on this machine: finding it, and resolving its revisions.

use std::path::PathBuf;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use gix::discover::upwards;

use super::pin::Pin;
use super::{BlobId, Entry, Error, Kind, existing_folder, path_text};

/// A repository, seen from one of its folders.
#[derive(Clone)]
pub struct Repository {
    git: gix::ThreadSafeRepository,
    /// The top of the work tree, or the git folder of a bare repository.
    root: Utf8PathBuf,
    /// The folder's path below the root; empty for the root itself.
    prefix: Utf8PathBuf,
}

impl Repository {
    /// The repository that holds `folder`, which must be canonical.
    pub fn around(folder: &Utf8Path) -> Result<Option<Self>, Error> {
        let options = upwards::Options { cross_fs: true, ..Default::default() };
        let Ok((found, _)) = gix::discover::upwards_opts(folder.as_std_path(), options) else {
            return Ok(None);
        };
        let (git_folder, work_tree) = found.into_repository_and_work_tree_directories();
        let top = work_tree.as_ref().unwrap_or(&git_folder);
        let root = folder.ancestors().find(|ancestor| ancestor == top).unwrap_or(folder);
        let prefix = folder.strip_prefix(root).unwrap_or(folder).to_owned();
        // The files of a SHA-256 repository can still be read as a plain folder's.
        let is_sha256 = std::fs::read_to_string(git_folder.join("config")).is_ok_and(|config| {
            config.lines().any(|line| line.split_whitespace().eq(["objectformat", "=", "sha256"]))
        });
        if is_sha256 || (work_tree.is_none() && prefix != "") {
            return Ok(None);
        }
        Ok(Some(Self { git: open(&git_folder)?, root: root.to_owned(), prefix }))
    }

    /// The repository that must hold `folder` for `revision` to mean anything.
    pub fn holding(folder: &Utf8Path, revision: &str) -> Result<Self, Error> {
        Self::around(&existing_folder(folder)?)?
            .ok_or_else(|| Error::NoRepository { path: folder.to_owned(), revision: revision.to_owned() })
    }

    pub(super) fn bare(folder: &Utf8Path) -> Result<Self, Error> {
        Ok(Self { git: open(folder.as_std_path())?, root: folder.to_owned(), prefix: Utf8PathBuf::new() })
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    pub fn is_bare(&self) -> bool {
        !self.root.join(".git").exists()
    }

    pub fn is_shallow(&self) -> bool {
        self.handle().is_shallow().unwrap_or(false)
    }

    /// Whether the current branch has no commit yet.
    pub fn is_unborn(&self) -> bool {
        self.handle().head().is_ok_and(|head| head.is_unborn())
    }

    /// The branch that `origin` starts clones on, or else the current one.
    pub fn default_branch(&self) -> Option<String> {
        let git = self.handle();
        [("refs/remotes/origin/HEAD", "refs/remotes/origin/"), ("HEAD", "refs/heads/")].into_iter().find_map(
            |(link, prefix)| {
                let branch = git.find_reference(link).ok()?.target().try_name()?.as_bstr().to_string();
                branch.strip_prefix(prefix).map(str::to_owned)
            },
        )
    }

    /// The branch that is checked out, even before its first commit.
    pub fn branch(&self) -> Option<String> {
        Some(self.handle().head_name().ok()??.shorten().to_string())
    }

    /// This work tree's git folder, and the one that all work trees share. They are usually the same.
    pub fn git_folders(&self) -> (PathBuf, PathBuf) {
        let git = self.handle();
        (git.git_dir().to_owned(), git.common_dir().to_owned())
    }

    /// Each path in the index, with its mode and what is staged there.
    pub fn staged(&self) -> Result<Vec<(String, u32, BlobId)>, Error> {
        let index = self.index()?;
        let entries = index.entries().iter();
        Ok(entries.map(|it| (path_text(it.path(&index)), it.mode.bits(), BlobId::from(&*it.id))).collect())
    }

    fn index(&self) -> Result<gix::index::File, Error> {
        let git = self.handle();
        gix::index::File::at_or_default(git.index_path(), git.object_hash(), true, <_>::default())
            .map_err(|e| self.damaged(e))
    }

    /// The address of `origin`, without credentials.
    pub fn origin(&self) -> Option<String> {
        let url = self.handle().config_snapshot().string("remote.origin.url")?.to_string();
        Some(super::without_credentials(&url))
    }

    /// The last commit that `revision` and `head` share.
    pub fn merge_base(&self, revision: &str, head: &str) -> Result<String, Error> {
        let (one, other) = (self.commit(revision)?, self.commit(head)?);
        match self.handle().merge_base(one, other) {
            Ok(Some(base)) => Ok(base.to_string()),
            _ => Err(Error::NoMergeBase {
                revision: revision.to_owned(),
                head: head.to_owned(),
                remedy: if self.is_shallow() {
                    "this clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0` \
                     (GitHub) or `GIT_DEPTH: 0` (GitLab)"
                } else {
                    "name a revision of the same history"
                },
            }),
        }
    }

    /// The folder's files at a revision.
    pub fn tree(&self, revision: &str) -> Result<super::Tree, Error> {
        self.pin(revision).map(Into::into)
    }

    pub(super) fn pin(&self, revision: &str) -> Result<Pin, Error> {
        let commit = self.commit(revision)?;
        let git = self.handle();
        let mut tree = git
            .find_commit(commit)
            .and_then(|commit| commit.tree_id())
            .map_err(|e| self.damaged(e))?
            .detach();
        if self.prefix != "" {
            let entry = git.find_tree(tree).and_then(|root| root.lookup_entry_by_path(&self.prefix));
            let folder = entry.map_err(|e| self.damaged(e))?.filter(|entry| entry.mode().is_tree());
            tree = folder.map(|entry| entry.object_id()).ok_or_else(|| Error::NoFolderAtRevision {
                folder: self.prefix.to_string(),
                revision: revision.to_owned(),
            })?;
        }
        Ok(Pin::new(self.clone(), commit, tree))
    }

    pub(super) fn commit(&self, revision: &str) -> Result<ObjectId, Error> {
        let git = self.handle();
        let find =
            |name: &str| Some(git.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id);
        // A fresh clone, as CI has, knows other branches only by their remote names.
        find(revision).or_else(|| find(&format!("refs/remotes/origin/{revision}"))).ok_or_else(|| {
            let name = revision.strip_prefix("origin/").unwrap_or(revision);
            Error::UnknownRevision {
                repository: self.root.to_string(),
                revision: revision.to_owned(),
                remedy: if git.common_dir().join("reftable").is_dir() {
                    "names kept in a reftable cannot be read: run `git refs migrate --ref-format=files`"
                        .to_owned()
                } else if self.is_shallow() {
                    "this clone is shallow: run `git fetch --unshallow --tags origin \
                     '+refs/heads/*:refs/remotes/origin/*'`, or check out with `fetch-depth: 0` (GitHub) or \
                     `GIT_DEPTH: 0` (GitLab)"
                        .to_owned()
                } else {
                    format!("check its spelling with `git log --all`, or fetch it: `git fetch origin {name}`")
                },
            }
        })
    }

    /// What the index holds below the folder. Its ids are not used: filters make them differ from the files'.
    pub(super) fn tracked(&self) -> Result<Vec<Entry>, Error> {
        let index = self.index()?;
        let prefix = if self.prefix == "" { String::new() } else { format!("{}/", self.prefix) };
        let below = index.entries().iter().filter_map(|entry| {
            let path = path_text(entry.path(&index).strip_prefix(prefix.as_bytes())?);
            Some(Entry { path, kind: if entry.mode.is_submodule() { Kind::Link } else { Kind::File(None) } })
        });
        Ok(below.collect())
    }

    /// Whether git ignores this folder, or `path` in it, and tracks nothing there.
    pub fn disowns(&self, path: &str) -> bool {
        let whole: Utf8PathBuf = self.prefix.join(path).components().collect();
        let is_tracked = |entry: &Entry| Utf8Path::new(&entry.path).starts_with(path);
        whole != ""
            && self.root.join(&whole).parent().is_none_or(super::walk::has_usable_rules)
            && super::walk::ignore_rules(&self.root, true)
                .matched(&whole, self.root.join(&whole).is_dir())
                .is_ignore()
            && !self.tracked().is_ok_and(|tracked| tracked.iter().any(is_tracked))
    }

    pub(super) fn handle(&self) -> gix::Repository {
        self.git.to_thread_local()
    }

    pub(super) fn damaged(&self, cause: impl ToString) -> Error {
        Error::Damaged { path: self.root.to_string(), cause: cause.to_string() }
    }
}

fn open(git_folder: &std::path::Path) -> Result<gix::ThreadSafeRepository, Error> {
    let options = gix::open::Options::isolated()
        .open_path_as_is(true)
        .config_overrides(["core.useReplaceRefs=false", "core.deltaBaseCacheLimit=16m"]);
    gix::ThreadSafeRepository::open_opts(git_folder, options)
        .map_err(|cause| Error::Damaged { path: git_folder.display().to_string(), cause: cause.to_string() })
}
