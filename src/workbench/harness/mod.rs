//! Research that survives a restart. Six Markdown files are its whole state, and people may edit them at any time.

mod blank;
mod claims;
mod consult;
mod explore;
mod files;
mod notes;
mod page;
mod render;
mod settings;
mod verify;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::explore::Exploration;
use self::notes::FILES;
pub use self::settings::Words;
use self::settings::{Settings, is_place};
use crate::error::{Context, Error, Result};
use crate::text::shell_word;

const REPORT: &str = "report.md";

pub struct Harness {
    project: Utf8PathBuf,
    folder: Utf8PathBuf,
    settings: Settings,
    /// The `key=value` arguments that a further command needs to find the same folder.
    way_back: String,
}

/// What a piece of research has to say, and the budget that cut it short, if one did.
pub struct Account {
    pub text: String,
    pub short_of: Option<String>,
}

impl Harness {
    /// `project` is canonical. The harness may not exist yet.
    pub fn find(project: &Utf8Path, arguments: &[(String, String)]) -> Result<Self> {
        let settings = Settings::load(project, arguments)?;
        let folder: Utf8PathBuf = settings.folder(project)?.components().collect();
        let real = folder.ancestors().find_map(|above| above.canonicalize_utf8().ok());
        if folder.iter().any(|part| part == "..") || !real.is_some_and(|real| real.starts_with(project)) {
            return Err(Error::input(format!("the harness's folder {folder} lies outside the project"))
                .help(
                    "correct `state.directory` or `state.fallback_directory`, or replace the link on its way",
                ));
        }
        let places = arguments.iter().filter(|(key, _)| is_place(key));
        let quoted = |(key, value): &(String, String)| format!(" {key}={}", shell_word(value));
        Ok(Self { project: project.to_owned(), folder, settings, way_back: places.map(quoted).collect() })
    }

    /// As [`Self::find`], for a command that needs the harness to exist, and takes its limits from there.
    pub fn open(project: &Utf8Path, arguments: &[(String, String)]) -> Result<Self> {
        let harness = Self::find(project, arguments)?;
        if let Some((key, _)) = arguments.iter().find(|(key, _)| !is_place(key)) {
            let budget = harness.name().join(FILES[0]);
            return Err(
                Error::input(format!("only `init` takes `{key}`")).help(format!("change it in {budget}"))
            );
        } else if !harness.exists() {
            return Err(Error::input(format!("there is no harness in {}", harness.name()))
                .help("start one with `ousast harness init MISSION`"));
        }
        Ok(harness)
    }

    fn exists(&self) -> bool {
        self.folder.join(FILES[0]).exists()
    }

    fn name(&self) -> &Utf8Path {
        self.folder.strip_prefix(&self.project).unwrap_or(&self.folder)
    }

    /// Sets up the files that are missing, or if the harness exists, only adds the mission.
    pub fn init(&self, words: &Words) -> Result<String> {
        fs::create_dir_all(&self.folder).or_input(|| format!("cannot make {}", self.folder))?;
        let existed = self.exists();
        let is_new = self.change(!existed, |notes| Ok(notes.add_mission(&words.text)))?;
        if !existed {
            return render::created(self, &self.notes()?);
        }
        let added =
            if is_new { "The mission is added, and nothing else is changed" } else { "Nothing is changed" };
        let limits = if words.settings.is_empty() { "" } else { "; its limits are those in budget.md" };
        Ok(format!("The harness exists. {added}{limits}.\n\n{}", self.status()?))
    }

    pub fn status(&self) -> Result<String> {
        render::status(self, &self.notes()?)
    }

    /// Writes the conclusions, and gives them.
    pub fn report(&self) -> Result<String> {
        let (report, path) = (render::report(&self.notes()?)?, self.folder.join(REPORT));
        let old = self.read(REPORT)?.unwrap_or_default();
        self.write(REPORT, &render::merged(&old, &report)).or_failed(|| format!("cannot write {path}"))?;
        Ok(format!("{report}\nWritten to {}/{REPORT}.\n", self.name()))
    }
}
