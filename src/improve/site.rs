//! Whether an alert is at a place where a weakness was declared.

use crate::agreement::Judged;
use crate::case::Site;
use crate::finding::{Family, Place};
use crate::scope::normalise;

/// How many lines from a site a finding may be.
const REACH: u32 = 10;

/// A declared site, ready for matching.
pub struct Target<'a> {
    site: &'a Site,
    pub path: String,
    pub family: Option<Family>,
}

impl<'a> Target<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, path: normalise(&site.path.replace('\\', "/")), family: Family::of_cwe(site.cwe) }
    }

    pub fn matches(&self, family: Family, judged: &Judged) -> bool {
        self.family == Some(family) && self.touches(judged)
    }

    /// Whether the alert is at the site or its trace passes through it, whatever its family.
    pub fn touches(&self, judged: &Judged) -> bool {
        let mut trace = judged.answers.evidence().into_iter().flat_map(|answer| &answer.trace);
        self.holds(&judged.alert.place, &judged.alert.function, REACH)
            || trace.any(|hop| self.holds(&hop.place, &hop.function, 0))
    }

    fn holds(&self, place: &Place, function: &str, reach: u32) -> bool {
        let Site { line, end_line, function: declared, .. } = self.site;
        let is_near = |first: u32| {
            let last = end_line.unwrap_or(first).max(first);
            first.saturating_sub(reach) <= place.end_line.max(place.line)
                && place.line <= last.saturating_add(reach)
        };
        place.path == self.path
            && (line.is_some_and(is_near)
                || declared.as_ref().is_some_and(|declared| is_inside(function, declared))
                || (line.is_none() && declared.is_none()))
    }
}

/// Whether a qualified function is the declared one, or is nested in it.
fn is_inside(function: &str, declared: &str) -> bool {
    fn parts(name: &str) -> Vec<&str> {
        name.split(['.', ':', '#', '\\']).filter(|part| !part.is_empty()).collect()
    }
    let (function, declared) = (parts(function), parts(declared));
    let Some(name) = declared.last() else { return false };
    (1..=function.len()).any(|length| {
        let (outer, inner) = function.split_at(length);
        // A capital with a named function below it is a class, which a constructor's name would match whole.
        let is_class =
            name.starts_with(char::is_uppercase) && inner.first().is_some_and(|next| !next.starts_with('<'));
        !is_class && (outer.ends_with(&declared) || declared.ends_with(outer))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_reaches_ten_lines_either_side_of_its_range_in_its_own_file() {
        let site =
            Site { path: "./a.py".into(), line: Some(20), end_line: Some(24), function: None, cwe: 89 };
        let holds = |path: &str, line| {
            Target::new(&site).holds(&Place { path: path.into(), line, ..Place::default() }, "f", REACH)
        };
        assert_eq!([9, 10, 34, 35].map(|line| holds("a.py", line)), [false, true, true, false]);
        assert!(!holds("b/a.py", 20));
    }

    #[test]
    fn a_declared_function_holds_its_closures_and_a_constructor_not_its_class() {
        for (function, declared, expected) in [
            ("Orders.search", "search", true),
            ("Orders.search", "Orders::search", true),
            ("search", "shop.search", true),
            ("Orders.search.helper", "search", true),
            ("Service.Update.<lambda>", "Update", true),
            ("Orders.research", "search", false),
            ("Users.search", "Orders.search", false),
            ("Orders.search", "Orders", false),
        ] {
            assert_eq!(is_inside(function, declared), expected, "{function} in {declared}");
        }
    }
}
