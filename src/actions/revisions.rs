//! Resolves the revisions of a case, once in a build, and puts their identities in a node's key.

use std::sync::Arc;

use crate::case::Case;
use crate::digest::Digest;
use crate::engine::{Key, Step};
use crate::error::{Context, Error, Result};
use crate::scope::{Revision, Scope};
use crate::source::{self, Store, Tree, is_url};

/// What a revision is to its case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Pin,
    Fixed,
    Since,
}

impl Role {
    /// The roles that a case fills, the pin first.
    pub fn of(case: &Case) -> impl Iterator<Item = Self> {
        [Self::Pin, Self::Fixed, Self::Since]
            .into_iter()
            .filter(|role| *role == Self::Pin || role.name(case).is_some())
    }

    fn name(self, case: &Case) -> Option<&str> {
        match self {
            Self::Pin => case.pin.as_deref(),
            Self::Fixed => case.fixed.as_deref(),
            Self::Since => case.since.as_deref(),
        }
    }
}

/// Opens every revision of the step's case, the pin first, and makes the key depend on their files.
pub fn observe(step: &Step, key: &mut Key) -> Result<Vec<(Role, Arc<Revision>)>> {
    let case = case_of(step)?;
    Role::of(case).map(|role| Ok((role, observe_one(step, key, case, role)?))).collect()
}

/// As [`observe`], for one revision of any case.
pub fn observe_one(step: &Step, key: &mut Key, case: &Case, role: Role) -> Result<Arc<Revision>> {
    let revision = open(step, case, role)?;
    let reason = match role {
        Role::Pin if revision.tree().commit().is_none() => "files changed",
        Role::Pin => "pin moved",
        Role::Fixed => "`fixed` moved",
        Role::Since => "`since` moved",
    };
    key.add(reason, &revision.identity()?);
    Ok(revision)
}

/// Every node of a build gets the same revision, so a branch is resolved and a folder listed once.
pub fn open(step: &Step, case: &Case, role: Role) -> Result<Arc<Revision>> {
    step.shared(Digest::of(&(&case.id, role)), || {
        let analysis = &step.project.analysis;
        let scope = scope(&analysis.exclude, analysis.include_all, case.path.as_deref().unwrap_or_default())?;
        let revision = Revision::new(tree(&Store::new(step.cache_dir, step.dry_run), case, role)?, scope);
        // Settles a folder's files now; a pin's cannot change.
        revision.identity()?;
        Ok(revision)
    })
}

pub fn scope(exclude: &[String], include_all: bool, focus: &str) -> Result<Scope> {
    Scope::new(exclude, include_all, focus).or_input(|| "cannot use `analysis.exclude`")
}

pub fn case_of<'a>(step: &Step<'a>) -> Result<&'a Case> {
    step.case
        .ok_or_else(|| Error::input(format!("`{}` works on one case", step.target)).help("add `each: cases`"))
}

/// Where a revision is read from. `fixed` and `since` may name a second folder.
pub fn tree(store: &Store, case: &Case, role: Role) -> Result<Tree, source::Error> {
    let folder = case.base.join(&case.repo);
    match role.name(case) {
        _ if case.is_packed => Tree::unpack(&role.to_string()),
        name if is_url(&case.repo) && !folder.exists() => store.remote(&case.repo, name.unwrap_or("HEAD")),
        None => store.folder(&folder),
        Some(twin) if role != Role::Pin && case.pin.is_none() && case.base.join(twin).is_dir() => {
            store.folder(&case.base.join(twin))
        }
        Some(name) => store.local(&folder, name),
    }
}
