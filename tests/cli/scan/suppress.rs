//! Suppression comments and dismissals.

use super::*;

fn with_body(body: &str) -> Workspace {
    let head = "import os\nfrom flask import request\n\ndef ping():\n    host = request.args['host']\n";
    Workspace::with(&[("app.py", &format!("{head}{body}"))])
}

#[test]
fn only_an_exact_directive_in_a_real_comment_suppresses() {
    let workspace = with_body(
        "    os.system('a' + host)  # ousast: ignore[command] an administrator's tool
    os.system('b' + host)  # nosec B605
    os.system('c' + host)  # nosemgrep
    os.system('d' + host)  # takes nanoseconds
    os.system('# nosec' + host)
    os.system('f' + host)  # nosec B101
    os.system('g' + host)  # ousast: ignore[sql] the wrong family
",
    );
    let report = scan(&workspace, "").exits(1).json();
    assert_eq!(places(&report["suppressed"]), ["app.py:6", "app.py:7", "app.py:8"]);
    assert_eq!(places(&report["findings"]), ["app.py:9", "app.py:10", "app.py:11", "app.py:12"]);
    workspace.run("scan").says("3 suppressed").says("Unused suppression app.py:12");
    assert_eq!(found(&workspace, "--no-suppress").len(), 7);
}

#[test]
fn a_directive_reaches_a_call_from_any_of_its_lines_or_from_directly_above() {
    let workspace = with_body(
        "    os.system('''a
    ''' + host)  # ousast: ignore[command] at the end
    os.system(
        'b' + host  # ousast: ignore[command] within
    )
    # ousast: ignore[command] above
    result = os.system(
        'c' + host)
    os.system('d' + host)
    x = 1  # nosec
    os.system('e' + host)
",
    );
    let report = scan(&workspace, "").json();
    assert_eq!(places(&report["findings"]), ["app.py:14", "app.py:16"]);
    assert_eq!(report["unused_suppressions"], serde_json::json!([]));
}

#[test]
fn a_further_suppression_never_reveals_a_finding() {
    let workspace = with_body(
        "    # ousast: ignore[command] first
    # nosemgrep: some.other.rule
    os.system(host)  # ousast: ignore[command] again
",
    );
    let report = scan(&workspace, "").exits(0).json();
    assert_eq!(places(&report["suppressed"]), ["app.py:8"]);
    assert_eq!(report["unused_suppressions"], serde_json::json!([]));
}

#[test]
fn a_dismissal_follows_its_finding_until_it_expires() {
    let workspace = Workspace::with(&[("app.py", WEAK)]);
    let id = scan(&workspace, "").json()["findings"][0]["id"].take();
    let dismiss = |until| format!("analysis: {{dismiss: [{{id: {id}, reason: internal, until: {until}}}]}}");
    workspace.write("loop.yaml", dismiss("2999-01-01"));
    workspace.sh("mv app.py moved.py");
    assert_eq!(scan(&workspace, "").exits(0).json()["suppressed"][0]["by"], "dismissed: internal");
    workspace.write("loop.yaml", dismiss("2001-01-01"));
    workspace.run("scan").exits(1).says("it has expired");
    workspace.write("loop.yaml", dismiss("2999-01-01"));
    workspace.write("moved.py", "x = 1\n");
    workspace.run("scan").exits(0).says("no finding has this id");
}

#[test]
fn a_repository_at_a_url_cannot_silence_its_own_findings() {
    let workspace = Workspace::with(&[
        ("app.py", &WEAK.replace("])", "])  # nosec")),
        ("loop.yaml", "analysis: {exclude: [app.py]}"),
    ]);
    workspace.commit(".");
    assert_eq!(found(&workspace, &format!("file://{}", workspace.root)), ["app.py:5"]);
}
