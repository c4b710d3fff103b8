//! One step back from a call's result: into the project's functions, or through what a library does.

use super::stack::Stack;
use super::{Cursor, Leaf, Slicer, Via};
use crate::facts::ir::{ArgKind, Call, Op, Value};
use crate::facts::link::{Effort, FunctionRef, Passing, Site, Target, Targets, UNKNOWN};
use crate::facts::path::{Path, Step};
use crate::finding::Family;
use crate::rules::{Applied, Fact, Meaning, Says};
use crate::verify::constants::Context;
use crate::verify::doubt::Guesses;
use crate::verify::knowledge::{Invocation, means};

/// A call that may run more functions than this is treated as a call of an unknown one.
pub(super) const MAX_CALLEES: usize = 8;

impl<'p> Slicer<'_, '_, 'p> {
    pub(super) fn call(&mut self, cursor: Cursor) {
        let Some(invocation) = self.invocation(cursor.site, cursor.stack) else { return };
        if self.ends_by(cursor.site, &invocation.facts) {
            return;
        }
        let Invocation { call, callees, .. } = &invocation;
        let is_described =
            invocation.facts.iter().any(|fact| fact.is_custom && matches!(fact.says, Says::Meaning(_)));
        let is_too_deep = self.stacks.depth(cursor.stack) >= super::MAX_CALL_DEPTH;
        self.is_cut |= is_too_deep && !callees.functions.is_empty();
        let enters = !callees.functions.is_empty()
            && callees.functions.len() <= MAX_CALLEES
            && !is_too_deep
            && !is_described;
        if !callees.classes.is_empty() && !cursor.path.is_whole() {
            callees.classes.iter().for_each(|class| self.initial_values(*class, cursor.path));
            return if enters {
                self.constructed(cursor, &callees.functions)
            } else {
                self.record_fields(cursor, call)
            };
        }
        if enters && callees.classes.is_empty() {
            for callee in &callees.functions {
                self.guessing(Guesses::of_dispatch(callees), |slicer| {
                    slicer.results(cursor, *callee, cursor.path, false)
                });
            }
            let is_guess = callees.apis.iter().all(|api| api.starts_with('?'));
            // What is assumed of any getter says less than this one's own body.
            let is_assumed = |fact: &&Fact| matches!(fact.says, Says::Meaning(Meaning::Lookup));
            if is_guess && invocation.facts.iter().all(is_assumed) {
                return;
            }
        }
        match self.solver.meaning_of(cursor.site, &invocation) {
            Some(applied) if !self.reads_the_outside(&invocation) || applied.meaning.gives_no_text() => {
                self.modelled(cursor, call, &applied)
            }
            _ if self.reads_the_outside(&invocation) => self.end(Leaf::Open),
            // Taking in the whole receiver of a method that is not entered would take in half the program.
            _ if !callees.functions.is_empty() && callees.classes.is_empty() => {
                self.end(Leaf::Open);
                self.guessing(Guesses::UNREAD, |slicer| slicer.all_of(cursor, call.values()));
            }
            _ => self.unknown_call(cursor, &invocation),
        }
    }

