//! `rule_policy.json`: the statuses that override those which the rules declare.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::RuleStatus;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    version: u32,
    /// By rule id.
    pub statuses: BTreeMap<String, RuleStatus>,
}

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error(r#"{0}; a policy looks like {{"version": 1, "statuses": {{"RULE": "shadow"}}}}"#)]
    Malformed(#[from] serde_json::Error),
    #[error("the policy has version {0}, and this release reads version {VERSION}; upgrade ousast")]
    Version(u32),
}

impl Default for Policy {
    fn default() -> Self {
        Self { version: VERSION, statuses: BTreeMap::new() }
    }
}

impl Policy {
    pub fn parse(bytes: &[u8]) -> Result<Self, PolicyError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        match serde_json::from_str::<Header>(&text)?.version {
            VERSION => Ok(serde_json::from_str(&text)?),
            other => Err(PolicyError::Version(other)),
        }
    }

    /// The status in force for a rule that declares `declared`.
    pub fn status(&self, rule: &str, declared: RuleStatus) -> RuleStatus {
        self.statuses.get(rule).copied().unwrap_or(declared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_saved_on_windows_overrides_only_the_rules_it_names() {
        let policy =
            Policy::parse(b"\xEF\xBB\xBF{\"version\": 1,\r\n\"statuses\": {\"a\": \"shadow\"}}\r\n").unwrap();
        assert_eq!(policy.status("a", RuleStatus::Enabled), RuleStatus::Shadow);
        assert_eq!(policy.status("b", RuleStatus::Enabled), RuleStatus::Enabled);
    }

    #[test]
    fn a_later_version_is_refused_as_such_whatever_its_shape() {
        assert!(matches!(Policy::parse(br#"{"version": 2, "rules": []}"#), Err(PolicyError::Version(2))));
    }
}
