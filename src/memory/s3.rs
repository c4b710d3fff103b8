//! The back end that keeps objects in an S3 bucket, with conditional writes in place of a lock.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::types::{
    BucketLifecycleConfiguration, ChecksumAlgorithm, ExpirationStatus, ExpressionType, InputSerialization,
    JsonInput, JsonOutput, JsonType, LifecycleExpiration, LifecycleRule, LifecycleRuleFilter,
    NoncurrentVersionExpiration, ObjectLockMode, OutputSerialization, SelectObjectContentEventStream,
};
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::location::Options;
use super::objects::{Access, Draft, Object, Objects, Tags, decode};
use super::store::{FORMAT, format_text};
use crate::error::{Context, Error, Result};
use crate::network::RUNTIME;
use crate::s3::{self, ANSWER_WITHIN, Attempt, Put};

pub(super) struct Bucket {
    s3: s3::Bucket,
    options: Options,
    has_select: OnceLock<bool>,
    prepared: OnceLock<Result<()>>,
}

impl Bucket {
    pub fn new(s3: s3::Bucket, options: Options) -> Self {
        Self { s3, options, has_select: OnceLock::new(), prepared: OnceLock::new() }
    }

    fn request(&self, key: &str, draft: Draft) -> Put {
        let tags = draft.tags.iter().map(|(name, value)| (name.to_string(), tag_value(value))).collect_vec();
        let tagging = tags
            .iter()
            .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC)));
        let request = (self.s3.draft(key, draft.text.into_bytes()))
            .content_type(if key.ends_with(".jsonl") { "application/x-ndjson" } else { "application/json" })
            .set_tagging(Some(tagging.collect_vec().join("&")).filter(|tagging| !tagging.is_empty()))
            .set_metadata(Some(tags.into_iter().collect()));
        let Some(days) = self.options.lock_proposals else { return request };
        // S3 wants a checksum of whatever it locks, and such a bucket may lock every object by default.
        let request = request.checksum_algorithm(ChecksumAlgorithm::Crc32);
        if !key.starts_with("proposals/") {
            return request;
        }
        let until = SystemTime::now() + Duration::from_hours(24 * u64::from(days));
        request.object_lock_mode(ObjectLockMode::Governance).object_lock_retain_until_date(until.into())
    }

    /// A server that ignores conditions would let one writer undo another's rows. It shows itself by letting
    /// the same object be created twice, or be replaced under a wrong entity tag.
    fn require_conditions(&self) -> Result<()> {
        let write = |entity_tag| -> Result<bool> {
            let request = self.request(FORMAT, Draft { text: format_text(), tags: Tags::new() });
            Ok(RUNTIME.block_on(self.s3.put_if(FORMAT, request, entity_tag))? == Attempt::Written)
        };
        if (write(None)? && write(None)?) || write(Some("\"00000000000000000000000000000000\""))? {
            return Err(self.unfit("ignores conditional writes"));
        }
        Ok(())
    }

    fn unfit(&self, fault: &str) -> Error {
        Error::input(format!("the server of {} {fault}", self.s3.place))
            .help("upgrade it, or use a file:// store")
    }

    async fn run_select(&self, key: &str, expression: &str) -> Option<String> {
        let lines = JsonInput::builder().r#type(JsonType::Lines).build();
        let request =
            (self.s3.client.select_object_content().bucket(&self.s3.place.name).key(self.s3.path(key)))
                .expression_type(ExpressionType::Sql)
                .expression(expression)
                .input_serialization(InputSerialization::builder().json(lines).build())
                .output_serialization(
                    OutputSerialization::builder().json(JsonOutput::builder().build()).build(),
                );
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
        let request = self.s3.client.get_bucket_lifecycle_configuration().bucket(&self.s3.place.name);
        let (mut rules, least_moved) = match RUNTIME.block_on(request.send()) {
            Err(error) if error.code() == Some("NoSuchLifecycleConfiguration") => Default::default(),
            Err(error) => return Err(self.s3.refusal("read the lifecycle of", "", &error)),
            Ok(reply) => (reply.rules.unwrap_or_default(), reply.transition_default_minimum_object_size),
        };
        let id = format!("ousast-{}runs", self.s3.place.prefix);
        let ours = |rule: &LifecycleRule| rule.id() == Some(&id);
        if rules.iter().any(|rule| ours(rule) && rule.expiration().and_then(|it| it.days()) == Some(days)) {
            return Ok(());
        }
        rules.retain(|rule| !ours(rule));
        let rule = LifecycleRule::builder()
            .id(&id)
            .status(ExpirationStatus::Enabled)
            .filter(LifecycleRuleFilter::builder().prefix(self.s3.path("runs/")).build())
            .expiration(LifecycleExpiration::builder().days(days).build())
            .noncurrent_version_expiration(NoncurrentVersionExpiration::builder().noncurrent_days(1).build());
        rules.push(rule.build().expect("the rule has a status"));
        let rules =
            BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build().expect("there are rules");
        let request = self.s3.client.put_bucket_lifecycle_configuration().bucket(&self.s3.place.name);
        // Left out, this would return to its default, and change what the other rules move.
        let request = request.set_transition_default_minimum_object_size(least_moved);
        let reply = RUNTIME.block_on(request.lifecycle_configuration(rules).send());
        reply.map(drop).map_err(|error| self.s3.refusal("set the lifecycle of", "runs/", &error))
    }
}

