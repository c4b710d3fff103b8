//! The memory store, and the rules that improve from it.

pub mod cases;
mod contract;
mod delivery;
mod files;
mod proposals;
mod rounds;
mod rows;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "s3")]
mod s3_replies;
mod store;
