//! Makes a report from verdicts: what is shown, what is suppressed, and what is only counted.

use std::collections::BTreeSet;

use camino::Utf8Path;
use itertools::Itertools;

use super::baseline;
use super::excerpt::Sources;
use super::fold::fold;
use super::suppress::Suppressions;
use super::{Changes, Coverage, Final, Finding, Hidden, Report, Show, Step, Suppressed, Unused};
use crate::agreement::{Judged, Verdicts};
use crate::finding::{Basis, Hop, Pass, Place, RuleStatus, SkipReason, Skipped, Verdict};
use crate::scope::{Revision, is_within};
use crate::settings::Dismissal;
use crate::source;

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Options {
    /// The normalised file or folder to report on; empty for all.
    pub focus: String,
    pub show: Vec<Show>,
    /// Whether the graph has passes. Without them every alert is a finding.
    pub verified: bool,
    pub obey_comments: bool,
    /// Those in force today.
    pub dismissals: Vec<Dismissal>,
    pub expired: Vec<Dismissal>,
    /// Whether a dismissal that names nothing here is unused, and not some other case's.
    pub sole_case: bool,
}

/// One revision and its verdicts.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub verdicts: &'a Verdicts,
    pub revision: &'a Revision,
}

impl Report {
    /// `baseline` is an earlier revision, with the name that the user knows it by.
    pub fn new(
        now: Subject,
        baseline: Option<(&str, Subject)>,
        options: &Options,
    ) -> Result<Self, source::Error> {
        let sorted = Sorted::new(now.verdicts, options);
        let mut report = Self {
            hidden: sorted.hidden,
            suppressed: sorted.suppressed.iter().map(|(judged, by)| suppressed(judged, by)).collect(),
            unused_suppressions: sorted.unused.clone(),
            coverage: coverage(now, options)?,
            ..Self::default()
        };
        match baseline {
            Some((name, then)) => report.compare(name, (now, &sorted), then, options)?,
            None => report.findings = now.findings(&sorted.shown, options)?,
        }
        let named: BTreeSet<&String> = report.present().map(|finding| &finding.rule).collect();
        let rules = named.into_iter().map(|rule| (rule.clone(), now.verdicts.rules[rule].clone())).collect();
        Ok(Self { rules, ..report })
    }

    /// Keeps the new findings, and records what else has changed.
    fn compare(
        &mut self,
        name: &str,
        (now, after): (Subject, &Sorted),
        then: Subject,
        options: &Options,
    ) -> Result<(), source::Error> {
        let before = Sorted::new(then.verdicts, options);
        let mut changes = Changes { revision: name.to_owned(), ..Changes::default() };

        let baseline::Comparison { new, unchanged, further_sources } =
            baseline::compare(&before.anywhere, &after.shown);
        changes.unchanged = now.findings(&unchanged, options)?;
        self.findings = now.findings(&new, options)?;
        let sources = Sources::read(now.revision, further_sources.values().flatten().copied())?;
        for finding in &mut self.findings {
            let places = further_sources.get(finding.id.as_str()).into_iter().flatten();
            finding.new_sources =
                places.map(|place| step(place, "", "a new untrusted input", &sources)).collect();
        }

        let (skipped_now, skipped_then) = (skipped_paths(now), skipped_paths(then));
        let was_suppressed: BTreeSet<&str> =
            before.suppressed.iter().map(|(judged, _)| &*judged.alert.id).collect();
        changes.newly_suppressed = self.suppressed.clone();
        changes.newly_suppressed.retain(|one| !was_suppressed.contains(one.id.as_str()));
        changes.newly_skipped = self.coverage.skipped.clone();
        changes.newly_skipped.retain(|one| !skipped_then.contains(one.path.as_str()));

        // What is skipped now, where it was or under a like name, has not been seen to be fixed.
        let files = now.revision.files()?;
        let names = changes.newly_skipped.iter().filter_map(|one| Utf8Path::new(&one.path).file_name());
        let names = names.unique().join("/");
        let is_out_of_sight = |path: &str| {
            let stem = Utf8Path::new(path).file_stem().unwrap_or(path);
            skipped_now.contains(path) || (files.file(path).is_none() && names.contains(stem))
        };
        let gone = baseline::gone(&before.shown, &after.raised);
        changes.fixed = then
            .findings(&gone.filter(|one| !is_out_of_sight(&one.alert.place.path)).collect_vec(), options)?;
        changes.fixed.retain(Finding::stands);

        self.coverage.unasked +=
            then.verdicts.judged.iter().filter(|judged| judged.answers.is_partial()).count();
        if !self.coverage.unfinished.is_empty() {
            let old_files = then.revision.files()?;
            self.coverage
                .unfinished
                .retain(|path| files.file(path).is_none_or(|file| Some(file) != old_files.file(path)));
        }
        self.since = Some(changes);
        Ok(())
    }
}

