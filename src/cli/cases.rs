//! What `benchmark`, `pairs` and `improve` share: a file of labelled cases, and the loop built over it.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Value, json};

use super::flags::EngineFlags;
use super::surroundings::{absolute, existing};
use crate::case::Case;
use crate::engine::Built;
use crate::error::{Error, Result, likely};
use crate::finding::Family;
use crate::graph::{self, Source};

#[derive(clap::Args)]
pub struct CaseFlags {
    /// A file of labelled cases
    #[arg(value_name = "CASES")]
    file: Utf8PathBuf,
    /// Only these cases
    #[arg(long = "case", value_name = "ID", value_delimiter = ',')]
    ids: Vec<String>,
    /// Only the cases in these languages
    #[arg(long = "language", value_name = "NAME", value_delimiter = ',')]
    languages: Vec<String>,
    /// Only the cases with a site of these families
    #[arg(long = "family", value_name = "NAME", value_delimiter = ',')]
    families: Vec<String>,
    /// Only the cases of this split
    #[arg(long, value_parser = ["train", "holdout"])]
    split: Option<String>,
    /// Further rules
    #[arg(long, value_name = "DIR")]
    rules: Vec<Utf8PathBuf>,
    /// A file that overrides the statuses of rules
    #[arg(long, value_name = "FILE")]
    policy: Option<Utf8PathBuf>,
    /// A graph file, for its `analysis` and `memory`
    #[arg(long, value_name = "FILE")]
    pub config: Option<Utf8PathBuf>,
    #[command(flatten)]
    engine: EngineFlags,
}

impl CaseFlags {
    /// The cases that were asked for, of which there is at least one.
    pub fn load(&self) -> Result<Vec<Case>> {
        type Values = fn(&Case) -> Vec<String>;
        let filters: [(&str, &[String], Values); 4] = [
            ("id", &self.ids, |case| vec![case.id.clone()]),
            ("language", &self.languages, |case| Vec::from_iter(case.language.clone())),
            ("family", &self.families, families),
            ("split", self.split.as_slice(), |case| vec![case.split().to_string()]),
        ];
        let is_among =
            |name: &String, values: &[String]| values.iter().any(|it| it.eq_ignore_ascii_case(name));
        let mut cases = graph::load_cases(&self.file)?;
        for (what, wanted, values) in filters {
            let known = cases.iter().flat_map(values).collect_vec();
            if let Some(name) = wanted.iter().find(|name| !is_among(name, &known)) {
                let error = Error::input(format!("no case of {} has the {what} `{name}`", self.file));
                return Err(error.suggest(likely(name, known.iter().map(String::as_str))));
            }
        }
        for (_, wanted, values) in filters.into_iter().filter(|(_, wanted, _)| !wanted.is_empty()) {
            cases.retain(|case| values(case).iter().any(|value| is_among(value, wanted)));
        }
        if cases.is_empty() {
            return Err(Error::input(format!("{} has no such case", self.file)));
        }
        Ok(cases)
    }

    /// Builds `goal` in the bundled loop, with the keys of `graph` added, leaving the outputs below `root`.
    pub fn build(&self, cases: Vec<Case>, mut graph: Value, goal: &str, root: &Utf8Path) -> Result<Built> {
        let mut analysis = self.config.as_deref().map(graph::load_config).transpose()?.unwrap_or_default();
        analysis.rules.extend(existing(&self.rules)?);
        analysis.policy = self.policy.as_deref().map(absolute).transpose()?.or(analysis.policy);
        graph["version"] = 1.into();
        graph["include"] = json!(["builtin:loop"]);
        let source = Source::bundled(goal, &graph, root.into(), cases, analysis);
        self.engine.build(source, &[goal.into()], true)
    }
}

fn families(case: &Case) -> Vec<String> {
    case.sites.iter().filter_map(|site| Some(Family::of_cwe(site.cwe)?.to_string())).collect()
}
