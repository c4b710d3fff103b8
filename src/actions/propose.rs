//! `uses: propose`: turns this build's rows and the store's into proposed edits and signals.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Either, Itertools};
use schemars::JsonSchema;
use serde::Deserialize;

use super::analyser::{self, InForce};
use super::subject::Origin;
use super::{delivery, remember};
use crate::case::Split;
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Error, Result};
use crate::improve::case::DEFAULT_POPULATION;
use crate::improve::edit::Reverted;
use crate::improve::evidence::{Arrivals, Evidence, Reading};
use crate::improve::guard::{Bar, Guard};
use crate::improve::propose::{proposals, signals};
use crate::improve::round::Terms;
use crate::memory::row::{OUTCOMES, envelopes, parse_lines, pin_key, to_lines};
use crate::memory::{Delivery, Store};
use crate::text::pretty;
use crate::unit::Units;

pub const PROPOSALS: &str = "proposals.jsonl";
pub const SUPPORTED: &str = "memory_proposals.jsonl";
pub const SIGNALS: &str = "signals.json";
pub const TERMS: &str = "terms.json";

/// A repository's pins mostly repeat its places, so a unit of many is hardly larger than a unit of one.
const PINS_A_UNIT: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Propose {
    /// Populations that are being qualified, and so give no evidence.
    qualify_populations: Vec<String>,
    /// Whether to read the store as well as this build's rows.
    memory: bool,
    /// Whether every case is a case of the gate, and not only those of the holdout split.
    gate_all_cases: bool,
}

impl Default for Propose {
    fn default() -> Self {
        Self { qualify_populations: Vec::new(), memory: true, gate_all_cases: false }
    }
}

pub struct Observed {
    in_force: InForce,
    guard: Guard,
    gate: Vec<String>,
    /// This build's rows.
    deliveries: Vec<String>,
    store: Option<Store>,
    reverted: Reverted,
}

impl Action for Propose {
    const NAME: &'static str = "propose";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::Once;

    type Observed = Observed;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Observed> {
        let (mut guard, mut gate) = (Guard::new(&self.qualify_populations), Vec::new());
        for case in &step.project.cases {
            let repo = Origin::of(case).repo;
            guard.notice(&repo, case.population.as_deref().unwrap_or(DEFAULT_POPULATION), case.split());
            if self.gate_all_cases || case.split() == Split::Holdout {
                guard.bar(&repo, Bar::GateCase);
                gate.push(case.id.clone());
            }
        }
        key.add("the gate's cases changed", &(&guard, &gate));

        let deliveries =
            step.needs_of(remember::Remember::NAME).map(|need| delivery::text(&need.dir, remember::ROWS));
        let deliveries: Vec<_> = deliveries.try_collect()?;
        let store = self.memory.then(|| delivery::open(step.project)).transpose()?;
        let reverted = store.as_ref().map(|store| observe_store(store, &deliveries, key)).transpose()?;
        let (in_force, reverted) = (analyser::observe(step, key)?, reverted.unwrap_or_default());
        Ok(Observed { in_force, guard, gate, deliveries, store, reverted })
    }

    fn run(&self, step: &Step, observed: Observed) -> Result<Outcome> {
        let Observed { in_force, mut guard, gate, deliveries, store, reverted } = observed;
        let evidence = Evidence::gather(read(&deliveries, store.as_ref(), step.units())?, &mut guard);
        let (withheld, new): (Vec<_>, Vec<_>) = proposals(&evidence, || in_force.rules.infos())
            .into_iter()
            .partition(|it| reverted.withholds(&it.proposal));

        step.write(PROPOSALS, to_lines(new.iter().map(|supported| &supported.proposal)))?;
        step.write(SUPPORTED, to_lines(&new))?;
        step.write(SIGNALS, pretty(&signals(&evidence)))?;
        let terms = Terms {
            status: if new.is_empty() { "no_proposals" } else { "proposed" }.into(),
            gate,
            guard,
            reverted,
            evidence_rows: evidence.rows,
            excluded: evidence.excluded,
            withheld: withheld.into_iter().map(|supported| supported.proposal.edit_key).collect(),
        };
        step.write(TERMS, pretty(&terms))?;
        Ok(Outcome::Done)
    }
}

