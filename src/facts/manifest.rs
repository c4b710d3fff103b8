//! Reads manifests by narrow probes, so that a new version number in one leaves every result standing.

use std::sync::RwLock;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::file::Role;
use super::ir::FileId;
use super::lang::{folder_of, join};
use super::link::{Files, Linker};
use super::program::{Program, Storage};
use super::reads::Aspect;
use crate::digest::Digest;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Probe {
    SaysAny(Vec<String>),
    LinesStarting(String),
    Field(Vec<String>),
}

/// Numbers the probes that have been made.
#[derive(Default)]
pub(super) struct Probes(RwLock<IndexSet<Probe>>);

impl Probes {
    fn number(&self, probe: Probe) -> u32 {
        self.0.write().expect("no holder panics").insert_full(probe).0 as u32
    }

    /// By number.
    pub fn all(&self) -> Vec<Probe> {
        self.0.read().expect("no holder panics").iter().cloned().collect()
    }
}

fn says_any(text: &str, words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| text.contains(word.as_ref()))
}

fn lines_starting<'t>(text: &'t str, start: &str) -> Vec<&'t str> {
    text.lines().filter_map(|line| line.trim_start().strip_prefix(start)).collect()
}

fn field<'j>(json: Option<&'j Json>, names: &[impl AsRef<str>]) -> &'j Json {
    names.iter().fold(json.unwrap_or(&Json::Null), |json, name| &json[name.as_ref()])
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(str::to_owned).collect()
}

impl Program {
    /// Stands for what a probe finds.
    pub(super) fn answer(&self, storage: &dyn Storage, file: FileId, probe: &Probe) -> [u8; 8] {
        match probe {
            Probe::SaysAny(words) => Digest::of(&says_any(self.load_text(storage, file), words)),
            Probe::LinesStarting(start) => Digest::of(&lines_starting(self.load_text(storage, file), start)),
            Probe::Field(names) => Digest::of(&field(self.load_json(storage, file), names).to_string()),
        }
        .short()
    }
}

impl<'p> Linker<'p> {
    fn probe(&mut self, file: FileId, probe: Probe) {
        self.note(file, Aspect::Probe.of(self.program.probes.number(probe)));
    }

    /// Whether one of the manifests has one of the words.
    pub fn says_any(&mut self, manifests: &[FileId], words: &[&str]) -> bool {
        manifests.iter().any(|file| {
            self.probe(*file, Probe::SaysAny(owned(words)));
            says_any(self.program.load_text(self.storage, *file), words)
        })
    }

    /// The rest of each line of a manifest that has this start.
    pub fn lines_starting(&mut self, manifest: FileId, start: &str) -> Vec<&'p str> {
        self.probe(manifest, Probe::LinesStarting(start.into()));
        lines_starting(self.program.load_text(self.storage, manifest), start)
    }

    /// What these names lead to in a JSON manifest, or null.
    pub fn field(&mut self, manifest: FileId, names: &[&str]) -> &'p Json {
        self.probe(manifest, Probe::Field(owned(names)));
        field(self.program.load_json(self.storage, manifest), names)
    }

    /// What the project's files of settings give for `key`, if they agree.
    pub fn setting(&mut self, key: &str) -> Option<&'p str> {
        // Where there are many, they are translations.
        let files = self.files_near(Role::Settings.key(""), |_| Vec::new());
        let lines = files.into_iter().flat_map(|file| self.lines_starting(file, key));
        let mut values = lines.filter_map(|rest| Some(rest.trim_start().strip_prefix(['=', ':'])?.trim()));
        let first = values.next()?;
        values.all(|other| other == first).then_some(first)
    }

    /// The manifest with this name in a folder.
    pub fn manifest_in(&mut self, folder: &str, name: &str) -> Option<FileId> {
        let path = join(folder, name)?;
        self.files_with(Role::Path.key(&path)).into_iter().find(|file| self.path(*file) == path)
    }

    /// The manifests with one of `names` in the nearest folder above `file` that has any.
    pub fn nearest(&mut self, file: FileId, names: &[&str]) -> Files {
        let parent = |path: &&'p str| (!path.is_empty()).then(|| folder_of(path));
        let folders = std::iter::successors(Some(self.path(file)), parent).skip(1);
        let mut found =
            folders.map(|folder| names.iter().filter_map(|it| self.manifest_in(folder, it)).collect());
        found.find(|files: &Files| !files.is_empty()).unwrap_or_default()
    }

    pub fn folder(&self, file: FileId) -> &'p str {
        folder_of(self.path(file))
    }
}
