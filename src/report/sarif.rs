//! A report as SARIF 2.1.0, in one run that keeps within what GitHub accepts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Finding, Report, Step};
use crate::finding::{Place, RuleInfo, Severity};
use crate::text::counted;

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
/// GitHub shows no more of one result's flow, and takes no more locations in one list.
const MOST_LOCATIONS: usize = 1_000;
/// Of flows, and again of skipped files. It keeps the compressed file below GitHub's 10 MB.
const MOST_LOCATIONS_IN_ALL: usize = 100_000;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    #[serde(flatten)]
    about: Value,
    invocations: [Invocation; 1],
    results: Results<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    locations: Vec<Location>,
}

/// Each is made as it is written, since there may be many thousands.
struct Results<'a>(&'a Report, Vec<Entry<'a>>);

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report, entries) = self;
        let rules = report.rules.keys().collect_vec();
        serializer.collect_seq(entries.iter().map(|entry| {
            let mut about =
                about(entry.finding, rules.binary_search(&&entry.finding.rule).unwrap_or_default());
            if report.since.is_some() {
                about["baselineState"] = json!(if entry.is_new { "new" } else { "unchanged" });
            }
            let locations = entry.flow.iter().map(|step| Hop { location: location(step) }).collect_vec();
            SarifResult {
                about,
                related_locations: entry.finding.also.iter().take(MOST_LOCATIONS).map(location).collect(),
                code_flows: (!locations.is_empty())
                    .then_some([CodeFlow { thread_flows: [ThreadFlow { locations }] }]),
            }
        }))
    }
}

/// Most of a log is locations, so those have types where the rest is a tree of values.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    #[serde(flatten)]
    about: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_flows: Option<[CodeFlow; 1]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeFlow {
    thread_flows: [ThreadFlow; 1],
}

#[derive(Serialize)]
struct ThreadFlow {
    locations: Vec<Hop>,
}

#[derive(Serialize)]
struct Hop {
    location: Location,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: Physical,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    region: BTreeMap<&'static str, u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    uri: String,
    uri_base_id: &'static str,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

pub fn log(report: &Report) -> impl Serialize {
    let plan = Plan::new(report);
    let about = json!({
        "tool": {"driver": {
            "name": "ousast",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": report.rules.iter().map(|(id, info)| rule(id, info)).collect_vec(),
        }},
        "columnKind": "utf16CodeUnits",
        "properties": {"files": report.coverage.files, "suppressed": report.suppressed.len()},
    });
    let invocations = [Invocation {
        execution_successful: report.coverage.is_whole(),
        tool_execution_notifications: notifications(report, &plan.cuts),
    }];
    let runs = [Run { about, invocations, results: Results(report, plan.results) }];
    Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs }
}

/// What a report's SARIF leaves out to keep within the limits, in sentences.
pub fn cuts(report: &Report) -> Vec<String> {
    Plan::new(report).cuts
}

struct Plan<'a> {
    results: Vec<Entry<'a>>,
    cuts: Vec<String>,
}

struct Entry<'a> {
    finding: &'a Finding,
    is_new: bool,
    flow: &'a [Step],
}

impl<'a> Plan<'a> {
    /// The new and the severe come first, and are the last to lose anything.
    fn new(report: &'a Report) -> Self {
        let entry = |(index, finding): (usize, &'a Finding)| Entry {
            finding,
            is_new: index < report.findings.len(),
            flow: &finding.trace,
        };
        let mut results = report.present().enumerate().map(entry).collect_vec();
        results.sort_by_key(|entry| Reverse((entry.finding.stands(), entry.is_new, entry.finding.severity)));
        let dropped = results.len().saturating_sub(MOST_RESULTS);
        results.truncate(MOST_RESULTS);

        let (mut room, mut shortened) = (MOST_LOCATIONS_IN_ALL, 0);
        for entry in &mut results {
            let kept = entry.flow.len().min(MOST_LOCATIONS).min(room);
            shortened += usize::from(kept < entry.flow.len());
            entry.flow = &entry.flow[entry.flow.len() - kept..];
            room -= kept;
        }
        let unlisted = report.coverage.skipped.len().saturating_sub(MOST_LOCATIONS_IN_ALL);
        let cuts = [(dropped, "finding"), (shortened, "whole trace"), (unlisted, "skipped file")];
        let cuts = cuts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| {
            format!(
                "To keep within GitHub's limits the SARIF leaves out {}; the JSON report has all.",
                counted(count, noun)
            )
        });
        Self { results, cuts: cuts.collect() }
    }
}