    /// Resolves a call. A callback is the one that the calls on the stack passed.
    pub(super) fn invocation(&mut self, site: Site, stack: Stack) -> Option<Invocation<'p>> {
        let callee = site.with(self.solver.linker.call(site)?.callee);
        match self.solver.linker.op(callee) {
            Op::Param(_) | Op::Captured(_) => {
                let targets = self.resolve_under(callee, stack);
                self.solver.invocation_of(site, targets)
            }
            _ => self.solver.invocation(site),
        }
    }

    fn resolve_under(&mut self, site: Site, stack: Stack) -> Targets {
        let linker = &mut self.solver.linker;
        let (site, index) = match (linker.op(site), &linker.binding(site)[..]) {
            (Op::Param(index), _) => (site, index),
            (Op::Captured(_), [Target::Def(only)]) if let Op::Param(index) = linker.op(*only) => {
                (*only, index)
            }
            _ => return linker.resolve(site, Effort::LOCAL),
        };
        let Some(frame) = self.stacks.frame_of(stack, site.function) else {
            return linker.resolve(site, Effort::CALLERS);
        };
        match linker.passed_to(frame.call, site.function, *index as usize)[..] {
            [(value, Passing::Whole)] if !frame.is_callback => {
                self.resolve_under(frame.call.with(value), frame.below)
            }
            _ => linker.resolve(site, Effort::LOCAL),
        }
    }

    /// What a query, a command or a fetch returns is not made of its arguments. Nor is a flow followed through
    /// a sink of its own family, where it is reported already.
    pub(super) fn reads_the_outside(&self, invocation: &Invocation) -> bool {
        invocation.facts.iter().take_while(|fact| !matches!(fact.says, Says::Meaning(_))).any(|fact| {
            matches!(fact.says, Says::Sink { family, .. }
                if Some(family) == self.family || matches!(family, Family::Sql | Family::Path | Family::Ssrf | Family::Command | Family::Ldap | Family::Xpath))
        })
    }

    /// Follows what `callee` returns when the call at the cursor runs it.
    fn results(&mut self, cursor: Cursor, callee: FunctionRef, path: Path, is_callback: bool) {
        let stack = self.stacks.push(cursor.stack, cursor.site, callee, is_callback);
        let live =
            self.solver.liveness(Context { function: callee, call: (!is_callback).then_some(cursor.site) });
        let function = self.solver.linker.function(callee);
        for exit in function.shape().returns.iter().filter(|exit| live.runs(function.body().home(**exit))) {
            if let Op::Return(value) = function.body().op(*exit)
                && !self.goes_with_an_error(callee.at(*value), path)
            {
                let result = self.solver.used_by(callee.at(*exit), *value, path, stack);
                self.link(result, Via::Result(callee.at(*exit)));
            }
        }
    }

    /// Whether `path` picks one of several results, of which the last is a new error. Its caller does not use it.
    fn goes_with_an_error(&mut self, results: Site, path: Path) -> bool {
        let linker = &mut self.solver.linker;
        let (Op::Object(entries), Some(wanted)) =
            (linker.op(results), path.first().and_then(Step::as_position))
        else {
            return false;
        };
        let error = entries.last().filter(|_| linker.returns_errors() && wanted + 1 < entries.len());
        error.is_some_and(|error| self.solver.is_fresh_error(results.with(error.value())))
    }

    /// Follows what `callback` returns. False if it is no function of the project.
    fn callback_results(&mut self, cursor: Cursor, callback: Option<Value>, path: Path) -> bool {
        let Some(callback) = callback.map(|callback| cursor.site.with(callback)) else { return false };
        let targets = self.resolve_under(callback, cursor.stack);
        let functions: Vec<_> = targets
            .iter()
            .filter_map(|target| match target {
                Target::Def(site) => self.solver.linker.function_at(*site),
                _ => None,
            })
            .collect();
        functions.iter().for_each(|function| self.results(cursor, *function, path, true));
        let apis: Vec<_> = targets.iter().filter_map(|target| target.api()).collect();
        let facts = self.solver.book.facts(&apis);
        !functions.is_empty() || means(&facts, Meaning::Number) || self.ends_by(cursor.site, &facts)
    }

    /// A class with no constructor to read takes its fields from the arguments.
    fn record_fields(&mut self, cursor: Cursor, call: &Call) {
        for arg in &call.args {
            let (path, guesses) = match arg.kind {
                ArgKind::Named(name) => (cursor.path.within(Step::field(name)), Guesses::empty()),
                ArgKind::SpreadNamed => (Some(cursor.path), Guesses::empty()),
                _ => (Some(cursor.path.rest()), Guesses::FIELD),
            };
            if let Some(path) = path {
                self.guessing(guesses, |slicer| slicer.follow(cursor, arg.value, path, Via::Copy));
            }
        }
    }

    fn unknown_call(&mut self, cursor: Cursor, invocation: &Invocation) {
        let Cursor { site, path, .. } = cursor;
        let is_a_response =
            self.family == Some(Family::Xss) && (path.seeks_text() || path.rest().seeks_text());
        let guesses = self.passing_on(site, invocation, path) | Guesses::TEXT.when(is_a_response);
        for arg in &invocation.call.args {
            if self.solver.linker.function_at(site.with(arg.value)).is_some() {
                self.callback_results(cursor, Some(arg.value), Path::WHOLE);
            } else {
                // Of a method's options and relayed arguments, few are what its result is made of.
                let aside = match arg.kind {
                    ArgKind::Named(_) | ArgKind::SpreadNamed => Guesses::PART,
                    ArgKind::Spread => Guesses::SPREAD,
                    _ => Guesses::empty(),
                };
                let guesses = guesses | aside.when(guesses.contains(Guesses::METHOD));
                self.guessing(guesses, |slicer| slicer.all_of(cursor, [arg.value]));
            }
        }
        match invocation.call.receiver {
            Some(receiver) => self.guessing(Guesses::OPERAND, |slicer| slicer.all_of(cursor, [receiver])),
            None => self.end(Leaf::Open),
        }
    }

    /// For taking an argument of a call that nothing describes to end up in the `sought` part of its result.
    pub(super) fn passing_on(&mut self, site: Site, invocation: &Invocation, sought: Path) -> Guesses {
        if !invocation.callees.classes.is_empty() {
            return Guesses::OPERAND | Guesses::PART;
        }
        let is_a_method = invocation.call.receiver.is_some_and(|it| !self.is_a_library(site.with(it)));
        let is_typed = self.solver.linker.is_statically_typed()
            && !invocation.callees.apis.iter().all(|api| api.starts_with(UNKNOWN));
        let of_a_method = Guesses::METHOD.when(!is_typed) | Guesses::FIELD.when(sought.has_named_field());
        Guesses::OPERAND | of_a_method.when(is_a_method)
    }

    /// Whether the site names a library's module or class, whose functions have nothing but their arguments.
    fn is_a_library(&mut self, site: Site) -> bool {
        let linker = &mut self.solver.linker;
        match linker.op(site) {
            Op::Attr(owner, _) => self.is_a_library(site.with(*owner)),
            Op::Import(_) | Op::Global(_) | Op::Captured(_) => {
                let mut definitions = linker.binding(site).into_iter().filter_map(Target::site);
                let is_made =
                    definitions.any(|it| matches!(linker.op(it), Op::Call(_) | Op::Param(_) | Op::Phi(_)));
                !is_made && linker.resolve(site, Effort::LOCAL).iter().all(|it| it.api().is_some())
            }
            _ => false,
        }
    }

    fn modelled(&mut self, cursor: Cursor, call: &Call, applied: &Applied) {
        use Meaning::*;
        let path = cursor.path;
        let element = path.rest().below(Step::ANY);
        match applied.meaning {
            meaning if meaning.gives_no_text() => self.end(Leaf::Typed),
            Filter | Keys | Values | Entries | Split if path.seeks_text() => self.end(Leaf::Typed),
            Opaque | Shared | Exit => self.end(Leaf::Open),
            Lookup | Setting => {
                self.end(Leaf::Open);
                let place = usize::from(applied.meaning == Setting);
                self.guessing(Guesses::OPERAND, |slicer| {
                    slicer.operand_at(cursor, applied, place, Path::WHOLE)
                });
            }
            Same | Require => self.operand_at(cursor, applied, 0, path),
            Fresh => {
                self.end(Leaf::Constant);
                self.contents(cursor, call, applied);
            }
            Format => {
                let field = |(position, value)| match call
                    .args
                    .iter()
                    .find(|arg| arg.value == value)
                    .map(|arg| arg.kind)
                {
                    Some(ArgKind::Named(name)) => (Step::field(name), value),
                    Some(ArgKind::Spread | ArgKind::SpreadNamed) => (Step::ANY, value),
                    _ => (Step::position(position), value),
                };
                let fields: Vec<_> = applied.values_from(1).enumerate().map(field).collect();
                applied
                    .value(0)
                    .into_iter()
                    .for_each(|template| self.format(cursor, template, fields.clone()));
            }
            Concat => {
                let path = if path.first().is_some_and(Step::is_element) { element } else { Path::WHOLE };
                self.in_order(cursor, &applied.values_from(0).collect::<Vec<_>>(), path);
            }
            Replace | ReplaceFirst => {
                self.operand_at(cursor, applied, 0, Path::WHOLE);
                // What a guess takes for a function may still be a string.
                self.callback_results(cursor, applied.value(2), Path::WHOLE);
                let text = Via::After(applied.value(0).into_iter().collect());
                applied
                    .value(2)
                    .into_iter()
                    .for_each(|new| self.follow(cursor, new, Path::WHOLE, text.clone()));
            }
            Split | Substring | CharAt | Decode | Host | Parents | Regex | Matches | MatchesStart
            | MatchesWhole | RequireStart | Find | ContainsAny => {
                let keeps_parts = applied.meaning == Substring && path.first().is_some_and(Step::is_element);
                self.operand_at(cursor, applied, 0, if keeps_parts { element } else { Path::WHOLE });
            }
            Element | Remove => {
                let step =
                    applied.value(1).map_or(Step::ANY, |key| self.solver.step(self.context(cursor), key));
                // An optional or a reference gives what it wraps, with no key.
                let keyless = applied.value(1).is_none().then_some(path);
                keyless
                    .into_iter()
                    .chain([path.below(step)])
                    .for_each(|path| self.operand_at(cursor, applied, 0, path));
                self.operand_at(cursor, applied, 2, path);
            }
            Store | Append | Merge | Fill | Overwrite => {
                // The result is the target, as it is after the call.
                let at = self.solver.linker.after(cursor.site);
                let target =
                    applied.value(0).map(|target| Cursor { site: cursor.site.with(target), at, ..cursor });
                let guesses = Guesses::TEXT.when(applied.meaning == Fill);
                self.guessing(guesses, |slicer| {
                    target.into_iter().for_each(|target| slicer.link(target, Via::Copy))
                });
            }
            Keys => self.operand_at(cursor, applied, 0, Path::WHOLE.below(Step::keys())),
            Values => self.operand_at(cursor, applied, 0, element),
            Entries | Numbered => {
                let half = path.rest().first().and_then(Step::as_position);
                if half != Some(0) {
                    self.operand_at(cursor, applied, 0, path.rest().rest().below(Step::ANY));
                }
                if half != Some(1) && applied.meaning == Entries {
                    self.operand_at(cursor, applied, 0, Path::WHOLE.below(Step::keys()));
                }
            }
            Each | Filter | EachEntry => [element, path.below(Step::ANY)]
                .into_iter()
                .for_each(|path| self.operand_at(cursor, applied, 0, path)),
            Map | Reduce | Then => {
                let (result, input) =
                    if applied.meaning == Map { (path.rest(), Path::WHOLE) } else { (path, path) };
                if !self.callback_results(cursor, applied.value(1), result) {
                    self.operand_at(cursor, applied, 0, input);
                }
                self.operand_at(cursor, applied, 2, path);
            }
            Promise => self.resolutions(cursor, applied.value(0)),
            _ => {
                for (place, value) in applied.values_from(0).enumerate() {
                    self.follow(cursor, value, Path::WHOLE, Via::Operand(place));
                }
            }
        }
    }

    fn operand_at(&mut self, cursor: Cursor, applied: &Applied, place: usize, path: Path) {
        for (value, own) in applied.operands.get(place).into_iter().flatten() {
            self.follow(
                cursor,
                *value,
                own.first().map_or(path, |step| path.below(step)),
                Via::Operand(place),
            );
        }
    }

    /// A new collection holds its operands or, if there is only one, perhaps a copy of its contents.
    fn contents(&mut self, cursor: Cursor, call: &Call, applied: &Applied) {
        let values: Vec<_> = applied.values_from(0).filter(|value| Some(*value) != call.receiver).collect();
        for (position, value) in values.iter().enumerate() {
            let named = call.args.iter().find_map(|arg| match arg.kind {
                ArgKind::Named(name) if arg.value == *value => Some(Step::field(name)),
                _ => None,
            });
            let as_copy = (named.is_none() && position == 0).then(|| cursor.path.reordered());
            let as_item = cursor.path.within(named.unwrap_or(Step::position(position)));
            let paths =
                as_item.filter(|_| named.is_some() || values.len() > 1 || !cursor.path.rest().is_whole());
            let paths = paths
                .into_iter()
                .chain(as_copy.filter(|_| values.len() == 1 || call.positional().count() == 1));
            paths.for_each(|path| self.follow(cursor, *value, path, Via::Copy));
        }
    }

    /// Follows what a promise's executor, or a closure in it, passes to the executor's first parameter.
    fn resolutions(&mut self, cursor: Cursor, executor: Option<Value>) {
        let linker = &mut self.solver.linker;
        let Some(executor) = executor.and_then(|executor| linker.function_at(cursor.site.with(executor)))
        else {
            return;
        };
        let Some(resolve) = linker.function(executor).explicit_params().next() else { return };
        for holder in self.with_readers(executor.at(resolve.value)) {
            let function = self.solver.linker.function(holder.function);
            for user in function.shape().users(holder.value) {
                let call = function
                    .body()
                    .op(user)
                    .as_call()
                    .filter(|call| function.shape().same(call.callee, holder.value));
                if let Some(value) = call.and_then(|call| call.positional().next()) {
                    let result = self.solver.used_by(holder.with(user), value, cursor.path, cursor.stack);
                    self.link(result, Via::Result(holder.with(user)));
                }
            }
        }
    }
}
