//! Lowers Python's functions and classes.

use ustr::ustr;

use super::expressions::member_name;
use super::{hints, records};
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, Value};
use crate::facts::tree::Node;

/// A function or class, with its name.
pub fn definition<'t>(b: &mut Builder, decorated: Node<'t>, class: Option<Value>) -> (&'t str, Value) {
    let node = decorated.field("definition").unwrap_or(decorated);
    let name = member_name(node.field_text("name"));
    let decorators = decorated.all("decorator").filter_map(Node::first);
    let applied: Vec<_> = decorators.clone().map(|decorator| (decorator, b.expression(decorator))).collect();
    let annotations: Vec<_> = applied.iter().flat_map(|(_, decorator)| annotations(b, *decorator)).collect();
    if node.kind() == "class_definition" {
        let class = class_definition(b, node, annotations);
        records::constructor(b, decorated, class);
        return (name, class);
    }
    let is_marked = |mark: &str| decorators.clone().any(|decorator| decorator.text().ends_with(mark));
    let signature = Signature {
        name: ustr(name),
        owner: class,
        annotations,
        is_private: name.starts_with('_') && !name.ends_with("__"),
        is_abstract: is_marked("abstractmethod") || is_marked("overload"),
    };
    let function = b.function(node, signature, |b| {
        let result = node.field("return_type").and_then(|result| hints::lower(b, result).first().copied());
        parameters(b, node, class.is_some() && !is_marked("staticmethod"));
        result.into_iter().for_each(|result| b.result_type(result));
        b.statements(node.field("body"));
    });
    // The name still means the function itself, but a decorator's wrapper is one of its callers.
    for (decorator, value) in applied.into_iter().filter(|(decorator, _)| !is_built_in(*decorator)) {
        b.call(decorator, value, [Arg::positional(function)]);
    }
    (name, if is_marked("property") { b.call(node, function, []) } else { function })
}

fn is_built_in(decorator: Node) -> bool {
    let name = decorator.field("function").unwrap_or(decorator).text();
    ["method", "property", "setter", "overload", "override", "wraps", "cache", "contextmanager"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// A decorator, and the classes that it names, as in `response_class=…`: they say what becomes of the result.
fn annotations(b: &Builder, value: Value) -> Vec<Value> {
    let args = b.op(value).as_call().into_iter().flat_map(|call| &call.args);
    let classes = args.filter(|arg| matches!(arg.kind, ArgKind::Named(name) if name.ends_with("_class")));
    std::iter::once(value).chain(classes.map(|arg| arg.value)).collect()
}

pub fn parameters(b: &mut Builder, function: Node, is_method: bool) {
    for (position, param) in function.fields("parameters").flat_map(Node::children).enumerate() {
        let is_typed = param.kind() == "typed_parameter";
        let target = param.field("name").or(param.first().filter(|_| is_typed)).unwrap_or(param);
        let kind = match target.kind() {
            "list_splat_pattern" => ParamKind::Rest,
            "dictionary_splat_pattern" => ParamKind::RestNamed,
            "keyword_separator" | "positional_separator" => continue,
            _ if is_method && position == 0 => ParamKind::Receiver,
            _ => ParamKind::Single,
        };
        // Both are evaluated outside the function, where the parameter's own name is not yet bound.
        let declared = param.field("type").map(|declared| hints::lower(b, declared));
        let default = param.field("value").map(|default| b.expression(default));
        let value = b.param(param, target.text().trim_start_matches('*'), kind);
        // A default that is a call, such as `Query()`, says how a framework fills the parameter.
        let marker = default.filter(|default| b.op(*default).as_call().is_some());
        declared.into_iter().flatten().chain(marker).for_each(|hint| b.hint(value, hint));
        default.into_iter().for_each(|default| b.default_value(default));
    }
}

fn class_definition(b: &mut Builder, node: Node, mut bases: Vec<Value>) -> Value {
    let written =
        node.fields("superclasses").flat_map(Node::children).filter(|base| base.kind() != "keyword_argument");
    bases.extend(written.map(|base| b.expression(base.field("value").unwrap_or(base))));
    let class = b.class(node, node.field_text("name"), bases);
    node.fields("body").for_each(|body| member(b, class, body));
    class
}

fn member(b: &mut Builder, class: Value, node: Node) {
    match (node.kind(), node.find("assignment")) {
        ("function_definition" | "class_definition" | "decorated_definition", _) => {
            let (name, value) = definition(b, node, Some(class));
            if !node.all("decorator").any(|decorator| decorator.text().ends_with(".setter")) {
                b.member(class, name, value);
            }
        }
        ("expression_statement", Some(field)) => {
            let value = b.field(field, "right");
            hints::declare(b, value, field.field("type"));
            b.member(class, field.field_text("left"), value);
        }
        // Members that depend on the platform or a version are all there.
        ("block" | "if_statement" | "elif_clause" | "else_clause" | "try_statement" | "except_clause", _) => {
            node.children().for_each(|child| member(b, class, child));
        }
        _ => b.statements([node]),
    }
}
