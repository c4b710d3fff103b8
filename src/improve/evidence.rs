//! From rows to evidence: alerts joined to their verdicts, past the guard, and each place counted once.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use ustr::Ustr;

use super::guard::{Bar, Guard};
use crate::case::Split;
use crate::finding::{Basis, Family, RuleStatus, Verdict};
use crate::memory::row::{PinRole, parse_lines};
use crate::memory::{Citation, Entry, repo};

/// When a row reached the store: greater is later. The rows of this build are the latest of all.
type Arrival = u32;

/// The order in which deliveries reached the store.
#[derive(Default)]
pub struct Arrivals<'a>(FxHashMap<[&'a str; 3], Arrival>);

impl<'a> Arrivals<'a> {
    pub fn of(index: &'a [Entry]) -> Self {
        let mut arrivals = FxHashMap::default();
        for (entry, arrival) in index.iter().zip(1..) {
            arrivals.entry([&*entry.run, &entry.task, &entry.analyser]).or_insert(arrival);
        }
        Self(arrivals)
    }
}

/// What an alert says of its rule. Of several in one function, the greatest speaks for the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Says {
    /// It is disputed, or a safe use.
    Nothing,
    /// It has no verdict.
    Raised,
    Rejected,
    /// It is still raised within the fix's lines after the fix.
    SurvivedFix,
    Agreed,
}

/// A function of a repository and a family, at whatever pin.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Spot {
    pub repo: Ustr,
    /// `path::function`.
    pub candidate: Box<str>,
    pub family: Family,
}

/// A rule's alert at a spot.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub rule: Ustr,
    /// As the row gives it.
    pub status: RuleStatus,
    pub spot: Spot,
    pub role: PinRole,
    pub says: Says,
    pub site_match: bool,
    pub arrival: Arrival,
    pin: Ustr,
    /// The id and task of the alert's row, and of its verdict's.
    rows: [Option<(Box<str>, Ustr)>; 2],
}

impl Sighting {
    pub fn citations(&self) -> impl Iterator<Item = Citation> {
        self.rows.iter().flatten().map(|(id, task)| Citation {
            id: id.to_string(),
            repo: self.spot.repo.to_string(),
            pin: self.pin.to_string(),
            task: task.to_string(),
        })
    }
}

/// The last word on whether a spot is disputed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ruling {
    pub spot: Spot,
    pub disputed: bool,
    arrival: Arrival,
}

/// What the rows of some pins come to, before the guard.
#[derive(Default, Serialize, Deserialize)]
pub struct Reading {
    sightings: Vec<Sighting>,
    rulings: Vec<Ruling>,
    /// How many alerts and verdicts there are of each repository, population and whether it is held out.
    labels: FxHashMap<(Ustr, Ustr, bool), usize>,
}

pub struct Evidence {
    /// One for each rule, spot and role, in that order.
    pub sightings: Vec<Sighting>,
    /// One for each spot.
    pub rulings: Vec<Ruling>,
    /// How many alerts and verdicts passed the guard.
    pub rows: usize,
    /// How many did not.
    pub excluded: BTreeMap<Bar, usize>,
}

/// The fields that matter here, borrowed, because there may be millions of rows.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    #[serde(borrow)]
    id: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    repo: Cow<'a, str>,
    #[serde(borrow)]
    pin: Cow<'a, str>,
    #[serde(borrow)]
    run: Cow<'a, str>,
    #[serde(borrow)]
    task: Cow<'a, str>,
    #[serde(borrow)]
    population: Cow<'a, str>,
    #[serde(borrow)]
    analyser: Cow<'a, str>,
    #[serde(borrow)]
    candidate: Cow<'a, str>,
    #[serde(borrow)]
    site: Cow<'a, str>,
    #[serde(borrow)]
    rule_id: Cow<'a, str>,
    #[serde(borrow)]
    path: Cow<'a, str>,
    #[serde(borrow)]
    function: Cow<'a, str>,
    split: Split,
    family: Option<Family>,
    r#final: Option<Verdict>,
    basis: Option<Basis>,
    site_match: bool,
    rule_status: RuleStatus,
    line: u32,
    pin_role: Option<PinRole>,
    in_fix_range: bool,
    #[serde(skip)]
    arrival: Arrival,
}

impl Row<'_> {
    /// Of a verdict.
    fn says(&self) -> Says {
        match (self.r#final, self.basis) {
            (Some(Verdict::Agreed), _) => Says::Agreed,
            (Some(Verdict::Rejected), Some(Basis::Constant | Basis::Arguments)) => Says::Nothing,
            (Some(Verdict::Rejected), _) => Says::Rejected,
            _ => Says::Nothing,
        }
    }
}

