//! Fetches pins with the `git` command, so that the user's credentials and `url.insteadOf` apply.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use itertools::Itertools;

use super::pin::Pin;
use super::{Error, Repository, Store};
use crate::digest::Digest;

/// Whether `repo` is an address for git, as `scheme://…` or `user@host:path`, and not a folder.
pub fn is_url(repo: &str) -> bool {
    repo.split_once(':').is_some_and(|(before, _)| !before.is_empty() && !before.contains('/'))
}

/// A URL as it may be shown and recorded.
pub fn without_credentials(url: &str) -> String {
    match credentials(url) {
        Some(secret) => url.replacen(&format!("{secret}@"), "", 1),
        None => url.to_owned(),
    }
}

fn credentials(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0)
}

/// A URL, and the bare repository in the cache that holds what was fetched from it.
#[derive(Clone)]
pub struct Remote {
    url: String,
    mirror: Utf8PathBuf,
    read_only: bool,
}

/// The `git` program, without the variables that inside a hook name the user's own repository.
pub fn git() -> Command {
    let mut command = Command::new("git");
    // What `git rev-parse --local-env-vars` lists, less the user's settings, and what a server's hooks also get.
    let names = "DIR WORK_TREE IMPLICIT_WORK_TREE INDEX_FILE OBJECT_DIRECTORY ALTERNATE_OBJECT_DIRECTORIES COMMON_DIR \
                 GRAFT_FILE SHALLOW_FILE REPLACE_REF_BASE PREFIX NAMESPACE QUARANTINE_PATH";
    for variable in names.split(' ').map(|name| format!("GIT_{name}")) {
        command.env_remove(variable);
    }
    command
}

impl Remote {
    pub fn new(url: &str, store: &Store) -> Self {
        let name = format!("{:.24}.git", Digest::of(&without_credentials(url)));
        Self { url: url.to_owned(), mirror: store.folder.join(name), read_only: store.read_only }
    }

    pub fn pin(&self, revision: &str) -> Result<Pin, Error> {
        let id = match ObjectId::from_hex(revision.as_bytes()) {
            Ok(id) => Some(id),
            Err(_) => self.look_up(revision)?,
        };
        let name = id.map_or_else(|| revision.to_owned(), |id| id.to_string());
        let marker = self.mirror.join("read-in-place");
        let known = || {
            id.and_then(|id| self.fetched(id)).or_else(|| marker.exists().then(|| self.in_place(&name))?)
        };
        if let Some(pin) = known() {
            return Ok(pin);
        }
        let _lock = self.lock(revision)?;
        if let Some(pin) = known() {
            return Ok(pin);
        }
        if let Some(pin) = id.map_or(Ok(None), |id| self.fetch_commit(id))? {
            return Ok(pin);
        }
        if let Some(pin) = self.in_place(&name) {
            // Without the marker the next build only tries to fetch again.
            let _ = fs::write(&marker, "");
            return Ok(pin);
        }
        self.fetch_history()?;
        let pin = Repository::bare(&self.mirror)?.pin(&name).map_err(|_| self.unknown(revision))?;
        self.git(&[
            "update-ref",
            &format!("refs/pins/{name}", name = id.unwrap_or(pin.commit)),
            &pin.commit.to_string(),
        ])?;
        Ok(pin.fetched_from(self.clone()))
    }

    /// Replaces a damaged mirror.
    pub fn refetch(&self, commit: ObjectId) -> Result<Repository, Error> {
        let _lock = self.lock(&commit.to_string())?;
        self.discard();
        if self.fetch_commit(commit)?.is_none() {
            self.fetch_history()?;
        }
        Repository::bare(&self.mirror)
    }

    /// A ref is written only after all its objects have arrived, so an interrupted fetch does not count.
    fn fetched(&self, id: ObjectId) -> Option<Pin> {
        let pin = Repository::bare(&self.mirror).ok()?.pin(&format!("refs/pins/{id}")).ok()?;
        Some(pin.fetched_from(self.clone()))
    }

