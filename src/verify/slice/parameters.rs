//! One step back from a parameter: to the caller on the stack, or else to every caller and callback.

use itertools::Itertools;
use ustr::Ustr;

use super::stack::Stack;
use super::{Cursor, Leaf, Slicer, Via};
use crate::facts::file::{ParamKind, Role};
use crate::facts::ir::{ArgKind, Op};
use crate::facts::link::{FunctionRef, Passing, Site};
use crate::facts::path::{Path, Step};
use crate::rules::Meaning;
use crate::rules::format::SourceKind;
use crate::verify::constants::Context;
use crate::verify::doubt::Guesses;

impl Slicer<'_, '_, '_> {
    pub(super) fn parameter(&mut self, cursor: Cursor, index: usize) {
        let (at, function) = (cursor.site.function, self.solver.linker.signature(cursor.site.function));
        let is_receiver = function.params[index].kind == ParamKind::Receiver;
        let position = index.saturating_sub(function.receiver().iter().count());
        match self.stacks.frame_of(cursor.stack, at) {
            Some(frame) if is_receiver && self.is_property(frame.call, at) => {
                self.field_of_any_instance(cursor)
            }
            Some(frame) if !frame.is_callback => {
                self.argument(cursor, index, frame.call, frame.below);
                if frame.call.function == at {
                    // A recursive call stands for any number of them.
                    self.argument(cursor, index, frame.call, cursor.stack);
                }
            }
            _ if is_receiver => self.receiver(cursor, index),
            _ if self.family.is_some() && self.is_source(cursor.site, index) => {}
            Some(frame) => self.callback_input(frame.call, position, cursor.path, frame.below),
            None => self.any_caller(cursor, index, position),
        }
    }

    /// A property is lowered as a call of its very definition, which stands for a read on any instance.
    fn is_property(&mut self, call: Site, function: FunctionRef) -> bool {
        let linker = &mut self.solver.linker;
        linker.signature(function).owner.is_some()
            && linker.call(call).is_some_and(|it| call.with(it.callee) == linker.definition_of(function))
    }

    fn is_source(&mut self, param: Site, index: usize) -> bool {
        let facts = self.solver.facts_of_parameter(param, index);
        self.ends_by(param, &facts)
    }

    fn any_caller(&mut self, cursor: Cursor, index: usize, position: usize) {
        let at = cursor.site.function;
        let definition = self.solver.linker.definition_of(at);
        let (uses, callers) = (self.solver.linker.uses(definition), self.solver.linker.callers(at));
        self.is_cut |= uses.is_cut;
        if callers.iter().all(|call| call.function == at) || !uses.handed.is_empty() {
            self.end(Leaf::Open);
        }
        if self.family.is_some() && self.solver.linker.is_published(at) {
            self.end(Leaf::Source(SourceKind::Library, cursor.site));
        }
        // An earlier handler may have put something on a request.
        self.shared_writes(cursor);
        let cursor = Cursor { stack: self.under_its_helper(definition, cursor.stack), ..cursor };
        self.guessing(Guesses::CALLER.when(callers.len() > 1), |slicer| {
            callers.iter().for_each(|call| slicer.if_it_runs(cursor, index, *call));
        });
        for call in &uses.handed {
            self.callback_input(*call, position, cursor.path, cursor.stack);
        }
    }

    /// A callback that is written in a call of a helper runs under that call, and under no other of the helper's.
    fn under_its_helper(&mut self, callback: Site, stack: Stack) -> Stack {
        let usage = self.solver.linker.usage(callback);
        let is_named = usage.variables().next().is_some();
        let Some(call) = usage.users().exactly_one().ok().filter(|_| !is_named) else { return stack };
        let mut helpers = self.solver.linker.callees(call).functions;
        helpers.retain(|helper| {
            *helper != callback.function && self.solver.linker.definition_of(*helper) != callback
        });
        helpers.iter().take(2).fold(stack, |stack, helper| self.stacks.push(stack, call, *helper, false))
    }

    /// Follows a caller's argument, unless the call is dead, or its other arguments turn the flow aside.
    fn if_it_runs(&mut self, cursor: Cursor, index: usize, call: Site) {
        let home = self.solver.linker.home(call);
        let under_call = Context { function: cursor.site.function, call: Some(call) };
        if self.spend()
            && self.solver.liveness(call.function.into()).runs(home)
            && self.solver.liveness(under_call).reaches(cursor.exit)
        {
            let linker = &mut self.solver.linker;
            let is_relayed = linker.call(call).is_some_and(|it| {
                let is_spread = it.args.iter().any(|arg| arg.kind == ArgKind::Spread);
                is_spread && matches!(linker.op(call.with(it.callee)), Op::Param(_) | Op::Captured(_))
            });
            let guesses = Guesses::of_dispatch(&linker.callees(call)) | Guesses::SPREAD.when(is_relayed);
            self.guessing(guesses, |slicer| slicer.argument(cursor, index, call, cursor.stack));
        }
    }

    fn argument(&mut self, cursor: Cursor, index: usize, call: Site, stack: Stack) {
        let (at, path) = (cursor.site.function, cursor.path);
        let passed = self.solver.linker.passed_to(call, at, index);
        if passed.is_empty() {
            match self.solver.linker.signature(at).params[index].default {
                Some(default) => self.follow(cursor, default, path, Via::Copy),
                None => self.end(Leaf::Constant),
            }
        }
        for (value, passing) in passed {
            let path = match passing {
                Passing::Whole => Some(path),
                Passing::AsItem(position) => path.within(Step::position(position)),
                Passing::AsField(name) => path.within(Step::field(name)),
                Passing::FromItems => Some(path.below(Step::ANY)),
                Passing::FromField(name) => Some(path.below(Step::field(name))),
            };
            if let Some(path) = path {
                let argument = self.solver.used_by(call, value, path, stack);
                self.link(argument, Via::Argument(call));
            }
        }
    }

    /// A field of `this`. Where every caller has just built the object, its history is known. Otherwise the
    /// field may hold whatever the class writes to it.
    fn receiver(&mut self, cursor: Cursor, index: usize) {
        if cursor.path.is_whole() {
            return self.end(Leaf::Open);
        }
        let callers = self.solver.linker.callers(cursor.site.function);
        let is_known = !callers.is_empty() && callers.iter().all(|call| self.builds_its_receiver(*call));
        if !is_known {
            self.field_of_any_instance(cursor);
        }
        let is_written_by_class = !is_known && !self.edges.is_empty();
        if !is_known && !is_written_by_class {
            self.end(Leaf::Open);
        }
        for call in callers {
            let has_receiver = self.solver.linker.call(call).is_some_and(|call| call.receiver.is_some());
            // Most callers would only lead to the class's own writes again, by a long way round.
            if has_receiver && (!is_written_by_class || self.may_fill_its_receiver(call, cursor.path)) {
                self.guessing(Guesses::CALLER, |slicer| slicer.if_it_runs(cursor, index, call));
            }
        }
    }

    fn builds_its_receiver(&mut self, call: Site) -> bool {
        let receiver = self.solver.linker.call(call).and_then(|call| call.receiver);
        receiver.is_some_and(|receiver| !self.solver.linker.callees(call.with(receiver)).classes.is_empty())
    }

    /// Whether the field may be filled from outside its class: by the caller, or by a framework that made the
    /// object and passed it in.
    fn may_fill_its_receiver(&mut self, call: Site, path: Path) -> bool {
        let linker = &mut self.solver.linker;
        let receiver = linker.call(call).and_then(|call| call.receiver);
        let is_passed_in =
            linker.signature(call.function).explicit_params().any(|param| Some(param.value) == receiver);
        let stores = |name: Ustr| {
            linker.functions_with(call.function.file, Role::Store.key(&name)).any(|it| it == call.function)
        };
        is_passed_in || path.field().is_none_or(stores) || self.builds_its_receiver(call)
    }

    /// What the library call at `call` gives to its callback's parameter at `position`.
    fn callback_input(&mut self, call: Site, position: usize, path: Path, stack: Stack) {
        let Some(invocation) = self.solver.invocation(call) else { return };
        let applied = self.solver.meaning_of(call, &invocation);
        let (element, keys) = (path.below(Step::ANY), Path::WHOLE.below(Step::keys()));
        let first = |path| applied.as_ref().and_then(|applied| applied.value(0)).map(|value| (value, path));
        let inputs: Vec<_> = match (applied.as_ref().map(|applied| applied.meaning), position) {
            _ if self.reads_the_outside(&invocation) => Vec::new(),
            (Some(Meaning::Each | Meaning::Filter | Meaning::Map | Meaning::Any | Meaning::All), 0)
            | (Some(Meaning::Reduce), 1) => first(element).into_iter().collect(),
            (Some(Meaning::EachEntry), _) => [first(element), first(keys)].into_iter().flatten().collect(),
            (Some(Meaning::Reduce), 0) => {
                applied.iter().flat_map(|applied| applied.value(2)).map(|start| (start, path)).collect()
            }
            (Some(Meaning::Then), 0) => first(path).into_iter().collect(),
            (Some(Meaning::Replace | Meaning::ReplaceFirst | Meaning::Lookup), _) => {
                first(Path::WHOLE).into_iter().collect()
            }
            (Some(_), _) => Vec::new(),
            (None, _) => {
                let operands = invocation.call.receiver.into_iter().chain(invocation.call.values());
                operands
                    .filter(|value| {
                        !matches!(self.solver.linker.op(call.with(*value)), Op::Function(_) | Op::Const(_))
                    })
                    .map(|value| (value, Path::WHOLE))
                    .collect()
            }
        };
        for (value, part) in inputs {
            let input = self.solver.used_by(call, value, part, stack);
            let guesses = match applied {
                Some(_) => Guesses::empty(),
                None if invocation.call.receiver == Some(value) => Guesses::OPERAND,
                None => self.passing_on(call, &invocation, path),
            };
            self.guessing(guesses, |slicer| slicer.link(input, Via::Callback(call)));
        }
    }
}
