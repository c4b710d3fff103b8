//! Lowers Python's statements.

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use ustr::ustr;

use super::{Builder, Surroundings};
use crate::facts::grow_stack;
use crate::facts::ir::Value;

impl Builder {
    pub(super) fn suite(&mut self, statements: &[Stmt]) {
        let mut rest = statements;
        while let [statement, others @ ..] = rest {
            rest = match (statement, others) {
                // Python 2's `exec code in names` is read as two statements.
                (Stmt::Expr(word), [Stmt::Expr(code), others @ ..]) if is_exec(&word.value) => {
                    let source = self.expr(code.value.as_compare_expr().map_or(&code.value, |it| &it.left));
                    self.call_global(word.range.cover(code.range), "exec", [source]);
                    others
                }
                _ => {
                    grow_stack(|| self.statement(statement));
                    others
                }
            };
        }
    }

    pub(super) fn statement(&mut self, statement: &Stmt) {
        let at = statement.range();
        match statement {
            // A string on its own is documentation.
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
            Stmt::Pass(_) | Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => {}
            Stmt::Expr(it) => _ = self.expr(&it.value),
            Stmt::FunctionDef(function) => {
                let (name, value) = self.function_definition(function, None);
                self.bind_in_function(at, name, value);
            }
            Stmt::ClassDef(class) => {
                let value = self.class_definition(class);
                self.bind_in_function(at, class.name.as_str(), value);
            }
            Stmt::Assign(it) => {
                let value = self.expr(&it.value);
                it.targets.iter().rev().for_each(|target| self.spanning(at, |b| b.store(target, value)));
            }
            Stmt::AnnAssign(it) => {
                let value = self.declared_value(it);
                self.spanning(at, |b| b.store(&it.target, value));
            }
            Stmt::AugAssign(it) => {
                let old = self.expr(&it.target);
                let new = self.operate(at, it.op.as_str(), old, |b| b.expr(&it.value));
                self.store(&it.target, new);
            }
            Stmt::Delete(it) => it.targets.iter().for_each(|target| _ = self.expr(target)),
            Stmt::Import(it) => it.names.iter().for_each(|name| self.import_module(name)),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::If(it) => {
                let others = it.elif_else_clauses.iter().map(|arm| (arm.test.as_ref(), &arm.body));
                let arms = std::iter::once((Some(&*it.test), &it.body)).chain(others);
                self.select(
                    arms,
                    |b, (test, _)| test.map(|test| b.expr(test)),
                    |b, (_, body)| {
                        b.suite(body);
                        false
                    },
                );
            }
            Stmt::While(it) => self.loop_with_else(at, &it.orelse, |b| {
                let turn = |b: &mut Self| {
                    let condition = b.expr(&it.test);
                    b.leave_unless(condition);
                    b.suite(&it.body);
                };
                b.repeat(at, turn, |_| {});
            }),
            Stmt::For(it) => self.loop_with_else(at, &it.orelse, |b| {
                let collection = b.expr(&it.iter);
                b.each(at, collection, |b, element| {
                    b.store(&it.target, element);
                    b.suite(&it.body);
                });
            }),
            Stmt::Try(it) => {
                let body = |b: &mut Self| [&it.body, &it.orelse].into_iter().for_each(|part| b.suite(part));
                self.attempt(at, body, &it.handlers, Self::handler, |b| b.suite(&it.finalbody));
            }
            Stmt::With(it) => {
                for item in &it.items {
                    let value = self.expr(&item.context_expr);
                    item.optional_vars.iter().for_each(|target| self.store(target, value));
                }
                self.suite(&it.body);
            }
            Stmt::Match(it) => self.match_statement(it),
            Stmt::Assert(it) => {
                let condition = self.expr(&it.test);
                self.branch(condition, |_| {}, |b| b.throw(condition));
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                names.iter().for_each(|name| self.declare_outer(name.as_str()));
            }
            Stmt::Return(it) => {
                let value = self.expr_or_none(at, it.value.as_deref());
                self.ret(at, value);
            }
            Stmt::Raise(it) => {
                let value = self.expr_or_none(at, it.exc.as_deref());
                self.throw(value);
            }
            Stmt::Break(_) => self.leave(self.dialect.loop_label),
            Stmt::Continue(_) => self.next_turn(None),
        }
    }

    fn loop_with_else(&mut self, at: TextRange, otherwise: &[Stmt], lower: impl FnOnce(&mut Self)) {
        let loop_label = (!otherwise.is_empty()).then(|| ustr(&at.start().to_u32().to_string()));
        let whole = |b: &mut Self| {
            b.within(Surroundings { loop_label, ..b.dialect }, lower);
            b.suite(otherwise);
        };
        match loop_label {
            Some(label) => self.labelled(label, whole),
            None => whole(self),
        }
    }

    fn handler(&mut self, ExceptHandler::ExceptHandler(handler): &ExceptHandler, caught: Value) {
        if let Some(name) = &handler.name {
            self.bind_in_function(name.range, name.as_str(), caught);
        }
        self.suite(&handler.body);
    }

    fn import_module(&mut self, ast::Alias { name, asname, range, .. }: &ast::Alias) {
        // `import a.b` binds `a`.
        let name = if asname.is_some() { name } else { name.split('.').next().unwrap_or(name) };
        let module = self.import(*range, name);
        self.bind_in_function(*range, asname.as_deref().unwrap_or(name), module);
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let from = ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default();
        for ast::Alias { name, asname, range, .. } in import.names.iter().filter(|_| from != "__future__") {
            if name == "*" {
                self.wildcards.push(ustr(&from));
                continue;
            }
            let module = self.import(*range, &from);
            let value = self.attr(*range, module, name.as_str());
            self.bind_in_function(*range, asname.as_deref().unwrap_or(name), value);
        }
    }
}

fn is_exec(expr: &Expr) -> bool {
    expr.as_name_expr().is_some_and(|name| name.id == "exec")
}
