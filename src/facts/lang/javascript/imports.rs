//! Finds JavaScript modules as Node, TypeScript and the bundlers do.

use serde_json::Value as Json;

use crate::facts::file::Role;
use crate::facts::ir::FileId;
use crate::facts::lang::{folder_of, join};
use crate::facts::link::{Linker, Targets};

const EXTENSIONS: [&str; 8] = ["js", "ts", "tsx", "jsx", "mjs", "cjs", "mts", "cts"];

pub fn module(linker: &mut Linker, from: FileId, specifier: &str) -> Targets {
    let found = if specifier.starts_with('.') {
        join(folder_of(linker.path(from)), specifier)
            .and_then(|path| probe(linker, &path).or_else(|| package_in(linker, &path)))
    } else {
        by_configured_path(linker, from, specifier)
            .or_else(|| from_the_root(linker, from, specifier))
            .or_else(|| in_workspace(linker, specifier))
    };
    match found {
        Some(file) => linker.exports(file),
        None if specifier.starts_with('.') => Targets::new(),
        None => linker.api(&specifier.trim_start_matches("node:").trim_start_matches('@').replace('/', ".")),
    }
}

/// The file that a path without its extension, or a folder, stands for.
fn probe(linker: &mut Linker, path: &str) -> Option<FileId> {
    // TypeScript sources import each other by the names of their compiled forms.
    let base = path
        .rsplit_once('.')
        .filter(|(_, extension)| EXTENSIONS.contains(extension))
        .map_or(path, |split| split.0);
    let index = join(path, "index")?;
    let candidates =
        [base, &index].into_iter().flat_map(|base| EXTENSIONS.map(|extension| format!("{base}.{extension}")));
    let exact = (base != path).then(|| path.to_owned());
    exact.into_iter().chain(candidates).find_map(|candidate| linker.file_at(&candidate))
}

/// The entry of the package in a folder, as `require("..")` means it.
fn package_in(linker: &mut Linker, folder: &str) -> Option<FileId> {
    let package = linker.manifest_in(folder, "package.json")?;
    entries(linker, package).first().copied()
}

/// The aliases that bundlers are commonly given for a package's own sources.
fn from_the_root(linker: &mut Linker, from: FileId, specifier: &str) -> Option<FileId> {
    let below = ["@/", "~/", "src/", "#"].iter().find_map(|alias| specifier.strip_prefix(alias))?;
    let package = linker.nearest(from, &["package.json"]).pop()?;
    let folder = linker.folder(package);
    ["src", "", "app"].iter().find_map(|root| probe(linker, &join(folder, &format!("{root}/{below}"))?))
}

fn by_configured_path(linker: &mut Linker, from: FileId, specifier: &str) -> Option<FileId> {
    let config = *linker.nearest(from, &["tsconfig.json", "jsconfig.json"]).first()?;
    let (folder, options) = (linker.folder(config), linker.field(config, &["compilerOptions"]));
    let base = join(folder, options["baseUrl"].as_str().unwrap_or("."))?;
    let mut candidates = Vec::new();
    for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
        let rest = match pattern.strip_suffix('*') {
            Some(prefix) => specifier.strip_prefix(prefix),
            None => (pattern == specifier).then_some(""),
        };
        let targets = targets.as_array().into_iter().flatten().filter_map(Json::as_str);
        candidates.extend(targets.filter_map(|target| Some(target.replace('*', rest?))));
    }
    candidates.extend(options["baseUrl"].is_string().then(|| specifier.to_owned()));
    candidates.iter().find_map(|candidate| probe(linker, &join(&base, candidate)?))
}

/// A package of the same repository, whose folder is named like it.
fn in_workspace(linker: &mut Linker, specifier: &str) -> Option<FileId> {
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let end = specifier.match_indices('/').nth(name_parts - 1).map_or(specifier.len(), |(at, _)| at);
    let (name, inner) = specifier.split_at(end);
    let keys = [name.rsplit('/').next()?, "package"].map(|part| Role::PathPart.key(part));
    linker.files_with_both(keys[0], keys[1]).into_iter().find_map(|package| {
        (linker.field(package, &["name"]) == name).then_some(())?;
        let folder = linker.folder(package);
        match inner {
            "" => entries(linker, package).first().copied(),
            _ => {
                ["", "src"].iter().find_map(|below| probe(linker, &join(folder, &format!("{below}{inner}"))?))
            }
        }
    })
}

/// The source files behind what a package offers for import.
pub fn entries(linker: &mut Linker, package: FileId) -> Vec<FileId> {
    fn strings<'j>(json: &'j Json, found: &mut Vec<&'j str>) {
        match json {
            Json::String(text) => found.push(text),
            Json::Object(map) => map.values().for_each(|inner| strings(inner, found)),
            _ => {}
        }
    }
    let (folder, mut named) = (linker.folder(package), Vec::new());
    ["source", "main", "module", "exports", "browser"]
        .iter()
        .for_each(|key| strings(linker.field(package, &[key]), &mut named));
    let mut found = Vec::new();
    for entry in
        named.iter().map(|entry| entry.trim_start_matches("./")).chain(named.is_empty().then_some("index"))
    {
        // What is published is often compiled from a file of the same name under `src`.
        let source = format!("src/{}", entry.split_once('/').map_or(entry, |(_, below)| below));
        let mut existing = |candidate: &str| probe(linker, &join(folder, candidate)?);
        let before = found.len();
        found.extend([entry, &source].into_iter().filter_map(&mut existing));
        if found.len() == before {
            found.extend(
                ["src/index", "source/index", "lib/index", "src/main"].into_iter().find_map(existing),
            );
        }
    }
    found
}
