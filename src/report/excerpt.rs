//! Quotes the line of source at a place.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::finding::Place;
use crate::scope::Revision;
use crate::source;

/// How many characters of each part of a line are kept.
const WIDTH: usize = 72;

/// A place's first line, without its indentation, in three parts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Excerpt {
    fn new(line: &str, offsets: &[usize], place: &Place) -> Self {
        let offset =
            |column: u32| offsets.get(column.saturating_sub(1) as usize).copied().unwrap_or(line.len());
        let start = offset(place.column);
        let end = if place.end_line == place.line { offset(place.end_column) } else { line.len() };
        let end = if end > start { end } else { line.len() };
        let before = line[..start].trim_start();
        let before = match before.char_indices().nth_back(WIDTH) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        let marked = if start == 0 { line[..end].trim_start() } else { &line[start..end] };
        Self { before, marked: shorten(marked), after: shorten(&line[end..]) }
    }
}

/// The byte at which each column of a line begins. Columns count UTF-16 units.
fn offsets(line: &str) -> Vec<usize> {
    let units = |(start, it): (usize, char)| [start, start + it.len_utf8()].into_iter().take(it.len_utf16());
    line.char_indices().flat_map(units).collect()
}

fn shorten(text: &str) -> String {
    text.char_indices().nth(WIDTH).map_or_else(|| text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}

/// The excerpts at some places, each file having been read once.
pub struct Sources<'a>(FxHashMap<&'a Place, Excerpt>);

impl<'a> Sources<'a> {
    pub fn read(revision: &Revision, places: impl Iterator<Item = &'a Place>) -> Result<Self, source::Error> {
        let by_path = places.into_group_map_by(|place| place.path.as_str());
        if by_path.is_empty() {
            return Ok(Self(FxHashMap::default()));
        }
        let selection = revision.files()?;
        let quote = |(path, places): (&str, Vec<&'a Place>)| {
            // An imported result may lie in a file that was not analysed.
            let Some(file) = selection.file(path) else { return Ok(Vec::new()) };
            let bytes = match revision.read(file, MAX_QUOTED_BYTES) {
                Ok(bytes) => bytes,
                Err(source::ReadError::Changed) => return Err(source::Error::Changed(path.to_owned())),
                Err(_) => return Ok(Vec::new()),
            };
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            let mut by_line =
                places.into_iter().into_group_map_by_with_hasher(|place| place.line, FxBuildHasher);
            let mut quoted = Vec::new();
            for (line, number) in text.lines().map(str::trim_end).zip(1..) {
                if let Some(places) = by_line.remove(&number) {
                    let offsets = offsets(line);
                    quoted
                        .extend(places.into_iter().map(|place| (place, Excerpt::new(line, &offsets, place))));
                }
            }
            Ok(quoted)
        };
        let quoted: Vec<Vec<_>> = by_path.into_par_iter().map(quote).collect::<Result<_, _>>()?;
        Ok(Self(quoted.into_iter().flatten().collect()))
    }

    pub fn excerpt(&self, place: &Place) -> Option<Excerpt> {
        self.0.get(place).cloned()
    }
}

const MAX_QUOTED_BYTES: u64 = 64 << 20;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let place = Place { line: 1, column: 12, end_line: 1, end_column: 18, ..Place::default() };
        let line = "  f('漢😀', run(x))";
        let Excerpt { before, marked, after } = Excerpt::new(line, &offsets(line), &place);
        assert_eq!([before, marked, after], ["f('漢😀', ", "run(x)", ")"]);
    }
}
