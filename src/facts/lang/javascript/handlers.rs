//! Marks the functions that frameworks call for where they stand or what they are exported as. A mark is an
//! annotation, so rules can name their parameters: `<route>.$2`.

use super::definitions;
use super::expressions::{lower, property_name};
use crate::facts::build::Builder;
use crate::facts::ir::Value;
use crate::facts::tree::Node;

/// The annotations of a function that is exported under `name`.
pub fn of_export(b: &mut Builder, node: Node, name: &str) -> Vec<Value> {
    let mark = match name {
        "GET" | "POST" | "PUT" | "PATCH" | "DELETE" => "<endpoint>",
        "loader" | "action" | "load" | "getServerSideProps" => "<loader>",
        _ => return Vec::new(),
    };
    vec![b.global(node, mark)]
}

/// The annotations of the functions in an object that is the value of `key`.
pub fn of_table(b: &mut Builder, key: Node) -> Vec<Value> {
    let holds_resolvers = matches!(property_name(key), "Query" | "Mutation");
    holds_resolvers.then(|| b.global(key, "<resolver>")).into_iter().collect()
}

/// Lowers `node`, which is written after `label`: a call's first argument, or a property's key.
pub fn beside(b: &mut Builder, label: Option<Node>, node: Node) -> Value {
    let is_route = definitions::is_function(node)
        && label.is_some_and(|label| label.kind() == "string" && property_name(label).starts_with('/'))
        && node.field("parameters").and_then(Node::first).is_some_and(|it| it.text().starts_with("req"));
    let annotations = is_route.then(|| b.global(node, "<route>"));
    marked(b, node, annotations.into_iter().collect())
}

/// Lowers an expression, which takes `annotations` if it is a function.
pub fn marked(b: &mut Builder, node: Node, annotations: Vec<Value>) -> Value {
    if definitions::is_function(node) {
        definitions::function(b, node, None, annotations)
    } else {
        lower(b, node)
    }
}
