//! The typed files that the loop's actions exchange: one of each kind for each revision of a case.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::revisions::Role;
use crate::agreement::Verdicts;
use crate::engine::{Output, Step};
use crate::error::{Context, Result};
use crate::finding::{Alert, Alerts, Answers, Pass, RuleInfo};
use crate::import::Imported;

/// What one action writes for another. They hold thousands of alerts and are read in every pin change, so
/// they are binary; reports are for people.
pub trait Exchanged: Serialize + DeserializeOwned {
    const EXTENSION: &'static str;

    fn write(&self, step: &Step, role: Role) -> Result<()> {
        step.write(&name::<Self>(role), postcard::to_stdvec(self).expect("outputs are plain data"))
    }

    fn read(output: &Output, role: Role) -> Result<Self> {
        let name = name::<Self>(role);
        postcard::from_bytes(&output.read(&name)?).or_failed(|| format!("cannot read {}/{name}", output.dir))
    }
}

fn name<T: Exchanged>(role: Role) -> String {
    format!("{role}.{}", T::EXTENSION)
}

/// Written by `hunt`.
#[derive(Serialize, Deserialize)]
pub struct Hunted(pub Vec<Imported>);

impl Exchanged for Hunted {
    const EXTENSION: &'static str = "leads";
}

/// Written by `alerts`.
impl Exchanged for Alerts {
    const EXTENSION: &'static str = "alerts";
}

/// Written by `verify`.
#[derive(Serialize, Deserialize)]
pub struct Verified {
    pub pass: Pass,
    pub answers: Answers,
}

impl Exchanged for Verified {
    const EXTENSION: &'static str = "answers";
}

/// Written by `agree`.
impl Exchanged for Verdicts {
    const EXTENSION: &'static str = "verdicts";
}

/// Written by `agree` too: the alerts that a tie-break is asked about.
#[derive(Serialize, Deserialize)]
pub struct Disputed {
    pub alerts: Vec<Alert>,
    /// The rules that they name.
    pub rules: BTreeMap<String, RuleInfo>,
}

impl Exchanged for Disputed {
    const EXTENSION: &'static str = "disputed";
}
