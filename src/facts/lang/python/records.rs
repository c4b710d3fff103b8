//! The constructor that a dataclass or a model gets from its annotated fields.

use ustr::ustr;

use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Op, Value};
use crate::facts::tree::Node;

/// Gives `class` one, if it has fields, no constructor of its own, and a decorator or base that could make one.
pub fn constructor(b: &mut Builder, decorated: Node, class: Value) {
    let node = decorated.field("definition").unwrap_or(decorated);
    let members = node.fields("body").flat_map(Node::children);
    let is_field =
        |field: &Node| field.field("type").is_some_and(|declared| !declared.text().contains("ClassVar"));
    let fields = members.clone().filter_map(|member| member.find("assignment")).filter(is_field);
    let fields: Vec<_> = fields.filter_map(|field| field.field("left")).collect();
    let has_its_own =
        members.clone().any(|it| it.field("definition").unwrap_or(it).field_text("name") == "__init__");
    let bases = node.field_text("superclasses");
    let (is_decorated, inherits) =
        (decorated.has("decorator"), !bases.is_empty() && !bases.ends_with("NamedTuple)"));
    if fields.is_empty() || has_its_own || !is_decorated && bases.is_empty() {
        return;
    }
    let signature = Signature { name: ustr(CONSTRUCTOR), owner: Some(class), ..Signature::default() };
    let place = node.field("name").unwrap_or(node);
    let function = b.function(place, signature, |b| {
        let this = b.param(place, "self", ParamKind::Receiver);
        // A base's fields come first, and how many it has is not known here.
        let positional = inherits.then(|| b.param(place, "args", ParamKind::Rest));
        let mut inherited = Vec::new();
        for field in fields {
            let mut value = b.param(field, field.name(), ParamKind::Single);
            inherited.push(Arg { kind: ArgKind::Named(field.name()), value });
            if let Some(positional) = positional.filter(|_| is_decorated) {
                let any = b.emit(field, Op::Element(positional));
                value = b.any(field, vec![value, any]).unwrap_or(value);
            }
            b.set_attr(field, this, field.name(), value);
        }
        if let Some(positional) = positional {
            let named = b.param(place, "kwargs", ParamKind::RestNamed);
            inherited.insert(0, Arg { kind: ArgKind::Spread, value: positional });
            inherited.push(Arg { kind: ArgKind::SpreadNamed, value: named });
            let base = b.emit(place, Op::Super(this));
            let base_constructor = b.attr(place, base, CONSTRUCTOR);
            b.call(place, base_constructor, inherited);
        }
    });
    b.member(class, CONSTRUCTOR, function);
}
