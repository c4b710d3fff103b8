//! The memory store and its two back ends. It knows the shape of a row, and not what a row means.

mod file;
mod ingest;
mod location;
mod objects;
mod provenance;
mod query;
pub mod repo;
pub mod row;
#[cfg(feature = "s3")]
mod s3;
mod store;
mod verify;

pub use ingest::{Delivery, Ingested, Parcel};
pub use location::Location;
pub use objects::Access;
pub use provenance::Citation;
pub use query::Filter;
pub use store::{Entry, Store};
pub use verify::Checked;
