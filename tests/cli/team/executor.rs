//! `--executor`, on BuildBox.

use rustix::process::Signal;

use super::*;
use crate::engine::signal;

/// In a command on a worker: says that it has got here, and waits until the test lets it go on.
const WAIT: &str = "echo >> /gate/waiting; until [ -e /gate/go ]; do sleep 0.05; done";

const TRAVELLERS: [&str; 8] =
    ["agree:app", "alerts:app", "facts:app", "final:app", "report:app", "va:app", "vb:app", "vc:app"];

fn buildbox() -> Server {
    Server::start(Kind::Buildbox)
}

/// Starts a build whose one command waits on a worker.
fn start_waiting(server: &Server, port: u16) -> (Machine, Child) {
    let target =
        format!("a: {{inputs: [in], outputs: [out], run: 'timeout 60 sh -c \"{WAIT}\"; cp in out'}}");
    let machine = Machine::through(project(&target, &[("in", "text")]), "--executor", server, port);
    let build = machine.start("");
    eventually("the command waits", || server.place.exists("gate/waiting"));
    (machine, build)
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn commands_give_the_same_bytes_on_a_worker() {
    let server = buildbox();
    let tap = Tap::new(&server);
    let machine = Machine::through(commands(), "--executor", &server, tap.port);
    let run = machine.build("").says("joined");
    assert_eq!((run.ran().len(), run.at("remote").len()), (NODES, NODES));
    assert_eq!(outputs(&machine), expected());
    assert!(tap.bytes() < 1 << 20, "an output of 4 MiB was sent back as an input");
    machine.workspace.run("status").says("remote");

    let connections = tap.connections();
    assert_eq!(machine.build("").in_state("fresh").len(), NODES);
    assert_eq!(tap.connections(), connections);
    let other = Machine::executing(commands(), &server);
    assert_eq!(other.build("").in_state("restored").len(), NODES);
    assert_eq!(other.build("--force").ran().len(), NODES);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_large_input_and_a_long_command_reach_the_worker() {
    let server = buildbox();
    let target =
        format!("a: {{inputs: [in], outputs: [out], run: ': {}; cksum < in > out'}}", "x".repeat(200_000));
    let machine = Machine::executing(project(&target, &[]), &server);
    let sum = machine.sh("seq 1000000 > in; cksum < in");
    assert_eq!(machine.build("").at("remote"), ["a"]);
    assert_eq!(machine.read("out").trim(), sum);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn the_loop_gives_the_same_bytes_on_a_worker_and_at_the_next_pin_computes_what_changed() {
    let (server, (repository, pins)) = (buildbox(), repository());
    let (machine, alone) = (Machine::executing(loop_on(&repository), &server), loop_on(&repository));
    for (pin, files) in pins.iter().zip([FILES, 1]) {
        let pin = format!("--set pin={pin}");
        let run = machine.build(&pin).has_no_note();
        assert_eq!(run.at("remote"), TRAVELLERS);
        assert_eq!(run.node("remember:app")["where"], "local");
        assert_computed(&run, files, &alone.build(&pin));
        assert_eq!(products(&machine), products(&alone));
    }
    assert_eq!(machine.workspace.build("").ran(), NONE);
    machine.run("doctor").exits(0).says("runs commands and the analysis");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_folder_travels_with_its_settings_and_without_the_files_that_are_not_analysed() {
    let server = buildbox();
    let project = || {
        let (workspace, [old, _]) = repository();
        let result = json!({"ruleId": "x", "message": {"text": "x"}, "locations":
            [{"physicalLocation": {"artifactLocation": {"uri": "view1.py"}, "region": {"startLine": 5}}}]});
        let sarif = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "other"}}, "results": [result]}]});
        workspace.write("other.sarif", sarif.to_string());
        workspace.write("rules/own.yaml", "language: python\n");
        workspace.write("policy.json", r#"{"version": 1, "statuses": {}}"#);
        workspace.write(".env", "TOKEN=private-value\n");
        workspace.write("tests/test_view.py", "TOKEN = 'private-value'\n");
        workspace.write("huge.py", "x = 1\n".repeat(2 << 20));
        workspace.sh(&format!("git tag old {old}; ln -s view1.py link.py; mkdir two; cp view2.py two"));
        workspace.targets(
            "^include: ['builtin:loop']
            ^cases: [{id: app, repo: ., since: old}, {id: two, repo: two}]
            ^analysis: {rules: [rules], policy: policy.json, exclude: [view3.py], sources: [env]}
            alerts: {uses: alerts, each: cases, needs: [facts], with: {import: [other.sarif]}}",
        );
        workspace
    };
    let (machine, alone) = (Machine::executing(project(), &server), project());
    assert_eq!(machine.build("report").has_no_note().at("remote").len(), 2 * TRAVELLERS.len());
    alone.build("report");
    assert_eq!(products(&machine), products(&alone));
    let tells = |blob: &String| memchr::memmem::find(&server.read(blob), b"private-value").is_some();
    assert!(!server.blobs().iter().any(tells));
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn what_cannot_or_must_not_travel_stays_here() {
    let server = buildbox();
    let targets = "
        secret: {inputs: [in], outputs: [key], secrets: [AWS_SECRET_ACCESS_KEY], run: echo $AWS_SECRET_ACCESS_KEY > key}
        derived: {needs: [secret], outputs: [size], run: wc -c key > size}
        asked: {inputs: [in], outputs: [here], local: true, run: cp in here}
        outside: {inputs: [../beside], outputs: [copy], run: cp ../beside copy}
        listed: {inputs: [in], outputs: [object], depfile: deps, run: 'cp in object; echo object: in > deps'}
        plain: {inputs: [in], outputs: [there], run: 'ls -d /gate > there'}";
    let machine = Machine::executing(project(targets, &[("in", ""), ("../beside", "")]), &server);
    let run = machine.build("");
    assert_eq!(run.at("local"), ["asked", "derived", "listed", "outside", "secret"]);
    assert_eq!(run.at("remote"), ["plain"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_result_from_one_kind_of_machine_is_not_taken_for_anothers() {
    let server = buildbox();
    let target = "a: {inputs: [in], outputs: [out], run: 'if [ -d /gate ]; then echo there; else echo here; fi > out'}";
    let machine = Machine::executing(project(target, &[("in", "")]), &server);
    machine.workspace.build("");
    assert_eq!(machine.build("").node("a")["reason"], "the platform that runs it changed");
    assert_eq!(machine.read("out"), "there\n");
    assert_eq!(machine.build("--platform OSFamily=linux").ran(), ["a"]);
    machine.run("build --platform OSFamily=other").exits(1).says("OSFamily");
    assert_eq!(machine.workspace.build("").in_state("restored"), ["a"]);
    assert_eq!(machine.read("out"), "here\n");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_failure_a_missing_output_and_a_time_limit_are_told_as_they_are_here() {
    let server = buildbox();
    let targets = "
        fails: {inputs: [in], run: 'echo the cause >&2; exit 7'}
        lazy: {inputs: [in], outputs: [out], run: 'true'}
        slow: {inputs: [in], timeout: 1s, run: sleep 60}";
    let machine = Machine::executing(project(targets, &[("in", "")]), &server);
    // The second time, the server has the failure in its cache.
    for _ in 0..2 {
        machine.run("build fails").exits(1).says("the cause").says("exited with 7").says("on a worker");
    }
    machine.run("build lazy").exits(1).says("it did not write out");
    machine.run("build slow").exits(1).says("timed out after 1s");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn an_interrupted_build_ends_its_command_on_the_worker() {
    let server = buildbox();
    let (machine, build) = start_waiting(&server, server.port);
    let is_running = || machine.sh("ps -eo args").contains(&format!("{} /gate", server.place.path("gate")));
    assert!(is_running());
    signal(&build, Signal::INT);
    finish(build).exits(130);
    eventually("the command has ended", || !is_running());
    assert!(!machine.exists("out"));
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_broken_connection_is_made_again() {
    let server = buildbox();
    let tap = Tap::new(&server);
    let (machine, build) = start_waiting(&server, tap.port);
    tap.cut();
    eventually("it connects again", || tap.connections() > 1);
    server.place.write("gate/go", "");
    assert_eq!(finish(build).exits(0).ran(), ["a"]);
    assert_eq!(server.place.read("gate/waiting"), "\n", "the command started again");
    assert_eq!(machine.read("out"), "text");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_server_killed_mid_build_fails_it_and_the_next_build_is_right() {
    let mut server = buildbox();
    let (machine, build) = start_waiting(&server, server.port);
    server.kill();
    server.place.write("gate/go", "");
    assert_eq!(finish(build).exits(1).says("cannot run it on").in_state("failed"), ["a"]);
    assert!(!machine.exists("out"));
    server.restart();
    assert_eq!(machine.build("").ran(), ["a"]);
    assert_eq!(machine.read("out"), "text");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn evicted_blobs_are_sent_and_made_again() {
    let server = buildbox();
    let [first, second] = [(); 2].map(|()| Machine::executing(commands(), &server));
    first.build("");
    server.blobs().iter().for_each(|blob| server.replace(blob, None));
    assert!(second.build("").ran().contains(&"large".to_owned()));
    assert_eq!(outputs(&second), outputs(&first));
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn an_input_that_is_evicted_while_its_action_is_queued_is_sent_again() {
    let server = buildbox();
    let copy = |text| project("a: {inputs: [in], outputs: [out], run: cp in out}", &[("in", text)]);
    // Both of the server's workers are kept busy.
    let busy = ["1", "2"].map(|text| {
        let machine = Machine::executing(copy(text), &server);
        machine.targets(&format!("a: {{inputs: [in], run: 'timeout 60 sh -c \"{WAIT}\"'}}"));
        (machine.start(""), machine)
    });
    eventually("both wait", || {
        server.place.exists("gate/waiting") && server.place.read("gate/waiting").len() == 2
    });
    let machine = Machine::executing(copy("queued"), &server);
    let build = machine.start("");
    let input = || server.blobs().into_iter().find(|blob| server.read(blob) == b"queued");
    eventually("the input is sent", || input().is_some());
    server.replace(&input().unwrap(), None);
    server.place.write("gate/go", "");
    finish(build).exits(0);
    assert_eq!(machine.read("out"), "queued");
    busy.into_iter().for_each(|(build, _machine)| drop(finish(build).exits(0)));
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_damaged_input_or_output_gives_the_right_result_or_none() {
    let target = "a: {inputs: [in], outputs: [out], run: tr a-z A-Z < in > out}";
    for content in ["text", "TEXT"] {
        let server = buildbox();
        let [first, second] =
            [(); 2].map(|()| Machine::executing(project(target, &[("in", "text")]), &server));
        first.build("");
        server.damage(
            &server.blobs().into_iter().find(|blob| server.read(blob) == content.as_bytes()).unwrap(),
        );
        let run = second.run("build --force");
        if run.code == Some(0) {
            assert_eq!(second.read("out"), "TEXT");
        } else {
            run.exits(1).says("damaged");
            assert!(!second.exists("out"));
        }
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_new_machine_sends_the_shared_caches_units_to_the_worker() {
    let (server, (repository, pins)) = (buildbox(), repository());
    let flags = |pin| format!("report --set pin={pin} --remote-cache {}", server.url(server.port));
    let [first, second] = [(); 2].map(|()| Machine::executing(loop_on(&repository), &server));
    first.build(&flags(&pins[0]));
    let run = second.build(&flags(&pins[1])).has_no_note();
    assert_eq!(run.at("remote"), TRAVELLERS);
    let alone = loop_on(&repository);
    let [_, next] = pins.map(|pin| alone.build(&format!("report --set pin={pin}")));
    assert_computed(&run, 1, &next);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_pass_with_a_model_stays_here_with_all_that_needs_it() {
    let server = buildbox();
    let machine = Machine::executing(repository().0, &server);
    // Nothing is disputed, so the model is asked nothing.
    machine.targets(&format!(
        "^include: ['builtin:loop']
        ^cases: [{{id: app, repo: .}}]
        ^models: {{own: {{provider: openai, name: own, base_url: 'http://127.0.0.1:{}'}}}}
        vc: {{uses: verify, each: cases, needs: [facts, agree], with: {{pass: c}}, model: own, budget: {{calls: 1}}}}",
        server.port
    ));
    let run = machine.build("report").has_no_note();
    assert_eq!(run.at("local"), ["final:app", "report:app", "vc:app"]);
    assert_eq!(run.at("remote"), ["agree:app", "alerts:app", "facts:app", "va:app", "vb:app"]);
}
