//! Lowers PHP's functions, classes, interfaces, traits and enumerations.

use ustr::ustr;

use super::calls::{arguments, method_name};
use super::names::{self, Doc, OWN_CLASS, hint};
use super::variables::{declare_locals, referent};
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Value};
use crate::facts::tree::Node;

/// A function, closure or method.
pub fn function(b: &mut Builder, node: Node, name: &str, owner: Option<Value>) -> Value {
    let is_private = node.all("visibility_modifier").any(|it| !it.text().eq_ignore_ascii_case("public"));
    let mut annotations = attributes(b, node);
    let is_action = if owner.is_some() { !is_private && is_action(b, node) } else { is_route(node) };
    annotations.extend(is_action.then(|| b.import(node, "<controller>")));
    let signature = Signature {
        name: ustr(name),
        owner,
        annotations,
        is_private,
        is_abstract: node.field("body").is_none(),
    };
    b.function(node, signature, |b| {
        if owner.is_some() {
            b.param(node, THIS, ParamKind::Receiver);
        }
        let doc = Doc::of(node);
        for param in node.fields("parameters").flat_map(Node::children) {
            parameter(b, param, doc, is_action);
        }
        if let Some(result) = declared_type(b, node.field("return_type"), node, doc.type_of("return", None)) {
            b.result_type(result);
        }
        if node.kind() == "arrow_function" {
            let result = b.field(node, "body");
            return b.ret(node, result);
        }
        declare_locals(b, node);
        b.statements(node.field("body"));
    })
}

/// What is noted within a controller's body.
const IN_CONTROLLER: &str = "in a controller";

/// What is noted of the name of each method of the class being lowered.
const IS_METHOD: &str = "is a method";

/// The name alone does not say so: a web controller also has a parent, or stands among its like.
fn is_controller(b: &Builder, class: Node) -> bool {
    let parent = class.find("base_clause").map(Node::text);
    let is_named_so =
        parent.into_iter().chain([class.field_text("name")]).any(|it| it.ends_with("Controller"));
    let is_placed_so =
        parent.is_some() || b.namespace.is_some_and(|namespace| namespace.contains("Controller"));
    is_named_so && is_placed_so && !class.has("abstract_modifier")
}

/// Frameworks route to a controller's public methods. One that the class calls itself is a helper.
fn is_action(b: &Builder, method: Node) -> bool {
    let name = method.field_text("name");
    let is_called = || {
        let class = method.ancestors().last().map_or("", Node::text);
        class.contains(&format!("$this->{name}("))
    };
    b.is_noted(IN_CONTROLLER, "") && !name.starts_with('_') && !method.has("static_modifier") && !is_called()
}

/// A closure that is written as the handler in `Route::get('/path', …)`.
fn is_route(closure: Node) -> bool {
    let is_after_a_path = closure.text_before().trim_end().ends_with(',');
    let call = closure.ancestors().filter(|around| around.field("arguments").is_some());
    is_after_a_path && call.last().is_some_and(|call| call.text().starts_with("Route::"))
}

fn parameter(b: &mut Builder, node: Node, doc: Doc, is_routed: bool) {
    let name = node.field_text("name").trim_start_matches(['&', ' ']);
    let kind = if node.kind() == "variadic_parameter" { ParamKind::Rest } else { ParamKind::Single };
    let declared = declared_type(b, node.field("type"), node, doc.type_of("param", Some(name)));
    let is_key = name == "$id" || name.ends_with("Id") || name.ends_with("_id");
    let routed = if is_key { "<controller>.$id" } else { "<controller>.$argument" };
    let routed = (is_routed && declared.is_none()).then(|| b.import(node, routed));
    let default = node.field("default_value").map(|default| b.expression(default));
    let value = b.param(node, name, kind);
    attributes(b, node).into_iter().chain(declared).chain(routed).for_each(|hint| b.hint(value, hint));
    default.into_iter().for_each(|default| b.default_value(default));
    if node.has("reference_modifier") {
        b.bind(referent(name).as_str(), value);
    }
    if node.kind() == "property_promotion_parameter" {
        let this = b.this(node);
        b.set_attr(node, this, property_name(b, name.trim_start_matches('$')), value);
    }
}

