//! Where a function or class goes, and so who calls it. Its value is followed forward from its definition.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use ustr::Ustr;

use super::{Effort, FunctionRef, Linker, Listing, Passing, Site, Target, Targets, is_unknown};
use crate::facts::file::{Key, Role};
use crate::facts::ir::{CONSTRUCTOR, Call, Entry, FileId, Op, Operator, Value, VariableId};
use crate::facts::lang::stem;
use crate::facts::name_of;

/// How many values that hold one function are followed.
const MAX_HOLDERS: usize = 1500;

/// How many files are searched for a name when nothing says which of them may mean the definition.
const MAX_FILES: usize = 200;

#[derive(Debug, Default)]
pub struct Uses {
    pub calls: Vec<Site>,
    /// Calls of libraries that take it as an argument.
    pub handed: Vec<Site>,
    /// The classes, objects and functions that hold or return it.
    pub containers: Vec<Site>,
    /// The files of which it is the whole export.
    pub exported_by: Vec<FileId>,
    /// There were more uses than were followed.
    pub is_cut: bool,
}

/// A value that is the definition, or a collection with the definition in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Itself(Site),
    Within(Site),
}

struct Search<'l, 'p> {
    linker: &'l mut Linker<'p>,
    definition: Site,
    uses: Uses,
    pending: Vec<Holder>,
    seen: FxHashSet<Holder>,
    names: FxHashSet<&'static str>,
}

impl Linker<'_> {
    pub fn uses(&mut self, definition: Site) -> Arc<Uses> {
        self.memoised(&self.program.memos.uses, definition, 1, |linker| {
            let (uses, pending, seen, names) = Default::default();
            Arc::new(Search { linker, definition, uses, pending, seen, names }.run())
        })
    }

    /// The names by which a file that uses a definition is likely to mention it, its class or its module.
    pub(super) fn names_of(&mut self, definition: Site) -> Vec<Key> {
        let file = definition.function.file;
        let mut names = vec![self.program.front_end.module_name(self.path(file))];
        let owners = self.function_at(definition).map(|method| self.receivers(method));
        let classes = owners
            .map_or(vec![definition], |owners| owners.iter().filter_map(|owner| owner.site()).collect());
        let is_method = !classes.contains(&definition);
        for class in classes {
            let lineage = self.lineage(class).into_iter().filter_map(Target::site);
            names.extend(
                lineage.take(if is_method { 6 } else { 1 }).map(|class| self.definition_name(class).as_str()),
            );
        }
        names.into_iter().map(|name| Role::Mention.key(name)).collect()
    }

    /// The operations that give one of a collection's elements, or maybe the collection itself.
    fn unpackers(&mut self, collection: Site) -> Arc<[Site]> {
        self.memoised(&self.program.memos.unpackers, collection, 0, |linker| {
            let usage = linker.usage(collection);
            let unpacks = |user: &Site| match linker.op(*user) {
                Op::Index(whole, _) | Op::Element(whole) => usage.is(*whole),
                op => matches!(op, Op::Phi(_) | Op::Binary(Operator::Or | Operator::And, ..)),
            };
            usage.users().filter(unpacks).collect()
        })
    }

    /// The reads of a shared variable.
    pub fn readers(&mut self, file: FileId, variable: VariableId) -> Arc<[Site]> {
        let key = Role::Mention.key(&self.names(file).variable(variable).name);
        self.memoised(&self.program.memos.readers, (file, variable), 0, |linker| {
            linker.sites_with(file, key, |_, op| *op == Op::Captured(variable)).into()
        })
    }
}

impl Search<'_, '_> {
    fn run(mut self) -> Uses {
        self.hold(Holder::Itself(self.definition));
        self.as_member();
        while let Some(holder) = self.pending.pop() {
            match holder {
                Holder::Itself(site) => self.follow(site),
                Holder::Within(site) => self.follow_collection(site),
            }
        }
        let Uses { calls, handed, containers, .. } = &mut self.uses;
        for sites in [calls, handed, containers] {
            sites.sort_unstable();
            sites.dedup();
        }
        self.uses
    }

