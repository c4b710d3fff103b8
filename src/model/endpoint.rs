//! The `models` key of a graph: where each model is, and what it costs.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ureq::http::Uri;

use super::budget::{Budget, Dollars};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::settings::Time;
use crate::spend::Usage;
use crate::variables::Variables;

/// A graph's `models` and its `budget` for a whole run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Models {
    pub entries: IndexMap<String, Endpoint>,
    pub budget: Option<Budget>,
}

/// A model, and the server that runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub provider: Provider,
    /// The server's address, as its SDK takes it. The default is the provider's own.
    #[schemars(with = "Option<String>")]
    base_url: Option<Address>,
    /// The model's name on that server.
    pub name: String,
    /// The variable that holds the key. The provider's own server has a default; any other gets no key unasked.
    key_env: Option<String>,
    /// A file to look for that variable in. The default is `.env`, beside the graph file.
    #[serde(default = "dot_env")]
    #[schemars(with = "String")]
    env_file: Utf8PathBuf,
    /// Dollars for a million tokens. Without them only `calls` can limit it.
    pub prices: Option<Prices>,
    /// The most tokens in one reply, reasoning included.
    #[serde(default = "positive::<2048, NonZeroU32>")]
    pub max_tokens: NonZeroU32,
    /// How long one call may take.
    #[serde(default = "two_minutes")]
    #[schemars(extend("type" = ["string", "number"]), with = "String")]
    pub timeout: Time,
    /// How often a call that may yet succeed is made again.
    #[serde(default = "number::<3>")]
    pub retries: u32,
    /// How many calls are in flight at once.
    #[serde(default = "positive::<4, NonZeroUsize>")]
    pub concurrency: NonZeroUsize,
    /// How many look-ups the model may make in one conversation of a pass.
    #[serde(default = "number::<6>")]
    pub steps: u32,
    /// How many candidates of one file share a conversation.
    #[serde(default = "positive::<6, NonZeroUsize>")]
    pub batch: NonZeroUsize,
}

fn number<const N: u32>() -> u32 {
    N
}

fn positive<const N: u16, T: From<NonZeroU16>>() -> T {
    NonZeroU16::new(N).expect("it is positive").into()
}

fn two_minutes() -> Time {
    Time(Duration::from_secs(120))
}

fn dot_env() -> Utf8PathBuf {
    ".env".into()
}

/// The protocol that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// Chat Completions, at OpenAI or any compatible server.
    OpenAi,
    /// Messages, at Anthropic or any compatible server.
    Anthropic,
}

impl Provider {
    /// Its own server, and the route that takes prompts.
    fn home(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("https://api.openai.com", "/chat/completions"),
            Self::Anthropic => ("https://api.anthropic.com", "/messages"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    input: Dollars,
    /// Input that is read from the provider's cache. The default is `input`.
    cached: Option<Dollars>,
    /// Input that the provider reports as written to its cache. The default is a quarter more than `input`.
    cache_write: Option<Dollars>,
    output: Dollars,
}

impl Prices {
    /// For plain, cached and newly cached input.
    fn of_input(&self) -> [f64; 3] {
        let or = |price: Option<Dollars>, share: f64| price.map_or(self.input.0 * share, |price| price.0);
        [self.input.0, or(self.cached, 1.0), or(self.cache_write, 1.25)]
    }
}

/// An HTTP address with no credentials, which messages and keys may therefore hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Address(String);

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_http = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
        if !text.trim().parse().is_ok_and(is_http) {
            Err("expected an address such as https://example.org/v1")
        } else if text.contains(['@', '?', '#']) {
            Err("an address cannot hold credentials or a query: name the key's variable in `key_env`")
        } else {
            Ok(Self(text.trim().trim_end_matches('/').to_owned()))
        }
    }
}

impl Endpoint {
    /// As a graph file in `folder` means it.
    pub fn beside(self, folder: &Utf8Path) -> Self {
        Self { env_file: folder.join(self.env_file), ..self }
    }

