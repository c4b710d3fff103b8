//! One step back from a value to what it is made of, for everything but calls and parameters.

use super::stack::Stack;
use super::{Cursor, Leaf, Slicer, Via};
use crate::facts::file::Assignment;
use crate::facts::ir::{Const, Entry, Op, Operator, Point, Value, VariableId};
use crate::facts::link::{Effort, Site, Target};
use crate::facts::path::{Path, Step};
use crate::facts::shape::visible;
use crate::verify::doubt::Guesses;

impl<'p> Slicer<'_, '_, 'p> {
    pub(super) fn expand(&mut self, cursor: Cursor) {
        let Cursor { site, path, .. } = cursor;
        let op = self.solver.linker.op(site);
        if matches!(op, Op::Const(constant) if *constant != Const::Null) {
            return self.end(Leaf::Constant);
        }
        if self.family.is_some() && self.holds_no_text(cursor) {
            return self.end(Leaf::Typed);
        }
        if path.is_whole()
            && !matches!(op, Op::Call(_) | Op::Param(_) | Op::Phi(_) | Op::Object(_))
            && self.is_own_object(site)
        {
            return self.end(Leaf::Open);
        }
        let is_overwritten = !self.follow_writes(cursor);
        if is_overwritten || self.ends_by_rule(cursor, op) {
            return;
        }
        match op {
            Op::Param(index) => self.parameter(cursor, *index as usize),
            Op::Call(_) => self.call(cursor),
            Op::Captured(variable) => self.captured(cursor, *variable),
            Op::Global(_) | Op::Import(_) => self.imported(cursor),
            Op::Class(_) => self.initial_values(site, path),
            Op::Attr(object, name) => self.follow(cursor, *object, path.below(Step::field(*name)), Via::Copy),
            Op::Index(object, key) => {
                let step = self.solver.step(self.context(cursor), *key);
                self.follow(cursor, *object, path.below(step), Via::Copy);
            }
            Op::Element(collection) => self.follow(cursor, *collection, path.below(Step::ANY), Via::Copy),
            Op::Key(collection) => {
                self.follow(cursor, *collection, Path::WHOLE.below(Step::keys()), Via::Copy)
            }
            Op::Super(this) => self.link(Cursor { site: site.with(*this), ..cursor }, Via::Copy),
            Op::Object(entries) => self.literal(cursor, entries),
            Op::Concat(parts) => self.concatenation(cursor, parts),
            Op::Phi(operands) => self.phi(cursor, operands),
            // What an `and` gives from its left is empty.
            Op::Binary(Operator::And, _, right) => self.side(cursor, *right),
            Op::Binary(Operator::Or, left, right) => {
                [left, right].into_iter().for_each(|side| self.side(cursor, *side))
            }
            Op::Binary(Operator::Percent, template, values)
                if self.is_template(cursor, *template, *values) =>
            {
                self.percent_format(cursor, *template, *values);
            }
            Op::Binary(Operator::Numeric, ..) if self.family.is_none() => self.all_of(cursor, op.operands()),
            Op::Unknown(operands) if !operands.is_empty() => self.all_of(cursor, operands.iter().copied()),
            Op::Binary(..) | Op::Not(_) => self.end(Leaf::Typed),
            _ => self.end(Leaf::Constant),
        }
    }

