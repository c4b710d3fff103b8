//! What a value may denote.

use ustr::{Ustr, ustr};

use super::{FunctionRef, Linker, Site, Target, Targets, merge, union};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Call, Const, Entry, FileId, Op, Operator, Value, forward_operands};
use crate::facts::last_name;

/// The first name of an API whose origin the linker could not find. A parameter `req` is then `?.req`.
pub const UNKNOWN: &str = "?";

/// A longer API name loses names from its middle, so that fluent chains stay few.
const MAX_API_NAMES: usize = 10;

/// Through how many callers a parameter is followed. Callers are costly to find, and widen what is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effort(u8);

impl Effort {
    pub const LOCAL: Self = Self(0);
    pub const CALLERS: Self = Self(3);
}

pub fn is_unknown(target: &Target) -> bool {
    target.api().is_some_and(|name| name.starts_with(UNKNOWN))
}

impl Linker<'_> {
    pub fn resolve(&mut self, site: Site, effort: Effort) -> Targets {
        if self.definition_at(site).is_some() {
            return Targets::from_slice(&[Target::Def(site)]);
        }
        let (op, mut hints) = (self.op(site), self.hints(site).peekable());
        let is_hop = match op {
            Op::Const(_) | Op::Concat(_) | Op::Object(_) if hints.peek().is_none() => {
                return self.evaluate(site, op, effort);
            }
            Op::Param(_) => true,
            _ => hints.peek().is_some(),
        };
        if effort != Effort::LOCAL {
            let local = self.afresh(|linker| linker.resolve(site, Effort::LOCAL));
            if !local.iter().any(is_unknown)
                || local.iter().any(|target| target.site().is_some() && !self.is_method(*target))
            {
                return local;
            }
        }
        self.memoised(&self.program.memos.values, (site, effort), is_hop.into(), |linker| {
            let mut found = union(hints, |hint| linker.instances_of(hint));
            let is_declared = !found.is_empty() && linker.is_statically_typed();
            if op.as_call().is_some_and(|call| call.constructs) {
                // The class that is built says more than the one that is declared.
                found.retain(|target| target.site().is_none());
            } else if is_declared
                && !matches!(op, Op::Param(_))
                && found.iter().all(|target| target.site().is_some())
            {
                return found;
            }
            let is_typed = !found.is_empty();
            merge(
                &mut found,
                linker
                    .evaluate(site, op, effort)
                    .into_iter()
                    .filter(|target| !is_typed || !is_declared || !is_unknown(target)),
            );
            found
        })
    }

    /// Follows each definition among `found` to what it denotes.
    pub fn settle(&mut self, found: Targets, effort: Effort) -> Targets {
        union(found, |target| match target {
            Target::Def(site) => self.hop(|linker| linker.resolve(site, effort)),
            other => Targets::from_slice(&[other]),
        })
    }

    pub(super) fn is_method(&mut self, target: Target) -> bool {
        matches!(target, Target::Def(site) if self.function_at(site).is_some())
    }

    /// Whether there are some, and all are methods with no body.
    pub(super) fn are_only_declared(&mut self, members: &[Target]) -> bool {
        let mut is_abstract = |site| self.function_at(site).is_some_and(|it| self.signature(it).is_abstract);
        !members.is_empty() && members.iter().all(|member| member.site().is_some_and(&mut is_abstract))
    }

    fn evaluate(&mut self, site: Site, op: &Op, effort: Effort) -> Targets {
        match op {
            Op::Const(Const::Text(_)) | Op::Concat(_) => self.api("<text>"),
            Op::Const(Const::Regex { .. }) => self.api("<regex>"),
            Op::Function(_) | Op::Class(_) | Op::Object(_) => Targets::from_slice(&[Target::Def(site)]),
            Op::Param(index) => self.parameter(site.function, *index as usize, effort),
            Op::Captured(_) | Op::Global(_) | Op::Import(_) => {
                let found = self.binding(site);
                let mut found = self.settle(found, effort);
                self.choose_overloads(site, &mut found);
                match self.name_at(site) {
                    Some(name) if found.is_empty() => self.api_member(ustr(UNKNOWN), ustr(name)),
                    _ => found,
                }
            }
            Op::Attr(object, name) => {
                let owners = self.resolve(site.with(*object), effort);
                self.attribute(site, &owners, *name, effort)
            }
            Op::Super(this) => {
                let classes = self.resolve(site.with(*this), Effort::LOCAL);
                union(classes.iter().filter_map(|class| class.site()), |class| self.bases(class))
            }
            Op::Element(collection)
                if let held @ [_, ..] = &self.declared_contents(site.with(*collection))[..] =>
            {
                held.into()
            }
            Op::Index(collection, _) | Op::Element(collection) => {
                let collections = self.resolve(site.with(*collection), effort);
                union(collections, |collection| self.elements(collection))
            }
            Op::Call(call) => self.result(site, call, effort),
            Op::Phi(operands) => {
                let operands = forward_operands(self.blocks(site.function), self.home(site), operands);
                union(operands, |operand| self.resolve(site.with(operand), effort))
            }
            Op::Binary(Operator::Or, left, right) => {
                union([left, right], |side| self.resolve(site.with(*side), effort))
            }
            Op::Binary(Operator::And, _, right) => self.resolve(site.with(*right), effort),
            _ => Targets::new(),
        }
    }

    /// The definitions behind a shared variable, a global or an import.
    pub fn binding(&mut self, site: Site) -> Targets {
        let file = site.function.file;
        match self.op(site) {
            Op::Captured(variable) => self.assigned(file, *variable),
            Op::Global(name) => {
                self.memoised(&self.program.memos.imports, (file, *name, false), 1, |linker| {
                    linker.program.front_end.global(linker, file, *name)
                })
            }
            Op::Import(specifier) => self.import(file, *specifier),
            _ => Targets::new(),
        }
    }

    pub fn import(&mut self, from: FileId, specifier: Ustr) -> Targets {
        self.memoised(&self.program.memos.imports, (from, specifier, true), 1, |linker| {
            linker.program.front_end.import(linker, from, specifier.as_str())
        })
    }

    /// An API by its full name, with its aliases.
    pub fn api(&mut self, name: &str) -> Targets {
        self.api_member(Ustr::default(), ustr(name))
    }

    pub fn api_member(&mut self, api: Ustr, name: Ustr) -> Targets {
        let program = self.program;
        if let Some(known) = program.memos.api_members.get(&(api, name)) {
            return known.clone();
        }
        let mut names: Vec<_> = api.split('.').filter(|name| !name.is_empty()).collect();
        if api.is_empty() || !matches!(name.as_str(), "default" | "prototype" | CONSTRUCTOR) {
            names.push(&name);
        }
        if names.len() > MAX_API_NAMES {
            names.remove(MAX_API_NAMES / 2);
        }
        let mut found = Targets::from_slice(&[Target::Api(ustr(&names.join(".")))]);
        let mut next = 0;
        while let Some(Target::Api(name)) = found.get(next).copied() {
            merge(&mut found, program.library.aliases(name).into_iter().map(Target::Api));
            next += 1;
        }
        // The canonical names come first, and so survive a merge.
        found.reverse();
        program.memos.api_members.insert((api, name), found.clone());
        found
    }

    /// A value of the project's class has that class's members, whichever annotation or library call supplied it.
    /// The exception is a library's own source, where the class is the API.
    fn declared_by_class(&mut self, owners: &[Target], name: Ustr) -> Option<Targets> {
        let (classes, apis): (Targets, Targets) = owners.iter().copied().partition(|it| it.site().is_some());
        (self.is_statically_typed() && !apis.is_empty()).then_some(())?;
        let class = self.definition_name(classes.first()?.site()?);
        let is_the_api = apis.iter().filter_map(|api| api.api()).any(|api| class == last_name(&api));
        let members = self.members_of(&classes, name);
        let is_defined = members.iter().any(|it| it.site().is_some()) && !self.are_only_declared(&members);
        (is_defined && !is_the_api).then_some(members)
    }

    fn attribute(&mut self, site: Site, owners: &[Target], name: Ustr, effort: Effort) -> Targets {
        let mut members =
            self.declared_by_class(owners, name).unwrap_or_else(|| self.members_of(owners, name));
        self.tell_field_from_method(site, &mut members);
        let mut found = self.settle(members, effort);
        self.choose_overloads(site, &mut found);
        if owners.iter().all(is_unknown) {
            merge(&mut found, self.methods_by_name(name));
        } else if self.are_only_declared(&found) {
            // Something out of sight implements it, such as a framework's proxy.
            merge(&mut found, self.api_member(ustr(UNKNOWN), name));
        }
        if found.iter().all(|target| owners.is_empty() && target.site().is_some()) {
            let is_literal = owners
                .iter()
                .any(|owner| matches!(owner, Target::Def(site) if matches!(self.op(*site), Op::Object(_))));
            let is_method = self.program.library.has_method(name);
            merge(
                &mut found,
                self.api_member(ustr(if is_literal && is_method { "<object>" } else { UNKNOWN }), name),
            );
        }
        found
    }

    /// What is held by a collection. A declared type stands for the elements too.
    fn elements(&mut self, collection: Target) -> Targets {
        let Target::Def(site) = collection else { return Targets::from_slice(&[collection]) };
        let values: Vec<Value> = match self.op(site) {
            Op::Object(entries) => entries
                .iter()
                .filter(|entry| !matches!(entry, Entry::Spread(_)))
                .map(|entry| entry.value())
                .collect(),
            _ => return Targets::new(),
        };
        self.memoised(&self.program.memos.members, (collection, ustr("[]")), 1, |linker| {
            let usage = linker.usage(site);
            let stored = |user| match linker.op(user) {
                Op::SetIndex(object, _, value) | Op::SetAttr(object, _, value) if *object == site.value => {
                    Some(*value)
                }
                _ => None,
            };
            let stored: Vec<_> = usage.users().filter_map(stored).collect();
            union(values.into_iter().chain(stored).take(64), |value| {
                linker.resolve(site.with(value), Effort::LOCAL)
            })
        })
    }

    /// What a value is whose declared type is at `hint`.
    pub(super) fn instances_of(&mut self, hint: Site) -> Targets {
        let types = self.resolve(hint, Effort::LOCAL);
        types
            .into_iter()
            .filter(|target| !is_unknown(target))
            .filter_map(|target| instance(target, false))
            .collect()
    }

    fn result(&mut self, site: Site, call: &Call, effort: Effort) -> Targets {
        let callees = self.resolve(site.with(call.callee), effort);
        union(callees, |callee| match callee {
            Target::Api(api) if let Some(element) = self.element_taken(site, api, call) => element,
            Target::Api(api) => {
                let passed = self.program.library.passes_through(api, call);
                let mut found =
                    passed.map(|operand| self.resolve(site.with(operand), effort)).unwrap_or_default();
                merge(&mut found, [callee]);
                found
            }
            Target::Def(definition) => match self.function_at(definition) {
                Some(function) if !call.constructs => self.returned(function),
                _ => instance(callee, true).into_iter().collect(),
            },
            other => Targets::from_slice(&[other]),
        })
    }

    fn element_taken(&mut self, site: Site, api: Ustr, call: &Call) -> Option<Targets> {
        self.is_statically_typed().then_some(())?;
        let reading = self.program.library.reads_container(api, call).filter(|reading| reading.takes_one)?;
        Some(self.declared_contents(site.with(reading.container))).filter(|held| !held.is_empty())
    }

    fn returned(&mut self, at: FunctionRef) -> Targets {
        let question = (Target::Def(self.definition_of(at)), ustr("()"));
        self.memoised(&self.program.memos.members, question, 1, |linker| {
            let declared =
                linker.signature(at).result.map(|hint| linker.instances_of(at.at(hint))).unwrap_or_default();
            if !declared.is_empty() {
                return declared;
            }
            let results = linker.body(at).ops.iter().filter_map(|op| match op {
                Op::Return(value) => Some(at.at(*value)),
                _ => None,
            });
            union(results, |result| linker.resolve(result, Effort::LOCAL))
        })
    }

    /// What `this` is in a function.
    pub fn receivers(&mut self, at: FunctionRef) -> Targets {
        let definition = self.definition_of(at);
        let owners = match self.signature(at).owner {
            Some(owner) => self.resolve(definition.with(owner), Effort::LOCAL),
            // It may be called with `new`.
            None => Targets::from_slice(&[Target::Def(definition)]),
        };
        owners.into_iter().map(|owner| instance(owner, false).unwrap_or(owner)).collect()
    }

    /// The receivers of the innermost method around, or at, a function.
    pub fn owners_around(&mut self, at: FunctionRef) -> Targets {
        let method = self.enclosing(at).into_iter().find(|at| self.signature(*at).owner.is_some());
        method.map(|method| self.receivers(method)).unwrap_or_default()
    }

    fn parameter(&mut self, at: FunctionRef, index: usize, effort: Effort) -> Targets {
        let function = self.signature(at);
        let param = function.params[index];
        if param.kind == ParamKind::Receiver {
            return self.receivers(at);
        }
        if let Some(elements) = self.contents_given_to(at, index) {
            return elements;
        }
        let position = ustr(&format!("${}", index - usize::from(function.receiver().is_some())));
        let registrars = self.registrars(at, effort != Effort::LOCAL);
        let mut found = union(registrars, |api| self.api_member(api, position));
        merge(
            &mut found,
            param.default.map(|default| self.resolve(at.at(default), Effort::LOCAL)).unwrap_or_default(),
        );
        if let Some(further) = effort.0.checked_sub(1) {
            let definition = self.definition_of(at);
            for call in self.uses(definition).calls.iter().take(8) {
                let passed = self
                    .passed_to(*call, at, index)
                    .into_iter()
                    .filter(|(_, how)| *how == super::Passing::Whole);
                merge(
                    &mut found,
                    union(passed, |(value, _)| self.resolve(call.with(value), Effort(further))),
                );
            }
        }
        merge(&mut found, self.api_member(ustr(UNKNOWN), param.name));
        found
    }

    /// The annotations with which an interface declares a method, such as its route.
    fn promised_annotations(&mut self, ancestors: &[Target], name: Ustr) -> Targets {
        let interfaces = ancestors.iter().skip(1).filter_map(|ancestor| ancestor.site());
        let declarations = union(interfaces, |interface| self.declared_members(interface, name));
        union(declarations.into_iter().filter_map(Target::site), |site| {
            let method = self.function_at(site).map(|at| self.signature(at)).filter(|it| it.is_abstract);
            let annotations = method.into_iter().flat_map(|method| &method.annotations);
            union(annotations, |annotation| self.resolve(site.with(*annotation), Effort::LOCAL))
        })
    }

    /// The APIs that call a function back: its decorators, the library methods that it overrides, and those that
    /// it is handed to, where it is written or, if `anywhere`, wherever its value goes.
    pub fn registrars(&mut self, at: FunctionRef, anywhere: bool) -> Vec<Ustr> {
        let (function, definition) = (self.signature(at), self.definition_of(at));
        let mut found = union(&function.annotations, |annotation| {
            self.resolve(definition.with(*annotation), Effort::LOCAL)
        });
        if function.owner.is_some() {
            let ancestors = union(self.receivers(at), |owner| match owner.site() {
                Some(class) => self.lineage(class),
                None => Targets::from_slice(&[owner]),
            });
            merge(
                &mut found,
                union(ancestors.iter().filter_map(|base| base.api()), |base| {
                    self.api_member(base, function.name)
                }),
            );
            merge(&mut found, self.promised_annotations(&ancestors, function.name));
        }
        let (handed, effort): (Vec<Site>, _) = if anywhere {
            (self.uses(definition).handed.clone(), Effort(1))
        } else {
            (self.usage(definition).users().collect(), Effort::LOCAL)
        };
        for site in handed {
            let Some(call) = self.call(site).filter(|call| site.with(call.callee) != definition) else {
                continue;
            };
            let callees = self.resolve(site.with(call.callee), effort);
            // `stream.on("data", f)` is also `stream.on.data`.
            if let Some(Op::Const(Const::Text(event))) =
                call.positional().next().map(|first| self.op(site.with(first)))
                && !event.is_empty()
                && event.chars().all(char::is_alphabetic)
            {
                merge(
                    &mut found,
                    union(callees.iter().filter_map(|callee| callee.api()), |api| {
                        self.api_member(api, ustr(event))
                    }),
                );
            }
            merge(&mut found, callees);
        }
        found.into_iter().filter_map(Target::api).collect()
    }
}

fn instance(class: Target, exact: bool) -> Option<Target> {
    match class {
        Target::Def(class) => Some(Target::Instance { class, exact }),
        Target::Instance { .. } | Target::Api(_) => Some(class),
        Target::Module(_) | Target::Folder(_) => None,
    }
}
