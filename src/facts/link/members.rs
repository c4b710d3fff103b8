//! The members of modules, classes and objects, through inheritance and overriding.

use ustr::Ustr;

use super::{Effort, FunctionRef, Linker, Listing, Site, Target, Targets, merge, union};
use crate::facts::file::Role;
use crate::facts::ir::{CONSTRUCTOR, Entry, FileId, Op};

/// A method is called through a receiver of unknown type only if at most so many have its name.
const MAX_NAMESAKES: usize = 3;

impl Linker<'_> {
    /// The definitions of `name` on any of `owners`. [`Self::settle`] follows them.
    pub fn members_of(&mut self, owners: &[Target], name: Ustr) -> Targets {
        union(owners, |owner| match *owner {
            Target::Api(api) if !self.program.library.is_shared(api) => self.api_member(api, name),
            owner => self
                .memoised(&self.program.memos.members, (owner, name), 1, |linker| linker.member(owner, name)),
        })
    }

    fn member(&mut self, owner: Target, name: Ustr) -> Targets {
        let (class, may_be_subclass) = match owner {
            Target::Def(class) => (class, false),
            Target::Api(shared) => return self.kept_on(shared, name),
            Target::Instance { class, exact } => (class, !exact && self.program.front_end.has_subclasses()),
            _ => return self.module_member(owner, name),
        };
        if name == "prototype" {
            return Targets::from_slice(&[Target::Instance { class, exact: true }]);
        }
        let mut found = Targets::new();
        let mut is_settled = false;
        for ancestor in self.lineage(class) {
            let more = match ancestor {
                Target::Def(ancestor) => self.own_members(ancestor, name),
                // A library's class may have any member, but what the project defines comes first.
                Target::Api(api) if !is_settled => self.api_member(api, name),
                _ => continue,
            };
            is_settled |= more.iter().any(|member| member.site().is_some());
            let has_body = more.iter().any(|member| self.concrete_function(*member).is_some());
            merge(&mut found, more);
            // Overloads add to what is inherited, and constructors replace it.
            if has_body && (name == CONSTRUCTOR || !self.is_statically_typed()) {
                break;
            }
        }
        if may_be_subclass && name != CONSTRUCTOR && self.class_at(class).is_some() {
            merge(&mut found, self.methods(name, Some(class)));
            // An interface that nothing declares to implement is implemented by shape.
            if self.program.front_end.implements_by_shape() && self.are_only_declared(&found) {
                merge(&mut found, self.methods(name, None));
            }
        }
        if !is_settled && name != CONSTRUCTOR {
            merge(&mut found, self.program.front_end.missing_member(self, class, name));
        }
        // A module that exports one thing gives it as its default too.
        if found.is_empty() && name == "default" {
            found.push(owner);
        }
        found
    }

    /// A member of a library's shared object, and what any file stores there.
    fn kept_on(&mut self, shared: Ustr, name: Ustr) -> Targets {
        let mut found = self.api_member(shared, name);
        for file in self.files_near(Role::Store.key(&name), |_| Vec::new()) {
            let stored = self.listed(Listing::StoresIn(file), name, Target::Api(shared));
            merge(&mut found, stored.into_iter().map(Target::Def));
        }
        found
    }

    fn module_member(&mut self, module: Target, name: Ustr) -> Targets {
        let mut found = Targets::new();
        if let Target::Module(file) = module {
            found = self.bound_to(file, name);
            if found.is_empty() {
                found = self.through_wildcards(file, name);
                found.retain(|target| target.api().is_none());
            }
        }
        // `from . import sub` in a package binds the name to the very submodule.
        merge(&mut found, self.program.front_end.module_member(self, module, name));
        found
    }

    fn through_wildcards(&mut self, file: FileId, name: Ustr) -> Targets {
        let modules = union(self.wildcards(file), |module| self.import(file, *module));
        self.members_of(&modules, name)
    }

    /// A name that `import *` may have brought, or else a built-in.
    pub fn wildcard_or_builtin(&mut self, file: FileId, name: Ustr) -> Targets {
        let mut found = self.through_wildcards(file, name);
        if found.iter().all(|target| target.api().is_some()) {
            merge(&mut found, self.api(&name));
        } else {
            found.retain(|target| target.api().is_none());
        }
        found
    }

    /// What a class or object declares under `name`, and what its own file stores there.
    fn own_members(&mut self, owner: Site, name: Ustr) -> Targets {
        let mut found = self.declared_members(owner, name);
        let stored = self.listed(Listing::StoresIn(owner.function.file), name, Target::Def(owner));
        merge(&mut found, stored.into_iter().map(Target::Def));
        merge(&mut found, self.program.front_end.outlying_members(self, owner, name));
        found
    }

    pub fn declared_members(&mut self, owner: Site, name: Ustr) -> Targets {
        if let Some(members) = self.listed_members(owner, name) {
            return members;
        }
        match self.op(owner) {
            Op::Object(entries) => union(entries, |entry| match *entry {
                Entry::Field(field, value) if field == name => {
                    Targets::from_slice(&[Target::Def(owner.with(value))])
                }
                Entry::Spread(other) if name != "default" => {
                    let others = self.resolve(owner.with(other), Effort::LOCAL);
                    self.members_of(&others, name)
                }
                _ => Targets::new(),
            }),
            _ => Targets::new(),
        }
    }

    pub(super) fn bases(&mut self, class: Site) -> Targets {
        let mut found =
            union(self.written_bases(class), |base| self.resolve(class.with(*base), Effort::LOCAL));
        found.retain(|base| !matches!(base, Target::Def(site) if self.function_at(*site).is_some_and(|it| self.signature(it).receiver().is_none())));
        found
    }

    /// A class, then its ancestors in the project, then those in libraries.
    pub fn lineage(&mut self, class: Site) -> Targets {
        let own = Targets::from_slice(&[Target::Def(class)]);
        if self.class_at(class).is_none() {
            return own;
        }
        self.memoised(&self.program.memos.lineages, class, 1, |linker| {
            let mut lineage = own;
            for base in linker.bases(class) {
                let ancestors = base.site().map(|base| linker.lineage(base));
                merge(&mut lineage, ancestors.unwrap_or_else(|| Targets::from_slice(&[base])));
            }
            lineage.sort_by_key(|ancestor| ancestor.api().is_some());
            lineage
        })
    }

    fn concrete_function(&mut self, target: Target) -> Option<FunctionRef> {
        self.function_at(target.site()?).filter(|function| !self.signature(*function).is_abstract)
    }

    /// The project's methods that a call through a receiver of unknown type may reach.
    pub fn methods_by_name(&mut self, name: Ustr) -> Targets {
        if self.program.library.has_method(name) {
            return Targets::new();
        }
        Some(self.methods(name, None)).filter(|found| found.len() <= MAX_NAMESAKES).unwrap_or_default()
    }

    /// The methods called `name`: all of them, or those of the classes that descend from `ancestor`.
    fn methods(&mut self, name: Ustr, ancestor: Option<Site>) -> Targets {
        self.memoised(&self.program.memos.methods, (name, ancestor), 1, |linker| {
            let companions =
                |linker: &mut Self| ancestor.map(|class| linker.names_of(class)).unwrap_or_default();
            let mut found = Targets::new();
            for file in linker.files_near(Role::Method.key(&name), companions) {
                let methods = match ancestor {
                    Some(class) => linker.listed(Listing::MethodsIn(file), name, Target::Def(class)),
                    None => linker.methods_in(file, name).map(|at| linker.definition_of(at)).collect(),
                };
                merge(&mut found, methods.into_iter().map(Target::Def));
            }
            found
        })
    }
}
