//! The scratch git worktree in which a change is made, and the one commit that may come of it.
//!
//! It is read through an index of its own, so nothing that an agent stages, hides or commits there counts.

use std::fs;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::edit::is_within;
use crate::error::{Context, Error, Result};
use crate::source;

/// No hook runs, since it could change a tree after its review. The rest keep the checkout whole and plain.
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
];

/// The most that a reviewer is asked to read, in bytes.
const LONGEST_PATCH: u64 = 1 << 20;

/// The user's repository, by the top of its work tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Git(pub Utf8PathBuf);

#[derive(Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub repository: Git,
    pub folder: Utf8PathBuf,
    /// The commit that the change starts from.
    pub base: String,
    git_folder: Utf8PathBuf,
    index: Utf8PathBuf,
}

/// A worktree that is removed when this is dropped.
pub struct Checkout {
    pub worktree: Worktree,
    _scratch: TempDir,
}

impl Git {
    fn command(&self) -> Command {
        let mut command = source::git();
        command.current_dir(&self.0).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(), arguments)
    }

    /// The commit that a change would start from, if one can be made here.
    pub fn head(&self) -> Result<String> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            let unknown =
                Error::input("git does not know who you are").help("set `user.name` and `user.email`");
            self.run(&["var", role]).map_err(|_| unknown)?;
        }
        let head = self.run(&["rev-parse", "--verify", "HEAD^{commit}"]);
        head.map_err(|_| Error::input("this repository has no commit to start from"))
    }

    pub fn has_edits(&self) -> Result<bool> {
        Ok(!self.run(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// Whether a branch of this name could be made.
    pub fn is_free(&self, branch: &str) -> Result<bool> {
        // Git reads a name such as `@{-1}` as another's.
        if !self.run(&["check-ref-format", "--branch", branch]).is_ok_and(|name| name == branch) {
            return Err(Error::input(format!("`{branch}` cannot name a branch")));
        }
        let taken = self.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        let clashes = |other: &str| {
            Utf8Path::new(other).starts_with(branch) || Utf8Path::new(branch).starts_with(other)
        };
        Ok(!taken.lines().any(clashes))
    }

    /// `name`, with a number after it if that is taken.
    pub fn free_branch(&self, name: &str) -> Result<String> {
        for branch in [name.to_owned()].into_iter().chain((2..100).map(|number| format!("{name}-{number}"))) {
            if self.is_free(&branch)? {
                return Ok(branch);
            }
        }
        Err(Error::input(format!("no branch named like {name} is free")).help("name one with --branch"))
    }

    pub fn check_out(&self, base: &str) -> Result<Checkout> {
        let failure = || "cannot make a folder for the worktree";
        let scratch = TempDir::with_prefix("ousast-quick-").or_failed(failure)?;
        let top =
            Utf8PathBuf::try_from(scratch.path().canonicalize().or_failed(failure)?).or_failed(failure)?;
        // Some tools name a project after its folder.
        let folder = top.join("tree").join(self.0.file_name().unwrap_or("project"));
        self.run(&["worktree", "add", "--quiet", "--detach", folder.as_str(), base])?;
        let git_folder = Git(folder.clone()).run(&["rev-parse", "--absolute-git-dir"])?.into();
        let worktree = Worktree {
            repository: self.clone(),
            folder,
            base: base.into(),
            git_folder,
            index: top.join("index"),
        };
        let checkout = Checkout { worktree, _scratch: scratch };
        fs::copy(checkout.worktree.git_folder.join("index"), &checkout.worktree.index).or_failed(failure)?;
        Ok(checkout)
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        let Worktree { repository, folder, .. } = &self.worktree;
        // Git refuses to remove a worktree that has been damaged, but forgets one that is gone.
        _ = fs::remove_dir_all(folder);
        _ = repository.run(&["worktree", "remove", "--force", "--force", folder.as_str()]);
    }
}

impl Worktree {
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Git(self.folder.clone()).command();
        command
            .env("GIT_DIR", &self.git_folder)
            .env("GIT_WORK_TREE", &self.folder)
            .env("GIT_INDEX_FILE", &self.index);
        output(command, arguments)
    }

    /// The id of the tree that the files make now, less the new ones that git ignores.
    pub fn tree(&self) -> Result<String> {
        self.run(&["add", "--all"])?;
        self.run(&["write-tree"])
    }

    /// Leaves exactly the files of `tree`, staged on top of the base.
    pub fn reset(&self, tree: &str) -> Result<()> {
        self.run(&["update-ref", "--no-deref", "HEAD", &self.base])?;
        self.run(&["read-tree", "--reset", "-u", tree])?;
        self.run(&["clean", "-ffdxq"])?;
        fs::copy(&self.index, self.git_folder.join("index"))
            .map(drop)
            .or_failed(|| "cannot reset the worktree")
    }

    /// Puts a file in the place of whatever is at `path`.
    pub fn overlay(
        &self,
        path: &Utf8Path,
        make: impl FnOnce(&Utf8Path) -> std::io::Result<()>,
    ) -> Result<()> {
        let (file, parent) = (self.folder.join(path), path.parent().unwrap_or(path));
        if !is_within(&self.folder, parent) {
            return Err(Error::failed(format!("the change puts a link in the way of {path}")));
        }
        _ = fs::remove_file(&file);
        fs::create_dir_all(self.folder.join(parent))
            .and_then(|()| make(&file))
            .or_failed(|| format!("cannot write {file}"))
    }

    /// The files of `tree` that are no longer as it has them.
    pub fn edited_since(&self, tree: &str) -> Result<Vec<String>> {
        self.run(&["add", "--update"])?;
        self.differing(tree, &self.run(&["write-tree"])?)
    }

    pub fn differing(&self, tree: &str, other: &str) -> Result<Vec<String>> {
        let names = self.run(&["diff-tree", "-r", "-z", "--name-only", tree, other])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    /// All that `tree` changes. No attribute can keep a file's text out of it.
    pub fn patch(&self, tree: &str) -> Result<String> {
        let file = self.index.with_file_name("patch");
        self.run(&["diff-tree", "-p", "-M", "--text", &format!("--output={file}"), &self.base, tree])?;
        if file.metadata().is_ok_and(|patch| patch.len() > LONGEST_PATCH) {
            return Err(Error::failed(format!(
                "the change is over {} MiB, too much to review",
                LONGEST_PATCH >> 20
            )));
        }
        Ok(String::from_utf8_lossy(&fs::read(&file).or_failed(|| format!("cannot read {file}"))?).into())
    }

    /// Commits `tree` on the base, as a branch that must be new, and gives the commit's id.
    pub fn commit(&self, tree: &str, message: &str, branch: &str) -> Result<String> {
        let git = &self.repository;
        let signs = git.run(&["config", "--type=bool", "--default=false", "commit.gpgSign"])? == "true";
        let signing = if signs { "--gpg-sign" } else { "--no-gpg-sign" };
        let commit = git.run(&["commit-tree", signing, "-p", &self.base, "-m", message, tree])?;
        git.run(&["update-ref", "-m", "ousast quick", &format!("refs/heads/{branch}"), &commit, ""])?;
        Ok(commit)
    }
}

fn output(mut command: Command, arguments: &[&str]) -> Result<String> {
    let output = command.args(arguments).stdin(Stdio::null()).output().map_err(source::Error::NoGit)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::failed(format!("`git {}` failed: {}", arguments[0], said.trim())));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}
