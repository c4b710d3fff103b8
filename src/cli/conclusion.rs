//! What follows a build of the loop: delivery to the store, the gate's round, the findings and the exit.

use std::io::{self, Write};

use itertools::Itertools;

use super::output::{tell, warn};
use super::surroundings::shown;
use crate::actions::improve::{self, Improve};
use crate::actions::{delivery, report as report_action};
use crate::engine::{Action, Built, Output};
use crate::error::{Exit, Result};
use crate::improve::round::Journal;
use crate::memory::row::Outcome;
use crate::report::{self, Report};
use crate::settings::FailOn;

/// How many findings a brief lists: of one report, and of each of several.
pub const LISTED: usize = 20;
const LISTED_OF_EACH: usize = 5;

/// With `json`, standard output is taken, and nothing else may be printed there.
pub fn after_build(built: &Built, json: bool) -> Result<Exit> {
    // The findings are shown even if the store cannot be written.
    let delivered = deliver(built);
    let exit = if json {
        show_findings(built, &mut io::sink())
    } else {
        announce_round(built)?;
        show_findings(built, &mut anstream::stdout())
    };
    delivered.and(exit)
}

pub fn deliver(built: &Built) -> Result<()> {
    delivery::deliver(built).map(|warnings| warnings.iter().for_each(warn))
}

/// How a report ends a command.
pub fn exit(report: &Report, fail_on: FailOn) -> Exit {
    match fail_on.threshold() {
        Some(threshold) if report.failing(threshold) > 0 => Exit::Failed,
        _ if !report.coverage.is_whole() => Exit::Unfinished,
        _ => Exit::Done,
    }
}

/// How to adopt the policy that `improve` wrote, if it wrote one.
pub fn adoption(output: &Output) -> Option<String> {
    let policy = Some(output.dir.join(improve::POLICY)).filter(|policy| policy.exists())?;
    let policy = shown(&policy);
    Some(format!("To adopt the accepted edits, commit a copy of {policy} and name it in `analysis.policy`."))
}

/// Says what became of the edits that the gate tried.
fn announce_round(built: &Built) -> Result<()> {
    for output in built.outputs.iter().filter(|output| output.action == Improve::NAME) {
        let journal: Journal = output.read_json(improve::JOURNAL)?;
        let tried = journal.entries.iter().filter(|entry| entry.outcome != Outcome::Rejected);
        for line in tried.map(ToString::to_string).chain(adoption(output)) {
            tell(line + "\n");
        }
    }
    Ok(())
}

/// A reader that has stopped listening changes no verdict, so failures to write are let pass.
fn show_findings(built: &Built, out: &mut dyn Write) -> Result<Exit> {
    let outputs =
        built.outputs.iter().filter(|output| output.action == report_action::Report::NAME).collect_vec();
    let fail_on = built.project.analysis.fail_on.unwrap_or(FailOn::None);
    let listed = if outputs.len() > 1 { LISTED_OF_EACH } else { LISTED };
    // A report on all cases would repeat those on each.
    let has_each = outputs.iter().any(|output| output.item.is_some());
    let mut worst = Exit::Done;
    for output in outputs.iter().filter(|output| output.item.is_some() == has_each) {
        let report = report_action::read(output)?;
        worst = worst.max(exit(&report, fail_on));
        _ = report::write_brief(&report, output.item.as_ref().unwrap_or(&output.target), listed, out);
    }
    for nodes in outputs.chunk_by(|one, other| one.target == other.target) {
        _ = writeln!(out, "{}", whereabouts(nodes));
    }
    if worst == Exit::Failed {
        _ = writeln!(out, "The build fails, because there are findings at or above `analysis.fail_on`.");
    }
    Ok(worst)
}

/// Where the reports of one target's nodes are.
fn whereabouts(nodes: &[&Output]) -> String {
    let folder = shown(&nodes[0].dir);
    let folder = if nodes.len() > 1 { &folder.with_file_name("<case>") } else { folder };
    let formats = nodes[0].with().map(report_action::Report::formats).unwrap_or_default();
    format!("Reports in {folder}/: {}", formats.iter().map(|format| format.file_name()).join(", "))
}
