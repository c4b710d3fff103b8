//! `ousast doctor`: checks what a build relies on, and gives a remedy for each fault.

use std::process::Command;

use anstyle::{AnsiColor, Style};
use camino::{Utf8Path, Utf8PathBuf};
use indicatif::HumanBytes;
use rayon::prelude::*;

use super::flags::{CacheFlag, TeamFlags};
use super::output::print;
use super::surroundings::{here, usual_graph};
use crate::actions::delivery;
use crate::actions::revisions::{self, Role};
use crate::cache::shared;
use crate::case::Case;
use crate::code::Code;
use crate::engine::{Body, Job, Remote, Team};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::Project;
use crate::model::{Client, Endpoint};
use crate::source::{self, Repository, Store};
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    /// The graph whose cases and store to check [default: loop.yaml, if there is one]
    file: Option<Utf8PathBuf>,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    team: TeamFlags,
}

/// The first git that has `fetch --no-write-fetch-head`.
const OLDEST_GIT: [u32; 2] = [2, 29];
const LEAST_ROOM: u64 = 256 << 20;

impl Args {
    pub fn run(self) -> Result<Exit> {
        let cache = self.cache.dir();
        let mut checks =
            vec![("git".to_owned(), git()), ("cache".to_owned(), cache.clone().and_then(|dir| usable(&dir)))];

        let mut project = Project { folder: here()?, ..Project::default() };
        let graph = match self.file.as_deref().or(usual_graph()) {
            Some(file) => Project::load(file).map(|loaded| {
                project = loaded;
                format!("{file}, with {}", counted(project.cases.len(), "case"))
            }),
            None => Ok("none here; `scan` needs none, and `ousast init` writes one".to_owned()),
        };
        checks.push(("graph".to_owned(), graph));

        let sources = Store::new(&cache.unwrap_or_default(), true);
        checks.par_extend(
            project.cases.par_iter().map(|case| (format!("case {}", case.id), reachable(&sources, case))),
        );
        checks.extend(history(&project.folder).map(|history| ("history".to_owned(), history)));
        checks.push(("memory".to_owned(), memory(&project)));
        if project.models.entries.is_empty() {
            checks.push(("models".to_owned(), Ok("none; the passes need none".to_owned())));
        }
        checks.extend(
            project.models.entries.iter().map(|(name, endpoint)| (format!("model {name}"), model(endpoint))),
        );
        checks.push(("executor".to_owned(), executor()));
        match self.team.open(|| Ok(project.folder.clone())) {
            Ok(team) => checks.extend(team.iter().flat_map(|team| servers(team, &project))),
            Err(fault) => checks.push(("servers".to_owned(), Err(fault))),
        }

        let faults = checks.iter().filter(|(_, result)| result.is_err()).count();
        print(|out| {
            checks.iter().try_for_each(|(name, result)| writeln!(out, "{}", line(name, result)))?;
            writeln!(out, "{}.", if faults == 0 { "No faults".to_owned() } else { counted(faults, "fault") })
        })?;
        Ok(if faults == 0 { Exit::Done } else { Exit::BadInput })
    }
}

fn line(name: &str, result: &Result<String>) -> String {
    const GOOD: Style = AnsiColor::Green.on_default().bold();
    const BAD: Style = AnsiColor::Red.on_default().bold();
    match result {
        Ok(found) => format!("{GOOD}ok{GOOD:#}     {name}: {found}"),
        Err(fault) => {
            let remedy = fault.remedy().unwrap_or("`ousast check` says more");
            format!("{BAD}fault{BAD:#}  {name}: {fault}\n       remedy: {remedy}")
        }
    }
}

fn git() -> Result<String> {
    let output = Command::new("git").arg("--version").output().map_err(source::Error::NoGit)?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let numbers: Vec<u32> = version.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
    if numbers[..] < OLDEST_GIT[..] {
        let [major, minor] = OLDEST_GIT;
        return Err(Error::input(format!("`{version}` cannot fetch pins"))
            .help(format!("install git {major}.{minor} or later")));
    }
    Ok(version)
}

/// Tries the cache folder or, if that is not there yet, the one in which it would be made.
fn usable(cache: &Utf8Path) -> Result<String> {
    let remedy = |error: Error| {
        error.help("set OUSAST_CACHE or --cache-dir to a folder with room that you can write to")
    };
    let nearest = cache.ancestors().find(|folder| folder.exists()).unwrap_or(cache);
    let probe =
        tempfile::tempfile_in(nearest).or_input(|| format!("cannot write to {cache}")).map_err(remedy)?;
    let disk = rustix::fs::fstatvfs(probe).or_input(|| format!("cannot measure {cache}")).map_err(remedy)?;
    let room = disk.f_bavail * disk.f_frsize;
    let found = format!("{cache}, with {} free", HumanBytes(room));
    if room < LEAST_ROOM { Err(remedy(Error::input(found))) } else { Ok(found) }
}

fn reachable(sources: &Store, case: &Case) -> Result<String> {
    let mut found = source::without_credentials(&case.repo);
    for role in Role::of(case) {
        match revisions::tree(sources, case, role) {
            Ok(_) => {}
            // A commit id is not looked up, so nothing has asked the server yet.
            Err(source::Error::NotFetched { url, .. }) => match sources.remote(&case.repo, "HEAD") {
                Err(fault @ source::Error::Unreachable { .. }) => return Err(fault.into()),
                _ => found = format!("{url} answers; the next build fetches from it"),
            },
            Err(fault) => return Err(fault.into()),
        }
    }
    Ok(found)
}

fn history(folder: &Utf8Path) -> Option<Result<String>> {
    let describe = |repository: Repository| match repository.is_shallow() {
        true => "shallow; `scan --since` may need `git fetch --unshallow`".to_owned(),
        false => "whole".to_owned(),
    };
    Some(Repository::around(folder).transpose()?.map(describe).map_err(Error::from))
}

fn memory(project: &Project) -> Result<String> {
    let store = delivery::open(project)?;
    store.probe()?;
    let index = store.committed()?.index()?;
    Ok(format!("{store}, with {}", counted(index.iter().map(|delivery| delivery.rows).sum(), "row")))
}

/// Makes no call, which would cost money outside any budget: the server is asked for its list of models.
fn model(endpoint: &Endpoint) -> Result<String> {
    let found = Client::new(endpoint)?.probe()?;
    let prices = if endpoint.prices.is_some() { "" } else { "; it has no prices, so only `calls` limits it" };
    Ok(format!("{} at {}: {found}{prices}", endpoint.name, endpoint.url()))
}

fn executor() -> Result<String> {
    let shell = Command::new("/bin/sh").args(["-c", ":"]).status().or_input(|| "cannot start /bin/sh");
    shell.map_err(|error| error.help("install a POSIX shell: `run:` targets need one"))?;
    Ok(format!("this machine, with {}", counted(rayon::current_num_threads(), "core")))
}

/// Tries each server as a build would use it.
fn servers(team: &Team, project: &Project) -> impl Iterator<Item = (String, Result<String>)> {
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
