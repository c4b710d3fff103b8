//! The gate: scores the same verdicts under new statuses, and keeps the edits that do no harm.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::case::{ScoredCase, Statuses};
use super::edit::Edit;
use super::measure::Score;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Floors {
    /// The least share of cases that must be found.
    pub min_recall: Option<f64>,
    /// The greatest share of findings that may match no site.
    pub max_false_positives: Option<f64>,
}

pub struct Gate<'a> {
    pub cases: Vec<&'a ScoredCase>,
    pub floors: Floors,
}

/// What is wrong with a set of edits.
#[derive(Default)]
struct Faults {
    lost: Vec<String>,
    floors: Vec<String>,
    /// By how much the floors are missed.
    shortfall: f64,
}

impl Gate<'_> {
    pub fn can_judge(&self) -> bool {
        self.cases.iter().any(|case| !case.sites.is_empty())
    }

    pub fn score(&self, edits: &[&Edit]) -> Score {
        Score::of(self.cases.iter().copied(), &statuses(edits))
    }

    /// The edits that it turns down, each with the reason. Those left pass together, so one bad edit does not
    /// sink the rest, and a second round accepts them as they are.
    pub fn refusals<'e>(&self, mut edits: Vec<&'e Edit>) -> Vec<(&'e Edit, String)> {
        let mut refused = Vec::new();
        while !edits.is_empty() {
            let faults = self.faults(&edits);
            if faults.lost.is_empty() && faults.floors.is_empty() {
                break;
            }
            let without = |index: usize| self.faults(&[&edits[..index], &edits[index + 1..]].concat());
            let (worst, rest) = (0..edits.len())
                .map(|index| (index, without(index)))
                .min_by(|(_, a), (_, b)| {
                    a.lost.len().cmp(&b.lost.len()).then(a.shortfall.total_cmp(&b.shortfall))
                })
                .expect("an edit is left");
            let own = faults.lost.iter().filter(|fault| !rest.lost.contains(fault)).join("; ");
            let reason =
                if own.is_empty() { faults.lost.iter().chain(&faults.floors).join("; ") } else { own };
            refused.push((edits.remove(worst), reason));
        }
        refused
    }

    fn faults(&self, edits: &[&Edit]) -> Faults {
        let (before, after) = (Statuses::new(), statuses(edits));
        let mut faults = Faults::default();
        for case in &self.cases {
            let lost = &case.sites_agreed(&before) - &case.sites_agreed(&after);
            if lost.is_empty() && case.grade(&after) < case.grade(&before) {
                faults.lost.push(format!("{} is told from its fix less well", case.id));
            }
            faults.lost.extend(lost.into_iter().map(|index| {
                format!("{} loses site {}, in {}", case.id, index + 1, case.sites[index].site.path)
            }));
        }

        let score = self.score(edits);
        let recall = score.found as f64 / score.cases.max(1) as f64;
        if let Some(floor) = self.floors.min_recall.filter(|floor| recall < *floor) {
            faults.shortfall += floor - recall;
            faults.floors.push(format!("recall would be {recall:.2}, under min_recall {floor}"));
        }
        let stray = (score.findings - score.findings_at_sites) as f64 / score.findings.max(1) as f64;
        if let Some(most) = self.floors.max_false_positives.filter(|most| stray > *most) {
            faults.shortfall += stray - most;
            faults
                .floors
                .push(format!("{stray:.2} of findings would match no site, over max_false_positives {most}"));
        }
        faults
    }
}

fn statuses(edits: &[&Edit]) -> Statuses {
    edits.iter().map(|edit| (edit.rule_id.clone(), edit.to)).collect()
}
