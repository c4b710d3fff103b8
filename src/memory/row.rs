//! Rows: what each kind holds, how one gets its id, and the object that it belongs in.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::repo;
use crate::case::Split;
use crate::digest::Digest;
use crate::finding::{Basis, Family, Pass, RuleStatus, Verdict};

/// Outcomes belong to no one repository, and every `propose` reads them, so they are kept together.
pub const OUTCOMES: &str = "proposals/outcomes.jsonl";

/// The fields that every row has, but for `id`, `kind` and `run`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    pub repo: String,
    pub pin: String,
    /// The node that wrote the row.
    pub task: String,
    pub population: String,
    pub split: Split,
    /// The identity of the code and rules that made it.
    pub analyser: String,
}

#[derive(Debug, Serialize, Deserialize, strum::VariantNames)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Content {
    Facts {
        /// Names the object under `facts/`.
        digest: String,
        candidates_digest: String,
        files: usize,
    },
    Verdict {
        /// `path::function`.
        candidate: String,
        family: Family,
        /// `path:line`.
        site: String,
        passes: BTreeMap<Pass, Option<bool>>,
        r#final: Verdict,
        /// What pass b's answer rests on.
        basis: Option<Basis>,
        tiebreak: bool,
        site_match: bool,
        usd: f64,
        turns: u32,
    },
    UnitCost {
        pass: Pass,
        path: String,
        model: Option<String>,
        calls: u32,
        turns: u32,
        /// Tokens, by kind.
        usage: BTreeMap<String, u64>,
        usd: f64,
    },
    Alert {
        rule_id: String,
        rule_status: RuleStatus,
        family: Family,
        path: String,
        line: u32,
        function: String,
        pin_role: PinRole,
        in_fix_range: bool,
    },
    ProposalOutcome {
        edit_key: String,
        evidence_digest: String,
        /// The places behind the evidence, by which more of it is told from less.
        #[serde(default)]
        places: Vec<String>,
        outcome: Outcome,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PinRole {
    Vulnerable,
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Accepted,
    /// The gate tried the edit and turned it down. It returns only with more evidence.
    Reverted,
    /// The edit was never tried: it is invalid, or there was no case to judge it by.
    Rejected,
}

/// A well-formed row with its id. Fields that this release does not know are kept.
pub struct Row(Map<String, Value>);

impl Row {
    /// Reads a row from outside. Any id that it has is worked out afresh.
    pub fn parse(line: &str) -> Result<Self, String> {
        let value = normalised(serde_json::from_str(line).map_err(|error| without_line(&error))?);
        if !value.is_object() {
            return Err("a row is a JSON object".into());
        }
        Content::deserialize(&value).map_err(|error| error.to_string())?;
        let subject = Subject::deserialize(&value).map_err(|error| error.to_string())?;
        if subject.repo.trim().is_empty() || subject.pin.is_empty() {
            return Err("`repo` and `pin` must not be empty".into());
        }
        if value.get("run").is_some_and(|run| !run.is_string()) {
            return Err("`run` must be a string".into());
        }
        Ok(Self::identified(value))
    }

    fn identified(fields: Value) -> Self {
        let mut row = Self(into_object(fields));
        row.0.insert("repo".into(), repo::canonical(row.text("repo")).into());
        let id = id_of(row.0.iter());
        row.0.insert("id".into(), id.into());
        row
    }

    /// Names the run that delivers the row, unless it already comes from one.
    pub fn stamp(&mut self, run: &str) {
        self.0.entry("run").or_insert_with(|| run.into());
        if self.text("kind") == "proposal_outcome" {
            self.0.entry("gate_run").or_insert_with(|| run.into());
        }
    }

    /// A field that is a string, or nothing.
    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    /// The object of the store that the row belongs in.
    pub fn key(&self) -> String {
        match self.text("kind") {
            "proposal_outcome" => OUTCOMES.to_owned(),
            _ => pin_key(self.text("repo"), self.text("pin")),
        }
    }

    /// With sorted keys and a line ending.
    pub fn to_line(&self) -> String {
        line_of(self.0.iter())
    }
}

impl Subject {
    /// The lines of its rows, less those that repeat an earlier one.
    pub fn lines(&self, contents: &[Content]) -> String {
        let subject = Self { repo: repo::canonical(&self.repo), ..self.clone() };
        let shared = into_object(serde_json::json!(subject));
        let line = |content: &Content| {
            let mut own = into_object(normalised(serde_json::json!(content)));
            let id = id_of(shared.iter().chain(&own));
            own.insert("id".into(), id.as_str().into());
            (id, line_of(shared.iter().chain(&own)))
        };
        let lines: Vec<_> = contents.par_iter().map(line).collect();
        lines.iter().unique_by(|(id, _)| id).map(|(_, line)| line.as_str()).collect()
    }
}

/// Follows what a row says, and not who said it or at what cost.
fn id_of<'a>(mut fields: impl Iterator<Item = (&'a String, &'a Value)> + Clone) -> String {
    let all = fields.clone();
    let is_verdict = fields.any(|(name, value)| name == "kind" && value == "verdict");
    let cost: &[&str] = if is_verdict { &["usd", "turns"] } else { &[] };
    let is_said = |name: &str| !["id", "run", "task", "gate_run"].contains(&name) && !cost.contains(&name);
    short_id(&object_of(all.filter(|(name, _)| is_said(name))))
}

fn line_of<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    String::from_utf8(object_of(fields)).expect("JSON is text") + "\n"
}

/// As JSON, with sorted keys.
fn object_of<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> Vec<u8> {
    let mut json = Vec::with_capacity(512);
    let sorted = fields.sorted_by_key(|(name, _)| *name);
    serde_json::Serializer::new(&mut json).collect_map(sorted).expect("rows are plain data");
    json
}

