//! Which parts of a file an edit changed. A result that read none of them outlives the edit.
//!
//! Each version is written out part by part, the old one in the numbers of the new. So a new import or method,
//! which renumbers all that follows it, changes only the parts that list it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::counterparts::Counterparts;
use super::file::{Assignment, Class, File, Function, Key, Opened, Param, Role, Variable};
use super::ir::{Block, Body, Entry, FunctionId, Op, Span, Value};
use super::reads::{Aspect, Part};

const TOP: FunctionId = FunctionId::TOP_LEVEL;

#[derive(Serialize, Deserialize)]
pub struct Changes {
    /// In the old numbers. Sorted.
    parts: Vec<Part>,
    /// Pairs of an old and a new line, counted from zero, from which on lines have moved alike.
    moves: Vec<(u32, u32)>,
}

impl Changes {
    pub fn between(old: &File, new: &File) -> Self {
        let counterparts = Counterparts::of(old, new);
        let (before, after) =
            (Writer::parts(old, &counterparts), Writer::parts(new, &Counterparts::default()));
        let has_changed = |part: &&Part| before.get(part) != after.get(&counterparts.part(**part));
        let new_names = after.keys().filter(|part| part.aspect() == Aspect::Named);
        let parts = before.keys().chain(new_names).filter(has_changed).copied();
        let shift = |(old, new): (u32, u32)| new.wrapping_sub(old);
        let moves = counterparts.lines.iter().dedup_by(|one, other| shift(*one) == shift(*other));
        Self { parts: parts.sorted_unstable().dedup().collect(), moves: moves.collect() }
    }

    pub fn touch(&self, part: Part) -> bool {
        self.parts.binary_search(&part).is_ok()
    }

    pub fn move_lines(&self) -> bool {
        self.moves.iter().any(|(old, new)| old != new)
    }

    /// Where a line of an untouched place is now. Both count from one.
    pub fn line(&self, line: u32) -> u32 {
        let moved = &self.moves[..self.moves.partition_point(|(old, _)| *old < line)];
        moved.last().map_or(line, |(old, new)| line - old + new)
    }
}

impl Counterparts {
    fn part(&self, old: Part) -> Part {
        use Aspect::*;
        let pairs = match old.aspect() {
            Probe | Header | Wildcards | Exports | Blocks | Named => return old,
            Signature | Body | Ordinal | Places => &self.functions,
            Members => &self.classes,
            Values | Assignments => &self.variables,
            Op | Holders | Users | Next | Number | Place => &self.values,
        };
        old.aspect().of(pairs.get(old.number()))
    }
}

/// Writes down all that the linker gives out under each part. Its patterns name every field, so that a new one
/// cannot be forgotten.
struct Writer<'a> {
    file: &'a File,
    new: &'a Counterparts,
    parts: FxHashMap<Part, Vec<u8>>,
}

impl<'a> Writer<'a> {
    fn parts(file: &'a File, new: &'a Counterparts) -> FxHashMap<Part, Vec<u8>> {
        let File {
            functions,
            classes,
            variables,
            wildcards,
            exports,
            occurrences,
            line_lengths: _,
            derived: _,
        } = file;
        let mut writer = Self { file, new, parts: FxHashMap::default() };
        let mut namesakes = FxHashMap::<_, u32>::default();
        for (id, function) in (0..).map(FunctionId).zip(functions) {
            let ordinal = namesakes.entry(function.name).and_modify(|count| *count += 1).or_default();
            writer.write(&[Aspect::Ordinal.of(id.0)], *ordinal);
            writer.function(id, function);
        }
        classes.iter().zip(0..).for_each(|(class, id)| writer.class(id, class));
        variables.iter().zip(0..).for_each(|(variable, id)| writer.variable(id, variable));
        writer.write(&[Aspect::Wildcards.of(0), Aspect::Header.of(0)], wildcards);
        let exported = exports.iter().map(|(home, value)| (new.function(*home), new.value(*home, *value)));
        writer.write(&[Aspect::Exports.of(0), Aspect::Header.of(0)], exported.collect_vec());
        exports.iter().for_each(|(home, value)| writer.of_value(*home, *value, Aspect::Holders, "export"));
        occurrences.iter().for_each(|(key, function)| writer.named(*key, ("in", new.function(*function))));
        writer.parts
    }

    fn write(&mut self, parts: &[Part], what: impl Serialize) {
        for part in parts {
            postcard::to_io(&what, self.parts.entry(*part).or_default()).expect("facts are plain data");
        }
    }

    fn named(&mut self, key: Key, what: impl Serialize) {
        self.write(&[Aspect::Named.of(key.0)], what);
    }

    fn of_value(&mut self, home: FunctionId, value: Value, aspect: Aspect, what: impl Serialize) {
        let what = (self.new.value(home, value), what);
        let narrowest = self.file.function(home).part(home, value, aspect);
        self.write(&[narrowest], &what);
        if narrowest.aspect() != Aspect::Body {
            self.write(&[Aspect::Body.of(home.0)], &what);
        }
    }

    fn values(&self, home: FunctionId, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        values.into_iter().map(|value| self.new.value(home, value)).collect()
    }

