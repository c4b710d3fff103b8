//! A report as one page that loads nothing and runs no script. Its filters are check boxes and CSS.

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::{Finding, Report, summary};
use crate::finding::{RuleStatus, Severity};
use crate::text::counted;

/// Fills a template that extends `page.html`. Whatever it is given is escaped.
pub fn render(page: &'static str, context: minijinja::Value, out: &mut dyn Write) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
    environment.add_filter("dollars", |usd: f64| format!("${usd:.2}"));
    environment.add_filter("duration", |seconds: f64| {
        if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { format!("{seconds:.1} s") }
    });
    environment.add_template("page.html", include_str!("templates/page.html")).map_err(io::Error::other)?;
    let html = environment.render_named_str("content.html", page, context).map_err(io::Error::other)?;
    writeln!(out, "{html}")
}

/// A finding, with its value for each filter.
#[derive(Serialize)]
struct Row<'a> {
    finding: &'a Finding,
    values: [String; FILTERS.len()],
    /// The numbers of the choices that it needs ticked.
    choices: Vec<usize>,
}

const FILTERS: [&str; 5] = ["Change", "Severity", "Verdict", "Family", "Where"];

#[derive(Serialize)]
struct Choice {
    filter: &'static str,
    number: usize,
    value: String,
    count: usize,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut groups = vec![(if report.since.is_some() { "new" } else { "" }, &report.findings)];
    groups.extend(
        report
            .since
            .iter()
            .flat_map(|changes| [("fixed", &changes.fixed), ("unchanged", &changes.unchanged)]),
    );
    let mut rows = Vec::new();
    for (change, findings) in groups {
        let ranked =
            findings.iter().sorted_by_key(|finding| std::cmp::Reverse((finding.stands(), finding.severity)));
        rows.extend(ranked.map(|finding| Row {
            finding,
            values: values(finding, change),
            choices: Vec::new(),
        }));
    }

    let mut choices: Vec<Choice> = Vec::new();
    for (column, filter) in FILTERS.into_iter().enumerate() {
        let mut having = IndexMap::<_, Vec<_>>::new();
        rows.iter_mut().for_each(|row| having.entry(row.values[column].clone()).or_default().push(row));
        having.sort_by_key(|value, _| std::cmp::Reverse(value.parse::<Severity>().ok()));
        // A filter with one value could only hide everything.
        if having.len() > 1 {
            for (value, rows) in having {
                let (number, count) = (choices.len(), rows.len());
                rows.into_iter().for_each(|row| row.choices.push(number));
                choices.push(Choice { filter, number, value, count });
            }
        }
    }

    let skipped = report.coverage.skipped.iter().map(|one| (one.reason, &one.path)).into_group_map();
    let context = context! {
        headline => summary::headline(report),
        rows => Serde(&rows),
        choices => Serde(&choices),
        skipped => Serde(skipped.into_iter().sorted().collect_vec()),
        rules => Serde(&report.rules),
        hidden => Serde(report.hidden),
        suppressed => Serde(&report.suppressed),
        unused => Serde(&report.unused_suppressions),
        newly_suppressed => Serde(report.since.as_ref().map(|changes| &changes.newly_suppressed)),
        newly_skipped => Serde(report.since.as_ref().map(|changes| &changes.newly_skipped)),
        files => report.coverage.files,
        lines => report.coverage.lines,
        limited => report.coverage.limited,
        partial => Serde(&report.coverage.partial),
        unasked => report.coverage.unasked,
        unfinished => Serde(&report.coverage.unfinished),
    };
    render(include_str!("templates/findings.html"), context, out)
}

fn values(finding: &Finding, change: &str) -> [String; FILTERS.len()] {
    let verdict =
        if finding.status == RuleStatus::Enabled { finding.outcome.to_string() } else { "shadow".into() };
    let folder = finding.place.path.split_once('/').map_or("./".into(), |(folder, _)| format!("{folder}/"));
    let place = finding.case.clone().unwrap_or(folder);
    [change.to_owned(), finding.severity.to_string(), verdict, finding.family.to_string(), place]
}