    fn op_beside(&mut self, cursor: Cursor, value: Value) -> &'p Op {
        self.solver.linker.op(cursor.site.with(value))
    }

    fn holds_no_text(&mut self, Cursor { site, path, .. }: Cursor) -> bool {
        self.solver.is_typed(site)
            || self.solver.is_typed_field(site)
            || path.seeks_text() && self.solver.is_record(site)
    }

    /// An object of one of the project's classes gives up what it holds through its fields and methods, which are
    /// followed by name. One that is found in a field or a variable is not searched as a whole.
    fn is_own_object(&mut self, site: Site) -> bool {
        let targets = self.solver.linker.resolve(site, Effort::LOCAL);
        !targets.is_empty() && targets.iter().all(|target| matches!(target, Target::Instance { .. }))
    }

    pub(super) fn all_of(&mut self, cursor: Cursor, operands: impl IntoIterator<Item = Value>) {
        operands.into_iter().for_each(|operand| self.follow(cursor, operand, Path::WHOLE, Via::Copy));
    }

    /// A side of `and` or `or`. A right side is read in the block that the left one guards.
    fn side(&mut self, cursor: Cursor, value: Value) {
        let body = self.solver.linker.body(cursor.site.function);
        let is_right = matches!(body.op(cursor.site.value), Op::Binary(_, _, right) if *right == value);
        let taken = body.block(body.home(cursor.site.value)).predecessors.first().filter(|_| is_right);
        let exit = taken
            .filter(|_| matches!(body.op(cursor.site.value), Op::Binary(Operator::And, ..)))
            .map(|block| Point::end_of(*block));
        self.link(
            Cursor { site: cursor.site.with(value), at: exit.unwrap_or(cursor.at), ..cursor },
            Via::Copy,
        );
    }

    fn phi(&mut self, cursor: Cursor, operands: &[Value]) {
        let (home, live) = (self.solver.linker.home(cursor.site), self.solver.liveness(self.context(cursor)));
        let edges =
            self.solver.linker.blocks(cursor.site.function)[home.index()].predecessors.iter().zip(operands);
        for (from, operand) in edges.filter(|(from, _)| live.runs(**from)) {
            self.link(
                Cursor { site: cursor.site.with(*operand), at: Point::end_of(*from), ..cursor },
                Via::Copy,
            );
        }
    }

    fn literal(&mut self, cursor: Cursor, entries: &[Entry]) {
        let path = cursor.path;
        self.end(Leaf::Constant);
        let mut position = Some(0);
        let mut parts = Vec::new();
        for entry in entries {
            let step = match *entry {
                Entry::Spread(other) => {
                    parts.push((
                        other,
                        if position == Some(0) { path } else { path.reordered() },
                        Step::position(0),
                    ));
                    position = None;
                    continue;
                }
                Entry::Item(_) if path.first().is_some_and(|first| !first.is_element()) => None,
                Entry::Item(_) => Some(position.map_or(Step::ANY, Step::position)),
                Entry::Field(name, _) => Some(Step::field(name)),
                Entry::Computed(key, _) => {
                    parts.extend(path.first().is_none_or(Step::is_keys).then_some((
                        key,
                        Path::WHOLE,
                        Step::ANY,
                    )));
                    // A key that has to be computed is a name, and no position.
                    let wants_an_item = path.first().and_then(Step::as_position).is_some();
                    Some(self.solver.step(self.context(cursor), key))
                        .filter(|step| *step != Step::ANY || !wants_an_item)
                }
            };
            // A later field replaces what a spread brought.
            if position.is_none() && step.is_some_and(|step| step != Step::ANY) && step == path.first() {
                parts.clear();
            }
            // A table of constants can be long, and holds no input.
            let is_constant =
                matches!(self.op_beside(cursor, entry.value()), Op::Const(_)) && self.family.is_some();
            parts.extend(
                step.filter(|_| !is_constant)
                    .and_then(|step| Some((entry.value(), path.within(step)?, step))),
            );
            position = position.map(|position| position + usize::from(matches!(entry, Entry::Item(_))));
        }
        for (value, rest, step) in parts {
            self.guessing(Guesses::of_entry(path, step), |slicer| {
                slicer.follow(cursor, value, rest, Via::Copy)
            });
        }
    }

    fn concatenation(&mut self, cursor: Cursor, parts: &[Value]) {
        if cursor.path.has_named_field() {
            return self.end(Leaf::Constant);
        }
        // Lists are joined like strings.
        let wants_first = cursor.path.first().and_then(Step::as_position) == Some(0);
        if wants_first
            && matches!(self.op_beside(cursor, parts[0]), Op::Object(entries) if !entries.is_empty())
        {
            return self.follow(cursor, parts[0], cursor.path, Via::Copy);
        }
        let path = if cursor.path.first().is_some_and(Step::is_element) {
            cursor.path.reordered()
        } else {
            Path::WHOLE
        };
        self.in_order(cursor, parts, path);
    }

    /// Follows the parts of a string, each knowing what stands before it.
    pub(super) fn in_order(&mut self, cursor: Cursor, parts: &[Value], path: Path) {
        for (index, part) in parts.iter().enumerate() {
            let counts = !matches!(self.op_beside(cursor, *part), Op::Const(_)) || self.family.is_none();
            if counts && !self.is_full() {
                self.follow(cursor, *part, path, Via::After(parts[..index].into()));
            }
        }
        self.end(Leaf::Constant);
    }

    fn is_template(&mut self, cursor: Cursor, left: Value, right: Value) -> bool {
        let is_number =
            |value| matches!(self.op_beside(cursor, value), Op::Const(Const::Int(_) | Const::Other));
        ![left, right].into_iter().any(is_number) && !self.solver.linker.is_statically_typed()
    }

    fn percent_format(&mut self, cursor: Cursor, template: Value, values: Value) {
        let fields: Vec<_> = match self.solver.linker.op(cursor.site.with(values)) {
            Op::Object(entries) => {
                let field = |(position, entry): (usize, &Entry)| match entry {
                    Entry::Item(value) => (Step::position(position), *value),
                    Entry::Field(name, value) => (Step::field(*name), *value),
                    other => (Step::ANY, other.value()),
                };
                entries.iter().enumerate().map(field).collect()
            }
            _ => vec![(Step::ANY, values)],
        };
        self.format(cursor, template, fields);
    }

    pub(super) fn format(&mut self, cursor: Cursor, template: Value, fields: Vec<(Step, Value)>) {
        self.follow(cursor, template, Path::WHOLE, Via::After(Box::default()));
        for (field, value) in fields {
            self.follow(cursor, value, Path::WHOLE, Via::Placeholder { template, field });
        }
    }

    /// A closure sees what the variable held when the closure was made, and whatever is assigned later.
    fn captured(&mut self, cursor: Cursor, variable: VariableId) {
        let reader = cursor.site.function;
        let variable = self.solver.linker.variable(reader.file, variable);
        let stack = if variable.is_top_level { Stack::EMPTY } else { cursor.stack };
        let go = |slicer: &mut Self, assignment: &Assignment, at, exit| {
            let site = reader.sibling(assignment.function).at(assignment.value);
            let stack = if site.function == reader { cursor.stack } else { stack };
            slicer.link(Cursor { site, path: cursor.path, at, exit, stack }, Via::Copy);
        };
        let mut at = self.solver.linker.before(cursor.site);
        let mut walked = Vec::new();
        for function in self.solver.linker.enclosing(reader).into_iter().map(|at| at.function) {
            let own = variable.assignments.iter().filter(|assignment| assignment.function == function);
            let is_reader = function == reader.function;
            let (seen, is_open) = match own.clone().next() {
                Some(_) => visible(
                    self.solver.linker.blocks(reader.sibling(function)),
                    at,
                    own.clone().map(|it| (it.at, it)),
                    |_| true,
                ),
                None => (Default::default(), true),
            };
            for assignment in seen {
                if is_reader {
                    go(self, assignment, cursor.at, cursor.exit)
                } else {
                    go(self, assignment, Point::ANYWHERE, at)
                }
            }
            for later in own.filter(|assignment| !is_reader && assignment.at.before > at.before) {
                go(self, later, Point::ANYWHERE, later.at);
            }
            walked.push(function);
            if !is_open && is_reader && function != variable.owner {
                return;
            } else if !is_open || function == variable.owner {
                break;
            }
            let created = self.solver.linker.definition_of(reader.sibling(function));
            at = self.solver.linker.before(created);
        }
        for elsewhere in
            variable.assignments.iter().filter(|assignment| !walked.contains(&assignment.function))
        {
            let guesses = Guesses::OWNER.when(variable.is_top_level);
            self.guessing(guesses, |slicer| go(slicer, elsewhere, Point::ANYWHERE, elsewhere.at));
        }
        self.shared_writes(cursor);
    }

    fn imported(&mut self, cursor: Cursor) {
        for target in self.solver.linker.binding(cursor.site) {
            self.enter_target(target, cursor.path);
        }
        self.shared_writes(cursor);
        if self.edges.is_empty() {
            self.end(Leaf::Open);
        }
    }

    fn enter_target(&mut self, target: Target, path: Path) {
        match (target, path.field()) {
            (Target::Def(definition), _) => self.jump(definition, path),
            (Target::Module(_) | Target::Folder(_), Some(name)) => {
                for member in self.solver.linker.members_of(&[target], name) {
                    self.enter_target(member, path.rest());
                }
            }
            _ => {}
        }
    }
}
