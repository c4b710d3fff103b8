//! Scoring, the guard, proposals, the validator and the gate. It does not know where rows are stored.

pub mod case;
pub mod edit;
pub mod evidence;
pub mod fix;
pub mod foreign;
pub mod gate;
pub mod guard;
pub mod measure;
pub mod propose;
pub mod round;
pub mod site;
mod suggest;
