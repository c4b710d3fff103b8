//! `ousast build`, and the one entry point through which every command runs a graph.

use camino::Utf8PathBuf;

use crate::engine::Built;
use crate::error::{Context, Error, Exit, Result};
use crate::graph::Source;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engine: EngineFlags,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let built = self.engine.build(Source::File("loop.yaml".into()), &[], false)?;
        Ok(built.exit.max(crate::actions::after_build(&built, false)?))
    }
}

/// The flags of every command that runs a graph.
#[derive(Clone, Default, clap::Args)]
pub struct EngineFlags {
    /// How many steps and threads run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Recompute everything, units included
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub cache: CacheFlag,
}

impl EngineFlags {
    /// Builds `targets`, or the graph's default, showing progress and each node's failure on standard error.
    /// A failed node is no `Err`: it shows in [`Built::exit`].
    pub fn build(&self, _source: Source, _targets: &[String], _keep_going: bool) -> Result<Built> {
        Err(Error::failed("cannot build yet"))
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct CacheFlag {
    /// The cache folder [default: ousast in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "OUSAST_CACHE")]
    cache_dir: Option<Utf8PathBuf>,
}

impl CacheFlag {
    /// The cache folder, absolute. It may not exist yet.
    pub fn dir(&self) -> Result<Utf8PathBuf> {
        let variable =
            |name| std::env::var(name).ok().filter(|value| !value.is_empty()).map(Utf8PathBuf::from);
        let default = || {
            Some(
                variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?.join("ousast"),
            )
        };
        let dir = self.cache_dir.clone().or_else(default);
        let dir =
            dir.ok_or_else(|| Error::input("there is no cache folder").help("set OUSAST_CACHE or HOME"))?;
        camino::absolute_utf8(&dir).or_input(|| format!("cannot use {dir} as the cache"))
    }
}
