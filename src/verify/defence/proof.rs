//! What is known of a value, and whether that is enough for a family's sinks.

use crate::finding::Family;
use crate::verify::constants::HOLE;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Known: u16 {
        /// It is harmless for the family, and so is whatever it was derived from.
        const SAFE = 1;
        /// It equals something trusted, or is empty.
        const EXACT = 1 << 1;
        /// It starts with something trusted.
        const PREFIXED = 1 << 2;
        /// It ends with a trusted domain.
        const SUFFIXED = 1 << 3;
        /// It does not start with `..`.
        const NOT_PARENT = 1 << 4;
        /// It has no `..` at all.
        const NO_DOTS = 1 << 5;
        /// It starts with `/`.
        const ROOTED = 1 << 6;
        /// It does not start with `//`.
        const NO_AUTHORITY = 1 << 7;
        /// It is not `__proto__`.
        const NOT_PROTO = 1 << 8;

        // The rest describe the way from the value to the sink.
        /// Quotes are escaped with a backslash, which is sound only if backslashes are too.
        const BACKSLASHED = 1 << 9;
        /// It is decoded, so what was checked before that says nothing.
        const DECODED = 1 << 10;
        /// It becomes part of a longer string.
        const BUILT = 1 << 11;
        /// It is joined to a base folder.
        const JOINED = 1 << 12;
        /// And its `..` are resolved before that.
        const RESOLVED = 1 << 13;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Proof {
    pub known: Known,
    /// The ASCII characters that it cannot hold, or holds only escaped.
    pub absent: u128,
    /// The quote that is open where it is put.
    pub quote: Option<char>,
}

pub fn bits(characters: impl IntoIterator<Item = char>) -> u128 {
    characters.into_iter().filter(char::is_ascii).fold(0, |bits, character| bits | 1 << character as u32)
}

impl From<Known> for Proof {
    fn from(known: Known) -> Self {
        Self { known, ..Self::NONE }
    }
}

impl Proof {
    pub const NONE: Self = Self { known: Known::empty(), absent: 0, quote: None };
    pub const SAFE: Self = Self { known: Known::SAFE, ..Self::NONE };
    /// Also what holds on a path that is never taken.
    pub const EXACT: Self = Self { known: Known::EXACT, ..Self::NONE };

    pub fn without(absent: u128) -> Self {
        Self { absent, ..Self::NONE }
    }

    /// What follows from a value's not containing `text`.
    pub fn lacking(text: &str) -> Self {
        match text {
            _ if text.chars().count() == 1 => Self::without(bits(text.chars())),
            ".." | "../" | "/.." => Known::NO_DOTS.into(),
            "__proto__" | "__" => Known::NOT_PROTO.into(),
            "//" => Known::NO_AUTHORITY.into(),
            _ => Self::NONE,
        }
    }

    pub fn has(self, any: Known) -> bool {
        self.known.intersects(any)
    }

    /// Only those of its claims that are among `kept`.
    pub fn only(self, kept: Known) -> Self {
        (self.known & kept).into()
    }

    /// Both hold.
    pub fn and(self, other: Self) -> Self {
        Self {
            known: self.known | other.known,
            absent: self.absent | other.absent,
            quote: self.quote.or(other.quote),
        }
    }

    /// One of them holds.
    pub fn or(self, other: Self, family: Family) -> Self {
        match (self.suffices(family), other.suffices(family)) {
            (true, true) if other.has(Known::EXACT) => self,
            // The arms may be about single characters, and then a text can take one arm after the other.
            (true, true) if (self.known | other.known).is_empty() => {
                Self::without(self.absent & other.absent)
            }
            (true, false) if self.known.is_empty() => Self { absent: self.absent & other.absent, ..other },
            (true, _) => other,
            (false, true) => other.or(self, family),
            (false, false) => {
                Self { known: self.known & other.known, absent: self.absent & other.absent, quote: None }
            }
        }
    }

    fn lacks(self, characters: &str) -> bool {
        self.absent & bits(characters.chars()) == bits(characters.chars())
    }

    fn cannot_close_quote(self) -> bool {
        let is_escape_sound = !self.has(Known::BACKSLASHED) || self.lacks("\\");
        self.quote.is_some_and(|quote| self.absent & bits([quote]) != 0) && is_escape_sound
    }

    pub fn suffices(self, family: Family) -> bool {
        self.has(Known::SAFE | Known::EXACT)
            || match family {
                Family::Sql | Family::Xpath => self.cannot_close_quote() || self.lacks("'\" ("),
                Family::Command => match self.quote {
                    Some('\'') => self.lacks("'") && !self.has(Known::BACKSLASHED),
                    Some('"') => self.lacks("\"$`"),
                    _ => self.lacks(";|&$`"),
                },
                Family::Code => self.cannot_close_quote() || self.lacks("(`'\""),
                Family::Path => self.has(Known::NO_DOTS) || self.lacks(".") || self.lacks("/"),
                Family::Xss => self.lacks("<") && (self.quote.is_none() || self.cannot_close_quote()),
                Family::Ssrf => self.lacks("."),
                Family::Redirect => {
                    self.known.contains(Known::ROOTED | Known::NO_AUTHORITY) || self.lacks("/:")
                }
                Family::Ldap => self.lacks("()*"),
                Family::Prototype => self.has(Known::NOT_PROTO) || self.lacks("_"),
                Family::Xxe => self.lacks("<"),
                _ => false,
            }
    }
}

/// Whether a URL that starts with `text` goes to a host that what follows cannot change.
/// A hole at its start is taken for a configured base, and one that ends its authority for a configured host.
pub fn fixes_the_host(text: &str) -> bool {
    let after_scheme = text.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?']));
    match after_scheme {
        Some((_, authority)) => authority.contains(['/', '?', '#']) || authority.ends_with([':', HOLE]),
        None if text.trim_matches(HOLE).is_empty() => !text.is_empty(),
        None => text.contains(['/', '?', '#']) && text != "/" && !text.ends_with(":/"),
    }
}

/// The quote that is open after `text`, if `open` was before it.
pub fn quote_after(open: Option<char>, text: &str, family: Family) -> Option<char> {
    // In a page, only an attribute's value is quoted.
    let (open, text) = match (family, text.rfind(['<', '>'])) {
        (Family::Xss, Some(bracket)) if text[bracket..].starts_with('<') => (None, &text[bracket..]),
        (Family::Xss, Some(_)) => return None,
        (Family::Xss, None) if !text.contains('=') => return open,
        _ => (open, text),
    };
    text.chars().filter(|character| matches!(character, '\'' | '"' | '`')).fold(
        open,
        |open, quote| match open {
            Some(open) => (open != quote).then_some(open),
            None => Some(quote),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closed_authority_or_a_path_fixes_the_host() {
        for fixed in
            ["https://example.org/", "/orders/", "\u{1}/api/", "\u{1}", "?page=", "http://\u{1}/", "users/"]
        {
            assert!(fixes_the_host(fixed), "{fixed:?}");
        }
        for open in ["", "/", "//", "https://", "https://example.org", "\u{1}://", "https://api.", "http"] {
            assert!(!fixes_the_host(open), "{open:?}");
        }
    }
}
