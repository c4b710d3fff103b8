//! Research that survives a restart. Six Markdown files are its whole state, and people may edit them at any time.

mod consult;
mod explore;
mod notes;
mod page;
mod render;
mod settings;
mod verify;

use std::fs::{self, File};
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::explore::Exploration;
use self::notes::{FILES, Notes};
use self::page::Page;
use self::settings::Settings;
pub use self::settings::Words;
use super::markdown::MARK;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::facts::MAX_SIZE;
use crate::text::{decode_strictly, shell_word};

/// Holds all of one change while its files are replaced, so that whoever comes after a kill can finish it.
const PENDING: &str = ".pending";

const REPORT: &str = "report.md";

/// The largest file that is read, in bytes.
const LARGEST: u64 = 8 * MAX_SIZE as u64;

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

#[derive(Serialize, Deserialize)]
struct Replacement {
    /// Its place in [`FILES`].
    file: usize,
    old: Option<Digest>,
    new: String,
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
        let places = arguments.iter().filter(|(key, _)| key.ends_with("directory"));
        let quoted = |(key, value): &(String, String)| format!(" {key}={}", shell_word(value));
        Ok(Self { project: project.to_owned(), folder, settings, way_back: places.map(quoted).collect() })
    }

    /// As [`Self::find`], for a command that needs the harness to exist, and takes its limits from there.
    pub fn open(project: &Utf8Path, arguments: &[(String, String)]) -> Result<Self> {
        let harness = Self::find(project, arguments)?;
        if let Some((key, _)) = arguments.iter().find(|(key, _)| !key.ends_with("directory")) {
            return Err(Error::input(format!("only `init` takes `{key}`")).help(format!(
                "change it in {}/{}",
                harness.name(),
                FILES[0]
            )));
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

    fn notes(&self) -> Result<Notes> {
        self.update(|notes| Ok(notes.clone()))
    }

    /// Reads the files as they are now, and writes what `work` changed in them: all of it, or none.
    fn update<T>(&self, work: impl FnOnce(&mut Notes) -> Result<T>) -> Result<T> {
        self.change(false, work)
    }

    fn change<T>(&self, creates: bool, work: impl FnOnce(&mut Notes) -> Result<T>) -> Result<T> {
        let failure = || format!("cannot write to {}", self.folder);
        let _lock =
            File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder)).or_failed(failure)?;
        if let Some(pending) = self.read(PENDING)? {
            self.replace(serde_json::from_str(&pending).unwrap_or_default())?;
        }
        let texts: Vec<_> = FILES.iter().map(|name| self.read(name)).collect::<Result<_>>()?;
        let pages = std::array::from_fn(|file| texts[file].as_deref().map(Page::new));
        let mut notes =
            Notes::new(pages, &self.settings).map_err(|error| error.context(self.name().join(FILES[0])))?;
        let before = notes.clone();
        let result = work(&mut notes)?;
        let mut changes = Vec::new();
        for (file, (then, now)) in before.pages().into_iter().zip(notes.pages()).enumerate() {
            let old = texts[file].as_ref().map(Digest::of);
            changes.extend((then != now || creates && old.is_none()).then(|| Replacement {
                file,
                old,
                new: now.text(),
            }));
        }
        if !changes.is_empty() {
            self.write(PENDING, &serde_json::to_string(&changes).expect("it is plain data"))
                .or_failed(failure)?;
            self.replace(changes)?;
        }
        Ok(result)
    }

    /// A file that someone has changed meanwhile is left as they saved it.
    fn replace(&self, changes: Vec<Replacement>) -> Result<()> {
        let failure = || format!("cannot write to {}", self.folder);
        for (name, change) in changes.iter().filter_map(|change| Some((FILES.get(change.file)?, change))) {
            if self.read(name)?.as_ref().map(Digest::of) == change.old {
                self.write(name, &change.new).or_failed(failure)?;
            }
        }
        fs::remove_file(self.folder.join(PENDING)).or_failed(failure)
    }

    /// Text that cannot be decoded could not be written back as it was.
    fn read(&self, name: &str) -> Result<Option<String>> {
        let Some(bytes) = read_within(&self.project, &self.folder.join(name))? else { return Ok(None) };
        let text = decode_strictly(&bytes).map_err(|line| {
            Error::input(format!("{}/{name}:{line} is not UTF-8", self.name())).help("save the file as UTF-8")
        })?;
        let mark = if bytes.starts_with(MARK.as_bytes()) { MARK } else { "" };
        Ok(Some(format!("{mark}{text}")))
    }

    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let (draft, path) = (self.folder.join(".draft"), self.folder.join(name));
        _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(text.as_bytes())?;
        path.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        fs::rename(draft, path)
    }
}

/// A file's bytes, or nothing if there is no such file. No link or `..` may lead out of `root`.
fn read_within(root: &Utf8Path, path: &Utf8Path) -> Result<Option<Vec<u8>>> {
    let Some(real) = path.canonicalize_utf8().ok().filter(|real| real.is_file()) else { return Ok(None) };
    if !real.starts_with(root) {
        return Err(Error::input(format!("{path} leads out of the project")));
    } else if real.metadata().is_ok_and(|file| file.len() > LARGEST) {
        return Err(Error::input(format!("{path} is larger than {} MiB", LARGEST >> 20)));
    }
    fs::read(real).map(Some).or_input(|| format!("cannot read {path}"))
}
