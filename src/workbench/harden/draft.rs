//! Reads a draft as sentences, and each name in them as something that the draft adds, changes or relies on.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;
use crate::workbench::inventory::METHODS;
use crate::workbench::markdown::{self, Block, Kind};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let path = r"(?:^|\B)/(?:[\w{<:\[*][^\s`|,;()]*[\w}>/\]]|\w)";
    pattern(&format!(r"\]\([^)]*\)|\w+://\S+|`+([^`]+)`+|({path}|\.?\w(?:[\w./'’-]*\w)?(?:\(\))?|[.!?;:,])"))
});

/// All that is read of a block of code.
static REQUEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^ *(?:{}) +/\S*", METHODS.join("|"))));

const ADDING: &[&str] = &["add", "introduce", "gain", "new"];

/// As orders these add something. With a subject, as in "the module defines", they say what is so.
const MAKING: &[&str] = &["create", "implement", "expose", "define", "write", "build", "provide", "support"];

/// Subjects that do what the draft proposes.
const PROPOSALS: &[&str] = &["change", "pr", "spec", "plan", "feature", "proposal", "this"];

#[rustfmt::skip]
const CHANGING: &[&str] = &[
    "change", "modify", "update", "edit", "extend", "alter", "fix", "refactor", "rewrite", "remove", "delete",
    "drop", "deprecate", "rename", "move", "replace", "split", "extract",
];

/// After these, `to`, `as`, `into` and `with` lead to something new.
const RENAMING: &[&str] = &["rename", "move", "replace", "split", "extract"];

const USING: &[&str] = &["call", "use", "reuse", "invoke", "wrap", "existing", "current"];

/// What follows one of these is no longer the verb's object.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "to", "in", "into", "from", "on", "of", "for", "by", "via", "through", "like", "beside", "alongside",
    "after", "before", "as", "than", "that", "which", "where", "when", "so", "because", "with", "inside",
    "under", "around", "within", "behind", "if", "but", "while", "instead", "see", "about", "describing",
    "listing", "showing", "covering", "returning",
];

const DENIALS: &[&str] = &["no", "not", "never", "without", "nor", "neither"];

/// Sections that say what the change is not.
const ASIDES: &[&str] =
    &["out of scope", "non-goals", "non goals", "alternatives", "future work", "decisions"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Adds,
    Changes,
    /// It is called, reused, or said to exist.
    Uses,
    /// It is only named.
    Names,
    /// It may be new, or not.
    Unsure,
    Denies,
}

pub struct Token<'t> {
    /// Without its backticks.
    pub text: &'t str,
    /// In lower case. Empty for code, which is never a verb or a noun.
    pub word: String,
    pub span: Range<usize>,
}

pub struct Sentence<'t> {
    pub tokens: Vec<Token<'t>>,
    pub span: Range<usize>,
    /// What the heading or the line that leads into its list says of it.
    lead: Intent,
}

/// Something that the draft names: a word, a piece of code, or a route.
pub struct Mention<'t> {
    /// Its token, within its sentence.
    pub at: usize,
    /// For a route, its path.
    pub text: &'t str,
    pub span: Range<usize>,
    pub method: Option<&'t str>,
    pub intent: Intent,
}

pub struct Draft<'t> {
    pub text: &'t str,
    pub blocks: Vec<Block>,
    pub sentences: Vec<Sentence<'t>>,
}

impl<'t> Draft<'t> {
    pub fn read(text: &'t str) -> Self {
        let blocks = markdown::blocks(text);
        let asides =
            markdown::sections(text, &blocks, |title| ASIDES.iter().any(|aside| title.starts_with(aside)));
        let (mut sentences, mut heading, mut lead) = (Vec::new(), Intent::Names, Intent::Names);
        for block in
            blocks.iter().filter(|block| !asides.iter().any(|aside| aside.contains(&block.span.start)))
        {
            if block.kind == Kind::Code {
                let start = block.span.start;
                let routes = REQUEST.find_iter(&text[block.span.clone()]);
                sentences
                    .extend(routes.flat_map(|it| split(text, start + it.start()..start + it.end(), lead)));
                continue;
            }
            let is_listed = matches!(block.kind, Kind::Item(_) | Kind::Row);
            let own = split(text, block.span.clone(), if is_listed { lead } else { Intent::Names });
            let leads_to = own.last().map_or(Intent::Names, |last| last.governing(last.tokens.len()));
            match block.kind {
                // A document's title speaks of the change as a whole.
                Kind::Heading(1, _) => (heading, lead) = (Intent::Names, Intent::Names),
                Kind::Heading(..) => (heading, lead) = (leads_to, leads_to),
                Kind::Paragraph => {
                    lead = if text[block.span.clone()].ends_with(':') { leads_to } else { heading }
                }
                _ => {}
            }
            sentences.extend(own);
        }
        Self { text, blocks, sentences }
    }

