//! The identities of this binary's parts, which `build.rs` derives from their sources.

use serde::Serialize;

/// Changes whenever the sources, libraries or built-in data of a part do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Code(pub &'static str);

impl Code {
    /// Reading, parsing and lowering. The rules, the passes and the reports are no part of it.
    pub const FACTS: Self = Self(env!("OUSAST_CODE_FACTS"));
    /// Facts, the built-in rules, matching and verification. The reports and memory are no part of it.
    pub const ANALYSIS: Self = Self(env!("OUSAST_CODE_ANALYSIS"));
    /// The loader, the engine and the cache.
    pub const ENGINE: Self = Self(env!("OUSAST_CODE_ENGINE"));
    /// The whole binary.
    pub const ALL: Self = Self(env!("OUSAST_CODE_ALL"));
}
