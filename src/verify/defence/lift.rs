//! Carries what is proved of a derived value, such as a parsed host or a resolved path, back to the subject.

use super::checks::Checker;
use super::proof::{Known, Proof};
use crate::facts::ir::{Body, Const, Op, Operator, Value, forward_operands};
use crate::facts::link::Site;
use crate::finding::Family;
use crate::rules::{Applied, Meaning, Says};
use crate::verify::knowledge::covers;

/// Through how many operations a proof is carried.
const MAX_HOPS: usize = 16;

impl Checker<'_, '_, '_> {
    pub(super) fn is_subject(&self, value: Value) -> bool {
        self.subjects.iter().any(|(subject, _)| self.shape.same(*subject, value))
    }

    pub(super) fn lift(&mut self, mut value: Value, mut proof: Proof) -> Proof {
        for _ in 0..MAX_HOPS {
            if proof == Proof::NONE || !self.is_derived(value) {
                break;
            }
            if self.is_subject(value) {
                return proof;
            }
            let op = self.body.op(value);
            let operands = match op {
                Op::Call(call) => call.receiver.into_iter().chain(call.values()).collect(),
                Op::Phi(operands) => {
                    forward_operands(&self.body.blocks, self.body.home(value), operands).collect()
                }
                _ => op.operands(),
            };
            let Some(source) = operands.iter().copied().find(|operand| self.is_derived(*operand)) else {
                break;
            };
            proof = self.through(value, source, proof);
            value = source;
        }
        Proof::NONE
    }

    /// What `proof` of `value` says of `source`, from which it is made.
    fn through(&mut self, value: Value, source: Value, proof: Proof) -> Proof {
        let lasting = proof.only(Known::SAFE);
        let of_a_part = Proof {
            known: proof.known & (Known::SAFE | Known::EXACT | Known::NO_DOTS | Known::NOT_PROTO),
            ..proof
        };
        let is_contained =
            self.family == Family::Path && proof.has(Known::PREFIXED | Known::NOT_PARENT | Known::EXACT);
        let is_url = matches!(self.family, Family::Ssrf | Family::Redirect);
        match self.body.op(value) {
            // It may be another parameter, of which the same is then true instead.
            Op::Phi(operands) if operands.iter().any(|other| self.is_another_parameter(*other)) => {
                return Proof::NONE;
            }
            Op::Phi(_) | Op::Element(_) | Op::Binary(Operator::Or, ..) => return proof,
            Op::Concat(parts) => return if parts[0] == source { proof } else { of_a_part },
            Op::Object(_) => return proof,
            Op::Index(collection, key) if *collection == source => {
                let is_one_of_results = self.body.op(source).as_call().is_some()
                    && self.solver.meaning(self.site(source)).is_none_or(|it| it.meaning != Meaning::Split);
                return match self.solver.constant(self.context, *key) {
                    None if is_from_the_end(self.body, *key) => lasting,
                    None => of_a_part,
                    Some(_) if is_one_of_results => proof,
                    Some(_) => lasting,
                };
            }
            _ => {}
        }
        let applied = self.solver.meaning(self.site(value));
        let position = applied.as_ref().and_then(|applied| applied.value(1));
        match applied.as_ref().map(|applied| applied.meaning) {
            // What a key found, or failed to find, says nothing of the key's own text.
            Some(Meaning::Element) if position == Some(source) => lasting,
            Some(Meaning::Substring) if applied.as_ref().is_some_and(|it| self.drops_only_the_ends(it)) => {
                lasting.and(Proof::without(proof.absent))
            }
            Some(Meaning::CharAt | Meaning::Element)
                if position.is_some_and(|at| is_from_the_end(self.body, at)) =>
            {
                lasting
            }
            Some(Meaning::Same | Meaning::Keep | Meaning::Decode | Meaning::Fresh) => proof,
            Some(Meaning::Split | Meaning::CharAt | Meaning::Concat | Meaning::Format | Meaning::Element) => {
                of_a_part
            }
            Some(Meaning::JoinPath) => proof,
            Some(Meaning::Normalise | Meaning::RelativePath) if is_contained => Proof::SAFE,
            Some(Meaning::Normalise | Meaning::RelativePath) => proof,
            Some(Meaning::CommonPrefix | Meaning::Parents) if proof.has(Known::EXACT | Known::PREFIXED) => {
                Known::PREFIXED.into()
            }
            Some(Meaning::Host) if is_url && proof.has(Known::EXACT | Known::SUFFIXED) => Proof::SAFE,
            // Changing separators or case hides nothing.
            Some(Meaning::Replace | Meaning::ReplaceFirst) => proof.only(
                Known::SAFE
                    | Known::PREFIXED
                    | Known::NO_DOTS
                    | Known::NOT_PARENT
                    | Known::ROOTED
                    | Known::NO_AUTHORITY,
            ),
            None if is_contained
                && !proof.has(Known::EXACT)
                && self.calls(self.site(value), Meaning::Normalise) =>
            {
                Proof::SAFE
            }
            None if is_url
                && proof.has(Known::EXACT | Known::SUFFIXED)
                && self.calls(self.site(value), Meaning::Host) =>
            {
                Proof::SAFE
            }
            _ => lasting,
        }
    }

    /// `text[1:-1]`, which is how the inside of a quoted value is examined.
    fn drops_only_the_ends(&mut self, substring: &Applied) -> bool {
        let bounds = [1, 2].map(|place| self.solver.constant(self.context, substring.value(place)?));
        bounds == [Some(Const::Int(1)), Some(Const::Int(-1))]
    }

    fn is_another_parameter(&self, value: Value) -> bool {
        matches!(self.body.op(value), Op::Param(_)) && !self.is_derived(value)
    }

    /// Whether the site calls a project function that is a thin cover for an operation with this meaning.
    fn calls(&mut self, site: Site, meaning: Meaning) -> bool {
        self.solver.linker.callees(site).functions.iter().any(|callee| {
            let body = self.solver.linker.body(*callee);
            body.ops.len() < 60
                && body.values().any(|(value, _)| {
                    self.solver.meaning(callee.at(value)).is_some_and(|it| it.meaning == meaning)
                })
        })
    }

    /// What is known of a value that the operation `cleaner` leaves as it is.
    pub(super) fn cleaned_by(&mut self, cleaner: Value) -> Proof {
        let (site, family) = (self.site(cleaner), self.family);
        let Some(invocation) = self.solver.invocation(site) else { return Proof::NONE };
        let sanitises =
            |says: &Says| matches!(says, Says::Sanitiser(sanitiser) if covers(&sanitiser.families, family));
        match self.solver.meaning_of(site, &invocation) {
            _ if invocation.facts.iter().any(|fact| sanitises(&fact.says)) => Proof::SAFE,
            Some(applied) if applied.meaning == Meaning::Normalise && family == Family::Path => Proof::SAFE,
            Some(applied) if applied.meaning == Meaning::Replace => {
                self.solver.replaced(self.context, &applied)
            }
            _ => Proof::NONE,
        }
    }
}

/// A position such as `length - 1` picks one part, where a loop's counter stands for each.
fn is_from_the_end(body: &Body, position: Value) -> bool {
    matches!(body.op(position), Op::Binary(Operator::Subtract, ..))
}
