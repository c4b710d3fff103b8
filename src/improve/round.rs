//! One round of improvement: gather the edits, validate them, gate them, and write down what happened.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::case::ScoredCase;
use super::edit::{Edit, Proposal, Reverted};
use super::gate::{Floors, Gate};
use super::guard::{Bar, Guard};
use super::measure::Score;
use super::suggest::suggestions;
use crate::finding::RuleInfo;
use crate::memory::row::Outcome;

const JOURNAL_VERSION: u32 = 1;

/// What `propose` worked under, and `improve` must too.
#[derive(Debug, Serialize, Deserialize)]
pub struct Terms {
    /// `proposed` or `no_proposals`.
    pub status: String,
    /// The ids of the gate's cases.
    pub gate: Vec<String>,
    pub guard: Guard,
    pub reverted: Reverted,
    /// How many alerts and verdicts passed the guard.
    pub evidence_rows: usize,
    pub excluded: BTreeMap<Bar, usize>,
    /// The keys of the edits that wait for more evidence.
    pub withheld: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Conclusion {
    /// At least one edit was.
    Accepted,
    Reverted,
    Rejected,
    NoProposals,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub outcome: Conclusion,
    pub entries: Vec<Entry>,
    /// The keys of the edits that wait for more evidence.
    pub withheld: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The training cases' findings that speak for the edit.
    pub findings: Vec<String>,
    pub outcome: Outcome,
    /// Why it was not accepted.
    pub cause: Option<String>,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Proposal { edit, rule, reason, .. } = &self.proposal;
        write!(f, "{} {edit} ({rule}: {reason})", self.outcome)?;
        self.cause.iter().try_for_each(|cause| write!(f, "\n  because {cause}"))
    }
}

/// What the gate saw.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trial {
    pub outcome: Conclusion,
    pub accepted: bool,
    pub cases: Vec<String>,
    #[serde(flatten)]
    pub floors: Floors,
    /// Under the statuses in force.
    pub before: Score,
    /// Under every valid edit.
    pub proposed: Score,
    /// Under the accepted edits.
    pub after: Score,
}

pub fn run(
    from_memory: Vec<Proposal>,
    terms: &Terms,
    cases: &[ScoredCase],
    rules: impl FnOnce() -> BTreeMap<String, RuleInfo>,
    floors: Floors,
) -> (Journal, Trial) {
    let gate = Gate { cases: cases.iter().filter(|case| terms.gate.contains(&case.id)).collect(), floors };
    let (mut entries, withheld) = gather(from_memory, terms, cases);
    let rules = LazyCell::new(rules);
    for entry in &mut entries {
        let unjudged = || (!gate.can_judge()).then(|| "the gate has no case with sites to judge by".into());
        entry.cause = entry.proposal.edit.fault(&rules).or_else(unjudged);
        entry.outcome = if entry.cause.is_some() { Outcome::Rejected } else { Outcome::Accepted };
    }

    fn standing(entries: &[Entry]) -> Vec<&Edit> {
        entries
            .iter()
            .filter(|entry| entry.outcome == Outcome::Accepted)
            .map(|entry| &entry.proposal.edit)
            .collect()
    }
    let proposed = gate.score(&standing(&entries));
    let refusals = gate.refusals(standing(&entries)).into_iter().map(|(edit, cause)| (edit.key(), cause));
    let mut refusals: BTreeMap<_, _> = refusals.collect();
    for entry in &mut entries {
        if let Some(cause) = refusals.remove(&entry.proposal.edit_key) {
            (entry.outcome, entry.cause) = (Outcome::Reverted, Some(cause));
        }
    }

    let any = |outcome| entries.iter().any(|entry| entry.outcome == outcome);
    let outcome = match (any(Outcome::Accepted), any(Outcome::Reverted), any(Outcome::Rejected)) {
        (true, ..) => Conclusion::Accepted,
        (_, true, _) => Conclusion::Reverted,
        (.., true) => Conclusion::Rejected,
        _ => Conclusion::NoProposals,
    };
    let trial = Trial {
        outcome,
        accepted: outcome == Conclusion::Accepted,
        cases: gate.cases.iter().map(|case| case.id.clone()).collect(),
        floors,
        before: gate.score(&[]),
        proposed,
        after: gate.score(&standing(&entries)),
    };
    (Journal { version: JOURNAL_VERSION, outcome, entries, withheld }, trial)
}

/// One entry for each edit, and the keys of the edits that are withheld.
fn gather(from_memory: Vec<Proposal>, terms: &Terms, cases: &[ScoredCase]) -> (Vec<Entry>, Vec<String>) {
    let training = cases.iter().filter(|case| terms.guard.bars(&case.repo).is_none()).collect_vec();
    let from_memory = from_memory.into_iter().map(|proposal| (proposal, Vec::new()));
    let (mut entries, mut withheld) = (BTreeMap::<_, Entry>::new(), terms.withheld.clone());
    for (proposal, findings) in from_memory.chain(suggestions(&training)) {
        match entries.get_mut(&proposal.edit_key) {
            // The places are pooled, so that a revert holds for both.
            Some(first) => {
                first.proposal.places.extend(proposal.places);
                first.findings = findings;
            }
            None if terms.reverted.withholds(&proposal) => withheld.push(proposal.edit_key),
            None => {
                let entry = Entry { proposal, findings, outcome: Outcome::Rejected, cause: None };
                entries.insert(entry.proposal.edit_key.clone(), entry);
            }
        }
    }
    let withheld = withheld.into_iter().filter(|key| !entries.contains_key(key)).sorted().dedup().collect();
    (entries.into_values().collect(), withheld)
}
