//! Checks each claim again at its source: a call, definition or flow in the facts, and anything else by its excerpt.

use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;

use super::claims::{Evidence, Verdict};
use super::explore::excerpt;
use super::files::read_within;
use super::notes::{Notes, Resource};
use super::{Account, Harness, render};
use crate::error::Result;
use crate::model::mask;
use crate::source::decode;
use crate::text::{Printable, counted, dense, pattern};
use crate::workbench::survey::{Lead, Search, Survey};

/// As in `a.py:12`, `L12-L14` or `line 12`.
static LINES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|:|\bL|\blines? )([0-9]+)(?:\s*[-–]\s*L?([0-9]+))?\b"));

struct Check {
    verdict: Verdict,
    method: String,
    confidence: &'static str,
    /// Where the evidence is, if that is not as it is on record.
    moved: Option<Sighting>,
}

/// Where some evidence is now.
struct Sighting {
    path: String,
    line: usize,
    excerpt: String,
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
        let (mut lines, mut unchanged, mut left) = (Vec::new(), 0, 0);
        for id in self.notes()?.to_verify().into_iter().map(|evidence| evidence.id) {
            proceed()?;
            self.update(|notes| {
                let Some(evidence) = notes.to_verify().into_iter().find(|it| it.id == id) else {
                    return Ok(());
                };
                let known = notes.verification_of(&id);
                if known.is_none() && !notes.charge(Resource::Verifications)? {
                    left += 1;
                    return Ok(());
                }
                let check = check(&evidence, survey, root);
                survey.code.check()?;
                // A person may have checked what cannot be checked here, such as a page on the web.
                let is_theirs = check.verdict == Verdict::Unverifiable && evidence.source.contains("://");
                let stands =
                    known.as_ref().is_some_and(|known| is_theirs || known.verdict == Some(check.verdict));
                if stands && check.moved.is_none() {
                    unchanged += 1;
                } else {
                    lines.push(record(notes, &evidence, &check, known.is_none()));
                }
                Ok(())
            })?;
        }
        lines.extend((unchanged > 0).then(|| format!("As before: {}.", counted(unchanged, "claim"))));
        lines.extend(
            (left > 0)
                .then(|| format!("Stopped: the budget is spent, with {} left.", counted(left, "claim"))),
        );
        lines.extend(lines.is_empty().then(|| "There is no claim to verify.".to_owned()));
        let text = format!("{}\n{}", lines.join("\n"), render::outlook(self, &self.notes()?)?);
        Ok(Account { text, short_of: (left > 0).then(|| Resource::Verifications.to_string()) })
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

fn check(evidence: &Evidence, survey: &Survey, root: &Utf8Path) -> Check {
    let cited = Cited::by(evidence, root);
    match Search::behind(&evidence.claim) {
        Some(search) => derive_again(evidence, &cited, survey.search(&search), root),
        None => read_again(evidence, &cited, root),
    }
}

fn derive_again(evidence: &Evidence, cited: &Cited, leads: Vec<Lead>, root: &Utf8Path) -> Check {
    let is_gone = read(root, cited.path).is_none();
    let leads =
        leads.into_iter().filter(|it| it.claim == evidence.claim && (is_gone || it.place.path == cited.path));
    let sightings = leads.filter_map(|Lead { place, .. }| {
        let line = place.line as usize;
        let excerpt = excerpt(read(root, &place.path)?.lines().nth(line - 1)?);
        Some(Sighting { path: place.path, line, excerpt })
    });
    // In another file, only the same words make it the same thing.
    let is_same = |now: &Sighting| !is_gone || quotation(&now.excerpt) == quotation(&evidence.excerpt);
    match sightings.filter(is_same).min_by_key(|now| cited.distance(now.line)) {
        Some(now) => {
            Check::new(Verdict::Verified, "high", "derived again from the source").at(now, evidence, cited)
        }
        None if is_gone => Check::new(Verdict::Unverifiable, "low", "its source is gone"),
        None => Check::new(Verdict::Refuted, "high", "it is gone from the facts of the source"),
    }
}

fn read_again(evidence: &Evidence, cited: &Cited, root: &Utf8Path) -> Check {
    let quoted = quotation(&evidence.excerpt);
    if quoted.is_empty() {
        return Check::new(Verdict::Unverifiable, "low", "it has no excerpt");
    }
    let Some(text) = read(root, cited.path) else {
        return Check::new(Verdict::Unverifiable, "low", "its source is gone, or is no file of the project");
    };
    let Some(line) = lines_with(&text, &quoted).into_iter().min_by_key(|line| cited.distance(*line)) else {
        return Check::new(Verdict::Refuted, "medium", "its excerpt is gone from the source");
    };
    let now = Sighting { path: cited.path.to_owned(), line, excerpt: evidence.excerpt.clone() };
    Check::new(Verdict::Verified, "medium", "excerpt read again at the source").at(now, evidence, cited)
}

/// A source as excerpts are taken from it.
fn read(root: &Utf8Path, path: &str) -> Option<String> {
    Some(mask(&decode(&read_within(root, &root.join(path)).ok()??)))
}

/// Writes a check down, and gives a line for the user.
fn record(notes: &mut Notes, evidence: &Evidence, check: &Check, is_first: bool) -> String {
    let (Evidence { id, claim, .. }, Check { verdict, method, confidence, .. }) = (evidence, check);
    notes.set_verdict(evidence, *verdict, method, confidence);
    if let Some(Sighting { path, line, excerpt }) = &check.moved {
        let locator = &format!("{path}:{line}");
        for (name, value) in [("Source", path), ("Locator", locator), ("Excerpt", excerpt)] {
            notes.evidence.set_field(evidence.lines.clone(), name, value);
        }
    }
    if check.moved.is_some() || check.verdict != Verdict::Verified {
        notes.observe(&format!("{id} is {verdict}: {method}."));
    }
    let action = if is_first { Resource::Verifications.action() } else { "recheck" };
    notes.log(action, &format!("{id}: {verdict}"), is_first.into(), true);
    Printable(&format!("{id} {verdict}: {claim} ({method})")).to_string()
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
fn lines_with(text: &str, quoted: &str) -> Vec<usize> {
    let lines = text.lines().map(comparable).collect_vec();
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
