//! What every layer does to text: reading it strictly, tidying it, and making it fit to be shown.

use std::borrow::Cow;
use std::fmt::{self, Display};

use itertools::Itertools;
use regex::Regex;

/// `1 file`, `1,200 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// With one space between its words.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// With no spacing, for comparing code however it is laid out.
pub fn dense(text: &str) -> String {
    text.split_whitespace().collect()
}

/// As it would be typed in a command that we suggest.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or_default()
}

/// The last so many bytes of a program's output.
pub fn tail(output: &[u8], most: usize) -> Cow<'_, str> {
    String::from_utf8_lossy(&output[output.len().saturating_sub(most)..])
}

/// `text`, with the line endings that `document` has.
pub fn in_line_ends_of(document: &str, text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', if document.contains("\r\n") { "\r\n" } else { "\n" })
}

/// A file's text, where a stray byte must not pass for a character. The error is the number of its line.
pub fn decode_strictly(bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, ..) => {
            Err(text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1)
        }
    }
}

/// JSON for people to read.
pub fn pretty(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("outputs are plain data") + "\n"
}

/// A regular expression of our own.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Untrusted text on one line, unable to steer the terminal or to reorder what is shown.
pub struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_unsafe = |character: char| {
            character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let mut rest = self.0;
        while let Some((at, character)) = rest.char_indices().find(|(_, character)| is_unsafe(*character)) {
            f.write_str(&rest[..at])?;
            f.write_str(if character.is_whitespace() { " " } else { "\u{fffd}" })?;
            rest = &rest[at + character.len_utf8()..];
        }
        f.write_str(rest)
    }
}
