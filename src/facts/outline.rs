//! A program's named functions and the calls between them.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ir::{FileId, FunctionId};
use super::link::{FunctionRef, Linker};
use super::program::{Program, Storage};
use crate::digest::Digest;
use crate::error::Result;
use crate::finding::Place;

/// A named function, or a file's top level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub path: String,
    pub name: String,
    pub line: u32,
    pub end_line: u32,
}

/// All the functions of a file that go by one name, with the anonymous ones inside them.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    pub callees: Vec<Mark>,
}

/// Stands for a path and the name of a function there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mark(#[serde(with = "postcard::fixint::le")] u64);

impl Mark {
    pub fn of(path: &str, name: &str) -> Self {
        Self(FxBuildHasher.hash_one((path, name)))
    }
}

impl Program {
    pub fn outline(&self, storage: &dyn Storage) -> Result<Vec<Outline>> {
        Ok(self.of_each_file(storage, "outline", Linker::outline)?.concat())
    }

    /// Each source file's path, and its functions sorted by name.
    pub fn calls(&self, storage: &dyn Storage) -> Result<Vec<(&str, Vec<Caller>)>> {
        let files = self.of_each_file(storage, "calls", Linker::calls_made)?;
        Ok(self.sources().map(|(_, entry, _)| entry.path.as_str()).zip(files).collect())
    }

    /// A cached result for each source file.
    pub(super) fn of_each_file<'p, T: Send + Serialize + DeserializeOwned>(
        &'p self,
        storage: &'p dyn Storage,
        name: &str,
        compute: fn(&mut Linker<'p>, FileId) -> T,
    ) -> Result<Vec<T>> {
        let library = self.library.identity();
        let jobs = self.sources().map(|(file, entry, _)| (Digest::of(&(name, &entry.path, library)), file));
        self.cached(storage, &jobs.collect_vec(), |linker, file| compute(linker, *file))
    }
}

impl Linker<'_> {
    fn outline(&mut self, file: FileId) -> Vec<Outline> {
        let mut functions = self.functions_of(file).collect_vec();
        functions.retain(|at| at.function == FunctionId::TOP_LEVEL || !self.signature(*at).name.is_empty());
        let outline = |at| {
            let Place { path, line, end_line, .. } = self.place_of_function(at);
            Outline { path, name: self.function_name(at), line, end_line }
        };
        functions.into_iter().map(outline).collect()
    }

    fn calls_made(&mut self, file: FileId) -> Vec<Caller> {
        let groups = self.functions_of(file).into_group_map_by(|at| self.function_name(*at));
        let caller = |(name, parts): (String, Vec<FunctionRef>)| {
            let callees = self.calls_in(parts).into_iter().flat_map(|call| self.callees(call).functions);
            let marks = callees.sorted_unstable().dedup();
            let marks = marks.map(|callee| Mark::of(self.path(callee.file), &self.function_name(callee)));
            Caller { name, callees: marks.sorted_unstable().dedup().collect() }
        };
        groups.into_iter().sorted().map(caller).collect()
    }
}
