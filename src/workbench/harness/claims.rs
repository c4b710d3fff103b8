//! What the research has found: candidates, the claims that are curated from them, their evidence and their verdicts.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{Notes, next, plain};
use super::page::{Columns, Row};
use super::settings::Eviction;
use crate::text::{Printable, pattern};
use crate::workbench::survey::Importance;

pub const CANDIDATES: Columns<6> = ["ID", "Source", "Type", "Topic", "Status", "First seen"];
pub const CURATED: Columns<5> = ["ID", "Importance", "Finding", "Source candidate", "Evidence"];
pub const VERDICTS: Columns<7> = ["ID", "Claim", "Method", "Verdict", "Confidence", "Evidence", "Date"];

/// The fields of a section of `evidence.md`.
const FIELDS: [&str; 5] = ["Claim", "Source", "Locator", "Excerpt", "Supports"];

static EVIDENCE_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bE-?[0-9]+\b"));

pub struct Candidate {
    line: usize,
    pub id: String,
    pub source: String,
    pub topic: String,
    /// In lower case.
    pub status: String,
}

#[derive(Clone, Default)]
pub struct Evidence {
    pub id: String,
    pub claim: String,
    pub source: String,
    pub locator: String,
    pub excerpt: String,
    pub supports: String,
    pub lines: Range<usize>,
}

/// A curated claim, with the evidence for it. That is blank, but for its id, if there is none.
pub struct Claim {
    line: usize,
    pub importance: Importance,
    pub finding: String,
    pub candidate: String,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Verdict {
    Verified,
    Refuted,
    Unverifiable,
}

/// What came of checking some evidence.
pub struct Check {
    pub verdict: Verdict,
    pub method: String,
    pub confidence: &'static str,
    /// Where the evidence is, if that is not as it is on record.
    pub moved: Option<Sighting>,
}

/// Where some evidence is now.
pub struct Sighting {
    pub path: String,
    pub line: usize,
    pub excerpt: String,
}

/// By the id of its evidence, the last row that gives a verdict.
pub type Verifications = FxHashMap<String, Verification>;

/// A row of `verification.md`.
pub struct Verification {
    line: usize,
    /// Nothing if it is not understood.
    pub verdict: Option<Verdict>,
    pub method: String,
    pub date: String,
}

impl Claim {
    pub fn verdict(&self, verifications: &Verifications) -> Option<Verdict> {
        verifications.get(&self.evidence.id)?.verdict
    }
}

impl Notes {
    pub fn all_candidates(&self) -> impl Iterator<Item = Candidate> + use<> {
        self.candidates.rows(CANDIDATES).into_iter().map(
            |Row { line, cells: [id, source, _, topic, status, _] }| Candidate {
                line,
                id,
                source: plain(&source),
                topic,
                status: plain(&status).to_lowercase(),
            },
        )
    }

    pub fn candidate(&self, source: &str, topic: &str) -> Option<Candidate> {
        let (source, topic) = (Printable(source).to_string(), Printable(topic).to_string());
        self.all_candidates().find(|it| it.source == source && it.topic == topic)
    }

    /// Gives its id, or nothing if this source and topic have a row already.
    pub fn add_candidate(&mut self, source: &str, kind: &str, topic: &str) -> Option<String> {
        self.candidate(source, topic).is_none().then(|| {
            let curated =
                self.curated.rows(CURATED).into_iter().map(|Row { cells: [.., candidate, _], .. }| candidate);
            let known = self.all_candidates().map(|it| it.id).chain(curated);
            let id = format!("C{:03}", next(known));
            self.candidates.extend(CANDIDATES, &[[&id, source, kind, topic, "new", &today()]]);
            id
        })
    }

    pub fn set_status(&mut self, candidate: &str, status: &str) {
        if let Some(row) = self.all_candidates().find(|it| it.id == candidate) {
            self.candidates.set(CANDIDATES, row.line, "Status", status);
        }
    }

    pub fn all_evidence(&self) -> Vec<Evidence> {
        let read = |(title, lines): (&str, Range<usize>)| {
            let id = evidence_id(title)?.to_owned();
            let field = |name| self.evidence.field(lines.clone(), name).unwrap_or_default().1.to_owned();
            let [claim, source, locator, excerpt, supports] = FIELDS.map(field);
            Some(Evidence { id, claim, source: plain(&source), locator, excerpt, supports, lines })
        };
        self.evidence.sections().into_iter().filter_map(read).collect()
    }

