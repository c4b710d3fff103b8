//! One language's rules, compiled so that all they say of an API is one look-up.

use std::cmp::Reverse;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use super::format::{Api, Guard, RuleFile, Sanitiser, Sink, Source};
use super::pattern::{Pattern, Table};
use super::slot::{Operand, Slot};
use super::{Meaning, RuleInfos};
use crate::digest::Digest;
use crate::facts::ir::{Call, Value};
use crate::facts::program::{Library, Reading};
use crate::finding::{Family, RuleStatus};

/// One thing that a rule file says of the APIs that a pattern matches.
pub struct Fact {
    pub says: Says,
    pub slots: Vec<Slot>,
    /// Only users' files may speak of the project's own functions.
    pub is_custom: bool,
    specificity: usize,
}

pub enum Says {
    Alias(Ustr),
    Meaning(Meaning),
    Source(Arc<Source>),
    Sanitiser(Arc<Sanitiser>),
    Guard(Arc<Guard>),
    Sink { rule: Ustr, family: Family, sink: Arc<Sink> },
}

/// A meaning, with the operands that one call gives it.
pub struct Applied {
    pub meaning: Meaning,
    pub operands: SmallVec<[SmallVec<[Operand; 2]>; 3]>,
}

bitflags::bitflags! {
    /// What the rules may say of an API, judging by its last name alone.
    #[derive(Clone, Copy, Default)]
    pub struct Topics: u8 {
        const MEANING = 1;
        const MUTATION = 1 << 1;
        const SOURCE = 1 << 2;
        const SANITISER = 1 << 3;
        const SINK = 1 << 4;
    }
}

pub struct Book {
    table: Table<Fact>,
    identity: Digest,
    pub has_custom_facts: bool,
    /// The last names of the shared objects, which rule out nearly every API without a look-up.
    shared_names: Vec<Ustr>,
    by_api: DashMap<Ustr, SmallVec<[u32; 4]>, FxBuildHasher>,
    by_name: DashMap<Ustr, Topics, FxBuildHasher>,
}

impl Book {
    /// Each file comes with whether a user wrote it.
    pub(super) fn compile(files: Vec<(RuleFile, bool)>, infos: &RuleInfos, identity: Digest) -> Self {
        let has_custom_facts = files.iter().any(|(_, is_custom)| *is_custom);
        let mut entries = Vec::new();
        for (file, is_custom) in files {
            let mut add = |apis: Vec<Api>, says: &dyn Fn() -> Says| {
                for Api { pattern, slots, .. } in apis {
                    // Among equals, the user has the last word.
                    let specificity = pattern.specificity() * 2 + usize::from(is_custom);
                    entries.push((pattern, Fact { says: says(), slots, is_custom, specificity }));
                }
            };
            file.aliases.0.into_iter().for_each(|(name, apis)| add(apis, &|| Says::Alias(ustr(&name))));
            file.meanings.0.into_iter().for_each(|(meaning, apis)| add(apis, &|| Says::Meaning(meaning)));
            for mut source in file.sources {
                let (apis, source) = (std::mem::take(&mut source.api), Arc::new(source));
                add(apis, &|| Says::Source(source.clone()));
            }
            for mut sanitiser in file.sanitisers {
                let (apis, sanitiser) = (std::mem::take(&mut sanitiser.api), Arc::new(sanitiser));
                add(apis, &|| Says::Sanitiser(sanitiser.clone()));
            }
            for mut guard in file.guards {
                let (apis, guard) = (std::mem::take(&mut guard.api), Arc::new(guard));
                add(apis, &|| Says::Guard(guard.clone()));
            }
            for rule in file.rules.into_iter().filter(|rule| infos[&rule.id].status != RuleStatus::Disabled) {
                for mut sink in rule.sinks.into_iter().map(|sink| sink.0) {
                    let (apis, sink) = (std::mem::take(&mut sink.api), Arc::new(sink));
                    add(apis, &|| Says::Sink {
                        rule: ustr(&rule.id),
                        family: rule.family,
                        sink: sink.clone(),
                    });
                }
            }
        }
        let shared = entries.iter().filter(|(_, fact)| fact.is_shared());
        Self {
            shared_names: shared.flat_map(|(pattern, _)| pattern.names_from_end(0)).copied().collect(),
            table: Table::new(entries),
            identity,
            has_custom_facts,
            by_api: DashMap::default(),
            by_name: DashMap::default(),
        }
    }

