//! The linker's narrow reads: one value, or what goes by one name. The less a result reads, the longer it holds.
//!
//! Names, and whether a value of the top level is a definition, need no read. Whoever has a number got it from a
//! read, which holds only while the thing has a counterpart, and a counterpart has the same name and kind.

use std::sync::Arc;

use itertools::Itertools;
use ustr::Ustr;

use super::{FunctionRef, Linker, Site, Target, Targets};
use crate::facts::file::{File, Key, Opened, Role, Variable};
use crate::facts::ir::{
    Block, BlockId, Call, ClassId, Entry, FileId, FunctionId, Op, Point, Value, VariableId,
};
use crate::facts::name_of;
use crate::facts::reads::Aspect;

/// How many of a variable's assignments say what it denotes.
const MAX_ASSIGNMENTS: usize = 100;

/// Where a value goes within its function.
#[derive(Clone, Copy)]
pub struct Usage<'p> {
    file: &'p File,
    function: Opened<'p>,
    site: Site,
}

impl<'p> Usage<'p> {
    /// The operations that take it, or another reading of the same thing.
    pub fn users(self) -> impl ExactSizeIterator<Item = Site> {
        self.function.shape().users(self.site.value).map(move |user| self.site.with(user))
    }

    /// Whether an operand is a reading of the same thing.
    pub fn is(self, operand: Value) -> bool {
        self.function.shape().same(operand, self.site.value)
    }

    /// The first reading of the same thing.
    pub fn canonical(self) -> Site {
        self.site.with(self.function.shape().canonical(self.site.value))
    }

    /// The shared variables that it is assigned to.
    pub fn variables(self) -> impl Iterator<Item = VariableId> {
        self.function.body().variables_of(self.site.value)
    }

    pub fn is_exported(self) -> bool {
        self.file.exports.contains(&(self.site.function.function, self.site.value))
    }

    /// The classes that have it as a member, each with the member's name.
    pub fn memberships(self) -> impl Iterator<Item = (Site, Ustr)> {
        self.classes().filter_map(|(class, name)| Some((class, name?)))
    }

    /// The classes that have it as a base.
    pub fn heirs(self) -> impl Iterator<Item = Site> {
        self.classes().filter(|(_, name)| name.is_none()).map(|(class, _)| class)
    }

    fn classes(self) -> impl Iterator<Item = (Site, Option<Ustr>)> {
        let classes = self.file.classes_with(self.site.function.function, self.site.value);
        classes.map(move |(class, name)| (self.site.with(class), name))
    }
}

