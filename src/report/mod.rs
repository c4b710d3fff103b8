//! What users are shown of a revision's verdicts, as text, JSON, SARIF or HTML.
//!
//! A [`Report`] is `findings.json`. Every other format is drawn from it alone.

mod assemble;
mod baseline;
mod excerpt;
mod fold;
pub mod html;
pub mod layout;
mod sarif;
mod summary;
mod suppress;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::assemble::{Options, Subject};
pub use self::excerpt::Excerpt;
pub use self::sarif::cuts as sarif_cuts;
pub use self::summary::write_brief;
use crate::finding::{Family, Pass, Place, RuleInfo, RuleStatus, Severity, Skipped};
use crate::text::pretty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Json,
    Sarif,
    Html,
}

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Text => "findings.txt",
            Self::Json => "findings.json",
            Self::Sarif => "findings.sarif",
            Self::Html => "findings.html",
        }
    }
}

/// A kind of finding that is only counted unless it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    /// The passes disagree, or could not tell
    Disputed,
    /// The passes found it safe
    Rejected,
    /// Raised by a rule that is still on trial
    Shadow,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Sorted by place. Against a baseline, only the new ones.
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Changes>,
    pub hidden: Hidden,
    pub suppressed: Vec<Suppressed>,
    pub unused_suppressions: Vec<Unused>,
    pub coverage: Coverage,
    /// The rules that the findings name.
    pub rules: BTreeMap<String, RuleInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// In a report on several cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    pub rule: String,
    pub status: RuleStatus,
    pub family: Family,
    pub cwe: u32,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    pub function: String,
    /// The resolved name of the dangerous operation.
    pub api: String,
    pub code: Option<Excerpt>,
    #[serde(rename = "final")]
    pub outcome: Final,
    /// The passes would agree on it with no model, so it stands though it is disputed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_a_model_disputes: bool,
    /// How each pass counts; null for one that was not asked or could not tell.
    pub passes: BTreeMap<Pass, Option<bool>>,
    pub why: BTreeMap<Pass, String>,
    pub trace: Vec<Step>,
    /// The further operations that the same flow reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Step>,
    /// Against a baseline, the further untrusted inputs that make an old finding new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_sources: Vec<Step>,
}

impl Finding {
    /// Whether it is shown unasked, and counts towards a threshold.
    pub fn stands(&self) -> bool {
        self.status == RuleStatus::Enabled
            && (matches!(self.outcome, Final::Agreed | Final::Unverified) || self.only_a_model_disputes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Final {
    Agreed,
    Disputed,
    Rejected,
    /// The graph has no passes.
    Unverified,
}

/// One hop of a trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub place: Place,
    pub function: String,
    pub note: String,
    pub code: Option<Excerpt>,
}

/// What differs from the baseline, besides the new findings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub revision: String,
    pub unchanged: Vec<Finding>,
    /// At their places in the baseline.
    pub fixed: Vec<Finding>,
    pub newly_suppressed: Vec<Suppressed>,
    pub newly_skipped: Vec<Skipped>,
}

/// How many alerts of each kind are not shown.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Hidden {
    pub disputed: usize,
    pub rejected: usize,
    pub shadow: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suppressed {
    pub id: String,
    pub rule: String,
    pub path: String,
    pub line: u32,
    /// The comment, or the dismissal's reason.
    pub by: String,
}

/// A comment or a dismissal that hides nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unused {
    /// `path:line`, or `dismiss ID`.
    pub at: String,
    pub why: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// How many were analysed in the folder that is reported on.
    pub files: usize,
    /// How many were analysed outside it, for the calls that they make.
    pub files_elsewhere: usize,
    pub lines: usize,
    pub skipped: Vec<Skipped>,
    /// Files with syntax errors, analysed as far as they parse.
    pub partial: Vec<String>,
    /// The skipped files that leave the scan unfinished. Against a baseline, only the changed ones.
    pub unfinished: Vec<String>,
    /// How many alerts a limit kept some pass from judging.
    pub limited: usize,
    /// How many alerts a model was not asked about, because a budget ran out.
    pub unasked: usize,
}

impl Coverage {
    pub fn is_whole(&self) -> bool {
        self.unfinished.is_empty() && self.unasked == 0
    }
}

impl Report {
    /// How many findings are at or above a threshold.
    pub fn failing(&self, threshold: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.stands() && finding.severity >= threshold).count()
    }

    /// Text is coloured; `anstream` strips that where it is unwanted.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => out.write_all(pretty(self).as_bytes()),
            Format::Sarif => out.write_all(pretty(&sarif::log(self)).as_bytes()),
            Format::Html => html::write(self, out),
        }
    }

    /// As a file holds it.
    pub fn render(&self, format: Format) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(format, &mut bytes).expect("writing to memory succeeds");
        if format == Format::Text { anstream::adapter::strip_bytes(&bytes).into_vec() } else { bytes }
    }

    /// Adds one case's report to a report on several.
    pub fn absorb(&mut self, case: &str, other: Self) {
        let label = |text: String| format!("{case}:{text}");
        let finding = |one: Finding| Finding { id: label(one.id), case: Some(case.to_owned()), ..one };
        let suppressed = |one: Suppressed| Suppressed { id: label(one.id), path: label(one.path), ..one };
        let skipped = |one: Skipped| Skipped { path: label(one.path), ..one };

        self.findings.extend(other.findings.into_iter().map(finding));
        if let Some(changes) = other.since {
            let all = self
                .since
                .get_or_insert_with(|| Changes { revision: "each baseline".into(), ..<_>::default() });
            all.unchanged.extend(changes.unchanged.into_iter().map(finding));
            all.fixed.extend(changes.fixed.into_iter().map(finding));
            all.newly_suppressed.extend(changes.newly_suppressed.into_iter().map(suppressed));
            all.newly_skipped.extend(changes.newly_skipped.into_iter().map(skipped));
        }
        self.hidden.disputed += other.hidden.disputed;
        self.hidden.rejected += other.hidden.rejected;
        self.hidden.shadow += other.hidden.shadow;
        self.suppressed.extend(other.suppressed.into_iter().map(suppressed));
        let unused = other.unused_suppressions.into_iter();
        self.unused_suppressions.extend(unused.map(|one| Unused { at: label(one.at), ..one }));
        self.coverage.files += other.coverage.files;
        self.coverage.files_elsewhere += other.coverage.files_elsewhere;
        self.coverage.lines += other.coverage.lines;
        self.coverage.unasked += other.coverage.unasked;
        self.coverage.limited += other.coverage.limited;
        self.coverage.skipped.extend(other.coverage.skipped.into_iter().map(skipped));
        self.coverage.partial.extend(other.coverage.partial.into_iter().map(label));
        self.coverage.unfinished.extend(other.coverage.unfinished.into_iter().map(label));
        self.rules.extend(other.rules);
    }

    /// The findings that are there now: the new, then the unchanged.
    fn present(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.since.iter().flat_map(|changes| &changes.unchanged))
    }
}

/// What a pass is asked, in a word.
fn pass_name(pass: Pass) -> &'static str {
    match pass {
        Pass::A => "origin",
        Pass::B => "defence",
        Pass::C => "tie-break",
    }
}
