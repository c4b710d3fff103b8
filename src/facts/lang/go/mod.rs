//! Go.

mod declarations;
mod expressions;
mod methods;
mod packages;
mod statements;
mod types;

use std::sync::LazyLock;

use ustr::Ustr;

use super::{FrontEnd, folder_of};
use crate::facts::build::{Builder, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Site, Target, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct Go;

impl TreeLowering for Go {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE));
        &GRAMMAR
    }

    fn file(&self, b: &mut Builder, root: Node) {
        declarations::file(b, root);
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }
}

impl FrontEnd for Go {
    fn is_statically_typed(&self) -> bool {
        true
    }

    fn returns_errors(&self) -> bool {
        true
    }

    fn has_subclasses(&self) -> bool {
        false
    }

    fn names_what_it_uses(&self) -> bool {
        false
    }

    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets {
        packages::import(linker, from, specifier)
    }

    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
        packages::global(linker, from, name)
    }

    fn module_member(&self, linker: &mut Linker, module: Target, name: Ustr) -> Targets {
        packages::member(linker, module, name)
    }

    fn outlying_members(&self, linker: &mut Linker, class: Site, name: Ustr) -> Targets {
        methods::named(linker, class, name)
    }

    fn module_name<'a>(&self, path: &'a str) -> &'a str {
        folder_of(path).rsplit('/').next().unwrap_or_default()
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        packages::is_published(linker, function)
    }
}
