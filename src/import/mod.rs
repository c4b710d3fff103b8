//! Reads another scanner's SARIF, as Semgrep, Bandit, gosec and CodeQL write it.

mod names;

use std::cell::LazyCell;
use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::names::{family_of_code, family_of_name};
use crate::error::{Error, Result};
use crate::finding::{Family, Place, Severity};
use crate::input;
use crate::scope::normalise;

/// One result of another scanner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Imported {
    /// Columns that the scanner did not give are zero.
    pub place: Place,
    /// In lower case, as `semgrep`.
    pub tool: String,
    pub rule: String,
    pub cwe: Option<u32>,
    /// None for a kind of weakness that we have no family for.
    pub family: Option<Family>,
    pub severity: Severity,
    pub message: String,
    /// The code at the place, if the scanner quoted it.
    pub snippet: Option<String>,
    /// The places of its first code flow.
    pub flow: Vec<Place>,
}

/// Whether an alert's rule is another scanner's, which goes by `tool/rule`.
pub fn is_imported(rule: &str) -> bool {
    rule.contains('/')
}

const LARGEST_FILE: u64 = 128 << 20;
const MOST_RESULTS: usize = 100_000;
const TOO_MUCH: &str = "have the scanner use fewer rules, or write a file for each part of the repository";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Log {
    version: String,
    runs: Option<Vec<Run>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Run {
    tool: Value,
    artifacts: Value,
    results: Option<Vec<Folded>>,
}

/// A result as text, which takes a twentieth of the room of its tree.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Folded {
    text: Box<str>,
    /// Its rule and its message.
    wording: [Option<String>; 2],
}

impl From<Value> for Folded {
    fn from(result: Value) -> Self {
        let wording =
            [&result["ruleId"], &result["message"]["text"]].map(|part| part.as_str().map(Into::into));
        Self { text: serde_json::to_string(&result).expect("it is JSON").into(), wording }
    }
}

pub fn load(path: &Utf8Path) -> Result<Vec<Imported>> {
    let bytes = input::read(path, LARGEST_FILE, TOO_MUCH)?;
    read(&bytes).map_err(|error| error.context(format!("cannot import {path}")))
}

/// The open results of every run, sorted. Their paths are as the scanner wrote them; see [`relocate`].
fn read(bytes: &[u8]) -> Result<Vec<Imported>> {
    const HELP: &str =
        "ask the scanner for SARIF: `semgrep --sarif`, `bandit -f sarif`, `codeql … --format=sarif-latest`";
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let runs = match serde_json::from_str(&text) {
        Ok(Log { version, runs: Some(runs) }) if version == "2.1.0" => runs,
        Err(cause) if !cause.is_data() => {
            return Err(Error::input(cause).context("it is not JSON").help(HELP));
        }
        _ => return Err(Error::input("it is not SARIF 2.1.0").help(HELP)),
    };
    // An empty list says that nothing was found, and none at all that nothing was looked at.
    if !runs.is_empty() && !runs.iter().any(|run| run.results.is_some()) {
        return Err(Error::input("it has no `results`, so its scanner did not run")
            .help("see that scanner's own log"));
    } else if runs.iter().flat_map(|run| &run.results).map(Vec::len).sum::<usize>() > MOST_RESULTS {
        return Err(Error::input("it has more than 100,000 results").help(TOO_MUCH));
    }
    Ok(runs.iter().flat_map(read_run).sorted().dedup().collect())
}

/// Rewrites paths to those of `files`, whichever folder or machine the scanner ran in. `within` is the
/// folder that it most likely ran in. A path that fits no file, or several, stays as it is.
pub fn relocate<'a>(results: &mut [Imported], files: impl IntoIterator<Item = &'a str>, within: &str) {
    let files = FxHashSet::from_iter(files);
    let by_ending = LazyCell::new(|| {
        files.iter().flat_map(|&file| endings(file).map(move |ending| (ending, file))).into_group_map()
    });
    let file = |path: &str| files.get(path).copied();
    for place in results.iter_mut().flat_map(|result| result.flow.iter_mut().chain([&mut result.place])) {
        let (path, nested) = (normalise(&place.path), normalise(&format!("{within}/{}", place.path)));
        let is_rooted = place.path.starts_with(['/', '.']) || place.path.contains(':');
        let shorter = endings(&path).find_map(file);
        let found = (file(&nested).or(file(&path)).or(shorter.filter(|_| is_rooted)))
            .or_else(|| by_ending.get(&*path)?.iter().copied().exactly_one().ok())
            .or(shorter);
        place.path = found.map_or(path, str::to_owned);
    }
}

/// What follows each `/`, the longest first.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}

