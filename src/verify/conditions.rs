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

#[derive(Clone, Copy, PartialEq)]
pub enum Seek {
    /// Its rivals may be missed.
    First,
    All,
}

impl Match {
    pub fn hit(&self) -> Option<&Hit> {
        if let Self::Yes(hit) = self { Some(hit) } else { None }
    }
}

impl Solver<'_, '_> {
    pub fn all_hold(&mut self, site: Site, conditions: &Conditions) -> bool {
        conditions
            .0
            .iter()
            .all(|(slot, likeness)| self.test(site, slot, likeness, Seek::First).hit().is_some())
    }

    pub fn any_holds(&mut self, site: Site, conditions: &Conditions) -> bool {
        conditions
            .0
            .iter()
            .any(|(slot, likeness)| self.test(site, slot, likeness, Seek::First).hit().is_some())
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
    pub fn test(&mut self, site: Site, slot: &Slot, likeness: &Likeness, seek: Seek) -> Match {
        let operands = operation(self.linker.op(site)).map(|call| slot.pick(&call)).unwrap_or_default();
        let (mut hit, mut is_described, mut has_others) = (None, false, false);
        let slice = self.glance(site, &operands, |solver, node| {
            let (descriptions, is_constant) = solver.describe(node);
            is_described |= !descriptions.is_empty();
            match descriptions.into_iter().find(|it| likeness.matches(it)) {
                Some(value) => _ = hit.get_or_insert((value, (node.cursor.site.function, node.cursor.at))),
                None => has_others |= is_constant && node.cursor.path.is_whole(),
            }
            hit.is_some() && seek == Seek::First
        });
        let is_open = slice.is_cut || slice.nodes.iter().any(|node| node.leaf == Some(Leaf::Open));
        if !is_described && !is_open && likeness.matches(ABSENT) {
            hit = Some((ABSENT.into(), (site.function, Point::ANYWHERE)));
        }
        let Some((value, read)) = hit else { return if is_open { Match::Unknown } else { Match::No } };
        // The parts of a string or a list are no rivals of each other.
        let has_rivals =
            has_others && slice.roots == 1 && slice.nodes.iter().all(|node| self.only_copies(node));
        Match::Yes(Hit { value, read, has_rivals })
    }

    /// What a rule may call the node's value, and whether that is its constant.
    fn describe(&mut self, node: &Node) -> (Vec<String>, bool) {
        let site = node.cursor.site;
        if !node.cursor.path.is_whole() && node.leaf != Some(Leaf::Constant) {
            return (Vec::new(), false);
        } else if let Some(text) = self.constant(node.context, site.value).and_then(|it| it.spelling()) {
            return (vec![text], true);
        }
        let descriptions = match self.linker.op(site) {
            _ if let Some(result) = self.only_result(site) => vec![format!("returns {result}")],
            Op::Param(_) | Op::Phi(_) | Op::Concat(_) | Op::Object(_) => Vec::new(),
            _ => self
                .linker
                .resolve(site, Effort::LOCAL)
                .iter()
                .filter_map(|it| Some(it.api()?.to_string()))
                .collect(),
        };
        (descriptions, false)
    }
}
