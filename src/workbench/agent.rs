//! The one adapter for agents: what they are asked, and how status, usage and reply are read from what they print.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::spend::{NANOS, Spend, Usage};

/// The most that an agent may print, in bytes.
const LONGEST_REPLY: usize = 16 << 20;

/// The fields in which coding agents wrap a model's own words.
const ENVELOPES: [&str; 3] = ["result", "response", "structured_output"];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    /// A shell command, which reads a prompt on standard input and prints a reply.
    Command(String),
    /// The target's `model`.
    Model,
}

/// How an agent says that its work ended. Of several, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(ascii_case_insensitive)]
enum Status {
    #[strum(serialize = "done", serialize = "ok", serialize = "success", serialize = "succeeded")]
    #[strum(serialize = "complete", serialize = "completed")]
    Done,
    #[strum(serialize = "unfinished", serialize = "partial", serialize = "incomplete", serialize = "blocked")]
    Unfinished,
    #[strum(serialize = "failed", serialize = "failure", serialize = "error")]
    Failed,
}

type Object = Map<String, Value>;

/// The JSON objects among all that an agent printed, in order, with their envelopes opened.
pub struct Printed(Vec<Object>);

/// The prompt, with the form that the reply must take.
pub fn instruct<T: JsonSchema>(prompt: &str) -> String {
    format!(
        "{prompt}\n\nReply with one JSON object. Its field `status` is \"done\", or \"unfinished\" or \"failed\" \
         with the cause in `summary`. Its other fields follow this schema:\n\n{}\n",
        schemars::schema_for!(T).as_value()
    )
}

pub fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("invalid-reply: {cause}"))
}

impl Printed {
    pub fn read(output: &[u8]) -> Result<Self> {
        if output.len() > LONGEST_REPLY {
            return Err(invalid(format!("the agent printed more than {} MiB", LONGEST_REPLY >> 20)));
        }
        let mut printed = Self(Vec::new());
        printed.search(&encoding_rs::UTF_8.decode(output).0);
        Ok(printed)
    }

    fn search(&mut self, mut text: &str) {
        while let Some(start) = text.find('{') {
            let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Object>();
            let read = match objects.next() {
                Some(Ok(object)) => {
                    self.add(object);
                    objects.byte_offset()
                }
                // What lies within a broken object is no reply of its own.
                Some(Err(error)) if !error.is_eof() => {
                    let lines = text[start..].split_inclusive('\n').take(error.line().saturating_sub(1));
                    (lines.map(str::len).sum::<usize>() + error.column()).max(2) - 1
                }
                _ => return,
            };
            text = &text[text.ceil_char_boundary(start + read)..];
        }
    }

    fn add(&mut self, object: Object) {
        let message = object.get("item").and_then(|item| item.get("text"));
        for wrapped in ENVELOPES.iter().filter_map(|field| object.get(*field)).chain(message) {
            match wrapped {
                Value::String(text) => self.search(text),
                Value::Object(inner) => self.add(inner.clone()),
                _ => {}
            }
        }
        self.0.push(object);
    }

    /// One call, and whatever the agent says that it cost.
    pub fn spend(&self) -> Spend {
        let usage = self.last("usage").unwrap_or_default();
        let cost = |field| self.last(field).or(usage.get(field))?.as_f64();
        let usd = ["total_cost_usd", "cost_usd", "usd"].into_iter().find_map(cost).unwrap_or_default();
        let tokens = Usage::reported(usage).or_else(|| Usage::deserialize(usage).ok());
        Spend { calls: 1, nanos: (usd * NANOS).round() as u64, usage: tokens.unwrap_or_default() }
    }

    /// The last value of a field, whichever object has it.
    fn last(&self, field: &str) -> Option<&Value> {
        self.0.iter().rev().find_map(|object| object.get(field))
    }

    /// The reply, if it is whole and the agent says that it is done.
    pub fn reply<T: DeserializeOwned + JsonSchema>(&self) -> Result<T> {
        let schema = schemars::schema_for!(T);
        let fields = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        // An agent that echoes its prompt prints the schema too.
        let objects = || self.0.iter().filter(|object| !object.contains_key("$schema"));
        let body = objects().rfind(|object| fields.keys().any(|field| object.contains_key(field)));
        if let Some(status) = body.and_then(|body| body.get("status").filter(|_| status_of(body).is_none())) {
            return Err(invalid(format!(
                "the status {status} is not \"done\", \"unfinished\" or \"failed\""
            )));
        }
        let cause = self.last("summary").and_then(Value::as_str).unwrap_or("it gave no cause");
        match (objects().filter_map(status_of).max(), body) {
            (Some(Status::Failed), _) => Err(Error::failed(format!("the agent failed: {cause}"))),
            (Some(Status::Unfinished), _) => {
                Err(Error::unfinished(format!("the agent did not finish: {cause}")))
            }
            (_, None) => Err(invalid("the agent printed no JSON object of the form that it was asked for")),
            (None, _) => Err(invalid("missing field `status`")),
            (Some(Status::Done), Some(body)) => {
                let own = body.clone().into_iter().filter(|(field, _)| fields.contains_key(field));
                serde_json::from_value(own.collect()).map_err(invalid)
            }
        }
    }
}

fn status_of(object: &Object) -> Option<Status> {
    let is_error = object.get("is_error") == Some(&Value::Bool(true));
    is_error.then_some(Status::Failed).or_else(|| object.get("status")?.as_str()?.parse().ok())
}