impl Reading {
    /// Reads the rows that this build wrote for a pin, and those that `source` had stored.
    pub fn of(own: &str, source: &str, stored: &str, arrivals: &Arrivals) -> Result<Self, String> {
        let mut rows: Vec<Row> = parse_lines("this build's rows", own)?;
        rows.iter_mut().for_each(|row| row.arrival = Arrival::MAX);
        for mut row in parse_lines::<Row>(source, stored)? {
            row.arrival = arrivals.0.get(&[&*row.run, &row.task, &row.analyser]).copied().unwrap_or_default();
            rows.push(row);
        }

        let (mut reading, mut ids) = (Self::default(), FxHashSet::default());
        let distinct = rows.iter().filter(|row| ids.insert(&row.id));
        for ((repo, pin), rows) in distinct.into_group_map_by(|row| (&row.repo, &row.pin)) {
            reading.join(repo::canonical(repo).into(), Ustr::from(pin), &rows);
        }
        Ok(reading)
    }

    /// Keeps the last word on each spot. The grouping of the readings makes no difference to the result.
    pub fn merge(readings: impl IntoIterator<Item = Self>) -> Self {
        fn order(it: &Sighting) -> impl Ord {
            (it.rule, &it.spot, it.role, Reverse((it.arrival, it.site_match, it.says)), &it.rows)
        }
        let Self { mut sightings, mut rulings, mut labels } = Self::default();
        for reading in readings {
            sightings.extend(reading.sightings);
            rulings.extend(reading.rulings);
            reading.labels.into_iter().for_each(|(label, count)| *labels.entry(label).or_default() += count);
        }
        sightings.par_sort_by(|left, right| order(left).cmp(&order(right)));
        sightings
            .dedup_by(|next, kept| (next.rule, &next.spot, next.role) == (kept.rule, &kept.spot, kept.role));
        rulings.par_sort_by(|left, right| {
            (&left.spot, right.arrival, right.disputed).cmp(&(&right.spot, left.arrival, left.disputed))
        });
        rulings.dedup_by(|next, kept| next.spot == kept.spot);
        Self { sightings, rulings, labels }
    }

    fn join(&mut self, repo: Ustr, pin: Ustr, rows: &[&Row]) {
        for row in rows {
            let label = (repo, Ustr::from(&row.population), row.split == Split::Holdout);
            *self.labels.entry(label).or_default() += usize::from(matches!(&*row.kind, "alert" | "verdict"));
        }
        let of_kind = |kind| {
            rows.iter().filter(move |row| row.kind == kind).filter_map(|row| Some((row.family?, *row)))
        };
        let mut verdicts =
            of_kind("verdict").map(|(family, row)| ((&*row.candidate, family), row)).into_group_map();
        for (&(candidate, family), verdicts) in &mut verdicts {
            let last = *verdicts.iter().max_by_key(|row| row.arrival).expect("a group has a member");
            verdicts.retain(|row| row.analyser == last.analyser);
            let disputed = verdicts.iter().any(|row| row.r#final == Some(Verdict::Disputed));
            let spot = Spot { repo, candidate: candidate.into(), family };
            self.rulings.push(Ruling { spot, disputed, arrival: last.arrival });
        }

        for (family, alert) in of_kind("alert") {
            let candidate = format!("{}::{}", alert.path, alert.function);
            let site = format!("{}:{}", alert.path, alert.line);
            // Of the function's verdicts, the one on this very line is best.
            let verdict =
                verdicts.get(&(candidate.as_str(), family)).into_iter().flatten().max_by_key(|row| {
                    ((row.site == site).then_some(row.arrival), row.site_match, row.says(), &row.id)
                });
            let role = alert.pin_role.unwrap_or(PinRole::Vulnerable);
            let says = match verdict.map_or(Says::Raised, |verdict| verdict.says()) {
                Says::Nothing => Says::Nothing,
                _ if role == PinRole::Fixed && alert.in_fix_range => Says::SurvivedFix,
                says => says,
            };
            let cite = |row: &Row| (Box::from(&*row.id), Ustr::from(&row.task));
            self.sightings.push(Sighting {
                rule: Ustr::from(&alert.rule_id),
                status: alert.rule_status,
                role,
                says,
                site_match: role == PinRole::Vulnerable && verdict.is_some_and(|verdict| verdict.site_match),
                arrival: verdict.map_or(alert.arrival, |verdict| verdict.arrival),
                pin,
                rows: [Some(cite(alert)), verdict.map(|verdict| cite(verdict))],
                spot: Spot { repo, candidate: candidate.into(), family },
            });
        }
    }
}

impl Evidence {
    /// The guard learns from every row before it judges any.
    pub fn gather(readings: Vec<Reading>, guard: &mut Guard) -> Self {
        let Reading { mut sightings, mut rulings, labels } = Reading::merge(readings);
        for (repo, population, held_out) in labels.keys() {
            guard.notice(repo, population, if *held_out { Split::Holdout } else { Split::Train });
        }
        let (mut rows, mut excluded, mut barred) = (0, BTreeMap::new(), FxHashSet::default());
        for ((repo, ..), count) in &labels {
            match guard.bars(repo) {
                Some(bar) => {
                    *excluded.entry(bar).or_default() += count;
                    barred.insert(*repo);
                }
                None => rows += count,
            }
        }
        sightings.retain(|it| !barred.contains(&it.spot.repo));
        rulings.retain(|it| !barred.contains(&it.spot.repo));
        Self { sightings, rulings, rows, excluded }
    }
}
