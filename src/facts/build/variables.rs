//! Scopes and variables. Locals become SSA values as they are read (Braun et al., 2013); a variable that
//! closures share is read through [`Op::Captured`], and keeps a list of its assignments.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::{Builder, Located, THIS};
use crate::facts::file::Assignment;
use crate::facts::grow_stack;
use crate::facts::ir::{BlockId, Const, FunctionId, Op, Point, Value};

type ScopeId = usize;
pub(super) type LocalId = usize;

const TOP_SCOPE: ScopeId = 0;

/// How many pairs of a block and a variable one function may track. Past that, order no longer counts.
const MAX_TRACKED: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Binding {
    Local(LocalId),
    /// A bare name that means `this.name`.
    Member,
    /// Assignments here go to the scopes outside.
    Outer,
}

#[derive(Default)]
pub(super) struct Local {
    pub name: Ustr,
    pub owner: FunctionId,
    pub is_top_level: bool,
    pub assignments: SmallVec<[Assignment; 1]>,
    /// Its declared type, which every assigned value takes.
    hint: Option<Value>,
    /// A closure assigns it, so SSA no longer knows its value.
    is_volatile: bool,
}

pub(super) struct Variables {
    parents: Vec<Option<ScopeId>>,
    scope: ScopeId,
    names: FxHashMap<(ScopeId, Ustr), Binding>,
    notes: FxHashSet<(ScopeId, &'static str, Ustr)>,
    pub locals: Vec<Local>,
    /// Reads that wait for the end of the file, since a name may be bound after its use.
    pub open_reads: Vec<(ScopeId, Ustr, FunctionId, Value)>,
    open_assignments: Vec<(ScopeId, Ustr, Assignment)>,
}

/// One function's SSA construction.
#[derive(Default)]
pub(super) struct Ssa {
    scope: ScopeId,
    current: FxHashMap<(BlockId, LocalId), Value>,
    /// Loop headers, with the phis that wait for the back edges until the loop is closed.
    headers: FxHashMap<BlockId, Option<Vec<(LocalId, Value)>>>,
}

impl Variables {
    pub fn new() -> Self {
        Self {
            parents: vec![None],
            scope: TOP_SCOPE,
            names: FxHashMap::default(),
            notes: FxHashSet::default(),
            locals: Vec::new(),
            open_reads: Vec::new(),
            open_assignments: Vec::new(),
        }
    }

    fn bindings(&self, scope: ScopeId, name: Ustr) -> impl Iterator<Item = Binding> {
        let scopes = std::iter::successors(Some(scope), |scope| self.parents[*scope]);
        let bindings = scopes.filter_map(move |scope| self.names.get(&(scope, name)).copied());
        bindings.filter(|binding| !matches!(binding, Binding::Outer))
    }

    pub fn local(&self, scope: ScopeId, name: Ustr) -> Option<LocalId> {
        self.bindings(scope, name).find_map(|binding| match binding {
            Binding::Local(local) => Some(local),
            _ => None,
        })
    }

    fn declare(&mut self, scope: ScopeId, name: Ustr, owner: FunctionId) -> LocalId {
        if let Some(Binding::Local(local)) = self.names.get(&(scope, name)) {
            return *local;
        }
        self.locals.push(Local { name, owner, is_top_level: scope == TOP_SCOPE, ..Local::default() });
        self.names.insert((scope, name), Binding::Local(self.locals.len() - 1));
        self.locals.len() - 1
    }

    /// An assignment to a name that nothing declares makes a top-level variable.
    pub fn close_assignments(&mut self) {
        for (scope, name, assignment) in std::mem::take(&mut self.open_assignments) {
            let local = self.local(scope, name);
            let local = local.unwrap_or_else(|| self.declare(TOP_SCOPE, name, FunctionId::TOP_LEVEL));
            self.locals[local].assignments.push(assignment);
        }
    }
}

impl<D> Builder<D> {
    /// Lowers a block whose declarations end with it.
    pub fn scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.scope;
        self.variables.scope = self.variables.parents.len();
        self.variables.parents.push(Some(outer));
        let result = lower(self);
        self.variables.scope = outer;
        result
    }

