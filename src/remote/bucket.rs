//! A shared cache in an S3 bucket.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use aws_sdk_s3::error::ProvideErrorMetadata;

use super::Settings;
use crate::cache::shared::{Address, Depot, Fetched, Loss};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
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
        let bucket = &self.bucket;
        let request = bucket.client.get_object().bucket(&bucket.place.name).key(bucket.path(key));
        let reply = match self.within(answer_within, request.send())? {
            Err(error) if error.code() == Some("NoSuchKey") => return Ok(Err(Loss::Missing)),
            reply => reply.map_err(|error| bucket.refusal("read", key, &error))?,
        };
        let size = reply.content_length.unwrap_or_default().unsigned_abs();
        let body = self.within(patience(size), reply.body.collect())?;
        Ok(Ok(body.or_failed(|| format!("cannot read {self}{key}"))?.to_vec()))
    }

    fn upload(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        let (bucket, limit) = (&self.bucket, patience(bytes.len() as u64));
        let request = bucket.client.put_object().bucket(&bucket.place.name).key(bucket.path(key));
        let reply = self.within(limit, request.body(bytes.into()).send())?;
        reply.map(drop).map_err(|error| bucket.refusal("write", key, &error))
    }

    fn has(&self, key: &str) -> Result<bool> {
        let request = self.bucket.client.head_object().bucket(&self.bucket.place.name);
        Ok(self.within(patience(0), request.key(self.bucket.path(key)).send())?.is_ok())
    }

    fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T> {
        network::wait(&self.interrupt, async {
            tokio::time::timeout(limit, work).await.map_err(|_| {
                Error::input(format!("{self} did not answer within {limit:?}"))
                    .help("check S3_ENDPOINT and the network")
            })
        })
    }
}

impl Depot for Folder {
    fn read(&self, name: Digest) -> Result<Fetched> {
        self.download(&format!("catalogs/{name}"), GREETING)
    }

    fn write(&self, name: Digest, bytes: Vec<u8>) -> Result<()> {
        self.upload(&format!("catalogs/{name}"), bytes)
    }

    fn get(&self, address: Address) -> Result<Fetched> {
        let checked =
            |bytes: Vec<u8>| (Digest::of_bytes(&bytes) == address.hash).then_some(bytes).ok_or(Loss::Damaged);
        Ok(self.download(&format!("blobs/{}", address.hash), patience(0))?.and_then(checked))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<Address> {
        let address = Address { hash: Digest::of_bytes(&bytes), size: bytes.len() as u64 };
        let key = format!("blobs/{}", address.hash);
        if address.size <= SMALL || !self.has(&key)? {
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
