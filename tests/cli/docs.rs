//! The examples in the README and the manual, as tests.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;
use serde_json::Value;

use crate::workspace::{Run, Workspace};

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// What the examples of graphs take to be there.
const NAMED: &[(&str, &str)] = &[
    ("docs/a.md", ""),
    ("style.css", ""),
    ("app.py", ""),
    ("security/rules/none.yaml", "language: python"),
    ("rule_policy.json", r#"{"version": 1, "statuses": {}}"#),
    ("semgrep.sarif", r#"{"version": "2.1.0", "runs": []}"#),
];

fn pages() -> Vec<(Utf8PathBuf, String)> {
    let manual =
        Utf8Path::new(TOP).join("docs").read_dir_utf8().unwrap().map(|page| page.unwrap().into_path());
    let pages =
        manual.chain([Utf8Path::new(TOP).join("README.md")]).filter(|page| page.extension() == Some("md"));
    pages.map(|page| (page.clone(), fs::read_to_string(page).unwrap())).collect()
}

/// Each fenced block's label and text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let block = |pair| match pair {
        (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))), Event::Text(text)) => {
            Some((label.to_string(), text.to_string()))
        }
        _ => None,
    };
    pulldown_cmark::TextMergeStream::new(Parser::new(page)).tuple_windows().filter_map(block).collect()
}

/// The blocks of one language, each with its page.
fn examples(language: &str) -> Vec<(Utf8PathBuf, String)> {
    let of_page = |(path, page): (Utf8PathBuf, String)| {
        blocks(&page)
            .into_iter()
            .filter(|block| block.0 == language)
            .map(move |block| (path.clone(), block.1))
    };
    pages().into_iter().flat_map(of_page).collect()
}

/// A page's `console` blocks run in one shell, beside the example applications. A block labelled `file=NAME` is
/// saved first. Each line that is shown must be printed, in order, and `…` stands for any text.
#[test]
fn each_session_prints_what_its_page_shows() {
    const NEXT: &str = "--- next command ---";
    let mut commands = 0;
    for (path, page) in pages() {
        let (mut script, mut shown) = (String::from("exec 2>&1\n"), vec![Vec::new()]);
        for (label, text) in blocks(&page) {
            if let Some((_, file)) = label.split_once(" file=") {
                script += &format!("printf %s {} > {file}\n", shlex::try_quote(&text).unwrap());
            }
            for line in text.lines().filter(|_| label == "console") {
                if let Some(command) = line.strip_prefix("$ ") {
                    script += &format!("echo '{NEXT}'\n{command}\n");
                    shown.push(Vec::new());
                } else {
                    shown.last_mut().unwrap().push(regex::escape(line).replace('…', ".*"));
                }
            }
        }
        if shown.len() == 1 {
            continue;
        }
        let (workspace, program) = (Workspace::default(), assert_cmd::cargo::cargo_bin!("ousast"));
        workspace.sh(&format!("mkdir benchmarks; cp -R '{TOP}/benchmarks/examples' benchmarks; git init -q"));
        let printed = workspace
            .sh(&format!("set +e; PATH='{}':$PATH\n{script}true", program.parent().unwrap().display()));
        for (output, lines) in printed.split(NEXT).zip_eq(shown) {
            let mut rest = output.lines();
            for line in lines {
                let wanted = Regex::new(&format!("^{line}$")).unwrap();
                assert!(rest.any(|line| wanted.is_match(line)), "{path} shows `{line}`, and not:\n{output}");
            }
            assert!(!output.contains('×') || page.contains('×'), "{path} fails:\n{output}");
            commands += 1;
        }
    }
    assert!(commands > 10);
}

#[test]
fn each_command_has_the_flags_that_it_is_shown_with() {
    let (workspace, scripts) = (Workspace::default(), examples("sh"));
    assert!(!scripts.is_empty());
    for (path, script) in scripts {
        for line in script.replace("\\\n", " ").replace(['[', ']'], "").lines() {
            let words = shlex::split(line).unwrap_or_else(|| panic!("{path} has an open quote: {line}"));
            for command in words.split(|word| matches!(&**word, "&&" | "|" | ">" | "--")) {
                if let Some((_, arguments)) =
                    command.split_first().filter(|(program, _)| *program == "ousast")
                {
                    let run =
                        Run::from(workspace.command("").args(arguments).arg("--help").output().unwrap());
                    assert_eq!(run.code, Some(0), "{path}: {line}\n{}", run.stderr);
                }
            }
        }
    }
}

/// A fragment is given the keys that it leaves out. YAML of other kinds must only parse.
#[test]
fn each_graph_loads_and_each_rule_passes_its_examples() {
    let mut checked = 0;
    for (path, text) in examples("yaml") {
        let value: Value = serde_yaml::from_str(&text).unwrap_or_else(|error| panic!("{path}: {error}"));
        let has = |keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
        let complete = |defaults: &[(&str, &str)]| {
            let lacking = defaults.iter().filter(|(key, _)| !has(&[key]));
            lacking.map(|(key, value)| format!("{key}: {value}\n")).join("") + &text
        };
        let workspace = Workspace::with(NAMED);
        let command = if has(&["version"]) {
            workspace.write("loop.yaml", &text);
            "check"
        } else if has(&["targets", "analysis", "cases", "models", "memory"]) {
            let defaults = [
                ("version", "1"),
                ("include", "['builtin:loop']"),
                ("cases", "[{id: app, repo: .}]"),
                ("models", "{judge: {provider: openai, name: any}}"),
            ];
            workspace.write("loop.yaml", complete(&defaults));
            "check"
        } else if has(&["language", "sources", "aliases", "meanings"]) {
            workspace.write("own/rules.yaml", complete(&[("language", "python")]));
            if has(&["rules"]) { "rules test --rules own shop" } else { "rules list --rules own" }
        } else {
            continue;
        };
        let run = workspace.run(command);
        assert_eq!(run.code, Some(0), "{path}:\n{text}\n{}{}", run.stdout, run.stderr);
        checked += 1;
    }
    assert!(checked > 10);
}

#[test]
fn each_link_leads_to_a_file_and_each_page_is_listed() {
    let readme = fs::read_to_string(Utf8Path::new(TOP).join("README.md")).unwrap();
    for (path, page) in pages() {
        assert!(
            path.ends_with("README.md") || readme.contains(path.strip_prefix(TOP).unwrap().as_str()),
            "{path}"
        );
        for event in Parser::new(&page) {
            if let Event::Start(Tag::Link { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                let file = dest_url.split('#').next().unwrap();
                assert!(path.parent().unwrap().join(file).exists(), "{path} links to {dest_url}");
            }
        }
    }
}
