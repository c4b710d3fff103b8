//! Lowers PHP's calls, the constructs that look like calls, and the strings and pairs that name a callable.

use ustr::{Ustr, ustr};

use super::expressions::class;
use super::strings::{after_prefix, as_pattern, literal};
use super::variables::{EXTRACTED, assign, read, to_be_filled};
use super::{definitions, names};
use crate::facts::build::Builder;
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Call, Entry, Op, Operator, Value};
use crate::facts::tree::Node;

/// The flag that matters more than the filter that it is given with.
const PUBLIC_ONLY: &str = "FILTER_FLAG_NO_PRIV_RANGE";

pub fn arguments(b: &mut Builder, list: Option<Node>) -> Vec<Arg> {
    let lower = |argument: Node| {
        let written = argument.children().last()?;
        let value = b.expression(written);
        Some(match (argument.field("name"), to_be_filled(b, written, value)) {
            (Some(name), _) => Arg { kind: ArgKind::Named(ustr(&format!("${}", name.text()))), value },
            (_, Some(value)) => Arg { kind: ArgKind::Reference, value },
            _ if written.kind() == "variadic_unpacking" => Arg { kind: ArgKind::Spread, value },
            _ => Arg::positional(value),
        })
    };
    list.into_iter().flat_map(|list| list.all("argument")).filter_map(lower).collect()
}

fn written_arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.fields("arguments").flat_map(|list| list.all("argument")).filter_map(|arg| arg.children().last())
}

/// `f(...)` gives the function without calling it.
fn is_reference(call: Node) -> bool {
    call.fields("arguments").any(|list| list.has("variadic_placeholder"))
}

pub fn function(b: &mut Builder, node: Node) -> Value {
    let Some(written) = node.field("function").filter(|name| names::is_name(*name)) else {
        let (callee, args) = (b.field(node, "function"), arguments(b, node.field("arguments")));
        return call_value(b, node, callee, args);
    };
    let name = written.text().trim_start_matches('\\').to_ascii_lowercase();
    if let Some(value) = construct(b, node, &name) {
        return value;
    }
    let callee = names::function(b, written, written.text());
    if is_reference(node) {
        return callee;
    }
    let mut args = arguments(b, node.field("arguments"));
    if let Some(callback) = callback_position(&name).and_then(|position| args.get_mut(position)) {
        callback.value = named_callable(b, node, callback.value);
    }
    if let Some(pattern) = args.first_mut().filter(|_| name.starts_with("preg_") && name != "preg_quote") {
        pattern.value = as_pattern(b, node, pattern.value);
    }
    built_in(b, node, &name, callee, &args).unwrap_or_else(|| b.call(node, callee, args))
}

/// The constructs that work on what is written, and not on its value.
fn construct(b: &mut Builder, node: Node, name: &str) -> Option<Value> {
    let first = || written_arguments(node).next();
    Some(match name {
        "isset" => {
            let is_set = |written: Node| {
                let (value, null) = (b.expression(written), b.null(written));
                b.operate(written, "!==", value, |_| null)
            };
            let tests: Vec<_> = written_arguments(node).map(is_set).collect();
            tests.into_iter().reduce(|one, other| b.emit(node, Op::Binary(Operator::And, one, other)))?
        }
        "empty" => {
            let value = b.maybe(node, first());
            b.not(node, value)
        }
        "exit" | "die" => exit(b, node, first()),
        "compact" => {
            let field = |written: Node| {
                let name = written.text().trim_matches(['\'', '"']);
                Entry::Field(ustr(name), read(b, written, &format!("${name}")))
            };
            let fields: Vec<_> = written_arguments(node).map(field).collect();
            b.object(node, fields)
        }
        "func_get_args" => {
            let params: Vec<_> =
                b.current().explicit_params().map(|param| Entry::Item(param.value)).collect();
            b.object(node, params)
        }
        "settype" if written_arguments(node).nth(1).is_some_and(|kind| !kind.text().contains(['s', 'y'])) => {
            let old = b.maybe(node, first());
            let number = b.call_global(node, "intval", [old]);
            assign(b, first(), number)
        }
        _ => return None,
    })
}

