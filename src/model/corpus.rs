//! All that a model can reach: some files of one tree, with their secrets masked.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mask_file;
use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::facts::MAX_SIZE;
use crate::facts::symbols::{Definition, Kind};
use crate::finding::Place;
use crate::scope::normalise;
use crate::source::{self, File, ReadError, Tree};
use crate::text::dense;

const MOST_HITS: usize = 16;

pub struct Corpus<'a> {
    tree: &'a Tree,
    /// Sorted by path.
    files: Vec<(File, OnceLock<Result<Text>>)>,
    /// Sorted by place.
    definitions: &'a [Definition],
    searches: DashMap<Search, Arc<Hits>>,
}

/// A file, masked.
pub(super) struct Text {
    whole: String,
    /// Where each line starts, and then the end.
    starts: Vec<usize>,
}

impl Text {
    fn new(whole: String) -> Self {
        let ends = whole.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self { starts: [0].into_iter().chain(ends).collect(), whole }
    }

    pub fn last(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// Those of some lines that the file has.
    pub fn clip(&self, lines: &RangeInclusive<u32>) -> RangeInclusive<u32> {
        *lines.start().max(&1)..=self.last().min(*lines.end())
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
pub(super) struct Search {
    text: String,
    is_name: bool,
}

pub(super) struct Hits {
    /// The first few, as paths and lines.
    pub places: Vec<(String, u32)>,
    pub has_more: bool,
    /// Of what they say, wherever in their files they now are.
    pub digest: Digest,
}

impl<'a> Corpus<'a> {
    /// `definitions` may be empty. They come first among a name's references.
    pub fn new(tree: &'a Tree, files: impl IntoIterator<Item = File>, definitions: &'a [Definition]) -> Self {
        let files = files.into_iter().sorted_by(|one, other| one.path.cmp(&other.path)).dedup();
        let files = files.map(|file| (file, OnceLock::new())).collect();
        Self { tree, files, definitions, searches: DashMap::new() }
    }

    pub(super) fn text(&self, path: &str) -> Result<Option<&Text>> {
        let Ok(index) = self.files.binary_search_by(|(file, _)| file.path.as_str().cmp(path)) else {
            return Ok(None);
        };
        let (file, text) = &self.files[index];
        let read = || match self.tree.read(file, MAX_SIZE as u64) {
            Err(ReadError::TooLarge) => Ok(Text::new(String::new())),
            Err(ReadError::Changed) => Err(source::Error::Changed(file.path.clone()).into()),
            bytes => Ok(Text::new(mask_file(path, &bytes.or_failed(|| format!("cannot read {path}"))?))),
        };
        text.get_or_init(read).as_ref().map(Some).map_err(Clone::clone)
    }

    pub(super) fn function_at(&self, path: &str, line: u32) -> Option<&'a Definition> {
        function_at(self.definitions, path, line)
    }

    /// So many lines before and after a place, as far as its function goes, and that function's head.
    pub(super) fn around(
        &self,
        place: &Place,
        [before, after]: [u32; 2],
    ) -> Result<Vec<RangeInclusive<u32>>> {
        let Some(text) = self.text(&place.path)? else { return Ok(Vec::new()) };
        // A long operation is shown by its start.
        let end = place.end_line.clamp(place.line, place.line.saturating_add(before));
        let (first, last) = (place.line.saturating_sub(before), end.saturating_add(after));
        let Some(Definition { place: function, .. }) = self.function_at(&place.path, place.line) else {
            return Ok(vec![first..=last]);
        };
        let is_annotation = |line: &u32| text.line(*line).is_some_and(|it| it.trim_start().starts_with('@'));
        let top = (1..function.line).rev().take_while(is_annotation).last().unwrap_or(function.line);
        let head = (top..function.end_line).find(|line| !is_annotation(line)).unwrap_or(function.line);
        Ok(vec![top..=head, first.max(top)..=last.min(function.end_line)])
    }

    /// A line as a model sees it.
    pub fn line(&self, path: &str, line: u32) -> Result<Option<&str>> {
        Ok(self.text(path)?.and_then(|text| text.line(line)))
    }

    /// Whether the cited line exists, and holds the quotation. Spacing is not compared.
    pub fn confirms(&self, citation: &Citation) -> Result<bool> {
        let line = self.line(&normalise(&citation.path), citation.line)?;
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
                let mut here = Definition::all_in(self.definitions, &file.path)
                    .iter()
                    .filter(|it| it.place.line == line);
                here.any(|it| it.name.rsplit('.').next() == Some(&search.text))
            };
            let hit = |line| (!is_definition(line), file.path.clone(), line, text.line(line));
            Ok(lines.dedup().take(MOST_HITS + 1).map(hit).collect_vec())
        };
        let all: Vec<_> = self.files.par_iter().map(in_file).collect::<Result<_>>()?;
        let mut all = all.into_iter().flatten().k_smallest(MOST_HITS + 1).collect_vec();
        let has_more = all.len() > MOST_HITS;
        all.truncate(MOST_HITS);
        let digest = Digest::of(&(has_more, all.iter().map(|(_, path, _, text)| (path, text)).collect_vec()));
        let places = all.into_iter().map(|(_, path, line, _)| (path, line)).collect();
        let hits = Hits { places, has_more, digest };
        Ok(self.searches.entry(search.clone()).or_insert(hits.into()).clone())
    }
}

/// The innermost named function at a line, among definitions that are sorted by place.
pub fn function_at<'d>(sorted: &'d [Definition], path: &str, line: u32) -> Option<&'d Definition> {
    let is_around = |it: &&Definition| (it.place.line..=it.place.end_line).contains(&line);
    Definition::all_in(sorted, path).iter().filter(is_around).rfind(|it| it.kind == Kind::Function)
}

impl Search {
    /// Nothing for a text that no line can hold.
    fn pattern(&self) -> Option<Regex> {
        let text = Some(regex::escape(&self.text)).filter(|text| !text.is_empty() && !text.contains('\n'))?;
        let pattern = match self.is_name {
            true => format!(r"(?-u:\b{{start-half}}){text}(?-u:\b{{end-half}})"),
            false => format!("(?i){text}"),
        };
        Regex::new(&pattern).ok()
    }

    pub fn for_text(text: &str) -> Self {
        Self { text: text.trim().to_owned(), is_name: false }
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
