//! Lowers Ruby's calls, with their blocks and keywords.

use ustr::ustr;

use super::definitions::{self, BLOCK, HOLDS_BLOCK, method_name};
use super::expressions::{HOLDS_TEXT, append, assign, is_pattern, matches};
use super::filters::{IN_FILTER, responds};
use super::imports::specifier;
use super::literals::{entry, spelt};
use super::{control, parts};
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, Entry, Op, Value};
use crate::facts::tree::Node;

/// Methods that take no argument, and yet give something else each time.
const ADVANCING: &[&str] =
    &["pop", "shift", "next", "read", "gets", "readline", "dup", "clone", "sample", "rand"];

/// A local variable, or else a method of `self`.
pub fn identifier(b: &mut Builder, node: Node) -> Value {
    if b.is_declared(node.name()) {
        return b.read(node, node.name());
    }
    on_self(b, node, node.text()).unwrap_or_else(|| {
        let this = b.this(node);
        send(b, node, this, node.text(), Vec::new())
    })
}

pub fn lower(b: &mut Builder, node: Node) -> Value {
    let name = node.field("method").map_or(node.kind(), Node::text);
    match (node.field("receiver"), name) {
        (None, "super") => call_super(b, node),
        (None, "yield") => {
            let (block, args) = (b.read(node, BLOCK), arguments(b, node, None));
            b.call(node, block, args)
        }
        (None, _) => on_self(b, node, name).unwrap_or_else(|| {
            let this = b.this(node);
            call_on(b, node, this, name)
        }),
        (Some(receiver), "new") if matches!(receiver.text(), "self" | "self.class") => own_instance(b, node),
        (Some(receiver), "new") if receiver.text() == "Proc" => written_block(b, node),
        (Some(receiver), _) => {
            let object = b.expression(receiver);
            on_receiver(b, node, receiver, object, name).unwrap_or_else(|| call_on(b, node, object, name))
        }
    }
}

/// The methods of `self` that are as good as syntax.
fn on_self(b: &mut Builder, node: Node, name: &str) -> Option<Value> {
    Some(match name {
        "raise" | "fail" => {
            let args = arguments(b, node, None);
            let error = b.unknown(node, args.iter().map(|arg| arg.value));
            b.throw(error);
            error
        }
        "lambda" | "proc" if node.field("block").is_some() => written_block(b, node),
        "new" if b.namespace.is_some() => own_instance(b, node),
        "block_given?" => b.unknown(node, []),
        "loop" => {
            let (block, endless) = (node.field("block")?, b.unknown(node, []));
            control::each(b, block, endless, |_, _| {})
        }
        _ => return definitions::declaration(b, node, name),
    })
}

