//! Read-only reconnaissance: one question, and one reply from the facts or from an agent.

use std::io::{self, Write};

use camino::{Utf8Component, Utf8Path};
use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::agent::invalid;
use super::question::Question;
use super::survey::{Relation, Survey};
use crate::error::Result;
use crate::text::{Printable, counted};

/// Once so many places are listed, calls are followed no further.
const ENOUGH: usize = 100;

/// The most places that one search adds.
const MOST: usize = 500;

/// For each subject, how many of each kind of thing were found.
type Counts = IndexMap<String, IndexMap<&'static str, usize>>;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    /// The answer, in a few sentences.
    pub summary: String,
    pub findings: Vec<Note>,
    /// Always empty: a scout changes nothing and proposes nothing.
    #[serde(default)]
    pub proposals: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// Relative to the top of the project.
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub note: String,
}

impl Reply {
    pub fn from_facts(question: &Question, survey: &Survey) -> Result<Self> {
        let (mut reply, mut counts, mut is_cut) = (Self::default(), Counts::new(), false);
        survey.follow(&question.searches, question.is_transitive, |search, mut leads| {
            let room = if search.distance == 0 { MOST } else { ENOUGH.saturating_sub(reply.findings.len()) };
            let noun = match search.relation {
                Relation::Definition => "definition",
                Relation::Flow => "finding",
                _ if search.distance == 0 => "direct call",
                _ => "indirect call",
            };
            *counts.entry(search.subject.clone()).or_default().entry(noun).or_default() += leads.len();
            is_cut |= leads.len() > room;
            leads.truncate(room);
            reply.findings.extend(leads.iter().map(|lead| Note {
                file: lead.place.path.clone(),
                line: Some(lead.place.line),
                note: lead.text(),
            }));
            Ok(Some(leads))
        })?;
        let is_listing = counts.values().all(|own| own.keys().eq(&["definition"])) && counts.len() > 1;
        let sentences = match is_listing {
            true => vec![format!("{}.", counted(reply.findings.len(), "definition"))],
            false => counts.iter().take(ENOUGH).map(sentence).collect(),
        };
        let cut = is_cut.then(|| {
            format!(
                "Only the nearest {} are listed or followed, so the counts may be low.",
                reply.findings.len()
            )
        });
        reply.summary = sentences.into_iter().chain(cut).chain(question.remarks.clone()).join(" ");
        Ok(reply)
    }

    /// What an agent is asked, with the facts' own reply as a start.
    pub fn prompt(&self, question: &str, root: &Utf8Path) -> String {
        let known = self.findings.iter().take(ENOUGH).map(Note::to_string).join("\n");
        format!(
            "Answer this question about the project in {root}. Only read: if you write, delete or commit anything, \
             your reply is discarded.\n\n{question}\n\nFrom its call graph and its data flows:\n{}\n{known}",
            self.summary
        )
    }

    /// Checks what a schema cannot say of an agent's reply.
    pub fn validated(mut self, root: &Utf8Path) -> Result<Self> {
        if self.summary.trim().is_empty() {
            return Err(invalid("its `summary` is empty"));
        } else if !self.proposals.is_empty() {
            return Err(invalid("a scout makes no `proposals`"));
        }
        for Note { file, .. } in &mut self.findings {
            let path = Utf8Path::new(file).strip_prefix(root).unwrap_or(file.as_ref()).to_owned();
            let is_plain = |part| matches!(part, Utf8Component::Normal(_) | Utf8Component::CurDir);
            if path == "" || !path.components().all(is_plain) {
                return Err(invalid(format!("`{}` is no file of the project", Printable(file))));
            }
            *file = path.into();
        }
        Ok(self)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.findings.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        let gap = if self.findings.is_empty() { "" } else { "\n" };
        writeln!(out, "{gap}{}", self.summary.lines().map(Printable).join("\n"))
    }
}

fn sentence((subject, counts): (&String, &IndexMap<&str, usize>)) -> String {
    let name = if subject.is_empty() { "The codebase".into() } else { format!("`{subject}`") };
    format!("{name}: {}.", counts.iter().map(|(noun, count)| counted(*count, noun)).join(", "))
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", Printable(&self.file), Printable(&self.note))
    }
}