fn read_run(run: &Run) -> Vec<Imported> {
    let driver = &run.tool["driver"];
    let tool = driver["name"].as_str().and_then(|name| name.split_whitespace().next()).unwrap_or("imported");
    let components = [driver].into_iter().chain(list(&run.tool["extensions"]));
    let rules = components.flat_map(|component| list(&component["rules"]));
    let rules: FxHashMap<&str, &Value> =
        rules.filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect();

    let is_open = |result: &Value| {
        let is_in_force = |it: &Value| !matches!(it["status"].as_str(), Some("rejected" | "underReview"));
        !list(&result["suppressions"]).iter().any(is_in_force)
            && result["baselineState"] != "absent"
            && !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
    };
    let results = run.results.as_deref().unwrap_or_default();
    let messages =
        results.iter().map(|result| &result.wording).unique().counts_by(|[rule, _]| rule.as_deref());
    let imported = |result: &Value| {
        let indexed =
            result["ruleIndex"].as_u64().map_or(&Value::Null, |index| &driver["rules"][index as usize]);
        let id =
            [&result["ruleId"], &result["rule"]["id"], &indexed["id"]].into_iter().find_map(Value::as_str);
        let id = id.unwrap_or("unnamed");
        let rule = rules.get(id).copied().unwrap_or(indexed);
        let cwes = cwes(rule).chain(cwes(result)).collect_vec();
        let cwe = cwes.iter().copied().find(|cwe| Family::of_cwe(*cwe).is_some()).or(cwes.first().copied());
        let location = &result["locations"][0];
        let flow = list(&result["codeFlows"][0]["threadFlows"][0]["locations"]);
        // One message serves all of a rule's results, so one that names a result's variables will not do.
        let general = [&rule["fullDescription"]["text"], &rule["shortDescription"]["text"], &rule["name"]];
        let own = result["message"]["text"]
            .as_str()
            .filter(|_| messages.get(&result["ruleId"].as_str()) == Some(&1));
        let message = own.or_else(|| general.into_iter().find_map(Value::as_str)).unwrap_or(id);
        Imported {
            place: place(run, location),
            tool: tool.to_lowercase(),
            rule: id.to_owned(),
            cwe,
            family: family(id, cwe),
            severity: severity(result, rule),
            message: first_sentence(&plain(message, list(&result["message"]["arguments"]))),
            snippet: location["physicalLocation"]["region"]["snippet"]["text"].as_str().map(str::to_owned),
            flow: flow.iter().map(|hop| place(run, &hop["location"])).collect(),
        }
    };
    let results = results.iter().flat_map(|result| serde_json::from_str(&result.text));
    results.filter(is_open).map(|result| imported(&result)).collect()
}

/// A message with its placeholders filled in, and without its escapes and the targets of its links.
fn plain(message: &str, arguments: &[Value]) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{(?<index>[0-9]+)\}|\{(\{)|\}(\})|\\([\[\]])|\[([^\[\]]+)\]\([0-9]+\)")
            .expect("it is ours")
    });
    let replace = |found: &Captures| match found.name("index") {
        Some(index) => {
            let argument =
                index.as_str().parse().ok().and_then(|index: usize| arguments.get(index)?.as_str());
            argument.unwrap_or(&found[0]).to_owned()
        }
        None => found.iter().skip(1).flatten().map(|kept| kept.as_str()).collect(),
    };
    MARKUP.replace_all(message, replace).into_owned()
}

fn first_sentence(text: &str) -> String {
    let text = text.split_whitespace().join(" ");
    let ends = |(at, _): &(usize, &str)| text[at + 2..].starts_with(char::is_uppercase);
    text.match_indices(". ").find(ends).map_or(&*text, |(at, _)| &text[..=at]).to_owned()
}

fn family(rule: &str, cwe: Option<u32>) -> Option<Family> {
    // These are given to injections of every kind, so the rule's name says more.
    let is_vague = cwe.is_none_or(|cwe| matches!(cwe, 20 | 74 | 116 | 704 | 915));
    family_of_code(rule)
        .or_else(|| family_of_name(rule).filter(|_| is_vague))
        .or_else(|| Family::of_cwe(cwe?))
}

/// From tags such as `CWE-89: …` and `external/cwe/cwe-089`, and from links to the CWE taxonomy.
fn cwes(item: &Value) -> impl Iterator<Item = u32> {
    let number = |text: &str| text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok();
    let tags = list(&item["properties"]["tags"]).iter().filter_map(Value::as_str);
    let tagged = tags.filter_map(move |tag| number(tag.to_lowercase().split_once("cwe-")?.1));
    let targets = list(&item["relationships"]).iter().map(|relationship| &relationship["target"]);
    let linked = targets.chain(list(&item["taxa"])).filter(|target| target["toolComponent"]["name"] == "CWE");
    tagged.chain(linked.filter_map(move |target| number(target["id"].as_str()?.trim_start_matches("CWE-"))))
}

fn severity(result: &Value, rule: &Value) -> Severity {
    let score = &rule["properties"]["security-severity"];
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    match (score.as_f64().or_else(|| score.as_str()?.parse().ok()), level) {
        (Some(9.0..), _) => Severity::Critical,
        (Some(7.0..), _) | (None, Some("error")) => Severity::High,
        (Some(4.0..), _) | (None, Some("warning") | None) => Severity::Medium,
        _ => Severity::Low,
    }
}

fn place(run: &Run, location: &Value) -> Place {
    let (artifact, region) =
        (&location["physicalLocation"]["artifactLocation"], &location["physicalLocation"]["region"]);
    let listed = || run.artifacts[artifact["index"].as_u64()? as usize]["location"]["uri"].as_str();
    let uri = artifact["uri"].as_str().or_else(listed).unwrap_or_default();
    let path =
        percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy().replace('\\', "/");
    let number = |name: &str| region[name].as_u64().and_then(|number| u32::try_from(number).ok());
    let line = number("startLine").unwrap_or(1);
    Place {
        path,
        line,
        column: number("startColumn").unwrap_or(0),
        end_line: number("endLine").unwrap_or(line),
        end_column: number("endColumn").unwrap_or(0),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
