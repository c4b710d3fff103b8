//! The connection to one server: its address, TLS, headers, capabilities, time limits and retries.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use tokio::sync::OnceCell;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap, MetadataValue};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Uri};
use tonic::{Code, Request, Response, Status};

use super::api::capabilities_client::CapabilitiesClient;
use super::api::{self, digest_function::Value::Sha256};
use crate::error::{Context, Error, Result};
use crate::network::{self, GREETING, RUNTIME};
use crate::remote::Settings;

/// No part of an instance's name may be one of these.
const KEYWORDS: &[&str] =
    &["blobs", "uploads", "actions", "actionResults", "operations", "capabilities", "compressed-blobs"];

/// Most servers refuse a message of over 4 MiB, whatever their capabilities say.
const LARGEST_BATCH: u64 = 3 << 20;

/// Of a reply. A result with many files can pass the usual limit.
pub const LARGEST_MESSAGE: usize = 256 << 20;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What a server is used for.
pub struct Role {
    pub flag: &'static str,
    /// Starts the names of its variables.
    pub prefix: &'static str,
    /// How often a request is tried.
    pub attempts: u32,
}

pub struct Server {
    pub role: Role,
    url: String,
    pub instance: String,
    endpoint: Endpoint,
    headers: MetadataMap,
    pub interrupt: Arc<AtomicBool>,
    channel: OnceLock<Channel>,
    capabilities: OnceCell<Result<api::ServerCapabilities>>,
}

impl Server {
    pub fn new(url: &str, role: Role, settings: &Settings) -> Result<Self> {
        let Role { flag, prefix, .. } = role;
        let refuse = |cause: &str| {
            Error::input(format!("the URL of {flag} {cause}")).help("write grpc[s]://host[:port][/instance]")
        };
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (authority, instance) = rest.split_once('/').unwrap_or((rest, ""));
        if url.contains(['@', '?']) {
            return Err(refuse(&format!("holds credentials or options; keys belong in {prefix}_HEADERS")));
        } else if let Some(word) = instance.split('/').find(|part| KEYWORDS.contains(part)) {
            return Err(refuse(&format!("has `{word}` in its instance's name, which the protocol forbids")));
        }
        let is_secure = scheme == "grpcs";
        let uri = format!("{}://{authority}", if is_secure { "https" } else { "http" }).parse::<Uri>().ok();
        let is_sound = |uri: &Uri| uri.host() == Some(authority) || uri.port().is_some();
        let mut endpoint =
            Endpoint::from(uri.filter(is_sound).ok_or_else(|| refuse("has a bad host or port"))?)
                .connect_timeout(GREETING / 2)
                .tcp_keepalive(Some(Duration::from_secs(30)))
                // With the protocol's own 64 KiB, a distant server could send little in each round trip.
                .initial_stream_window_size(8 << 20)
                .initial_connection_window_size(64 << 20);
        if is_secure {
            let configured = endpoint.tls_config(tls(prefix, settings)?);
            endpoint = (configured.map_err(|error| network::root_cause(&error)))
                .or_input(|| format!("cannot set up TLS for {flag}"))?;
        }
        let instance = instance.trim_matches('/').to_owned();
        Ok(Self {
            role,
            url: url.to_owned(),
            instance,
            endpoint,
            headers: headers(prefix, settings)?,
            interrupt: settings.interrupt.clone(),
            channel: OnceLock::new(),
            capabilities: OnceCell::new(),
        })
    }

    /// It connects when it is first used, and again after a break.
    pub fn channel(&self) -> Channel {
        let connect = || {
            let _runtime = RUNTIME.enter();
            self.endpoint.connect_lazy()
        };
        self.channel.get_or_init(connect).clone()
    }

