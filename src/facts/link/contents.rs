//! What a container holds, by its declared type: the `T` of a `List<T>`, which a front end hints as `List[T]`.

use super::{Effort, FunctionRef, Linker, Site, Target, Targets, union};
use crate::facts::ir::Op;

/// Through how many fields, calls and views a container's declaration is sought.
const MAX_HOPS: u8 = 6;

impl Linker<'_> {
    /// The project's classes that the container at `site` is declared to hold.
    pub(super) fn declared_contents(&mut self, site: Site) -> Targets {
        let mut found =
            if self.is_statically_typed() { self.contents(site, MAX_HOPS) } else { Targets::new() };
        found.retain(|target| target.site().is_some());
        found
    }

    /// The same, for the container whose elements a library gives to the last parameter of `callback`.
    pub(super) fn contents_given_to(&mut self, callback: FunctionRef, index: usize) -> Option<Targets> {
        (self.is_statically_typed() && index + 1 == self.signature(callback).params.len()).then_some(())?;
        let definition = self.definition_of(callback);
        let call = self.usage(definition).users().next()?;
        let container = self.container_read_by(call)?;
        Some(self.declared_contents(container)).filter(|held| !held.is_empty())
    }

    fn contents(&mut self, site: Site, hops: u8) -> Targets {
        let declared = union(self.hints(site), |hint| self.named_by(hint));
        let (true, Some(hops)) = (declared.is_empty(), hops.checked_sub(1)) else { return declared };
        let sources = match self.op(site) {
            Op::Attr(object, name) => {
                let owners = self.resolve(site.with(*object), Effort::LOCAL);
                self.members_of(&owners, *name)
            }
            Op::Call(_) if let Some(container) = self.container_read_by(site) => {
                return self.contents(container, hops);
            }
            Op::Call(call) => {
                let callees = self.resolve(site.with(call.callee), Effort::LOCAL);
                return union(callees, |callee| self.contents_returned_by(callee).unwrap_or_default());
            }
            _ => self.binding(site),
        };
        union(sources.into_iter().filter_map(Target::site), |source| self.contents(source, hops))
    }

    fn contents_returned_by(&mut self, callee: Target) -> Option<Targets> {
        let function = self.function_at(callee.site()?)?;
        let hint = self.signature(function).result?;
        Some(self.named_by(function.at(hint)))
    }

    fn named_by(&mut self, hint: Site) -> Targets {
        match self.op(hint) {
            Op::Index(_, contents) => self.instances_of(hint.with(*contents)),
            _ => Targets::new(),
        }
    }

    fn container_read_by(&mut self, site: Site) -> Option<Site> {
        let (call, library) = (self.call(site)?, &self.program.library);
        let callees = self.resolve(site.with(call.callee), Effort::LOCAL);
        let reading = callees.iter().find_map(|callee| library.reads_container(callee.api()?, call))?;
        Some(site.with(reading.container))
    }
}
