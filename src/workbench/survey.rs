//! Searches of the call graph and the flows, and the leads that they give. No text is searched.

use std::collections::VecDeque;
use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::codebase::{CallSite, Codebase, Definition, holds};
use crate::error::Result;
use crate::facts::ir::CONSTRUCTOR;
use crate::finding::{Alert, Family, Place, Severity};
use crate::report::Finding;
use crate::scope::is_within;

const DEFINED: [&str; 3] =
    [" is defined as a function.", " is defined as a class.", " is defined as a variable."];

/// All that is known of a codebase without a model.
pub struct Survey<'a> {
    pub code: &'a Codebase<'a>,
    pub findings: &'a [Finding],
    /// Every dangerous operation, whatever the passes made of it.
    pub alerts: &'a [Alert],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Relation {
    Definition,
    Flow,
    Caller,
    Callee,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub relation: Relation,
    /// A name, perhaps qualified. Definitions and flows also take a path; flows an id, a family, or nothing for all.
    pub subject: String,
    /// How many calls lie between the subject and what is found.
    pub distance: usize,
    /// At a distance, the functions that the search goes on from.
    through: Vec<Place>,
}

/// Something that a search found.
#[derive(Clone, Debug)]
pub struct Lead {
    pub relation: Relation,
    pub place: Place,
    /// One sentence, which stays the same when lines move. Its last name in backticks is what to search for.
    pub claim: String,
    /// A second sentence for the reader, or nothing.
    detail: String,
    pub importance: Importance,
    /// The function at the far end of a call.
    onward: Option<Place>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Importance {
    Critical,
    High,
    Medium,
    Low,
}

impl Lead {
    pub fn text(&self) -> String {
        format!("{} {}", self.claim, self.detail).trim_end().to_owned()
    }
}

impl Search {
    pub fn new(relation: Relation, subject: impl Into<String>) -> Self {
        Self { relation, subject: subject.into(), distance: 0, through: Vec::new() }
    }

    /// The search that gives a claim again, if it has the form of a lead's.
    pub fn behind(claim: &str) -> Option<Self> {
        let (relation, subject) = match claim.split('`').collect_vec()[..] {
            ["", name, kind] if DEFINED.contains(&kind) => (Relation::Definition, name),
            ["", _, " calls " | " hands a library ", name, "."] => (Relation::Caller, name),
            ["", _, _, id, "."] if claim.contains(", finding `") => (Relation::Flow, id),
            _ => return None,
        };
        Some(Self::new(relation, subject))
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = if self.subject.is_empty() { "the codebase" } else { &self.subject };
        write!(f, "{}s of {subject}", self.relation)?;
        if self.distance > 0 { write!(f, ", {} calls away", self.distance + 1) } else { Ok(()) }
    }
}

/// A name that means one definition, or one set of overloads.
pub fn full_name(definition: &Definition) -> String {
    format!("{}::{}", definition.place.path, definition.nested_name())
}

/// The folders, the file, the functions and the class that a definition lies in, and then its own name.
pub fn name_parts(definition: &Definition) -> impl DoubleEndedIterator<Item = &str> {
    let path = &definition.place.path;
    let inner = definition.within.split_terminator('.').chain(definition.name.split('.'));
    path.rsplit_once('.').map_or(&**path, |(stem, _)| stem).split('/').chain(inner)
}

impl<'a> Survey<'a> {
    /// Runs `searches`, and with `onward` follows calls a step at a time for as long as they lead anywhere new.
    /// `visit` gives back the leads that are worth following, or nothing to stop.
    pub fn follow(
        &self,
        searches: &[Search],
        onward: bool,
        mut visit: impl FnMut(&Search, Vec<Lead>) -> Result<Option<Vec<Lead>>>,
    ) -> Result<()> {
        let subjects = searches.iter().flat_map(|search| self.named(&search.subject));
        let mut seen: FxHashSet<_> = subjects.map(|it| it.place.clone()).collect();
        let mut pending: VecDeque<_> = searches.iter().cloned().collect();
        while let Some(search) = pending.pop_front() {
            let leads = self.search(&search);
            self.code.check()?;
            let Some(kept) = visit(&search, leads)? else { break };
            let through =
                kept.into_iter().filter_map(|lead| lead.onward).filter(|it| seen.insert(it.clone()));
            let further = Search { through: through.collect(), distance: search.distance + 1, ..search };
            pending.extend((onward && !further.through.is_empty()).then_some(further));
        }
        Ok(())
    }