    /// Where prompts are posted.
    pub fn url(&self) -> String {
        self.address_of(self.provider.home().1)
    }

    pub(super) fn address_of(&self, route: &str) -> String {
        let (official, posted) = self.provider.home();
        let base = self.base_url.as_ref().map_or(official, |address| &address.0).trim_end_matches(posted);
        // One SDK takes its address with the version and the other without, and people mix them up.
        let has_version = match self.provider {
            Provider::OpenAi => base.matches('/').count() > 2,
            Provider::Anthropic => base.ends_with("/v1"),
        };
        format!("{base}{}{route}", if has_version { "" } else { "/v1" })
    }

    /// Whether the server is the provider's own.
    pub(super) fn is_official(&self) -> bool {
        self.url() == Self { base_url: None, ..self.clone() }.url()
    }

    /// Which model this is. Prices, limits and the key have no say in it.
    pub fn identity(&self) -> Digest {
        Digest::of(&(self.url(), &self.name))
    }

    /// Where this model's answer to `question` is kept, and where its failure to give one is. More room for its
    /// reply may cure that, and leaves the answers as they are.
    pub(super) fn keys(&self, question: &impl Serialize) -> [Digest; 2] {
        let key = Digest::of(&(self.identity(), question));
        [key, Digest::of(&(key, self.max_tokens))]
    }

    pub(super) fn key_variable(&self) -> Option<&str> {
        let usual = match self.provider {
            Provider::OpenAi => "OPENAI_API_KEY",
            Provider::Anthropic => "ANTHROPIC_API_KEY",
        };
        self.key_env.as_deref().or(self.is_official().then_some(usual))
    }

    /// No error repeats a value, nor a name that may be the key itself.
    pub(super) fn key(&self) -> Result<Option<String>> {
        let Some(name) = self.key_variable() else { return Ok(None) };
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Error::input("`key_env` is not the name of a variable")
                .help("keep the key out of the graph, in a variable that `key_env` names"));
        }
        let remedy = format!("set it in the environment, or in {}", self.env_file);
        match Variables::from_file(&self.env_file)?.get(name).as_deref().map(str::trim) {
            None | Some("") => Err(Error::input(format!("the key {name} is not set")).help(remedy)),
            Some(key) if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.to_owned())),
            Some(_) => Err(Error::input(format!("{name} holds characters that no key has")).help(remedy)),
        }
    }

    /// In billionths of a dollar.
    pub fn cost(&self, usage: Usage) -> u64 {
        let Some(prices) = self.prices else { return 0 };
        let plain = usage.input.saturating_sub(usage.cached.saturating_add(usage.cache_write));
        let input = [plain, usage.cached, usage.cache_write].into_iter().zip(prices.of_input());
        let each =
            input.chain([(usage.output, prices.output.0)]).map(|(tokens, price)| tokens as f64 * price);
        (each.sum::<f64>() * 1e3).round() as u64
    }

    /// The most that a request of this many bytes can cost: no token is shorter than a byte.
    pub(super) fn dearest(&self, bytes: usize) -> u64 {
        /// What a server's own template may add.
        const TEMPLATE: u64 = 512;
        let (input, output) = (bytes as u64 + TEMPLATE, self.max_tokens.get().into());
        let splits = [(0, 0), (input, 0), (0, input)].into_iter();
        splits
            .map(|(cached, cache_write)| self.cost(Usage { input, cached, cache_write, output }))
            .fold(0, u64::max)
    }

    /// Refuses budgets that could never stop this model.
    pub fn check_limited(&self, budgets: &[Option<Budget>]) -> Result<(), &'static str> {
        let mut budgets = budgets.iter().flatten().peekable();
        let is_limited =
            self.prices.is_some() || budgets.peek().is_none() || budgets.any(Budget::limits_calls);
        if is_limited { Ok(()) } else { Err("a model with no `prices` needs a budget of `calls`") }
    }
}