    pub fn sections(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
        markdown::sections(self.text, &self.blocks, is_wanted)
    }
}

fn split(text: &str, block: Range<usize>, lead: Intent) -> Vec<Sentence<'_>> {
    /// Longer than any that people write, and short enough to look back through for each word.
    const LONGEST: usize = 200;
    let (mut sentences, mut is_open) = (Vec::<Sentence>::new(), false);
    for found in TOKEN.captures_iter(&text[block.clone()]) {
        let Some(own) = found.get(1).or(found.get(2)) else { continue };
        let place = |found: regex::Match| found.start() + block.start..found.end() + block.start;
        let word = if found.get(1).is_some() { String::new() } else { own.as_str().to_lowercase() };
        let whole = place(found.get_match());
        if !is_open {
            let lead = if sentences.is_empty() { lead } else { Intent::Names };
            sentences.push(Sentence { tokens: Vec::new(), span: whole.clone(), lead });
        }
        let sentence = sentences.last_mut().expect("one was just opened");
        let is_short_form = sentence.tokens.last().is_some_and(|last| matches!(&*last.word, "e.g" | "i.e"));
        is_open =
            sentence.tokens.len() < LONGEST && (is_short_form || !matches!(&*word, "." | "!" | "?" | ";"));
        sentence.span.end = whole.end;
        sentence.tokens.push(Token { text: own.as_str(), word, span: place(own) });
    }
    sentences
}

/// Whether a word is one of `verbs`, in any tense.
fn is_among(word: &str, verbs: &[&str]) -> bool {
    verbs.iter().any(|verb| {
        let stem = verb.trim_end_matches(['e', 'y']);
        let ending = word.strip_prefix(stem).map(|ending| ending.trim_start_matches('p'));
        word == *verb || matches!(ending, Some("s" | "es" | "ed" | "ing" | "ies" | "ied" | "ying"))
    })
}

