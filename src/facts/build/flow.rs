//! Control flow. A block is made only once all that leads to it is known, so edges run forward,
//! except those that close a loop.

use smallvec::SmallVec;
use ustr::Ustr;

use super::{Builder, Located};
use crate::facts::ir::{Block, BlockId, Entry, Op, Operator, Value};

#[derive(Default)]
pub(super) struct Flow {
    pub block: BlockId,
    /// What `break` and `continue` may leave, innermost last.
    exits: Vec<Exit>,
    /// The `try` bodies being lowered, innermost last.
    attempts: Vec<Attempt>,
    /// Forward jumps that wait for their label.
    jumps: Vec<(Ustr, BlockId)>,
}

#[derive(Default)]
struct Exit {
    kind: ExitKind,
    breaks: Vec<BlockId>,
    continues: Vec<BlockId>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ExitKind {
    #[default]
    Loop,
    Switch,
    Label(Ustr),
}

#[derive(Default)]
struct Attempt {
    throwers: Vec<BlockId>,
    thrown: Vec<Value>,
}

impl<D> Builder<D> {
    fn is_live(&self, block: BlockId) -> bool {
        block == BlockId(0) || !self.frame.body.block(block).predecessors.is_empty()
    }

    fn start(&mut self, from: impl IntoIterator<Item = BlockId>, guard: Option<(Value, bool)>) {
        let predecessors = from.into_iter().filter(|block| self.is_live(*block)).collect();
        self.frame.flow.block = BlockId::at(self.frame.body.blocks.len());
        self.frame.body.blocks.push(Block { predecessors, guard });
    }

    fn join(&mut self, from: impl IntoIterator<Item = BlockId>) {
        self.start(from, None);
    }

    /// Lowers one side of a fork, and gives the block where it ends.
    fn arm(&mut self, fork: BlockId, guard: Option<(Value, bool)>, lower: impl FnOnce(&mut Self)) -> BlockId {
        self.start([fork], guard);
        lower(self);
        self.frame.flow.block
    }

    /// Nothing after this runs. Gives the block that was left.
    fn divert(&mut self) -> BlockId {
        let left = self.frame.flow.block;
        self.join([]);
        left
    }

    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let fork = self.frame.flow.block;
        let ends = [
            self.arm(fork, Some((condition, true)), then),
            self.arm(fork, Some((condition, false)), otherwise),
        ];
        self.join(ends);
    }

    /// A conditional expression.
    pub fn choose(
        &mut self,
        node: impl Located,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.gather(node, |b, give| {
            b.branch(condition, |b| give.result_of(b, then), |b| give.result_of(b, otherwise));
        })
    }

    /// The value of any control flow whose arms each give one.
    pub fn gather(&mut self, node: impl Located, lower: impl FnOnce(&mut Self, Gathered)) -> Value {
        let result = self.temporary();
        lower(self, Gathered(result));
        self.value_in(node, self.frame.flow.block, result)
    }

    /// `and` or `or`: the right side runs only if the left does not decide.
    pub fn logical(
        &mut self,
        node: impl Located,
        operator: Operator,
        left: Value,
        right: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (fork, goes_on) = (self.frame.flow.block, operator == Operator::And);
        self.start([fork], Some((left, goes_on)));
        let right = right(self);
        let ends = [self.frame.flow.block, self.arm(fork, Some((left, !goes_on)), |_| {})];
        self.join(ends);
        self.emit(node, Op::Binary(operator, left, right))
    }

    /// An endless loop, left by [`Self::leave_unless`] or [`Self::leave`]. `continue` goes to `step`.
    pub fn repeat(&mut self, node: impl Located, body: impl FnOnce(&mut Self), step: impl FnOnce(&mut Self)) {
        self.join([self.frame.flow.block]);
        let header = self.frame.flow.block;
        self.open_header(header);
        self.breakable(ExitKind::Loop, |b| {
            body(b);
            let continues = b.frame.flow.exits.last_mut().map(|exit| std::mem::take(&mut exit.continues));
            b.join(continues.into_iter().flatten().chain([b.frame.flow.block]));
            step(b);
            let last = b.divert();
            if b.is_live(last) && b.is_live(header) {
                b.frame.body.blocks[header.index()].predecessors.push(last);
            }
            b.seal_header(node, header);
        });
    }

    /// A loop over a collection. `body` gets one element.
    pub fn each(&mut self, node: impl Located, collection: Value, body: impl FnOnce(&mut Self, Value)) {
        let turn = |b: &mut Self| {
            let has_more = b.unknown(node, []);
            b.leave_unless(has_more);
            let element = b.emit(node, Op::Element(collection));
            body(b, element);
        };
        self.repeat(node, turn, |_| {});
    }

    /// A loop's test.
    pub fn leave_unless(&mut self, condition: Value) {
        let fork = self.frame.flow.block;
        self.arm(fork, Some((condition, false)), |b| b.leave(None));
        self.start([fork], Some((condition, true)));
    }

    fn breakable(&mut self, kind: ExitKind, lower: impl FnOnce(&mut Self)) {
        self.frame.flow.exits.push(Exit { kind, ..Exit::default() });
        lower(self);
        let breaks = self.frame.flow.exits.pop().into_iter().flat_map(|exit| exit.breaks);
        self.join(breaks.chain([self.frame.flow.block]));
    }

    /// A statement that `break label` and `continue label` refer to.
    pub fn labelled(&mut self, label: Ustr, lower: impl FnOnce(&mut Self)) {
        self.breakable(ExitKind::Label(label), lower);
    }

    /// `break`.
    pub fn leave(&mut self, label: Option<Ustr>) {
        let left = self.divert();
        let is_target = |exit: &&mut Exit| match exit.kind {
            ExitKind::Label(name) => label == Some(name),
            _ => label.is_none(),
        };
        if let Some(exit) = self.frame.flow.exits.iter_mut().rfind(is_target) {
            exit.breaks.push(left);
        }
    }

