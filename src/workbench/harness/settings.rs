//! The harness's settings, from the weakest level to the strongest, and the folder that they lead to.

use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde_yaml::Value;

use super::files::read_within;
use crate::error::{Context, Error, Result, likely};
use crate::input;
use crate::source::{Repository, decode};

const FILE: &str = ".specify/extensions/harness/harness-config.yml";
const PREFIX: &str = "SPECKIT_HARNESS_";

/// Each key under its section, with its default.
const KEYS: [(&str, &str); 14] = [
    ("budget.searches", "30"),
    ("budget.inspections", "40"),
    ("budget.verifications", "20"),
    ("budget.context_tokens", "4000"),
    ("curation.max_curated", "25"),
    ("curation.evict_policy", "lowest-importance-first"),
    ("curation.importance_levels", "critical,high,medium,low"),
    ("stop_conditions.marginal_gain_window", "3"),
    ("stop_conditions.require_critical_verified", "true"),
    ("rendering.candidates_slice", "10"),
    ("rendering.curated_slice", "15"),
    ("rendering.observations_slice", "8"),
    ("state.directory", "harness"),
    ("state.fallback_directory", ".specify/harness/global"),
];

/// A value for each key, which has been checked.
#[derive(Clone)]
pub struct Settings([String; KEYS.len()]);

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
pub enum Eviction {
    #[strum(serialize = "lowest-importance-first")]
    LeastImportant,
    #[strum(serialize = "oldest-first")]
    Oldest,
}

/// What follows a command: `key=value` settings, and the other words.
#[derive(Default)]
pub struct Words {
    pub settings: Vec<(String, String)>,
    pub text: String,
}

impl Words {
    pub fn of(arguments: &[String]) -> Self {
        // A misspelt limit is taken for one, so that it is refused and does not end up in the mission.
        let is_setting = |(key, value): &(&str, &str)| {
            index(key).is_some() || value.parse::<usize>().is_ok() && slip(key).is_some()
        };
        let mut words = Self::default();
        for argument in arguments {
            // A folder's name may hold a space.
            let is_whole =
                argument.split_once('=').is_some_and(|(key, _)| is_place(key) && !key.contains(' '));
            for word in
                argument.split(|c: char| !is_whole && c.is_whitespace()).filter(|word| !word.is_empty())
            {
                match word.split_once('=').filter(is_setting) {
                    Some((key, value)) => words.settings.push((key.to_owned(), value.to_owned())),
                    None => words.text.extend([if words.text.is_empty() { "" } else { " " }, word]),
                }
            }
        }
        words
    }
}

/// Whether a setting says where the harness is.
pub fn is_place(key: &str) -> bool {
    key.ends_with("directory")
}

fn short(key: &str) -> &str {
    key.split_once('.').map_or(key, |(_, name)| name)
}

/// A key may be written with or without its section, which a variable joins on with `_`.
fn index(written: &str) -> Option<usize> {
    let written = written.to_lowercase().replace(['.', '-'], "_");
    KEYS.iter().position(|(key, _)| written == key.replace('.', "_") || written == short(key))
}

fn slip(written: &str) -> Option<&'static str> {
    likely(&written.to_lowercase(), KEYS.iter().flat_map(|(key, _)| [*key, short(key)]))
}

impl Settings {
    pub fn load(project: &Utf8Path, arguments: &[(String, String)]) -> Result<Self> {
        let mut settings = Self(KEYS.map(|(_, default)| default.to_owned()));
        if let Some(bytes) = read_within(project, &project.join(FILE))? {
            settings.read(&decode(&bytes)).map_err(|error| error.context(FILE))?;
        }
        for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            if let Some(key) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)) {
                settings.set(key, &value.to_string_lossy()).map_err(|error| error.context(name.display()))?;
            }
        }
        arguments.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        Ok(settings)
    }

    fn read(&mut self, yaml: &str) -> Result<()> {
        type Section = Option<serde_yaml::Mapping>;
        let sections: Section = input::yaml(yaml).map_err(Error::input)?;
        for (section, keys) in sections.unwrap_or_default() {
            let section = scalar(&section);
            let keys =
                serde_yaml::from_value::<Section>(keys).or_input(|| format!("`{section}` is no section"))?;
            for (key, value) in keys.iter().flatten().filter(|(_, value)| !value.is_null()) {
                self.set(&format!("{section}.{}", scalar(key)), &scalar(value))?;
            }
        }
        Ok(())
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let Some(index) = index(key) else {
            let known = format!("the settings are {}", KEYS.map(|(key, _)| key).join(", "));
            return Err(Error::input(format!("unknown setting `{key}`")).help(known).suggest(slip(key)));
        };
        let ((key, default), value) = (KEYS[index], value.trim());
        let lower = value.to_lowercase();
        let is_from = |least: usize| value.parse().is_ok_and(|number: usize| number >= least);
        let (is_valid, expected) = match short(key) {
            "directory" | "fallback_directory" => (!value.is_empty(), "a folder"),
            "evict_policy" => (lower.parse::<Eviction>().is_ok(), "lowest-importance-first or oldest-first"),
            "importance_levels" => (lower == default, "critical, high, medium and low"),
            "require_critical_verified" => (lower.parse::<bool>().is_ok(), "true or false"),
            "context_tokens" | "max_curated" | "marginal_gain_window" => {
                (is_from(1), "a whole number from 1")
            }
            _ => (is_from(0), "a whole number"),
        };
        if !is_valid {
            return Err(Error::input(format!("`{key}` must be {expected}, and not `{value}`")));
        }
        self.0[index] = if key.starts_with("state.") { value.to_owned() } else { lower };
        Ok(())
    }

    pub fn get<T: std::str::FromStr>(&self, key: &str) -> T {
        index(key).and_then(|index| self.0[index].parse().ok()).expect("a setting is checked when it is set")
    }

    /// Under the current branch's feature, else under the feature that changed last, else the fallback.
    pub fn folder(&self, project: &Utf8Path) -> Result<Utf8PathBuf> {
        let specs = project.join("specs");
        let branch = Repository::around(project)?.and_then(|repository| repository.branch());
        let latest = || {
            let features =
                specs.read_dir_utf8().ok()?.flatten().filter(|it| !it.file_name().starts_with('.'));
            let features = features.map(|it| it.into_path()).filter(|path| path.is_dir());
            features.map(|path| (last_change(&path), path)).max().map(|(_, path)| path)
        };
        Ok(match branch.map(|branch| specs.join(branch)).filter(|path| path.is_dir()).or_else(latest) {
            Some(feature) => feature.join(self.get::<String>("directory")),
            None => project.join(self.get::<String>("fallback_directory")),
        })
    }
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Sequence(items) => itertools::join(items.iter().map(scalar), ","),
        _ => serde_yaml::to_string(value).unwrap_or_default(),
    }
}

/// Editing a file leaves its folder's own time as it was.
fn last_change(folder: &Utf8Path) -> Option<SystemTime> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}
