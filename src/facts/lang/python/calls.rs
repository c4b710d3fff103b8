//! Lowers Python's calls, and the idioms by which a call is written as the arguments of another.

use ruff_python_ast::{self as ast, ArgOrKeyword};
use ruff_text_size::{Ranged, TextRange};

use super::{Builder, last_name};
use crate::facts::build::Signature;
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, Const, Entry, Op, Value};

impl Builder {
    pub(super) fn call_expr(&mut self, call: &ast::ExprCall) -> Value {
        let (at, name) = (call.range(), last_name(&call.func));
        match name {
            "super" if let Some(receiver) = self.current().receiver() => {
                return self.emit(at, Op::Super(receiver.value));
            }
            "partial" => return self.partial(at, &call.arguments),
            _ => {}
        }
        let callee = self.expr(&call.func);
        let args: Vec<_> = call.arguments.iter_source_order().map(|arg| self.argument(arg)).collect();
        let are_positional = args.iter().all(|arg| arg.kind == ArgKind::Positional);
        let owner = call.func.as_attribute_expr().map(|method| last_name(&method.value));
        let is_method = owner.is_some();
        match (name, &args[..]) {
            ("getattr", [object, key, default @ ..]) if !is_method => {
                let found = std::iter::once(self.index(at, object.value, key.value));
                self.any(at, found.chain(default.iter().map(|arg| arg.value)).collect()).unwrap_or(callee)
            }
            ("setattr", [object, key, value]) if !is_method => {
                self.set_index(at, object.value, key.value, value.value);
                self.null(at)
            }
            ("isinstance", [object, classes]) if !is_method => {
                self.instance_check(at, object.value, classes.value)
            }
            ("zip", [_, _, ..]) if !is_method && are_positional => {
                let elements: Vec<_> =
                    args.iter().map(|arg| Entry::Item(self.emit(at, Op::Element(arg.value)))).collect();
                let (key, row) = (self.unknown(at, []), self.object(at, elements));
                self.object(at, [Entry::Computed(key, row)])
            }
            ("gather", [_, _, ..]) if are_positional && owner == Some("asyncio") => {
                self.object(at, args.iter().map(|arg| Entry::Item(arg.value)))
            }
            ("join", [list]) if let Some(parts) = self.joined(callee, list.value) => self.concat(at, parts),
            // The second half is named, as `pathlib` names it, so that a rule can say that it holds no folder.
            ("splitext", [_]) => {
                let parts = self.call(at, callee, args);
                let suffix = self.attr(at, parts, "suffix");
                self.object(at, [Entry::Item(parts), Entry::Item(suffix)])
            }
            _ => {
                let later = self.deferred(at, name, callee, &args);
                let is_plain_read =
                    name == "get" && args.iter().all(|arg| matches!(self.op(arg.value), Op::Const(_)));
                let result = self.call(at, callee, args);
                if is_method && is_plain_read {
                    self.mark_as_accessor(result);
                }
                later.and_then(|later| self.any(at, vec![later, result])).unwrap_or(result)
            }
        }
    }

    /// `partial(f, a)` is `lambda *args, **kwargs: f(a, *args, **kwargs)`.
    fn partial(&mut self, at: TextRange, arguments: &ast::Arguments) -> Value {
        self.function(at, Signature::default(), |b| {
            let later = [
                Arg { kind: ArgKind::Spread, value: b.param(at, "<args>", ParamKind::Rest) },
                Arg { kind: ArgKind::SpreadNamed, value: b.param(at, "<kwargs>", ParamKind::RestNamed) },
            ];
            let function = b.expr_or_none(at, arguments.args.first());
            let bound: Vec<_> = arguments.iter_source_order().skip(1).map(|arg| b.argument(arg)).collect();
            let result = b.call(at, function, bound.into_iter().chain(later));
            b.ret(at, result);
        })
    }

