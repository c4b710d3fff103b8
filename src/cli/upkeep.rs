//! `ousast clean` and `ousast cache`: looking after what builds leave behind.

use camino::Utf8PathBuf;
use indicatif::HumanBytes;

use super::flags::{CacheFlag, EngineFlags, Vars};
use super::output::{print, print_line};
use super::progress::{Progress, Voice};
use super::surroundings::DEFAULT_FILE;
use crate::cache::{Stats, Swept, parse_size};
use crate::engine::{self, Removal};
use crate::error::{Context, Exit, Result};
use crate::graph::Source;
use crate::text::counted;

#[derive(clap::Args)]
pub struct Clean {
    /// The graph file
    #[arg(default_value = DEFAULT_FILE)]
    file: Utf8PathBuf,
    #[command(flatten)]
    vars: Vars,
}

impl Clean {
    pub fn run(self) -> Result<Exit> {
        let source = Source::File(self.file);
        let project = source.project(&self.vars.sets)?;
        let progress = Progress::new(Voice::Quiet);
        let Removal { removed, kept } =
            EngineFlags::default().request(&source, &progress, |request| engine::clean(&request, project))?;
        print(|out| {
            kept.iter().try_for_each(|path| {
                writeln!(out, "kept {path}, which has changed since a build wrote it")
            })?;
            writeln!(out, "removed {}", counted(removed, "output"))
        })?;
        Ok(Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct Cache {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    cache: CacheFlag,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Show the cache's size and hit rate
    Stats {
        #[arg(long)]
        json: bool,
    },
    /// Rehash every entry, and remove the damaged ones
    Verify,
    /// Remove what was used least recently
    Gc {
        /// The size to trim to, such as 500M [default: $OUSAST_CACHE_MAX_SIZE, else 10G]
        #[arg(long, value_name = "SIZE", value_parser = parse_size)]
        max_size: Option<u64>,
    },
}

impl Cache {
    pub fn run(self) -> Result<Exit> {
        let (dir, cache) = (self.cache.dir()?, self.cache.open()?);
        let failure = || format!("cannot use the cache in {dir}");
        let (report, exit) = match self.task {
            Task::Stats { json: true } => {
                (serde_json::json!(cache.stats().or_failed(failure)?).to_string(), Exit::Done)
            }
            Task::Stats { json: false } => {
                let Stats { results, units, blobs, bytes, limit, hits, misses } =
                    cache.stats().or_failed(failure)?;
                let lines = [
                    format!("folder    {dir}"),
                    format!("size      {} of {}", HumanBytes(bytes), HumanBytes(limit)),
                    format!("entries   {results} results, {units} units, {blobs} blobs"),
                    format!(
                        "hit rate  {}% ({hits} hits, {misses} misses)",
                        (100 * hits).checked_div(hits + misses).unwrap_or(0)
                    ),
                ];
                (lines.join("\n"), Exit::Done)
            }
            Task::Verify => match cache.verify().or_failed(failure)? {
                Swept { checked, removed: 0 } => {
                    (format!("checked {checked} entries: all are sound"), Exit::Done)
                }
                Swept { checked, removed } => {
                    (format!("checked {checked} entries: removed {removed} damaged"), Exit::Failed)
                }
            },
            Task::Gc { max_size } => {
                let freed = cache.trim(max_size.unwrap_or(cache.limit)).or_failed(failure)?;
                (format!("freed {}", HumanBytes(freed)), Exit::Done)
            }
        };
        print_line(report).map(|()| exit)
    }
}
