//! The seam through which work is split into cached pieces, with no knowledge of the engine.

use crate::digest::Digest;

/// Cached pieces of one target's work. Any piece may vanish at any time.
///
/// The provider mixes the code's identity into every key.
pub trait Units: Sync {
    /// What was stored under each key, in order. Nothing is found under `--force`,
    /// except what this very build stored.
    fn load(&self, keys: &[Digest]) -> Vec<Option<Vec<u8>>>;

    /// Stores or replaces a piece. It is visible to `load` at once, and durable soon after.
    fn store(&self, key: Digest, bytes: Vec<u8>);

    /// Makes what was stored durable now, if it would be costly to lose.
    fn flush(&self) {}

    /// Adds to the counts in the run's record.
    fn count(&self, computed: usize, reused: usize);
}
