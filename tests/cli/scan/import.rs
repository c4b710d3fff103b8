//! Verifying the results of other scanners.

use serde_json::json;

use super::*;

const APP: &str = "\
import os, shlex
from flask import request

def weak(cursor):
    query = 'SELECT ' + request.args['column']
    cursor.execute(query)

def safe(cursor):
    query = 'SELECT %d' % int(request.args['column'])
    cursor.execute(query)

def quoted():
    os.system('ping ' + shlex.quote(request.args['host']))

PASSWORD = 'changeme'
";

/// A log with a result for each rule id, tag, URI and line.
fn log(tool: &str, results: &[(&str, &str, &str, u32)]) -> String {
    let rules = results.iter().map(|(id, tag, ..)| json!({"id": id, "properties": {"tags": [tag]}}));
    let results = results.iter().map(|(id, _, uri, line)| {
        let location = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
        json!({"ruleId": id, "message": {"text": "Look here."}, "locations": [{"physicalLocation": location}]})
    });
    let (rules, results): (Vec<_>, Vec<_>) = (rules.collect(), results.collect());
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool, "rules": rules}}, "results": results}]})
        .to_string()
}

fn verdicts(report: &Value) -> Vec<String> {
    let imported = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["rule"].as_str().unwrap().contains('/'));
    imported.map(|one| format!("{} {} {}", one["rule"], one["line"], one["final"]).replace('"', "")).collect()
}

#[test]
fn results_are_agreed_or_rejected_and_those_that_cannot_be_judged_are_disputed() {
    let results = [
        ("sql", "CWE-89: SQL Injection", "my%20app/app.py", 6),
        ("sql", "CWE-89: SQL Injection", "./my%20app/app.py", 10),
        ("shell", "external/cwe/cwe-078", "file:///home/runner/work/my%20app/app.py", 13),
        ("password", "CWE-798", "my%20app/app.py", 15),
        ("sql", "CWE-89: SQL Injection", "templates/gone.html", 3),
    ];
    let workspace =
        Workspace::with(&[("my app/app.py", APP), ("other.sarif", &log("Semgrep OSS", &results))]);
    assert_eq!(
        verdicts(&scan(&workspace, "--import other.sarif --show disputed,rejected").exits(1).json()),
        [
            "semgrep/sql 6 agreed",
            "semgrep/sql 10 rejected",
            "semgrep/shell 13 rejected",
            "semgrep/password 15 disputed",
            "semgrep/sql 3 disputed",
        ]
    );
}

#[test]
fn a_result_that_points_at_the_string_is_judged_where_the_string_is_used() {
    let results =
        [("B608", "external/cwe/cwe-89", "app.py", 5), ("B608", "external/cwe/cwe-89", "app.py", 9)];
    let workspace = Workspace::with(&[("app.py", APP), ("bandit.sarif", &log("Bandit", &results))]);
    let report = scan(&workspace, "--import bandit.sarif --show rejected").json();
    assert_eq!(verdicts(&report), ["bandit/B608 5 agreed", "bandit/B608 9 rejected"]);
}

#[test]
fn a_result_on_an_old_weakness_is_not_new() {
    let results = [("sql", "CWE-89", "app.py", 6), ("shell", "CWE-78", "new.py", 5)];
    let workspace = Workspace::with(&[("app.py", APP), ("other.sarif", &log("Semgrep", &results))]);
    workspace.commit(".");
    workspace.write("new.py", WEAK);
    let report = scan(&workspace, "--import other.sarif --since HEAD").json();
    assert_eq!(verdicts(&report), ["semgrep/shell 5 agreed"]);
}

#[test]
fn a_graph_imports_too_and_reruns_when_the_file_changes() {
    let graph = "
version: 1
include: ['builtin:loop']
cases: [{id: app, repo: .}]
targets:
  alerts: {uses: alerts, each: cases, needs: [facts], with: {import: [other.sarif]}}
";
    let workspace =
        Workspace::with(&[("app.py", APP), ("loop.yaml", graph), ("other.sarif", &log("CodeQL", &[]))]);
    workspace.build("report");
    workspace
        .write("other.sarif", log("CodeQL", &[("py/sql-injection", "external/cwe/cwe-089", "app.py", 6)]));
    assert_eq!(workspace.build("report").node("facts:app")["state"], "fresh");
    let report = workspace.read_json(".ousast/out/loop/report/app/findings.json");
    assert_eq!(verdicts(&report), ["codeql/py/sql-injection 6 agreed"]);
}

#[test]
fn a_file_that_is_not_sarif_is_refused() {
    let workspace = Workspace::with(&[("app.py", APP), ("semgrep.json", r#"{"results": []}"#)]);
    workspace.run("scan --import semgrep.json").exits(2).says("semgrep.json").says("semgrep --sarif");
    workspace.run("scan --import missing.sarif").exits(2).says("missing.sarif");
}

#[test]
fn messages_suppressions_and_missing_results_mean_what_the_standard_says() {
    let mut log: Value = log("other", &[("sql", "CWE-89", "app.py", 6)]).parse().unwrap();
    let result = &mut log["runs"][0]["results"][0];
    result["message"] =
        json!({"text": r"[A value](1) reaches {0} as {{x}}, by calls\[0\](1).", "arguments": ["run"]});
    result["suppressions"] = json!([{"kind": "external", "status": "underReview"}]);
    let workspace = Workspace::with(&[("app.py", APP), ("other.sarif", &log.to_string())]);
    scan(&workspace, "--import other.sarif").says("A value reaches run as {x}, by calls[0](1).");
    let written = workspace.run("scan --import other.sarif --format sarif");
    written.says(r"A value reaches run as {{x}}, by calls\\[0\\](1).");

    log["runs"][0]["results"] = Value::Null;
    workspace.write("other.sarif", log.to_string());
    scan(&workspace, "--import other.sarif").exits(2).says("did not run");
}
