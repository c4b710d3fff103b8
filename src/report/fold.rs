//! Makes one finding of the many alerts that one flow may raise.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::{Judged, Verdicts};
use crate::digest::Digest;
use crate::finding::{Basis, Family};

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
    let mut bonded: FxHashMap<_, Vec<usize>> = FxHashMap::default();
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
        let near = bonded.entry((bond, kind(judged))).or_default();
        let takes_it =
            |group: &&usize| !matches!(bond, Bond::Function(..)) || belongs(judged, &groups[**group], family);
        match near.iter().find(takes_it) {
            Some(&group) => groups[group].push(judged),
            None => {
                near.push(groups.len());
                groups.push(vec![judged]);
            }
        }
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

/// A query that is prepared and then run needs one fix. Two queries need two, whatever they are built from.
fn belongs(judged: &Judged, group: &[&Judged], family: Family) -> bool {
    let origins = judged.answers.origins().collect_vec();
    let is_same_flow = !origins.is_empty() && origins.into_iter().eq(group[0].answers.origins());
    let is_repeated = group.iter().any(|other| other.alert.api == judged.alert.api);
    // A cipher or a hash is often set up and applied in several calls.
    let is_same_choice = !family.needs_flow()
        && judged.alert.rule == group[0].alert.rule
        && judged.alert.function != "<module>";
    (is_same_flow && !is_repeated)
        || is_same_choice
        || group.iter().any(|other| other.alert.place == judged.alert.place)
}
