//! The one intermediate representation: a function's body as SSA values in a control-flow graph.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use ustr::Ustr;

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_types!(
    /// An operation of a body, and its result. Effects are numbered in the order they happen.
    Value,
    /// A block of a body. Only a loop's back edge leads to a lower or equal number.
    BlockId,
    /// A function of a file. The first is the file's top level.
    FunctionId,
    ClassId,
    VariableId,
    FileId
);

/// What every front end calls a constructor.
pub const CONSTRUCTOR: &str = "<init>";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Const(Const),
    /// The parameter at this place in the signature.
    Param(u32),
    /// A read of a variable that closures share.
    Captured(VariableId),
    /// A name that the file does not bind: a built-in, or another file's.
    Global(Ustr),
    /// A module or qualified name, spelt as the language's import resolution wants it.
    Import(Ustr),
    Function(FunctionId),
    Class(ClassId),
    /// The receiver, seen as an instance of its base classes.
    Super(Value),
    Attr(Value, Ustr),
    Index(Value, Value),
    /// Any element of a collection, as a loop sees it.
    Element(Value),
    /// Any key of a collection.
    Key(Value),
    SetAttr(Value, Ustr, Value),
    SetIndex(Value, Value, Value),
    /// A new list, map or record.
    Object(Box<[Entry]>),
    Call(Box<Call>),
    /// Ordered string parts. The sum, if all are numbers.
    Concat(Box<[Value]>),
    Binary(Operator, Value, Value),
    Not(Value),
    /// One value for each of the block's predecessors.
    Phi(Box<[Value]>),
    Return(Value),
    /// Anything else. It passes on its operands' taint.
    Unknown(Box<[Value]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Const {
    Null,
    Bool(bool),
    Int(i64),
    Text(Box<str>),
    /// A regular expression, with flags inline as in `(?i)`. `global` is JavaScript's `g`.
    Regex {
        pattern: Box<str>,
        global: bool,
    },
    /// A literal whose value does not matter, such as a float.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    /// The left value if it is false, else the right.
    And,
    /// The left value if it is true, else the right.
    Or,
    Equal,
    Less,
    /// The left is an element, key or substring of the right.
    In,
    Subtract,
    Multiply,
    Divide,
    /// A remainder, or in some languages a format string and its arguments.
    Percent,
    /// Any other operator whose result is a number or a truth value.
    Numeric,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Entry {
    /// The next element of a list.
    Item(Value),
    Field(Ustr, Value),
    Computed(Value, Value),
    /// All the entries of another collection.
    Spread(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub callee: Value,
    pub receiver: Option<Value>,
    pub args: SmallVec<[Arg; 2]>,
    /// Written with `new`.
    pub constructs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arg {
    pub kind: ArgKind,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgKind {
    Positional,
    /// Positional, and the callee may write through it.
    Reference,
    Named(Ustr),
    Spread,
    SpreadNamed,
}

/// A value's place in time: within `block`, before the value `before`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub block: BlockId,
    pub before: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    /// An exception edge leaves from just before the call that may throw.
    pub predecessors: SmallVec<[BlockId; 2]>,
    /// The block is entered only when this value has this truth.
    pub guard: Option<(Value, bool)>,
}

/// A stretch of the file, in UTF-16 units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    /// The block of each value.
    pub homes: Vec<BlockId>,
    /// Pairs of a value and its declared type or annotation, sorted.
    pub hints: Vec<(Value, Value)>,
    /// Pairs of a value and a shared variable that it is assigned to, sorted.
    pub assigned: Vec<(Value, VariableId)>,
    /// The calls that only read something, and so give the same thing each time. Sorted.
    pub accessors: Vec<Value>,
    /// The place of each value, while the body is being built. It is stored apart.
    #[serde(skip)]
    pub(super) spans: Vec<Span>,
}

impl Arg {
    pub fn positional(value: Value) -> Self {
        Self { kind: ArgKind::Positional, value }
    }
}

impl Call {
    pub fn positional(&self) -> impl Iterator<Item = Value> {
        let is_positional = |arg: &&Arg| matches!(arg.kind, ArgKind::Positional | ArgKind::Reference);
        self.args.iter().filter(is_positional).map(|arg| arg.value)
    }

    pub fn named(&self, name: Ustr) -> Option<Value> {
        self.args.iter().find(|arg| arg.kind == ArgKind::Named(name)).map(|arg| arg.value)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.args.iter().map(|arg| arg.value)
    }
}

impl Entry {
    pub fn value(self) -> Value {
        let (Self::Item(value) | Self::Field(_, value) | Self::Computed(_, value) | Self::Spread(value)) =
            self;
        value
    }
}

impl Const {
    pub fn text(text: impl Into<Box<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// What it reads as inside a string, or as a key.
    pub fn spelling(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.to_string()),
            Self::Int(number) => Some(number.to_string()),
            Self::Bool(truth) => Some(truth.to_string()),
            Self::Null => Some("null".into()),
            Self::Regex { .. } | Self::Other => None,
        }
    }
}

/// Expands to a walk over an operation's operands, for a shared or a mutable borrow.
macro_rules! for_each_operand {
    ($op:expr, $visit:ident, $($borrow:tt)+) => {
        match $op {
            Op::Const(_) | Op::Param(_) | Op::Captured(_) | Op::Global(_) | Op::Import(_) => {}
            Op::Function(_) | Op::Class(_) => {}
            Op::Super(a) | Op::Attr(a, _) | Op::Element(a) | Op::Key(a) | Op::Not(a) | Op::Return(a) => $visit(a),
            Op::Index(a, b) | Op::SetAttr(a, _, b) | Op::Binary(_, a, b) => [a, b].into_iter().for_each($visit),
            Op::SetIndex(a, b, c) => [a, b, c].into_iter().for_each($visit),
            Op::Concat(all) | Op::Phi(all) | Op::Unknown(all) => all.into_iter().for_each($visit),
            Op::Object(entries) => {
                for entry in entries {
                    match entry {
                        Entry::Item(a) | Entry::Field(_, a) | Entry::Spread(a) => $visit(a),
                        Entry::Computed(a, b) => [a, b].into_iter().for_each(&mut $visit),
                    }
                }
            }
            Op::Call(call) => {
                $visit($($borrow)+ call.callee);
                ($($borrow)+ call.receiver).into_iter().for_each(&mut $visit);
                ($($borrow)+ call.args).into_iter().for_each(|arg| $visit($($borrow)+ arg.value));
            }
        }
    };
}

impl Op {
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        let mut visit = |value: &Value| operands.push(*value);
        for_each_operand!(self, visit, &);
        operands
    }

    pub fn rewrite_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        for_each_operand!(self, visit, &mut);
    }

    pub fn as_call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }
}

