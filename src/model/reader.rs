//! A model's read-only view of some files, with a ledger of what it has seen, so that no line is sent twice.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Toolbox, mask};
use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::facts::MAX_SIZE;
use crate::facts::outline::Outline;
use crate::scope::normalise;
use crate::source::{self, File, ReadError, Tree};

/// The most that one look-up gives.
const MOST_LINES: u32 = 80;
const MOST_BYTES: usize = 3200;
const MOST_HITS: usize = 16;

/// How many characters of a line are shown.
const WIDTH: usize = 240;

/// All that a model can reach: these files of one tree, with their secrets masked.
pub struct Corpus<'a> {
    tree: &'a Tree,
    /// Sorted by path.
    files: Vec<(File, OnceLock<Result<Text>>)>,
    /// Sorted by path and line.
    functions: &'a [Outline],
    searches: DashMap<Search, Arc<Hits>>,
}

/// A file, masked.
pub(super) struct Text {
    whole: String,
    /// Where each line starts, and then the end.
    starts: Vec<usize>,
}

impl Text {
    fn new(bytes: &[u8]) -> Self {
        let whole = mask(&encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n"));
        let ends = whole.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self { starts: [0].into_iter().chain(ends).collect(), whole }
    }

    pub fn last(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// Nothing unless the file has them all.
    pub fn lines(&self, lines: RangeInclusive<u32>) -> Option<&str> {
        let start = self.starts.get((*lines.start() as usize).checked_sub(1)?)?;
        Some(self.whole.get(*start..*self.starts.get(*lines.end() as usize)?)?.trim_end_matches('\n'))
    }

    pub fn line(&self, line: u32) -> Option<&str> {
        self.lines(line..=line)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Search {
    text: String,
    is_name: bool,
}

pub(super) struct Hits {
    /// The first few, as paths and lines.
    places: Vec<(String, u32)>,
    has_more: bool,
    /// Of what they say, wherever in their files they now are.
    pub digest: Digest,
}

impl<'a> Corpus<'a> {
    /// `functions` may be empty. They put a name's definitions before its other references.
    pub fn new(tree: &'a Tree, files: impl IntoIterator<Item = File>, functions: &'a [Outline]) -> Self {
        let files = files.into_iter().sorted_by(|one, other| one.path.cmp(&other.path)).dedup();
        let files = files.map(|file| (file, OnceLock::new())).collect();
        Self { tree, files, functions, searches: DashMap::new() }
    }

    pub(super) fn text(&self, path: &str) -> Result<Option<&Text>> {
        let Ok(index) = self.files.binary_search_by(|(file, _)| file.path.as_str().cmp(path)) else {
            return Ok(None);
        };
        let (file, text) = &self.files[index];
        let read = || match self.tree.read(file, MAX_SIZE as u64) {
            Err(ReadError::TooLarge) => Ok(Text::new(b"")),
            Err(ReadError::Changed) => Err(source::Error::Changed(file.path.clone()).into()),
            bytes => Ok(Text::new(&bytes.or_failed(|| format!("cannot read {path}"))?)),
        };
        text.get_or_init(read).as_ref().map(Some).map_err(Clone::clone)
    }

    pub(super) fn functions_in(&self, path: &str) -> &'a [Outline] {
        let rest = &self.functions[self.functions.partition_point(|function| *function.path < *path)..];
        &rest[..rest.partition_point(|function| function.path == path)]
    }

    /// The innermost function at a line.
    pub(super) fn function_at(&self, path: &str, line: u32) -> Option<&'a Outline> {
        let around = self.functions_in(path).iter().filter(|it| (it.line..=it.end_line).contains(&line));
        around.min_by_key(|function| function.end_line - function.line)
    }

    /// Whether the cited line exists, and holds the quotation. Spacing is not compared.
    pub fn confirms(&self, citation: &Citation) -> Result<bool> {
        let dense = |text: &str| text.split_whitespace().collect::<String>();
        let line = self.text(&normalise(&citation.path))?.and_then(|text| text.line(citation.line));
        let (line, quote) = (dense(line.unwrap_or_default()), dense(citation.quote.trim_end_matches('…')));
        // A bracket or a letter would be found nearly anywhere.
        Ok(!quote.is_empty() && quote.len() >= line.len().min(4) && line.contains(&quote))
    }

    pub(super) fn search(&self, search: &Search) -> Result<Arc<Hits>> {
        if let Some(hits) = self.searches.get(search) {
            return Ok(hits.clone());
        }
        let pattern = search.pattern();
        let in_file = |(file, _): &(File, _)| {
            let text = self.text(&file.path)?.expect("it is one of the files");
            let starts = pattern.iter().flat_map(|pattern| pattern.find_iter(&text.whole));
            let lines = starts.map(|hit| text.starts.partition_point(|start| *start <= hit.start()) as u32);
            let is_definition = |line: u32| {
                let function = self.function_at(&file.path, line).filter(|function| function.line == line);
                function.is_some_and(|function| function.name.rsplit('.').next() == Some(&search.text))
            };
            let hit = |line| (!is_definition(line), file.path.clone(), line, text.line(line));
            Ok(lines.dedup().take(MOST_HITS + 1).map(hit).collect_vec())
        };
        let all: Vec<_> = self.files.par_iter().map(in_file).collect::<Result<_>>()?;
        let mut all = all.into_iter().flatten().k_smallest(MOST_HITS + 1).collect_vec();
        let has_more = all.len() > MOST_HITS;
        all.truncate(MOST_HITS);
        let digest = Digest::of(&(has_more, all.iter().map(|hit| (&hit.1, hit.3)).collect_vec()));
        let hits = Hits { places: all.into_iter().map(|hit| (hit.1, hit.2)).collect(), has_more, digest };
        Ok(self.searches.entry(search.clone()).or_insert(hits.into()).clone())
    }
}

impl Search {
    /// Nothing for a text that no line can hold.
    pub fn pattern(&self) -> Option<Regex> {
        let text = Some(regex::escape(&self.text)).filter(|text| !text.is_empty() && !text.contains('\n'))?;
        let pattern = match self.is_name {
            true => format!(r"(?-u:\b{{start-half}}){text}(?-u:\b{{end-half}})"),
            false => format!("(?i){text}"),
        };
        Regex::new(&pattern).ok()
    }

    /// For `Orders.search` or `Orders::search`, the references to `search`.
    pub fn for_name(name: &str) -> Self {
        let name = name.trim().trim_end_matches("()").rsplit(['.', ':', '>', '#']).next().unwrap_or_default();
        Self { text: name.to_owned(), is_name: true }
    }
}

/// A line that an answer rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub path: String,
    pub line: u32,
    /// Some or all of the line.
    pub quote: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Look {
    Read { path: String, from: u32, to: u32 },
    Search(String),
    References(String),
}

/// Something that a model was told.
pub enum Seen {
    /// With whether it was asked for, so that it also told where the file begins or ends.
    Lines(String, RangeInclusive<u32>, bool),
    /// That a file lacks this line, or does not exist.
    Absence(String, u32),
    Search(Search, Digest),
}

/// One conversation's way into a [`Corpus`].
pub struct Reader<'c> {
    corpus: &'c Corpus<'c>,
    shown: BTreeSet<(String, u32)>,
    pub seen: Vec<Seen>,
}

impl<'c> Reader<'c> {
    pub fn new(corpus: &'c Corpus<'c>) -> Self {
        Self { corpus, shown: BTreeSet::new(), seen: Vec::new() }
    }

