//! What a call runs, and which of its arguments each parameter gets.

use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::{Effort, FunctionRef, Linker, Site, Target, Targets};
use crate::facts::file::{Function, ParamKind};
use crate::facts::ir::{ArgKind, CONSTRUCTOR, Call, Op, Value};

#[derive(Debug, Default)]
pub struct Callees {
    /// The project's functions, constructors included. All have bodies.
    pub functions: SmallVec<[FunctionRef; 2]>,
    /// The project's classes, or constructor functions, that it makes an instance of.
    pub classes: SmallVec<[Site; 1]>,
    pub apis: SmallVec<[Ustr; 2]>,
}

/// How an argument relates to the parameter that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Whole,
    /// The parameter is a list, and this is its element at a position.
    AsItem(usize),
    /// The parameter is a map, and this is one of its fields.
    AsField(Ustr),
    /// The argument is a list, and the parameter is one of its elements.
    FromItems,
    /// The argument is a map, and the parameter is one of its fields.
    FromField(Ustr),
}

impl Linker<'_> {
    pub fn callees(&mut self, site: Site) -> Callees {
        let Some(call) = self.call(site) else { return Callees::default() };
        let targets = self.resolve(site.with(call.callee), Effort::LOCAL);
        self.callees_among(call, targets)
    }

    pub fn callees_among(&mut self, call: &Call, targets: Targets) -> Callees {
        let mut callees = Callees::default();
        for target in targets {
            let Some(site) = target.site() else {
                callees.apis.extend(target.api());
                continue;
            };
            if let Some(function) = self.function_at(site) {
                callees.functions.push(function);
                callees.classes.extend(call.constructs.then_some(site));
            } else if self.class_at(site).is_some() {
                callees.classes.push(site);
                for constructor in self.members_of(&[Target::Def(site)], ustr(CONSTRUCTOR)) {
                    callees.apis.extend(constructor.api());
                    callees.functions.extend(constructor.site().and_then(|site| self.function_at(site)));
                }
            }
        }
        callees.functions.retain(|function| self.can_run(call, *function));
        callees
    }

    /// Whether `function` has a body and, where signatures are checked, takes as many arguments as `call` has.
    pub fn can_run(&mut self, call: &Call, function: FunctionRef) -> bool {
        let function = self.signature(function);
        let is_variadic = function.params.iter().any(|param| param.kind == ParamKind::Rest);
        let is_spread = call.args.iter().any(|arg| arg.kind == ArgKind::Spread);
        let fits = is_variadic || is_spread || function.explicit_params().count() == call.args.len();
        !function.is_abstract && (fits || !self.is_statically_typed())
    }

    /// The calls that may run a function.
    pub fn callers(&mut self, function: FunctionRef) -> Vec<Site> {
        let definition = self.definition_of(function);
        let mut calls = self.uses(definition).calls.clone();
        calls.retain(|site| self.call(*site).is_some_and(|call| self.can_run(call, function)));
        calls
    }

    /// The caller's values that the call at `site` gives to the parameter at `index` of `callee`.
    pub fn passed_to(
        &mut self,
        site: Site,
        callee: FunctionRef,
        index: usize,
    ) -> SmallVec<[(Value, Passing); 2]> {
        let (Some(call), function) = (self.call(site), self.signature(callee)) else {
            return SmallVec::new();
        };
        // `Base.method(self, …)` passes the receiver as an argument.
        let is_unbound = function.receiver().is_some_and(|receiver| receiver.name == "self")
            && call.args.first().is_some_and(|first| {
                let own = self.signature(site.function).receiver();
                own.is_some_and(|own| own.value == first.value)
                    && call.receiver.is_some_and(|class| self.is_class(site.with(class)))
            });
        bind(call, function, index, is_unbound)
    }

    fn is_class(&mut self, site: Site) -> bool {
        !matches!(self.op(site), Op::Super(_))
            && matches!(self.resolve(site, Effort::LOCAL)[..], [Target::Def(_)])
    }
}

fn bind(call: &Call, function: &Function, index: usize, is_unbound: bool) -> SmallVec<[(Value, Passing); 2]> {
    let param = function.params[index];
    let (receiver, args) = match call.args.split_first() {
        Some((first, rest)) if is_unbound => (Some(first.value), rest),
        _ => (call.receiver, &call.args[..]),
    };
    if param.kind == ParamKind::Receiver {
        return receiver.map(|receiver| (receiver, Passing::Whole)).into_iter().collect();
    }
    let own_position =
        function.params[..index].iter().filter(|earlier| earlier.kind == ParamKind::Single).count();
    let is_after_rest = function.params[..index].iter().any(|earlier| earlier.kind == ParamKind::Rest);
    let is_declared = |name| function.params.iter().any(|param| param.name == name);
    let mut position = 0;
    let mut passed = SmallVec::new();
    for arg in args {
        let is_positional = matches!(arg.kind, ArgKind::Positional | ArgKind::Reference);
        let passing = match (param.kind, arg.kind) {
            (ParamKind::Single, _) if is_positional && position == own_position && !is_after_rest => {
                Some(Passing::Whole)
            }
            (ParamKind::Single, ArgKind::Named(name)) if name == param.name => Some(Passing::Whole),
            (ParamKind::Single, ArgKind::Spread) if position <= own_position && !is_after_rest => {
                Some(Passing::FromItems)
            }
            (ParamKind::Single, ArgKind::SpreadNamed) if passed.is_empty() => {
                Some(Passing::FromField(param.name))
            }
            (ParamKind::Rest, _) if is_positional && position >= own_position => {
                Some(Passing::AsItem(position - own_position))
            }
            (ParamKind::Rest, ArgKind::Spread) | (ParamKind::RestNamed, ArgKind::SpreadNamed) => {
                Some(Passing::Whole)
            }
            (ParamKind::RestNamed, ArgKind::Named(name)) if !is_declared(name) => {
                Some(Passing::AsField(name))
            }
            _ => None,
        };
        passed.extend(passing.map(|passing| (arg.value, passing)));
        position += usize::from(is_positional);
    }
    passed
}