impl<'t> Sentence<'t> {
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.word)
    }

    /// Whether it has one of `nouns`, or its plural.
    pub fn has(&self, nouns: &[&str]) -> bool {
        (0..self.tokens.len()).any(|at| self.is(at, nouns))
    }

    pub fn is(&self, at: usize, nouns: &[&str]) -> bool {
        let word = self.word(at);
        nouns.contains(&word) || word.strip_suffix('s').is_some_and(|singular| nouns.contains(&singular))
    }

    /// Whether one of `nouns` stands right before or after a token.
    pub fn is_called(&self, at: usize, nouns: &[&str]) -> bool {
        let before = at.wrapping_sub(if self.is(at.wrapping_sub(1), &["named", "called"]) { 2 } else { 1 });
        self.is(before, nouns) || self.is(at + 1, nouns)
    }

    /// Whether it speaks of adding or changing anything.
    pub fn acts(&self) -> bool {
        (0..=self.tokens.len()).any(|at| matches!(self.governing(at), Intent::Adds | Intent::Changes))
    }

    pub fn mentions(&self) -> impl Iterator<Item = Mention<'t>> {
        self.tokens.iter().enumerate().map(|(at, token)| {
            let inline =
                token.text.split_once(char::is_whitespace).filter(|(method, _)| METHODS.contains(method));
            let text = inline.map_or(token.text, |(_, path)| path.split_whitespace().next().unwrap_or(path));
            let start = token.span.start + token.text.find(text).unwrap_or_default();
            // In `DELETE on /orders`, the verb governs the method.
            let mut apart = (at.saturating_sub(4)..at).rev().take_while(|_| text.starts_with('/'));
            let apart =
                apart.find(|at| METHODS.contains(&self.tokens[*at].text)).filter(|_| inline.is_none());
            let method = inline.map(|(method, _)| method).or(apart.map(|at| self.tokens[at].text));
            let first = apart.unwrap_or(at);
            let intent = match self.following(at) {
                Some(intent) => intent,
                None if method.is_some() && self.spells_out(first) => Intent::Adds,
                None => self.governing(first),
            };
            Mention { at, text, span: start..start + text.len(), method, intent }
        })
    }

    /// Whether a route spells out one that is added, as in "add an endpoint for one order: `GET /orders/{id}`".
    fn spells_out(&self, at: usize) -> bool {
        let is_added = |noun| self.is(noun, &["endpoint", "route"]) && self.governing(noun) == Intent::Adds;
        let mut since_last = (0..at).rev().take_while(|at| !self.tokens[*at].text.contains('/'));
        self.is(at.wrapping_sub(1), &[":", ",", "at"]) && since_last.any(is_added)
    }

    /// What the words after a token say of it: `(new)`, `is added`, `will be removed`.
    fn following(&self, at: usize) -> Option<Intent> {
        let next =
            at + 1 + usize::from(self.is(at + 1, &["column", "table", "route", "endpoint", "function"]));
        let skipped =
            (next..).take_while(|at| self.is(*at, &["is", "are", "will", "be", "a", "must"])).count();
        let verb = next + skipped;
        match self.word(verb) {
            "new" if skipped > 0 || self.word(verb + 1).len() < 2 => Some(Intent::Adds),
            word if skipped == 0 || !word.ends_with("ed") => None,
            word if self.adds(verb) || is_among(word, &["create"]) => Some(Intent::Adds),
            word => is_among(word, CHANGING).then_some(Intent::Changes),
        }
    }

    /// Whether the word at `at` says that its object is new.
    fn adds(&self, at: usize) -> bool {
        let (word, before) = (self.word(at), at.wrapping_sub(1));
        let is_proposed = MAKING.contains(&word) || word.ends_with("ing") || self.is(before, PROPOSALS);
        let is_future = self.is(before, &["will", "now", "should"]);
        let takes_one = self.is(at + 1, &["a", "an"]);
        is_among(word, ADDING)
            || is_among(word, MAKING) && (is_proposed || self.word(before) == "be")
            || takes_one
                && (self.is(at, &["need", "want", "get"]) || is_future && self.is(at, &["has", "have"]))
            || is_future && word == "serve"
    }

    /// What the nearest verb before a token does with it.
    fn governing(&self, at: usize) -> Intent {
        let mut link: Option<&str> = None;
        for before in (0..at).rev().filter(|before| !METHODS.contains(&self.tokens[*before].text)) {
            let word = self.word(before);
            let is_name = word == "called" && before + 1 == at;
            let intent = match link {
                _ if DENIALS.contains(&word) => {
                    return if link.is_none() { Intent::Denies } else { Intent::Names };
                }
                _ if LINKS.contains(&word) => {
                    link = link.or(Some(word));
                    continue;
                }
                Some("to" | "as" | "into" | "with") if is_among(word, RENAMING) => Intent::Unsure,
                // One may put a class in a file that is new itself, but not add to one.
                Some("in" | "under" | "with") if self.adds(before) => Intent::Unsure,
                None if self.adds(before) => Intent::Adds,
                None if is_among(word, CHANGING) => Intent::Changes,
                None if is_among(word, USING) && !is_name || is_among(word, MAKING) => Intent::Uses,
                Some(_) if [ADDING, MAKING, CHANGING, USING].iter().any(|verbs| is_among(word, verbs)) => {
                    Intent::Names
                }
                _ => continue,
            };
            let is_denial = |at| DENIALS.contains(&self.word(at)) || self.word(at).ends_with("n't");
            return if (before.saturating_sub(3)..before).any(is_denial) { Intent::Denies } else { intent };
        }
        if link.is_some() { Intent::Names } else { self.lead }
    }
}
