//! What the six files hold: budgets and the log, candidates, curated claims, evidence, verdicts and observations.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::page::{Columns, Page, Row, is_named, table};
use super::settings::{Eviction, Settings};
use crate::error::{Error, Result};
use crate::text::{Printable, pattern};
use crate::workbench::survey::Importance;

pub const FILES: [&str; 6] =
    ["budget.md", "candidates.md", "curated.md", "evidence.md", "verification.md", "observations.md"];

const BUDGET: Columns<4> = ["Resource", "Budget", "Spent", "Remaining"];
const LOG: Columns<5> = ["#", "Action", "Target", "Cost", "New evidence?"];
pub const CANDIDATES: Columns<6> = ["ID", "Source", "Type", "Topic", "Status", "First seen"];
const CURATED: Columns<5> = ["ID", "Importance", "Finding", "Source candidate", "Evidence"];
pub const VERDICTS: Columns<7> = ["ID", "Claim", "Method", "Verdict", "Confidence", "Evidence", "Date"];

/// The settings that `init` writes into `budget.md`, where they then hold.
const LIMITS: [&str; 5] =
    ["context_tokens", "marginal_gain_window", "require_critical_verified", "max_curated", "evict_policy"];

static EVIDENCE_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bE-?[0-9]+\b"));
static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:([0-9]+)[.)]|[-*+])\s+(.*)"));
static OBSERVATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*\[O-([0-9]+)\W*?\]\**\s*(.*)"));

#[derive(Clone)]
pub struct Notes {
    pub settings: Settings,
    budget: Page,
    pub candidates: Page,
    curated: Page,
    pub evidence: Page,
    pub verification: Page,
    observations: Page,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Searches,
    Inspections,
    Verifications,
}

