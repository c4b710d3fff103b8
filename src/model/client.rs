//! Calls one endpoint: within its budgets and its concurrency, with time-outs and retries, and with its key unseen.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use ureq::RequestBuilder;
use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::budget::{Account, Hold};
use super::mask::MASK;
use super::wire::{self, Completion, Dialect};
use super::{Endpoint, Prompt, Reply};
use crate::error::{Error, Result};
use crate::spend::Spend;

const LARGEST_REPLY: u64 = 4 << 20;
const CONNECTING: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// How often a waiting call looks for an interruption.
const GLANCE: Duration = Duration::from_millis(25);

/// A shorter key is a placeholder such as `local`, which code and replies may hold with no harm.
const SHORTEST_SECRET: usize = 8;

/// One for each endpoint, shared by all who call it.
pub struct Client {
    pub endpoint: Endpoint,
    key: Option<String>,
    http: ureq::Agent,
    dialect: Mutex<Dialect>,
    in_flight: Mutex<usize>,
    landed: Condvar,
    /// Once one call has found it unusable, the others fail at once.
    broken: OnceLock<Error>,
}

enum Failure {
    /// It may work later: after this long, if the server said.
    Passing(Error, Option<Duration>),
    /// It may work in the dialect that the server asked for.
    Misspoken,
    /// This request will not work.
    Refused(Error),
    /// No request will.
    Broken(Error),
}

impl Client {
    /// Finds the key, and makes no call.
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let mut http = ureq::Agent::config_builder()
            .user_agent(concat!("ousast/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(endpoint.timeout.0))
            .timeout_connect(Some(CONNECTING));
        // A proxy only tunnels TLS, and would read anything else.
        http = if endpoint.url().starts_with("https:") { http.tls_config(tls()) } else { http.proxy(None) };
        let (in_flight, landed, broken) = Default::default();
        Ok(Self {
            endpoint: endpoint.clone(),
            key: endpoint.key().map_err(|error| error.context(format!("cannot use {}", endpoint.name)))?,
            http: http.build().into(),
            dialect: Dialect::of(endpoint).into(),
            in_flight,
            landed,
            broken,
        })
    }

    /// Each attempt is a call, charged to every account.
    pub fn send(&self, prompt: &Prompt, accounts: &[Arc<Account>], interrupt: &AtomicBool) -> Result<Reply> {
        let _slot = Slot::take(self);
        let (mut spend, mut retries) = (Spend::default(), 0);
        loop {
            proceed(interrupt)?;
            if let Some(error) = self.broken.get() {
                return Err(error.clone());
            }
            let dialect = *self.dialect.lock().unwrap();
            let body = self.hide_key(wire::request(&self.endpoint, dialect, prompt).to_string());
            let dearest = self.endpoint.dearest(body.len());
            let mut hold = Hold::new(accounts, dearest)?;
            proceed(interrupt)?;
            // Until the server says otherwise, it may have charged the most that it could.
            hold.spend = Spend { calls: 1, nanos: dearest, ..Spend::default() };
            let outcome = self.interpret(self.post(body, interrupt)?, dialect, &mut hold.spend);
            spend += hold.spend;
            drop(hold);
            match outcome {
                Ok(Completion { text, is_cut, .. }) => {
                    return Ok(Reply { text: self.hide_key(text), is_cut, spend });
                }
                Err(Failure::Misspoken) => {}
                Err(Failure::Passing(_, wait))
                    if retries < self.endpoint.retries && wait.is_none_or(|wait| wait <= LONGEST_WAIT) =>
                {
                    pause(wait.unwrap_or_else(|| backoff(retries)), interrupt)?;
                    retries += 1;
                }
                Err(Failure::Refused(error)) => return Err(self.blame(error)),
                Err(Failure::Passing(error, _) | Failure::Broken(error)) => {
                    return Err(self.broken.get_or_init(|| self.blame(error)).clone());
                }
            }
        }
    }

    /// Asks for the server's list of models, which is free, and says what that shows.
    pub fn probe(&self) -> Result<&'static str> {
        let request = self.sign(self.http.get(self.endpoint.address_of("/models")));
        let response = request.config().timeout_global(Some(CONNECTING)).build().call().and_then(read);
        let failure = match response {
            Err(error) => self.lost(error, &mut Spend::default()),
            Ok(response) if matches!(response.status().as_u16(), 404 | 405 | 501) => {
                return Ok("it answers, but lists no models, so the name and the key are untried");
            }
            Ok(response) if !response.status().is_success() => {
                self.refusal(&response, Dialect::of(&self.endpoint))
            }
            Ok(response) if wire::lists(response.body(), &self.endpoint.name) => {
                return Ok("it is listed there");
            }
            Ok(_) => return Ok("it answers, but does not list that name"),
        };
        match failure {
            Failure::Passing(error, _) | Failure::Refused(error) | Failure::Broken(error) => {
                Err(self.blame(error))
            }
            Failure::Misspoken => Ok("it answers"),
        }
    }

