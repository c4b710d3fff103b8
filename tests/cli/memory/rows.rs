//! Rows as `remember` would write them, for tests that need no analysis.

use serde_json::{Value, json};

/// A row with some fields replaced.
pub fn with(mut row: Value, changes: &Value) -> Value {
    row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    row
}

fn subject(repo: &str) -> Value {
    json!({
        "repo": format!("https://example.org/acme/{repo}.git"), "pin": "1111", "task": format!("remember:{repo}"),
        "population": "development", "split": "train", "analyser": "first", "family": "sql",
    })
}

pub fn alert(repo: &str, function: &str) -> Value {
    let fields = json!({
        "kind": "alert", "rule_id": "the-rule", "rule_status": "enabled", "path": "app.py", "line": 7,
        "function": function, "pin_role": "vulnerable", "in_fix_range": false,
    });
    with(subject(repo), &fields)
}

pub fn verdict(repo: &str, function: &str) -> Value {
    let fields = json!({
        "kind": "verdict", "candidate": format!("app.py::{function}"), "site": "app.py:7", "final": "rejected",
        "passes": {"a": false, "b": false, "c": null}, "basis": "defended", "tiebreak": false,
        "site_match": false, "usd": 0.0, "turns": 0,
    });
    with(subject(repo), &fields)
}

/// An alert and its verdict, each with those of the changes that are among its fields.
pub fn judged(repo: &str, function: &str, changes: Value) -> Vec<Value> {
    let change = |row: Value| {
        let own =
            changes.as_object().unwrap().clone().into_iter().filter(|(name, _)| row.get(name).is_some());
        let own = own.collect();
        with(row, &own)
    };
    vec![change(alert(repo, function)), change(verdict(repo, function))]
}

/// Just enough for M1: three rejected alerts in two repositories.
pub fn noisy() -> Vec<Value> {
    [("shop", "f"), ("shop", "g"), ("blog", "f")]
        .into_iter()
        .flat_map(|(repo, f)| judged(repo, f, json!({})))
        .collect()
}

pub fn parse(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
