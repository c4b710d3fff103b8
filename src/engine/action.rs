//! What a built-in action must provide to be named in `uses:`.

use std::any::Any;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Key, Step};
use crate::code::Code;
use crate::error::Result;
use crate::graph::{Form, Project, Scope, Signature};
use crate::model::Forecast;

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

    /// For each of these lists, its target must need or read a target that uses one of the actions.
    const NEEDS: &'static [&'static [&'static str]] = &[];

    /// Whether it calls [`Step::execute`], so that its target may have a `timeout`.
    const RUNS_COMMANDS: bool = false;
    /// Whether a target may give it a `model`, which it finds in [`Step::model`].
    const TAKES_MODEL: bool = false;
    /// Whether it says what is missing when a need's outputs are [partial](Outcome::Partial). Its own are then
    /// partial too. Any other node is skipped.
    const TAKES_PARTIAL: bool = false;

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

    /// What its model is likely to cost, in a dry run. The outputs of its needs may not exist.
    fn estimate(&self, _step: &Step) -> Result<Option<Forecast>> {
        Ok(None)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The outputs are usable but not whole, for this reason. Nodes downstream still run, the build exits
    /// with 3, and the next one runs this node again.
    Unfinished(String),
    /// As `Unfinished`, but only the actions that [take partial outputs](Action::TAKES_PARTIAL) run downstream.
    Partial(String),
}

/// An action that has observed, and is ready to run.
type Ready<'a> = Box<dyn FnOnce(&Step) -> Result<Outcome> + 'a>;

/// An action with its type erased. Its functions take the parameters that its signature parsed.
#[derive(Clone, Copy)]
pub struct Registered {
    pub signature: Signature,
    pub(super) code: Code,
    pub(super) observe: for<'a> fn(&'a dyn Any, &Step, &mut Key) -> Result<Ready<'a>>,
    pub(super) check: fn(&dyn Any, &Project) -> Result<()>,
    pub(super) estimate: fn(&dyn Any, &Step) -> Result<Option<Forecast>>,
    pub(super) takes_partial: bool,
}

impl Registered {
    pub const fn of<A: Action>() -> Self {
        fn typed<A: Action>(with: &dyn Any) -> &A {
            with.downcast_ref().expect("an action parses its own parameters")
        }
        Self {
            signature: Signature {
                name: A::NAME,
                scope: A::SCOPE,
                reads: A::READS,
                needs: A::NEEDS,
                takes_model: A::TAKES_MODEL,
                runs_commands: A::RUNS_COMMANDS,
                with: Form::of::<A>(),
            },
            code: A::CODE,
            observe: |with, step, key| {
                let observed = typed::<A>(with).observe(step, key)?;
                Ok(Box::new(|step| typed::<A>(with).run(step, observed)))
            },
            check: |with, project| typed::<A>(with).check(project),
            estimate: |with, step| typed::<A>(with).estimate(step),
            takes_partial: A::TAKES_PARTIAL,
        }
    }
}
