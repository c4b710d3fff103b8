//! One file's facts: a small summary that is always loaded, and definitions that are loaded on demand.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use ustr::{Ustr, UstrMap};

use super::ir::{Body, ClassId, FunctionId, Op, Point, Span, Value, VariableId, paired_with};
use super::name_of;
use super::reads::{Aspect, Part};
use super::shape::Shape;
use crate::finding::{Remark, SkipReason};

/// A name in a role, hashed. A collision costs a wasted look, never a wrong answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(#[serde(with = "postcard::fixint::le")] pub u32);

#[derive(Clone, Copy, Debug, Hash)]
pub enum Role {
    /// Read as an attribute, a global, an import or a shared variable.
    Mention,
    /// Written as an attribute.
    Store,
    /// Bound at the top level.
    Definition,
    /// The name of a method with a body.
    Method,
    /// The file's whole path.
    Path,
    /// The file's name without its extension, or the name of one of its folders.
    PathPart,
    /// What follows the last dot of the file's name.
    Extension,
    /// Every file of `key=value` settings, under the empty name.
    Settings,
    /// Listed by a class or an object. Only within a file is anything sought so.
    Member,
}

impl Key {
    /// Two keys and a tag fit in a word.
    pub(super) const BITS: u32 = 31;
}

impl Role {
    pub fn key(self, name: &str) -> Key {
        let mut hasher = FxHasher::default();
        (self, name).hash(&mut hasher);
        Key(hasher.finish() as u32 % (1 << Key::BITS))
    }
}

/// What linking and coverage need to know of a file without opening it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// Sorted.
    pub keys: Vec<Key>,
    /// Pairs of mentions: a name, and another that the file binds it to.
    pub renames: Vec<(Key, Key)>,
    /// The package or namespace that the file declares.
    pub namespace: Option<Ustr>,
    pub lines: u32,
    pub has_syntax_errors: bool,
    pub remarks: Vec<Remark>,
    /// Why the content was left out, if it was.
    pub skipped: Option<SkipReason>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct File {
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    /// The variables of the top level, and those that closures share.
    pub variables: Vec<Variable>,
    /// The modules whose every name is imported.
    pub wildcards: Vec<Ustr>,
    /// What importing the file gives, where that is not its top-level names.
    pub exports: Vec<(FunctionId, Value)>,
    /// Which functions mention or store each name. Sorted.
    pub(super) occurrences: Vec<(Key, FunctionId)>,
    /// The length of each line, in UTF-16 units.
    pub line_lengths: Vec<u32>,
    #[serde(skip)]
    pub(super) derived: Derived,
}

/// Tables that follow from a file's facts, each made when it is first needed.
#[derive(Debug, Default)]
pub(super) struct Derived {
    line_starts: OnceLock<Vec<u32>>,
    namesakes: OnceLock<UstrMap<SmallVec<[FunctionId; 4]>>>,
    class_parts: OnceLock<Vec<((FunctionId, Value), ClassPart)>>,
}

/// The value that creates a class, and the name of a member of it; no name for a base.
type ClassPart = (Value, Option<Ustr>);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Empty if it has none.
    pub name: Ustr,
    /// The function in whose body it is created. The top level is its own parent.
    pub parent: FunctionId,
    /// The value that stands for it there.
    pub created: Value,
    /// The class or object, in the parent, of which it is a method.
    pub owner: Option<Value>,
    /// Its decorators or annotations, in the parent.
    pub annotations: Vec<Value>,
    pub params: Vec<Param>,
    /// Its declared result type, in its own body.
    pub result: Option<Value>,
    pub is_private: bool,
    pub is_abstract: bool,
    pub(super) span: Span,
    pub(super) body: Encoded<Body>,
    /// The place of each of its values.
    pub(super) spans: Encoded<Vec<Span>>,
    #[serde(skip)]
    pub(super) shape: OnceLock<Box<Shape>>,
    /// Which values mention or store each name. Sorted.
    #[serde(skip)]
    pub(super) keyed: OnceLock<Box<[(Key, Value)]>>,
}

/// A function whose body may be read, because the linker has recorded that.
#[derive(Clone, Copy)]
pub struct Opened<'p>(pub(super) &'p Function);

