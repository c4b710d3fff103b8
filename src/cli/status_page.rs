//! `ousast status --format html`: a run's graph, a box for each target, with times and cost.

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use crate::engine::{Row, Run, State};
use crate::graph::Graph;
use crate::report::html;
use crate::report::layout::Layout;

/// More would not be read, and would stall a browser.
const MOST_ROWS: usize = 500;

#[derive(Serialize)]
struct Target<'a> {
    name: &'a str,
    /// The gravest of its nodes'.
    state: State,
    nodes: usize,
    seconds: f64,
    calls: u32,
    usd: f64,
}

pub fn write(run: &Run, rows: &[Row], graph: &Graph, out: &mut dyn Write) -> io::Result<()> {
    let mut targets: IndexMap<&str, Target> = IndexMap::new();
    for row in rows {
        let empty = Target { name: &row.name, state: row.state, nodes: 0, seconds: 0.0, calls: 0, usd: 0.0 };
        let target = targets.entry(&row.name).or_insert(empty);
        target.state = target.state.max(row.state);
        target.nodes += 1;
        target.seconds += row.seconds;
        target.calls += row.calls;
        target.usd += row.usd;
    }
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
