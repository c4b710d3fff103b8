//! Budgets hold under any concurrency, and what was paid for is never paid for again.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::server::{Request, Response, Server, look};
use super::{ALL_PASSES, DOUBT, Project, Setup, USUAL};
use crate::workspace::Run;

/// Three calls for each conversation, slow enough to overlap.
fn deliberate(request: &Request) -> Response {
    std::thread::sleep(Duration::from_millis(10));
    if request.turns().len() < 5 { look(json!([{"search": "archive"}])) } else { request.say(true) }
}

fn total(run: &Run, field: &str) -> f64 {
    run.json()["targets"].as_array().unwrap().iter().map(|row| row[field].as_f64().unwrap()).sum()
}

fn are_distinct(requests: &[Request]) -> bool {
    requests.iter().map(|request| request.body.to_string()).all_unique()
}

#[test]
fn no_budget_and_a_zero_budget_make_no_call() {
    let project = Project::of_doubts(1, USUAL, Server::start(deliberate));
    for budget in ["null", "{}", "{calls: 0}", "{usd: 0}", "{usd: 5, calls: 0}", "{usd: 0.001}"] {
        project.set_up(Setup { budget, ..USUAL });
        assert_eq!(project.run("build --json").exits(3).says("budget").node("vc:app")["state"], "unfinished");
    }
    assert_eq!(project.server.calls(), 0);
}

#[test]
fn builds_that_run_out_stay_within_the_budget_and_together_pay_once() {
    for jobs in [1, 8] {
        let setup = Setup { model: "concurrency: 8", budget: "{calls: 7}", targets: ALL_PASSES, ..USUAL };
        let project = Project::of_doubts(4, setup, Server::start(deliberate));
        for (exit, calls) in [(3, 7), (3, 14), (3, 21), (0, 24)] {
            let before = project.server.calls();
            let run = project.run(&format!("build --json -j {jobs}")).exits(exit);
            assert_eq!((project.server.calls(), total(&run, "calls")), (calls, (calls - before) as f64));
        }
        assert!(are_distinct(&project.server.take()));
        assert_eq!(project.report()["findings"].as_array().unwrap().len(), 4);
    }
}

#[test]
fn dollars_are_set_aside_before_each_call() {
    // A call costs $0.0018, and might cost about $0.006.
    let setup = Setup {
        model: "concurrency: 8, max_tokens: 100",
        budget: "{usd: 0.02}",
        targets: ALL_PASSES,
        ..USUAL
    };
    let project = Project::of_doubts(6, setup, Server::start(deliberate));
    let run = project.run("build --json -j 8").exits(3).says("cannot cover a further call");
    let paid = project.server.calls() as f64 * 0.0018;
    assert!((0.012..=0.02).contains(&paid) && (total(&run, "usd") - paid).abs() < 1e-9, "{paid}");
}

#[test]
fn a_call_with_no_known_cost_is_charged_the_most_that_it_could_cost() {
    let setup = Setup { budget: "{usd: 0.06}", model: "retries: 9", ..USUAL };
    let project = Project::of_doubts(1, setup, Server::start(|_| Response::Drop));
    assert!(total(&project.run("build --json").exits(3), "usd") > 0.04);
    assert_eq!(project.server.calls(), 2);
}

#[test]
fn a_targets_cases_share_its_budget_and_its_endpoints_concurrency() {
    let [busy, busiest] = [0, 0].map(|zero| Arc::new(AtomicUsize::new(zero)));
    let seen = busiest.clone();
    let server = Server::start(move |request| {
        busiest.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
        let response = deliberate(request);
        busy.fetch_sub(1, SeqCst);
        response
    });
    let targets = "va: {model: judge, budget: {calls: 5}}, vb: {model: judge, budget: {calls: 8}}";
    let project = Project::of_doubts(2, Setup { model: "concurrency: 2", targets, ..USUAL }, server);
    (0..2).for_each(|index| project.write(&format!("other/task{index}.py"), DOUBT));
    project.write(
        "loop.yaml",
        project.read("loop.yaml").replace("repo: src}", "repo: src}, {id: other, repo: other}"),
    );
    project.run("build -j 8").exits(3);
    let calls = project.server.take().iter().counts_by(Request::pass);
    assert_eq!((calls[&'a'], calls[&'b']), (5, 8));
    assert!(seen.load(SeqCst) <= 2);
}

#[test]
fn nothing_downstream_takes_a_part_for_the_whole() {
    let targets = "vc: {model: judge}, ship: {needs: [report], outputs: [shipped], run: touch shipped}";
    let project = Project::of_doubts(
        2,
        Setup { budget: "{calls: 1}", targets, ..USUAL },
        Server::start(|it| it.say(true)),
    );
    let run = project.run("build --json").exits(3);
    assert_eq!(run.in_state("unfinished"), ["final:app", "report:app", "vc:app"]);
    assert_eq!(run.in_state("skipped"), ["improve", "measure", "propose", "remember:app", "ship"]);
    assert_eq!(
        (&project.report()["coverage"]["unasked"], project.rows("verdict")),
        (&json!(1), Vec::<Value>::new())
    );
    let sarif = project.read_json(".ousast/out/loop/report/app/findings.sarif");
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);

    assert_eq!(project.calls_of(""), 2);
    assert!(project.exists("shipped") && project.rows("verdict").len() == 2);
}

#[test]
fn a_kill_or_an_interruption_loses_only_the_call_in_flight() {
    for (signal, exit) in [("KILL", None), ("INT", Some(130))] {
        let (stalled, has_stalled) = mpsc::channel();
        let server = Server::start(move |request| match request.number {
            4 => stalled.send(()).map(|()| Response::Stall).unwrap(),
            _ => deliberate(request),
        });
        let project = Project::of_doubts(3, Setup { model: "concurrency: 1", ..USUAL }, server);
        let mut build = project.keyed("build").stderr(Stdio::null()).spawn().unwrap();
        has_stalled.recv_timeout(Duration::from_secs(100)).unwrap();
        project.sh(&format!("kill -{signal} {}", build.id()));
        assert_eq!(build.wait().unwrap().code(), exit);
        assert_eq!(project.calls_of(""), 3 * 3 + 1);
    }
}