fn declared_type(
    b: &mut Builder,
    written: Option<Node>,
    node: Node,
    documented: Option<&str>,
) -> Option<Value> {
    written
        .and_then(|written| hint(b, written, written.text(), true))
        .or_else(|| hint(b, node, documented?, false))
}

fn attributes(b: &mut Builder, node: Node) -> Vec<Value> {
    let lower = |attribute: Node| {
        let class = names::class(b, attribute, attribute.first().map_or("", Node::text));
        let args = arguments(b, attribute.field("parameters"));
        if args.is_empty() { class } else { b.call(attribute, class, args) }
    };
    node.fields("attributes")
        .flat_map(Node::children)
        .flat_map(|group| group.all("attribute"))
        .map(lower)
        .collect()
}

/// A property that has the name of one of its class's methods goes by `$name`, to keep the two apart.
pub fn property_name<'n>(b: &Builder, name: &'n str) -> &'n str {
    if b.is_noted(IS_METHOD, name) { ustr(&format!("${name}")).as_str() } else { name }
}

pub fn class(b: &mut Builder, node: Node) -> Value {
    let (name, members) = (node.field_text("name"), node.fields("body").flat_map(Node::children));
    let traits = members.clone().filter(|member| member.kind() == "use_declaration");
    let clauses = traits.chain(node.all("base_clause")).chain(node.all("class_interface_clause"));
    let written = clauses.flat_map(Node::children).filter(|base| names::is_name(*base));
    let mut bases: Vec<_> = written.map(|base| names::class(b, base, base.text())).collect();
    bases.extend((node.kind() == "enum_declaration").then(|| b.import(node, "UnitEnum")));
    let class = b.class(node, name, bases);
    b.scope(|b| {
        b.bind(OWN_CLASS, class);
        members
            .clone()
            .filter_map(|member| member.field("name"))
            .for_each(|name| b.note(IS_METHOD, name.text()));
        if is_controller(b, node) {
            b.note(IN_CONTROLLER, "");
        }
        for (written, name) in Doc::of(node).tags("property") {
            property(b, node, class, name, None, Some(written));
        }
        members.for_each(|member| self::member(b, member, class, name));
    });
    class
}

fn member(b: &mut Builder, node: Node, class: Value, class_name: &str) {
    match node.kind() {
        "method_declaration" => {
            let written = node.field_text("name");
            let is_old_constructor = written == class_name && b.namespace.is_some_and(|name| name.is_empty());
            let name = if is_old_constructor { CONSTRUCTOR } else { method_name(written) };
            let method = function(b, node, name, Some(class));
            b.member(class, name, method);
        }
        "property_declaration" => {
            let documented = Doc::of(node).type_of("var", None);
            for element in node.all("property_element") {
                property(b, element, class, element.field_text("name"), node.field("type"), documented);
            }
        }
        "const_declaration" => {
            for constant in node.all("const_element") {
                let value = b.maybe(constant, constant.children().nth(1));
                b.member(class, constant.first().map_or("", Node::text), value);
            }
        }
        "enum_case" => {
            let case = b.construct(node, class, []);
            b.member(class, node.field_text("name"), case);
        }
        _ => {}
    }
}

fn property(b: &mut Builder, node: Node, class: Value, name: &str, written: Option<Node>, doc: Option<&str>) {
    let (value, declared) = (b.field(node, "default_value"), declared_type(b, written, node, doc));
    declared.into_iter().for_each(|declared| b.hint(value, declared));
    b.member(class, property_name(b, name.trim_start_matches('$')), value);
}