/// What the store itself reads of a stored row.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub repo: Cow<'a, str>,
    #[serde(borrow)]
    pub pin: Cow<'a, str>,
    #[serde(borrow)]
    pub run: Cow<'a, str>,
    #[serde(borrow)]
    pub task: Cow<'a, str>,
    #[serde(borrow)]
    pub analyser: Cow<'a, str>,
    #[serde(borrow)]
    pub population: Cow<'a, str>,
    #[serde(borrow)]
    pub split: Cow<'a, str>,
    #[serde(borrow)]
    pub family: Cow<'a, str>,
}

/// The rows of an object. A damaged line is passed over: it is for `verify` to report.
pub fn envelopes(text: &str) -> impl Iterator<Item = (Envelope<'_>, &str)> {
    text.lines().filter_map(|line| Some((serde_json::from_str(line).ok()?, line)))
}

/// The lines that hold something, numbered from one.
pub fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// Parses each line of JSON Lines. An error names `source` and the line.
pub fn parse_lines<'a, T: Deserialize<'a>>(source: &str, text: &'a str) -> Result<Vec<T>, String> {
    let parse = |(number, line)| {
        serde_json::from_str(line).map_err(|error| format!("{source}:{number}: {}", without_line(&error)))
    };
    numbered(text).map(parse).collect()
}

/// One JSON value a line.
pub fn to_lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| serde_json::to_string(&value).expect("plain data") + "\n").collect()
}

/// Each line is parsed alone, so the parser's own line number is always 1.
fn without_line(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// An id for stored data. It hashes JSON, which is sure to be the same in every release.
pub fn short_digest(value: &impl Serialize) -> String {
    short_id(&serde_json::to_vec(value).expect("plain data"))
}

fn short_id(json: &[u8]) -> String {
    format!("{:.32}", Digest::of_bytes(json))
}

/// Sorts keys and writes `1.0` as `1`, so that a row reads the same after a server has rewritten it.
pub fn normalised(mut value: Value) -> Value {
    fn round(value: &mut Value) {
        match (value.as_f64().filter(|_| value.is_f64()), value) {
            (Some(float), value) if float == (float as i64) as f64 => *value = (float as i64).into(),
            (_, Value::Object(fields)) => fields.values_mut().for_each(round),
            (_, Value::Array(values)) => values.iter_mut().for_each(round),
            _ => {}
        }
    }
    round(&mut value);
    value.sort_all_objects();
    value
}

fn into_object(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

/// `repos/<host>__<owner>__<name>/`.
pub fn repo_prefix(repo: &str) -> String {
    let repo = repo::canonical(repo);
    let path = if repo.contains('/') { repo } else { format!("local/folder/{repo}") };
    // Underscores that could be taken for the separator are escaped.
    let parts = path.split('/').map(|part| {
        let part = escaped(part).replace("__", "%5F%5F");
        part.strip_prefix('_').map_or_else(|| part.clone(), |rest| format!("%5F{rest}"))
    });
    format!("repos/{}/", bounded(parts.collect::<Vec<_>>().join("__")))
}

pub fn pin_key(repo: &str, pin: &str) -> String {
    format!("{}{}.jsonl", repo_prefix(repo), file_name(pin))
}

/// Any text as one harmless part of a key.
pub fn file_name(text: &str) -> String {
    let name = escaped(text);
    bounded(name.strip_prefix('.').map_or_else(|| name.clone(), |rest| format!("%2E{rest}")))
}

fn escaped(text: &str) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, UNSAFE).to_string()
}

/// File systems take 255 bytes to a name.
fn bounded(name: String) -> String {
    if name.len() <= 200 { name } else { format!("{}-{}", &name[..160], short_digest(&name)) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(changes: Value) -> Row {
        let mut fields = into_object(json!({
            "kind": "verdict", "repo": "https://example.org/acme/shop", "pin": "abc", "task": "remember:shop",
            "population": "default", "split": "train", "analyser": "one", "candidate": "a.py::f", "family": "sql",
            "site": "a.py:1", "passes": {"b": true, "a": true}, "final": "agreed", "tiebreak": false,
            "site_match": false, "usd": 0.0, "turns": 0,
        }));
        fields.extend(into_object(changes));
        Row::parse(&Value::from(fields).to_string()).unwrap()
    }

    #[test]
    fn an_id_follows_what_a_row_says_and_not_its_run_or_cost() {
        let id = |changes| verdict(changes).text("id").to_owned();
        let same = json!({"run": "later", "task": "t", "usd": 0.5, "turns": 3, "id": "made up",
            "repo": "git@example.org:Acme/shop.git"});
        assert_eq!(id(same), id(json!({})));
        assert_ne!(id(json!({"final": "disputed"})), id(json!({})));
        assert_ne!(id(json!({"analyser": "two"})), id(json!({})));
    }

    #[test]
    fn no_repository_or_pin_leads_out_of_its_folder_or_into_another() {
        assert_eq!(verdict(json!({})).key(), "repos/example.org__acme__shop/abc.jsonl");
        assert_eq!(pin_key("..", "../x"), "repos/local__folder__../%2E.%2Fx.jsonl");
        assert_ne!(repo_prefix("h.org/a__b/c"), repo_prefix("h.org/a/b__c"));
        assert_ne!(repo_prefix("h.org/a_/b"), repo_prefix("h.org/a/_b"));
        assert!(pin_key(&"é".repeat(300), &"é".repeat(300)).split('/').all(|part| part.len() < 255));
    }
}