    /// Some lines under their file's name, less those that it has shown before.
    pub fn show(&mut self, path: &str, lines: RangeInclusive<u32>) -> Result<String> {
        let Some(text) = self.corpus.text(path)? else { return Ok(String::new()) };
        let lines = *lines.start().max(&1)..=text.last().min(*lines.end());
        self.seen.extend((!lines.is_empty()).then(|| Seen::Lines(path.to_owned(), lines.clone(), false)));
        Ok(self.list(path, text, lines))
    }

    fn list(&mut self, path: &str, text: &Text, lines: RangeInclusive<u32>) -> String {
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
            self.seen.push(Seen::Absence(path.to_owned(), from));
            return Ok("There is no such file or line among the sources.".to_owned());
        };
        let (wanted, mut room) = (to.clamp(from, text.last()), MOST_BYTES);
        let fits = |line: &u32| {
            room = room.saturating_sub(text.line(*line).unwrap_or_default().len().min(WIDTH));
            room > 0
        };
        let to = (from..=wanted).take(MOST_LINES as usize).take_while(fits).last().unwrap_or(from);
        self.seen.push(Seen::Lines(path.to_owned(), from..=to, true));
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
            let text = self.corpus.text(path)?.and_then(|text| text.line(*line)).unwrap_or_default();
            let is_new = self.shown.insert((path.clone(), *line));
            _ = writeln!(
                listing,
                "{path}:{line}|{}",
                if is_new { shorten(text) } else { "(shown before)".into() }
            );
        }
        self.seen.push(Seen::Search(search, hits.digest));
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
            Look::Search(text) => self.search(Search { text: text.trim().to_owned(), is_name: false }),
            Look::References(name) => self.search(Search::for_name(name)),
        }
    }
}

fn shorten(line: &str) -> String {
    line.char_indices().nth(WIDTH).map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
}
