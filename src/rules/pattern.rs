//! Patterns over resolved API names, and a table that finds those which match a name.

use std::str::FromStr;

use smallvec::SmallVec;
use ustr::{Ustr, UstrMap, ustr};

/// Dotted names. `{a,b}` is either, `*` is any text within a name, and `**` is any run of names.
/// A leading `~` is `**`, which YAML would read as an alias.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<Segment>);

#[derive(Clone, Debug)]
enum Segment {
    Many,
    OneOf(SmallVec<[Ustr; 2]>),
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let segment = |part: &str| {
            match part {
            "~" | "**" => Ok(Segment::Many),
            _ => alternatives(part).map(Segment::OneOf).ok_or_else(|| {
                format!("`{text}` is not an API name: `{part}` must be a name, with at most one `*`, and no dot in braces")
            }),
        }
        };
        let segments = text.trim().split('.').map(segment).collect::<Result<Vec<_>, _>>()?;
        match segments.last() {
            Some(Segment::OneOf(_)) => Ok(Self(segments)),
            _ => Err(format!("`{text}` must end in a name; `.*` is any one")),
        }
    }
}

fn alternatives(part: &str) -> Option<SmallVec<[Ustr; 2]>> {
    let Some((before, rest)) = part.split_once('{') else {
        let is_name =
            !part.is_empty() && !part.contains(['}', ',', '(', ')', ' ']) && part.matches('*').count() < 2;
        return is_name.then(|| SmallVec::from_slice(&[ustr(part)]));
    };
    let (choices, after) = rest.split_once('}')?;
    let expanded = choices.split(',').map(|choice| alternatives(&[before, choice.trim(), after].concat()));
    Some(expanded.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

fn name_matches(glob: &str, name: &str) -> bool {
    match glob.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => glob == name,
    }
}

fn segments_match(segments: &[Segment], names: &[&str]) -> bool {
    match (segments.split_last(), names.split_last()) {
        (None, last) => last.is_none(),
        (Some((Segment::Many, earlier)), _) => {
            (0..=names.len()).any(|end| segments_match(earlier, &names[..end]))
        }
        (Some((Segment::OneOf(globs), earlier)), Some((name, before))) => {
            globs.iter().any(|glob| name_matches(glob, name)) && segments_match(earlier, before)
        }
        (Some(_), None) => false,
    }
}

impl Pattern {
    pub fn matches(&self, api: &str) -> bool {
        segments_match(&self.0, &api.split('.').collect::<SmallVec<[_; 12]>>())
    }

    pub fn may_end_in(&self, name: &str) -> bool {
        self.names_from_end(0).iter().any(|glob| name_matches(glob, name))
    }

    /// Whether it is like `~.name`.
    pub fn takes_any_owner(&self) -> bool {
        matches!(self.0[..], [Segment::Many, _])
    }

    /// Of two patterns that match, the one that spells out more of the name wins.
    pub fn specificity(&self) -> usize {
        let weight = |segment: &Segment| match segment {
            Segment::Many => 0,
            Segment::OneOf(globs) if globs.iter().all(|glob| glob.contains('*')) => 1,
            Segment::OneOf(_) => 3,
        };
        self.0.iter().map(weight).sum::<usize>() + usize::from(matches!(self.0[0], Segment::OneOf(_)))
    }

    /// The choices for its last name, or for the one so many before that.
    pub fn names_from_end(&self, back: usize) -> &[Ustr] {
        match self.0.iter().nth_back(back) {
            Some(Segment::OneOf(globs)) => globs,
            _ => &[],
        }
    }
}

/// Patterns with a value each, indexed by their last names.
pub struct Table<T> {
    pub entries: Vec<(Pattern, T)>,
    by_last_name: UstrMap<Vec<usize>>,
    by_last_glob: Vec<(Ustr, usize)>,
}

impl<T> Table<T> {
    pub fn new(entries: Vec<(Pattern, T)>) -> Self {
        let (mut by_last_name, mut by_last_glob) = (UstrMap::<Vec<_>>::default(), Vec::new());
        for (index, (pattern, _)) in entries.iter().enumerate() {
            for name in pattern.names_from_end(0) {
                match name.contains('*') {
                    true => by_last_glob.push((*name, index)),
                    false => by_last_name.entry(*name).or_default().push(index),
                }
            }
        }
        Self { entries, by_last_name, by_last_glob }
    }

    /// The entries whose last name is exactly `name`.
    pub fn spelling_out(&self, name: Ustr) -> impl Iterator<Item = usize> {
        self.by_last_name.get(&name).into_iter().flatten().copied()
    }

    /// The entries that can match something whose last name is `name`.
    pub fn ending_in(&self, name: Ustr) -> impl Iterator<Item = usize> {
        let globbed = self.by_last_glob.iter().filter(move |(glob, _)| name_matches(glob, &name));
        self.spelling_out(name).chain(globbed.map(|(_, index)| *index))
    }

    pub fn matching(&self, api: &str) -> impl Iterator<Item = usize> {
        let last = ustr(api.rsplit('.').next().unwrap_or(api));
        self.ending_in(last).filter(move |index| self.entries[*index].0.matches(api))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_only() {
        for (pattern, api, expected) in [
            ("os.system", "os.system", true),
            ("os.system", "my.os.system", false),
            ("os.exec{l,v}{,p}", "os.execvp", true),
            ("os.exec*", "os.exec.more", false),
            ("~.execute", "?.cursor.execute", true),
            ("~.execute", "db.execute_all", false),
            ("pg.**.query", "pg.query", true),
            ("pg.**.query", "pg.Pool.connect.query", true),
        ] {
            assert_eq!(pattern.parse::<Pattern>().unwrap().matches(api), expected, "{pattern} on {api}");
        }
    }
}
