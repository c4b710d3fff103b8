//! Arguments, progress and diagnostics. Each command is a file with its `Args` and a `run`.

pub mod bench;
mod benchmark;
pub mod build;
mod cases;
mod completions;
mod diff;
mod doctor;
mod harden;
mod harness;
mod improve;
mod init;
mod inspect;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod models;
mod progress;
mod quick;
mod rules;
mod scan;
mod scoreboard;
mod scout;
mod status;
mod status_page;
mod team;
mod upkeep;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Context, Error, Exit, Result};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Bring targets up to date
    Build(build::Args),
    /// Show the last run, a row for each target
    Status(status::Args),
    /// Say why a target is stale, or why it last ran
    Explain(inspect::Question),
    /// Print the graph, coloured by state
    Graph(inspect::Draw),
    /// Validate the graph, its cases and its rules, and run nothing
    Check(inspect::Check),
    /// Compare the outputs of two runs
    Diff(diff::Args),
    /// Remove the outputs that builds wrote
    Clean(upkeep::Clean),
    /// Measure, verify or trim the cache
    Cache(upkeep::Cache),
    /// Print the JSON Schema of graph files
    Schema,
    /// Find weaknesses in a folder, with no graph file
    Scan(scan::Args),
    /// Write a loop.yaml for the repository here, and a CI workflow if asked
    Init(init::Args),
    /// Check git, the cache, the cases and the store, with a remedy for each fault
    Doctor(doctor::Args),
    /// Measure recall and precision on labelled cases
    Benchmark(benchmark::Args),
    /// Measure how many labelled weaknesses are found, and told apart from their fixes
    Pairs(benchmark::Args),
    /// Propose, validate and gate changes to the rules' statuses
    Improve(improve::Args),
    /// List or show the rules in force, or run their examples
    #[command(subcommand)]
    Rules(rules::Command),
    /// Query, fill or check the memory store
    #[command(subcommand)]
    Memory(memory::Command),
    /// Reconcile a draft specification with the repository, one question at a time
    Harden(harden::Args),
    /// Have an agent make one change, which is gated, reviewed and committed on a new branch
    Quick(quick::Args),
    /// Research a codebase within a budget, in files that survive a restart
    #[command(subcommand)]
    Harness(harness::Command),
    /// Answer a question about the code, changing nothing
    Scout(scout::Args),
    /// Serve findings, callers and the harness to coding agents, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Build the case that was sent to this worker
    #[command(hide = true)]
    Work(team::Work),
}

impl Command {
    fn run(self) -> Result<Exit> {
        match self {
            Self::Build(args) => args.run(),
            Self::Status(args) => args.run(),
            Self::Explain(args) => args.explain(),
            Self::Graph(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Clean(args) => args.run(),
            Self::Cache(args) => args.run(),
            Self::Schema => inspect::schema(),
            Self::Work(args) => args.run(),
            Self::Scan(args) => args.run(),
            Self::Init(args) => args.run(),
            Self::Doctor(args) => args.run(),
            Self::Benchmark(args) => args.run(false),
            Self::Pairs(args) => args.run(true),
            Self::Improve(args) => args.run(),
            Self::Rules(command) => command.run(),
            Self::Memory(command) => command.run(),
            Self::Harden(args) => args.run(),
            Self::Quick(args) => args.run(),
            Self::Harness(command) => command.run(),
            Self::Scout(args) => args.run(),
            #[cfg(feature = "mcp")]
            Self::Mcp(args) => args.run(),
            Self::Completions(args) => args.run(<Cli as clap::CommandFactory>::command()),
        }
    }
}

pub fn main() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| complain(&error)).code().into()
}

/// Shows an error, and gives the exit that it earns.
pub fn complain(error: &Error) -> Exit {
    tell(render(error));
    error.exit()
}

/// Writes to standard error in one piece. That nobody is listening stops no build.
pub fn tell(text: impl std::fmt::Display) {
    _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// An error with its place and remedy, coloured. `anstream` strips the colour where it is unwanted.
pub fn render(error: &Error) -> String {
    let mut text = String::new();
    let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::unicode());
    handler.with_wrap_lines(false).render_report(&mut text, error).expect("writing to a string succeeds");
    text
}

/// Writes a result to standard output. A reader that has stopped listening is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // The buffer lies beneath the stripping of colour, which would otherwise write each span on its own.
    let buffer: Box<dyn Write> = Box::new(io::BufWriter::with_capacity(1 << 16, io::stdout().lock()));
    let mut out = anstream::AutoStream::new(buffer, anstream::AutoStream::choice(&io::stdout()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.or_failed(|| "cannot write to standard output"),
    }
}
