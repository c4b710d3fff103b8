//! One case's verdicts set against its labels, kept so that they can be scored under any statuses.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::site::{Target, Targets};
use crate::agreement::{Judged, Verdicts};
use crate::case::{Case, Site, Split};
use crate::finding::{Alert, Family, Pass, RuleStatus, SkipReason, Verdict};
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
        let targets = Targets::new(&case.sites);
        let focus = normalise(case.path.as_deref().unwrap_or_default());
        let alerts = with_families(pin).filter(|(_, judged)| is_within(&judged.alert.place.path, &focus));
        let alerts = alerts.collect_vec();
        let mut at_sites = vec![Vec::new(); case.sites.len()];
        for &(family, judged) in &alerts {
            targets.touched(judged).for_each(|site| at_sites[site].push((family, judged)));
        }
        let (skipped, skipped_after) = (Skips::of(Some(pin)), Skips::of(fixed));
        let fix = Fix::new(pin, fixed, &targets);

        let site = |(target, alerts): (&Target, Vec<_>)| ScoredSite {
            site: target.site.clone(),
            family: target.family,
            skipped: skipped.reason(&target.path),
            syntax_errors: pin.coverage.partial.contains(&target.path),
            alerts: alerts
                .into_iter()
                .map(|(family, judged): (_, &Judged)| Standing {
                    family,
                    judged: judged.clone(),
                    after_fix: fix.survivors(family, judged).cloned().collect(),
                })
                .collect(),
        };
        let finding = |&(family, judged): &(Family, _)| {
            let (sites, Judged { alert, .. }) = (targets.matched(family, judged), judged);
            Finding {
                rule: alert.rule.clone(),
                family,
                path: alert.place.path.clone(),
                line: alert.place.line,
                function: alert.function.clone(),
                sites,
                survives_as: fix.survivors(family, judged).map(|after| after.alert.rule.clone()).collect(),
                unseen_after_fix: skipped_after.reason(&alert.place.path).is_some(),
            }
        };
        let grouping = |&(family, judged): &(Family, _)| Grouping {
            at_site: !targets.matched(family, judged).is_empty(),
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
            sites: targets.all.iter().zip(at_sites).map(site).collect(),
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

/// Why files, or whole folders, were not analysed.
struct Skips<'a>(FxHashMap<&'a str, SkipReason>);

impl<'a> Skips<'a> {
    fn of(verdicts: Option<&'a Verdicts>) -> Self {
        let skipped = verdicts.into_iter().flat_map(|verdicts| &verdicts.coverage.skipped);
        Self(skipped.map(|one| (one.path.as_str(), one.reason)).collect())
    }

    fn reason(&self, path: &str) -> Option<SkipReason> {
        camino::Utf8Path::new(path).ancestors().find_map(|path| self.0.get(path.as_str()).copied())
    }
}

/// The agreed alerts of a fixed revision.
struct Fix<'a> {
    by_id: BTreeMap<&'a str, &'a Judged>,
    /// Those that were not agreed before the fix.
    new: BTreeMap<Spot<'a>, Vec<&'a Judged>>,
    targets: &'a Targets<'a>,
}

/// A fix that rewrites a dangerous call gives it a new id. So a finding also lives on in any new one that shares one
/// of these with it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot<'a> {
    Function(Family, &'a str, &'a str),
    Site(usize),
}

impl<'a> Fix<'a> {
    fn new(pin: &'a Verdicts, fixed: Option<&'a Verdicts>, targets: &'a Targets<'a>) -> Self {
        let agreed =
            |verdicts| with_families(verdicts).filter(|(_, judged)| judged.verdict == Verdict::Agreed);
        let before: BTreeSet<_> = agreed(pin).map(|(_, judged)| &judged.alert.id).collect();
        let mut fix = Self { by_id: BTreeMap::new(), new: BTreeMap::new(), targets };
        for (family, judged) in fixed.into_iter().flat_map(agreed) {
            fix.by_id.insert(&judged.alert.id, judged);
            if !before.contains(&judged.alert.id) {
                fix.spots(family, judged).for_each(|spot| fix.new.entry(spot).or_default().push(judged));
            }
        }
        fix
    }

    fn spots(&self, family: Family, judged: &'a Judged) -> impl Iterator<Item = Spot<'a>> + use<'a> {
        let Alert { place, function, .. } = &judged.alert;
        let function = (!function.is_empty()).then_some(Spot::Function(family, &place.path, function));
        self.targets.matched(family, judged).into_iter().map(Spot::Site).chain(function)
    }

    fn survivors(&self, family: Family, judged: &'a Judged) -> impl Iterator<Item = &'a Judged> {
        let new = self.spots(family, judged).filter_map(|spot| self.new.get(&spot)).flatten().copied();
        let new = new.sorted_by_key(|after| (&after.alert.place, &after.alert.id));
        let same = self.by_id.get(judged.alert.id.as_str()).copied();
        same.into_iter().chain(new.dedup_by(|a, b| a.alert.id == b.alert.id))
    }
}
