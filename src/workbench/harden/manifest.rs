//! What a run keeps: its identity, the draft, the tasks, the open questions and the decisions.

use std::collections::BTreeMap;
use std::ops::Range;

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// Every later release must still read this one.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub run: Identity,
    /// Grows by one with each write.
    pub revision: u64,
    /// The files that the draft came from.
    pub sources: Vec<Source>,
    pub specification: String,
    /// Empty without a plan.
    pub tasks: Vec<Task>,
    /// For each task's key, the keys that it waits for.
    pub dependencies: BTreeMap<String, Vec<String>>,
    /// The first is the one that is being asked.
    pub questions: Vec<Question>,
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub id: String,
    pub repository: Utf8PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub path: Utf8PathBuf,
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub key: String,
    pub title: String,
    /// It may be null, but not left out.
    #[serde(deserialize_with = "Option::deserialize")]
    pub issue: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// The same discrepancy has the same id, wherever the draft has it.
    pub id: String,
    pub kind: Kind,
    pub field: Field,
    /// The key of the task that the field belongs to.
    pub task: Option<String>,
    /// The bytes of the field that a correction replaces, and what they say.
    pub span: Range<usize>,
    pub excerpt: String,
    /// Facts alone.
    pub observed: String,
    pub might_mean: String,
    pub recommendation: Option<Recommendation>,
    pub clarifications: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    UnknownFile,
    UnknownSymbol,
    UnknownRoute,
    UnknownTable,
    RemovalFirst,
    DataModels,
    UnknownDependency,
    CircularDependency,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Specification,
    Title,
    Dependencies,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recommendation {
    pub advice: String,
    /// What would take the excerpt's place.
    pub replacement: Option<String>,
    /// Always false: only the user can say that it is right.
    pub verified: bool,
}

/// A discrepancy that the user chose to keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub question: String,
    pub observed: String,
    pub reason: Option<String>,
}

impl Manifest {
    /// The text of a field, which for dependencies is their keys between commas.
    pub fn field(&self, field: Field, task: Option<&str>) -> Option<String> {
        match field {
            Field::Specification => Some(self.specification.clone()),
            Field::Title => self.tasks.iter().find(|it| Some(&*it.key) == task).map(|it| it.title.clone()),
            Field::Dependencies => self.dependencies.get(task?).map(|keys| keys.join(", ")),
        }
    }

    /// What is wrong with it, beyond what its form rules out.
    pub fn flaw(&self) -> Option<String> {
        let keys = || self.tasks.iter().map(|task| &task.key);
        let is_adrift = |question: &&Question| {
            let text = self.field(question.field, question.task.as_deref());
            text.as_ref().and_then(|text| text.get(question.span.clone())) != Some(&question.excerpt)
        };
        if self.revision == 0 || self.run.id.is_empty() || self.specification.trim().is_empty() {
            Some("it has no revision, no id or no specification".into())
        } else if let Some(key) = keys().find(|key| key.is_empty() || key.contains([' ', ','])) {
            Some(format!("the task key `{key}` is not one word"))
        } else if let Some(key) = keys().duplicates().next() {
            Some(format!("two tasks have the key `{key}`"))
        } else if !keys().sorted().eq(self.dependencies.keys()) {
            Some("its tasks and its dependencies have different keys".into())
        } else {
            self.questions
                .iter()
                .find(is_adrift)
                .map(|it| format!("question {} does not fit the draft", it.id))
        }
    }
}

impl Question {
    /// `subject` tells it from others of its kind. It is about the specification until it is placed elsewhere.
    pub fn new(kind: Kind, subject: &str, span: Range<usize>, observed: String, might_mean: &str) -> Self {
        Self {
            id: format!("{:.12}", Digest::of(&(kind.to_string(), subject))),
            kind,
            field: Field::Specification,
            task: None,
            span,
            excerpt: String::new(),
            observed,
            might_mean: might_mean.to_owned(),
            recommendation: None,
            clarifications: Vec::new(),
        }
    }

    pub fn advise(self, advice: impl Into<String>, replacement: Option<String>) -> Self {
        let recommendation = Recommendation { advice: advice.into(), replacement, verified: false };
        Self { recommendation: Some(recommendation), ..self }
    }

    /// Recommends another spelling, if there is one.
    pub fn suggest(self, spelling: Option<String>) -> Self {
        match spelling {
            Some(spelling) => self.advise(format!("Write `{spelling}`."), Some(spelling)),
            None => self,
        }
    }
}
