//! Python. Ruff's parser reads it, several times as fast as a tree-sitter grammar.

mod calls;
mod definitions;
mod expressions;
mod hints;
mod imports;
mod nesting;
mod patterns;
mod records;
mod statements;
mod strings;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, PySourceType};
use ruff_text_size::{Ranged, TextRange};
use ustr::Ustr;

use super::{FrontEnd, Lowering, folder_of, stem};
use crate::facts::build::{self, Located};
use crate::facts::file::{File, Summary};
use crate::facts::ir::{FileId, Span};
use crate::facts::link::{FunctionRef, Linker, Target, Targets};
use crate::facts::text::Text;
use crate::facts::with_stack_for;
use crate::finding::SkipReason;
use crate::language::Syntax;

pub struct Python;

type Builder = build::Builder<Surroundings>;

/// What a statement means may depend on the function or loop around it.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    is_context_manager: bool,
    /// A `break` skips its loop's `else`, so such a loop is left by name.
    loop_label: Option<Ustr>,
}

impl Builder {
    fn within<T>(&mut self, surroundings: Surroundings, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.dialect, surroundings);
        let result = lower(self);
        self.dialect = outer;
        result
    }
}

impl Located for TextRange {
    fn span(self) -> Span {
        Span { start: self.start().into(), len: self.len().into() }
    }
}

/// The last name of a dotted name, and the empty string for anything else.
fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

impl Lowering for Python {
    fn lower(&'static self, _: Syntax, text: &Text) -> Result<(Summary, File), SkipReason> {
        with_stack_for(nesting::depth(text.as_str()).ok_or(SkipReason::TooDeep)?, || {
            let parsed = ruff_python_parser::parse_unchecked_source(text.as_str(), PySourceType::Python);
            let mut b = Builder::new(Surroundings::default(), "+", parsed.syntax().range());
            b.suite(parsed.suite());
            let comments = parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment);
            let comments: Vec<_> = comments.map(|token| token.range().into()).collect();
            Ok(b.finish(text, &comments, parsed.has_invalid_syntax()))
        })
    }
}

impl FrontEnd for Python {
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
