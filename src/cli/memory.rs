//! `ousast memory`: query the store, fill it, check it, and share one of its objects.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use strum::VariantNames;

use super::flags::{EngineFlags, assignment, is_graph_file};
use super::output::{print, print_line, warn};
use super::surroundings::{DEFAULT_FILE, here, usual_graph, variable};
use crate::actions::delivery::{self, Consignment};
use crate::engine;
use crate::error::{Error, Exit, Result};
use crate::graph::{Project, Source};
use crate::input;
use crate::memory::row::Content;
use crate::memory::{Access, Checked, Delivery, Filter, Ingested, Store};
use crate::text::decode_strictly;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print rows as JSON Lines
    Rows {
        #[command(flatten)]
        graph: GraphFile,
        /// A URL in any spelling, or a plain folder's case id
        #[arg(long)]
        repo: Option<String>,
        /// A commit or a folder's hash, or the start of one
        #[arg(long)]
        pin: Option<String>,
        #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(Content::VARIANTS))]
        kind: Option<String>,
        /// Only rows whose field has this value, as in family=sql or passes.a=true
        #[arg(long = "where", value_name = "KEY=VALUE", value_parser = assignment)]
        conditions: Vec<(String, String)>,
    },
    /// Deliver a graph's last run again, or add files of rows
    Ingest {
        /// A graph file [default: loop.yaml], or files of rows as JSON Lines
        #[arg(value_name = "FILE")]
        files: Vec<Utf8PathBuf>,
    },
    /// Check every row, facts object and citation
    Verify {
        #[command(flatten)]
        graph: GraphFile,
    },
    /// Print a URL through which one object can be read without the store's keys
    Presign {
        /// As in index.jsonl or proposals/ID.json
        key: String,
        #[command(flatten)]
        graph: GraphFile,
        /// Let it be written instead
        #[arg(long)]
        put: bool,
        /// How long the URL holds
        #[arg(long, default_value_t = 3600)]
        seconds: u64,
    },
}

#[derive(clap::Args)]
pub struct GraphFile {
    /// The graph whose store is meant [default: loop.yaml, if there is one]
    file: Option<Utf8PathBuf>,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Rows { graph, repo, pin, kind, conditions } => {
                let repo = repo.map(|repo| repo.trim_start_matches("./").trim_end_matches('/').to_owned());
                let fields =
                    kind.map(|kind| ("kind".to_owned(), kind)).into_iter().chain(conditions).collect();
                rows(&open(graph.file.as_deref())?, &Filter { repo, pin, fields })
            }
            Self::Ingest { files } => ingest(&files),
            Self::Verify { graph } => verify(&open(graph.file.as_deref())?),
            Self::Presign { key, graph, put, seconds } => {
                let access = if put { Access::Put } else { Access::Get };
                let url = open(graph.file.as_deref())?.presign(&key, access, Duration::from_secs(seconds))?;
                print_line(url).map(|()| Exit::Done)
            }
        }
    }
}

/// The project whose store is meant. There need not be a graph.
pub fn project(file: Option<&Utf8Path>) -> Result<Project> {
    match file.or(usual_graph().filter(|_| variable("OUSAST_MEMORY").is_none())) {
        Some(file) => Project::load(file),
        None => Ok(Project { folder: here()?, ..Project::default() }),
    }
}

fn open(file: Option<&Utf8Path>) -> Result<Store> {
    delivery::open(&project(file)?)
}

fn rows(store: &Store, filter: &Filter) -> Result<Exit> {
    let mut queried = Ok(());
    print(|out| {
        let mut written = Ok(());
        queried = store.query(filter, |rows| {
            written = out.write_all(rows.as_bytes());
            written.is_ok()
        });
        written
    })?;
    queried.map(|()| Exit::Done)
}

fn ingest(files: &[Utf8PathBuf]) -> Result<Exit> {
    let (graphs, files): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_graph_file(file.as_str()));
    if graphs.len() > 1 {
        return Err(Error::input("`memory ingest` takes one graph file at most"));
    }
    let graph = graphs.first().map(|file| file.as_path());
    let (project, mut consignment) = if files.is_empty() {
        last_run(graph.unwrap_or(DEFAULT_FILE.into()))?
    } else {
        (project(graph)?, from_files(&files)?)
    };
    if consignment.is_empty() {
        return print_line("There is nothing to ingest.").map(|()| Exit::Done);
    }
    consignment.parcel.thorough = true;
    let store = delivery::open(&project)?;
    let Ingested { added, warnings, .. } = consignment.deliver(&store)?;
    warnings.iter().for_each(warn);
    match added {
        0 => print_line(format_args!("There is nothing to ingest: {store} has every row.")),
        _ => print_line(format_args!("Added {added} rows to {store}.")),
    }?;
    Ok(Exit::Done)
}

fn last_run(graph: &Utf8Path) -> Result<(Project, Consignment)> {
    let built =
        EngineFlags::default().silently(&Source::File(graph.into()), |request| engine::last(&request))?;
    Ok((built.project, Consignment::of(&built.run, &built.outputs)?))
}

/// Rows that name no run get one named after the files, so that ingesting them again changes nothing.
fn from_files(files: &[&Utf8PathBuf]) -> Result<Consignment> {
    /// An ingest is committed as one object, and takes seven times its size in memory.
    const LARGEST_INGEST: u64 = 64 << 20;
    const SPLIT: &str = "ingest the rows in turns; `split -C 64m` cuts a file between lines";
    let (mut consignment, mut size) = (Consignment::default(), 0);
    let mut name = blake3::Hasher::new();
    for file in files {
        let bytes = input::read(file, LARGEST_INGEST, SPLIT)?;
        size += bytes.len() as u64;
        if size > LARGEST_INGEST {
            return Err(Error::input("the files hold more than 64 MiB together").help(SPLIT));
        }
        let text = decode_strictly(&bytes)
            .map_err(|line| Error::input(format!("{file}:{line}: malformed row: it is not UTF-8")))?;
        if !text.trim().is_empty() {
            name.update(text.as_bytes());
            consignment.parcel.deliveries.push(Delivery {
                source: file.to_string(),
                text: text.into(),
                facts: None,
            });
        }
    }
    consignment.parcel.run = format!("ingest-{:.12}", name.finalize().to_hex().as_str());
    Ok(consignment)
}

fn verify(store: &Store) -> Result<Exit> {
    let checked = store.verify()?;
    print(|out| {
        checked.faults.iter().try_for_each(|fault| writeln!(out, "{fault}"))?;
        if checked.pending > 0 {
            writeln!(
                out,
                "{} ingests are committed and not finished; the next one finishes them.",
                checked.pending
            )?;
        }
        let Checked { rows, deliveries, facts, proposals, faults, .. } = &checked;
        writeln!(
            out,
            "{store}: {rows} rows in {deliveries} deliveries, {facts} facts objects, {proposals} proposals, {} faults.",
            faults.len()
        )
    })?;
    Ok(if checked.faults.is_empty() { Exit::Done } else { Exit::Failed })
}
