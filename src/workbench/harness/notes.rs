//! The six files in memory, and what they say of the work itself: missions, budgets, the log and observations.

use std::fmt::Display;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::blank;
use super::page::{Columns, Page, Row, is_named};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::text::{Printable, pattern};

pub const FILES: [&str; 6] =
    ["budget.md", "candidates.md", "curated.md", "evidence.md", "verification.md", "observations.md"];

pub const BUDGET: Columns<4> = ["Resource", "Budget", "Spent", "Remaining"];
pub const LOG: Columns<5> = ["#", "Action", "Target", "Cost", "New evidence?"];

/// The settings that `init` writes into `budget.md`, where they then hold.
pub const LIMITS: [&str; 5] =
    ["context_tokens", "marginal_gain_window", "require_critical_verified", "max_curated", "evict_policy"];

/// In characters.
const LONGEST_OBSERVATION: usize = 400;

static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[0-9]+[.)]|[-*+])\s+(.*)"));
static OBSERVATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*\[O-([0-9]+)\W*?\]\**\s*(.*)"));

#[derive(Clone)]
pub struct Notes {
    pub settings: Settings,
    budget: Page,
    pub candidates: Page,
    pub curated: Page,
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

pub struct Balance {
    line: usize,
    pub budget: usize,
    pub spent: usize,
}

impl Notes {
    /// A page that is missing is a blank one.
    pub fn new(pages: [Option<Page>; 6], settings: &Settings) -> Result<Self> {
        let mut pages = pages
            .into_iter()
            .zip(blank::pages(settings))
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
        Resource::iter().try_for_each(|resource| notes.balance(resource).map(drop))?;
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
            .filter_map(|line| Some(LIST_ITEM.captures(&self.budget.lines[line])?.get(1)?.as_str().trim()))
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
        self.log_all([(action, target, cost, is_new)]);
    }

    /// Each is an action, its target, its cost, and whether it brought anything new.
    pub fn log_all<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, impl Display, u8, bool)>) {
        let first = next(self.budget.rows(LOG).iter().map(|row| &row.cells[0]));
        let rows = entries.into_iter().zip(first..).map(|((action, target, cost, is_new), number)| {
            let is_new = if is_new { "yes" } else { "no" };
            [number.to_string(), action.into(), target.to_string(), cost.to_string(), is_new.into()]
        });
        self.budget.extend(LOG, &rows.collect_vec());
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

    /// Each with its number.
    pub fn observations(&self) -> Vec<(&str, &str)> {
        let entries = self.observations.lines.iter().filter_map(|line| OBSERVATION.captures(line));
        entries.map(|entry| entry.extract()).map(|(_, [number, text])| (number, text.trim())).collect()
    }

    pub fn observe(&mut self, texts: impl IntoIterator<Item = String>) {
        let all = self.observations();
        let (is_first, number) = (all.is_empty(), next(all.iter().map(|(number, _)| number)));
        let earliest: FxHashMap<_, _> = all.into_iter().rev().map(|(number, text)| (text, number)).collect();
        let entry = |(text, number): (String, u64)| {
            let text = format!("{:.LONGEST_OBSERVATION$}", Printable(text.trim()).to_string());
            let mark = earliest.get(&*text).map(|other| format!(" (duplicate of O-{other})"));
            format!("- [O-{number:03}] {text}{}", mark.unwrap_or_default())
        };
        let entries = texts.into_iter().zip(number..).map(entry).collect_vec();
        if is_first && !entries.is_empty() {
            self.observations.append(&entries.join("\n"));
        } else {
            self.observations.lines.extend(entries);
        }
    }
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
