//! Checks each claim again at its source: a call, definition or flow in the facts, and anything else by its excerpt.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::claims::{Check, Evidence, Sighting, Verdict};
use super::explore::excerpt;
use super::files::read_within;
use super::notes::{Notes, Resource};
use super::{Account, Harness, render};
use crate::error::Result;
use crate::finding::Place;
use crate::model::mask_file;
use crate::text::{Printable, counted, dense, pattern};
use crate::workbench::survey::{Search, Survey};

/// As in `a.py:12`, `L12-L14` or `line 12`.
static LINES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|:|\bL|\blines? )([0-9]+)(?:\s*[-–]\s*L?([0-9]+))?\b"));

/// Checks claims. Many share a search or a source, and each is had once.
struct Checker<'a> {
    survey: &'a Survey<'a>,
    root: &'a Utf8Path,
    /// For each search, the places of its leads by their claims.
    searches: FxHashMap<String, HashMap<String, Vec<Place>>>,
    sources: FxHashMap<String, Option<Rc<[String]>>>,
}

/// A check whose outcome is not on record yet.
struct News {
    evidence: Evidence,
    check: Check,
    is_first: bool,
}

/// Where some evidence is said to be.
struct Cited<'e> {
    path: &'e str,
    /// The first and the last.
    lines: Option<(usize, usize)>,
}

impl Harness {
    /// A claim costs one verification the first time. Looking again is free, so that no verdict stays out of date
    /// for want of budget. Sources are relative to `root`.
    pub fn verify(
        &self,
        survey: &Survey,
        root: &Utf8Path,
        proceed: &dyn Fn() -> Result<()>,
    ) -> Result<Account> {
        let mut checker = Checker { survey, root, searches: <_>::default(), sources: <_>::default() };
        self.update(|notes| {
            let (known, mut news, mut unchanged, mut left) = (notes.verifications(), Vec::new(), 0, 0);
            for evidence in notes.to_verify() {
                proceed()?;
                let known = known.get(&evidence.id);
                if known.is_none() && !notes.charge(Resource::Verifications)? {
                    left += 1;
                    continue;
                }
                let check = checker.check(&evidence);
                // A person may have checked what cannot be checked here, such as a page on the web.
                let is_theirs = check.verdict == Verdict::Unverifiable && evidence.source.contains("://");
                if check.moved.is_none()
                    && known.is_some_and(|it| is_theirs || it.verdict == Some(check.verdict))
                {
                    unchanged += 1;
                } else {
                    news.push(News { evidence, check, is_first: known.is_none() });
                }
            }
            survey.code.check()?;
            record(notes, &news);

            let mut lines = news.iter().map(News::to_string).collect_vec();
            if unchanged > 0 {
                lines.push(format!("As before: {}.", counted(unchanged, "claim")));
            }
            if left > 0 {
                lines.push(format!("Stopped: the budget is spent, with {} left.", counted(left, "claim")));
            } else if lines.is_empty() {
                lines.push("There is no claim to verify.".to_owned());
            }
            let text = format!("{}\n{}", lines.join("\n"), render::outlook(self, notes)?);
            Ok(Account { text, short_of: (left > 0).then(|| Resource::Verifications.to_string()) })
        })
    }
}

impl<'e> Cited<'e> {
    fn by(Evidence { source, locator, .. }: &'e Evidence, root: &Utf8Path) -> Self {
        // People write the line after the source, too.
        let end = source.find(['#', ':']).filter(|_| !root.join(source).exists());
        let (path, after) = source.split_at(end.unwrap_or(source.len()));
        let written = LINES.captures_iter(locator).last().or_else(|| LINES.captures(after));
        let number = |group| written.as_ref()?.get(group)?.as_str().parse().ok();
        Self { path, lines: number(1).map(|first| (first, number(2).unwrap_or(first))) }
    }

    fn distance(&self, line: usize) -> usize {
        self.lines.map_or(0, |(first, last)| first.saturating_sub(line) + line.saturating_sub(last))
    }
}

impl Check {
    fn new(verdict: Verdict, confidence: &'static str, method: &str) -> Self {
        Self { verdict, method: method.into(), confidence, moved: None }
    }

    /// Says how the evidence has moved, if it has.
    fn at(self, now: Sighting, evidence: &Evidence, cited: &Cited) -> Self {
        let change = match now.path == cited.path && cited.distance(now.line) == 0 {
            true if quotation(&now.excerpt) == quotation(&evidence.excerpt) => return self,
            true => "reworded at".to_owned(),
            false => format!("moved from {} to", evidence.locator),
        };
        let method = format!("{}; {change} {}:{}", self.method, now.path, now.line);
        Self { method, moved: Some(now), ..self }
    }
}

