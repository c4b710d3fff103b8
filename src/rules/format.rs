//! The format of a rule file.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;
use std::sync::OnceLock;

use indexmap::IndexMap;
use regex::{Regex, RegexBuilder};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::meaning::Meaning;
use super::pattern::Pattern;
use super::slot::Slot;
use crate::finding::{Family, RuleStatus, Severity};
use crate::language::Language;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    pub language: Language,
    /// A canonical name, and the names that mean it too.
    #[serde(default)]
    pub aliases: Distinct<String, Vec<Api>>,
    #[serde(default)]
    pub meanings: Distinct<Meaning, Vec<Api>>,
    #[serde(default)]
    pub sources: Vec<Source>,
    #[serde(default)]
    pub sanitisers: Vec<Sanitiser>,
    #[serde(default)]
    pub guards: Vec<Guard>,
    #[serde(default)]
    pub rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    #[serde(default)]
    pub kind: SourceKind,
    /// With an operand, the call writes the input there.
    pub api: Vec<Api>,
    /// All, if there are none.
    #[serde(default)]
    pub families: Vec<Family>,
    #[serde(default)]
    pub except: Vec<Family>,
    /// A call is a source only if every one of these arguments matches.
    #[serde(default)]
    pub when: Conditions,
    /// A parameter is no source if its route has one of these, with its name in place of `NAME`.
    #[serde(default)]
    pub typed_by: Vec<String>,
    /// It is the request's path, and so no source in a function whose routes have no variable part.
    #[serde(default)]
    pub fixed_by_route: bool,
    /// Its sender can put a map where the program expects a string.
    #[serde(default)]
    pub structured: bool,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    #[default]
    #[strum(to_string = "the request")]
    Request,
    #[strum(to_string = "a message")]
    Message,
    #[strum(to_string = "the browser")]
    Browser,
    #[strum(to_string = "an archive")]
    Archive,
    #[strum(to_string = "stored data")]
    Stored,
    #[strum(to_string = "the library's caller")]
    Library,
    #[strum(to_string = "the command line")]
    Argv,
    #[strum(to_string = "the environment")]
    Env,
    #[strum(to_string = "a file")]
    Files,
    #[strum(to_string = "another program")]
    Programs,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sanitiser {
    /// All, if there are none.
    #[serde(default)]
    pub families: Vec<Family>,
    pub api: Vec<Api>,
    #[serde(default)]
    pub when: Conditions,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// All, if there are none.
    #[serde(default)]
    pub families: Vec<Family>,
    #[serde(default)]
    pub safe_if: Outcome,
    pub api: Vec<Api>,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Truthy,
    Falsy,
    /// It did not throw or exit.
    Returns,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub family: Family,
    /// These four default to the family's.
    pub cwe: Option<u32>,
    pub severity: Option<Severity>,
    pub message: Option<String>,
    pub advice: Option<String>,
    #[serde(default)]
    pub status: RuleStatus,
    pub sinks: Vec<Shorthand<Sink>>,
    /// Source files in which the rule must give an agreed finding.
    #[serde(default)]
    pub bad: Vec<String>,
    /// Source files in which it must give none.
    #[serde(default)]
    pub good: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sink {
    pub api: Vec<Api>,
    /// An operation that also goes by one of these names is no sink.
    #[serde(default)]
    pub except: Vec<Api>,
    /// Every one of these arguments must match.
    #[serde(default)]
    pub when: Conditions,
    /// None of these may.
    #[serde(default)]
    pub unless: Conditions,
    /// One of these operations must stand nearby.
    #[serde(default)]
    pub with: Vec<Shorthand<Sink>>,
    /// A function with such a name needs none of them.
    pub or_within: Option<Likeness>,
    /// It is no sink in a function with such a name.
    pub not_within: Option<Likeness>,
    /// None of these may stand nearby.
    #[serde(default)]
    pub without: Vec<Shorthand<Sink>>,
    #[serde(default)]
    pub nearby: Nearby,
    /// A library that passes its caller's value here is doing its job.
    #[serde(default)]
    pub trusts_callers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nearby {
    /// In the function, or one around it.
    #[default]
    Function,
    File,
    /// On every path that leads to it.
    Before,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FamilyDefaults {
    pub severity: Severity,
    pub message: String,
    pub advice: String,
}

pub type Families = BTreeMap<Family, FamilyDefaults>;

/// `pattern` or `pattern(slot, …)`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Api {
    pub text: String,
    pub pattern: Pattern,
    pub slots: Vec<Slot>,
}

impl TryFrom<String> for Api {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, slots) =
            text.trim().strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((&text, ""));
        let slots = slots
            .split(',')
            .filter(|slot| !slot.trim().is_empty())
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        Ok(Self { pattern: name.parse()?, slots, text })
    }
}

impl FromStr for Sink {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { api: vec![text.to_owned().try_into()?], ..Self::default() })
    }
}

/// Arguments, each with what its value must look like.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Distinct<String, String>")]
pub struct Conditions(pub Vec<(Slot, Likeness)>);

impl TryFrom<Distinct<String, String>> for Conditions {
    type Error = String;

    fn try_from(written: Distinct<String, String>) -> Result<Self, String> {
        let condition = |(slot, pattern): (String, String)| Ok((slot.parse()?, pattern.try_into()?));
        written.0.into_iter().map(condition).collect::<Result<_, _>>().map(Self)
    }
}

/// A regular expression for the whole of a constant or an API name, in any case. Few are ever used in one
/// scan, so each is compiled on demand.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Likeness {
    pattern: String,
    compiled: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for Likeness {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        regex_syntax::ast::parse::Parser::new().parse(&pattern).map_err(|error| error.to_string())?;
        Ok(Self { pattern, compiled: OnceLock::new() })
    }
}

impl Likeness {
    pub fn matches(&self, text: &str) -> bool {
        let compile =
            || RegexBuilder::new(&format!("^(?s:{})$", self.pattern)).case_insensitive(true).build().ok();
        self.compiled.get_or_init(compile).as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

/// A value that may be written as a string instead of a map.
#[derive(Debug)]
pub struct Shorthand<T>(pub T);

impl<'de, T: Deserialize<'de> + FromStr<Err = String>> Deserialize<'de> for Shorthand<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + FromStr<Err = String>> Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an API name, or a map with `api`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

/// A map in written order, which refuses a repeated key where YAML would let the last one win.
#[derive(Debug)]
pub struct Distinct<K, V>(pub IndexMap<K, V>);

impl<K, V> Default for Distinct<K, V> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<'de, K: Deserialize<'de> + std::hash::Hash + Eq + fmt::Debug, V: Deserialize<'de>> Deserialize<'de>
    for Distinct<K, V>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, K: Deserialize<'de> + std::hash::Hash + Eq + fmt::Debug, V: Deserialize<'de>> Visitor<'de>
    for Distinct<K, V>
{
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<K>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {key:?} is repeated")));
            }
            self.0.insert(key, map.next_value()?);
        }
        Ok(self)
    }
}
