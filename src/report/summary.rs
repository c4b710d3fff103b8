//! The closing lines of a text report: what changed, what was left out, and the count of findings.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::text::{BOLD, DIM, colour, label};
use super::{Finding, Report};
use crate::finding::{SkipReason, Skipped};
use crate::text::{Printable, counted};

const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// More files than this that were skipped for a usual reason are named by their folders.
const MOST_NAMES: usize = 6;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if let Some(changes) = &report.since {
        for finding in &changes.fixed {
            writeln!(out, "{BOLD}Fixed{BOLD:#} {}", one_line(finding))?;
        }
        for one in &changes.newly_suppressed {
            let (path, rule, by) = (Printable(&one.path), Printable(&one.rule), Printable(&one.by));
            writeln!(out, "{WARNING}Newly suppressed{WARNING:#} {path}:{} {rule} ({by})", one.line)?;
        }
        for Skipped { path, reason } in &changes.newly_skipped {
            writeln!(out, "{WARNING}Newly skipped{WARNING:#} {} ({reason})", Printable(path))?;
        }
    }
    for unused in &report.unused_suppressions {
        writeln!(out, "{WARNING}Unused suppression{WARNING:#} {}: {}", Printable(&unused.at), unused.why)?;
    }
    write_coverage(report, out)?;
    writeln!(out, "{BOLD}{}{BOLD:#}{}", headline(report), not_shown(report))
}

/// A report in a few lines, for the end of a build.
pub fn write_brief(report: &Report, name: &str, most: usize, out: &mut dyn Write) -> io::Result<()> {
    let files = counted(report.coverage.files, "file");
    writeln!(out, "{BOLD}{}{BOLD:#} ({files}): {}", Printable(name), headline(report))?;
    let standing = report.findings.iter().filter(|finding| finding.stands());
    let standing = standing.sorted_by_key(|finding| Reverse(finding.severity)).collect_vec();
    for finding in standing.iter().take(most) {
        writeln!(out, "  {}", one_line(finding))?;
    }
    if standing.len() > most {
        writeln!(out, "  {DIM}and {} more{DIM:#}", standing.len() - most)?;
    }
    write_unfinished(report, out)
}

fn one_line(finding: &Finding) -> String {
    let (colour, place) = (colour(finding), &finding.place);
    let (path, message) = (Printable(&place.path), Printable(&finding.message));
    format!("{colour}{:8}{colour:#} {path}:{}  {message}", label(finding), place.line)
}

fn write_coverage(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let coverage = &report.coverage;
    let (files, lines) = (counted(coverage.files, "file"), counted(coverage.lines, "line"));
    match coverage.files_elsewhere {
        0 => writeln!(out, "Analysed {files} ({lines}).")?,
        others => {
            writeln!(out, "Analysed {files}, and {} for callers ({lines} in all).", counted(others, "other"))?
        }
    }
    let by_reason = coverage.skipped.iter().map(|one| (one.reason, one.path.as_str())).into_group_map();
    for (reason, paths) in by_reason.into_iter().sorted() {
        let is_surprising =
            matches!(reason, SkipReason::Oversized | SkipReason::Unreadable | SkipReason::TooDeep);
        let names = if is_surprising { paths.join(", ") } else { abridge(&paths) };
        writeln!(
            out,
            "{DIM}Skipped {} ({reason}): {}{DIM:#}",
            counted(paths.len(), "file"),
            Printable(&names)
        )?;
    }
    if !coverage.partial.is_empty() {
        let names = abridge(&coverage.partial.iter().map(String::as_str).collect_vec());
        writeln!(out, "{DIM}Analysed as far as they parse: {}{DIM:#}", Printable(&names))?;
    }
    if coverage.limited > 0 {
        writeln!(
            out,
            "{DIM}A limit cut short the verification of {}.{DIM:#}",
            counted(coverage.limited, "alert")
        )?;
    }
    write_unfinished(report, out)
}

fn write_unfinished(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if report.coverage.unasked > 0 {
        let alerts = counted(report.coverage.unasked, "alert");
        writeln!(
            out,
            "{WARNING}Unfinished{WARNING:#}: a budget ran out before the model was asked about {alerts}."
        )?;
    }
    match &report.coverage.unfinished[..] {
        [] => Ok(()),
        paths => writeln!(
            out,
            "{WARNING}Unfinished{WARNING:#}: could not analyse {}. Mend that, or list it under `analysis.exclude`.",
            Printable(&paths.join(", "))
        ),
    }
}

/// Names sorted files by the deepest folders of which there are few enough.
fn abridge(paths: &[&str]) -> String {
    let at_depth = |depth: usize| {
        let folders = paths
            .iter()
            .map(|path| path.match_indices('/').nth(depth).map_or(*path, |(end, _)| &path[..=end]));
        folders.dedup_with_count().collect_vec()
    };
    let mut groups =
        [usize::MAX, 3, 2, 1].map(at_depth).into_iter().find(|groups| groups.len() <= MOST_NAMES);
    let groups = groups.get_or_insert_with(|| at_depth(0));
    let names = groups.iter().take(MOST_NAMES).map(|&(count, name)| match name.ends_with('/') {
        true => format!("{name} ({count})"),
        false => name.to_owned(),
    });
    let rest: usize = groups.iter().skip(MOST_NAMES).map(|(count, _)| count).sum();
    names.chain((rest > 0).then(|| format!("and {rest} more, which the JSON report lists"))).join(", ")
}

/// `3 findings: 1 critical, 2 high.`
pub fn headline(report: &Report) -> String {
    let severities = report.findings.iter().filter(|one| one.stands()).map(|one| one.severity);
    let severities = severities.sorted().rev().dedup_with_count().collect_vec();
    let noun = if report.since.is_some() { "new finding" } else { "finding" };
    let mut line = match severities.iter().map(|(count, _)| count).sum() {
        0 => format!("No {noun}s"),
        total => {
            let parts = severities.iter().map(|(count, severity)| format!("{count} {severity}")).join(", ");
            format!("{}: {parts}", counted(total, noun))
        }
    };
    if let Some(changes) = &report.since {
        let is_commit =
            changes.revision.len() == 40 && changes.revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let revision = Printable(if is_commit { &changes.revision[..12] } else { &changes.revision });
        let unchanged = changes.unchanged.iter().filter(|one| one.stands()).count();
        line += &format!("; {} fixed and {unchanged} unchanged since {revision}", changes.fixed.len());
    }
    line + "."
}

fn not_shown(report: &Report) -> String {
    let hidden = report.hidden;
    let kinds = [(hidden.disputed, "disputed"), (hidden.rejected, "rejected"), (hidden.shadow, "shadow")];
    let kinds =
        kinds.into_iter().chain([(report.suppressed.len(), "suppressed")]).filter(|(count, _)| *count > 0);
    match kinds.map(|(count, kind)| format!("{count} {kind}")).join(", ") {
        nothing if nothing.is_empty() => nothing,
        counts => format!(" {DIM}Not shown: {counts}.{DIM:#}"),
    }
}
