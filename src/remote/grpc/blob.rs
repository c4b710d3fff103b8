//! Blobs on their way to a server, and the SHA-256 addresses by which it knows them.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use prost::Message;
use ring::digest::{Context, SHA256};

use super::api;
use crate::cache::shared::Address;
use crate::digest::Digest;

#[derive(Clone)]
pub enum Blob {
    Bytes(Arc<Vec<u8>>),
    File(Utf8PathBuf),
}

impl Blob {
    pub fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        struct Held(Arc<Vec<u8>>);
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }

        Ok(match self {
            Self::Bytes(bytes) => Box::new(io::Cursor::new(Held(bytes.clone()))),
            Self::File(path) => Box::new(File::open(path)?),
        })
    }
}

/// Blobs that go together.
#[derive(Default)]
pub struct Blobs(pub rustc_hash::FxHashMap<Address, Blob>);

impl Blobs {
    pub fn add(&mut self, bytes: impl Into<Arc<Vec<u8>>>) -> Address {
        let bytes = bytes.into();
        let address = address_of(&bytes);
        self.0.insert(address, Blob::Bytes(bytes));
        address
    }

    pub fn add_message(&mut self, message: &impl Message) -> Address {
        self.add(message.encode_to_vec())
    }
}

/// Finds the address of what is written to it.
pub struct Hasher(Context, u64);

impl Hasher {
    pub fn new() -> Self {
        Self(Context::new(&SHA256), 0)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
        self.1 += bytes.len() as u64;
    }

    pub fn size(&self) -> u64 {
        self.1
    }

    pub fn finish(self) -> Address {
        Address { hash: Digest(self.0.finish().as_ref().try_into().expect("it has 256 bits")), size: self.1 }
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn address_of(bytes: &[u8]) -> Address {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    hasher.finish()
}

pub fn address_of_file(path: &Utf8Path) -> io::Result<Address> {
    let mut hasher = Hasher::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)?;
    Ok(hasher.finish())
}

impl From<Address> for api::Digest {
    fn from(address: Address) -> Self {
        Self { hash: address.hash.to_string(), size_bytes: address.size.cast_signed() }
    }
}

/// Nothing if a server left a digest out, or sent one that is none.
pub fn address(digest: Option<&api::Digest>) -> Option<Address> {
    Some(Address { hash: digest?.hash.parse().ok()?, size: digest?.size_bytes.try_into().ok()? })
}
