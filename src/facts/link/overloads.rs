//! Which of the members that share a name is meant, where a compiler would tell by use and by types.

use itertools::Itertools;

use super::{Effort, FunctionRef, Linker, Site, Target, Targets, union};
use crate::facts::ir::Call;

impl<'p> Linker<'p> {
    /// Where a class has both a field and a method of one name, a call means the method, and a read the field.
    pub(super) fn tell_field_from_method(&mut self, read: Site, members: &mut Targets) {
        let (methods, fields): (Targets, Targets) =
            members.iter().copied().filter(|it| it.site().is_some()).partition(|it| self.is_method(*it));
        if !methods.is_empty() && !fields.is_empty() && self.is_statically_typed() {
            *members = if self.call_of(read).is_some() { methods } else { fields };
        }
    }

    /// Drops each method that fits the call of `callee` less well than another does.
    pub(super) fn choose_overloads(&mut self, callee: Site, found: &mut Targets) {
        let may_be_overloaded =
            found.iter().filter_map(|it| it.site()).count() > 1 && self.is_statically_typed();
        let Some(call) = may_be_overloaded.then(|| self.call_of(callee)).flatten() else { return };
        let mut methods = found.iter().filter_map(|it| self.function_at(it.site()?)).collect_vec();
        methods.retain(|method| self.signature(*method).explicit_params().count() == call.args.len());
        if methods.len() < 2 {
            return;
        }
        let fits = methods.iter().map(|method| self.exact_arguments(callee, call, *method)).collect_vec();
        for (loser, _) in methods.iter().zip(&fits).filter(|(_, fit)| fits.iter().any(|other| other > fit)) {
            let loser = Target::Def(self.definition_of(*loser));
            found.retain(|target| *target != loser);
        }
    }

    /// How many of the call's arguments are of the very types that `method` declares.
    fn exact_arguments(&mut self, callee: Site, call: &Call, method: FunctionRef) -> usize {
        let function = self.signature(method);
        let arguments = function.explicit_params().zip(call.values());
        arguments
            .filter(|(param, argument)| {
                let declared = union(self.hints(method.at(param.value)), |it| self.instances_of(it));
                let is_declared = |given: &Target| {
                    declared.iter().any(|it| it == given || it.site().is_some() && it.site() == given.site())
                };
                self.resolve(callee.with(*argument), Effort::LOCAL).iter().any(is_declared)
            })
            .count()
    }

    fn call_of(&mut self, callee: Site) -> Option<&'p Call> {
        self.usage(callee).users().filter_map(|user| self.call(user)).find(|call| call.callee == callee.value)
    }
}
