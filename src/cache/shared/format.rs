//! What a shared cache stores: packs of entries, and catalogs that say which pack holds which key.

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Address;
use crate::digest::Digest;

/// A catalog forgets the packs that were used least recently, past either of these.
const MOST_PACKS: usize = 4096;
const MOST_KEYS: usize = 1 << 21;

/// Entries that were made together, and so are likely to be wanted together.
#[derive(Default, Serialize, Deserialize)]
pub struct Pack {
    pub entries: Vec<(Digest, Found)>,
    /// Named by their content.
    pub blobs: Vec<ByteBuf>,
}

/// An entry of the shared cache.
#[derive(Clone, Serialize, Deserialize)]
pub struct Found {
    #[serde(with = "serde_bytes")]
    pub value: Vec<u8>,
    /// Where its blobs are, if they were too many for its pack.
    pub(super) annexes: Vec<Annex>,
}

impl Found {
    pub fn has_annexes(&self) -> bool {
        !self.annexes.is_empty()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Annex {
    /// A pack with no entries.
    Blobs(Address),
    /// A large blob, and its pieces.
    File(Digest, Vec<Address>),
}

/// The packs of one topic, the most recently used first.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalog(pub Vec<Listed>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub pack: Address,
    /// The start of each key. A chance match costs the fetching of a pack, which has the whole keys.
    pub keys: Vec<[u8; 8]>,
}

impl Catalog {
    pub fn lists(&self, pack: &Listed) -> bool {
        self.0.iter().any(|listed| listed.pack == pack.pack)
    }

    /// Puts new packs first. Of the others, `fate` says which were found useful, and which gone.
    pub fn renew(&mut self, new: &[Listed], fate: impl Fn(Address) -> Option<bool>) {
        self.0.retain(|listed| fate(listed.pack) != Some(false));
        self.0.sort_by_key(|listed| fate(listed.pack).is_none());
        self.0.splice(..0, new.iter().rev().cloned());
        let (mut seen, mut keys) = (FxHashSet::default(), 0);
        self.0.retain(|listed| {
            keys += listed.keys.len();
            seen.insert(listed.pack) && seen.len() <= MOST_PACKS && keys <= MOST_KEYS
        });
    }
}

/// Compresses a value behind a checksum. The salt changes nothing but the bytes, and so their address.
pub fn seal(value: &(impl Serialize + ?Sized), salt: u64) -> Vec<u8> {
    let plain = postcard::to_stdvec(&(salt, value)).expect("entries are plain data");
    let compressed = lz4_flex::block::compress_prepend_size(&plain);
    [&Digest::of_bytes(&compressed).short()[..], &compressed].concat()
}

pub fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (_, compressed) =
        bytes.split_first_chunk().filter(|(checksum, rest)| **checksum == Digest::of_bytes(rest).short())?;
    let plain = lz4_flex::block::decompress_size_prepended(compressed).ok()?;
    postcard::from_bytes::<(u64, T)>(&plain).ok().map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(size: u64) -> Listed {
        Listed { pack: Address { hash: Digest::default(), size }, keys: vec![[0; 8]] }
    }

    #[test]
    fn a_full_catalog_keeps_the_new_and_the_useful() {
        let last = MOST_PACKS as u64 - 1;
        let mut catalog = Catalog((0..=last).map(listed).collect());
        catalog.renew(&[listed(9000), listed(9001)], |pack| match pack.size {
            0 => Some(false),
            size => (size == last).then_some(true),
        });
        let sizes: Vec<_> = catalog.0.iter().map(|listed| listed.pack.size).collect();
        assert_eq!(sizes[..4], [9001, 9000, last, 1]);
        assert_eq!((sizes.len(), sizes.last()), (MOST_PACKS, Some(&(last - 2))));
    }
}
