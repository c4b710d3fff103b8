//! Matches one operation against the rules' sinks.

use std::borrow::Cow;

use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::Solver;
use crate::facts::ir::{Arg, Call, Op, Operator, Value};
use crate::facts::link::{Effort, FunctionRef, Passing, Site};
use crate::facts::path::Path;
use crate::finding::Family;
use crate::rules::format::{Nearby, Shorthand, Sink};
use crate::rules::slot::Operand;
use crate::rules::{Meaning, Says};

pub struct Matched<'p> {
    pub rule: Ustr,
    pub family: Family,
    pub sink: &'p Sink,
    pub api: Ustr,
    /// What must not be untrusted.
    pub operands: SmallVec<[Operand; 2]>,
}

/// A store or a return, seen as a call: `a.b = v` is `a.b=(v)`, and `a[k] = v` is `a.[]=(k, v)`.
pub fn operation(op: &Op) -> Option<Cow<'_, Call>> {
    let (receiver, args): (_, &[Value]) = match op {
        Op::Call(call) => return Some(Cow::Borrowed(call)),
        Op::SetAttr(object, _, value) => (Some(*object), &[*value]),
        Op::SetIndex(object, key, value) => (Some(*object), &[*key, *value]),
        Op::Return(value) => (None, &[*value]),
        _ => return None,
    };
    let args = args.iter().copied().map(Arg::positional).collect();
    Some(Cow::Owned(Call { callee: receiver.unwrap_or_default(), receiver, args, constructs: false }))
}

