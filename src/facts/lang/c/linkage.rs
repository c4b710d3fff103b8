//! Links C's names across files, and function pointers by the fields that hold them.

use ustr::{Ustr, ustr};

use crate::facts::file::Role;
use crate::facts::ir::{FileId, Op};
use crate::facts::lang::stem;
use crate::facts::link::{FunctionRef, Linker, Target, Targets};

/// Starts the specifier that stands for every function stored in a field of some name.
pub const FIELD: &str = "<field>.";

/// What a header's declaration of a function is bound to, after the function's name.
pub const PROTOTYPE: &str = "<prototype>";

/// A specifier is a called field, or a type. The project's own types say nothing, so all are named as APIs.
pub fn import(linker: &mut Linker, specifier: &str) -> Targets {
    let Some(field) = specifier.strip_prefix(FIELD).map(ustr) else { return linker.api(specifier) };
    let (key, mut found) = (Role::Store.key(&field), Targets::new());
    for file in linker.files_near(key, |_| Vec::new()) {
        for store in
            linker.sites_with(file, key, |_, op| matches!(op, Op::SetAttr(_, name, _) if *name == field))
        {
            if let Op::SetAttr(_, _, function) = linker.op(store) {
                found.push(Target::Def(store.with(*function)));
            }
        }
    }
    found
}

/// A repository may hold many programs, so of several definitions the nearest count. What rules describe is
/// the library's even if the project has a portable copy.
pub fn global(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let files = linker.files_with(Role::Definition.key(&name));
    if files.is_empty() || linker.program.library.describes(name) {
        return linker.api(&name);
    }
    let included = linker.wildcards(from);
    let nearness = |linker: &Linker, file: FileId| {
        let (own, other) = (linker.path(from), linker.path(file));
        let shared = own.split('/').zip(other.split('/')).take_while(|(one, other)| one == other).count();
        (included.iter().any(|header| stem(header) == stem(other)), shared)
    };
    let nearest = files.iter().map(|file| nearness(linker, *file)).max();
    linker.definitions(name, |linker, file| Some(nearness(linker, file)) == nearest)
}

/// A library's interface is what the headers in its `include` folder declare.
pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let function = linker.signature(at);
    let declaring = linker.files_with(Role::Definition.key(&format!("{}{PROTOTYPE}", function.name)));
    let is_public =
        declaring.iter().any(|header| linker.path(*header).split('/').any(|name| name == "include"));
    is_public && !function.is_private && linker.callers(at).is_empty()
}
