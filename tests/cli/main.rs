//! Tests that use the binary as a user would. They are one crate, so that they cost one link.

mod docs;
pub mod engine;
mod flows;
mod harden;
mod investigate;
mod layers;
mod limits;
mod memory;
pub mod models;
mod mutants;
mod quick;
mod rules;
mod scan;
mod scores;
mod team;
pub mod workspace;
