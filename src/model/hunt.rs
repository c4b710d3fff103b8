//! A hunt: a model reads the places where untrusted input enters, and names dangerous operations that it reaches.

use super::panel::{Claim, Matter, Ruling};
use crate::finding::{Family, Place};

pub const ROLE: &str = "You hunt for security weaknesses that a static analyser's rules may have missed. Each \
    candidate is an entry point: code that takes untrusted input.\n\
    ANSWER is a list with an entry for each weakness: {\"candidate\": NUMBER, \"citations\": [{\"path\": PATH, \
    \"line\": LINE, \"quote\": TEXT}], \"reason\": TEXT, \"weakness\": KIND}. KIND is one of sql, command, code, \
    path, xss, ssrf, redirect, deserialization, xxe, ldap, xpath, prototype, trust, crypto, random, cookie, tls, \
    memory and other. Cite only the line of the dangerous operation, with an exact quotation. `reason` is one \
    sentence, with no line numbers. A candidate with no weakness gets one entry, whose `weakness` is null.";

pub const QUESTION: &str =
    "Question: which dangerous operations does each candidate's input reach undefended?";

/// How much of an entry point is shown unasked, and how much of that is before its first input.
const MOST_LINES: u32 = 60;
const BEFORE: u32 = 10;

/// A function, and the first place in it that takes untrusted input.
pub fn matter(name: &str, function: &Place, input: &Place) -> Matter {
    // Decorators and the call that registers it are just above.
    let first = input.line.saturating_sub(BEFORE).max(function.line.saturating_sub(1));
    Matter {
        id: name.to_owned(),
        path: input.path.clone(),
        headline: format!("`{name}`"),
        marks: vec![(input.path.clone(), input.line, "takes untrusted input".to_owned())],
        windows: vec![(input.path.clone(), first..=function.end_line.min(first + MOST_LINES))],
    }
}

/// The operations that a ruling names, where the code bears out its citation.
pub fn leads(ruling: Ruling<Family>) -> impl Iterator<Item = (Family, Place)> {
    ruling.claims.into_iter().flatten().filter_map(|Claim { weakness, mut lines, .. }| {
        let (path, line) = lines.pop()?;
        Some((weakness?, Place { path, line, end_line: line, ..Place::default() }))
    })
}
