//! With no agent, a scout answers from the call graph and the flows.

use serde_json::{Value, json};

use super::*;
use crate::engine::snapshot;

/// The `file:line` of each finding of the reply, and the reply.
#[track_caller]
fn scout(w: &Workspace, question: &str) -> (Vec<String>, Value) {
    let reply = w.run(&format!("scout --json {question}")).exits(0).json();
    let place = |note: &Value| format!("{}:{}", note["file"].as_str().unwrap(), note["line"]);
    (reply["findings"].as_array().unwrap().iter().map(place).dedup().collect(), reply)
}

#[test]
fn what_reaches_a_function_is_its_callers_under_any_name_and_no_comment_or_namesake() {
    let w = Workspace::with(&SHOP);
    let (places, reply) = scout(&w, QUESTION);
    assert_eq!(places, ["shop/db.py:3", "shop/orders.py:4", "shop/views.py:5"]);
    assert_eq!((&reply["status"], &reply["proposals"]), (&json!("done"), &json!([])));
    assert!(reply["findings"][1]["note"].as_str().unwrap().contains("shop/views.py:5"), "{reply}");
    assert!(reply["summary"].as_str().unwrap().contains("1 other definition"), "{reply}");
}

#[test]
fn a_question_chooses_among_namesakes_and_says_how_far_to_look() {
    let w = Workspace::with(&SHOP);
    let namesake = ["polls/survey.py:1", "polls/tally.py:4"];
    for (question, expected) in [
        ("'Where is run_query defined?'", &["polls/survey.py:1", "shop/db.py:3"][..]),
        ("who calls survey.run_query", &namesake),
        ("who calls polls/survey.py::run_query", &namesake),
        ("'who calls `run_query()` in survey.py?'", &namesake),
        ("who calls survey.py:2", &namesake),
        ("who calls tally", &["polls/tally.py:3"]),
        ("who calls sqlite3.connect", &["shop/db.py:4"]),
        ("what does search call", &["shop/views.py:4", "shop/orders.py:4", "shop/views.py:5"]),
        ("is there any SQL injection", &["shop/orders.py:4"]),
        ("is there any command injection", &[]),
        ("what is in polls/tally.py", &["polls/tally.py:3"]),
    ] {
        assert_eq!(scout(&w, question).0, expected, "{question}");
    }
    w.run("scout who calls run_qeury").exits(0).says("try `run_query`");
    w.run("scout how is the weather").exits(0).says("names nothing");
    w.run("scout 'what does ${{ vars.x }} or \u{7f}\u{85} do'").exits(0).says("`vars.x`");
    w.run("scout ' '").exits(2).says("empty");
}

#[test]
fn only_the_nested_function_that_calls_is_followed_and_not_its_namesake_in_the_same_file() {
    let maker =
        |name, body| format!("def {name}():\n    def process(x):\n        {body}\n    return process\n");
    let users = "def load(): reader()(1)\ndef save(): writer()(1)\n";
    let code =
        ["import pickle\n", &maker("reader", "pickle.loads(x)"), &maker("writer", "pass"), users].concat();
    let (places, reply) = scout(&Workspace::with(&[("types.py", &code)]), "what reaches pickle.loads");
    assert_eq!(places, ["types.py:4", "types.py:10"]);
    assert!(reply.to_string().contains("`load` calls `types.py::reader.process`"), "{reply}");
}

#[test]
fn other_languages_rename_and_share_names_too() {
    let w = Workspace::with(&[
        ("db.js", "exports.runQuery = function (sql) { return sql }\n"),
        (
            "api.js",
            "const { runQuery: ask } = require('./db')\n// runQuery()\nfunction list() { ask('x') }\n",
        ),
        ("Db.java", "class Db { void store(String sql) {} }\nclass Shelf { void store(String book) {} }\n"),
        (
            "Api.java",
            "class Api {\n  void save(Db db) { db.store(\"x\"); }\n  void tidy(Shelf it) { it.store(\"y\"); }\n}\n",
        ),
    ]);
    assert_eq!(scout(&w, "who calls runQuery").0, ["db.js:1", "api.js:3"]);
    assert_eq!(scout(&w, "who calls Shelf.store").0, ["Db.java:2", "Api.java:3"]);
}

#[test]
fn a_scout_leaves_the_tree_alone_shows_in_status_and_sees_a_new_caller() {
    let w = Workspace::with(&SHOP);
    w.commit(".");
    let before = snapshot(&w.root);
    scout(&w, QUESTION);
    assert_eq!(snapshot(&w.root), before);
    w.run("status").exits(0).says("scout run");

    scout(&w, "who calls find");
    assert_eq!(w.run("status --format json").ran(), ["scout:scan"]);
    w.write("shop/jobs.py", "import shop.db as store\n\ndef nightly():\n    store.run_query('vacuum')\n");
    assert!(scout(&w, QUESTION).0.contains(&"shop/jobs.py:4".to_owned()));
    assert_eq!(w.run("status --format json").node("facts:scan")["units"]["computed"], 1);

    w.write("loop.yaml", "version: 1\ntargets: {idle: {run: 'true'}}");
    w.build("");
    w.run("status").says("build run");
    scout(&w, QUESTION);
    w.run("status").says("scout run");
    w.run("status loop.yaml").says("build run");
}
