//! The three passes: origin, defence and tie-break.

use itertools::Itertools;

use super::anchor::Candidate;
use super::constants::Context;
use super::defence::Known;
use super::slice::{Leaf, Slice, Steps};
use super::trace::{Question, Walk};
use super::{Analyser, Solver};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::ir::Op;
use crate::facts::link::Site;
use crate::facts::program::Storage;
use crate::facts::{Job, Places};
use crate::finding::{Alert, Answer, Answers, Basis, Family, Hop, Origin, Pass};
use crate::rules::format::SourceKind;

/// How many origins an answer lists.
const MAX_ORIGINS: usize = 64;

impl Analyser {
    /// One pass's answers. A file's alerts make one unit.
    pub fn verify<'a>(&self, pass: Pass, alerts: &[&'a Alert], storage: &dyn Storage) -> Result<Answers> {
        let job = |alerts: &[&'a Alert]| Job {
            key: Digest::of(&(pass, self.rules.identity, &self.extra_sources, &alerts[0].place.path)),
            subject: (),
            items: alerts.iter().map(|alert| alert.anchor.as_str()).collect(),
        };
        let jobs = alerts.chunk_by(|one, other| one.place.path == other.place.path).map(job).collect_vec();
        let places: Places<Answer> = |answer| answer.places().collect();
        let answers = self.program.cached_items(storage, &jobs, Some(places), |linker, (), anchor| {
            Candidate::from_anchor(anchor, linker)
                .map_or_else(unsupported, |candidate| self.solver(linker).answer(pass, &candidate))
        })?;
        Ok(alerts.iter().map(|alert| alert.id.clone()).zip(answers.into_iter().map(cite_defence)).collect())
    }
}

/// A stored answer follows its lines as they move, so its text gets a line only now.
fn cite_defence(mut answer: Answer) -> Answer {
    if let (Basis::Defended, Some(Hop { place, .. })) = (answer.basis, answer.trace.first()) {
        answer.why += &format!(", as at {}:{}", place.path, place.line);
    }
    answer
}

/// The answer for an alert that the passes cannot judge.
pub fn unsupported() -> Answer {
    answer(None, Basis::Unsupported, "no operation of this kind was recognised here")
}

pub(super) fn answer(weakness: Option<bool>, basis: Basis, why: impl Into<String>) -> Answer {
    Answer {
        weakness,
        basis,
        why: why.into(),
        trace: Vec::new(),
        origins: Vec::new(),
        entry: None,
        opinion: None,
    }
}

impl Solver<'_, '_> {
    fn answer(&mut self, pass: Pass, candidate: &Candidate) -> Answer {
        let mut matched = self.sinks(candidate.sink);
        matched.retain(|matched| matched.family == candidate.family);
        if !self.runs(candidate) {
            return answer(Some(false), Basis::Constant, "constants show that this code never runs");
        }
        if !candidate.family.needs_flow() {
            return self.judge_arguments(pass, candidate.sink, &matched);
        }
        let operands =
            matched.iter().flat_map(|matched| matched.operands.iter().copied()).unique().collect_vec();
        let slice =
            &self.slice(candidate, &operands, if pass == Pass::C { Steps::DEEP } else { Steps::STANDARD });
        match pass {
            Pass::A => self.origin(candidate, slice),
            Pass::B => match self.defence(candidate, slice) {
                // Without an answer from b, no yes from c could be agreed.
                Answer { weakness: None, .. } if slice.ran_out => {
                    let deep = self.slice(candidate, &operands, Steps::DEEP);
                    self.defence(candidate, &deep)
                }
                answer => answer,
            },
            Pass::C => self.tie_break(candidate, slice, matched.iter().all(|it| it.sink.trusts_callers)),
        }
    }

    fn runs(&mut self, candidate: &Candidate) -> bool {
        let sites = std::iter::once(candidate.sink).chain(candidate.calls.iter().copied());
        sites.zip(candidate.calls.iter().copied().map(Some).chain([None])).all(|(site, call)| {
            let home = self.linker.home(site);
            self.liveness(Context { function: site.function, call }).runs(home)
        })
    }

