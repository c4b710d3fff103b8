//! From a finding to a fix: what `scout`, `harness`, `harden` and `quick` do, apart from the engine that runs them.

pub mod agent;
pub mod codebase;
pub mod snapshot;
