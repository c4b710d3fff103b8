//! From a finding to a fix: what `scout`, `harness`, `harden` and `quick` do, apart from the engine that runs them.

pub mod agent;
pub mod codebase;
pub mod harden;
pub mod harness;
pub mod inventory;
pub mod markdown;
pub mod question;
pub mod quick;
pub mod scout;
pub mod snapshot;
pub mod survey;
