//! The two protocols: what is posted, and what the replies and refusals mean.

use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::Response;

use super::{Endpoint, Prompt, Provider};
use crate::spend::Usage;
use crate::text::one_line;

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// Where servers of one protocol differ. Each says so by refusing a request.
#[derive(Clone, Copy, PartialEq)]
pub struct Dialect {
    /// `max_completion_tokens`, and not `max_tokens`. A server that lacks the newer name ignores it, and would
    /// overshoot the budget, so the older one goes first.
    has_newer_limit: bool,
    takes_schema: bool,
}

impl Dialect {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self { has_newer_limit: endpoint.is_official(), takes_schema: true }
    }

    /// What to speak after a request was refused as malformed, for this reason.
    pub fn after(self, refusal: &str) -> Self {
        let names = |fields: &[&str]| fields.iter().any(|field| refusal.contains(field));
        Self {
            has_newer_limit: self.has_newer_limit || names(&["max_completion_tokens"]),
            takes_schema: self.takes_schema && !names(&["response_format", "output_config", "schema"]),
        }
    }
}

pub fn headers(provider: Provider, key: Option<&str>) -> Vec<(&'static str, String)> {
    let mut headers = vec![("content-type", "application/json".to_owned())];
    headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
    if provider == Provider::Anthropic {
        headers.push(("anthropic-version", ANTHROPIC_VERSION.to_owned()));
        // The older header is the only one that some compatible servers read.
        headers.extend(key.map(|key| ("x-api-key", key.to_owned())));
    }
    headers
}

pub fn request(endpoint: &Endpoint, dialect: Dialect, prompt: &Prompt) -> Value {
    let message = |role: &str, content: Value| json!({"role": role, "content": content});
    let turns = prompt.turns.iter().zip(["user", "assistant"].into_iter().cycle());
    let schema = prompt.schema.as_ref().filter(|_| dialect.takes_schema);
    let mut body = json!({"model": endpoint.name});
    match endpoint.provider {
        Provider::OpenAi => {
            let turns = [(&prompt.system, "system")].into_iter().chain(turns);
            body["messages"] = turns.map(|(text, role)| message(role, json!(text))).collect();
            let limit = if dialect.has_newer_limit { "max_completion_tokens" } else { "max_tokens" };
            body[limit] = json!(endpoint.max_tokens);
            if let Some(schema) = schema {
                let schema = json!({"name": "reply", "strict": true, "schema": schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
            }
        }
        Provider::Anthropic => {
            // Only what precedes a mark is cached: the part that conversations share, and all of this one.
            let blocks = |text: &str, is_marked: bool| match is_marked {
                true => json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]),
                false => json!([{"type": "text", "text": text}]),
            };
            let turn = |(index, (text, role)): (usize, (&String, _))| {
                message(role, blocks(text, index + 1 == prompt.turns.len()))
            };
            body["system"] = blocks(&prompt.system, true);
            body["messages"] = turns.enumerate().map(turn).collect();
            body["max_tokens"] = json!(endpoint.max_tokens);
            if let Some(schema) = schema {
                body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
            }
        }
    }
    body
}

pub struct Completion {
    pub text: String,
    pub is_cut: bool,
    /// Absent if the server did not say.
    pub usage: Option<Usage>,
}

impl Usage {
    /// Reads a `usage` object of either protocol, as a server sends it or a coding agent passes it on.
    pub fn reported(usage: &Value) -> Option<Self> {
        let count = |pointer: &str| usage.pointer(pointer).and_then(Value::as_u64);
        if let Some((input, output)) = count("/prompt_tokens").zip(count("/completion_tokens")) {
            let cached = count("/prompt_tokens_details/cached_tokens").or(count("/prompt_cache_hit_tokens"));
            let cache_write = count("/prompt_tokens_details/cache_write_tokens").unwrap_or(0);
            return Some(Self { input, cached: cached.unwrap_or(0), cache_write, output });
        }
        let (plain, output) = count("/input_tokens").zip(count("/output_tokens"))?;
        let read = count("/cache_read_input_tokens").unwrap_or(0);
        let cache_write = count("/cache_creation_input_tokens").unwrap_or(0);
        let input = plain.saturating_add(read).saturating_add(cache_write);
        // Unlike the two above, this count is part of `input_tokens` already.
        Some(Self { input, cached: count("/cached_input_tokens").unwrap_or(read), cache_write, output })
    }
}

/// Nothing for a body that is no reply of this protocol, or one that the server broke off.
pub fn completion(provider: Provider, body: &Value) -> Option<Completion> {
    let text_of = |content: &Value| match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        None => content.as_str().unwrap_or_default().to_owned(),
    };
    let (text, stop) = match provider {
        Provider::OpenAi => {
            let choice = &body["choices"][0];
            (text_of(&choice.get("message")?["content"]), &choice["finish_reason"])
        }
        Provider::Anthropic => (text_of(body.get("content")?), &body["stop_reason"]),
    };
    let usage = Usage::reported(&body["usage"]);
    match stop.as_str().unwrap_or_default() {
        "error" | "insufficient_system_resource" => None,
        stop => {
            let is_cut = matches!(stop, "length" | "max_tokens" | "model_context_window_exceeded");
            Some(Completion { text, is_cut, usage })
        }
    }
}

/// Whether a server's list of its models has this one.
pub fn lists(body: &str, name: &str) -> bool {
    let list: Value = serde_json::from_str(body).unwrap_or_default();
    list["data"].as_array().is_some_and(|models| models.iter().any(|model| model["id"] == name))
}

/// What the server said, when it did not reply.
pub fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let said =
        [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
    one_line(said.unwrap_or(body))
}

/// Whether the account has run dry, which no waiting cures.
pub fn is_out_of_credit(response: &Response<String>) -> bool {
    let codes = ["insufficient_quota", "billing_not_active", "spend_limit_reached"];
    response.status() == 402 || codes.iter().any(|code| response.body().contains(code))
}

/// The providers' own rule for which refusals to try again.
pub fn may_pass(response: &Response<String>) -> bool {
    let by_status =
        matches!(response.status().as_u16(), 408 | 409 | 429 | 500..) && !is_out_of_credit(response);
    header(response, "x-should-retry").and_then(|said| said.parse().ok()).unwrap_or(by_status)
}

/// How long the server asks us to wait.
pub fn wait(response: &Response<String>) -> Option<Duration> {
    let number = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(response, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let date = || {
        let then = jiff::fmt::rfc2822::parse(header(response, "retry-after")?).ok()?;
        then.timestamp().duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    number("retry-after-ms", 1e3).or_else(|| number("retry-after", 1.0)).or_else(date)
}

fn header<'r>(response: &'r Response<String>, name: &str) -> Option<&'r str> {
    Some(response.headers().get(name)?.to_str().ok()?.trim())
}
