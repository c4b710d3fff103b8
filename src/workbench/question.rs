//! Turns a question in words into searches: which symbols it names, and what it wants to know of them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::codebase::{Definition, Kind, holds};
use super::survey::{Relation, Search, Survey, full_name, name_parts};
use crate::error::likely;
use crate::finding::Family;
use crate::model::function_at;
use crate::scope::normalise;
use crate::text::counted;

/// Words that questions are made of. They name a symbol only in backticks, before `()`, or alone.
const ORDINARY: &str = "a about all an and any anything are as at be by call called caller callers calls can class \
    code codebase could data define defined definition do does each end every file files find finding findings flow \
    flows for from function functions get gets go goes has have here how i if in input into is it its list me method \
    not of on or path paths project reach reached reaches repo repository show tell than that the their them then \
    there this through to untrusted up use used user uses value we what when where whether which who why with work works";

/// The beginnings of words that ask about weaknesses in general.
const WORRIES: [&str; 9] =
    ["finding", "weak", "vulnerab", "secur", "untrusted", "taint", "danger", "inject", "sink"];

/// Of more namesakes than this, only the first are compared by their callers.
const MOST_COMPARED: usize = 64;

#[derive(Default)]
pub struct Question {
    pub searches: Vec<Search>,
    /// Calls are to be followed beyond the first.
    pub is_transitive: bool,
    /// Sentences on how it was understood.
    pub remarks: Vec<String>,
}

struct Word<'t> {
    text: &'t str,
    lower: String,
    /// It looks like code, and not like English.
    is_code: bool,
}

impl Question {
    pub fn read(text: &str, survey: &Survey) -> Self {
        let words = words(text);
        let (wanted, is_transitive) = direction(&words);
        let mut question = Self { is_transitive, ..Self::default() };

        // Anything that looks like code is the subject. Failing that, a family is; failing that, any other word.
        let mut names = words.iter().filter(|word| word.is_code).map(|word| word.text).unique().collect_vec();
        let is_exact = !names.is_empty();
        if !is_exact {
            let families = families(&words).map(|family| Search::new(Relation::Flow, family.to_string()));
            question.searches.extend(families);
        }
        if !is_exact && question.searches.is_empty() {
            let rare = words.iter().filter(|word| !ORDINARY.split(' ').contains(&word.lower.as_str()));
            names = rare.map(|word| word.text).unique().collect();
        }
        let unknown = question.resolve(&names, &words, is_exact, wanted, survey);
        if !is_exact && names.len() > unknown.len() + 1 {
            let taken = names.iter().filter(|name| !unknown.contains(name)).join(", ");
            question
                .remarks
                .push(format!("Taken as names: {taken}. Put one in backticks to ask about it alone."));
        }
        if question.searches.is_empty() && !is_exact && says(&words, &WORRIES) {
            question.searches.push(Search::new(Relation::Flow, ""));
        } else if is_exact || question.searches.is_empty() {
            question.remarks.extend(unknown.iter().filter_map(|name| absence(name, is_exact, survey)));
        }
        if question.searches.is_empty() && !is_exact {
            question.remarks.insert(0, "The question names nothing that the code defines or calls.".into());
        }
        question
    }

    /// Adds the searches for each name, and gives the names that mean nothing.
    fn resolve<'t>(
        &mut self,
        names: &[&'t str],
        words: &[Word],
        is_exact: bool,
        wanted: Option<Relation>,
        survey: &Survey,
    ) -> Vec<&'t str> {
        let meanings = |name: &&'t str| {
            let mut all = survey.named(name);
            all.extend(function_around(name, survey));
            all.retain(|it| is_exact || it.kind != Kind::Variable);
            let others = || words.iter().filter(|word| word.text != *name);
            let hints = |it: &&Definition| others().filter(|word| locates(word.text, it)).count();
            (*name, all.into_iter().max_set_by_key(hints))
        };
        let meanings = names.iter().map(meanings).collect_vec();
        let mut unknown = Vec::new();
        for (name, all) in &meanings {
            let mut others = meanings.iter().filter(|other| other.0 != *name).flat_map(|other| &other.1);
            let file = survey.code.paths().filter(|path| is_exact && is_path(name, path)).collect_vec();
            if others.any(|definition| locates(name, definition)) {
                continue;
            } else if !file.is_empty() {
                file.into_iter().for_each(|path| self.ask(path, [Relation::Flow, Relation::Definition]));
            } else if !all.is_empty() {
                self.ask_of_definitions(name, all, wanted, survey);
            } else if !survey.code.library_calls(name).is_empty() {
                self.ask(name, [Relation::Flow, Relation::Caller]);
            } else if is_exact && survey.flows(name, &[]).next().is_some() {
                self.ask(name, [Relation::Flow]);
            } else {
                unknown.push(*name);
            }
        }
        unknown
    }

    fn ask_of_definitions(
        &mut self,
        name: &str,
        all: &[&Definition],
        wanted: Option<Relation>,
        survey: &Survey,
    ) {
        let Some(relation) = wanted else {
            return all
                .iter()
                .map(|it| full_name(it))
                .unique()
                .for_each(|it| self.ask(&it, [Relation::Definition]));
        };
        let chosen = likeliest(all, survey).into_iter().map(full_name).unique().collect_vec();
        chosen.iter().for_each(|name| self.ask(name, [Relation::Definition, Relation::Flow, relation]));
        if let others @ 1.. = all.iter().map(|it| full_name(it)).unique().count() - chosen.len() {
            self.remarks.push(format!(
                "Left out: {} of `{name}`. Ask where it is defined to list them, and name one as FILE::NAME.",
                counted(others, "other definition")
            ));
        }
    }

    fn ask<const N: usize>(&mut self, subject: &str, relations: [Relation; N]) {
        self.searches.extend(relations.map(|relation| Search::new(relation, subject)));
    }
}

