//! What a model was told, kept so that it can be found again in a later revision where lines have moved.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, Search, Text};
use crate::digest::Digest;
use crate::error::Result;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trail(Vec<Told>);

#[derive(Clone, Serialize, Deserialize)]
enum Told {
    Lines(Passage),
    /// That a file lacks this line, or does not exist.
    Absence(String, u32),
    Hits(Search, Digest),
}

#[derive(Clone, Serialize, Deserialize)]
struct Passage {
    path: String,
    first: u32,
    count: u32,
    bytes: usize,
    digest: Digest,
    /// Whether the model learnt that nothing comes before it, and after it.
    edges: [bool; 2],
}

/// A line, by its place in a passage of a [`Trail`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Anchor {
    told: usize,
    offset: u32,
}

impl Trail {
    /// Lines that the model asked for also tell it where their file begins or ends.
    pub fn add_lines(&mut self, path: &str, text: &Text, lines: RangeInclusive<u32>, was_asked: bool) {
        let (first, last) = lines.clone().into_inner();
        let Some(lines) = text.lines(lines).filter(|_| first <= last) else { return };
        let (count, bytes, digest) = (last + 1 - first, lines.len(), Digest::of_bytes(lines.as_bytes()));
        let edges = [was_asked && first == 1, was_asked && last == text.last()];
        self.0.push(Told::Lines(Passage { path: path.to_owned(), first, count, bytes, digest, edges }));
    }

    pub fn add_absence(&mut self, path: &str, line: u32) {
        self.0.push(Told::Absence(path.to_owned(), line));
    }

    pub fn add_hits(&mut self, search: Search, digest: Digest) {
        self.0.push(Told::Hits(search, digest));
    }

    /// A line that is in no passage becomes one.
    pub fn anchor(&mut self, path: &str, text: &Text, line: u32) -> Anchor {
        let within = |(told, it): (usize, &Told)| match it {
            Told::Lines(passage) if passage.path == path => {
                let offset = line.checked_sub(passage.first).filter(|offset| *offset < passage.count)?;
                Some((passage.count, Anchor { told, offset }))
            }
            _ => None,
        };
        // The longest is the least likely to have a twin.
        let longest = self.0.iter().enumerate().filter_map(within).max_by_key(|(count, _)| *count);
        longest.map(|(_, anchor)| anchor).unwrap_or_else(|| {
            self.add_lines(path, text, line..=line, false);
            Anchor { told: self.0.len() - 1, offset: 0 }
        })
    }

    /// Where each anchor is now, unless something that the model was told is no longer true.
    pub fn follow(&self, corpus: &Corpus) -> Result<Option<impl Fn(&Anchor) -> (String, u32)>> {
        let mut starts = Vec::new();
        for told in &self.0 {
            let now = match told {
                Told::Lines(passage) => passage.find(corpus)?.map(|first| (passage.path.as_str(), first)),
                Told::Absence(path, line) => corpus.line(path, *line)?.is_none().then_some(("", 0)),
                Told::Hits(search, digest) => (corpus.search(search)?.digest == *digest).then_some(("", 0)),
            };
            let Some(now) = now else { return Ok(None) };
            starts.push(now);
        }
        Ok(Some(move |anchor: &Anchor| {
            let (path, first) = starts[anchor.told];
            (path.to_owned(), first + anchor.offset)
        }))
    }
}

impl Passage {
    /// The first line of the nearest copy.
    fn find(&self, corpus: &Corpus) -> Result<Option<u32>> {
        let Some(text) = corpus.text(&self.path)? else { return Ok(None) };
        let is_here = |&first: &u32| {
            let last = first + self.count - 1;
            let is_same =
                |lines: &str| lines.len() == self.bytes && Digest::of_bytes(lines.as_bytes()) == self.digest;
            (!self.edges[0] || first == 1)
                && (!self.edges[1] || last == text.last())
                && text.lines(first..=last).is_some_and(is_same)
        };
        let moved = || (1..=text.last()).filter(is_here).min_by_key(|first| first.abs_diff(self.first));
        Ok(Some(self.first).filter(is_here).or_else(moved))
    }
}