impl<'p> Solver<'_, 'p> {
    /// The API names of an operation.
    fn names(&mut self, site: Site, effort: Effort) -> Vec<Ustr> {
        let (owners, name) = match self.linker.op(site) {
            Op::Call(call) => {
                let targets = self.linker.resolve(site.with(call.callee), effort);
                return self.linker.callees_among(call, targets).apis.into_vec();
            }
            Op::SetAttr(object, name, _) => {
                (self.owner_names(site.with(*object), effort), ustr(&format!("{name}=")))
            }
            Op::SetIndex(object, ..) => (self.owner_names(site.with(*object), Effort::LOCAL), ustr("[]=")),
            Op::Return(_) => (self.linker.registrars(site.function, true), ustr("$return")),
            _ => return Vec::new(),
        };
        owners
            .into_iter()
            .flat_map(|owner| self.linker.api_member(owner, name))
            .filter_map(|it| it.api())
            .collect()
    }

    fn owner_names(&mut self, object: Site, effort: Effort) -> Vec<Ustr> {
        let apis: Vec<_> =
            self.linker.resolve(object, effort).iter().filter_map(|owner| owner.api()).collect();
        if apis.is_empty() { vec![ustr("<object>")] } else { apis }
    }

    /// The sinks that the operation at `site` is, the most specific first.
    pub fn sinks(&mut self, site: Site) -> Vec<Matched<'p>> {
        let Some(call) = operation(self.linker.op(site)) else { return Vec::new() };
        let (local, book) = (self.names(site, Effort::LOCAL), self.book);
        let is_unplaced = local.iter().any(|name| name.starts_with('?'));
        let is_sink =
            |names: &[Ustr]| book.facts(names).iter().any(|fact| matches!(fact.says, Says::Sink { .. }));
        // Callers are asked only about an operation that has something variable to do.
        let is_variable = call
            .values()
            .any(|arg| !matches!(self.linker.op(site.with(arg)), Op::Const(_) | Op::Function(_)));
        let names = if is_unplaced && is_variable && !is_sink(&local) {
            self.names(site, Effort::CALLERS)
        } else {
            local
        };
        let mut named: Vec<_> = names.into_iter().map(|name| (name, false)).collect();
        if book.has_custom_facts {
            let functions = self.linker.callees(site).functions;
            named.extend(
                functions
                    .into_iter()
                    .flat_map(|function| self.project_names(function))
                    .map(|name| (name, true)),
            );
        }
        let mut matched = Vec::new();
        for (api, is_project) in named {
            for fact in book.facts(&[api]).into_iter().filter(|fact| fact.is_custom || !is_project) {
                let Says::Sink { rule, family, sink } = &fact.says else { continue };
                let mut operands = fact.operands(&call);
                if *family == Family::Prototype && matches!(self.linker.op(site), Op::SetIndex(..)) {
                    operands = self.keys_leading_to(site, call.receiver);
                }
                let applies = !family.needs_flow()
                    || !operands.is_empty()
                        && self.all_hold(site, &sink.when)
                        && !self.any_holds(site, &sink.unless);
                if applies && (!family.needs_flow() || self.has_its_company(site, sink)) {
                    matched.push(Matched { rule: *rule, family: *family, sink, api, operands });
                }
            }
        }
        matched.retain(|it| self.analyser.only_rule.is_none_or(|only| only == it.rule));
        matched
    }

    pub fn has_its_company(&mut self, site: Site, sink: &Sink) -> bool {
        (sink.with.is_empty() || self.is_nearby(site, &sink.with, sink.nearby))
            && !self.is_nearby(site, &sink.without, sink.nearby)
    }

    fn is_nearby(&mut self, site: Site, wanted: &[Shorthand<Sink>], nearby: Nearby) -> bool {
        let file = self.linker.file(site.function.file);
        let functions: Vec<_> = match nearby {
            _ if wanted.is_empty() => return false,
            Nearby::Function => file
                .enclosing(site.function.function)
                .filter(|id| id.index() > 0 || *id == site.function.function)
                .collect(),
            Nearby::File => (0..file.functions.len()).map(crate::facts::ir::FunctionId::at).collect(),
        };
        functions.into_iter().any(|function| {
            let (at, body) = (site.function.sibling(function), file.function(function).body());
            body.values().filter(|(_, op)| matches!(op, Op::Call(_) | Op::SetAttr(..))).any(|(value, _)| {
                let names = self.names(at.at(value), Effort::LOCAL);
                wanted.iter().any(|Shorthand(other)| {
                    other.api.iter().any(|api| names.iter().any(|name| api.pattern.matches(name)))
                        && self.all_hold(at.at(value), &other.when)
                        && !self.any_holds(at.at(value), &other.unless)
                })
            })
        })
    }

    /// A computed write can reach a prototype only if its object came from a computed read. Gives those keys.
    fn keys_leading_to(&mut self, write: Site, object: Option<Value>) -> SmallVec<[Operand; 2]> {
        let body = self.linker.body(write.function);
        let (mut pending, mut keys, mut next): (Vec<_>, SmallVec<[Operand; 2]>, _) =
            (object.into_iter().collect(), SmallVec::new(), 0);
        while let Some(&value) = pending.get(next).filter(|_| next < 32) {
            next += 1;
            let sources = match body.op(value) {
                Op::Index(_, key) if !matches!(body.op(*key), Op::Const(_)) => {
                    keys.push((*key, Path::WHOLE));
                    continue;
                }
                op @ (Op::Phi(_) | Op::Binary(Operator::Or | Operator::And, ..)) => op.operands(),
                Op::Param(index) if self.is_given_a_computed_read(write.function, *index as usize) => {
                    // The function goes down the keys by calling itself, or being called for each of them.
                    keys.extend(body.op(write.value).operands().get(1).map(|key| (*key, Path::WHOLE)));
                    continue;
                }
                Op::Captured(_) => {
                    let definitions = self.linker.binding(write.with(value));
                    let descends = definitions.iter().filter_map(|it| it.site()).any(|site| match self.linker.op(site) {
                        Op::Param(index) => self.is_given_a_computed_read(site.function, *index as usize),
                        op => matches!(op, Op::Index(_, key) if !matches!(self.linker.op(site.with(*key)), Op::Const(_))),
                    });
                    keys.extend(
                        body.op(write.value)
                            .operands()
                            .get(1)
                            .filter(|_| descends)
                            .map(|key| (*key, Path::WHOLE)),
                    );
                    continue;
                }
                _ => continue,
            };
            pending
                .extend(sources.into_iter().filter(|source| !pending.contains(source)).collect::<Vec<_>>());
        }
        keys
    }

    fn is_given_a_computed_read(&mut self, function: FunctionRef, index: usize) -> bool {
        let is_computed = |solver: &mut Self, site: Site| {
            let body = solver.linker.body(site.function);
            let sources = std::iter::successors(Some(vec![site.value]), |values: &Vec<Value>| {
                let joins = values
                    .iter()
                    .map(|value| body.op(*value))
                    .filter(|op| matches!(op, Op::Phi(_) | Op::Binary(Operator::Or | Operator::And, ..)));
                Some(joins.flat_map(Op::operands).collect())
            });
            sources.take(4).flatten().any(
                |value| matches!(body.op(value), Op::Index(_, key) if !matches!(body.op(*key), Op::Const(_))),
            )
        };
        let definition = self.linker.definition_of(function);
        let is_accumulator = index == usize::from(self.linker.function(function).receiver().is_some())
            && self
                .linker
                .uses(definition)
                .handed
                .iter()
                .any(|call| self.meaning(*call).is_some_and(|it| it.meaning == Meaning::Reduce));
        if is_accumulator {
            let facts = self.linker.function(function);
            return facts.shape().returns.iter().any(|exit| {
                facts.body().op(*exit).operands().iter().any(|result| is_computed(self, function.at(*result)))
            });
        }
        self.linker.callers(function).into_iter().filter(|call| call.function.file == function.file).any(
            |call| {
                let passed = self.linker.passed_to(call, function, index);
                passed
                    .into_iter()
                    .any(|(value, passing)| passing == Passing::Whole && is_computed(self, call.with(value)))
            },
        )
    }
}
