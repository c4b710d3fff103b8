//! A bad manifest blocks, and writers cannot overwrite each other.

use std::process::Stdio;

use itertools::Itertools;

use super::{shop, start};
use crate::workspace::Run;

const DRAFT: &str = "Update `shop/view.py` and `shop/order.py`.\n";

#[test]
fn each_kind_of_bad_manifest_blocks_and_is_left_as_it_is() {
    let workspace = shop();
    workspace.write("../other.md", DRAFT);
    workspace.run("harden new ../other --spec ../other.md").exits(0);
    let edit =
        |script: &str| format!("sed '{script}' manifest.json > ../edited; cat ../edited > manifest.json");
    for (fault, script) in [
        ("missing", "rm manifest.json"),
        ("foreign", "cp ../other/manifest.json ."),
        ("foreign", "rm seal.json"),
        ("foreign", &edit(r#"s/"format": 1/"format": 2/"#)),
        ("foreign", &edit("s,/project,/elsewhere,")),
        ("partial", &edit("20,$d")),
        ("partial", ": > manifest.json"),
        ("partial", &edit(r#"/"tasks"/d"#)),
        ("stale", "cp ../first.json manifest.json"),
        ("stale", "echo More. >> ../draft.md"),
        ("malformed", "echo '{]' > manifest.json"),
        ("malformed", &edit(r#"s/"revision": 2/"revision": -2/"#)),
        ("malformed", &edit(r#"s/"dependencies": {}/"dependencies": {"T1": []}/"#)),
        ("malformed", &edit("s/Update/Mend/")),
        ("malformed", "rm manifest.json; mkfifo -m 600 manifest.json"),
        ("symlinked", "mv manifest.json real.json; ln -s real.json manifest.json"),
        ("symlinked", "cd ..; rm -rf real; mv run real; ln -s real run"),
        ("too permissive", "chmod 640 manifest.json"),
        ("too permissive", "chmod 755 ."),
    ] {
        start(&workspace, DRAFT, "");
        workspace.sh("cp ../run/manifest.json ../first.json");
        workspace.run("harden ../run --json --revision 1 --answer keep").exits(3);
        workspace.sh(&format!("cd ../run; {script}"));
        let before = workspace.sh("ls -li ../run/");
        for flags in ["", "--revision 2 --answer keep"] {
            workspace.run(&format!("harden ../run/ --json {flags}")).exits(2).says(&format!("is {fault}:"));
        }
        assert_eq!(workspace.sh("ls -li ../run/"), before);
    }
}

#[test]
fn a_new_run_is_private_and_takes_no_folder_that_is_in_use() {
    let workspace = shop();
    start(&workspace, DRAFT, "");
    assert_eq!(workspace.sh("ls -ld ../run ../run/manifest.json | cut -c 1-10"), "drwx------\n-rw-------");
    for folder in ["../run", "shop"] {
        workspace
            .run(&format!("harden new {folder} --spec ../draft.md"))
            .exits(2)
            .says("not a new or empty folder");
    }
}

#[test]
fn of_racing_writers_one_wins() {
    let workspace = shop();
    start(&workspace, DRAFT, "");
    let write = |writer| {
        let mut command =
            workspace.command(&format!("harden ../run --json --revision 1 --answer keep --text {writer}"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let writers = (0..4).map(write).collect_vec();
    let runs = writers.into_iter().map(|writer| Run::from(writer.wait_with_output().unwrap())).collect_vec();
    let winner = runs.iter().positions(|run| run.code == Some(3)).exactly_one().ok().unwrap();
    runs.into_iter().filter(|run| run.code != Some(3)).for_each(|run| _ = run.exits(2).says("is stale"));
    let manifest = workspace.read_json("../run/manifest.json");
    assert_eq!(manifest["revision"], 2);
    assert_eq!(manifest["decisions"].as_array().unwrap().len(), 1);
    assert_eq!(manifest["decisions"][0]["reason"], winner.to_string());
}

#[test]
fn an_edited_draft_is_taken_in_with_the_decisions_kept() {
    let workspace = shop();
    start(&workspace, DRAFT, "");
    workspace.run("harden ../run --json --revision 1 --answer keep").exits(3);
    workspace.write("../draft.md", "Update `shop/view.py`.\n");
    workspace.run("harden new ../run --refresh --spec ../draft.md").exits(0);
    assert_eq!(workspace.run("harden ../run --json").exits(0).json()["revision"], 3);
}
