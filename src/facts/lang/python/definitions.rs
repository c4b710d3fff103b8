//! Lowers Python's functions and classes.

use ruff_python_ast::helpers::{map_callable, map_subscript};
use ruff_python_ast::{self as ast, AnyParameterRef, Decorator, ExceptHandler, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use ustr::ustr;

use super::expressions::member_name;
use super::{Builder, Surroundings, last_name};
use crate::facts::build::Signature;
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, Value};

impl Builder {
    /// A function, with its name.
    pub(super) fn function_definition<'f>(
        &mut self,
        definition: &'f ast::StmtFunctionDef,
        class: Option<Value>,
    ) -> (&'f str, Value) {
        let (name, decorators) = (member_name(&definition.name), &definition.decorator_list);
        let at = from_name(&definition.name, definition.range);
        let applied = self.decorators(decorators);
        let signature = Signature {
            name: ustr(name),
            owner: class,
            annotations: self.annotations(&applied),
            is_private: name.starts_with('_') && !name.ends_with("__"),
            is_abstract: is_marked(decorators, "abstractmethod") || is_marked(decorators, "overload"),
        };
        let inside =
            Surroundings { is_context_manager: is_marked(decorators, "contextmanager"), loop_label: None };
        let function = self.function(at, signature, |b| {
            let result = definition.returns.as_deref().and_then(|result| b.hints(result).first().copied());
            b.parameters(&definition.parameters, class.is_some() && !is_marked(decorators, "staticmethod"));
            result.into_iter().for_each(|result| b.result_type(result));
            b.within(inside, |b| b.suite(&definition.body));
        });
        // The name still means the function itself, but a decorator's wrapper is one of its callers.
        for (decorator, value) in decorators.iter().zip(applied).filter(|(it, _)| !is_built_in(it)) {
            self.call(decorator.expression.range(), value, [Arg::positional(function)]);
        }
        (name, if is_marked(decorators, "property") { self.call(at, function, []) } else { function })
    }

    fn decorators(&mut self, decorators: &[Decorator]) -> Vec<Value> {
        decorators.iter().map(|decorator| self.expr(&decorator.expression)).collect()
    }

    /// Decorators, and the classes that they name, as in `response_class=…`: they say what becomes of the result.
    fn annotations(&self, decorators: &[Value]) -> Vec<Value> {
        let with_classes = |decorator: &Value| {
            let args = self.op(*decorator).as_call().into_iter().flat_map(|call| &call.args);
            let classes =
                args.filter(|arg| matches!(arg.kind, ArgKind::Named(name) if name.ends_with("_class")));
            std::iter::once(*decorator).chain(classes.map(|arg| arg.value))
        };
        decorators.iter().flat_map(with_classes).collect()
    }

    pub(super) fn parameters(&mut self, parameters: &ast::Parameters, is_method: bool) {
        for (position, param) in parameters.iter().enumerate() {
            let kind = match param {
                AnyParameterRef::Variadic(it) if parameters.kwarg.as_deref() == Some(it) => {
                    ParamKind::RestNamed
                }
                AnyParameterRef::Variadic(_) => ParamKind::Rest,
                _ if is_method && position == 0 => ParamKind::Receiver,
                _ => ParamKind::Single,
            };
            // Both are evaluated outside the function, where the parameter's own name is not yet bound.
            let declared = param.annotation().map(|declared| self.hints(declared));
            let default = param.default().map(|default| self.expr(default));
            let value = self.param(param.range(), param.name().as_str(), kind);
            // A default that is a call, such as `Query()`, says how a framework fills the parameter.
            let marker = default.filter(|default| self.op(*default).as_call().is_some());
            declared.into_iter().flatten().chain(marker).for_each(|hint| self.hint(value, hint));
            default.into_iter().for_each(|default| self.default_value(default));
        }
    }

    pub(super) fn class_definition(&mut self, definition: &ast::StmtClassDef) -> Value {
        let decorators = self.decorators(&definition.decorator_list);
        let mut bases = self.annotations(&decorators);
        bases.extend(definition.bases().iter().map(|base| self.expr(map_subscript(base))));
        let class =
            self.class(from_name(&definition.name, definition.range), definition.name.as_str(), bases);
        self.members(class, &definition.body);
        self.record_constructor(definition, class);
        class
    }

    fn members(&mut self, class: Value, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::FunctionDef(method) => {
                    let (name, value) = self.function_definition(method, Some(class));
                    if !is_marked(&method.decorator_list, "setter") {
                        self.member(class, name, value);
                    }
                }
                Stmt::ClassDef(inner) => {
                    let value = self.class_definition(inner);
                    self.member(class, inner.name.as_str(), value);
                }
                Stmt::Assign(field) => {
                    let value = self.expr(&field.value);
                    self.fields_named(class, &field.targets, value);
                }
                Stmt::AnnAssign(field) => {
                    let value = self.declared_value(field);
                    self.fields_named(class, std::slice::from_ref(&field.target), value);
                }
                // Members that depend on the platform or a version are all there.
                Stmt::If(it) => {
                    let others = it.elif_else_clauses.iter().map(|arm| &arm.body);
                    std::iter::once(&it.body).chain(others).for_each(|arm| self.members(class, arm));
                }
                Stmt::Try(it) => {
                    let handlers = it.handlers.iter().map(|ExceptHandler::ExceptHandler(it)| &it.body);
                    [&it.body, &it.orelse]
                        .into_iter()
                        .chain(handlers)
                        .for_each(|arm| self.members(class, arm));
                    self.members(class, &it.finalbody);
                }
                _ => self.statement(statement),
            }
        }
    }

    fn fields_named(&mut self, class: Value, targets: &[Expr], value: Value) {
        for name in targets.iter().filter_map(Expr::as_name_expr) {
            self.member(class, name.id.as_str(), value);
        }
    }
}

/// A definition is found at its name's line, not at its decorators'.
fn from_name(name: &ast::Identifier, definition: TextRange) -> TextRange {
    name.range.cover_offset(definition.end())
}

fn is_marked(decorators: &[Decorator], mark: &str) -> bool {
    decorators.iter().any(|decorator| last_name(&decorator.expression).ends_with(mark))
}

fn is_built_in(decorator: &Decorator) -> bool {
    let name = last_name(map_callable(&decorator.expression));
    ["method", "property", "setter", "overload", "override", "wraps", "cache", "contextmanager"]
        .iter()
        .any(|ending| name.ends_with(ending))
}
