//! What a built-in action must provide to be named in `uses:`.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Key, Step};
use crate::code::Code;
use crate::error::Result;
use crate::graph::Project;

/// A built-in action. The type is its `with:`, so mark it `#[serde(deny_unknown_fields)]`.
///
/// A node's key holds [`Action::CODE`], its `with:`, its item, the outputs in [`Step::needs`] and whatever
/// [`Action::observe`] adds. Cases and settings are not in it unless they are observed.
pub trait Action: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &'static str;
    const CODE: Code;
    const SCOPE: Scope = Scope::Either;
    /// Actions whose outputs this one reads. The loader makes an edge to each such target that is needed
    /// only through others, so that it is in [`Step::needs`] and in the key.
    const READS: &'static [&'static str] = &[];

    /// What `observe` hands to `run`.
    type Observed;

    /// Adds to the key all else that the result depends on. It is called in every build, once the needs are
    /// up to date, and never on one of rayon's threads. In a [`Step::dry_run`] it must write nothing.
    fn observe(&self, step: &Step, key: &mut Key) -> Result<Self::Observed>;

    /// Fills [`Step::out`], which starts empty.
    fn run(&self, step: &Step, observed: Self::Observed) -> Result<Outcome>;

    /// Validates what the action would read, for `ousast check`. It is called once for each target.
    fn check(&self, _project: &Project) -> Result<()> {
        Ok(())
    }
}

/// Whether a target that uses an action has `each: cases`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    EachCase,
    Once,
    Either,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The outputs are usable but not whole, for this reason. Nodes downstream still run, the build exits
    /// with 3, and the next one runs this node again.
    Unfinished(String),
}

/// An action, as the engine lists it.
#[derive(Clone, Copy)]
pub struct Registered {
    pub name: &'static str,
}

impl Registered {
    pub const fn of<A: Action>() -> Self {
        Self { name: A::NAME }
    }
}
