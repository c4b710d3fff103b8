//! A key, as the labelled parts that both name a result and explain why it went stale.

use serde::Serialize;

use crate::digest::Digest;

#[derive(Default)]
pub struct Key {
    pub(super) parts: Vec<(String, Digest)>,
}

impl Key {
    /// Adds a value, which must hold no time and no absolute path.
    ///
    /// `change` is what the user is told when the value differs from the last run's: "pin moved".
    pub fn add(&mut self, change: &str, value: &(impl Serialize + ?Sized)) {
        self.parts.push((change.to_owned(), Digest::of(value)));
    }

    /// A node's definition, with these parts added to the graph's.
    pub(super) fn extend(&self, definition: [u8; 32]) -> [u8; 32] {
        if self.parts.is_empty() { definition } else { Digest::of(&(definition, &self.parts)).0 }
    }
}
