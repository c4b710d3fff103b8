//! Runs a bundled graph on one folder. Its outputs and state live in the cache, so nothing is written beside the code.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::flags::EngineFlags;
use super::output::note;
use super::subject::{Subject, project_here};
use crate::actions::report;
use crate::case::Case;
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Built, Output, State};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{self, Source};
use crate::model::Models;
use crate::report::Report;
use crate::settings::Analysis;

const FOLDER: &str = "scans";

/// One command's place to work on one repository. Others of the same name wait until it is dropped.
pub struct Bench {
    pub case: Case,
    pub analysis: Analysis,
    /// None, unless the user named some.
    pub models: Models,
    name: String,
    engine: EngineFlags,
    /// The root of its graph, in the cache.
    pub state: Utf8PathBuf,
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

    /// Builds `goal` in the built-in loop, with `targets` added. A failure is shown, and is no `Err`.
    pub fn build(&self, mut targets: Value, goal: &str) -> Result<Built> {
        if targets.get("report").is_none() {
            targets["report"] = report_target("final", json!({}));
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

    /// As [`Self::build`], for a command that cannot go on without the output of `goal`.
    pub fn output(&self, targets: Value, goal: &str) -> Result<Output> {
        output(&self.build(targets, goal)?, goal).cloned()
    }

    /// The findings, with these parameters of `uses: report`.
    pub fn report(&self, with: Value) -> Result<Report> {
        report::read(&self.output(json!({"report": report_target("final", with)}), "report")?)
    }

    /// Builds one target that [surveys](crate::actions::codebase::survey) the code.
    pub fn survey(&self, name: &str, mut target: Value, allow_empty: bool) -> Result<Built> {
        (target["each"], target["needs"]) = ("cases".into(), json!(["report"]));
        let report = report_target("final", json!({"allow_empty": allow_empty}));
        self.build(json!({name: target, "report": report}), name)
    }
}

/// A report on what `judge` says, which writes nothing but its JSON.
pub fn report_target(judge: &str, mut with: Value) -> Value {
    with["formats"] = json!([]);
    json!({"uses": "report", "each": "cases", "needs": [judge], "with": with})
}

/// A target's output, or why it has none. That has been shown on standard error already.
pub fn output<'b>(built: &'b Built, target: &str) -> Result<&'b Output> {
    built.outputs.iter().find(|output| output.target == target).ok_or_else(|| {
        let worst = built.nodes().map(|node| built.row(node)).max_by_key(|row| row.state);
        Error::new(built.exit.max(Exit::Unfinished), worst.and_then(|row| row.reason).unwrap_or_default())
    })
}

/// The root for a command's bundled graph, which must have the same `name` for `ousast status` to find it.
fn state_root(cache: &Utf8Path, repository: &str, name: &str) -> Utf8PathBuf {
    cache.join(format!("{FOLDER}/{:.24}-{name}", Digest::of(&(repository, Code::ALL))))
}

/// The bundled graphs that have run on the project around the current folder, as far as their records need.
pub fn recorded(cache: &Utf8Path) -> Result<Vec<Source>> {
    let prefix = state_root(cache, project_here()?.as_str(), "");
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
            note(format_args!("waiting for another {name} of this repository"));
            file.lock()?;
        }
        Ok(file)
    };
    file.and_then(wait)
        .or_input(|| format!("cannot write to the cache at {root}"))
        .map_err(|error| error.help("set OUSAST_CACHE or --cache-dir to a folder that you can write to"))
}
