//! Budgets that cannot be overshot: the most that a call can cost is set aside before it is made.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;
use std::str::FromStr;
use std::sync::{Arc, Condvar, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const NANOS: f64 = 1e9;

/// What one build may spend. One limit alone leaves the other open; with neither, no call is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// Dollars, by the model's `prices`.
    usd: Option<Dollars>,
    /// Requests, failed and repeated ones included.
    calls: Option<u32>,
}

impl Budget {
    pub const fn of_calls(calls: u32) -> Self {
        Self { usd: None, calls: Some(calls) }
    }

    fn is_zero(&self) -> bool {
        *self == Self::default() || self.calls == Some(0) || self.usd == Some(Dollars(0.0))
    }

    pub(super) fn limits_calls(&self) -> bool {
        self.calls.is_some() || self.is_zero()
    }

    fn covers(&self, calls: u32, nanos: u64) -> bool {
        !self.is_zero()
            && self.calls.is_none_or(|most| calls <= most)
            && self.usd.is_none_or(|most| nanos <= (most.0 * NANOS).round() as u64)
    }
}

/// As `usd=0.50,calls=100`.
impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let add = |budget: Self, part: &str| match part.trim().split_once('=')? {
            ("usd", usd) => Some(Self { usd: Some(usd.parse::<f64>().ok()?.try_into().ok()?), ..budget }),
            ("calls", calls) => Some(Self { calls: Some(calls.parse().ok()?), ..budget }),
            _ => None,
        };
        text.split(',').try_fold(Self::default(), add).ok_or("expected usd=AMOUNT, calls=NUMBER or both")
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.usd, self.calls) {
            (Some(usd), Some(calls)) => write!(f, "usd={},calls={calls}", usd.0),
            (Some(usd), None) => write!(f, "usd={}", usd.0),
            (None, calls) => write!(f, "calls={}", calls.unwrap_or(0)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline)]
pub(super) struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e6).contains(&amount) {
            Ok(Self(amount))
        } else {
            Err("expected dollars, up to a million")
        }
    }
}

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
        write!(f, "{} call{} and ${:.4}", self.calls, if self.calls == 1 { "" } else { "s" }, self.usd())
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

/// What has been spent by the calls that are charged to it. The default one only counts.
#[derive(Default)]
pub struct Account {
    /// With its owner, as in "the run".
    limit: Option<(Budget, String)>,
    balance: Mutex<Balance>,
    settled: Condvar,
}

#[derive(Default)]
struct Balance {
    spent: Spend,
    /// Set aside for the calls in flight.
    held: Spend,
}

impl Account {
    pub fn new(owner: impl Into<String>, budget: Budget) -> Self {
        Self { limit: Some((budget, owner.into())), ..Self::default() }
    }

    pub fn spent(&self) -> Spend {
        self.balance.lock().unwrap().spent
    }

    /// Adds what was spent with nothing set aside, as by a program that only reports it afterwards.
    pub fn add(&self, spend: Spend) {
        self.balance.lock().unwrap().spent += spend;
    }

    /// Calls in flight mostly cost less than they hold, so one that does not fit beside them waits for them.
    fn hold(&self, nanos: u64) -> Result<()> {
        let mut balance = self.balance.lock().unwrap();
        while let Some((budget, owner)) = &self.limit {
            let Balance { spent, held } = *balance;
            let (calls, due) = (spent.calls + 1, spent.nanos.saturating_add(nanos));
            if budget.covers(calls + held.calls, due.saturating_add(held.nanos)) {
                break;
            } else if budget.is_zero() {
                return Err(Error::unfinished(format!("the budget of {owner} is zero"))
                    .help("give it one, such as `budget: {usd: 1, calls: 200}`"));
            } else if !budget.covers(calls, due) {
                let cause = match budget.covers(calls, 0) {
                    true => format!("cannot cover a further call of up to ${:.4}", nanos as f64 / NANOS),
                    false => "is spent".to_owned(),
                };
                return Err(Error::unfinished(format!("the budget of {owner} ({budget}) {cause}"))
                    .help("run it again to go on from here, or raise the budget"));
            }
            balance = self.settled.wait(balance).unwrap();
        }
        balance.held += Spend { calls: 1, nanos, ..Spend::default() };
        Ok(())
    }
}

/// One call's reservation in several accounts. Dropping it charges them `spend`, and frees the rest.
pub(super) struct Hold<'a> {
    accounts: &'a [Arc<Account>],
    nanos: u64,
    pub spend: Spend,
}

impl<'a> Hold<'a> {
    pub fn new(accounts: &'a [Arc<Account>], nanos: u64) -> Result<Self> {
        let mut hold = Self { accounts: &[], nanos, spend: Spend::default() };
        for (index, account) in accounts.iter().enumerate() {
            account.hold(nanos)?;
            hold.accounts = &accounts[..=index];
        }
        Ok(hold)
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        for account in self.accounts {
            let mut balance = account.balance.lock().unwrap();
            balance.held.calls -= 1;
            balance.held.nanos -= self.nanos;
            balance.spent += self.spend;
            account.settled.notify_all();
        }
    }
}
