//! The rules in force, as people choose and read them.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::format::{Api, RuleFile};
use super::{Custom, Rules, parse};
use crate::error::{Error, Result, likely};
use crate::finding::RuleInfo;
use crate::language::Language;

#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub language: Language,
    #[serde(flatten)]
    pub info: RuleInfo,
    pub built_in: bool,
    pub sinks: Vec<String>,
    pub bad: Vec<String>,
    pub good: Vec<String>,
}

/// A name that one of the user's sanitisers or guards gives.
pub struct DefenceName<'r> {
    pub language: Language,
    pub api: Api,
    file: &'r Custom,
}

impl DefenceName<'_> {
    /// Makes `error` point at the name.
    pub fn locate(&self, error: Error) -> Error {
        let start = self.file.text.find(&self.api.text).unwrap_or_default();
        error.at(self.file.path.as_str(), &self.file.text, start..start + self.api.text.len())
    }
}

impl Rules {
    pub fn custom_defences(&self) -> Result<Vec<DefenceName<'_>>> {
        let mut names = Vec::new();
        for file in &self.custom {
            let RuleFile { language, sanitisers, guards, .. } = parse(file.path.as_str(), &file.text)?;
            let apis = sanitisers.into_iter().map(|it| it.api).chain(guards.into_iter().map(|it| it.api));
            names.extend(apis.flatten().map(|api| DefenceName { language, api, file }));
        }
        Ok(names)
    }

    /// The rules of `languages` whose ids are or start with one of `ids`, sorted. An empty list admits all.
    pub fn list(&self, ids: &[String], languages: &[Language]) -> Result<Vec<Listed>> {
        let wanted = Language::iter().filter(|it| languages.is_empty() || languages.contains(it));
        let mut rules: Vec<_> =
            wanted.collect_vec().into_par_iter().flat_map_iter(|it| self.listed(it)).collect();
        let is_named = |rule: &Listed, id: &str| {
            rule.id.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(id) = ids.iter().find(|id| !rules.iter().any(|rule| is_named(rule, id))) {
            let help = likely(id, rules.iter().map(|rule| rule.id.as_str()))
                .map_or("`ousast rules list` shows the rules".into(), |other| {
                    format!("did you mean `{other}`?")
                });
            return Err(Error::input(format!("there is no rule `{id}`")).help(help));
        }
        rules.retain(|rule| ids.is_empty() || ids.iter().any(|id| is_named(rule, id)));
        rules.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(rules)
    }

    fn listed(&self, language: Language) -> impl Iterator<Item = Listed> {
        self.files(language).into_iter().flat_map(move |(file, is_custom)| {
            file.rules.into_iter().map(move |rule| Listed {
                info: self.info(&rule),
                language,
                built_in: !is_custom,
                sinks: rule
                    .sinks
                    .into_iter()
                    .flat_map(|sink| sink.0.api)
                    .map(|api| api.text)
                    .unique()
                    .collect(),
                id: rule.id,
                bad: rule.bad,
                good: rule.good,
            })
        })
    }
}
