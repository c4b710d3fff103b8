//! Why a revision could not be opened or read, and what to do about it.

use std::io;

use camino::Utf8PathBuf;
use miette::Diagnostic;

/// A fault in what the user asked for, or in reaching it. URLs in it carry no credentials.
#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    #[error("cannot open the folder `{path}`: {cause}")]
    #[diagnostic(help("name a folder that exists, or a git URL such as https://host/owner/name.git"))]
    NoFolder { path: Utf8PathBuf, cause: io::Error },

    #[error("cannot read `{revision}` of `{path}`, which is not in a git repository")]
    #[diagnostic(help(
        "leave the revision out to analyse the files as they are; a SHA-256 repository does not count"
    ))]
    NoRepository { path: Utf8PathBuf, revision: String },

    #[error("`{repository}` has no commit, tag or branch `{revision}`")]
    #[diagnostic(help("{remedy}"))]
    UnknownRevision { repository: String, revision: String, remedy: String },

    #[error("the folder `{folder}` does not exist at `{revision}`")]
    #[diagnostic(help("name a later revision, or make `repo` the repository's root and `path` the folder"))]
    NoFolderAtRevision { folder: String, revision: String },

    #[error("`{revision}` and `{head}` have no commit in common here")]
    #[diagnostic(help("{remedy}"))]
    NoMergeBase { revision: String, head: String, remedy: &'static str },

    #[error("cannot reach the repository `{url}`: {cause}")]
    #[diagnostic(help(
        "check the address, the network and your git credentials: `git ls-remote {url}` must work without a prompt"
    ))]
    Unreachable { url: String, cause: String },

    #[error("`{revision}` of `{url}` has not been fetched")]
    #[diagnostic(help("a dry run fetches nothing; a build will"))]
    NotFetched { url: String, revision: String },

    #[error("cannot run `git`, which fetches repositories: {0}")]
    #[diagnostic(help("install git and put it on PATH"))]
    NoGit(io::Error),

    #[error("cannot read the git repository at `{path}`: {cause}")]
    #[diagnostic(help(
        "check it with `git fsck`; a partial clone must be completed with `git fetch --refetch --no-filter`"
    ))]
    Damaged { path: String, cause: String },

    #[error("cannot write to the cache at `{path}`: {cause}")]
    #[diagnostic(help("set OUSAST_CACHE or --cache-dir to a folder that you can write to"))]
    Store { path: Utf8PathBuf, cause: io::Error },

    #[error("`{0}` changed while it was being analysed")]
    #[diagnostic(help("run the command again; what was done is kept"))]
    Changed(String),

    #[error("interrupted")]
    Interrupted,

    #[error("the revision holds more than two million files and folders, or 256 MiB of paths")]
    #[diagnostic(help("check the repository out, and analyse a folder of it"))]
    TooManyFiles,
}

/// Why one file's bytes could not be had.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is too large")]
    TooLarge,
    /// Nothing made from such a file may be stored.
    #[error("it changed while it was being analysed")]
    Changed,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Error> for crate::error::Error {
    fn from(error: Error) -> Self {
        let help = error.help().map(|help| help.to_string()).unwrap_or_default();
        match error {
            Error::Interrupted => Self::interrupted(),
            Error::NotFetched { .. } | Error::Changed(_) => Self::unfinished(error).help(help),
            _ => Self::input(error).help(help),
        }
    }
}