    /// The most important first. One whose importance is not understood counts as medium.
    pub fn claims(&self) -> Vec<Claim> {
        let all: FxHashMap<_, _> =
            self.all_evidence().into_iter().rev().map(|it| (it.id.clone(), it)).collect();
        let claim = |row: Row<5>| {
            let id = cited(&row).to_owned();
            let Row { line, cells: [_, importance, finding, candidate, _] } = row;
            let evidence = all.get(&id).cloned().unwrap_or_else(|| Evidence {
                id,
                claim: finding.clone(),
                ..Evidence::default()
            });
            Claim {
                line,
                importance: plain(&importance).parse().unwrap_or(Importance::Medium),
                finding,
                candidate,
                evidence,
            }
        };
        self.curated.rows(CURATED).into_iter().map(claim).sorted_by_key(|claim| claim.importance).collect()
    }

    /// Keeps a claim and its evidence. At the cap some claim has to go, so this says whether the new one stayed.
    pub fn curate(
        &mut self,
        candidate: &str,
        importance: Importance,
        finding: &str,
        evidence: &Evidence,
    ) -> bool {
        let Evidence { claim, source, locator, excerpt, supports, .. } = evidence;
        let sections = self.evidence.sections().into_iter().filter_map(|(title, _)| evidence_id(title));
        let rows = self.curated.rows(CURATED);
        let id = format!("E{:03}", next(sections.chain(rows.iter().map(cited))));
        let fields = FIELDS.iter().zip([claim, source, locator, excerpt, supports]);
        let fields = fields.map(|(name, value)| format!("- {name}: {}", Printable(value))).join("\n");
        self.evidence.append(&format!("## {id}\n\n{fields}"));
        let link = format!("[{id}](evidence.md#{})", id.to_lowercase());
        self.curated.extend(CURATED, &[[&id, &importance.to_string(), finding, candidate, &link]]);
        self.set_status(candidate, &format!("curated:{id}"));
        for _ in self.settings.get("max_curated")..=rows.len() {
            self.evict(supports);
        }
        self.curated.rows(CURATED).iter().any(|row| cited(row) == id)
    }

    /// Of equally important claims, those for other questions go first, and then the last to be found.
    fn evict(&mut self, question: &str) {
        let claims = self.claims().into_iter();
        let evicted = match self.settings.get("evict_policy") {
            Eviction::Oldest => claims.min_by_key(|claim| claim.line),
            Eviction::LeastImportant => {
                claims.max_by_key(|it| (it.importance, it.evidence.supports != question, it.line))
            }
        };
        let Some(Claim { line, importance, finding, candidate, evidence }) = evicted else { return };
        self.curated.lines.remove(line);
        self.set_status(&candidate, "discarded(evicted at the cap)");
        self.log("evict", &format!("{} ({importance}): {finding}", evidence.id), 0, false);
    }

    /// The curated evidence, the most important first, and then any that a person has added beside it.
    pub fn to_verify(&self) -> Vec<Evidence> {
        let evicted = self.logged("evict");
        let evicted: FxHashSet<_> = evicted.iter().filter_map(|target| evidence_id(target)).collect();
        let is_kept = |it: &Evidence| !evicted.contains(&*it.id);
        let curated = self.claims().into_iter().map(|claim| claim.evidence);
        curated.chain(self.all_evidence().into_iter().filter(is_kept)).unique_by(|it| it.id.clone()).collect()
    }

    pub fn verifications(&self) -> Verifications {
        let read = |Row { line, cells: [_, _, method, verdict, _, about, date] }: Row<7>| {
            let verification = Verification { line, verdict: plain(&verdict).parse().ok(), method, date };
            (!verdict.is_empty()).then(|| (evidence_id(&about).unwrap_or(&about).to_owned(), verification))
        };
        self.verification.rows(VERDICTS).into_iter().filter_map(read).collect()
    }

    /// Writes verdicts down, each over the last one on its evidence if there is one.
    pub fn set_verdicts<'c>(&mut self, checks: impl Iterator<Item = (&'c Evidence, &'c Check)>) {
        let (known, mut new) = (self.verifications(), Vec::new());
        let first = next(self.verification.rows(VERDICTS).iter().map(|row| &row.cells[0]));
        for (Evidence { id, claim, .. }, Check { verdict, method, confidence, .. }) in checks {
            let number = format!("V{:03}", first + new.len() as u64);
            let cells = [&number, claim, method, &verdict.to_string(), *confidence, id, &today()];
            let Some(Verification { line, .. }) = known.get(id) else {
                new.push(cells.map(str::to_owned));
                continue;
            };
            // It keeps its number, and its claim as that was worded.
            for (column, value) in VERDICTS.into_iter().zip(cells).skip(2) {
                self.verification.set(VERDICTS, *line, column, value);
            }
        }
        self.verification.extend(VERDICTS, &new);
    }
}

/// The id of a curated claim's evidence.
fn cited(Row { cells: [id, .., evidence], .. }: &Row<5>) -> &str {
    evidence_id(evidence).unwrap_or(id)
}

fn evidence_id(text: &str) -> Option<&str> {
    EVIDENCE_ID.find(text).map(|id| id.as_str())
}

fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}
