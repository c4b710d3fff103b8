//! The `analysis` key of a graph.

use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::Severity;

/// Settings that `build` and `scan` share. Once loaded its paths are absolute, so they must not enter a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Analysis {
    /// Files and folders of rules, beside the built-in ones.
    #[schemars(with = "Vec<String>")]
    pub rules: Vec<Utf8PathBuf>,
    /// A file that overrides the statuses of rules.
    #[schemars(with = "Option<String>")]
    pub policy: Option<Utf8PathBuf>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// Further inputs to treat as untrusted.
    pub sources: Vec<ExtraSource>,
    /// The least severity of a finding that fails the command.
    pub fail_on: Option<FailOn>,
    /// Findings that were looked at and accepted.
    pub dismiss: Vec<Dismissal>,
    /// Also analyse what is left out by default. Only `scan --include-all` sets it.
    #[serde(skip)]
    pub include_all: bool,
}

/// An input that is trusted unless the settings say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExtraSource {
    Argv,
    Env,
    Files,
    Programs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    None,
    Low,
    Medium,
    High,
    Critical,
}

impl FailOn {
    /// The least severity that fails.
    pub fn threshold(self) -> Option<Severity> {
        match self {
            Self::None => None,
            Self::Low => Some(Severity::Low),
            Self::Medium => Some(Severity::Medium),
            Self::High => Some(Severity::High),
            Self::Critical => Some(Severity::Critical),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dismissal {
    /// The finding's id.
    pub id: String,
    pub reason: String,
    /// The last day on which the dismissal holds.
    #[schemars(with = "Option<String>")]
    pub until: Option<Day>,
}

/// A positive time, written as `90s`, `1h 30m` or a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Time(pub Duration);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let spelt = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
        let duration = seconds.or_else(spelt).filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or_else(|| format!("expected a time such as `90s` or `1h 30m`, found `{text}`"))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        format!("{}s", time.0.as_secs_f64())
    }
}

/// A date written as `2028-01-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Day(pub Date);

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("`{text}` is not a date such as 2028-01-31"))
    }
}

impl From<Day> for String {
    fn from(day: Day) -> Self {
        day.0.to_string()
    }
}
