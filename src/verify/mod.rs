//! Raises alerts, and verifies them. One solver slices the program backward from a sink; each pass then asks
//! its own question of the slice.

mod alerts;
mod anchor;
mod arguments;
mod conditions;
mod constants;
mod defence;
mod doubt;
mod entries;
mod knowledge;
mod passes;
mod prototype;
mod sinks;
mod slice;
pub mod standalone;
mod trace;

use std::hash::Hash;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use self::constants::{Context, Liveness};
use self::slice::Graph;
use crate::facts::Recorded;
use crate::facts::ir::Point;
use crate::facts::link::{FunctionRef, Linker, Site};
use crate::facts::program::Program;
use crate::rules::format::SourceKind;
use crate::rules::{Book, Rules};

pub use self::alerts::assign_ids;
pub use self::passes::unsupported;

type Shared<K, V> = DashMap<K, V, FxBuildHasher>;

/// One language's program under one set of rules. What it works out is shared by all the passes.
pub struct Analyser {
    pub program: Program,
    rules: Arc<Rules>,
    /// The inputs that are untrusted only because the settings say so.
    extra_sources: Vec<SourceKind>,
    /// Set while one rule is being tested.
    only_rule: Option<ustr::Ustr>,
    liveness: Shared<Context, Recorded<Arc<Liveness>>>,
    /// Where a function has the operations that a rule lists, by the address of that list.
    company: Shared<(FunctionRef, usize), Recorded<Arc<[Point]>>>,
    /// Whether an operation meets a sink's conditions, by the address of that sink.
    conditions: Shared<(Site, usize), Recorded<bool>>,
    graph: Graph,
}

impl Analyser {
    pub fn new(program: Program, rules: Arc<Rules>, extra_sources: Vec<SourceKind>) -> Self {
        Self {
            program,
            rules,
            extra_sources,
            only_rule: None,
            liveness: Shared::default(),
            company: Shared::default(),
            conditions: Shared::default(),
            graph: Graph::default(),
        }
    }

    fn solver<'a, 'p>(&'p self, linker: &'a mut Linker<'p>) -> Solver<'a, 'p> {
        Solver { linker, book: self.rules.book(self.program.language), analyser: self }
    }
}

/// One thread's view of an [`Analyser`]. The files of this module each add a part of its abilities.
struct Solver<'a, 'p> {
    linker: &'a mut Linker<'p>,
    book: &'p Book,
    analyser: &'p Analyser,
}

impl<'p> Solver<'_, 'p> {
    /// Works something out, with what that reads.
    fn record<T>(&mut self, work: impl FnOnce(&mut Solver<'_, 'p>) -> T) -> Recorded<T> {
        let analyser = self.analyser;
        self.linker.record(|linker| work(&mut analyser.solver(linker)))
    }

    /// The same, once for all threads and passes. The key must settle the result.
    fn remembered<K: Eq + Hash, T: Clone>(
        &mut self,
        known: &Shared<K, Recorded<T>>,
        key: K,
        work: impl FnOnce(&mut Solver<'_, 'p>) -> T,
    ) -> T {
        if let Some(recorded) = known.get(&key) {
            return self.linker.replay(&recorded).clone();
        }
        let recorded = self.record(work);
        known.insert(key, recorded.clone());
        recorded.value
    }
}