    fn sign<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        let headers = wire::headers(self.endpoint.provider, self.key.as_deref());
        headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    /// The request has a thread of its own, so that an interruption need not wait for the server.
    fn post(&self, body: String, interrupt: &AtomicBool) -> Result<Result<Response<String>, ureq::Error>> {
        let request = self.sign(self.http.post(self.endpoint.url()));
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || _ = sender.send(request.send(body).and_then(read)));
        loop {
            match receiver.recv_timeout(GLANCE) {
                Err(RecvTimeoutError::Timeout) => proceed(interrupt)?,
                received => return Ok(received.expect("the thread sends before it ends")),
            }
        }
    }

    /// Also lowers `spend` to what the call is known to have cost.
    fn interpret(
        &self,
        response: Result<Response<String>, ureq::Error>,
        dialect: Dialect,
        spend: &mut Spend,
    ) -> Result<Completion, Failure> {
        let response = response.map_err(|error| self.lost(error, spend))?;
        if !response.status().is_success() {
            // A gateway that gave up waiting does not know what the model went on to do.
            if !matches!(response.status().as_u16(), 502 | 504 | 524) {
                spend.nanos = 0;
            }
            return Err(self.refusal(&response, dialect));
        }
        let body = serde_json::from_str(response.body()).ok();
        let completion = body.and_then(|body| wire::completion(self.endpoint.provider, &body));
        let completion = completion.ok_or_else(|| {
            let error = Error::failed(format!("it sent no completion: {}", self.quote(&response)));
            Failure::Passing(error.help("check `provider` and `base_url`"), None)
        })?;
        if let Some(usage) = completion.usage {
            *spend = Spend { calls: 1, nanos: self.endpoint.cost(usage), usage };
        }
        Ok(completion)
    }

    fn lost(&self, error: ureq::Error, spend: &mut Spend) -> Failure {
        use ureq::Error::{BodyExceedsLimit, ConnectionFailed, HostNotFound, Io, Rustls, Timeout};
        use ureq::Timeout::{Connect, Resolve};
        let was_never_sent = match &error {
            Io(error) if is_untrusted(error) => {
                spend.nanos = 0;
                let remedy = "check `base_url`, or name the server's authority in SSL_CERT_FILE";
                return Failure::Broken(Error::input(error).help(remedy));
            }
            Io(error) => error.kind() == ErrorKind::ConnectionRefused,
            other => {
                matches!(other, ConnectionFailed | HostNotFound | Rustls(_) | Timeout(Connect | Resolve))
            }
        };
        let error = match error {
            _ if was_never_sent => {
                spend.nanos = 0;
                Error::input(format!("cannot connect: {error}"))
                    .help("check `base_url`, and that the server is up")
            }
            BodyExceedsLimit(_) => return Failure::Refused(Error::failed("its reply is larger than 4 MiB")),
            Timeout(_) => Error::failed(format!("it did not reply within {:?}", self.endpoint.timeout.0))
                .help("run it again, or raise the model's `timeout`"),
            _ => Error::failed(format!("the connection failed: {error}"))
                .help("check `base_url`, or run it again"),
        };
        Failure::Passing(error, None)
    }

    fn refusal(&self, response: &Response<String>, dialect: Dialect) -> Failure {
        let said = format!("it answered {}: {}", response.status().as_u16(), self.quote(response));
        let broken = |help: &str| Failure::Broken(Error::input(&said).help(help));
        match response.status().as_u16() {
            _ if wire::may_pass(response) => Failure::Passing(
                Error::failed(&said).help("run it again later: what was paid for is kept"),
                wire::wait(response),
            ),
            _ if wire::is_out_of_credit(response) => {
                broken("add credit, or raise the provider's spending limit")
            }
            401 | 403 => match self.endpoint.key_variable() {
                Some(variable) => broken(&format!("check the key in {variable}")),
                None => broken("name the variable that holds the key in `key_env`"),
            },
            500.. => Failure::Refused(Error::failed(&said)),
            300..400 => broken("no redirection is followed: put the final address in `base_url`"),
            404 | 405 => broken("check `name`, `provider` and `base_url`"),
            400 | 422 if dialect.after(response.body()) != dialect => {
                let mut known = self.dialect.lock().unwrap();
                *known = known.after(response.body());
                Failure::Misspoken
            }
            _ => Failure::Refused(
                Error::input(&said).help("if the prompt is too long, lower the model's `batch` or `steps`"),
            ),
        }
    }

    /// A server's words, fit to be shown. They often repeat the key.
    fn quote(&self, response: &Response<String>) -> String {
        let said = wire::complaint(response.body());
        let said = self.key.as_ref().map_or_else(|| said.clone(), |key| said.replace(key, MASK));
        said.chars().filter(|character| !character.is_control()).take(300).collect()
    }

    fn hide_key(&self, text: String) -> String {
        match &self.key {
            Some(key) if key.len() >= SHORTEST_SECRET => text.replace(key, MASK),
            _ => text,
        }
    }

    fn blame(&self, error: Error) -> Error {
        error.context(format!("cannot use {} at {}", self.endpoint.name, self.endpoint.url()))
    }
}

