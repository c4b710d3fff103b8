//! `uses: verify`: one pass's answer for each alert, or for a tie-break each disputed one.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::files::{Disputed, Exchanged, Verified};
use super::revisions::{self, Role};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::finding::{Alerts, Answers, Pass};
use crate::verify::unsupported;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    pass: Pass,
}

impl Action for Verify {
    const NAME: &'static str = "verify";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::EachCase;

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        step.need("facts")?;
        analyser::observe(step, key)?;
        key.add("`analysis.sources` changed", &step.project.analysis.sources);
        Ok(())
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let case = revisions::case_of(step)?;
        for role in Role::of(case) {
            let alerts = match step.need("agree") {
                Ok(agreement) => Disputed::read(agreement, role)?.0,
                Err(_) => Alerts::read(step.need("alerts")?, role)?.alerts,
            };
            let revision = revisions::open(step, case, role)?;
            let (analysers, shelf) = (Analysers::of(step, &revision)?, Shelf { step, revision: &revision });
            let language_of = |path| analysers.holding(path).map(|analyser| analyser.program.language);
            let mut answers = Answers::new();
            for (language, alerts) in alerts.iter().into_group_map_by(|alert| language_of(&alert.place.path))
            {
                match language {
                    Some(language) => {
                        answers.extend(analysers.by_language[&language].verify(self.pass, &alerts, &shelf)?)
                    }
                    None => answers.extend(alerts.iter().map(|alert| (alert.id.clone(), unsupported()))),
                }
            }
            Verified { pass: self.pass, answers }.write(step, role)?;
        }
        Ok(Outcome::Done)
    }
}
