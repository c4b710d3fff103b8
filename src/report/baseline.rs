//! Compares findings with a baseline's by what they are, and not by where they are.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::agreement::Judged;
use crate::finding::{Origin, Place, Verdict};
use crate::import::is_imported;

#[derive(Default)]
pub struct Comparison<'a> {
    pub new: Vec<&'a Judged>,
    pub unchanged: Vec<&'a Judged>,
    /// By id, the places from which untrusted input now also reaches an old finding, and makes it new.
    pub further_sources: FxHashMap<&'a str, Vec<&'a Place>>,
}

pub fn compare<'a>(before: &[&Judged], after: &[&'a Judged]) -> Comparison<'a> {
    let mut comparison = Comparison::default();
    let counterparts = counterparts(after, before);
    // The baseline has no imported results, so one is as old as our own alert on the same operation.
    let by_operation: FxHashMap<&str, &Judged> = after
        .iter()
        .zip(&counterparts)
        .filter_map(|(now, then)| Some((&*now.alert.anchor, (*then)?)))
        .collect();
    for (&now, then) in after.iter().zip(counterparts) {
        let then =
            if is_imported(&now.alert.rule) { by_operation.get(&*now.alert.anchor).copied() } else { then };
        let then = then.filter(|then| then.verdict == Verdict::Agreed || now.verdict != Verdict::Agreed);
        match then.map(|then| further_sources(then, now)) {
            Some(places) if places.is_empty() => comparison.unchanged.push(now),
            places => {
                comparison.new.push(now);
                comparison.further_sources.extend(places.map(|places| (now.alert.id.as_str(), places)));
            }
        }
    }
    comparison
}

fn further_sources<'a>(then: &Judged, now: &'a Judged) -> Vec<&'a Place> {
    // Copies share an id, so each known origin accounts for one: first for one in the same file.
    let mut known = then.answers.origins().collect_vec();
    let mut further = now.answers.origins().collect_vec();
    for in_same_file in [true, false] {
        further.retain(|origin| {
            let is_alike =
                |old: &&Origin| old.id == origin.id && (!in_same_file || old.place.path == origin.place.path);
            known.iter().position(is_alike).map(|index| known.swap_remove(index)).is_none()
        });
    }
    further.into_iter().map(|origin| &origin.place).collect()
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
