//! Finds a type's methods anywhere in its package, and an interface's implementations by their shape.

use rustc_hash::FxHashSet;
use ustr::Ustr;

use crate::facts::file::Role;
use crate::facts::ir::{FileId, Op};
use crate::facts::lang::folder_of;
use crate::facts::link::{Files, FunctionRef, Linker, Site, Target, Targets};

/// How many of an interface's other methods a type must be seen to have.
const MAX_COMPARED: usize = 6;

/// What rules call an interface of the project that only a library's type implements.
const IMPLEMENTED_ELSEWHERE: &str = "<interface>";

pub fn named(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    let Op::Class(id) = linker.op(class) else { return Targets::new() };
    let declared = linker.class(class.function.file, *id);
    // Only an interface declares methods in its body.
    let is_required = |linker: &mut Linker, member| matches!(linker.op(class.with(member)), Op::Function(_));
    let methods = match declared.members.iter().find(|(member, _)| *member == name) {
        Some((_, member)) if is_required(linker, *member) => {
            let others = declared.members.iter().map(|(other, _)| *other).filter(|other| *other != name);
            let found = implementations(linker, name, &others.take(MAX_COMPARED).collect::<Vec<_>>());
            if found.is_empty() {
                return linker.api_member(IMPLEMENTED_ELSEWHERE.into(), name);
            }
            with_parameters_of(linker, class.with(*member), found)
        }
        Some(_) => Vec::new(),
        None => of_type(linker, class.function.file, declared.name, name),
    };
    methods.into_iter().map(|method| Target::Def(linker.definition_of(method))).collect()
}

/// The methods called `name` of the type called `owner` in the package of `file`.
fn of_type(linker: &mut Linker, file: FileId, owner: Ustr, name: Ustr) -> Vec<FunctionRef> {
    let package = folder_of(linker.path(file));
    let naming_the_type = |_: &mut Linker| vec![Role::Mention.key(&owner), Role::Definition.key(&owner)];
    let files = linker.files_near(Role::Method.key(&name), naming_the_type);
    let methods = in_packages(linker, files, name, |folder| folder == package);
    methods.into_iter().filter(|(_, receiver)| *receiver == owner).map(|(method, _)| method).collect()
}

/// The methods called `name` of the types that have all of `others` too.
fn implementations(linker: &mut Linker, name: Ustr, others: &[Ustr]) -> Vec<FunctionRef> {
    // The index rules out most packages, so that their files are never opened.
    let packages_with = |other: &Ustr| {
        let files = linker.files_with(Role::Method.key(other));
        files.into_iter().map(|file| folder_of(linker.path(file))).collect::<FxHashSet<_>>()
    };
    let packages: Vec<_> = others.iter().map(packages_with).collect();
    let files = linker.files_with(Role::Method.key(&name));
    let methods =
        in_packages(linker, files, name, |folder| packages.iter().all(|with| with.contains(folder)));
    let has_the_others = |(method, owner): &(FunctionRef, Ustr)| {
        others.iter().all(|other| !of_type(linker, method.file, *owner, *other).is_empty())
    };
    let (whole, partial): (Vec<_>, Vec<_>) = methods.into_iter().partition(has_the_others);
    // A type may have the others from what it embeds.
    if whole.is_empty() { partial } else { whole }.into_iter().map(|(method, _)| method).collect()
}

/// Those of `methods` whose parameters' types are named as `required`'s are. With generics none may be.
fn with_parameters_of(linker: &mut Linker, required: Site, methods: Vec<FunctionRef>) -> Vec<FunctionRef> {
    let wanted = linker.function_at(required).map(|required| parameter_types(linker, required));
    let (alike, others): (Vec<_>, Vec<_>) =
        methods.into_iter().partition(|method| Some(parameter_types(linker, *method)) == wanted);
    if alike.is_empty() { others } else { alike }
}

fn parameter_types(linker: &mut Linker, at: FunctionRef) -> Vec<Option<&'static str>> {
    let params = linker.signature(at).explicit_params();
    params
        .map(|param| linker.hints(at.at(param.value)).next().and_then(|hint| linker.name_at(hint)))
        .collect()
}

/// The methods called `name` in those of `files` whose folder it `accepts`, each with the name of its receiver's type.
fn in_packages(
    linker: &mut Linker,
    mut files: Files,
    name: Ustr,
    accepts: impl Fn(&str) -> bool,
) -> Vec<(FunctionRef, Ustr)> {
    files.retain(|file| accepts(folder_of(linker.path(*file))));
    let mut methods = Vec::new();
    for file in files {
        for method in linker.methods_in(file, name) {
            let signature = linker.signature(method);
            let Some(owner) = signature.owner.map(|owner| method.sibling(signature.parent).at(owner)) else {
                continue;
            };
            let receiver = linker.name_at(owner).map_or_else(|| linker.definition_name(owner), Ustr::from);
            methods.push((method, receiver));
        }
    }
    methods
}
