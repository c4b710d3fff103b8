//! Finds Java's classes by package, and tells what a module publishes.

use ustr::{Ustr, ustr};

use crate::facts::ir::{FileId, Op};
use crate::facts::link::{FunctionRef, Linker, Site, Target, Targets};

/// A class, or a member of one, by its full name.
pub fn qualified(linker: &mut Linker, name: &str) -> Targets {
    let names: Vec<_> = name.split('.').collect();
    let class = names.iter().position(|name| name.starts_with(char::is_uppercase)).unwrap_or(names.len() - 1);
    let found = linker.definitions_in(&names[..class].join("."), ustr(names[class]));
    if found.is_empty() {
        return linker.api(name);
    }
    names[class + 1..].iter().fold(found, |owners, member| linker.members_of(&owners, ustr(member)))
}

pub fn unqualified(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let wildcards = linker.file(from).wildcards.iter().map(Ustr::as_str);
    let mut packages = linker.namespace(from).into_iter().chain(wildcards.clone());
    let defined = packages
        .find_map(|package| Some(linker.definitions_in(package, name)).filter(|found| !found.is_empty()));
    defined.unwrap_or_else(|| {
        wildcards
            .chain(["java.lang"])
            .flat_map(|package| qualified(linker, &format!("{package}.{name}")))
            .collect()
    })
}

/// A member of a class around `class`, or one that `import static` brings.
pub fn from_outside(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    let file = linker.file(class.function.file);
    let holds = |outer: &&crate::facts::file::Class| {
        outer.parent == class.function.function
            && outer.members.iter().any(|(_, member)| *member == class.value)
    };
    let around = match file.classes.iter().find(holds) {
        Some(outer) => Targets::from_slice(&[Target::Def(class.function.at(outer.created))]),
        None => linker.owners_around(class.function),
    };
    if !around.is_empty() {
        return linker.members_of(&around, name);
    }
    let classes = file.wildcards.iter().filter(|wildcard| wildcard.contains(char::is_uppercase));
    classes.flat_map(|class| qualified(linker, &format!("{class}.{name}"))).collect()
}

pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let function = linker.function(at);
    let is_named =
        |owner| matches!(linker.op(FunctionRef { function: function.parent, ..at }.at(owner)), Op::Class(_));
    if function.is_private || !function.owner.is_some_and(is_named) {
        return false;
    }
    let manifests = linker.nearest_manifests(at.file, &["pom.xml", "build.gradle", "build.gradle.kts"]);
    let says =
        |words: &[&str]| manifests.iter().any(|(_, text)| words.iter().any(|word| text.contains(word)));
    let is_program =
        says(&["<packaging>war", "spring-boot", "springframework.boot", "mainClass", "'application'"]);
    let definition = linker.definition_of(at);
    !manifests.is_empty() && !is_program && linker.uses(definition).calls.is_empty()
}
