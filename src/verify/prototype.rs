//! Prototype pollution. `object[key] = value` changes a prototype only if `object` is one, which it may be if it
//! was itself read by a computed key such as `__proto__`. Those keys are what must not be untrusted.

use indexmap::IndexSet;

use super::Solver;
use crate::facts::file::ParamKind;
use crate::facts::ir::{BlockId, Body, Call, Op, Operator, Point, Value};
use crate::facts::link::{FunctionRef, Passing, Site};
use crate::facts::shape::visible;
use crate::finding::Family;
use crate::rules::Meaning;

/// Through how many values an object is followed back.
const MAX_STEPS: usize = 48;

/// A value, and the operation by which it leaves its function on the way to the write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub site: Site,
    pub user: Value,
}

impl Solver<'_, '_> {
    /// Whether it is a sink that is judged by the reads behind it, and not by its own operands.
    pub fn is_computed_write(&mut self, family: Family, sink: Site) -> bool {
        family == Family::Prototype && matches!(self.linker.op(sink), Op::SetIndex(..))
    }

    /// The computed reads that may give the object of a computed write, each with its key. One in another function
    /// counts only as a step of a descent, or as what a helper returns.
    pub fn reads_behind(&mut self, write: Site) -> Vec<(Use, Value)> {
        let mut reads = Vec::new();
        for read in self.objects_of(write) {
            let body = self.linker.body(read.site.function);
            let Op::Index(_, key) = *body.op(read.site.value) else { continue };
            let is_near = read.site.function == write.function || matches!(body.op(read.user), Op::Return(_));
            if may_be_any_text(body, key) && (is_near || self.is_a_step(read)) && !self.reads_its_own(read) {
                reads.push((read, key));
            }
        }
        reads
    }

    /// Whether the write ends a descent through any number of keys, by a loop or by recursion.
    pub fn ends_a_descent(&mut self, write: Site) -> bool {
        self.reads_behind(write).into_iter().any(|(read, _)| self.is_a_step(read))
    }

    /// Whether what `read` gives may be what it next reads from.
    fn is_a_step(&mut self, read: Use) -> bool {
        let Op::Index(holder, _) = *self.linker.op(read.site) else { return false };
        self.origins_of(Use { site: read.site.with(holder), ..read }).iter().any(|it| it.site == read.site)
    }

    fn objects_of(&mut self, write: Site) -> IndexSet<Use> {
        let body = self.linker.body(write.function);
        match *body.op(write.value) {
            Op::SetIndex(object, key, _) if may_be_any_text(body, key) => {
                self.origins_of(Use { site: write.with(object), user: write.value })
            }
            _ => IndexSet::new(),
        }
    }

    /// The value, and those of which it may be a copy.
    fn origins_of(&mut self, object: Use) -> IndexSet<Use> {
        let mut seen = IndexSet::from([object]);
        for step in 0..MAX_STEPS {
            let Some(&next) = seen.get_index(step) else { break };
            seen.extend(self.copied_from(next));
        }
        seen
    }

