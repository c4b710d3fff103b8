//! Lends an action its case's pin as a [`Codebase`].

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::revisions::{self, Role};
use crate::engine::{Key, Step};
use crate::error::Result;
use crate::scope::Revision;
use crate::workbench::codebase::Codebase;

/// What an action that calls [`with`] must observe.
pub fn observe(step: &Step, key: &mut Key) -> Result<()> {
    step.need("facts")?;
    analyser::observe(step, key).map(drop)
}

pub fn with<T>(step: &Step, work: impl FnOnce(&Codebase) -> Result<T>) -> Result<T> {
    of(step, &*revisions::open(step, revisions::case_of(step)?, Role::Pin)?, work)
}

/// As [`with`], for any revision.
pub fn of<T>(step: &Step, revision: &Revision, work: impl FnOnce(&Codebase) -> Result<T>) -> Result<T> {
    let (analysers, shelf) = (Analysers::of(step, revision)?, Shelf { step, revision });
    Codebase::with(analysers.by_language.values().map(|analyser| &analyser.program).collect(), &shelf, work)
}
