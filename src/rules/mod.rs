//! The rules in force: the built-in files, the user's, and the policy that overrides their statuses.

mod book;
pub mod format;
pub mod listing;
mod meaning;
pub mod pattern;
pub mod slot;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use rayon::prelude::*;
use strum::IntoEnumIterator;

use self::format::{Families, Rule, RuleFile};
use crate::digest::Digest;
use crate::error::{Context, Error, Result, likely};
use crate::finding::{Family, RuleInfo, RuleStatus};
use crate::input;
use crate::language::Language;
use crate::policy::Policy;
use crate::settings::Analysis;

pub use self::book::{Applied, Book, Fact, Says, Topics};
pub use self::meaning::Meaning;
pub use self::words::WORDS;

/// The largest rule file, in bytes.
const MAX_SIZE: u64 = 4 << 20;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");

static FAMILIES: LazyLock<Families> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../rules/families.yaml")).expect("a test loads it")
});

/// By rule id, with the policy applied.
pub type RuleInfos = BTreeMap<String, RuleInfo>;

pub struct Rules {
    custom: Vec<Custom>,
    pub policy: Policy,
    /// Of the user's files and the policy. The built-in rules are part of the code's identity.
    pub identity: Digest,
    /// Each language's are compiled only if it is met.
    compiled: BTreeMap<Language, OnceLock<(Arc<Book>, RuleInfos)>>,
}

struct Custom {
    path: Utf8PathBuf,
    text: String,
    language: Language,
}

impl Rules {
    pub fn load(settings: &Analysis) -> Result<Self> {
        let mut custom = Vec::new();
        for path in settings.rules.iter().map(|root| files_below(root)).collect::<Result<Vec<_>>>()?.concat()
        {
            let text = read(&path)?;
            if !custom.iter().any(|known: &Custom| known.text == text) {
                custom.push(Custom { language: parse(path.as_str(), &text)?.language, path, text });
            }
        }
        let policy = match &settings.policy {
            Some(path) => {
                Policy::parse(read(path)?.as_bytes()).or_input(|| format!("cannot use the policy {path}"))?
            }
            None => Policy::default(),
        };
        let identity = Digest::of(&(custom.iter().map(|file| &file.text).collect::<Vec<_>>(), &policy));
        let compiled = Language::iter().map(|language| (language, OnceLock::new())).collect();
        let rules = Self { custom, policy, identity, compiled };
        rules.check_ids()?;
        Ok(rules)
    }

    /// The same rules, with these enabled.
    pub fn enabling(mut self, ids: impl Iterator<Item = String>) -> Self {
        self.policy.statuses.extend(ids.map(|id| (id, RuleStatus::Enabled)));
        self.compiled.values_mut().for_each(|compiled| _ = compiled.take());
        self
    }

    fn compiled(&self, language: Language) -> &(Arc<Book>, RuleInfos) {
        self.compiled[&language].get_or_init(|| {
            let files = self.files(language);
            let infos = files
                .iter()
                .flat_map(|(file, _)| &file.rules)
                .map(|rule| (rule.id.clone(), self.info(rule)))
                .collect();
            (Arc::new(Book::compile(files, &infos, self.identity)), infos)
        })
    }

    pub fn book(&self, language: Language) -> &Arc<Book> {
        &self.compiled(language).0
    }

    pub fn infos_of(&self, language: Language) -> &RuleInfos {
        &self.compiled(language).1
    }

    /// Every rule of every language.
    pub fn infos(&self) -> RuleInfos {
        let languages: Vec<_> = Language::iter().collect();
        languages.par_iter().flat_map_iter(|language| self.infos_of(*language).clone()).collect()
    }

