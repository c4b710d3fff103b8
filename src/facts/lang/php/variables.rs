//! PHP's variables, whose names keep their `$`, and assignment to them.

use rustc_hash::FxHashSet;
use ustr::Ustr;

use super::expressions::member;
use crate::facts::build::Builder;
use crate::facts::ir::{Const, Op, Value};
use crate::facts::tree::Node;

/// The variable that holds the array last given to `extract`.
pub const EXTRACTED: &str = "<extracted>";

pub fn is_superglobal(name: &str) -> bool {
    matches!(
        name,
        "$_GET"
            | "$_POST"
            | "$_REQUEST"
            | "$_COOKIE"
            | "$_FILES"
            | "$_SERVER"
            | "$_SESSION"
            | "$_ENV"
            | "$GLOBALS"
    )
}

/// The variable that holds the caller's argument for a by-reference parameter.
pub fn referent(name: &str) -> String {
    format!("&{name}")
}

/// The variable that holds the new array, within a loop that rewrites each `element` of an old one.
pub fn rewrites(element: &str) -> String {
    format!("={element}")
}

/// A function does not see the variables outside it, so those that it reads before assigning start blank.
pub fn declare_locals(b: &mut Builder, function: Node) {
    let shared = function.all("anonymous_function_use_clause").flat_map(Node::descendants);
    let mut seen: FxHashSet<_> = shared.filter(is_variable).map(Node::text).collect();
    seen.iter().for_each(|name| b.declare_outer(*name));
    for variable in function.fields("body").flat_map(Node::descendants).filter(is_variable) {
        let (name, is_assigned) = (variable.text(), variable.role() == "left");
        if is_superglobal(name) {
            if is_assigned {
                let value = b.global(variable, name);
                b.bind(name, value);
            }
        } else if seen.insert(name) && !is_assigned && name != "$this" && !b.is_local(name) {
            let blank = b.unknown(variable, []);
            b.bind(name, blank);
        }
    }
}

fn is_variable(node: &Node) -> bool {
    node.kind() == "variable_name"
}

fn is_blank(op: &Op) -> bool {
    matches!(op, Op::Unknown(operands) if operands.is_empty())
}

pub fn read(b: &mut Builder, node: Node, name: &str) -> Value {
    if name == "$this" {
        return b.this(node);
    }
    if !b.is_local(name) && (is_superglobal(name) || b.is_at_top_level() && !b.is_local(EXTRACTED)) {
        return b.global(node, name);
    }
    let value = b.read(node, name);
    if b.is_local(EXTRACTED) && (is_blank(b.op(value)) || !b.is_declared(name)) {
        let extracted = b.read(node, EXTRACTED);
        return b.attr(node, extracted, name.trim_start_matches('$'));
    }
    value
}

/// A call does not show what it takes by reference, but a variable that holds nothing yet is there to be filled.
pub fn to_be_filled(b: &mut Builder, argument: Node, value: Value) -> Option<Value> {
    let is_empty = match b.op(value) {
        _ if !is_variable(&argument) => return None,
        op if is_blank(op) => return Some(value),
        Op::Const(constant) => *constant == Const::Null || constant.as_text() == Some(""),
        _ => false,
    };
    is_empty.then(|| {
        let blank = b.unknown(argument, []);
        b.bind_in_function(argument, argument.name(), blank);
        blank
    })
}

/// Assigns `value` to a variable, property, element or list, and gives it back.
pub fn assign(b: &mut Builder, target: Option<Node>, value: Value) -> Value {
    let Some(target) = target else { return value };
    for holder in [referent(target.text()), rewrites(target.text())] {
        if Ustr::from_existing(&holder).is_some_and(|holder| b.is_local(holder)) {
            let (holder, anywhere) = (b.read(target, &*holder), b.unknown(target, []));
            b.set_index(target, holder, anywhere, value);
        }
    }
    match target.kind() {
        "variable_name" => b.bind_in_function(target, target.name(), value),
        "subscript_expression" => {
            let array = array_to_write(b, target);
            let key = target.children().nth(1).map(|key| b.expression(key));
            let key = key.unwrap_or_else(|| b.unknown(target, []));
            b.set_index(target, array, key, value);
        }
        "member_access_expression"
        | "nullsafe_member_access_expression"
        | "scoped_property_access_expression" => {
            let (object, key) = member(b, target);
            b.set_index(target, object, key, value);
        }
        "list_literal" | "array_creation_expression" => unpack(b, target, value),
        "by_ref" | "array_element_initializer" => _ = assign(b, target.first(), value),
        _ => {}
    }
    value
}

/// Writing an element of a variable that is not set makes an array.
fn array_to_write(b: &mut Builder, element: Node) -> Value {
    let array = b.maybe(element, element.first());
    match element.first().filter(|name| is_variable(name) && !is_superglobal(name.text())) {
        Some(name) if b.is_at_top_level() && matches!(b.op(array), Op::Global(_) | Op::Const(_)) => {
            let started = b.unknown(name, [array]);
            assign(b, Some(name), started)
        }
        _ => array,
    }
}

fn unpack(b: &mut Builder, list: Node, value: Value) {
    let (mut position, mut key) = (0, None);
    let mut tokens = list.tokens().peekable();
    while let Some(token) = tokens.next() {
        match token.kind() {
            "," => position += 1,
            "list" | "(" | ")" | "[" | "]" | "=>" => {}
            _ if tokens.peek().is_some_and(|next| next.kind() == "=>") => key = Some(b.expression(token)),
            _ => {
                let part = match key.take() {
                    Some(key) => b.index(token, value, key),
                    None => b.nth(token, value, position),
                };
                assign(b, Some(token), part);
            }
        }
    }
}
