//! `uses: hunt`: a model reads a case's entry points, and names candidates for the `alerts` that needs it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::analyser::Analysers;
use super::facts::Shelf;
use super::files::{Exchanged, Hunted};
use super::revisions::{self, Role};
use super::{codebase, consult};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Error, Result};
use crate::finding::{Family, Place, RuleInfo};
use crate::import::Imported;
use crate::model::{Corpus, Forecast, Matter, Panel, hunt};
use crate::rules::family_info;
use crate::scope::{Revision, is_within};
use crate::text::dense;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hunt {}

impl Action for Hunt {
    const NAME: &'static str = "hunt";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::EachCase;
    const TAKES_MODEL: bool = true;
    const NEEDS: &'static [&'static [&'static str]] = &[&["facts"]];

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        panel(step)?;
        key.add("what is reported changed", &consult::focus(step)?);
        codebase::observe(step, key)
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let (case, panel) = (revisions::case_of(step)?, panel(step)?);
        let model = step.model()?.expect("it has a panel");
        for role in Role::of(case) {
            let revision = revisions::open(step, case, role)?;
            let (matters, progress) = (matters(step, &revision)?, |done, total| step.progress(done, total));
            consult::with_corpus(step, &revision, |_, corpus| {
                let rulings = panel.ask(&model, corpus, &matters, &progress)?;
                consult::warn_of_faults(step, panel.endpoint, &rulings);
                let leads = rulings.into_iter().flatten().flat_map(hunt::leads).sorted().dedup();
                Hunted(leads.map(|(family, place)| lead(corpus, family, place)).try_collect()?)
                    .write(step, role)
            })?;
        }
        Ok(consult::outcome(&panel))
    }

    fn estimate(&self, step: &Step) -> Result<Option<Forecast>> {
        let (case, panel, mut forecast) = (revisions::case_of(step)?, panel(step)?, Forecast::default());
        for role in Role::of(case) {
            let revision = revisions::open(step, case, role)?;
            let matters = matters(step, &revision)?;
            consult::with_corpus(step, &revision, |_, corpus| {
                panel.estimate::<Family>(corpus, &matters, &mut forecast)
            })?;
        }
        Ok(Some(forecast))
    }
}

/// A lead is verified as another scanner's result is.
fn lead(corpus: &Corpus, family: Family, place: Place) -> Result<Imported> {
    let RuleInfo { severity, message, .. } = family_info(family);
    let snippet = corpus.line(&place.path, place.line)?.map(dense);
    let (tool, rule) = (Hunt::NAME.to_owned(), family.to_string());
    Ok(Imported {
        place,
        tool,
        rule,
        cwe: None,
        family: Some(family),
        severity,
        message,
        snippet,
        flow: Vec::new(),
    })
}

fn panel<'a>(step: &'a Step) -> Result<Panel<'a>> {
    consult::panel(step, hunt::ROLE, hunt::QUESTION).ok_or_else(|| {
        Error::input("a hunt needs a `model`").help("name one of the `models`, and give it a `budget`")
    })
}

fn matters(step: &Step, revision: &Revision) -> Result<Vec<Matter>> {
    let (analysers, focus) = (Analysers::of(step, revision)?, consult::focus(step)?);
    let entries =
        analysers.by_language.values().map(|analyser| analyser.entry_points(&Shelf { step, revision }));
    let entries: Vec<_> =
        entries.flatten_ok().filter_ok(|it| is_within(&it.input.path, &focus)).try_collect()?;
    let entries = entries.iter().sorted_by_key(|entry| &entry.input);
    Ok(entries.map(|entry| hunt::matter(&entry.name, &entry.function, &entry.input)).collect())
}
