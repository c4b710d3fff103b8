//! The builder that every front end lowers through. This file makes values and definitions;
//! its siblings add variables, control flow, operators, the syntax that grammars share, and the final file.

mod finish;
mod flow;
mod operators;
mod pointers;
mod syntax;
mod variables;

use ustr::{Ustr, UstrMap, ustr};

use self::flow::Flow;
use self::variables::{Ssa, Variables};
use super::file::{Class, Function, Param, ParamKind};
use super::ir::{Arg, Block, Body, Call, ClassId, Const, Entry, FunctionId, Op, Span, Value};

pub use self::syntax::{TreeLowering, unescape};

/// What the receiver is called in languages that do not name it.
pub const THIS: &str = "this";

/// Syntax that stands somewhere in its file.
pub trait Located: Copy {
    /// In bytes, until the file is finished.
    fn span(self) -> Span;
}

impl Located for Span {
    fn span(self) -> Span {
        self
    }
}

pub struct Builder<D = &'static dyn TreeLowering> {
    /// What the front end needs at hand as it lowers.
    pub dialect: D,
    /// The operator that joins strings.
    joins_strings: &'static str,
    /// The function being lowered.
    frame: Frame,
    functions: Vec<Function>,
    bodies: Vec<Body>,
    classes: Vec<Class>,
    variables: Variables,
    exports: Vec<(FunctionId, Value)>,
    pub wildcards: Vec<Ustr>,
    pub namespace: Option<Ustr>,
    /// Short names that the file has declared so far, for a front end that spells them out as it lowers.
    pub abbreviations: UstrMap<Ustr>,
    /// How many more callees the file may list for calls by a computed name, each of which may mean every method.
    pub guesses_left: usize,
}

#[derive(Default)]
struct Frame {
    id: FunctionId,
    body: Body,
    flow: Flow,
    ssa: Ssa,
}

/// What is known of a function before its body.
#[derive(Default)]
pub struct Signature {
    pub name: Ustr,
    /// The class or object of which it is a method.
    pub owner: Option<Value>,
    pub annotations: Vec<Value>,
    pub is_private: bool,
    pub is_abstract: bool,
}

impl Frame {
    fn new(id: FunctionId) -> Self {
        Self { id, body: Body { blocks: vec![Block::default()], ..Body::default() }, ..Self::default() }
    }
}

impl<D> Builder<D> {
    pub(super) fn new(dialect: D, joins_strings: &'static str, root: impl Located) -> Self {
        Self {
            dialect,
            joins_strings,
            frame: Frame::new(FunctionId::TOP_LEVEL),
            functions: vec![Function { span: root.span(), ..Function::default() }],
            bodies: vec![Body::default()],
            classes: Vec::new(),
            variables: Variables::new(),
            exports: Vec::new(),
            wildcards: Vec::new(),
            namespace: None,
            abbreviations: UstrMap::default(),
            guesses_left: 10_000,
        }
    }

    pub fn emit(&mut self, node: impl Located, op: Op) -> Value {
        let body = &mut self.frame.body;
        body.ops.push(op);
        body.homes.push(self.frame.flow.block);
        body.spans.push(node.span());
        Value::at(body.ops.len() - 1)
    }

    /// Lowers an assignment's target, and makes the store cover the whole assignment.
    pub fn spanning(&mut self, assignment: impl Located, lower: impl FnOnce(&mut Self)) {
        let before = self.frame.body.ops.len();
        lower(self);
        if let [.., Op::SetAttr(..) | Op::SetIndex(..)] = self.frame.body.ops[before..] {
            self.frame.body.spans[self.frame.body.ops.len() - 1] = assignment.span();
        }
    }

    /// Lowers code that was parsed from another text, such as a macro's, as if all of it stood at `place`.
    pub fn placed_at<T>(&mut self, place: impl Located, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.frame.body.ops.len();
        let result = lower(self);
        self.frame.body.spans[before..].fill(place.span());
        result
    }

    pub fn op(&self, value: Value) -> &Op {
        self.frame.body.op(value)
    }

    pub fn constant(&mut self, node: impl Located, constant: Const) -> Value {
        self.emit(node, Op::Const(constant))
    }

