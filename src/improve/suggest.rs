//! The edits that the training cases' own scores suggest, with no help from memory.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::case::{Finding, Grade, ScoredCase, Statuses};
use super::edit::{Edit, Proposal, place_id};
use super::propose::REPOSITORIES;
use crate::finding::RuleStatus::{self, Enabled, Shadow};

/// How many findings away from any site count against a rule that has none at one.
const STRAY_FINDINGS: usize = 5;

type Found<'a> = (&'a ScoredCase, &'a Finding);

/// Each suggestion, with the findings behind it as `case path:line`.
pub fn suggestions(training: &[&ScoredCase]) -> Vec<(Proposal, Vec<String>)> {
    let labelled = training.iter().filter(|case| !case.sites.is_empty());
    let findings = labelled.flat_map(|case| case.findings.iter().map(move |finding| (*case, finding)));
    let by_rule = findings.into_group_map_by(|(_, finding)| finding.rule.as_str());
    let suggest = |(rule, findings): (&str, Vec<Found>)| {
        let from = findings[0].0.statuses[rule];
        let (to, support, reason) = match from {
            Enabled => demotion(&findings)?,
            Shadow => promotion(&findings)?,
            RuleStatus::Disabled => return None,
        };
        if support.iter().map(|(case, _)| &case.repo).unique().count() < REPOSITORIES {
            return None;
        }
        let places = places(&support);
        let edit = Edit { rule_id: rule.into(), from, to };
        let findings =
            support.iter().map(|(case, it)| format!("{} {}:{}", case.id, it.path, it.line)).collect();
        Some((Proposal::new("scores", edit, reason, places.clone(), places), findings))
    };
    by_rule.into_iter().sorted_by_key(|(rule, _)| *rule).filter_map(suggest).collect()
}

/// It finds cases that are missed and tells them from their fixes, and half its findings or more are at sites.
fn promotion<'a>(findings: &[Found<'a>]) -> Option<(RuleStatus, Vec<Found<'a>>, String)> {
    let in_force = Statuses::new();
    let at_sites = findings.iter().copied().filter(|(_, finding)| !finding.sites.is_empty()).collect_vec();
    let adds = |(case, finding): &Found| {
        case.grade(&in_force) == Grade::Missed && case.is_cleared(finding, &in_force)
    };
    let support = at_sites.iter().copied().filter(adds).collect_vec();
    let cases = support.iter().map(|(case, _)| &case.id).unique().count();
    let reason = format!("it finds {cases} training cases that are missed, and tells them from their fixes");
    (2 * at_sites.len() >= findings.len()).then_some((Enabled, support, reason))
}

/// It is never at a site, and strays in cases that are labelled for its family. Other cases cannot speak
/// against it, since nobody looked for that family there.
fn demotion<'a>(findings: &[Found<'a>]) -> Option<(RuleStatus, Vec<Found<'a>>, String)> {
    let is_labelled =
        |(case, finding): &Found| case.sites.iter().any(|site| site.family == Some(finding.family));
    let support = findings.iter().copied().filter(is_labelled).collect_vec();
    let strays = places(&support).len();
    let reason =
        format!("it is at no site of the training cases, and has findings in {strays} other functions");
    (strays >= STRAY_FINDINGS && findings.iter().all(|(_, finding)| finding.sites.is_empty()))
        .then_some((Shadow, support, reason))
}

fn places(findings: &[Found]) -> BTreeSet<String> {
    let place =
        |(case, it): &Found| place_id(&case.repo, &format!("{}::{}", it.path, it.function), it.family);
    findings.iter().map(place).collect()
}
