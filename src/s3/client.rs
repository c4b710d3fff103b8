//! Sets up a client for a bucket, and words its refusals.

use std::time::Duration;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
    SharedHttpClient,
};
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::{Builder, Connector, tls};

use super::Place;
use crate::error::{Error, Result};
use crate::network::{patience, root_cause};
use crate::variables::Variables;

pub const ATTEMPTS: u32 = 3;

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
        let is_encrypted = endpoint.as_ref().is_none_or(|url| url.starts_with("https://"));
        let token = variables.beside("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN");
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .operation_attempt_timeout(patience(0));
        let retries = RetryConfig::standard().with_max_attempts(ATTEMPTS);
        let mut config = aws_sdk_s3::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(http_client(is_encrypted))
            .credentials_provider(Credentials::new(id, secret, token, None, "ousast"))
            .region(Region::new(region.unwrap_or_else(|| "us-east-1".into())))
            .retry_config(retries.with_initial_backoff(Duration::from_millis(200)))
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
        let region = error.raw_response().and_then(|reply| reply.headers().get("x-amz-bucket-region"));
        let ours = self.client.config().region().map(Region::as_ref);
        let help = match (status(error), error.code(), region.filter(|region| Some(*region) != ours)) {
            (None, ..) => "check S3_ENDPOINT and the network",
            // The SDK follows no redirection.
            (Some(301 | 307 | 400), _, Some(region)) => &format!("set S3_REGION={region}"),
            (_, Some("ExpiredToken" | "InvalidToken" | "TokenRefreshRequired"), _) => {
                "renew the AWS_* keys and AWS_SESSION_TOKEN"
            }
            (_, Some("RequestTimeTooSkewed"), _) => "correct this machine's clock",
            (_, Some("AccessDenied"), _) if verb == "read" => {
                "allow the AWS_* keys s3:GetObject, and s3:ListBucket, without which a miss is refused"
            }
            (Some(401 | 403), ..) => "check the AWS_* keys, and what they may do",
            (Some(404), ..) => "create the bucket, or correct its name",
            (Some(301 | 307 | 400), ..) => "check S3_REGION and the bucket's settings",
            _ => return Error::failed(message),
        };
        Error::input(message).help(help)
    }
}

/// As the SDK's own, which needs a second cryptography library. A proxy would read whatever is not encrypted.
fn http_client(is_encrypted: bool) -> SharedHttpClient {
    Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector =
            Connector::builder().tls_provider(tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring));
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.set_proxy_config(is_encrypted.then(ProxyConfig::from_env));
        connector.build()
    })
}

pub fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}