    pub fn null(&mut self, node: impl Located) -> Value {
        self.constant(node, Const::Null)
    }

    pub fn text(&mut self, node: impl Located, text: impl Into<Box<str>>) -> Value {
        self.constant(node, Const::text(text))
    }

    pub fn unknown(&mut self, node: impl Located, operands: impl IntoIterator<Item = Value>) -> Value {
        self.emit(node, Op::Unknown(operands.into_iter().collect()))
    }

    /// A built-in, whatever the file calls by that name.
    pub fn global(&mut self, node: impl Located, name: &str) -> Value {
        self.emit(node, Op::Global(ustr(name)))
    }

    pub fn import(&mut self, node: impl Located, specifier: &str) -> Value {
        self.emit(node, Op::Import(ustr(specifier)))
    }

    pub fn attr(&mut self, node: impl Located, object: Value, name: impl Into<Ustr>) -> Value {
        self.emit(node, Op::Attr(object, name.into()))
    }

    /// `object[key]`, which is an attribute if the key is a literal string.
    pub fn index(&mut self, node: impl Located, object: Value, key: Value) -> Value {
        let op = self.literal_key(key).map_or(Op::Index(object, key), |name| Op::Attr(object, name));
        self.emit(node, op)
    }

    /// The element at a fixed position, as unpacking takes it.
    pub fn nth(&mut self, node: impl Located, object: Value, position: usize) -> Value {
        let key = self.constant(node, Const::Int(position as i64));
        self.index(node, object, key)
    }

    pub fn set_attr(&mut self, node: impl Located, object: Value, name: impl Into<Ustr>, value: Value) {
        let name = name.into();
        self.christen(value, name);
        self.emit(node, Op::SetAttr(object, name, value));
    }

    pub fn set_index(&mut self, node: impl Located, object: Value, key: Value, value: Value) {
        match self.literal_key(key) {
            Some(name) => self.set_attr(node, object, name, value),
            None => _ = self.emit(node, Op::SetIndex(object, key, value)),
        }
    }

    /// A map's entry, which is a field if the key is a literal string.
    pub fn entry(&mut self, key: Value, value: Value) -> Entry {
        self.literal_key(key).map_or(Entry::Computed(key, value), |name| Entry::Field(name, value))
    }

    fn literal_key(&self, key: Value) -> Option<Ustr> {
        match self.op(key) {
            Op::Const(Const::Text(text)) => Some(ustr(text)),
            _ => None,
        }
    }

    pub fn object(&mut self, node: impl Located, entries: impl IntoIterator<Item = Entry>) -> Value {
        let entries: Box<[Entry]> = entries.into_iter().collect();
        for entry in &entries {
            if let Entry::Field(name, value) = entry {
                self.christen(*value, *name);
            }
        }
        self.emit(node, Op::Object(entries))
    }

    /// A string of `parts`.
    pub fn concat(&mut self, node: impl Located, parts: Vec<Value>) -> Value {
        match parts[..] {
            [] => self.text(node, ""),
            [only] if matches!(self.op(only), Op::Const(_)) => only,
            _ => self.emit(node, Op::Concat(parts.into())),
        }
    }

    /// A call. If the callee is an attribute, its object is the receiver.
    pub fn call(&mut self, node: impl Located, callee: Value, args: impl IntoIterator<Item = Arg>) -> Value {
        let receiver = match self.op(callee) {
            Op::Attr(object, _) => Some(*object),
            _ => None,
        };
        self.invoke(node, Call { callee, receiver, args: args.into_iter().collect(), constructs: false })
    }

    pub fn construct(
        &mut self,
        node: impl Located,
        class: Value,
        args: impl IntoIterator<Item = Arg>,
    ) -> Value {
        self.invoke(
            node,
            Call { callee: class, receiver: None, args: args.into_iter().collect(), constructs: true },
        )
    }

    pub fn invoke(&mut self, node: impl Located, call: Call) -> Value {
        self.may_throw();
        self.emit(node, Op::Call(Box::new(call)))
    }

    /// Syntax that acts like a call of a built-in function.
    pub fn call_global(
        &mut self,
        node: impl Located,
        name: &str,
        args: impl IntoIterator<Item = Value>,
    ) -> Value {
        let callee = self.global(node, name);
        self.call(node, callee, args.into_iter().map(Arg::positional))
    }

