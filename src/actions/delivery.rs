//! Takes what a run's `remember`, `propose` and `improve` wrote to the memory store.

use camino::Utf8Path;
use serde_json::Value;

use super::improve::{self, Improve};
use super::measure::{self, Measure};
use super::propose::{self, Propose};
use super::remember::{self, Remember};
use crate::engine::{Action, Built, Output};
use crate::error::{Context, Error, Result};
use crate::graph::Project;
use crate::improve::round::Journal;
use crate::memory::row::{Outcome, parse_lines};
use crate::memory::{Delivery, Ingested, Location, Parcel, Store};

/// All that a run has for the store.
#[derive(Default)]
pub struct Consignment {
    pub parcel: Parcel,
    proposals: Vec<Value>,
    journals: Vec<Value>,
}

impl Consignment {
    pub fn of(run: &str, outputs: &[Output]) -> Result<Self> {
        let mut consignment =
            Self { parcel: Parcel { run: run.into(), ..Parcel::default() }, ..Self::default() };
        outputs.iter().try_for_each(|output| consignment.add(output))?;
        Ok(consignment)
    }

    fn add(&mut self, output: &Output) -> Result<()> {
        let dir = &output.dir;
        if matches!(output.action, Remember::NAME | Improve::NAME) {
            let rows = text(dir, remember::ROWS)?;
            if !rows.is_empty() {
                let facts =
                    (output.action == Remember::NAME).then(|| text(dir, remember::FACTS)).transpose()?;
                self.parcel.deliveries.push(Delivery {
                    source: dir.join(remember::ROWS).into(),
                    text: rows,
                    facts,
                });
            }
        }
        let raw = match output.action {
            Measure::NAME if output.item.is_none() => measure::SUMMARY,
            Propose::NAME => {
                let proposals = parse_lines(propose::SUPPORTED, &text(dir, propose::SUPPORTED)?);
                self.proposals.extend::<Vec<Value>>(proposals.map_err(Error::failed)?);
                propose::SIGNALS
            }
            Improve::NAME => {
                let journal: Journal = output.read_json(improve::JOURNAL)?;
                self.journals.extend((!journal.entries.is_empty()).then(|| serde_json::json!(journal)));
                improve::GATE
            }
            _ => return Ok(()),
        };
        self.parcel.outputs.push((format!("{}.{raw}", output.target), text(dir, raw)?));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.parcel.deliveries.is_empty() && self.proposals.is_empty()
    }

    /// Rows go first, then the proposals that cite them, then the journals that name those.
    pub fn deliver(self, store: &Store) -> Result<Ingested> {
        let ingested = store.ingest(&self.parcel)?;
        ingested.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        let run = &self.parcel.run;
        self.proposals.into_iter().try_for_each(|proposal| store.record_proposal(proposal, run))?;
        self.journals.into_iter().try_for_each(|journal| store.record_journal(journal, run))?;
        Ok(ingested)
    }
}

/// Delivers a build's outputs. One with nothing for the store does not open it.
pub fn deliver(built: &Built) -> Result<()> {
    let consignment = Consignment::of(&built.run, &built.outputs)?;
    if consignment.is_empty() {
        return Ok(());
    }
    let delivered = open(&built.project).and_then(|store| consignment.deliver(&store));
    delivered.map(drop).map_err(|error| {
        let remedy = error.remedy().map(|help| format!("{help}; ")).unwrap_or_default();
        error.help(format!(
            "{remedy}the build's outputs stand, and `ousast memory ingest` repeats the delivery"
        ))
    })
}

pub fn open(project: &Project) -> Result<Store> {
    Store::open(Location::find(project.memory.as_deref(), &project.folder)?)
}

/// Says what became of the edits that the gate tried.
pub fn announce(built: &Built) -> Result<()> {
    for output in built.outputs.iter().filter(|output| output.action == Improve::NAME) {
        let journal: Journal = output.read_json(improve::JOURNAL)?;
        journal
            .entries
            .iter()
            .filter(|entry| entry.outcome != Outcome::Rejected)
            .for_each(|entry| eprintln!("{entry}"));
        if let Some(advice) = adoption(output) {
            eprintln!("{advice}");
        }
    }
    Ok(())
}

/// How to adopt the policy that `improve` wrote, if it wrote one.
pub fn adoption(output: &Output) -> Option<String> {
    let policy = Some(output.dir.join(improve::POLICY)).filter(|policy| policy.exists())?;
    let shown =
        std::env::current_dir().ok().and_then(|here| policy.strip_prefix(here).ok()).unwrap_or(&policy);
    Some(format!("To adopt the accepted edits, commit a copy of {shown} and name it in `analysis.policy`."))
}

pub fn text(folder: &Utf8Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    std::fs::read_to_string(&path).or_failed(|| format!("cannot read {path}"))
}
