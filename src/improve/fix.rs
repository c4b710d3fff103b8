//! The lines that a fix changed in one file.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::finding::Place;
use crate::memory::row::PinRole;

/// For each change, its lines before the fix and after it, counted from zero.
pub struct Changes(Vec<(Range<u32>, Range<u32>)>);

impl Changes {
    /// Indentation and line endings are no change, so a call that was only moved into a check is not one.
    pub fn between(before: &[u8], after: &[u8]) -> Self {
        let [before, after] = [before, after].map(|bytes| encoding_rs::UTF_8.decode(bytes).0);
        let mut input = InternedInput::default();
        input.update_before(before.lines().map(str::trim));
        input.update_after(after.lines().map(str::trim));
        Self(
            Diff::compute(Algorithm::Histogram, &input)
                .hunks()
                .map(|hunk| (hunk.before, hunk.after))
                .collect(),
        )
    }

    pub fn cover(&self, role: PinRole, place: &Place) -> bool {
        let mut changes =
            self.0.iter().map(|(before, after)| if role == PinRole::Fixed { after } else { before });
        changes.any(|lines| {
            !lines.is_empty() && lines.start < place.end_line.max(place.line) && place.line <= lines.end
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_has_its_own_lines_and_new_indentation_is_none_of_them() {
        let changes = Changes::between(b"a\nold\nb\nrun\n", b"a\r\nnew\r\nnewer\r\nb\r\nif ok:\r\n  run\r\n");
        let covered = |role| {
            Vec::from_iter((1..=6).filter(|&line| changes.cover(role, &Place { line, ..Place::default() })))
        };
        assert_eq!(covered(PinRole::Vulnerable), [2]);
        assert_eq!(covered(PinRole::Fixed), [2, 3, 5]);
    }
}
