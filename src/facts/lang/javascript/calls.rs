//! Lowers calls, and those that stand for something else: `call`, `apply`, `bind` and immediate invocation.

use super::expressions::{lower, unwrapped};
use super::{definitions, handlers, modules, prototypes};
use crate::facts::build::Builder;
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Call, Entry, Op, Value};
use crate::facts::tree::Node;

pub fn call(b: &mut Builder, node: Node) -> Value {
    if let Some(value) = modules::loader_call(b, node).or_else(|| prototypes::defining_call(b, node)) {
        return value;
    }
    let Some(function) = node.field("function").map(unwrapped) else { return b.opaque(node) };
    let method = function.field_text("property");
    if let Some(inner) = function.field("object").filter(|_| matches!(method, "call" | "apply")) {
        return call_with_receiver(b, node, unwrapped(inner), method == "apply");
    }
    if let Some(bound) = function.field("object").map(unwrapped).filter(|it| definitions::is_function(*it))
        && method == "bind"
        && node.field_text("arguments") == "(this)"
    {
        return definitions::sharing_this(b, bound);
    }
    if definitions::is_function(function) {
        let args = arguments(b, node);
        let callee = callee(b, function, &args);
        return b.call(node, callee, args);
    }
    if let Some(value) = split_and_join(b, node, function) {
        return value;
    }
    let mut callee = lower(b, function);
    let args = arguments(b, node);
    match (b.op(callee), &args[..]) {
        (Op::Super(_), _) => callee = b.attr(node, callee, CONSTRUCTOR),
        // What is bound now is passed later.
        (&Op::Attr(bound, _), [_, given @ ..]) if method == "bind" && !given.is_empty() => {
            b.call(node, bound, given.to_vec());
        }
        _ => {}
    }
    b.call(node, callee, args)
}

/// `text.split("a").join("b")` is `text.replaceAll("a", "b")`.
fn split_and_join(b: &mut Builder, node: Node, join: Node) -> Option<Value> {
    let split = join.field("object").filter(|_| join.field_text("property") == "join")?;
    let text = split.field("function").filter(|it| it.field_text("property") == "split")?.field("object")?;
    let [old, new] = [split, node].map(|call| call.field("arguments")?.find("string"));
    let operands = [text, old.filter(|old| old.text().len() > 2)?, new?];
    let [text, old, new] = operands.map(|operand| lower(b, operand));
    Some(b.call_method(node, text, "replaceAll", [old, new]))
}

pub fn arguments(b: &mut Builder, call: Node) -> Vec<Arg> {
    let Some(list) = call.field("arguments") else { return Vec::new() };
    if list.kind() == "template_string" {
        return tagged(b, list);
    }
    // In `items.forEach(function () { … }, this)`, the callback's receiver is the caller's.
    let passes_this = list.children().skip(1).last().is_some_and(|last| last.kind() == "this");
    let argument = |arg: Node| Arg {
        kind: if arg.kind() == "spread_element" { ArgKind::Spread } else { ArgKind::Positional },
        value: match passes_this && definitions::is_function(arg) {
            true => definitions::sharing_this(b, arg),
            false => handlers::beside(b, list.first(), arg),
        },
    };
    list.children().map(argument).collect()
}

/// A tag gets the template's own text apart from the values, and so can bind or escape them.
fn tagged(b: &mut Builder, template: Node) -> Vec<Arg> {
    let texts: Vec<_> =
        template.all("string_fragment").map(|text| Entry::Item(b.text(text, text.text()))).collect();
    let texts = b.object(template, texts);
    let values = template.all("template_substitution").map(|part| b.maybe(part, part.first()));
    std::iter::once(texts).chain(values).map(Arg::positional).collect()
}

fn call_with_receiver(b: &mut Builder, node: Node, function: Node, is_spread: bool) -> Value {
    let mut args = arguments(b, node);
    let receiver = (!args.is_empty()).then(|| args.remove(0).value);
    if is_spread {
        args.iter_mut().for_each(|arg| arg.kind = ArgKind::Spread);
    }
    let callee = callee(b, function, &args);
    b.invoke(node, Call { callee, receiver, args: args.into(), constructs: false })
}

/// Lowers what is called with `args`. A function that is written there, as in `(function ($) { … })(jQuery)`,
/// sees them as it does the variables around it, so that they resolve with no search for callers.
pub fn callee(b: &mut Builder, function: Node, args: &[Arg]) -> Value {
    if !definitions::is_function(function) {
        return lower(b, function);
    }
    let outer_name = |position: usize| format!("<argument {position}>");
    let given = args.iter().take_while(|arg| arg.kind == ArgKind::Positional);
    b.scope(|b| {
        given.clone().enumerate().for_each(|(position, arg)| {
            // A function would take the variable's name.
            let value = b.any(function, vec![arg.value; 2]).unwrap_or(arg.value);
            b.bind(outer_name(position).as_str(), value);
        });
        definitions::function_after(b, function, None, Vec::new(), |b| {
            let params = b.current().explicit_params().take_while(|param| param.kind == ParamKind::Single);
            let params: Vec<_> = params.copied().take(given.count()).collect();
            for (position, param) in params.into_iter().enumerate() {
                let argument = b.read(function, outer_name(position).as_str());
                let either = b.any(function, vec![argument, param.value]).unwrap_or(argument);
                b.bind(param.name, either);
            }
        })
    })
}
