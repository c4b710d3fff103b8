//! The front ends. A language supplies lowering and import resolution, and nothing else.

mod c;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;

use ustr::Ustr;

use super::file::{File, Summary};
use super::ir::FileId;
use super::last_name;
use super::link::{FunctionRef, Linker, Site, Target, Targets};
use super::text::Text;
use crate::finding::SkipReason;
use crate::language::{Language, Syntax};

pub fn of(language: Language) -> Option<&'static dyn FrontEnd> {
    match language {
        Language::Python => Some(&python::Python),
        Language::JavaScript => Some(&javascript::JavaScript),
        Language::Java => Some(&java::Java),
        Language::Php => Some(&php::Php),
        Language::Go => Some(&go::Go),
        Language::Ruby => Some(&ruby::Ruby),
        Language::C => Some(&c::C),
    }
}

pub trait Lowering: Sync {
    /// Parses a file, and lowers it through a [`Builder`](super::build::Builder).
    fn lower(&'static self, syntax: Syntax, text: &Text) -> Result<(Summary, File), SkipReason>;
}

/// In what the resolving methods return, a [`Target::Def`] may be any value: the linker follows it further.
pub trait FrontEnd: Lowering {
    /// Whether a compiler holds values to their declared types, and calls to their signatures.
    fn is_statically_typed(&self) -> bool {
        false
    }

    /// Whether a class can implement an interface without saying so.
    fn implements_by_shape(&self) -> bool {
        true
    }

    /// Whether a function reports failure in the last of its several results.
    fn returns_errors(&self) -> bool {
        false
    }

    /// Whether zero and the empty string count as true.
    fn has_truthy_zero(&self) -> bool {
        false
    }

    /// Whether a value of some class may be of another, which inherits from it.
    fn has_subclasses(&self) -> bool {
        true
    }

    /// Whether a file that calls a function nearly always mentions its class or its module.
    fn names_what_it_uses(&self) -> bool {
        true
    }

    /// What an [`Op::Import`](super::ir::Op::Import) in the file `from` denotes.
    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets;

    /// What a name denotes that the file `from` does not bind.
    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets;

    /// A member of a module or folder that none of its variables gives, such as a submodule.
    fn module_member(&self, _linker: &mut Linker, _module: Target, _name: Ustr) -> Targets {
        Targets::new()
    }

    /// Members of a class that are written outside its body.
    fn outlying_members(&self, _linker: &mut Linker, _class: Site, _name: Ustr) -> Targets {
        Targets::new()
    }

    /// What `this.name` means when neither the class nor its bases have such a member.
    fn missing_member(&self, _linker: &mut Linker, _class: Site, _name: Ustr) -> Targets {
        Targets::new()
    }

    /// The last name in an import of the file at `path`.
    fn module_name<'a>(&self, path: &'a str) -> &'a str {
        stem(path)
    }

    /// Whether the function is part of a published library's interface.
    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool;
}

/// The folder of a root-relative path; the root is the empty string.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A file's name, without its extension.
pub fn stem(path: &str) -> &str {
    if path.contains('/') { last_name(path) } else { path.rsplit_once('.').map_or(path, |(stem, _)| stem) }
}

/// `relative`, starting from `folder`. Nothing if it leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
