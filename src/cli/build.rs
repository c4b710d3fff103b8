//! `ousast build`, and the one entry point through which every command runs a graph.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Serializer;
use signal_hook::consts::{SIGINT, SIGTERM};
use strum::IntoEnumIterator;

use super::progress::{Progress, Voice};
use super::team::TeamFlags;
use super::{print, watch};
use crate::actions;
use crate::cache::{Cache, parse_size};
use crate::engine::{self, Built, Estimate, Request, State, Status};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::Source;

pub const DEFAULT_FILE: &str = "loop.yaml";

/// Set by the first signal. A second ends the process at once.
pub static INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        let second = signal_hook::flag::register_conditional_shutdown(
            signal,
            Exit::Interrupted.code().into(),
            flag.clone(),
        );
        second
            .and_then(|_| signal_hook::flag::register(signal, flag.clone()))
            .expect("these signals can be handled");
    }
    flag
});

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Go on with what does not need a failed target
    #[arg(short, long)]
    keep_going: bool,
    /// Say what is stale, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Build again whenever an input changes
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
    /// Bar commands from undeclared project files, and from writing anything but their outputs
    #[arg(long)]
    sandbox: bool,
    /// Print the run's record
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (file, targets) = self.selection.split();
        let mut force = self.engine.force;
        let mut once = || {
            let progress = Progress::new(if self.json { Voice::Json } else { Voice::Build });
            let (built, exit) = self.engine.request(&Source::File(file.into()), &progress, |request| {
                let (sets, force) = (&self.selection.vars.sets, std::mem::take(&mut force));
                let Self { keep_going, dry_run, sandbox, .. } = self;
                let request = Request {
                    sets,
                    targets: Some(targets),
                    keep_going,
                    dry_run,
                    estimate: dry_run,
                    sandbox,
                    force,
                    ..request
                };
                engine::build_and(&request, |built| {
                    progress.clear();
                    self.conclude(built)
                })
            })?;
            // The folder is free again by now, however slowly this is read.
            let printed = if self.json { print_record(&built) } else { Ok(()) };
            Ok((printed.and(exit), built))
        };
        if self.watch { watch::run(file, &mut once) } else { once()?.0 }
    }

    fn conclude(&self, built: &Built) -> Result<Exit> {
        if self.dry_run && !self.json {
            print(|out| list_stale(built, out))?;
        }
        let counts = State::iter().rev().map(|state| (built.count(state), state)).filter(|count| count.0 > 0);
        let counts = counts.map(|(count, state)| format!("{count} {state}")).join(", ");
        let counts = if counts.is_empty() { "nothing to build" } else { &counts };
        let ending = if built.exit == Exit::Interrupted { "interrupted: " } else { "" };
        let bill = match built.spend() {
            spend if spend.calls == 0 => String::new(),
            spend if self.dry_run => format!("; models would take about {spend}, or more with look-ups"),
            spend => format!("; models took {spend}"),
        };
        super::tell(format_args!("{ending}{counts} in {:.2} s{bill}\n", built.seconds));
        if self.dry_run || built.exit == Exit::Interrupted {
            return Ok(built.exit);
        }
        let after = actions::after_build(built, self.json).unwrap_or_else(|error| super::complain(&error));
        Ok(built.exit.max(after))
    }
}

fn list_stale(built: &Built, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    for row in built.nodes().filter(|&node| built.state(node) == State::Stale).map(|node| built.row(node)) {
        write!(out, "{}: {}", row.node_name(), row.reason.unwrap_or_default())?;
        match row.with_all_steps.zip(row.model) {
            Some((Estimate { calls, usd }, model)) => {
                let (fewest, least) = (row.calls, row.usd);
                writeln!(out, " (estimate: {fewest} to {calls} calls to {model}, ${least:.4} to ${usd:.4})")
            }
            None => writeln!(out),
        }?;
    }
    Ok(())
}

fn print_record(built: &Built) -> Result<()> {
    print(|out| {
        write!(
            out,
            r#"{{"run":"{}","status":"{}","seconds":{:.4},"targets":"#,
            built.run,
            Status::from(built.exit),
            built.seconds
        )?;
        serde_json::Serializer::new(&mut *out).collect_seq(built.nodes().map(|node| built.row(node)))?;
        writeln!(out, "}}")
    })
}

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
            Some((file, targets)) if file.ends_with(".yaml") || file.ends_with(".yml") => {
                (file.as_ref(), targets)
            }
            _ => (DEFAULT_FILE.into(), &self.words),
        }
    }
}

#[derive(clap::Args)]
pub struct Vars {
    /// Override one of the graph's `vars`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    pub sets: Vec<(String, String)>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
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

/// The last run of a graph file, with the outputs that its actions left. Nothing runs.
pub fn last_built(file: &Utf8Path) -> Result<Built> {
    EngineFlags::default()
        .request(&Source::File(file.into()), &Progress::new(Voice::Silent), |request| engine::last(&request))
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

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
