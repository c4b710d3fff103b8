//! Where the rules end a slice: at sources, sanitisers and values that hold no text.

use super::{Cursor, Leaf, Slicer};
use crate::facts::ir::{FunctionId, Op};
use crate::facts::link::{Effort, FunctionRef, Site};
use crate::finding::Family;
use crate::rules::format::{Source, SourceKind};
use crate::rules::{Fact, Meaning, Says, Topics};
use crate::verify::knowledge::{covers, means};

impl<'p> Slicer<'_, '_, 'p> {
    /// For anything but a call, which is judged once its callee is known.
    pub(super) fn ends_by_rule(&mut self, cursor: Cursor, op: &Op) -> bool {
        let site = cursor.site;
        if self.family.is_none() {
            let folds =
                cursor.path.is_whole() && self.solver.constant(self.context(cursor), site.value).is_some();
            if folds {
                self.end(Leaf::Constant);
            }
            return folds;
        }
        let facts = match op {
            Op::Attr(..) if self.solver.topics(site).intersects(Topics::SOURCE | Topics::SANITISER) => {
                let effort = self.solver.effort(site);
                self.solver.facts_of(site, effort)
            }
            Op::Global(_) | Op::Import(_) => self.solver.facts_of(site, Effort::LOCAL),
            // A field that a framework fills is known by its annotation.
            Op::Const(_) if self.solver.linker.hints(site).next().is_some() => {
                self.solver.facts_of(site, Effort::LOCAL)
            }
            _ => Default::default(),
        };
        let is_number = matches!(op, Op::Attr(..))
            && self.solver.meaning(site).is_some_and(|it| it.meaning.gives_no_text());
        if is_number {
            self.end(Leaf::Typed);
        }
        is_number || self.ends_by(site, &facts)
    }

    /// Whether `facts` make the value at `site` sanitised or untrusted.
    pub(super) fn ends_by(&mut self, site: Site, facts: &[&Fact]) -> bool {
        let Some(family) = self.family else { return false };
        let mut sanitisers = facts.iter().filter_map(|fact| match &fact.says {
            Says::Sanitiser(sanitiser) if covers(&sanitiser.families, family) => Some(sanitiser),
            _ => None,
        });
        if sanitisers.any(|sanitiser| self.solver.all_hold(site, &sanitiser.when)) {
            self.end(Leaf::Sanitised);
            return true;
        }
        let is_parameter = matches!(self.solver.linker.op(site), Op::Param(_));
        let sources =
            facts.iter().filter(|fact| fact.slots.is_empty()).filter_map(|fact| source_for(fact, family));
        let Some(source) = sources
            .filter(|source| self.solver.all_hold(site, &source.when))
            .min_by_key(|source| source.kind)
            .filter(|_| !is_parameter || !means(facts, Meaning::Opaque))
        else {
            return false;
        };
        let top_level = site.function.sibling(FunctionId::TOP_LEVEL);
        if source.kind == SourceKind::Library && !self.solver.linker.is_published(top_level) {
            return false;
        }
        let is_too_plain = self.seeks_structure && !source.structured;
        let leaf = if is_too_plain || self.is_settled_by_route(site, source) {
            Leaf::Typed
        } else {
            Leaf::Source(source.kind, site)
        };
        self.end(leaf);
        // Stored data may have been stored by this very program, from a request.
        source.kind < SourceKind::Stored || leaf == Leaf::Typed
    }

    /// Whether the function's routes leave the source at `site` no free text.
    fn is_settled_by_route(&mut self, site: Site, source: &Source) -> bool {
        match self.solver.linker.op(site) {
            Op::Param(index) if !source.typed_by.is_empty() => {
                let name = self.solver.linker.signature(site.function).params[*index as usize].name;
                let is_typed = |route: &&str| {
                    source.typed_by.iter().any(|marker| route.contains(&marker.replace("NAME", &name)))
                };
                self.routes(site.function).iter().any(is_typed)
            }
            _ if source.fixed_by_route => {
                let routes = self.routes(site.function);
                !routes.is_empty()
                    && routes
                        .iter()
                        .all(|route| route.starts_with('/') && !route.contains(['<', '{', ':', '*', '(']))
            }
            _ => false,
        }
    }

    /// The literal first arguments of a function's decorators, and of the calls that it is handed to.
    fn routes(&mut self, at: FunctionRef) -> Vec<&'p str> {
        let linker = &mut self.solver.linker;
        let (function, definition) = (linker.signature(at), linker.definition_of(at));
        let decorators = function.annotations.iter().map(|annotation| definition.with(*annotation));
        let registrations: Vec<_> =
            decorators.chain(linker.uses(definition).handed.iter().copied()).collect();
        let route = |registration: Site| {
            let first = linker.call(registration)?.positional().next()?;
            match linker.op(registration.with(first)) {
                Op::Const(route) => route.as_text(),
                _ => None,
            }
        };
        registrations.into_iter().filter_map(route).collect()
    }
}

pub(super) fn source_for(fact: &Fact, family: Family) -> Option<&Source> {
    match &fact.says {
        Says::Source(source) if covers(&source.families, family) && !source.except.contains(&family) => {
            Some(source)
        }
        _ => None,
    }
}
