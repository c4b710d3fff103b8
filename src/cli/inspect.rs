//! `explain`, `graph`, `check` and `schema`: questions about a graph, which change nothing.

use std::io::{self, Write};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde_json::json;

use super::flags::{CacheFlag, EngineFlags, Selection, TeamFlags, Vars};
use super::output::{complain, print, print_line, print_pretty, warn};
use super::surroundings::DEFAULT_FILE;
use crate::actions::{self, defences};
use crate::engine::{self, Built, Request, State};
use crate::error::{Error, Exit, Result};
use crate::graph::{self, NodeId, Source, Work};
use crate::text::counted;

#[derive(clap::Args)]
pub struct Question {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    team: TeamFlags,
}

impl Question {
    /// Finds each node's state by a dry run of the targets, or of every node.
    fn dry_run(&self) -> Result<Built> {
        let (file, targets) = self.selection.split();
        let flags =
            EngineFlags { cache: self.cache.clone(), team: self.team.clone(), ..EngineFlags::default() };
        flags.silently(&Source::File(file.into()), |request| {
            let (sets, targets) =
                (&self.selection.vars.sets, Some(targets).filter(|targets| !targets.is_empty()));
            engine::build(&Request { sets, targets, dry_run: true, keep_going: true, ..request })
        })
    }

    pub fn explain(self) -> Result<Exit> {
        let targets = self.selection.split().1;
        if targets.is_empty() {
            return Err(Error::input("there is nothing to explain")
                .help("name a target: `ousast explain [FILE] TARGET`"));
        }
        let built = self.dry_run()?;
        let named = built.graph.select(targets)?;
        let is_named: rustc_hash::FxHashSet<_> = named.iter().copied().collect();
        // Then the stale nodes that they wait for, where the first cause is.
        let mut causes =
            built.nodes().filter(|node| !is_named.contains(node) && built.state(*node) != State::Fresh);
        print(|out| {
            named.iter().try_for_each(|&node| writeln!(out, "{}", explanation(&built, node)))?;
            causes.try_for_each(|node| writeln!(out, "  {}", explanation(&built, node)))
        })?;
        Ok(built.exit)
    }
}

fn explanation(built: &Built, node: NodeId) -> String {
    let row = built.row(node);
    match (&row.reason, built.last_reason(node)) {
        (Some(reason), _) if row.state == State::Stale => format!("{} is stale: {reason}", row.node_name()),
        (Some(reason), _) => format!("{} cannot be built: {reason}", row.node_name()),
        (None, Some(last)) => format!("{} is fresh; it last ran because: {last}", row.node_name()),
        (None, None) => format!("{} is fresh", row.node_name()),
    }
}

#[derive(clap::Args)]
pub struct Draw {
    #[command(flatten)]
    question: Question,
    #[arg(long, value_enum, default_value = "dot")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
    Json,
}

impl Draw {
    pub fn run(self) -> Result<Exit> {
        let built = self.question.dry_run()?;
        print(|out| match self.format {
            Format::Dot => dot(&built, out),
            Format::Mermaid => mermaid(&built, out),
            Format::Json => json(&built, out),
        })?;
        Ok(Exit::Done)
    }
}

/// As (need, node).
fn edges(built: &Built) -> impl Iterator<Item = (NodeId, NodeId)> {
    built.nodes().flat_map(|node| built.graph.needs(node).iter().map(move |&need| (need, node)))
}

fn colour(state: State) -> &'static str {
    match state {
        State::Fresh | State::Restored | State::Ran => "#c8e6c9",
        State::Stale | State::Unfinished => "#ffe0a3",
        State::Skipped => "#e0e0e0",
        State::Failed => "#ffb4ab",
    }
}

fn dot(built: &Built, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph {{\n  rankdir=LR\n  node [shape=box, style=\"filled,rounded\"]")?;
    for node in built.nodes() {
        let label = built.graph.name(node).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        let state = built.state(node);
        writeln!(out, "  n{node} [label=\"{label}\", fillcolor=\"{}\", class=\"{state}\"]", colour(state))?;
    }
    edges(built).try_for_each(|(need, node)| writeln!(out, "  n{need} -> n{node}"))?;
    writeln!(out, "}}")
}

fn mermaid(built: &Built, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    let escape = |c: char| {
        if c.is_alphanumeric() || " -_./:".contains(c) { c.to_string() } else { format!("#{};", c as u32) }
    };
    for node in built.nodes() {
        writeln!(
            out,
            "  n{node}[\"{}\"]:::{}",
            built.graph.name(node).chars().map(escape).join(""),
            built.state(node)
        )?;
    }
    edges(built).try_for_each(|(need, node)| writeln!(out, "  n{need} --> n{node}"))?;
    let mut states = built.nodes().map(|node| built.state(node)).unique();
    states.try_for_each(|state| writeln!(out, "  classDef {state} fill:{},color:#000", colour(state)))
}

fn json(built: &Built, out: &mut dyn Write) -> io::Result<()> {
    let graph = &built.graph;
    let nodes = built.nodes().map(|node| {
        let (row, outputs) = (built.row(node), graph.node(node).outputs.ids().map(|output| &graph.subjects[output]));
        json!({"id": row.node_name(), "name": row.name, "item": row.item, "state": row.state, "reason": row.reason, "outputs": outputs.collect_vec()})
    });
    let edges = edges(built).map(|(need, node)| json!({"from": graph.name(need), "to": graph.name(node)}));
    writeln!(out, "{}", json!({"nodes": nodes.collect_vec(), "edges": edges.collect_vec()}))
}

#[derive(clap::Args)]
pub struct Check {
    /// The graph file
    #[arg(default_value = DEFAULT_FILE)]
    file: Utf8PathBuf,
    #[command(flatten)]
    vars: Vars,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        let (source, flags) = (Source::File(self.file.clone()), EngineFlags::default());
        let check = |request: Request| engine::check(&Request { sets: &self.vars.sets, ..request });
        let (graph, project) = flags.silently(&source, check)?;
        let faults = defences::faults(&project, &flags.cache.dir()?, warn)?;
        if let Some(exit) = faults.iter().map(complain).max() {
            return Ok(exit);
        }
        let steps = graph.ids().filter(|&node| graph.recipe(node).work != Work::Group).count();
        let cases = if project.cases.is_empty() {
            String::new()
        } else {
            format!(" over {}", counted(project.cases.len(), "case"))
        };
        print_line(format_args!("{} is valid: {}{cases}", self.file, counted(steps, "step")))
            .map(|()| Exit::Done)
    }
}

pub fn schema() -> Result<Exit> {
    let actions = actions::ALL.iter().map(|action| action.signature).collect_vec();
    print_pretty(&graph::schema(&actions)).map(|()| Exit::Done)
}
