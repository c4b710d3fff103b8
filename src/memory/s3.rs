//! The back end that keeps objects in an S3 bucket, with conditional writes in place of a lock.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use aws_sdk_s3::Client;
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
};
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::types::{
    BucketLifecycleConfiguration, ChecksumAlgorithm, ExpirationStatus, ExpressionType, InputSerialization,
    JsonInput, JsonOutput, JsonType, LifecycleExpiration, LifecycleRule, LifecycleRuleFilter,
    NoncurrentVersionExpiration, ObjectLockMode, OutputSerialization, SelectObjectContentEventStream,
};
use aws_smithy_http_client::tls;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Runtime;

use super::location::Options;
use super::objects::{Access, Draft, Object, Objects, Tags, decode};
use super::store::{FORMAT, format_text};
use crate::error::{Context, Error, Result};
use crate::variables::Variables;

/// Every lost race is another writer's progress, so this many mean that the server is at fault.
const MOST_ATTEMPTS: u32 = 200;

pub(super) struct Bucket {
    client: Client,
    runtime: Runtime,
    name: String,
    prefix: String,
    options: Options,
    has_select: OnceLock<bool>,
    prepared: OnceLock<Result<()>>,
}

impl Bucket {
    /// Keys come from the variables alone, so nothing but the endpoint is ever contacted.
    pub fn connect(name: &str, prefix: &str, options: Options, variables: &Variables) -> Result<Self> {
        let first = |names: &[&str]| names.iter().find_map(|name| variables.get(name));
        let Some((id, secret)) =
            variables.get("AWS_ACCESS_KEY_ID").zip(variables.get("AWS_SECRET_ACCESS_KEY"))
        else {
            return Err(Error::input(format!("there are no keys for the memory store s3://{name}/{prefix}"))
                .help("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environment or in .env"));
        };
        let endpoint = first(&["S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
        if endpoint.as_ref().is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://")) {
            return Err(Error::input("S3_ENDPOINT must start with https:// or http://"));
        }
        let region = first(&["S3_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"]);
        let tls = tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring);
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .operation_attempt_timeout(Duration::from_secs(120));
        let mut config = aws_sdk_s3::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(aws_smithy_http_client::Builder::new().tls_provider(tls).build_https())
            .credentials_provider(Credentials::new(
                id,
                secret,
                variables.get("AWS_SESSION_TOKEN"),
                None,
                "ousast",
            ))
            .region(Region::new(region.unwrap_or_else(|| "us-east-1".into())))
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(200)))
            .timeout_config(timeouts.build())
            // Not every compatible server knows the newer checksums. The signature covers the body anyway.
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
            .force_path_style(endpoint.is_some());
        config.set_endpoint_url(endpoint);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        Ok(Self {
            client: Client::from_conf(config.build()),
            runtime: runtime.or_failed(|| "cannot start the S3 client")?,
            name: name.into(),
            prefix: prefix.into(),
            options,
            has_select: OnceLock::new(),
            prepared: OnceLock::new(),
        })
    }

    fn path(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    /// The object, and the entity tag that a write over it must name.
    fn fetch(&self, key: &str, version: Option<&str>) -> Result<Option<(Object, Option<String>)>> {
        let request = self.client.get_object().bucket(&self.name).key(self.path(key));
        let reply = match self.runtime.block_on(request.set_version_id(version.map(Into::into)).send()) {
            Err(error) if matches!(error.code(), Some("NoSuchKey" | "NoSuchVersion")) => return Ok(None),
            reply => reply.map_err(|error| self.refusal("read", key, &error))?,
        };
        let body = self.runtime.block_on(reply.body.collect());
        let text =
            decode(body.or_failed(|| format!("cannot read s3://{}/{}", self.name, self.path(key)))?.to_vec());
        Ok(Some((Object { text, version: reply.version_id.filter(|id| id != "null") }, reply.e_tag)))
    }

    /// Whether the write won. With no entity tag it wins only if there is no such object.
    fn put_if(&self, key: &str, draft: Draft, entity_tag: Option<String>) -> Result<bool> {
        let tags = draft.tags.iter().map(|(name, value)| (name.to_string(), tag_value(value))).collect_vec();
        let tagging = tags
            .iter()
            .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC)));
        let mut request = (self.client.put_object().bucket(&self.name).key(self.path(key)))
            .body(draft.text.into_bytes().into())
            .content_type(if key.ends_with(".jsonl") { "application/x-ndjson" } else { "application/json" })
            .set_tagging(Some(tagging.collect_vec().join("&")).filter(|tagging| !tagging.is_empty()))
            .set_metadata(Some(tags.into_iter().collect()))
            .set_if_none_match(entity_tag.is_none().then(|| "*".into()))
            .set_if_match(entity_tag);
        if let Some(days) = self.options.lock_proposals.filter(|_| key.starts_with("proposals/")) {
            request = request
                .object_lock_mode(ObjectLockMode::Governance)
                .object_lock_retain_until_date(
                    (SystemTime::now() + Duration::from_hours(24 * u64::from(days))).into(),
                )
                .checksum_algorithm(ChecksumAlgorithm::Crc32);
        }
        match self.runtime.block_on(request.send()) {
            Ok(_) => Ok(true),
            Err(error) if matches!(status(&error), Some(409 | 412)) || error.code() == Some("NoSuchKey") => {
                Ok(false)
            }
            Err(error) => Err(self.refusal("write", key, &error)),
        }
    }

    /// A server that ignores conditions would let one writer undo another's rows. It shows itself by letting
    /// the same object be created twice.
    fn require_conditions(&self) -> Result<()> {
        let create = || self.put_if(FORMAT, Draft { text: format_text(), tags: Tags::new() }, None);
        if create()? && create()? {
            return Err(Error::input(format!("the server of s3://{} ignores conditional writes", self.name))
                .help("upgrade it, or use a file:// store"));
        }
        Ok(())
    }

    async fn run_select(&self, key: &str, expression: &str) -> Option<String> {
        let lines = JsonInput::builder().r#type(JsonType::Lines).build();
        let request = (self.client.select_object_content().bucket(&self.name).key(self.path(key)))
            .expression_type(ExpressionType::Sql)
            .expression(expression)
            .input_serialization(InputSerialization::builder().json(lines).build())
            .output_serialization(OutputSerialization::builder().json(JsonOutput::builder().build()).build());
        let (mut events, mut bytes) = (request.send().await.ok()?.payload, Vec::new());
        loop {
            // A stream that stops before its `End` is incomplete.
            match events.recv().await.ok()?? {
                SelectObjectContentEventStream::Records(records) => {
                    bytes.extend(records.payload?.into_inner())
                }
                SelectObjectContentEventStream::End(_) => return Some(decode(bytes)),
                _ => {}
            }
        }
    }

    /// A bucket has one list of rules, so ours goes in beside the others.
    fn expire_runs(&self, days: i32) -> Result<()> {
        let request = self.client.get_bucket_lifecycle_configuration().bucket(&self.name);
        let mut rules = match self.runtime.block_on(request.send()) {
            Err(error) if error.code() == Some("NoSuchLifecycleConfiguration") => Vec::new(),
            reply => {
                reply.map_err(|error| self.refusal("read the lifecycle of", "", &error))?.rules().to_vec()
            }
        };
        let id = format!("ousast-{}runs", self.prefix);
        let ours = |rule: &LifecycleRule| rule.id() == Some(&id);
        if rules.iter().any(|rule| ours(rule) && rule.expiration().and_then(|it| it.days()) == Some(days)) {
            return Ok(());
        }
        rules.retain(|rule| !ours(rule));
        let rule = LifecycleRule::builder()
            .id(&id)
            .status(ExpirationStatus::Enabled)
            .filter(LifecycleRuleFilter::builder().prefix(self.path("runs/")).build())
            .expiration(LifecycleExpiration::builder().days(days).build())
            .noncurrent_version_expiration(NoncurrentVersionExpiration::builder().noncurrent_days(1).build());
        rules.push(rule.build().expect("the rule has a status"));
        let rules =
            BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build().expect("there are rules");
        let request = self.client.put_bucket_lifecycle_configuration().bucket(&self.name);
        let reply = self.runtime.block_on(request.lifecycle_configuration(rules).send());
        reply.map(drop).map_err(|error| self.refusal("set the lifecycle of", "runs/", &error))
    }

    /// Only the server's code and message are repeated: the rest of a reply may echo the request's keys.
    fn refusal<E: ProvideErrorMetadata + std::error::Error + 'static>(
        &self,
        verb: &str,
        key: &str,
        error: &SdkError<E>,
    ) -> Error {
        let root =
            std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()).last();
        let cause = match (error.code(), status(error)) {
            (Some(code), _) => format!("{code}: {}", error.message().unwrap_or_default()),
            (None, Some(status)) => format!("the server answered {status}"),
            (None, None) => root.map(ToString::to_string).unwrap_or_default(),
        };
        let message = format!("cannot {verb} s3://{}/{}: {cause}", self.name, self.path(key));
        match status(error) {
            None => Error::input(message).help("check S3_ENDPOINT and the network"),
            Some(401 | 403) => Error::input(message).help("check the AWS_* keys, and what they may do"),
            Some(404) => Error::input(message).help("create the bucket, or correct its name"),
            Some(301 | 400) => Error::input(message).help("check S3_REGION and the bucket's settings"),
            Some(_) => Error::failed(message),
        }
    }
}

