//! Tests that use the binary as a user would. They are one crate, so that they cost one link.

mod scan;
mod memory;
pub mod workspace;
