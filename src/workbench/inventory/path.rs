//! A route's path, apart from how its framework spells parameters.

use std::sync::LazyLock;

use regex::Regex;

use super::values::UNKNOWN;
use crate::text::pattern;

const PARAMETER: &str = "{}";
const REST: &str = "{*}";

/// Spellings, and what each stands for, in the order in which they are replaced.
static SPELLINGS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    let optional = r"\([/.]:[^()]*\)|^/?\^|\?$|\$$|\\|\?\w+=.*";
    let rest =
        r"<path:\w+>|\{\w+(?::path|:\.[*+]|\.\.\.)\}|\{?\*+\w*\}?$|\[+\.\.\.\w+\]+|\((?:\?P<\w+>)?\.[*+]\)";
    let parameter = r"(?::\w+)?\((?:[^()]|\([^()]*\))*\)|<[^>]*>|\{\w(?:[^{}]|\{[^{}]*\})*\}|:\w+\??|\[\w+\]";
    [(optional, ""), (rest, REST), (parameter, PARAMETER)]
        .map(|(spelling, meaning)| (pattern(spelling), meaning))
});

/// A path's segments. `/orders/<int:order_id>`, `/orders/:id` and `/orders/{id}/` have one shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape(Vec<String>);

impl Shape {
    pub fn of(path: &str) -> Self {
        let replace =
            |path: String, (spelling, meaning): &(Regex, &str)| spelling.replace_all(&path, *meaning).into();
        let plain = SPELLINGS.iter().fold(path.to_owned(), replace);
        Self(plain.split('/').filter(|segment| !segment.is_empty()).map(str::to_owned).collect())
    }

    /// Whether this route is the one that `named` declares. A prefix that is out of sight may be an API's own.
    pub fn is(&self, named: &Self) -> bool {
        let is_usual = |segment: &str| {
            segment == "api" || segment.strip_prefix('v').is_some_and(|version| version.parse::<u8>().is_ok())
        };
        self.is_telling(named) && matches(&self.0, &named.0, &is_usual, false)
    }

    /// Whether a request for `named` may be meant for this route.
    pub fn may_serve(&self, named: &Self) -> bool {
        self.is_telling(named) && matches(&self.0, &named.0, &|_| true, true)
    }

    /// A route with no word of its own, such as a catch-all, says nothing about a path that has one.
    fn is_telling(&self, named: &Self) -> bool {
        self.words().next().is_some() || named.words().next().is_none()
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|segment| !segment.contains(['{', '…']))
    }

    /// What is left to compare when two paths may be spellings of one.
    pub fn spelling(&self) -> String {
        itertools::join(self.0.iter().filter(|segment| !segment.contains(UNKNOWN)), "/")
    }
}

fn matches(own: &[String], named: &[String], may_hide: &dyn Fn(&str) -> bool, takes_values: bool) -> bool {
    match (own.split_first(), named.split_first()) {
        (Some((unknown, rest)), _) if unknown.contains(UNKNOWN) => {
            let hidden = named.iter().take(4).take_while(|segment| may_hide(segment)).count();
            (0..=hidden).any(|skipped| matches(rest, &named[skipped..], may_hide, takes_values))
        }
        (Some((rest, [])), Some(_)) if rest == REST && takes_values => true,
        (Some((segment, own)), Some((other, named))) => {
            let is_value = takes_values && other.contains(|letter: char| letter.is_ascii_digit());
            let is_filled = segment.starts_with('{') && (is_value || segment == REST && other == PARAMETER);
            (segment == other || is_filled) && matches(own, named, may_hide, takes_values)
        }
        (own, named) => own.is_none() && named.is_none(),
    }
}