impl Objects for Bucket {
    fn get(&self, key: &str, version: Option<&str>) -> Result<Option<Object>> {
        Ok(self.fetch(key, version)?.map(|(object, _)| object))
    }

    fn exists(&self, key: &str) -> Result<bool> {
        match self.runtime.block_on(self.client.head_object().bucket(&self.name).key(self.path(key)).send()) {
            Err(error) if status(&error) == Some(404) => Ok(false),
            reply => reply.map(|_| true).map_err(|error| self.refusal("examine", key, &error)),
        }
    }

    fn list(&self, folder: &str) -> Result<BTreeMap<String, u64>> {
        let request = self.client.list_objects_v2().bucket(&self.name).prefix(self.path(folder));
        let pages = self.runtime.block_on(request.into_paginator().send().try_collect());
        let pages = pages.map_err(|error| self.refusal("list", folder, &error))?;
        let objects = pages.iter().flat_map(|page| page.contents()).filter_map(|object| {
            Some((object.key()?.strip_prefix(&self.prefix)?.to_owned(), object.size()?.unsigned_abs()))
        });
        Ok(objects.filter(|(key, _)| !key.ends_with('/')).collect())
    }

    fn update(&self, key: &str, change: &dyn Fn(Option<&str>) -> Option<Draft>) -> Result<()> {
        for attempt in 0..MOST_ATTEMPTS {
            let (current, entity_tag) = self.fetch(key, None)?.unzip();
            let Some(draft) = change(current.as_ref().map(|object| object.text.as_str())) else {
                return Ok(());
            };
            if self.put_if(key, draft, entity_tag.flatten())? {
                return Ok(());
            }
            let jitter = RandomState::new().hash_one(attempt) % (10 << attempt.min(6));
            std::thread::sleep(Duration::from_millis(jitter));
        }
        let path = self.path(key);
        Err(Error::failed(format!(
            "cannot write s3://{}/{path}: every conditional write was refused",
            self.name
        )))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let request = self.client.delete_object().bucket(&self.name).key(self.path(key));
        self.runtime.block_on(request.send()).map(drop).map_err(|error| self.refusal("remove", key, &error))
    }

