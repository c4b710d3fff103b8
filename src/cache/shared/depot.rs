//! What a shared cache asks of a server: blobs by their content, and a few values by name.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::Result;

/// An `Err` means that the server cannot be used, and is given only after any retries.
pub trait Depot: Sync + Display {
    fn read(&self, name: Digest) -> Result<Fetched>;

    /// Replaces a value by what `change` makes of it. As far as the server allows, no other writer comes between.
    fn update(&self, name: Digest, change: Change) -> Result<()>;

    /// A blob, checked against its address.
    fn get(&self, address: Address) -> Result<Fetched>;

    fn put(&self, bytes: Vec<u8>) -> Result<Address>;
}

/// May be asked more than once, and gives nothing to leave the value alone.
pub type Change<'a> = &'a dyn Fn(Fetched) -> Option<Vec<u8>>;

/// A blob's size, and its hash by whichever function the server uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    pub hash: Digest,
    pub size: u64,
}

pub type Fetched<T = Vec<u8>> = std::result::Result<T, Loss>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Missing,
    Damaged,
}
