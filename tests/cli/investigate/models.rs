//! A model in an agent's place, against a scripted server.

use std::process::Stdio;

use serde_json::{Value, json};

use super::*;
use crate::engine::eventually;
use crate::models::server::{Request, Response, Server, look};

const CONFIG: &str = "--config ../models.yaml --budget calls=9";

fn project(server: &Server) -> Workspace {
    let w = Workspace::with(&SHOP);
    let model = json!({"provider": "openai", "base_url": server.url, "name": "small", "key_env": "HOME"});
    w.write("../models.yaml", json!({"version": 1, "models": {"judge": model}}).to_string());
    w
}

fn answer(answer: Value) -> Response {
    Response::Say(json!({"answer": answer, "look": null}).to_string())
}

/// Looks two things up, and then cites a line with `quote`.
fn researcher(request: &Request, quote: &str) -> Response {
    if request.turns().len() == 1 {
        return look(
            json!([{"callers": "tally"}, {"read": {"path": "shop/remarks.py", "from": 1, "to": 3}}]),
        );
    }
    let citation = json!({"path": "shop/remarks.py", "line": 1, "quote": quote});
    answer(
        json!({"summary": "One view.", "claims": [{"claim": "It is slow.", "importance": "low", "citation": citation}]}),
    )
}

#[test]
fn a_model_scouts_with_look_ups_and_its_reply_and_usage_take_the_same_shape() {
    let server = Server::start(|request| match request.turns()[..] {
        [_] => look(json!([{"search": "slow"}])),
        [.., found] => answer(
            json!({"summary": found, "findings": [{"file": "shop/db.py", "line": null, "note": "here"}], "proposals": []}),
        ),
        [] => unreachable!(),
    });
    let w = project(&server);
    let reply = w.run(&format!("scout --json {QUESTION} {CONFIG}")).exits(0).says("shop/remarks.py:1").json();
    assert_eq!(
        (&reply["status"], &reply["findings"]),
        (&json!("done"), &json!([{"file": "shop/db.py", "note": "here"}]))
    );
    let row = w.run("status --format json").node("scout:scan");
    assert_eq!(
        [&row["model"], &row["calls"], &row["usage"]["input"]],
        [&json!("judge"), &json!(2), &json!(2000)]
    );

    server.follow(|_| Response::Say("Gladly!".into()));
    w.run(&format!("scout tally {CONFIG}")).exits(1).says("invalid-reply");
    w.run("scout find --config ../models.yaml").exits(3).says("is zero");
    w.run(&format!("scout find {CONFIG} --agent cat")).exits(2);
}

#[test]
fn a_models_research_is_charged_cited_and_not_paid_for_again_after_a_kill() {
    let server = Server::start(|it| if it.turns().len() == 1 { researcher(it, "") } else { Response::Stall });
    let w = project(&server);
    w.run(&format!("harness init {QUESTION}")).exits(0);
    let mut child = w.command(&format!("harness explore {CONFIG}")).stdout(Stdio::null()).spawn().unwrap();
    eventually("it has looked things up", || server.calls() == 2);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(server.take()[0].turns()[0].contains("shop/orders.py:4"), "it is told what the facts gave");
    let spent = |w: &Workspace| w.run("harness status").stdout.lines().nth(1).unwrap().to_owned();
    let before = spent(&w);
    assert!(before.contains("6 of 30 searches, 5 of 40 inspections"), "{before}");

    server.follow(|request| researcher(request, "is slow"));
    w.run(&format!("harness explore {CONFIG}")).exits(0).says("E005 (low) shop/remarks.py:1: It is slow.");
    assert_eq!((server.calls(), spent(&w)), (1, before));
    w.run("harness verify").exits(0).says("E005 verified");
    w.run("harness report").says("One view.");
}

#[test]
fn a_model_gets_no_look_up_past_the_budget_and_no_claim_in_without_a_real_quote() {
    let server = Server::start(|request| researcher(request, "is quick"));
    let w = project(&server);
    w.run("harness init what is slow inspections=0").exits(0);
    w.run(&format!("harness explore {CONFIG}")).exits(1).says("invalid-reply: shop/remarks.py:1");
    assert!(server.take().iter().all(|request| !request.body.to_string().contains("# run_query")));
    assert!(rows(&page(&w, "curated"), "E").is_empty());
    w.run("harness status").says("1 of 30 searches, 0 of 0 inspections");
}

#[test]
fn a_model_is_shown_no_setting_of_a_secret_and_nothing_that_the_project_or_its_own_file_excludes() {
    let server = Server::start(|request| match request.turns()[..] {
        [_] => look(json!([{"search": "run_query"}])),
        _ => answer(json!({"summary": "None.", "findings": [], "claims": []})),
    });
    let w = project(&server);
    w.write("loop.yaml", "analysis: {exclude: [shop/remarks.py]}");
    let mut config = w.read_json("../models.yaml");
    config["analysis"] = json!({"exclude": ["polls"]});
    w.write("../models.yaml", config.to_string());
    w.write("app.properties", "run_query.password=voter\n");
    w.commit(".");
    w.run("harness init").exits(0);
    for command in ["scout find", "scout search --path shop", "harness explore find"] {
        w.run(&format!("{command} {CONFIG}")).exits(0);
        let shown = server.take().pop().unwrap().body.to_string();
        assert!(
            shown.contains("run_query.password=[masked]")
                && !shown.contains("is slow")
                && !shown.contains("voter"),
            "{shown}"
        );
    }
}