    /// The values that `object` may be, one step back.
    fn copied_from(&mut self, object: Use) -> Vec<Use> {
        let site = object.site;
        match self.linker.op(site) {
            op @ (Op::Phi(_) | Op::Binary(Operator::Or | Operator::And, ..)) => {
                op.operands().into_iter().map(|operand| Use { site: site.with(operand), ..object }).collect()
            }
            Op::Captured(_) => {
                let definitions = self.linker.binding(site).into_iter().filter_map(|it| it.site());
                definitions.map(|site| Use { site, user: site.value }).collect()
            }
            Op::Param(index) => self.given_to(site.function, *index as usize),
            Op::Index(list, _) if self.holds_arguments(site.with(*list)) => {
                let calls = self.linker.callers(site.function).into_iter();
                let given = calls.filter_map(|call| Some((call, self.linker.call(call)?.positional())));
                given
                    .flat_map(|(call, values)| {
                        values.map(move |it| Use { site: call.with(it), user: call.value })
                    })
                    .collect()
            }
            Op::Call(_) => {
                let reducer = self.meaning(site).filter(|applied| applied.meaning == Meaning::Reduce);
                let callback = reducer.and_then(|it| self.linker.function_at(site.with(it.value(1)?)));
                let callees = self.linker.callees(site).functions.into_iter().chain(callback);
                callees.flat_map(|callee| self.results_of(callee)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it is the function's remaining arguments, or a list that ends with them.
    fn holds_arguments(&mut self, list: Site) -> bool {
        let params = &self.linker.function(list.function).params;
        let last = self.linker.op(list).operands().last().copied().unwrap_or(list.value);
        params.iter().any(|param| param.kind == ParamKind::Rest && param.value == last)
    }

    fn results_of(&mut self, at: FunctionRef) -> Vec<Use> {
        let function = self.linker.function(at);
        let result = |exit: &Value| Use { site: at.at(function.body().op(*exit).operands()[0]), user: *exit };
        function.shape().returns.iter().map(result).collect()
    }

    /// What callers and libraries give to a parameter.
    fn given_to(&mut self, at: FunctionRef, index: usize) -> Vec<Use> {
        let (function, definition) = (self.linker.function(at), self.linker.definition_of(at));
        let mut given = Vec::new();
        for call in self.linker.callers(at) {
            let whole =
                self.linker.passed_to(call, at, index).into_iter().filter(|it| it.1 == Passing::Whole);
            given.extend(whole.map(|(value, _)| Use { site: call.with(value), user: call.value }));
        }
        for &call in &self.linker.uses(definition).handed {
            let Some(applied) = self.meaning(call) else { continue };
            match (applied.meaning, function.params[index].kind) {
                (Meaning::Reduce, _) if index == function.receiver().iter().count() => {
                    given.extend(self.results_of(at))
                }
                // What follows the callback is its receiver.
                (Meaning::Each | Meaning::EachEntry, ParamKind::Receiver) => {
                    let last = self.linker.call(call).and_then(|call| call.positional().last());
                    given.extend(last.map(|last| Use { site: call.with(last), user: call.value }));
                }
                _ => {}
            }
        }
        given
    }

    /// Whether, on every path, the object is found to have that key of its own, or is given it.
    fn reads_its_own(&mut self, Use { site, user }: Use) -> bool {
        let function = self.linker.function(site.function);
        let (body, shape) = (function.body(), function.shape());
        let Op::Index(object, key) = *body.op(site.value) else { return false };
        if self.is_key_of(site.with(key), object) {
            return true;
        }
        let replaces = |store: &Value| match *body.op(*store) {
            Op::SetIndex(target, name, value) => {
                let is_new = !matches!(body.op(value), Op::Phi(_) | Op::Binary(..) | Op::Index(..));
                shape.same(target, object) && shape.same(name, key) && is_new
            }
            _ => false,
        };
        let mut points: Vec<_> = shape.users(key).filter(replaces).map(|store| body.after(store)).collect();
        let tests: Vec<_> =
            shape.users(key).filter(|it| self.tests_ownership(site.with(*it), object)).collect();
        for (id, block) in body.blocks.iter().enumerate() {
            if block.guard.is_some_and(|(condition, truth)| implies_any(body, condition, truth, &tests)) {
                points.push(Point { block: BlockId::at(id), before: Value::default() });
            }
        }
        let is_covered = |value| {
            !visible(&body.blocks, body.before(value), points.iter().map(|it| (*it, ())), |()| true).1
        };
        // A value that is read first and tested later is used only after the test.
        is_covered(site.value) || !tests.is_empty() && is_covered(user)
    }

    /// Whether `key` is one of those that `object` lists.
    fn is_key_of(&mut self, key: Site, object: Value) -> bool {
        let listed = match *self.linker.op(key) {
            Op::Key(listed) => Some(listed),
            Op::Element(keys) | Op::Index(keys, _) => self
                .meaning(key.with(keys))
                .filter(|it| it.meaning == Meaning::Keys)
                .and_then(|it| it.value(0)),
            _ => None,
        };
        listed.is_some_and(|listed| self.linker.function(key.function).shape().same(listed, object))
    }

    /// Whether the site asks if `object` has a key of its own, itself or through a helper.
    fn tests_ownership(&mut self, test: Site, object: Value) -> bool {
        let shape = self.linker.function(test.function).shape();
        let takes_object =
            |call: &Call| call.receiver.into_iter().chain(call.values()).any(|it| shape.same(it, object));
        if !self.linker.call(test).is_some_and(takes_object) {
            return false;
        }
        let helpers = self.linker.callees(test).functions;
        let results: Vec<_> = helpers.into_iter().flat_map(|helper| self.results_of(helper)).collect();
        let mut tests = results.into_iter().map(|result| result.site).chain([test]);
        tests.any(|test| self.meaning(test).is_some_and(|applied| applied.meaning == Meaning::HasOwn))
    }
}

/// Whether a condition can have this truth only if one of `tests` holds.
fn implies_any(body: &Body, condition: Value, truth: bool, tests: &[Value]) -> bool {
    match (body.op(condition), truth) {
        _ if tests.is_empty() => false,
        (Op::Not(operand), _) => implies_any(body, *operand, !truth, tests),
        (Op::Binary(Operator::And, left, right), true) | (Op::Binary(Operator::Or, left, right), false) => {
            implies_any(body, *left, truth, tests) || implies_any(body, *right, truth, tests)
        }
        _ => truth && tests.contains(&condition),
    }
}

/// False for a literal, a sum or a loop's counter.
fn may_be_any_text(body: &Body, key: Value) -> bool {
    let is_plain = |value: &Value| match body.op(*value) {
        Op::Binary(operator, ..) => !matches!(operator, Operator::Or | Operator::And),
        op => matches!(op, Op::Const(_)),
    };
    match body.op(key) {
        Op::Phi(operands) => !operands.iter().all(is_plain),
        _ => !is_plain(&key),
    }
}
