//! Makes one finding of the many alerts that one flow may raise.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::{Judged, Verdicts};
use crate::finding::{Basis, Family};

/// A library that lets its callers' values into more sinks of one family than this, in several files, does so by
/// habit. That takes one decision, and so is one finding.
const MAX_LAPSES: usize = 3;

/// What the alerts of one finding have in common, besides their family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bond<'a> {
    Habit,
    /// One input, which one check would settle wherever it then goes.
    Entry(&'a str),
    /// They may still be several flows.
    Function(&'a str, &'a str),
}

/// Groups alerts, keeping their order. The first of a group speaks for it.
pub fn fold<'a>(alerts: &[&'a Judged], verdicts: &Verdicts) -> Vec<Vec<&'a Judged>> {
    let kind = |judged: &Judged| {
        let rule = &verdicts.rules[&judged.alert.rule];
        (rule.family, rule.status)
    };
    let is_foldable = |judged: &Judged| judged.stands() && !crate::import::is_imported(&judged.alert.rule);
    let is_a_lapse = |judged: &Judged| judged.answers.evidence().is_some_and(|it| it.basis == Basis::Caller);
    let mut habits =
        alerts.iter().filter(|it| is_foldable(it) && is_a_lapse(it)).into_group_map_by(|it| kind(it));
    habits.retain(|_, lapses| {
        lapses.len() > MAX_LAPSES && !lapses.iter().map(|it| &it.alert.place.path).all_equal()
    });
    let mut groups: Vec<Vec<&Judged>> = Vec::new();
    let mut bonded: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for &judged in alerts {
        if !is_foldable(judged) {
            groups.push(vec![judged]);
            continue;
        }
        let (family, _) = kind(judged);
        let bond = match judged.answers.evidence().and_then(|it| it.entry.as_deref()) {
            _ if is_a_lapse(judged) && habits.contains_key(&kind(judged)) => Bond::Habit,
            Some(entry)
                if matches!(family, Family::Path | Family::Ssrf | Family::Redirect | Family::Prototype) =>
            {
                Bond::Entry(entry)
            }
            _ => Bond::Function(&judged.alert.place.path, &judged.alert.function),
        };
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
