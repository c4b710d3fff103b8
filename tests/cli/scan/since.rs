//! `--since` compares findings, and not changed lines.

use super::*;

fn committed(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::with(files);
    workspace.commit(".");
    workspace
}

#[test]
fn a_finding_that_moved_was_reformatted_or_was_renamed_is_not_new() {
    let workspace = committed(&[("app.py", WEAK)]);
    workspace.remove("app.py");
    workspace.write("web/views.py", format!("# moved\n\n{}", WEAK.replace("system(", "system(\n        ")));
    let report = scan(&workspace, "--since HEAD").exits(0).json();
    assert_eq!(places(&report["since"]["unchanged"]), ["web/views.py:7"]);
    assert_eq!(places(&report["since"]["fixed"]), NONE);
}

#[test]
fn a_new_caller_of_an_old_sink_is_new() {
    let workspace = committed(&[("tools.py", SINK), ("cron.py", &caller("nightly", "'localhost'"))]);
    workspace.write("views.py", caller("check", UNTRUSTED));
    assert_eq!(found(&workspace, "--since HEAD"), ["tools.py:4"]);
}

#[test]
fn a_further_source_for_an_old_finding_is_new_and_is_pointed_at() {
    let workspace = committed(&[("tools.py", SINK), ("views.py", &caller("check", UNTRUSTED))]);
    workspace.write("web.py", caller("probe", UNTRUSTED));
    let report = scan(&workspace, "--since HEAD").exits(1).json();
    assert_eq!(places(&report["findings"][0]["new_sources"]), ["web.py:5"]);
}

#[test]
fn a_copy_is_new_and_its_original_is_not() {
    let workspace = committed(&[("middle.py", WEAK)]);
    workspace.write("above.py", WEAK);
    workspace.write("under.py", WEAK);
    assert_eq!(found(&workspace, "--since HEAD"), ["above.py:5", "under.py:5"]);
}

#[test]
fn code_that_is_renamed_into_scope_is_new() {
    let workspace = committed(&[("app.py", "x = 1\n"), ("tests/tool.py", WEAK)]);
    workspace.sh("git mv tests/tool.py tool.py");
    assert_eq!(found(&workspace, "--since HEAD"), ["tool.py:5"]);
}

#[test]
fn what_is_hidden_is_listed_and_only_what_is_mended_is_fixed() {
    let named = |name: &str| WEAK.replace("ping", name);
    let workspace = committed(&[("a.py", &named("a")), ("b.py", &named("b")), ("c.py", &named("c"))]);
    workspace.write("a.py", named("a").replace("])", "])  # nosec"));
    workspace.write("b.py", "x = 1\n");
    workspace.sh("mkdir tests; git mv c.py tests/");
    let changes = scan(&workspace, "--since HEAD").exits(0).json()["since"].take();
    assert_eq!(places(&changes["newly_suppressed"]), ["a.py:5"]);
    assert_eq!(changes["newly_skipped"][0]["path"], "tests/c.py");
    assert_eq!(places(&changes["fixed"]), ["b.py:5"]);
    workspace.run("scan --since HEAD").says("Newly suppressed a.py:5").says("Newly skipped tests/c.py");
}

#[test]
fn removing_a_suppression_makes_its_finding_new() {
    let workspace = committed(&[("app.py", &WEAK.replace("])", "])  # nosec"))]);
    workspace.write("app.py", WEAK);
    assert_eq!(found(&workspace, "--since HEAD"), ["app.py:5"]);
}

#[test]
fn the_baseline_is_the_merge_base_and_not_the_tip() {
    let workspace = committed(&[("app.py", WEAK)]);
    workspace.sh("git branch feature; echo 'x = 1' > app.py; git commit -qam fix; git switch -q feature");
    assert_eq!(found(&workspace, "--since main"), NONE);
    assert_eq!(found(&workspace, "app.py --since main"), NONE);
}

#[test]
fn only_a_changed_file_leaves_the_scan_unfinished() {
    let workspace = committed(&[("app.py", "x = 1\n"), ("deep.py", &too_deep())]);
    workspace.run("scan --since HEAD").exits(0);
    workspace.write("deep.py", too_deep() + "y = 2\n");
    workspace.run("scan --since HEAD").exits(3);
}

#[test]
fn a_shallow_clone_works_or_says_what_to_fetch() {
    let workspace = committed(&[("app.py", WEAK)]);
    workspace.sh("git branch release");
    workspace.commit(".");
    workspace.commit(".");
    workspace.sh("git clone -q --depth 1 file://$PWD ../shallow");
    assert_eq!(found(&workspace, "../shallow --since HEAD"), NONE);
    workspace.run("scan ../shallow --since HEAD~1").exits(2).says("git fetch --unshallow");
    workspace.sh("cd ../shallow; git fetch -q --depth 1 origin release:refs/remotes/origin/release");
    workspace.run("scan ../shallow --since release").exits(2).says("git fetch --unshallow");
    workspace.sh("cd ../shallow; git fetch -q --unshallow");
    assert_eq!(found(&workspace, "../shallow --since release"), NONE);
}

#[test]
fn before_the_first_commit_everything_is_new_and_outside_git_nothing_can_be() {
    let workspace = Workspace::with(&[("app.py", WEAK)]);
    workspace.run("scan --since HEAD").exits(2).says("not in a git repository");
    workspace.sh("git init -q");
    assert_eq!(found(&workspace, "--since HEAD"), ["app.py:5"]);
}