    /// Walks to the inputs that are untrusted: the kinds up to `widest`, and those that the settings add.
    fn walk_to_inputs<'s>(
        &mut self,
        slice: &'s Slice,
        family: Family,
        widest: SourceKind,
        heeds_defences: bool,
    ) -> Walk<'s> {
        let extra = &self.analyser.extra_sources;
        let wants = &|leaf| matches!(leaf, Leaf::Source(kind, _) if kind <= widest || extra.contains(&kind));
        self.walk(slice, Question { family, wants, heeds_defences, is_one_enough: false })
    }

    /// Pass a.
    fn origin(&mut self, candidate: &Candidate, slice: &Slice) -> Answer {
        let walk = self.walk_to_inputs(slice, candidate.family, SourceKind::Archive, false);
        if !walk.arrivals.is_empty() {
            return self.flow(candidate, &walk, "reaches");
        }
        self.undecided(&walk).unwrap_or_else(|| {
            answer(
                Some(false),
                Basis::NoOrigin,
                "no request, message, browser input or archive reaches it unsanitised",
            )
        })
    }

    /// Pass b.
    fn defence(&mut self, candidate: &Candidate, slice: &Slice) -> Answer {
        const UNDEFENDED: &str = "is not sanitised or adequately checked on its way to";
        let question = |wants, is_one_enough| Question {
            family: candidate.family,
            wants,
            heeds_defences: true,
            is_one_enough,
        };
        let from_sources = self.walk(slice, question(&|leaf| matches!(leaf, Leaf::Source(..)), false));
        if !from_sources.arrivals.is_empty() {
            return self.flow(candidate, &from_sources, UNDEFENDED);
        }
        let from_anywhere = self.walk(slice, question(&|leaf| leaf == Leaf::Open, true));
        if !from_anywhere.arrivals.is_empty() {
            return self.flow(candidate, &from_anywhere, UNDEFENDED);
        }
        if let Some(undecided) = self.undecided(&from_sources).or_else(|| self.undecided(&from_anywhere)) {
            return undecided;
        }
        let sanitiser =
            slice.nodes.iter().find(|node| node.leaf == Some(Leaf::Sanitised)).map(|node| node.cursor.site);
        match from_sources.defence.or(from_anywhere.defence).or(sanitiser) {
            Some(defence) => self.defended(defence),
            None if candidate.forwards.is_some() => answer(
                Some(false),
                Basis::Constant,
                "the function only forwards a parameter, so each call of it is judged",
            ),
            None => answer(
                Some(false),
                Basis::Constant,
                "the value is constant, or of a type that holds no free text",
            ),
        }
    }

    /// Pass c.
    fn tie_break(&mut self, candidate: &Candidate, slice: &Slice, trusts_callers: bool) -> Answer {
        let mut walk = self.walk_to_inputs(slice, candidate.family, SourceKind::Library, true);
        let arrivals = std::mem::take(&mut walk.arrivals);
        walk.arrivals = arrivals
            .into_iter()
            .filter(|arrival| !self.is_by_design(candidate, &walk, *arrival, trusts_callers))
            .collect();
        if !walk.arrivals.is_empty() {
            return self.flow(candidate, &walk, "has a path with no adequate defence to");
        }
        self.undecided(&walk).or_else(|| Some(self.defended(walk.defence?))).unwrap_or_else(|| {
            answer(
                Some(false),
                Basis::NoOrigin,
                "no untrusted input reaches it, even counting stored data and a library's callers",
            )
        })
    }

    /// The answer of a walk that found nothing, but did not follow everything to its end.
    fn undecided(&mut self, walk: &Walk) -> Option<Answer> {
        let Some(site) = walk.doubted else {
            let why = "the search reached its limit before every path was followed";
            return walk.is_cut.then(|| answer(None, Basis::Limit, why));
        };
        let why = "a path rests on too many guesses, or on a defence that was not understood";
        Some(Answer {
            trace: vec![self.hop(site, "too doubtful from here on".into())],
            ..answer(None, Basis::Limit, why)
        })
    }

    /// A library that runs the very query, command or path that it is given is doing its job.
    fn is_by_design(
        &mut self,
        candidate: &Candidate,
        walk: &Walk,
        arrival: usize,
        trusts_callers: bool,
    ) -> bool {
        let (Some(Leaf::Source(SourceKind::Library, _)), origin, proof) = walk.end(arrival) else {
            return false;
        };
        match candidate.family {
            _ if !matches!(self.linker.op(origin), Op::Param(_)) => false,
            _ if trusts_callers => true,
            Family::Prototype => !self.passes_on_keys(candidate.sink, walk, arrival),
            Family::Xss | Family::Code | Family::Xxe => false,
            Family::Command | Family::Memory => !proof.has(Known::BUILT),
            // Schemas, time zones and the like are the programmer's own settings.
            Family::Sql | Family::Ldap => {
                !proof.has(Known::BUILT)
                    || walk.starts_at_a_field(arrival)
                    || walk.writes(arrival).next().is_some()
            }
            _ => true,
        }
    }

    /// A caller chooses a single key, or an object's settings, itself. Paths and trees it may have been sent.
    fn passes_on_keys(&mut self, write: Site, walk: &Walk, arrival: usize) -> bool {
        let is_a_setting = walk.starts_at_a_field(arrival)
            || walk.writes(arrival).any(|store| matches!(self.linker.op(store), Op::SetAttr(..)));
        walk.takes_apart(arrival) && !is_a_setting && self.ends_a_descent(write)
    }

    fn defended(&mut self, defence: Site) -> Answer {
        let hop = self.hop(defence, "the defence".into());

        Answer {
            trace: vec![hop],
            ..answer(Some(false), Basis::Defended, "every path is sanitised or checked")
        }
    }

    /// A yes, with the shortest path from the least trustworthy origin.
    fn flow(&mut self, candidate: &Candidate, walk: &Walk, verb: &str) -> Answer {
        let kind_of = |arrival: &usize| {
            if let (Some(Leaf::Source(kind, _)), ..) = walk.end(*arrival) { Some(kind) } else { None }
        };
        let arrivals = walk.arrivals.iter().copied().sorted_by_key(kind_of).collect_vec();
        let (kind, (_, site, _)) = (kind_of(&arrivals[0]), walk.end(arrivals[0]));
        let origin = self.linker.spell(site);
        let note =
            kind.map_or(format!("`{origin}` is not known"), |kind| format!("`{origin}` comes from {kind}"));
        let mut trace = vec![self.hop(site, note)];
        trace.extend(self.hops(walk, arrivals[0]));
        trace.push(self.sink_hop(candidate.sink));
        let sites =
            arrivals.iter().filter(|arrival| kind_of(arrival).is_some()).map(|arrival| walk.end(*arrival).1);
        let origins =
            sites.unique().take(MAX_ORIGINS).map(|site| self.origin_at(site)).sorted().dedup().collect();
        let why = format!("`{origin}` {verb} {}", self.sink_name(candidate.sink));
        let (entry, field) = walk.entry(arrivals[0]);
        let entry = Digest::of(&(self.linker.path(entry.function.file), self.origin_at(entry).id, field));
        let basis = if kind == Some(SourceKind::Library) { Basis::Caller } else { Basis::Flow };
        Answer { trace, origins, entry: Some(entry), ..answer(Some(true), basis, why) }
    }

    pub(super) fn sink_name(&mut self, sink: Site) -> String {
        match self.linker.op(sink) {
            Op::Return(_) => "the response".into(),
            _ => format!("`{}`", self.callee_name(sink)),
        }
    }

    fn sink_hop(&mut self, sink: Site) -> Hop {
        let note = format!("reaches {}", self.sink_name(sink));
        self.hop(sink, note)
    }

    fn origin_at(&mut self, site: Site) -> Origin {
        let id = Digest::of(&(self.linker.function_name(site.function), self.linker.spell(site)));
        Origin { id: format!("{id:.16}"), place: self.linker.place(site) }
    }
}
