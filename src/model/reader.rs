//! A model's look-ups, with a ledger of what it has seen, so that no line enters a conversation twice.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Toolbox;
use super::corpus::{Corpus, Search, Text};
use super::trail::Trail;
use crate::error::Result;
use crate::scope::normalise;

/// The most that one read gives.
const MOST_LINES: u32 = 80;
pub const MOST_BYTES: usize = 3200;

/// How many characters of a line are shown.
const WIDTH: usize = 240;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Look {
    Read { path: String, from: u32, to: u32 },
    Search(String),
    References(String),
}

/// One conversation's way into a [`Corpus`].
pub struct Reader<'c> {
    corpus: &'c Corpus<'c>,
    shown: BTreeSet<(String, u32)>,
    pub(super) trail: Trail,
}

impl<'c> Reader<'c> {
    pub fn new(corpus: &'c Corpus<'c>) -> Self {
        Self { corpus, shown: BTreeSet::new(), trail: Trail::default() }
    }

    /// Ranges of lines under their files' names, less the lines that it has shown before.
    pub fn show<'w>(
        &mut self,
        windows: impl Iterator<Item = &'w (String, RangeInclusive<u32>)>,
    ) -> Result<String> {
        let mut listing = String::new();
        let windows = windows.sorted_by_key(|(path, lines)| (path, lines.start(), lines.end())).dedup();
        for (path, windows) in &windows.chunk_by(|(path, _)| path) {
            let Some(text) = self.corpus.text(path)? else { continue };
            let windows = windows.map(|(_, lines)| text.clip(lines)).collect_vec();
            windows.iter().for_each(|lines| self.trail.add_lines(path, text, lines.clone(), false));
            listing += &self.list(path, text, windows.into_iter().flatten());
        }
        Ok(listing)
    }

    fn list(&mut self, path: &str, text: &Text, lines: impl Iterator<Item = u32>) -> String {
        let mut listing = String::new();
        for number in lines.filter(|line| self.shown.insert((path.to_owned(), *line))) {
            let line = text.line(number).unwrap_or_default().trim_end();
            if !line.is_empty() {
                _ = writeln!(listing, "{number}|{}", shorten(line));
            }
        }
        if listing.is_empty() { listing } else { format!("# {path}\n{listing}") }
    }

    fn read(&mut self, path: &str, from: u32, to: u32) -> Result<String> {
        let (text, from) = (self.corpus.text(path)?, from.max(1));
        let Some(text) = text.filter(|text| from <= text.last()) else {
            self.trail.add_absence(path, from);
            return Ok("There is no such file or line among the sources.".to_owned());
        };
        let (wanted, mut room) = (to.clamp(from, text.last()), MOST_BYTES);
        let fits = |line: &u32| {
            room = room.saturating_sub(text.line(*line).unwrap_or_default().len().min(WIDTH));
            room > 0
        };
        let to = (from..=wanted).take(MOST_LINES as usize).take_while(fits).last().unwrap_or(from);
        self.trail.add_lines(path, text, from..=to, true);
        let listing = self.list(path, text, from..=to);
        Ok(match to {
            _ if listing.is_empty() => format!("Lines {from}-{to} are blank or were shown before."),
            _ if to == text.last() => listing + "(the file ends here)",
            _ if to < wanted => listing + "(cut short here)",
            _ => listing,
        })
    }

    fn search(&mut self, search: Search) -> Result<String> {
        let (hits, mut listing) = (self.corpus.search(&search)?, String::new());
        for (path, line) in &hits.places {
            let text = self.corpus.line(path, *line)?.unwrap_or_default();
            let is_new = self.shown.insert((path.clone(), *line));
            _ = writeln!(
                listing,
                "{path}:{line}|{}",
                if is_new { shorten(text) } else { "(shown before)".into() }
            );
        }
        self.trail.add_hits(search, hits.digest);
        Ok(match hits.has_more {
            true => listing + "(there are more)",
            false if listing.is_empty() => "Nothing was found.".to_owned(),
            false => listing,
        })
    }
}

impl Toolbox for Reader<'_> {
    type Look = Look;

    const MANUAL: &'static str = "The look-ups are:\n\
        {\"read\": {\"path\": PATH, \"from\": LINE, \"to\": LINE}}: up to 80 lines of a file\n\
        {\"search\": TEXT}: the lines that hold this text, in any case\n\
        {\"references\": NAME}: where a name is defined and used\n\
        Code comes as NUMBER|LINE. Blank lines, and lines that you were shown before, are left out.";

    fn look(&mut self, look: &Look) -> Result<String> {
        match look {
            Look::Read { path, from, to } => self.read(&normalise(path), *from, *to),
            Look::Search(text) => self.search(Search::for_text(text)),
            Look::References(name) => self.search(Search::for_name(name)),
        }
    }
}

fn shorten(line: &str) -> String {
    line.char_indices().nth(WIDTH).map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
}