fn words(text: &str) -> Vec<Word<'_>> {
    let is_alone = text.split_whitespace().count() == 1;
    let mut words = Vec::new();
    for written in text.split(|c: char| c.is_whitespace() || ",;".contains(c)) {
        let is_marked = written.contains('`') || written.find('(').is_some_and(|at| at > 0);
        let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
        let text =
            written.trim_start_matches(is_mark).split(['(', '\'', '’', '`']).next().unwrap_or_default();
        let text = text.trim_end_matches(is_mark);
        let is_camel = text.chars().skip(1).any(char::is_uppercase) && text.contains(char::is_lowercase);
        let is_id = text.len() >= 12 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let is_code =
            is_alone || is_marked || is_camel || is_id || text.contains(['_', '.', '/', ':', '#', '>']);
        words.extend((!text.is_empty()).then_some(Word { text, lower: text.to_lowercase(), is_code }));
    }
    words
}

/// Whether some ordinary word begins with one of `stems`.
fn says(words: &[Word], stems: &[&str]) -> bool {
    words.iter().any(|word| !word.is_code && stems.iter().any(|stem| word.lower.starts_with(stem)))
}

/// Which calls are asked about, if not only definitions, and whether they are to be followed beyond the first.
fn direction(words: &[Word]) -> (Option<Relation>, bool) {
    let is =
        |word: Option<&Word>, among: &[&str]| word.is_some_and(|word| among.contains(&word.lower.as_str()));
    let reaches = says(words, &["reach", "flow", "indirect", "lead"]);
    let calls = says(words, &["call", "use", "invok"]);
    let is_forward = is(words.first(), &["what", "which"])
        && says(words, &["does"])
        && is(words.last(), &["call", "reach", "use", "invoke", "do"]);
    let relation = if is_forward || says(words, &["callee"]) { Relation::Callee } else { Relation::Caller };
    let is_about_definitions = says(words, &["defin", "declar"]) && !reaches && !calls;
    ((!is_about_definitions).then_some(relation), reaches || !(calls || is_forward))
}

fn families(words: &[Word]) -> impl Iterator<Item = Family> {
    let named = |(index, Word { lower, .. }): (usize, &Word)| {
        let is_attack =
            |next: &Word| ["inject", "travers", "execut"].iter().any(|it| next.lower.starts_with(it));
        let is_everyday = ["code", "path", "other", "memory", "trust", "command"].contains(&lower.as_str());
        lower.parse().ok().filter(|_| !is_everyday || words.get(index + 1).is_some_and(is_attack))
    };
    words.iter().enumerate().filter_map(named).unique()
}

fn is_path(word: &str, path: &str) -> bool {
    path.strip_suffix(&normalise(word)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// The innermost function at a place such as `shop/views.py:28`.
fn function_around<'a>(word: &str, survey: &Survey<'a>) -> Option<&'a Definition> {
    let mut parts = word.split(':');
    let (file, line) = (parts.next()?, parts.next()?.parse().ok()?);
    let path = survey.code.paths().filter(|path| is_path(file, path)).min_by_key(|path| path.len())?;
    function_at(survey.code.definitions(), path, line)
}

/// Whether a word says where a definition is: its file, its module or its class.
fn locates(word: &str, definition: &Definition) -> bool {
    let is_around = name_parts(definition).rev().skip(1).take(2).contains(&word);
    is_around && !ORDINARY.split(' ').contains(&word) || is_path(word, &definition.place.path)
}

/// Of namesakes, those that matter most: called at all, then by findings, dangerous operations, and callers.
fn likeliest<'d>(all: &[&'d Definition], survey: &Survey) -> Vec<&'d Definition> {
    if all.len() == 1 {
        return all.to_vec();
    }
    let risk = |it: &'d Definition| {
        let is_dangerous = survey.alerts.iter().any(|alert| holds(&it.place, &alert.place));
        (it.kind != Kind::Variable, survey.flows(&full_name(it), &[it]).next().is_some(), is_dangerous)
    };
    let riskiest = all.iter().copied().sorted_by_cached_key(|it| Reverse(risk(it))).take(MOST_COMPARED);
    riskiest.max_set_by_key(|it| {
        let callers = survey.code.callers(it);
        let from_afar = callers.iter().filter(|call| call.place.path != it.place.path).count();
        (!callers.is_empty(), risk(it), from_afar, callers.len())
    })
}

/// Says that a name means nothing, and what may have been meant.
fn absence(name: &str, is_exact: bool, survey: &Survey) -> Option<String> {
    let names = || survey.code.definitions().iter().filter_map(|it| name_parts(it).next_back());
    let stem: String =
        name.to_lowercase().chars().take(name.chars().count().saturating_sub(5).max(5)).collect();
    let alike = names().filter(|other| stem.len() > 4 && other.to_lowercase().contains(&stem));
    let alike = likely(name, names()).filter(|_| is_exact).into_iter().chain(alike).unique().take(5);
    match (is_exact, alike.map(|name| format!("`{name}`")).join(", ")) {
        (true, none) if none.is_empty() => Some(format!("Nothing analysed defines or calls `{name}`.")),
        (true, alike) => Some(format!("Nothing analysed defines or calls `{name}`; try {alike}.")),
        (false, alike) => (!alike.is_empty()).then(|| format!("For \"{name}\", try {alike}.")),
    }
}