    fn hold(&mut self, holder: Holder) {
        if self.seen.len() >= MAX_HOLDERS {
            self.uses.is_cut = true;
        } else if self.seen.insert(holder) {
            self.pending.push(holder);
        }
    }

    fn as_member(&mut self) {
        for (class, name) in self.linker.usage(self.definition).memberships() {
            self.uses.containers.push(class);
            self.by_name(name.as_str());
            if name == CONSTRUCTOR {
                self.constructions(class, 2);
            }
        }
        // A method that is written outside its class.
        if let Some(method) =
            self.linker.function_at(self.definition).map(|method| self.linker.signature(method))
            && method.owner.is_some()
        {
            self.by_name(method.name.as_str());
        }
    }

    /// The calls of `class`, and of subclasses, that run this constructor.
    fn constructions(&mut self, class: Site, generations: u8) {
        let uses = self.linker.uses(class);
        self.uses.calls.extend(&uses.calls);
        self.uses.is_cut |= uses.is_cut;
        for heir in uses.containers.iter().filter(|_| generations > 0) {
            let constructors =
                self.linker.afresh(|linker| linker.members_of(&[Target::Def(*heir)], CONSTRUCTOR.into()));
            if constructors.contains(&Target::Def(self.definition)) {
                self.constructions(*heir, generations - 1);
            }
        }
    }

    /// Holds each mention of `name`, in any file, that resolves to the definition.
    fn by_name(&mut self, name: &'static str) {
        if name.is_empty() || !self.names.insert(name) {
            return;
        }
        let (key, definition) = (Role::Mention.key(name), self.definition);
        let is_own_name =
            self.linker.function_at(definition).is_none() && self.linker.definition_name(definition) == name;
        let listings: Vec<_> =
            match is_own_name || self.must_look_everywhere(key) || !self.linker.is_common(key) {
                true => vec![Listing::Mentions(None)],
                false => {
                    let companions = self.linker.afresh(|linker| linker.names_of(definition)).into_iter();
                    let near = companions.map(|companion| Listing::Mentions(Some(companion)));
                    near.chain([Listing::MentionsIn(definition.function.file)]).collect()
                }
            };
        for listing in listings {
            let mentions =
                self.linker.afresh(|linker| linker.listed(listing, name.into(), Target::Def(definition)));
            mentions.into_iter().for_each(|mention| self.hold(Holder::Itself(mention)));
        }
    }

    fn must_look_everywhere(&mut self, key: Key) -> bool {
        !self.linker.program.front_end.names_what_it_uses() && self.linker.files_with(key).len() <= MAX_FILES
    }

    fn resolve(&mut self, site: Site) -> Targets {
        self.linker.afresh(|linker| linker.resolve(site, Effort::LOCAL))
    }

    fn hold_if_it_is(&mut self, site: Site) {
        if self.resolve(site).contains(&Target::Def(self.definition)) {
            self.hold(Holder::Itself(site));
        }
    }

    /// Holds what the imports of `file` give, and their defaults.
    fn by_module(&mut self, file: FileId) {
        let name = self.linker.program.front_end.module_name(self.linker.path(file));
        for key in [name, "index", ".", ""].map(|name| Role::Mention.key(name)) {
            for importer in self.linker.files_with(key) {
                let is_import = |file: &_, op: &Op| {
                    matches!(op, Op::Import(_))
                        && name_of(file, op).map(|name| Role::Mention.key(name)) == Some(key)
                };
                for import in self.linker.sites_with(importer, key, is_import) {
                    self.hold_if_it_is(import);
                    for user in self.linker.usage(import).users() {
                        if matches!(self.linker.op(user), Op::Attr(_, name) if *name == "default") {
                            self.hold_if_it_is(user);
                        }
                    }
                }
            }
            if stem(self.linker.path(file)) != "index" {
                break;
            }
        }
    }

