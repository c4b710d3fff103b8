//! Java.

mod classes;
mod expressions;
mod implicit;
mod imports;
mod statements;
mod types;

use std::sync::LazyLock;

use ustr::Ustr;

use super::FrontEnd;
use crate::facts::build::{Builder, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Site, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct Java;

impl TreeLowering for Java {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE));
        &GRAMMAR
    }

    fn file(&self, b: &mut Builder, root: Node) {
        classes::file(b, root);
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }
}

impl FrontEnd for Java {
    fn is_statically_typed(&self) -> bool {
        true
    }

    fn implements_by_shape(&self) -> bool {
        false
    }

    fn import(&self, linker: &mut Linker, _: FileId, specifier: &'static str) -> Targets {
        imports::qualified(linker, specifier)
    }

    fn global(&self, linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
        imports::unqualified(linker, from, name)
    }

    fn missing_member(&self, linker: &mut Linker, class: Site, name: Ustr) -> Targets {
        imports::from_outside(linker, class, name)
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        imports::is_published(linker, function)
    }
}
