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

pub struct Program {
    name: String,
    /// Paths, which start with the name, and texts.
    pub files: Vec<(String, String)>,
}

pub fn programs(language: &str) -> Vec<Program> {
    let folder = std::fs::read_dir(format!("{}/tests/flows/{language}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).sorted();
    let text: String = paths.map(|path| format!("\n{}", std::fs::read_to_string(path).unwrap())).collect();
    let program = |text: &str| {
        let mut sections = text.split("\n--- ");
        let name = sections.next().unwrap().trim().replace(|c: char| !c.is_alphanumeric(), "-");
        let files = sections.map(|section| section.split_once('\n').unwrap_or((section, "")));
        Program { files: files.map(|(path, code)| (format!("{name}/{path}"), code.into())).collect(), name }
    };
    text.split("\n=== ").skip(1).map(program).collect()
}

fn check(language: &str) {
    let (workspace, mut expected, programs) = (Workspace::default(), BTreeSet::new(), programs(language));
    for (path, code) in programs.iter().flat_map(|program| &program.files) {
        workspace.write(path, code);
        let marks = code.lines().zip(1..).filter_map(|(line, at)| Some((line.rsplit_once("found: ")?.1, at)));
        expected.extend(marks.map(|(family, line)| format!("{path}:{line} {}", family.trim())));
    }
    let programs = programs.into_iter().map(|program| program.name).collect_vec();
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