    pub fn search(&self, search: &Search) -> Vec<Lead> {
        let Search { relation, subject, distance, through } = search;
        let importance =
            [Importance::High, Importance::Medium].get(*distance).copied().unwrap_or(Importance::Low);
        let call = |site: CallSite, callee: &str, onward: Option<&Definition>| {
            let (verb, detail) = match site.is_callback {
                true => ("hands a library", String::new()),
                false => ("calls", format!("The call is {}.", site.text)),
            };
            let within = self.caller(&site).map_or("", |it| &it.within);
            let claim = format!("`{within}{}` {verb} `{callee}`.", site.caller);
            let onward = onward.map(|it| it.place.clone());
            Lead { relation: *relation, place: site.place, claim, detail, importance, onward }
        };
        let caller = |site: CallSite, callee: &str| {
            let onward = self.caller(&site);
            call(site, callee, onward)
        };
        let named = match distance {
            0 => self.named(subject),
            _ => through.iter().filter_map(|place| self.code.around(place)).collect(),
        };
        match relation {
            Relation::Definition => {
                named.into_iter().chain(self.code.definitions_in(subject)).map(defined).collect()
            }
            Relation::Flow => {
                self.flows(subject, &named).map(flow).sorted_by_key(|lead| lead.importance).collect()
            }
            Relation::Caller if named.is_empty() => {
                self.code.library_calls(subject).into_iter().map(|site| caller(site, subject)).collect()
            }
            Relation::Caller => {
                let sites = |it| {
                    self.code.callers(it).into_iter().map(|site| caller(site, &full_name(it))).collect_vec()
                };
                named.into_iter().flat_map(sites).collect()
            }
            Relation::Callee => {
                let calls = named.into_iter().flat_map(|it| self.code.callees(it));
                calls.map(|(site, callee)| call(site, &full_name(callee), Some(callee))).collect()
            }
        }
    }

    /// A decorator lies at its function's place, and is called by the code around that.
    fn caller(&self, site: &CallSite) -> Option<&'a Definition> {
        self.code.around(&site.place).filter(|it| it.name == site.caller)
    }

    /// What `run`, `Orders.run`, `shop.orders.run` or `shop/orders.py::Orders.run` may mean.
    pub fn named(&self, name: &str) -> Vec<&'a Definition> {
        let in_file = name.split_once("::").map(|(path, name)| (self.code.definitions_in(path), name));
        let in_file = in_file.filter(|(file, _)| !file.is_empty());
        let exact =
            in_file.iter().flat_map(|(file, name)| file.iter().filter(move |it| it.nested_name() == *name));
        if let exact @ [_, ..] = &exact.collect_vec()[..] {
            return exact.to_vec();
        }
        let (among, name) = in_file.unwrap_or((self.code.definitions(), name));
        let name = name.replace("->", ".");
        let parts = name.split(['.', ':', '#', '\\', '/']).filter(|part| !part.is_empty()).collect_vec();
        let Some((&last, qualifiers)) = parts.split_last() else { return Vec::new() };
        let is_constructor = matches!(last, "__init__" | "__construct" | "constructor" | "initialize");
        let is_meant = |definition: &&Definition| {
            let mut own = name_parts(definition).rev();
            own.next().is_some_and(|own| own == last || is_constructor && own == CONSTRUCTOR)
                && qualifiers.iter().rev().all(|qualifier| own.any(|part| part == *qualifier))
        };
        among.iter().filter(|it| is_constructor || it.name.ends_with(last)).filter(is_meant).collect()
    }

    /// The findings that a subject names, or whose path runs through it.
    pub fn flows(&self, subject: &str, named: &[&Definition]) -> impl Iterator<Item = &'a Finding> {
        let is_touched = move |place: &Place| {
            is_within(&place.path, subject) || named.iter().any(|definition| holds(&definition.place, place))
        };
        self.findings.iter().filter(move |finding| {
            if let Ok(family) = subject.parse::<Family>() {
                return finding.family == family;
            }
            let is_its_api =
                finding.api.strip_suffix(subject).is_some_and(|it| it.is_empty() || it.ends_with('.'));
            [&finding.id, &finding.rule].iter().any(|name| *name == subject)
                || is_its_api && named.is_empty()
                || finding.trace.iter().map(|step| &step.place).chain([&finding.place]).any(is_touched)
        })
    }
}

fn defined(definition: &Definition) -> Lead {
    let (Definition { place, kind, .. }, name) = (definition, definition.nested_name());
    Lead {
        relation: Relation::Definition,
        place: place.clone(),
        claim: format!("`{name}` is defined as a {kind}."),
        detail: String::new(),
        importance: Importance::High,
        onward: None,
    }
}

fn flow(finding: &Finding) -> Lead {
    let Finding { id, family, severity, function, place, .. } = finding;
    let origin = finding.trace.first().filter(|_| family.needs_flow());
    let origin =
        origin.map(|it| format!(", and starts at {}:{}, where {}", it.place.path, it.place.line, it.note));
    Lead {
        relation: Relation::Flow,
        place: place.clone(),
        claim: format!("`{function}` has a {severity} {family} weakness, finding `{id}`."),
        detail: format!("It ends in {}{}.", finding.api, origin.unwrap_or_default()),
        importance: if *severity >= Severity::High { Importance::Critical } else { Importance::High },
        onward: None,
    }
}