    pub fn request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.headers.clone(), Default::default(), message)
    }

    /// Asked for once. If that fails, so does all else, at once.
    pub async fn capabilities(&self) -> Result<&api::ServerCapabilities> {
        let ask = || async {
            let capabilities =
                within(GREETING, self.greet()).await.map_err(|status| self.unusable(&status))?;
            let functions = capabilities.cache_capabilities.as_ref().map(|cache| &cache.digest_functions);
            if capabilities.low_api_version.as_ref().is_some_and(|version| version.major > 2) {
                Err(self.lacks("version 2 of the Remote Execution API"))
            } else if functions.is_some_and(|functions| !functions.contains(&Sha256.into())) {
                Err(self.lacks("SHA-256 digests"))
            } else {
                Ok(capabilities)
            }
        };
        self.capabilities.get_or_init(ask).await.as_ref().map_err(Error::clone)
    }

    /// A request that any live server answers at once.
    pub async fn greet(&self) -> Result<api::ServerCapabilities, Status> {
        self.call(GREETING, async || {
            let request = self.request(api::GetCapabilitiesRequest { instance_name: self.instance.clone() });
            CapabilitiesClient::new(self.channel()).get_capabilities(request).await.map(Response::into_inner)
        })
        .await
    }

    /// The most bytes in one batched request or its reply.
    pub async fn largest_batch(&self) -> Result<u64> {
        let cache = self.capabilities().await?.cache_capabilities.as_ref();
        let stated = cache.map(|cache| cache.max_batch_total_size_bytes.unsigned_abs());
        Ok(stated.filter(|&size| size > 0).map_or(LARGEST_BATCH, |size| size.min(LARGEST_BATCH)))
    }

    /// Tries until the answer is one that would not change. An attempt that outlasts `limit` is the last.
    pub async fn call<T>(
        &self,
        limit: Duration,
        attempt: impl AsyncFn() -> Result<T, Status>,
    ) -> Result<T, Status> {
        let mut failures = 0;
        loop {
            match within(limit, attempt()).await {
                Err(status) => self.pause(&mut failures, status).await?,
                done => return done,
            }
        }
    }

    /// Waits before another attempt, or gives the failure back if there should be none.
    pub async fn pause(&self, failures: &mut u32, status: Status) -> Result<(), Status> {
        use Code::{Aborted, Cancelled, Internal, ResourceExhausted, Unavailable, Unknown};
        *failures += 1;
        let asked = retry_delay(&status);
        let may_pass = matches!(
            status.code(),
            Aborted | Cancelled | Internal | ResourceExhausted | Unavailable | Unknown
        );
        if *failures >= self.role.attempts || !may_pass && asked.is_none() {
            return Err(status);
        }
        let usual = 50 << *failures;
        let usual = Duration::from_millis(usual + fastrand::u64(..usual / 2));
        tokio::time::sleep(asked.unwrap_or(usual).min(LONGEST_PAUSE)).await;
        Ok(())
    }

    pub fn lacks(&self, what: &str) -> Error {
        Error::input(format!("{self} does not offer {what}"))
            .help(format!("check the server's settings, and the instance that {} names", self.role.flag))
    }

    fn unusable(&self, status: &Status) -> Error {
        let prefix = self.role.prefix;
        Error::input(format!("cannot reach {self}: {}", cause(status))).help(match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => format!("check {prefix}_HEADERS"),
            _ if self.url.starts_with("grpcs") => {
                format!("check the URL, the network, {prefix}_CA and {prefix}_HEADERS")
            }
            _ => "check the URL and the network; a server with TLS needs grpcs://".to_owned(),
        })
    }

    /// A failure of a server that had answered before.
    pub fn failure(&self, doing: &str, status: &Status) -> Error {
        Error::failed(format!("cannot {doing} {self}: {}", cause(status)))
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let late = |_| Status::deadline_exceeded(format!("no answer within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(late)?
}

/// The failure that a reply holds for one of its parts, if it does.
pub fn check(status: Option<rpc::Status>) -> Result<(), Status> {
    status.filter(|status| status.code != 0).map_or(Ok(()), |status| {
        Err(Status::with_details(status.code.into(), &status.message, status.encode_to_vec().into()))
    })
}

fn cause(status: &Status) -> String {
    let said = || format!("{:?}: {}", status.code(), status.message());
    std::error::Error::source(status).map_or_else(said, network::root_cause)
}

/// How long a server asks to be left alone.
fn retry_delay(status: &Status) -> Option<Duration> {
    #[derive(Message)]
    struct RetryInfo {
        #[prost(message, optional, tag = "1")]
        retry_delay: Option<protobuf::Duration>,
    }

    let details = rpc::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|detail| detail.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&*info.value).ok()?.retry_delay?;
    Some(Duration::new(delay.seconds.try_into().ok()?, delay.nanos.try_into().ok()?))
}

fn tls(prefix: &str, settings: &Settings) -> Result<ClientTlsConfig> {
    let read = |suffix| {
        let name = format!("{prefix}_{suffix}");
        let read = |path| std::fs::read(path).or_input(|| format!("cannot read the file that {name} names"));
        settings.variables.get(&name).map(read).transpose()
    };
    let tls = match read("CA")? {
        Some(authority) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    match (read("CERT")?, read("KEY")?) {
        (Some(certificate), Some(key)) => Ok(tls.identity(Identity::from_pem(certificate, key))),
        (None, None) => Ok(tls),
        _ => Err(Error::input(format!("{prefix}_CERT and {prefix}_KEY must be set together"))),
    }
}

/// The user's headers, and the one by which a server tells tools and builds apart.
fn headers(prefix: &str, settings: &Settings) -> Result<MetadataMap> {
    let name = format!("{prefix}_HEADERS");
    let mut headers = MetadataMap::new();
    let lines = settings.variables.get(&name).unwrap_or_default();
    for line in lines.lines().filter(|line| !line.trim().is_empty()) {
        let header = line.split_once([':', '=']).and_then(|(key, value)| {
            let mut value: AsciiMetadataValue = value.trim().parse().ok()?;
            value.set_sensitive(true);
            Some((key.trim().parse::<AsciiMetadataKey>().ok()?, value))
        });
        let (key, value) = header.ok_or_else(|| {
            Error::input(format!("{name} has a line that is no header"))
                .help("write one on each line, as in `authorization: Bearer TOKEN`")
        })?;
        headers.append(key, value);
    }
    let tool =
        api::ToolDetails { tool_name: "ousast".into(), tool_version: env!("CARGO_PKG_VERSION").into() };
    let about = api::RequestMetadata {
        tool_details: Some(tool),
        tool_invocation_id: uuid::Uuid::new_v4().to_string(),
        ..Default::default()
    };
    let about = MetadataValue::from_bytes(&about.encode_to_vec());
    headers.insert_bin("build.bazel.remote.execution.v2.requestmetadata-bin", about);
    Ok(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_that_a_reply_asks_for_is_found() {
        // Field 1 holds a duration, whose field 1 is its seconds.
        let info = protobuf::Any {
            type_url: "type.googleapis.com/google.rpc.RetryInfo".into(),
            value: vec![10, 2, 8, 7],
        };
        let refusal =
            |details| check(Some(rpc::Status { code: 8, message: String::new(), details })).unwrap_err();
        assert_eq!(retry_delay(&refusal(vec![info])), Some(Duration::from_secs(7)));
        assert_eq!(retry_delay(&refusal(Vec::new())), None);
    }
}
