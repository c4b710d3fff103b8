//! What code scanning services need of SARIF. `tests/outside/check.py` validates it against the schema.

use ousast::internals::{Finding, Format, Report, Severity};
use serde_json::json;

use super::*;

fn run_of(workspace: &Workspace, arguments: &str) -> Value {
    let mut log = workspace.run(&format!("scan --format sarif {arguments}")).json();
    assert_eq!(log["runs"].as_array().unwrap().len(), 1);
    log["runs"][0].take()
}

#[test]
fn a_rule_that_fires_twice_is_listed_once_with_its_score_and_cwe() {
    let run = run_of(&Workspace::with(&[("a.py", WEAK), ("b.py", WEAK)]), "");
    let [rule] = &run["tool"]["driver"]["rules"].as_array().unwrap()[..] else { panic!("{run}") };
    assert!(rule["properties"]["tags"].as_array().unwrap().contains(&json!("external/cwe/cwe-078")));
    assert!(rule["properties"]["security-severity"].as_str().unwrap().parse::<f32>().unwrap() >= 7.0);
    let [one, other] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_ne!(one["partialFingerprints"], other["partialFingerprints"]);
    assert!(one["codeFlows"][0]["threadFlows"][0]["locations"][0].is_object());
}

#[test]
fn every_path_is_relative_and_escaped() {
    let workspace = Workspace::with(&[("my app/é#1%.py", WEAK), ("tests/a b[1].py", WEAK)]);
    let text = run_of(&workspace, "").to_string();
    let mut uris: Vec<&str> =
        text.split("\"uri\":\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    uris.sort();
    uris.dedup();
    assert_eq!(uris, ["my%20app/%C3%A9%231%25.py", "tests/a%20b%5B1%5D.py"]);
}

#[test]
fn suppressed_and_unshown_findings_are_left_out() {
    let workspace = Workspace::with(&[("app.py", &WEAK.replace("])", "])  # nosec")), ("tools.py", SINK)]);
    let run = run_of(&workspace, "");
    assert_eq!((&run["results"], &run["properties"]["suppressed"]), (&json!([]), &json!(1)));
}

#[test]
fn against_a_baseline_old_findings_are_kept_and_marked() {
    let workspace = Workspace::with(&[("old.py", WEAK), ("fixed.py", &WEAK.replace("ping", "dig"))]);
    workspace.commit(".");
    workspace.remove("fixed.py");
    workspace.write("new.py", WEAK.replace("ping", "trace"));
    let run = run_of(&workspace, "--since HEAD");
    let states: Vec<&Value> =
        run["results"].as_array().unwrap().iter().map(|one| &one["baselineState"]).collect();
    assert_eq!(states, ["new", "unchanged"]);
}

#[test]
fn past_githubs_limit_the_least_severe_results_are_cut_and_that_is_said() {
    let mut report: Report =
        serde_json::from_value(scan(&Workspace::with(&[("app.py", WEAK)]), "").json()).unwrap();
    let severe = report.findings.remove(0);
    let minor = Finding { severity: Severity::Low, trace: Vec::new(), ..severe.clone() };
    report.findings = [vec![minor; 25_001], vec![severe]].concat();

    let log: Value = serde_json::from_slice(&report.render(Format::Sarif)).unwrap();
    let run = &log["runs"][0];
    assert_eq!(
        (run["results"].as_array().unwrap().len(), &run["results"][0]["level"]),
        (25_000, &json!("error"))
    );
    assert!(run["invocations"].to_string().contains("leaves out 2 findings"));
}