    /// A repository on this machine that git cannot fetch from, as one that lacks some large blobs, can be read.
    fn in_place(&self, revision: &str) -> Option<Pin> {
        let address = self.git(&["ls-remote", "--get-url", "--", &self.url]).ok()?;
        let path = Utf8Path::new(address.trim_end().trim_start_matches("file://"));
        let folder = Some(path).filter(|path| path.is_absolute())?.canonicalize_utf8().ok()?;
        Repository::around(&folder).ok()?.filter(|repository| repository.root() == folder)?.pin(revision).ok()
    }

    /// What a tag or branch names now. None for what only the whole history can resolve, as a short id.
    fn look_up(&self, name: &str) -> Result<Option<ObjectId>, Error> {
        let refs = self.git(&["ls-remote", "--", &self.url, name, &format!("{name}^{{}}")])?;
        let find = |wanted: &String| {
            let (id, _) =
                refs.lines().filter_map(|line| line.split_once('\t')).find(|(_, name)| name == wanted)?;
            ObjectId::from_hex(id.as_bytes()).ok()
        };
        let tag = format!("refs/tags/{name}");
        let id =
            [name.to_owned(), format!("{tag}^{{}}"), tag, format!("refs/heads/{name}")].iter().find_map(find);
        let needs_history = name.contains(['~', '^']) || gix::hash::Prefix::from_hex(name).is_ok();
        if id.is_some() || needs_history { Ok(id) } else { Err(self.unknown(name)) }
    }

    /// One commit without its history. None if the server answers, and will not give that.
    fn fetch_commit(&self, id: ObjectId) -> Result<Option<Pin>, Error> {
        match self.fetch("--depth=1", &[&format!("+{id}:refs/pins/{id}")]) {
            Err(Error::Unreachable { .. }) => self.ping().map(|()| None),
            fetched => fetched.map(|()| self.fetched(id)),
        }
    }

    fn ping(&self) -> Result<(), Error> {
        self.git(&["ls-remote", "--", &self.url, "HEAD"]).map(drop)
    }

    fn fetch_history(&self) -> Result<(), Error> {
        // `HEAD~1` is to mean the server's.
        let everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/head"];
        let fetch = || self.fetch("--depth=2147483647", &everything);
        match fetch() {
            // If the server answers, the fault is the mirror's.
            Err(Error::Unreachable { .. }) => {
                self.ping()?;
                self.discard();
                fetch()?;
            }
            fetched => fetched?,
        }
        self.git(&["symbolic-ref", "HEAD", "refs/head"]).map(drop)
    }

    fn fetch(&self, depth: &str, refspecs: &[&str]) -> Result<(), Error> {
        if !self.mirror.join("HEAD").exists() {
            self.git(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"])?;
        }
        let options = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", depth];
        self.git(&[&options[..], &["--", &self.url], refspecs].concat()).map(drop)
    }

    /// Builds in other folders share the cache. The lock goes with the process, however that ends.
    fn lock(&self, revision: &str) -> Result<fs::File, Error> {
        if self.read_only {
            return Err(Error::NotFetched {
                url: without_credentials(&self.url),
                revision: revision.to_owned(),
            });
        }
        let path = self.mirror.with_extension("lock");
        let lock = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::File::create(&path));
        lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|cause| Error::Store { path, cause })
    }

    fn discard(&self) {
        // What cannot be removed makes the next step fail, with git's own account of it.
        let _ = fs::remove_dir_all(&self.mirror);
    }

    fn git(&self, arguments: &[&str]) -> Result<String, Error> {
        let output = git()
            .env("GIT_DIR", &self.mirror)
            .env("GIT_DEFAULT_REF_FORMAT", "files")
            .env("GIT_TERMINAL_PROMPT", "0")
            .args(["-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never"])
            .args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"])
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .map_err(Error::NoGit)?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        if output.status.signal() == Some(libc::SIGINT) {
            return Err(Error::Interrupted);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let mut cause = said.lines().take(2).map(|line| line.trim_start_matches("fatal: ").trim()).join(" ");
        if let Some(secret) = credentials(&self.url) {
            cause = cause.replace(&format!("{secret}@"), "");
        }
        Err(Error::Unreachable { url: without_credentials(&self.url), cause })
    }

    fn unknown(&self, revision: &str) -> Error {
        let repository = without_credentials(&self.url);
        let remedy =
            format!("`git ls-remote {repository}` lists its tags and branches; a commit must be pushed");
        Error::UnknownRevision { repository, revision: revision.to_owned(), remedy }
    }
}
