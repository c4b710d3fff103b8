//! What a regular expression admits, forbids or removes. Most of it is found by trying the expression out.

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::proof::{Known, Proof, bits};
use crate::facts::ir::Const;
use crate::finding::Family;
use crate::rules::Meaning;

/// The characters that some family's sinks give a meaning to.
const SPECIAL: &str = "'\"`;|&$<>()*./\\:_ ";

pub struct Pattern {
    regex: Regex,
    tree: Hir,
}

impl Pattern {
    /// Nothing if it needs features, such as back-references, that put it beyond judging.
    pub fn new(source: &str, meaning: Meaning) -> Option<Self> {
        let source = source.replace(r"(?!\/)", "[^/]").replace("(?!/)", "[^/]").replace(r"\Z", r"\z");
        // Here `\<` and `\>` would be word boundaries, and `\0` a back-reference.
        let source =
            source.replace(r"\\", r"\x5c").replace(r"\<", "<").replace(r"\>", ">").replace(r"\0", r"\x00");
        let source = with_plain_classes(&source);
        let source = match meaning {
            Meaning::MatchesWhole => format!("^(?:{source})$"),
            Meaning::MatchesStart => format!("^(?:{source})"),
            _ => source,
        };
        let parse = |unicode| {
            Some((ParserBuilder::new().unicode(unicode).utf8(false).build().parse(&source).ok()?, unicode))
        };
        let (tree, unicode) = parse(false).or_else(|| parse(true))?;
        Some(Self {
            regex: RegexBuilder::new(&source).unicode(unicode).size_limit(1 << 20).build().ok()?,
            tree,
        })
    }

    pub fn of(constant: &Const, meaning: Meaning) -> Option<Self> {
        match constant {
            Const::Regex { pattern, .. } | Const::Text(pattern) => Self::new(pattern, meaning),
            _ => None,
        }
    }

    fn matches(&self, text: &str) -> bool {
        self.regex.is_match(text.as_bytes())
    }

    /// What is known of a text that matches.
    pub fn when_matched(&self, family: Family) -> Proof {
        let properties = self.tree.properties();
        // An anchor that any line can satisfy is none.
        let starts = properties.look_set_prefix().contains(Look::Start);
        let ends = properties.look_set_suffix().contains(Look::End);
        let elsewhere = [
            "//a.example/",
            "http://a.example/",
            "https://a.example/",
            "https://a.example/a.png",
            "https://a.example",
            "a.example",
        ];
        if starts
            && matches!(family, Family::Ssrf | Family::Redirect)
            && !elsewhere.iter().any(|url| self.matches(url))
            && self.ends_its_host(ends)
        {
            return Proof::SAFE;
        }
        if !(starts && ends) {
            return Proof::NONE;
        }
        let climbs =
            ["..", "../a", "a/../a", "../a.png", "a/../a.txt", "/../a"].iter().any(|path| self.matches(path));
        Proof::without(!alphabet(&self.tree)).and(if climbs || alphabet(&self.tree) & bits(['|', '~']) != 0 {
            Proof::NONE
        } else {
            Known::NO_DOTS.into()
        })
    }

    /// What is known of the part of a text that it matched.
    pub fn of_a_match(&self) -> Proof {
        Proof::without(!alphabet(&self.tree))
    }

    /// Whether a matching URL cannot go on with more of a host name, as `https://trusted.example.evil` does.
    fn ends_its_host(&self, is_anchored: bool) -> bool {
        let source = self.regex.as_str();
        let after_scheme =
            source.rsplit_once("//").or(source.rsplit_once(r"\/\/")).map_or(source, |(_, rest)| rest);
        is_anchored || after_scheme.contains('/')
    }

    /// What is known of a text that does not.
    pub fn when_refused(&self) -> Proof {
        let is_caught = |c: &char| self.matches(&format!("a{c}b")) && self.matches(&format!("1{c}"));
        let mut proof = Proof::without(bits(SPECIAL.chars().filter(is_caught)));
        proof.known.set(Known::NO_DOTS, self.matches("a/../b") && self.matches("../b"));
        proof.known.set(Known::NOT_PARENT, self.matches("../b"));
        proof.known.set(Known::NO_AUTHORITY, self.matches("//a.example"));
        proof.known.set(Known::NOT_PROTO, self.matches("__proto__"));
        // One that matches any text refuses only the empty one, or is misread.
        if self.matches("a") { Proof::NONE } else { proof }
    }

    /// What is known of a text once every match is replaced.
    pub fn when_removed(&self, is_global: bool) -> Proof {
        let strip =
            |text: &str| self.regex.replacen(text.as_bytes(), usize::from(!is_global), &b""[..]).into_owned();
        let is_gone = |text: &str, part: &str| memchr::memmem::find(&strip(text), part.as_bytes()).is_none();
        let removes = |c: &char| is_gone(&format!("{c}a{c}b{c}{c}a"), c.encode_utf8(&mut [0; 4]));
        let mut proof = Proof::without(bits(SPECIAL.chars().filter(removes)));
        proof
            .known
            .set(Known::NO_DOTS, ["a/../../b", "....//a", "..././a"].iter().all(|path| is_gone(path, "../")));
        proof.known.set(Known::NOT_PARENT, is_gone("../../a", ".."));
        proof.known.set(Known::NO_AUTHORITY, ["//a", "///a"].iter().all(|url| is_gone(url, "//")));
        proof
    }
}

/// Escapes what most dialects take literally inside brackets: `[` and the `-` of `[\w-.]`.
fn with_plain_classes(source: &str) -> String {
    let mut plain = String::with_capacity(source.len());
    let (mut is_inside, mut is_escaped) = (false, false);
    let nests = source.contains("[:") || source.contains("&&[");
    for character in source.chars() {
        let follows_a_class = [r"\w", r"\d", r"\s"].iter().any(|class| plain.ends_with(class));
        match character {
            _ if is_escaped || nests => {}
            '[' if is_inside => plain.push('\\'),
            '-' if is_inside && follows_a_class => plain.push('\\'),
            '[' | ']' => is_inside = character == '[',
            _ => {}
        }
        is_escaped = !is_escaped && character == '\\';
        plain.push(character);
    }
    plain
}

/// The ASCII characters that a match can hold.
fn alphabet(tree: &Hir) -> u128 {
    match tree.kind() {
        HirKind::Literal(literal) => bits(literal.0.iter().map(|byte| char::from(*byte))),
        HirKind::Class(Class::Bytes(class)) => {
            bits(class.iter().flat_map(|range| range.start()..=range.end()).map(char::from))
        }
        HirKind::Class(Class::Unicode(class)) => {
            bits(class.iter().flat_map(|range| range.start()..=range.end().min('\x7f')))
        }
        kind => kind.subs().iter().fold(0, |all, part| all | alphabet(part)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(source: &str) -> Pattern {
        Pattern::new(source, Meaning::Matches).unwrap()
    }

    #[test]
    fn an_allow_pattern_counts_only_if_anchored_and_narrow() {
        let stops = |source| pattern(source).when_matched(Family::Command).suffices(Family::Command);
        assert!(stops(r"^[\w.-]+$"));
        assert!(!stops(r"[\w.-]+"));
        assert!(!stops(r"^[\w.-]+"));
        assert!(!stops(r"^\S+$"));
        assert!(!stops(r"(?m)^\w+$"));
    }

    #[test]
    fn stripping_dots_counts_only_if_it_cannot_leave_new_ones() {
        let stops = |source| pattern(source).when_removed(true).suffices(Family::Path);
        assert!(stops(r"\.\."));
        assert!(!stops(r"\.\./"));
    }
}
