//! PHP.

mod calls;
mod definitions;
mod expressions;
mod imports;
mod names;
mod statements;
mod strings;
mod variables;

use std::sync::LazyLock;

use ustr::Ustr;

use super::FrontEnd;
use crate::facts::build::{Builder, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct Php;

impl TreeLowering for Php {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_php::LANGUAGE_PHP));
        &GRAMMAR
    }

    fn file(&self, b: &mut Builder, root: Node) {
        b.namespace = Some(Ustr::default());
        b.statements(root.children());
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }

    fn joins_strings(&self) -> &'static str {
        "."
    }
}

impl FrontEnd for Php {
    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets {
        imports::import(linker, from, specifier)
    }

    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
        imports::global(linker, from, name)
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        imports::is_published(linker, function)
    }
}
