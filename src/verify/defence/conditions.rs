//! What one condition proves of the subject, by being true or false.

use super::checks::Checker;
use super::patterns::Pattern;
use super::proof::{Known, Proof, bits, fixes_the_host};
use crate::facts::grow_stack;
use crate::facts::ir::{Const, Op, Operator, Value};
use crate::facts::link::{Effort, Passing, Target};
use crate::facts::path::Path;
use crate::finding::Family;
use crate::rules::format::Outcome;
use crate::rules::{Applied, Meaning, Says, Topics};
use crate::verify::knowledge::covers;

impl Checker<'_, '_, '_> {
    /// Remembered, since flags that are made of flags share their parts.
    pub(super) fn implied(&mut self, condition: Value, truth: bool) -> Proof {
        if let Some(known) = self.implications.get(&(condition, truth)) {
            return *known;
        }
        let proof = self.implied_afresh(condition, truth);
        self.implications.insert((condition, truth), proof);
        proof
    }

    fn implied_afresh(&mut self, condition: Value, truth: bool) -> Proof {
        let op = self.body.op(condition);
        if !truth && op.as_call().is_some_and(|call| call.constructs) {
            return Proof::EXACT;
        }
        if !self.is_derived(condition)
            && !matches!(
                op,
                Op::Const(_) | Op::Phi(_) | Op::Not(_) | Op::Binary(Operator::And | Operator::Or, ..)
            )
        {
            return self.implied_by_flag(condition, truth);
        }
        grow_stack(|| match op {
            // It cannot be so, and anything follows.
            Op::Const(Const::Bool(value)) if *value != truth => Proof::EXACT,
            Op::Const(Const::Int(value)) if (*value != 0) != truth => Proof::EXACT,
            Op::Const(Const::Null) if truth => Proof::EXACT,
            Op::Const(Const::Text(text)) if text.is_empty() == truth => Proof::EXACT,
            Op::Const(_) => Proof::NONE,
            Op::Not(operand) => self.implied(*operand, !truth),
            Op::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let (by_left, by_right) = (self.implied(*left, truth), self.implied(*right, truth));
                match (*operator == Operator::And) == truth {
                    true => by_left.and(by_right),
                    false if by_left == Proof::NONE => Proof::NONE,
                    false => by_left.or(by_right, self.family),
                }
            }
            Op::Phi(operands) if !self.is_subject(condition) => {
                self.implied_by_each(condition, operands, truth)
            }
            Op::Binary(Operator::Equal, one, other) => self.equality(*one, *other, truth),
            Op::Binary(Operator::Less, small, large) => self.order(*small, *large, truth),
            Op::Binary(Operator::In, part, whole) => self.membership(*part, *whole, truth),
            // `~text.indexOf(part)`
            Op::Binary(Operator::Subtract, _, position) => self.found_at(*position, truth),
            Op::Call(_) if !self.is_subject(condition) => {
                let proved = self.after_call(condition, if truth { Outcome::Truthy } else { Outcome::Falsy });
                if truth || proved != Proof::NONE { proved } else { self.lift(condition, Proof::EXACT) }
            }
            Op::Index(table, key) if self.is_derived(*key) && !self.is_derived(*table) && truth => {
                self.membership(*key, *table, true)
            }
            // One of a call's several results.
            Op::Index(results, _)
                if self.body.op(*results).as_call().is_some() && !self.is_subject(condition) =>
            {
                self.after_call(*results, if truth { Outcome::Truthy } else { Outcome::Falsy })
            }
            Op::Attr(object, _) if self.is_a_guard(condition, truth) => self.lift(*object, Proof::SAFE),
            _ if truth => Proof::NONE,
            _ => self.lift(condition, Proof::EXACT),
        })
    }

    /// Whether a rule says that this property, by having this truth, vouches for its object.
    fn is_a_guard(&mut self, property: Value, truth: bool) -> bool {
        let (site, outcome) = (self.site(property), if truth { Outcome::Truthy } else { Outcome::Falsy });
        let vouches = |says: &Says| matches!(says, Says::Guard(guard) if guard.families.contains(&self.family) && guard.safe_if == outcome);
        self.solver.topics(site).contains(Topics::MEANING)
            && self.solver.facts_of(site, Effort::LOCAL).iter().any(|fact| vouches(&fact.says))
    }

    /// A comparison of a flag that checks have set. An error that is made on the spot is never empty.
    fn implied_by_flag(&mut self, condition: Value, truth: bool) -> Proof {
        match self.body.op(condition) {
            Op::Binary(Operator::Equal, flag, other) if matches!(self.body.op(*flag), Op::Phi(_)) => {
                self.truth_of(*other).map_or(Proof::NONE, |other| self.implied(*flag, other == truth))
            }
            Op::Call(_) if !truth && self.solver.is_fresh_error(self.site(condition)) => Proof::EXACT,
            _ => Proof::NONE,
        }
    }

    fn implied_by_each(&mut self, phi: Value, operands: &[Value], truth: bool) -> Proof {
        let home = self.body.home(phi);
        let mut all = Proof::EXACT;
        for (from, operand) in self.body.block(home).predecessors.iter().zip(operands) {
            let is_looping =
                *from >= home && matches!(self.body.op(*operand), Op::Phi(_) | Op::Binary(..) | Op::Not(_));
            let by_value = if is_looping { Proof::NONE } else { self.implied(*operand, truth) };
            let by_path = if by_value == Proof::EXACT { by_value } else { self.end_of(*from) };
            all = all.or(by_value.and(by_path), self.family);
            if all == Proof::NONE {
                break;
            }
        }
        all
    }

    /// The truth that a comparison with this literal tests for.
    fn truth_of(&self, literal: Value) -> Option<bool> {
        match self.body.op(literal) {
            Op::Const(Const::Bool(truth)) => Some(*truth),
            Op::Const(Const::Null | Const::Int(0)) => Some(false),
            Op::Const(Const::Int(1)) => Some(true),
            Op::Const(Const::Text(text)) if text.is_empty() => Some(false),
            _ => None,
        }
    }

    fn equality(&mut self, one: Value, other: Value, is_equal: bool) -> Proof {
        let (side, other) = if self.is_derived(one) && !self.is_subject(one) || !self.is_derived(other) {
            (one, other)
        } else {
            (other, one)
        };
        let (applied, constant) = (
            self.solver.meaning(self.site(side)).filter(|_| !self.is_subject(side)),
            self.solver.constant(self.context, other),
        );
        let operands =
            applied.as_ref().and_then(|applied| Some((applied.meaning, applied.value(0)?, applied.value(1))));
        if self.is_derived(other) {
            // It is unchanged by cleaning: `basename(name) == name`.
            return if is_equal { self.cleaned_by(side) } else { Proof::NONE };
        }
        let position = match (self.body.op(side), operands) {
            (Op::Index(text, position), _) if !self.is_subject(side) => Some((*text, *position)),
            (_, Some((Meaning::CharAt | Meaning::Substring, text, Some(position)))) => Some((text, position)),
            _ => None,
        };
        let position = position.filter(|(text, _)| {
            self.body.op(*text).as_call().is_none()
                || self.is_subject(*text)
                || self.solver.meaning(self.site(*text)).is_some()
        });
        match (
            operands,
            &constant,
            position.and_then(|(text, at)| Some((text, self.solver.constant(self.context, at)?))),
        ) {
            (Some((Meaning::IndexOf, text, Some(prefix))), Some(Const::Int(0)), _) => {
                self.starts_with(text, prefix, is_equal)
            }
            (Some((Meaning::IndexOf, ..)), Some(Const::Int(-1) | Const::Bool(false) | Const::Null), _) => {
                self.found_at(side, !is_equal)
            }
            (_, _, Some((text, Const::Int(0) | Const::Null))) if self.truth_of(other).is_none() => {
                self.starts_with(text, other, is_equal)
            }
            (_, Some(Const::Text(second)), Some((text, Const::Int(1)))) if &**second == "/" && !is_equal => {
                self.lift(text, Known::NO_AUTHORITY.into())
            }
            (None, Some(Const::Int(-1)), _) if !is_equal => self.succeeded(side),
            _ if let Some(truth) = self.truth_of(other) => self.implied(side, truth == is_equal),
            // One character of a text says nothing of the others.
            (_, Some(Const::Text(character)), _)
                if is_equal && character.len() == 1 && self.is_a_piece(side) =>
            {
                self.lift(side, Proof::without(!bits(character.chars())))
            }
            _ if is_equal => self.lift(side, Proof::EXACT),
            _ => self.differs_from(side, other),
        }
    }

    /// The value is none of the constants that `others` is or holds.
    fn differs_from(&mut self, value: Value, others: Value) -> Proof {
        let lacking = self.lacking(others);
        let is_a_piece = self.is_a_piece(value) || matches!(self.body.op(value), Op::Param(_));
        self.lift(value, if is_a_piece { lacking } else { lacking.only(Known::NOT_PROTO) })
    }

    fn is_a_piece(&mut self, value: Value) -> bool {
        matches!(self.body.op(value), Op::Element(_) | Op::Index(..))
            || self.solver.meaning(self.site(value)).is_some_and(|applied| applied.meaning == Meaning::CharAt)
    }

    fn lacking(&mut self, parts: Value) -> Proof {
        let choices = self.solver.choices(self.context, parts);
        // A loop over a string gives its characters.
        let is_each_character = matches!(self.body.op(parts), Op::Element(_)) && choices.len() == 1;
        let texts = choices.iter().filter_map(Const::as_text);
        let patterns = choices.iter().filter(|choice| matches!(choice, Const::Regex { .. }));
        let refused = patterns.filter_map(|it| Some(Pattern::of(it, Meaning::Matches)?.when_refused()));
        texts.fold(refused.fold(Proof::NONE, Proof::and), |all, text| {
            all.and(if is_each_character { Proof::without(bits(text.chars())) } else { Proof::lacking(text) })
        })
    }

    fn order(&mut self, small: Value, large: Value, truth: bool) -> Proof {
        let bounded = if truth { small } else { large };
        match (self.solver.constant(self.context, small), self.solver.constant(self.context, large)) {
            _ if self.family == Family::Memory && self.is_derived(bounded) => Proof::SAFE,
            (_, Some(Const::Text(bound))) => self.within(small, &bound, |c, bound| (c < bound) == truth),
            (Some(Const::Text(bound)), _) => self.within(large, &bound, |c, bound| (bound < c) == truth),
            (_, Some(Const::Int(0))) if !truth => self.found_at(small, true).and(self.succeeded(small)),
            (_, Some(Const::Int(0))) => self.found_at(small, false),
            (Some(Const::Int(-1)), _) => self.found_at(large, truth),
            (Some(Const::Int(0)), _)
                if self.solver.meaning(self.site(large)).is_none_or(|it| it.meaning != Meaning::IndexOf) =>
            {
                self.implied(large, truth)
            }
            _ => Proof::NONE,
        }
    }

    /// A character lies on one side of a `bound`.
    fn within(&mut self, character: Value, bound: &str, admits: impl Fn(u8, u8) -> bool) -> Proof {
        let &[bound] = bound.as_bytes() else { return Proof::NONE };
        let refused = (0..128).filter(|other| !admits(*other, bound)).map(char::from);
        self.lift(character, Proof::without(bits(refused)))
    }

    /// A function of the project, which fails with a negative `status`, did not.
    fn succeeded(&mut self, status: Value) -> Proof {
        let is_own = !self.solver.linker.callees(self.site(status)).functions.is_empty();
        if is_own { self.after_call(status, Outcome::Falsy) } else { Proof::NONE }
    }

    /// `position` is the result of a search, which found something or did not.
    fn found_at(&mut self, position: Value, is_found: bool) -> Proof {
        let search =
            self.solver.meaning(self.site(position)).filter(|applied| applied.meaning == Meaning::IndexOf);
        search
            .and_then(|it| it.value(1).zip(it.value(0)))
            .map_or(Proof::NONE, |(part, whole)| self.membership(part, whole, is_found))
    }

    fn membership(&mut self, part: Value, whole: Value, is_in: bool) -> Proof {
        match (self.is_derived(part), self.is_derived(whole), is_in) {
            (true, false, true) => match &self.solver.choices(self.context, whole)[..] {
                [Const::Text(alphabet)] if self.solver.constant(self.context, whole).is_some() => {
                    self.lift(part, Proof::without(!bits(alphabet.chars())))
                }
                // Every object has the keys of its prototype.
                [] if self.family == Family::Prototype => Proof::NONE,
                _ => self.lift(part, Proof::EXACT),
            },
            (true, false, false) => self.differs_from(part, whole),
            (false, true, false) => {
                let lacking = self.lacking(part);
                self.lift(whole, lacking)
            }
            (false, true, true)
                if self.solver.meaning(self.site(whole)).is_some_and(|it| it.meaning == Meaning::Parents) =>
            {
                self.lift(whole, Proof::EXACT)
            }
            _ => Proof::NONE,
        }
    }

    fn starts_with(&mut self, text: Value, prefix: Value, truth: bool) -> Proof {
        let choices = self.solver.choices(self.context, prefix);
        let mut proofs = choices.iter().filter_map(Const::as_text).map(|prefix| match (prefix, truth) {
            ("/", true) => Known::ROOTED.into(),
            ("'" | "\"", true) => Proof { quote: prefix.chars().next(), ..Proof::NONE },
            (_, true)
                if matches!(self.family, Family::Ssrf | Family::Redirect)
                    && fixes_the_host(prefix)
                    && !prefix.ends_with("//") =>
            {
                Proof::SAFE
            }
            (_, true) if prefix.len() > 1 && !prefix.contains(':') && !prefix.starts_with("http") => {
                Known::PREFIXED.into()
            }
            ("//", false) => Known::NO_AUTHORITY.into(),
            ("__", false) => Known::NOT_PROTO.into(),
            (_, false) if prefix.starts_with("..") || prefix == "." => Known::NOT_PARENT.into(),
            _ => Proof::NONE,
        });
        let proof = match proofs.next() {
            Some(first) if truth => proofs.fold(first, |all, other| all.or(other, self.family)),
            Some(first) => proofs.fold(first, Proof::and),
            None if !truth && self.solver.sketch(self.context, &[prefix]).starts_with("..") => {
                Known::NOT_PARENT.into()
            }
            None if !truth || self.is_derived(prefix) => Proof::NONE,
            None if matches!(self.family, Family::Ssrf | Family::Redirect) => Proof::SAFE,
            None => Known::PREFIXED.into(),
        };
        self.lift(text, proof)
    }

    /// What follows from the way that a call ended.
    pub(super) fn after_call(&mut self, call: Value, outcome: Outcome) -> Proof {
        let site = self.site(call);
        let Some(invocation) = self.solver.invocation(site) else { return Proof::NONE };
        let mut proof = Proof::NONE;
        for fact in &invocation.facts {
            if let Says::Guard(guard) = &fact.says
                && covers(&guard.families, self.family)
                && guard.safe_if == outcome
            {
                let proved = if guard.families.is_empty() { Proof::EXACT } else { Proof::SAFE };
                fact.operands(invocation.call)
                    .iter()
                    .for_each(|(value, _)| proof = proof.and(self.lift(*value, proved)));
            }
        }
        if let Some(applied) = self.solver.meaning_of(site, &invocation) {
            proof = proof.and(self.after_test(&applied, outcome).unwrap_or_default());
        }
        let validators = invocation.callees.functions.iter().take(4).map(|callee| {
            let mut proof = Proof::NONE;
            for (value, param, passing) in self.derived_arguments(call, *callee) {
                if matches!(passing, Passing::Whole | Passing::AsItem(_)) {
                    let proved = self.summary(*callee, Some(site), param, self.path_in(value), outcome);
                    proof = proof.and(self.lift(value, proved));
                }
            }
            proof
        });
        let validators: Vec<_> = validators.collect();
        proof.and(validators.into_iter().reduce(|one, other| one.or(other, self.family)).unwrap_or_default())
    }

    fn after_test(&mut self, applied: &Applied, outcome: Outcome) -> Option<Proof> {
        let (first, second, truth) = (applied.value(0)?, applied.value(1), outcome == Outcome::Truthy);
        Some(match (applied.meaning, outcome) {
            (Meaning::Require, Outcome::Returns) => self.implied(first, true),
            (Meaning::RequireStart, Outcome::Returns) => self.starts_with(first, second?, true),
            (_, Outcome::Returns) => return None,
            (Meaning::Equals, _) => self.equality(first, second?, truth),
            (Meaning::Compare, _) => self.equality(first, second?, !truth),
            (Meaning::CompareStart, _) => self.starts_with(first, second?, !truth),
            (Meaning::StartsWith, _) => self.starts_with(first, second?, truth),
            (Meaning::Contains | Meaning::IndexOf | Meaning::Find, _) => {
                self.membership(second?, first, truth)
            }
            (Meaning::ContainsAny, Outcome::Falsy) => {
                let characters = self.solver.constant(self.context, second?)?;
                self.lift(first, Proof::without(bits(characters.as_text()?.chars())))
            }
            (Meaning::Element, Outcome::Truthy) if !self.is_derived(first) => {
                self.membership(second?, first, true)
            }
            // Input can have `__proto__` as a key of its own.
            (Meaning::HasOwn, _) if self.family == Family::Prototype => {
                self.membership(second?, first, truth)
            }
            (Meaning::HasOwn, Outcome::Truthy) if !self.has_keys_of(first) => {
                self.lift(second?, Proof::EXACT)
            }
            (Meaning::IsText, Outcome::Truthy) if self.subjects[0].1.seeks_structure() => {
                self.lift(first, Proof::EXACT)
            }
            (Meaning::IsEmpty, _) => self.implied(first, !truth),
            (Meaning::EndsWith, Outcome::Truthy) => {
                let is_whole_label = self
                    .solver
                    .choices(self.context, second?)
                    .iter()
                    .all(|it| it.as_text().is_some_and(|it| it.starts_with('.')));
                self.lift(first, if is_whole_label { Known::SUFFIXED.into() } else { Proof::NONE })
            }
            (meaning, _) if meaning.is_a_match() && self.is_derived(first) => {
                let proof = match truth {
                    true => self.when_matched(applied),
                    false => self
                        .solver
                        .patterns(self.context, applied)?
                        .iter()
                        .map(Pattern::when_refused)
                        .reduce(Proof::and),
                };
                self.lift(first, proof?)
            }
            (Meaning::Any, _) | (Meaning::All, Outcome::Truthy) => {
                self.quantified(first, second, outcome, truth == (applied.meaning == Meaning::All))
            }
            _ => return None,
        })
    }

    /// What a match proves, whichever of its patterns it has.
    pub(super) fn when_matched(&mut self, matching: &Applied) -> Option<Proof> {
        let (family, patterns) = (self.family, self.solver.patterns(self.context, matching)?);
        patterns.iter().map(|it| it.when_matched(family)).reduce(|one, other| one.or(other, family))
    }

    /// Whether the subject is a key of `object`, which makes it no surprise that the object has it.
    fn has_keys_of(&self, object: Value) -> bool {
        let sources = std::iter::successors(Some(self.subjects[0].0), |value| match self.body.op(*value) {
            Op::Key(from) | Op::Element(from) | Op::Index(from, _) => Some(*from),
            Op::Call(call) => call.positional().next(),
            _ => None,
        });
        self.is_derived(object) || sources.take(4).any(|source| self.shape.same(source, object))
    }

    /// A test had `outcome` for every element of a collection, or for some.
    fn quantified(
        &mut self,
        collection: Value,
        test: Option<Value>,
        outcome: Outcome,
        is_for_every: bool,
    ) -> Proof {
        let Some(test) = test else {
            let is_entry = |user: Value| {
                if let Op::SetIndex(_, _, entry) = self.body.op(user) { Some(*entry) } else { None }
            };
            let entries: Vec<_> = self.shape.users(collection).filter_map(is_entry).collect();
            return entries
                .into_iter()
                .fold(Proof::NONE, |all, entry| all.and(self.implied(entry, outcome == Outcome::Truthy)));
        };
        if let Some((_, reading)) =
            self.closures_over_subject().into_iter().find(|(closure, _)| *closure == test)
        {
            return self.summary(reading.function, None, reading.value, self.subjects[0].1, outcome);
        }
        let proved = if is_for_every { self.of_each_element(test, outcome) } else { Proof::NONE };
        self.lift(collection, proved)
    }

    /// What the callback `test` has proved of the element that it was given, if it ends with `outcome`.
    pub(super) fn of_each_element(&mut self, test: Value, outcome: Outcome) -> Proof {
        let targets = self.solver.linker.resolve(self.site(test), Effort::LOCAL);
        let callback = targets
            .first()
            .copied()
            .and_then(Target::site)
            .and_then(|site| self.solver.linker.function_at(site));
        let element = callback.and_then(|callback| {
            Some((callback, self.solver.linker.function(callback).explicit_params().next()?.value))
        });
        element.map_or(Proof::NONE, |(callback, element)| {
            self.summary(callback, None, element, Path::WHOLE, outcome)
        })
    }
}
