//! A rule's conditions on the arguments of a call.

use super::Solver;
use super::sinks::operation;
use super::slice::Leaf;
use crate::facts::ir::Op;
use crate::facts::link::{Effort, Site};
use crate::rules::format::{Conditions, Likeness};
use crate::rules::slot::Slot;

/// What an argument that is left out reads as.
const ABSENT: &str = "absent";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Match {
    /// By this constant or API name.
    Yes(String),
    No,
    /// Some value of the argument is not known.
    Unknown,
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

    /// Whether some value that the argument can have looks as the rule says.
    pub fn test(&mut self, site: Site, slot: &Slot, likeness: &Likeness) -> Match {
        let operands = operation(self.linker.op(site)).map(|call| slot.pick(&call)).unwrap_or_default();
        let slice = self.glance(site, &operands);
        let mut descriptions = Vec::new();
        for node in
            slice.nodes.iter().filter(|node| node.cursor.path.is_whole() || node.leaf == Some(Leaf::Constant))
        {
            let site = node.cursor.site;
            match self.constant(node.context, site.value).and_then(|constant| constant.spelling()) {
                Some(text) => descriptions.push(text),
                None if let Some(result) = self.only_result(site) => {
                    descriptions.push(format!("returns {result}"))
                }
                None if matches!(
                    self.linker.op(site),
                    Op::Param(_) | Op::Phi(_) | Op::Concat(_) | Op::Object(_)
                ) => {}
                None => descriptions.extend(
                    self.linker
                        .resolve(site, Effort::LOCAL)
                        .iter()
                        .filter_map(|it| it.api())
                        .map(|api| api.to_string()),
                ),
            }
        }
        let is_open = slice.is_cut || slice.nodes.iter().any(|node| node.leaf == Some(Leaf::Open));
        if descriptions.is_empty() && !is_open {
            descriptions.push(ABSENT.into());
        }
        match descriptions.into_iter().find(|description| likeness.matches(description)) {
            Some(description) => Match::Yes(description),
            None if is_open => Match::Unknown,
            None => Match::No,
        }
    }
}
