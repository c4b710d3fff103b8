//! Models in `scan`, `status`, `build -n`, `doctor`, `check`, the memory store and the example graphs.

use serde_json::json;

use super::server::{Response, Server};
use super::{ALL_PASSES, DOUBT, Project, Setup, USUAL};

fn agreeable(count: usize, setup: Setup) -> Project {
    Project::of_doubts(count, setup, Server::start(|request| request.say(true)))
}

#[test]
fn cost_shows_in_status_memory_and_the_measure() {
    let project = agreeable(2, USUAL);
    project.run("build").exits(0).says("2 calls and $0.0036");
    let status = project.run("status").stdout;
    let line = status.lines().find(|line| line.starts_with("vc")).unwrap();
    assert!(line.split_whitespace().rev().take(3).eq(["0.0036", "2", "judge"]), "{status}");

    let verdict = project.rows("verdict").remove(0);
    assert_eq!((&verdict["usd"], &verdict["turns"]), (&json!(0.0018), &json!(1)));
    let cost = project.rows("unit_cost").into_iter().find(|row| row["pass"] == "c").unwrap();
    assert_eq!(
        [&cost["model"], &cost["calls"], &cost["usage"]["cached"]],
        [&json!("small"), &json!(1), &json!(400)]
    );
    assert_eq!(
        project.read_json(".ousast/out/loop/measure/measure.json")["cost"]["usd_per_candidate"],
        0.0018
    );
}

#[test]
fn a_dry_run_estimates_what_is_not_yet_paid_for_and_changes_nothing() {
    let project = agreeable(3, USUAL);
    let snapshot = || project.sh("find .. -type f | sort | xargs cksum");
    let before = snapshot();
    project.workspace.run("build -n").exits(0).says("estimate: 3 to 21 calls to judge");
    assert_eq!(snapshot(), before);

    assert_eq!(project.calls_of(""), 3);
    project.write("src/more.py", DOUBT);
    let before = snapshot();
    let row = project.run("build -n --json").exits(0).node("vc:app");
    assert_eq!((&row["calls"], &row["with_all_steps"]["calls"]), (&json!(1), &json!(7)));
    assert!((0.001..0.01).contains(&row["usd"].as_f64().unwrap()));
    assert_eq!((snapshot(), project.server.calls()), (before, 0));
}

#[test]
fn a_deep_scan_takes_its_model_from_the_config_and_never_from_the_repository() {
    let project = agreeable(2, Setup { budget: "null", targets: "", ..USUAL });
    project.write("src/loop.yaml", project.read("loop.yaml"));
    project.run("scan src --mode deep").exits(2).says("--config");
    project.run("scan src --config loop.yaml").exits(0);
    project.run("scan src --config loop.yaml --model judge").exits(2).says("--mode deep");
    project.run("scan src --mode deep --config loop.yaml --model jduge").exits(2).says("judge");
    project.run("scan src --mode deep --config loop.yaml").exits(3).says("is zero").says("2 alerts");
    assert_eq!(project.server.calls(), 0);

    let scan = |flags: &str| {
        project.run(&format!("scan src --mode deep --config loop.yaml --budget calls=1 {flags}"))
    };
    scan("--fail-on none").exits(3).says("1 finding");
    scan("").exits(1).says("2 findings").says("1 call and $0.0018");
    assert_eq!(project.server.calls(), 2);
}

#[test]
fn only_the_folder_that_is_reported_on_is_paid_for() {
    let project = agreeable(2, Setup { targets: ALL_PASSES, ..USUAL });
    project.write("src/inner/jobs.py", DOUBT);
    project.commit("src");
    project.run("scan src/inner --mode deep --config loop.yaml").exits(1).says("1 finding");
    assert_eq!(project.server.calls(), 2);
}

#[test]
fn a_deep_scan_since_a_revision_pays_once_for_what_both_have() {
    let project = agreeable(2, USUAL);
    project.commit("src");
    project.write("src/more.py", DOUBT.replace("archive", "bundle"));
    project.run("scan src --mode deep --config loop.yaml --since HEAD").exits(1).says("1 new finding");
    assert_eq!(project.server.calls(), 3);
}

#[test]
fn doctor_asks_for_the_list_of_models_and_pays_nothing() {
    let server = Server::start(|_| Response::Raw(200, "", json!({"data": [{"id": "small"}]}).to_string()));
    let project = Project::of_doubts(1, USUAL, server);
    project.run("doctor").exits(0).says("model judge: small at").says("is listed");
    assert_eq!(project.server.take().pop().unwrap().route, "/v1/models");
    project.server.follow(|_| Response::Raw(401, "", String::new()));
    project.run("doctor").exits(2).says("remedy: check the key in JUDGE_KEY");
}

#[test]
fn mistakes_in_a_graph_are_named() {
    let project = agreeable(1, USUAL);
    let graph = project.read("loop.yaml");
    for (right, wrong, message) in [
        ("model: judge", "model: juge", "judge"),
        ("model: judge", "budget: {calls: 1}", "needs a `model`"),
        ("vc: {", "facts: {", "takes no model"),
        ("vc: {", "note: {run: 'true', ", "cannot have `model`"),
        ("calls: 100", "usd: -1", "expected dollars"),
        ("calls: 100", "cals: 1", "calls"),
        ("provider: openai", "provider: opneai", "openai"),
        ("http://", "http://me:word@", "credentials"),
        ("http://", "", "expected an address"),
    ] {
        project.write("loop.yaml", graph.replace(right, wrong));
        project.run("check").exits(2).says(message);
    }
    let unpriced = graph.replace("prices: {input: 1, cached: 0.5, output: 10},", "");
    project.write("loop.yaml", unpriced.replace("calls: 100", "usd: 1"));
    project.run("build").exits(2).says("needs a budget of `calls`");
    assert_eq!(project.server.calls(), 0);
}

#[test]
fn the_example_graphs_run() {
    let project = agreeable(0, USUAL);
    let repository = env!("CARGO_MANIFEST_DIR");
    project.sh(&format!("mkdir benchmarks; cp -r {repository}/benchmarks/examples benchmarks"));
    project.sh(&format!("mkdir graphs; cp {repository}/graphs/*.yaml graphs"));
    let sets = format!("--set base_url={} --set key_env=JUDGE_KEY", project.server.url);
    project.run(&format!("build graphs/hybrid.yaml {sets}")).exits(0);
    let passes = |project: &Project| project.server.take().iter().map(|it| it.pass()).collect::<String>();
    assert!(passes(&project).chars().all(|pass| pass == 'c'));
    project.run(&format!("build graphs/all-model.yaml {sets}")).exits(0);
    assert!(passes(&project).contains('a'));
}
