//! Closes bodies and the file: drops needless phis, binds the names left open, and indexes the result.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use ustr::Ustr;

use super::{Builder, Located};
use crate::facts::file::{Encoded, File, Key, Role, Summary, Variable};
use crate::facts::ir::{Body, Const, Entry, FunctionId, Op, Span, Value, VariableId};
use crate::facts::text::Text;
use crate::facts::{last_name, name_of};

impl<D> Builder<D> {
    pub(super) fn close_function(&mut self, node: impl Located) {
        self.fall_off_the_end(node);
        self.bodies[self.frame.id.index()] = std::mem::take(&mut self.frame.body);
    }

    pub(in crate::facts) fn finish(
        mut self,
        text: &Text,
        comments: &[Range<usize>],
        has_syntax_errors: bool,
    ) -> (Summary, File) {
        self.close_function(self.current().span);
        let variables = self.shared_variables();
        let Self { functions, mut bodies, classes, exports, wildcards, namespace, .. } = self;
        let line_lengths = text.line_lengths();
        let mut file =
            File { functions, classes, variables, wildcards, exports, line_lengths, ..File::default() };
        forward_trivial_phis(&mut file, &mut bodies);
        for (id, variable) in file.variables.iter().enumerate() {
            for assignment in &variable.assignments {
                bodies[assignment.function.index()].assigned.push((assignment.value, VariableId::at(id)));
            }
        }
        file.occurrences = occurrences(&file, &bodies);
        let summary = Summary {
            keys: keys(&file),
            renames: renames(&file, &bodies),
            namespace,
            lines: file.line_lengths.len() as u32,
            has_syntax_errors,
            remarks: text.remarks(comments),
            skipped: None,
        };
        for (function, mut body) in file.functions.iter_mut().zip(bodies) {
            sort_and_dedup(&mut body.hints);
            sort_and_dedup(&mut body.assigned);
            body.spans.iter_mut().chain([&mut function.span]).for_each(|span| *span = in_utf16(*span, text));
            (function.body, function.spans) = (Encoded::of(&body), Encoded::of(&body.spans));
        }

        (summary, file)
    }

    /// Turns each open read of a name that the file binds into a read of that variable.
    fn shared_variables(&mut self) -> Vec<Variable> {
        self.variables.close_assignments();
        let top_level = self.variables.locals.iter().enumerate().filter(|(_, local)| local.is_top_level);
        let mut shared: Vec<_> = top_level.map(|(local, _)| local).collect();
        let mut ids: FxHashMap<_, _> = shared.iter().enumerate().map(|(id, local)| (*local, id)).collect();
        for (scope, name, function, value) in &self.variables.open_reads {
            if let Some(local) = self.variables.local(*scope, *name) {
                let id = *ids.entry(local).or_insert_with(|| {
                    shared.push(local);
                    shared.len() - 1
                });
                self.bodies[function.index()].ops[value.index()] = Op::Captured(VariableId::at(id));
            }
        }
        let variable = |local: usize| {
            let local = std::mem::take(&mut self.variables.locals[local]);
            let assignments = local.assignments.into_vec();
            Variable { name: local.name, owner: local.owner, is_top_level: local.is_top_level, assignments }
        };
        shared.into_iter().map(variable).collect()
    }
}

fn sort_and_dedup<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}

fn in_utf16(span: Span, text: &Text) -> Span {
    let start = text.utf16_offset(span.start);
    Span { start, len: text.utf16_offset(span.start + span.len) - start }
}

/// A loop gives every variable read in it a phi. Replaces those that have only one source by that source.
fn forward_trivial_phis(file: &mut File, bodies: &mut [Body]) {
    let replacements: Vec<_> = bodies.iter_mut().map(replace_trivial_phis).collect();
    let forward = |function: FunctionId, value: &mut Value| follow(&replacements[function.index()], value);
    for assignment in file.variables.iter_mut().flat_map(|variable| &mut variable.assignments) {
        forward(assignment.function, &mut assignment.value);
    }
    for (function, value) in &mut file.exports {
        forward(*function, value);
    }
    for function in &mut file.functions {
        function
            .owner
            .iter_mut()
            .chain(&mut function.annotations)
            .for_each(|value| forward(function.parent, value));
    }
    for class in &mut file.classes {
        let members = class.members.iter_mut().map(|(_, value)| value);
        class.bases.iter_mut().chain(members).for_each(|value| forward(class.parent, value));
    }
}

