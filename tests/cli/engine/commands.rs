//! How commands are run: their environment, output, order, failure and end.

use super::*;

#[test]
fn a_command_sees_only_its_declared_environment_whose_values_are_not_stored() {
    let w =
        project("t: {inputs: [in], env: [PASSED, SET=literal-value], run: 'env > $HOME/env'}", &[("in", "")]);
    let build = || {
        Run::from(
            w.command("build")
                .envs([("PASSED", "passed-value"), ("OTHER", "x"), ("LC_ALL", "de_DE")])
                .output()
                .unwrap(),
        )
    };
    for content in ["first, from the YAML", "then from the stored graph"] {
        w.write("in", content);
        build().exits(0);
        let seen = w.sh("grep -E '^(PASSED|SET|OTHER|LC_ALL|OUSAST)' ~/env | sort; rm ~/env");
        assert_eq!(seen, "PASSED=passed-value\nSET=literal-value");
    }
    w.sh("! grep -rq -e passed-value -e literal-value .ousast ../cache");
}

#[test]
fn a_secret_is_passed_masked_left_out_of_the_key_and_never_cached() {
    let w = project(
        "t: {inputs: [in], outputs: [out], secrets: [TOKEN], run: 'echo is $TOKEN; echo $TOKEN > out'}",
        &[("in", "")],
    );
    let build = |token| Run::from(w.command("build --json").env("TOKEN", token).output().unwrap()).exits(0);
    assert!(!build("hunter2").says("is ***").stderr.contains("hunter2"));
    assert_eq!(w.read("out"), "hunter2\n");
    assert_eq!(build("other").ran(), NONE);
    w.sh("! grep -rqs hunter2 .ousast ../cache");
    w.remove("out");
    assert_eq!(build("other").ran(), ["t"]);
}

#[test]
fn output_is_printed_whole_and_replayed_on_a_restore() {
    let w = project(
        "t: {each: [a, b], inputs: [in], outputs: ['${{ item }}'], run: 'for i in 1 2; do echo ${{ item }}; sleep 0.05; echo ${{ item }} >&2; done; touch ${{ item }}'}",
        &[("in", "")],
    );
    for _ in ["run", "restore"] {
        let printed = w.run("build -j2").exits(0).stdout.replace('\n', "");
        assert!(["aaaabbbb", "bbbbaaaa"].contains(&&*printed), "{printed}");
        assert_eq!(w.run("build").stdout, "");
        w.sh("rm a b");
    }
}

#[test]
fn a_failure_stops_the_build_unless_it_is_told_to_keep_going() {
    let w = project(
        "bad: {inputs: [in], run: \"echo why\\nfalse\\ntrue\"}
         after: {needs: [bad], run: 'true'}
         apart: {inputs: [in], run: 'true'}",
        &[("in", "")],
    );
    let run = w.run("build --json -j1").exits(1).says("why").says("`bad` failed: its command exited with 1");
    assert_eq!(
        (run.json()["status"].as_str(), run.in_state("skipped")),
        (Some("failed"), vec!["after".into(), "apart".into()])
    );
    let run = w.run("build --json -k").exits(1);
    assert_eq!(
        (run.ran(), run.in_state("failed"), run.in_state("skipped")),
        (vec!["apart".into()], vec!["bad".into()], vec!["after".into()])
    );
}

#[test]
fn a_missing_program_is_named() {
    project("t: {run: no-such-program x}", &[])
        .run("build")
        .exits(1)
        .says("no-such-program")
        .says("exited with 127");
}

#[test]
fn a_command_longer_than_one_argument_may_be_runs() {
    let w = project("t: {inputs: ['src/*'], outputs: [out], run: 'cat ${{ inputs }} > out'}", &[]);
    (0..700).for_each(|n| w.write(&format!("src/{n:0200}"), "x"));
    w.build("");
    assert_eq!(w.read("out").len(), 700);
}

#[test]
fn jobs_run_together_and_a_pool_holds_them_apart() {
    let w = project(
        "^pools: {one: 1}
         together: {each: [a, b, c], timeout: 20, run: 'touch ~/${{ item }}; until [ -e ~/a -a -e ~/b -a -e ~/c ]; do sleep 0.01; done'}
         apart: {each: [a, b, c, d], pool: one, run: 'mkdir ~/held; sleep 0.03; rmdir ~/held'}",
        &[],
    );
    assert_eq!(w.build("-j6").ran().len(), 7);
}

