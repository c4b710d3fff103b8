//! Moves blobs to and from a server's content-addressed store: small ones in batches, large ones as streams.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tokio::sync::OnceCell;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

use super::api::content_addressable_storage_client::ContentAddressableStorageClient as Client;
use super::api::{self, batch_update_blobs_request};
use super::blob::{Blob, Blobs, Hasher, address, address_of};
use super::server::{LARGEST_MESSAGE, Server, check, within};
use crate::cache::shared::{Address, Fetched, Loss};
use crate::error::{Context, Error, Result};
use crate::network::patience;

/// What a blob adds to a batch besides its bytes.
const OVERHEAD: u64 = 128;

/// Sending this little is quicker than asking whether it is needed.
const TRIFLE: u64 = 64 << 10;

/// Of one message in a stream.
const CHUNK: u64 = 256 << 10;

/// How many requests one caller has under way.
const WIDTH: usize = 4;

pub struct Store {
    pub server: Server,
    /// Streams that are being sent, so that the many jobs that need one large input wait for one upload.
    streams: Mutex<FxHashMap<Address, Arc<OnceCell<()>>>>,
}

impl Store {
    pub fn new(server: Server) -> Self {
        Self { server, streams: Mutex::default() }
    }

    fn client(&self) -> Client<Channel> {
        Client::new(self.server.channel()).max_decoding_message_size(LARGEST_MESSAGE)
    }

    /// Sends the blobs that the server lacks or, with `all`, every one.
    pub async fn upload(&self, Blobs(blobs): &Blobs, all: bool) -> Result<()> {
        let largest = self.server.largest_batch().await?;
        let cache = self.server.capabilities().await?.cache_capabilities.as_ref();
        let limit = cache.map_or(0, |cache| cache.max_cas_blob_size_bytes.unsigned_abs());
        let mut addresses = blobs.keys().copied().filter(|blob| blob.size > 0).collect_vec();
        if let Some(blob) = addresses.iter().find(|blob| limit > 0 && blob.size > limit) {
            return Err(self
                .server
                .lacks(&format!("room for a file of {} bytes, but only {limit}", blob.size)));
        }
        let send = async {
            if !all && addresses.iter().map(|blob| blob.size).sum::<u64>() > TRIFLE {
                addresses = self.missing(&addresses).await?;
                addresses.retain(|address| blobs.contains_key(address));
            }
            let transfers = stream::iter(batches(addresses, largest)).map(async |batch| match batch {
                Transfer::Batch(batch) => self.send_batch(&batch, blobs).await,
                Transfer::Stream(address) => self.send_once(address, &blobs[&address]).await,
            });
            transfers.buffer_unordered(WIDTH).try_collect().await
        };
        send.await.map_err(|status| self.server.failure("send files to", &status))
    }

    async fn missing(&self, addresses: &[Address]) -> Result<Vec<Address>, Status> {
        let mut missing = Vec::new();
        for addresses in addresses.chunks(16_384) {
            let request = api::FindMissingBlobsRequest {
                instance_name: self.server.instance.clone(),
                blob_digests: addresses.iter().map(|&address| address.into()).collect(),
                ..Default::default()
            };
            let ask = async || self.client().find_missing_blobs(self.server.request(request.clone())).await;
            let reply = self.server.call(patience(addresses.len() as u64 * OVERHEAD), ask).await?;
            missing.extend(reply.get_ref().missing_blob_digests.iter().filter_map(|it| address(Some(it))));
        }
        Ok(missing)
    }

    async fn send_batch(&self, batch: &[Address], blobs: &FxHashMap<Address, Blob>) -> Result<(), Status> {
        let part = |address: &Address| {
            let mut data = Vec::with_capacity(address.size as usize);
            blobs[address].open()?.read_to_end(&mut data)?;
            Ok(batch_update_blobs_request::Request { digest: Some((*address).into()), data, compressor: 0 })
        };
        let send = async || {
            let request = api::BatchUpdateBlobsRequest {
                instance_name: self.server.instance.clone(),
                requests: batch.iter().map(part).collect::<io::Result<_>>().map_err(unreadable)?,
                ..Default::default()
            };
            let reply = self.client().batch_update_blobs(self.server.request(request)).await?;
            reply.into_inner().responses.into_iter().try_for_each(|part| check(part.status))
        };
        self.server.call(patience(batch.iter().map(|blob| blob.size).sum()), send).await
    }

    async fn send_once(&self, address: Address, blob: &Blob) -> Result<(), Status> {
        let sending = self.streams.lock().unwrap().entry(address).or_default().clone();
        let send =
            || self.server.call(patience(address.size), async || self.send_stream(address, blob).await);
        let sent = sending.get_or_try_init(send).await.map(drop);
        self.streams.lock().unwrap().remove(&address);
        sent
    }

    async fn send_stream(&self, Address { hash, size }: Address, blob: &Blob) -> Result<(), Status> {
        let mut resource_name =
            self.resource(&format!("uploads/{}/blobs/{hash}/{size}", uuid::Uuid::new_v4()));
        let mut source = blob.open().map_err(unreadable)?;
        // A file that cannot be read to its end gives a stream that the server refuses.
        let messages = (0..size).step_by(CHUNK as usize).map_while(move |offset| {
            let mut data = vec![0; CHUNK.min(size - offset) as usize];
            source.read_exact(&mut data).ok()?;
            let (resource_name, finish_write) = (std::mem::take(&mut resource_name), offset + CHUNK >= size);
            Some(WriteRequest { resource_name, write_offset: offset.cast_signed(), finish_write, data })
        });
        let request = self.server.request(stream::iter(messages));
        match ByteStreamClient::new(self.server.channel()).write(request).await?.get_ref().committed_size {
            committed if committed == size.cast_signed() => Ok(()),
            committed => Err(Status::aborted(format!("it kept {committed} of {size} bytes"))),
        }
    }

