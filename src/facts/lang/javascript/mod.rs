//! JavaScript and TypeScript, with JSX, CommonJS, AMD and ES modules.

mod calls;
mod definitions;
mod expressions;
mod handlers;
mod imports;
mod jsx;
mod modules;
mod prototypes;
mod published;
mod statements;

use std::sync::LazyLock;

use ustr::Ustr;

use super::{FrontEnd, folder_of, stem};
use crate::facts::build::{Builder, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Site, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct JavaScript;

impl TreeLowering for JavaScript {
    fn grammar(&self, syntax: Syntax, text: &str) -> &'static Grammar {
        static PLAIN: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE));
        static TYPED: LazyLock<Grammar> =
            LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT));
        static TSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX));
        match syntax {
            Syntax::TypeScript => &TYPED,
            Syntax::Tsx => &TSX,
            // Flow's annotations are nearly TypeScript's.
            _ if text.lines().take(20).any(|line| line.contains("@flow")) => &TSX,
            _ => &PLAIN,
        }
    }

    fn file(&self, b: &mut Builder, root: Node) {
        modules::file(b, root);
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        statements::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }
}

impl FrontEnd for JavaScript {
    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets {
        imports::module(linker, from, specifier)
    }

    fn global(&self, linker: &mut Linker, _: FileId, name: Ustr) -> Targets {
        let mut found = linker.definitions_in(modules::SCRIPTS, name);
        if found.len() > 1 {
            found.clear();
        }
        found.extend(linker.api(&name));
        found
    }

    fn missing_member(&self, linker: &mut Linker, class: Site, name: Ustr) -> Targets {
        prototypes::inherited(linker, class, name)
    }

    fn module_name<'a>(&self, path: &'a str) -> &'a str {
        if stem(path) == "index" { stem(folder_of(path)) } else { stem(path) }
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        published::is_published(linker, function)
    }
}
