//! Ruby.

mod calls;
mod control;
mod definitions;
mod expressions;
mod filters;
mod imports;
mod literals;
mod templates;

use std::borrow::Cow;
use std::sync::LazyLock;

use ustr::Ustr;

use super::FrontEnd;
use crate::facts::build::{Builder, THIS, TreeLowering};
use crate::facts::ir::{FileId, Value};
use crate::facts::link::{FunctionRef, Linker, Site, Targets};
use crate::facts::tree::{Grammar, Node};
use crate::language::Syntax;

pub struct Ruby;

impl TreeLowering for Ruby {
    fn grammar(&self, _: Syntax, _: &str) -> &'static Grammar {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_ruby::LANGUAGE));
        &GRAMMAR
    }

    fn code<'t>(&self, syntax: Syntax, text: &'t str) -> Cow<'t, str> {
        if syntax == Syntax::Erb { templates::code(text).into() } else { text.into() }
    }

    /// The top level is the body of a nameless class, whose locals no other file sees.
    fn file(&self, b: &mut Builder, root: Node) {
        if templates::is_one(root) {
            return templates::lower(b, root);
        }
        let main = b.class(root, "", Vec::new());
        b.scope(|b| {
            b.bind(THIS, main);
            b.statements(parts(root));
        });
    }

    fn statement(&self, b: &mut Builder, node: Node) {
        expressions::lower(b, node);
    }

    fn expression(&self, b: &mut Builder, node: Node) -> Value {
        expressions::lower(b, node)
    }
}

impl FrontEnd for Ruby {
    fn has_truthy_zero(&self) -> bool {
        true
    }

    fn import(&self, linker: &mut Linker, from: FileId, specifier: &'static str) -> Targets {
        match specifier {
            templates::CONTROLLER => imports::constant(linker, &templates::controller(linker.path(from))),
            _ => imports::constant(linker, specifier),
        }
    }

    fn global(&self, linker: &mut Linker, _: FileId, name: Ustr) -> Targets {
        let found = linker.definitions(name, |_, _| name.starts_with('$'));
        if found.is_empty() { linker.api(&name) } else { found }
    }

    fn outlying_members(&self, linker: &mut Linker, class: Site, name: Ustr) -> Targets {
        imports::reopened(linker, class, name)
    }

    fn missing_member(&self, linker: &mut Linker, class: Site, name: Ustr) -> Targets {
        imports::inherited(linker, class, name)
    }

    fn is_published(&self, linker: &mut Linker, function: FunctionRef) -> bool {
        imports::is_published(linker, function)
    }
}

/// A node's children, without the text of a here-document, which stands wherever its line happens to end.
fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.children()
        .filter(|child| !matches!(child.kind(), "heredoc_body" | "empty_statement" | "uninterpreted"))
}
