//! One case's verdicts set against its labels, kept so that they can be scored under any statuses.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::site::Target;
use crate::agreement::{Judged, Verdicts};
use crate::case::{Case, Site, Split};
use crate::finding::{Family, Pass, RuleStatus, SkipReason, Verdict};
use crate::scope::{is_within, normalise};
use crate::spend::Spend;

/// The population of a case that names none.
pub const DEFAULT_POPULATION: &str = "default";

/// Statuses to suppose in place of those in force, by rule.
pub type Statuses = BTreeMap<String, RuleStatus>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoredCase {
    pub id: String,
    /// As the rows of memory name it.
    pub repo: String,
    pub split: Split,
    pub population: String,
    pub language: Option<String>,
    pub has_fix: bool,
    pub sites: Vec<ScoredSite>,
    /// The agreed alerts of the pin, those of shadow rules included.
    pub findings: Vec<Finding>,
    /// Of every rule that raised an alert on either revision.
    pub statuses: Statuses,
    /// The pin's alerts, counted by all that they are grouped by.
    pub alerts: Vec<(Grouping, usize)>,
    /// What models were paid to judge them.
    pub spend: Spend,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoredSite {
    pub site: Site,
    pub family: Option<Family>,
    pub skipped: Option<SkipReason>,
    pub syntax_errors: bool,
    /// What stands at the site, of any family.
    pub alerts: Vec<Standing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    pub family: Family,
    pub judged: Judged,
    /// The agreed alerts of the fixed revision that are this one still.
    pub after_fix: Vec<Judged>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub family: Family,
    pub path: String,
    pub line: u32,
    pub function: String,
    /// The sites that it matches, by position.
    pub sites: Vec<usize>,
    /// The rules under which it is agreed after the fix.
    pub survives_as: BTreeSet<String>,
    /// Its file was not analysed after the fix.
    pub unseen_after_fix: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Grouping {
    pub rule: String,
    pub family: Family,
    /// From passes a, b and c.
    pub answers: [Said; 3],
    pub verdict: Verdict,
    pub at_site: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Said {
    Yes,
    No,
    Null,
    #[strum(to_string = "-")]
    NotAsked,
}

impl Said {
    pub fn by(pass: Pass, judged: &Judged) -> Self {
        match (judged.answers.get(pass), judged.answers.vote(pass)) {
            (None, _) => Self::NotAsked,
            (_, None) => Self::Null,
            (_, Some(true)) => Self::Yes,
            (_, Some(false)) => Self::No,
        }
    }
}

/// How a case came out, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Missed,
    Found,
    /// Some of the findings at its sites are gone after the fix, and some are not.
    PartlyToldApart,
    ToldApart,
}

impl ScoredCase {
    pub fn new(case: &Case, repo: String, pin: &Verdicts, fixed: Option<&Verdicts>) -> Self {
        let targets = case.sites.iter().map(Target::new).collect_vec();
        let focus = normalise(case.path.as_deref().unwrap_or_default());
        let alerts = with_families(pin).filter(|(_, judged)| is_within(&judged.alert.place.path, &focus));
        let alerts = alerts.collect_vec();
        let matched =
            |family, judged| targets.iter().positions(|site| site.matches(family, judged)).collect_vec();
        let fix = Fix::new(pin, fixed, &targets);

        let site = |(site, target): (&Site, &Target)| ScoredSite {
            site: site.clone(),
            family: target.family,
            skipped: skip_reason(pin, &target.path),
            syntax_errors: pin.coverage.partial.contains(&target.path),
            alerts: (alerts.iter().filter(|(_, judged)| target.touches(judged)))
                .map(|&(family, judged)| Standing {
                    family,
                    judged: judged.clone(),
                    after_fix: fix.survivors(family, judged).cloned().collect(),
                })
                .collect(),
        };
        let finding = |&(family, judged): &(Family, _)| {
            let (sites, Judged { alert, .. }) = (matched(family, judged), judged);
            Finding {
                rule: alert.rule.clone(),
                family,
                path: alert.place.path.clone(),
                line: alert.place.line,
                function: alert.function.clone(),
                sites,
                survives_as: fix.survivors(family, judged).map(|after| after.alert.rule.clone()).collect(),
                unseen_after_fix: fixed.is_some_and(|fixed| skip_reason(fixed, &alert.place.path).is_some()),
            }
        };
        let grouping = |&(family, judged): &(Family, _)| Grouping {
            at_site: !matched(family, judged).is_empty(),
            rule: judged.alert.rule.clone(),
            family,
            answers: [Pass::A, Pass::B, Pass::C].map(|pass| Said::by(pass, judged)),
            verdict: judged.verdict,
        };
        let rules = fixed.into_iter().chain([pin]).flat_map(|verdicts| &verdicts.rules);
        Self {
            id: case.id.clone(),
            repo,
            split: case.split(),
            population: case.population.as_deref().unwrap_or(DEFAULT_POPULATION).into(),
            language: case.language.clone(),
            has_fix: case.fixed.is_some(),
            sites: case.sites.iter().zip(&targets).map(site).collect(),
            findings: alerts
                .iter()
                .filter(|(_, judged)| judged.verdict == Verdict::Agreed)
                .map(finding)
                .collect(),
            statuses: rules.map(|(id, rule)| (id.clone(), rule.status)).collect(),
            alerts: alerts.iter().map(grouping).counts().into_iter().sorted().collect(),
            spend: alerts.iter().flat_map(|(_, judged)| judged.answers.opinions()).map(|it| it.spend).sum(),
        }
    }

    pub fn is_enabled(&self, rule: &str, supposed: &Statuses) -> bool {
        supposed.get(rule).or(self.statuses.get(rule)) == Some(&RuleStatus::Enabled)
    }

    /// The findings that a user would be shown.
    pub fn reported<'a>(&'a self, supposed: &'a Statuses) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(|finding| self.is_enabled(&finding.rule, supposed))
    }

    /// The positions of the sites that a reported finding matches.
    pub fn sites_agreed(&self, supposed: &Statuses) -> BTreeSet<usize> {
        self.reported(supposed).flat_map(|finding| finding.sites.iter().copied()).collect()
    }

    pub fn is_cleared(&self, finding: &Finding, supposed: &Statuses) -> bool {
        let survives =
            finding.survives_as.iter().any(|rule| *rule == finding.rule || self.is_enabled(rule, supposed));
        self.has_fix && !finding.unseen_after_fix && !survives
    }

    pub fn grade(&self, supposed: &Statuses) -> Grade {
        let at_sites = self.reported(supposed).filter(|finding| !finding.sites.is_empty());
        let cleared = at_sites.map(|finding| self.is_cleared(finding, supposed)).collect_vec();
        match (cleared.contains(&true), cleared.contains(&false)) {
            (false, false) => Grade::Missed,
            (false, true) => Grade::Found,
            (true, true) => Grade::PartlyToldApart,
            (true, false) => Grade::ToldApart,
        }
    }
}

pub fn with_families(verdicts: &Verdicts) -> impl Iterator<Item = (Family, &Judged)> {
    verdicts.judged.iter().filter_map(|judged| Some((verdicts.rules.get(&judged.alert.rule)?.family, judged)))
}

fn skip_reason(verdicts: &Verdicts, path: &str) -> Option<SkipReason> {
    verdicts
        .coverage
        .skipped
        .iter()
        .find(|skipped| is_within(path, &skipped.path))
        .map(|skipped| skipped.reason)
}

/// The agreed alerts of a fixed revision.
struct Fix<'a> {
    by_id: BTreeMap<&'a str, &'a Judged>,
    /// Those that were not agreed before the fix.
    new: Vec<(Family, &'a Judged)>,
    targets: &'a [Target<'a>],
}

