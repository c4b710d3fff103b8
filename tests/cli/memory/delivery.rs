//! What a build remembers, and how it reaches the store.

use itertools::Itertools;
use serde_json::{Value, json};

use super::cases::{JSON, OUT, PICKLE, QUOTED, SYSTEM, add_case, application, looping};
use super::rows::parse;
use crate::workspace::{Run, Workspace};

fn rows(workspace: &Workspace, filter: &str) -> Vec<Value> {
    parse(&workspace.run(&format!("memory rows {filter}")).exits(0).stdout)
}

fn shop() -> Workspace {
    let workspace = looping();
    add_case(&workspace, "shop", "train", Some(78), &[SYSTEM, PICKLE], &[QUOTED, PICKLE]);
    workspace
}

fn snapshot(workspace: &Workspace) -> String {
    workspace.sh("cd ../memory; find . -type f | sort | xargs cksum")
}

#[test]
fn a_build_remembers_both_revisions_under_its_run() {
    let workspace = shop();
    let run = workspace.build("").json()["run"].take();
    let all = rows(&workspace, "--repo shop");
    assert!(all.iter().all(|row| row["run"] == run && row["task"] == "remember:shop"));
    let kinds = all.iter().map(|row| row["kind"].as_str().unwrap()).sorted().dedup().collect_vec();
    assert_eq!(kinds, ["alert", "facts", "unit_cost", "verdict"]);

    let fields = |filter, names: [&str; 3]| {
        rows(&workspace, filter)
            .iter()
            .map(|row| names.map(|name| &row[name]).iter().join(" "))
            .sorted()
            .collect_vec()
    };
    assert_eq!(
        fields("--kind alert --where pin_role=fixed", ["function", "family", "in_fix_range"]),
        [r#""view0" "command" true"#, r#""view1" "deserialization" false"#]
    );
    assert_eq!(
        fields("--kind verdict --where family=command", ["candidate", "final", "site_match"]),
        [r#""app.py::view0" "agreed" true"#, r#""app.py::view0" "rejected" false"#]
    );
    let digest = rows(&workspace, "--kind facts")[0]["digest"].as_str().unwrap().to_owned();
    let facts = workspace.read_json(&format!("../memory/facts/{digest}.json"));
    assert_eq!(facts["callers"]["app.py"]["view0"], json!([]));
    assert!(!workspace.read(&format!("{OUT}/remember/shop/rows.jsonl")).contains("\"run\""));
}

#[test]
fn rerunning_adds_no_evidence_and_a_fresh_build_refills_an_empty_store() {
    let workspace = shop();
    workspace.build("");
    let (before, count) = (snapshot(&workspace), rows(&workspace, "").len());
    assert_eq!(workspace.build("").ran(), [] as [&str; 0]);
    workspace.build("--force");
    workspace.run("memory ingest").exits(0).says("nothing to ingest");
    assert_eq!(snapshot(&workspace), before);

    for lost in ["../memory/repos", "../memory"] {
        workspace.remove(lost);
        assert_eq!(workspace.build("").ran(), [] as [&str; 0]);
        assert_eq!(rows(&workspace, "").len(), count);
    }
}

#[test]
fn pins_with_the_same_functions_and_callers_share_one_facts_object() {
    let workspace = shop();
    let objects = |statements: &[&str]| {
        workspace.write("shop/app.py", application(statements));
        workspace.build("");
        workspace.sh("ls ../memory/facts").lines().count()
    };
    assert_eq!(
        [objects(&[SYSTEM, JSON]), objects(&[QUOTED, PICKLE]), objects(&[SYSTEM, "view0()"])],
        [1, 1, 2]
    );
    workspace.sh(r#"grep -F '"view0":[2]' ../memory/facts/*"#);
}

#[test]
fn a_commit_that_edits_only_a_test_is_remembered_without_a_look_at_any_call_or_a_new_report() {
    let app = application(&[SYSTEM, "view0()"]);
    let graph = "version: 1\ninclude: builtin:loop\ncases: [{id: shop, repo: shop, pin: HEAD}]";
    let workspace = Workspace::with(&[("loop.yaml", graph), ("shop/app.py", &app), ("shop/other.py", "")]);
    let build = |file: &str, line: &str| {
        workspace
            .sh(&format!("cd shop; echo '{line}' >> {file}; git init -q; git add -A; git commit -qm edit"));
        workspace.build("")
    };
    build("test_app.py", "x = 1");
    let second = build("test_app.py", "x = 2");
    assert_eq!(second.node("remember:shop")["units"], json!({"computed": 0, "reused": 1}));
    assert_eq!(second.node("report:shop")["state"], "fresh");
    // The verdicts are the same, and the line that is quoted is not.
    workspace.sh("sed -i '/os.system/s/$/  # A remark./' shop/app.py");
    build("other.py", "import app; app.view1()");
    assert!(workspace.read(&format!("{OUT}/report/shop/findings.txt")).contains("# A remark."));
    let digests = rows(&workspace, "--kind facts").into_iter().map(|row| row["digest"].to_string());
    assert_eq!(digests.counts().into_values().sorted().collect_vec(), [1, 2]);
}

#[test]
fn a_damaged_facts_object_is_written_again_with_a_warning() {
    let workspace = shop();
    workspace.build("");
    workspace.sh("for file in ../memory/facts/*; do echo '{}' > $file; done");
    workspace.run("memory verify").exits(1).says("does not match its digest");
    workspace.build("").says("no longer matched its digest");
    workspace.run("memory verify").exits(0);
}

#[test]
fn on_a_full_disk_the_outputs_stand_and_ingest_repeats_the_delivery() {
    let workspace = shop();
    let full = format!("file://{}?min_free_mib=999999999999", workspace.memory);
    let run = Run::from(workspace.command("build --json").env("OUSAST_MEMORY", full).output().unwrap());
    let run = run.exits(1).says("MiB free").says("ousast memory ingest");
    assert!(workspace.exists(&format!("{OUT}/report/shop/findings.json")) && !workspace.memory.exists());
    workspace.run("memory ingest").exits(0).says("Added");
    assert_eq!(rows(&workspace, "--kind facts")[0]["run"], run.json()["run"]);
}

#[test]
fn a_dry_run_and_a_graph_that_remembers_nothing_leave_the_store_alone() {
    let workspace = shop();
    workspace.build("-n");
    workspace.build("report");
    workspace.run("memory ingest").exits(0).says("nothing to ingest");
    assert!(!workspace.memory.exists());
}

#[test]
fn a_checkout_is_remembered_under_its_origin_and_commit_but_not_with_uncommitted_edits() {
    let workspace = looping();
    add_case(&workspace, "shop", "train", None, &[SYSTEM], &[]);
    let commit = workspace.commit("shop");
    workspace.sh("git -C shop remote add origin https://me:hunter2@example.org/acme/shop.git");
    workspace.write("shop/app.py", application(&[SYSTEM, PICKLE]));
    workspace.build("");
    assert_eq!(rows(&workspace, ""), [] as [Value; 0]);

    workspace.sh("git -C shop checkout -q app.py");
    workspace.build("");
    let row = &rows(&workspace, "--kind alert")[0];
    assert_eq!((&row["repo"], &row["pin"]), (&json!("example.org/acme/shop"), &json!(commit)));
    workspace.sh("! grep -r hunter2 ../memory .ousast");
}

#[test]
fn two_cases_of_one_local_repository_are_one_repository() {
    let workspace = looping();
    let pins = [PICKLE, JSON].map(|statement| {
        workspace.write("shop/app.py", application(&[SYSTEM, statement]));
        workspace.commit("shop")
    });
    let [old, new] = &pins;
    let cases = format!(
        "cases: [{{id: a, repo: shop, pin: '{old}'}}, {{id: b, repo: ./shop/, pin: '{new}', split: holdout}}]"
    );
    workspace.write("cases.yaml", cases);
    workspace.build("");
    assert_eq!(rows(&workspace, "--repo shop --kind facts").len(), 2);
    assert_eq!(workspace.read_json(&format!("{OUT}/propose/terms.json"))["evidence_rows"], 0);
}