    /// `continue`.
    pub fn next_turn(&mut self, label: Option<Ustr>) {
        let left = self.divert();
        let exits = &mut self.frame.flow.exits;
        let labelled =
            label.and_then(|label| exits.iter().rposition(|exit| exit.kind == ExitKind::Label(label)));
        let is_loop = |exit: &&mut Exit| exit.kind == ExitKind::Loop;
        let target = match labelled {
            Some(position) => exits[position..].iter_mut().find(is_loop),
            None => exits.iter_mut().rfind(is_loop),
        };
        if let Some(exit) = target {
            exit.continues.push(left);
        }
    }

    /// `goto`. A jump backwards ends the path.
    pub fn jump(&mut self, label: Ustr) {
        let left = self.divert();
        self.frame.flow.jumps.push((label, left));
    }

    pub fn jump_target(&mut self, label: Ustr) {
        let jumps = self.frame.flow.jumps.extract_if(.., |jump| jump.0 == label).map(|jump| jump.1);
        let from: Vec<_> = jumps.chain([self.frame.flow.block]).collect();
        self.join(from);
    }

    /// A `switch` that `break` leaves. See [`Self::select`].
    pub fn switch<A: Copy>(
        &mut self,
        arms: impl IntoIterator<Item = A>,
        test: impl FnMut(&mut Self, A) -> Option<Value>,
        body: impl FnMut(&mut Self, A) -> bool,
    ) {
        self.breakable(ExitKind::Switch, |b| b.select(arms, test, body));
    }

    /// Runs the first arm whose test holds, else the one with no test. `body` says whether the arm
    /// falls through to the next.
    pub fn select<A: Copy>(
        &mut self,
        arms: impl IntoIterator<Item = A>,
        mut test: impl FnMut(&mut Self, A) -> Option<Value>,
        mut body: impl FnMut(&mut Self, A) -> bool,
    ) {
        let mut entries = Vec::new();
        for arm in arms {
            let entry = test(self, arm).map(|condition| {
                let fork = self.frame.flow.block;
                let taken = self.arm(fork, Some((condition, true)), |_| {});
                self.start([fork], Some((condition, false)));
                taken
            });
            entries.push((arm, entry));
        }
        let mut unmatched = Some(self.frame.flow.block);
        let (mut ends, mut falling) = (Vec::new(), None);
        for (arm, entry) in entries {
            self.join(entry.or_else(|| unmatched.take()).into_iter().chain(falling.take()));
            let falls_through = body(self, arm);
            if falls_through {
                falling = Some(self.frame.flow.block);
            } else {
                ends.push(self.frame.flow.block);
            }
        }
        self.join(ends.into_iter().chain(falling).chain(unmatched));
    }

    /// `try`. Each handler gets what was thrown; `cleanup` is the `finally`.
    pub fn attempt<H>(
        &mut self,
        node: impl Located,
        body: impl FnOnce(&mut Self),
        handlers: impl IntoIterator<Item = H>,
        mut handle: impl FnMut(&mut Self, H, Value),
        cleanup: impl FnOnce(&mut Self),
    ) {
        self.frame.flow.attempts.push(Attempt::default());
        self.may_throw();
        body(self);
        let Attempt { throwers, thrown } = self.frame.flow.attempts.pop().unwrap_or_default();
        let mut ends: SmallVec<[BlockId; 2]> = SmallVec::from_slice(&[self.frame.flow.block]);
        self.join(throwers);
        let (failed, caught) = (self.frame.flow.block, self.unknown(node, thrown));
        ends.extend(
            handlers.into_iter().map(|handler| self.arm(failed, None, |b| handle(b, handler, caught))),
        );
        // The cleanup runs even if every path has returned, but then nothing follows it.
        let goes_on = ends.iter().any(|end| self.is_live(*end));
        self.join(if goes_on { ends } else { SmallVec::from_slice(&[failed]) });
        cleanup(self);
        if !goes_on {
            self.divert();
        }
    }

    /// Inside a `try`, adds an edge from here to its handlers.
    pub(super) fn may_throw(&mut self) {
        let block = self.frame.flow.block;
        if let Some(attempt) = self.frame.flow.attempts.last_mut() {
            attempt.throwers.push(block);
            self.join([block]);
        }
    }

    pub fn throw(&mut self, value: Value) {
        let left = self.divert();
        if let Some(attempt) = self.frame.flow.attempts.last_mut() {
            attempt.throwers.push(left);
            attempt.thrown.push(value);
        }
    }

    /// Ends the path, with no result and no exception.
    pub fn halt(&mut self) {
        self.divert();
    }

    pub fn ret(&mut self, node: impl Located, value: Value) {
        self.emit(node, Op::Return(value));
        self.divert();
    }

    /// A generator is taken to return a list of what it yields.
    pub fn give(&mut self, node: impl Located, entry: Entry) -> Value {
        let list = self.object(node, [entry]);
        self.emit(node, Op::Return(list));
        self.unknown(node, [])
    }

    pub(super) fn fall_off_the_end(&mut self, node: impl Located) {
        if self.is_live(self.frame.flow.block) {
            let nothing = self.null(node);
            self.emit(node, Op::Return(nothing));
        }
    }
}

/// Where the arms of [`Builder::gather`] leave their values.
#[derive(Clone, Copy)]
pub struct Gathered(usize);

impl Gathered {
    pub fn result_of<D>(self, b: &mut Builder<D>, lower: impl FnOnce(&mut Builder<D>) -> Value) {
        let value = lower(b);
        b.write(self.0, value);
    }
}
