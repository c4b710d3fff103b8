//! What the store asks of a back end: objects by key, each replaced whole or not at all.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::error::Result;

pub(super) trait Objects: Send + Sync {
    /// The object as it is, or as it was at a version that the back end gave.
    fn get(&self, key: &str, version: Option<&str>) -> Result<Option<Object>>;

    fn exists(&self, key: &str) -> Result<bool>;

    /// The sizes of the objects below a folder, by key.
    fn list(&self, folder: &str) -> Result<BTreeMap<String, u64>>;

    /// Replaces an object by what `change` makes of its text, with no other writer in between.
    /// `change` may be asked more than once, and gives nothing to leave the object alone.
    fn update(&self, key: &str, change: &dyn Fn(Option<&str>) -> Option<Draft>) -> Result<()>;

    fn delete(&self, key: &str) -> Result<()>;

    /// The lines of an object whose fields have these values, if the back end can find them itself.
    fn select(&self, _key: &str, _fields: &[(&str, &str)]) -> Option<String> {
        None
    }

    fn keeps_tags(&self) -> bool {
        false
    }

    /// Whether objects could be written now. It leaves nothing behind.
    fn probe(&self) -> Result<()>;

    /// Called before an ingest writes anything.
    fn prepare(&self) -> Result<()>;

    /// A URL through which one object can be read or written without the store's credentials.
    fn presign(&self, key: &str, access: Access, valid: Duration) -> Result<String>;

    /// How many requests are worth having under way at once.
    fn width(&self) -> usize;
}

pub(super) struct Object {
    pub text: String,
    /// Present in a versioned bucket.
    pub version: Option<String>,
}

/// An object to write.
pub(super) struct Draft {
    pub text: String,
    /// Files have nowhere to keep them.
    #[cfg_attr(not(feature = "s3"), expect(dead_code))]
    pub tags: Tags,
}

pub(super) type Tags = BTreeMap<&'static str, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Get,
    Put,
}

/// Stored objects are text. Stray bytes are damage, which then shows as a bad row or digest.
pub(super) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
