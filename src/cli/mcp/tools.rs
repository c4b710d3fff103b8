//! What `ousast mcp` offers a coding agent. Each tool is its arguments, whose comments the agent reads.

use camino::{Utf8Path, Utf8PathBuf};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::actions::research::{ACCOUNT, Research, Task};
use crate::actions::scout::REPLY;
use crate::cli::bench::{self, Bench};
use crate::cli::flags::EngineFlags;
use crate::cli::subject::Subject;
use crate::cli::surroundings::here;
use crate::cli::{harness, scout};
use crate::error::{Context, Error, Result};
use crate::report::{Finding, Report};
use crate::scope::is_within;
use crate::source::Repository;
use crate::text::one_line;
use crate::workbench::harness::Harness;
use crate::workbench::scout::Reply;

pub const INSTRUCTIONS: &str = "Security findings, the call graph and a research harness for the folder that this \
    server was started in. Paths are relative to it. Each call sees the files as they are now, and costs only what changed.";

/// A longer list would crowd an agent's context.
const MOST_FINDINGS: usize = 200;

pub const ALL: &[Tool] = &[
    Tool::of::<Scan>("scan", true),
    Tool::of::<Details>("finding", true),
    Tool::of::<Callers>("callers", true),
    Tool::of::<Scout>("scout", true),
    Tool::of::<Init>("harness_init", false),
    Tool::of::<Explore>("harness_explore", false),
    Tool::of::<Verify>("harness_verify", false),
    Tool::of::<Status>("harness_status", true),
    Tool::of::<Conclude>("harness_report", false),
];

pub struct Tool {
    pub name: &'static str,
    pub is_read_only: bool,
    pub call: fn(Value, &Folder) -> Result<String>,
    schema: fn() -> schemars::Schema,
}

trait Call: DeserializeOwned + JsonSchema {
    fn call(self, folder: &Folder) -> Result<String>;
}

impl Tool {
    const fn of<C: Call>(name: &'static str, is_read_only: bool) -> Self {
        let call =
            |arguments, folder: &Folder| C::deserialize(arguments).or_input(|| "bad arguments")?.call(folder);
        Self { name, is_read_only, call, schema: || schemars::schema_for!(C) }
    }

    /// What it does, and the schema of its arguments.
    pub fn describe(&self) -> (String, Map<String, Value>) {
        let mut schema = std::mem::take((self.schema)().ensure_object());
        schema.remove("title");
        schema.entry("properties").or_insert(json!({}));
        let description = schema.remove("description").unwrap_or_default();
        (one_line(description.as_str().unwrap_or_default()), schema)
    }
}

/// All that the tools can reach. Unlike a scan, they do not take in the rest of a repository around it.
pub struct Folder {
    root: Utf8PathBuf,
    engine: EngineFlags,
}

impl Folder {
    pub fn here(engine: EngineFlags) -> Result<Self> {
        Ok(Self { root: here()?, engine })
    }

    fn bench(&self, since: Option<&str>) -> Result<Bench> {
        let repository = Repository::around(&self.root)?.map(Box::new);
        let subject = Subject::Local { root: self.root.clone(), focus: String::new(), repository };
        Bench::of("mcp", &subject, since, &self.engine)
    }

    /// The same error whether or not there is such a path outside, so that nothing is learnt of what is there.
    fn relative(&self, path: &str) -> Result<String> {
        let real = self.root.join(path).canonicalize_utf8().ok();
        let inner = real.as_ref().and_then(|real| real.strip_prefix(&self.root).ok());
        inner
            .map(Utf8Path::to_string)
            .ok_or_else(|| Error::input(format!("`{path}` is outside the served folder, or does not exist")))
    }

    fn report(&self, since: Option<&str>) -> Result<Report> {
        self.bench(since)?.report(json!({}))
    }

    fn ask(&self, question: &str) -> Result<String> {
        let bench = self.bench(None)?;
        let built = bench.survey("scout", scout::target(question, None)?, false)?;
        let reply: Reply = bench::output(&built, "scout")?.read_json(REPLY)?;
        Ok(scout::with_status(&reply, built.exit).to_string())
    }

