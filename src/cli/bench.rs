//! Runs a bundled graph on one folder. Its outputs and state live in the cache, so nothing is written beside the code.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::build::EngineFlags;
use super::models::ModelFlags;
use super::scan::subject::Subject;
use crate::case::Case;
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Built, Output, State};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{self, Source};
use crate::model::Models;
use crate::settings::Analysis;
use crate::workbench::agent::Agent;

const FOLDER: &str = "scans";

/// One command's place to work on one repository. Others of the same name wait until it is dropped.
pub struct Bench {
    pub case: Case,
    pub analysis: Analysis,
    /// None, unless the user named some.
    pub models: Models,
    name: String,
    engine: EngineFlags,
    state: Utf8PathBuf,
    _lock: fs::File,
}

impl Bench {
    /// For the project around `path` as it is now, under its own settings.
    pub fn open(name: &str, path: &str, engine: &EngineFlags) -> Result<Self> {
        Self::of(name, &Subject::locate(path)?, None, engine)
    }

    pub fn of(name: &str, subject: &Subject, since: Option<&str>, engine: &EngineFlags) -> Result<Self> {
        let analysis = subject.settings_file().map(|file| graph::load_analysis(&file)).transpose()?;
        Self::new(name, subject.case(None, since)?, analysis.unwrap_or_default(), engine)
    }

    pub fn new(name: &str, case: Case, analysis: Analysis, engine: &EngineFlags) -> Result<Self> {
        let state = state_root(&engine.cache.dir()?, &case.repo, name);
        // With one id, each command restores what another has built.
        let case = Case { id: "scan".into(), ..case };
        Ok(Self {
            _lock: lock(&state, name)?,
            case,
            analysis,
            models: Models::default(),
            name: name.into(),
            engine: engine.clone(),
            state,
        })
    }

    /// The top of all that is analysed.
    pub fn root(&self) -> &Utf8Path {
        self.case.repo.as_ref()
    }

    /// Builds `goal` in the built-in loop, with `targets` added. A failure is shown, and is no `Err`.
    pub fn build(&self, mut targets: Value, goal: &str) -> Result<Built> {
        if targets.get("report").is_none() {
            targets["report"] =
                json!({"uses": "report", "each": "cases", "needs": ["final"], "with": {"formats": []}});
        }
        let Models { entries, budget } = &self.models;
        let graph = json!({"version": 1, "include": ["builtin:loop"], "models": entries, "budget": budget, "targets": targets});
        let source = Source::bundled(
            &self.name,
            &graph,
            self.state.clone(),
            vec![self.case.clone()],
            self.analysis.clone(),
        );
        let mut built = self.engine.build(source, &[goal.to_owned()], false)?;
        // Which unreadable files leave the work unfinished is for a report to say: only those it is about.
        let is_unfinished = |node: &_| built.state(*node) == State::Unfinished;
        if built.exit == Exit::Unfinished
            && built.nodes().filter(is_unfinished).all(|node| built.graph.target(node) == "facts")
        {
            built.exit = Exit::Done;
        }
        Ok(built)
    }

    /// Builds one target that [surveys](crate::actions::codebase::survey) the code.
    pub fn survey(&self, name: &str, mut target: Value, allow_empty: bool) -> Result<Built> {
        (target["each"], target["needs"]) = ("cases".into(), json!(["report"]));
        let with = json!({"formats": [], "allow_empty": allow_empty});
        let report = json!({"uses": "report", "each": "cases", "needs": ["final"], "with": with});
        self.build(json!({name: target, "report": report}), name)
    }
}

/// A target's output, or why it has none. That has been shown on standard error already.
pub fn output<'b>(built: &'b Built, target: &str) -> Result<&'b Output> {
    built.outputs.iter().find(|output| output.target == target).ok_or_else(|| {
        let worst = built.nodes().map(|node| built.row(node)).max_by_key(|row| row.state);
        Error::failed(worst.and_then(|row| row.reason).unwrap_or_default())
    })
}

/// The root for a command's bundled graph, which must have the same `name` for `ousast status` to find it.
pub fn state_root(cache: &Utf8Path, repository: &str, name: &str) -> Utf8PathBuf {
    cache.join(format!("{FOLDER}/{:.24}-{name}", Digest::of(&(repository, Code::ALL))))
}

/// The bundled graphs that have run on the project around the current folder, as far as their records need.
pub fn recorded(cache: &Utf8Path) -> Result<Vec<Source>> {
    let prefix = state_root(cache, &Subject::locate(".")?.case(None, None)?.repo, "");
    let named = |root: Utf8PathBuf| Some((root.as_str().strip_prefix(prefix.as_str())?.to_owned(), root));
    let roots = cache.join(FOLDER).read_dir_utf8().into_iter().flatten().flatten();
    // `improve` alone leaves its outputs here, since they are for people to adopt.
    let all = roots.filter_map(|root| named(root.into_path())).chain([("improve".into(), ".".into())]);
    let source = |(name, root): (String, _)| {
        Source::bundled(&name, &Value::Null, root, Vec::new(), Analysis::default())
    };
    Ok(all.map(source).collect())
}

/// Keeps another run from replacing the outputs before they have been read.
fn lock(root: &Utf8Path, name: &str) -> Result<fs::File> {
    let file = fs::create_dir_all(root).and_then(|()| fs::File::create(root.join("scan.lock")));
    let wait = |file: fs::File| {
        if file.try_lock().is_err() {
            super::tell(format_args!("note: waiting for another {name} of this repository\n"));
            file.lock()?;
        }
        Ok(file)
    };
    file.and_then(wait)
        .or_input(|| format!("cannot write to the cache at {root}"))
        .map_err(|error| error.help("set OUSAST_CACHE or --cache-dir to a folder that you can write to"))
}

/// The flags of every command that may dispatch to an agent.
#[derive(Clone, Default, clap::Args)]
pub struct AgentFlags {
    /// A shell command that reads a prompt on standard input and prints a JSON reply
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// How long the agent has for each dispatch [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
}

impl AgentFlags {
    pub fn agent(&self) -> Option<Agent> {
        self.agent.clone().map(Agent::Command)
    }

    /// Adds to a target the keys that a dispatch needs. It then runs every time.
    pub fn equip(&self, mut target: Value) -> Value {
        target["cache"] = false.into();
        target["timeout"] = self.timeout.as_deref().unwrap_or("30m").into();
        target
    }
}

/// The flags of every command that may ask a model in an agent's place.
#[derive(Clone, Default, clap::Args)]
pub struct ModelChoice {
    /// Ask one of the `models` of this graph file, and take its `analysis`
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
}

impl ModelChoice {
    pub fn agent(&self) -> Option<Agent> {
        self.config.as_ref().map(|_| Agent::Model)
    }

    /// Gives a target the model and its budget, if there is one.
    pub fn equip(&self, bench: &mut Bench, mut target: Value) -> Result<Value> {
        let Some(config) = &self.config else { return Ok(target) };
        let chosen = self.flags.choose(Some(config))?;
        let asking = self.flags.pick(&chosen)?;
        (target["model"], target["budget"]) = (json!(asking.model), json!(asking.budget));
        bench.analysis = Analysis { include_all: bench.analysis.include_all, ..graph::load_config(config)? };
        bench.models = chosen.models;
        Ok(target)
    }
}
