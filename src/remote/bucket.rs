//! A shared cache in an S3 bucket.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::Settings;
use crate::cache::shared::{Address, Change, Depot, Fetched, Loss};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::network::{self, GREETING, patience};
use crate::s3::{Bucket, Place};

/// Of a larger blob it is worth asking whether it is there already.
const SMALL: u64 = 256 << 10;

pub struct Folder {
    bucket: Bucket,
    interrupt: Arc<AtomicBool>,
}

impl Folder {
    /// `path` is what follows `s3://`.
    pub fn new(path: &str, settings: &Settings) -> Result<Self> {
        let refuse = |cause| {
            Error::input(format!("the URL of --remote-cache {cause}")).help("write s3://bucket[/prefix]")
        };
        let place = if path.contains('?') { Err("takes no options") } else { Place::parse(path) };
        let bucket = Bucket::new(place.map_err(refuse)?, "the shared cache", &settings.variables)?;
        Ok(Self { bucket, interrupt: settings.interrupt.clone() })
    }

    fn download(&self, key: &str, answer_within: Duration) -> Result<Fetched> {
        let object = network::wait(&self.interrupt, self.bucket.get(key, None, answer_within))?;
        Ok(object.map(|object| object.bytes).ok_or(Loss::Missing))
    }

    fn upload(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        network::wait(&self.interrupt, self.bucket.put(key, self.bucket.draft(key, bytes)))
    }
}

impl Depot for Folder {
    fn read(&self, name: Digest) -> Result<Fetched> {
        self.download(&format!("catalogs/{name}"), GREETING)
    }

    fn update(&self, name: Digest, change: Change) -> Result<()> {
        let key = format!("catalogs/{name}");
        let draft = |old: Option<_>| Some(self.bucket.draft(&key, change(old.ok_or(Loss::Missing))?));
        if network::wait(&self.interrupt, self.bucket.update(&key, draft))? {
            return Ok(());
        }
        // A lost race costs only rebuilds, so a server that has no conditional writes will do.
        change(self.read(name)?).map_or(Ok(()), |bytes| self.upload(&key, bytes))
    }

    fn get(&self, address: Address) -> Result<Fetched> {
        let checked =
            |bytes: Vec<u8>| (Digest::of_bytes(&bytes) == address.hash).then_some(bytes).ok_or(Loss::Damaged);
        Ok(self.download(&format!("blobs/{}", address.hash), patience(0))?.and_then(checked))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<Address> {
        let address = Address { hash: Digest::of_bytes(&bytes), size: bytes.len() as u64 };
        let key = format!("blobs/{}", address.hash);
        if address.size <= SMALL || !network::wait(&self.interrupt, self.bucket.exists(&key)).unwrap_or(false)
        {
            self.upload(&key, bytes)?;
        }
        Ok(address)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bucket.place.fmt(f)
    }
}
