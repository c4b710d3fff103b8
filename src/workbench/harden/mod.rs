//! Reconciles a draft with a repository, one question at a time. It calls no model, and changes only its manifest.

mod draft;
mod evidence;
pub mod manifest;
mod models;
mod names;
mod plan;
mod run;
mod spelling;
mod store;
mod tables;

pub use self::evidence::Evidence;
pub use self::run::{Answer, Run};
