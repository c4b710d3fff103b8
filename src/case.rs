//! Cases: the repositories that a graph analyses, and what is known about them.

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A repository at a pin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Names the case's nodes and output folders.
    pub id: String,
    /// A git URL, or a folder.
    pub repo: String,
    /// A commit, tag or branch. For a folder, none means the files as they are now.
    pub pin: Option<String>,
    /// Report on this folder only.
    pub path: Option<String>,
    /// Report what is new and what is fixed since this revision.
    pub since: Option<String>,
    /// The fixing revision, or a second folder.
    pub fixed: Option<String>,
    /// Where the weakness is known to be.
    #[serde(default)]
    pub sites: Vec<Site>,
    /// Defaults to the list's own, and then to `train`.
    pub split: Option<Split>,
    /// Defaults to the list's own.
    pub population: Option<String>,
    /// Where the sites came from.
    pub labels: Option<String>,
    /// A note for grouping scores.
    pub language: Option<String>,
    /// A note for grouping scores.
    pub kind: Option<String>,
    /// The absolute folder that a relative `repo` or `fixed` starts from. It must never enter a key.
    #[serde(skip)]
    pub base: Utf8PathBuf,
    /// On a worker: its revisions were sent along, and `repo` is not to be opened.
    #[serde(skip)]
    pub is_packed: bool,
}

impl Case {
    pub fn split(&self) -> Split {
        self.split.unwrap_or_default()
    }
}

/// A place where a weakness is known to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Site {
    pub path: String,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub function: Option<String>,
    pub cwe: u32,
}

/// Whether rules may be improved from a case, or only judged by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Split {
    #[default]
    Train,
    Holdout,
}