    pub(super) fn begin_function_scope(&mut self) {
        self.frame.ssa.scope = self.variables.scope;
    }

    /// Whether the file has declared `name` so far, here or further out.
    pub fn is_declared(&self, name: impl Into<Ustr>) -> bool {
        self.variables.bindings(self.variables.scope, name.into()).next().is_some()
    }

    /// Whether the function being lowered has declared `name` so far.
    pub fn is_local(&self, name: impl Into<Ustr>) -> bool {
        let local = self.variables.local(self.variables.scope, name.into());
        local.is_some_and(|local| self.variables.locals[local].owner == self.frame.id)
    }

    /// Lets a front end remember a `fact` about `name` until the innermost scope ends.
    pub fn note(&mut self, fact: &'static str, name: &str) {
        self.variables.notes.insert((self.variables.scope, fact, ustr(name)));
    }

    pub fn is_noted(&self, fact: &'static str, name: &str) -> bool {
        let Variables { notes, parents, scope, .. } = &self.variables;
        let mut scopes = std::iter::successors(Some(*scope), |scope| parents[*scope]);
        Ustr::from_existing(name).is_some_and(|name| scopes.any(|scope| notes.contains(&(scope, fact, name))))
    }

    /// Declares `name` in the innermost scope, and assigns it.
    pub fn bind(&mut self, name: impl Into<Ustr>, value: Value) {
        let local = self.variables.declare(self.variables.scope, name.into(), self.frame.id);
        self.write(local, value);
    }

    /// Like [`Self::bind`], for a variable whose declared type holds for every later assignment too.
    pub fn bind_typed(&mut self, name: impl Into<Ustr>, hint: Option<Value>, value: Value) {
        let local = self.variables.declare(self.variables.scope, name.into(), self.frame.id);
        self.variables.locals[local].hint = hint;
        self.write(local, value);
    }

    /// Assigns `name`, declaring it for the whole function unless it was declared to be an outer one.
    pub fn bind_in_function(&mut self, node: impl Located, name: impl Into<Ustr>, value: Value) {
        let (scope, name) = (self.frame.ssa.scope, name.into());
        if let Some(Binding::Outer) = self.variables.names.get(&(scope, name)) {
            return self.assign(node, name, value);
        }
        let local = self.variables.declare(scope, name, self.frame.id);
        self.write(local, value);
    }

    /// From here on, the function's assignments to `name` go to the variable outside it.
    pub fn declare_outer(&mut self, name: impl Into<Ustr>) {
        if self.frame.id != FunctionId::TOP_LEVEL {
            self.variables.names.insert((self.frame.ssa.scope, name.into()), Binding::Outer);
        }
    }

    /// Within the innermost scope, the bare `name` means `this.name`.
    pub fn declare_member(&mut self, name: impl Into<Ustr>) {
        self.variables.names.insert((self.variables.scope, name.into()), Binding::Member);
    }

    /// Assigns the nearest variable called `name`.
    pub fn assign(&mut self, node: impl Located, name: impl Into<Ustr>, value: Value) {
        let (scope, name) = (self.variables.scope, name.into());
        let binding = self.variables.bindings(scope, name).next();
        match binding {
            Some(Binding::Local(local)) => self.write(local, value),
            Some(Binding::Member) => {
                let this = self.this(node);
                self.set_attr(node, this, name, value);
            }
            _ => {
                self.christen(value, name);
                let assignment = self.assignment(value);
                self.variables.open_assignments.push((scope, name, assignment));
            }
        }
    }

    pub fn read(&mut self, node: impl Located, name: impl Into<Ustr>) -> Value {
        let (scope, name) = (self.variables.scope, name.into());
        let binding = self.variables.bindings(scope, name).next();
        match binding {
            Some(Binding::Local(local)) if self.is_tracked(local) => {
                self.value_in(node, self.frame.flow.block, local)
            }
            Some(Binding::Member) => {
                let this = self.this(node);
                self.attr(node, this, name)
            }
            _ => {
                let value = self.emit(node, Op::Global(name));
                self.variables.open_reads.push((scope, name, self.frame.id, value));
                value
            }
        }
    }

