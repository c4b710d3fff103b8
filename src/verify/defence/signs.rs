//! Signs of a defence that was not proved. They refute no flow, but they add to its doubt.

use rustc_hash::FxHashSet;
use ustr::Ustr;

use super::checks::Checker;
use super::patterns::Pattern;
use super::proof::{Known, Proof};
use crate::facts::file::Role;
use crate::facts::ir::{BlockId, Const, Op, Operator, Point, Value};
use crate::facts::link::{Passing, Site};
use crate::finding::Family;
use crate::rules::{Meaning, WORDS};
use crate::verify::Solver;
use crate::verify::constants::{Context, HOLE};
use crate::verify::doubt::Guesses;
use crate::verify::knowledge::Invocation;
use crate::verify::slice::{Edge, Node, Via};

/// How far a condition is taken apart.
const DEPTH: u8 = 5;

impl Checker<'_, '_, '_> {
    /// What a flow must assume of the checks that every path to `point` passes.
    pub(super) fn signs_before(&mut self, point: Point) -> Guesses {
        let (body, first) = (self.body, self.body.home(self.subjects[0].0).max(self.horizon));
        let mut signs = Guesses::empty();
        for block in body.dominators(point.block).take_while(|block| *block >= first) {
            if let Some((condition, _)) = body.block(block).guard {
                signs |= self.signs_in(condition, DEPTH);
            }
            for call in self.calls_before(if block == point.block { point } else { Point::end_of(block) }) {
                // A validator that throws is called for nothing else.
                if self.shape.users(call).next().is_none() {
                    signs |= self.signs_in_callees(call, true);
                }
            }
        }
        signs
    }

    /// What a flow must assume of the subject's own place: a function that examines it and gives it back, or a
    /// request that the program writes to.
    pub(super) fn signs_at_subject(&mut self, exit: Point) -> Guesses {
        let (subject, path) = self.subjects[0];
        match self.body.op(subject) {
            Op::Param(_) if self.shape.returns.iter().any(|it| self.body.before(*it) == exit) => {
                self.all_signs() & (Guesses::HOST | Guesses::PATTERN)
            }
            Op::Global(name) if !path.is_whole() => Guesses::REWRITTEN.when(self.has_a_setter(*name)),
            _ => Guesses::empty(),
        }
    }

    /// Whether some function of this file stores into the global, under a key that it is given.
    fn has_a_setter(&mut self, global: Ustr) -> bool {
        let (solver, file) = (&mut *self.solver, self.context.function.file);
        let is_a_store = |_: &_, op: &Op| matches!(op, Op::SetIndex(..));
        let stores = solver.linker.sites_with(file, Role::Store.key("[]"), is_a_store);
        stores.into_iter().any(|store| {
            let Op::SetIndex(table, ..) = *solver.linker.op(store) else { return false };
            *solver.linker.op(store.with(table)) == Op::Global(global) && solver.is_keyed_store(store)
        })
    }

    fn signs_in(&mut self, condition: Value, depth: u8) -> Guesses {
        // The host may have been parsed from an earlier form of the subject.
        let may_be_host = depth < DEPTH && matches!(self.family, Family::Ssrf | Family::Redirect);
        if depth == 0 || !(self.is_derived(condition) || may_be_host) || self.is_subject(condition) {
            return Guesses::empty();
        }
        let op = self.body.op(condition);
        let applied = self.solver.meaning(self.site(condition));
        let own = match (op, applied.as_ref().map(|it| (it.meaning, it.value(1)))) {
            (_, Some((Meaning::Host, _))) => {
                Guesses::HOST.when(matches!(self.family, Family::Ssrf | Family::Redirect))
            }
            _ if !self.is_derived(condition) => Guesses::empty(),
            (_, Some((meaning, Some(pattern)))) if meaning.is_a_match() => {
                Guesses::CHECK | self.solver.signs_in_pattern(self.context, pattern)
            }
            (_, Some((Meaning::ContainsAny | Meaning::CommonPrefix, _))) => Guesses::CHECK,
            (&Op::Binary(Operator::In, part, _), _)
            | (_, Some((Meaning::StartsWith | Meaning::Contains | Meaning::IndexOf, Some(part)))) => {
                Guesses::CHECK.when(self.may_be_special(part))
            }
            (Op::Call(_), None) => {
                let is_a_truth = |user| matches!(self.body.op(user), Op::Not(_) | Op::Binary(..));
                let is_an_unread_test = self.shape.users(condition).all(is_a_truth)
                    && self
                        .solver
                        .unknown_name(self.site(condition))
                        .is_some_and(|(_, name)| WORDS.testing.is_in(&name));
                self.signs_in_callees(condition, false) | Guesses::TEST.when(is_an_unread_test)
            }
            _ => Guesses::empty(),
        };
        op.operands().into_iter().fold(own, |signs, part| signs | self.signs_in(part, depth - 1))
    }

    /// Whether looking for `part` in the subject, or for the subject in a list, may be meant as a defence.
    fn may_be_special(&mut self, part: Value) -> bool {
        let special: &[&str] = match self.family {
            Family::Path => &["..", "/", "\\"],
            Family::Ssrf | Family::Redirect => &["/"],
            Family::Prototype => &["__", "prototype"],
            _ => &["'", "\"", "<", ";", "(", "`"],
        };
        match self.solver.constant(self.context, part) {
            Some(Const::Text(text)) => special.iter().any(|special| text.contains(special)),
            other => other.is_none(),
        }
    }

    /// The checks, anywhere in the project's functions that `call` runs, of what it passes them.
    fn signs_in_callees(&mut self, call: Value, must_throw: bool) -> Guesses {
        let (site, mut signs) = (self.site(call), Guesses::empty());
        if self.depth == 0 || !self.is_derived(call) {
            return signs;
        }
        for callee in self.solver.linker.callees(site).functions.into_iter().take(2) {
            for (value, param, passing) in self.derived_arguments(call, callee) {
                let (context, path) = (Context { function: callee, call: Some(site) }, self.path_in(value));
                if passing == Passing::Whole
                    && let Some(mut inner) = self.enter(context, param, path)
                {
                    let own = inner.all_signs();
                    signs |= own.when(!own.is_empty() && (!must_throw || inner.may_stop()));
                }
            }
        }
        signs | Guesses::VALIDATOR.when(!signs.is_empty())
    }

    fn all_signs(&mut self) -> Guesses {
        let (body, shape) = (self.body, self.shape);
        let guards = body.blocks.iter().filter_map(|block| block.guard.filter(|(_, truth)| *truth));
        let results = shape.returns.iter().flat_map(|exit| body.op(*exit).operands());
        let conditions = guards.map(|(condition, _)| condition).chain(results);
        let signs_in = |condition| {
            let signs = self.signs_in(condition, DEPTH);
            signs | Guesses::ADEQUATE.when(!signs.is_empty() && self.has_an_adequate_test(condition, DEPTH))
        };
        conditions.map(signs_in).collect()
    }

    /// Whether some part of a condition is a pattern that would be defence enough, had every path to pass it.
    fn has_an_adequate_test(&mut self, condition: Value, depth: u8) -> bool {
        let Some(deeper) = depth.checked_sub(1).filter(|_| self.is_derived(condition)) else { return false };
        match self.solver.meaning(self.site(condition)).filter(|it| it.meaning.is_a_match()) {
            Some(matching) => self.when_matched(&matching).is_some_and(|proof| proof.suffices(self.family)),
            None => self
                .body
                .op(condition)
                .operands()
                .into_iter()
                .any(|part| self.has_an_adequate_test(part, deeper)),
        }
    }

    /// Whether some path ends in a throw or an exit.
    fn may_stop(&mut self) -> bool {
        let (body, shape) = (self.body, self.shape);
        let mut blocks = (0..body.blocks.len())
            .map(BlockId::at)
            .filter(|id| body.block(*id).guard.is_some() || body.block(*id).predecessors.len() == 1);
        let followed = body.blocks.iter().flat_map(|block| block.predecessors.iter().copied());
        let going_on: FxHashSet<_> =
            followed.chain(shape.returns.iter().map(|exit| body.home(*exit))).collect();
        blocks.any(|id| !going_on.contains(&id) || self.is_stopped(id))
    }
}

