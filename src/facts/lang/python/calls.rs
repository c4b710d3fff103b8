//! Lowers Python's calls, and the idioms by which a call is written as the arguments of another.

use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, Const, Entry, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    let function = node.field("function");
    let name = function.map_or("", |function| function.field("attribute").unwrap_or(function).text());
    let receiver = b.current().receiver().map(|receiver| receiver.value);
    if let ("super", Some(receiver)) = (name, receiver) {
        return b.emit(node, Op::Super(receiver));
    }
    let written = node.field("arguments").filter(|list| list.kind() == "argument_list");
    if let ("partial", Some(list)) = (name, written) {
        return partial(b, node, list);
    }
    let callee = b.maybe(node, function);
    let args: Vec<_> = match written {
        Some(list) => list.children().map(|arg| argument(b, arg)).collect(),
        None => vec![Arg::positional(b.field(node, "arguments"))],
    };
    let are_positional = args.iter().all(|arg| arg.kind == ArgKind::Positional);
    let is_method =
        matches!(b.op(callee), Op::Attr(..)) && function.is_some_and(|it| it.kind() == "attribute");
    match (name, &args[..]) {
        ("getattr", [object, key, default @ ..]) if !is_method => {
            let found = std::iter::once(b.index(node, object.value, key.value));
            b.any(node, found.chain(default.iter().map(|arg| arg.value)).collect()).unwrap_or(callee)
        }
        ("setattr", [object, key, value]) if !is_method => {
            b.set_index(node, object.value, key.value, value.value);
            b.null(node)
        }
        ("isinstance", [object, classes]) if !is_method => {
            instance_check(b, node, object.value, classes.value)
        }
        ("zip", [_, _, ..]) if !is_method && are_positional => {
            let elements: Vec<_> =
                args.iter().map(|arg| Entry::Item(b.emit(node, Op::Element(arg.value)))).collect();
            let (key, row) = (b.unknown(node, []), b.object(node, elements));
            b.object(node, [Entry::Computed(key, row)])
        }
        ("gather", [_, _, ..]) if are_positional && node.field_text("function") == "asyncio.gather" => {
            b.object(node, args.iter().map(|arg| Entry::Item(arg.value)))
        }
        ("join", [list]) if let Some(parts) = joined(b, callee, list.value) => b.concat(node, parts),
        // The second half is named, as `pathlib` names it, so that a rule can say that it holds no folder.
        ("splitext", [_]) => {
            let parts = b.call(node, callee, args);
            let suffix = b.attr(node, parts, "suffix");
            b.object(node, [Entry::Item(parts), Entry::Item(suffix)])
        }
        _ => {
            let later = deferred(b, node, name, callee, &args);
            let is_plain_read =
                name == "get" && args.iter().all(|arg| matches!(b.op(arg.value), Op::Const(_)));
            let result = b.call(node, callee, args);
            if is_method && is_plain_read {
                b.mark_as_accessor(result);
            }
            later.and_then(|later| b.any(node, vec![later, result])).unwrap_or(result)
        }
    }
}

/// `partial(f, a)` is `lambda *args, **kwargs: f(a, *args, **kwargs)`.
fn partial(b: &mut Builder, node: Node, list: Node) -> Value {
    b.function(node, Signature::default(), |b| {
        let later = [
            Arg { kind: ArgKind::Spread, value: b.param(node, "<args>", ParamKind::Rest) },
            Arg { kind: ArgKind::SpreadNamed, value: b.param(node, "<kwargs>", ParamKind::RestNamed) },
        ];
        let function = b.maybe(node, list.first());
        let bound: Vec<_> = list.children().skip(1).map(|arg| argument(b, arg)).collect();
        let result = b.call(node, function, bound.into_iter().chain(later));
        b.ret(node, result);
    })
}

/// Asks each class, as Python does, so that a rule can say which classes hold no text.
fn instance_check(b: &mut Builder, node: Node, object: Value, classes: Value) -> Value {
    let classes = match b.op(classes) {
        Op::Object(entries) => entries.iter().map(|entry| entry.value()).collect(),
        _ => vec![classes],
    };
    let checks =
        classes.into_iter().map(|class| b.call_method(node, class, "__instancecheck__", [object])).collect();
    b.any(node, checks).unwrap_or_else(|| b.constant(node, Const::Bool(false)))
}

/// The parts of `"/".join([a, b])`, where the list is written out, so that each knows what stands before it.
fn joined(b: &Builder, callee: Value, list: Value) -> Option<Vec<Value>> {
    let (Op::Attr(separator, _), Op::Object(entries)) = (b.op(callee), b.op(list)) else { return None };
    let is_written_here =
        list > callee && entries.len() > 1 && matches!(b.op(*separator), Op::Const(Const::Text(_)));
    let items = entries
        .iter()
        .map(|entry| if let Entry::Item(item) = entry { Some([*separator, *item]) } else { None });
    Some(items.collect::<Option<Vec<_>>>().filter(|_| is_written_here)?.concat().split_off(1))
}

/// The call that a thread, an executor or a task queue is asked to make.
fn deferred(b: &mut Builder, node: Node, name: &str, callee: Value, args: &[Arg]) -> Option<Value> {
    let named =
        |name: &str| args.iter().find(|arg| arg.kind == ArgKind::Named(name.into())).map(|arg| arg.value);
    let packed = |positional: Option<Value>| {
        let spread = |kind, value: Option<Value>| value.map(|value| Arg { kind, value });
        spread(ArgKind::Spread, positional)
            .into_iter()
            .chain(spread(ArgKind::SpreadNamed, named("kwargs")))
            .collect()
    };
    let owner = if let Op::Attr(owner, _) = b.op(callee) { Some(*owner) } else { None };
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
    let args = args.into_iter().flat_map(|arg| unpacked(b, arg)).collect::<Vec<_>>();
    (!matches!(b.op(function), Op::Const(Const::Text(_)))).then(|| b.call(node, function, args))
}

/// `*(a, b)` is `a, b`.
fn unpacked(b: &Builder, arg: Arg) -> Vec<Arg> {
    match b.op(arg.value) {
        Op::Object(entries) if arg.kind == ArgKind::Spread => {
            let kind = |entry: &Entry| {
                if let Entry::Item(_) = entry { ArgKind::Positional } else { ArgKind::Spread }
            };
            entries.iter().map(|entry| Arg { kind: kind(entry), value: entry.value() }).collect()
        }
        _ => vec![arg],
    }
}

fn argument(b: &mut Builder, node: Node) -> Arg {
    let (kind, value) = match node.kind() {
        "keyword_argument" => (ArgKind::Named(node.field_text("name").into()), node.field("value")),
        "list_splat" => (ArgKind::Spread, Some(node)),
        "dictionary_splat" => (ArgKind::SpreadNamed, Some(node)),
        _ => (ArgKind::Positional, Some(node)),
    };
    Arg { kind, value: b.maybe(node, value) }
}
