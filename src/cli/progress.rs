//! Shows a build as it goes: bars on a terminal, and each node's output and failure whole.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::output::{render, tell};
use crate::engine::{Done, Observer, State};
use crate::error::{Error, Exit};
use crate::graph::{Graph, NodeId, Work};

/// A node gets a line of its own once it has run this long.
const BRIEF: Duration = Duration::from_millis(200);

const BOLD: anstyle::Style = anstyle::Style::new().bold();

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    /// Commands' output goes to standard output.
    Build,
    /// Standard output is taken.
    Json,
    /// Warnings and failures alone, without the names of nodes that the user never wrote.
    Quiet,
    /// Failures alone.
    Silent,
}

impl Voice {
    fn names_nodes(self) -> bool {
        matches!(self, Self::Build | Self::Json)
    }
}

pub struct Progress {
    voice: Voice,
    bars: OnceLock<(MultiProgress, ProgressBar)>,
    /// Hidden until they have lasted.
    running: Mutex<FxHashMap<NodeId, ProgressBar>>,
    /// While a manual target has the terminal, what others print waits here.
    held: Mutex<Option<Vec<Message>>>,
}

struct Message {
    output: Vec<u8>,
    heading: String,
    to_stdout: bool,
    error: String,
}

impl Progress {
    pub fn new(voice: Voice) -> Self {
        Self { voice, bars: OnceLock::new(), running: Mutex::default(), held: Mutex::default() }
    }

    pub fn clear(&self) {
        self.bars.get().inspect(|(_, total)| total.finish_and_clear());
    }

    /// An error as it is shown. A node that the user never wrote is named only to tell its case from others.
    fn blame(&self, error: Error, ending: &str, graph: &Graph, node: NodeId) -> String {
        let has_several_cases = || !graph.ids().filter_map(|node| graph.item(node)).all_equal();
        render(&match graph.name(node) {
            name if self.voice.names_nodes() => error.context(format!("`{name}` {ending}")),
            name if self.voice == Voice::Silent || has_several_cases() => error.context(name),
            _ => error,
        })
    }

    fn say(&self, message: Message) {
        let mut held = self.held.lock().unwrap();
        match (&mut *held, self.bars.get()) {
            (Some(held), _) => held.push(message),
            (None, Some((bars, _))) => bars.suspend(|| message.write()),
            (None, None) => message.write(),
        }
    }
}

impl Message {
    fn write(&self) {
        tell(&self.heading);
        let end: &[u8] = if self.output.last().is_some_and(|last| *last != b'\n') { b"\n" } else { b"" };
        let write =
            |stream: &mut dyn Write| stream.write_all(&self.output).and_then(|()| stream.write_all(end));
        _ = if self.to_stdout { write(&mut io::stdout().lock()) } else { write(&mut io::stderr().lock()) };
        tell(&self.error);
    }
}

impl Observer for Progress {
    fn begin(&self, nodes: usize) {
        if self.voice != Voice::Silent && io::stderr().is_terminal() {
            let bars = MultiProgress::new();
            let total = bars.add(
                ProgressBar::new(nodes as u64)
                    .with_style(style("{bar:30.cyan/dim} {pos}/{len} {elapsed:.dim}")),
            );
            _ = self.bars.set((bars, total));
        }
    }

    fn started(&self, graph: &Graph, node: NodeId) {
        if self.bars.get().is_some() {
            let bar = || {
                ProgressBar::hidden()
                    .with_style(style("  {spinner:.cyan} {prefix} {wide_msg:.dim}"))
                    .with_prefix(graph.name(node))
            };
            self.running.lock().unwrap().entry(node).or_insert_with(bar);
        }
    }

    fn progress(&self, node: NodeId, done: usize, total: usize) {
        if let Some(bar) = self.bars.get().and_then(|_| self.running.lock().unwrap().get(&node).cloned()) {
            bar.set_message(format!("{done}/{total}"));
        }
    }

    fn tick(&self) {
        let Some((bars, total)) = self.bars.get() else { return };
        total.tick();
        for bar in self.running.lock().unwrap().values().filter(|bar| bar.elapsed() > BRIEF) {
            if bar.is_hidden() { drop(bars.add(bar.clone())) } else { bar.tick() }
        }
    }

    fn finished(&self, graph: &Graph, done: &Done, log: &[u8], error: Option<&Error>) {
        if let Some((bars, total)) = self.bars.get() {
            total.inc(1);
            self.running.lock().unwrap().remove(&done.node).inspect(|bar| bars.remove(bar));
        }
        let is_named = self.voice.names_nodes();
        let stopped_short = done.exit == Exit::Unfinished && (is_named || done.is_partial);
        let error = match error {
            Some(error) => self.blame(error.clone(), "failed", graph, done.node),
            None if stopped_short => {
                self.blame(Error::unfinished(&done.reason), "is unfinished", graph, done.node)
            }
            None if log.is_empty() || self.voice == Voice::Silent => return,
            None => String::new(),
        };
        let note = if done.state == State::Restored { " (restored)" } else { "" };
        let heading = match is_named && !log.is_empty() {
            true => format!("{BOLD}── {}{note}{BOLD:#}\n", graph.name(done.node)),
            false => String::new(),
        };
        let is_result = error.is_empty() && graph.recipe(done.node).work != Work::Action;
        self.say(Message {
            heading,
            output: log.to_vec(),
            to_stdout: is_result && self.voice == Voice::Build,
            error,
        });
    }

    fn notice(&self, sentence: &str) {
        let style = anstyle::AnsiColor::Yellow.on_default().bold();
        let heading = format!("{style}note:{style:#} {sentence}\n");
        self.say(Message { heading, output: Vec::new(), to_stdout: false, error: String::new() });
    }

    fn lend_terminal(&self, work: &mut dyn FnMut()) {
        *self.held.lock().unwrap() = Some(Vec::new());
        let bars = self.bars.get().map(|bars| &bars.0);
        bars.inspect(|bars| {
            _ = bars.clear();
            bars.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        });
        work();
        self.held.lock().unwrap().take().iter().flatten().for_each(Message::write);
        bars.inspect(|bars| bars.set_draw_target(indicatif::ProgressDrawTarget::stderr()));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is ours").progress_chars("━━─")
}
