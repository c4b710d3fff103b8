//! `status`, `explain`, `graph`, `diff` and `schema`.

use super::*;

const CHAIN: &str = "b: {inputs: [a], outputs: [b.json], run: cp a b.json}
                     c: {needs: [b], outputs: [c], run: 'mkdir c; cp b.json c/same.json'}";

#[test]
fn status_shows_the_last_run_by_target() {
    let w =
        project(&format!("{COPY}\nmany: {{each: [a, b], run: 'test ${{{{ item }}}} = a'}}"), &[("in", "")]);
    w.run("status").exits(0).says("not been built");
    w.build("copy");
    let id = w.run("build -k --json").exits(1).json()["run"].as_str().unwrap().to_owned();
    let status = w
        .run("status")
        .exits(0)
        .says(&id)
        .says("1 failed, 1 ran")
        .says("many:b failed: its command exited with 1");
    assert!(status.stdout.lines().any(|line| line.starts_with("copy") && line.contains("fresh")));
    assert_eq!(w.run("status --format json --run previous").ran(), ["copy"]);
}

#[test]
fn explain_says_why_a_target_is_stale_and_then_why_it_ran() {
    let w = project(CHAIN, &[("a", "1")]);
    w.run("explain b").exits(0).says("b is stale: it has not been built");
    w.build("");
    w.write("a", "2");
    w.run("explain c").exits(0).says("c is stale: it needs b").says("b is stale: a changed");
    w.build("");
    w.run("explain loop.yaml c").exits(0).says("c is fresh; it last ran because: b.json changed");
}

#[test]
fn graph_shows_edges_and_states_and_keeps_names_as_text() {
    let w = project(&format!("{CHAIN}\nodd: {{each: ['\"]<b>'], manual: true, run: 'true'}}"), &[("a", "1")]);
    w.build("b");
    let graph = w.run("graph --format json").exits(0).json();
    assert_eq!(graph["edges"], serde_json::json!([{"from": "b", "to": "c"}]));
    assert_eq!(
        (&graph["nodes"][0]["state"], &graph["nodes"][1]["state"]),
        (&"fresh".into(), &"stale".into())
    );
    w.run("graph --format dot").says("n0 -> n1").says(r#"label="odd:\"]<b>""#);
    w.run("graph --format mermaid").says("n1[\"c\"]:::stale").says("odd:#34;#93;#60;b#62;");
}

#[test]
fn diff_proves_that_reuse_changed_nothing() {
    let w = project(CHAIN, &[("a", "[1]")]);
    w.build("");
    let id = |run: Run| run.json()["run"].as_str().unwrap().to_owned();
    let (reused, forced) = (id(w.build("")), w.build("--force"));
    assert_eq!(forced.ran(), ["b", "c"]);
    w.run(&format!("diff loop.yaml {reused} {}", id(forced)))
        .exits(0)
        .says("compared 2 files (6 B)")
        .says("0 differences");
}

#[test]
fn diff_compares_json_by_value_and_names_the_first_key_that_differs() {
    let w = project(CHAIN, &[("a", r#"{"x": [1, {"y": 2}], "z": 1}"#)]);
    w.build("");
    w.write("a", r#"{"z":1.0,"x":[1,{"y":2}]}"#);
    w.build("");
    w.run("diff previous last").exits(0).says("excluded: b.json: the layout of equal JSON");
    w.write("a", r#"{"z":1,"x":[1,{"y":3}]}"#);
    w.build("");
    w.run("diff").exits(1).says("b.json: at $.x[1].y, 2 became 3").says("c/same.json: at $.x[1].y");
}

#[test]
fn diff_catches_a_command_that_is_not_deterministic() {
    let w =
        project("t: {inputs: [in], outputs: [out], run: 'echo same > out; echo $$ >> out'}", &[("in", "")]);
    w.build("");
    w.build("--force");
    w.run("diff").exits(1).says("out: differs at byte").says("line 2");
}

#[test]
fn diff_fails_when_there_is_nothing_to_compare() {
    let w = project(&format!("{COPY}\nother: {{outputs: [x], run: touch x}}"), &[("in", "")]);
    w.build("copy");
    w.run("diff").exits(2).says("there is no run `previous`");
    w.build("other");
    w.run("diff").exits(1).says("excluded: copy").says("nothing to compare");
}

#[test]
fn the_published_schema_is_current() {
    let published = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/graphs/schema.json")).unwrap();
    assert!(
        Workspace::default().run("schema").exits(0).stdout == published,
        "run `ousast schema > graphs/schema.json`"
    );
}
