//! PHP's strings, and the regular expressions that are written as strings.

use crate::facts::build::{Builder, unescape};
use crate::facts::ir::{Const, Op, Value};
use crate::facts::tree::Node;

pub fn lower(b: &mut Builder, node: Node) -> Value {
    let value = match node.kind() {
        "string" => {
            let quoted = node.text().trim_start_matches(['b', 'B']);
            let content = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
            let pieces: Vec<_> = content.split(r"\\").map(|piece| piece.replace(r"\'", "'")).collect();
            b.text(node, pieces.join(r"\"))
        }
        "nowdoc" => b.text(node, node.field_text("value")),
        _ => interpolated(b, node.field("value").unwrap_or(node)),
    };
    // A pattern is often kept in a constant, far from the call that uses it.
    let is_plainly_a_pattern = |text: &str| {
        text.starts_with(['/', '#', '~', '@', '!', '%', '|']) && text[1..].starts_with(['^', '[', '(', '\\'])
    };
    if literal(b, value).is_some_and(is_plainly_a_pattern) { as_pattern(b, node, value) } else { value }
}

fn interpolated(b: &mut Builder, node: Node) -> Value {
    let (mut parts, mut text) = (Vec::new(), String::new());
    for part in node.children() {
        match part.kind() {
            "string_content" => text.push_str(part.text()),
            "escape_sequence" if part.text() == r"\$" => text.push('$'),
            "escape_sequence" => text.push_str(&unescape(part.text())),
            _ => {
                parts.extend((!text.is_empty()).then(|| b.text(node, std::mem::take(&mut text))));
                parts.push(interpolation(b, part));
            }
        }
    }
    parts.extend((!text.is_empty()).then(|| b.text(node, text)));
    b.concat(node, parts)
}

/// In `"$row[name]"` the key has no quotes.
fn interpolation(b: &mut Builder, part: Node) -> Value {
    let is_bare = part.kind() == "subscript_expression" && !part.text_before().ends_with('{');
    match part.children().nth(1).filter(|key| is_bare && key.kind() == "name") {
        Some(key) => {
            let array = b.maybe(part, part.first());
            b.attr(part, array, key.name())
        }
        None => b.expression(part),
    }
}

pub fn literal(b: &Builder, value: Value) -> Option<&str> {
    match b.op(value) {
        Op::Const(Const::Text(text)) => Some(text),
        _ => None,
    }
}

/// The regular expression that `value` spells between its delimiters, if it does.
pub fn as_pattern(b: &mut Builder, node: Node, value: Value) -> Value {
    let parse = |text: &str| {
        let mut rest = text.chars();
        let closing = match rest.next().filter(char::is_ascii_punctuation)? {
            '(' => ')',
            '{' => '}',
            '[' => ']',
            '<' => '>',
            same => same,
        };
        let (pattern, flags) = rest.as_str().rsplit_once(closing)?;
        flags
            .chars()
            .all(|flag| "imsxuADSUXJe".contains(flag))
            .then(|| (pattern.to_owned(), flags.to_owned()))
    };
    literal(b, value).and_then(parse).map_or(value, |(pattern, flags)| b.regex(node, &pattern, &flags))
}

/// What follows `prefix`, in any case, in a string that is built to start with it.
pub fn after_prefix(b: &mut Builder, node: Node, value: Value, prefix: &str) -> Option<Value> {
    match b.op(value).clone() {
        Op::Const(Const::Text(text)) => {
            text.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix))?;
            Some(b.text(node, text[prefix.len()..].trim_start()))
        }
        Op::Concat(parts) => {
            let mut parts = parts.into_vec();
            parts[0] = crate::facts::grow_stack(|| after_prefix(b, node, parts[0], prefix))?;
            parts.retain(|part| literal(b, *part) != Some(""));
            Some(if let [only] = parts[..] { only } else { b.concat(node, parts) })
        }
        Op::Call(mut call) if matches!(b.op(call.callee), Op::Global(name) if *name == "sprintf") => {
            call.args.first()?;
            call.args[0].value = after_prefix(b, node, call.args[0].value, prefix)?;
            Some(b.invoke(node, *call))
        }
        _ => None,
    }
}
