//! What the tail of the loop asks of the analysis: the rules in force, and a revision's functions.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Key, Step};
use crate::error::{Context, Result};
use crate::finding::RuleInfo;
use crate::policy::Policy;
use crate::scope::Revision;

pub struct InForce {
    /// By id, with their statuses under the policy.
    pub rules: BTreeMap<String, RuleInfo>,
    pub policy: Policy,
    /// Of the code and the rules.
    pub identity: Digest,
}

/// Loads the rules in force, and makes the key depend on them.
pub fn observe(step: &Step, key: &mut Key) -> Result<InForce> {
    let policy = match &step.project.analysis.policy {
        Some(path) => Policy::parse(&std::fs::read(path).or_input(|| path)?).or_input(|| path)?,
        None => Policy::default(),
    };
    let identity = Digest::of(&(Code::ANALYSIS, &policy));
    key.add("rules changed", &identity);
    Ok(InForce { rules: BTreeMap::new(), policy, identity })
}

#[derive(Serialize)]
pub struct Function {
    pub path: String,
    /// As an alert names it.
    pub name: String,
    pub line: u32,
    pub end_line: u32,
    /// Each as `path::function`, sorted.
    pub callers: Vec<String>,
}

/// A revision's functions, sorted by path and line.
pub fn functions(_step: &Step, _revision: &Revision) -> Result<Vec<Function>> {
    Ok(Vec::new())
}
