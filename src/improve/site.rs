//! Whether an alert is at a place where a weakness was declared.

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::agreement::Judged;
use crate::case::Site;
use crate::finding::{Family, Place};
use crate::scope::normalise;

/// How many lines from a site a finding may be.
const REACH: u32 = 10;

/// A case's sites, ready for matching. Each goes by its position.
pub struct Targets<'a> {
    pub all: Vec<Target<'a>>,
    by_path: FxHashMap<String, Vec<usize>>,
}

impl<'a> Targets<'a> {
    pub fn new(sites: &'a [Site]) -> Self {
        let all = sites.iter().map(Target::new).collect_vec();
        let by_path =
            all.iter().map(|site| site.path.clone()).zip(0..).into_group_map_with_hasher(FxBuildHasher);
        Self { all, by_path }
    }

    /// Those of the alert's family that it touches.
    pub fn matched(&self, family: Family, judged: &Judged) -> Vec<usize> {
        self.touched(judged).filter(|&site| self.all[site].family == Some(family)).collect()
    }

    /// Those that the alert is at, or that its trace passes through.
    pub fn touched(&self, judged: &Judged) -> impl Iterator<Item = usize> {
        let holding = places(judged).flat_map(|(place, function, reach)| {
            let sites = self.by_path.get(&place.path).into_iter().flatten().copied();
            sites.filter(move |&site| self.all[site].holds(place, function, reach))
        });
        holding.sorted().dedup()
    }
}

pub struct Target<'a> {
    pub site: &'a Site,
    pub path: String,
    pub family: Option<Family>,
}

impl<'a> Target<'a> {
    fn new(site: &'a Site) -> Self {
        Self { site, path: normalise(&site.path.replace('\\', "/")), family: Family::of_cwe(site.cwe) }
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

/// An alert's place and those of its trace, each with its function and how far it reaches.
fn places(judged: &Judged) -> impl Iterator<Item = (&Place, &str, u32)> {
    let trace = judged.answers.evidence().into_iter().flat_map(|answer| &answer.trace);
    let hops = trace.map(|hop| (&hop.place, &*hop.function, 0));
    hops.chain([(&judged.alert.place, &*judged.alert.function, REACH)])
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
