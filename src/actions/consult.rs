//! What `verify` and `hunt` share when they consult a model: its view of a revision, and how they end.

use std::sync::OnceLock;

use super::{codebase, revisions};
use crate::engine::{Outcome, Step};
use crate::error::Result;
use crate::model::{Corpus, Endpoint, Panel, Ruling};
use crate::scope::{Revision, normalise};
use crate::text::counted;
use crate::workbench::codebase::Codebase;

/// Nothing if the target names no model.
pub fn panel<'a>(step: &'a Step, role: &'a str, question: &'a str) -> Option<Panel<'a>> {
    Some(Panel { endpoint: step.endpoint?, paid: step.paid(), role, question, halted: OnceLock::new() })
}

/// The folder that is reported on. What lies outside it is not worth paying for.
pub fn focus(step: &Step) -> Result<String> {
    Ok(normalise(revisions::case_of(step)?.path.as_deref().unwrap_or_default()))
}

/// A model may read what is analysed, and the manifests. All of that is in the key, by way of `facts`.
pub fn with_corpus<T>(
    step: &Step,
    revision: &Revision,
    work: impl FnOnce(&Codebase, &Corpus) -> Result<T>,
) -> Result<T> {
    let selection = revision.files()?;
    codebase::of(step, revision, |code| {
        let analysed = code.paths().filter_map(|path| selection.file(path));
        let files = analysed.chain(&selection.manifests).cloned();
        work(code, &Corpus::new(revision.tree(), files, code.definitions()))
    })
}

/// Says so if the model's replies were of no use, which would otherwise pass for doubt.
pub fn warn_of_faults<T>(step: &Step, endpoint: &Endpoint, rulings: &[Option<Ruling<T>>]) {
    let faults: Vec<_> = rulings.iter().flatten().filter_map(|ruling| ruling.claims.as_ref().err()).collect();
    if let Some(fault) = faults.first() {
        let all = counted(rulings.len(), "candidate");
        step.warn(format!(
            "warning: {} gave no usable reply on {} of {all}: {fault}",
            endpoint.name,
            faults.len()
        ));
    }
}

pub fn outcome(panel: &Panel) -> Outcome {
    panel.halted.get().map_or(Outcome::Done, |shortfall| Outcome::Partial(shortfall.with_remedy()))
}
