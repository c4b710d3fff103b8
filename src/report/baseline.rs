//! Compares findings with a baseline's by what they are, and not by where they are.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::Judged;
use crate::finding::{Place, Verdict};

pub enum Novelty<'a> {
    Unchanged,
    New,
    /// An old finding that untrusted input now also reaches from these places.
    FurtherSources(Vec<&'a Place>),
}

/// What each of `after` is to the baseline.
pub fn compare<'a>(before: &[&Judged], after: &[&'a Judged]) -> Vec<Novelty<'a>> {
    let novelty = |(now, then): (&&'a Judged, Option<&Judged>)| {
        let Some(then) = then else { return Novelty::New };
        let mut known = then.answers.origins().map(|origin| origin.id.as_str()).counts();
        // Copies share an id, so each known origin accounts for one.
        let further = now.answers.origins().filter(|origin| match known.get_mut(origin.id.as_str()) {
            Some(left @ 1..) => {
                *left -= 1;
                false
            }
            _ => true,
        });
        match further.map(|origin| &origin.place).collect_vec() {
            _ if now.verdict == Verdict::Agreed && then.verdict != Verdict::Agreed => Novelty::New,
            places if places.is_empty() => Novelty::Unchanged,
            places => Novelty::FurtherSources(places),
        }
    };
    after.iter().zip(counterparts(after, before)).map(novelty).collect()
}

/// Those of `before` that no longer hold.
pub fn gone<'a>(before: &[&'a Judged], after: &[&Judged]) -> impl Iterator<Item = &'a Judged> {
    let is_gone = |then: &Judged, now: Option<&Judged>| {
        now.is_none_or(|now| then.verdict == Verdict::Agreed && now.verdict != Verdict::Agreed)
    };
    let pairs = before.iter().zip(counterparts(before, after));
    pairs.filter(|(then, now)| is_gone(then, *now)).map(|(then, _)| *then).collect_vec().into_iter()
}

/// For each of `ours`, the one of `theirs` that is the same finding.
fn counterparts<'a>(ours: &[&Judged], theirs: &[&'a Judged]) -> Vec<Option<&'a Judged>> {
    let by_id: FxHashMap<&str, &Judged> = theirs.iter().map(|&judged| (&*judged.alert.id, judged)).collect();
    let mut found = ours.iter().map(|judged| by_id.get(&*judged.alert.id).copied()).collect_vec();

    // Exact copies are numbered in the order of their paths, so a copy can take over its original's id.
    // The counterpart then belongs to the one that stayed where it was.
    let mut unmatched =
        (0..ours.len()).filter(|&one| found[one].is_none()).into_group_map_by(|&one| home(ours[one]));
    let mut moved = (0..ours.len())
        .filter(|&one| found[one].is_some_and(|other| home(other) != home(ours[one])))
        .collect_vec();
    while let Some(one) = moved.pop() {
        let stayed = found[one].and_then(|other| unmatched.get_mut(&home(other))?.pop());
        if let Some(stayed) = stayed {
            found.swap(one, stayed);
            unmatched.entry(home(ours[one])).or_default().push(one);
        }
    }
    found
}

fn home(judged: &Judged) -> [&str; 4] {
    let alert = &judged.alert;
    [&alert.place.path, &alert.function, &alert.rule, &alert.api]
}
