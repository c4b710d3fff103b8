//! Finds PHP's classes, functions, constants and included files, and tells what a Composer package publishes.

use ustr::{Ustr, ustr};

use super::variables::is_superglobal;
use crate::facts::file::{Assignment, Role};
use crate::facts::ir::{FileId, FunctionId, Op};
use crate::facts::lang::{folder_of, join, stem};
use crate::facts::link::{FunctionRef, Linker, Target, Targets};
use crate::facts::shape::visible;

/// How many files around an `include` are searched for a variable.
const MAX_NEIGHBOURS: usize = 48;

/// A class or function by its full name or, for the end of a path, what including that file gives.
pub fn import(linker: &mut Linker, from: FileId, specifier: &str) -> Targets {
    if specifier.starts_with('/') {
        return included(linker, from, specifier).map(|file| linker.exports(file)).unwrap_or_default();
    }
    let (namespace, name) = specifier.rsplit_once('.').unwrap_or(("", specifier));
    let found = linker.definitions_in(namespace, ustr(name));
    if found.is_empty() { linker.api(specifier) } else { found }
}

/// A variable of another file, a constant, or a function of this namespace or the global one.
pub fn global(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let found = match name.as_str() {
        _ if is_superglobal(&name) || name == "$argv" => Targets::new(),
        variable if variable.starts_with('$') => return self::variable(linker, from, name),
        constant if constant.contains(char::is_uppercase) => linker.definitions(name, |_, _| true),
        _ => {
            let own = linker.definitions_in(linker.namespace(from).unwrap_or_default(), name);
            if own.is_empty() { linker.definitions_in("", name) } else { own }
        }
    };
    if found.is_empty() { linker.api(&name) } else { found }
}

/// The file whose path has this ending: the one beside the includer, or else the only one.
fn included(linker: &mut Linker, from: FileId, ending: &str) -> Option<FileId> {
    let beside = join(folder_of(linker.path(from)), ending).and_then(|path| linker.file_at(&path));
    beside.or_else(|| {
        let ending = ending.rsplit("./").next().unwrap_or(ending).trim_start_matches('/');
        let mut files = linker.files_with(Role::PathPart.key(stem(ending)));
        files.retain(|file| {
            linker.path(*file).strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        });
        let at_root = files.iter().copied().find(|file| linker.path(*file) == ending);
        at_root.or(files.first().copied().filter(|_| files.len() == 1))
    })
}

fn includes(linker: &mut Linker, file: FileId) -> Vec<FileId> {
    linker.wildcards(file).iter().filter_map(|ending| included(linker, file, ending)).collect()
}

/// Files share their variables with those that they include, and with those that include them.
fn variable(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let definers = linker.files_with(Role::Definition.key(&name));
    if definers.is_empty() {
        return Targets::new();
    }
    let mut neighbours = vec![from];
    for file in linker.files_with(Role::Mention.key(stem(linker.path(from)))).into_iter().take(MAX_NEIGHBOURS)
    {
        neighbours.extend(includes(linker, file).contains(&from).then_some(file));
    }
    let (mut found, mut next) = (Targets::new(), 0);
    let includers = neighbours.len();
    while let Some(&file) = neighbours.get(next).filter(|_| next < MAX_NEIGHBOURS) {
        let is_near_enough = next < includers || found.is_empty();
        if is_near_enough && file != from && definers.contains(&file) {
            found.extend(last_values(linker, file, name));
        }
        let more: Vec<_> = includes(linker, file).into_iter().filter(|it| !neighbours.contains(it)).collect();
        neighbours.extend(more);
        next += 1;
    }
    if found.is_empty() {
        // An object that is set up once, such as a connection, is the same wherever its name is used.
        found = definers.into_iter().take(4).flat_map(|file| last_values(linker, file, name)).collect();
        found.retain(|value| {
            value.site().and_then(|site| linker.call(site)).is_some_and(|call| call.constructs)
        });
    }
    found
}

/// What a top-level variable may hold when its file includes another, or ends.
fn last_values(linker: &mut Linker, file: FileId, name: Ustr) -> Targets {
    let body = linker.body(FunctionRef { file, function: FunctionId::TOP_LEVEL });
    let assignments =
        linker.top_level(file, name).map_or(&[][..], |variable| &linker.variable(file, variable).assignments);
    let (own, mut seen): (Vec<&Assignment>, Vec<_>) =
        assignments.iter().partition(|it| it.function == FunctionId::TOP_LEVEL);
    let is_handover =
        |op: &Op| matches!(op, Op::Return(_)) || matches!(op, Op::Import(it) if it.starts_with('/'));
    for (handover, _) in body.values().filter(|(_, op)| is_handover(op)).take(MAX_NEIGHBOURS) {
        seen.extend(
            visible(&body.blocks, body.before(handover), own.iter().map(|it| (it.at, *it)), |_| true).0,
        );
    }
    let sites = seen.into_iter().map(|it| FunctionRef { file, function: it.function }.at(it.value));
    itertools::Itertools::unique(sites).map(Target::Def).collect()
}

pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let function = linker.signature(at);
    if function.is_private || function.name.is_empty() || function.parent != FunctionId::TOP_LEVEL {
        return false;
    }
    let Some(manifest) = linker.nearest(at.file, &["composer.json"]).pop() else { return false };
    let folder = linker.folder(manifest);
    let kind = linker.field(manifest, &["type"]).as_str().unwrap_or("library");
    let is_library = kind == "library" || kind.ends_with("-bundle") || kind.ends_with("-extension");
    let is_site = ["index.php", "public/index.php", "web/index.php", "www/index.php"]
        .iter()
        .any(|entry| join(folder, entry).and_then(|path| linker.file_at(&path)).is_some());
    is_library
        && !is_site
        && linker.field(manifest, &["name"]).is_string()
        && linker.field(manifest, &["autoload"]).is_object()
}
