//! Sets up a client for a bucket, and words its refusals.

use std::time::Duration;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
};
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_smithy_http_client::tls;

use super::Place;
use crate::error::{Error, Result};
use crate::network::root_cause;
use crate::variables::Variables;

pub struct Bucket {
    pub client: Client,
    pub place: Place,
}

impl Bucket {
    /// Keys come from the variables alone, so nothing but the endpoint is ever contacted.
    pub fn new(place: Place, purpose: &str, variables: &Variables) -> Result<Self> {
        let first = |names: &[&str]| names.iter().find_map(|name| variables.get(name));
        let Some((id, secret)) =
            variables.get("AWS_ACCESS_KEY_ID").zip(variables.get("AWS_SECRET_ACCESS_KEY"))
        else {
            return Err(Error::input(format!("there are no keys for {purpose} {place}"))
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
        Ok(Self { client: Client::from_conf(config.build()), place })
    }

    pub fn path(&self, key: &str) -> String {
        format!("{}{key}", self.place.prefix)
    }

    /// Only the server's code and message are repeated: the rest of a reply may echo the request's keys.
    pub fn refusal<E: ProvideErrorMetadata + std::error::Error + 'static>(
        &self,
        verb: &str,
        key: &str,
        error: &SdkError<E>,
    ) -> Error {
        let cause = match (error.code(), status(error)) {
            (Some(code), _) => format!("{code}: {}", error.message().unwrap_or_default()),
            (None, Some(status)) => format!("the server answered {status}"),
            (None, None) => root_cause(error),
        };
        let message = format!("cannot {verb} {}{key}: {cause}", self.place);
        match status(error) {
            None => Error::input(message).help("check S3_ENDPOINT and the network"),
            Some(401 | 403) => Error::input(message).help("check the AWS_* keys, and what they may do"),
            Some(404) => Error::input(message).help("create the bucket, or correct its name"),
            Some(301 | 400) => Error::input(message).help("check S3_REGION and the bucket's settings"),
            Some(_) => Error::failed(message),
        }
    }
}

pub fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}
