//! Situations in which build tools have given a stale answer.

use super::*;

#[test]
fn a_second_build_runs_nothing_and_neither_does_a_touch() {
    let w = project(COPY, &[("in", "a")]);
    assert_eq!(w.build("").ran(), ["copy"]);
    assert_eq!(w.build("").in_state("fresh"), ["copy"]);
    w.sh("touch in out loop.yaml");
    assert_eq!(w.build("").in_state("fresh"), ["copy"]);
}

#[test]
fn an_input_saved_before_the_step_reads_it_does_not_poison_the_cache() {
    let w = project("copy: {inputs: [in], outputs: [out], run: 'PAUSE; cp in out'}", &[("in", "a")]);
    let build = w.start_paused("");
    w.write("in", "b");
    w.resume(build).exits(0).says("in changed while `copy` ran");
    w.write("in", "a");
    assert_eq!(w.build("").ran(), ["copy"]);
    assert_eq!(w.read("out"), "a");
}

#[test]
fn an_input_changed_and_changed_back_during_the_step_is_noticed() {
    let w = project(
        "copy: {inputs: [in], outputs: [out], run: 'echo b > in; cp in out; echo a > in'}",
        &[("in", "a\n")],
    );
    w.build("");
    assert_eq!(w.build("").node("copy")["reason"], "an input changed while it ran");
}

#[test]
fn an_input_edited_after_the_step_read_it_is_built_next_time() {
    let w = project("copy: {inputs: [in], outputs: [out], run: 'cp in out; PAUSE'}", &[("in", "a")]);
    let build = w.start_paused("");
    w.write("in", "b");
    w.resume(build).exits(0);
    assert_eq!(w.build("").ran(), ["copy"]);
    assert_eq!(w.read("out"), "b");
}

#[test]
fn a_change_reaches_the_end_of_a_chain_in_one_build_and_stops_where_outputs_do_not_change() {
    let w = project(
        "b: {inputs: [a], outputs: [b], run: head -c1 a > b}
         c: {inputs: [b], outputs: [c], run: cp b c}",
        &[("a", "1x")],
    );
    w.build("");
    w.write("a", "2x");
    assert_eq!(w.build("").ran(), ["b", "c"]);
    assert_eq!(w.read("c"), "2");
    w.write("a", "2y");
    assert_eq!(w.build("").ran(), ["b"]);
    w.write("a", "1x");
    assert_eq!(w.build("").in_state("restored"), ["b", "c"]);
}

#[test]
fn questions_change_nothing() {
    let w = project(COPY, &[("in", "a")]);
    for round in ["never built", "edited"] {
        let before = snapshot(&w.home);
        assert_eq!(w.build("-n").in_state("stale"), ["copy"]);
        ["status", "explain copy", "graph", "check", "cache stats"]
            .iter()
            .for_each(|question| _ = w.run(question).exits(0));
        assert!(before == snapshot(&w.home), "a question wrote something when {round}");
        assert_eq!(w.build("").ran(), ["copy"]);
        w.write("in", round);
    }
}

#[test]
fn a_changed_variable_command_or_environment_reruns() {
    let graph = |command| {
        format!(
            "^vars: {{x: 1}}
             t: {{inputs: [in], outputs: [out], env: [OUTER, 'SET=${{{{ vars.x }}}}'], run: '{command} $OUTER $SET > out'}}"
        )
    };
    let w = project(&graph("echo"), &[("in", "")]);
    w.build("");
    let reason = w.build("--set x=2").node("t")["reason"].to_string();
    assert!(reason.contains("variable x changed"), "{reason}");
    w.targets(&graph("echo now"));
    assert_eq!(w.build("--set x=2").node("t")["reason"], "its command changed");
    let run = Run::from(w.command("build --json --set x=2").env("OUTER", "o").output().unwrap());
    assert_eq!(run.node("t")["reason"], "environment variable OUTER changed");
    assert_eq!(w.read("out"), "now o 2\n");
}

#[test]
fn removing_a_declared_input_is_a_change() {
    let w = project("t: {inputs: [a, b], outputs: [out], run: ls > out}", &[("a", ""), ("b", "")]);
    w.build("");
    w.targets("t: {inputs: [a], outputs: [out], run: ls > out}");
    assert_eq!(w.build("").node("t")["reason"], "b was removed");
}

