//! How what is known changes along one edge of a slice, going from the sink towards the origin.

use super::entities;
use super::patterns::Pattern;
use super::proof::{Known, Proof, bits, fixes_the_host, quote_after};
use crate::facts::ir::{Const, Op, Value};
use crate::facts::link::{Effort, Site};
use crate::facts::path::Step;
use crate::finding::Family;
use crate::rules::{Applied, Fact, Meaning, Says};
use crate::verify::Solver;
use crate::verify::constants::{Context, HOLE};
use crate::verify::knowledge::covers;
use crate::verify::slice::{Node, Via};

impl Solver<'_, '_> {
    pub fn transfer(&mut self, family: Family, proof: Proof, from: &Node, via: &Via) -> Proof {
        match via {
            Via::After(before) => placed(family, proof, &self.sketch(from.context, before)),
            Via::Write(write, _) if self.is_harmless_store(family, *write) => Proof::SAFE,
            Via::Write(_, before) if !before.is_empty() => {
                placed(family, proof, &self.sketch(from.context, before))
            }
            Via::Placeholder { template, field } => {
                let template = self.sketch(from.context, &[*template]);
                let places =
                    placeholders(&template).filter(|place| *field == Step::ANY || place.field == *field);
                let proofs = places.map(|place| {
                    if place.is_number { Proof::SAFE } else { placed(family, proof, &place.before) }
                });
                proofs
                    .reduce(|one, other| if one.suffices(family) { other } else { one })
                    .unwrap_or(proof.and(Known::BUILT.into()))
            }
            Via::Result(exit) if family == Family::Xss && !proof.has(Known::DECODED) => {
                proof.and(entities::written_by(self.linker.function(exit.function)))
            }
            Via::Operand(place) => self
                .meaning(from.cursor.site)
                .map_or(proof, |applied| self.operated(family, proof, from.context, &applied, *place)),
            Via::Copy if !proof.has(Known::DECODED) => proof.and(self.piece(from).unwrap_or_default()),
            _ => proof,
        }
    }

    /// One piece of a split text holds no separator, as in `name.split("/")[-1]`.
    fn piece(&mut self, node: &Node) -> Option<Proof> {
        let site = node.cursor.site;
        let Op::Index(pieces, position) = *self.linker.op(site) else { return None };
        let split = self.meaning(site.with(pieces)).filter(|applied| applied.meaning == Meaning::Split)?;
        // With a limit, the piece at the far end holds the rest. A third operand says that it starts at the end.
        let is_limited = self.linker.call(site.with(pieces))?.values().last() != split.value(1);
        let Const::Int(position) = self.constant(node.context, position)? else { return None };
        let separator = self.constant(node.context, split.value(1)?)?;
        let is_whole = if split.value(2).is_some() { position != 0 } else { !is_limited || position == 0 };
        Some(Proof::lacking(separator.as_text().filter(|text| is_whole && text.len() == 1)?))
    }

    /// Whether a sanitiser names the field that is written, as it may a URL's query.
    fn is_harmless_store(&mut self, family: Family, write: Site) -> bool {
        let sanitises =
            |fact: &&Fact| matches!(&fact.says, Says::Sanitiser(it) if covers(&it.families, family));
        matches!(self.linker.op(write), Op::SetAttr(..))
            && self.book.facts(&self.names(write, Effort::LOCAL)).iter().any(sanitises)
    }

    fn operated(
        &mut self,
        family: Family,
        mut proof: Proof,
        context: Context,
        applied: &Applied,
        place: usize,
    ) -> Proof {
        match applied.meaning {
            Meaning::Decode => proof.and(Known::DECODED.into()),
            Meaning::Escape if !proof.has(Known::DECODED) => {
                proof.and(Proof::without(bits(['\'', '"', '\\']))).and(Known::BACKSLASHED.into())
            }
            Meaning::Filter if !proof.has(Known::DECODED) => proof
                .and(applied.value(1).map_or(Proof::NONE, |test| self.admitted_by(family, context, test))),
            meaning if meaning.is_a_match() && !proof.has(Known::DECODED) => {
                let patterns = self.patterns(context, applied).unwrap_or_default();
                let matched =
                    patterns.iter().map(Pattern::of_a_match).reduce(|one, other| one.or(other, family));
                proof.and(matched.unwrap_or_default())
            }
            Meaning::StripTags if !proof.has(Known::DECODED) => proof.and(Proof::without(bits(['<', '>']))),
            Meaning::Replace | Meaning::ReplaceFirst if !proof.has(Known::DECODED) => {
                proof.and(self.replaced(context, applied))
            }
            Meaning::Normalise
                if family == Family::Path && proof.has(Known::PREFIXED | Known::NOT_PARENT) =>
            {
                Proof::SAFE
            }
            Meaning::Normalise | Meaning::JoinPath if place > 0 => {
                let parts: Vec<Value> = applied.values_from(0).take(place).collect();
                let is_rooted_first = proof.has(Known::JOINED)
                    && applied.meaning == Meaning::Normalise
                    && self.sketch(context, &parts) == "/";
                proof.known.remove(Known::RESOLVED | Known::PREFIXED);
                proof.known.insert(Known::JOINED | Known::BUILT);
                proof
                    .known
                    .set(Known::SAFE, is_rooted_first || matches!(family, Family::Ssrf | Family::Redirect));
                proof
            }
            Meaning::Normalise if proof.has(Known::JOINED) => proof.and(Known::RESOLVED.into()),
            _ => proof,
        }
    }

