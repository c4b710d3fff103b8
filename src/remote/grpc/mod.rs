//! A client of the Bazel Remote Execution API, version 2, with SHA-256 digests.

mod action_cache;
mod blob;
mod cas;
mod operation;
mod outputs;
mod server;
mod tree;
mod workers;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;

pub use self::action_cache::ActionCache;
pub use self::workers::Workers;