#[test]
fn a_hidden_and_ignored_input_counts() {
    let w = project(
        "t: {inputs: [.env], outputs: [out], run: cp $PWD/.env out}",
        &[(".env", "a"), (".gitignore", ".env")],
    );
    w.commit(".");
    w.build("");
    w.write(".env", "b");
    w.build("");
    assert_eq!(w.read("out"), "b");
}

#[test]
fn new_bytes_with_the_old_size_and_time_are_noticed() {
    let w = project(COPY, &[]);
    for content in ["a", "b", "c"] {
        w.sh(&format!("printf {content} > in; touch -t 200001010000 in; sleep 0.05"));
        w.build("");
        w.build("");
        assert_eq!(w.read("out"), content);
    }
}

#[test]
fn an_inputs_executable_bit_counts() {
    let w = project(COPY, &[("in", "a")]);
    w.build("");
    w.sh("chmod +x in");
    assert_eq!(w.build("").ran(), ["copy"]);
    w.sh("test -x out");
}

#[test]
fn machines_with_different_programs_share_no_result() {
    for target in ["run: compile", "tools: [compile], run: $(echo compile)"] {
        let first = project(&format!("t: {{inputs: [in], outputs: [out], {target}}}"), &[("in", "")]);
        let (second, third) = (first.twin(&["in"]), first.twin(&["in"]));
        for (w, version, state) in [(&first, "1", "ran"), (&second, "2", "ran"), (&third, "1", "restored")] {
            w.sh(&format!(
                "mkdir ~/bin; echo 'echo {version} > out' > ~/bin/compile; chmod +x ~/bin/compile"
            ));
            let path = format!("{}/bin:{}", w.home, std::env::var("PATH").unwrap());
            let run = Run::from(w.command("build --json").env("PATH", path).output().unwrap()).exits(0);
            assert_eq!(run.in_state(state), ["t"]);
            assert_eq!(w.read("out").trim(), version);
        }
    }
}

#[test]
fn a_step_that_fails_or_is_interrupted_leaves_no_hit() {
    let w = project(
        "t: {inputs: [in], outputs: [out], run: 'trap \"exit 0\" TERM; echo half > out; PAUSE; cat in > out'}",
        &[("in", "a")],
    );
    let build = w.start_paused("");
    signal(&build, Signal::INT);
    finish(build).exits(130);
    assert!(!w.exists("out"));
    assert_eq!(w.resume(w.start_paused("")).ran(), ["t"]);
    assert_eq!(w.read("out"), "a");
}

#[test]
fn a_dry_run_predicts_the_real_one_at_any_width() {
    let w = project(
        "b: {inputs: [a], outputs: [b], run: cp a b}
         c: {inputs: [b], outputs: [c], run: cp b c}
         d: {inputs: [a], outputs: [d], run: cp a d}",
        &[("a", "1")],
    );
    w.build("-j1");
    assert_eq!(w.build("-n -j7").in_state("stale"), NONE);
    w.remove("b");
    assert_eq!(w.build("-n").in_state("stale"), ["b"]);
    assert_eq!(w.build("-j7").in_state("fresh"), ["c", "d"]);
    w.write("a", "2");
    assert_eq!(w.build("-n").in_state("stale"), w.build("").ran());
}

#[test]
fn files_that_a_command_names_are_tracked_unasked() {
    for command in
        ["sh gen.sh > out", "sh < gen.sh > out", "cat g*.sh | sh > out", "cd tools && sh ../gen.sh > ../out"]
    {
        let w = project(
            &format!("t: {{inputs: [in], outputs: [out], run: '{command}'}}"),
            &[("in", ""), ("tools/x", ""), ("gen.sh", "echo 1")],
        );
        w.build("");
        w.write("gen.sh", "echo 2");
        assert_eq!(w.build("").node("t")["reason"], "gen.sh changed", "{command}");
        w.write("gen.sh", "echo 1");
        assert_eq!(w.build("").in_state("restored"), ["t"]);
        assert_eq!(w.read("out"), "1\n");
    }
}

#[test]
fn a_named_file_that_appears_is_a_change() {
    let w =
        project("t: {inputs: [in], outputs: [out], run: 'cat in local.cfg > out || true'}", &[("in", "a")]);
    w.build("");
    w.write("local.cfg", "b");
    w.build("");
    assert_eq!(w.read("out"), "ab");
}