    /// A language's files, each with whether a user wrote it.
    pub fn files(&self, language: Language) -> Vec<(RuleFile, bool)> {
        let built_in = BUILT_IN.get_dir(language.to_string()).into_iter().flat_map(Dir::files).map(|file| {
            let parsed = parse(&file.path().to_string_lossy(), file.contents_utf8().unwrap_or_default());
            (parsed.unwrap_or_else(|error| panic!("a built-in rule file is malformed: {error}")), false)
        });
        let custom = self.custom.iter().filter(|file| file.language == language);
        built_in
            .chain(custom.filter_map(|file| Some((parse(file.path.as_str(), &file.text).ok()?, true))))
            .collect()
    }

    pub fn info(&self, rule: &Rule) -> RuleInfo {
        let defaults = family_info(rule.family);
        RuleInfo {
            family: rule.family,
            cwe: rule.cwe.unwrap_or(defaults.cwe),
            severity: rule.severity.unwrap_or(defaults.severity),
            status: self.policy.status(&rule.id, rule.status),
            message: rule.message.clone().unwrap_or(defaults.message),
            advice: rule.advice.clone().unwrap_or(defaults.advice),
        }
    }

    /// Refuses a user's rule whose id is taken, and a policy that names no rule.
    fn check_ids(&self) -> Result<()> {
        let languages: BTreeSet<_> = self.custom.iter().map(|file| file.language).collect();
        let rules =
            languages.into_iter().flat_map(|language| self.files(language)).flat_map(|(file, _)| file.rules);
        if let Some(id) = rules.map(|rule| rule.id).duplicates().next() {
            let error = Error::input(format!("two rules have the id `{id}`"))
                .help("give yours another id; a policy can disable a built-in rule");
            let place = self.custom.iter().rev().find_map(|file| Some((file, file.text.rfind(&id)?)));
            return Err(match place {
                Some((file, start)) => error.at(file.path.as_str(), &file.text, start..start + id.len()),
                None => error,
            });
        }
        for id in self.policy.statuses.keys() {
            // A built-in id starts with its language, so the others need not be loaded.
            let likeliest = Language::iter().filter(|language| id.starts_with(&format!("{language}.")));
            if !likeliest.chain(Language::iter()).any(|language| self.infos_of(language).contains_key(id)) {
                let known = self.infos();
                let help = likely(id, known.keys().map(String::as_str))
                    .map(|other| format!("did you mean `{other}`?"));
                return Err(Error::input(format!("the policy names `{id}`, which is not a rule"))
                    .help(help.unwrap_or("`ousast rules list` shows the rules".into())));
            }
        }
        Ok(())
    }
}

/// What is said of a family's rules unless they say otherwise.
pub fn family_info(family: Family) -> RuleInfo {
    let defaults = &FAMILIES[&family];
    let (message, advice) = (defaults.message.clone(), defaults.advice.clone());
    RuleInfo {
        family,
        cwe: family.cwes()[0],
        severity: defaults.severity,
        status: Default::default(),
        message,
        advice,
    }
}

/// The rule files that a path of `analysis.rules` stands for, in the order in which they are loaded.
pub fn files_below(root: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .hidden(true)
        .sort_by_file_name(Ord::cmp)
        .build()
    {
        let entry = entry.or_input(|| "cannot read the rules")?;
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        let path = Utf8PathBuf::try_from(entry.into_path()).or_input(|| "cannot read the rules")?;
        if is_file
            && (path == root
                || matches!(path.extension().map(str::to_lowercase).as_deref(), Some("yaml" | "yml")))
        {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(
            Error::input(format!("there is no rule file in {root}")).help("rule files end in .yaml or .yml")
        );
    }
    Ok(files)
}

fn read(path: &Utf8Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&input::read(path, MAX_SIZE, "split it")?).0.into_owned())
}

fn parse(path: &str, text: &str) -> Result<RuleFile> {
    input::yaml(text).map_err(|cause| {
        let error = Error::input(&cause).context(format!("cannot use the rules in {path}"));
        match cause.location() {
            Some(place) => error.at(path, text, place.index()..place.index()),
            None => error,
        }
    })
}
