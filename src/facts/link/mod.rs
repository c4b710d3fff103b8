//! The linker: what values denote across files, worked out on demand. It is the only way to read a program,
//! and it records every read.

mod calls;
mod contents;
mod files;
mod members;
mod memo;
mod namesakes;
mod overloads;
mod resolve;
mod uses;
mod values;

use std::sync::Arc;

use smallvec::SmallVec;
use ustr::Ustr;

pub use self::calls::{Callees, Passing};
pub use self::files::Files;
use self::memo::{Fuel, Memo};
use self::namesakes::{Listing, Table};
pub use self::resolve::{Effort, UNKNOWN, is_unknown};
pub use self::uses::Uses;
use super::ir::{FileId, FunctionId, Value, VariableId};
use super::program::{Program, Storage};
use super::reads::Log;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionRef {
    pub file: FileId,
    pub function: FunctionId,
}

/// A value of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: FunctionRef,
    pub value: Value,
}

/// What a value may denote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// Something outside the program, by the names that lead to it. Calls and indexing add no name, so
    /// `connect().cursor()` is `sqlite3.connect.cursor`. A callback's first parameter is `$0`.
    Api(Ustr),
    Module(FileId),
    /// A package that is a folder.
    Folder(Ustr),
    /// The function, class or object that is created at a site.
    Def(Site),
    /// An instance of the class created at a site; unless `exact`, maybe of a subclass.
    Instance {
        class: Site,
        exact: bool,
    },
}

pub type Targets = SmallVec<[Target; 2]>;

pub struct Linker<'p> {
    pub program: &'p Program,
    pub(super) storage: &'p dyn Storage,
    log: Log,
    fuel: Fuel,
}

/// The answers that all of a program's linkers share.
#[derive(Default)]
pub(super) struct Memos {
    values: Memo<(Site, Effort), Targets>,
    members: Memo<(Target, Ustr), Targets>,
    imports: Memo<(FileId, Ustr, bool), Targets>,
    lineages: Memo<Site, Targets>,
    methods: Memo<(Ustr, Option<Site>), Targets>,
    published: Memo<FunctionRef, bool>,
    uses: Memo<Site, Arc<Uses>>,
    tables: Memo<(Listing, Ustr), Table>,
    readers: Memo<(FileId, VariableId), Arc<[Site]>>,
    unpackers: Memo<Site, Arc<[Site]>>,
    objects: Memo<(FileId, Ustr), Arc<[Site]>>,
    api_members: dashmap::DashMap<(Ustr, Ustr), Targets, rustc_hash::FxBuildHasher>,
}

impl<'p> Linker<'p> {
    pub(super) fn new(program: &'p Program, storage: &'p dyn Storage) -> Self {
        Self { program, storage, log: Log::default(), fuel: Fuel::FULL }
    }
}

impl FunctionRef {
    pub fn at(self, value: Value) -> Site {
        Site { function: self, value }
    }

    /// Another function of the same file.
    pub fn sibling(self, function: FunctionId) -> Self {
        Self { function, ..self }
    }
}

impl Site {
    /// Another value of the same function.
    pub fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

impl Target {
    pub fn api(self) -> Option<Ustr> {
        match self {
            Self::Api(name) => Some(name),
            _ => None,
        }
    }

    /// Where it, or its class, is created.
    pub fn site(self) -> Option<Site> {
        match self {
            Self::Def(site) | Self::Instance { class: site, .. } => Some(site),
            _ => None,
        }
    }
}

/// A value that may be more things than this is taken to be the first so many.
const MAX_TARGETS: usize = 24;

/// Adds those of `more` that are new.
fn merge(targets: &mut Targets, more: impl IntoIterator<Item = Target>) {
    for target in more {
        if targets.len() < MAX_TARGETS && !targets.contains(&target) {
            targets.push(target);
        }
    }
}

fn union<T>(items: impl IntoIterator<Item = T>, mut each: impl FnMut(T) -> Targets) -> Targets {
    let mut targets = Targets::new();
    items.into_iter().for_each(|item| merge(&mut targets, each(item)));
    targets
}
