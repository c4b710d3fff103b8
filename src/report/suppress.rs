//! Suppression comments and dismissals.
//!
//! A directive reaches the dangerous operation on any of whose lines it stands, or directly above which it
//! stands alone.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Options, Unused};
use crate::finding::{Alert, Family, Remark};
use crate::import::{family_of_code, family_of_name};
use crate::scope::is_within;
use crate::settings::Dismissal;

/// A shorter beginning of an id could dismiss some later finding by chance.
const SHORTEST_ID: usize = 6;

pub struct Suppressions<'a> {
    comments: BTreeMap<&'a str, Vec<Comment<'a>>>,
    /// The positions of the dismissals, by the beginnings of ids that they name.
    dismissals: FxHashMap<&'a str, Vec<usize>>,
    used_dismissals: FxHashSet<usize>,
    options: &'a Options,
}

struct Comment<'a> {
    remark: &'a Remark,
    /// The line of code that it is about.
    target: u32,
    directives: Vec<Directive<'a>>,
    used: bool,
}

impl<'a> Suppressions<'a> {
    pub fn new(remarks: &'a BTreeMap<String, Vec<Remark>>, options: &'a Options) -> Self {
        let obeyed = remarks.iter().filter(|_| options.obey_comments);
        // A report on several cases puts the case before the id.
        let ids = options.dismissals.iter().map(|one| one.id.rsplit(':').next().unwrap_or_default());
        Self {
            comments: obeyed.map(|(path, remarks)| (path.as_str(), comments(remarks))).collect(),
            dismissals: ids.zip(0..).into_group_map_with_hasher(FxBuildHasher),
            used_dismissals: FxHashSet::default(),
            options,
        }
    }

    /// The comment that suppresses an alert, if one does. All that do are marked as used.
    pub fn comment(&mut self, alert: &Alert, family: Family) -> Option<String> {
        let mut by = None;
        let (first, last) = (alert.place.line, alert.place.end_line.max(alert.place.line));
        let comments = self.comments.get_mut(alert.place.path.as_str())?;
        let start = comments.partition_point(|comment| comment.target < first);
        for comment in comments[start..].iter_mut().take_while(|comment| comment.target <= last) {
            if comment.directives.iter().any(|one| one.covers(&alert.rule, family)) {
                comment.used = true;
                by.get_or_insert_with(|| comment.remark.text.trim().to_owned());
            }
        }
        by
    }

    /// Likewise, the reason for which it was dismissed.
    pub fn dismissal(&mut self, alert: &Alert) -> Option<String> {
        let beginnings = (SHORTEST_ID..=alert.id.len()).filter_map(|end| alert.id.get(..end));
        let naming = beginnings.filter_map(|id| self.dismissals.get(id)).flatten();
        self.used_dismissals.extend(naming.clone());
        naming.min().map(|&first| format!("dismissed: {}", self.options.dismissals[first].reason))
    }

    /// Other scanners' directives are not listed, since those scanners may still need them.
    pub fn unused(&self) -> Vec<Unused> {
        let in_focus = self.comments.iter().filter(|(path, _)| is_within(path, &self.options.focus));
        let idle = in_focus
            .flat_map(|(path, comments)| comments.iter().filter(|one| !one.used).map(move |one| (path, one)));
        let comments = idle.filter_map(|(path, comment)| {
            let why = comment.directives.iter().find_map(|directive| match directive {
                Directive::Ours(names) if names.is_empty() => {
                    Some("write it as `ousast: ignore[RULE or family] reason`")
                }
                Directive::Ours(_) => Some("there is no such finding on its line"),
                Directive::Foreign(_) => None,
            })?;
            Some(Unused { at: format!("{path}:{}", comment.remark.line), why: why.to_owned() })
        });
        let dismissal =
            |one: &Dismissal, why: &str| Unused { at: format!("dismiss {}", one.id), why: why.to_owned() };
        let dismissals = self.options.dismissals.iter().enumerate();
        let idle =
            dismissals.filter(|(index, _)| !self.used_dismissals.contains(index) && self.options.sole_case);
        let idle = idle.map(|(_, one)| dismissal(one, "no finding has this id"));
        comments
            .chain(idle)
            .chain(self.options.expired.iter().map(|one| dismissal(one, "it has expired")))
            .collect()
    }
}

/// In the order of their targets.
fn comments(remarks: &[Remark]) -> Vec<Comment<'_>> {
    let mut comments: Vec<Comment> = Vec::new();
    // From the bottom up, so that a stack of directives shares the target of the lowest.
    for remark in remarks.iter().rev() {
        let below = remark.line + 1 + remark.text.trim_end_matches(['\r', '\n']).matches('\n').count() as u32;
        let target = match comments.last() {
            _ if !remark.alone => remark.line,
            Some(next) if next.remark.line == below => next.target,
            _ => below,
        };
        comments.push(Comment { remark, target, directives: directives(&remark.text), used: false });
    }
    comments.reverse();
    comments.sort_by_key(|comment| comment.target);
    comments
}

