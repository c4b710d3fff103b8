//! `uses: verify` with a `model`: the solver gathers each alert's slice, and the model answers from there.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::revisions::{self, Role};
use super::{consult, verify};
use crate::agreement::Passes;
use crate::engine::Step;
use crate::error::Result;
use crate::finding::{Alert, Answers, Pass, RuleInfo, Verdict};
use crate::model::passes::Candidate;
use crate::model::{Corpus, Forecast, Matter, Model, Panel};
use crate::scope::{Revision, is_within};
use crate::verify::assign_ids;
use crate::workbench::codebase::Codebase;

type Rules = BTreeMap<String, RuleInfo>;

/// The model's answers. An alert outside the folder that is reported on has none.
pub fn ask(
    step: &Step,
    revision: &Revision,
    (panel, model): (&Panel, &Model),
    alerts: &[Alert],
    rules: &Rules,
) -> Result<Answers> {
    consult::with_corpus(step, revision, |code, corpus| {
        let candidates = candidates(step, revision, code, alerts, rules)?;
        let progress = |done, total| step.progress(done, total);
        let rulings = panel.ask(model, corpus, &matters(corpus, &candidates)?, &progress)?;
        consult::warn_of_faults(step, panel.endpoint, &rulings);
        let answer = |(candidate, ruling): (&Candidate, _)| {
            (candidate.alert.id.clone(), candidate.answer(corpus, &panel.endpoint.name, ruling))
        };
        Ok(candidates.iter().zip(rulings).map(answer).collect())
    })
}

/// The targets before it may not have run, so it raises the rules' alerts itself, and takes the solver's disputes
/// for those to come.
pub fn estimate(step: &Step, panel: &Panel) -> Result<Forecast> {
    let (case, in_force) = (revisions::case_of(step)?, analyser::rules(step)?);
    let mut forecast = Forecast::default();
    for role in Role::of(case) {
        let revision = revisions::open(step, case, role)?;
        let (mut alerts, mut rules) = (Vec::new(), Rules::new());
        for (language, analyser) in &Analysers::of(step, &revision)?.by_language {
            alerts.extend(analyser.alerts(&Shelf { step, revision: &revision })?);
            rules.extend(in_force.infos_of(*language).iter().map(|(id, info)| (id.clone(), info.clone())));
        }
        assign_ids(&mut alerts);
        consult::with_corpus(step, &revision, |code, corpus| {
            let mut candidates = candidates(step, &revision, code, &alerts, &rules)?;
            if step.need("agree").is_ok() {
                candidates
                    .retain(|it| Passes { c: None, ..it.solved.clone() }.verdict() == Verdict::Disputed);
            }
            panel.estimate::<bool>(corpus, &matters(corpus, &candidates)?, &mut forecast)
        })?;
    }
    Ok(forecast)
}

fn candidates<'a>(
    step: &Step,
    revision: &Revision,
    code: &Codebase,
    alerts: &'a [Alert],
    rules: &'a Rules,
) -> Result<Vec<Candidate<'a>>> {
    let focus = consult::focus(step)?;
    let alerts = alerts.iter().filter(|alert| is_within(&alert.place.path, &focus)).collect_vec();
    let solve = |pass, alerts: &[&Alert]| verify::solve(step, revision, pass, alerts.iter().copied());
    let (mut a, mut b) = (solve(Pass::A, &alerts)?, solve(Pass::B, &alerts)?);
    let candidate = |alert: &'a Alert| {
        let callers = code.around(&alert.place).map(|function| code.callers(function)).unwrap_or_default();
        Candidate {
            alert,
            rule: &rules[&alert.rule],
            solved: Passes { a: a.remove(&alert.id), b: b.remove(&alert.id), c: None },
            callers: callers.into_iter().map(|call| call.place).collect(),
        }
    };
    let mut candidates = alerts.into_iter().map(candidate).collect_vec();
    let disputed = candidates.iter().filter(|it| it.solved.verdict() == Verdict::Disputed);
    let mut c = solve(Pass::C, &disputed.map(|it| it.alert).collect_vec())?;
    candidates.iter_mut().for_each(|candidate| candidate.solved.c = c.remove(&candidate.alert.id));
    Ok(candidates)
}

fn matters(corpus: &Corpus, candidates: &[Candidate]) -> Result<Vec<Matter>> {
    candidates.iter().map(|candidate| candidate.matter(corpus)).collect()
}
