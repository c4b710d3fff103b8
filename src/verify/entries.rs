//! The entry points of a program: the functions in which untrusted input first appears.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Analyser, Solver};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::ir::{FileId, FunctionId, Op};
use crate::facts::link::{Effort, FunctionRef, Site};
use crate::facts::program::Storage;
use crate::finding::Place;
use crate::rules::format::SourceKind;
use crate::rules::{Fact, Says, Topics};

#[derive(Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: String,
    pub function: Place,
    /// The first of its inputs.
    pub input: Place,
}

impl Analyser {
    pub fn entry_points(&self, storage: &dyn Storage) -> Result<Vec<EntryPoint>> {
        let key = |path: &str| Digest::of(&("entry points", self.rules.identity, path));
        let jobs = self.program.sources().map(|(file, entry, _)| (key(&entry.path), file)).collect_vec();
        let files =
            self.program.cached(storage, &jobs, |linker, file| self.solver(linker).entry_points(*file))?;
        Ok(files.into_iter().flatten().collect())
    }
}

impl Solver<'_, '_> {
    fn entry_points(&mut self, file: FileId) -> Vec<EntryPoint> {
        let functions = (0..self.linker.file(file).functions.len()).map(FunctionId::at);
        let entry = |function| {
            let at = FunctionRef { file, function };
            let mut sites = self.linker.body(at).values().map(|(value, _)| at.at(value));
            let input = sites.find(|site| self.is_input(*site))?;
            let (name, function) = (self.linker.function_name(at), self.linker.place_of_function(at));
            Some(EntryPoint { name, function, input: self.linker.place(input) })
        };
        functions.filter_map(entry).collect()
    }

    fn is_input(&mut self, site: Site) -> bool {
        let facts = match self.linker.op(site) {
            Op::Call(call) if self.topics(site.with(call.callee)).contains(Topics::SOURCE) => {
                self.facts_of(site.with(call.callee), Effort::LOCAL)
            }
            Op::Attr(..) | Op::Global(_) if self.topics(site).contains(Topics::SOURCE) => {
                self.facts_of(site, Effort::LOCAL)
            }
            Op::Param(index) => self.facts_of_parameter(site, *index as usize),
            _ => return false,
        };
        facts.iter().any(
            |fact: &&Fact| matches!(&fact.says, Says::Source(source) if source.kind < SourceKind::Stored),
        )
    }
}