fn rule(id: &str, rule: &RuleInfo) -> Value {
    let cwe = (rule.cwe != 0).then(|| format!("external/cwe/cwe-{:03}", rule.cwe));
    let score = match rule.severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "3.0",
    };
    let description = message(&format!("{:.1000}", rule.message));
    json!({
        "id": id,
        "shortDescription": description,
        "fullDescription": description,
        "help": message(if rule.advice.is_empty() { &rule.message } else { &rule.advice }),
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": {
            "security-severity": score,
            "tags": itertools::chain(["security".to_owned(), rule.family.to_string()], cwe).collect_vec(),
        },
    })
}

fn about(finding: &Finding, rule_index: usize) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": if finding.stands() { level(finding.severity) } else { "note" },
        "message": message(&finding.message),
        "locations": [{
            "physicalLocation": physical(&finding.place),
            "logicalLocations": [{"fullyQualifiedName": finding.function, "kind": "function"}],
        }],
        "partialFingerprints": {"ousastFinding/v1": finding.id},
        "properties": {"final": finding.outcome, "passes": finding.passes},
    });
    if let Some(case) = &finding.case {
        result["properties"]["case"] = json!(case);
    }
    result
}

fn location(step: &Step) -> Location {
    Location { physical_location: physical(&step.place), message: Some(message(&step.note)) }
}

/// In SARIF a brace would begin a placeholder, and `[text](target)` a link.
fn message(text: &str) -> Message {
    let text = text.replace('{', "{{").replace('}', "}}");
    let unlinked = || text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    Message { text: if text.contains("](") { unlinked() } else { text } }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

fn physical(place: &Place) -> Physical {
    let Place { line, column, end_line, end_column, .. } = *place;
    let region = [
        ("startLine", line.max(1)),
        ("startColumn", column),
        ("endLine", end_line),
        ("endColumn", end_column),
    ];
    Physical {
        artifact_location: artifact(&place.path),
        region: region.into_iter().filter(|it| it.1 > 0).collect(),
    }
}

fn artifact(path: &str) -> Artifact {
    Artifact { uri: utf8_percent_encode(path, ESCAPED).to_string(), uri_base_id: "%SRCROOT%" }
}

fn notifications(report: &Report, cuts: &[String]) -> Vec<Notification> {
    let coverage = &report.coverage;
    let skipped = coverage
        .skipped
        .iter()
        .take(MOST_LOCATIONS_IN_ALL)
        .map(|one| (format!("Skipped: {}", one.reason), &one.path));
    let partial = coverage.partial.iter().map(|path| ("Analysed as far as it parses".to_owned(), path));
    let warning =
        |cut: &String| Notification { level: "warning", message: message(cut), locations: Vec::new() };
    let file = |path: &&String| Location {
        physical_location: Physical { artifact_location: artifact(path), region: BTreeMap::new() },
        message: None,
    };
    let mut notifications = cuts.iter().map(warning).collect_vec();
    for (text, paths) in skipped.chain(partial).into_group_map().into_iter().sorted() {
        for paths in paths.chunks(MOST_LOCATIONS) {
            let locations = paths.iter().map(file).collect();
            notifications.push(Notification { level: "note", message: message(&text), locations });
        }
    }
    notifications
}