#[test]
fn the_longest_chain_starts_first_and_then_the_slowest() {
    let w = project(
        "short: {run: echo short >> log}
         slow: {run: 'echo slow >> log; sleep 0.5'}
         first: {run: echo first >> log}
         second: {needs: [first], cache: false, run: 'true'}",
        &[],
    );
    for expected in ["first", "slow"] {
        w.build("-j1");
        assert_eq!(w.sh("head -n1 log; rm log"), expected);
    }
}

#[test]
fn a_timeout_ends_the_whole_process_group_and_no_other() {
    let w =
        project("t: {timeout: 300ms, run: 'sleep 60 & echo $! > pid; wait'}\nother: {run: sleep 0.6}", &[]);
    assert_eq!(w.run("build --json -j2").exits(1).says("timed out").ran(), ["other"]);
    eventually("the grandchild ends", || !is_alive(&w.read("pid")));
}

#[test]
fn ctrl_c_ends_every_child_and_keeps_what_had_finished() {
    let w = project(
        &format!(
            "{COPY}\nslow: {{needs: [copy], run: 'trap \"\" TERM INT; sleep 60 > /dev/null 2>&1 & echo $! > pid; PAUSE; kill -9 $!'}}"
        ),
        &[("in", "a")],
    );
    let build = w.start_paused("");
    signal(&build, Signal::INT);
    assert_eq!(finish(build).exits(130).json()["status"], "unfinished");
    eventually("the grandchild ends", || !is_alive(&w.read("pid")));
    assert_eq!(w.resume(w.start_paused("")).ran(), ["slow"]);
}

#[test]
fn a_killed_build_leaves_no_step_running() {
    let w = project(
        "t: {inputs: [in], outputs: [out], run: 'echo $$ > pid; echo half > out; PAUSE; cat in >> out'}",
        &[("in", "a")],
    );
    let build = w.start_paused("");
    let orphan = w.read("pid");
    signal(&build, Signal::KILL);
    finish(build);
    let again = w.start_paused("");
    assert!(!is_alive(&orphan));
    w.resume(again).exits(0);
    assert_eq!(w.read("out"), "half\na");
    assert!(!w.exists(".ousast/aside"));
}

#[test]
fn a_second_build_in_the_same_folder_waits() {
    let w = project("t: {inputs: [in], outputs: [out], run: 'PAUSE; cp in out'}", &[("in", "a")]);
    let first = w.start_paused("");
    let log = w.home.join("second.log");
    let second = w
        .command("build --json")
        .stdout(Stdio::piped())
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .unwrap();
    eventually("the second says that it waits", || {
        fs::read_to_string(&log).unwrap().contains("waiting for another build")
    });
    assert_eq!(w.resume(first).ran(), ["t"]);
    assert_eq!(finish(second).in_state("fresh"), ["t"]);
}

#[test]
fn watch_follows_edits_new_files_and_the_graph_and_is_otherwise_still() {
    let graph = |command| {
        format!(
            "t: {{inputs: ['src/**'], outputs: [out], run: '{command} > out'}}\ncount: {{needs: [t], cache: false, run: echo >> count}}"
        )
    };
    let w = project(&graph("cat ${{ inputs }}"), &[("src/a", "1")]);
    let watch = w.start("build --watch");
    let becomes =
        |text: &str| eventually(text, || fs::read_to_string(w.path("out")).is_ok_and(|out| out == text));
    becomes("1");
    w.sh("printf 2 > new; mv new src/a");
    becomes("2");
    w.write("src/deep/er/b", "3");
    becomes("23");
    w.write("loop.yaml", "broken: [");
    std::thread::sleep(Duration::from_millis(200));
    w.targets(&graph("printf done"));
    becomes("done");
    eventually("it is still", || {
        let count = w.read("count");
        std::thread::sleep(Duration::from_millis(400));
        w.read("count") == count
    });
    signal(&watch, Signal::INT);
    finish(watch).exits(130);
}

#[test]
fn a_tool_is_found_on_the_path_or_in_the_root_or_is_an_error() {
    let w = project("t: {inputs: [in], tools: [sort, helper], run: 'true'}", &[("in", "")]);
    w.run("build").exits(2).says("its tool helper is not on PATH");
    for version in ["1", "2"] {
        w.write("helper", version);
        assert_eq!(w.build("").ran(), ["t"]);
    }
}
