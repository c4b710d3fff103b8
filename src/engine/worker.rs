//! The far end of a [trip](super::trip): a build in a worker's folder, and the account that goes home.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Mutex;

use camino::Utf8Path;
use serde_bytes::ByteBuf;

use super::built::{Done, State};
use super::trip::{ACCOUNT, Account, Arrival, Bundle, UNITS};
use super::{Observer, Request};
use crate::cache::{Cache, Kind};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::graph::Graph;

/// Builds with the units that were sent along. A node that fails is left out of the account, and shows its error
/// when it runs at home.
pub fn work(request: &Request) -> Result<()> {
    let cache = Cache::new(request.cache_dir, Some(u64::MAX));
    for file in Utf8Path::new(UNITS).read_dir_utf8().into_iter().flatten().flatten() {
        let bundle = fs::read(file.path()).ok().and_then(|bytes| postcard::from_bytes::<Bundle>(&bytes).ok());
        bundle.into_iter().flatten().for_each(|(key, unit)| cache.put(Kind::Unit, key, unit.into_vec()));
    }
    cache.flush();

    let clerk = Clerk::default();
    super::build(&Request { keep_going: true, observer: &clerk, ..*request })?;
    let [used, stored] = clerk.keys.into_inner().unwrap().map(Vec::from_iter);
    let units = stored.iter().zip(cache.get_many(&stored));
    let stored = units.filter_map(|(key, unit)| Some((*key, ByteBuf::from(unit?)))).collect();
    let account = Account { stored, used, ..clerk.account.into_inner().unwrap() };
    fs::write(ACCOUNT, postcard::to_stdvec(&account).expect("an account is plain data"))
        .or_failed(|| "cannot write the account")
}

#[derive(Default)]
struct Clerk {
    account: Mutex<Account>,
    /// Of the units that were used, and of those among them that were stored.
    keys: Mutex<[BTreeSet<Digest>; 2]>,
}

impl Observer for Clerk {
    fn finished(&self, graph: &Graph, done: &Done, log: &[u8], _: Option<&Error>) {
        if done.has_outputs {
            let unfinished = (done.state == State::Unfinished).then(|| done.reason.clone());
            let arrival = Arrival { basis: done.basis, unfinished, units: done.units, log: log.to_vec() };
            self.account.lock().unwrap().arrivals.insert(graph.target(done.node).to_owned(), arrival);
        }
    }

    fn units(&self, keys: &[Digest], are_new: bool) {
        let [used, stored] = &mut *self.keys.lock().unwrap();
        used.extend(keys);
        stored.extend(keys.iter().filter(|_| are_new));
    }
}
