//! Constant folding, and the blocks that it shows to be dead.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Solver;
use crate::facts::file::ParamKind;
use crate::facts::ir::{
    ArgKind, BlockId, Const, Entry, FunctionId, Op, Operator, Point, Value, forward_operands,
};
use crate::facts::link::{Effort, FunctionRef, Linker, Passing, Site, Target, Targets};
use crate::facts::path::Step;
use crate::rules::{Applied, Meaning};

/// How many operations one folding may look at.
const STEPS: u32 = 96;

/// Stands for the unknown parts of a string.
pub const HOLE: char = '\u{1}';

/// A function, as one call runs it or as any may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context {
    pub function: FunctionRef,
    pub call: Option<Site>,
}

impl From<FunctionRef> for Context {
    fn from(function: FunctionRef) -> Self {
        Self { function, call: None }
    }
}

/// Which blocks can run.
pub struct Liveness(Vec<bool>);

impl Liveness {
    pub fn runs(&self, block: BlockId) -> bool {
        self.0.get(block.index()).copied().unwrap_or(true)
    }

    pub fn reaches(&self, point: Point) -> bool {
        self.runs(point.block)
    }
}

impl<'p> Solver<'_, 'p> {
    pub fn liveness(&mut self, mut context: Context) -> Arc<Liveness> {
        context.call = context.call.filter(|call| self.decides_something(*call, context.function));
        self.remembered(&self.analyser.liveness, context, |solver| Arc::new(solver.find_live_blocks(context)))
    }

    /// Whether the call has a literal argument, or leaves one out.
    fn decides_something(&mut self, site: Site, callee: FunctionRef) -> bool {
        let function = self.linker.signature(callee);
        self.linker.call(site).is_some_and(|call| {
            call.args.len() < function.explicit_params().count()
                || call.values().any(|arg| matches!(self.linker.op(site.with(arg)), Op::Const(_)))
        })
    }

    fn find_live_blocks(&mut self, context: Context) -> Liveness {
        let blocks = self.linker.blocks(context.function);
        let mut live = Liveness(Vec::with_capacity(blocks.len()));
        for (index, block) in blocks.iter().enumerate() {
            let is_entered =
                index == 0 || block.predecessors.iter().any(|from| from.index() < index && live.runs(*from));
            let refuted = |(condition, wanted): (Value, bool)| {
                let mut folder = Folder { solver: self, context, live: Some(&live), steps: STEPS };
                folder.truth(context.function.at(condition)) == Some(!wanted)
            };
            let runs = is_entered && !block.guard.is_some_and(refuted);
            live.0.push(runs);
        }
        live
    }

    fn fold<T>(&mut self, context: Context, ask: impl FnOnce(&mut Folder<'_, '_, 'p>) -> T) -> T {
        let live = self.liveness(context);
        ask(&mut Folder { solver: self, context, live: Some(&live), steps: STEPS })
    }

    pub fn constant(&mut self, context: Context, value: Value) -> Option<Const> {
        self.fold(context, |folder| folder.constant(context.function.at(value)))
    }

    /// The step that a key selects.
    pub fn step(&mut self, context: Context, key: Value) -> Step {
        let spelt =
            self.constant(context, key).and_then(|key| key.spelling()).filter(|key| !key.starts_with('-'));
        spelt.map_or(Step::ANY, |key| Step::field(key.as_str()))
    }

    /// The constants that a value may be, or that a collection holds. Empty unless all are known.
    pub fn choices(&mut self, context: Context, value: Value) -> Choices {
        self.fold(context, |folder| folder.choices(context.function.at(value))).unwrap_or_default()
    }

    /// A string's text, with a [`HOLE`] for each part that is not known.
    pub fn sketch(&mut self, context: Context, parts: &[Value]) -> String {
        self.fold(context, |folder| {
            parts.iter().map(|part| folder.sketch(context.function.at(*part))).collect()
        })
    }
}