    fn research(&self, task: Task, words: Vec<String>) -> Result<String> {
        let target = harness::target(&Research { task, words, project: self.root.clone() })?;
        let bench = self.bench(None)?;
        let built = bench.survey(&task.to_string(), target, true)?;
        Ok(String::from_utf8_lossy(&bench::output(&built, &task.to_string())?.read(ACCOUNT)?).into_owned())
    }
}

/// Lists the verified security findings, the gravest first. Ask `finding` for the trace of one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scan {
    /// Only the findings in this file or folder.
    path: Option<String>,
    /// Only those that are new since this git revision, such as HEAD.
    since: Option<String>,
}

impl Call for Scan {
    fn call(self, folder: &Folder) -> Result<String> {
        let focus = folder.relative(self.path.as_deref().unwrap_or("."))?;
        let Report { mut findings, coverage, .. } = folder.report(self.since.as_deref())?;
        findings.retain(|finding| is_within(&finding.place.path, &focus));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let brief = |Finding { id, rule, family, cwe, severity, message, place, function, .. }: &Finding| {
            json!({"id": id, "rule": rule, "family": family, "cwe": cwe, "severity": severity, "message": message,
                "path": place.path, "line": place.line, "function": function})
        };
        let listed: Vec<_> = findings.iter().take(MOST_FINDINGS).map(brief).collect();
        let coverage = json!({"files": coverage.files, "skipped": coverage.skipped.len(), "unfinished": coverage.unfinished});
        Ok(json!({"findings": listed, "total": findings.len(), "coverage": coverage}).to_string())
    }
}

/// Gives one finding whole: its trace from source to sink with the code, each pass's reason, and how to fix it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Details {
    /// As `scan` gives it.
    id: String,
}

impl Call for Details {
    fn call(self, folder: &Folder) -> Result<String> {
        let report = folder.report(None)?;
        let finding =
            report.findings.iter().find(|finding| finding.id == self.id.trim()).ok_or_else(|| {
                Error::input(format!("there is no finding `{}`", self.id))
                    .help("`scan` lists those that there are now")
            })?;
        let mut details = json!(finding);
        details["advice"] = json!(report.rules.get(&finding.rule).map(|rule| &rule.advice));
        Ok(details.to_string())
    }
}

/// Lists where a function or class is defined, the calls of it under any name, and the findings that touch it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Callers {
    /// Such as run_query, Orders.search, shop/db.py::run_query, or a library's subprocess.run.
    name: String,
    /// Follow the callers' callers too.
    #[serde(default)]
    transitive: bool,
}

impl Call for Callers {
    fn call(self, folder: &Folder) -> Result<String> {
        folder.ask(&format!(
            "what {} `{}`",
            if self.transitive { "reaches" } else { "calls" },
            self.name.trim()
        ))
    }
}

/// Answers a question from the call graph and the data flows. It must name a symbol, a file or a kind of weakness.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scout {
    /// Such as "where is Orders defined?" or "what does checkout call?".
    prompt: String,
}

impl Call for Scout {
    fn call(self, folder: &Folder) -> Result<String> {
        folder.ask(&self.prompt)
    }
}

/// Sets up the six Markdown files that keep research across sessions, or adds a mission to those that exist.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Init {
    /// What the research is for. It may end with settings, such as searches=50.
    mission: Option<String>,
}

impl Call for Init {
    fn call(self, folder: &Folder) -> Result<String> {
        harness::init(&folder.root, self.mission.as_slice())
    }
}

/// Searches and inspects within the harness's budget, and records the claims with their evidence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Explore {
    /// By default, the first question or mission that is open.
    question: Option<String>,
}

impl Call for Explore {
    fn call(self, folder: &Folder) -> Result<String> {
        folder.research(Task::Explore, self.question.into_iter().collect())
    }
}

/// Checks the harness's claims again at their source, and notices evidence that has moved or gone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Verify {}

impl Call for Verify {
    fn call(self, folder: &Folder) -> Result<String> {
        folder.research(Task::Verify, Vec::new())
    }
}

/// Shows the harness's mission, budgets, claims and next step, within its context cap.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {}

impl Call for Status {
    fn call(self, folder: &Folder) -> Result<String> {
        Harness::open(&folder.root, &[])?.status()
    }
}

/// Writes the harness's conclusions to its report.md, and gives them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Conclude {}

impl Call for Conclude {
    fn call(self, folder: &Folder) -> Result<String> {
        Harness::open(&folder.root, &[])?.report()
    }
}
