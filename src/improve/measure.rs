//! Sums over scored cases: by language, family and rule, and by what the passes answered.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::case::{Grade, Said, ScoredCase, Statuses};
use crate::finding::{Family, RuleStatus, Verdict};
use crate::spend::Spend;

#[derive(Debug, Serialize)]
pub struct Measure {
    pub total: Score,
    pub languages: BTreeMap<String, Score>,
    pub families: BTreeMap<Family, Score>,
    pub splits: BTreeMap<String, Score>,
    /// What became of each family's alerts.
    pub disputes: BTreeMap<Family, Disputes>,
    pub rules: BTreeMap<String, RuleScore>,
    pub answers: Vec<Combination>,
    pub cost: Cost,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Those with a declared site.
    pub cases: usize,
    pub found: usize,
    /// Those with a fix too.
    pub pairs: usize,
    pub told_apart: usize,
    pub sites: usize,
    pub sites_agreed: usize,
    pub findings: usize,
    pub findings_at_sites: usize,
    /// Of cases.
    pub recall: Option<f64>,
    /// Of findings. It is a floor, since labels rarely list every weakness.
    pub precision: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub candidates: usize,
    pub agreed: usize,
    pub disputed: usize,
    pub rejected: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Disputes {
    #[serde(flatten)]
    pub counts: Counts,
    pub dispute_rate: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct RuleScore {
    pub status: RuleStatus,
    #[serde(flatten)]
    pub counts: Counts,
    pub agreed_at_sites: usize,
    /// The cases that it finds, or would find if it were enabled.
    pub cases: usize,
}

#[derive(Debug, Serialize)]
pub struct Combination {
    pub a: Said,
    pub b: Said,
    pub c: Said,
    pub r#final: Verdict,
    pub alerts: usize,
    pub at_sites: usize,
}

#[derive(Debug, Serialize)]
pub struct Cost {
    pub candidates: usize,
    pub passes_per_candidate: Option<f64>,
    pub usd_per_candidate: Option<f64>,
}

impl Score {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a ScoredCase>, supposed: &Statuses) -> Self {
        let mut score = Self::default();
        for case in cases {
            let (labelled, grade) = (!case.sites.is_empty(), case.grade(supposed));
            score.cases += usize::from(labelled);
            score.found += usize::from(grade > Grade::Missed);
            score.pairs += usize::from(labelled && case.has_fix);
            score.told_apart += usize::from(grade > Grade::Found);
            score.sites += case.sites.len();
            score.sites_agreed += case.sites_agreed(supposed).len();
            score.findings += case.reported(supposed).count();
            score.findings_at_sites +=
                case.reported(supposed).filter(|finding| !finding.sites.is_empty()).count();
        }
        score.recall = share(score.found, score.cases);
        score.precision = share(score.findings_at_sites, score.findings);
        score
    }
}

impl Counts {
    fn add(&mut self, verdict: Verdict, count: usize) {
        self.candidates += count;
        *match verdict {
            Verdict::Agreed => &mut self.agreed,
            Verdict::Disputed => &mut self.disputed,
            Verdict::Rejected => &mut self.rejected,
        } += count;
    }
}

impl Measure {
    pub fn of(cases: &[ScoredCase]) -> Self {
        let in_force = Statuses::new();
        let grouped = |name: fn(&ScoredCase) -> String| {
            let groups = cases.iter().into_group_map_by(|case| name(case));
            groups.into_iter().map(|(name, cases)| (name, Score::of(cases, &in_force))).collect()
        };
        let answers = combinations(cases);
        Self {
            total: Score::of(cases, &in_force),
            languages: grouped(|case| case.language.as_deref().unwrap_or("unstated").to_lowercase()),
            splits: grouped(|case| case.split.to_string()),
            families: by_family(cases),
            disputes: disputes(cases),
            rules: by_rule(cases),
            cost: cost(&answers, cases.iter().map(|case| case.spend).sum()),
            answers,
        }
    }
}

/// A family is scored as if the cases had no site or finding of any other.
fn by_family(cases: &[ScoredCase]) -> BTreeMap<Family, Score> {
    let declared = cases.iter().flat_map(|case| &case.sites).filter_map(|site| site.family);
    let families: BTreeSet<_> =
        declared.chain(cases.iter().flat_map(|case| &case.findings).map(|finding| finding.family)).collect();
    let score = |family| {
        let mut cases = cases.to_vec();
        for case in &mut cases {
            case.sites.retain(|site| site.family == Some(family));
            case.findings.retain(|finding| finding.family == family);
        }
        (family, Score::of(&cases, &Statuses::new()))
    };
    families.into_iter().map(score).collect()
}

fn disputes(cases: &[ScoredCase]) -> BTreeMap<Family, Disputes> {
    let mut families = BTreeMap::<_, Disputes>::new();
    for (alerts, count) in cases.iter().flat_map(|case| &case.alerts) {
        let family = families.entry(alerts.family).or_default();
        family.counts.add(alerts.verdict, *count);
        family.dispute_rate = share(family.counts.disputed, family.counts.candidates);
    }
    families
}

fn by_rule(cases: &[ScoredCase]) -> BTreeMap<String, RuleScore> {
    let mut rules = BTreeMap::<_, RuleScore>::new();
    for case in cases {
        let mut finders = BTreeSet::new();
        for (alerts, count) in &case.alerts {
            let rule = rules.entry(alerts.rule.clone()).or_default();
            rule.status = case.statuses[&alerts.rule];
            rule.counts.add(alerts.verdict, *count);
            if alerts.at_site && alerts.verdict == Verdict::Agreed {
                rule.agreed_at_sites += count;
                rule.cases += usize::from(finders.insert(&alerts.rule));
            }
        }
    }
    rules
}

fn combinations(cases: &[ScoredCase]) -> Vec<Combination> {
    let mut combinations = BTreeMap::new();
    for (alerts, count) in cases.iter().flat_map(|case| &case.alerts) {
        let [a, b, c] = alerts.answers;
        let empty = Combination { a, b, c, r#final: alerts.verdict, alerts: 0, at_sites: 0 };
        let combination = combinations.entry((alerts.verdict, alerts.answers)).or_insert(empty);
        combination.alerts += count;
        combination.at_sites += if alerts.at_site { *count } else { 0 };
    }
    combinations.into_values().collect()
}

fn cost(answers: &[Combination], spend: Spend) -> Cost {
    let asked = |it: &Combination| [it.a, it.b, it.c].iter().filter(|said| **said != Said::NotAsked).count();
    let candidates = answers.iter().map(|combination| combination.alerts).sum();
    let passes = answers.iter().map(|combination| combination.alerts * asked(combination)).sum();
    Cost {
        candidates,
        passes_per_candidate: share(passes, candidates),
        usd_per_candidate: (candidates > 0).then(|| spend.share(0, candidates).usd()),
    }
}

/// To four places. There is no share of nothing.
pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 1e4).round() / 1e4)
}
