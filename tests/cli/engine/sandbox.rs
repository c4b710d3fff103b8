//! `--sandbox`: a command reads only what it declares, and writes only its outputs.
#![cfg(target_os = "linux")]

use super::*;

fn sandboxed(command: &str) -> (Workspace, Run) {
    let w = project(
        &format!("t: {{inputs: [src/in], outputs: [src/out], run: '{command}'}}"),
        &[("src/in", "a"), ("src/other", "b")],
    );
    w.write("loop.yaml", w.read("loop.yaml").replace("ROOT", w.root.as_str()));
    let run = w.run("build --sandbox --json");
    (w, run)
}

#[test]
fn an_honest_command_works_with_scratch_files_and_system_programs() {
    let (w, run) = sandboxed(
        "sort src/in > $TMPDIR/x; cp $TMPDIR/x src/draft; mv src/draft src/out; echo > /dev/null; echo ok > /dev/stderr",
    );
    run.exits(0);
    assert_eq!(w.read("src/out"), "a\n");
    assert_eq!(w.build("").ran(), NONE);
}

#[test]
fn an_undeclared_project_file_cannot_be_read_by_any_path() {
    for command in
        ["cat src/other > src/out", "cat ROOT/src/other > src/out", "cat ROOT/../project/src/other > src/out"]
    {
        let (w, run) = sandboxed(command);
        run.exits(1).says("src/other");
        assert!(!w.exists("src/out"));
    }
}

#[test]
fn nothing_but_the_outputs_can_be_written() {
    for write in [
        "echo x > src/stray",
        "echo x > src/in",
        "rm src/in",
        "echo x > ROOT/src/stray",
        "echo x > ROOT/src/in",
        "echo x > $HOME/stray",
    ] {
        let (w, run) = sandboxed(&format!("touch src/out; {write}"));
        run.exits(1);
        assert_eq!(w.sh("cat src/in; ls src; ls ~ | grep stray || true"), "ain\nother", "{write}");
    }
}

#[test]
fn a_result_made_outside_the_sandbox_is_not_taken_on_trust() {
    let (w, _) = sandboxed("cat $PWD/src/other > src/out");
    w.build("");
    w.run("build --sandbox").exits(1);
}

#[test]
fn a_compiler_may_read_the_headers_that_its_depfile_will_list() {
    let w = Workspace::default();
    w.sh(&format!("cd '{}/graphs/c' && cp -R loop.yaml src '{}'", env!("CARGO_MANIFEST_DIR"), w.root));
    w.build("--sandbox");
    w.sh("echo '/* A comment. */' >> src/count.h");
    assert_eq!(w.build("--sandbox").ran(), ["objects:src/count.c", "objects:src/main.c"]);
}
