//! What the nodes of one build share when they call models: a client for each endpoint, and the budgets.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::session::Session;
use crate::cache::{Cache, Kind};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Asking;
use crate::model::{Account, Client, Models};
use crate::unit::Units;

#[derive(Default)]
pub struct Spending {
    clients: Mutex<FxHashMap<String, Arc<Client>>>,
    targets: Mutex<FxHashMap<String, Arc<Account>>>,
    run: OnceLock<Arc<Account>>,
}

impl Spending {
    pub fn client(&self, models: &Models, name: &str) -> Result<Arc<Client>> {
        let mut clients = self.clients.lock().unwrap();
        if !clients.contains_key(name) {
            clients.insert(name.to_owned(), Client::new(&models.entries[name])?.into());
        }
        Ok(clients[name].clone())
    }

    /// The budget that all of a target's nodes share, and then the run's. With neither, the target's is zero.
    pub fn accounts(&self, models: &Models, target: &str, asking: &Asking) -> Vec<Arc<Account>> {
        let own = asking.budget.or(models.budget.is_none().then(Default::default)).map(|budget| {
            let open = || Account::new(format!("`{target}`"), budget).into();
            self.targets.lock().unwrap().entry(target.to_owned()).or_insert_with(open).clone()
        });
        let run = models.budget.map(|budget| self.run.get_or_init(|| Account::new("the run", budget).into()));
        own.into_iter().chain(run.cloned()).collect()
    }
}

/// The units that cost money. They outlast `--force` and an upgrade.
pub struct Paid<'s, 'a> {
    pub session: &'s Session<'a>,
    pub case: Option<usize>,
    pub cache: Option<&'s Cache>,
    /// Where they are counted.
    pub tally: &'s dyn Units,
}

impl Units for Paid<'_, '_> {
    fn load(&self, keys: &[Digest]) -> Vec<Option<Vec<u8>>> {
        let mut units = self.cache.map_or_else(|| vec![None; keys.len()], |cache| cache.get_many(keys));
        self.session.read_through(self.case, keys, &mut units);
        units
    }

    fn store(&self, key: Digest, bytes: Vec<u8>) {
        self.session.write_behind(self.case, key, &bytes);
        self.cache.inspect(|cache| cache.put(Kind::Unit, key, bytes));
    }

    fn flush(&self) {
        self.cache.inspect(|cache| cache.flush());
    }

    fn count(&self, computed: usize, reused: usize) {
        self.tally.count(computed, reused);
    }
}