/// `exit` prints its argument, and nothing after it runs.
pub fn exit(b: &mut Builder, node: Node, message: Option<Node>) -> Value {
    let message = message.map(|message| b.expression(message));
    let call = b.call_global(node, "exit", message);
    b.halt();
    call
}

/// The built-in functions that bind names, call back, or do several things according to an argument.
fn built_in(b: &mut Builder, node: Node, name: &str, callee: Value, args: &[Arg]) -> Option<Value> {
    let (first, rest) = args.split_first()?;
    Some(match (name, rest) {
        ("define", [value, ..]) => {
            let (name, value) = (ustr(literal(b, first.value)?), setting(b, node, value.value));
            b.assign(node, name, value);
            b.null(node)
        }
        ("extract", _) => {
            b.bind_in_function(node, EXTRACTED, first.value);
            b.null(node)
        }
        ("call_user_func", _) => call_value(b, node, first.value, rest.to_vec()),
        ("call_user_func_array", [list]) => {
            call_value(b, node, first.value, vec![Arg { kind: ArgKind::Spread, value: list.value }])
        }
        ("preg_match" | "preg_match_all", [text, _, ..]) => {
            let groups = b.call_global(node, "<groups>", [text.value, first.value]);
            assign(b, written_arguments(node).nth(2), groups);
            b.call(node, callee, [*first, *text])
        }
        ("parse_str", [_]) => {
            let fields = b.call(node, callee, [*first]);
            assign(b, written_arguments(node).nth(1), fields)
        }
        ("file_get_contents" | "fopen" | "file", _) if literal(b, first.value) == Some("php://input") => {
            b.call_global(node, "<input>", [])
        }
        ("header", _) => {
            let url = after_prefix(b, node, first.value, "location:")?;
            b.call_method(node, callee, "location", [url])
        }
        ("parse_url" | "pathinfo", [part]) => {
            let part = constant_name(b, part.value)?.rsplit('_').next()?.to_ascii_lowercase();
            let parts = b.call(node, callee, [*first]);
            b.attr(node, parts, part.as_str())
        }
        ("filter_var", [filter, ..]) => {
            let refuses_private = node.text().contains(PUBLIC_ONLY);
            let filter = if refuses_private { ustr(PUBLIC_ONLY) } else { constant_name(b, filter.value)? };
            b.call_method(node, callee, &filter, [first.value])
        }
        ("curl_setopt", [option, value]) => {
            let option = ustr(literal(b, option.value)?);
            b.call_method(node, callee, &option, [value.value])
        }
        _ => return None,
    })
}

/// A constant that a program works out, such as its base URL, is one of its settings and no longer input.
fn setting(b: &mut Builder, node: Node, value: Value) -> Value {
    let is_worked_out = |part: &Value| matches!(b.op(*part), Op::Call(_) | Op::Phi(_));
    let parts = if let Op::Concat(parts) = b.op(value) { parts } else { std::slice::from_ref(&value) };
    if parts.iter().any(is_worked_out) { b.call_global(node, "constant", []) } else { value }
}

fn constant_name(b: &Builder, value: Value) -> Option<Ustr> {
    match b.op(value) {
        Op::Global(name) if !name.starts_with('$') => Some(*name),
        _ => None,
    }
}

fn callback_position(function: &str) -> Option<usize> {
    match function {
        "array_map" | "call_user_func" | "call_user_func_array" | "register_shutdown_function" => Some(0),
        "array_filter"
        | "array_reduce"
        | "array_walk"
        | "array_walk_recursive"
        | "array_any"
        | "array_all"
        | "preg_replace_callback"
        | "usort" => Some(1),
        _ => None,
    }
}

/// The function that a string such as `'trim'` or `'Html::encode'` names.
fn named_callable(b: &mut Builder, node: Node, value: Value) -> Value {
    let Some(name) = literal(b, value).map(str::to_owned) else { return value };
    match name.split_once("::") {
        Some((class, method)) => {
            let class = names::class(b, node, class);
            b.attr(node, class, method)
        }
        None => names::function(b, node, &name),
    }
}

