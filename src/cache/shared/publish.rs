//! Writes to a shared cache behind the build: blobs first, then the packs that name them, then the catalogs.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;
use serde_bytes::{ByteBuf, Bytes};

use super::format::{self, Annex, Catalog, Found, Listed, Pack};
use super::{Address, Shared, Topic, at_once, unless};
use crate::cache::LARGEST_INLINE;
use crate::digest::Digest;
use crate::error::Result;

/// Of a pack or a piece of a file, before compression. Whoever wants one entry fetches this much.
const PACK_SIZE: u64 = 2 << 20;

/// Entries are written once they weigh this much, or the first has waited this long.
const ROUND_SIZE: u64 = 16 << 20;
const ROUND_TIME: Duration = Duration::from_secs(10);

/// With this many entries unwritten, the build waits.
const BACKLOG: usize = 16_384;

/// Each race for a catalog has a winner, so this many writers at once all get their turn.
const MOST_RACES: usize = 16;

pub struct Offer {
    topic: Topic,
    key: Digest,
    value: Vec<u8>,
    /// Blobs of the local cache, with their sizes.
    blobs: Vec<(Digest, u64)>,
}

impl Offer {
    fn blob_size(&self) -> u64 {
        self.blobs.iter().map(|blob| blob.1).sum()
    }

    /// The blobs that go in its own pack.
    fn inline(&self) -> &[(Digest, u64)] {
        if self.blob_size() <= LARGEST_INLINE { &self.blobs } else { &[] }
    }
}

