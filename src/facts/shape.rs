//! What follows from a body alone: who uses each value, and which values are the same thing.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ir::{Block, BlockId, Body, Op, Point, Value};

#[derive(Debug)]
pub struct Shape {
    /// For each value, the first that reads the same thing: two `request.args` are one.
    canonical: Vec<Value>,
    /// The operations that take each canonical value or its like, end to end.
    users: Vec<Value>,
    /// Where each value's start among them.
    starts: Vec<u32>,
    pub calls: Vec<Value>,
    pub returns: Vec<Value>,
}

impl Shape {
    pub fn of(body: &Body) -> Self {
        let mut canonical: Vec<Value> = (0..body.ops.len()).map(Value::at).collect();
        let mut seen = FxHashMap::default();
        for (value, op) in body.values().filter(|(value, _)| is_repeatable(body, *value)) {
            let mut op = op.clone();
            op.rewrite_operands(|operand| *operand = canonical[operand.index()]);
            canonical[value.index()] = *seen.entry(op).or_insert(value);
        }
        let mut uses = Vec::with_capacity(body.ops.len() * 2);
        for (user, op) in body.values() {
            uses.extend(op.operands().into_iter().map(|operand| (canonical[operand.index()], user)));
        }
        uses.sort_unstable();
        uses.dedup();
        let mut starts = vec![0; body.ops.len() + 1];
        uses.iter().for_each(|(operand, _)| starts[operand.index() + 1] += 1);
        (1..starts.len()).for_each(|next| starts[next] += starts[next - 1]);
        let all = |is_one: fn(&Op) -> bool| body.ops.iter().positions(is_one).map(Value::at).collect();
        let (calls, returns) = (all(|op| op.as_call().is_some()), all(|op| matches!(op, Op::Return(_))));
        Self { canonical, users: uses.into_iter().map(|(_, user)| user).collect(), starts, calls, returns }
    }

    pub fn canonical(&self, value: Value) -> Value {
        self.canonical[value.index()]
    }

    pub fn same(&self, one: Value, other: Value) -> bool {
        self.canonical(one) == self.canonical(other)
    }

    /// The operations that take `value`, or another reading of the same thing.
    pub fn users(&self, value: Value) -> impl ExactSizeIterator<Item = Value> {
        self.all_users(value).iter().copied()
    }

    /// The same, in order.
    pub fn all_users(&self, value: Value) -> &[Value] {
        let index = self.canonical(value).index();
        &self.users[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// Whether evaluating it again is taken to give the same thing. Of calls, only accessors and getters do.
fn is_repeatable(body: &Body, value: Value) -> bool {
    match body.op(value) {
        Op::Call(_) if body.accessors.binary_search(&value).is_ok() => true,
        Op::Const(_) | Op::Captured(_) | Op::Global(_) | Op::Import(_) | Op::Attr(..) | Op::Index(..) => true,
        Op::Call(call) => {
            let is_getter = |name: &str| name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("get"));
            matches!(body.op(call.callee), Op::Attr(_, name) if is_getter(name))
        }
        _ => false,
    }
}

/// Which of `effects` can be seen from `at`, latest first, and whether some path from the function's entry
/// passes none that `hides` what came before.
pub fn visible<T>(
    blocks: &[Block],
    at: Point,
    effects: impl IntoIterator<Item = (Point, T)>,
    hides: impl Fn(&T) -> bool,
) -> (SmallVec<[T; 2]>, bool) {
    let mut effects: Vec<_> = effects.into_iter().map(|(point, effect)| (point, Some(effect))).collect();
    if effects.is_empty() || at == Point::ANYWHERE {
        return (effects.into_iter().filter_map(|(_, effect)| effect).collect(), true);
    }
    effects.sort_by_key(|(point, _)| *point);
    let hiding: Vec<bool> = effects.iter().map(|(_, effect)| effect.as_ref().is_some_and(&hides)).collect();
    let mut visited = vec![false; blocks.len()];
    let (mut found, mut reaches_entry) = (SmallVec::new(), false);
    let mut pending = vec![at];
    'paths: while let Some(end) = pending.pop() {
        let first = effects.partition_point(|(point, _)| point.block < end.block);
        let last = effects.partition_point(|(point, _)| *point <= end);
        for index in (first..last).rev() {
            found.extend(effects[index].1.take());
            if hiding[index] {
                continue 'paths;
            }
        }
        reaches_entry |= end.block == BlockId(0);
        for from in &blocks[end.block.index()].predecessors {
            if !std::mem::replace(&mut visited[from.index()], true) {
                pending.push(Point::end_of(*from));
            }
        }
    }
    (found, reaches_entry)
}