/// The methods of any object that are as good as syntax.
fn on_receiver(b: &mut Builder, node: Node, receiver: Node, object: Value, name: &str) -> Option<Value> {
    let first = node.field("arguments").and_then(Node::first);
    let is_callable = matches!(b.op(object), Op::Function(_))
        || is_pattern(Some(receiver))
        || b.is_noted(HOLDS_BLOCK, receiver.text());
    Some(match name {
        "new" => {
            let args = arguments(b, node, None);
            match receiver.text() {
                "String" if args.is_empty() => b.text(node, ""),
                _ => b.construct(node, object, args),
            }
        }
        "call" if is_callable => {
            let args = arguments(b, node, None);
            b.call(node, object, args)
        }
        // A base class often gives a service `call(*args)`, as short for `new(*args).call`.
        "call" | "call!" | "perform" | "run" if first.is_some() && is_class(receiver) => {
            let args = arguments(b, node, None);
            b.construct(node, object, args.iter().copied());
            send(b, node, object, name, args)
        }
        "merge" | "reverse_merge" if node.field("block").is_none() => {
            let other = Entry::Spread(arguments(b, node, None).first()?.value);
            let own = Entry::Spread(object);
            b.object(node, if name == "merge" { [own, other] } else { [other, own] })
        }
        "tr" | "tr!" | "delete" | "delete!" if let Some(characters) = first.and_then(character_class) => {
            let pattern = b.regex(node, &characters, "");
            let with = node.field("arguments").and_then(|list| parts(list).nth(1));
            let with = with.map(|with| b.expression(with)).unwrap_or_else(|| b.text(node, ""));
            let changed = b.call_method(node, object, "gsub", [pattern, with]);
            assign(b, Some(receiver).filter(|it| name.ends_with('!') && it.kind() == "identifier"), changed);
            changed
        }
        "freeze" | "dup" if matches!(b.op(object), Op::Const(_) | Op::Concat(_) | Op::Object(_)) => object,
        "class" if first.is_none() => object,
        "nil?" => {
            let null = b.null(node);
            b.equal(node, object, null)
        }
        "present?" | "exclude?" => {
            let opposite = call_on(b, node, object, if name == "present?" { "blank?" } else { "include?" });
            b.not(node, opposite)
        }
        "match" | "match?" if node.field("block").is_none() => {
            let other = b.expression(first?);
            let (text, pattern) = if is_pattern(Some(receiver)) { (other, object) } else { (object, other) };
            matches(b, node, text, pattern)
        }
        "concat" if receiver.kind() == "identifier" && b.is_noted(HOLDS_TEXT, receiver.text()) => {
            let more = b.expression(first?);
            append(b, node, Some(receiver), object, more)
        }
        "each" | "reverse_each" | "each_pair" | "each_key" | "each_value" | "each_with_index" => {
            iterate(b, node.field("block")?, object, name)
        }
        "gsub!" | "sub!" | "strip!" | "chomp!" | "downcase!" | "select!" | "reject!" | "map!"
            if matches!(receiver.kind(), "identifier" | "instance_variable" | "element_reference") =>
        {
            let changed = call_on(b, node, object, name.trim_end_matches('!'));
            assign(b, Some(receiver), changed);
            changed
        }
        _ => return None,
    })
}

fn is_class(node: Node) -> bool {
    matches!(node.kind(), "constant" | "scope_resolution") && !is_pattern(Some(node))
}

/// The characters that `tr` or `delete` is given, as a pattern. A plain word is rather a hash's key.
fn character_class(node: Node) -> Option<String> {
    let characters = spelt(node).filter(|_| node.kind() == "string")?;
    let is_word = characters.starts_with(char::is_alphabetic) && !characters.contains("a-z");
    (!is_word).then(|| format!("[{}]", characters.replace('[', r"\[").replace(']', r"\]")))
}

/// `each` is lowered as the loop that it is, so that `return` and `next` in its block mean what they say.
fn iterate(b: &mut Builder, block: Node, collection: Value, method: &str) -> Value {
    let params: Vec<_> = block.fields("parameters").flat_map(Node::children).collect();
    let take = |b: &mut Builder, element| {
        let values = match (method, params.len()) {
            ("each_with_index", _) => vec![element, b.unknown(block, [])],
            ("each_key", _) | ("each" | "each_pair", 2) => vec![b.emit(block, Op::Key(collection)), element],
            (_, count) => vec![element; count],
        };
        if params.is_empty() {
            ["it", "_1"].into_iter().for_each(|name| b.bind(name, element));
        }
        for (param, value) in params.iter().zip(values) {
            let names = param.descendants().chain([*param]).filter(|name| name.kind() == "identifier");
            names.for_each(|name| b.bind(name.name(), value));
        }
    };
    b.scope(|b| control::each(b, block, collection, take))
}

fn written_block(b: &mut Builder, call: Node) -> Value {
    match call.field("block") {
        Some(block) => definitions::block(b, block, Vec::new()),
        None => b.null(call),
    }
}

fn own_instance(b: &mut Builder, node: Node) -> Value {
    let class = b.import(node, &specifier("", &b.namespace.unwrap_or_default()));
    let args = arguments(b, node, None);
    b.construct(node, class, args)
}

