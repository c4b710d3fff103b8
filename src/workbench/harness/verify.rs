//! Checks each claim again at its source: a call, definition or flow in the facts, and anything else by its excerpt.

use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;

use super::explore::excerpt;
use super::notes::{Evidence, Notes, Resource, VERDICTS, Verdict, next, plain, today};
use super::{Account, Harness, read_within, render};
use crate::error::Result;
use crate::model::mask;
use crate::text::{Printable, counted, pattern};
use crate::workbench::codebase::decode;
use crate::workbench::survey::{Search, Survey};

/// As in `a.py:12`, `L12-L14` or `line 12`.
static LINES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|:|\bL|\blines? )([0-9]+)(?:\s*[-–]\s*L?([0-9]+))?\b"));

struct Check {
    verdict: Verdict,
    method: String,
    confidence: &'static str,
    /// The path, line and excerpt, if they are no longer those on record.
    moved: Option<(String, usize, String)>,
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
                let known = notes.verdict_row(&id);
                if known.is_none() && !notes.charge(Resource::Verifications)? {
                    left += 1;
                    return Ok(());
                }
                let check = check(&evidence, survey, root);
                survey.code.check()?;
                // A person may have checked what cannot be checked here, such as a page on the web.
                let is_theirs = check.verdict == Verdict::Unverifiable && evidence.source.contains("://");
                let stands = |cells: &[String; 7]| is_theirs || plain(&cells[3]).parse() == Ok(check.verdict);
                if check.moved.is_none() && known.as_ref().is_some_and(|row| stands(&row.cells)) {
                    unchanged += 1;
                } else {
                    lines.push(record(notes, &evidence, &check, known.map(|row| row.line)));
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

fn check(evidence: &Evidence, survey: &Survey, root: &Utf8Path) -> Check {
    let plainly =
        |verdict, confidence, method: &str| Check { verdict, method: method.into(), confidence, moved: None };
    let read = |path: &str| Some(mask(&decode(&read_within(root, &root.join(path)).ok()??)));
    // People write the line after the source, too.
    let source = evidence.source.split(['#', ':']).next().filter(|_| !root.join(&evidence.source).exists());
    let source = source.unwrap_or(&evidence.source);
    let lines = LINES
        .captures_iter(&evidence.locator)
        .last()
        .or_else(|| LINES.captures(&evidence.source[source.len()..]));
    let number = |group| lines.as_ref()?.get(group)?.as_str().parse::<usize>().ok();
    let distance = |line: usize| {
        number(1)
            .map_or(0, |first| first.saturating_sub(line) + line.saturating_sub(number(2).unwrap_or(first)))
    };
    let (text, quoted) = (read(source), dense(unquoted(&evidence.excerpt)));

    let (path, line, now, method, confidence) = if let Some(search) = Search::behind(&evidence.claim) {
        let leads = survey.search(&search).into_iter().filter(|lead| lead.claim == evidence.claim);
        let leads = leads.filter(|lead| lead.place.path == source || text.is_none()).filter_map(|lead| {
            let line = lead.place.line as usize;
            Some((excerpt(read(&lead.place.path)?.lines().nth(line - 1)?), lead.place.path, line))
        });
        // In another file, only the same words make it the same thing.
        let leads = leads.filter(|(now, path, _)| path == source || dense(unquoted(now)) == quoted);
        match (leads.min_by_key(|lead| distance(lead.2)), &text) {
            (Some((now, path, line)), _) => (path, line, now, "derived again from the source", "high"),
            (None, Some(_)) => {
                return plainly(Verdict::Refuted, "high", "it is gone from the facts of the source");
            }
            (None, None) => return plainly(Verdict::Unverifiable, "low", "its source is gone"),
        }
    } else {
        let Some(text) = text.filter(|_| !quoted.is_empty()) else {
            let cause = if quoted.is_empty() {
                "it has no excerpt"
            } else {
                "its source is gone, or is no file of the project"
            };
            return plainly(Verdict::Unverifiable, "low", cause);
        };
        let Some(line) = lines_with(&text, &quoted).into_iter().min_by_key(|line| distance(*line)) else {
            return plainly(Verdict::Refuted, "medium", "its excerpt is gone from the source");
        };
        (source.to_owned(), line, evidence.excerpt.clone(), "excerpt read again at the source", "medium")
    };
    if path == source && distance(line) == 0 && dense(unquoted(&now)) == quoted {
        return plainly(Verdict::Verified, confidence, method);
    }
    let change = if path == source && distance(line) == 0 {
        "reworded at".into()
    } else {
        format!("moved from {} to", evidence.locator)
    };
    let method = format!("{method}; {change} {path}:{line}");
    Check { verdict: Verdict::Verified, method, confidence, moved: Some((path, line, now)) }
}

/// Writes a verdict down, over the one on `known` if there is one, and gives a line for the user.
fn record(notes: &mut Notes, evidence: &Evidence, check: &Check, known: Option<usize>) -> String {
    let (Evidence { id, claim, .. }, Check { method, confidence, .. }) = (evidence, check);
    let (verdict, date) = (check.verdict.to_string(), today());
    let number = format!("V{:03}", next(notes.verification.rows(VERDICTS).iter().map(|row| &*row.cells[0])));
    let cells = [&number, claim, method, &verdict, *confidence, id, &date];
    match known {
        Some(line) => {
            (2..cells.len()).for_each(|it| notes.verification.set(VERDICTS, line, VERDICTS[it], cells[it]))
        }
        None => notes.verification.push(VERDICTS, cells),
    }
    if let Some((path, line, excerpt)) = &check.moved {
        for (name, value) in [("Source", path), ("Locator", &format!("{path}:{line}")), ("Excerpt", excerpt)]
        {
            notes.evidence.set_field(evidence.lines.clone(), name, value);
        }
    }
    if check.moved.is_some() || check.verdict != Verdict::Verified {
        notes.observe(&format!("{id} is {verdict}: {method}."));
    }
    let action = if known.is_some() { "recheck" } else { Resource::Verifications.action() };
    notes.log(action, &format!("{id}: {verdict}"), known.is_none().into(), true);
    Printable(&format!("{id} {verdict}: {claim} ({method})")).to_string()
}

/// Spacing is not compared, and neither are the characters that cannot be written down.
fn dense(text: &str) -> String {
    Printable(text).to_string().split_whitespace().collect()
}

fn unquoted(excerpt: &str) -> &str {
    let mut text = excerpt.trim();
    while let Some(inner) = [('`', '`'), ('"', '"'), ('“', '”')]
        .iter()
        .find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
    {
        text = inner;
    }
    text.trim_end_matches('…').trim_end_matches("...")
}

/// The lines on which a quotation begins. It may run on over several.
fn lines_with(text: &str, quoted: &str) -> Vec<usize> {
    let lines = text.lines().map(dense).collect_vec();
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