    fn function(&mut self, id: FunctionId, function: &Function) {
        let Function {
            name,
            parent,
            created,
            owner,
            annotations,
            params,
            result,
            is_private,
            is_abstract,
            span,
            body,
            spans,
            shape: _,
            keyed: _,
        } = function;
        let param = |&Param { name, kind, value, default }: &Param| {
            (name, kind, self.new.value(id, value), self.values(id, default))
        };
        // The top level is created nowhere.
        let around = [vec![*created], owner.iter().copied().collect(), annotations.clone()]
            .map(|values| (id != TOP).then(|| self.values(*parent, values)));
        let signature = (
            (self.new.function(id), name, self.new.function(*parent), around),
            (params.iter().map(param).collect_vec(), self.values(id, *result), is_private, is_abstract),
        );
        self.write(&[Aspect::Signature.of(id.0), Aspect::Body.of(id.0), Aspect::Header.of(0)], signature);
        if function.is_concrete_method() {
            self.named(Role::Method.key(name), ("method", self.new.function(id)));
        }
        self.body(id, body.get());
        self.write(&[Aspect::Places.of(id.0)], self.place(*span));
        for (value, span) in (0..).zip(spans.get()) {
            let part = if id == TOP { Aspect::Place.of(value) } else { Aspect::Places.of(id.0) };
            self.write(&[part], self.place(*span));
        }
        if id == TOP {
            self.top_level(Opened(function));
        }
    }

    fn body(&mut self, id: FunctionId, body: &Body) {
        let Body { ops: _, blocks, homes, hints: _, assigned: _, accessors, spans: _ } = body;
        for ((value, op), home) in body.values().zip(homes) {
            let is_accessor = accessors.binary_search(&value).is_ok();
            let made = (self.new.op(id, op), self.values(id, body.hints_of(value)), home, is_accessor);
            self.of_value(id, value, Aspect::Op, &made);

            for variable in body.variables_of(value) {
                self.of_value(id, value, Aspect::Holders, ("variable", self.new.variables.get(variable.0)));
            }
        }
        let block = |Block { predecessors, guard }: &Block| {
            (predecessors.clone(), guard.map(|(value, truth)| (self.new.value(id, value), truth)))
        };
        let parts = [Aspect::Body.of(id.0), Aspect::Blocks.of(0)];
        self.write(&parts[..if id == TOP { 2 } else { 1 }], blocks.iter().map(block).collect_vec());
    }

    /// What in any other function follows from its whole body.
    fn top_level(&mut self, top: Opened) {
        let (body, shape, new) = (top.body(), top.shape(), |value| self.new.value(TOP, value));
        for (value, op) in body.values() {
            self.write(&[Aspect::Number.of(value.0)], value);
            self.write(&[Aspect::Next.of(value.0)], new(Value(value.0 + 1)));
            self.write(&[Aspect::Holders.of(value.0)], new(shape.canonical(value)));
            self.write(&[Aspect::Users.of(value.0)], ());
            for operand in op.operands() {
                self.write(&[Aspect::Users.of(shape.canonical(operand).0)], (new(value), new(operand)));
            }
            if let Some(key) = self.file.key_of(op) {
                self.named(key, ("value", new(value), self.new.op(TOP, op)));
            }
            let entries = if let Op::Object(entries) = op { &entries[..] } else { &[] };
            for entry in entries {
                if let Entry::Field(name, field) = entry {
                    self.named(Role::Member.key(name), ("field", new(value), name, new(*field)));
                }
            }
        }
    }

    fn class(&mut self, id: u32, Class { name, parent, created, bases, members }: &Class) {
        let (home, new) = (*parent, |value| self.new.value(*parent, value));
        let class = (self.new.classes.get(id), self.new.function(home), new(*created));
        let made = (class, name, self.values(home, bases.iter().copied()));
        self.of_value(home, *created, Aspect::Op, &made);
        self.write(&[Aspect::Members.of(id), Aspect::Header.of(0)], made);
        bases.iter().for_each(|base| self.of_value(home, *base, Aspect::Holders, ("heir", class)));
        for (name, value) in members {
            let member = ("member", class, name, new(*value));
            self.of_value(home, *value, Aspect::Holders, member);
            self.write(&[Aspect::Members.of(id), Aspect::Header.of(0)], member);
            self.named(Role::Member.key(name), member);
        }
    }

    fn variable(&mut self, id: u32, Variable { name, owner, is_top_level, assignments }: &Variable) {
        let parts = [Aspect::Assignments.of(id), Aspect::Header.of(0), Aspect::Values.of(id)];
        let variable = self.new.variables.get(id);
        self.write(&parts, (variable, name, self.new.function(*owner), is_top_level));
        for &Assignment { function, value, at } in assignments {
            self.write(&parts, (self.new.function(function), self.new.value(function, value)));
            let between = [Value(at.before.0.saturating_sub(1)), at.before];
            self.write(&parts[..2], (at.block, self.values(function, between)));
        }
        if *is_top_level {
            self.named(Role::Definition.key(name), ("variable", variable));
        }
    }

    fn place(&self, span: Span) -> [(u32, u32); 2] {
        [span.start, span.start + span.len].map(|offset| {
            let (line, column) = self.file.position(offset);
            (self.new.lines.get(line - 1), column)
        })
    }
}
