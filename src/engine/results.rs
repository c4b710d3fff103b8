//! A node's results in the cache. One key may have several, which differ in what else they read.

use serde::{Deserialize, Serialize};

use super::content::{Item, Tag};
use crate::cache::{Cache, Kind};
use crate::digest::Digest;

const MOST_PER_KEY: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Stored {
    /// Encoded subjects beyond those in the key, and their answers. The result is valid while they all hold.
    pub further: Vec<(String, Tag)>,
    /// For each output, itself and all that it holds.
    pub outputs: Vec<Vec<Item>>,
    pub log: Vec<u8>,
    pub millis: u32,
    pub sandboxed: bool,
}

/// The newest first.
pub fn load(cache: &Cache, key: Digest) -> Vec<Stored> {
    cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
}

pub fn store(cache: &Cache, key: Digest, result: &Stored) {
    let others = if result.further.is_empty() { Vec::new() } else { load(cache, key) };
    let others = others.iter().filter(|other| other.further != result.further);
    let results: Vec<_> = [result].into_iter().chain(others).take(MOST_PER_KEY).collect();
    cache.put(Kind::Result, key, postcard::to_stdvec(&results).expect("a result is plain data"));
}
