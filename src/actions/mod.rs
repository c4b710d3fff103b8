//! A small file for each `uses:`. This is the only place that joins the engine to the analysis.

pub mod agree;
pub mod alerts;
pub mod analyser;
pub mod codebase;
mod consult;
pub mod defences;
pub mod delivery;
pub mod dispatch;
pub mod examples;
pub mod facts;
pub mod files;
pub mod hunt;
pub mod improve;
pub mod inventory;
pub mod measure;
mod opinions;
pub mod propose;
pub mod quick;
pub mod remember;
pub mod report;
pub mod research;
pub mod revisions;
pub mod scout;
mod subject;
pub mod travel;
pub mod verify;

use crate::engine::Registered;
use crate::graph::Source;

/// Every action that a graph may use.
pub const ALL: &[Registered] = &[
    Registered::of::<facts::Facts>(),
    Registered::of::<hunt::Hunt>(),
    Registered::of::<alerts::Raise>(),
    Registered::of::<verify::Verify>(),
    Registered::of::<agree::Agree>(),
    Registered::of::<report::Report>(),
    Registered::of::<remember::Remember>(),
    Registered::of::<measure::Measure>(),
    Registered::of::<propose::Propose>(),
    Registered::of::<improve::Improve>(),
    Registered::of::<examples::Examples>(),
];

/// The further actions of the graphs that commands put together. They work on a folder as it is now.
const BUNDLED: &[Registered] = &[
    Registered::of::<scout::Scout>(),
    Registered::of::<research::Research>(),
    Registered::of::<inventory::Take>(),
    Registered::of::<quick::Quick>(),
];

pub fn available_to(source: &Source) -> Vec<Registered> {
    if let Source::File(_) = source { ALL.to_vec() } else { [ALL, BUNDLED].concat() }
}
