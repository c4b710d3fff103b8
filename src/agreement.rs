//! Turns the passes' answers into verdicts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::{
    Alert, Alerts, Answer, Answers, Basis, Coverage, Opinion, Origin, Pass, Remark, RuleInfo, Verdict,
};

/// One revision's alerts, each with its verdict. Shadow and suppressed alerts are among them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdicts {
    /// In the order of [`Alerts::alerts`].
    pub judged: Vec<Judged>,
    pub rules: BTreeMap<String, RuleInfo>,
    pub coverage: Coverage,
    pub remarks: BTreeMap<String, Vec<Remark>>,
}

impl Verdicts {
    pub fn reach(alerts: Alerts, mut passes: BTreeMap<Pass, Answers>) -> Self {
        let Alerts { alerts, rules, coverage, remarks } = alerts;
        let judge = |alert: Alert| {
            let mut answer = |pass| passes.get_mut(&pass)?.remove(&alert.id);
            let answers = Passes { a: answer(Pass::A), b: answer(Pass::B), c: answer(Pass::C) };
            Judged { verdict: answers.verdict(), alert, answers }
        };
        Self { judged: alerts.into_iter().map(judge).collect(), rules, coverage, remarks }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judged {
    pub alert: Alert,
    pub answers: Passes,
    pub verdict: Verdict,
}

impl Judged {
    /// Whether it is shown unasked: it is agreed, or only a model disputes it.
    pub fn stands(&self) -> bool {
        self.verdict == Verdict::Agreed || self.answers.proven().is_some()
    }
}

/// What each pass said of one alert, if it was asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passes {
    pub a: Option<Answer>,
    pub b: Option<Answer>,
    pub c: Option<Answer>,
}

impl Passes {
    pub fn get(&self, pass: Pass) -> Option<&Answer> {
        match pass {
            Pass::A => self.a.as_ref(),
            Pass::B => self.b.as_ref(),
            Pass::C => self.c.as_ref(),
        }
    }

    /// The passes that were asked, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Pass, &Answer)> {
        [Pass::A, Pass::B, Pass::C].into_iter().filter_map(|pass| Some((pass, self.get(pass)?)))
    }

    /// How a pass counts. Two yeses must be about one flow, so b's may count as a no.
    pub fn vote(&self, pass: Pass) -> Option<bool> {
        let weakness = self.get(pass)?.weakness?;
        Some(weakness && !(pass == Pass::B && self.are_about_other_flows()))
    }

    /// Whether a has paths, and none of b's undefended values comes from their origins.
    pub fn are_about_other_flows(&self) -> bool {
        let (Some(a), Some(b)) = (self.yes(Pass::A), self.yes(Pass::B)) else { return false };
        !a.origins.is_empty() && !a.origins.iter().any(|origin| b.origins.contains(origin))
    }

    pub fn verdict(&self) -> Verdict {
        let votes = [Pass::A, Pass::B, Pass::C].map(|pass| self.vote(pass));
        let count = |vote| votes.iter().filter(|cast| **cast == Some(vote)).count();
        match (count(true), count(false)) {
            (2.., _) => Verdict::Agreed,
            (0, 2..) if self.proven().is_none() => Verdict::Rejected,
            _ => Verdict::Disputed,
        }
    }

    /// The evidence on which the passes would agree with no model, where one took part. A comment in the code may
    /// have talked the model round, so the finding is shown whatever it said.
    pub fn proven(&self) -> Option<&Answer> {
        self.opinions().find_map(|opinion| opinion.proven.as_ref())
    }

    /// Whether a budget ran out before some pass was asked.
    pub fn is_partial(&self) -> bool {
        self.iter().any(|(_, answer)| answer.basis == Basis::Unasked)
    }

    pub fn opinions(&self) -> impl Iterator<Item = &Opinion> {
        self.iter().filter_map(|(_, answer)| answer.opinion.as_deref())
    }

    /// The yes whose path best shows the weakness. That of a may run through a defence; b's and c's never do.
    pub fn evidence(&self) -> Option<&Answer> {
        let starts_at_input = |b: &&Answer| {
            b.trace.first().is_some_and(|first| self.origins().any(|origin| origin.place == first.place))
        };
        let undefended = self.yes(Pass::B).filter(starts_at_input);
        self.proven().or(self.yes(Pass::C)).or(undefended).or(self.yes(Pass::A)).or(self.yes(Pass::B))
    }

    /// The untrusted inputs that reach the sink undefended, as far as the passes agree on them.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        let whole = self.proven().or(self.yes(Pass::C));
        let undefended = self.yes(Pass::B).filter(|_| whole.is_none() && !self.are_about_other_flows());
        let reaching =
            whole.or(self.yes(Pass::A)).or(self.yes(Pass::B)).into_iter().flat_map(|answer| &answer.origins);
        reaching.filter(move |origin| undefended.is_none_or(|b| b.origins.contains(origin)))
    }

    fn yes(&self, pass: Pass) -> Option<&Answer> {
        self.get(pass).filter(|answer| answer.weakness == Some(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Place;
    use crate::finding::Verdict::{Agreed, Disputed, Rejected};

    /// `y`, `n` or `?`, then a letter for each origin; `-` for a pass that was not asked.
    fn answer(text: &str) -> Option<Answer> {
        let (said, origins) = text.split_at(1);
        (said != "-").then(|| Answer {
            weakness: (said != "?").then_some(said == "y"),
            basis: Basis::Flow,
            why: String::new(),
            trace: Vec::new(),
            entry: None,
            opinion: None,
            origins: origins.chars().map(|id| Origin { id: id.into(), place: Place::default() }).collect(),
        })
    }

    #[test]
    fn two_yeses_about_one_flow_agree_and_two_noes_alone_reject() {
        for ([a, b, c], expected) in [
            (["yP", "yPQ", "-"], Agreed),
            (["y", "y", "-"], Agreed),
            (["yP", "yQ", "-"], Disputed),
            (["yP", "y", "n"], Disputed),
            (["yP", "n", "yP"], Agreed),
            (["n", "y", "yP"], Agreed),
            (["n", "y", "n"], Disputed),
            (["n", "n", "-"], Rejected),
            (["n", "?", "n"], Rejected),
            (["n", "?", "?"], Disputed),
            (["-", "-", "-"], Disputed),
        ] {
            assert_eq!(
                Passes { a: answer(a), b: answer(b), c: answer(c) }.verdict(),
                expected,
                "{a} {b} {c}"
            );
        }
    }
}