#[test]
fn files_that_a_command_only_writes_are_not_its_inputs() {
    let w = project(
        "t: {inputs: [in], outputs: [out], run: 'echo x >> log; echo x | tee -a log2; cp in side; cp in out'}",
        &[("in", "a")],
    );
    for content in ["b", "c"] {
        w.write("in", content);
        assert_eq!(w.build("").ran(), ["t"]);
        assert_eq!(w.build("").ran(), NONE);
    }
}

#[test]
fn naming_another_targets_output_makes_an_edge_unless_it_would_make_a_cycle() {
    let w = project(
        "user: {inputs: [in], outputs: [used], run: cat made > used}
         maker: {inputs: [in], outputs: [made], run: 'cat in > made; basename last'}
         last: {needs: [maker], outputs: [last], run: cp made last}",
        &[("in", "a")],
    );
    assert_eq!(w.build("user").ran(), ["maker", "user"]);
}

#[test]
fn globs_and_folders_notice_files_that_come_and_go() {
    for inputs in ["'src/**/*.c', '!src/skip'", "src, '!src/skip/**'"] {
        let w = project(
            &format!("t: {{inputs: [{inputs}], outputs: [out], run: ls -R src > out}}"),
            &[("src/a.c", "")],
        );
        w.build("");
        w.write("src/deep/b.c", "");
        assert_eq!(w.build("").node("t")["reason"], "src/deep/b.c was added");
        w.write("src/skip/c.c", "");
        assert_eq!(w.build("").ran(), NONE);
        w.remove("src/a.c");
        assert_eq!(w.build("").node("t")["reason"], "src/a.c was removed");
    }
}

#[test]
fn a_depfile_adds_what_the_command_read() {
    let w = project(
        r#"t: {inputs: [main], outputs: [out], depfile: "${{ outputs }}.d", run: 'cat $(cat main) > out; echo "out: $(cat main)" > out.d'}"#,
        &[("main", "a.h"), ("a.h", "1"), ("b.h", "2")],
    );
    w.build("");
    assert_eq!(w.build("").ran(), NONE);
    w.write("a.h", "3");
    assert_eq!(w.build("").node("t")["reason"], "a.h changed");
    w.write("a.h", "1");
    assert_eq!(w.build("").in_state("restored"), ["t"]);
    w.write("main", "b.h");
    w.remove("a.h");
    w.build("");
    assert_eq!(w.read("out"), "2");
}

#[test]
fn a_header_edited_while_it_is_first_discovered_is_built_next_time() {
    let w = project(
        r#"t: {inputs: [in], outputs: [out], depfile: d, run: 'cat $PWD/h > out; echo "out: h" > d; PAUSE'}"#,
        &[("in", ""), ("h", "1")],
    );
    let build = w.start_paused("");
    w.write("h", "2");
    w.resume(build).exits(0);
    w.build("");
    assert_eq!(w.read("out"), "2");
}

#[test]
fn a_depfile_that_names_an_output_which_is_not_awaited_fails() {
    let w = project(
        r#"gen: {inputs: [in], outputs: [gen.h], run: cp in gen.h}
           t: {inputs: [in], outputs: [out], depfile: d, run: 'touch out; echo "out: gen.h" > d'}"#,
        &[("in", "")],
    );
    w.run("build").exits(1).says("add `gen` to its `needs`");
}

#[test]
fn an_output_that_is_a_link_passes_on_changes_behind_it() {
    let w = project(
        "link: {inputs: [in], outputs: [link], run: ln -s in link}
         copy: {needs: [link], outputs: [out], run: cat link > out}",
        &[("in", "a")],
    );
    w.build("");
    w.write("in", "b");
    assert_eq!(w.build("").ran(), ["copy", "link"]);
    w.remove("link");
    assert_eq!(w.build("").in_state("restored"), ["link"]);
    assert_eq!(w.sh("readlink link; cat out"), "in\nb");
}

#[test]
fn an_edited_include_or_a_moved_project_is_loaded_afresh() {
    let w = project("^include: [more.yaml]", &[("in", "a"), ("more.yaml", &format!("targets: {{{COPY}}}"))]);
    w.build("");
    w.write("more.yaml", "targets: {copy: {inputs: [in], outputs: [out], run: cat in in > out}}");
    w.build("");
    assert_eq!(w.read("out"), "aa");
    w.sh("cp -R . ../moved; printf b > ../moved/in");
    w.build("../moved/loop.yaml");
    assert_eq!((w.read("out"), w.read("../moved/out")), ("aa".into(), "bb".into()));
}
