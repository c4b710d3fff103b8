//! Finds every match of a rule, looking only at the functions that mention the name of some sink.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::anchor::Candidate;
use super::sinks::Matched;
use super::{Analyser, Solver};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::file::{Key, Param, ParamKind, Role};
use crate::facts::ir::{FileId, FunctionId, Op, Value};
use crate::facts::link::{FunctionRef, Passing, Site};
use crate::facts::program::Storage;
use crate::facts::{Job, Places, last_name, name_of};
use crate::finding::{Alert, Family, Place};
use crate::rules::{Meaning, Says};

/// Through how many wrappers a finding moves outward.
const MAX_WRAPPERS: usize = 3;

/// Once a sink has so many findings at calls of its wrappers, a further wrapper keeps its one.
const MAX_CALLERS: usize = 200;

/// The names that a dangerous operation may go by in this program.
#[derive(Default)]
struct Watched {
    /// Mentions and stores.
    keys: FxHashSet<Key>,
    /// Those that make a function's results a sink.
    decorators: FxHashSet<Key>,
}

impl Analyser {
    /// Their ids are not yet unique: see [`assign_ids`].
    pub fn alerts(&self, storage: &dyn Storage) -> Result<Vec<Alert>> {
        let watched = self.watched();
        let mut by_file = FxHashMap::<FileId, Vec<Key>>::default();
        for key in watched.keys.iter().chain(&watched.decorators).copied().sorted_unstable().dedup() {
            self.program.files_with(key).for_each(|file| by_file.entry(file).or_default().push(key));
        }
        let key = |what, file, keys: &[Key]| {
            Digest::of(&(what, self.rules.identity, &self.program.entry(file).path, keys))
        };
        let files = by_file
            .into_iter()
            .sorted_unstable()
            .map(|(file, keys)| (key("watched", file, &keys), (file, keys)))
            .collect_vec();
        let labels = self.program.cached(storage, &files, |linker, (file, keys)| {
            let sites = self.solver(linker).watched_in(*file, keys, &watched);
            sites.into_iter().map(|site| linker.label(site)).collect_vec()
        })?;
        let job = |((_, (file, _)), items)| Job { key: key("alerts", file, &[]), subject: file, items };
        let jobs = files.into_iter().zip(labels).map(job).filter(|job| !job.items.is_empty()).collect_vec();
        let places: Places<Vec<Alert>> = |alerts| alerts.iter_mut().map(|alert| &mut alert.place).collect();
        let raised = self.program.cached_items(storage, &jobs, Some(places), |linker, file, label| {
            linker.labelled(*file, *label).map(|site| self.solver(linker).alerts_at(site)).unwrap_or_default()
        })?;
        Ok(raised.into_iter().flatten().collect())
    }

    fn watched(&self) -> Watched {
        let book = self.rules.book(self.program.language);
        let mut watched = Watched::default();
        let mut renames: FxHashMap<Key, Vec<Key>> = FxHashMap::default();
        for (pattern, fact) in book.entries() {
            let (names, owners) = (pattern.names_from_end(0), pattern.names_from_end(1));
            match &fact.says {
                Says::Sink { .. } => names.iter().for_each(|name| match name.strip_suffix('=') {
                    // A write is a store, or the call of a setter.
                    Some(field) => watched.keys.extend([Role::Store.key(field), Role::Mention.key(name)]),
                    None if *name == "$return" => {
                        watched.decorators.extend(owners.iter().map(|owner| Role::Mention.key(owner)))
                    }
                    None => _ = watched.keys.insert(Role::Mention.key(name)),
                }),
                Says::Alias(canonical) => {
                    let aliases = renames.entry(Role::Mention.key(last_name(canonical))).or_default();
                    aliases.extend(names.iter().map(|name| Role::Mention.key(name)));
                }
                _ => {}
            }
        }
        for (original, alias) in self.program.sources().flat_map(|(_, _, summary)| &summary.renames) {
            renames.entry(*original).or_default().push(*alias);
        }
        // A longer chain of names than this is data being passed along, and no longer a function.
        for _ in 0..2 {
            let aliases: Vec<_> =
                watched.keys.iter().filter_map(|key| renames.get(key)).flatten().copied().collect();
            watched.keys.extend(aliases);
        }
        watched
    }

    /// The alert for another scanner's result, if a sink of its family is in reach.
    pub fn import(
        &self,
        storage: &dyn Storage,
        rule: &str,
        family: Family,
        place: &Place,
    ) -> Result<Option<Alert>> {
        let alert = self.solver(&mut self.program.linker(storage)).import(rule, family, place);
        self.program.check().map(|()| alert)
    }
}

