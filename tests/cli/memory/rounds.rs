//! Rounds of improvement, from real verdicts through the gate to a policy.

use itertools::Itertools;
use serde_json::Value;

use super::cases::{JSON, MARSHAL, OUT, PICKLE, QUOTED, SYSTEM, add_case, application, looping, promising};
use super::rows::parse;
use crate::workspace::Workspace;

const NOTHING: [&str; 0] = [];

fn journal(workspace: &Workspace) -> Value {
    workspace.read_json(&format!("{OUT}/improve/journal.json"))
}

/// Each entry as `rule outcome: cause`.
fn entries(journal: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let [rule, outcome, cause] =
            ["rule", "outcome", "cause"].map(|it| entry[it].as_str().unwrap_or_default());
        format!("{rule} {outcome}: {cause}")
    };
    journal["entries"].as_array().unwrap().iter().map(line).sorted().collect()
}

fn round(workspace: &Workspace) -> Vec<String> {
    workspace.build("");
    entries(&journal(workspace))
}

fn has_policy(workspace: &Workspace) -> bool {
    workspace.exists(&format!("{OUT}/improve/rule_policy.json"))
}

/// Training cases that speak for demoting the rule that matches `os.system`.
fn add_noise(workspace: &Workspace) {
    add_case(workspace, "quiet", "train", None, &[QUOTED, QUOTED], &[]);
    add_case(workspace, "calm", "train", None, &[QUOTED], &[]);
}

#[test]
fn an_accepted_edit_changes_nothing_until_its_policy_is_adopted_and_then_parses_nothing() {
    let workspace = promising();
    add_case(&workspace, "wiki", "holdout", Some(502), &[MARSHAL], &[JSON]);
    let findings = || {
        workspace.read_json(&format!("{OUT}/report/wiki/findings.json"))["findings"].as_array().unwrap().len()
    };
    assert_eq!(round(&workspace), ["M2 accepted: "]);
    let gate = workspace.read_json(&format!("{OUT}/improve/gate.json"));
    assert_eq!((&gate["before"]["found"], &gate["after"]["told_apart"]), (&0.into(), &1.into()));
    assert_eq!((workspace.build("").ran().len(), findings()), (0, 0));

    workspace.write("policy.json", workspace.read(&format!("{OUT}/improve/rule_policy.json")));
    workspace.write("loop.yaml", workspace.read("loop.yaml") + "analysis: {policy: policy.json}\n");
    let adopted = workspace.build("");
    assert_eq!(
        (&adopted.node("facts:wiki")["state"], &adopted.node("alerts:wiki")["state"]),
        (&"fresh".into(), &"ran".into())
    );
    assert_eq!((findings(), &journal(&workspace)["outcome"]), (1, &"no_proposals".into()));
    assert_eq!(workspace.build("").ran(), NOTHING);
}

#[test]
fn a_journal_entry_leads_to_its_proposal_its_rows_and_their_run() {
    let workspace = promising();
    add_case(&workspace, "wiki", "holdout", Some(502), &[MARSHAL], &[JSON]);
    let run = workspace.build("").json()["run"].take();
    let journal = parse(&workspace.sh("cat ../memory/proposals/journal/*")).remove(0);
    let proposal = workspace
        .read_json(&format!("../memory/proposals/{}.json", journal["entries"][0]["id"].as_str().unwrap()));
    let cited = proposal["evidence"].as_array().unwrap();
    assert_eq!(cited.len(), 4);
    for id in cited.iter().map(|cited| cited["id"].as_str().unwrap()) {
        assert_eq!(workspace.run(&format!("memory rows --where id={id}")).json()["run"], run);
    }
    let outcome = workspace.run("memory rows --kind proposal_outcome").json();
    assert_eq!((&outcome["outcome"], &outcome["gate_run"]), (&"accepted".into(), &run));
}

#[test]
fn an_edit_that_loses_a_site_is_reverted_alone_reruns_the_tail_once_and_returns_with_more_evidence() {
    let workspace = promising();
    add_noise(&workspace);
    add_case(&workspace, "wiki", "holdout", Some(78), &[SYSTEM], &[]);
    let reverted = ["M1 reverted: wiki loses site 1, in app.py", "M2 accepted: "];
    assert_eq!(round(&workspace), reverted);
    assert_eq!(workspace.build("").ran(), ["improve", "propose"]);
    assert_eq!(entries(&journal(&workspace)), ["M2 accepted: "]);
    assert_eq!(workspace.build("").ran(), NOTHING);

    workspace.write("calm/app.py", application(&[QUOTED, JSON]));
    assert_eq!(round(&workspace), ["M2 accepted: "]);
    workspace.write("calm/app.py", application(&[QUOTED, QUOTED]));
    assert_eq!(round(&workspace), reverted);
}

