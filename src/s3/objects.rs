//! Reading and writing whole objects, with conditional writes in place of a lock.

use std::time::Duration;

use aws_sdk_s3::Config;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_s3::operation::put_object::PutObjectError;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;

use super::client::{ATTEMPTS, Bucket, status};
use crate::error::{Error, Result};
use crate::network::{patience, root_cause};

/// Every lost race is another writer's progress, so this many mean that the server is at fault.
const MOST_RACES: u32 = 200;

/// Enough for every attempt at a request with no body.
pub const ANSWER_WITHIN: Duration = patience(0).saturating_mul(ATTEMPTS);

pub struct Object {
    pub bytes: Vec<u8>,
    /// Present in a versioned bucket.
    pub version: Option<String>,
    entity_tag: Option<String>,
}

/// A write that has yet to be sent.
pub type Put = PutObjectFluentBuilder;

/// What became of a conditional write.
#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    Written,
    /// The condition did not hold.
    Refused,
    /// Another request for the key was under way.
    Crowded,
    /// The server does not implement a header of the request.
    Unsupported,
}

impl Bucket {
    /// The object as it is, or as it was at a version.
    pub async fn get(
        &self,
        key: &str,
        version: Option<&str>,
        answer_within: Duration,
    ) -> Result<Option<Object>> {
        let request = self.client.get_object().bucket(&self.place.name).key(self.path(key));
        let request = request.set_version_id(version.map(Into::into));
        let mut cause = String::new();
        // The SDK's own retries end when the headers have come.
        for _ in 0..ATTEMPTS {
            let reply = match self.within(answer_within, request.clone().send()).await? {
                Err(error) if matches!(error.code(), Some("NoSuchKey" | "NoSuchVersion")) => return Ok(None),
                // Such as the id that another server gave, before the store was copied here.
                Err(error) if version.is_some() && error.code() == Some("InvalidArgument") => {
                    return Ok(None);
                }
                reply => reply.map_err(|error| self.refusal("read", key, &error))?,
            };
            let size = reply.content_length.unwrap_or_default().unsigned_abs();
            match self.within(patience(size), reply.body.collect()).await? {
                Ok(body) => {
                    let version = reply.version_id.filter(|id| id != "null");
                    return Ok(Some(Object { bytes: body.to_vec(), version, entity_tag: reply.e_tag }));
                }
                Err(error) => cause = root_cause(&error),
            }
        }
        Err(Error::failed(format!("cannot read {}{key}: {cause}", self.place)))
    }

    pub async fn exists(&self, key: &str) -> Result<bool> {
        match self.client.head_object().bucket(&self.place.name).key(self.path(key)).send().await {
            Err(error) if status(&error) == Some(404) => Ok(false),
            reply => reply.map(|_| true).map_err(|error| self.refusal("examine", key, &error)),
        }
    }

    pub fn draft(&self, key: &str, bytes: Vec<u8>) -> Put {
        let request = self.client.put_object().bucket(&self.place.name).key(self.path(key));
        request.content_length(bytes.len() as i64).body(bytes.into())
    }

    pub async fn put(&self, key: &str, put: Put) -> Result<()> {
        send(put).await.map_err(|error| self.refusal("write", key, &error))
    }

    /// Writes over the object that has this entity tag, or with none only if there is no object.
    pub async fn put_if(&self, key: &str, put: Put, entity_tag: Option<&str>) -> Result<Attempt> {
        let put = match entity_tag {
            Some(tag) => put.if_match(tag),
            None => put.if_none_match("*"),
        };
        let Err(error) = send(put).await else { return Ok(Attempt::Written) };
        match (status(&error), error.code()) {
            (Some(412), _) | (_, Some("NoSuchKey")) => Ok(Attempt::Refused),
            (Some(409 | 429), _) => Ok(Attempt::Crowded),
            (Some(501), _) => Ok(Attempt::Unsupported),
            _ => Err(self.refusal("write", key, &error)),
        }
    }

    /// Replaces an object by what `change` makes of it, with no other writer in between. `change` may be asked more
    /// than once, and gives nothing to leave the object alone. False says that the server takes no such write.
    pub async fn update(&self, key: &str, change: impl Fn(Option<Vec<u8>>) -> Option<Put>) -> Result<bool> {
        let (mut refused, mut is_quoted) = (None, true);
        for race in 0..MOST_RACES {
            let current = self.get(key, None, ANSWER_WITHIN).await?;
            let (bytes, entity_tag) = current.map(|object| (object.bytes, object.entity_tag)).unzip();
            let Some(put) = change(bytes) else { return Ok(true) };
            // No rival wrote, so the server refused the tag that it gave. Some take it only without its quotes.
            if entity_tag.is_some() && entity_tag == refused && !std::mem::take(&mut is_quoted) {
                return Ok(false);
            }
            let tag = entity_tag.as_ref().and_then(Option::as_deref);
            let tag = tag.map(|tag| if is_quoted { tag } else { tag.trim_matches('"') });
            match self.put_if(key, put, tag).await? {
                Attempt::Written => return Ok(true),
                Attempt::Unsupported => return Ok(false),
                Attempt::Refused => refused = entity_tag,
                Attempt::Crowded => refused = None,
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..10 << race.min(6)))).await;
        }
        Err(Error::failed(format!("cannot write {}{key}: every conditional write was refused", self.place)))
    }

    async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(limit, work).await.map_err(|_| {
            Error::input(format!("{} did not answer within {limit:?}", self.place))
                .help("check S3_ENDPOINT and the network")
        })
    }
}

/// An attempt's time includes the sending of its body.
async fn send(put: Put) -> std::result::Result<(), Box<SdkError<PutObjectError>>> {
    let limit = patience(put.get_content_length().unwrap_or_default().unsigned_abs());
    let timeouts = TimeoutConfig::builder().operation_attempt_timeout(limit).build();
    put.customize().config_override(Config::builder().timeout_config(timeouts)).send().await?;
    Ok(())
}
