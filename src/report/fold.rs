//! Makes one finding of the many alerts that one flow may raise.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::{Judged, Verdicts};
use crate::digest::Digest;
use crate::finding::{Basis, Family, Place};

/// More alerts than this with one cause, in several files, take one decision and not one each.
const MAX_APART: usize = 3;

/// What the alerts of one finding have in common, besides their family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bond<'a> {
    /// A library lets its callers' values in.
    Callers,
    /// One input, wherever it then goes.
    Entry(Digest),
    /// They may still be several flows.
    Function(&'a str, &'a str),
}

/// What else an alert must share with a group that has its bond: with the first of the group, unless it is a place.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Tie<'a> {
    Nothing,
    Place(&'a Place),
    /// Its origins.
    Flow(Vec<(&'a str, &'a Place)>),
    /// Its rule. A cipher or a hash is often set up and applied in several calls.
    Choice(&'a str),
}

/// Groups alerts, keeping their order. The first of a group speaks for it.
pub fn fold<'a>(alerts: &[&'a Judged], verdicts: &Verdicts) -> Vec<Vec<&'a Judged>> {
    let kind = |judged: &Judged| {
        let rule = &verdicts.rules[&judged.alert.rule];
        (rule.family, rule.status)
    };
    let causes = alerts.iter().filter_map(|it| Some(((cause(it)?, kind(it)), &it.alert.place.path)));
    let mut widespread = causes.into_group_map();
    widespread.retain(|_, paths| paths.len() > MAX_APART && !paths.iter().all_equal());
    let mut groups: Vec<Vec<&Judged>> = Vec::new();
    let mut bonded: FxHashMap<_, BTreeSet<usize>> = FxHashMap::default();
    for &judged in alerts {
        if !is_foldable(judged) {
            groups.push(vec![judged]);
            continue;
        }
        let (family, _) = kind(judged);
        // One check of a path, a URL or a key settles all its uses. Other text is escaped where it is used.
        let takes_one_check =
            matches!(family, Family::Path | Family::Ssrf | Family::Redirect | Family::Prototype);
        let bond = cause(judged)
            .filter(|cause| widespread.contains_key(&(*cause, kind(judged))))
            .or(entry(judged).filter(|_| takes_one_check))
            .unwrap_or(Bond::Function(&judged.alert.place.path, &judged.alert.function));
        let (ties, key) = (ties(judged, bond, family), |tie| (bond, kind(judged), tie));
        let taker = |tie: &Tie<'a>| {
            // A query that is prepared and then run needs one fix. Two queries need two, whatever they are built from.
            let takes_it = |&group: &usize| {
                !matches!(tie, Tie::Flow(_))
                    || groups[group].iter().all(|it| it.alert.api != judged.alert.api)
            };
            bonded.get(&key(tie.clone()))?.iter().copied().find(takes_it)
        };
        let group = ties.iter().filter_map(taker).min().unwrap_or(groups.len());
        let is_first = group == groups.len();
        for tie in ties.into_iter().filter(|tie| is_first || matches!(tie, Tie::Place(_))) {
            bonded.entry(key(tie)).or_default().insert(group);
        }
        groups.extend(is_first.then(Vec::new));
        groups[group].push(judged);
    }
    groups
}

fn is_foldable(judged: &Judged) -> bool {
    judged.stands() && !crate::import::is_imported(&judged.alert.rule)
}

fn entry(judged: &Judged) -> Option<Bond<'_>> {
    judged.answers.evidence()?.entry.map(Bond::Entry)
}

fn cause(judged: &Judged) -> Option<Bond<'_>> {
    let evidence = judged.answers.evidence().filter(|_| is_foldable(judged))?;
    if evidence.basis == Basis::Caller { Some(Bond::Callers) } else { entry(judged) }
}

/// Any one of them is enough.
fn ties<'a>(judged: &'a Judged, bond: Bond, family: Family) -> Vec<Tie<'a>> {
    let Bond::Function(_, function) = bond else { return vec![Tie::Nothing] };
    let origins = judged.answers.origins().map(|origin| (&*origin.id, &origin.place)).collect_vec();
    let flow = (!origins.is_empty()).then_some(Tie::Flow(origins));
    let choice = (!family.needs_flow() && function != "<module>").then_some(Tie::Choice(&judged.alert.rule));
    [Tie::Place(&judged.alert.place)].into_iter().chain(flow).chain(choice).collect()
}