/// The method that `[$this, 'name']` or `[Some::class, 'name']` names.
pub fn method_pair(b: &mut Builder, array: Node) -> Option<Value> {
    let mut elements = array.children();
    let (owner, name) = (elements.next()?, elements.next()?);
    let method = name.text().strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?;
    let is_method = elements.next().is_none() && method.chars().all(|c| c.is_alphanumeric() || c == '_');
    let owner = match owner.text().trim_start_matches('&') {
        _ if !is_method || owner.has("=>") => return None,
        "$this" => b.this(owner),
        "__CLASS__" => b.read(owner, names::OWN_CLASS),
        class => names::class(b, owner, class.strip_suffix("::class")?),
    };
    Some(b.attr(array, owner, method))
}

/// A call of whatever a value is or names. The choice of it is a call too, so that rules can name it.
fn call_value(b: &mut Builder, node: Node, callee: Value, args: Vec<Arg>) -> Value {
    let callee = named_callable(b, node, callee);
    if !matches!(b.op(callee), Op::Function(_) | Op::Param(_) | Op::Captured(_)) {
        b.call_global(node, "<callable>", [callee]);
    }
    b.call(node, callee, args)
}

pub fn method_name(written: &str) -> &str {
    if written.eq_ignore_ascii_case("__construct") { CONSTRUCTOR } else { written }
}

pub fn method(b: &mut Builder, node: Node) -> Value {
    let receiver = match node.field_text("scope") {
        "" => b.field(node, "object"),
        "self" | "static" => b.this(node),
        "parent" => {
            let this = b.this(node);
            b.emit(node, Op::Super(this))
        }
        _ => class(b, node, node.field("scope")),
    };
    let Some(name) = node.field("name").filter(|name| name.kind() == "name") else {
        let (callee, args) = (chosen_method(b, node, receiver), arguments(b, node.field("arguments")));
        return b
            .invoke(node, Call { callee, receiver: Some(receiver), args: args.into(), constructs: false });
    };
    let callee = b.attr(node, receiver, method_name(name.text()));
    if is_reference(node) {
        return callee;
    }
    let args = arguments(b, node.field("arguments"));
    let asks_by_name = matches!(args[..], [key] if literal(b, key.value).is_some());
    let result = b.call(node, callee, args);
    if asks_by_name {
        b.mark_as_accessor(result);
    }
    result
}

/// `$this->$name()` may run the methods that a table in its class lists, or whose names start as `$name` does.
fn chosen_method(b: &mut Builder, call: Node, receiver: Value) -> Value {
    let name = b.field(call, "name");
    let prefix = match b.op(name) {
        Op::Concat(parts) => literal(b, parts[0]).map(ustr),
        _ => literal(b, name).map(ustr),
    };
    let is_own = call.field_text("object") == "$this";
    let class = call.ancestors().filter(|around| is_own && around.kind() == "declaration_list").last();
    let members = class.into_iter().flat_map(Node::children);
    let tables = members.clone().filter(|member| member.kind() != "method_declaration");
    let strings = tables.flat_map(Node::descendants).filter(|part| part.kind() == "string_content");
    let listed: rustc_hash::FxHashSet<_> = strings.map(Node::text).collect();
    let is_candidate =
        |method: &&str| prefix.map_or(listed.contains(method), |prefix| method.starts_with(prefix.as_str()));
    let methods = members.filter_map(|member| member.field("name")).map(Node::text).filter(is_candidate);
    let candidates: Vec<_> =
        methods.take(b.guesses_left).map(|method| b.attr(call, receiver, method)).collect();
    b.guesses_left -= candidates.len();
    b.any(call, candidates).unwrap_or_else(|| b.unknown(call, []))
}

pub fn creation(b: &mut Builder, node: Node) -> Value {
    let (class, holder) = match node.find("anonymous_class") {
        Some(anonymous) => (definitions::class(b, anonymous), anonymous),
        None => (class(b, node, node.first()), node),
    };
    let args = arguments(b, holder.find("arguments"));
    b.construct(node, class, args)
}
