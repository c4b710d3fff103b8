//! Makes one finding of the many alerts that one flow may raise.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::{Judged, Verdicts};
use crate::finding::Family;

/// Groups alerts, keeping their order. The first of a group speaks for it.
pub fn fold<'a>(alerts: &[&'a Judged], verdicts: &Verdicts) -> Vec<Vec<&'a Judged>> {
    let mut groups: Vec<Vec<&Judged>> = Vec::new();
    let mut by_function: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for &judged in alerts {
        let (alert, rule) = (&judged.alert, &verdicts.rules[&judged.alert.rule]);
        if !judged.stands() || crate::import::is_imported(&alert.rule) {
            groups.push(vec![judged]);
            continue;
        }
        let near =
            by_function.entry((&alert.place.path, &alert.function, rule.family, rule.status)).or_default();
        match near.iter().find(|&&group| belongs(judged, &groups[group], rule.family)) {
            Some(&group) => groups[group].push(judged),
            None => {
                near.push(groups.len());
                groups.push(vec![judged]);
            }
        }
    }
    groups
}

/// One path that is tested, opened and read needs one fix. Two queries need two, whatever they are built from.
fn belongs(judged: &Judged, group: &[&Judged], family: Family) -> bool {
    let origins = judged.answers.origins().collect_vec();
    let is_same_flow = !origins.is_empty() && origins.into_iter().eq(group[0].answers.origins());
    let is_repeated = family != Family::Path && group.iter().any(|other| other.alert.api == judged.alert.api);
    (is_same_flow && !is_repeated) || group.iter().any(|other| other.alert.place == judged.alert.place)
}
