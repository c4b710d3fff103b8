//! The passes for a family with no flow, where an operation's own arguments decide.

use super::Solver;
use super::conditions::{Match, Seek};
use super::passes::answer;
use super::sinks::Matched;
use crate::facts::ir::{Point, Value};
use crate::facts::link::{FunctionRef, Site};
use crate::finding::{Answer, Basis, Family, Pass};
use crate::rules::WORDS;

impl Solver<'_, '_> {
    /// Passes a and c need an unsafe value in sight; b needs proof that there is none.
    pub(super) fn judge_arguments(&mut self, pass: Pass, site: Site, matched: &[Matched]) -> Answer {
        let (mut is_unknown, mut is_optional) = (false, false);
        for Matched { sink, family, .. } in matched {
            if self.any_holds(site, &sink.unless) || !self.has_its_company(site, sink) {
                continue;
            }
            let tests: Vec<_> = sink
                .when
                .0
                .iter()
                .map(|(slot, likeness)| self.test(site, slot, likeness, Seek::All))
                .collect();
            if tests.contains(&Match::No) {
                continue;
            }
            let Some(hits) = tests.iter().map(Match::hit).collect::<Option<Vec<_>>>() else {
                is_unknown = true;
                continue;
            };
            let own = (site.function, self.linker.body(site.function).before(site.value));
            let mut places = hits.iter().map(|hit| hit.read).chain([own]);
            if hits.iter().any(|hit| hit.has_rivals)
                || *family == Family::Tls && places.any(|(function, at)| self.is_switched(function, at))
            {
                is_optional = true;
                continue;
            }
            let values: Vec<_> = hits.iter().map(|hit| format!("`{}`", hit.value)).collect();
            let why = match (self.sink_name(site), &values[..]) {
                (name, []) => format!("{name} is unsafe as it is used"),
                (name, _) => format!("{name} is used with {}", values.join(" and ")),
            };
            let trace = vec![self.hop(site, why.clone())];
            return Answer { trace, ..answer(Some(true), Basis::Arguments, why) };
        }
        match pass {
            Pass::B if is_unknown || is_optional => {
                answer(Some(true), Basis::Arguments, "nothing shows that its arguments are safe ones")
            }
            _ if is_optional => answer(None, Basis::Arguments, "it is unsafe only under some settings"),
            _ if is_unknown => answer(Some(false), Basis::NoOrigin, "no unsafe choice is seen to reach it"),
            _ => answer(Some(false), Basis::Constant, "its arguments are safe ones"),
        }
    }

    /// Whether the point is reached only by way of a test of a setting about verification.
    fn is_switched(&mut self, function: FunctionRef, at: Point) -> bool {
        let body = self.linker.body(function);
        let blocks =
            Some(at).filter(|at| *at != Point::ANYWHERE).into_iter().flat_map(|at| body.dominators(at.block));
        blocks
            .filter_map(|block| body.block(block).guard)
            .any(|(test, _)| self.names_a_switch(function.at(test), 3))
    }

    fn names_a_switch(&mut self, test: Site, depth: u8) -> bool {
        let name = self.linker.spell(test).to_lowercase();
        let parts = self.linker.op(test).operands();
        WORDS.switches.is_in(&name)
            || depth > 0
                && parts.into_iter().any(|part: Value| self.names_a_switch(test.with(part), depth - 1))
    }
}
