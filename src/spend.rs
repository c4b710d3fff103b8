//! What calls to models and agents cost, in one shape for all of them.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::text::counted;

/// How many of [`Spend::nanos`] make a dollar.
pub const NANOS: f64 = 1e9;

/// Tokens, in one shape for every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The whole prompt, the next two included.
    pub input: u64,
    /// Read from the provider's cache.
    pub cached: u64,
    /// Written to it.
    pub cache_write: u64,
    pub output: u64,
}

impl Usage {
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            input: join(self.input, other.input),
            cached: join(self.cached, other.cached),
            cache_write: join(self.cache_write, other.cache_write),
            output: join(self.output, other.output),
        }
    }

    pub fn by_kind(self) -> BTreeMap<String, u64> {
        let Self { input, cached, cache_write, output } = self;
        let kinds = [("input", input), ("cached", cached), ("cache_write", cache_write), ("output", output)];
        kinds.map(|(kind, tokens)| (kind.to_owned(), tokens)).into()
    }
}

/// What some work has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    pub calls: u32,
    /// Billionths of a dollar, so that sums are exact in any order.
    pub nanos: u64,
    pub usage: Usage,
}

impl Spend {
    pub fn usd(&self) -> f64 {
        self.nanos as f64 / NANOS
    }

    /// One of several parts that add up to the whole.
    pub fn share(self, index: usize, parts: usize) -> Self {
        let part = |whole: u64| whole / parts as u64 + u64::from((index as u64) < whole % parts as u64);
        let usage = self.usage.zip(self.usage, |whole, _| part(whole));
        Self { calls: part(self.calls.into()) as u32, nanos: part(self.nanos), usage }
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and ${:.4}", counted(self.calls as usize, "call"), self.usd())
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.nanos = self.nanos.saturating_add(other.nanos);
        self.usage = self.usage.zip(other.usage, u64::saturating_add);
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
