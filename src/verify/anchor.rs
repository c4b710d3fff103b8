//! A candidate as the passes see it, and the text by which an alert names it.

use serde::{Deserialize, Serialize};

use crate::facts::Label;
use crate::facts::ir::Value;
use crate::facts::link::{Linker, Site};
use crate::finding::Family;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub family: Family,
    /// The dangerous operation.
    pub sink: Site,
    /// The calls of the wrappers that forward a parameter to it, from the inside out.
    pub calls: Vec<Site>,
    /// The parameter that the outermost function forwards, if its callers are candidates too.
    pub forwards: Option<Site>,
}

/// Sites are written with paths and labels, which outlast a program's numbers.
#[derive(Serialize, Deserialize)]
struct Anchor<'a>(Family, #[serde(borrow)] Vec<(std::borrow::Cow<'a, str>, Label)>, Option<Value>);

impl Candidate {
    /// Where it is reported.
    pub fn site(&self) -> Site {
        self.calls.last().copied().unwrap_or(self.sink)
    }

    pub fn anchor(&self, linker: &mut Linker) -> String {
        let sites = std::iter::once(&self.sink).chain(&self.calls);
        let sites = sites.map(|site| (linker.path(site.function.file).into(), linker.label(*site)));
        serde_json::to_string(&Anchor(self.family, sites.collect(), self.forwards.map(|param| param.value)))
            .expect("it is plain data")
    }

    pub fn from_anchor(anchor: &str, linker: &mut Linker) -> Option<Self> {
        let Anchor(family, sites, forwards) = serde_json::from_str(anchor).ok()?;
        let site = |(path, label): (std::borrow::Cow<str>, _)| {
            linker.file_at(&path).and_then(|file| linker.labelled(file, label))
        };
        let mut calls = sites.into_iter().map(site).collect::<Option<Vec<_>>>()?;
        let forwards = calls.last().zip(forwards).map(|(site, param)| site.with(param));
        Some(Self { family, sink: (!calls.is_empty()).then(|| calls.remove(0))?, calls, forwards })
    }
}