    /// Syntax that acts like a call of a method.
    pub fn call_method(
        &mut self,
        node: impl Located,
        on: Value,
        name: &str,
        args: impl IntoIterator<Item = Value>,
    ) -> Value {
        let callee = self.attr(node, on, name);
        self.call(node, callee, args.into_iter().map(Arg::positional))
    }

    /// Says that the call just made only reads something, so that a check on it holds for its repeats.
    pub fn mark_as_accessor(&mut self, call: Value) {
        self.frame.body.accessors.push(call);
    }

    /// Records a value's declared type, or an annotation on it.
    pub fn hint(&mut self, value: Value, hint: Value) {
        self.frame.body.hints.push((value, hint));
    }

    /// Makes `value` what an import of this file gives.
    pub fn export(&mut self, value: Value) {
        self.exports.push((self.frame.id, value));
    }

    /// A function value. `lower` declares the parameters, then lowers the body.
    pub fn function(
        &mut self,
        node: impl Located,
        signature: Signature,
        lower: impl FnOnce(&mut Self),
    ) -> Value {
        let Signature { name, owner, annotations, is_private, is_abstract } = signature;
        let id = FunctionId::at(self.functions.len());
        let (parent, created, span) = (self.frame.id, self.emit(node, Op::Function(id)), node.span());
        let function = Function {
            name,
            parent,
            created,
            owner,
            annotations,
            is_private,
            is_abstract,
            span,
            ..Function::default()
        };
        self.functions.push(function);
        self.bodies.push(Body::default());
        let outer = std::mem::replace(&mut self.frame, Frame::new(id));
        self.scope(|b| {
            b.begin_function_scope();
            lower(b);
        });
        self.close_function(node);
        self.frame = outer;
        created
    }

    pub fn param(&mut self, node: impl Located, name: impl Into<Ustr>, kind: ParamKind) -> Value {
        let name = name.into();
        let value = self.emit(node, Op::Param(self.current().params.len() as u32));
        self.current_mut().params.push(Param { name, kind, value, default: None });
        self.bind(name, value);
        value
    }

    /// Gives the latest parameter its default.
    pub fn default_value(&mut self, value: Value) {
        if let Some(param) = self.current_mut().params.last_mut() {
            param.default = Some(value);
        }
    }

    pub fn result_type(&mut self, hint: Value) {
        self.current_mut().result = Some(hint);
    }

    /// The function being lowered.
    pub fn current(&self) -> &Function {
        &self.functions[self.frame.id.index()]
    }

    pub fn is_at_top_level(&self) -> bool {
        self.frame.id == FunctionId::TOP_LEVEL
    }

    fn current_mut(&mut self) -> &mut Function {
        &mut self.functions[self.frame.id.index()]
    }

    /// A class value, to be filled by [`Self::member`].
    pub fn class(&mut self, node: impl Located, name: impl Into<Ustr>, bases: Vec<Value>) -> Value {
        let created = self.emit(node, Op::Class(ClassId::at(self.classes.len())));
        self.classes.push(Class {
            name: name.into(),
            parent: self.frame.id,
            created,
            bases,
            members: Vec::new(),
        });
        created
    }

    pub fn member(&mut self, class: Value, name: impl Into<Ustr>, value: Value) {
        let name = name.into();
        self.christen(value, name);
        if let Op::Class(id) = *self.op(class) {
            self.classes[id.index()].members.push((name, value));
        }
    }

    /// Makes `value` a method of `owner`, if it is a function that has no owner yet.
    pub fn adopt(&mut self, owner: Value, value: Value) {
        if let Op::Function(id) = *self.op(value) {
            self.functions[id.index()].owner.get_or_insert(owner);
        }
    }

    /// An anonymous function or class takes the first name that it is given.
    fn christen(&mut self, value: Value, name: Ustr) {
        let current = match *self.op(value) {
            Op::Function(id) => &mut self.functions[id.index()].name,
            Op::Class(id) => &mut self.classes[id.index()].name,
            _ => return,
        };
        if current.is_empty() {
            *current = name;
        }
    }
}
