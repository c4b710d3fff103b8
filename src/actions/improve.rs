//! `uses: improve`: validates and gates the proposed edits, and writes the policy that the accepted ones make.

use std::str::FromStr;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analyser::{self, InForce};
use super::measure::{self, Measure};
use super::propose::{self, Propose};
use super::{delivery, remember};
use crate::case::Split;
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Error, Result};
use crate::improve::case::{DEFAULT_POPULATION, ScoredCase};
use crate::improve::gate::Floors;
use crate::improve::round::{self, Journal, Terms};
use crate::memory::row::{self, Content, Subject, parse_lines, short_digest};
use crate::text::pretty;

pub const GATE: &str = "gate.json";
pub const JOURNAL: &str = "journal.json";
pub const POLICY: &str = "rule_policy.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Improve {
    /// The least share of the gate's cases that must be found.
    #[schemars(with = "Option<f64>")]
    min_recall: Option<Share>,
    /// The greatest share of the findings in the gate's cases that may match no site.
    #[schemars(with = "Option<f64>")]
    max_false_positives: Option<Share>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Share(f64);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<f64>().map_err(|_| "expected a share such as 0.9")?.try_into()
    }
}

impl TryFrom<f64> for Share {
    type Error = String;

    fn try_from(share: f64) -> Result<Self, String> {
        if (0.0..=1.0).contains(&share) {
            Ok(Self(share))
        } else {
            Err(format!("{share} is not between 0 and 1"))
        }
    }
}

impl Action for Improve {
    const NAME: &'static str = "improve";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::Once;
    const READS: &'static [&'static str] = &[Measure::NAME];
    const NEEDS: &'static [&'static [&'static str]] = &[&[Propose::NAME], &[Measure::NAME]];

    type Observed = InForce;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<InForce> {
        analyser::observe(step, key)
    }

    fn run(&self, step: &Step, in_force: InForce) -> Result<Outcome> {
        let proposed = step.need(Propose::NAME)?;
        let terms: Terms = proposed.read_json(propose::TERMS)?;
        let proposals = delivery::text(&proposed.dir, propose::PROPOSALS)?;
        let proposals = parse_lines(propose::PROPOSALS, &proposals).map_err(Error::failed)?;
        let cases =
            step.needs_of(Measure::NAME).map(|need| need.read_json::<Vec<ScoredCase>>(measure::CASES));
        let cases: Vec<_> = cases.flatten_ok().try_collect()?;

        let floors = Floors {
            min_recall: self.min_recall.map(|share| share.0),
            max_false_positives: self.max_false_positives.map(|share| share.0),
        };
        let (journal, trial) = round::run(proposals, &terms, &cases, || in_force.rules.infos(), floors);
        step.write(GATE, pretty(&trial))?;
        step.write(JOURNAL, pretty(&journal))?;

        let gate = cases.iter().filter(|case| terms.gate.contains(&case.id)).collect_vec();
        let subject = Subject {
            repo: "gate".into(),
            pin: short_digest(&gate.iter().map(|case| (&case.id, &case.repo)).collect_vec()),
            task: step.target.into(),
            population: gate.first().map_or(DEFAULT_POPULATION, |case| &case.population).into(),
            split: Split::Holdout,
            analyser: format!("{:.32}", in_force.identity),
        };
        step.write(remember::ROWS, outcome_rows(&journal, &subject))?;

        if trial.accepted {
            let mut policy = in_force.rules.policy.clone();
            let accepted =
                journal.entries.into_iter().filter(|entry| entry.outcome == row::Outcome::Accepted);
            policy
                .statuses
                .extend(accepted.map(|entry| (entry.proposal.edit.rule_id, entry.proposal.edit.to)));
            step.write(POLICY, pretty(&policy))?;
        }
        Ok(Outcome::Done)
    }
}

fn outcome_rows(journal: &Journal, subject: &Subject) -> String {
    let outcomes = journal.entries.iter().map(|entry| Content::ProposalOutcome {
        edit_key: entry.proposal.edit_key.clone(),
        evidence_digest: entry.proposal.evidence_digest.clone(),
        places: entry.proposal.places.iter().cloned().collect(),
        outcome: entry.outcome,
    });
    subject.lines(&outcomes.collect::<Vec<_>>())
}
