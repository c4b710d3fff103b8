//! `ousast status`: the last run, a row for each target.

use std::io::{self, Write};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde_json::json;

use super::build::{DEFAULT_FILE, EngineFlags, Vars};
use super::progress::{Progress, Voice};
use super::{print, status_page};
use crate::engine::{self, Request, Row, Run, Runs, State};
use crate::error::{Exit, Result};
use crate::graph::{Graph, Source};

#[derive(clap::Args)]
pub struct Args {
    /// The graph file
    #[arg(default_value = DEFAULT_FILE)]
    file: Utf8PathBuf,
    /// Show this run and not the last: an id, or `previous`
    #[arg(long, default_value = "last", hide_default_value = true)]
    run: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    vars: Vars,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A page that draws the graph
    Html,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let source = Source::File(self.file);
        let runs = Runs::of(&source, &source.project(&self.vars.sets)?);
        if runs.ids().is_empty() && matches!(self.format, Format::Text) {
            return print(|out| writeln!(out, "This graph has not been built here.")).map(|()| Exit::Done);
        }
        let (run, mut buffer) = (runs.find(&self.run)?, Vec::new());
        let rows = run.rows(&runs.manifest(&run, &mut buffer)?);
        let graph = matches!(self.format, Format::Html).then(|| graph(&source, &self.vars)).transpose()?;
        print(|out| match self.format {
            Format::Html => status_page::write(&run, &rows, &graph.unwrap_or_default(), out),
            Format::Text => table(&run, &rows, out),
            Format::Json => writeln!(
                out,
                "{}",
                json!({"run": run.id, "status": run.status, "seconds": run.seconds, "targets": rows})
            ),
        })?;
        Ok(Exit::Done)
    }
}

/// The graph as it is now, for its edges.
fn graph(source: &Source, vars: &Vars) -> Result<Graph> {
    let last = |request: Request| engine::last(&Request { sets: &vars.sets, ..request });
    Ok(EngineFlags::default().request(source, &Progress::new(Voice::Silent), last)?.graph)
}

fn table(run: &Run, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let heading =
        ["target", "state", "time", "units computed/reused", "model", "calls", "USD"].map(String::from);
    let lines = [heading].into_iter().chain(rows.chunk_by(|a, b| a.name == b.name).map(cells)).collect_vec();
    let widths: [usize; 7] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
    });
    writeln!(out, "run {}: {} in {:.2} s\n", run.id, run.status, run.seconds)?;
    for line in &lines {
        writeln!(
            out,
            "{}",
            line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).join("  ").trim_end()
        )?;
    }
    for (index, row) in rows.iter().filter(|row| row.state >= State::Unfinished).enumerate() {
        let gap = if index == 0 { "\n" } else { "" };
        writeln!(
            out,
            "{gap}{} {}: {}",
            row.node_name(),
            row.state,
            row.reason.as_deref().unwrap_or_default()
        )?;
    }
    Ok(())
}

/// One target's line, from its nodes.
fn cells(nodes: &[Row]) -> [String; 7] {
    let states = nodes.iter().map(|node| node.state).sorted().rev().dedup_with_count();
    let state = match nodes {
        [node] => node.state.to_string(),
        _ => states.map(|(count, state)| format!("{count} {state}")).join(", "),
    };
    let (computed, reused) =
        nodes.iter().fold((0, 0), |sum, node| (sum.0 + node.units.computed, sum.1 + node.units.reused));
    [
        nodes[0].name.to_string(),
        state,
        format!("{:.2} s", nodes.iter().map(|node| node.seconds).sum::<f64>()),
        if computed + reused == 0 { "-".to_owned() } else { format!("{computed}/{reused}") },
        nodes.iter().find_map(|node| node.model.clone()).unwrap_or_else(|| "-".to_owned()),
        nodes.iter().map(|node| node.calls).sum::<u32>().to_string(),
        format!("{:.2}", nodes.iter().map(|node| node.usd).sum::<f64>()),
    ]
}
