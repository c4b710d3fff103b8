//! What it takes to run a command, here or on another machine.

use std::ffi::OsString;
use std::fmt::Display;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use super::content::{Entry, Kind, Stamp};
use crate::cache::LARGEST_INLINE;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};

/// Linux refuses a longer single argument.
pub const LONGEST_ARGUMENT: usize = 120_000;

/// Of a longer output, not all is kept.
pub const LONGEST_LOG: usize = 64 << 20;

/// A worker's `PATH`, unless a target sets one. This machine's would mean nothing there.
const WORKERS_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub trait Executor: Sync {
    /// Runs a job to its end, and leaves its outputs in its folder. A command that fails is no `Err`.
    fn run(&self, job: &Job) -> Result<Ended>;
}

/// An executor on other machines. It sees only a job's inputs, and hands back only its outputs.
pub trait Remote: Executor + Display {
    /// Changes whenever the kind of worker does.
    fn platform(&self) -> Digest;

    /// Whether a job has found the server unusable, so that all others fail likewise.
    fn is_down(&self) -> bool;
}

/// One command, with all that running it takes.
pub struct Job<'a> {
    pub command: &'a str,
    /// Whether it is more than one program and its arguments.
    pub needs_shell: bool,
    pub folder: &'a Utf8Path,
    /// Its whole environment. Of two values for a name, the later counts.
    pub env: Vec<(&'a str, OsString)>,
    pub timeout: Option<Duration>,
    /// It gets the terminal, and leaves no log.
    pub interactive: bool,
    /// By path within the folder. This machine has the folder itself, and needs none.
    pub inputs: Vec<(String, Body)>,
    pub outputs: &'a [&'a str],
    pub reuse: Reuse,
}

impl<'a> Job<'a> {
    /// A shell command with no inputs, outputs or limit, whose only variable is a usual `PATH`.
    pub fn new(command: &'a str, folder: &'a Utf8Path) -> Self {
        Self {
            command,
            needs_shell: true,
            folder,
            env: vec![("PATH", WORKERS_PATH.into())],
            timeout: None,
            interactive: false,
            inputs: Vec::new(),
            outputs: &[],
            reuse: Reuse::Never,
        }
    }

    /// Its `PATH`.
    pub fn search(&self) -> Option<&str> {
        self.env.iter().rfind(|variable| variable.0 == "PATH").and_then(|path| path.1.to_str())
    }
}

/// Whether an executor may answer with the result of an identical job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Freely,
    /// Not now, but it may keep this result.
    Later,
    Never,
}

/// What is at an input's path.
pub enum Body {
    Folder,
    Link(String),
    Bytes(Arc<Vec<u8>>),
    File {
        source: Utf8PathBuf,
        executable: bool,
        /// Present if it is large enough for its digest to be worth remembering.
        stamp: Option<Stamp>,
    },
}

impl Body {
    /// A file of this machine.
    pub fn file(path: &Utf8Path) -> Result<Self> {
        let here = Utf8Path::new(".");
        let entry = Entry::at(here, path.as_str(), true).or_input(|| format!("cannot read {path}"))?;
        Self::of(here, &entry.ok_or_else(|| Error::input(format!("{path} does not exist")))?)
    }

    pub(super) fn of(root: &Utf8Path, entry: &Entry) -> Result<Self> {
        let source = root.join(&entry.path);
        match entry.kind() {
            Kind::Folder => Ok(Self::Folder),
            Kind::Link => {
                Ok(Self::Link(source.read_link_utf8().or_failed(|| format!("cannot read {source}"))?.into()))
            }
            kind @ (Kind::File | Kind::Executable) => Ok(Self::File {
                source,
                executable: kind == Kind::Executable,
                stamp: (entry.stat.st_size as u64 > LARGEST_INLINE)
                    .then(|| Stamp::of(&entry.stat, SystemTime::now())),
            }),
            _ => Err(Error::input(format!("its input {} is not a file, a folder or a link", entry.path))),
        }
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

pub struct Ended {
    /// Absent if it ran out of time.
    pub status: Option<ExitStatus>,
    /// Both of its streams, as it wrote them.
    pub log: Vec<u8>,
    /// Nothing ran, because the executor knew the result.
    pub reused: bool,
}

impl Ended {
    /// Why the command failed, if it did.
    pub fn failure(&self, timeout: Option<Duration>) -> Option<String> {
        let Some(status) = self.status else {
            return Some(format!("it timed out after {:?}", timeout.unwrap_or_default()));
        };
        match status.code() {
            Some(0) => None,
            Some(code) => Some(format!("its command exited with {code}")),
            None => Some(format!("its command was killed by signal {}", status.signal().unwrap_or_default())),
        }
    }
}
