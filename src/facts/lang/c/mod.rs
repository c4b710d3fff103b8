//! C. Nothing is preprocessed: both sides of an `#if` count, and a macro is a constant or a function.

mod declarations;
mod expressions;
mod linkage;
mod macros;
mod statements;

use std::sync::LazyLock;

use ustr::Ustr;

use super::FrontEnd;
use crate::facts::build::{Builder, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_c::LANGUAGE));

pub struct C;

impl TreeLowering for C {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        &GRAMMAR
    }

    /// What is `static` gets a scope of its own, which other files do not see.
    fn file(&self, b: &mut Builder, root: Node) {
        b.scope(|b| b.statements(root.children()));
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }

    fn joins_strings(&self) -> &'static str {
        "##"
    }
}

impl FrontEnd for C {
    fn is_statically_typed(&self) -> bool {
        true
    }

    fn names_what_it_uses(&self) -> bool {
        false
    }

    fn import(&self, linker: &mut Linker, _: FileId, specifier: &'static str) -> Targets {
        linkage::import(linker, specifier)
    }

    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
        linkage::global(linker, from, name)
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        linkage::is_published(linker, function)
    }
}