/// Keys the node by the store's evidence without reading it: by the digests of the deliveries, and by the
/// listing, which shows a repository removed by hand. This build's own deliveries are left out, since they
/// are in the key already, and the next build must not take their arrival for news.
fn observe_store(store: &Store, deliveries: &[String], key: &mut Key) -> Result<Reverted> {
    let own: BTreeSet<_> = deliveries.iter().map(|text| Delivery::digest(text)).collect();
    // A delivery has the rows of a pin, and then those of its fix.
    let ends = deliveries.iter().flat_map(|text| [text.lines().next(), text.lines().next_back()]).flatten();
    let own_objects: BTreeSet<_> = ends.map(object_of).collect();

    let contents = store.contents("repos/")?;
    let index = contents.index()?;
    let others =
        index.iter().filter(|entry| !own.contains(&entry.digest) && !entry.objects.contains(OUTCOMES));
    let objects = contents.sizes.iter().filter(|(key, _)| !own_objects.contains(*key));
    key.add("new evidence", &(others.map(|entry| &entry.digest).collect_vec(), objects.collect_vec()));

    let outcomes = parse_lines(OUTCOMES, &contents.rows(OUTCOMES)?).map_err(|cause| store.damaged(cause))?;
    let reverted = Reverted::among(outcomes);
    key.add("an edit was reverted", &reverted);
    Ok(reverted)
}

/// The key of the object that one of this build's rows belongs in.
fn object_of(line: &str) -> String {
    envelopes(line).map(|(row, _)| pin_key(&row.repo, &row.pin)).collect()
}

/// A pin at a time, so that the rows are never all in memory.
fn read(deliveries: &[String], store: Option<&Store>, units: &dyn Units) -> Result<Vec<Reading>> {
    let mut own = BTreeMap::<_, String>::new();
    for text in deliveries {
        let lines = text.split_inclusive('\n').collect_vec();
        let mut rest = &lines[..];
        // The rows of one pin stand together, so few need be parsed to find where they end.
        while let Some(first) = rest.first().map(|line| object_of(line)) {
            let (rows, others) = rest.split_at(rest.partition_point(|line| object_of(line) == first));
            own.entry(first).or_default().extend(rows.iter().copied());
            rest = others;
        }
    }
    let Some(store) = store else {
        let alone = |rows: &String| Reading::of(rows, "", "", &Arrivals::default()).map_err(Error::failed);
        return own.values().map(alone).collect();
    };
    let contents = store.contents("repos/")?;
    let index = contents.index()?;
    let arrivals = Arrivals::of(&index);
    let reading = |key: &str| {
        let own = own.get(key).map_or("", String::as_str);
        Reading::of(own, key, &contents.rows(key)?, &arrivals).map_err(|cause| store.damaged(cause))
    };

    // An object's rows follow from its deliveries, so what it comes to can be cached under them.
    let deliveries = index.iter().enumerate().flat_map(|(arrival, entry)| {
        entry.objects.iter().map(move |key| (key, (arrival, &entry.digest, &entry.run)))
    });
    let mut deliveries = deliveries.into_group_map();
    let (mut settled, mut fresh) = (Vec::new(), own.keys().collect_vec());
    for (key, size) in contents.sizes.iter().filter(|(key, _)| !own.contains_key(*key)) {
        match deliveries.remove(key) {
            Some(deliveries) => settled.push((deliveries, key, size)),
            None => fresh.push(key),
        }
    }
    settled.sort_by_key(|(deliveries, key, _)| (deliveries[0].0, *key));

    // A group grows by a pin at a time, so it is made from the longest beginning of it that is cached.
    let merge = |group: &[(_, &String, _)]| {
        let cached = |length| {
            let bytes = units.load(&[Digest::of(&group[..length])]).pop()??;
            Some((length, postcard::from_bytes(&bytes).ok()?))
        };
        let (length, known) = (1..=group.len()).rev().find_map(cached).unwrap_or_default();
        units.count(usize::from(length < group.len()), usize::from(length > 0));
        if length == group.len() {
            return Ok(known);
        }
        let rest = group[length..].iter().map(|(_, key, _)| reading(key));
        let merged = rest.process_results(|rest| Reading::merge([known].into_iter().chain(rest)))?;
        units.store(Digest::of(group), postcard::to_stdvec(&merged).expect("readings are plain data"));
        Ok(merged)
    };
    let parts = fresh.into_iter().map(Either::Left).chain(settled.chunks(PINS_A_UNIT).map(Either::Right));
    store.in_parallel(&parts.collect_vec(), |part| part.either(|key| reading(key), merge))
}