fn follow(replacements: &FxHashMap<Value, Value>, value: &mut Value) {
    while let Some(next) = replacements.get(value) {
        *value = *next;
    }
}

fn replace_trivial_phis(body: &mut Body) -> FxHashMap<Value, Value> {
    let mut replacements = FxHashMap::default();
    let mut phis: Vec<_> =
        body.values().filter(|(_, op)| matches!(op, Op::Phi(_))).map(|(phi, _)| phi).collect();
    loop {
        let before = phis.len();
        phis.retain(|phi| {
            let op = &mut body.ops[phi.index()];
            op.rewrite_operands(|operand| follow(&replacements, operand));
            let mut sources = op.operands().into_iter().filter(|operand| operand != phi);
            let first = sources.next();
            if sources.any(|other| Some(other) != first) {
                return true;
            }
            replacements.extend(first.map(|only| (*phi, only)));
            *op = Op::Const(Const::Null);
            false
        });
        if phis.len() == before {
            break;
        }
    }
    if !replacements.is_empty() {
        let forward = |value: &mut Value| follow(&replacements, value);
        body.ops.iter_mut().for_each(|op| op.rewrite_operands(forward));
        body.blocks.iter_mut().filter_map(|block| block.guard.as_mut()).for_each(|(value, _)| forward(value));
        body.hints.iter_mut().flat_map(|(value, hint)| [value, hint]).for_each(forward);
    }
    replacements
}

fn occurrences(file: &File, bodies: &[Body]) -> Vec<(Key, FunctionId)> {
    let mut found = Vec::new();
    for (id, body) in bodies.iter().enumerate() {
        let keys = body.ops.iter().filter_map(|op| file.key_of(op));
        found.extend(keys.map(|key| (key, FunctionId::at(id))));
    }
    sort_and_dedup(&mut found);
    found
}

fn keys(file: &File) -> Vec<Key> {
    let mut keys: Vec<_> = file.occurrences.iter().map(|(key, _)| *key).collect();
    keys.extend(file.wildcards.iter().map(|module| Role::Mention.key(last_name(module))));
    for variable in file.variables.iter().filter(|variable| variable.is_top_level) {
        keys.push(Role::Definition.key(&variable.name));
    }
    for function in file.functions.iter().filter(|function| function.is_concrete_method()) {
        keys.push(Role::Method.key(&function.name));
    }
    sort_and_dedup(&mut keys);
    keys
}

/// Where the file gives another name to something: `run = os.system`, `{ sh: promisify(exec) }`.
fn renames(file: &File, bodies: &[Body]) -> Vec<(Key, Key)> {
    let mut found = Vec::new();
    let mut bound = |body: &Body, name: Ustr, value: Value| {
        let sources: SmallVec<[Value; 4]> = match body.op(value) {
            Op::Call(call) => call.positional().take(1).collect(),
            op @ (Op::Phi(_) | Op::Binary(..)) => op.operands(),
            // A module's default goes by the module's name.
            op @ Op::Attr(_, member) if *member == "default" => op.operands(),
            _ => SmallVec::from_slice(&[value]),
        };
        let originals = sources.iter().filter_map(|source| name_of(file, body.op(*source)));
        let renamed = originals.filter(|original| *original != name.as_str());
        found.extend(renamed.map(|original| (Role::Mention.key(original), Role::Mention.key(&name))));
    };
    for variable in &file.variables {
        for assignment in &variable.assignments {
            bound(&bodies[assignment.function.index()], variable.name, assignment.value);
        }
    }
    for class in &file.classes {
        class.members.iter().for_each(|(name, value)| bound(&bodies[class.parent.index()], *name, *value));
    }
    for (id, body) in bodies.iter().enumerate() {
        for op in &body.ops {
            match op {
                Op::SetAttr(_, name, value) => bound(body, *name, *value),
                // Records built inside functions are nearly always data.
                Op::Object(entries) if FunctionId::at(id) == FunctionId::TOP_LEVEL => {
                    for entry in entries {
                        if let Entry::Field(name, value) = entry {
                            bound(body, *name, *value);
                        }
                    }
                }
                _ => {}
            }
        }
    }
    sort_and_dedup(&mut found);
    found
}
