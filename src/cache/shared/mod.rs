//! A cache that a team shares, read through and written behind the local one.
//!
//! A request for each entry would cost more than most entries save. So entries travel in packs, and each topic has a
//! catalog of its packs' keys: one request answers every miss, and a few more bring thousands of hits.
//!
//! As with the local cache, nothing here fails a build. After an outage the server is left alone.

mod depot;
mod format;
mod publish;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

pub use self::depot::{Address, Change, Depot, Fetched, Loss};
pub use self::format::Found;
use self::format::{Annex, Catalog, Pack};
use self::publish::Offer;
use super::{Cache, Kind};
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Error, Exit, Result};

/// How many requests one caller has under way.
const WIDTH: usize = 16;

/// Entries that share a catalog. An entry is found only under the topic that it was offered under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Topic(Digest);

impl Topic {
    /// The code is part of it, so that no release meets another's formats.
    pub fn of(name: &impl Serialize) -> Self {
        Self(Digest::of(&(Code::ENGINE, name)))
    }
}

/// One build's use of a shared cache.
pub struct Shared<'a> {
    depot: &'a dyn Depot,
    local: &'a Cache,
    shelves: Mutex<FxHashMap<Topic, Arc<OnceLock<Shelf>>>>,
    /// Whether each pack that was asked for came whole.
    fates: Mutex<FxHashMap<Address, bool>>,
    /// Present while [`Self::write_behind`] is at work.
    outbox: RwLock<Option<SyncSender<Offer>>>,
    unreadable: OnceLock<Error>,
    unwritable: OnceLock<Error>,
    /// Set by the first damage. A server keeps the copy that it has of a blob, so the next needs another address.
    salt: OnceLock<u64>,
}

/// A catalog, and those of its packs that have been fetched.
struct Shelf {
    /// Sorted pairs of a key's start and an index of `packs`.
    keys: Vec<(u64, usize)>,
    packs: Vec<(Address, OnceLock<FxHashMap<Digest, Found>>)>,
}

impl Shelf {
    fn new(Catalog(listed): Catalog) -> Self {
        let keys = listed
            .iter()
            .enumerate()
            .flat_map(|(index, listed)| listed.keys.iter().map(move |key| (u64::from_le_bytes(*key), index)));
        let packs = listed.iter().map(|listed| (listed.pack, OnceLock::new())).collect();
        Self { keys: keys.sorted_unstable().collect(), packs }
    }

    /// The packs that hold a key, the most recently used first.
    fn holders(&self, key: Digest) -> impl Iterator<Item = usize> {
        let start = u64::from_le_bytes(key.short());
        let first = self.keys.partition_point(|pair| pair.0 < start);
        self.keys[first..].iter().take_while(move |pair| pair.0 == start).map(|pair| pair.1)
    }

    fn unfetched(&self, key: Digest) -> Option<usize> {
        self.holders(key).next().filter(|&pack| self.packs[pack].1.get().is_none())
    }
}

impl<'a> Shared<'a> {
    /// Makes no request until it is used.
    pub fn new(depot: &'a dyn Depot, local: &'a Cache) -> Self {
        let (shelves, fates, outbox, unreadable, unwritable, salt) = Default::default();
        Self { depot, local, shelves, fates, outbox, unreadable, unwritable, salt }
    }

    /// Whether the catalog lists a key in a pack that has yet to be fetched.
    pub fn is_away(&self, topic: Topic, key: Digest) -> bool {
        self.with_shelf(topic, |shelf| shelf.unfetched(key).is_some())
    }

    /// Fetches the packs that hold these keys, all at once.
    pub fn prefetch(&self, topic: Topic, keys: &[Digest]) {
        self.with_shelf(topic, |shelf| {
            let packs = keys.iter().filter_map(|&key| shelf.unfetched(key)).unique().collect_vec();
            at_once(&packs, |&pack| _ = self.entries(shelf, pack));
        });
    }

    /// Hands `accept` each entry under a key, until it gives an answer.
    pub fn find<T>(&self, topic: Topic, key: Digest, accept: impl FnMut(&Found) -> Option<T>) -> Option<T> {
        self.with_shelf(topic, |shelf| {
            shelf.holders(key).filter_map(|pack| self.entries(shelf, pack).get(&key)).find_map(accept)
        })
    }

    /// Frees what was fetched for a topic.
    pub fn forget(&self, topic: Topic) {
        self.shelves.lock().unwrap().remove(&topic);
    }

