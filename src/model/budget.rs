//! Budgets that cannot be overshot: the most that a call can cost is set aside before it is made.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Condvar, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::spend::{NANOS, Spend};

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