    /// Writes each blob to what `open` gives for it, which is called again if its transfer starts over.
    /// After a loss, what was written is worthless.
    pub async fn download<W: Write>(
        &self,
        addresses: impl Iterator<Item = Address>,
        open: impl Fn(Address) -> io::Result<W>,
    ) -> Result<Fetched<()>> {
        let (empty, addresses): (Vec<_>, _) = addresses.unique().partition(|blob| blob.size == 0);
        empty.into_iter().try_for_each(|blob| open(blob).map(drop)).or_failed(|| "cannot write an output")?;
        let batches = batches(addresses, self.server.largest_batch().await?);
        let transfers = stream::iter(batches).map(async |batch| match batch {
            Transfer::Batch(batch) => {
                let size = batch.iter().map(|blob| blob.size).sum();
                self.server.call(patience(size), async || self.receive_batch(&batch, &open).await).await
            }
            Transfer::Stream(blob) => {
                self.server.call(patience(blob.size), async || self.receive_stream(blob, &open).await).await
            }
        });
        match transfers.buffer_unordered(WIDTH).try_collect().await {
            Ok(()) => Ok(Ok(())),
            Err(status) if status.code() == Code::NotFound => Ok(Err(Loss::Missing)),
            // A copy that is longer or shorter than its address says is the same damage.
            Err(status) if matches!(status.code(), Code::DataLoss | Code::OutOfRange) => {
                Ok(Err(Loss::Damaged))
            }
            Err(status) => Err(self.server.failure("fetch files from", &status)),
        }
    }

    /// One blob, in memory.
    pub async fn fetch(&self, address: Address) -> Result<Fetched> {
        struct Buffer<'b>(&'b Mutex<Vec<u8>>);
        impl Write for Buffer<'_> {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.lock().unwrap().write(bytes)
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        let bytes = Mutex::new(Vec::new());
        let open = |_| {
            bytes.lock().unwrap().clear();
            Ok(Buffer(&bytes))
        };
        let fetched = self.download([address].into_iter(), open).await?;
        Ok(fetched.map(|()| bytes.into_inner().unwrap()))
    }

    async fn receive_batch<W: Write>(
        &self,
        batch: &[Address],
        open: impl Fn(Address) -> io::Result<W>,
    ) -> Result<(), Status> {
        let request = api::BatchReadBlobsRequest {
            instance_name: self.server.instance.clone(),
            digests: batch.iter().map(|&address| address.into()).collect(),
            ..Default::default()
        };
        let reply = self.client().batch_read_blobs(self.server.request(request)).await?.into_inner();
        let parts = reply.responses.into_iter().map(|part| check(part.status).map(|()| part.data));
        let received: FxHashMap<_, _> = parts.map_ok(|data| (address_of(&data), data)).try_collect()?;
        batch.iter().try_for_each(|address| {
            let data = received.get(address).ok_or_else(damaged)?;
            open(*address).and_then(|mut file| file.write_all(data)).map_err(unwritable)
        })
    }

    async fn receive_stream<W: Write>(
        &self,
        address: Address,
        open: impl Fn(Address) -> io::Result<W>,
    ) -> Result<(), Status> {
        let resource_name = self.resource(&format!("blobs/{}/{}", address.hash, address.size));
        let request = self.server.request(ReadRequest { resource_name, ..Default::default() });
        let mut client =
            ByteStreamClient::new(self.server.channel()).max_decoding_message_size(LARGEST_MESSAGE);
        let mut messages = within(patience(0), client.read(request)).await.map(Response::into_inner)?;
        let (mut file, mut hasher) = (open(address).map_err(unwritable)?, Hasher::new());
        while hasher.size() <= address.size
            && let Some(message) = within(patience(4 << 20), messages.message()).await?
        {
            hasher.update(&message.data);
            file.write_all(&message.data).map_err(unwritable)?;
        }
        if hasher.finish() == address { Ok(()) } else { Err(damaged()) }
    }

    fn resource(&self, path: &str) -> String {
        let instance = &self.server.instance;
        if instance.is_empty() { path.to_owned() } else { format!("{instance}/{path}") }
    }

    pub fn malformed(&self, what: &str) -> Error {
        Error::failed(format!("{} sent {what}", self.server))
    }
}

enum Transfer {
    Batch(Vec<Address>),
    Stream(Address),
}

fn batches(addresses: Vec<Address>, largest: u64) -> Vec<Transfer> {
    let (mut transfers, mut room) = (Vec::new(), 0);
    for address in addresses.into_iter().sorted_by_key(|blob| blob.size) {
        let size = address.size + OVERHEAD;
        match transfers.last_mut() {
            _ if size > largest => transfers.push(Transfer::Stream(address)),
            Some(Transfer::Batch(batch)) if size <= room => {
                batch.push(address);
                room -= size;
            }
            _ => {
                transfers.push(Transfer::Batch(vec![address]));
                room = largest - size;
            }
        }
    }
    transfers
}

fn damaged() -> Status {
    Status::data_loss("a blob does not match its digest")
}

fn unreadable(error: io::Error) -> Status {
    Status::failed_precondition(format!("cannot read an input: {error}"))
}

fn unwritable(error: io::Error) -> Status {
    Status::failed_precondition(format!("cannot write an output: {error}"))
}
