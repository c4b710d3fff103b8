//! What a name suggests of a function or setting that nothing describes.

use std::sync::LazyLock;

use serde::Deserialize;

pub static WORDS: LazyLock<Words> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../rules/words.yaml")).expect("the flow tests load it")
});

/// The file says what each list means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub cleaning: Parts,
    pub undoing: Parts,
    pub testing: Parts,
    pub switches: Parts,
}

#[derive(Deserialize)]
pub struct Parts(Vec<String>);

impl Parts {
    /// Whether a name in lower case has one of them.
    pub fn is_in(&self, name: &str) -> bool {
        self.0.iter().any(|part| name.contains(part))
    }
}
