//! Matches one operation against the rules' sinks.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::Solver;
use crate::facts::ir::{Arg, Call, FunctionId, Op, Point, Value};
use crate::facts::link::{Effort, FunctionRef, Site};
use crate::facts::shape::visible;
use crate::finding::Family;
use crate::rules::Says;
use crate::rules::format::{Nearby, Shorthand, Sink};
use crate::rules::slot::Operand;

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
    pub fn names(&mut self, site: Site, effort: Effort) -> Vec<Ustr> {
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
                if sink.except.iter().any(|other| other.pattern.matches(&api))
                    || self.is_computed_write(*family, site) && self.reads_behind(site).is_empty()
                {
                    continue;
                }
                let operands = fact.operands(&call);
                if !family.needs_flow() || !operands.is_empty() && self.meets_its_conditions(site, sink) {
                    matched.push(Matched { rule: *rule, family: *family, sink, api, operands });
                }
            }
        }
        matched.retain(|it| self.analyser.only_rule.is_none_or(|only| only == it.rule));
        matched
    }

    fn meets_its_conditions(&mut self, site: Site, sink: &Sink) -> bool {
        self.remembered(&self.analyser.conditions, (site, std::ptr::from_ref(sink).addr()), |solver| {
            solver.all_hold(site, &sink.when)
                && !solver.any_holds(site, &sink.unless)
                && solver.has_its_company(site, sink)
        })
    }

    pub fn has_its_company(&mut self, site: Site, sink: &Sink) -> bool {
        let [is_excused, is_exempt] = [&sink.or_within, &sink.not_within].map(|name| {
            name.as_ref().is_some_and(|name| name.matches(&self.linker.function_name(site.function)))
        });
        !is_exempt
            && (sink.with.is_empty() || is_excused || self.is_nearby(site, &sink.with, sink.nearby))
            && !self.is_nearby(site, &sink.without, sink.nearby)
    }

    fn is_nearby(&mut self, site: Site, wanted: &[Shorthand<Sink>], nearby: Nearby) -> bool {
        let functions: Vec<_> = match nearby {
            _ if wanted.is_empty() => return false,
            Nearby::Before => return self.is_preceded(site, wanted),
            Nearby::Function => self
                .linker
                .enclosing(site.function)
                .into_iter()
                .map(|at| at.function)
                .filter(|id| id.index() > 0 || *id == site.function.function)
                .collect(),
            Nearby::File => {
                (0..self.linker.file(site.function.file).functions.len()).map(FunctionId::at).collect()
            }
        };
        functions.into_iter().any(|id| !self.places_of(site.function.sibling(id), wanted).is_empty())
    }

    /// Whether every path to `site`, or to where its closure is made, passes one of the operations.
    fn is_preceded(&mut self, site: Site, wanted: &[Shorthand<Sink>]) -> bool {
        let (body, places) = (self.linker.body(site.function), self.places_of(site.function, wanted));
        let (_, is_open) =
            visible(&body.blocks, body.before(site.value), places.iter().map(|it| (*it, ())), |()| true);
        let closure = self.linker.definition_of(site.function);
        !is_open || closure.function.function != FunctionId::TOP_LEVEL && self.is_preceded(closure, wanted)
    }

    /// The points just after each of a function's operations that is one of `wanted`.
    fn places_of(&mut self, at: FunctionRef, wanted: &[Shorthand<Sink>]) -> Arc<[Point]> {
        self.remembered(&self.analyser.company, (at, wanted.as_ptr().addr()), |solver| {
            solver.find_places(at, wanted)
        })
    }

    fn find_places(&mut self, at: FunctionRef, wanted: &[Shorthand<Sink>]) -> Arc<[Point]> {
        let body = self.linker.body(at);
        let patterns = wanted.iter().flat_map(|Shorthand(other)| &other.api).map(|api| &api.pattern);
        // Resolving is dear, and a method's name rules out nearly every call.
        let operations = body.values().filter(|(_, op)| match op {
            Op::Call(call) if let Op::Attr(_, name) = body.op(call.callee) => {
                patterns.clone().any(|it| it.may_end_in(name))
            }
            _ => matches!(op, Op::Call(_) | Op::SetAttr(..)),
        });
        let is_wanted = |value: &Value| {
            let names = self.names(at.at(*value), Effort::LOCAL);
            wanted.iter().any(|Shorthand(other)| {
                other.api.iter().any(|api| names.iter().any(|name| api.pattern.matches(name)))
                    && self.all_hold(at.at(*value), &other.when)
                    && !self.any_holds(at.at(*value), &other.unless)
            })
        };
        operations.map(|(value, _)| value).filter(is_wanted).map(|value| body.after(value)).collect()
    }
}