#[test]
fn a_demotion_that_loses_nothing_is_accepted() {
    let workspace = looping();
    add_noise(&workspace);
    add_case(&workspace, "wiki", "holdout", Some(502), &[PICKLE], &[]);
    assert_eq!(round(&workspace), ["M1 accepted: "]);
    assert!(workspace.read(&format!("{OUT}/improve/rule_policy.json")).contains("\"shadow\""));
}

#[test]
fn an_edit_that_makes_a_pair_worse_is_reverted() {
    let workspace = promising();
    add_case(&workspace, "wiki", "holdout", Some(502), &[PICKLE], &[MARSHAL]);
    assert_eq!(round(&workspace), ["M2 reverted: wiki is told from its fix less well"]);
    assert!(!has_policy(&workspace));
    workspace.build("");
    assert_eq!((workspace.build("").ran().len(), entries(&journal(&workspace)).len()), (0, 0));
}

#[test]
fn each_floor_holds_at_its_value_and_not_past_it() {
    let workspace = promising();
    add_case(&workspace, "wiki", "holdout", Some(502), &[MARSHAL, MARSHAL], &[]);
    add_case(&workspace, "mail", "holdout", Some(502), &[JSON], &[]);
    for (floor, outcome) in [
        ("--min-recall 0.5", "accepted"),
        ("--min-recall 0.51", "reverted"),
        ("--max-false-positives 0.5", "accepted"),
        ("--max-false-positives 0.49", "reverted"),
    ] {
        assert_eq!(
            workspace.run(&format!("improve cases.yaml --json {floor}")).exits(0).json()["outcome"],
            outcome,
            "{floor}"
        );
    }
    workspace.run("improve cases.yaml --min-recall 90").exits(2).says("between 0 and 1");
}

#[test]
fn with_no_case_to_judge_by_nothing_is_accepted_or_held_against_the_edit() {
    let workspace = promising();
    assert_eq!(round(&workspace), ["M2 rejected: the gate has no case with sites to judge by"]);
    assert!(!has_policy(&workspace));
    assert_eq!(workspace.build("").ran(), NOTHING);
    add_case(&workspace, "wiki", "holdout", Some(502), &[MARSHAL], &[]);
    assert_eq!(round(&workspace), ["M2 accepted: "]);
}

#[test]
fn the_training_scores_suggest_what_memory_does_not_under_the_same_guard() {
    let workspace = looping();
    // The call is still raised after the fix, which stops M2, but it is no longer agreed.
    for (id, split) in [("shop", "train"), ("blog", "train"), ("wiki", "holdout")] {
        add_case(&workspace, id, split, Some(78), &[SYSTEM], &[QUOTED]);
    }
    let rule = workspace.run("benchmark cases.yaml --json").json()["cases"][0]["findings"][0]["rule"].take();
    workspace.write("policy.json", format!(r#"{{"version": 1, "statuses": {{{rule}: "shadow"}}}}"#));
    let round = |flags| {
        entries(
            &workspace
                .run(&format!("improve cases.yaml --policy policy.json --json {flags}"))
                .exits(0)
                .json(),
        )
    };
    assert_eq!(round(""), ["scores accepted: "]);
    assert_eq!(round("--qualify-population default"), NOTHING);
    assert_eq!(round("--case shop,wiki"), NOTHING);
}

#[test]
fn the_training_scores_demote_a_rule_that_strays_in_five_functions_and_not_in_four() {
    let workspace = looping();
    add_case(&workspace, "wiki", "holdout", Some(502), &[PICKLE], &[]);
    add_case(&workspace, "shop", "train", Some(78), &[JSON, SYSTEM, SYSTEM], &[]);
    add_case(&workspace, "blog", "train", Some(78), &[JSON, SYSTEM, SYSTEM], &[]);
    assert_eq!(round(&workspace), NOTHING);
    workspace.write("blog/app.py", application(&[JSON, SYSTEM, SYSTEM, SYSTEM]));
    assert_eq!(round(&workspace), ["scores accepted: "]);
}

#[test]
fn improve_reads_memory_only_when_asked_and_a_dry_run_writes_nothing() {
    let workspace = promising();
    workspace.build("remember");
    workspace.write("cases.yaml", "cases:\n");
    add_case(&workspace, "wiki", "train", Some(502), &[MARSHAL], &[]);
    let snapshot = || workspace.sh("find . ../memory -type f | sort | xargs cksum");
    let before = snapshot();
    workspace.run("improve cases.yaml --dry-run").exits(0).says("no_proposals");
    workspace.run("improve cases.yaml --dry-run --memory").exits(0).says("Outcome: accepted");
    assert_eq!(snapshot(), before);

    workspace.run("improve cases.yaml --memory").exits(0).says("rule_policy.json");
    assert!(workspace.exists(".ousast/out/improve/improve/rule_policy.json"));
    workspace.run("memory rows --kind proposal_outcome").says("accepted");
}