impl Point {
    /// No time in particular, so every effect is seen.
    pub const ANYWHERE: Self = Self { block: BlockId(u32::MAX), before: Value(u32::MAX) };

    /// Just as `block` ends.
    pub fn end_of(block: BlockId) -> Self {
        Self { block, before: Value(u32::MAX) }
    }
}

impl Body {
    pub fn op(&self, value: Value) -> &Op {
        &self.ops[value.index()]
    }

    pub fn block(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }

    pub fn values(&self) -> impl Iterator<Item = (Value, &Op)> {
        self.ops.iter().enumerate().map(|(index, op)| (Value::at(index), op))
    }

    /// A block, and then each earlier one that every path to it passes.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let mut frontier = BTreeSet::from([block]);
        std::iter::from_fn(move || {
            loop {
                let latest = frontier.pop_last()?;
                let is_only_way = frontier.is_empty();
                frontier.extend(self.block(latest).predecessors.iter().filter(|from| **from < latest));
                if is_only_way {
                    return Some(latest);
                }
            }
        })
    }

    pub fn home(&self, value: Value) -> BlockId {
        self.homes[value.index()]
    }

    /// Those of the ordered `values` that are in `block`.
    pub fn within<'v>(&self, block: BlockId, values: &'v [Value]) -> &'v [Value] {
        let rest = &values[values.partition_point(|value| self.home(*value) < block)..];
        &rest[..rest.partition_point(|value| self.home(*value) == block)]
    }

    pub fn before(&self, value: Value) -> Point {
        Point { block: self.home(value), before: value }
    }

    pub fn after(&self, value: Value) -> Point {
        Point { block: self.home(value), before: Value(value.0 + 1) }
    }

    pub fn hints_of(&self, value: Value) -> impl Iterator<Item = Value> {
        paired_with(&self.hints, value)
    }

    /// The operation of `value`, if it makes a function, a class, or an object that is no more than it lists.
    pub fn definition(&self, value: Value) -> Option<&Op> {
        Some(self.op(value)).filter(|op| match op {
            Op::Object(entries) => {
                self.hints_of(value).next().is_none()
                    && !entries.iter().any(|it| matches!(it, Entry::Spread(_)))
            }
            op => matches!(op, Op::Function(_) | Op::Class(_)),
        })
    }

    pub fn variables_of(&self, value: Value) -> impl Iterator<Item = VariableId> {
        paired_with(&self.assigned, value)
    }
}

/// The operands of a phi in the block `home` that do not come round a loop.
pub fn forward_operands<'a>(
    blocks: &'a [Block],
    home: BlockId,
    operands: &'a [Value],
) -> impl Iterator<Item = Value> {
    let edges = blocks[home.index()].predecessors.iter().zip(operands);
    edges.filter(move |(from, _)| **from < home).map(|(_, operand)| *operand)
}

/// The second halves of the sorted `pairs` whose first half is `key`.
pub fn paired_with<K: Ord + Copy, V: Copy>(pairs: &[(K, V)], key: K) -> impl Iterator<Item = V> {
    let start = pairs.partition_point(|pair| pair.0 < key);
    pairs[start..].iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
}
