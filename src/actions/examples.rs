//! `uses: examples`: runs each rule's bad and good examples, with the rule treated as enabled.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analyser;
use crate::agreement::Judged;
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::finding::Verdict;
use crate::language::Language;
use crate::rules::Rules;
use crate::rules::listing::Listed;
use crate::text::pretty;
use crate::verify::standalone::{Standalone, Texts};

/// The output: a list of [`Trial`].
pub const TRIALS: &str = "examples.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    /// Ids, or their first names, such as `python.sql`. All rules, if there are none.
    #[serde(default)]
    rules: Vec<String>,
}

/// How one example fared.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub rule: String,
    pub kind: Kind,
    /// Among the rule's examples of that kind, from one.
    pub number: usize,
    pub result: Fate,
    pub why: String,
    pub code: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Bad,
    Good,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Passed,
    /// A bad example gave no agreed finding.
    Missed,
    /// A good one gave one.
    Noisy,
    /// It does not parse, and so shows nothing.
    Malformed,
}

impl Action for Examples {
    const NAME: &'static str = "examples";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::Once;

    type Observed = ();

    fn observe(&self, step: &Step, key: &mut Key) -> Result<()> {
        analyser::observe(step, key).map(drop)
    }

    fn run(&self, step: &Step, (): ()) -> Result<Outcome> {
        let rules = Rules::load(&step.project.analysis)?;
        let chosen = rules.list(&self.rules, &[])?;
        let rules = Arc::new(rules.enabling(chosen.iter().map(|rule| rule.id.clone())));
        let examples = chosen.iter().flat_map(|rule| {
            [(Kind::Bad, &rule.bad), (Kind::Good, &rule.good)].into_iter().flat_map(move |(kind, codes)| {
                codes.iter().zip(1..).map(move |(code, number)| (rule, kind, number, code))
            })
        });
        let trial = |(rule, kind, number, code): (&Listed, Kind, usize, &String)| {
            step.proceed()?;
            let (result, why) = run_example(&rules, rule, kind, code)?;
            Ok(Trial { rule: rule.id.clone(), kind, number, result, why, code: code.clone() })
        };
        let trials: Vec<_> = examples.collect_vec().into_par_iter().map(trial).collect::<Result<_>>()?;
        step.write(TRIALS, pretty(&trials))?;
        Ok(Outcome::Done)
    }
}

fn run_example(rules: &Arc<Rules>, rule: &Listed, kind: Kind, code: &str) -> Result<(Fate, String)> {
    let path = file_name(rule.language);
    let syntax = crate::language::Syntax::of_path(path).expect("each name has a known extension");
    let program =
        Standalone::new(rule.language, Texts([(path.into(), (syntax, code.into()))].into()), rules.clone())?;
    if !program.is_well_formed() {
        return Ok((Fate::Malformed, format!("it is not a whole {} file", rule.language)));
    }
    let judged = program.judge(&rule.id)?;
    let agreed = judged.iter().find(|it| it.verdict == Verdict::Agreed);
    let why = agreed.or(judged.first()).map_or("no sink of the rule matches".into(), explain);
    Ok(match (kind, agreed) {
        (Kind::Bad, None) => (Fate::Missed, why),
        (Kind::Good, Some(_)) => (Fate::Noisy, why),
        _ => (Fate::Passed, why),
    })
}

/// The first answer that speaks for the verdict.
fn explain(judged: &Judged) -> String {
    let is_agreed = judged.verdict == Verdict::Agreed;
    let mut answers = judged.answers.iter().map(|(_, answer)| answer);
    let answer = answers.find(|answer| (answer.weakness == Some(true)) == is_agreed);
    format!("line {}: {}", judged.alert.place.line, answer.map_or("the passes disagree", |it| &it.why))
}

fn file_name(language: Language) -> &'static str {
    match language {
        Language::Python => "example.py",
        // This grammar reads types and JSX too.
        Language::JavaScript => "example.tsx",
        Language::Java => "Example.java",
        Language::Php => "example.php",
        Language::Go => "example.go",
        Language::Ruby => "example.rb",
        Language::C => "example.c",
    }
}
