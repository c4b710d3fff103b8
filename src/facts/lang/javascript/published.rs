//! Tells which functions a package offers to those who install it.

use super::imports::entries;
use crate::facts::ir::{FileId, FunctionId};
use crate::facts::lang::stem;
use crate::facts::link::{FunctionRef, Linker, Site};

/// A package that depends on one of these serves requests, or shows windows, itself.
const HOSTS: [&str; 7] = ["express", "koa", "fastify", "@hapi/hapi", "next", "@nestjs/core", "electron"];

/// Through how many objects, classes and factories a function may be exported.
const MAX_CONTAINERS: u8 = 4;

/// A file's top level counts if the file is a library's.
pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let Some(package) = linker.nearest(at.file, &["package.json"]).pop() else { return false };
    if *linker.field(package, &["private"]) == true
        || !linker.field(package, &["name"]).is_string()
        || linker.signature(at).is_private
    {
        return false;
    }
    let (entries, definition) = (entries(linker, package), linker.definition_of(at));
    let is_library = (linker.field(package, &["main"]).as_str().is_some_and(|main| !main.trim().is_empty())
        || !entries.is_empty())
        && !is_program(linker, package)
        && !is_tooling(linker.path(at.file));
    if at.function == FunctionId::TOP_LEVEL {
        return is_library;
    }
    if is_exported(linker, &entries, definition, MAX_CONTAINERS) {
        return true;
    }
    if !is_library {
        return false;
    }
    // What is put on an object and never called here is there for others to call.
    let uses = linker.uses(definition);
    let is_offered = !uses.containers.is_empty() || !uses.exported_by.is_empty();
    is_offered && uses.calls.iter().all(|call| call.function == at) && uses.handed.is_empty()
}

fn is_program(linker: &mut Linker, package: FileId) -> bool {
    HOSTS.iter().any(|host| linker.field(package, &["dependencies", host]).is_string())
        || linker.field(package, &["scripts", "start"]).is_string()
            && !linker.field(package, &["files"]).is_array()
}

/// Whether the file is there to build, measure or show off the package.
fn is_tooling(path: &str) -> bool {
    let is_aside = |part| matches!(part, "scripts" | "tools" | "benchmark" | "benchmarks" | "docs" | "demo");
    stem(path).ends_with(".config") || path.split('/').any(is_aside)
}

/// Whether one of `entries` exports the value, something that holds it, or an instance of it.
fn is_exported(linker: &mut Linker, entries: &[FileId], value: Site, depth: u8) -> bool {
    let uses = linker.uses(value);
    let mut holders = uses.calls.clone();
    holders.retain(|call| depth < MAX_CONTAINERS && linker.call(*call).is_some_and(|call| call.constructs));
    holders.extend(&uses.containers);
    uses.exported_by.iter().any(|file| entries.contains(file))
        || depth > 0
            && holders.into_iter().take(8).any(|holder| is_exported(linker, entries, holder, depth - 1))
}