/// A value that is decoded only if it is needed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Encoded<T> {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    #[serde(skip)]
    decoded: OnceLock<Box<T>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Param {
    pub name: Ustr,
    pub kind: ParamKind,
    pub value: Value,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParamKind {
    Receiver,
    /// Takes one argument, by position or by name.
    Single,
    /// Collects the remaining positional arguments.
    Rest,
    /// Collects the remaining named arguments.
    RestNamed,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Class {
    pub name: Ustr,
    /// The function whose body holds the values below.
    pub parent: FunctionId,
    pub created: Value,
    /// Base classes, interfaces and annotations.
    pub bases: Vec<Value>,
    /// Methods, nested classes, and fields' initial values.
    pub members: Vec<(Ustr, Value)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Variable {
    pub name: Ustr,
    pub owner: FunctionId,
    /// Other files can name it.
    pub is_top_level: bool,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Assignment {
    pub function: FunctionId,
    pub value: Value,
    pub at: Point,
}

impl FunctionId {
    pub const TOP_LEVEL: Self = Self(0);
}

impl<T: Serialize + DeserializeOwned> Encoded<T> {
    pub fn of(value: &T) -> Self {
        Self { bytes: postcard::to_stdvec(value).expect("facts are plain data"), decoded: OnceLock::new() }
    }

    pub fn get(&self) -> &T {
        self.decoded
            .get_or_init(|| postcard::from_bytes(&self.bytes).expect("the cache checks what it returns"))
    }
}

impl<'p> Opened<'p> {
    pub fn body(self) -> &'p Body {
        self.0.body.get()
    }

    pub fn shape(self) -> &'p Shape {
        self.0.shape.get_or_init(|| Box::new(Shape::of(self.body())))
    }

    pub fn receiver(self) -> Option<&'p Param> {
        self.0.receiver()
    }

    pub fn explicit_params(self) -> impl Iterator<Item = &'p Param> {
        self.0.explicit_params()
    }
}

impl std::ops::Deref for Opened<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.0
    }
}

impl Function {
    pub fn receiver(&self) -> Option<&Param> {
        self.params.iter().find(|param| param.kind == ParamKind::Receiver)
    }

    /// The narrowest part that has an aspect of one of its values. Its parameters, with their types and defaults,
    /// come first, and count as its signature.
    #[inline]
    pub(super) fn part(&self, id: FunctionId, value: Value, aspect: Aspect) -> Part {
        let prologue = self.params.last().map(|param| param.value).max(self.result);
        match id {
            FunctionId::TOP_LEVEL => aspect.of(value.0),
            _ if aspect == Aspect::Op && Some(value) <= prologue => Aspect::Signature.of(id.0),
            _ => Aspect::Body.of(id.0),
        }
    }

    pub(super) fn is_concrete_method(&self) -> bool {
        self.owner.is_some() && !self.is_abstract
    }

    /// The parameters that arguments fill, in order.
    pub fn explicit_params(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.kind != ParamKind::Receiver)
    }
}

impl File {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id.index()]
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }

    /// The name that `op` mentions or stores.
    pub(super) fn key_of(&self, op: &Op) -> Option<Key> {
        match op {
            Op::SetAttr(_, name, _) => Some(Role::Store.key(name)),
            Op::SetIndex(..) => Some(Role::Store.key("[]")),
            _ => name_of(self, op).map(|name| Role::Mention.key(name)),
        }
    }

    /// The values of a function that have `key`, and for which `matches` holds.
    pub(super) fn values_with(
        &self,
        function: FunctionId,
        key: Key,
        matches: impl Fn(&Op) -> bool,
    ) -> SmallVec<[Value; 4]> {
        let Function { body, keyed, .. } = self.function(function);
        let body = body.get();
        // An index pays only for a long body, which would otherwise be searched once for each name in it.
        if body.ops.len() < 200 {
            return body
                .values()
                .filter(|(_, op)| matches(op) && self.key_of(op) == Some(key))
                .map(|it| it.0)
                .collect();
        }
        let index = || {
            body.values()
                .filter_map(|(value, op)| Some((self.key_of(op)?, value)))
                .sorted_unstable()
                .collect()
        };
        paired_with(keyed.get_or_init(index), key).filter(|value| matches(body.op(*value))).collect()
    }

    pub(super) fn functions_with(&self, key: Key) -> impl Iterator<Item = FunctionId> {
        paired_with(&self.occurrences, key)
    }

    /// In order.
    pub(super) fn functions_named(&self, name: Ustr) -> &[FunctionId] {
        let namesakes = self.derived.namesakes.get_or_init(|| {
            let mut namesakes = UstrMap::<SmallVec<_>>::default();
            for (function, id) in self.functions.iter().zip(0..) {
                namesakes.entry(function.name).or_default().push(FunctionId(id));
            }
            namesakes
        });
        namesakes.get(&name).map_or(&[], SmallVec::as_slice)
    }

    /// The classes that have a value as a member or a base.
    pub(super) fn classes_with(&self, home: FunctionId, value: Value) -> impl Iterator<Item = ClassPart> {
        let parts = self.derived.class_parts.get_or_init(|| {
            let parts = self.classes.iter().flat_map(|class| {
                let members = class.members.iter().map(|(name, member)| (*member, Some(*name)));
                let parts = members.chain(class.bases.iter().map(|base| (*base, None)));
                parts.map(|(part, name)| ((class.parent, part), (class.created, name)))
            });
            parts.sorted_by_key(|(part, _)| *part).collect()
        });
        paired_with(parts, (home, value))
    }

    /// The line and column of an offset, both from one.
    pub(super) fn position(&self, offset: u32) -> (u32, u32) {
        let starts = self.derived.line_starts.get_or_init(|| {
            let ends = self.line_lengths.iter().scan(0, |end, length| {
                *end += length;
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        (line as u32, offset - starts[line - 1] + 1)
    }
}
