//! A source file's text: decoded, with one kind of line ending, and judged by its looks.

use std::borrow::Cow;
use std::ops::Range;

use crate::finding::{Remark, SkipReason};

/// The largest source file that is analysed, in bytes.
pub const MAX_SIZE: usize = 2 << 20;

pub struct Text<'b> {
    text: Cow<'b, str>,
    /// After each character beyond ASCII: its end in bytes, and in UTF-16 units.
    wide: Vec<(u32, u32)>,
}

impl<'b> Text<'b> {
    pub fn decode(bytes: &'b [u8]) -> Result<Self, SkipReason> {
        if bytes.len() > MAX_SIZE {
            return Err(SkipReason::Oversized);
        }
        let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        if memchr::memchr_iter(0, text.as_bytes()).count() * 10 > text.len() {
            return Err(SkipReason::Unreadable);
        }
        let mut wide = Vec::new();
        if !text.is_ascii() {
            let mut units = 0;
            for (offset, character) in text.char_indices() {
                units += character.len_utf16() as u32;
                if !character.is_ascii() {
                    wide.push(((offset + character.len_utf8()) as u32, units));
                }
            }
        }
        Ok(Self { text, wide })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn utf16_offset(&self, byte: u32) -> u32 {
        match self.wide[..self.wide.partition_point(|(end, _)| *end <= byte)].last() {
            Some((end, units)) => units + (byte - end),
            None => byte,
        }
    }

    /// The lengths of the lines that a newline ends.
    pub fn line_lengths(&self) -> Vec<u32> {
        let ends =
            memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| self.utf16_offset(at as u32 + 1));
        ends.scan(0, |start, end| Some(end - std::mem::replace(start, end))).collect()
    }

    /// Whether a program, and not a person, seems to have written it.
    pub fn machine_made(&self) -> Option<SkipReason> {
        let is_dense = |line: &&str| line.len() > 1000 && line.matches([';', '{']).count() * 100 > line.len();
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes()).chain([self.text.len()]);
        let lines = ends.scan(0, |start, end| Some(&self.text[std::mem::replace(start, end + 1)..end]));
        let dense: usize = lines.filter(is_dense).map(str::len).sum();
        let says_generated = |line: &str| {
            let line = line.trim_start().to_lowercase();
            let is_comment = line.starts_with(['/', '#', '*']);
            let warns = line.contains("generated")
                && (line.contains("do not edit") || line.contains("do not modify"));
            is_comment && (warns || line.contains("@generated"))
        };
        if dense * 2 > self.text.len() {
            Some(SkipReason::Minified)
        } else {
            self.text.lines().take(25).any(says_generated).then_some(SkipReason::Generated)
        }
    }

    /// The comments that may be suppressions.
    pub fn remarks(&self, comments: &[Range<usize>]) -> Vec<Remark> {
        let (mut line, mut counted) = (1, 0);
        let remark = |range: &Range<usize>| {
            let comment = self.text.get(range.clone())?;
            ["ousast:", "nosec", "nosem"].iter().any(|marker| comment.contains(marker)).then_some(())?;
            line += self.text[counted..range.start].matches('\n').count() as u32;
            counted = range.start;
            let before = self.text[..range.start].rsplit('\n').next().unwrap_or_default();
            let text = comment.trim_start_matches(['/', '*', '#']).trim_end_matches("*/").trim().to_owned();
            // JSX wraps its comments in braces.
            Some(Remark { text, line, alone: matches!(before.trim(), "" | "{") })
        };
        comments.iter().filter_map(remark).collect()
    }
}
