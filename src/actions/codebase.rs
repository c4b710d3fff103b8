//! Lends an action its case's pin as a [`Codebase`].

use camino::Utf8PathBuf;

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::files::Exchanged;
use super::report;
use super::revisions::{self, Role};
use crate::engine::{Key, Step};
use crate::error::Result;
use crate::finding::Alerts;
use crate::scope::Revision;
use crate::workbench::codebase::Codebase;
use crate::workbench::survey::Survey;

/// What an action that calls [`survey`] reads, besides the `report` that it needs.
pub const SURVEYED: &[&str] = &["facts", "alerts"];

/// What an action that calls [`with`] must observe.
pub fn observe(step: &Step, key: &mut Key) -> Result<()> {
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

pub fn survey<T>(step: &Step, work: impl FnOnce(&Survey) -> Result<T>) -> Result<T> {
    let (report, raised) =
        (report::read(step.need("report")?)?, Alerts::read(step.need("alerts")?, Role::Pin)?);
    with(step, |code| work(&Survey { code, findings: &report.findings, alerts: &raised.alerts }))
}

/// What the paths of a case's files are relative to.
pub fn folder(step: &Step) -> Result<Utf8PathBuf> {
    let case = revisions::case_of(step)?;
    Ok(case.base.join(&case.repo))
}
