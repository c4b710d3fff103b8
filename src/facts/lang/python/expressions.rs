//! Lowers Python's expressions.

use itertools::Itertools;
use ruff_python_ast::{self as ast, Comprehension, Expr};
use ruff_text_size::{Ranged, TextRange};

use super::strings::standard_constant;
use super::{Builder, last_name};
use crate::facts::build::Signature;
use crate::facts::ir::{CONSTRUCTOR, Const, Entry, Op, Operator, Value};

/// What a comprehension adds to its result at each turn.
#[derive(Clone, Copy)]
struct Item<'e> {
    key: Option<&'e Expr>,
    value: &'e Expr,
}

impl Builder {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let at = expr.range();
        match expr {
            Expr::Name(name) => self.read(at, name.id.as_str()),
            Expr::Attribute(it) if let Some(text) = standard_constant(it) => self.text(at, text),
            Expr::Attribute(it) => {
                let object = self.expr(&it.value);
                self.attr(at, object, member_name(&it.attr))
            }
            Expr::Call(call) => self.call_expr(call),
            Expr::Subscript(it) => self.subscript(it),
            Expr::Slice(slice) => {
                let bounds = self.bounds(slice);
                self.unknown(at, bounds)
            }
            Expr::StringLiteral(it) => self.text(at, it.value.to_str()),
            Expr::BytesLiteral(it) => self.text(at, it.value.bytes().map(char::from).collect::<String>()),
            Expr::FString(string) => self.f_string(string),
            Expr::TString(string) => self.t_string(string),
            Expr::NumberLiteral(it) => self
                .constant(at, it.value.as_int().and_then(ast::Int::as_i64).map_or(Const::Other, Const::Int)),
            Expr::BooleanLiteral(it) => self.constant(at, Const::Bool(it.value)),
            Expr::NoneLiteral(_) => self.null(at),
            Expr::EllipsisLiteral(_) | Expr::IpyEscapeCommand(_) => self.constant(at, Const::Other),
            Expr::Await(ast::ExprAwait { value, .. }) | Expr::Starred(ast::ExprStarred { value, .. }) => {
                self.expr(value)
            }
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                let kind = |item: &Expr| if item.is_starred_expr() { Entry::Spread } else { Entry::Item };
                let entries = elts.iter().map(|item| kind(item)(self.expr(item))).collect_vec();
                self.object(at, entries)
            }
            Expr::Dict(dict) => {
                let entries = dict.items.iter().map(|item| self.dict_entry(item)).collect_vec();
                self.object(at, entries)
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(at, generators, Item { key: None, value: elt })
            }
            Expr::DictComp(it) => {
                self.comprehension(at, &it.generators, Item { key: it.key.as_deref(), value: &it.value })
            }
            Expr::BinOp(it) => self.binary_operation(it),
            Expr::BoolOp(it) => {
                let first = self.expr_or_none(at, it.values.first());
                let join = |left, right| self.operate(at, it.op.as_str(), left, |b| b.expr(right));
                it.values.iter().skip(1).fold(first, join)
            }
            Expr::Compare(it) => self.comparison(it),
            Expr::UnaryOp(it) => {
                let operand = self.expr(&it.operand);
                self.unary(at, it.op.as_str(), operand)
            }
            Expr::If(it) => {
                let condition = self.expr(&it.test);
                self.choose(at, condition, |b| b.expr(&it.body), |b| b.expr(&it.orelse))
            }
            Expr::Lambda(it) => self.function(at, Signature::default(), |b| {
                it.parameters.iter().for_each(|parameters| b.parameters(parameters, false));
                let result = b.expr(&it.body);
                b.ret(at, result);
            }),
            Expr::Named(it) => {
                let value = self.expr(&it.value);
                self.store(&it.target, value);
                value
            }
            Expr::Yield(it) => {
                let value = self.expr_or_none(at, it.value.as_deref());
                if !self.dialect.is_context_manager {
                    return self.give(at, Entry::Item(value));
                }
                // What a context manager yields is what `with` binds.
                self.emit(at, Op::Return(value));
                self.null(at)
            }
            Expr::YieldFrom(it) => {
                let values = self.expr(&it.value);
                self.give(at, Entry::Spread(values))
            }
        }
    }

    pub(super) fn expr_or_none(&mut self, at: TextRange, expr: Option<&Expr>) -> Value {
        match expr {
            Some(expr) => self.expr(expr),
            None => self.null(at),
        }
    }

    fn binary_operation(&mut self, operation: &ast::ExprBinOp) -> Value {
        let ast::ExprBinOp { left, op, right, range, .. } = operation;
        if op.is_add() {
            let sums = std::iter::successors(Some(operation), |sum| {
                sum.left.as_bin_op_expr().filter(|inner| inner.op.is_add())
            });
            let sums = sums.collect_vec();
            let terms =
                std::iter::once(&sums[sums.len() - 1].left).chain(sums.iter().rev().map(|it| &it.right));
            let parts = terms.map(|term| self.expr(term)).collect();
            return self.concat(*range, parts);
        }
        let divides_paths = op.is_div() && !left.is_number_literal_expr() && !right.is_number_literal_expr();
        let left = self.expr(left);
        if divides_paths {
            let right = self.expr(right);
            return self.call_method(*range, left, "joinpath", [right]);
        }
        self.operate(*range, op.as_str(), left, |b| b.expr(right))
    }

    fn comparison(
        &mut self,
        ast::ExprCompare { left, ops, comparators, range, .. }: &ast::ExprCompare,
    ) -> Value {
        let operands = std::iter::once(&**left).chain(comparators).map(|it| self.expr(it)).collect_vec();
        let links = ops.iter().zip(operands.iter().tuple_windows());
        let tests = links.map(|(op, (left, right))| self.operate(*range, op.as_str(), *left, |_| *right));
        let tests = tests.collect_vec().into_iter();
        let all = tests.reduce(|one, other| self.emit(*range, Op::Binary(Operator::And, one, other)));
        all.unwrap_or_else(|| self.unknown(*range, operands))
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> Value {
        // Outside a hint, it is given a name to be one later.
        let alias = (last_name(&subscript.value) == "Annotated").then(|| self.generic_hints(subscript));
        if let Some(alias) = alias.flatten().and_then(|hints| self.any(subscript.range, hints.into_vec())) {
            return alias;
        }
        let object = self.expr(&subscript.value);
        if let Expr::Slice(slice) = &*subscript.slice {
            let bounds = self.bounds(slice);
            return self.call_method(subscript.range, object, "<slice>", bounds);
        }
        let key = self.expr(&subscript.slice);
        self.index(subscript.range, object, key)
    }

    fn bounds(&mut self, slice: &ast::ExprSlice) -> [Value; 3] {
        [&slice.lower, &slice.upper, &slice.step]
            .map(|bound| self.expr_or_none(slice.range, bound.as_deref()))
    }

    fn dict_entry(&mut self, item: &ast::DictItem) -> Entry {
        let (key, value) = (item.key.as_ref().map(|key| self.expr(key)), self.expr(&item.value));
        key.map_or(Entry::Spread(value), |key| self.entry(key, value))
    }

    fn comprehension(&mut self, at: TextRange, loops: &[Comprehension], item: Item) -> Value {
        let result = self.object(at, []);
        let add = |b: &mut Self| {
            let key = match item.key {
                Some(key) => b.expr(key),
                None => b.unknown(at, []),
            };
            let value = b.expr(item.value);
            b.set_index(at, result, key, value);
        };
        self.scope(|b| b.clauses(&[], loops, &add));
        result
    }

    /// The tests that are left of one `for` clause, and the clauses inside it.
    fn clauses(&mut self, tests: &[Expr], loops: &[Comprehension], innermost: &dyn Fn(&mut Self)) {
        match (tests, loops) {
            ([test, tests @ ..], _) => {
                let condition = self.expr(test);
                self.branch(condition, |b| b.clauses(tests, loops, innermost), |_| {});
            }
            ([], [clause, loops @ ..]) => {
                let collection = self.expr(&clause.iter);
                self.each(clause.range, collection, |b, element| {
                    // Its variables are its own, and hide the function's.
                    b.unpack(&clause.target, element, |b, name, value| b.bind(name.id.as_str(), value));
                    b.clauses(&clause.ifs, loops, innermost);
                });
            }
            ([], []) => innermost(self),
        }
    }
}

pub fn member_name(name: &str) -> &str {
    if name == "__init__" { CONSTRUCTOR } else { name }
}
