//! Findings for a terminal, laid out like a compiler's errors.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{Excerpt, Final, Finding, Report, pass_name, summary};
use crate::finding::{Place, RuleStatus, Severity};
use crate::import::is_imported;
use crate::text::Printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const FRAME: Style = AnsiColor::Blue.on_default().bold();

/// A longer trace shows its two ends.
const MOST_HOPS: usize = 12;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Another scanner's rules often name the operation that one of ours does.
    let is_same = |one: &Finding, other: &Finding| {
        (&one.case, &one.place, one.family, one.outcome)
            == (&other.case, &other.place, other.family, other.outcome)
    };
    for alike in report.findings.chunk_by(is_same) {
        write_finding(report, alike, out)?;
    }
    summary::write(report, out)
}

fn write_finding(report: &Report, alike: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    let finding = alike
        .iter()
        .min_by_key(|one| (is_imported(&one.rule), std::cmp::Reverse(one.severity)))
        .expect("not empty");
    let colour = colour(finding);
    let steps = finding.new_sources.iter().chain(&finding.trace);
    let mut hops = steps.map(|step| (&step.place, &step.code, step.note.as_str())).collect_vec();
    let ends_at_sink =
        |(last, ..): &(&Place, _, _)| (&last.path, last.line) == (&finding.place.path, finding.place.line);
    if !hops.last().is_some_and(ends_at_sink) {
        hops.push((&finding.place, &finding.code, &finding.api));
    }
    let width = hops.iter().map(|(place, ..)| place.line.max(1).ilog10() as usize + 1).max().unwrap_or(1);
    let gutter = " ".repeat(width);

    let (label, rule, message) = (label(finding), Printable(&finding.rule), Printable(&finding.message));
    writeln!(out, "{colour}{label}[{rule}]{colour:#}{BOLD}: {message}{BOLD:#}")?;
    let (path, Place { line, column, .. }) = (Printable(&finding.place.path), &finding.place);
    // An imported result may have no column and no function.
    let column = if *column == 0 { String::new() } else { format!(":{column}") };
    let within = [("in", finding.function.as_str()), ("of", finding.case.as_deref().unwrap_or_default())];
    let within = within.iter().filter(|(_, name)| !name.is_empty());
    let within = within.map(|(word, name)| format!(" {word} {}", Printable(name))).join("");
    writeln!(out, "{gutter}{FRAME}-->{FRAME:#} {path}:{line}{column}{within}")?;
    writeln!(out, "{gutter} {FRAME}|{FRAME:#}")?;

    let left_out = MOST_HOPS / 2..hops.len().saturating_sub(MOST_HOPS / 2);
    let mut previous: Option<&Place> = None;
    let mut quoted = String::new();
    for (index, &(place, code, note)) in hops.iter().enumerate() {
        if left_out.len() > 1 && left_out.contains(&index) {
            if index == left_out.start {
                writeln!(out, "{FRAME}...{FRAME:#} {DIM}{} more hops{DIM:#}", left_out.len())?;
            }
            continue;
        }
        if previous.unwrap_or(&finding.place).path != place.path {
            writeln!(out, "{gutter}{FRAME}:::{FRAME:#} {}:{}", Printable(&place.path), place.line)?;
        }
        let (mark, style) = if index + 1 == hops.len() { ("^", colour) } else { ("-", FRAME) };
        let (line, note) = (place.line, Printable(note));
        match code {
            Some(Excerpt { before, marked, after }) => {
                let [before, marked, after] = [before, marked, after].map(|part| Printable(part).to_string());
                let quote = format!("{FRAME}{line:width$} |{FRAME:#} {before}{marked}{after}");
                if quote != quoted || previous.is_some_and(|previous| previous.path != place.path) {
                    writeln!(out, "{quote}")?;
                }
                quoted = quote;
                let (indent, marks) = (" ".repeat(before.width()), mark.repeat(marked.width().max(1)));
                writeln!(out, "{gutter} {FRAME}|{FRAME:#} {indent}{style}{marks} {note}{style:#}")?;
            }
            None => writeln!(out, "{FRAME}{line:width$} |{FRAME:#} {style}{note}{style:#}")?,
        }
        previous = Some(place);
    }

    writeln!(out, "{gutter} {FRAME}|{FRAME:#}")?;
    let mut note = |title: &str, text: &str| {
        writeln!(out, "{gutter} {FRAME}={FRAME:#} {BOLD}{title}{BOLD:#}: {}", Printable(text))
    };
    for (pass, why) in &finding.why {
        let vote =
            finding.passes[pass].map_or("cannot tell", |weak| if weak { "says weak" } else { "says safe" });
        note(&format!("{} pass {vote}", pass_name(*pass)), why)?;
    }
    if finding.only_a_model_disputes {
        note("counted", "the passes agree on it with no model, and a model alone cannot clear it")?;
    }
    let advice = report.rules.get(&finding.rule).map_or("", |rule| rule.advice.trim());
    if !advice.is_empty() && finding.outcome != Final::Rejected {
        note("fix", advice)?;
    }
    for step in &finding.also {
        note("also", &format!("the same input reaches {} on line {}", step.note, step.place.line))?;
    }
    let others = alike.iter().filter(|other| other.id != finding.id);
    for other in others {
        note("also", &format!("{} (id {})", other.rule, other.id))?;
    }
    let cwe = if finding.cwe == 0 { String::new() } else { format!(", CWE-{}", finding.cwe) };
    note("id", &format!("{} ({}{cwe})", finding.id, finding.family))?;
    writeln!(out)
}

/// The severity, and whatever keeps the finding from being a plain one.
pub fn label(finding: &Finding) -> String {
    let shadow = if finding.status == RuleStatus::Enabled { "" } else { "shadow " };
    match finding.outcome {
        Final::Agreed => format!("{shadow}{}", finding.severity),
        outcome => format!("{shadow}{outcome} {}", finding.severity),
    }
}

pub fn colour(finding: &Finding) -> Style {
    let colour = match finding.severity {
        _ if !finding.stands() => AnsiColor::Cyan,
        Severity::Critical | Severity::High => AnsiColor::Red,
        Severity::Medium | Severity::Low => AnsiColor::Yellow,
    };
    colour.on_default().bold()
}
