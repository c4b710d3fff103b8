//! Works out, from the path that the user typed, what to analyse and which part of it to report on.

use camino::{Utf8Path, Utf8PathBuf};

use super::surroundings::{DEFAULT_FILE, is_crowded};
use crate::case::Case;
use crate::error::{Context, Result};
use crate::language::is_manifest;
use crate::source::{self, Repository, is_url};

pub enum Subject {
    Url(String),
    Local {
        /// All that is analysed: a repository, a project's folder, or a file that stands alone.
        root: Utf8PathBuf,
        /// What is reported on, relative to the root.
        focus: String,
        repository: Option<Box<Repository>>,
    },
}

/// The top of the project around the current folder.
pub fn project_here() -> Result<Utf8PathBuf> {
    Ok(Subject::locate(".")?.case(None, None)?.repo.into())
}

impl Subject {
    pub fn locate(typed: &str) -> Result<Self> {
        let path = Utf8Path::new(typed);
        if is_url(typed) && !path.exists() {
            return Ok(Self::Url(typed.to_owned()));
        }
        let path = path
            .canonicalize_utf8()
            .or_input(|| format!("cannot scan `{typed}`"))
            .map_err(|error| error.help("name a folder or file that exists, or a git URL"))?;
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };

        // What git ignores, as a dependency or a download, is a project of its own.
        let name = path.strip_prefix(folder).map_or("", Utf8Path::as_str);
        let repository = Repository::around(folder)?.filter(|repository| {
            (repository.root() == path || !is_crowded(repository.root())) && !repository.disowns(name)
        });
        let root = match &repository {
            Some(repository) => repository.root(),
            None if path.is_dir() => &path,
            None => project_around(folder).unwrap_or(&path),
        };
        let focus = if root.is_dir() { path.strip_prefix(root).map_or("", Utf8Path::as_str) } else { name };
        Ok(Self::Local {
            root: root.to_owned(),
            focus: focus.to_owned(),
            repository: repository.map(Box::new),
        })
    }

    /// The graph file whose `analysis` applies. A repository at a URL is never asked, and no link is followed.
    pub fn settings_file(&self) -> Option<Utf8PathBuf> {
        let Self::Local { root, .. } = self else { return None };
        Some(root.join(DEFAULT_FILE)).filter(|file| file.is_file() && !file.is_symlink())
    }

    pub fn case(&self, pin: Option<&str>, since: Option<&str>) -> Result<Case> {
        let case = Case { pin: pin.map(str::to_owned), since: since.map(str::to_owned), ..Case::default() };
        let (root, focus, repository) = match self {
            Self::Url(url) => return Ok(Case { repo: url.clone(), ..case }),
            Self::Local { root, focus, repository } => (root, focus, repository),
        };
        let since = match (repository, pin.or(since)) {
            (None, Some(revision)) => {
                return Err(source::Error::NoRepository {
                    path: root.clone(),
                    revision: revision.to_owned(),
                }
                .into());
            }
            // Before the first commit, as in a hook, everything is new.
            (Some(repository), _) if since == Some("HEAD") && repository.is_unborn() => None,
            (Some(repository), _) => {
                since.map(|since| repository.merge_base(since, pin.unwrap_or("HEAD"))).transpose()?
            }
            (None, None) => None,
        };
        Ok(Case {
            repo: root.to_string(),
            path: Some(focus.clone()).filter(|focus| !focus.is_empty()),
            since,
            ..case
        })
    }
}

/// The project that holds a file's folder, outside git: by its manifest, else where the user is, else that folder.
fn project_around(folder: &Utf8Path) -> Option<&Utf8Path> {
    let is_marker =
        |name: &str| is_manifest(name) || matches!(name, DEFAULT_FILE | "requirements.txt" | "Gemfile");
    let has_marker = |folder: &&Utf8Path| {
        folder
            .read_dir_utf8()
            .is_ok_and(|entries| entries.flatten().any(|entry| is_marker(entry.file_name())))
    };
    let here = std::env::current_dir().unwrap_or_default();
    let candidates =
        || folder.ancestors().take_while(|folder| !is_crowded(folder) && !folder.join(".git").exists());
    (candidates().find(has_marker))
        .or_else(|| candidates().find(|folder| *folder == here))
        .or_else(|| candidates().next())
}
