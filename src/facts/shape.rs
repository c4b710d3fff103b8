//! What follows from a body alone: who uses each value, and which values are the same thing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ir::{Block, BlockId, Body, Op, Point, Value, paired_with};

#[derive(Debug)]
pub struct Shape {
    /// For each value, the first that reads the same thing: two `request.args` are one.
    canonical: Vec<Value>,
    /// Pairs of a canonical value and an operation that takes it or its like. Sorted.
    users: Vec<(Value, Value)>,
    /// Pairs of a block and a call in it. Sorted.
    calls: Vec<(BlockId, Value)>,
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
        let mut users: Vec<_> = body
            .values()
            .flat_map(|(user, op)| op.operands().into_iter().map(move |operand| (operand, user)))
            .map(|(operand, user)| (canonical[operand.index()], user))
            .collect();
        users.sort_unstable();
        users.dedup();
        let returns = body.values().filter(|(_, op)| matches!(op, Op::Return(_))).map(|(value, _)| value);
        let calls =
            body.values().filter(|(_, op)| op.as_call().is_some()).map(|(call, _)| (body.home(call), call));
        Self { canonical, users, calls: calls.collect(), returns: returns.collect() }
    }

    pub fn canonical(&self, value: Value) -> Value {
        self.canonical[value.index()]
    }

    pub fn calls_in(&self, block: BlockId) -> impl Iterator<Item = Value> {
        paired_with(&self.calls, block)
    }

    pub fn same(&self, one: Value, other: Value) -> bool {
        self.canonical(one) == self.canonical(other)
    }

    /// The operations that take `value`, or another reading of the same thing.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        paired_with(&self.users, self.canonical(value))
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
