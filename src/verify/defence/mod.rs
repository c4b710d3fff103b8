//! Defences that the project's own code puts on a flow: checks, escaping, and the text around a value.
//! Each is judged by what it admits, never by its name.

mod checks;
mod conditions;
mod entities;
mod lift;
mod patterns;
mod proof;
mod signs;
mod subject;
mod transfer;

pub use self::checks::Checked;
pub use self::proof::{Known, Proof};
