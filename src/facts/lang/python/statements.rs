//! Lowers Python's statements and definitions.

use ustr::ustr;

use super::expressions::{assign, hint, member_name};
use crate::facts::build::{Builder, Signature};
use crate::facts::file::ParamKind;
use crate::facts::ir::Value;
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) {
    match node.kind() {
        // A string on its own is documentation.
        "string" | "pass_statement" | "future_import_statement" | "type_alias_statement" => {}
        "block" | "expression_statement" | "finally_clause" | "else_clause" | "ERROR" => {
            b.statements(node.children())
        }
        "function_definition" | "class_definition" | "decorated_definition" => {
            let (name, value) = definition(b, node, None);
            b.bind_in_function(node, name, value);
        }
        "import_statement" | "import_from_statement" => import(b, node),
        "if_statement" => {
            let arms = std::iter::once(node).chain(node.fields("alternative"));
            let test = |b: &mut Builder, arm: Node| arm.field("condition").map(|test| b.expression(test));
            b.select(arms, test, |b, arm| {
                b.statements(arm.field("consequence").or(arm.field("body")));
                false
            });
        }
        "while_statement" => {
            b.test_first(node, node.field("condition"), None);
            b.statements(node.field("alternative"));
        }
        "for_statement" => {
            let collection = b.field(node, "right");
            b.each(node, collection, |b, element| {
                assign(b, node.field("left"), element);
                b.statements(node.field("body"));
            });
            b.statements(node.field("alternative"));
        }
        "try_statement" => {
            let body = |b: &mut Builder| {
                b.statements(node.field("body").into_iter().chain(node.find("else_clause")))
            };
            b.attempt(node, body, node.all("except_clause"), handler, |b| {
                b.statements(node.find("finally_clause"))
            });
        }
        "with_statement" => {
            let items =
                node.all("with_clause").flat_map(Node::children).filter_map(|item| item.field("value"));
            b.statements(items.chain(node.field("body")));
        }
        "match_statement" => match_statement(b, node),
        "assert_statement" => {
            let condition = b.maybe(node, node.first());
            b.branch(condition, |_| {}, |b| b.throw(condition));
        }
        "exec_statement" => {
            let code = b.field(node, "code");
            b.call_global(node, "exec", [code]);
        }
        "global_statement" | "nonlocal_statement" => {
            node.children().for_each(|name| b.declare_outer(name.name()))
        }
        "return_statement" => b.return_statement(node),
        "raise_statement" => b.throw_statement(node),
        "break_statement" => b.leave(None),
        "continue_statement" => b.next_turn(None),
        _ => _ = b.expression(node),
    }
}

fn handler(b: &mut Builder, clause: Node, caught: Value) {
    let alias = clause.field("alias").or_else(|| clause.find("as_pattern")?.field("alias"));
    assign(b, alias, caught);
    b.statements(clause.find("block"));
}

fn import(b: &mut Builder, node: Node) {
    let from = node.field("module_name").map(Node::text);
    if node.has("wildcard_import") {
        b.wildcards.extend(from.map(ustr));
    }
    for item in node.fields("name") {
        let (name, alias) = (item.field("name").unwrap_or(item).text(), item.field("alias").map(Node::text));
        // `import a.b` binds `a`.
        let name = if alias.is_some() { name } else { name.split('.').next().unwrap_or(name) };
        let module = b.import(item, from.unwrap_or(name));
        let value = if from.is_some() { b.attr(item, module, name) } else { module };
        b.bind_in_function(item, alias.unwrap_or(name), value);
    }
}

fn match_statement(b: &mut Builder, node: Node) {
    let subject = b.field(node, "subject");
    let test = |b: &mut Builder, case: Node| {
        let pattern = case.find("case_pattern")?;
        let matches = (pattern.text() != "_").then(|| matches(b, pattern, subject));
        case.field("guard").and_then(Node::first).map(|guard| b.expression(guard)).or(matches)
    };
    b.select(node.fields("body").flat_map(|body| body.all("case_clause")), test, |b, case| {
        b.statements(case.field("consequence"));
        false
    });
}

/// Whether `subject` matches `pattern`, binding what it captures.
fn matches(b: &mut Builder, pattern: Node, subject: Value) -> Value {
    match pattern.kind() {
        "case_pattern" | "union_pattern" => {
            let tests = pattern.children().map(|choice| matches(b, choice, subject)).collect();
            b.any(pattern, tests).unwrap_or_else(|| b.unknown(pattern, []))
        }
        "string" | "integer" | "none" | "true" | "false" => {
            let literal = b.expression(pattern);
            b.equal(pattern, subject, literal)
        }
        _ => {
            let is_capture = |name: &Node| name.kind() == "dotted_name" && !name.text().contains(['.']);
            let is_variable = |name: &Node| !name.text().starts_with(char::is_uppercase);
            let part = b.unknown(pattern, [subject]);
            for name in pattern.descendants().chain([pattern]).filter(is_capture).filter(is_variable) {
                b.bind_in_function(name, name.name(), part);
            }
            b.unknown(pattern, [])
        }
    }
}

/// A function or class, with its name.
fn definition<'t>(b: &mut Builder, decorated: Node<'t>, class: Option<Value>) -> (&'t str, Value) {
    let node = decorated.field("definition").unwrap_or(decorated);
    let name = member_name(node.field_text("name"));
    let decorators = decorated.all("decorator").filter_map(Node::first);
    let annotations: Vec<_> = decorators.clone().map(|decorator| b.expression(decorator)).collect();
    if node.kind() == "class_definition" {
        return (name, class_definition(b, node, annotations));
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
        parameters(b, node, class.is_some() && !is_marked("staticmethod"));
        if let Some(result) = node.field("return_type").and_then(|result| hint(b, result)) {
            b.result_type(result);
        }
        b.statements(node.field("body"));
    });
    (name, if is_marked("property") { b.call(node, function, []) } else { function })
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
        let declared = param.field("type").and_then(|declared| hint(b, declared));
        let default = param.field("value").map(|default| b.expression(default));
        let value = b.param(param, target.text().trim_start_matches('*'), kind);
        // A default that is a call, such as `Query()`, says how a framework fills the parameter.
        let marker = default.filter(|default| b.op(*default).as_call().is_some());
        declared.into_iter().chain(marker).for_each(|hint| b.hint(value, hint));
        default.into_iter().for_each(|default| b.default_value(default));
    }
}

fn class_definition(b: &mut Builder, node: Node, mut bases: Vec<Value>) -> Value {
    let written =
        node.fields("superclasses").flat_map(Node::children).filter(|base| base.kind() != "keyword_argument");
    bases.extend(written.map(|base| b.expression(base.field("value").unwrap_or(base))));
    let class = b.class(node, node.field_text("name"), bases);
    for statement in node.fields("body").flat_map(Node::children) {
        let is_setter = statement.all("decorator").any(|decorator| decorator.text().ends_with(".setter"));
        match (statement.kind(), statement.find("assignment")) {
            ("function_definition" | "class_definition" | "decorated_definition", _) => {
                let (name, value) = definition(b, statement, Some(class));
                if !is_setter {
                    b.member(class, name, value);
                }
            }
            ("expression_statement", Some(field)) => {
                let value = b.field(field, "right");
                if let Some(declared) = field.field("type").and_then(|declared| hint(b, declared)) {
                    b.hint(value, declared);
                }
                b.member(class, field.field_text("left"), value);
            }
            _ => lower(b, statement),
        }
    }
    class
}
