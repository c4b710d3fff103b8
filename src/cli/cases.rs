//! What `benchmark`, `pairs` and `improve` share: a file of labelled cases, and the loop built over it.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Value, json};

use super::build::EngineFlags;
use crate::case::Case;
use crate::engine::Built;
use crate::error::{Context, Error, Result, likely};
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
        let all = graph::load_cases(&self.file)?;
        let mut kept = vec![true; all.len()];
        let mut narrow = |what: &str, wanted: &[String], values: fn(&Case) -> Vec<String>| {
            let values = all.iter().map(values).collect_vec();
            let is_wanted = |value: &String| wanted.iter().any(|name| name.eq_ignore_ascii_case(value));
            let known = || values.iter().flatten().map(String::as_str);
            if let Some(name) =
                wanted.iter().find(|name| !known().any(|value| name.eq_ignore_ascii_case(value)))
            {
                let error = Error::input(format!("no case of {} has the {what} `{name}`", self.file));
                return Err(likely(name, known())
                    .into_iter()
                    .fold(error, |e, fix| e.help(format!("did you mean `{fix}`?"))));
            }
            for (kept, values) in kept.iter_mut().zip(&values) {
                *kept &= wanted.is_empty() || values.iter().any(is_wanted);
            }
            Ok(())
        };
        narrow("id", &self.ids, |case| vec![case.id.clone()])?;
        narrow("language", &self.languages, |case| case.language.iter().cloned().collect())?;
        narrow("family", &self.families, |case| families(case).map(|family| family.to_string()).collect())?;
        narrow("split", self.split.as_slice(), |case| vec![case.split().to_string()])?;

        let cases = all.into_iter().zip(kept).filter_map(|(case, kept)| kept.then_some(case)).collect_vec();
        if cases.is_empty() {
            return Err(Error::input(format!("{} has no such case", self.file)));
        }
        Ok(cases)
    }

    /// Builds `goal` in the bundled loop, with the keys of `graph` added, leaving the outputs below `root`.
    pub fn build(&self, cases: Vec<Case>, mut graph: Value, goal: &str, root: &Utf8Path) -> Result<Built> {
        let mut analysis = self.config.as_deref().map(graph::load_config).transpose()?.unwrap_or_default();
        for folder in &self.rules {
            analysis.rules.push(absolute(folder)?);
        }
        analysis.policy = self.policy.as_deref().map(absolute).transpose()?.or(analysis.policy);
        graph["version"] = 1.into();
        graph["include"] = json!(["builtin:loop"]);
        let source = Source::bundled(goal, &graph, root.into(), cases, analysis);
        self.engine.build(source, &[goal.into()], true)
    }
}

pub fn families(case: &Case) -> impl Iterator<Item = Family> {
    case.sites.iter().filter_map(|site| Family::of_cwe(site.cwe)).unique()
}

pub fn absolute(path: &Utf8Path) -> Result<Utf8PathBuf> {
    camino::absolute_utf8(path).or_input(|| format!("cannot use {path}"))
}

/// A root for outputs that nobody keeps. It is removed when the first value is dropped.
pub fn scratch() -> Result<(tempfile::TempDir, Utf8PathBuf)> {
    let folder = tempfile::tempdir().or_failed(|| "cannot make a temporary folder")?;
    let path =
        Utf8PathBuf::try_from(folder.path().to_owned()).or_failed(|| "cannot use the temporary folder")?;
    Ok((folder, path))
}
