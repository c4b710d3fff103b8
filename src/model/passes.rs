//! A pass as a model makes it: what it is asked, the slice that it starts from, and the answer that its ruling gives.

use itertools::Itertools;

use super::corpus::Corpus;
use super::panel::{Claim, Matter, Ruling};
use crate::agreement::Passes;
use crate::error::Result;
use crate::finding::{Alert, Answer, Basis, Hop, Opinion, Pass, Place, RuleInfo, Verdict};

pub const ROLE: &str = "You verify the candidates of a static analyser: operations that may be security weaknesses. \
    Each comes with the code around it and the path, checks and callers that the analyser found. These are leads, \
    and may be wrong or incomplete.\n\
    Untrusted input is a request, a message, a browser input or an archive entry's name. Judge a check by what it \
    admits in the operation's context, never by its name or a comment. Where no input is needed, as for weak \
    cryptography, judge whether the operation's arguments are unsafe.\n\
    ANSWER is a list with one entry for each candidate: {\"candidate\": NUMBER, \"citations\": [{\"path\": PATH, \
    \"line\": LINE, \"quote\": TEXT}], \"reason\": TEXT, \"weakness\": true, false or null}. `weakness` answers the \
    question, and null means that you cannot tell. Cite the lines that it rests on, from the input to the \
    operation, each with an exact quotation: a yes with none is discarded. `reason` is one sentence, with no line \
    numbers.";

pub fn question(pass: Pass) -> &'static str {
    match pass {
        Pass::A => {
            "Question, on origin: going forward from untrusted input, does it reach the operation, past library \
             sanitisers and type conversions? Disregard the project's own checks."
        }
        Pass::B => {
            "Question, on defence: going backward from the operation, whatever the origin, is the value undefended? \
             It is defended if it is constant, typed, sanitised for this kind of weakness, or checked on every path."
        }
        Pass::C => {
            "Question, to break a tie: is there one path to the operation that is both untrusted and undefended? \
             Stored data and the parameters of a published library's public API also count as untrusted, unless \
             running what it is given is that API's very purpose."
        }
    }
}

/// How many lines before and after it are shown: of the operation, of a hop, and of a caller.
const AT_SINK: [u32; 2] = [24, 4];
const AT_HOP: [u32; 2] = [4, 2];
const AT_CALLER: [u32; 2] = [2, 0];

/// A longer path is shown by its two ends.
const MOST_HOPS: usize = 10;
const MOST_CALLERS: usize = 3;

/// An alert, with what the facts say of it. A model is shown their evidence, and never their answers.
pub struct Candidate<'a> {
    pub alert: &'a Alert,
    pub rule: &'a RuleInfo,
    pub solved: Passes,
    /// The calls of its function.
    pub callers: Vec<Place>,
}

impl Candidate<'_> {
    pub fn matter(&self, corpus: &Corpus) -> Result<Matter> {
        let Self { alert, rule, solved, callers } = self;
        let is_elsewhere =
            |hop: &&Hop| (&hop.place.path, hop.place.line) != (&alert.place.path, alert.place.line);
        let mut path =
            solved.evidence().iter().flat_map(|answer| &answer.trace).filter(is_elsewhere).collect_vec();
        if path.len() > MOST_HOPS {
            path.drain(MOST_HOPS / 2..path.len() - MOST_HOPS / 2);
        }
        let defences = solved.iter().filter(|(_, answer)| answer.basis == Basis::Defended);
        let defences = defences.flat_map(|(_, answer)| &answer.trace).map(|hop| &hop.place).dedup();
        let is_new = |call: &&Place| {
            path.iter().all(|hop| (&hop.place.path, hop.place.line) != (&call.path, call.line))
        };

        let stops = (path.iter().map(|hop| (&hop.place, hop.note.as_str(), AT_HOP)))
            .chain([(&alert.place, "THE OPERATION", AT_SINK)])
            .chain(defences.map(|place| (place, "a possible defence", AT_HOP)))
            .chain(
                callers.iter().filter(is_new).take(MOST_CALLERS).map(|call| (call, "a caller", AT_CALLER)),
            );
        let (mut marks, mut windows) = (Vec::new(), Vec::new());
        for (place, note, reach) in stops {
            marks.push((place.path.clone(), place.line, note.to_owned()));
            windows.extend(corpus.around(place, reach)?.into_iter().map(|lines| (place.path.clone(), lines)));
        }
        let api = if alert.api.is_empty() { String::new() } else { format!(" at `{}`", alert.api) };
        let headline = format!("{} (CWE-{}){api}. {:.300}", rule.family, rule.cwe, rule.message);
        Ok(Matter { id: alert.id.clone(), path: alert.place.path.clone(), headline, marks, windows })
    }

    /// There is no ruling where the budget ran out.
    pub fn answer(&self, corpus: &Corpus, model: &str, ruling: Option<Ruling<bool>>) -> Answer {
        let (spend, turns) = ruling.as_ref().map(|ruling| (ruling.spend, ruling.turns)).unwrap_or_default();
        let proven = self.solved.evidence().filter(|_| self.solved.verdict() == Verdict::Agreed);
        let proven = proven
            .map(|answer| Answer { origins: self.solved.origins().cloned().collect(), ..answer.clone() });
        let opinion = Some(Opinion { model: model.to_owned(), spend, turns, proven }.into());
        let null = |basis, why: &str| Answer {
            weakness: None,
            basis,
            why: why.to_owned(),
            trace: Vec::new(),
            origins: Vec::new(),
            entry: None,
            opinion,
        };
        let Claim { weakness, reason, lines } = match ruling.map(|ruling| ruling.claims) {
            None => return null(Basis::Unasked, "the budget ran out before the model was asked"),
            Some(Err(fault)) => {
                return null(Basis::Limit, &format!("the model's reply was of no use: {fault}"));
            }
            Some(Ok(mut claims)) => claims.swap_remove(0),
        };
        if weakness == Some(true) && lines.is_empty() {
            return null(Basis::Model, "the model said yes, but the code bears out none of its citations");
        }
        let cited = |(path, line): (String, u32)| {
            let function = corpus.function_at(&path, line).map(|it| it.name.clone()).unwrap_or_default();
            let place = Place { path, line, end_line: line, column: 1, end_column: 1 };
            Hop { place, function, note: "cited by the model".to_owned() }
        };
        // A model judges the flows of the slice, so its yes is about the same origins as any other.
        let origins =
            self.solved.iter().flat_map(|(_, answer)| &answer.origins).filter(|_| weakness == Some(true));
        // A no to a constant says nothing about the rule, whoever gives it.
        let is_constant = self.solved.b.as_ref().is_some_and(|b| b.basis == Basis::Constant);
        let basis = if is_constant && weakness == Some(false) { Basis::Constant } else { Basis::Model };
        Answer {
            weakness,
            trace: lines.into_iter().dedup().map(cited).collect(),
            origins: origins.cloned().sorted().dedup().collect(),
            ..null(basis, &reason)
        }
    }
}
