//! A program's functions and the calls between them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::ir::{FileId, FunctionId};
use super::link::{FunctionRef, Linker};
use super::program::{Program, Storage};
use crate::digest::Digest;
use crate::error::Result;

/// A named function, with the anonymous ones inside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub path: String,
    pub name: String,
    pub line: u32,
    pub end_line: u32,
    /// Each as `path::name`.
    pub callers: BTreeSet<String>,
}

impl Program {
    pub fn outline(&self, storage: &dyn Storage) -> Result<Vec<Outline>> {
        let key = |path: &str| Digest::of(&("outline", path, self.library.identity()));
        let jobs: Vec<_> = self.sources().map(|(file, entry, _)| (key(&entry.path), file)).collect();
        let files = self.cached(storage, &jobs, |linker, file| linker.outline(*file))?;
        let mut callers = BTreeMap::<_, BTreeSet<_>>::new();
        for (function, callees) in files.iter().flatten() {
            for callee in callees {
                callers
                    .entry(callee.clone())
                    .or_default()
                    .insert(format!("{}::{}", function.path, function.name));
            }
        }
        let called = |(function, _): (Outline, _)| {
            let callers = callers.get(&(function.path.clone(), function.name.clone()));
            Outline { callers: callers.cloned().unwrap_or_default(), ..function }
        };
        Ok(files.into_iter().flatten().map(called).collect())
    }
}

impl Linker<'_> {
    /// A file's functions, each with the paths and names of those that it calls.
    fn outline(&mut self, file: FileId) -> Vec<(Outline, BTreeSet<(String, String)>)> {
        let facts = self.file(file);
        let named = |id: &FunctionId| {
            facts.enclosing(*id).find(|id| !facts.function(*id).name.is_empty()).unwrap_or_default()
        };
        let groups = (0..facts.functions.len()).map(FunctionId::at).into_group_map_by(named);
        let outline = |(function, parts): (FunctionId, Vec<FunctionId>)| {
            let at = FunctionRef { file, function };
            let mut callees = BTreeSet::new();
            for call in self.calls_in(file, parts) {
                callees.extend(self.callees(call).functions);
            }
            let callees = callees
                .into_iter()
                .map(|callee| (self.path(callee.file).to_owned(), self.function_name(callee)))
                .collect();
            let place = self.place_of_function(at);
            let (name, callers) = (self.function_name(at), BTreeSet::new());
            (Outline { path: place.path, name, line: place.line, end_line: place.end_line, callers }, callees)
        };
        groups.into_iter().sorted_by_key(|(function, _)| *function).map(outline).collect()
    }
}
