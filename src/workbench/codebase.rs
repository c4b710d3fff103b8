//! One revision as an investigation sees it: definitions, calls and text, in all its languages.

use crate::error::Result;
use crate::facts::program::{Program, Storage};
pub use crate::facts::symbols::{CallSite, Definition, Kind};
use crate::finding::Place;
use crate::source::decode;

pub struct Codebase<'a> {
    programs: Vec<&'a Program>,
    storage: &'a dyn Storage,
    /// Sorted by place.
    definitions: Vec<Definition>,
}

impl<'a> Codebase<'a> {
    /// Hands the codebase to `work`, whose result is void if a file could not be loaded meanwhile.
    pub fn with<T>(
        programs: Vec<&'a Program>,
        storage: &'a dyn Storage,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let mut definitions = Vec::new();
        for program in &programs {
            definitions.extend(program.declarations(storage)?);
        }
        definitions.sort_by(|one, other| one.place.cmp(&other.place));
        let codebase = Self { programs, storage, definitions };
        let result = work(&codebase);
        codebase.check().and(result)
    }

    /// An error if some answer so far was made without a file that it needed.
    pub fn check(&self) -> Result<()> {
        self.programs.iter().try_for_each(|program| program.check())
    }

    /// The source files that were analysed.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.programs.iter().flat_map(|program| program.sources()).map(|(_, entry, _)| entry.path.as_str())
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    pub fn definitions_in(&self, path: &str) -> &[Definition] {
        Definition::all_in(&self.definitions, path)
    }

    /// The innermost named function that holds a place.
    pub fn around(&self, place: &Place) -> Option<&Definition> {
        let mut definitions = self.definitions_in(&place.path).iter();
        definitions.rfind(|it| it.kind == Kind::Function && holds(&it.place, place))
    }

    pub fn callers(&self, definition: &Definition) -> Vec<CallSite> {
        let program = self.holding(&definition.place.path);
        program.map(|program| program.linker(self.storage).calls_to(definition)).unwrap_or_default()
    }

    /// A function's calls of the codebase's own functions.
    pub fn callees(&self, definition: &Definition) -> Vec<(CallSite, &Definition)> {
        let program = self.holding(&definition.place.path);
        let calls =
            program.into_iter().flat_map(|program| program.linker(self.storage).calls_from(definition));
        calls.filter_map(|(call, callee)| Some((call, self.around(&callee)?))).collect()
    }

    /// The calls of something that the codebase does not define, such as `subprocess.run`.
    pub fn library_calls(&self, name: &str) -> Vec<CallSite> {
        self.programs.iter().flat_map(|program| program.linker(self.storage).library_calls(name)).collect()
    }

    /// The text of a source file, with one kind of line ending.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let entry = self.programs.iter().find_map(|program| Some(program.entry(program.find(path)?)));
        entry.map(|entry| Ok(decode(&self.storage.bytes(entry)?))).transpose()
    }

    fn holding(&self, path: &str) -> Option<&'a Program> {
        self.programs.iter().copied().find(|program| program.find(path).is_some())
    }
}

/// Whether `inner` begins within `outer`.
pub fn holds(outer: &Place, inner: &Place) -> bool {
    let within = (outer.line, outer.column)..=(outer.end_line, outer.end_column);
    outer.path == inner.path && within.contains(&(inner.line, inner.column))
}
