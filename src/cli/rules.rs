//! `ousast rules`: the rules in force, and their examples run as tests.

use std::io::{self, Write};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use strum::IntoEnumIterator;

use super::flags::EngineFlags;
use super::output::{print, print_pretty};
use super::surroundings::{existing, scratch, usual_graph};
use crate::actions::examples::{Fate, TRIALS, Trial};
use crate::error::{Error, Exit, Result};
use crate::graph::{self, Source};
use crate::language::Language;
use crate::rules::Rules;
use crate::rules::listing::Listed;
use crate::settings::Analysis;
use crate::text::counted;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a line for each rule
    List(Choice),
    /// Print rules in full, with their sinks and examples
    #[command(mut_arg("ids", |ids| ids.required(true)))]
    Show(Choice),
    /// Run the rules' bad and good examples
    Test {
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        engine: EngineFlags,
    },
}

#[derive(clap::Args)]
pub struct Choice {
    /// Ids, or their first names, such as python.sql
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only the rules for these languages
    #[arg(long = "language", value_name = "NAME", value_delimiter = ',', value_parser = language)]
    languages: Vec<Language>,
    /// Rules to use beside the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Vec<Utf8PathBuf>,
    /// The graph file to take `analysis` from [default: loop.yaml, if it is here]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn language(name: &str) -> Result<Language, serde_json::Error> {
    serde_json::from_value(name.to_lowercase().into())
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::List(choice) => choice.print(&choice.load()?.1, list).map(|()| Exit::Done),
            Self::Show(choice) => choice.print(&choice.load()?.1, show).map(|()| Exit::Done),
            Self::Test { choice, engine } => choice.test(&engine),
        }
    }
}

impl Choice {
    fn load(&self) -> Result<(Analysis, Vec<Listed>)> {
        let config = self.config.as_deref().or(usual_graph());
        let mut analysis = config.map(graph::load_config).transpose()?.unwrap_or_default();
        analysis.rules.extend(existing(&self.rules)?);
        let rules = Rules::load(&analysis)?.list(&self.ids, &self.languages)?;
        Ok((analysis, rules))
    }

    fn print<T: Serialize>(
        &self,
        items: &[T],
        as_text: impl FnOnce(&[T], &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.json { print_pretty(&items) } else { print(|out| as_text(items, out)) }
    }

    fn test(&self, engine: &EngineFlags) -> Result<Exit> {
        let (analysis, rules) = self.load()?;
        if rules.is_empty() {
            return Err(Error::input("there is no rule to test"));
        }
        let with = json!({"rules": rules.iter().map(|rule| &rule.id).collect_vec()});
        let graph = json!({"version": 1, "targets": {"examples": {"uses": "examples", "with": with}}});
        let (_scratch, root) = scratch()?;
        let source = Source::bundled("rules", &graph, root, Vec::new(), analysis);
        let built = engine.build(source, &["examples".into()], false)?;
        let Some(output) = built.outputs.first() else { return Ok(built.exit) };
        let trials: Vec<Trial> = output.read_json(TRIALS)?;
        self.print(&trials, |trials, out| results(trials, &rules, out))?;
        Ok(if trials.iter().all(|trial| trial.result == Fate::Passed) { built.exit } else { Exit::Failed })
    }
}

fn list(rules: &[Listed], out: &mut dyn Write) -> io::Result<()> {
    let width = rules.iter().map(|rule| rule.id.chars().count()).max().unwrap_or(0);
    rules.iter().try_for_each(|Listed { id, info, .. }| {
        let (status, severity, cwe) = (info.status, info.severity, info.cwe);
        writeln!(out, "{id:width$}  {status:8}  {severity:8}  CWE-{cwe:<4}  {}", info.message)
    })
}

fn show(rules: &[Listed], out: &mut dyn Write) -> io::Result<()> {
    for (index, rule @ Listed { id, language, info, .. }) in rules.iter().enumerate() {
        writeln!(out, "{}{id}", if index > 0 { "\n" } else { "" })?;
        writeln!(out, "  {language}, {}, CWE-{}, {}, {}", info.family, info.cwe, info.severity, info.status)?;
        writeln!(out, "  {}\n  {}\n\n  Sinks:", info.message, info.advice)?;
        indented(&rule.sinks.join("\n"), out)?;
        for (heading, examples) in [("Bad", &rule.bad), ("Good", &rule.good)] {
            for code in examples {
                writeln!(out, "\n  {heading}:")?;
                indented(code, out)?;
            }
        }
    }
    Ok(())
}

fn results(trials: &[Trial], rules: &[Listed], out: &mut dyn Write) -> io::Result<()> {
    let with_fate = |fate| trials.iter().filter(move |trial| trial.result == fate);
    for trial in Fate::iter().filter(|fate| *fate != Fate::Passed).flat_map(with_fate) {
        let Trial { result, rule, kind, number, why, code } = trial;
        writeln!(out, "{result}: {rule}, {kind} example {number}: {why}")?;
        indented(code, out)?;
    }
    for rule in rules.iter().filter(|rule| rule.bad.is_empty()) {
        writeln!(out, "untested: {} has no bad example", rule.id)?;
    }
    let counts = Fate::iter().map(|fate| (with_fate(fate).count(), fate));
    let mut counts = counts
        .filter(|(count, fate)| *count > 0 || *fate == Fate::Passed)
        .map(|(count, fate)| format!("{count} {fate}"));
    writeln!(
        out,
        "{} of {}: {}",
        counted(trials.len(), "example"),
        counted(rules.len(), "rule"),
        counts.join(", ")
    )
}

fn indented(text: &str, out: &mut dyn Write) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "    {line}"))
}
