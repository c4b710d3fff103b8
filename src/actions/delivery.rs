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
use crate::memory::row::parse_lines;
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

        let run = &self.parcel.run;
        self.proposals.into_iter().try_for_each(|proposal| store.record_proposal(proposal, run))?;
        self.journals.into_iter().try_for_each(|journal| store.record_journal(journal, run))?;
        Ok(ingested)
    }
}

/// Delivers a build's outputs, and gives the store's warnings. One with nothing for the store does not open it.
pub fn deliver(built: &Built) -> Result<Vec<String>> {
    let consignment = Consignment::of(&built.run, &built.outputs)?;
    if consignment.is_empty() {
        return Ok(Vec::new());
    }
    let delivered = open(&built.project).and_then(|store| consignment.deliver(&store));
    delivered.map(|ingested| ingested.warnings).map_err(|error| {
        let remedy = error.remedy().map(|help| format!("{help}; ")).unwrap_or_default();
        error.help(format!(
            "{remedy}the build's outputs stand, and `ousast memory ingest` repeats the delivery"
        ))
    })
}

pub fn open(project: &Project) -> Result<Store> {
    Store::open(Location::find(project.memory.as_deref(), &project.folder)?)
}

pub fn text(folder: &Utf8Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    std::fs::read_to_string(&path).or_failed(|| format!("cannot read {path}"))
}
