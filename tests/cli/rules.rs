//! `ousast rules`, and users' own rules, sanitisers and guards.

use crate::workspace::Workspace;

const RULE: &str = r#"language: python
rules:
  - id: shop.raw-report
    family: sql
    sinks: ["warehouse.Client.report(0|query)"]
    bad:
      - |
        import flask, warehouse
        warehouse.Client().report("by " + flask.request.args["column"])
    good:
      - |
        import warehouse
        warehouse.Client().report("by day")
"#;

const VIEWS: &str = "import os, flask
from shop.text import tidy, is_known

def tidied():
    os.system('ls ' + tidy(flask.request.args['folder']))

def known():
    folder = flask.request.args['folder']
    if is_known(folder):
        os.system('ls ' + folder)
";

const GRAPH: &str = "version: 1
include: [builtin:loop]
cases: [{id: shop, repo: app}]
analysis: {rules: [own]}
";

fn shop(sanitiser: &str, guard: &str) -> Workspace {
    let text = "import vendor\ndef tidy(text): return vendor.tidy(text)\ndef is_known(text): return vendor.has(text)\n";
    let rules = format!(
        "language: python\nsanitisers: [{{families: [command], api: [{sanitiser}]}}]\nguards: [{{api: [{guard}]}}]\n"
    );
    Workspace::with(&[
        ("app/shop/__init__.py", ""),
        ("app/shop/text.py", text),
        ("app/shop/views.py", VIEWS),
        ("own/defences.yaml", &rules),
        ("loop.yaml", GRAPH),
    ])
}

#[test]
fn every_built_in_rule_has_examples_and_passes_them() {
    let workspace = Workspace::default();
    let rules = workspace.run("rules list --json").exits(0).json();
    let is_bare = |rule: &&serde_json::Value| rule["bad"][0].is_null() || rule["good"][0].is_null();
    let bare: Vec<_> = rules.as_array().unwrap().iter().filter(is_bare).map(|rule| &rule["id"]).collect();
    assert!(bare.is_empty(), "these lack a bad or a good example: {bare:?}");
    workspace.run("rules test").exits(0);
}

#[test]
fn rules_are_chosen_by_id_prefix_and_language() {
    let workspace = Workspace::with(&[("own/shop.yaml", RULE)]);
    let listed =
        workspace.run("rules list python.sql shop --rules own").exits(0).says("shop.raw-report").stdout;
    assert!(
        listed.lines().count() > 1
            && listed.lines().all(|line| line.contains("sql") || line.contains("shop"))
    );
    assert!(!workspace.run("rules list --language java").exits(0).says("java.").stdout.contains("python."));
    workspace.run("rules show shop.raw-report --rules own").exits(0).says("CWE-89").says("\"by day\"");
    workspace.run("rules show shop.raw-reprot --rules own").exits(2).says("did you mean `shop.raw-report`?");
}

#[test]
fn the_listing_shows_the_status_that_the_graphs_policy_gives() {
    let workspace = Workspace::with(&[
        ("loop.yaml", "version: 1\nanalysis: {policy: policy.json}\n"),
        ("policy.json", r#"{"version": 1, "statuses": {"python.code.eval": "disabled"}}"#),
    ]);
    assert_eq!(workspace.run("rules list python.code.eval --json").exits(0).json()[0]["status"], "disabled");
    workspace.run("rules test python.code.eval").exits(0).says("2 passed");
}

#[test]
fn a_missed_example_is_told_apart_from_a_noisy_one_and_one_that_does_not_parse() {
    let swapped = RULE.replace("bad:", "@").replace("good:", "bad:").replace('@', "good:");
    let workspace = Workspace::with(&[("own/shop.yaml", &format!("{swapped}      - \"def (\"\n"))]);
    let run = workspace.run("rules test shop --rules own").exits(1);
    run.says("missed: shop.raw-report, bad example 1")
        .says("noisy: shop.raw-report, good example 1")
        .says("malformed: shop.raw-report, bad example 2");
    workspace.write("own/shop.yaml", RULE);
    let trials = workspace.run("rules test shop --rules own --json").exits(0).json();
    assert_eq!([&trials[0]["result"], &trials[1]["result"]], ["passed", "passed"]);
}

#[test]
fn a_shadow_rule_is_tested_even_where_an_enabled_one_has_the_same_sink() {
    let rule = RULE.replace("family: sql", "family: command\n    status: shadow");
    let rule = rule
        .replace("warehouse.Client.report", "os.system")
        .replace("warehouse.Client().report", "os.system");
    let workspace = Workspace::with(&[("own/shop.yaml", &rule.replace("warehouse", "os"))]);
    workspace.run("rules test shop --rules own").exits(0).says("2 passed");
}

#[test]
fn a_users_rule_saved_on_windows_finds_its_sink() {
    let code = "import flask, warehouse\nwarehouse.Client().report(query=flask.request.args['q'])\n";
    let workspace = Workspace::with(&[
        ("app/a.py", code),
        ("own/shop.yml", &format!("\u{feff}{}", RULE.replace('\n', "\r\n"))),
    ]);
    workspace.run("scan app").exits(0);
    workspace.run("scan app --rules own").exits(1).says("shop.raw-report");
}

#[test]
fn a_users_sanitiser_and_guard_apply_to_the_built_in_rules() {
    let workspace = shop("shop.text.tidy", "text.is_known");
    workspace.run("scan app").exits(1).says("2 findings");
    workspace.run("scan app --rules own").exits(0);
    workspace.run("check").exits(0).says("is valid");
}

#[test]
fn check_reports_each_project_name_that_resolves_to_nothing() {
    let run = shop("shop.text.tidi", "shop.views.is_known").run("check").exits(2);
    run.says("`shop.text.tidi` resolves to nothing")
        .says("did you mean `shop.text.tidy`?")
        .says("`shop.views.is_known` resolves to nothing")
        .says("defences.yaml");
}

#[test]
fn check_only_warns_of_a_library_that_no_case_uses() {
    let run = shop("vendor.tidy", "elsewhere.verify")
        .run("check")
        .exits(0)
        .says("`elsewhere.verify` resolves to nothing");
    assert!(!run.stderr.contains("vendor.tidy"));
}

#[test]
fn a_bad_rule_file_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("family: sql", "family: sequel", "sequel"),
        ("sinks:", "sink:", "unknown field `sink`"),
        ("language: python", "language: cobol", "cobol"),
        ("Client.report(0|query)", "{a.b}(0)", "is not an API name"),
        ("(0|query)", "(0+)", "is not an argument"),
        ("shop.raw-report", "python.code.eval", "two rules have the id"),
    ] {
        let workspace = Workspace::with(&[
            ("own/shop.yaml", &RULE.replace(from, to)),
            ("app/a.py", "x = 1\n"),
            ("loop.yaml", GRAPH),
        ]);
        for command in ["rules list", "rules test", "check", "scan app --rules own"] {
            workspace.run(command).exits(2).says(cause).says("shop.yaml");
        }
    }
    Workspace::default().run("rules list --rules nowhere").exits(2).says("nowhere");
}
