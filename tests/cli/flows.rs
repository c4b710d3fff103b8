//! The analysis, on the small programs under `tests/flows`.
//!
//! There, `=== name` starts a program and `--- path` one of its files. A line that ends in `found: FAMILY` must
//! have an agreed finding of that family, and no other line may have one.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;

use crate::workspace::Workspace;

#[test]
fn python() {
    check("python");
}

#[test]
fn javascript() {
    check("javascript");
}

#[test]
fn java() {
    check("java");
}

#[test]
fn go() {
    check("go");
}

#[test]
fn c() {
    check("c");
}

#[test]
fn php() {
    check("php");
}

#[test]
fn ruby() {
    check("ruby");
}

fn check(language: &str) {
    let (workspace, mut expected, mut programs) = (Workspace::with(&[]), BTreeSet::new(), Vec::new());
    for entry in std::fs::read_dir(format!("{}/tests/flows/{language}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for program in format!("\n{text}").split("\n=== ").skip(1) {
            let mut sections = program.split("\n--- ");
            let name = sections.next().unwrap().trim().replace(|c: char| !c.is_alphanumeric(), "-");
            for (path, code) in sections.map(|section| section.split_once('\n').unwrap_or((section, ""))) {
                workspace.write(&format!("{name}/{path}"), code);
                let marks =
                    code.lines().zip(1..).filter_map(|(line, at)| Some((line.rsplit_once("found: ")?.1, at)));
                expected
                    .extend(marks.map(|(family, line)| format!("{name}/{path}:{line} {}", family.trim())));
            }
            programs.push(name);
        }
    }
    let cases = programs.iter().map(|name| json!({"id": name, "repo": name})).collect_vec();
    workspace
        .write("loop.yaml", json!({"version": 1, "include": ["builtin:loop"], "cases": cases}).to_string());
    workspace.run("build report").exits(0);

    let mut found = BTreeSet::new();
    for name in &programs {
        let report = workspace.read_json(&format!(".ousast/out/loop/report/{name}/findings.json"));
        found.extend(report["findings"].as_array().unwrap().iter().map(|finding| {
            let text = |key: &str| finding[key].as_str().unwrap().to_owned();
            format!("{name}/{}:{} {}", text("path"), finding["line"], text("family"))
        }));
    }
    assert!(!expected.is_empty());
    let (missed, noise) = (expected.difference(&found).join("\n"), found.difference(&expected).join("\n"));
    assert!(missed.is_empty() && noise.is_empty(), "missed:\n{missed}\n\nnot expected:\n{noise}");
}
