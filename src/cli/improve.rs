//! `ousast improve`: one round of propose, validate and gate on labelled cases.

use std::io::Write;

use serde_json::json;

use super::bench::output;
use super::cases::CaseFlags;
use super::conclusion;
use super::output::{print, tell};
use super::scoreboard::headline;
use super::surroundings::{here, scratch};
use crate::actions::{improve, propose};
use crate::case::Split;
use crate::error::{Exit, Result};
use crate::graph::Project;
use crate::improve::round::{Journal, Terms, Trial};
use crate::text::pretty;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cases: CaseFlags,
    /// Draw evidence from the memory store too, and record the round there
    #[arg(long)]
    memory: bool,
    /// Take no evidence from this population
    #[arg(long = "qualify-population", value_name = "NAME")]
    qualify_populations: Vec<String>,
    /// Accept nothing unless this share of the gate's cases is found
    #[arg(long, value_name = "SHARE")]
    min_recall: Option<improve::Share>,
    /// Accept nothing if more than this share of the gate's findings match no site
    #[arg(long, value_name = "SHARE")]
    max_false_positives: Option<improve::Share>,
    /// Print the round, and write no output and no memory
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Print the round as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let cases = self.cases.load()?;
        let gate_all_cases = cases.iter().all(|case| case.split() != Split::Holdout);
        let here = here()?;
        let project =
            self.memory.then(|| super::memory::project(self.cases.config.as_deref())).transpose()?;
        let store = project.and_then(|Project { memory, folder, .. }| {
            memory.map(|url| if url.contains("://") { url } else { folder.join(url).into() })
        });
        let graph = json!({"memory": store, "targets": {
            "propose": {"uses": "propose", "needs": ["remember"], "with": {
                "memory": self.memory,
                "gate_all_cases": gate_all_cases,
                "qualify_populations": self.qualify_populations,
            }},
            "improve": {"uses": "improve", "needs": ["measure", "propose"], "with": {
                "min_recall": self.min_recall,
                "max_false_positives": self.max_false_positives,
            }},
        }});
        let scratch = self.dry_run.then(scratch).transpose()?;
        let built =
            self.cases.build(cases, graph, "improve", scratch.as_ref().map_or(&here, |(_, root)| root))?;
        let (Ok(proposed), Ok(improved)) = (output(&built, "propose"), output(&built, "improve")) else {
            tell("There was no round: it needs every case. Pick those that can be analysed with --case.\n");
            return Ok(built.exit);
        };

        let terms: Terms = proposed.read_json(propose::TERMS)?;
        let signals: Vec<serde_json::Value> = proposed.read_json(propose::SIGNALS)?;
        let journal: Journal = improved.read_json(improve::JOURNAL)?;
        let trial: Trial = improved.read_json(improve::GATE)?;
        print(|out| {
            if self.json {
                let round = json!({"outcome": journal.outcome, "entries": journal.entries, "gate": trial,
                    "withheld": journal.withheld, "signals": signals, "excluded": terms.excluded});
                return out.write_all(pretty(&round).as_bytes());
            }
            write_round(out, &terms, &signals, &journal, &trial)?;
            if gate_all_cases && !self.memory {
                writeln!(out, "Every case is the gate's: mark some `split: holdout`, or pass --memory.")?;
            }
            conclusion::adoption(improved)
                .filter(|_| !self.dry_run)
                .iter()
                .try_for_each(|advice| writeln!(out, "{advice}"))
        })?;
        if self.memory && !self.dry_run {
            conclusion::deliver(&built)?;
        }
        Ok(built.exit)
    }
}

fn write_round(
    out: &mut dyn Write,
    terms: &Terms,
    signals: &[serde_json::Value],
    journal: &Journal,
    trial: &Trial,
) -> std::io::Result<()> {
    writeln!(out, "Evidence: {} rows.", terms.evidence_rows)?;
    for (bar, rows) in &terms.excluded {
        writeln!(out, "The guard kept out {rows} rows of repositories {bar}.")?;
    }
    for signal in signals {
        let family = signal["family"].as_str().unwrap_or_default();
        writeln!(
            out,
            "signal {family}: {} of {} candidates are disputed",
            signal["disputed"], signal["candidates"]
        )?;
    }
    journal
        .withheld
        .iter()
        .try_for_each(|key| writeln!(out, "withheld {key}, until there is more evidence"))?;
    journal.entries.iter().try_for_each(|entry| writeln!(out, "{entry}"))?;
    writeln!(out, "Gate, before: {}", headline(&trial.before))?;
    if trial.accepted {
        writeln!(out, "Gate, after:  {}", headline(&trial.after))?;
    }
    writeln!(out, "Outcome: {}", journal.outcome)
}
