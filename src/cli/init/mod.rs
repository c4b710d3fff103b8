//! `ousast init`: a graph for the repository here and, if asked, a CI workflow.

mod install;

use std::fs;
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};

use super::output::print_line;
use super::surroundings::{DEFAULT_FILE, here, is_crowded};
use crate::error::{Context, Error, Exit, Result};
use crate::source::Repository;

#[derive(clap::Args)]
pub struct Args {
    /// Add a workflow that keeps the cache and fails on new findings only
    #[arg(long, value_name = "SERVICE")]
    ci: Option<Service>,
    /// The shell command with which the workflow installs ousast, into "$OUSAST_HOME/bin" [default: from the git
    /// URL that this program came from, else from the one in the CI's variable OUSAST_GIT]
    #[arg(long, value_name = "COMMAND", requires = "ci")]
    install: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Service {
    Github,
    Gitlab,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let here = here()?;
        let repository = Repository::around(&here)?.filter(|repository| !is_crowded(repository.root()));
        let root = repository.as_ref().map_or(here.as_path(), Repository::root);
        let shown = |file: &str| if root == here { Utf8PathBuf::from(file) } else { root.join(file) };

        let mut lines = Vec::new();
        if self.ci.is_some() && root.join(DEFAULT_FILE).exists() {
            lines.push(format!("Kept {}.", shown(DEFAULT_FILE)));
        } else {
            create(
                &shown(DEFAULT_FILE),
                &include_str!("loop.yaml").replace("@ID@", &quoted(&case_id(root))),
            )?;
            lines.push(format!(
                "Wrote {}. Run `ousast build`, or `ousast scan` for the findings alone.",
                shown(DEFAULT_FILE)
            ));
        }
        if let Some(service) = self.ci {
            let has_pipeline = root.join(".gitlab-ci.yml").exists();
            let (file, template) = match service {
                Service::Github => (".github/workflows/ousast.yml", include_str!("github.yml")),
                Service::Gitlab if has_pipeline => (".gitlab/ousast.yml", include_str!("gitlab.yml")),
                Service::Gitlab => (".gitlab-ci.yml", include_str!("gitlab.yml")),
            };
            let branch =
                repository.as_ref().and_then(Repository::default_branch).unwrap_or_else(|| "main".into());
            let known = self.install.or_else(install::from_own_source);
            let install = known.as_deref().unwrap_or(install::FROM_VARIABLES);
            let workflow = template
                .replace("@BRANCH@", &quoted(&branch))
                .replace("@PROGRAM@", &format!("{:.12}", crate::digest::Digest::of(&install)))
                .replace("@INSTALL@", &quoted(install));
            create(&shown(file), &workflow)?;
            lines.push(match &known {
                Some(install) => format!("Wrote {}. It installs ousast with: {install}", shown(file)),
                None => format!(
                    "Wrote {}. ousast is not on crates.io, so set the CI's variable OUSAST_GIT to a git URL of its \
                     source, and OUSAST_REV to a commit or tag there.",
                    shown(file)
                ),
            });
            if matches!(service, Service::Gitlab) && has_pipeline {
                lines.push(format!("Add `{{local: {file}}}` to the `include` list of .gitlab-ci.yml."));
            }
        }
        print_line(lines.join("\n"))?;
        Ok(Exit::Done)
    }
}

/// The folder's name, as far as an id allows.
fn case_id(root: &Utf8Path) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let words = root.file_name().unwrap_or_default().split(|character| !is_plain(character));
    Some(itertools::join(words.filter(|word| !word.is_empty()), "-"))
        .filter(|id| !id.is_empty())
        .unwrap_or("app".into())
}

/// A YAML scalar that fits on one line, in a list or out of one.
fn quoted(text: &str) -> String {
    let plain = serde_yaml::to_string(text).unwrap_or_default();
    if text.contains(['\n', ',', '[', ']', '{', '}']) {
        serde_json::json!(text).to_string()
    } else {
        plain.trim_end().to_owned()
    }
}

fn create(file: &Utf8Path, text: &str) -> Result<()> {
    let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
    match folder.and_then(|()| fs::File::create_new(file)?.write_all(text.as_bytes())) {
        Err(_) if file.exists() => {
            Err(Error::input(format!("{file} already exists"))
                .help("edit it, or move it away to start afresh"))
        }
        written => written.or_input(|| format!("cannot write {file}")),
    }
}
