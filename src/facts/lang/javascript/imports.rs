//! Finds JavaScript modules as Node and TypeScript do, and tells what a package publishes.

use serde_json::Value as Json;

use super::JavaScript;
use crate::facts::file::Role;
use crate::facts::ir::FileId;
use crate::facts::lang::{FrontEnd, folder_of, join};
use crate::facts::link::{FunctionRef, Linker, Site, Target, Targets};

const EXTENSIONS: [&str; 8] = ["js", "ts", "tsx", "jsx", "mjs", "cjs", "mts", "cts"];

/// A package that depends on one of these serves requests itself.
const SERVERS: [&str; 7] = ["express", "koa", "fastify", "@hapi/hapi", "next", "@nestjs/core", "electron"];

pub fn module(linker: &mut Linker, from: FileId, specifier: &str) -> Targets {
    let found = if specifier.starts_with('.') {
        join(folder_of(linker.path(from)), specifier).and_then(|path| probe(linker, &path))
    } else {
        by_configured_path(linker, from, specifier).or_else(|| in_workspace(linker, specifier))
    };
    match found {
        Some(file) => {
            let exports = linker.file(file).exports.iter();
            exports
                .map(|(function, value)| Target::Def(FunctionRef { file, function: *function }.at(*value)))
                .collect()
        }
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

fn by_configured_path(linker: &mut Linker, from: FileId, specifier: &str) -> Option<FileId> {
    let (folder, config) = linker.nearest_json(from, &["tsconfig.json", "jsconfig.json"])?;
    let options = &config["compilerOptions"];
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
    linker.files_with_both(keys[0], keys[1]).into_iter().find_map(|manifest| {
        let package = linker.json(manifest).filter(|package| package["name"] == name)?;
        let folder = folder_of(linker.path(manifest));
        match inner {
            "" => entries(linker, folder, package).first().copied(),
            _ => {
                ["", "src"].iter().find_map(|below| probe(linker, &join(folder, &format!("{below}{inner}"))?))
            }
        }
    })
}

/// The source files behind what a package offers for import.
fn entries(linker: &mut Linker, folder: &str, package: &Json) -> Vec<FileId> {
    fn strings<'j>(json: &'j Json, found: &mut Vec<&'j str>) {
        match json {
            Json::String(text) => found.push(text),
            Json::Object(map) => map.values().for_each(|inner| strings(inner, found)),
            _ => {}
        }
    }
    let mut named = Vec::new();
    ["source", "main", "module", "exports", "browser"]
        .iter()
        .for_each(|key| strings(&package[key], &mut named));
    let mut found = Vec::new();
    for entry in
        named.iter().map(|entry| entry.trim_start_matches("./")).chain(named.is_empty().then_some("index"))
    {
        // What is published is often compiled from a file of the same name under `src`.
        let source = format!("src/{}", entry.split_once('/').map_or(entry, |(_, below)| below));
        let mut candidates = [entry, &source, "src/index"].into_iter();
        found.extend(candidates.find_map(|candidate| probe(linker, &join(folder, candidate)?)));
    }
    found
}

pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let Some((folder, package)) = linker.nearest_json(at.file, &["package.json"]) else { return false };
    let serves = SERVERS.iter().any(|server| package["dependencies"][server].is_string());
    let function = linker.function(at);
    if package["private"] == true || !package["name"].is_string() || function.is_private {
        return false;
    }
    let (entries, definition) = (entries(linker, folder, package), linker.definition_of(at));
    if is_exported_by(linker, &entries, definition, 3) {
        return true;
    }
    // What is put on an object and never called here is there for others to call.
    let uses = linker.uses(definition);
    let is_offered = !uses.containers.is_empty() || !uses.exported_by.is_empty();
    let is_unused = uses.calls.iter().all(|call| call.function == at) && uses.handed.is_empty();
    let is_program = serves || package["scripts"]["start"].is_string() && !package["files"].is_array();
    let has_entry = package["main"].is_string() || !entries.is_empty();
    let is_tooling = JavaScript.module_name(linker.path(at.file)).ends_with(".config");
    is_offered && is_unused && has_entry && !is_program && !is_tooling
}

fn is_exported_by(linker: &mut Linker, entries: &[FileId], definition: Site, depth: u8) -> bool {
    let uses = linker.uses(definition);
    uses.exported_by.iter().any(|file| entries.contains(file))
        || depth > 0
            && uses.containers.iter().any(|container| is_exported_by(linker, entries, *container, depth - 1))
}
