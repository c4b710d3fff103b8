//! Python's type hints. A container or wrapper stands for what it holds.

use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::{Ranged, TextRange};
use smallvec::{SmallVec, smallvec};

use super::{Builder, last_name};
use crate::facts::ir::Value;

/// A type, and then the markers that `Annotated` adds to it.
pub type Hints = SmallVec<[Value; 2]>;

impl Builder {
    pub(super) fn declared_value(&mut self, assignment: &ast::StmtAnnAssign) -> Value {
        let value = self.expr_or_none(assignment.range, assignment.value.as_deref());
        self.hints(&assignment.annotation).into_iter().for_each(|hint| self.hint(value, hint));
        value
    }

    pub(super) fn hints(&mut self, hint: &Expr) -> Hints {
        match hint {
            _ if matches!(last_name(hint), "Any" | "object") => Hints::new(),
            Expr::Name(_) | Expr::Attribute(_) | Expr::Call(_) => smallvec![self.expr(hint)],
            Expr::StringLiteral(it) => {
                self.forward_reference(it.range, it.value.to_str()).into_iter().collect()
            }
            Expr::BinOp(union) => self.either(union.range, [&*union.left, &union.right]),
            Expr::Subscript(generic) => self.generic_hints(generic).unwrap_or_default(),
            _ => Hints::new(),
        }
    }

    /// Nothing unless it is a dotted name.
    fn forward_reference(&mut self, at: TextRange, text: &str) -> Option<Value> {
        let optional = || text.strip_prefix("Optional[")?.strip_suffix(']');
        let text = text.strip_suffix(" | None").or_else(optional).unwrap_or(text);
        let is_dotted_name =
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        let mut names = is_dotted_name.then(|| text.split('.'))?;
        let first = self.read(at, names.next()?);
        Some(names.fold(first, |owner, name| self.attr(at, owner, name)))
    }

    pub(super) fn generic_hints(&mut self, generic: &ast::ExprSubscript) -> Option<Hints> {
        let (at, inside) = (generic.range(), &*generic.slice);
        let arguments = inside.as_tuple_expr().map_or(std::slice::from_ref(inside), |tuple| &tuple.elts);
        Some(match last_name(&generic.value).to_lowercase().as_str() {
            "annotated" => arguments.iter().flat_map(|argument| self.hints(argument)).collect(),
            // The keys are text, whatever the values are.
            "dict" | "mapping" => {
                let (keys, values) = (self.global(at, "dict"), self.hints(arguments.last()?));
                smallvec![self.any(at, vec![*values.first()?, keys])?]
            }
            "literal" => smallvec![self.global(at, "bool")],
            "awaitable" | "coroutine" => self.hints(arguments.last()?),
            "generator" | "asyncgenerator" => self.hints(arguments.first()?),
            "optional" | "union" | "list" | "set" | "frozenset" | "tuple" | "sequence" | "iterable"
            | "iterator" | "asynciterator" | "type" | "final" | "classvar" | "mapped" => {
                self.either(at, arguments)
            }
            _ => self.hints(&generic.value),
        })
    }

    /// Nothing is known if one of the choices may be anything.
    fn either<'e>(&mut self, at: TextRange, choices: impl IntoIterator<Item = &'e Expr>) -> Hints {
        let choices =
            choices.into_iter().filter(|it| !matches!(it, Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_)));
        let types: Option<Vec<_>> = choices.map(|choice| self.hints(choice).first().copied()).collect();
        types.and_then(|types| self.any(at, types)).into_iter().collect()
    }
}