impl Solver<'_, '_> {
    /// What a flow must assume of the operation at `node`, which it passes by `edge`.
    pub fn signs_of_cleaning(&mut self, family: Family, proof: Proof, node: &Node, edge: &Edge) -> Guesses {
        let site = if let Via::Write(call, _) = edge.via { call } else { node.cursor.site };
        if proof.has(Known::DECODED) {
            return Guesses::empty();
        } else if edge.guesses.contains(Guesses::OPERAND) {
            return Guesses::NAME.when(self.sounds_like_cleaning(site, family));
        }
        let applied = matches!(edge.via, Via::Operand(0)).then(|| self.meaning(site)).flatten();
        let replacing = applied.filter(|it| it.meaning == Meaning::Replace);
        let Some((pattern, replacement)) = replacing.and_then(|it| it.value(1).zip(it.value(2))) else {
            return Guesses::empty();
        };
        let is_a_table = pattern == replacement && self.choices(node.context, pattern).is_empty();
        self.signs_in_pattern(node.context, pattern) | Guesses::PATTERN.when(is_a_table)
    }

    fn sounds_like_cleaning(&mut self, site: Site, family: Family) -> bool {
        let Some((owner, name)) = self.unknown_name(site) else { return false };
        let makes_markup =
            family == Family::Xss && (name.starts_with("render") || matches!(&*name, "e" | "h"));
        makes_markup
            || WORDS.cleaning.is_in(&name) && !WORDS.undoing.is_in(&name)
            || owner.starts_with("escape")
    }

    /// The owner and name, in lower case, of a call with arguments that neither the project nor a rule describes.
    /// They are all that there is to go by.
    fn unknown_name(&mut self, site: Site) -> Option<(String, String)> {
        let Invocation { call, facts, callees } = self.invocation(site)?;
        let is_unknown = facts.is_empty() && callees.functions.is_empty() && !call.args.is_empty();
        let spelling = is_unknown.then(|| self.callee_name(site).to_lowercase())?;
        let mut names = spelling.rsplit('.').map(String::from);
        names.next().map(|name| (names.next().unwrap_or_default(), name))
    }

    /// A regular expression that cannot be read may well admit nothing harmful.
    pub(super) fn signs_in_pattern(&mut self, context: Context, pattern: Value) -> Guesses {
        let is_unread = match &self.choices(context, pattern)[..] {
            [] => {
                let source =
                    self.meaning(context.function.at(pattern)).filter(|it| it.meaning == Meaning::Regex);
                let sketch = self.sketch(context, &[source.and_then(|it| it.value(0)).unwrap_or(pattern)]);
                sketch.contains(HOLE) && sketch.contains(['[', '^'])
            }
            patterns => patterns
                .iter()
                .any(|it| matches!(it, Const::Regex { .. }) && Pattern::of(it, Meaning::Matches).is_none()),
        };
        Guesses::PATTERN.when(is_unread)
    }
}