impl Objects for Bucket {
    fn get(&self, key: &str, version: Option<&str>) -> Result<Option<Object>> {
        let object = RUNTIME.block_on(self.s3.get(key, version, ANSWER_WITHIN))?;
        Ok(object.map(|object| Object { text: decode(object.bytes), version: object.version }))
    }

    fn exists(&self, key: &str) -> Result<bool> {
        RUNTIME.block_on(self.s3.exists(key))
    }

    fn list(&self, folder: &str) -> Result<BTreeMap<String, u64>> {
        let request =
            self.s3.client.list_objects_v2().bucket(&self.s3.place.name).prefix(self.s3.path(folder));
        let pages = RUNTIME.block_on(request.into_paginator().send().try_collect());
        let pages = pages.map_err(|error| self.s3.refusal("list", folder, &error))?;
        let objects = pages.iter().flat_map(|page| page.contents()).filter_map(|object| {
            Some((
                object.key()?.strip_prefix(&self.s3.place.prefix)?.to_owned(),
                object.size()?.unsigned_abs(),
            ))
        });
        Ok(objects.filter(|(key, _)| !key.ends_with('/')).collect())
    }

    fn update(&self, key: &str, change: &dyn Fn(Option<&str>) -> Option<Draft>) -> Result<()> {
        let change = |old: Option<_>| Some(self.request(key, change(old.map(decode).as_deref())?));
        let is_done = RUNTIME.block_on(self.s3.update(key, change))?;
        is_done.then_some(()).ok_or_else(|| self.unfit("lacks conditional writes or tags"))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let request = self.s3.client.delete_object().bucket(&self.s3.place.name).key(self.s3.path(key));
        RUNTIME.block_on(request.send()).map(drop).map_err(|error| self.s3.refusal("remove", key, &error))
    }

    fn select(&self, key: &str, fields: &[(&str, &str)]) -> Option<String> {
        const ALL: &str = "SELECT * FROM S3Object s";
        let has_select = self.has_select.get_or_init(|| {
            let works = self.options.select && RUNTIME.block_on(self.run_select(FORMAT, ALL)).is_some();
            if !works {
                let cause =
                    if self.options.select { "the server has no S3 Select" } else { "S3 Select is off" };
                eprintln!("note: {cause}, so rows are filtered here");
            }
            works
        });
        let conditions =
            fields.iter().map(|(field, value)| format!("s.\"{field}\" = '{value}'")).join(" AND ");
        has_select.then(|| RUNTIME.block_on(self.run_select(key, &format!("{ALL} WHERE {conditions}"))))?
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
        let (client, path) = (&self.s3.client, self.s3.path(key));
        let request = match access {
            Access::Get => (RUNTIME
                .block_on(client.get_object().bucket(&self.s3.place.name).key(path).presigned(config)))
            .map_err(|error| self.s3.refusal("presign", key, &error)),
            Access::Put => (RUNTIME
                .block_on(client.put_object().bucket(&self.s3.place.name).key(path).presigned(config)))
            .map_err(|error| self.s3.refusal("presign", key, &error)),
        };
        Ok(request?.uri().to_owned())
    }

    fn keeps_tags(&self) -> bool {
        true
    }

    fn width(&self) -> usize {
        16
    }
}

/// S3 takes 256 characters of a few kinds in a tag, and only ASCII in metadata.
fn tag_value(value: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || " +-=._:/@".contains(c);
    value.chars().map(|c| if allowed(c) { c } else { '_' }).take(256).collect::<String>().trim().to_owned()
}
