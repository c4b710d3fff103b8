//! What a repository has, by its facts: files, definitions, routes and tables.

mod conventions;
mod methods;
mod path;
mod prefixes;
mod routes;
mod tables;
mod values;

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::methods::METHODS;
pub use self::path::Shape;
use self::prefixes::{Mounts, Prefixes};
use crate::error::Result;
use crate::facts::file::{Key, Role};
use crate::facts::ir::{ArgKind, Const, Entry, FileId, FunctionId, Op};
use crate::facts::link::{FunctionRef, Linker, Site, Target};
use crate::facts::program::{Program, Storage};
use crate::facts::symbols::Definition;

#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    /// Every file, source or not. Sorted.
    pub files: Vec<String>,
    pub definitions: Vec<Definition>,
    /// The classes that have a base, and so may have members that they do not declare.
    pub heirs: BTreeSet<String>,
    pub routes: Vec<Route>,
    pub tables: Vec<Table>,
    /// Every name that the code uses, a library's included.
    names: BTreeSet<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spot {
    pub path: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Route {
    /// None means that the handler is given every method.
    pub methods: Vec<String>,
    /// As the framework writes it, with `…` for a prefix that is out of sight.
    pub path: String,
    pub handler: Option<String>,
    pub spot: Spot,
}

/// What one place says of a table. Several may speak of the same one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    /// It has no other columns but those that other places name.
    pub is_whole: bool,
    pub spot: Spot,
}

/// What one file says by itself.
#[derive(Default)]
struct Declared {
    names: Vec<Key>,
    heirs: Vec<String>,
    tables: Vec<Table>,
    calls: Vec<(Site, String)>,
    mounts: Vec<(Target, Site)>,
}

impl Inventory {
    pub fn add_program(&mut self, program: &Program, storage: &dyn Storage) -> Result<()> {
        let files = program.sources().map(|(file, ..)| file).collect_vec();
        let declared: Vec<_> =
            files.par_iter().map(|file| Declared::of(&mut program.linker(storage), *file)).collect();
        let mut mounts = Mounts::default();
        for (mounted, call) in declared.iter().flat_map(|own| &own.mounts) {
            mounts.entry(*mounted).or_default().push(*call);
        }
        self.routes.par_extend(files.par_iter().zip(&declared).flat_map_iter(|(file, own)| {
            let (linker, prefixes) = (&mut program.linker(storage), Prefixes::new(&mounts));
            routes::Finder { linker, prefixes, routes: Vec::new() }.file(*file, &own.calls)
        }));
        for own in declared {
            self.names.extend(own.names);
            self.heirs.extend(own.heirs);
            self.tables.extend(own.tables);
        }
        self.definitions.extend(program.declarations(storage)?);
        program.check()
    }

    /// Takes in a file that has no facts, such as a schema or a test. Any of its words may be a name.
    pub fn add_text(&mut self, path: &str, text: &str) {
        self.names.extend(keys(text));
        if is_schema(path) {
            self.tables.extend(tables::declared_in(text, &Spot { path: path.to_owned(), line: 1 }));
        }
    }

    /// Whether the code uses a name in any way. Comments and prose do not count.
    pub fn uses(&self, name: &str) -> bool {
        keys(name).all(|key| self.names.contains(&key))
    }
}

/// Whether a file that is no source declares tables.
pub fn is_schema(path: &str) -> bool {
    [".sql", ".prisma"].iter().any(|extension| path.ends_with(extension))
}

fn keys(text: &str) -> impl Iterator<Item = Key> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(|word| Role::Mention.key(word))
}

impl Declared {
    fn of(linker: &mut Linker, file: FileId) -> Self {
        let (facts, mut own) = (linker.file(file), Self::default());
        for function in (0..facts.functions.len()).map(FunctionId::at) {
            let at = FunctionRef { file, function };
            let signature = facts.function(function);
            own.name(&signature.name);
            signature.params.iter().for_each(|param| own.name(&param.name));
            linker.body(at).values().for_each(|(value, op)| own.value(linker, at.at(value), op));
        }
        facts.variables.iter().for_each(|variable| own.name(&variable.name));
        own.names.sort_unstable();
        own.names.dedup();
        own
    }

    fn name(&mut self, name: &str) {
        self.names.extend(keys(name));
    }

    fn value(&mut self, linker: &mut Linker, site: Site, op: &Op) {
        match op {
            Op::Global(name) | Op::Import(name) | Op::Attr(_, name) | Op::SetAttr(_, name, _) => {
                self.name(name)
            }
            Op::Const(Const::Text(text)) if text.contains(' ') => {
                self.tables.extend(tables::in_string(linker, site, text));
            }
            Op::Const(Const::Text(key)) => self.name(key),
            Op::Object(entries) => {
                for entry in entries {
                    if let Entry::Field(name, _) = entry {
                        self.name(name);
                    }
                }
            }
            Op::Class(id) => {
                let class = linker.file(site.function.file).class(*id);
                self.name(&class.name);
                class.members.iter().for_each(|(name, _)| self.name(name));
                self.heirs.extend((!class.bases.is_empty()).then(|| class.name.to_string()));
                self.tables.extend(tables::of_class(linker, site));
            }
            Op::Call(call) if !call.args.is_empty() => {
                for arg in &call.args {
                    if let ArgKind::Named(name) = arg.kind {
                        self.name(&name);
                    }
                }
                let name = values::name(linker, site);
                self.tables.extend(tables::of_call(linker, site, &name));
                self.mounts.extend(prefixes::mounted_by(linker, site, &name));
                self.calls.push((site, name));
            }
            _ => {}
        }
    }
}

impl Spot {
    fn of(linker: &mut Linker, site: Site) -> Self {
        let place = linker.place(site);
        Self { path: place.path, line: place.line }
    }
}

impl Table {
    fn open(name: &str, columns: Vec<String>, spot: Spot) -> Self {
        Self { name: name.trim_matches(['`', '"']).to_owned(), columns, is_whole: false, spot }
    }
}

impl Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let methods = if self.methods.is_empty() { "any method".into() } else { self.methods.join(", ") };
        let path = if self.path.is_empty() { "/" } else { &self.path };
        let handler = self.handler.as_ref().map(|handler| format!("{handler}, ")).unwrap_or_default();
        write!(f, "{methods} `{path}` ({handler}{})", self.spot)
    }
}
