//! Arguments, progress and diagnostics. Each command is a file with its `Args` and a `run`.

mod agents;
mod bench;
mod benchmark;
mod build;
mod cases;
mod completions;
mod conclusion;
mod diff;
mod doctor;
mod flags;
mod harden;
mod harness;
mod improve;
mod init;
mod inspect;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod output;
mod progress;
mod quick;
mod rules;
mod scan;
mod scoreboard;
mod scout;
mod status;

mod subject;
mod surroundings;
mod upkeep;
mod watch;
mod work;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Exit, Result};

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
    Work(work::Args),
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
    Cli::parse().command.run().unwrap_or_else(|error| output::complain(&error)).code().into()
}