impl Shared<'_> {
    /// Writes out what is offered during `build`, and returns when both are done.
    pub fn write_behind(&self, build: impl FnOnce()) {
        struct Closing<'s, 'a>(&'s Shared<'a>);
        impl Drop for Closing<'_, '_> {
            fn drop(&mut self) {
                self.0.outbox.write().unwrap().take();
            }
        }

        let (outbox, inbox) = mpsc::sync_channel(BACKLOG);
        *self.outbox.write().unwrap() = Some(outbox);
        std::thread::scope(|scope| {
            let _closing = Closing(self);
            scope.spawn(move || std::iter::from_fn(|| gather(&inbox)).for_each(|round| self.publish(round)));
            build();
        });
    }

    /// Shares an entry, with the blobs of the local cache that it names. `entry` is called only if it is wanted.
    pub fn offer(&self, topic: Topic, key: Digest, entry: impl FnOnce() -> (Vec<u8>, Vec<(Digest, u64)>)) {
        if let Some(outbox) = self.outbox.read().unwrap().as_ref().filter(|_| self.is_writable()) {
            let (value, blobs) = entry();
            _ = outbox.send(Offer { topic, key, value, blobs });
        }
    }

    fn is_writable(&self) -> bool {
        self.unreadable.get().or(self.unwritable.get()).is_none()
    }

    fn publish(&self, offers: Vec<Offer>) {
        if !self.is_writable() {
            return;
        }
        let annexes = at_once(&offers, |offer| self.put_annexes(offer));
        let whole = offers.iter().zip(annexes).filter_map(|(offer, annexes)| Some((offer, annexes?)));
        let weight = |(offer, _): &(&Offer, _)| {
            offer.value.len() as u64 + offer.inline().iter().map(|blob| blob.1).sum::<u64>()
        };
        let topics = whole.into_group_map_by(|(offer, _)| offer.topic);
        let packs = topics.values().flat_map(|entries| in_packs(entries, weight)).collect_vec();
        let listed = at_once(&packs, |entries| Some((entries[0].0.topic, self.put_pack(entries)?)));
        let topics = listed.into_iter().flatten().into_group_map().into_iter().collect_vec();
        at_once(&topics, |(topic, packs)| self.list(*topic, packs));
    }

    /// Nothing if a blob has left the local cache, or could not be sent.
    fn put_annexes(&self, offer: &Offer) -> Option<Vec<Annex>> {
        let annexed = offer.blobs[offer.inline().len()..].iter().copied().unique();
        let (files, small): (Vec<_>, Vec<_>) = annexed.partition(|blob| self.local.has_file(blob.0));
        let small = at_once(&in_packs(&small, |blob| blob.1), |blobs| {
            let blobs = blobs.iter().map(|blob| self.local.get(blob.0).map(ByteBuf::from));
            self.put(&Pack { entries: Vec::new(), blobs: blobs.collect::<Option<_>>()? }).map(Annex::Blobs)
        });
        small.into_iter().chain(files.iter().map(|file| self.put_file(file.0))).collect()
    }

    fn put_file(&self, digest: Digest) -> Option<Annex> {
        let (mut file, mut hasher) = (File::open(self.local.file(digest)).ok()?, blake3::Hasher::new());
        let mut addresses = Vec::new();
        loop {
            let mut bytes = Vec::new();
            if (&mut file).take(4 * PACK_SIZE).read_to_end(&mut bytes).ok()? == 0 {
                return (Digest::from(hasher.finalize()) == digest).then_some(Annex::File(digest, addresses));
            }
            hasher.update(&bytes);
            let pieces = bytes.chunks(PACK_SIZE as usize).map(Bytes::new).collect_vec();
            addresses
                .extend(at_once(&pieces, |piece| self.put(piece)).into_iter().collect::<Option<Vec<_>>>()?);
        }
    }

    fn put_pack(&self, offers: &[(&Offer, Vec<Annex>)]) -> Option<Listed> {
        let blobs = offers.iter().flat_map(|(offer, _)| offer.inline()).map(|blob| blob.0).unique();
        let blobs = self.local.get_many(&blobs.collect_vec()).into_iter().flatten().map(ByteBuf::from);
        let entries = offers.iter().map(|(offer, annexes)| {
            (offer.key, Found { value: offer.value.clone(), annexes: annexes.clone() })
        });
        let pack = self.put(&Pack { entries: entries.collect(), blobs: blobs.collect() })?;
        Some(Listed { pack, keys: offers.iter().map(|(offer, _)| offer.key.short()).unique().collect() })
    }

    /// Not every server can write on a condition. So a writer looks again, after long enough for any rival who had
    /// read the old catalog to have written, and starts over if it lost.
    fn list(&self, topic: Topic, packs: &[Listed]) -> Option<()> {
        for race in 0..MOST_RACES {
            let (start, is_listed) = (Instant::now(), Cell::new(false));
            let renewed = |old| {
                let mut catalog: Catalog = self.unseal(old).unwrap_or_default();
                is_listed.set(race > 0 && packs.iter().all(|pack| catalog.lists(pack)));
                (!is_listed.get()).then(|| {
                    catalog.renew(packs, |pack| self.fates.lock().unwrap().get(&pack).copied());
                    self.seal(&catalog)
                })
            };
            self.send(|| self.depot.update(topic.0, &renewed))?;
            if is_listed.get() {
                break;
            }
            let rivals = start.elapsed().clamp(Duration::from_millis(40), Duration::from_secs(2));
            std::thread::sleep(rivals.mul_f32(1.0 + fastrand::f32()));
        }
        Some(())
    }

    fn put(&self, value: &impl Serialize) -> Option<Address> {
        self.send(|| self.depot.put(self.seal(value)))
    }

    fn seal(&self, value: &impl Serialize) -> Vec<u8> {
        format::seal(value, self.salt.get().copied().unwrap_or_default())
    }

    fn send<T>(&self, request: impl FnOnce() -> Result<T>) -> Option<T> {
        self.is_writable().then(|| unless(&self.unwritable, request))?
    }
}

/// Waits for a round's worth of entries, or for the build's end.
fn gather(inbox: &Receiver<Offer>) -> Option<Vec<Offer>> {
    let mut offers = vec![inbox.recv().ok()?];
    let (deadline, mut size) = (Instant::now() + ROUND_TIME, 0);
    while let Some(last) = offers.last() {
        size += last.value.len() as u64 + last.blob_size();
        let patience = deadline.checked_duration_since(Instant::now()).filter(|_| size < ROUND_SIZE);
        let Some(offer) = patience.and_then(|patience| inbox.recv_timeout(patience).ok()) else { break };
        offers.push(offer);
    }
    offers.extend(inbox.try_iter().take(BACKLOG));
    Some(offers)
}

/// Cuts a list after each pack's worth.
fn in_packs<T>(items: &[T], weight: impl Fn(&T) -> u64) -> Vec<&[T]> {
    let mut size = 0;
    let fills = |item: &T| {
        size = if size >= PACK_SIZE { 0 } else { size } + weight(item);
        size >= PACK_SIZE
    };
    items.split_inclusive(fills).collect()
}