impl Subject<'_> {
    fn findings(self, shown: &[&Judged], options: &Options) -> Result<Vec<Finding>, source::Error> {
        let hops = shown.iter().flat_map(|judged| trace(judged)).map(|hop| &hop.place);
        let sources =
            Sources::read(self.revision, hops.chain(shown.iter().map(|judged| &judged.alert.place)))?;
        let finding = |group: &Vec<&Judged>| {
            let judged = group[0];
            let further = group.iter().map(|other| &other.alert).dedup_by(|a, b| a.place == b.place).skip(1);
            let Judged { alert, answers, .. } = judged;
            let rule = &self.verdicts.rules[&alert.rule];
            let why = answers.iter().map(|(pass, answer)| match pass {
                Pass::B if answers.are_about_other_flows() => {
                    (pass, "What is undefended here does not come from the untrusted input.".to_owned())
                }
                _ => (pass, answer.why.clone()),
            });
            Finding {
                id: alert.id.clone(),
                case: None,
                rule: alert.rule.clone(),
                status: rule.status,
                family: rule.family,
                cwe: rule.cwe,
                severity: rule.severity,
                message: rule.message.clone(),
                place: alert.place.clone(),
                function: alert.function.clone(),
                api: alert.api.clone(),
                code: sources.excerpt(&alert.place),
                outcome: outcome(judged, options),
                only_a_model_disputes: judged.stands() && judged.verdict != Verdict::Agreed,
                passes: [Pass::A, Pass::B, Pass::C].map(|pass| (pass, answers.vote(pass))).into(),
                why: why.collect(),
                trace: trace(judged)
                    .iter()
                    .map(|hop| step(&hop.place, &hop.function, &hop.note, &sources))
                    .collect(),
                also: further
                    .map(|other| step(&other.place, &other.function, &other.api, &sources))
                    .collect(),
                new_sources: Vec::new(),
            }
        };
        Ok(fold(shown, self.verdicts).iter().map(finding).collect())
    }
}

/// A revision's alerts, by what becomes of them.
#[derive(Default)]
struct Sorted<'a> {
    /// Of a kind that is shown, in any folder, suppressed or not.
    raised: Vec<&'a Judged>,
    /// Those of them that are not suppressed.
    anywhere: Vec<&'a Judged>,
    /// Those of these that lie in the folder that is reported on, like all below.
    shown: Vec<&'a Judged>,
    suppressed: Vec<(&'a Judged, String)>,
    hidden: Hidden,
    unused: Vec<Unused>,
}

