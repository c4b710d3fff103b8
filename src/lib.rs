//! A make-like build tool with a security analyser built in. `docs/architecture.md` is the map.

// What only a client for a server uses is unused in a build without that client.
#![cfg_attr(not(all(feature = "s3", feature = "remote")), allow(dead_code, unused_imports))]

mod actions;
mod agreement;
mod cache;
mod case;
mod cli;
mod code;
mod digest;
mod engine;
mod error;
mod facts;
mod finding;
mod graph;
mod import;
mod improve;
mod input;
pub mod language;
mod memory;
mod model;
#[cfg(any(feature = "s3", feature = "remote"))]
mod network;
mod policy;
mod remote;
mod report;
mod rules;
mod s3;
mod scope;
mod settings;
mod source;
mod spend;
mod text;
mod unit;
mod variables;
mod verify;
mod workbench;

pub use self::cli::main;

/// What the tests call directly. All else is private, so that the compiler finds what nothing uses.
#[doc(hidden)]
pub mod internals {
    pub use crate::code::Code;
    pub use crate::digest::Digest;
    pub use crate::engine::{
        Action, Built, Done, Key, Observer, Outcome, Registered, Request, State, Step, build_and,
    };
    pub use crate::error::{Error, Exit, Result};
    pub use crate::finding::Severity;
    pub use crate::graph::{Graph, Source, load_cases};
    pub use crate::report::{Finding, Format, Report};
}
