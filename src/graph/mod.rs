//! From YAML to a checked, expanded graph. It does not know what any action does.

use camino::{Utf8Path, Utf8PathBuf};

use crate::case::Case;
use crate::error::{Error, Result};
use crate::settings::Analysis;

/// Where a graph comes from.
pub enum Source {
    File(Utf8PathBuf),
    /// A graph that a command put together.
    Bundled {
        /// Stands for the file's stem, in the paths of outputs.
        name: String,
        /// YAML or JSON, which may `include: [builtin:loop]` and override its targets.
        text: String,
        /// The absolute folder that takes the outputs and the state. It is made if it is missing.
        root: Utf8PathBuf,
        cases: Vec<Case>,
        analysis: Analysis,
    },
}

/// What a graph says besides its targets.
#[derive(Clone, Debug, Default)]
pub struct Project {
    /// The graph file's stem.
    pub name: String,
    /// The absolute folder of the graph file, where a `.env` may be.
    pub folder: Utf8PathBuf,
    /// Absolute.
    pub root: Utf8PathBuf,
    pub cases: Vec<Case>,
    pub analysis: Analysis,
    /// The `memory` key, as written.
    pub memory: Option<String>,
}

impl Project {
    /// Reads a graph file without expanding its targets.
    pub fn load(file: &Utf8Path) -> Result<Self> {
        Err(Error::failed(format!("cannot load {file} yet")))
    }
}

/// Reads a cases file. Its folders are relative to the file.
pub fn load_cases(file: &Utf8Path) -> Result<Vec<Case>> {
    Err(Error::failed(format!("cannot load {file} yet")))
}

/// Reads the `analysis` key of a graph file, and nothing else. Its paths are relative to the file.
pub fn load_analysis(file: &Utf8Path) -> Result<Analysis> {
    Err(Error::failed(format!("cannot load {file} yet")))
}