    fn select(&self, key: &str, fields: &[(&str, &str)]) -> Option<String> {
        const ALL: &str = "SELECT * FROM S3Object s";
        let has_select = self.has_select.get_or_init(|| {
            let works = self.options.select && self.runtime.block_on(self.run_select(FORMAT, ALL)).is_some();
            if !works {
                let cause =
                    if self.options.select { "the server has no S3 Select" } else { "S3 Select is off" };
                eprintln!("note: {cause}, so rows are filtered here");
            }
            works
        });
        let conditions =
            fields.iter().map(|(field, value)| format!("s.\"{field}\" = '{value}'")).join(" AND ");
        has_select
            .then(|| self.runtime.block_on(self.run_select(key, &format!("{ALL} WHERE {conditions}"))))?
    }

    fn probe(&self) -> Result<()> {
        if self.exists(FORMAT)? { self.require_conditions() } else { Ok(()) }
    }

    fn prepare(&self) -> Result<()> {
        let prepare = || {
            self.require_conditions()?;
            self.options.expire_runs.map_or(Ok(()), |days| self.expire_runs(days.cast_signed()))
        };
        self.prepared.get_or_init(prepare).clone()
    }

    fn presign(&self, key: &str, access: Access, valid: Duration) -> Result<String> {
        let config = PresigningConfig::expires_in(valid).or_input(|| "cannot presign for so long")?;
        let (client, path) = (&self.client, self.path(key));
        let request = match access {
            Access::Get => {
                (self.runtime.block_on(client.get_object().bucket(&self.name).key(path).presigned(config)))
                    .map_err(|error| self.refusal("presign", key, &error))
            }
            Access::Put => {
                (self.runtime.block_on(client.put_object().bucket(&self.name).key(path).presigned(config)))
                    .map_err(|error| self.refusal("presign", key, &error))
            }
        };
        Ok(request?.uri().to_owned())
    }

    fn width(&self) -> usize {
        16
    }
}

fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

/// S3 takes 256 characters of a few kinds in a tag, and only ASCII in metadata.
fn tag_value(value: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || " +-=._:/@".contains(c);
    value.chars().map(|c| if allowed(c) { c } else { '_' }).take(256).collect::<String>().trim().to_owned()
}
