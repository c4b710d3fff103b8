//! `uses: report` writes the findings of one case, or of all.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::Exchanged;
use super::revisions::{self, Role};
use crate::agreement::Verdicts;
use crate::case::Case;
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Output, Step};
use crate::error::{Error, Result};
use crate::finding::Alerts;
use crate::report::{self, Format, Options, Show, Subject};
use crate::scope::{Revision, normalise};
use crate::settings::Dismissal;
use crate::source::is_url;
use crate::text::counted;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    /// What to write besides JSON.
    formats: Vec<Format>,
    /// Kinds of finding to show, and not only count.
    show: Vec<Show>,
    /// Whether suppression comments and dismissals apply.
    suppress: bool,
    /// Whether a case with no source to scan is no error.
    allow_empty: bool,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            formats: vec![Format::Text, Format::Sarif, Format::Html],
            show: Vec::new(),
            suppress: true,
            allow_empty: false,
        }
    }
}

/// All that one case's report is made from, but for its verdicts.
pub struct Observed {
    case: Case,
    options: Options,
    pin: Arc<Revision>,
    since: Option<Arc<Revision>>,
}

impl Action for Report {
    const NAME: &'static str = "report";
    const CODE: Code = Code::ALL;
    /// The facts name every file that may be quoted, so a pin that changes none of those changes no report.
    const READS: &'static [&'static str] = &["facts"];
    const TAKES_PARTIAL: bool = true;
    const NEEDS: &'static [&'static [&'static str]] = &[&["agree", "alerts"]];
    type Observed = Vec<Observed>;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Vec<Observed>> {
        let cases = step.case.map_or(&step.project.cases[..], std::slice::from_ref);
        let observe = |case: &Case| {
            let options = self.options(step, case);
            key.add("what is reported changed", &(&case.id, &case.since, &options));
            let pin = revisions::open(step, case, Role::Pin)?;
            let since = case.since.as_ref().map(|_| revisions::open(step, case, Role::Since));
            Ok(Observed { case: case.clone(), options, pin, since: since.transpose()? })
        };
        cases.iter().map(observe).collect()
    }

    fn run(&self, step: &Step, cases: Vec<Observed>) -> Result<Outcome> {
        let mut whole = report::Report::default();
        for observed in &cases {
            let own = observed.report(step, self.allow_empty)?;
            match step.case {
                Some(_) => whole = own,
                None => whole.absorb(&observed.case.id, own),
            }
        }
        self.formats()
            .par_iter()
            .try_for_each(|format| step.write(format.file_name(), whole.render(*format)))?;
        if self.formats.contains(&Format::Sarif) {
            report::sarif_cuts(&whole).iter().for_each(|cut| step.warn(cut));
        }
        Ok(Outcome::Done)
    }
}

impl Report {
    /// All that it writes.
    pub fn formats(&self) -> Vec<Format> {
        self.formats.iter().copied().chain([Format::Json]).unique_by(|format| format.file_name()).collect()
    }

    fn options(&self, step: &Step, case: &Case) -> Options {
        let dismissals = step.project.analysis.dismiss.iter().filter(|_| self.suppress).cloned();
        let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
        let (dismissals, expired) =
            dismissals.partition(|one: &Dismissal| one.until.is_none_or(|day| today <= day.0));
        Options {
            focus: normalise(case.path.as_deref().unwrap_or_default()),
            show: self.show.clone(),
            verified: step.needs_of("agree").next().is_some(),
            obey_comments: self.suppress && !is_url(&case.repo),
            dismissals,
            expired,
            sole_case: step.project.cases.len() == 1,
        }
    }
}

impl Observed {
    fn report(&self, step: &Step, allow_empty: bool) -> Result<report::Report> {
        let now = self.verdicts(step, Role::Pin)?;
        let then = self.since.as_ref().map(|_| self.verdicts(step, Role::Since)).transpose()?;
        let baseline = then
            .as_ref()
            .zip(self.since.as_deref())
            .map(|(verdicts, revision)| Subject { verdicts, revision });
        let now = Subject { verdicts: &now, revision: &self.pin };
        let report = report::Report::new(now, self.case.since.as_deref().zip(baseline), &self.options)?;
        let has_failures = !report.coverage.unfinished.is_empty();
        if report.coverage.files == 0 && !has_failures && !allow_empty {
            Err(self.nothing_to_scan(&report))
        } else {
            Ok(report)
        }
    }

    /// The last word among the needs: a tie-break's verdicts, or failing any, the bare alerts.
    fn verdicts(&self, step: &Step, role: Role) -> Result<Verdicts> {
        let of_case =
            |action| step.needs_of(action).filter(|need| need.item.as_ref() == Some(&self.case.id)).last();
        match (of_case("agree"), of_case("alerts")) {
            (None, Some(alerts)) => Ok(Verdicts::reach(Alerts::read(alerts, role)?, <_>::default())),
            (agree, _) => Verdicts::read(agree.map_or_else(|| step.need("agree"), Ok)?, role),
        }
    }

    fn nothing_to_scan(&self, report: &report::Report) -> Error {
        let name = if self.options.focus.is_empty() { &self.case.repo } else { &self.options.focus };
        let error = Error::input(format!(
            "there is no source to scan in `{}`",
            crate::source::without_credentials(name)
        ));
        let reasons = report.coverage.skipped.iter().map(|one| one.reason).sorted().dedup_with_count();
        match reasons.map(|(count, reason)| format!("{} ({reason})", counted(count, "file"))).join(", ") {
            none if none.is_empty() => error.help(
                "check the path; ousast reads Python, JavaScript, TypeScript, Java, PHP, Go, Ruby and C, \
                 except for untracked files that git ignores",
            ),
            skipped => error.help(format!(
                "skipped {skipped}; `scan --include-all` takes in tests, vendored and generated code"
            )),
        }
    }
}

pub fn read(output: &Output) -> Result<report::Report> {
    output.read_json(Format::Json.file_name())
}
