//! The flags that name a shared cache and an executor, and `ousast work`, which an executor's workers run.

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};

use super::build::{EngineFlags, INTERRUPT, assignment, variable};
use super::progress::{Progress, Voice};
use crate::actions::travel;
use crate::cache::shared;
use crate::code::Code;
use crate::engine::{self, Body, Job, Remote, Request, Team};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::Project;
use crate::remote::{self, Settings};
use crate::variables::Variables;

const USUAL_WIDTH: usize = 32;

#[derive(Clone, Default, clap::Args)]
pub struct TeamFlags {
    /// Share results and units through s3://bucket/prefix or grpc[s]://host [default: $OUSAST_REMOTE_CACHE]
    #[arg(long, value_name = "URL")]
    remote_cache: Option<String>,
    /// Add nothing to the shared cache [default: $OUSAST_REMOTE_READ_ONLY]
    #[arg(long)]
    remote_read_only: bool,
    /// Run commands and the analysis on the workers of grpc[s]://host [default: $OUSAST_EXECUTOR]
    #[arg(long, value_name = "URL")]
    executor: Option<String>,
    /// Ask for workers with this property [default: the lines of $OUSAST_PLATFORM]
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    platform: Vec<(String, String)>,
    /// How many steps wait on the executor or the shared cache at once [default: 32]
    #[arg(long, value_name = "N")]
    remote_jobs: Option<NonZeroUsize>,
}

impl TeamFlags {
    /// Nothing unless a server is named. `folder` gives the place of the `.env` that may hold their keys.
    pub fn open(&self, folder: impl FnOnce() -> Result<Utf8PathBuf>) -> Result<Option<Team>> {
        // An empty flag overrides its variable.
        let url = |flag: &Option<String>, name| {
            flag.clone()
                .or_else(|| variable(name))
                .map(|url| url.trim().to_owned())
                .filter(|url| !url.is_empty())
        };
        let (cache, executor) =
            (url(&self.remote_cache, "OUSAST_REMOTE_CACHE"), url(&self.executor, "OUSAST_EXECUTOR"));
        if cache.is_none() && executor.is_none() {
            return Ok(None);
        }
        let settings = Settings { variables: Variables::load(&folder()?)?, interrupt: INTERRUPT.clone() };
        let is_on =
            |value: String| !["0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str());
        let binary = match settings.variables.get("OUSAST_EXECUTOR_BINARY") {
            Some(path) => path.into(),
            None => (std::env::current_exe()
                .and_then(|path| Utf8PathBuf::try_from(path).map_err(std::io::Error::other)))
            .or_failed(|| "cannot find this program")?,
        };
        Ok(Some(Team {
            cache: cache.map(|url| remote::depot(&url, &settings)).transpose()?,
            read_only: self.remote_read_only
                || settings.variables.get("OUSAST_REMOTE_READ_ONLY").is_some_and(is_on),
            executor: executor
                .map(|url| remote::executor(&url, &self.platform(&settings)?, &settings))
                .transpose()?,
            binary,
            width: self.remote_jobs.map_or(USUAL_WIDTH, usize::from),
            courier: &travel::Loop,
        }))
    }

    fn platform(&self, settings: &Settings) -> Result<Vec<(String, String)>> {
        let Some(lines) = settings.variables.get("OUSAST_PLATFORM").filter(|_| self.platform.is_empty())
        else {
            return Ok(self.platform.clone());
        };
        let lines = lines.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(assignment).collect::<Result<_, _>>().or_input(|| "OUSAST_PLATFORM")
    }
}

/// For `doctor`: tries each server as a build would use it.
pub fn examine(team: &Team, project: &Project) -> impl Iterator<Item = (String, Result<String>)> {
    let cache = team.cache.as_deref().map(|depot| {
        let access = if team.read_only { "read" } else { "read and written" };
        let found = shared::probe(depot, team.read_only).map(|()| format!("{depot} can be {access}"));
        ("shared cache".to_owned(), found)
    });
    let workers = team.executor.as_deref().map(|executor| {
        let found = try_workers(executor, Some(&*team.binary).filter(|_| !project.cases.is_empty()));
        ("remote executor".to_owned(), found)
    });
    cache.into_iter().chain(workers)
}

/// Only a graph with cases needs workers that can run the binary.
fn try_workers(executor: &dyn Remote, binary: Option<&Utf8Path>) -> Result<String> {
    let (command, what) = match binary {
        Some(_) => (format!("./ousast work --check {}", Code::ALL.0), "commands and the analysis"),
        None => (":".to_owned(), "commands"),
    };
    let inputs = binary.map(|binary| Ok(("ousast".to_owned(), Body::file(binary)?)));
    let inputs = inputs.into_iter().collect::<Result<_>>()?;
    let ended = executor.run(&Job { inputs, ..Job::new(&command, ".".into()) })?;
    if ended.status.is_some_and(|status| status.success()) {
        return Ok(format!("{executor} runs {what}"));
    }
    let said = String::from_utf8_lossy(&ended.log);
    Err(Error::input(format!("the workers of {executor} cannot run {what}: {}", said.trim())).help(
        "choose workers that have /usr/bin/env and sh with --platform; \
         for another system or processor, set OUSAST_EXECUTOR_BINARY",
    ))
}

#[derive(clap::Args)]
pub struct Work {
    /// The identity of the binary that sent the work
    code: String,
    /// Only check that this binary is the same
    #[arg(long)]
    check: bool,
}

impl Work {
    pub fn run(self) -> Result<Exit> {
        if self.code != Code::ALL.0 {
            return Err(Error::input("OUSAST_EXECUTOR_BINARY was built from other sources than this ousast"));
        } else if self.check {
            return Ok(Exit::Done);
        }
        let (source, nodes) = travel::unpack()?;
        let flags = EngineFlags::caching_in(Utf8Path::new("cache"));
        flags.request(&source, &Progress::new(Voice::Silent), |request| {
            engine::work(&Request { targets: Some(&nodes), ..request }).map(|()| Exit::Done)
        })
    }
}
