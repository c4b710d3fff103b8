//! When two names are alike: as slips for each other, or in what they say.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use crate::error::likely;

/// Verbs that name the same work. The first stands for the rest.
const SYNONYMS: &[&[&str]] = &[
    &["get", "fetch", "find", "load", "lookup", "retrieve"],
    &["delete", "remove", "destroy"],
    &["create", "make", "insert"],
    &["validate", "verify", "check"],
];

#[rustfmt::skip]
const VERBS: &[&str] = &[
    "add", "update", "save", "send", "parse", "render", "format", "build", "compute", "calculate", "handle",
    "cancel", "list", "search", "read", "write", "run", "apply", "process",
];

const ROLES: &[&str] =
    &["service", "repository", "controller", "manager", "handler", "store", "view", "helper"];

/// Words that only tell a copy from its original.
const FILLERS: &[&str] = &["v2", "v3", "2", "safe", "safely", "helper", "impl", "alt"];

/// Whether a name starts as a function's does, or ends as a class's.
pub fn is_named_like_code(name: &str) -> bool {
    let plain = name.to_snake_case();
    let Some((first, last)) = plain.split('_').next().zip(plain.rsplit_once('_')) else { return false };
    SYNONYMS.concat().contains(&first) || VERBS.contains(&first) || ROLES.contains(&last.1)
}

/// What a name says, whatever its case, the order of its words, and its choice of verb.
pub fn gist(name: &str) -> BTreeSet<String> {
    let usual =
        |word: &str| SYNONYMS.iter().find(|all| all.contains(&word)).map_or(word, |all| all[0]).to_owned();
    name.to_snake_case().split('_').filter(|word| !FILLERS.contains(word)).map(usual).collect()
}

pub fn is_slip_for(name: &str, other: &str) -> bool {
    name.len() >= 8 && strsim::damerau_levenshtein(&name.to_snake_case(), &other.to_snake_case()) <= 1
}

/// As [`likely`], but quick among very many.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    likely(word, candidates.filter(|other| other.len().abs_diff(word.len()) <= 3))
        .filter(|other| strsim::damerau_levenshtein(word, other) <= 3)
}