    /// Asks each class, as Python does, so that a rule can say which classes hold no text.
    fn instance_check(&mut self, at: TextRange, object: Value, classes: Value) -> Value {
        let classes = match self.op(classes) {
            Op::Object(entries) => entries.iter().map(|entry| entry.value()).collect(),
            _ => vec![classes],
        };
        let checks = classes
            .into_iter()
            .map(|class| self.call_method(at, class, "__instancecheck__", [object]))
            .collect();
        self.any(at, checks).unwrap_or_else(|| self.constant(at, Const::Bool(false)))
    }

    /// The parts of `"/".join([a, b])`, where the list is written out, so that each knows what stands before it.
    fn joined(&self, callee: Value, list: Value) -> Option<Vec<Value>> {
        let (Op::Attr(separator, _), Op::Object(entries)) = (self.op(callee), self.op(list)) else {
            return None;
        };
        let is_written_here =
            list > callee && entries.len() > 1 && matches!(self.op(*separator), Op::Const(Const::Text(_)));
        let items = entries
            .iter()
            .map(|entry| if let Entry::Item(item) = entry { Some([*separator, *item]) } else { None });
        Some(items.collect::<Option<Vec<_>>>().filter(|_| is_written_here)?.concat().split_off(1))
    }

    /// The call that a thread, an executor or a task queue is asked to make.
    fn deferred(&mut self, at: TextRange, name: &str, callee: Value, args: &[Arg]) -> Option<Value> {
        let named =
            |name: &str| args.iter().find(|arg| arg.kind == ArgKind::Named(name.into())).map(|arg| arg.value);
        let packed = |positional: Option<Value>| {
            let spread = |kind, value: Option<Value>| value.map(|value| Arg { kind, value });
            spread(ArgKind::Spread, positional)
                .into_iter()
                .chain(spread(ArgKind::SpreadNamed, named("kwargs")))
                .collect()
        };
        let owner = if let Op::Attr(owner, _) = self.op(callee) { Some(*owner) } else { None };
        let (function, args): (_, Vec<_>) = match (name, args) {
            ("to_thread" | "run_in_threadpool" | "add_task", [function, rest @ ..])
            | ("run_in_executor", [_, function, rest @ ..]) => (function.value, rest.to_vec()),
            ("Thread" | "Process", _) => (named("target")?, packed(named("args"))),
            ("delay", _) => (owner?, args.to_vec()),
            ("apply_async", _) => {
                let first = args.first().filter(|arg| arg.kind == ArgKind::Positional).map(|arg| arg.value);
                (owner?, packed(named("args").or(first)))
            }
            _ => return None,
        };
        let args = args.into_iter().flat_map(|arg| self.unpacked(arg)).collect::<Vec<_>>();
        (!matches!(self.op(function), Op::Const(Const::Text(_)))).then(|| self.call(at, function, args))
    }

    /// `*(a, b)` is `a, b`.
    fn unpacked(&self, arg: Arg) -> Vec<Arg> {
        match self.op(arg.value) {
            Op::Object(entries) if arg.kind == ArgKind::Spread => {
                let kind = |entry: &Entry| {
                    if let Entry::Item(_) = entry { ArgKind::Positional } else { ArgKind::Spread }
                };
                entries.iter().map(|entry| Arg { kind: kind(entry), value: entry.value() }).collect()
            }
            _ => vec![arg],
        }
    }

    fn argument(&mut self, arg: ArgOrKeyword) -> Arg {
        let kind = match arg {
            ArgOrKeyword::Keyword(it) => {
                it.arg.as_deref().map_or(ArgKind::SpreadNamed, |name| ArgKind::Named(name.into()))
            }
            ArgOrKeyword::Arg(it) if it.is_starred_expr() => ArgKind::Spread,
            ArgOrKeyword::Arg(_) => ArgKind::Positional,
        };
        Arg { kind, value: self.expr(arg.value()) }
    }
}
