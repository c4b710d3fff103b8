//! Language models: providers, budgets and the investigator. It does not know the engine.
//!
//! A [`Model`] is a provider's [`Client`] with the [`Account`]s that pay for it. An [`Investigation`] lets any
//! [`Agent`] look through a [`Reader`] until it answers. A [`Panel`] holds the investigations of
//! [`passes`] and of a [`hunt`], and keeps their results.

mod budget;
mod client;
mod corpus;
mod endpoint;
pub mod hunt;
mod investigator;
mod mask;
mod panel;
pub mod passes;
mod reader;
mod trail;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::budget::{Account, Budget};
pub use self::client::Client;
pub use self::corpus::{Citation, Corpus, function_at};
pub use self::endpoint::{Endpoint, Models, Provider};
pub use self::investigator::{Conclusion, Investigation, Toolbox};
pub use self::mask::{mask, mask_file};
pub use self::panel::{Forecast, Matter, Panel, Ruling};
pub use self::reader::{Look, Reader};
use crate::digest::Digest;
use crate::error::Result;
use crate::spend::Spend;
use crate::unit::Units;

/// A conversation so far. It only ever grows at its end, so that a provider can cache the rest.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Prompt {
    pub system: String,
    /// Ours and the model's in turn, starting and ending with ours.
    pub turns: Vec<String>,
    /// The JSON Schema of the reply. A server may ignore it.
    pub schema: Option<Value>,
}

impl Prompt {
    fn digest(&self) -> Digest {
        Digest::of_bytes(&serde_json::to_vec(self).expect("a prompt is plain data"))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// It stopped at the limit on its length.
    pub is_cut: bool,
    /// What it cost when it was paid for.
    pub spend: Spend,
}

/// Whatever replies to prompts.
pub trait Agent: Sync {
    fn reply(&self, prompt: &Prompt) -> Result<Reply>;
}

/// An endpoint, as one piece of work may use it. A call that some account cannot afford is an
/// [`Error::unfinished`](crate::error::Error::unfinished).
pub struct Model<'a> {
    pub client: Arc<Client>,
    /// Every call is charged to each. All models must list those that they share in the same order.
    pub accounts: Vec<Arc<Account>>,
    /// Keeps each reply, so that no prompt is paid for twice.
    pub paid: &'a dyn Units,
    pub interrupt: &'a AtomicBool,
}

impl Model<'_> {
    pub fn endpoint(&self) -> &Endpoint {
        &self.client.endpoint
    }
}

impl Agent for Model<'_> {
    fn reply(&self, prompt: &Prompt) -> Result<Reply> {
        let [whole, cut] = self.endpoint().keys(&("reply", prompt.digest()));
        let stored = self.paid.load(&[whole, cut]).into_iter().flatten();
        if let Some(reply) = stored.filter_map(|bytes| postcard::from_bytes(&bytes).ok()).next() {
            return Ok(reply);
        }
        let reply = self.client.send(prompt, &self.accounts, self.interrupt)?;
        let bytes = postcard::to_stdvec(&reply).expect("a reply is plain data");
        self.paid.store(if reply.is_cut { cut } else { whole }, bytes);
        self.paid.flush();
        Ok(reply)
    }
}
