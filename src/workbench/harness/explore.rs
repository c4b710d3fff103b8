//! Searches and inspects within the budget. Each action is one change to the files, and one that they already
//! record is free, so a second run goes over the same ground and carries on where the first one stopped.

use itertools::Itertools;

use super::claims::{Candidate, Evidence};
use super::notes::{Notes, Resource};
use super::{Account, Harness, render};
use crate::error::{Error, Result};
use crate::model::mask;
use crate::text::counted;
use crate::workbench::question::Question;
use crate::workbench::survey::{Importance, Lead, Search, Survey};

/// The most candidates that one search adds.
const MOST: usize = 100;

const EXCERPT_WORDS: usize = 25;
const EXCERPT_WIDTH: usize = 240;

pub struct Exploration<'a> {
    pub(super) harness: &'a Harness,
    pub(super) survey: &'a Survey<'a>,
    pub(super) question: String,
    pub(super) proceed: &'a dyn Fn() -> Result<()>,
    /// How many actions in a row have brought nothing new.
    pub(super) idle: usize,
    pub(super) stop: Option<Stop>,
    /// The candidates that bear on the question.
    pub(super) relevant: Vec<String>,
    pub(super) remarks: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Stop {
    Spent(Resource),
    NothingNew,
    NothingNamed,
}

impl Stop {
    pub fn spent(self) -> Option<Resource> {
        if let Self::Spent(resource) = self { Some(resource) } else { None }
    }
}

/// A claim, and the line that it rests on.
pub(super) struct Found<'a> {
    pub claim: &'a str,
    /// The claim, and perhaps a second sentence.
    pub finding: &'a str,
    pub importance: Importance,
    pub path: &'a str,
    pub line: u32,
    pub text: &'a str,
}

impl<'a> Exploration<'a> {
    /// With no question, it takes the first that is open, or else the last mission.
    pub fn begin(
        harness: &'a Harness,
        survey: &'a Survey<'a>,
        question: &str,
        proceed: &'a dyn Fn() -> Result<()>,
    ) -> Result<Self> {
        let question = harness.update(|notes| {
            let given = Some(question.to_owned()).filter(|it| !it.is_empty());
            let question =
                given.or_else(|| notes.next_question()).or_else(|| notes.missions().pop().map(str::to_owned));
            let question = question.ok_or_else(|| {
                Error::input("there is no question, and no mission")
                    .help("ask one: `ousast harness explore QUESTION`")
            })?;
            if !notes.has_logged("explore", &question) {
                notes.log("explore", &question, 0, false);
            }
            Ok(question)
        })?;
        let (idle, stop, relevant, remarks) = Default::default();
        Ok(Self { harness, survey, question, proceed, idle, stop, relevant, remarks })
    }

    /// Follows the call graph and the flows from whatever the question names.
    pub fn follow_facts(&mut self) -> Result<()> {
        let Question { searches, is_transitive, remarks } = Question::read(&self.question, self.survey);
        (self.remarks, self.stop) = (remarks, searches.is_empty().then_some(Stop::NothingNamed));
        self.survey.follow(&searches, is_transitive, |search, leads| {
            let mut kept = Vec::new();
            for lead in self.search(search, leads)? {
                kept.extend((self.stop.is_none() && self.inspect(&lead)?).then_some(lead));
            }
            Ok(self.stop.is_none().then_some(kept))
        })
    }

    /// Records a search's leads as candidates, and gives those that have a row.
    pub(super) fn search(&mut self, search: &Search, leads: Vec<Lead>) -> Result<Vec<Lead>> {
        let mut leads =
            leads.into_iter().unique_by(|it| (it.place.path.clone(), it.claim.clone())).collect_vec();
        let (found, target) = (counted(leads.len(), "lead"), search.to_string());
        let cut =
            if leads.len() > MOST { format!(", of which the first {MOST} are taken") } else { String::new() };
        leads.truncate(MOST);
        self.harness.update(|notes| {
            let is_known = |lead: &Lead| notes.candidate(&lead.place.path, &topic(&lead.claim)).is_some();
            if notes.has_logged("search", &target) && leads.iter().all(is_known) {
                return Ok(());
            }
            self.act(notes, Resource::Searches, &target, |notes| {
                let add = |it: &Lead| {
                    notes.add_candidate(&it.place.path, &it.relation.to_string(), &topic(&it.claim))
                };
                let new = leads.iter().filter_map(add).count();
                notes.observe([format!("The {target}: {found}{cut}, {new} new.")]);
                new > 0
            })
        })?;
        Ok(leads)
    }

