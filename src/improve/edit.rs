//! An edit of a rule's status: what makes it valid, and what makes it new.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::finding::{Family, RuleInfo, RuleStatus};
use crate::memory::row::{Outcome, short_digest};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub rule_id: String,
    pub from: RuleStatus,
    pub to: RuleStatus,
}

impl Edit {
    pub fn key(&self) -> String {
        format!("{}:{}->{}", self.rule_id, self.from, self.to)
    }

    /// Why the edit may not be tried, if it may not.
    pub fn fault(&self, rules: &BTreeMap<String, RuleInfo>) -> Option<String> {
        let Some(rule) = rules.get(&self.rule_id) else { return Some("there is no such rule".into()) };
        if Family::of_cwe(rule.cwe).is_none() {
            Some(format!("the rule's CWE-{} is not a known one", rule.cwe))
        } else if (rule.status, self.to) == (RuleStatus::Enabled, RuleStatus::Disabled) {
            Some("an enabled rule goes to shadow before it is disabled".into())
        } else {
            (rule.status != self.from).then(|| format!("the rule is {}, not {}", rule.status, self.from))
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.rule_id, self.from, self.to)
    }
}

/// Names a place whatever the pin or the analyser, so that seeing it again is no news.
pub fn place_id(repo: &str, candidate: &str, family: Family) -> String {
    short_digest(&(repo, candidate, family))[..16].to_owned()
}

/// An edit, with what speaks for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    /// `M1`, `M2`, or `scores`.
    pub rule: String,
    pub edit: Edit,
    pub edit_key: String,
    pub reason: String,
    pub evidence_digest: String,
    pub places: BTreeSet<String>,
}

impl Proposal {
    /// `grounds` is what the id follows besides the rule and the edit.
    pub fn new(
        rule: &str,
        edit: Edit,
        reason: String,
        places: BTreeSet<String>,
        grounds: impl Serialize,
    ) -> Self {
        Self {
            id: short_digest(&(rule, &edit, grounds)),
            rule: rule.into(),
            edit_key: edit.key(),
            edit,
            reason,
            evidence_digest: short_digest(&places),
            places,
        }
    }
}

/// The evidence with which the gate has turned edits down, by the edit's key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reverted(BTreeMap<String, Tried>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Tried {
    evidence_digests: BTreeSet<String>,
    places: BTreeSet<String>,
}

/// A `proposal_outcome` row.
#[derive(Deserialize)]
pub struct PastOutcome {
    edit_key: String,
    evidence_digest: String,
    #[serde(default)]
    places: Vec<String>,
    outcome: Outcome,
}

impl Reverted {
    pub fn among(outcomes: Vec<PastOutcome>) -> Self {
        let mut edits = BTreeMap::<_, Tried>::new();
        for past in outcomes.into_iter().filter(|past| past.outcome == Outcome::Reverted) {
            let tried = edits.entry(past.edit_key).or_default();
            tried.evidence_digests.insert(past.evidence_digest);
            tried.places.extend(past.places);
        }
        Self(edits)
    }

    /// Whether the edit was reverted, and no place speaks for it that did not then.
    pub fn withholds(&self, proposal: &Proposal) -> bool {
        self.0.get(&proposal.edit_key).is_some_and(|tried| {
            tried.evidence_digests.contains(&proposal.evidence_digest)
                || proposal.places.is_subset(&tried.places)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::RuleStatus::{Disabled, Enabled, Shadow};
    use crate::finding::Severity;

    #[test]
    fn the_validator_refuses_unknown_rules_unknown_cwes_and_a_leap_to_disabled() {
        let rule = |cwe, status| RuleInfo {
            family: Family::Sql,
            cwe,
            severity: Severity::High,
            status,
            message: String::new(),
            advice: String::new(),
        };
        let rules = [("on", rule(89, Enabled)), ("shy", rule(89, Shadow)), ("odd", rule(99_999, Enabled))];
        let rules = rules.map(|(id, rule)| (id.to_owned(), rule)).into();
        let fault =
            |id: &str, from, to| Edit { rule_id: id.into(), from, to }.fault(&rules).unwrap_or_default();

        assert_eq!([fault("on", Enabled, Shadow), fault("shy", Shadow, Disabled)], ["", ""]);
        assert!(fault("gone", Enabled, Shadow).contains("no such rule"));
        assert!(fault("odd", Enabled, Shadow).contains("CWE-99999"));
        assert!(fault("on", Enabled, Disabled).contains("goes to shadow"));
        assert!(fault("on", Shadow, Disabled).contains("goes to shadow"));
    }
}
