//! A plan's tasks: read from Markdown, YAML or JSON, and checked for dependencies that are unknown or circular.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use petgraph::Graph;
use regex::Regex;
use serde::Deserialize;

use super::manifest::{Field, Kind, Manifest, Question, Task};
use crate::error::{Context, Error, Result, likely};
use crate::input;
use crate::text::{one_line, pattern};
use crate::workbench::markdown;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    tasks: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(alias = "id")]
    key: String,
    #[serde(default)]
    title: String,
    issue: Option<Reference>,
    #[serde(default, alias = "needs", alias = "dependencies")]
    depends_on: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an issue's number or reference")]
enum Reference {
    Number(u64),
    Text(String),
}

impl Reference {
    fn spelt(self) -> Option<String> {
        match self {
            Self::Number(number) => Some(format!("#{number}")),
            Self::Text(text) if let Ok(number) = text.parse() => Self::Number(number).spelt(),
            Self::Text(text) => Some(text).filter(|text| !is_nothing(text)),
        }
    }
}

const EXAMPLE: &str = "start each item of a list with its key, as in `- T2 Serve it (depends on T1) #12`";

/// `T001 …`, `API-2: …` or `**schema**: …`.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:\[[\sxX]\]\s*)?[`\[]?(?:([A-Z]+-?\d[\w.]*\b)[*`\]]*[:.]?|([a-z][\w-]*)[*`\]]*:)\s+(?:[-–—]\s+)?",
    )
});

static DEPENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)\(?\b(?:depends\s+on|blocked\s+by)\b[*:\s]*([^();]*?)\s*(?:[);]|\.\s|\.?$|issue:)")
});

static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\(?(?:issue:\s*([^\s();]*[^\s();.,])|((?:[\w.-]+/[\w.-]+)?#\d+|https?://\S+/issues/\d+))\)?",
    )
});

static LOST_ISSUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s-]*issue:\s+#\d"));

/// Gives the manifest the tasks of `text`, the content of `file`.
pub fn read(file: &Utf8Path, text: &str, manifest: &mut Manifest) -> Result<()> {
    let (data, failure) = (text.trim_start_matches(markdown::MARK), || format!("cannot read {file}"));
    let written = match file.extension().map(str::to_lowercase).as_deref() {
        Some("yaml" | "yml") if let Some(line) = data.lines().position(|line| LOST_ISSUE.is_match(line)) => {
            let error = Error::input(format!("{file}:{}: YAML reads this issue as a comment", line + 1));
            return Err(error.help("put it in quotes, or leave out the `#`"));
        }
        Some("yaml" | "yml") => input::yaml::<Plan>(data).or_input(failure)?.tasks,
        Some("json") => serde_json::from_str::<Plan>(data).or_input(failure)?.tasks,
        _ => from_markdown(text).map_err(|error| error.context(failure()))?,
    };
    if written.is_empty() {
        return Err(Error::input(format!("{file} has no tasks")).help(EXAMPLE));
    }
    for Written { key, title, issue, depends_on } in written {
        manifest.dependencies.insert(key.clone(), depends_on);
        let issue = issue.and_then(Reference::spelt);
        manifest.tasks.push(Task { key, title, issue });
    }
    manifest.flaw().map_or(Ok(()), |flaw| Err(Error::input(format!("cannot use {file}: {flaw}"))))
}

