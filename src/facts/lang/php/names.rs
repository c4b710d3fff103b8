//! PHP's names of classes, functions and constants, through namespaces and `use`, and the types made of them.

use ustr::ustr;

use crate::facts::build::Builder;
use crate::facts::ir::Value;
use crate::facts::last_name;
use crate::facts::tree::Node;

/// The variable that holds the class being lowered.
pub const OWN_CLASS: &str = "self";

const NUMBERS: &[&str] = &["int", "float", "bool", "true", "false"];

/// The types that say nothing of a value's methods.
const UNCLASSED: &[&str] = &[
    "string", "array", "mixed", "object", "callable", "iterable", "void", "never", "null", "resource",
    "integer", "boolean", "double", "list", "closure", "stdclass",
];

pub fn is_name(node: Node) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name" | "relative_scope")
}

fn dotted(name: &str) -> String {
    name.trim_start_matches('\\').replace('\\', ".")
}

pub fn enter_namespace(b: &mut Builder, name: &str) {
    b.namespace = Some(ustr(&dotted(name)));
    b.abbreviations.clear();
}

pub fn use_declaration(b: &mut Builder, node: Node) {
    let prefix = node.find("namespace_name").map_or(String::new(), |prefix| dotted(prefix.text()) + ".");
    for clause in node.field("body").unwrap_or(node).all("namespace_use_clause") {
        let full = prefix.clone() + &dotted(clause.first().map_or("", Node::text));
        let short = clause.field("alias").map_or(last_name(&full), Node::text);
        let short = match clause.field("type").or(node.field("type")).map(Node::kind) {
            Some("function") => function_key(short),
            _ => short.to_ascii_lowercase(),
        };
        b.abbreviations.insert(ustr(&short), ustr(&full));
    }
}

/// Functions and classes do not share names.
fn function_key(name: &str) -> String {
    name.to_ascii_lowercase() + "()"
}

fn qualified(b: &Builder, written: &str) -> String {
    let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
    let namespace = b.namespace.unwrap_or_default();
    let full = match b.abbreviations.get(&ustr(&first.to_ascii_lowercase())) {
        Some(used) => format!("{used}{rest}"),
        None if first.is_empty() || namespace.is_empty() && first != "namespace" => written.to_owned(),
        None if first == "namespace" => format!("{namespace}{rest}"),
        None => format!("{namespace}.{written}"),
    };
    dotted(&full)
}

pub fn class(b: &mut Builder, node: Node, written: &str) -> Value {
    match written {
        "self" | "static" | "parent" | "$this" => b.read(node, OWN_CLASS),
        _ => {
            let full = qualified(b, written);
            b.import(node, &full)
        }
    }
}

/// Functions ignore case, so all go by their names in lower case.
pub fn function(b: &mut Builder, node: Node, written: &str) -> Value {
    let full = match b.abbreviations.get(&ustr(&function_key(written))) {
        Some(used) => used.to_string(),
        None if written.contains('\\') => qualified(b, written),
        None => written.to_owned(),
    };
    match full.rsplit_once('.') {
        Some((namespace, name)) => b.import(node, &format!("{namespace}.{}", name.to_ascii_lowercase())),
        None => b.global(node, &full.to_ascii_lowercase()),
    }
}

/// What a type, as code or a comment writes it, says of a value. For a list, that of its elements.
/// Nothing holds a value to what a comment says, so there only classes count.
pub fn hint(b: &mut Builder, node: Node, written: &str, is_enforced: bool) -> Option<Value> {
    let outer = written.split(['<', '{']).next().unwrap_or(written);
    let choices = outer.split(['|', '&']).map(|choice| choice.trim_matches(['?', '(', ')', '[', ']', ' ']));
    let choices: Vec<_> = choices.filter(|choice| !choice.is_empty() && *choice != "null").collect();
    let is_among = |types: &[&str], choice: &str| types.iter().any(|it| it.eq_ignore_ascii_case(choice));
    if is_enforced && !choices.is_empty() && choices.iter().all(|choice| is_among(NUMBERS, choice)) {
        return Some(b.import(node, "int"));
    }
    let is_class = |choice: &&str| {
        let bare = choice.trim_start_matches('\\');
        let is_spelt_so = bare.chars().all(|c| c.is_alphanumeric() || "_\\$".contains(c));
        is_spelt_so && !is_among(NUMBERS, bare) && !is_among(UNCLASSED, bare)
    };
    let classes = choices.into_iter().filter(is_class).map(|choice| class(b, node, choice)).collect();
    b.any(node, classes)
}

/// The documentation comment just before a declaration.
#[derive(Clone, Copy)]
pub struct Doc<'t>(&'t str);

impl<'t> Doc<'t> {
    pub fn of(node: Node<'t>) -> Self {
        let comment =
            node.text_before().trim_end().strip_suffix("*/").and_then(|text| text.rsplit_once("/*"));
        Self(comment.map_or("", |(_, comment)| comment))
    }

    /// The type and the next word after each `tag`.
    pub fn tags(self, tag: &'static str) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.split('@').skip(1).filter_map(move |entry| {
            let mut words = entry.split_whitespace();
            words.next().filter(|word| word.trim_end_matches("-read") == tag)?;
            Some((words.next()?, words.next().unwrap_or_default()))
        })
    }

    pub fn type_of(self, tag: &'static str, variable: Option<&str>) -> Option<&'t str> {
        self.tags(tag).find(|(_, next)| variable.is_none_or(|variable| variable == *next)).map(|tag| tag.0)
    }
}