impl Resource {
    /// What the log calls the action that costs one.
    pub fn action(self) -> &'static str {
        match self {
            Self::Searches => "search",
            Self::Inspections => "inspect",
            Self::Verifications => "verify",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Verdict {
    Verified,
    Refuted,
    Unverifiable,
}

pub struct Balance {
    line: usize,
    pub budget: usize,
    pub spent: usize,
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

impl Notes {
    /// A page that is missing is a blank one.
    pub fn new(pages: [Option<Page>; 6], settings: &Settings) -> Result<Self> {
        let mut pages = pages
            .into_iter()
            .zip(blank(settings))
            .map(|(page, blank)| page.unwrap_or_else(|| Page::new(&blank)));
        let [budget, candidates, curated, evidence, verification, observations] =
            pages.next_array().expect("there are six");
        let mut settings = settings.clone();
        for key in LIMITS {
            if let Some((_, value)) = budget.field(0..budget.lines.len(), key) {
                settings.set(key, &plain(value.split_whitespace().next().unwrap_or_default()))?;
            }
        }
        let notes = Self { settings, budget, candidates, curated, evidence, verification, observations };
        <Resource as strum::IntoEnumIterator>::iter()
            .try_for_each(|resource| notes.balance(resource).map(drop))?;
        Ok(notes)
    }

    /// In the order of [`FILES`].
    pub fn pages(&self) -> [&Page; 6] {
        [
            &self.budget,
            &self.candidates,
            &self.curated,
            &self.evidence,
            &self.verification,
            &self.observations,
        ]
    }

    pub fn missions(&self) -> Vec<&str> {
        let lines = self.budget.section("Mission").into_iter().flatten();
        lines
            .filter_map(|line| Some(LIST_ITEM.captures(&self.budget.lines[line])?.get(2)?.as_str().trim()))
            .collect()
    }

    /// Says whether it is new.
    pub fn add_mission(&mut self, mission: &str) -> bool {
        let mission = Printable(mission).to_string();
        if mission.is_empty() || self.missions().contains(&&*mission) {
            return false;
        }
        let Some(section) = self.budget.section("Mission") else {
            self.budget.append(&format!("## Mission\n\n1. {mission}"));
            return true;
        };
        let (item, lines) = (format!("{}. {mission}", self.missions().len() + 1), &mut self.budget.lines);
        match section.clone().rfind(|line| !lines[*line].trim().is_empty()) {
            Some(last) => lines.insert(last + 1, item),
            None => drop(lines.splice(section.start..section.start, [String::new(), item])),
        }
        true
    }

    pub fn balance(&self, resource: Resource) -> Result<Balance> {
        let row =
            self.budget.rows(BUDGET).into_iter().find(|row| is_named(&row.cells[0], &resource.to_string()));
        let Row { line, cells: [_, budget, spent, _] } = row.ok_or_else(|| {
            Error::input(format!("there is no budget for {resource}")).help(format!(
                "add the row `| {resource} | 30 | 0 | 30 |` below `| {} |`",
                BUDGET.join(" | ")
            ))
        })?;
        let number = |cell: &str| {
            plain(cell)
                .parse()
                .map_err(|_| Error::input(format!("line {}: `{cell}` is not a whole number", line + 1)))
        };
        Ok(Balance {
            line,
            budget: number(&budget)?,
            spent: if spent.is_empty() { 0 } else { number(&spent)? },
        })
    }

    /// Pays for an action, unless the budget is spent.
    pub fn charge(&mut self, resource: Resource) -> Result<bool> {
        let Balance { line, budget, spent } = self.balance(resource)?;
        if spent < budget {
            self.budget.set(BUDGET, line, "Spent", &(spent + 1).to_string());
            self.budget.set(BUDGET, line, "Remaining", &(budget - spent - 1).to_string());
        }
        Ok(spent < budget)
    }

    pub fn log(&mut self, action: &str, target: &str, cost: u8, is_new: bool) {
        let number = next(self.budget.rows(LOG).iter().map(|row| &*row.cells[0]));
        self.budget.push(
            LOG,
            [&number.to_string(), action, target, &cost.to_string(), if is_new { "yes" } else { "no" }],
        );
    }

    /// The targets of an action, in the order of the log.
    pub fn logged(&self, action: &str) -> Vec<String> {
        let rows = self.budget.rows(LOG).into_iter().map(|row| row.cells);
        rows.filter_map(|[_, own, target, ..]| is_named(&own, action).then_some(target)).collect()
    }

    pub fn has_logged(&self, action: &str, target: &str) -> bool {
        self.logged(action).contains(&Printable(target.trim()).to_string())
    }

    /// Each question that was explored, and whether it is answered.
    pub fn questions(&self) -> Vec<(String, bool)> {
        let answered = self.logged("answer");
        self.logged("explore").into_iter().unique().map(|it| (it.clone(), answered.contains(&it))).collect()
    }

    /// The first question or mission that was cut short or never begun.
    pub fn next_question(&self) -> Option<String> {
        let ended = [self.logged("answer"), self.logged("stop")].concat();
        let mut all =
            self.logged("explore").into_iter().chain(self.missions().into_iter().map(str::to_owned));
        all.find(|question| !ended.contains(question))
    }

    pub fn candidate(&self, source: &str, topic: &str) -> Option<Row<6>> {
        let (source, topic) = (Printable(source).to_string(), Printable(topic).to_string());
        self.candidates
            .rows(CANDIDATES)
            .into_iter()
            .find(|row| plain(&row.cells[1]) == source && row.cells[3] == topic)
    }

    /// Gives its id, or nothing if this source and topic have a row already.
    pub fn add_candidate(&mut self, source: &str, kind: &str, topic: &str) -> Option<String> {
        self.candidate(source, topic).is_none().then(|| {
            let rows = self.candidates.rows(CANDIDATES).into_iter().map(|row| row.cells[0].clone());
            let id = format!("C{:03}", next(rows.chain(self.claims().into_iter().map(|it| it.candidate))));
            self.candidates.push(CANDIDATES, [&id, source, kind, topic, "new", &today()]);
            id
        })
    }

    pub fn set_status(&mut self, candidate: &str, status: &str) {
        if let Some(row) = self.candidates.rows(CANDIDATES).iter().find(|row| row.cells[0] == candidate) {
            self.candidates.set(CANDIDATES, row.line, "Status", status);
        }
    }

    pub fn all_evidence(&self) -> Vec<Evidence> {
        let read = |(title, lines): (&str, Range<usize>)| {
            let id = evidence_id(title)?.to_owned();
            let field = |name| self.evidence.field(lines.clone(), name).unwrap_or_default().1.to_owned();
            let [claim, source, locator, excerpt, supports] =
                ["Claim", "Source", "Locator", "Excerpt", "Supports"].map(field);
            Some(Evidence { id, claim, source: plain(&source), locator, excerpt, supports, lines })
        };
        self.evidence.sections().into_iter().filter_map(read).collect()
    }

    /// The most important first. One whose importance is not understood counts as medium.
    pub fn claims(&self) -> Vec<Claim> {
        let all = self.all_evidence();
        let claim = |Row { line, cells: [id, importance, finding, candidate, evidence] }: Row<5>| {
            let id = evidence_id(&evidence).unwrap_or(&id);
            let evidence = all.iter().find(|it| it.id == id).cloned();
            let evidence = evidence.unwrap_or_else(|| Evidence {
                id: id.to_owned(),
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
        let known =
            self.all_evidence().into_iter().chain(self.claims().into_iter().map(|claim| claim.evidence));
        let id = format!("E{:03}", next(known.map(|it| it.id)));
        let fields = [
            ("Claim", claim),
            ("Source", source),
            ("Locator", locator),
            ("Excerpt", excerpt),
            ("Supports", supports),
        ];
        let fields = fields.map(|(name, value)| format!("- {name}: {}", Printable(value)));
        self.evidence.append(&format!("## {id}\n\n{}", fields.join("\n")));
        let link = format!("[{id}](evidence.md#{})", id.to_lowercase());
        self.curated.push(CURATED, [&id, &importance.to_string(), finding, candidate, &link]);
        self.set_status(candidate, &format!("curated:{id}"));
        while self.claims().len() > self.settings.get("max_curated") {
            self.evict(supports);
        }
        self.claims().iter().any(|claim| claim.evidence.id == id)
    }

    /// Of equally important claims, those for other questions go first, and then the last to be found.
    fn evict(&mut self, question: &str) {
        let claims = self.claims().into_iter();
        let Some(Claim { line, importance, finding, candidate, evidence }) =
            (match self.settings.get("evict_policy") {
                Eviction::Oldest => claims.min_by_key(|claim| claim.line),
                Eviction::LeastImportant => {
                    claims.max_by_key(|it| (it.importance, it.evidence.supports != question, it.line))
                }
            })
        else {
            return;
        };
        self.curated.lines.remove(line);
        self.set_status(&candidate, "discarded(evicted at the cap)");
        self.log("evict", &format!("{} ({importance}): {finding}", evidence.id), 0, false);
    }

    /// The curated evidence, the most important first, and then any that a person has added beside it.
    pub fn to_verify(&self) -> Vec<Evidence> {
        let evicted = self.logged("evict");
        let is_kept = |it: &Evidence| !evicted.iter().any(|target| evidence_id(target) == Some(&it.id));
        let curated = self.claims().into_iter().map(|claim| claim.evidence);
        curated.chain(self.all_evidence().into_iter().filter(is_kept)).unique_by(|it| it.id.clone()).collect()
    }

    pub fn verdict(&self, evidence: &str) -> Option<Verdict> {
        plain(&self.verdict_row(evidence)?.cells[3]).parse().ok()
    }

    /// The last row that gives a verdict on a piece of evidence.
    pub fn verdict_row(&self, evidence: &str) -> Option<Row<7>> {
        let is_about = |row: &Row<7>| evidence_id(&row.cells[5]).unwrap_or(&row.cells[5]) == evidence;
        self.verification.rows(VERDICTS).into_iter().rfind(|row| is_about(row) && !row.cells[3].is_empty())
    }

    /// Each with its number.
    pub fn observations(&self) -> Vec<(&str, &str)> {
        let entries = self.observations.lines.iter().filter_map(|line| OBSERVATION.captures(line));
        entries.map(|entry| entry.extract()).map(|(_, [number, text])| (number, text.trim())).collect()
    }

    pub fn observe(&mut self, text: &str) {
        let (all, text) = (self.observations(), format!("{:.400}", Printable(text.trim()).to_string()));
        let first =
            all.iter().find(|other| other.1 == text).map(|other| format!(" (duplicate of O-{})", other.0));
        let entry =
            format!("- [O-{:03}] {text}{}", next(all.iter().map(|it| it.0)), first.unwrap_or_default());
        if all.is_empty() { self.observations.append(&entry) } else { self.observations.lines.push(entry) }
    }
}

pub fn evidence_id(text: &str) -> Option<&str> {
    EVIDENCE_ID.find(text).map(|id| id.as_str())
}

/// The number after the greatest in some ids.
pub fn next(ids: impl Iterator<Item = impl AsRef<str>>) -> u64 {
    let numbers =
        ids.filter_map(|id| id.as_ref().trim_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().ok());
    numbers.max().map_or(1, |greatest| u64::from(greatest) + 1)
}

/// A word without its emphasis.
pub fn plain(cell: &str) -> String {
    cell.trim_matches(['*', '`', ' ']).to_owned()
}

pub fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

fn blank(settings: &Settings) -> [String; 6] {
    let [context, window, critical, most, policy] =
        LIMITS.map(|key| format!("- {key}: {}", settings.get::<String>(key)));
    let budget = |resource: Resource| {
        format!("| {resource} | {0} | 0 | {0} |\n", settings.get::<usize>(&resource.to_string()))
    };
    let budgets: String = <Resource as strum::IntoEnumIterator>::iter().map(budget).collect();
    [
        format!(
            "# Harness budget\n\n## Mission\n\n## Budget\n\n{}{budgets}\n\
             The context cap bounds what `status` prints and what a model is first shown.\n\n{context}\n\n\
             ## Stop conditions\n\n\
             Work stops when a needed budget is spent, when a window of actions in a row brings nothing new, or when\n\
             the mission is answered and every critical claim is verified.\n\n{window}\n{critical}\n\n\
             ## Curation\n\n{most}\n{policy}\n\n## Action log\n\n{}",
            table(BUDGET),
            table(LOG)
        ),
        format!(
            "# Candidates\n\nOne row for each source and topic. Status goes `new`, `inspected`, then `curated:<E-id>` or\n\
             `discarded(<reason>)`.\n\n{}",
            table(CANDIDATES)
        ),
        format!("# Curated claims\n\nImportance is critical, high, medium or low.\n\n{}", table(CURATED)),
        "# Evidence\n\nA section for each piece, with its claim, source, locator, excerpt and what it supports.\n".into(),
        format!(
            "# Verification\n\nA verdict is verified, refuted or unverifiable. Verified means checked again at the source.\n\n{}",
            table(VERDICTS)
        ),
        "# Observations\n\nShort entries, which are only ever added.\n".into(),
    ]
}
