//! The scores of labelled cases as text or JSON: a line for each case, what stands at its sites, and the sums.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::agreement::Judged;
use crate::finding::{Place, RuleStatus};
use crate::improve::case::{Grade, Said, ScoredCase, ScoredSite, Standing, Statuses};
use crate::improve::measure::{Measure, Score};

/// Alerts listed at one site, unless traces were asked for.
const MOST_ALERTS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Brief,
    /// What stands at the sites of a case that was missed, or not told apart.
    Misses,
    Traces,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
enum Outcome {
    Failed,
    Unlabelled,
    Missed,
    Found,
    #[strum(serialize = "told apart")]
    ToldApart,
}

pub struct Scoreboard<'a> {
    pub cases: &'a [ScoredCase],
    /// The ids of those that could not be analysed.
    pub failed: &'a [String],
    pub pairs: bool,
    /// The results are another scanner's, which has no passes.
    pub foreign: bool,
}

impl Scoreboard<'_> {
    pub fn json(&self) -> Value {
        let case = |case: &ScoredCase| {
            let score = Score::of([case], &Statuses::new());
            json!({
                "id": case.id,
                "language": case.language,
                "split": case.split,
                "result": self.result(case),
                "found": score.found > 0,
                "told_apart": (score.pairs > 0).then_some(score.told_apart > 0),
                "findings": case.reported(&Statuses::new()).collect_vec(),
                "sites": case.sites,
            })
        };
        let mut board = json!(Measure::of(self.cases));
        board["cases"] = self.cases.iter().map(case).collect();
        board
    }

    pub fn write(&self, out: &mut dyn Write, detail: Detail) -> io::Result<()> {
        let width = self.cases.iter().map(|case| case.id.len()).max().unwrap_or_default();
        for case in self.cases {
            let (result, language) = (self.result(case), case.language.as_deref().unwrap_or_default());
            let families = case.sites.iter().filter_map(|site| site.family).unique().join(",");
            let Score { findings, findings_at_sites: at_sites, .. } = Score::of([case], &Statuses::new());
            writeln!(
                out,
                "{result:10}  {:width$}  {language:10}  {families:15}  {at_sites} of {findings} findings at sites",
                case.id
            )?;
            let is_short = result == Outcome::Missed || (result == Outcome::Found && case.has_fix);
            if result != Outcome::Failed
                && (detail == Detail::Traces || (detail == Detail::Misses && is_short))
            {
                case.sites.iter().try_for_each(|site| write_site(out, case, site, detail))?;
            }
        }

        let measure = Measure::of(self.cases);
        self.write_scores(out, "language", &measure.languages)?;
        self.write_scores(out, "family", &measure.families)?;
        if measure.splits.len() > 1 {
            self.write_scores(out, "split", &measure.splits)?;
        }
        if !self.foreign {
            writeln!(out, "\na     b     c     final       alerts  at sites")?;
            for it in &measure.answers {
                writeln!(
                    out,
                    "{:5} {:5} {:5} {:9} {:8} {:9}",
                    it.a, it.b, it.c, it.r#final, it.alerts, it.at_sites
                )?;
            }
        }
        writeln!(out, "\n{}", headline(&measure.total))?;
        if !self.failed.is_empty() {
            writeln!(out, "These failed, and count as missed: {}", self.failed.join(", "))?;
        }
        Ok(())
    }

    fn result(&self, case: &ScoredCase) -> Outcome {
        match case.grade(&Statuses::new()) {
            _ if self.failed.contains(&case.id) => Outcome::Failed,
            _ if case.sites.is_empty() => Outcome::Unlabelled,
            Grade::Missed => Outcome::Missed,
            Grade::Found => Outcome::Found,
            Grade::PartlyToldApart | Grade::ToldApart => Outcome::ToldApart,
        }
    }

    fn write_scores(
        &self,
        out: &mut dyn Write,
        by: &str,
        scores: &BTreeMap<impl Display, Score>,
    ) -> io::Result<()> {
        let pairs = |cell: &dyn Display| if self.pairs { format!("{cell:>12}") } else { String::new() };
        writeln!(
            out,
            "\n{by:16} cases  found  recall{}  findings  at sites  precision",
            pairs(&"told apart")
        )?;
        for (name, score) in scores {
            let Score { cases, found, findings, findings_at_sites: at_sites, .. } = score;
            let (recall, precision, apart) =
                (percent(score.recall), percent(score.precision), pairs(&score.told_apart));
            writeln!(
                out,
                "{name:16} {cases:5} {found:6} {recall:>7}{apart} {findings:9} {at_sites:9} {precision:>10}"
            )?;
        }
        Ok(())
    }
}

