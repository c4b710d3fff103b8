//! Reading revisions from local and remote repositories.

use super::*;

/// A repository whose tag `v1` is weak and whose `main` is not, with its URL and the weak commit.
fn upstream() -> (Workspace, String, String) {
    let workspace = Workspace::with(&[("up/app.py", WEAK)]);
    let weak = workspace.commit("up");
    workspace.sh("cd up; git tag -am release v1; git branch old; echo 'x = 1' > app.py; git commit -qam fix");
    let url = format!("file://{}", workspace.path("up"));
    (workspace, url, weak)
}

#[test]
fn a_pin_is_a_commit_a_tag_or_a_branch_of_a_folder_or_a_url() {
    let (workspace, url, weak) = upstream();
    for repo in ["up", &url] {
        for pin in ["v1", "old", &weak, &weak[..9], "main~1"] {
            assert_eq!(found(&workspace, &format!("{repo} --pin {pin}")), ["app.py:5"], "{repo} {pin}");
        }
        assert_eq!(found(&workspace, repo), NONE);
    }
}

#[test]
fn a_branch_is_followed_and_a_fetched_commit_needs_no_network() {
    let (workspace, url, weak) = upstream();
    assert_eq!(found(&workspace, &format!("{url} --pin old")), ["app.py:5"]);
    workspace.sh("git -C up branch -f old main");
    assert_eq!(found(&workspace, &format!("{url} --pin old")), NONE);
    workspace.remove("up");
    assert_eq!(found(&workspace, &format!("{url} --pin {weak} --force")), ["app.py:5"]);
}

#[test]
fn a_damaged_mirror_costs_only_a_fetch() {
    let (workspace, url, weak) = upstream();
    let blob = workspace.sh("git -C up rev-parse v1:app.py");
    let damages = [
        format!("rm -f objects/{}/{}", &blob[..2], &blob[2..]),
        "rm -r objects/*".into(),
        "echo > HEAD".into(),
    ];
    for damage in damages {
        assert_eq!(found(&workspace, &format!("{url} --pin {weak} --force")), ["app.py:5"]);
        workspace.sh(&format!("cd ../cache/sources/*.git; {damage}"));
    }
    assert_eq!(found(&workspace, &format!("{url} --pin {weak} --force")), ["app.py:5"]);
}

#[test]
fn a_local_mirror_that_lacks_a_blob_is_read_in_place() {
    let (workspace, url, _) = upstream();
    workspace.write("up/app.py", WEAK);
    workspace.write("up/video.bin", "large");
    workspace.commit("up");
    workspace.sh("cd up; rm -f .git/objects/$(git rev-parse HEAD:video.bin | sed 's,..,&/,')");
    for _ in 0..2 {
        assert_eq!(found(&workspace, &format!("{url} --pin main --force")), ["app.py:5"]);
    }
}

#[test]
fn a_server_that_gives_no_single_commit_is_asked_for_the_history() {
    let (workspace, _, weak) = upstream();
    workspace.sh("git -C up bundle create -q ../up.bundle --all; git config --global url.$PWD/up.bundle.insteadOf forge://up");
    for pin in [&weak[..9], "HEAD~1", &weak] {
        assert_eq!(found(&workspace, &format!("forge://up --pin {pin}")), ["app.py:5"], "{pin}");
    }
}

#[test]
fn an_unknown_pin_and_an_unreachable_repository_name_the_cause_and_the_remedy() {
    let (workspace, url, _) = upstream();
    workspace
        .run("scan up --pin v9")
        .exits(2)
        .says("no commit, tag or branch `v9`")
        .says("git fetch origin v9");
    for pin in ["v9", &"1".repeat(40), "--upload-pack=x"] {
        workspace
            .run(&format!("scan {url} --pin={pin}"))
            .exits(2)
            .says("no commit, tag or branch")
            .says("git ls-remote");
    }
    workspace
        .run(&format!("scan {url}-gone"))
        .exits(2)
        .says("cannot reach the repository")
        .says("credentials");
}

#[test]
fn the_users_url_rewrites_apply_and_credentials_are_never_shown_or_stored() {
    let (workspace, _, _) = upstream();
    let address = "forge://user:s3cret@acme";
    workspace.sh(&format!("git config --global url.file://$PWD/.insteadOf {address}/"));
    let runs = [
        workspace.run(&format!("scan {address}/up --pin v1")).exits(1),
        workspace.run(&format!("scan {address}/gone")).exits(2),
    ];
    assert!(!format!("{runs:?}").contains("s3cret"));
    assert_eq!(workspace.sh("grep -rl s3cret ../cache || true"), "");
}

#[test]
fn a_replace_ref_cannot_hide_a_weakness() {
    let (workspace, _, _) = upstream();
    workspace.sh("cd up; git replace v1:app.py main:app.py");
    assert_eq!(found(&workspace, "up --pin v1"), ["app.py:5"]);
}

#[test]
fn an_object_that_does_not_match_its_id_is_not_analysed_or_remembered() {
    let (workspace, _, _) = upstream();
    let object = |name: &str| format!(".git/objects/$(git rev-parse {name}:app.py | sed 's,..,&/,')");
    workspace.sh(&format!("cd up; cp {0} ../saved; cp -f {1} {0}", object("v1"), object("main")));
    assert_eq!(skipped(&scan(&workspace, "up --pin v1").exits(3).json()), ["app.py unreadable"]);
    workspace.sh(&format!("cd up; cp -f ../saved {}", object("v1")));
    assert_eq!(found(&workspace, "up --pin v1"), ["app.py:5"]);
}

#[test]
fn a_file_that_is_lost_after_its_facts_were_built_leaves_no_result_behind() {
    let (workspace, _, _) = upstream();
    workspace
        .write("loop.yaml", "version: 1\ninclude: ['builtin:loop']\ncases: [{id: up, repo: up, pin: v1}]");
    workspace.build("facts");
    let object = ".git/objects/$(git rev-parse v1:app.py | sed 's,..,&/,')";
    workspace.sh(&format!("rm -r ../cache; cd up; mv {object} ../saved"));
    workspace.run("build report").exits(3).says("app.py");
    workspace.sh(&format!("cd up; mv ../saved {object}"));
    workspace.build("report").says("\"done\"");
    assert_eq!(
        places(&workspace.read_json(".ousast/out/loop/report/up/findings.json")["findings"]),
        ["app.py:5"]
    );
}

#[test]
fn a_fetch_inside_a_servers_hook_does_not_borrow_its_objects_or_its_quarantine() {
    let (workspace, url, weak) = upstream();
    let mut scan = workspace.command(&format!("scan {url} --pin {weak}"));
    let objects = workspace.path("up/.git/objects");
    scan.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &objects).env("GIT_QUARANTINE_PATH", &objects);
    Run::from(scan.output().unwrap()).exits(1);
    workspace.remove("up");
    assert_eq!(found(&workspace, &format!("{url} --pin {weak}")), ["app.py:5"]);
}
