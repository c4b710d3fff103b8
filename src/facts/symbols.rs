//! What a program defines, and the calls to and from each definition, in a user's terms.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::file::Role;
use super::ir::{FileId, FunctionId, Op, Value};
use super::link::{FunctionRef, Linker, Site};
use super::program::{Program, Storage};
use super::{Label, last_name};

use crate::error::Result;
use crate::finding::Place;

/// A named function, a class, or a variable of the top level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub place: Place,
    /// A method's is qualified by its class.
    pub name: String,
    /// The names of the functions that it is nested in, each followed by a dot.
    pub within: String,
    pub kind: Kind,
    created: Label,
}

impl Definition {
    /// Only overloads in one file share this.
    pub fn nested_name(&self) -> String {
        [&*self.within, &self.name].concat()
    }

    /// Those of one file, among some that are sorted by place.
    pub fn all_in<'a>(sorted: &'a [Self], path: &str) -> &'a [Self] {
        let rest = &sorted[sorted.partition_point(|it| it.place.path.as_str() < path)..];
        &rest[..rest.partition_point(|it| it.place.path == path)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Function,
    Class,
    Variable,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct CallSite {
    pub place: Place,
    /// The function that it is in.
    pub caller: String,
    /// Roughly as it was written.
    pub text: String,
    /// The definition is not called here, but handed to a library that may call it.
    pub is_callback: bool,
}

impl Program {
    /// File by file, each in the order of its lines.
    pub fn declarations(&self, storage: &dyn Storage) -> Result<Vec<Definition>> {
        Ok(self.of_each_file(storage, "declarations", Linker::declarations)?.concat())
    }
}

impl Linker<'_> {
    pub fn declarations(&mut self, file: FileId) -> Vec<Definition> {
        let (facts, top) = (self.file(file), FunctionRef { file, function: FunctionId::TOP_LEVEL });
        let mut found = Vec::new();
        for (id, function) in facts.functions.iter().enumerate().filter(|(_, it)| !it.name.is_empty()) {
            let at = top.sibling(FunctionId::at(id));
            let (place, name) = (self.place_of_function(at), self.function_name(at));
            let created = self.label(at.sibling(function.parent).at(function.created));
            let within = self.nesting(at.sibling(function.parent));
            found.push(Definition { place, name, within, kind: Kind::Function, created });
        }
        let mut add = |linker: &mut Self, name: &str, kind, created: (FunctionId, Value)| {
            let site = top.sibling(created.0).at(created.1);
            let (place, created) = (linker.place(site), linker.label(site));
            found.push(Definition {
                place,
                name: name.to_owned(),
                within: linker.nesting(site.function),
                kind,
                created,
            });
        };
        for class in facts.classes.iter().filter(|class| !class.name.is_empty()) {
            add(self, &class.name, Kind::Class, (class.parent, class.created));
        }
        let names = facts.functions.iter().map(|function| function.name);
        let taken: ustr::UstrSet = names.chain(facts.classes.iter().map(|class| class.name)).collect();
        for variable in facts.variables.iter().filter(|it| it.is_top_level && !taken.contains(&it.name)) {
            // Front ends keep notes of their own under names that no program can spell.
            let is_written = variable.name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
            if let Some(first) = variable.assignments.first().filter(|_| is_written)
                && !self.is_second_name(top.sibling(first.function).at(first.value))
            {
                add(self, &variable.name, Kind::Variable, (first.function, first.value));
            }
        }
        found.sort_by(|one, other| one.place.cmp(&other.place));
        found
    }

    fn nesting(&mut self, at: FunctionRef) -> String {
        let mut named = self.enclosing(at);
        named.retain(|around| !self.signature(*around).name.is_empty());
        named.into_iter().rev().map(|around| self.function_name(around) + ".").collect()
    }

    /// Whether a value is imported, or is a definition with a name of its own.
    fn is_second_name(&mut self, site: Site) -> bool {
        match self.op(site) {
            Op::Attr(object, _) => self.is_second_name(site.with(*object)),
            op => matches!(op, Op::Import(_) | Op::Function(_) | Op::Class(_)),
        }
    }

    /// The calls that may run a function or build a class, under whatever name.
    pub fn calls_to(&mut self, definition: &Definition) -> Vec<CallSite> {
        let Some(site) = self.site_of(definition) else { return Vec::new() };
        let uses = self.uses(site);
        let calls =
            self.function_at(site).map_or_else(|| uses.calls.clone(), |function| self.callers(function));
        let direct = calls.into_iter().map(|call| (call, false));
        let handed =
            uses.handed.iter().filter(|_| definition.kind == Kind::Function).map(|call| (*call, true));
        direct.chain(handed).map(|(call, is_callback)| self.call_site(call, is_callback)).sorted().collect()
    }

    /// The calls that a function makes of the program's own functions, each with the place of its callee.
    pub fn calls_from(&mut self, definition: &Definition) -> Vec<(CallSite, Place)> {
        let Some(own) = self.site_of(definition).and_then(|site| self.function_at(site)) else {
            return Vec::new();
        };
        let parts =
            self.functions_of(own.file).filter(|part| self.enclosing(*part).contains(&own)).collect_vec();
        let mut found = Vec::new();
        for call in self.calls_in(parts) {
            for callee in self.callees(call).functions {
                found.push((self.call_site(call, false), self.place_of_function(callee)));
            }
        }
        found.sort();
        found
    }

    /// The calls of something outside the program, named by the end of its dotted name.
    pub fn library_calls(&mut self, name: &str) -> Vec<CallSite> {
        let is_it = |api: &ustr::Ustr| {
            api.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/', ':']))
        };
        let mut found = Vec::new();
        for file in self.files_with(Role::Mention.key(last_name(name))) {
            let all = self.functions_of(file);
            for call in self.calls_in(all) {
                if self.callees(call).apis.iter().any(is_it) {
                    found.push(self.call_site(call, false));
                }
            }
        }
        found.sort();
        found
    }

    /// The calls in some functions of a file.
    pub(super) fn calls_in(&mut self, functions: impl IntoIterator<Item = FunctionRef>) -> Vec<Site> {
        let mut calls = Vec::new();
        for at in functions {
            let values = self.body(at).values().filter(|(_, op)| op.as_call().is_some());
            calls.extend(values.map(|(value, _)| at.at(value)));
        }
        calls
    }

    fn site_of(&mut self, definition: &Definition) -> Option<Site> {
        let file = self.file_at(&definition.place.path)?;
        self.labelled(file, definition.created)
    }

    fn call_site(&mut self, call: Site, is_callback: bool) -> CallSite {
        let caller = self.function_name(call.function);
        CallSite { place: self.place(call), caller, text: self.spell(call), is_callback }
    }
}