#[derive(Debug, PartialEq)]
enum Directive<'a> {
    /// `ousast: ignore[…]`, with the rules and families that it names.
    Ours(Vec<&'a str>),
    /// `nosec` or `nosemgrep`, with the other scanner's rules that it names. A bare one covers everything.
    Foreign(Vec<&'a str>),
}

impl Directive<'_> {
    fn covers(&self, rule: &str, family: Family) -> bool {
        match self {
            Self::Ours(names) => names.iter().any(|name| *name == rule || name.parse() == Ok(family)),
            Self::Foreign(names) => {
                let is_alike =
                    |name: &&str| family_of_code(name).or_else(|| family_of_name(name)) == Some(family);
                names.is_empty() || names.iter().any(|name| rule.ends_with(name) || is_alike(name))
            }
        }
    }
}

/// A directive begins a comment, or follows other tools' pragmas or a wide gap. Prose that mentions one is none.
fn directives(text: &str) -> Vec<Directive<'_>> {
    const PRAGMAS: &[&str] =
        &["noqa", "nolint", "NOSONAR", "type:", "pylint:", "pyright:", "pragma", "fmt:", "eslint-"];
    let mut found = Vec::new();
    for line in text.lines() {
        let mut may_begin = true;
        for part in line.split('#').flat_map(|part| part.split("//")) {
            let words = part.trim_start_matches([' ', '\t', '*', '/']);
            let directive = if may_begin { directive(words.trim_end()) } else { None };
            let is_pragma = directive.is_some() || PRAGMAS.iter().any(|pragma| words.starts_with(pragma));
            may_begin = is_pragma || (may_begin && words.is_empty()) || part.ends_with("  ");
            found.extend(directive);
        }
    }
    found
}

fn directive(text: &str) -> Option<Directive<'_>> {
    let names = |list| str::split(list, [',', ' ', '\t']).filter(|name| !name.is_empty());
    if let Some(rest) = text.strip_prefix("ousast:") {
        let list = rest.trim_start().strip_prefix("ignore")?.trim_start().strip_prefix('[');
        let list = list.and_then(|list| list.split_once(']')).map_or("", |(list, _)| list);
        return Some(Directive::Ours(names(list).collect()));
    }
    let (word, rest) = text.split_at(text.find([':', ' ', '\t', ',', ';', '(', '[']).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let named = names(rest.trim_start_matches([':', '(', '[']))
        .map(|name| name.trim_end_matches([':', ';', ')', ']', '.']));
    // What does not look like a rule's name is the reason.
    let is_code =
        |name: &str| name.len() > 1 && name.starts_with(['B', 'G']) && name[1..].parse::<u32>().is_ok();
    match word {
        "nosec" => {
            Some(Directive::Foreign(named.take_while(|name| is_code(name) || name.contains('_')).collect()))
        }
        "nosemgrep" if rest.starts_with(':') => {
            let list = rest[1..].split(',').filter_map(|name| name.split_whitespace().next());
            Some(Directive::Foreign(list.collect()))
        }
        "nosemgrep" => {
            let is_rule = |name: &&str| name.starts_with(char::is_alphabetic) && name.contains(['.', '-']);
            Some(Directive::Foreign(named.take_while(is_rule).collect()))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_directive_for_the_same_kind_of_weakness_covers_a_finding() {
        for (comment, covers) in [
            (" ousast: ignore[sql] an enum", true),
            ("ousast:ignore[xss, our-rule]", true),
            (" ousast: ignore[xss] not sql", false),
            (" ousast: ignore", false),
            (" see ousast: ignore[sql] in the manual", false),
            (" nosec", true),
            (" nosec - the name is ours", true),
            (" #nosec G201 -- checked", true),
            (" nosec: B101, B608", true),
            (" nosec B101", false),
            (" nosec(B101)", false),
            (" nosec assert_used", false),
            (" noqa: S608 # nosec", true),
            (" a table of ours  # nosec", true),
            (" never add #nosec here", false),
            (" nanoseconds", false),
            (" nosecret", false),
            (" nosemgrep", true),
            (" nosemgrep: python.lang.security.formatted-sql-query", true),
            (" nosemgrep: python.lang.security.eval-detected -- no sql here", false),
            ("*\n * nosemgrep\n ", true),
        ] {
            let covered = directives(comment).iter().any(|one| one.covers("our-rule", Family::Sql));
            assert_eq!(covered, covers, "{comment:?}");
        }
    }
}
