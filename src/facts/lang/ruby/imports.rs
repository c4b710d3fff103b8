//! Finds Ruby's constants and reopened classes by name alone, as autoloading does, and tells what a gem publishes.

use ustr::{Ustr, ustr};

use crate::facts::file::Role;
use crate::facts::ir::FunctionId;
use crate::facts::lang::folder_of;
use crate::facts::link::{FunctionRef, Linker, Site, Target, Targets};

/// What rules call the receiver of a method that no class of the project defines.
const SELF: &str = "?.self";

/// How an import spells the constant `written`, within the modules `nesting`: `::Shop::Cart .Net.HTTP`.
pub fn specifier(nesting: &str, written: &str) -> String {
    match written.strip_prefix("::") {
        Some(absolute) => format!(" .{}", absolute.replace("::", ".")),
        None => format!("{nesting} .{}", written.replace("::", ".")),
    }
}

/// Each constant is a top-level variable under its full name, such as `::Shop::Cart`.
pub fn constant(linker: &mut Linker, specifier: &str) -> Targets {
    let (nesting, dotted) = specifier.split_once(" .").unwrap_or(("", specifier));
    let written = dotted.replace('.', "::");
    for around in std::iter::successors(Some(nesting), |around| Some(around.rsplit_once("::")?.0)) {
        let found = defined(linker, &format!("{around}::{written}"));
        if !found.is_empty() {
            return found;
        }
    }
    // A class has its ancestors' constants too.
    let (owner, name) = written.rsplit_once("::").unwrap_or(("", &written));
    let mut inherited = Targets::new();
    if is_value(name) && !linker.files_with(Role::Definition.key(name)).is_empty() {
        let owners = match owner {
            "" => defined(linker, nesting),
            _ => constant(linker, &self::specifier(nesting, owner)),
        };
        inherited = linker.members_of(&owners, ustr(name));
        inherited.retain(|member| member.site().is_some());
    }
    if inherited.is_empty() { linker.api(dotted) } else { inherited }
}

/// Whether a constant is named like a value, and not like a class.
pub fn is_value(constant: &str) -> bool {
    !constant.contains(char::is_lowercase)
}

/// A class that many files reopen is stood for by the first few, and by the file that is named after it.
fn defined(linker: &mut Linker, full: &str) -> Targets {
    let mut files = linker.files_with(Role::Definition.key(full));
    let short = full.rsplit(':').next().unwrap_or(full);
    let is_its_own = |path: &str| crate::facts::lang::stem(path).replace('_', "").eq_ignore_ascii_case(short);
    files.sort_by_key(|file| !is_its_own(linker.path(*file)));
    files.truncate(3);
    linker.definitions(ustr(full), |_, file| files.contains(&file))
}

fn full_name(linker: &mut Linker, class: Site) -> Option<Ustr> {
    let variables = linker.usage(class).variables();
    variables
        .map(|variable| linker.variable_name(class.function.file, variable).0)
        .find(|name| name.starts_with("::"))
}

/// The methods that other bodies of the same class define.
pub fn reopened(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    let Some(full) = full_name(linker, class) else { return Targets::new() };
    let files = linker.files_with_both(Role::Definition.key(&full), Role::Method.key(&name));
    if files.is_empty() {
        return Targets::new();
    }
    let bodies = linker.definitions(full, |_, file| files.contains(&file));
    let others = bodies.into_iter().filter_map(Target::site).filter(|body| *body != class);
    others.flat_map(|body| linker.declared_members(body, name)).collect()
}

/// A method that a class has from out of sight: `Kernel`, a module that is mixed in elsewhere, or the library's
/// class that it reopens.
pub fn inherited(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    if name.starts_with('@') {
        return Targets::new();
    }
    let mut found = linker.api_member(ustr(SELF), name);
    let full = full_name(linker, class);
    let is_mixed_into_something = full.is_none() || linker.lineage(class).len() == 1;
    let namesakes = linker.methods_by_name(name);
    let is_defined = !namesakes.is_empty();
    for method in namesakes {
        let owner = method.site().and_then(|site| linker.function_at(site)).map(|it| linker.receivers(it));
        let owner = owner.and_then(|owners| owners.first()?.site());
        let is_a_mixin = owner.is_some_and(|owner| linker.lineage(owner).len() == 1);
        found.extend((is_mixed_into_something || is_a_mixin).then_some(method));
    }
    if let Some(full) = full.filter(|_| !is_defined && is_mixed_into_something) {
        found.extend(linker.api(&format!("{}.{name}", full[2..].replace("::", "."))));
    }
    found
}

pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let (function, path) = (linker.signature(at), linker.path(at.file));
    if function.is_private || function.owner.is_none() || function.parent != FunctionId::TOP_LEVEL {
        return false;
    }
    linker.files_with(Role::Extension.key("gemspec")).into_iter().any(|gemspec| {
        let within = path.strip_prefix(folder_of(linker.path(gemspec)));
        within.is_some_and(|within| within.trim_start_matches('/').starts_with("lib/"))
    })
}
