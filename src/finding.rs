//! The vocabulary that the targets of the loop exchange: alerts, answers and coverage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::spend::Spend;

/// A kind of weakness.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    Sql,
    Command,
    Code,
    Path,
    Xss,
    Ssrf,
    Redirect,
    Deserialization,
    Xxe,
    Ldap,
    Xpath,
    Prototype,
    Trust,
    Crypto,
    Random,
    Cookie,
    Tls,
    Memory,
    // What another scanner reports, and no rule here describes.
    Other,
}

impl Family {
    /// The CWE entries that describe this family, the most usual first.
    pub fn cwes(self) -> &'static [u32] {
        match self {
            Self::Sql => &[89, 564, 943],
            Self::Command => &[78, 77, 88],
            Self::Code => &[94, 95, 96, 98, 470, 917, 1336],
            Self::Path => &[22, 23, 24, 29, 35, 36, 73],
            Self::Xss => &[79, 80, 83],
            Self::Ssrf => &[918],
            Self::Redirect => &[601],
            Self::Deserialization => &[502],
            Self::Xxe => &[611, 776, 827],
            Self::Ldap => &[90],
            Self::Xpath => &[643],
            Self::Prototype => &[1321, 915],
            Self::Trust => &[501],
            Self::Crypto => &[327, 326, 328, 916],
            Self::Random => &[330, 338],
            Self::Cookie => &[614, 1004],
            Self::Tls => &[295, 297],
            Self::Memory => &[120, 119, 121, 134, 787],
            Self::Other => &[0],
        }
    }

    /// Whether it takes untrusted input to be a weakness, and not only an unsafe choice of arguments.
    pub fn needs_flow(self) -> bool {
        !matches!(self, Self::Crypto | Self::Random | Self::Cookie | Self::Tls)
    }

    pub fn of_cwe(cwe: u32) -> Option<Self> {
        <Self as strum::IntoEnumIterator>::iter().find(|family| family.cwes().contains(&cwe))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// Whether a rule's alerts are reported, only remembered, or not raised.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleStatus {
    #[default]
    Enabled,
    Shadow,
    Disabled,
}

/// What a report says about a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleInfo {
    pub family: Family,
    pub cwe: u32,
    pub severity: Severity,
    pub status: RuleStatus,
    pub message: String,
    pub advice: String,
}

/// A stretch of a file. Lines and columns start at one; columns count UTF-16 units, as SARIF does.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// One step of the evidence for an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hop {
    pub place: Place,
    pub function: String,
    pub note: String,
}

/// A match of a rule: a candidate for verification.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    /// Unique among a revision's alerts. It survives moved lines, reformatting and a renamed file.
    pub id: String,
    pub rule: String,
    pub place: Place,
    /// Qualified by class, as in `Orders.search`; `<module>` at the top of a file.
    pub function: String,
    /// The resolved name of the dangerous operation.
    pub api: String,
    /// Where the passes start. Only they read it.
    pub anchor: String,
}

/// Where an undefended or untrusted value comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    /// Like an alert's id, it ignores position; copies within one function share it.
    pub id: String,
    pub place: Place,
}

/// What one pass says of one alert.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// True for a weakness; absent when the pass could not tell.
    pub weakness: Option<bool>,
    pub basis: Basis,
    /// One sentence for the user.
    pub why: String,
    /// The path from origin to sink for a yes, the defence for a no.
    pub trace: Vec<Hop>,
    /// The untrusted inputs that this pass found to reach the sink. Sorted.
    pub origins: Vec<Origin>,
    /// Names the place where the traced input is taken up, past any function that only fetches it.
    pub entry: Option<Digest>,
    /// Present if the pass is a model's.
    pub opinion: Option<Box<Opinion>>,
}

/// What goes with a model's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opinion {
    pub model: String,
    /// This alert's share of what its conversation cost when it was held.
    pub spend: Spend,
    /// How many replies that conversation took.
    pub turns: u32,
    /// The evidence, if the passes agree on a weakness with no model. No model can hide that.
    pub proven: Option<Answer>,
}

impl Answer {
    /// Those of the solver's own evidence.
    pub fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let Self { trace, origins, weakness: _, basis: _, why: _, entry: _, opinion: _ } = self;
        trace.iter_mut().map(|hop| &mut hop.place).chain(origins.iter_mut().map(|origin| &mut origin.place))
    }
}

/// What an answer rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The value is constant or typed: a safe use, which says nothing about the rule.
    Constant,
    /// A sanitiser or a check stands on every path.
    Defended,
    /// No untrusted input reaches the sink.
    NoOrigin,
    /// A value reaches the sink.
    Flow,
    /// What a library's caller gives it reaches the sink.
    Caller,
    /// The operation's own arguments decide, with no flow.
    Arguments,
    /// A limit cut the analysis short.
    Limit,
    /// The candidate is of a kind, or at a place, that the passes cannot judge.
    Unsupported,
    /// A model's judgement.
    Model,
    /// A budget ran out before the model was asked.
    Unasked,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Pass {
    /// Origin: does untrusted input reach the sink?
    A,
    /// Defence: is the value undefended, whatever its origin?
    B,
    /// Tie-break: is one path both untrusted and undefended?
    C,
}

/// What the passes come to, together.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Agreed,
    Disputed,
    Rejected,
}

/// A comment of the analysed code that may be a suppression.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// The comment, without its delimiters.
    pub text: String,
    pub line: u32,
    /// No code precedes it on its line.
    pub alone: bool,
}

/// What became of every file in scope.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// How many were analysed.
    pub files: usize,
    pub lines: usize,
    pub skipped: Vec<Skipped>,
    /// Files with syntax errors, analysed as far as they parse.
    pub partial: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: SkipReason,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SkipReason {
    Test,
    Vendored,
    Generated,
    Minified,
    Oversized,
    Excluded,
    NoFrontEnd,
    Link,
    /// The bytes could not be had, or are not text. The scan is unfinished.
    Unreadable,
    /// Nested beyond the limit. The scan is unfinished.
    TooDeep,
}

/// One revision's alerts, with what the targets downstream need to report them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alerts {
    /// Sorted by place, then rule.
    pub alerts: Vec<Alert>,
    /// The rules that they name.
    pub rules: BTreeMap<String, RuleInfo>,
    pub coverage: Coverage,
    /// By path.
    pub remarks: BTreeMap<String, Vec<Remark>>,
}

/// One pass's answers, by alert id.
pub type Answers = BTreeMap<String, Answer>;
