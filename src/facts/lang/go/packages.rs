//! Finds Go's packages, which are folders below a `go.mod`, and tells what a module publishes.

use itertools::Itertools;
use ustr::{Ustr, ustr};

use crate::facts::file::Role;
use crate::facts::ir::{FileId, FunctionId, Op};
use crate::facts::lang::{folder_of, join};
use crate::facts::link::{FunctionRef, Linker, Target, Targets};

/// What a package of the project has only in files that are left out goes by this name.
const GENERATED: &str = "generated";

pub fn import(linker: &mut Linker, from: FileId, path: &str) -> Targets {
    match folder(linker, from, path) {
        Some(folder) => Targets::from_slice(&[Target::Folder(ustr(&folder))]),
        None => linker.api(&api_name(path)),
    }
}

/// The folder that an import path means, if it is the project's.
fn folder(linker: &mut Linker, from: FileId, path: &str) -> Option<String> {
    if path.starts_with('.') {
        return join(folder_of(linker.path(from)), path);
    }
    let own = linker.nearest(from, &["go.mod"]);
    let mut manifests =
        if has_host(path) { linker.files_with(Role::PathPart.key("go")) } else { own.clone() };
    manifests.retain(|file| linker.path(*file).rsplit('/').next() == Some("go.mod"));
    let within = |manifest: FileId| {
        let rest = path.strip_prefix(module_path(linker, manifest)?)?;
        (rest.is_empty() || rest.starts_with('/')).then_some((rest, manifest))
    };
    let nearest =
        manifests.into_iter().filter_map(within).min_by_key(|(rest, it)| (rest.len(), !own.contains(it)));
    match nearest {
        Some((rest, manifest)) => join(folder_of(linker.path(manifest)), rest),
        None if own.is_empty() && has_host(path) => {
            // With no `go.mod`, the repository is the one that the host and the two names after it spell.
            let rest = path.splitn(4, '/').nth(3)?;
            (!linker.files_below(rest).is_empty()).then(|| rest.to_owned())
        }
        None => None,
    }
}

fn module_path<'p>(linker: &mut Linker<'p>, manifest: FileId) -> Option<&'p str> {
    let declaration = *linker.lines_starting(manifest, "module").first()?;
    Some(declaration.split_whitespace().next()?.trim_matches('"'))
}

fn has_host(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| first.contains('.'))
}

/// The names in an import path, without versions.
fn names(path: &str) -> impl Iterator<Item = &str> {
    let is_version =
        |name: &&str| name.strip_prefix('v').and_then(|it| it.parse::<u8>().ok()).is_some_and(|it| it > 1);
    path.split('/').filter(move |name| !is_version(name)).filter_map(|name| name.split('.').next())
}

/// What rules call a package: its path with dots, less its host, its owner on a forge and its version.
fn api_name(path: &str) -> String {
    let is_on_forge = ["github.com/", "gitlab.com/", "bitbucket.org/", "gitee.com/", "codeberg.org/"]
        .iter()
        .any(|forge| path.starts_with(forge));
    let skipped = usize::from(has_host(path)) + usize::from(is_on_forge);
    names(path).skip(skipped.min(names(path).count().saturating_sub(1))).join(".")
}

/// The name that an import binds unless it gives one, as convention derives it from the path.
pub fn package_name(path: &str) -> &str {
    let last = names(path).last().unwrap_or(path);
    last.trim_end_matches("-go").rsplit('-').next().unwrap_or(last)
}

fn defined_in(linker: &mut Linker, folder: &str, name: Ustr) -> Targets {
    linker.definitions(name, |linker, file| folder_of(linker.path(file)) == folder)
}

pub fn member(linker: &mut Linker, package: Target, name: Ustr) -> Targets {
    let Target::Folder(folder) = package else { return Targets::new() };
    let found = defined_in(linker, &folder, name);
    if found.is_empty() { linker.api_member(ustr(GENERATED), name) } else { found }
}

pub fn global(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let found = defined_in(linker, folder_of(linker.path(from)), name);
    if !found.is_empty() {
        return found;
    }
    if !name.starts_with(char::is_uppercase) {
        return imported_as(linker, from, name).unwrap_or_else(|| linker.api(&name));
    }
    match linker.wildcards(from).is_empty() {
        true => linker.api_member(ustr(GENERATED), name),
        false => linker.wildcard_or_builtin(from, name),
    }
}

/// An imported package of the project that declares this name, although its folder has another.
fn imported_as(linker: &mut Linker, from: FileId, name: Ustr) -> Option<Targets> {
    let mentioning = linker.files_with(Role::Mention.key(&name));
    let declaring = mentioning.into_iter().filter(|file| linker.namespace(*file) == Some(name.as_str()));
    let folders: Vec<_> = declaring.map(|file| Target::Folder(ustr(folder_of(linker.path(file))))).collect();
    folders.first()?;
    let top_level = linker.body(FunctionRef { file: from, function: FunctionId::TOP_LEVEL });
    top_level.ops.iter().find_map(|op| {
        let Op::Import(path) = op else { return None };
        Some(linker.import(from, *path)).filter(|found| found.iter().any(|it| folders.contains(it)))
    })
}

/// A module is a library if others can fetch it, and it builds no program but examples and tools.
pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    if linker.signature(at).is_private || linker.path(at.file).split('/').any(|name| name == "internal") {
        return false;
    }
    let Some(manifest) = linker.nearest(at.file, &["go.mod"]).pop() else { return false };
    let root = linker.folder(manifest);
    let is_aside = |name: &str| {
        name.starts_with(['_', '.'])
            || ["example", "sample", "demo", "tool", "script", "hack", "bench", "gen", "doc"]
                .iter()
                .any(|word| name.starts_with(word))
    };
    let is_product = |path: &str| path.strip_prefix(root).is_some_and(|rest| !rest.split('/').any(is_aside));
    let mains = linker.files_with(Role::Definition.key("main"));
    module_path(linker, manifest).is_some_and(has_host)
        && linker.namespace(at.file) != Some("main")
        && !mains.into_iter().any(|file| is_product(linker.path(file)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_path_gives_the_name_in_code_and_the_name_in_rules() {
        for (path, in_code, in_rules) in [
            ("net/http", "http", "net.http"),
            ("math/rand/v2", "rand", "math.rand"),
            ("github.com/labstack/echo/v4/middleware", "middleware", "echo.middleware"),
            ("github.com/mattn/go-sqlite3", "sqlite3", "go-sqlite3"),
            ("gopkg.in/yaml.v3", "yaml", "yaml"),
            ("gorm.io/gorm/clause", "clause", "gorm.clause"),
            ("k8s.io/api/core/v1", "v1", "api.core.v1"),
            ("resty.dev/v3", "resty", "resty"),
        ] {
            assert_eq!((package_name(path), api_name(path).as_str()), (in_code, in_rules));
        }
    }
}