    /// Reads a lead at its source and curates it. It is not worth following if a person has discarded it.
    fn inspect(&mut self, lead: &Lead) -> Result<bool> {
        let (Lead { place, claim, importance, .. }, finding) = (lead, &mask(&lead.text()));
        self.harness.update(|notes| {
            let Some(Candidate { id, status, .. }) = notes.candidate(&place.path, &topic(claim)) else {
                return Ok(false);
            };
            self.relevant.push(id.clone());
            if status.starts_with("curated") || status.starts_with("discarded") {
                return Ok(status.starts_with("curated") || status.contains("evicted"));
            }
            let source = mask(&self.survey.code.text(&place.path)?.unwrap_or_default());
            let text = source.lines().nth(place.line as usize - 1).unwrap_or_default();
            let found =
                Found { claim, finding, importance: *importance, path: &place.path, line: place.line, text };
            let (target, question) = (format!("{id} {}:{}", place.path, place.line), self.question.clone());
            self.act(notes, Resource::Inspections, &target, |notes| found.curate(notes, &id, &question))?;
            Ok(true)
        })
    }

    /// Pays for `work`, does it and logs whether it brought anything new, unless it is time to stop.
    pub(super) fn act(
        &mut self,
        notes: &mut Notes,
        resource: Resource,
        target: &str,
        work: impl FnOnce(&mut Notes) -> bool,
    ) -> Result<()> {
        (self.proceed)()?;
        if self.idle >= notes.settings.get("marginal_gain_window") {
            self.stop = Some(Stop::NothingNew);
        } else if !notes.charge(resource)? {
            self.stop = Some(Stop::Spent(resource));
        } else {
            let is_new = work(notes);
            notes.log(resource.action(), target, 1, is_new);
            self.idle = if is_new { 0 } else { self.idle + 1 };
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Account> {
        self.harness.update(|notes| {
            let ending = match self.stop {
                None => "Every lead has been followed.".to_owned(),
                Some(Stop::Spent(resource)) => format!("Stopped: the budget for {resource} is spent."),
                Some(Stop::NothingNew) => {
                    format!("Stopped: {} in a row brought nothing new.", counted(self.idle, "action"))
                }
                Some(Stop::NothingNamed) => {
                    "Stopped: name a function, a class, a file or a kind of weakness.".to_owned()
                }
            };
            let short_of = self.stop.and_then(Stop::spent).map(|resource| resource.to_string());
            let action = if self.stop.is_none() { "answer" } else { "stop" };
            let is_news = !notes.has_logged(action, &self.question);
            if is_news || self.stop.is_some() {
                notes.observe([self.remarks.iter().chain([&ending]).join(" ")]);
            }
            if is_news && short_of.is_none() {
                notes.log(action, &self.question, 0, false);
            }
            let verifications = notes.verifications();
            let claims = notes.claims().into_iter().filter(|claim| self.relevant.contains(&claim.candidate));
            let lines = claims
                .map(|claim| render::claim(&claim, &verifications))
                .chain(self.remarks)
                .chain([ending])
                .join("\n");
            Ok(Account { text: format!("{lines}\n{}", render::outlook(self.harness, notes)?), short_of })
        })
    }
}

impl Found<'_> {
    /// Says whether it stayed in the curated set.
    pub fn curate(&self, notes: &mut Notes, candidate: &str, question: &str) -> bool {
        let evidence = Evidence {
            claim: self.claim.to_owned(),
            source: self.path.to_owned(),
            locator: format!("{}:{}", self.path, self.line),
            excerpt: excerpt(self.text),
            supports: question.to_owned(),
            ..Evidence::default()
        };
        notes.curate(candidate, self.importance, self.finding, &evidence)
    }
}

pub(super) fn topic(claim: &str) -> String {
    claim.trim_end_matches('.').replace('`', "")
}

/// The start of a line, as a span of code.
pub(super) fn excerpt(line: &str) -> String {
    let words = line.split_whitespace().take(EXCERPT_WORDS - 2).join(" ");
    match format!("{words:.EXCERPT_WIDTH$}") {
        text if text.contains('`') => format!("``` {text} ```"),
        text => format!("`{text}`"),
    }
}