impl<'a> Fix<'a> {
    fn new(pin: &'a Verdicts, fixed: Option<&'a Verdicts>, targets: &'a [Target<'a>]) -> Self {
        let agreed =
            |verdicts| with_families(verdicts).filter(|(_, judged)| judged.verdict == Verdict::Agreed);
        let by_id = |(_, judged): (Family, &'a Judged)| (judged.alert.id.as_str(), judged);
        let before: BTreeMap<_, _> = agreed(pin).map(by_id).collect();
        let after = fixed.into_iter().flat_map(agreed).collect_vec();
        Self {
            by_id: after.iter().copied().map(by_id).collect(),
            new: after
                .into_iter()
                .filter(|(_, judged)| !before.contains_key(judged.alert.id.as_str()))
                .collect(),
            targets,
        }
    }

    /// A fix that rewrites a dangerous call gives it a new id. So a finding also lives on in any new one of its
    /// family that stands in its function or at its site.
    fn survivors(&self, family: Family, judged: &'a Judged) -> impl Iterator<Item = &'a Judged> {
        let takes_its_place = move |after: &Judged| {
            let (old, new) = (&judged.alert, &after.alert);
            (!old.function.is_empty() && (&old.place.path, &old.function) == (&new.place.path, &new.function))
                || self.targets.iter().any(|site| site.matches(family, judged) && site.matches(family, after))
        };
        let new = self.new.iter().filter(move |(other, after)| *other == family && takes_its_place(after));
        self.by_id.get(judged.alert.id.as_str()).copied().into_iter().chain(new.map(|(_, after)| *after))
    }
}
