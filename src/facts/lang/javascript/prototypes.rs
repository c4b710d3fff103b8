//! Lowers the idioms that make classes and exports out of plain functions and objects.

use ustr::{Ustr, ustr};

use super::expressions::{lower, object, property_name};
use crate::facts::build::Builder;
use crate::facts::ir::{Entry, Op, Value};
use crate::facts::link::{Effort, Linker, Site, Target, Targets};
use crate::facts::tree::Node;

/// The field of a constructor function that holds the one it inherits from.
const BASE: &str = "<base>";

/// `Class.prototype = …`, if the assignment is of a literal or of a base class's instance.
pub fn assignment(b: &mut Builder, node: Node) -> Option<Value> {
    let left = node.field("left").filter(|left| left.field_text("property") == "prototype")?;
    let right = node.field("right")?;
    let base = match right.kind() {
        "object" => return Some(define(b, left, right)),
        "new_expression" => right.field("constructor")?,
        _ if right.field_text("function") == "Object.create" => right.field("arguments")?.first()?,
        _ => return None,
    };
    Some(inherit(b, left.field("object")?, base))
}

/// `inherits(Class, Base)`, `assign(Class.prototype, { … })` or `defineProperty(exports, "name", { … })`, if
/// the call is one of them.
pub fn defining_call(b: &mut Builder, call: Node) -> Option<Value> {
    let function = call.field("function")?;
    let mut args = call.field("arguments")?.children();
    let (target, second) = (args.next()?, args.next()?);
    let holds_definitions = || ["prototype", "exports", ".fn"].iter().any(|end| target.text().ends_with(end));
    match (function.field("property").unwrap_or(function).text(), second.kind(), args.next()) {
        ("inherits", _, None) => Some(inherit(b, target, second)),
        ("assign" | "extend" | "mixin", "object", None) if holds_definitions() => {
            Some(define(b, target, second))
        }
        ("defineProperty", "string", Some(descriptor)) if holds_definitions() => {
            let (target, fields) = (lower(b, target), fields(b, descriptor));
            for (name, value) in fields.into_iter().filter(|(name, _)| *name == "value" || *name == "get") {
                b.adopt(target, value);
                let value = if name == "get" { b.call(call, value, []) } else { value };
                b.set_attr(call, target, property_name(second), value);
            }
            Some(target)
        }
        _ => None,
    }
}

/// The members that a constructor function's instances inherit.
pub fn inherited(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    if name == BASE || linker.function_at(class).is_none() {
        return Targets::new();
    }
    let bases = linker.members_of(&[Target::Def(class)], ustr(BASE));
    let bases = linker.settle(bases, Effort::LOCAL);
    linker.members_of(&bases, name)
}

fn inherit(b: &mut Builder, class: Node, base: Node) -> Value {
    let (heir, base) = (lower(b, class), lower(b, base));
    b.set_attr(class, heir, BASE, base);
    heir
}

/// Writes a literal's fields to `target` one by one, so that its functions are the target's methods.
fn define(b: &mut Builder, target: Node, literal: Node) -> Value {
    let owner = lower(b, target);
    for (name, value) in fields(b, literal) {
        b.adopt(owner, value);
        b.set_attr(target, owner, name, value);
    }
    owner
}

fn fields(b: &mut Builder, literal: Node) -> Vec<(Ustr, Value)> {
    let value = object(b, literal, &[]);
    named_entries(b, value)
}

pub fn named_entries(b: &Builder, object: Value) -> Vec<(Ustr, Value)> {
    let Op::Object(entries) = b.op(object) else { return Vec::new() };
    let named =
        |entry: &Entry| if let Entry::Field(name, value) = entry { Some((*name, *value)) } else { None };
    entries.iter().filter_map(named).collect()
}
