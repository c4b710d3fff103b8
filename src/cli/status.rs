//! `ousast status`: the last run, a row for each target.

use std::fmt::Display;
use std::io::{self, Write};

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;

use super::bench;
use super::flags::{CacheFlag, EngineFlags, Vars};
use super::output::{print, print_line};
use super::surroundings::DEFAULT_FILE;
use crate::engine::{self, Request, Row, Run, Runs, State};
use crate::error::{Exit, Result};
use crate::graph::{Graph, Source};
use crate::report::html;
use crate::report::layout::Layout;

const HEADINGS: [&str; 8] =
    ["target", "state", "where", "time", "units computed/reused", "model", "calls", "USD"];

/// On a page, more would not be read, and would stall a browser.
const MOST_ROWS: usize = 500;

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
            Format::Html => page(&run, &rows, &graph.unwrap_or_default(), out),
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

/// One target's nodes, summed.
#[derive(Serialize)]
struct Target<'a> {
    name: &'a str,
    /// The gravest of its nodes'.
    state: State,
    nodes: usize,
    seconds: f64,
    calls: u32,
    usd: f64,
    #[serde(skip)]
    rows: &'a [Row<'a>],
}

fn targets<'a>(rows: &'a [Row]) -> impl Iterator<Item = Target<'a>> {
    rows.chunk_by(|one, other| one.name == other.name).map(|rows| Target {
        name: &rows[0].name,
        state: rows.iter().map(|row| row.state).fold(State::Fresh, State::max),
        nodes: rows.len(),
        seconds: rows.iter().map(|row| row.seconds).sum(),
        calls: rows.iter().map(|row| row.calls).sum(),
        usd: rows.iter().map(|row| row.usd).sum(),
        rows,
    })
}

fn table(command: &str, run: &Run, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let lines = [HEADINGS.map(String::from)].into_iter().chain(targets(rows).map(cells)).collect_vec();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths = (0..HEADINGS.len()).map(width).collect_vec();
    writeln!(out, "{command} run {}: {} in {:.2} s\n", run.id, run.status, run.seconds)?;
    for line in &lines {
        let padded = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).join("  ");
        writeln!(out, "{}", padded.trim_end())?;
    }
    for (index, row) in rows.iter().filter(|row| row.state >= State::Unfinished).enumerate() {
        let (gap, reason) = (if index == 0 { "\n" } else { "" }, row.reason.as_deref().unwrap_or_default());
        writeln!(out, "{gap}{} {}: {reason}", row.node_name(), row.state)?;
    }
    Ok(())
}

fn cells(Target { name, state, seconds, calls, usd, rows, .. }: Target) -> [String; HEADINGS.len()] {
    let states = match rows {
        [_] => state.to_string(),
        _ => tally(rows.iter().map(|row| row.state).sorted().rev()),
    };
    let places = rows.iter().filter_map(|row| row.place).sorted().collect_vec();
    let places = match places.iter().all_equal_value() {
        Ok(place) => place.to_string(),
        Err(_) => tally(places.iter()),
    };
    let computed: usize = rows.iter().map(|row| row.units.computed).sum();
    let reused: usize = rows.iter().map(|row| row.units.reused).sum();
    let units = if computed + reused == 0 { String::new() } else { format!("{computed}/{reused}") };
    let model = rows.iter().find_map(|row| row.model.clone()).unwrap_or_default();
    [
        name.to_owned(),
        states,
        places,
        format!("{seconds:.2} s"),
        units,
        model,
        calls.to_string(),
        format!("{usd:.4}"),
    ]
    .map(|cell| if cell.is_empty() { "-".to_owned() } else { cell })
}

/// As in `2 ran, 5 fresh`.
fn tally(sorted: impl Iterator<Item: PartialEq + Display>) -> String {
    sorted.dedup_with_count().map(|(count, value)| format!("{count} {value}")).join(", ")
}

/// The run's graph, a box for each target, with times and cost.
fn page(run: &Run, rows: &[Row], graph: &Graph, out: &mut dyn Write) -> io::Result<()> {
    let targets: IndexMap<_, _> = targets(rows).map(|target| (target.name, target)).collect();
    let number = |node| targets.get_index_of(graph.target(node));
    let edges = graph.order.iter().flat_map(|&node| graph.needs(node).iter().map(move |&need| (need, node)));
    let edges = edges.filter_map(|(need, node)| number(need).zip(number(node)));

    let by_interest = |a: &&Row, b: &&Row| b.state.cmp(&a.state).then(b.seconds.total_cmp(&a.seconds));
    let context = context! {
        run => run.id.as_str(),
        status => run.status.to_string(),
        seconds => run.seconds,
        layout => Serde((targets.len() <= MOST_ROWS).then(|| Layout::new(targets.len(), edges))),
        targets => Serde(targets.values().collect_vec()),
        slowest => targets.values().map(|target| target.seconds).fold(f64::EPSILON, f64::max),
        calls => rows.iter().map(|row| row.calls).sum::<u32>(),
        usd => rows.iter().map(|row| row.usd).sum::<f64>(),
        rows => Serde(rows.iter().sorted_by(by_interest).take(MOST_ROWS).collect_vec()),
        nodes => rows.len(),
    };
    html::render(include_str!("../report/templates/status.html"), context, out)
}
