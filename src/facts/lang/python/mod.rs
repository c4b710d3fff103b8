//! Python.

mod calls;
mod definitions;
mod expressions;
mod hints;
mod imports;
mod records;
mod statements;

use std::sync::LazyLock;

use ustr::Ustr;

use super::{FrontEnd, folder_of, stem};
use crate::facts::build::Builder;
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Target, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct Python;

impl FrontEnd for Python {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE));
        &GRAMMAR
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }

    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets {
        imports::module(linker, from, specifier)
    }

    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
        linker.wildcard_or_builtin(from, name)
    }

    fn module_member(&self, linker: &mut Linker, module: Target, name: Ustr) -> Targets {
        imports::submodule(linker, module, &name).into_iter().collect()
    }

    fn module_name<'a>(&self, path: &'a str) -> &'a str {
        if stem(path) == "__init__" { stem(folder_of(path)) } else { stem(path) }
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        imports::is_published(linker, function)
    }
}