    /// The patterns that a match may have, if all can be read.
    pub(super) fn patterns(&mut self, context: Context, matching: &Applied) -> Option<Vec<Pattern>> {
        self.choices(context, matching.value(1)?).iter().map(|it| Pattern::of(it, matching.meaning)).collect()
    }

    /// What a replacement takes out of a text, or escapes in it.
    pub(super) fn replaced(&mut self, context: Context, applied: &Applied) -> Proof {
        let (Some(patterns), Some(replacement)) = (applied.value(1), applied.value(2)) else {
            return Proof::NONE;
        };
        let replacement = self.constant(context, replacement);
        let replacement = replacement.as_ref().and_then(Const::as_text);
        let mut proof = Proof::NONE;
        for pattern in self.choices(context, patterns) {
            let is_global =
                applied.meaning == Meaning::Replace || matches!(pattern, Const::Regex { global: true, .. });
            let source = match &pattern {
                Const::Text(text)
                    if text.len() == 1 || !text.contains(['[', '\\', '^', '|', '+', '*', '(']) =>
                {
                    Const::text(regex::escape(text))
                }
                other => other.clone(),
            };
            proof = proof.and(
                Pattern::of(&source, Meaning::Matches).map_or(Proof::NONE, |it| it.when_removed(is_global)),
            );
        }
        let Some(replacement) = replacement else { return proof };
        let is_doubled = replacement.len() == 2 && replacement.as_bytes()[0] == replacement.as_bytes()[1];
        let closes_and_reopens =
            replacement.starts_with('\'') && replacement.ends_with('\'') && replacement.len() > 2;
        if replacement.starts_with('\\') && !is_doubled {
            proof.known.insert(Known::BACKSLASHED);
        } else if replacement.contains("$&") || replacement.contains("$1") {
            // The match is put back as it was.
            proof = Proof::NONE;
        } else if !is_doubled && !closes_and_reopens {
            proof.absent &= !bits(replacement.chars());
        }
        proof
    }
}

/// The value is put into a string, after `before`.
fn placed(family: Family, mut proof: Proof, before: &str) -> Proof {
    let is_fixed = match family {
        Family::Ssrf | Family::Redirect => fixes_the_host(before),
        // `resolve("/" + name)` cannot climb above the root, nor so above the base that it is then joined to.
        Family::Path => before == "/" && proof.has(Known::RESOLVED),
        // A key with a prefix is not `__proto__`.
        Family::Prototype => before.contains(|c| c != HOLE),
        _ => false,
    };
    if is_fixed {
        return Proof::SAFE;
    }
    if !before.is_empty() {
        proof.known.remove(Known::PREFIXED | Known::NOT_PARENT | Known::RESOLVED);
        proof.known.insert(Known::JOINED);
        proof.known.set(Known::ROOTED, before == "/");
    }
    proof.known.insert(Known::BUILT);
    Proof { quote: quote_after(proof.quote, before, family), ..proof }
}

struct Placeholder {
    field: Step,
    before: String,
    is_number: bool,
}

/// The fields of a template in the style of `printf`, or of Python's `format`.
fn placeholders(template: &str) -> impl Iterator<Item = Placeholder> {
    static FIELD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let printf = r"%(?:\((?<key>[^)]*)\))?[-+ #0-9.*]*[lhz]*(?<kind>[a-zA-Z%])";
        regex::Regex::new(&format!(r"{printf}|\{{(?<name>[A-Za-z0-9_]*)[^{{}}\s]*\}}"))
            .expect("it is well formed")
    });
    let (mut before, mut end, mut position) = (String::new(), 0, 0);
    FIELD.captures_iter(template).filter(|field| &field[0] != "%%").map(move |field| {
        let whole = field.get_match();
        before.push_str(&template[end..whole.start()]);
        let name = field
            .name("key")
            .or(field.name("name"))
            .map(|name| name.as_str())
            .filter(|name| !name.is_empty());
        let is_number = field.name("kind").is_some_and(|kind| "diufeg".contains(kind.as_str()));
        let placeholder = Placeholder {
            field: name.map_or(Step::position(position), Step::field),
            before: before.clone(),
            is_number,
        };
        before.push(HOLE);
        (end, position) = (whole.end(), position + 1);
        placeholder
    })
}
