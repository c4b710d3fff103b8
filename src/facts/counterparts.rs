//! Pairs the functions, classes, variables, top-level values and lines of two versions of a file.
//!
//! Any pairing would be correct that keeps their order, their names and the kinds of definitions, since
//! [`super::changes`] compares all else. A better one only saves more work.

use std::hash::{BuildHasher, Hash};

use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::file::{File, Function};
use super::ir::{ClassId, FunctionId, Op, Value, VariableId};

/// For each old number, the new one. By default, each number is its own.
#[derive(Default)]
pub struct Pairs(Option<Vec<u32>>);

/// The new number of what has no counterpart.
const GONE: u32 = u32::MAX;

impl Pairs {
    /// Pairs equal tokens, then what took another's place, as far as they `agree`.
    fn align<T: Hash + Eq + Default>(tokens: [Vec<T>; 2], agree: impl Fn(usize, usize) -> bool) -> Self {
        let [old, new] = tokens;
        let (mut pairs, end) = (vec![GONE; old.len()], (old.len() as u32, new.len() as u32));
        let mut input = InternedInput::default();
        input.update_before(old.into_iter());
        input.update_after(new.into_iter());
        let diff = Diff::compute(Algorithm::Myers, &input);
        let ends = diff.hunks().map(|hunk| (hunk.before.end, hunk.after.end)).chain([end]);
        for (from, to) in std::iter::once((0, 0)).chain(ends).tuple_windows() {
            for (old, new) in (from.0..to.0).zip(from.1..to.1) {
                if agree(old as usize, new as usize) {
                    pairs[old as usize] = new;
                }
            }
        }
        Self(Some(pairs))
    }

    pub fn get(&self, old: u32) -> u32 {
        self.0.as_ref().map_or(old, |pairs| pairs.get(old as usize).copied().unwrap_or(GONE))
    }

    /// The old and new numbers of those that have a counterpart.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.0.iter().flatten().copied()).filter(|(_, new)| *new != GONE)
    }
}

#[derive(Default)]
pub struct Counterparts {
    pub functions: Pairs,
    pub classes: Pairs,
    pub variables: Pairs,
    /// Those of the top level. Elsewhere a value keeps its number.
    pub values: Pairs,
    /// Counted from zero.
    pub lines: Pairs,
}

impl Counterparts {
    pub fn of(old: &File, new: &File) -> Self {
        let both = [old, new];
        let functions = Pairs::align(both.map(function_tokens), |one, other| {
            old.functions[one].name == new.functions[other].name && (one == 0) == (other == 0)
        });
        let class_names = both.map(|file| file.classes.iter().map(|class| class.name).collect());
        let classes =
            Pairs::align(class_names, |one, other| old.classes[one].name == new.classes[other].name);
        let [old_top, new_top] = both.map(|file| file.function(FunctionId::TOP_LEVEL).body.get());
        let values = Pairs::align(both.map(value_tokens), |one, other| {
            match (old_top.definition(Value::at(one)), new_top.definition(Value::at(other))) {
                (Some(Op::Function(one)), Some(Op::Function(other))) => functions.get(one.0) == other.0,
                (Some(Op::Class(one)), Some(Op::Class(other))) => classes.get(one.0) == other.0,
                (Some(Op::Object(_)), Some(Op::Object(_))) | (None, None) => true,
                _ => false,
            }
        });
        // The last line has no length.
        let lengths = both.map(|file| file.line_lengths.iter().copied().chain([0]).collect());
        let (variables, lines) = (variables(old, new, &functions), Pairs::align(lengths, |_, _| true));
        Self { functions, classes, variables, values, lines }
    }

    pub fn function(&self, old: FunctionId) -> FunctionId {
        FunctionId(self.functions.get(old.0))
    }

    pub fn value(&self, home: FunctionId, old: Value) -> Value {
        if home == FunctionId::TOP_LEVEL { Value(self.values.get(old.0)) } else { old }
    }

    pub fn op(&self, home: FunctionId, old: &Op) -> Op {
        match old {
            Op::Function(function) => Op::Function(self.function(*function)),
            Op::Class(class) => Op::Class(ClassId(self.classes.get(class.0))),
            Op::Captured(variable) => Op::Captured(VariableId(self.variables.get(variable.0))),
            other => {
                let mut op = other.clone();
                op.rewrite_operands(|operand| *operand = self.value(home, *operand));
                op
            }
        }
    }
}

fn hash(token: impl Hash) -> u64 {
    FxBuildHasher.hash_one(token)
}

fn function_token(function: &Function) -> u64 {
    let params = function.params.iter().map(|param| param.name).collect_vec();
    hash((function.name, params, function.name.is_empty().then_some(function.span.len)))
}

fn function_tokens(file: &File) -> Vec<u64> {
    std::iter::once(0).chain(file.functions.iter().skip(1).map(function_token)).collect()
}

/// What each value of the top level is made of, and the name that it is given.
fn value_tokens(file: &File) -> Vec<u64> {
    let body = file.function(FunctionId::TOP_LEVEL).body.get();
    let classes = file.classes.iter().filter(|class| class.parent == FunctionId::TOP_LEVEL);
    let members = classes.flat_map(|class| &class.members).map(|(name, value)| (*value, *name));
    let variables = body.assigned.iter().map(|(value, variable)| (*value, file.variable(*variable).name));
    let names: FxHashMap<_, _> = members.chain(variables).collect();
    let mut tokens = Vec::<u64>::with_capacity(body.ops.len());
    for (value, op) in body.values() {
        let token = match op {
            Op::Function(function) => function_token(file.function(*function)),
            Op::Class(class) => hash(file.class(*class).name),
            Op::Captured(variable) => hash(file.variable(*variable).name),
            Op::Object(_) => 0,
            other => {
                let mut op = other.clone();
                op.rewrite_operands(|it| it.0 = tokens.get(it.index()).map_or(0, |token| *token as u32));
                hash(op)
            }
        };
        tokens.push(hash((token, names.get(&value))));
    }
    tokens
}

/// Variables are numbered as they are first read, so their order means nothing.
fn variables(old: &File, new: &File, functions: &Pairs) -> Pairs {
    let numbered = new.variables.iter().enumerate().rev();
    let mut unpaired = numbered.map(|(id, it)| ((it.name, it.owner.0), id as u32)).into_group_map();
    let mut pair = |name, owner| unpaired.get_mut(&(name, functions.get(owner)))?.pop();
    Pairs(Some(old.variables.iter().map(|it| pair(it.name, it.owner.0).unwrap_or(GONE)).collect()))
}
