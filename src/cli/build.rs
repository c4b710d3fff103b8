//! `ousast build`: brings the targets of a graph file up to date, once or whenever an input changes.

use itertools::Itertools;
use serde::Serializer;
use strum::IntoEnumIterator;

use super::flags::{EngineFlags, Selection};
use super::output::{complain, print, tell};
use super::progress::{Progress, Voice};
use super::{conclusion, watch};
use crate::engine::{self, Built, Estimate, Request, State, Status};
use crate::error::{Exit, Result};
use crate::graph::Source;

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
        tell(format_args!("{ending}{counts} in {:.2} s{bill}\n", built.seconds));
        if self.dry_run || built.exit == Exit::Interrupted {
            return Ok(built.exit);
        }
        let after = conclusion::after_build(built, self.json).unwrap_or_else(|error| complain(&error));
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