/// A task is a heading or an item that starts with its key. What follows it, and is indented further, is its own.
fn from_markdown(text: &str) -> Result<Vec<Written>> {
    let (mut tasks, mut depth) = (Vec::<Written>::new(), None);
    for block in markdown::blocks(text) {
        let mut line = &text[block.span.clone()];
        let own = match block.kind {
            markdown::Kind::Heading(..) => 0,
            markdown::Kind::Item(depth) => depth,
            markdown::Kind::Paragraph => 1,
            _ => continue,
        };
        let is_detail = depth.is_some_and(|depth| own > depth);
        let key = KEY.captures(line).filter(|_| block.kind != markdown::Kind::Paragraph);
        match key.and_then(|key| Some((key.get(1).or(key.get(2).filter(|_| !is_detail))?, key[0].len()))) {
            Some((key, length)) => {
                line = &line[length..];
                let title = one_line(&ISSUE.replace_all(&DEPENDS.replace_all(line, ""), ""));
                tasks.push(Written { key: key.as_str().into(), title, issue: None, depends_on: Vec::new() });
                depth = Some(own);
            }
            None if is_detail => {}
            // A box to tick makes it a task, which must not be lost for want of a key.
            None if own > 0 && text[..block.span.start].trim_end_matches([' ', '*']).ends_with(']') => {
                let number = text[..block.span.start].lines().count();
                return Err(Error::input(format!("the task on line {number} has no key")).help(EXAMPLE));
            }
            None => depth = None,
        }
        if let Some(task) = tasks.last_mut().filter(|_| depth.is_some()) {
            let issue = ISSUE.captures(line).and_then(|found| found.get(1).or(found.get(2)));
            let issue = issue.map(|issue| issue.as_str().to_owned()).filter(|issue| !is_nothing(issue));
            task.issue = task.issue.take().or(issue.map(Reference::Text));
            task.depends_on
                .extend(DEPENDS.captures_iter(line).flat_map(|found| keys(&ISSUE.replace(&found[1], ""))));
        }
    }
    Ok(tasks)
}

/// The keys of a list such as `T1, T2 and T3`.
pub fn keys(list: &str) -> Vec<String> {
    let words = list.split(|letter: char| letter == ',' || letter.is_whitespace());
    let words = words.map(|word| word.trim_matches(['`', '*', '[', ']']));
    words.filter(|word| *word != "and" && !is_nothing(word)).unique().map(str::to_owned).collect()
}

fn is_nothing(word: &str) -> bool {
    ["", "-", "none", "null", "nothing"].contains(&&*word.to_lowercase())
}

pub fn questions(dependencies: &BTreeMap<String, Vec<String>>) -> Vec<Question> {
    let ask = |kind, subject: &str, key: &String, observed, might_mean| {
        let excerpt = dependencies[key].join(", ");
        let question = Question::new(kind, subject, 0..excerpt.len(), observed, might_mean);
        Question { field: Field::Dependencies, task: Some(key.clone()), excerpt, ..question }
    };
    let with = |key: &String, old: &String, new: Option<&str>| {
        let replaced =
            dependencies[key].iter().filter_map(|other| if other == old { new } else { Some(other) });
        Some(replaced.unique().join(", "))
    };
    let (mut graph, mut questions) = (Graph::<&String, ()>::new(), Vec::new());
    let nodes: BTreeMap<_, _> = dependencies.keys().map(|key| (key, graph.add_node(key))).collect();
    for (key, need) in dependencies.iter().flat_map(|(key, needs)| needs.iter().map(move |need| (key, need)))
    {
        if let Some(node) = nodes.get(need) {
            graph.add_edge(nodes[key], *node, ());
            continue;
        }
        let observed = format!("{key} depends on `{need}`, and no task has that key.");
        let might_mean = "The key is mistyped, or its task was dropped or lies outside this plan.";
        let question = ask(Kind::UnknownDependency, &format!("{key} {need}"), key, observed, might_mean);
        let others = dependencies.keys().filter(|other| *other != key).map(String::as_str);
        questions.push(match likely(need, others) {
            Some(meant) => question.advise(format!("Depend on {meant}."), with(key, need, Some(meant))),
            None => question.advise(format!("Drop `{need}`."), with(key, need, None)),
        });
    }
    for ring in petgraph::algo::kosaraju_scc(&graph) {
        let ring: BTreeSet<_> = ring.into_iter().map(|node| graph[node]).collect();
        let edges = ring.iter().flat_map(|key| dependencies[*key].iter().map(move |need| (*key, need)));
        let edges = edges.filter(|(_, need)| ring.contains(need)).collect_vec();
        // Tasks are mostly numbered in the order of work, so the first that waits for a later one is the suspect.
        let Some(&(key, need)) = edges.first() else { continue };
        let waits = edges.iter().take(12).map(|(key, need)| format!("{key} on {need}")).join(", ");
        let observed = format!("These tasks depend on each other: {waits}.");
        let question = ask(Kind::CircularDependency, &waits, key, observed, "None of them can start.");
        questions.push(question.advise(format!("Drop `{need}`."), with(key, need, None)));
    }
    questions
}