pub type Choices = SmallVec<[Const; 1]>;

struct Folder<'s, 'a, 'p> {
    solver: &'s mut Solver<'a, 'p>,
    context: Context,
    /// Of the context's function. Other functions are folded as if all their blocks ran.
    live: Option<&'s Liveness>,
    steps: u32,
}

impl<'p> Folder<'_, '_, 'p> {
    fn visit(&mut self, site: Site) -> Option<&'p Op> {
        self.steps = self.steps.checked_sub(1)?;
        Some(self.solver.linker.op(site))
    }

    fn truth(&mut self, site: Site) -> Option<bool> {
        if let Op::Binary(operator @ (Operator::And | Operator::Or), left, right) = self.visit(site)? {
            let (deciding, sides) =
                (*operator == Operator::Or, [left, right].map(|side| self.truth(site.with(*side))));
            return if sides.contains(&Some(deciding)) { Some(deciding) } else { sides[0].and(sides[1]) };
        }
        let is_always_true = self.solver.linker.has_truthy_zero();
        match self.constant(site)? {
            Const::Null => Some(false),
            Const::Bool(truth) => Some(truth),
            Const::Int(number) => Some(number != 0 || is_always_true),
            Const::Text(text) => Some(!text.is_empty() || is_always_true),
            Const::Regex { .. } | Const::Other => None,
        }
    }

    fn constant(&mut self, site: Site) -> Option<Const> {
        let op = self.visit(site)?;
        match op {
            Op::Const(Const::Other) => None,
            Op::Const(constant) => Some(constant.clone()),
            Op::Not(operand) => Some(Const::Bool(!self.truth(site.with(*operand))?)),
            Op::Concat(parts) => parts.iter().try_fold(None, |sum, part| {
                Some(Some(match (sum, self.constant(site.with(*part))?) {
                    (None, first) => first,
                    (Some(Const::Int(left)), Const::Int(right)) => Const::Int(left.checked_add(right)?),
                    (Some(left), right) => Const::text(left.spelling()? + &right.spelling()?),
                }))
            })?,
            Op::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let stops = self.truth(site.with(*left))? == (*operator == Operator::Or);
                self.constant(site.with(*if stops { left } else { right }))
            }
            Op::Binary(operator, left, right) => {
                compute(*operator, self.constant(site.with(*left))?, self.constant(site.with(*right))?)
            }
            Op::Phi(operands) => {
                let mut operands = self.live_operands(site, operands)?.into_iter();
                let first = self.constant(site.with(operands.next()?))?;
                operands
                    .all(|other| self.constant(site.with(other)).as_ref() == Some(&first))
                    .then_some(first)
            }
            Op::Index(text, position) => {
                let Const::Int(position) = self.constant(site.with(*position))? else { return None };
                substring(self.constant(site.with(*text))?.as_text()?, position, Some(position + 1))
            }
            Op::Call(call) => {
                // Resolving is dear, and most calls have an operand that is plainly not constant.
                call.values().all(|arg| self.constant(site.with(arg)).is_some()).then_some(())?;
                let applied = self.solver.meaning(site)?;
                self.apply(site, &applied)
            }
            _ => {
                // A variable that starts as null is waiting to be set, perhaps by code that is not in sight.
                let definition = self.definition(site)?;
                self.constant(definition)
                    .filter(|constant| *constant != Const::Null || matches!(op, Op::Param(_)))
            }
        }
    }

    /// Nothing for a loop's phi, whose value changes.
    fn live_operands(&mut self, phi: Site, operands: &[Value]) -> Option<SmallVec<[Value; 4]>> {
        let home = self.solver.linker.home(phi);
        let live = self.live.filter(|_| phi.function == self.context.function);
        let edges = self.solver.linker.blocks(phi.function)[home.index()].predecessors.iter().zip(operands);
        edges
            .filter(|(from, _)| live.is_none_or(|live| live.runs(**from)))
            .map(|(from, operand)| (*from < home).then_some(*operand))
            .collect()
    }

    /// The one value that a name stands for.
    fn definition(&mut self, site: Site) -> Option<Site> {
        let linker = &mut self.solver.linker;
        let found: Targets = match linker.op(site) {
            Op::Param(index) if site.function == self.context.function => {
                return self.argument(site, *index as usize);
            }
            Op::Captured(_) | Op::Global(_) | Op::Import(_) => linker.binding(site),
            Op::Attr(object, name) => {
                let is_named_constant = !name.contains(char::is_lowercase);
                let may_be_module =
                    matches!(linker.op(site.with(*object)), Op::Import(_) | Op::Captured(_) | Op::Global(_));
                (is_named_constant || may_be_module).then_some(())?;
                let mut owners = linker.resolve(site.with(*object), Effort::LOCAL);
                owners.retain(|owner| is_named_constant || is_module(linker, *owner));
                linker.members_of(&owners, *name)
            }
            _ => return None,
        };
        match found[..] {
            [Target::Def(definition)] => Some(definition),
            _ => None,
        }
    }

    fn argument(&mut self, site: Site, index: usize) -> Option<Site> {
        let (call, linker) =
            (self.context.call.filter(|call| call.function != site.function)?, &mut self.solver.linker);
        let param = linker.signature(site.function).params[index];
        let is_spread = linker
            .call(call)?
            .args
            .iter()
            .any(|arg| matches!(arg.kind, ArgKind::Spread | ArgKind::SpreadNamed));
        match linker.passed_to(call, site.function, index)[..] {
            [(value, Passing::Whole)] if param.kind == ParamKind::Single => Some(call.with(value)),
            [] if !is_spread => param.default.map(|default| site.with(default)),
            _ => None,
        }
    }

    fn apply(&mut self, site: Site, applied: &Applied) -> Option<Const> {
        let mut operand = |index| self.constant(site.with(applied.value(index)?));
        let first = operand(0)?;
        let number = |constant| if let Some(Const::Int(number)) = constant { Some(number) } else { None };
        Some(match applied.meaning {
            Meaning::Same => first,
            Meaning::Regex => Const::Regex { pattern: first.as_text()?.into(), global: true },
            Meaning::Length => Const::Int(first.as_text()?.chars().count() as i64),
            Meaning::CharAt => {
                number(operand(1)).and_then(|at| substring(first.as_text()?, at, Some(at + 1)))?
            }
            Meaning::Substring if number(operand(3)).is_none() => {
                substring(first.as_text()?, number(operand(1)).unwrap_or(0), number(operand(2)))?
            }
            Meaning::Equals => {
                compute(Operator::Equal, first, operand(1)?).filter(|same| *same == Const::Bool(true))?
            }
            Meaning::Contains => compute(Operator::In, operand(1)?, first)?,
            Meaning::Setting => Const::text(self.solver.linker.setting(first.as_text()?)?),
            _ => return None,
        })
    }

    fn choices(&mut self, site: Site) -> Option<Choices> {
        let op = self.visit(site)?;
        let values: SmallVec<[Value; 4]> = match op {
            Op::Object(entries) => {
                self.steps += entries.len().min(512) as u32 * 4;
                let keys = entries.iter().map(|entry| match entry {
                    Entry::Field(name, _) => Some(smallvec![Const::text(name.as_str())]),
                    Entry::Item(value) | Entry::Computed(value, _) | Entry::Spread(value) => {
                        self.choices(site.with(*value))
                    }
                });
                return Some(keys.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect());
            }
            Op::Phi(operands) => self.live_operands(site, operands)?,
            Op::Element(collection) | Op::Index(collection, _) => smallvec![*collection],
            Op::Param(_) if self.context.call.is_none() || site.function != self.context.function => {
                return self.iterated(site);
            }
            Op::Call(_) => match self.solver.meaning(site) {
                Some(applied)
                    if matches!(applied.meaning, Meaning::Fresh | Meaning::Same | Meaning::Keep) =>
                {
                    applied.values_from(0).collect()
                }
                _ => return Some(smallvec![self.constant(site)?]),
            },
            _ => {
                return self
                    .definition(site)
                    .and_then(|definition| self.choices(definition))
                    .or_else(|| Some(smallvec![self.constant(site)?]));
            }
        };
        Some(
            values
                .into_iter()
                .map(|value| self.choices(site.with(value)))
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    /// What the parameter of a callback takes, if it is written where a constant collection calls it.
    fn iterated(&mut self, param: Site) -> Option<Choices> {
        let callback = self.solver.linker.definition_of(param.function);
        let user = self.solver.linker.usage(callback).users().next()?;
        let collection = self.solver.meaning(user)?.value(0)?;
        self.choices(callback.with(collection))
    }

    fn sketch(&mut self, site: Site) -> String {
        match self.visit(site) {
            Some(Op::Concat(parts)) => parts.iter().map(|part| self.sketch(site.with(*part))).collect(),
            // However a string has grown since, it still starts as it did.
            Some(Op::Phi(operands)) => {
                let (blocks, home) =
                    (self.solver.linker.blocks(site.function), self.solver.linker.home(site));
                let sketches: Vec<_> = forward_operands(blocks, home, operands)
                    .map(|operand| self.sketch(site.with(operand)))
                    .collect();
                match sketches.iter().min_by_key(|sketch| sketch.len()) {
                    Some(shortest) if sketches.iter().all(|other| other.starts_with(shortest)) => {
                        format!("{shortest}{HOLE}")
                    }
                    _ => HOLE.into(),
                }
            }
            Some(Op::Const(constant)) => {
                constant.spelling().filter(|_| *constant != Const::Null).unwrap_or_default()
            }
            _ => match self.definition(site) {
                Some(definition) if self.steps > 0 => {
                    Some(self.sketch(definition)).filter(|text| !text.is_empty()).unwrap_or(HOLE.into())
                }
                _ => HOLE.into(),
            },
        }
    }
}

/// A module, or the object that one exports.
fn is_module(linker: &mut Linker, target: Target) -> bool {
    match target {
        Target::Def(site) => {
            site.function.function == FunctionId::TOP_LEVEL
                && linker.exports(site.function.file).contains(&target)
        }
        other => matches!(other, Target::Module(_) | Target::Folder(_)),
    }
}

fn substring(text: &str, start: i64, end: Option<i64>) -> Option<Const> {
    let end = end.map_or(Some(text.len()), |end| end.try_into().ok())?;
    text.get(start.try_into().ok()?..end).filter(|_| text.is_ascii()).map(Const::text)
}

fn compute(operator: Operator, left: Const, right: Const) -> Option<Const> {
    use Const::{Bool, Int, Null, Text};
    Some(match (operator, &left, &right) {
        (Operator::Equal, Int(_), Int(_))
        | (Operator::Equal, Text(_), Text(_))
        | (Operator::Equal, Bool(_), Bool(_)) => Bool(left == right),
        (Operator::Equal, Null, Null | Text(_)) | (Operator::Equal, Text(_), Null) => Bool(left == right),
        (Operator::In, Text(part), Text(whole)) => Bool(whole.contains(&**part)),
        (Operator::Less, Int(left), Int(right)) => Bool(left < right),
        (Operator::Subtract, Int(left), Int(right)) => Int(left.checked_sub(*right)?),
        (Operator::Multiply, Int(left), Int(right)) => Int(left.checked_mul(*right)?),
        (Operator::Divide, Int(left), Int(right)) if left.checked_rem(*right)? == 0 => Int(left / right),
        (Operator::Percent, Int(left @ 0..), Int(right @ 1..)) => Int(left % right),
        _ => return None,
    })
}
