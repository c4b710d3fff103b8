//! A make-like build tool with a security analyser built in. `docs/architecture.md` is the map.

pub mod actions;
pub mod agreement;
pub mod cache;
pub mod case;
pub mod cli;
pub mod code;
pub mod digest;
pub mod engine;
pub mod error;
pub mod facts;
pub mod finding;
pub mod graph;
pub mod import;
pub mod improve;
pub mod input;
pub mod language;
pub mod memory;
pub mod model;
#[cfg(any(feature = "s3", feature = "remote"))]
pub mod network;
pub mod policy;
pub mod remote;
pub mod report;
pub mod rules;
pub mod s3;
pub mod scope;
pub mod settings;
pub mod source;
pub mod spend;
pub mod text;
pub mod unit;
pub mod variables;
pub mod verify;
pub mod workbench;
