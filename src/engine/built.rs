//! What a finished build hands back.

use std::borrow::Cow;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Output;
use super::ledger::Book;
use super::record::Flags;
use crate::error::Exit;
use crate::graph::{Graph, NodeId, Project, Subject, node_name};
use crate::spend::{Spend, Usage};

pub struct Built {
    /// The run's id.
    pub run: String,
    pub exit: Exit,
    pub project: Project,
    pub cache_dir: Utf8PathBuf,
    /// Every action's node that has outputs (it ran, was fresh, was restored or is unfinished), in the
    /// graph's order.
    pub outputs: Vec<Output>,
    pub graph: Graph,
    pub seconds: f64,
    pub(super) book: Book,
    pub(super) wanted: Vec<bool>,
    /// In the graph's order. A wanted node that is not here was fresh.
    pub(super) done: Vec<Done>,
}

impl Built {
    /// The nodes that the build covered, in the graph's order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.graph.ids().filter(|&node| self.wanted[node as usize])
    }

    pub(super) fn done(&self, node: NodeId) -> Option<&Done> {
        self.done.binary_search_by_key(&node, |done| done.node).ok().map(|index| &self.done[index])
    }

    pub fn state(&self, node: NodeId) -> State {
        self.done(node).map_or(State::Fresh, |done| done.state)
    }

    /// How many nodes ended in a state.
    pub fn count(&self, state: State) -> usize {
        match state {
            State::Fresh => {
                self.nodes().count() - self.done.iter().filter(|done| done.state != state).count()
            }
            _ => self.done.iter().filter(|done| done.state == state).count(),
        }
    }

    pub fn row(&self, node: NodeId) -> Row<'_> {
        let fresh = Row::fresh(self.graph.target(node), self.graph.item(node));
        let Some(done) = self.done(node) else { return fresh };
        let reason = Some(Cow::from(&done.reason)).filter(|reason| !reason.is_empty());
        let row = Row {
            state: done.state,
            reason,
            seconds: round(done.seconds.into()),
            units: done.units,
            place: done.place,
            ..fresh
        };
        let Some(Bill { model, spend, most }) = done.bill.as_deref() else { return row };
        let with_all_steps = most.map(|most| Estimate { calls: most.calls, usd: most.usd() });
        Row {
            model: Some(model.clone()),
            calls: spend.calls,
            usd: spend.usd(),
            usage: Some(spend.usage),
            with_all_steps,
            ..row
        }
    }

    /// What the models cost, or in a dry run are likely to.
    pub fn spend(&self) -> Spend {
        self.done.iter().filter_map(|done| Some(done.bill.as_ref()?.spend)).sum()
    }

    /// Why a node last ran or was restored, if it ever has.
    pub fn last_reason(&self, node: NodeId) -> Option<String> {
        let record = self.book.record(node);
        record
            .flags()
            .contains(Flags::KNOWN)
            .then(|| self.book.subject(&self.graph, record.header.reason).to_string())
    }

    /// What the covered nodes and the graph itself were found to depend on.
    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let reads = self.nodes().flat_map(|node| {
            let recorded =
                self.book.record(node).reads.iter().filter(|fact| fact.tag != super::record::Fact::SCRATCH);
            recorded.map(|fact| fact.subject).chain(self.graph.reads(node).iter().copied())
        });
        reads
            .chain(self.graph.consulted.iter().map(|consulted| consulted.0))
            .map(|subject| self.book.subject(&self.graph, subject))
    }
}

/// To a tenth of a millisecond.
pub(super) fn round(seconds: f64) -> f64 {
    (seconds * 1e4).round() / 1e4
}

/// What became of a node. A target's state is the greatest of its nodes'.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Fresh,
    Restored,
    Ran,
    /// It would run or be restored. Only a dry run says so.
    Stale,
    Skipped,
    Unfinished,
    Failed,
}

/// Where a node ran, or was restored from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Place {
    Local,
    /// The executor.
    Remote,
    SharedCache,
}

/// A node that a worker attended to, or would have.
pub struct Done {
    pub node: NodeId,
    pub state: State,
    pub exit: Exit,
    /// In a dry run: whether it is known what they will be.
    pub has_outputs: bool,
    pub seconds: f32,
    /// Why it had work to do, or why that did not end well.
    pub reason: String,
    pub units: UnitCounts,
    /// A budget ran out here, or on the way here.
    pub is_partial: bool,
    pub bill: Option<Box<Bill>>,
    pub place: Option<Place>,
    /// For an action, the digest of what it observed and of the outputs that it reads.
    pub(super) basis: [u8; 8],
}

pub struct Bill {
    pub model: String,
    /// For a stale node, what it would cost if the model answered at once.
    pub spend: Spend,
    /// And what if the model took every step.
    pub most: Option<Spend>,
}

impl Bill {
    pub(super) fn new(model: &str) -> Self {
        Self { model: model.to_owned(), spend: Spend::default(), most: None }
    }
}

impl Done {
    pub(super) fn new(node: NodeId) -> Self {
        let (seconds, reason, units, is_partial, bill, place, basis) = Default::default();
        Self {
            node,
            state: State::Fresh,
            exit: Exit::Done,
            has_outputs: true,
            seconds,
            reason,
            units,
            is_partial,
            bill,
            place,
            basis,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitCounts {
    pub computed: usize,
    pub reused: usize,
}

/// A node in a run's record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row<'a> {
    pub name: Cow<'a, str>,
    pub item: Option<Cow<'a, str>>,
    pub state: State,
    pub reason: Option<Cow<'a, str>>,
    pub seconds: f64,
    pub units: UnitCounts,
    #[serde(rename = "where")]
    pub place: Option<Place>,
    pub model: Option<String>,
    pub calls: u32,
    pub usd: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_all_steps: Option<Estimate>,
}

/// What a stale node would spend if its model took every step, and its budget let it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub calls: u32,
    pub usd: f64,
}

impl<'a> Row<'a> {
    pub(super) fn fresh(name: &'a str, item: Option<&'a str>) -> Self {
        let (reason, seconds, units, model, calls, usd, usage, with_all_steps) = Default::default();
        Self {
            name: name.into(),
            item: item.map(Cow::from),
            state: State::Fresh,
            reason,
            seconds,
            units,
            place: None,
            model,
            calls,
            usd,
            usage,
            with_all_steps,
        }
    }

    pub fn node_name(&self) -> String {
        node_name(&self.name, self.item.as_deref())
    }
}
