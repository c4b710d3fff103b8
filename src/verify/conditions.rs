//! A rule's conditions on the arguments of a call.

use super::Solver;
use super::doubt::Guesses;
use super::sinks::operation;
use super::slice::{Leaf, Node, Via};
use crate::facts::ir::{Op, Operator, Point};
use crate::facts::link::{Effort, FunctionRef, Site};
use crate::rules::format::{Conditions, Likeness};
use crate::rules::slot::Slot;

/// What an argument that is left out reads as.
const ABSENT: &str = "absent";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Match {
    Yes(Hit),
    No,
    /// Some value of the argument is not known.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The constant or API name that matches.
    pub value: String,
    pub read: (FunctionRef, Point),
    /// The argument may also be a constant that does not.
    pub has_rivals: bool,
}

impl Match {
    pub fn hit(&self) -> Option<&Hit> {
        if let Self::Yes(hit) = self { Some(hit) } else { None }
    }
}

impl Solver<'_, '_> {
    pub fn all_hold(&mut self, site: Site, conditions: &Conditions) -> bool {
        conditions.0.iter().all(|(slot, likeness)| matches!(self.test(site, slot, likeness), Match::Yes(_)))
    }

    pub fn any_holds(&mut self, site: Site, conditions: &Conditions) -> bool {
        conditions.0.iter().any(|(slot, likeness)| matches!(self.test(site, slot, likeness), Match::Yes(_)))
    }

    /// The constant that the function made at `site` always returns.
    fn only_result(&mut self, site: Site) -> Option<String> {
        let at = self.linker.function_at(site)?;
        let function = self.linker.function(at);
        let &[exit] = &function.shape().returns[..] else { return None };
        let Op::Return(result) = function.body().op(exit) else { return None };
        self.constant(at.into(), *result)?.spelling()
    }

    /// Whether the node is one of the values that its edges lead to, and is not put together from them.
    fn only_copies(&mut self, node: &Node) -> bool {
        match self.linker.op(node.cursor.site) {
            Op::Concat(_) | Op::Binary(Operator::Numeric, ..) | Op::Unknown(_) => node.edges.is_empty(),
            Op::Object(_) => !node.cursor.path.is_whole(),
            _ => node.edges.iter().all(|edge| {
                !edge.guesses.contains(Guesses::OPERAND)
                    && !matches!(edge.via, Via::Operand(1..) | Via::Placeholder { .. })
            }),
        }
    }

    /// Whether some value that the argument can have looks as the rule says.
    pub fn test(&mut self, site: Site, slot: &Slot, likeness: &Likeness) -> Match {
        let operands = operation(self.linker.op(site)).map(|call| slot.pick(&call)).unwrap_or_default();
        let slice = self.glance(site, &operands);
        // The parts of a string or a list are no rivals of each other.
        let is_copied = slice.roots == 1 && slice.nodes.iter().all(|node| self.only_copies(node));
        let (mut descriptions, mut has_rivals) = (Vec::new(), false);
        for node in
            slice.nodes.iter().filter(|node| node.cursor.path.is_whole() || node.leaf == Some(Leaf::Constant))
        {
            let (site, read) = (node.cursor.site, (node.cursor.site.function, node.cursor.at));
            match self.constant(node.context, site.value).and_then(|constant| constant.spelling()) {
                Some(text) => {
                    has_rivals |= !likeness.matches(&text) && is_copied && node.cursor.path.is_whole();
                    descriptions.push((text, read));
                }
                None if let Some(result) = self.only_result(site) => {
                    descriptions.push((format!("returns {result}"), read))
                }
                None if matches!(
                    self.linker.op(site),
                    Op::Param(_) | Op::Phi(_) | Op::Concat(_) | Op::Object(_)
                ) => {}
                None => {
                    let apis = self.linker.resolve(site, Effort::LOCAL).into_iter().filter_map(|it| it.api());
                    descriptions.extend(apis.map(|api| (api.to_string(), read)));
                }
            }
        }
        let is_open = slice.is_cut || slice.nodes.iter().any(|node| node.leaf == Some(Leaf::Open));
        if descriptions.is_empty() && !is_open {
            descriptions.push((ABSENT.into(), (site.function, Point::ANYWHERE)));
        }
        match descriptions.into_iter().find(|(value, _)| likeness.matches(value)) {
            Some((value, read)) => Match::Yes(Hit { value, read, has_rivals }),
            None if is_open => Match::Unknown,
            None => Match::No,
        }
    }
}
