//! Arguments, progress and diagnostics. Each command is a file with its `Args` and a `run`.

mod benchmark;
pub mod build;
mod cases;
mod completions;
mod doctor;
mod improve;
mod init;
mod memory;
mod scan;
mod scoreboard;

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
    /// Query, fill or check the memory store
    #[command(subcommand)]
    Memory(memory::Command),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Result<Exit> {
        match self {
            Self::Build(args) => args.run(),
            Self::Scan(args) => args.run(),
            Self::Init(args) => args.run(),
            Self::Doctor(args) => args.run(),
            Self::Benchmark(args) => args.run(false),
            Self::Pairs(args) => args.run(true),
            Self::Improve(args) => args.run(),
            Self::Memory(command) => command.run(),
            Self::Completions(args) => args.run(<Cli as clap::CommandFactory>::command()),
        }
    }
}

pub fn main() -> ExitCode {
    let exit = Cli::parse().command.run().unwrap_or_else(|error| {
        anstream::eprint!("{}", render(&error));
        error.exit()
    });
    exit.code().into()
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
    let mut out = io::BufWriter::with_capacity(1 << 16, anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.or_failed(|| "cannot write to standard output"),
    }
}