    fn follow_collection(&mut self, site: Site) {
        let usage = self.linker.usage(site);
        usage
            .variables()
            .for_each(|variable| self.hold_readers(site.function.file, variable, Holder::Within));
        for &user in self.linker.unpackers(usage.canonical()).iter() {
            let is_element = matches!(self.linker.op(user), Op::Index(..) | Op::Element(_));
            self.hold(if is_element { Holder::Itself(user) } else { Holder::Within(user) });
        }
    }

    fn hold_readers(&mut self, file: FileId, variable: VariableId, holder: fn(Site) -> Holder) {
        let readers = self.linker.readers(file, variable);
        readers.iter().take(MAX_HOLDERS + 1).for_each(|reader| self.hold(holder(*reader)));
    }

    fn follow(&mut self, site: Site) {
        let (file, usage) = (site.function.file, self.linker.usage(site));
        for variable in usage.variables() {
            self.hold_readers(file, variable, Holder::Itself);
            let (name, is_top_level) = self.linker.variable_name(file, variable);
            if is_top_level && (self.linker.namespace(file).is_some() || self.linker.exports(file).is_empty())
            {
                self.by_name(name.as_str());
            }
        }
        if usage.is_exported() {
            self.uses.exported_by.push(file);
            self.by_module(file);
        }
        self.uses.containers.extend(usage.heirs());
        let is_held = |value| usage.is(value);
        for user in usage.users() {
            match self.linker.op(user) {
                Op::Phi(_) | Op::Binary(Operator::Or | Operator::And, ..) => self.hold(Holder::Itself(user)),
                Op::Attr(..) if self.stands_for_an_interface() => self.hold(Holder::Itself(user)),
                Op::Call(call) if is_held(call.callee) => self.uses.calls.push(user),
                Op::Call(call) if call.values().any(is_held) => self.passed(user, call, is_held),
                Op::SetAttr(object, name, value) if is_held(*value) => {
                    self.stored(site.with(*object), Some(*name))
                }
                Op::SetIndex(object, _, value) if is_held(*value) => self.stored(site.with(*object), None),
                Op::Object(entries) => {
                    for entry in entries.iter().filter(|entry| is_held(entry.value())) {
                        self.stored(user, if let Entry::Field(name, _) = entry { Some(*name) } else { None });
                    }
                }
                Op::Return(_) => self.returned_by(site.function),
                _ => {}
            }
        }
    }

    /// Where types are declared, a closure is run through the one method of its interface.
    fn stands_for_an_interface(&mut self) -> bool {
        self.linker.is_statically_typed() && self.linker.function_at(self.definition).is_some()
    }

    fn stored(&mut self, object: Site, name: Option<Ustr>) {
        let containers = self.resolve(object);
        let known = containers.iter().filter_map(|container| container.site());
        self.uses.containers.extend(known.clone().chain(known.clone().next().is_none().then_some(object)));
        known.for_each(|container| self.hold(Holder::Within(container)));
        match name {
            Some(name) if name == "default" => self.by_module(object.function.file),
            Some(name) => self.by_name(name.as_str()),
            None => {}
        }
    }

    fn returned_by(&mut self, function: FunctionRef) {
        let factory = self.linker.definition_of(function);
        self.uses.containers.push(factory);
        self.linker.uses(factory).calls.iter().for_each(|call| self.hold(Holder::Itself(*call)));
    }

    fn passed(&mut self, site: Site, call: &Call, is_held: impl Fn(Value) -> bool) {
        let callees = self.linker.afresh(|linker| linker.callees(site));
        for callee in &callees.functions {
            for (index, param) in self.linker.signature(*callee).params.iter().enumerate() {
                let passed = self.linker.passed_to(site, *callee, index);
                if passed.iter().any(|(value, how)| is_held(*value) && *how == Passing::Whole) {
                    self.hold(Holder::Itself(callee.at(param.value)));
                }
            }
        }
        let library = &self.linker.program.library;
        if callees.apis.iter().any(|api| library.passes_through(*api, call).is_some_and(&is_held)) {
            self.hold(Holder::Itself(site));
        } else if callees.functions.is_empty()
            || !callees.apis.iter().all(|api| is_unknown(&Target::Api(*api)))
        {
            self.uses.handed.push(site);
        }
    }
}
