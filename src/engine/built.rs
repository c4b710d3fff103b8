//! What a finished build hands back.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Output;
use crate::error::Exit;
use crate::graph::Project;

pub struct Built {
    /// The run's id.
    pub run: String,
    pub exit: Exit,
    pub project: Project,
    pub cache_dir: Utf8PathBuf,
    /// Every action's node that has outputs (it ran, was fresh, was restored or is unfinished), in the
    /// graph's order.
    pub outputs: Vec<Output>,
}

/// What became of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Ran,
    Fresh,
    Restored,
    Failed,
    Skipped,
    Unfinished,
    /// It would run or be restored. Only a dry run says so.
    Stale,
}
