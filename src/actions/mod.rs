//! A small file for each `uses:`. This is the only place that joins the engine to the analysis.

pub mod agree;
pub mod files;
pub mod report;
pub mod revisions;

use crate::engine::{Built, Registered};
use crate::error::{Exit, Result};

/// Every action that a graph may use.
pub const ALL: &[Registered] = &[
    Registered::of::<agree::Agree>(),
    Registered::of::<report::Report>(),
    // Registered::of::<facts::Facts>(),
];

/// What `ousast build` does with the outputs once the engine is done, unless it was a dry run.
/// With `json`, standard output is taken, and nothing else may be printed there.
pub fn after_build(built: &Built, json: bool) -> Result<Exit> {
    if json {
        report::conclude(built, &mut std::io::sink())
    } else {
        report::conclude(built, &mut anstream::stdout())
    }
}