/// One of an endpoint's places for a call. It is kept while waiting to retry, which eases a rate limit.
struct Slot<'c>(&'c Client);

impl<'c> Slot<'c> {
    fn take(client: &'c Client) -> Self {
        let is_full = |count: &mut usize| *count == client.endpoint.concurrency.get();
        *client.landed.wait_while(client.in_flight.lock().unwrap(), is_full).unwrap() += 1;
        Self(client)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.in_flight.lock().unwrap() -= 1;
        self.0.landed.notify_one();
    }
}

fn read(response: Response<ureq::Body>) -> Result<Response<String>, ureq::Error> {
    let (head, body) = response.into_parts();
    let body = body.into_with_config().limit(LARGEST_REPLY).read_to_vec()?;
    Ok(Response::from_parts(head, String::from_utf8_lossy(&body).into_owned()))
}

fn is_untrusted(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}

/// The system's authorities, or those that `SSL_CERT_FILE` names.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange; the provider that has is a large C build"
)]
fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
        .root_certs(RootCerts::Specific(roots.into()))
        .build()
}

/// From half a second to eight, less up to a quarter so that callers spread out.
fn backoff(retries: u32) -> Duration {
    Duration::from_millis(500 << retries.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

fn proceed(interrupt: &AtomicBool) -> Result<()> {
    if interrupt.load(Relaxed) { Err(Error::interrupted()) } else { Ok(()) }
}

fn pause(time: Duration, interrupt: &AtomicBool) -> Result<()> {
    let start = Instant::now();
    while let Some(left) = time.checked_sub(start.elapsed()) {
        proceed(interrupt)?;
        std::thread::sleep(left.min(GLANCE));
    }
    Ok(())
}
