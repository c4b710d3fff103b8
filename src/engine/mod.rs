//! Keys, staleness, scheduling and run records. It does not know what is in an output.

mod action;
mod built;
mod key;
mod step;

pub use action::{Action, Outcome, Registered, Scope};
pub use built::{Built, State};
pub use key::Key;
pub use step::{Output, Step};