impl<'p> Solver<'_, 'p> {
    /// The operations of a file that go by a watched name.
    fn watched_in(&mut self, file: FileId, keys: &[Key], watched: &Watched) -> Vec<Site> {
        let facts = self.linker.names(file);
        let mut sites = Vec::new();
        for at in keys.iter().flat_map(|key| self.linker.functions_with(file, *key)).sorted_unstable().dedup()
        {
            let body = self.linker.body(at);
            let is_named = |among: &FxHashSet<Key>, value: Value| {
                let is_it =
                    |op: &Op| name_of(facts, op).is_some_and(|name| among.contains(&Role::Mention.key(name)));
                match body.op(value) {
                    Op::Call(wrapper) => wrapper.positional().take(1).any(|inner| is_it(body.op(inner))),
                    Op::Attr(module, name) if *name == "default" => is_it(body.op(*module)),
                    op @ (Op::Phi(_) | Op::Binary(..)) => {
                        op.operands().iter().any(|operand| is_it(body.op(*operand)))
                    }
                    op => is_it(op),
                }
            };
            for (value, op) in body.values() {
                let is_watched = match op {
                    Op::Call(call) => is_named(&watched.keys, call.callee),
                    Op::SetAttr(_, name, _) => watched.keys.contains(&Role::Store.key(name)),
                    Op::SetIndex(..) => watched.keys.contains(&Role::Store.key("[]")),
                    Op::Function(inner) => {
                        let decorator = |annotation: &Value| {
                            body.op(*annotation).as_call().map_or(*annotation, |call| call.callee)
                        };
                        let handler = self.linker.signature(at.sibling(*inner));
                        if handler
                            .annotations
                            .iter()
                            .any(|annotation| is_named(&watched.decorators, decorator(annotation)))
                        {
                            sites.extend(
                                self.linker
                                    .function(at.sibling(*inner))
                                    .shape()
                                    .returns
                                    .iter()
                                    .map(|exit| at.sibling(*inner).at(*exit)),
                            );
                        }
                        false
                    }
                    _ => false,
                };
                sites.extend(is_watched.then_some(at.at(value)));
            }
        }
        sites
    }

    fn alerts_at(&mut self, site: Site) -> Vec<Alert> {
        let infos = self.analyser.rules.infos_of(self.linker.program.language);
        let mut matched = self.sinks(site);
        // One alert for each family: an enabled rule's, if there is one.
        matched.sort_by_key(|it| (it.family, infos[it.rule.as_str()].status));
        let mut alerts = Vec::new();
        for of_family in matched.chunk_by(|one, other| one.family == other.family) {
            let matched = &of_family[0];
            let candidate =
                Candidate { family: matched.family, sink: site, calls: Vec::new(), forwards: None };
            let variable = of_family
                .iter()
                .flat_map(|matched| &matched.operands)
                .map(|(value, _)| *value)
                .filter(|value| !matches!(self.linker.op(site.with(*value)), Op::Const(_)));
            let only = variable
                .dedup()
                .exactly_one()
                .ok()
                .filter(|_| matched.family.needs_flow() && matched.family != Family::Prototype);
            self.raise(candidate, only, matched, &mut alerts);
        }
        alerts
    }

    /// Raises an alert, and one at each call of its function if `operand` is only that function's parameter.
    fn raise(
        &mut self,
        mut candidate: Candidate,
        operand: Option<Value>,
        matched: &Matched,
        alerts: &mut Vec<Alert>,
    ) {
        let site = candidate.site();
        let function = self.linker.signature(site.function);
        let operand = operand.map(|operand| self.template_behind(site.with(operand)).unwrap_or(operand));
        let param = function
            .params
            .iter()
            .position(|param| Some(param.value) == operand && param.kind == ParamKind::Single);
        if let Some(index) =
            param.filter(|_| candidate.calls.len() < MAX_WRAPPERS && !function.name.is_empty())
        {
            let mut callers = self.linker.callers(site.function);
            callers.retain(|call| {
                call.function != site.function
                    && !candidate.calls.iter().any(|inner| inner.function == call.function)
            });
            if !callers.is_empty() && alerts.len() + callers.len() <= MAX_CALLERS {
                for call in callers {
                    let passed = self.linker.passed_to(call, site.function, index);
                    let argument = passed
                        .iter()
                        .find(|(_, passing)| *passing == Passing::Whole)
                        .map(|(value, _)| *value);
                    let calls = candidate.calls.iter().copied().chain([call]).collect();
                    self.raise(Candidate { calls, ..candidate }, argument, matched, alerts);
                }
                candidate.forwards = operand.map(|param| site.with(param));
            }
        }
        alerts.push(self.alert(&candidate, &matched.rule, &matched.api));
    }

    /// In a function like `printf`, the parameter that is the template, if `text` is what it formats.
    fn template_behind(&mut self, text: Site) -> Option<Value> {
        let function = self.linker.function(text.function);
        let [.., template, Param { kind: ParamKind::Rest, .. }] = function.params[..] else { return None };
        let shape = function.shape();
        let formats = |call: &Value| {
            let applied = self.meaning(text.with(*call)).filter(|it| it.meaning == Meaning::Format);
            applied.is_some_and(|it| it.value(0) == Some(template.value))
        };
        let formatted = shape.users(template.value).find(formats)?;
        // It may be written to a buffer first.
        let fills_it = |writer| function.body().op(writer).operands().contains(&text.value);
        (formatted == text.value || shape.users(formatted).any(fills_it)).then_some(template.value)
    }

    fn alert(&mut self, candidate: &Candidate, rule: &str, api: &str) -> Alert {
        let site = candidate.site();
        let function = self.linker.function_name(site.function);
        let operands = self
            .linker
            .op(site)
            .operands()
            .into_iter()
            .map(|operand| self.gist(site.with(operand), 3))
            .collect_vec();
        let id = format!("{:.16}", Digest::of(&(rule, &function, self.linker.spell(site), operands)));
        let api = api.trim_start_matches("?.").trim_start_matches("<object>.").into();
        Alert {
            id,
            rule: rule.into(),
            place: self.linker.place(site),
            function,
            api,
            anchor: candidate.anchor(self.linker),
        }
    }

    /// Enough of an operand to tell two calls of one sink apart.
    fn gist(&mut self, site: Site, depth: u8) -> String {
        match self.linker.op(site) {
            Op::Const(constant) => constant.spelling().unwrap_or_default().split_whitespace().collect(),
            Op::Concat(parts) if depth > 0 => {
                parts.iter().take(8).map(|part| self.gist(site.with(*part), depth - 1)).collect()
            }
            _ => self.linker.spell(site),
        }
    }

    fn import(&mut self, rule: &str, family: Family, place: &Place) -> Option<Alert> {
        let file = self.linker.file_at(&place.path)?;
        let overlaps =
            |other: Place| other.line <= place.end_line.max(place.line) && place.line <= other.end_line;
        for id in (0..self.linker.file(file).functions.len()).rev() {
            let function = FunctionRef { file, function: FunctionId::at(id) };
            if !overlaps(self.linker.place_of_function(function)) {
                continue;
            }
            let (body, shape) = (self.linker.body(function), self.linker.function(function).shape());
            let steps =
                body.values().filter(|(_, op)| !matches!(op, Op::Phi(_) | Op::Const(_) | Op::Param(_)));
            // A result may point at an earlier step, such as where the query is built.
            let mut reached = steps.map(|(value, _)| value).collect_vec();
            reached.retain(|value| overlaps(self.linker.place(function.at(*value))));
            let mut next = 0;
            while let Some(&value) = reached.get(next).filter(|_| next < 200) {
                next += 1;
                let sink = function.at(value);
                if let Some(matched) = self.sinks(sink).into_iter().find(|it| it.family == family) {
                    let candidate =
                        Candidate { family: matched.family, sink, calls: Vec::new(), forwards: None };
                    return Some(Alert {
                        place: place.clone(),
                        ..self.alert(&candidate, rule, &matched.api)
                    });
                }
                reached.extend(shape.users(value).filter(|user| !reached.contains(user)).collect_vec());
            }
        }
        None
    }
}

/// Sorts a revision's alerts, drops repeats, and numbers those that look alike so that each id is unique.
pub fn assign_ids(alerts: &mut Vec<Alert>) {
    alerts.sort_by(|one, other| {
        (&one.place, &one.rule, &one.anchor).cmp(&(&other.place, &other.rule, &other.anchor))
    });
    alerts.dedup_by(|one, other| {
        (&one.place, &one.rule, &one.anchor) == (&other.place, &other.rule, &other.anchor)
    });
    let mut seen = FxHashMap::<String, usize>::default();
    for alert in alerts {
        let earlier = seen.entry(alert.id.clone()).or_default();
        if *earlier > 0 {
            alert.id = format!("{:.16}", Digest::of(&(&alert.id, *earlier)));
        }
        *earlier += 1;
    }
}
