//! One reviewed change: what is asked of the agents, what they must reply, and what the gate demands.

mod acceptance;
mod edit;
mod findings;
mod prompts;
mod worktree;

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::acceptance::strict;
pub use self::edit::Edit;
pub use self::findings::{blind_spots, objections};
pub use self::worktree::{Git, Worktree};
use super::agent::Agent;
use crate::report::Finding;

/// All that is settled before the first agent runs.
#[derive(Serialize, Deserialize)]
pub struct Job {
    /// What to do, in words.
    pub task: String,
    /// The user's own, which spares the agent from writing one.
    pub plan: Option<Plan>,
    /// What must be gone afterwards.
    pub finding: Option<Finding>,
    pub agent: Agent,
    pub reviewer: Agent,
    pub worktree: Worktree,
    pub branch: String,
    pub graph: GraphFiles,
    /// What `analysis.exclude` keeps from a model, though not from the gate.
    pub withheld: Vec<String>,
}

/// The project's graph file, then those that it reads, as they were at the start. Relative to the repository's top.
pub type GraphFiles = Vec<(Utf8PathBuf, Vec<u8>)>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// What to change, where, and why.
    pub plan: String,
    /// Shell commands, run at the top of the repository, that succeed once the change is right.
    pub acceptance: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Built {
    /// The commit's message: a short imperative line, then perhaps a blank line and the reason.
    pub summary: String,
    /// Changes to make for you, if you have not made them yourself.
    #[serde(default)]
    pub edits: Vec<Edit>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Review {
    pub verdict: Verdict,
    /// The reasons for the verdict.
    pub summary: String,
}

#[derive(PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Approve,
    Reject,
}

/// A phase's word for one tree, and for no other.
#[derive(Serialize, Deserialize)]
pub struct Attestation {
    /// Git's id of the tree.
    pub tree: String,
    pub summary: String,
}
