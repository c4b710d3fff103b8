//! The stated limits: what is within one works, and what is far past it is refused within a gigabyte of memory.

use std::process::Stdio;

use rustix::process::Signal;

use crate::engine::{eventually, project, signal};
use crate::workspace::{Run, Workspace};

const VIEW: &str =
    "import os\nfrom flask import request\n\ndef view():\n    os.system(request.args['host'])\n";

impl Workspace {
    /// Runs the binary within a gigabyte of memory.
    pub fn capped(&self, arguments: &str) -> Run {
        let mut shell = self.program("sh");
        shell
            .env("RAYON_NUM_THREADS", "2")
            .args(["-c", &format!("ulimit -d 1000000; exec \"$0\" {arguments}")]);
        shell.arg(assert_cmd::cargo::cargo_bin!("ousast")).output().unwrap().into()
    }

    /// A terabyte that takes no room.
    fn write_vast(&self, path: &str) {
        std::fs::File::create(self.path(path)).unwrap().set_len(1 << 40).unwrap();
    }
}

#[test]
fn a_vast_source_file_is_skipped_unread() {
    let workspace = Workspace::with(&[("view.py", VIEW)]);
    workspace.write_vast("vast.py");
    let report = workspace.capped("scan -j2 --format json").exits(1).json();
    assert_eq!(
        report["coverage"]["skipped"],
        serde_json::json!([{"path": "vast.py", "reason": "oversized"}])
    );
}

#[test]
fn ignore_rules_that_are_vast_or_a_link_hide_nothing() {
    for folder in [".", "app"] {
        let workspace =
            Workspace::with(&[("app/view.py", VIEW), ("other.py", ""), ("../rules", "view.py\n")]);
        let rules = format!("{folder}/.gitignore");
        workspace.sh(&format!("git init -q; ln -s rules ~/.gitignore; cp ../rules {rules}"));
        workspace.capped("scan -j2").exits(0);
        workspace.write_vast(&rules);
        workspace.capped("scan -j2").exits(1);
        workspace.capped("scan -j2 app/view.py").exits(1);
        workspace.sh(&format!("ln -sf ~/rules {rules}"));
        workspace.capped("scan -j2").exits(1);
    }
}

#[test]
fn a_small_repository_that_names_gigabytes_of_paths_is_refused() {
    let workspace = Workspace::default();
    let commit = workspace.sh(r#"git init -q; name=$(printf '%04000d' 0)
        tree() { for n in $(seq 1000); do printf '%s %s\t%s\n' "$1" "$2" "$name$n"; done | git mktree; }
        git commit-tree -m many $(tree '040000 tree' $(tree '100644 blob' $(echo | git hash-object -w --stdin)))"#);
    workspace.capped(&format!("scan -j2 --pin {commit}")).exits(2).says("256 MiB of paths");
}

#[test]
fn each_vast_file_is_refused_by_name() {
    for (file, command, limit) in [
        ("loop.yaml", "check", 256),
        (".env", "memory rows", 1),
        ("rows.jsonl", "memory ingest rows.jsonl", 64),
        ("other.sarif", "scan -j1 --import other.sarif", 128),
        ("rules.yaml", "scan -j1 --rules rules.yaml", 4),
        ("draft.md", "harden new ../run --spec draft.md", 1),
    ] {
        let workspace = project("", &[("view.py", VIEW)]);
        workspace.write_vast(file);
        workspace.capped(command).exits(2).says(&format!("{file} is larger than {limit} MiB"));
        assert!(!workspace.memory.exists());
    }
    project("", &[]).capped("memory ingest /dev/zero").exits(2).says("/dev/zero is larger than 64 MiB");
    let workspace =
        project("a: {outputs: [out], depfile: out.d, run: touch out; truncate -s 17M out.d}", &[]);
    workspace.run("build").exits(1).says("out.d is larger than 16 MiB");
}

#[test]
fn too_many_imported_results_are_refused() {
    let log =
        format!(r#"{{"version": "2.1.0", "runs": [{{"results": [{}]}}]}}"#, "{},".repeat(100_000) + "{}");
    let workspace = Workspace::with(&[("view.py", VIEW), ("other.sarif", &log)]);
    workspace.capped("scan -j1 --import other.sarif").exits(2).says("more than 100,000 results");
}

#[test]
fn rules_nested_a_million_deep_are_refused() {
    let rules = format!("rules: {}{}", "[".repeat(1 << 20), "]".repeat(1 << 20));
    let workspace = Workspace::with(&[("view.py", VIEW), ("rules.yaml", &rules)]);
    let run = workspace.capped("scan -j1 --rules rules.yaml").exits(2).says("recursion limit");
    assert!(run.stderr.len() < 1000, "it quotes the whole line");
}

#[test]
fn one_signal_ends_a_build_that_does_not_look_for_it() {
    let workspace = Workspace::default();
    workspace.sh("mkfifo loop.yaml");
    let mut build = workspace.command("build").stderr(Stdio::null()).spawn().unwrap();
    // This opens once the build is reading, and keeps it there.
    let _graph = std::fs::File::create(workspace.path("loop.yaml")).unwrap();
    signal(&build, Signal::TERM);
    eventually("the build ends", || build.try_wait().unwrap().is_some());
    assert_eq!(build.wait().unwrap().code(), Some(130));
}
