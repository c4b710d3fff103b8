//! The three memory rules: M1 demotes, M2 promotes, and M3 points at a family that the passes dispute.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::edit::{Edit, Proposal, place_id};
use super::evidence::{Evidence, Says, Sighting, Spot};
use super::guard::Bar;
use super::measure::share;
use crate::finding::RuleStatus::{self, Enabled, Shadow};
use crate::finding::{Family, RuleInfo};
use crate::memory::Citation;
use crate::memory::row::PinRole;

const M1_FALSE_ALERTS: usize = 3;
const M2_SITE_ALERTS: usize = 2;
const M2_MOST_REJECTED: usize = 1;
pub(super) const REPOSITORIES: usize = 2;
const M3_CANDIDATES: usize = 5;
const M3_DISPUTED_PERCENT: usize = 30;

type Figures = BTreeMap<&'static str, usize>;

/// A proposal with all that it rests on.
#[derive(Debug, Serialize)]
pub struct Supported {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub evidence: Vec<Citation>,
    pub counts: Figures,
    pub thresholds: Figures,
    /// The rows that the guard kept out.
    pub excluded: BTreeMap<Bar, usize>,
}

#[derive(Debug, Serialize)]
pub struct Signal {
    pub rule: &'static str,
    pub family: Family,
    pub candidates: usize,
    pub disputed: usize,
    pub dispute_rate: Option<f64>,
}

/// One rule's case for an edit.
struct Argument<'a> {
    name: &'static str,
    to: RuleStatus,
    reason: String,
    support: Vec<&'a Sighting>,
    counts: Figures,
    thresholds: Figures,
}

/// In the order of the rules' ids. A rule that is not in force has the status of its latest alert.
pub fn proposals(evidence: &Evidence, rules: impl FnOnce() -> BTreeMap<String, RuleInfo>) -> Vec<Supported> {
    let by_rule = evidence.sightings.chunk_by(|left, right| left.rule == right.rule);
    // Loading every language's rules is slow, and most builds have nothing to propose under any status.
    let may_move =
        |sightings: &[Sighting]| sightings.iter().any(|it| it.site_match) || demotion(sightings).is_some();
    if !by_rule.clone().any(may_move) {
        return Vec::new();
    }
    let rules = rules();
    let by_rule = by_rule.map(|sightings| {
        let latest = sightings.iter().max_by_key(|sighting| sighting.arrival).expect("a chunk has a member");
        (latest.rule, rules.get(latest.rule.as_str()).map_or(latest.status, |rule| rule.status), sightings)
    });
    let by_rule = by_rule.collect_vec();
    let enabled =
        by_rule.iter().filter(|(_, status, _)| *status == Enabled).flat_map(|(.., sightings)| *sightings);
    let covered = spots(enabled.filter(|it| it.role == PinRole::Vulnerable && it.says != Says::Nothing));

    let propose = |&(rule, from, sightings): &(ustr::Ustr, _, _)| {
        let Argument { name, to, reason, support, counts, thresholds } = match from {
            Enabled => demotion(sightings)?,
            Shadow => promotion(sightings, &covered)?,
            RuleStatus::Disabled => return None,
        };
        let cited: BTreeSet<_> = support.iter().flat_map(|sighting| sighting.citations()).collect();
        let places =
            support.iter().map(|it| place_id(&it.spot.repo, &it.spot.candidate, it.spot.family)).collect();
        let grounds = (cited.iter().map(|row| &row.id).collect_vec(), &thresholds);
        let proposal =
            Proposal::new(name, Edit { rule_id: rule.to_string(), from, to }, reason, places, grounds);
        let excluded = evidence.excluded.clone();
        Some(Supported { proposal, evidence: cited.into_iter().collect(), counts, thresholds, excluded })
    };
    by_rule.iter().filter_map(propose).collect()
}

fn demotion(sightings: &[Sighting]) -> Option<Argument<'_>> {
    let support =
        sightings.iter().filter(|it| matches!(it.says, Says::Rejected | Says::SurvivedFix)).collect_vec();
    let (alerts, repositories) = breadth(&support);
    let upheld = spots(sightings.iter().filter(|it| it.says == Says::Agreed || it.site_match)).len();
    (alerts >= M1_FALSE_ALERTS && repositories >= REPOSITORIES && upheld == 0).then(|| Argument {
        name: "M1",
        to: Shadow,
        reason: format!("{alerts} false alerts in {repositories} repositories, and none agreed or at a site"),
        support,
        counts: [("false_alerts", alerts), ("repositories", repositories), ("agreed_or_at_sites", upheld)]
            .into(),
        thresholds: [
            ("min_false_alerts", M1_FALSE_ALERTS),
            ("min_repositories", REPOSITORIES),
            ("max_agreed_or_at_sites", 0),
        ]
        .into(),
    })
}

fn promotion<'a>(sightings: &'a [Sighting], covered: &FxHashSet<&Spot>) -> Option<Argument<'a>> {
    let at_sites = sightings.iter().filter(|it| it.says == Says::Agreed && it.site_match);
    let support = at_sites.filter(|it| !covered.contains(&it.spot)).collect_vec();
    let (alerts, repositories) = breadth(&support);
    let after_fix =
        spots(sightings.iter().filter(|it| it.role == PinRole::Fixed && it.says != Says::Nothing));
    let after_fix = support.iter().filter(|it| after_fix.contains(&it.spot)).count();
    let rejected = spots(sightings.iter().filter(|it| it.says == Says::Rejected)).len();
    let holds = alerts >= M2_SITE_ALERTS && repositories >= REPOSITORIES && after_fix == 0;
    (holds && rejected <= M2_MOST_REJECTED).then(|| Argument {
        name: "M2",
        to: Enabled,
        reason: format!(
            "it alone found {alerts} declared sites in {repositories} repositories, and not their fixes"
        ),
        support,
        counts: [
            ("site_alerts", alerts),
            ("repositories", repositories),
            ("after_fix", after_fix),
            ("rejected", rejected),
        ]
        .into(),
        thresholds: [
            ("min_site_alerts", M2_SITE_ALERTS),
            ("min_repositories", REPOSITORIES),
            ("max_after_fix", 0),
            ("max_rejected", M2_MOST_REJECTED),
        ]
        .into(),
    })
}

pub fn signals(evidence: &Evidence) -> Vec<Signal> {
    let mut families = FxHashMap::<_, (usize, usize)>::default();
    for ruling in &evidence.rulings {
        let (candidates, disputed) = families.entry(ruling.spot.family).or_default();
        *candidates += 1;
        *disputed += usize::from(ruling.disputed);
    }
    let signal =
        |(family, (candidates, disputed))| {
            (candidates >= M3_CANDIDATES && disputed * 100 >= candidates * M3_DISPUTED_PERCENT).then(|| {
                Signal { rule: "M3", family, candidates, disputed, dispute_rate: share(disputed, candidates) }
            })
        };
    families.into_iter().sorted().filter_map(signal).collect()
}

fn spots<'a>(sightings: impl Iterator<Item = &'a Sighting>) -> FxHashSet<&'a Spot> {
    sightings.map(|sighting| &sighting.spot).collect()
}

/// How many spots, and in how many repositories.
fn breadth(sightings: &[&Sighting]) -> (usize, usize) {
    let spots = spots(sightings.iter().copied());
    (spots.len(), spots.iter().map(|spot| spot.repo).unique().count())
}
