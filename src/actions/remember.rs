//! `uses: remember`: writes a case's alerts and verdicts as rows, which delivery takes to the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use schemars::JsonSchema;
use serde::Deserialize;
use smallvec::SmallVec;

use super::analyser::Analysers;
use super::facts::{Extracted, Shelf};
use super::files::Exchanged;
use super::revisions::{self, Role};
use super::subject::Origin;
use super::{analyser, measure};
use crate::agreement::{Judged, Verdicts};
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Context, Result};
use crate::facts::outline::Mark;
use crate::finding::{Family, Opinion, Pass};
use crate::improve::case::{DEFAULT_POPULATION, with_families};
use crate::improve::fix::Changes;
use crate::improve::site::Targets;
use crate::memory::row::{Content, PinRole, Subject, short_digest};
use crate::scope::Revision;
use crate::spend::Spend;

pub const ROWS: &str = "rows.jsonl";
pub const FACTS: &str = "facts.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {}

/// A revision, and what its rows say of it.
pub struct Side {
    role: Role,
    revision: Arc<Revision>,
    subject: Subject,
}

impl Action for Remember {
    const NAME: &'static str = "remember";
    const CODE: Code = Code::ALL;
    const SCOPE: Scope = Scope::EachCase;
    const NEEDS: &'static [&'static [&'static str]] = &[&["agree"]];

    /// The pin, then the fix. None for a folder that is not remembered.
    type Observed = Vec<Side>;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Vec<Side>> {
        let case = revisions::case_of(step)?;
        let (origin, rules) = (Origin::of(case), analyser::observe(step, key)?.identity);
        // With another model it is another analyser, whose verdicts may differ.
        let models = step.project.models.entries.values();
        let analyser = models.fold(rules, |all, model| Digest::of(&(all, model.identity())));
        let mut sides = Vec::new();
        for role in Role::of(case).filter(|role| *role != Role::Since) {
            let revision = revisions::observe_one(step, key, case, role)?;
            let (pin, is_edited) = origin.pin(&revision)?;
            if is_edited && case.sites.is_empty() {
                sides.clear();
                break;
            }
            let subject = Subject {
                repo: origin.repo.clone(),
                pin,
                task: format!("{}:{}", step.target, case.id),
                population: case.population.as_deref().unwrap_or(DEFAULT_POPULATION).into(),
                split: case.split(),
                analyser: format!("{analyser:.32}"),
            };
            sides.push(Side { role, revision, subject });
        }
        key.add(
            "commit or labels changed",
            &(sides.iter().map(|side| &side.subject).collect_vec(), &case.sites),
        );
        Ok(sides)
    }

    fn run(&self, step: &Step, sides: Vec<Side>) -> Result<Outcome> {
        let sites = &revisions::case_of(step)?.sites;
        let mut lines = String::new();
        for side in &sides {
            let verdicts = Verdicts::read(measure::last_verdicts(step, &step.needs)?, side.role)?;
            let (role, sites) = match side.role {
                Role::Pin => (PinRole::Vulnerable, &sites[..]),
                _ => (PinRole::Fixed, &[][..]),
            };
            let mut contents = costs(&verdicts);
            if side.role == Role::Pin {
                contents.push(facts(step, &side.revision, &verdicts)?);
            }
            let (targets, changes) = (Targets::new(sites), changes(&sides, &verdicts)?);
            for (family, judged) in with_families(&verdicts) {
                let (alert, place) = (&judged.alert, &judged.alert.place);
                contents.push(Content::Alert {
                    rule_id: alert.rule.clone(),
                    rule_status: verdicts.rules[&alert.rule].status,
                    family,
                    path: place.path.clone(),
                    line: place.line,
                    function: alert.function.clone(),
                    pin_role: role,
                    in_fix_range: changes
                        .get(place.path.as_str())
                        .is_some_and(|file| file.cover(role, place)),
                });
                contents.push(verdict(family, judged, &targets));
            }
            lines += &side.subject.lines(&contents);
        }

        step.write(ROWS, lines)?;
        Ok(Outcome::Done)
    }
}

fn candidate(judged: &Judged) -> String {
    format!("{}::{}", judged.alert.place.path, judged.alert.function)
}

fn verdict(family: Family, judged: &Judged, targets: &Targets) -> Content {
    let Judged { alert, answers, verdict } = judged;
    Content::Verdict {
        candidate: candidate(judged),
        family,
        site: format!("{}:{}", alert.place.path, alert.place.line),
        passes: [Pass::A, Pass::B, Pass::C].map(|pass| (pass, answers.vote(pass))).into(),
        r#final: *verdict,
        basis: answers.b.as_ref().map(|answer| answer.basis),
        tiebreak: answers.c.is_some(),
        site_match: !targets.matched(family, judged).is_empty(),
        usd: answers.opinions().map(|opinion| opinion.spend).sum::<Spend>().usd(),
        turns: answers.opinions().map(|opinion| opinion.turns).sum(),
    }
}

/// A row for each pass and file that it judged. The solver calls no model, so it costs nothing.
fn costs(verdicts: &Verdicts) -> Vec<Content> {
    let mut units = BTreeMap::<_, Vec<&Opinion>>::new();
    for judged in &verdicts.judged {
        for (pass, answer) in judged.answers.iter() {
            units.entry((&judged.alert.place.path, pass)).or_default().extend(answer.opinion.as_deref());
        }
    }
    let cost = |((path, pass), opinions): ((&String, _), Vec<&Opinion>)| {
        let spend: Spend = opinions.iter().map(|opinion| opinion.spend).sum();
        Content::UnitCost {
            pass,
            path: path.clone(),
            model: opinions.first().map(|opinion| opinion.model.clone()),
            calls: spend.calls,
            turns: opinions.iter().map(|opinion| opinion.turns).max().unwrap_or(0),
            usage: if opinions.is_empty() { BTreeMap::new() } else { spend.usage.by_kind() },
            usd: spend.usd(),
        }
    };
    units.into_iter().map(cost).collect()
}

/// Each function's callers, by their places in this very listing. It has no lines, so that the many pins which
/// change no function's name or calls share one object.
fn callers(step: &Step, revision: &Revision) -> Result<Vec<u8>> {
    let (analysers, shelf) = (Analysers::of(step, revision)?, Shelf { step, revision });
    let calls = analysers.by_language.values().map(|analyser| analyser.program.calls(&shelf));
    let mut files: Vec<_> = calls.flatten_ok().try_collect()?;
    files.sort_by_key(|(path, _)| *path);
    let mut callers = FxHashMap::<_, SmallVec<[u32; 4]>>::default();
    for (function, number) in files.iter().flat_map(|(_, functions)| functions).zip(0..) {
        function.callees.iter().for_each(|callee| callers.entry(*callee).or_default().push(number));
    }
    let listing = files.iter().map(|(path, functions)| {
        let called = |name| (name, callers.get(&Mark::of(path, name)).map_or(&[][..], SmallVec::as_slice));
        let names = functions.iter().map(|function| function.name.as_str());
        (path, IndexMap::<_, _, FxBuildHasher>::from_iter(names.map(called)))
    });
    let object = BTreeMap::from([("callers", listing.collect::<IndexMap<_, _>>())]);
    let mut line = serde_json::to_vec(&object).expect("it is plain data");
    line.push(b'\n');
    Ok(line)
}

/// Most commits edit nothing that is analysed, and then no file's calls need be checked.
fn cached_callers(step: &Step, revision: &Revision) -> Result<Vec<u8>> {
    let (extracted, rules) = (Extracted::of(step, revision)?, analyser::rules(step)?);
    let analysed = extracted.sources.iter().filter(|source| source.summary.skipped.is_none());
    let files = analysed.map(|source| &source.file).chain(&revision.files()?.manifests).collect_vec();
    let key = Digest::of(&("callers", files, rules.identity));
    if let Some(listing) = step.units().load(&[key]).pop().flatten() {
        step.units().count(0, 1);
        return Ok(listing);
    }
    callers(step, revision).inspect(|listing| step.units().store(key, listing.clone()))
}

fn facts(step: &Step, revision: &Revision, verdicts: &Verdicts) -> Result<Content> {
    let listing = cached_callers(step, revision)?;
    step.write(FACTS, &listing)?;
    Ok(Content::Facts {
        digest: Digest::of_bytes(&listing).to_string(),
        candidates_digest: short_digest(
            &verdicts.judged.iter().map(candidate).sorted().dedup().collect_vec(),
        ),
        files: verdicts.coverage.files,
    })
}

/// What the fix changed in the files that have alerts. A file that one side lacks may only have been renamed,
/// so none of its lines count.
fn changes<'a>(sides: &[Side], verdicts: &'a Verdicts) -> Result<BTreeMap<&'a str, Changes>> {
    let mut changes = BTreeMap::new();
    let [pin, fixed] = sides else { return Ok(changes) };
    for path in verdicts.judged.iter().map(|judged| judged.alert.place.path.as_str()).dedup() {
        let files = pin.revision.files()?.file(path).zip(fixed.revision.files()?.file(path));
        if let Some((before, after)) = files.filter(|(before, after)| before.id != after.id) {
            let read = |side: &Side, file| {
                side.revision.read(file, u64::MAX).or_failed(|| format!("cannot read {path}"))
            };
            changes.insert(path, Changes::between(&read(pin, before)?, &read(fixed, after)?));
        }
    }
    Ok(changes)
}
