//! Keeps what rules are judged by out of what they are improved from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::case::Split;
use crate::memory::repo;

/// Why a repository gives no evidence. Where several apply, the first is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Bar {
    #[strum(to_string = "of a population being qualified")]
    QualifiedPopulation,
    #[strum(to_string = "in the holdout split")]
    Holdout,
    #[strum(to_string = "of a case of the gate")]
    GateCase,
}

/// Bars whole repositories, because one pin's code is mostly the next one's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Guard {
    qualified_populations: Vec<String>,
    barred: BTreeMap<String, Bar>,
}

impl Guard {
    pub fn new(qualified_populations: &[String]) -> Self {
        Self { qualified_populations: qualified_populations.to_vec(), barred: BTreeMap::new() }
    }

    /// Learns of a repository from a case or a row.
    pub fn notice(&mut self, repo: &str, population: &str, split: Split) {
        if self.qualified_populations.iter().any(|qualified| qualified == population) {
            self.bar(repo, Bar::QualifiedPopulation);
        } else if split == Split::Holdout {
            self.bar(repo, Bar::Holdout);
        }
    }

    pub fn bar(&mut self, repo: &str, bar: Bar) {
        self.barred.entry(name(repo)).and_modify(|first| *first = bar.min(*first)).or_insert(bar);
    }

    pub fn bars(&self, repo: &str) -> Option<Bar> {
        self.barred.get(&name(repo)).copied()
    }
}

fn name(repo: &str) -> String {
    repo::canonical(repo).to_lowercase()
}
