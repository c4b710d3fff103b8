//! The memory store, and the rules that improve from it.

mod contract;
mod files;
mod proposals;
mod rows;
#[cfg(feature = "s3")]
mod s3;
mod store;