    /// Brings into the local cache those of an entry's blobs that did not come with it.
    pub fn fetch_annexes(&self, found: &Found) {
        at_once(&found.annexes, |annex| match annex {
            Annex::Blobs(pack) => drop(self.open(*pack)),
            Annex::File(digest, _) if self.local.has_file(*digest) => {}
            Annex::File(digest, pieces) => self.local.write_file(*digest, |file| {
                for pieces in pieces.chunks(WIDTH / 4) {
                    for piece in at_once(pieces, |&piece| self.get::<ByteBuf>(piece)) {
                        let Some(piece) = piece else { return io::Result::Ok(false) };
                        file.write_all(&piece)?;
                    }
                }
                Ok(true)
            }),
        });
    }

    /// What the user should hear of, once the build is over.
    pub fn troubles(&self) -> impl Iterator<Item = String> {
        let failure = self.unreadable.get().map(|error| (error, "went on without"));
        let failure = failure.or(self.unwritable.get().map(|error| (error, "stopped adding to")));
        let failure = failure.filter(|(error, _)| error.exit() != Exit::Interrupted);
        let failure = failure
            .map(|(error, what)| format!("the build {what} the shared cache: {}", error.with_remedy()));
        let damage =
            self.salt.get().map(|_| format!("{} holds damaged data, which was not used", self.depot));
        failure.into_iter().chain(damage)
    }

    fn with_shelf<T>(&self, topic: Topic, work: impl FnOnce(&Shelf) -> T) -> T {
        let shelf = self.shelves.lock().unwrap().entry(topic).or_default().clone();
        work(shelf.get_or_init(|| Shelf::new(self.fetch(|| self.depot.read(topic.0)).unwrap_or_default())))
    }

    fn entries<'s>(&self, shelf: &'s Shelf, pack: usize) -> &'s FxHashMap<Digest, Found> {
        let (address, entries) = &shelf.packs[pack];
        entries.get_or_init(|| {
            let entries = self.open(*address);
            self.fates.lock().unwrap().insert(*address, entries.is_some());
            entries.into_iter().flatten().collect()
        })
    }

    /// Puts a pack's blobs in the local cache, and gives its entries.
    fn open(&self, address: Address) -> Option<Vec<(Digest, Found)>> {
        let Pack { entries, blobs } = self.get(address)?;
        for blob in blobs {
            self.local.put(Kind::Blob, Digest::of_bytes(&blob), blob.into_vec());
        }
        Some(entries)
    }

    fn get<T: DeserializeOwned>(&self, address: Address) -> Option<T> {
        self.fetch(|| self.depot.get(address))
    }

    fn fetch<T: DeserializeOwned>(&self, request: impl FnOnce() -> Result<Fetched>) -> Option<T> {
        self.unseal(unless(&self.unreadable, request)?)
    }

    fn unseal<T: DeserializeOwned>(&self, fetched: Fetched) -> Option<T> {
        let value = fetched.and_then(|bytes| format::unseal(&bytes).ok_or(Loss::Damaged));
        if matches!(value, Err(Loss::Damaged)) {
            self.salt.get_or_init(|| fastrand::u64(..));
        }
        value.ok()
    }
}

/// Finds out whether a server can be read and, if it is to be, written.
pub fn probe(depot: &dyn Depot, read_only: bool) -> Result<()> {
    let Topic(name) = Topic::of(&"probe");
    _ = depot.read(name)?;
    if !read_only {
        depot.update(name, &|_| Some(format::seal("probe", 0)))?;
        if depot.read(name)?.is_err() {
            return Err(Error::input(format!("{depot} does not keep what is written to it")));
        }
    }
    Ok(())
}

/// Makes a request unless one has failed, and keeps the first failure.
fn unless<T>(failure: &OnceLock<Error>, request: impl FnOnce() -> Result<T>) -> Option<T> {
    failure.get().is_none().then(request)?.map_err(|error| failure.set(error)).ok()
}

/// Maps on threads that may wait. A pool of rayon's would have the caller steal work while it holds a lock.
fn at_once<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let serve = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        turns.map_while(|turn| Some((turn, work(items.get(turn)?)))).collect_vec()
    };
    std::thread::scope(|scope| {
        let helpers = (1..items.len().min(WIDTH)).map(|_| scope.spawn(serve)).collect_vec();
        let all = serve().into_iter().chain(helpers.into_iter().flat_map(|helper| helper.join().unwrap()));
        all.sorted_by_key(|(turn, _)| *turn).map(|(_, result)| result).collect()
    })
}