fn call_on(b: &mut Builder, node: Node, object: Value, name: &str) -> Value {
    let first = node.field("arguments").and_then(Node::first);
    let is_indirect = matches!(name, "send" | "public_send" | "__send__" | "try" | "try!");
    if let Some(name) = first.and_then(spelt).filter(|_| is_indirect) {
        let args = arguments(b, node, None).split_off(1);
        return send(b, node, object, name, args);
    }
    // `get "/orders" do … end` declares something, as a decorator does elsewhere.
    let declares = node.field("receiver").is_none()
        && node.field("block").is_some()
        && first.is_some_and(|first| matches!(first.kind(), "string" | "regex"));
    let decorator = declares.then(|| b.attr(node, object, name));
    let args = arguments(b, node, decorator);
    send(b, node, object, name, args)
}

fn send(b: &mut Builder, node: Node, object: Value, name: &str, args: Vec<Arg>) -> Value {
    let is_accessor = args.is_empty() && !ADVANCING.contains(&name);
    let callee = b.attr(node, object, method_name(name));
    let result = b.call(node, callee, args);
    if is_accessor {
        b.mark_as_accessor(result);
    }
    if responds(name) && b.is_noted(IN_FILTER, "") {
        b.halt();
    }
    result
}

fn call_super(b: &mut Builder, node: Node) -> Value {
    let this = b.this(node);
    let (parent, name) = (b.emit(node, Op::Super(this)), b.current().name);
    let args = if node.field("arguments").is_some() { arguments(b, node, None) } else { forwarded(b) };
    let callee = b.attr(node, parent, name);
    b.call(node, callee, args)
}

/// The method's own arguments, as a bare `super` or `...` passes them on.
fn forwarded(b: &Builder) -> Vec<Arg> {
    let mut is_named = false;
    let forward = |param: &crate::facts::file::Param| {
        let kind = match param.kind {
            ParamKind::Rest => ArgKind::Spread,
            ParamKind::RestNamed => ArgKind::SpreadNamed,
            _ if is_named || param.name == BLOCK => ArgKind::Named(param.name),
            _ => ArgKind::Positional,
        };
        is_named |= param.kind == ParamKind::Rest;
        Arg { kind, value: param.value }
    };
    b.current().explicit_params().map(forward).collect()
}

/// Keywords are passed twice, by name and as a last hash, since the callee may take them either way.
fn arguments(b: &mut Builder, call: Node, decorator: Option<Value>) -> Vec<Arg> {
    let (mut args, mut keywords, mut block) = (Vec::new(), Vec::new(), None);
    for written in call.all("argument_list").flat_map(parts) {
        match written.kind() {
            "block_argument" => block = Some(passed_block(b, written)),
            "forward_argument" => args.extend(forwarded(b).pop_if(|rest| rest.kind == ArgKind::Spread)),
            "pair" | "hash_splat_argument" => keywords.push(entry(b, written)),
            "splat_argument" => {
                args.push(Arg { kind: ArgKind::Spread, value: b.maybe(written, written.first()) })
            }
            _ => args.push(Arg::positional(b.expression(written))),
        }
    }
    if !keywords.is_empty() {
        args.push(Arg::positional(b.object(call, keywords.iter().copied())));
    }
    args.extend(keywords.into_iter().filter_map(|keyword| match keyword {
        Entry::Field(name, value) => Some(Arg { kind: ArgKind::Named(name), value }),
        Entry::Spread(value) => Some(Arg { kind: ArgKind::SpreadNamed, value }),
        _ => None,
    }));
    let written =
        call.field("block").map(|block| definitions::block(b, block, decorator.into_iter().collect()));
    args.extend(written.or(block).map(|value| Arg { kind: ArgKind::Named(ustr(BLOCK)), value }));
    args
}

/// `&block`, or `&:name` for a block that calls that method of its argument.
fn passed_block(b: &mut Builder, node: Node) -> Value {
    match node.first() {
        Some(symbol) if let Some(method) = spelt(symbol) => b.function(node, Signature::default(), |b| {
            let element = b.param(node, "it", ParamKind::Single);
            let result = b.call_method(node, element, method, []);
            b.ret(node, result);
        }),
        Some(block) => b.expression(block),
        None => b.read(node, BLOCK),
    }
}