    pub fn this(&mut self, node: impl Located) -> Value {
        self.read(node, ustr(THIS))
    }

    fn is_tracked(&self, local: LocalId) -> bool {
        let local = &self.variables.locals[local];
        local.owner == self.frame.id && !local.is_volatile
    }

    fn assignment(&self, value: Value) -> Assignment {
        let at = Point { block: self.frame.flow.block, before: Value::at(self.frame.body.ops.len()) };
        Assignment { function: self.frame.id, value, at }
    }

    /// A nameless variable, which carries a value out of the arms of a choice.
    pub(super) fn temporary(&mut self) -> LocalId {
        self.variables.locals.push(Local { owner: self.frame.id, ..Local::default() });
        self.variables.locals.len() - 1
    }

    pub(super) fn write(&mut self, id: LocalId, value: Value) {
        self.christen(value, self.variables.locals[id].name);
        let assignment = self.assignment(value);
        let local = &mut self.variables.locals[id];
        local.assignments.push(assignment);
        if local.owner == self.frame.id {
            self.frame.body.hints.extend(local.hint.map(|hint| (value, hint)));
            self.frame.ssa.current.insert((self.frame.flow.block, id), value);
        } else {
            local.is_volatile = true;
        }
    }

    /// What `local` holds at the end of `block`.
    pub(super) fn value_in(&mut self, node: impl Located, block: BlockId, local: LocalId) -> Value {
        if let Some(value) = self.frame.ssa.current.get(&(block, local)) {
            return *value;
        }
        let value = if self.frame.ssa.current.len() > MAX_TRACKED {
            self.any_recent_value(node, block, local)
        } else if self.frame.ssa.headers.contains_key(&block) {
            let phi = self.emit_in(node, block, Op::Phi(Box::default()));
            self.frame.ssa.current.insert((block, local), phi);
            match self.frame.ssa.headers.get_mut(&block) {
                Some(Some(waiting)) => waiting.push((local, phi)),
                _ => self.fill_phi(node, local, phi),
            }
            phi
        } else {
            match self.incoming(node, block, local).as_slice() {
                [] => self.emit_in(node, block, Op::Const(Const::Null)),
                [first, rest @ ..] if rest.iter().all(|other| other == first) => *first,
                operands => self.emit_in(node, block, Op::Phi(operands.into())),
            }
        };
        self.frame.ssa.current.insert((block, local), value);
        value
    }

    fn any_recent_value(&mut self, node: impl Located, block: BlockId, local: LocalId) -> Value {
        let recent = self.variables.locals[local].assignments.iter().rev().take(32);
        let values = recent.filter(|it| it.function == self.frame.id).map(|it| it.value).collect();
        self.emit_in(node, block, Op::Unknown(values))
    }

    fn incoming(&mut self, node: impl Located, block: BlockId, local: LocalId) -> SmallVec<[Value; 4]> {
        let predecessors = self.frame.body.block(block).predecessors.clone();
        grow_stack(|| predecessors.iter().map(|from| self.value_in(node, *from, local)).collect())
    }

    fn fill_phi(&mut self, node: impl Located, local: LocalId, phi: Value) {
        let operands = self.incoming(node, self.frame.body.home(phi), local);
        self.frame.body.ops[phi.index()] = Op::Phi(operands.as_slice().into());
    }

    fn emit_in(&mut self, node: impl Located, block: BlockId, op: Op) -> Value {
        let value = self.emit(node, op);
        self.frame.body.homes[value.index()] = block;
        value
    }

    pub(super) fn open_header(&mut self, header: BlockId) {
        self.frame.ssa.headers.insert(header, Some(Vec::new()));
    }

    pub(super) fn seal_header(&mut self, node: impl Located, header: BlockId) {
        for (local, phi) in self.frame.ssa.headers.insert(header, None).flatten().unwrap_or_default() {
            self.fill_phi(node, local, phi);
        }
    }
}
