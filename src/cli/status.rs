//! `ousast status`: the last run, a row for each target.

use std::io::{self, Write};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde_json::json;

use super::flags::{CacheFlag, EngineFlags, Vars};
use super::output::{print, print_line};
use super::surroundings::DEFAULT_FILE;
use super::{bench, status_page};
use crate::engine::{self, Request, Row, Run, Runs, State};
use crate::error::{Exit, Result};
use crate::graph::{Graph, Source};

#[derive(clap::Args)]
pub struct Args {
    /// The graph file [default: loop.yaml, or the scan or workbench command that ran here since]
    file: Option<Utf8PathBuf>,
    /// Show this run and not the last: an id, or `previous`
    #[arg(long, default_value = "last", hide_default_value = true)]
    run: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    vars: Vars,
    #[command(flatten)]
    cache: CacheFlag,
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
        let (source, runs) = self.latest()?;
        if runs.ids().is_empty() && matches!(self.format, Format::Text) {
            return print_line("This graph has not been built here.").map(|()| Exit::Done);
        }
        let (run, mut buffer) = (runs.find(&self.run)?, Vec::new());
        let rows = run.rows(&runs.manifest(&run, &mut buffer)?);
        let command = if let Source::Bundled { name, .. } = &source { name } else { "build" };
        let is_drawn = matches!((self.format, &source), (Format::Html, Source::File(_)));
        let graph = is_drawn.then(|| graph(&source, &self.vars)).transpose()?;
        print(|out| match self.format {
            Format::Html => status_page::write(&run, &rows, &graph.unwrap_or_default(), out),
            Format::Text => table(command, &run, &rows, out),
            Format::Json => writeln!(
                out,
                "{}",
                json!({"run": run.id, "command": command, "status": run.status, "seconds": run.seconds, "targets": rows})
            ),
        })?;
        Ok(Exit::Done)
    }

    /// The graph that has the run asked for, or else that ran last.
    fn latest(&self) -> Result<(Source, Runs)> {
        let bundled = self.file.is_none().then(|| bench::recorded(&self.cache.dir()?)).and_then(Result::ok);
        let mut sources = Vec::new();
        for source in bundled.unwrap_or_default() {
            sources.push((Runs::of(&source, &source.plain_project()?), source));
        }
        sources.retain(|(runs, _)| !runs.ids().is_empty());
        let file = self.file.clone().unwrap_or(DEFAULT_FILE.into());
        if file.exists() || sources.is_empty() {
            let source = Source::File(file);
            sources.push((Runs::of(&source, &source.project(&self.vars.sets)?), source));
        }
        let rank = |(runs, _): &(Runs, Source)| {
            let mut ids = runs.ids();
            (ids.iter().any(|id| id.starts_with(&self.run)), ids.pop())
        };
        let (runs, source) = sources.into_iter().max_by_key(rank).expect("there is at least the file");
        Ok((source, runs))
    }
}

/// The graph as it is now, for its edges.
fn graph(source: &Source, vars: &Vars) -> Result<Graph> {
    let last = |request: Request| engine::last(&Request { sets: &vars.sets, ..request });
    Ok(EngineFlags::default().silently(source, last)?.graph)
}

fn table(command: &str, run: &Run, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let heading = ["target", "state", "where", "time", "units computed/reused", "model", "calls", "USD"]
        .map(String::from);
    let lines = [heading].into_iter().chain(rows.chunk_by(|a, b| a.name == b.name).map(cells)).collect_vec();
    let widths: [usize; 8] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
    });
    writeln!(out, "{command} run {}: {} in {:.2} s\n", run.id, run.status, run.seconds)?;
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
fn cells(nodes: &[Row]) -> [String; 8] {
    let states = nodes.iter().map(|node| node.state).sorted().rev().dedup_with_count();
    let state = match nodes {
        [node] => node.state.to_string(),
        _ => states.map(|(count, state)| format!("{count} {state}")).join(", "),
    };
    let places = nodes.iter().filter_map(|node| node.place).sorted().dedup_with_count().collect_vec();
    let place = match &places[..] {
        [] => "-".to_owned(),
        [(_, place)] => place.to_string(),
        _ => places.iter().map(|(count, place)| format!("{count} {place}")).join(", "),
    };
    let (computed, reused) =
        nodes.iter().fold((0, 0), |sum, node| (sum.0 + node.units.computed, sum.1 + node.units.reused));
    [
        nodes[0].name.to_string(),
        state,
        place,
        format!("{:.2} s", nodes.iter().map(|node| node.seconds).sum::<f64>()),
        if computed + reused == 0 { "-".to_owned() } else { format!("{computed}/{reused}") },
        nodes.iter().find_map(|node| node.model.clone()).unwrap_or_else(|| "-".to_owned()),
        nodes.iter().map(|node| node.calls).sum::<u32>().to_string(),
        format!("{:.4}", nodes.iter().map(|node| node.usd).sum::<f64>()),
    ]
}
