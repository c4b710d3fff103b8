//! The flags that commands share, and the one way from them to a request of the engine.

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};

use super::progress::{Progress, Voice};
use super::surroundings::{DEFAULT_FILE, INTERRUPT, variable};
use crate::actions::{self, travel};
use crate::cache::{Cache, parse_size};
use crate::engine::{self, Built, Request, Team};
use crate::error::{Context, Error, Result};
use crate::graph::Source;
use crate::remote::{self, Settings};
use crate::variables::Variables;

const USUAL_REMOTE_JOBS: usize = 32;

/// A graph file and some of its targets.
#[derive(clap::Args)]
pub struct Selection {
    /// The graph file, if it ends in .yaml or .yml [default: loop.yaml], then targets, `target:item` or outputs
    #[arg(value_name = "FILE|TARGET")]
    words: Vec<String>,
    #[command(flatten)]
    pub vars: Vars,
}

impl Selection {
    pub fn split(&self) -> (&Utf8Path, &[String]) {
        match self.words.split_first() {
            Some((file, targets)) if is_graph_file(file) => (file.as_ref(), targets),
            _ => (DEFAULT_FILE.into(), &self.words),
        }
    }
}

pub fn is_graph_file(word: &str) -> bool {
    word.ends_with(".yaml") || word.ends_with(".yml")
}

#[derive(clap::Args)]
pub struct Vars {
    /// Override one of the graph's `vars`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    pub sets: Vec<(String, String)>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

/// The flags of every command that runs a graph.
#[derive(Clone, Default, clap::Args)]
pub struct EngineFlags {
    /// How many steps and threads run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Recompute everything, units included
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub cache: CacheFlag,
    #[command(flatten)]
    pub team: TeamFlags,
}

impl EngineFlags {
    pub fn caching_in(dir: &Utf8Path) -> Self {
        Self { cache: CacheFlag { cache_dir: Some(dir.to_owned()) }, ..Self::default() }
    }

    /// Builds `targets`, or the graph's default, showing progress and each node's failure on standard error.
    /// A failed node is no `Err`: it shows in [`Built::exit`].
    pub fn build(&self, source: Source, targets: &[String], keep_going: bool) -> Result<Built> {
        let progress = Progress::new(Voice::Quiet);
        self.request(&source, &progress, |request| {
            engine::build(&Request { targets: Some(targets), keep_going, ..request })
        })
    }

    /// As [`Self::request`], showing nothing but failures.
    pub fn silently<T>(&self, source: &Source, work: impl FnOnce(Request) -> Result<T>) -> Result<T> {
        self.request(source, &Progress::new(Voice::Silent), work)
    }

    /// Hands `work` the request that these flags make, for it to adjust.
    pub fn request<T>(
        &self,
        source: &Source,
        progress: &Progress,
        work: impl FnOnce(Request) -> Result<T>,
    ) -> Result<T> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or_else(cores, usize::from);
        // Far more threads than cores suit commands that wait, but not computation. Only the first call counts.
        let threads = if jobs > 8 { jobs.min(cores().max(8)) } else { jobs };
        _ = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(64 << 20).build_global();
        work(Request {
            source,
            sets: &[],
            targets: None,
            actions: &actions::available_to(source),
            jobs,
            keep_going: false,
            dry_run: false,
            estimate: false,
            force: self.force,
            sandbox: false,
            cache_dir: &self.cache.dir()?,
            cache_limit: CacheFlag::limit()?,
            team: self.team.open(|| Ok(source.plain_project()?.folder))?.as_ref(),
            interrupt: &INTERRUPT,
            observer: progress,
        })
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct CacheFlag {
    /// The cache folder [default: $OUSAST_CACHE, else ousast in the user's cache folder]
    #[arg(long, value_name = "DIR", global = true)]
    cache_dir: Option<Utf8PathBuf>,
}

impl CacheFlag {
    /// The cache folder, absolute. It may not exist yet.
    pub fn dir(&self) -> Result<Utf8PathBuf> {
        let folder = |name| variable(name).map(Utf8PathBuf::from);
        let users = || folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
        let dir = self
            .cache_dir
            .clone()
            .or_else(|| folder("OUSAST_CACHE"))
            .or_else(|| Some(users()?.join("ousast")));
        let dir =
            dir.ok_or_else(|| Error::input("there is no cache folder").help("set OUSAST_CACHE or HOME"))?;
        camino::absolute_utf8(&dir).or_input(|| format!("cannot use {dir} as the cache"))
    }

    pub fn open(&self) -> Result<Cache> {
        Ok(Cache::new(&self.dir()?, Self::limit()?))
    }

    fn limit() -> Result<Option<u64>> {
        const NAME: &str = "OUSAST_CACHE_MAX_SIZE";
        variable(NAME).map(|size| parse_size(&size)).transpose().or_input(|| NAME)
    }
}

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
        let binary = settings
            .variables
            .get("OUSAST_EXECUTOR_BINARY")
            .map_or_else(own_binary, |path| Ok(path.into()))?;
        Ok(Some(Team {
            cache: cache.map(|url| remote::depot(&url, &settings)).transpose()?,
            read_only: self.remote_read_only
                || settings.variables.get("OUSAST_REMOTE_READ_ONLY").is_some_and(is_on),
            executor: executor
                .map(|url| remote::executor(&url, &self.platform(&settings)?, &settings))
                .transpose()?,
            binary,
            width: self.remote_jobs.map_or(USUAL_REMOTE_JOBS, usize::from),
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

fn own_binary() -> Result<Utf8PathBuf> {
    let failure = || "cannot find this program";
    Utf8PathBuf::try_from(std::env::current_exe().or_failed(failure)?).or_failed(failure)
}
