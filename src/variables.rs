//! Settings and keys that never go in a graph.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::error::Result;
use crate::input;

const LARGEST_FILE: u64 = 1 << 20;

/// The environment, over a `.env`.
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    pub fn load(folder: &Utf8Path) -> Result<Self> {
        Self::from_file(&folder.join(".env"))
    }

    pub fn from_file(path: &Utf8Path) -> Result<Self> {
        if !path.is_file() {
            return Ok(Self(BTreeMap::new()));
        }
        let bytes = input::read(path, LARGEST_FILE, "keep only settings and keys in it")?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // The file often serves the project's own programs too, whose syntax is no concern of ours.
        Ok(Self(dotenvy::from_read_iter(text.replace('\r', "\n").as_bytes()).flatten().collect()))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().into_iter().chain(self.0.get(name).cloned()).find(|value| !value.is_empty())
    }

    /// A variable that belongs with another, and so is taken only from where that one is.
    pub fn beside(&self, other: &str, name: &str) -> Option<String> {
        match std::env::var(other) {
            Ok(value) if !value.is_empty() => std::env::var(name).ok(),
            _ => self.0.get(name).cloned(),
        }
        .filter(|value| !value.is_empty())
    }
}