impl<'a> Sorted<'a> {
    fn new(verdicts: &'a Verdicts, options: &'a Options) -> Self {
        let mut sorted = Self::default();
        let mut suppressions = Suppressions::new(&verdicts.remarks, options);
        let in_focus = |judged: &Judged| is_within(&judged.alert.place.path, &options.focus);
        let mut uncommented = Vec::new();
        for judged in &verdicts.judged {
            let rule = &verdicts.rules[&judged.alert.rule];
            let shadow = (rule.status != RuleStatus::Enabled).then_some(Show::Shadow);
            let doubt = match outcome(judged, options) {
                Final::Agreed | Final::Unverified => None,
                Final::Disputed if judged.stands() => None,
                Final::Disputed => Some(Show::Disputed),
                Final::Rejected => Some(Show::Rejected),
            };
            if let Some(kind) =
                [shadow, doubt].into_iter().flatten().find(|kind| !options.show.contains(kind))
            {
                *match kind {
                    Show::Disputed => &mut sorted.hidden.disputed,
                    Show::Rejected => &mut sorted.hidden.rejected,
                    Show::Shadow => &mut sorted.hidden.shadow,
                } += usize::from(in_focus(judged));
                continue;
            }
            sorted.raised.push(judged);
            match suppressions.comment(&judged.alert, rule.family) {
                Some(by) => sorted.suppressed.push((judged, by)),
                None => uncommented.push(judged),
            }
        }
        // A finding's id is its first alert's, and dismisses them all.
        for group in fold(&uncommented, verdicts) {
            let whole = suppressions.dismissal(&group[0].alert);
            for judged in group {
                match suppressions.dismissal(&judged.alert).or_else(|| whole.clone()) {
                    Some(by) => sorted.suppressed.push((judged, by)),
                    None => sorted.anywhere.push(judged),
                }
            }
        }
        sorted.anywhere.sort_by_key(|judged| &judged.alert.place);
        sorted.shown = sorted.anywhere.iter().copied().filter(|judged| in_focus(judged)).collect();
        sorted.suppressed.retain(|(judged, _)| in_focus(judged));
        Self { unused: suppressions.unused(), ..sorted }
    }
}

fn outcome(judged: &Judged, options: &Options) -> Final {
    match judged.verdict {
        _ if !options.verified => Final::Unverified,
        Verdict::Agreed => Final::Agreed,
        Verdict::Disputed => Final::Disputed,
        Verdict::Rejected => Final::Rejected,
    }
}

/// The path to the sink or, where there is none, the defence.
fn trace(judged: &Judged) -> &[Hop] {
    let answers = &judged.answers;
    answers.evidence().or(answers.b.as_ref()).map_or(&[], |answer| &answer.trace)
}

fn step(place: &Place, function: &str, note: &str, sources: &Sources) -> Step {
    Step {
        place: place.clone(),
        function: function.to_owned(),
        note: note.to_owned(),
        code: sources.excerpt(place),
    }
}

fn suppressed(judged: &Judged, by: &str) -> Suppressed {
    let alert = judged.alert.clone();
    Suppressed {
        id: alert.id,
        rule: alert.rule,
        path: alert.place.path,
        line: alert.place.line,
        by: by.to_owned(),
    }
}

fn skipped_paths(subject: Subject<'_>) -> BTreeSet<&str> {
    subject.verdicts.coverage.skipped.iter().map(|skipped| skipped.path.as_str()).collect()
}

fn coverage(subject: Subject, options: &Options) -> Result<Coverage, source::Error> {
    let whole = &subject.verdicts.coverage;
    let in_focus = |path: &str| is_within(path, &options.focus);
    let mut files = whole.files;
    if !options.focus.is_empty() {
        let (selection, skipped) = (subject.revision.files()?, skipped_paths(subject));
        let named_script = selection.scripts.iter().filter(|script| script.path == options.focus);
        let inside = selection.sources.iter().filter(|file| in_focus(&file.path)).chain(named_script);
        files = inside.filter(|file| !skipped.contains(file.path.as_str())).count().min(whole.files);
    }
    let skipped: Vec<Skipped> = whole.skipped.iter().filter(|one| in_focus(&one.path)).cloned().collect();
    let failed =
        skipped.iter().filter(|one| matches!(one.reason, SkipReason::Unreadable | SkipReason::TooDeep));
    let is_limited = |judged: &&Judged| {
        in_focus(&judged.alert.place.path)
            && judged.answers.iter().any(|(_, answer)| answer.basis == Basis::Limit)
    };
    Ok(Coverage {
        files,
        files_elsewhere: whole.files - files,
        lines: whole.lines,
        unfinished: failed.map(|one| one.path.clone()).collect(),
        skipped,
        partial: whole.partial.iter().filter(|path| in_focus(path)).cloned().collect(),
        unasked: subject.verdicts.judged.iter().filter(|judged| judged.answers.is_partial()).count(),
        limited: subject.verdicts.judged.iter().filter(is_limited).count(),
    })
}
