//! `ousast harness`: research whose state is six Markdown files.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Value, json};

use super::agents::ModelChoice;
use super::bench::{self, Bench};
use super::flags::EngineFlags;
use super::output::print;
use super::subject::project_here;
use super::surroundings::{here, is_crowded};
use crate::actions::research::{ACCOUNT, Research, Task};
use crate::error::{Error, Exit, Result};
use crate::workbench::harness::{Harness, Words};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set up the six files, or add a mission to those that exist
    Init {
        /// The mission, and settings such as searches=50
        #[arg(value_name = "MISSION|KEY=VALUE")]
        words: Vec<String>,
    },
    /// Search and inspect within the budget
    Explore {
        /// [default: the first question or mission that is open]
        #[arg(value_name = "QUESTION")]
        words: Vec<String>,
        #[command(flatten)]
        model: ModelChoice,
        #[command(flatten)]
        engine: EngineFlags,
    },
    /// Check the claims again at their source
    Verify {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        engine: EngineFlags,
    },
    /// Show the state, within the context cap
    Status(Place),
    /// Write the conclusions to report.md, and print them
    Report(Place),
}

#[derive(clap::Args)]
pub struct Place {
    /// The `state` settings, if `init` was given them
    #[arg(value_name = "KEY=VALUE")]
    words: Vec<String>,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let project = project()?;
        let text = match self {
            Self::Init { words } => init(&project, &words)?,
            Self::Status(place) => place.open(&project)?.status()?,
            Self::Report(place) => place.open(&project)?.report()?,
            Self::Explore { words, model, engine } => {
                return work(&Research { task: Task::Explore, words, project }, &model, &engine);
            }
            Self::Verify { place, engine } => {
                place.open(&project)?;
                return work(
                    &Research { task: Task::Verify, words: place.words, project },
                    &ModelChoice::default(),
                    &engine,
                );
            }
        };
        print(|out| out.write_all(text.as_bytes())).map(|()| Exit::Done)
    }
}

impl Place {
    fn open(&self, project: &Utf8Path) -> Result<Harness> {
        match Words::of(&self.words) {
            Words { settings, text } if text.is_empty() => Harness::open(project, &settings),
            Words { text, .. } => Err(Error::input(format!("`{text}` is no setting"))),
        }
    }
}

/// The nearest folder that spec-kit has set up, else the repository, else the current folder.
fn project() -> Result<Utf8PathBuf> {
    let here = here()?;
    let above = here.ancestors().take_while(|folder| !is_crowded(folder));
    let mut above = above.take_while_inclusive(|folder| !folder.join(".git").exists());
    match above.find(|folder| folder.join(".specify").is_dir()) {
        Some(folder) => Ok(folder.to_owned()),
        None => project_here(),
    }
}

pub fn init(project: &Utf8Path, words: &[String]) -> Result<String> {
    let words = Words::of(words);
    Harness::find(project, &words.settings)?.init(&words)
}

fn work(research: &Research, model: &ModelChoice, engine: &EngineFlags) -> Result<Exit> {
    let target = target(research)?;
    let mut bench = Bench::open("harness", research.project.as_str(), engine)?;
    let (name, target) = (research.task.to_string(), model.equip(&mut bench, target)?);
    let built = bench.survey(&name, target, true)?;
    if let Ok(output) = bench::output(&built, &name) {
        let account = output.read(ACCOUNT)?;
        print(|out| out.write_all(&account))?;
    }
    Ok(built.exit)
}

/// A harness that is missing or damaged is said to be so before anything is analysed.
pub fn target(research: &Research) -> Result<Value> {
    Harness::open(&research.project, &Words::of(&research.words).settings)?.status()?;
    Ok(json!({"uses": "research", "cache": false, "with": research}))
}