impl<'p> Linker<'p> {
    /// The function of a value, of which the caller looks at only that aspect.
    #[inline]
    pub(in crate::facts) fn around(&mut self, site: Site, aspect: Aspect) -> Opened<'p> {
        let FunctionRef { file, function: id } = site.function;
        let function = self.names(file).function(id);
        self.note(file, function.part(id, site.value, aspect));
        Opened(function)
    }

    pub fn op(&mut self, site: Site) -> &'p Op {
        self.around(site, Aspect::Op).body().op(site.value)
    }

    pub fn call(&mut self, site: Site) -> Option<&'p Call> {
        self.op(site).as_call()
    }

    /// A value's declared types and annotations.
    pub fn hints(&mut self, site: Site) -> impl Iterator<Item = Site> + use<'p> {
        self.around(site, Aspect::Op).body().hints_of(site.value).map(move |hint| site.with(hint))
    }

    pub fn home(&mut self, site: Site) -> BlockId {
        self.before(site).block
    }

    pub fn before(&mut self, site: Site) -> Point {
        self.around(site, Aspect::Op).body().before(site.value)
    }

    pub fn after(&mut self, site: Site) -> Point {
        self.around(site, Aspect::Next);
        self.around(site, Aspect::Op).body().after(site.value)
    }

    pub fn blocks(&mut self, at: FunctionRef) -> &'p [Block] {
        &self.around(at.at(Value(0)), Aspect::Blocks).body().blocks
    }

    pub fn usage(&mut self, site: Site) -> Usage<'p> {
        let function = self.around(site, Aspect::Holders);
        let usage = Usage { file: self.names(site.function.file), function, site };
        if site.function.function == FunctionId::TOP_LEVEL {
            self.around(usage.canonical(), Aspect::Users);
        }
        usage
    }

    /// The name by which the value refers to something.
    pub fn name_at(&mut self, site: Site) -> Option<&'static str> {
        name_of(self.names(site.function.file), self.op(site))
    }

    /// The operation at `site`, if it makes a function, a class or a plain object. The caller may not look
    /// into an object.
    pub(super) fn definition_at(&mut self, site: Site) -> Option<&'p Op> {
        let FunctionRef { file, function } = site.function;
        match function {
            FunctionId::TOP_LEVEL => Opened(self.names(file).function(function)),
            _ => self.around(site, Aspect::Op),
        }
        .body()
        .definition(site.value)
    }

    /// The function that a site creates, if it does.
    pub fn function_at(&mut self, site: Site) -> Option<FunctionRef> {
        match self.definition_at(site)? {
            Op::Function(function) => Some(site.function.sibling(*function)),
            _ => None,
        }
    }

    pub fn class_at(&mut self, site: Site) -> Option<ClassId> {
        match self.definition_at(site)? {
            Op::Class(class) => Some(*class),
            _ => None,
        }
    }

    /// The name of the function or class that a site creates.
    pub fn definition_name(&mut self, site: Site) -> Ustr {
        let file = self.names(site.function.file);
        match self.definition_at(site) {
            Some(Op::Class(class)) => file.class(*class).name,
            Some(Op::Function(function)) => file.function(*function).name,
            _ => Ustr::default(),
        }
    }

    /// The base classes, interfaces and annotations of the class that a site creates.
    pub(super) fn written_bases(&mut self, class: Site) -> &'p [Value] {
        let Op::Class(id) = self.op(class) else { return &[] };
        &self.names(class.function.file).class(*id).bases
    }

    /// What a class or plain object lists under `name`. Nothing for any other value.
    pub(super) fn listed_members(&mut self, owner: Site, name: Ustr) -> Option<Targets> {
        let (definition, file) =
            (self.definition_at(owner)?, self.named(owner.function.file, Role::Member.key(&name)));
        let member = |member: Ustr, value: Value| (member == name).then_some(Target::Def(owner.with(value)));
        let field =
            |entry: &Entry| if let Entry::Field(name, value) = *entry { member(name, value) } else { None };
        match definition {
            Op::Class(class) => {
                Some(file.class(*class).members.iter().filter_map(|it| member(it.0, it.1)).collect())
            }
            Op::Object(entries) => Some(super::union(entries, |entry| field(entry).into_iter().collect())),
            _ => None,
        }
    }

    fn named(&mut self, file: FileId, key: Key) -> &'p File {
        self.read(file, Aspect::Named.of(key.0))
    }

    /// The functions of a file that have `key`.
    pub fn functions_with(&mut self, file: FileId, key: Key) -> impl Iterator<Item = FunctionRef> + use<'p> {
        self.named(file, key).functions_with(key).map(move |function| FunctionRef { file, function })
    }

    /// The methods of a file that have this name and a body.
    pub fn methods_in(&mut self, file: FileId, name: Ustr) -> impl Iterator<Item = FunctionRef> + use<'p> {
        let facts = self.named(file, Role::Method.key(&name));
        let methods =
            facts.functions_named(name).iter().filter(|id| facts.function(**id).is_concrete_method());
        methods.map(move |&function| FunctionRef { file, function })
    }

    /// The sites in `file` that have `key`, and for which `matches` holds. It may look up only names in the file.
    pub fn sites_with(&mut self, file: FileId, key: Key, matches: impl Fn(&File, &Op) -> bool) -> Vec<Site> {
        let (facts, mut sites) = (self.names(file), Vec::new());
        for at in self.functions_with(file, key) {
            if at.function != FunctionId::TOP_LEVEL {
                self.function(at);
            }
            sites.extend(
                facts
                    .values_with(at.function, key, |op| matches(facts, op))
                    .into_iter()
                    .map(|value| at.at(value)),
            );
        }
        sites
    }

    /// The objects on which a file reads or writes a field, each by the first reading of it. Sorted.
    pub fn objects_with(&mut self, file: FileId, name: Ustr) -> Arc<[Site]> {
        self.memoised(&self.program.memos.objects, (file, name), 0, |linker| {
            let object_of = |op: &Op| match op {
                Op::Attr(object, field) | Op::SetAttr(object, field, _) if *field == name => Some(*object),
                _ => None,
            };
            let sites = [Role::Store, Role::Mention]
                .map(|role| linker.sites_with(file, role.key(&name), |_, op| object_of(op).is_some()));
            let object = |site: &Site| {
                object_of(linker.op(*site)).map(|object| linker.usage(site.with(object)).canonical())
            };
            sites.iter().flatten().filter_map(object).sorted_unstable().dedup().collect()
        })
    }

    /// The variable of the top level that has this name.
    pub fn top_level(&mut self, file: FileId, name: Ustr) -> Option<VariableId> {
        let variables = &self.named(file, Role::Definition.key(&name)).variables;
        variables.iter().position(|it| it.name == name && it.is_top_level).map(VariableId::at)
    }

    pub fn variable(&mut self, file: FileId, variable: VariableId) -> &'p Variable {
        self.read(file, Aspect::Assignments.of(variable.0)).variable(variable)
    }

    /// A variable's name, and whether other files can use it.
    pub fn variable_name(&mut self, file: FileId, variable: VariableId) -> (Ustr, bool) {
        let variable = self.read(file, Aspect::Values.of(variable.0)).variable(variable);
        (variable.name, variable.is_top_level)
    }

    /// What is assigned to a variable.
    pub(super) fn assigned(&mut self, file: FileId, variable: VariableId) -> Targets {
        let assignments = &self.read(file, Aspect::Values.of(variable.0)).variable(variable).assignments;
        assignments
            .iter()
            .take(MAX_ASSIGNMENTS)
            .map(|it| Target::Def(FunctionRef { file, function: it.function }.at(it.value)))
            .collect()
    }
}
