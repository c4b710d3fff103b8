//! The languages that have a front end, and the files that belong to each.

use serde::{Deserialize, Serialize};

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
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    Python,
    /// With TypeScript, whose files import each other and share libraries.
    #[serde(alias = "typescript")]
    JavaScript,
    Java,
    Php,
    Go,
    Ruby,
    C,
}

/// How one file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Java,
    Php,
    Go,
    Ruby,
    /// A template with Ruby in its tags.
    Erb,
    C,
}

impl Syntax {
    pub fn of_path(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "py" | "pyw" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "java" => Self::Java,
            "php" | "phtml" | "inc" => Self::Php,
            "go" => Self::Go,
            "rb" | "rake" | "ru" => Self::Ruby,
            "erb" => Self::Erb,
            "c" | "h" => Self::C,
            _ => return None,
        })
    }

    /// By the program that its `#!` line names.
    pub fn of_script(first_line: &str) -> Option<Self> {
        let mut words = first_line.strip_prefix("#!")?.split([' ', '/']);
        words.find_map(|word| match word.trim_end_matches(|c: char| !c.is_alphabetic()) {
            "python" => Some(Self::Python),
            "node" | "nodejs" => Some(Self::JavaScript),
            "ruby" => Some(Self::Ruby),
            "php" => Some(Self::Php),
            _ => None,
        })
    }

    pub fn language(self) -> Language {
        match self {
            Self::Python => Language::Python,
            Self::JavaScript | Self::TypeScript | Self::Tsx => Language::JavaScript,
            Self::Java => Language::Java,
            Self::Php => Language::Php,
            Self::Go => Language::Go,
            Self::Ruby | Self::Erb => Language::Ruby,
            Self::C => Language::C,
        }
    }
}

/// Whether a file tells how imports resolve, or what its project publishes.
pub fn is_manifest(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".gemspec")
        || name.ends_with(".properties")
        || matches!(
            name,
            "package.json"
                | "tsconfig.json"
                | "jsconfig.json"
                | "pyproject.toml"
                | "setup.cfg"
                | "setup.py"
                | "pom.xml"
                | "build.gradle"
                | "build.gradle.kts"
                | "composer.json"
                | "go.mod"
        )
}