    /// All that is said of any of `apis`, the most specific first.
    pub fn facts(&self, apis: &[Ustr]) -> SmallVec<[&Fact; 4]> {
        let mut indices = SmallVec::<[u32; 8]>::new();
        for api in apis {
            let known = self.by_api.get(api).map(|known| known.clone());
            indices.extend(known.unwrap_or_else(|| {
                let found: SmallVec<_> = self.table.matching(api).map(|index| index as u32).collect();
                self.by_api.insert(*api, found.clone());
                found
            }));
        }
        let fact = |index: u32| &self.table.entries[index as usize].1;
        indices.sort_unstable_by_key(|index| (Reverse(fact(*index).specificity), *index));
        indices.dedup();
        indices.into_iter().map(fact).collect()
    }

    /// A cheap test, made before a name is resolved.
    pub fn topics(&self, name: Ustr) -> Topics {
        if let Some(known) = self.by_name.get(&name) {
            return *known;
        }
        let topic = |fact: &Fact| match &fact.says {
            Says::Meaning(meaning) if meaning.mutates() => Topics::MEANING | Topics::MUTATION,
            Says::Meaning(_) | Says::Guard(_) => Topics::MEANING,
            Says::Source(_) if !fact.slots.is_empty() => Topics::MUTATION,
            Says::Source(_) => Topics::SOURCE,
            Says::Sanitiser(_) => Topics::SANITISER,
            Says::Sink { .. } => Topics::SINK,
            Says::Alias(_) => Topics::empty(),
        };
        let topics = self.table.ending_in(name).map(|index| topic(&self.table.entries[index].1)).collect();
        self.by_name.insert(name, topics);
        topics
    }

    pub fn entries(&self) -> impl Iterator<Item = &(Pattern, Fact)> {
        self.table.entries.iter()
    }
}

impl Fact {
    fn is_shared(&self) -> bool {
        matches!(self.says, Says::Meaning(Meaning::Shared))
    }

    /// What its meaning comes to for `call`. By default the operands are the receiver and then the arguments.
    pub fn apply(&self, call: &Call) -> Option<Applied> {
        let Says::Meaning(meaning) = self.says else { return None };
        let operands: SmallVec<[SmallVec<[Operand; 2]>; 3]> = match self.slots[..] {
            [] => {
                let positions = (0..call.args.len()).map(Slot::position);
                std::iter::once(Slot::receiver()).chain(positions).map(|slot| slot.pick(call)).collect()
            }
            _ => self.slots.iter().map(|slot| slot.pick(call)).collect(),
        };
        let present = operands.iter().take_while(|operand| !operand.is_empty()).count();
        (present >= meaning.required_operands()).then_some(Applied { meaning, operands })
    }

    /// The operands that a sink or guard speaks of: by default, the first argument.
    pub fn operands(&self, call: &Call) -> SmallVec<[Operand; 2]> {
        match self.slots[..] {
            [] => Slot::position(0).pick(call),
            _ => self.slots.iter().flat_map(|slot| slot.pick(call)).collect(),
        }
    }
}

impl Applied {
    pub fn value(&self, operand: usize) -> Option<Value> {
        Some(self.operands.get(operand)?.first()?.0)
    }

    /// The values of one operand and all after it.
    pub fn values_from(&self, operand: usize) -> impl Iterator<Item = Value> {
        self.operands.iter().skip(operand).flatten().map(|(value, _)| *value)
    }
}

impl Library for Book {
    fn identity(&self) -> Digest {
        self.identity
    }

    fn aliases(&self, api: Ustr) -> Vec<Ustr> {
        let alias = |fact: &Fact| if let Says::Alias(name) = fact.says { Some(name) } else { None };
        self.facts(&[api]).into_iter().filter_map(alias).collect()
    }

    fn passes_through(&self, api: Ustr, call: &Call) -> Option<Value> {
        let applied = self.facts(&[api]).into_iter().find_map(|fact| fact.apply(call))?;
        applied.value(0).filter(|_| matches!(applied.meaning, Meaning::Same | Meaning::Merge))
    }

    fn reads_container(&self, api: Ustr, call: &Call) -> Option<Reading> {
        use Meaning::*;
        let applied = self.facts(&[api]).into_iter().find_map(|fact| fact.apply(call))?;
        let takes_one = matches!(applied.meaning, Element | Remove);
        let reads_all =
            matches!(applied.meaning, Same | Values | Each | EachEntry | Filter | Map | Any | All);
        Some(Reading { container: applied.value(0).filter(|_| takes_one || reads_all)?, takes_one })
    }

    fn describes(&self, api: Ustr) -> bool {
        self.facts(&[api]).iter().any(|fact| !fact.is_custom)
    }

    fn is_shared(&self, api: Ustr) -> bool {
        self.shared_names.iter().any(|name| api.ends_with(name.as_str()))
            && self.facts(&[api]).iter().any(|fact| fact.is_shared())
    }

    fn has_method(&self, name: Ustr) -> bool {
        self.table.spelling_out(name).any(|index| self.table.entries[index].0.takes_any_owner())
    }
}