/// A score in one sentence.
pub fn headline(score: &Score) -> String {
    let Score { cases, found, pairs, told_apart, findings, findings_at_sites, .. } = score;
    let apart = if *pairs > 0 { format!(", told apart {told_apart} of {pairs}") } else { String::new() };
    let (recall, precision) = (percent(score.recall), percent(score.precision));
    format!(
        "Found {found} of {cases} (recall {recall}){apart}; \
         {findings_at_sites} of {findings} findings at sites (precision {precision})."
    )
}

fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".into(), |share| format!("{:.0}%", 100.0 * share))
}

fn write_site(out: &mut dyn Write, case: &ScoredCase, scored: &ScoredSite, detail: Detail) -> io::Result<()> {
    let ScoredSite { site, family, alerts, .. } = scored;
    let (own, others): (Vec<_>, Vec<_>) =
        alerts.iter().partition(|standing| Some(standing.family) == *family);
    let others = others.iter().map(|standing| standing.family).unique().join(", ");
    let state = match (scored.skipped, family) {
        (_, None) => format!(": no family covers CWE-{}", site.cwe),
        _ if !own.is_empty() => String::new(),
        (Some(reason), _) => format!(": file skipped ({reason})"),
        (None, Some(family)) if !others.is_empty() => format!(": no {family} alert, only {others}"),
        _ => ": no alert".into(),
    };
    let lines = site.line.iter().chain(&site.end_line).join("-");
    let errors = if scored.syntax_errors { " (the file has syntax errors)" } else { "" };
    let function = site.function.iter().map(|function| format!(" in {function}")).join("");
    writeln!(
        out,
        "    site {}{}{lines}{function}{state}{errors}",
        site.path,
        if lines.is_empty() { "" } else { ":" }
    )?;

    let shown = if detail == Detail::Traces { own.len() } else { MOST_ALERTS };
    for Standing { judged, after_fix, .. } in
        own.iter().sorted_by_key(|standing| standing.judged.verdict).take(shown)
    {
        write_alert(out, case, "", judged, detail)?;
        after_fix
            .iter()
            .take(1)
            .try_for_each(|judged| write_alert(out, case, "after the fix, ", judged, detail))?;
    }
    if own.len() > shown {
        writeln!(out, "      and {} more", own.len() - shown)?;
    }
    Ok(())
}

fn write_alert(
    out: &mut dyn Write,
    case: &ScoredCase,
    when: &str,
    judged: &Judged,
    detail: Detail,
) -> io::Result<()> {
    let at = |place: &Place| format!("{}:{}", place.path, place.line);
    let Judged { alert, answers, verdict } = judged;
    let shadow = if case.statuses.get(&alert.rule) == Some(&RuleStatus::Shadow) { " (shadow)" } else { "" };
    writeln!(
        out,
        "      {when}{verdict}: {} in {}, {}{shadow} {}",
        at(&alert.place),
        alert.function,
        alert.rule,
        alert.api
    )?;
    for (pass, answer) in answers.iter() {
        let said = Said::by(pass, judged);
        let other_flow = said == Said::No && answer.weakness == Some(true);
        writeln!(
            out,
            "        {pass} {said}{}: {}",
            if other_flow { " (another flow)" } else { "" },
            answer.why
        )?;
        for hop in answer.trace.iter().filter(|_| detail == Detail::Traces) {
            writeln!(out, "            {} in {}: {}", at(&hop.place), hop.function, hop.note)?;
        }
    }
    Ok(())
}
