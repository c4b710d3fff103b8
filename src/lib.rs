//! A make-like build tool with a security analyser built in. `docs/architecture.md` is the map.

pub mod digest;
pub mod finding;
pub mod language;
pub mod policy;
pub mod unit;
