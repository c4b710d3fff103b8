//! `ousast init`: a graph for the repository here and, if asked, a CI workflow.

mod install;

use std::fs;
use std::io::Write;

use camino::Utf8Path;

use super::output::print_line;
use super::surroundings::{DEFAULT_FILE, here, is_crowded};
use crate::digest::Digest;
use crate::error::{Context, Error, Exit, Result};
use crate::source::Repository;

/// GitLab's own file, and ours where there is one already.
const PIPELINE: &str = ".gitlab-ci.yml";
const INCLUDED: &str = ".gitlab/ousast.yml";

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
        // Files are named from the current folder where that is the root.
        let top = if root == here { Utf8Path::new("") } else { root };
        let graph = top.join(DEFAULT_FILE);
        if self.ci.is_some() && graph.exists() {
            print_line(format_args!("Kept {graph}."))?;
        } else {
            create(&graph, &include_str!("loop.yaml").replace("@ID@", &quoted(&case_id(root))))?;
            print_line(format_args!(
                "Wrote {graph}. Run `ousast build`, or `ousast scan` for the findings alone."
            ))?;
        }
        if let Some(service) = self.ci {
            let branch = repository.as_ref().and_then(Repository::default_branch);
            let install = self.install.or_else(install::from_own_source);
            add_workflow(service, top, branch.as_deref().unwrap_or("main"), install.as_deref())?;
        }
        Ok(Exit::Done)
    }
}

fn add_workflow(service: Service, top: &Utf8Path, branch: &str, install: Option<&str>) -> Result<()> {
    let (name, template) = match service {
        Service::Github => (".github/workflows/ousast.yml", include_str!("github.yml")),
        Service::Gitlab if top.join(PIPELINE).exists() => (INCLUDED, include_str!("gitlab.yml")),
        Service::Gitlab => (PIPELINE, include_str!("gitlab.yml")),
    };
    let (file, command) = (top.join(name), install.unwrap_or(install::FROM_VARIABLES));
    let workflow = template
        .replace("@BRANCH@", &quoted(branch))
        .replace("@PROGRAM@", &format!("{:.12}", Digest::of(&command)))
        .replace("@INSTALL@", &quoted(command));
    create(&file, &workflow)?;
    print_line(match install {
        Some(command) => format!("Wrote {file}. It installs ousast with: {command}"),
        None => format!(
            "Wrote {file}. ousast is not on crates.io, so set the CI's variable OUSAST_GIT to a git URL of its \
             source, and OUSAST_REV to a commit or tag there."
        ),
    })?;
    if name == INCLUDED {
        print_line(format_args!("Add `{{local: {name}}}` to the `include` list of {PIPELINE}."))?;
    }
    Ok(())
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
