//! `uses: verify`: one pass's answer for each alert, or for a tie-break each disputed one.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::files::{Disputed, Exchanged, Verified};
use super::revisions::{self, Role};
use super::{consult, opinions};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::finding::{Alert, Alerts, Answers, Pass};
use crate::model::{Forecast, Panel, passes};
use crate::scope::Revision;
use crate::verify::unsupported;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    pass: Pass,
}

impl Action for Verify {
    const NAME: &'static str = "verify";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::EachCase;
    const TAKES_MODEL: bool = true;
    const TAKES_PARTIAL: bool = true;
    const NEEDS: &'static [&'static [&'static str]] = &[&["facts"], &["alerts", "agree"]];

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        analyser::observe(step, key)?;
        key.add("`analysis.sources` changed", &step.project.analysis.sources);
        if step.endpoint.is_some() {
            key.add("what is reported changed", &consult::focus(step)?);
        }
        Ok(())
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let (case, panel, model) = (revisions::case_of(step)?, self.panel(step), step.model()?);
        for role in Role::of(case) {
            let (alerts, rules) = match step.need("agree") {
                Ok(agreement) => Disputed::read(agreement, role).map(|it| (it.alerts, it.rules))?,
                Err(_) => Alerts::read(step.need("alerts")?, role).map(|it| (it.alerts, it.rules))?,
            };
            let revision = revisions::open(step, case, role)?;
            let mut answers = match panel.as_ref().zip(model.as_ref()) {
                Some(judge) => opinions::ask(step, &revision, judge, &alerts, &rules)?,
                None => Answers::new(),
            };
            let rest = alerts.iter().filter(|alert| !answers.contains_key(&alert.id));
            answers.append(&mut solve(step, &revision, self.pass, rest)?);
            Verified { pass: self.pass, answers }.write(step, role)?;
        }
        Ok(panel.as_ref().map_or(Outcome::Done, consult::outcome))
    }

    fn estimate(&self, step: &Step) -> Result<Option<Forecast>> {
        self.panel(step).map(|panel| opinions::estimate(step, &panel)).transpose()
    }
}

impl Verify {
    fn panel<'a>(&self, step: &'a Step) -> Option<Panel<'a>> {
        consult::panel(step, passes::ROLE, passes::question(self.pass))
    }
}

/// The solver's answers.
pub(super) fn solve<'a>(
    step: &Step,
    revision: &Revision,
    pass: Pass,
    alerts: impl Iterator<Item = &'a Alert>,
) -> Result<Answers> {
    let mut alerts = alerts.peekable();
    if alerts.peek().is_none() {
        return Ok(Answers::new());
    }
    let (analysers, shelf) = (Analysers::of(step, revision)?, Shelf { step, revision });
    let language_of = |path| analysers.holding(path).map(|analyser| analyser.program.language);
    let mut answers = Answers::new();
    for (language, alerts) in alerts.into_group_map_by(|alert| language_of(&alert.place.path)) {
        match language {
            Some(language) => answers.extend(analysers.by_language[&language].verify(pass, &alerts, &shelf)?),
            None => answers.extend(alerts.iter().map(|alert| (alert.id.clone(), unsupported()))),
        }
    }
    Ok(answers)
}
