//! What the rules say of a value or a call of the program.

use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::Solver;
use crate::facts::ir::{Call, Const, Op, Value};
use crate::facts::link::{Callees, Effort, FunctionRef, Site, Target, Targets};

use crate::facts::path::Path;
use crate::finding::Family;
use crate::rules::{Applied, Fact, Meaning, Says, Topics};

pub type Facts<'p> = SmallVec<[&'p Fact; 4]>;

/// A call, resolved.
pub struct Invocation<'p> {
    pub call: &'p Call,
    pub callees: Callees,
    pub facts: Facts<'p>,
}

/// An empty list of families means all of them.
pub fn covers(families: &[Family], family: Family) -> bool {
    families.is_empty() || families.contains(&family)
}

impl<'p> Solver<'_, 'p> {
    /// What the rules may say of whatever `site` refers to by name.
    pub fn topics(&mut self, site: Site) -> Topics {
        match self.linker.op(site) {
            Op::Attr(_, name) => self.book.topics(*name),
            // An import may rename it.
            _ if self.linker.name_at(site).is_some() => Topics::all(),
            _ => Topics::empty(),
        }
    }

    /// Following parameters to their callers is worth its cost where the answer may be a source or a sink.
    pub fn effort(&mut self, site: Site) -> Effort {
        let is_decisive = matches!(self.linker.op(site), Op::Attr(..))
            && self.topics(site).intersects(Topics::SOURCE | Topics::SINK);
        if is_decisive { Effort::CALLERS } else { Effort::LOCAL }
    }

    pub fn facts_of(&mut self, site: Site, effort: Effort) -> Facts<'p> {
        let targets = self.linker.resolve(site, effort);
        self.book.facts(&targets.iter().filter_map(|target| target.api()).collect::<SmallVec<[_; 4]>>())
    }

    /// What the rules say of a parameter: by its type, its annotations, and the libraries that call its function.
    pub fn facts_of_parameter(&mut self, param: Site, index: usize) -> Facts<'p> {
        let position = index.saturating_sub(self.linker.signature(param.function).receiver().iter().count());
        let mut names = self.linker.resolve(param, Effort::LOCAL);
        for registrar in self.linker.registrars(param.function, true) {
            names.extend(self.linker.api_member(registrar, ustr(&format!("${position}"))));
        }
        self.book.facts(&names.iter().filter_map(|name| name.api()).collect::<Vec<_>>())
    }

    pub fn invocation(&mut self, site: Site) -> Option<Invocation<'p>> {
        let callee = site.with(self.linker.call(site)?.callee);
        let effort = self.effort(callee);
        let targets = self.linker.resolve(callee, effort);
        self.invocation_of(site, targets)
    }

    pub fn invocation_of(&mut self, site: Site, targets: Targets) -> Option<Invocation<'p>> {
        let call = self.linker.call(site)?;
        let callees = self.linker.callees_among(call, targets);
        let mut facts = self.book.facts(&callees.apis);
        if self.book.has_custom_facts {
            let names: Vec<_> =
                callees.functions.iter().flat_map(|function| self.project_names(*function)).collect();
            facts.insert_many(0, self.book.facts(&names).into_iter().filter(|fact| fact.is_custom));
        }
        Some(Invocation { call, callees, facts })
    }

    /// The names by which a user's rule may call a project function: `shop.db.Orders.find`, and each shorter
    /// ending of that down to `Orders.find`.
    pub fn project_names(&mut self, function: FunctionRef) -> Vec<Ustr> {
        let (path, name) = (self.linker.path(function.file), self.linker.function_name(function));
        let mut parts: Vec<_> = path.rsplit_once('.').map_or(path, |(module, _)| module).split('/').collect();
        parts.pop_if(|last| {
            matches!(*last, "__init__" | "index")
                || name.strip_prefix(*last).is_some_and(|rest| rest.starts_with('.'))
        });
        parts.push(&name);
        (0..parts.len()).map(|start| ustr(&parts[start..].join("."))).collect()
    }

    /// The meaning of the call or attribute at `site`, if it is a library's.
    pub fn meaning(&mut self, site: Site) -> Option<Applied> {
        match self.linker.op(site) {
            Op::Call(call) if self.topics(site.with(call.callee)).contains(Topics::MEANING) => {
                let targets = self.linker.resolve(site.with(call.callee), Effort::LOCAL);
                let invocation = self.invocation_of(site, targets)?;
                self.meaning_of(site, &invocation)
            }
            Op::Attr(object, name) if self.book.topics(*name).contains(Topics::MEANING) => {
                let as_call = Call {
                    callee: site.value,
                    receiver: Some(*object),
                    args: SmallVec::new(),
                    constructs: false,
                };
                let applied =
                    self.facts_of(site, Effort::LOCAL).iter().find_map(|fact| fact.apply(&as_call))?;
                // Other meanings belong to methods, and a field may have a method's name.
                let suits_a_field = matches!(
                    applied.meaning,
                    Meaning::Length | Meaning::Number | Meaning::Host | Meaning::Parents
                );
                suits_a_field.then_some(applied)
            }
            _ => None,
        }
    }

    pub fn meaning_of(&mut self, site: Site, invocation: &Invocation) -> Option<Applied> {
        let mut applied = invocation.facts.iter().find_map(|fact| fact.apply(invocation.call))?;
        // `this.0` is an argument of the call that made the receiver, as in `pattern.matcher(text).find()`.
        for (value, path) in applied.operands.iter_mut().flatten() {
            if let Some(inner) = self.operand_of(site.with(*value), *path) {
                (*value, *path) = (inner, path.rest());
            }
        }
        Some(applied)
    }

    fn operand_of(&mut self, site: Site, path: Path) -> Option<Value> {
        let (step, call) = (path.first()?, self.linker.call(site)?);
        match step.as_position() {
            Some(position) => call.positional().nth(position),
            None => call.receiver.filter(|_| step.name().is_some_and(|name| name == "this")),
        }
    }

    /// Whether the site stores a value under a key that its function was given.
    pub fn is_keyed_store(&mut self, site: Site) -> bool {
        let key = match self.linker.op(site) {
            Op::SetIndex(_, key, _) => Some(*key),
            _ => self.meaning(site).filter(|it| it.meaning == Meaning::Store).and_then(|it| it.value(1)),
        };
        key.is_some_and(|key| matches!(self.linker.op(site.with(key)), Op::Param(_) | Op::Phi(_)))
    }

    /// Whether the site makes something of a message, as errors are made.
    pub fn is_fresh_error(&mut self, site: Site) -> bool {
        let Some(call) = self.linker.call(site) else { return false };
        call.positional().next().is_some_and(|first| match self.linker.op(site.with(first)) {
            Op::Const(Const::Text(message)) => message.contains(' '),
            _ => call.constructs && self.is_fresh_error(site.with(first)),
        })
    }

    /// Whether a declared type of the value at `site` holds no free text.
    pub fn is_typed(&mut self, site: Site) -> bool {
        self.has_enforced_type(site) && self.is_declared_plain(site)
    }

    /// Without a compiler, only the frameworks that fill parameters hold values to their types.
    fn has_enforced_type(&mut self, site: Site) -> bool {
        self.linker.is_statically_typed() || matches!(self.linker.op(site), Op::Param(_))
    }

    fn is_declared_plain(&mut self, site: Site) -> bool {
        self.linker.hints(site).any(|hint| self.is_plain_type(hint))
    }

    /// Whether the site reads a field that its class declares to hold no free text.
    pub fn is_typed_field(&mut self, site: Site) -> bool {
        let Op::Attr(object, name) = self.linker.op(site) else { return false };
        if !self.has_enforced_type(site.with(*object)) {
            return false;
        }
        let classes = self.classes_of(site.with(*object));
        let mut fields = classes.into_iter().flat_map(|class| self.linker.declared_members(class, *name));
        fields.find_map(Target::site).is_some_and(|field| self.is_declared_plain(field))
    }

    /// Whether the value's declared type is a class of the project with members, and so no string.
    pub fn is_record(&mut self, site: Site) -> bool {
        self.linker.is_statically_typed()
            && self.classes_of(site).into_iter().any(|class| match self.linker.op(class) {
                Op::Class(id) => !self.linker.class(class.function.file, *id).members.is_empty(),
                _ => false,
            })
    }

    /// The project's classes of which a value is an instance, with their ancestors.
    fn classes_of(&mut self, site: Site) -> Vec<Site> {
        let class_of = |target| match target {
            Target::Instance { class, .. } => Some(class),
            _ => None,
        };
        let classes = self.linker.resolve(site, Effort::LOCAL).into_iter().filter_map(class_of);
        classes.flat_map(|class| self.linker.lineage(class)).filter_map(Target::site).collect()
    }

    fn is_plain_type(&mut self, hint: Site) -> bool {
        if let Op::Binary(_, one, other) = self.linker.op(hint) {
            return self.is_plain_type(hint.with(*one)) && self.is_plain_type(hint.with(*other));
        }
        // A container holds only what it is declared to.
        if let (Op::Index(_, contents), true) = (self.linker.op(hint), self.linker.is_statically_typed()) {
            return self.is_plain_type(hint.with(*contents));
        }
        let mut types = self.linker.resolve(hint, Effort::LOCAL);
        if let [Target::Def(class)] = types[..] {
            types = self.linker.lineage(class);
        }
        let apis: SmallVec<[_; 4]> = types.iter().filter_map(|target| target.api()).collect();
        means(&self.book.facts(&apis), Meaning::Number)
    }
}

pub fn means(facts: &[&Fact], meaning: Meaning) -> bool {
    facts.iter().any(|fact| matches!(fact.says, Says::Meaning(said) if said == meaning))
}
