//! `uses: agree` gives each alert the verdict of the passes that the target needs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::{Disputed, Exchanged, Verified};
use super::revisions::{Role, case_of};
use crate::agreement::{Judged, Verdicts};
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Error, Result};
use crate::finding::{Alerts, Verdict};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agree {}

impl Action for Agree {
    const NAME: &'static str = "agree";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::EachCase;
    const READS: &'static [&'static str] = &["alerts"];
    const TAKES_PARTIAL: bool = true;
    const NEEDS: &'static [&'static [&'static str]] = &[&["verify"], &["alerts"]];
    type Observed = ();

    fn observe(&self, _: &Step, _: &mut Key) -> Result<()> {
        Ok(())
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        for role in Role::of(case_of(step)?) {
            let mut passes = BTreeMap::new();
            for need in step.needs_of("verify").filter(|need| need.direct) {
                let Verified { pass, answers } = Verified::read(need, role)?;
                if passes.insert(pass, answers).is_some() {
                    return Err(Error::input(format!("`{}` needs two targets for pass {pass}", step.target))
                        .help("each pass has one vote: remove one from its `needs`"));
                }
            }
            let verdicts = Verdicts::reach(Alerts::read(step.need("alerts")?, role)?, passes);
            verdicts.write(step, role)?;
            // There is no tie to break until both passes have been asked.
            let is_tied =
                |judged: &Judged| judged.verdict == Verdict::Disputed && !judged.answers.is_partial();
            let Verdicts { judged, mut rules, .. } = verdicts;
            let alerts: Vec<_> = judged.into_iter().filter(is_tied).map(|judged| judged.alert).collect();
            rules.retain(|rule, _| alerts.iter().any(|alert| alert.rule == *rule));
            Disputed { alerts, rules }.write(step, role)?;
        }
        Ok(Outcome::Done)
    }
}