impl Checker<'_> {
    fn check(&mut self, evidence: &Evidence) -> Check {
        let cited = Cited::by(evidence, self.root);
        match Search::behind(&evidence.claim) {
            Some(search) => self.derive_again(evidence, &cited, &search),
            None => self.read_again(evidence, &cited),
        }
    }

    fn derive_again(&mut self, evidence: &Evidence, cited: &Cited, search: &Search) -> Check {
        let leads = self.searches.entry(search.to_string()).or_insert_with(|| {
            self.survey.search(search).into_iter().map(|lead| (lead.claim, lead.place)).into_group_map()
        });
        let places = leads.get(&evidence.claim).cloned().unwrap_or_default();
        let is_gone = self.source(cited.path).is_none();
        let sighting = |Place { path, line, .. }| {
            let line = line as usize;
            Some(Sighting { excerpt: excerpt(self.source(&path)?.get(line - 1)?), path, line })
        };
        let sightings = places.into_iter().filter(|it| is_gone || it.path == cited.path).filter_map(sighting);
        // In another file, only the same words make it the same thing.
        let is_same = |now: &Sighting| !is_gone || quotation(&now.excerpt) == quotation(&evidence.excerpt);
        match sightings.filter(is_same).min_by_key(|now| cited.distance(now.line)) {
            Some(now) => Check::new(Verdict::Verified, "high", "derived again from the source")
                .at(now, evidence, cited),
            None if is_gone => Check::new(Verdict::Unverifiable, "low", "its source is gone"),
            None => Check::new(Verdict::Refuted, "high", "it is gone from the facts of the source"),
        }
    }

    fn read_again(&mut self, evidence: &Evidence, cited: &Cited) -> Check {
        let quoted = quotation(&evidence.excerpt);
        if quoted.is_empty() {
            return Check::new(Verdict::Unverifiable, "low", "it has no excerpt");
        }
        let Some(source) = self.source(cited.path) else {
            return Check::new(
                Verdict::Unverifiable,
                "low",
                "its source is gone, or is no file of the project",
            );
        };
        let Some(line) = lines_with(&source, &quoted).into_iter().min_by_key(|line| cited.distance(*line))
        else {
            return Check::new(Verdict::Refuted, "medium", "its excerpt is gone from the source");
        };
        let now = Sighting { path: cited.path.to_owned(), line, excerpt: evidence.excerpt.clone() };
        Check::new(Verdict::Verified, "medium", "excerpt read again at the source").at(now, evidence, cited)
    }

    /// A file's lines, as excerpts are taken from them.
    fn source(&mut self, path: &str) -> Option<Rc<[String]>> {
        let read = || {
            let bytes = read_within(self.root, &self.root.join(path)).ok()??;
            Some(mask_file(path, &bytes).lines().map(str::to_owned).collect())
        };
        self.sources.entry(path.to_owned()).or_insert_with(read).clone()
    }
}

fn record(notes: &mut Notes, news: &[News]) {
    notes.set_verdicts(news.iter().map(|it| (&it.evidence, &it.check)));
    for News { evidence, check, .. } in news {
        let Some(Sighting { path, line, excerpt }) = &check.moved else { continue };
        let locator = &format!("{path}:{line}");
        for (name, value) in [("Source", path), ("Locator", locator), ("Excerpt", excerpt)] {
            notes.evidence.set_field(evidence.lines.clone(), name, value);
        }
    }
    let notable = news.iter().filter(|it| it.check.moved.is_some() || it.check.verdict != Verdict::Verified);
    notes.observe(
        notable.map(|it| format!("{} is {}: {}.", it.evidence.id, it.check.verdict, it.check.method)),
    );
    notes.log_all(news.iter().map(|News { evidence, check, is_first }| {
        let action = if *is_first { Resource::Verifications.action() } else { "recheck" };
        (action, format!("{}: {}", evidence.id, check.verdict), u8::from(*is_first), true)
    }));
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { evidence: Evidence { id, claim, .. }, check: Check { verdict, method, .. }, .. } = self;
        Printable(&format!("{id} {verdict}: {claim} ({method})")).fmt(f)
    }
}

/// Spacing is not compared, and neither are the characters that cannot be written down.
fn comparable(text: &str) -> String {
    dense(&Printable(text).to_string())
}

/// What an excerpt quotes, ready to be compared.
fn quotation(excerpt: &str) -> String {
    let mut text = excerpt.trim();
    while let Some(inner) = [('`', '`'), ('"', '"'), ('“', '”')]
        .iter()
        .find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
    {
        text = inner;
    }
    comparable(text.trim_end_matches('…').trim_end_matches("..."))
}

/// The lines on which a quotation begins. It may run on over several.
fn lines_with(source: &[String], quoted: &str) -> Vec<usize> {
    let lines = source.iter().map(|line| comparable(line)).collect_vec();
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let ends = ends.collect_vec();
    lines
        .concat()
        .match_indices(quoted)
        .map(|(start, _)| ends.partition_point(|end| *end <= start) + 1)
        .collect()
}
