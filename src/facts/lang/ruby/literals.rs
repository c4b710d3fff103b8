//! Lowers Ruby's strings, symbols, regular expressions, arrays and hashes.

use super::calls::identifier;
use super::parts;
use crate::facts::build::{Builder, unescape};
use crate::facts::ir::{Entry, Value};
use crate::facts::tree::Node;

pub fn string(b: &mut Builder, node: Node) -> Value {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    let is_single_quoted = node.text().starts_with('\'');
    for part in node.children() {
        match part.kind() {
            "string_content" if is_single_quoted => {
                text += &part.text().replace(r"\\", r"\").replace(r"\'", "'")
            }
            "string_content" | "heredoc_content" => text += part.text(),
            "escape_sequence" => text += &unescape(part.text()),
            "heredoc_end" => {}
            _ => {
                pieces.extend((!text.is_empty()).then(|| b.text(node, std::mem::take(&mut text))));
                pieces.push(b.expression(part));
            }
        }
    }
    pieces.extend((!text.is_empty()).then(|| b.text(node, text)));
    b.concat(node, pieces)
}

pub fn here_document(b: &mut Builder, opening: Node) -> Value {
    let delimiter = opening.text().trim_matches(['<', '~', '-', '\'', '"', '`']);
    let is_its_body = |body: &Node| {
        body.kind() == "heredoc_body"
            && body.find("heredoc_end").is_none_or(|end| end.text().trim() == delimiter)
    };
    let text = match opening.following().find(is_its_body) {
        Some(body) => string(b, body),
        None => b.text(opening, ""),
    };
    if opening.text().ends_with('`') { b.call_global(opening, "<backticks>", [text]) } else { text }
}

/// `^` and `$` always match at each line, and Ruby's `m` is what others call `s`.
pub fn regex(b: &mut Builder, node: Node) -> Value {
    if node.has("interpolation") {
        let source = string(b, node);
        return b.call_global(node, "Regexp", [source]);
    }
    let pattern: String = node.children().map(Node::text).collect();
    let flags = node.text().rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default().replace('m', "s");
    b.regex(node, &pattern.replace(r"\h", "[0-9a-fA-F]"), &(flags + "m"))
}

pub fn collection(b: &mut Builder, node: Node) -> Value {
    let entries: Vec<_> = parts(node).map(|part| entry(b, part)).collect();
    b.object(node, entries)
}

pub fn entry(b: &mut Builder, node: Node) -> Entry {
    match node.kind() {
        "pair" => {
            let key = b.field(node, "key");
            let value = match (node.field("value"), node.field("key")) {
                (None, Some(name)) => identifier(b, name),
                (value, _) => b.maybe(node, value),
            };
            b.entry(key, value)
        }
        "splat_argument" | "hash_splat_argument" => Entry::Spread(b.maybe(node, node.first())),
        _ => Entry::Item(b.expression(node)),
    }
}

/// The name that a symbol or a plain string spells.
pub fn spelt(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        "simple_symbol" => Some(node.text().trim_start_matches(':')),
        "string" | "delimited_symbol" if node.children().count() == 1 => {
            node.find("string_content").map(Node::text)
        }
        _ => None,
    }
}
