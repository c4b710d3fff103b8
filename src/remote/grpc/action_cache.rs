//! A shared cache on a server's action cache: each named value is the one output of an action that never runs.

use std::fmt;

use tonic::transport::Channel;
use tonic::{Code, Response};

use super::api::{self, action_cache_client::ActionCacheClient};
use super::blob::{Blobs, address, address_of};
use super::cas::Store;
use super::server::{LARGEST_MESSAGE, Role, Server};
use crate::cache::shared::{Address, Change, Depot, Fetched, Loss};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::network::{self, patience};
use crate::remote::Settings;

const OUTPUT: &str = "value";

/// A writer that has given way this often writes regardless.
const MOST_RACES: usize = 16;

pub struct ActionCache(Store);

impl ActionCache {
    pub fn new(url: &str, settings: &Settings) -> Result<Self> {
        let role = Role { flag: "--remote-cache", prefix: "OUSAST_REMOTE_CACHE", attempts: 3 };
        Ok(Self(Store::new(Server::new(url, role, settings)?)))
    }

    fn client(&self) -> ActionCacheClient<Channel> {
        ActionCacheClient::new(self.0.server.channel()).max_decoding_message_size(LARGEST_MESSAGE)
    }

    /// The output that holds a value, with its content if the server chose to send that.
    async fn look_up(&self, name: Digest) -> Result<Option<api::OutputFile>> {
        let server = &self.0.server;
        let request = api::GetActionResultRequest {
            instance_name: server.instance.clone(),
            action_digest: Some(action(name, &mut Blobs::default())),
            inline_output_files: vec![OUTPUT.into()],
            ..Default::default()
        };
        server.capabilities().await?;
        let ask = async || self.client().get_action_result(server.request(request.clone())).await;
        match server.call(patience(0), ask).await.map(Response::into_inner) {
            Ok(mut result) => Ok(Some(result.output_files.pop().unwrap_or_default())),
            Err(status) if status.code() == Code::NotFound => Ok(None),
            Err(status) => Err(server.failure("read from", &status)),
        }
    }

    async fn content(&self, file: Option<api::OutputFile>) -> Result<Fetched> {
        let Some(file) = file else { return Ok(Err(Loss::Missing)) };
        match address(file.digest.as_ref()) {
            Some(address) if address == address_of(&file.contents) => Ok(Ok(file.contents)),
            Some(address) => self.0.fetch(address).await,
            None => Ok(Err(Loss::Damaged)),
        }
    }

    /// Sends a value, and gives the request that would put it under its name.
    async fn stage(&self, name: Digest, bytes: Vec<u8>) -> Result<api::UpdateActionResultRequest> {
        let mut blobs = Blobs::default();
        let digest = Some(blobs.add(bytes).into());
        let file = api::OutputFile { path: OUTPUT.into(), digest, ..Default::default() };
        let request = api::UpdateActionResultRequest {
            instance_name: self.0.server.instance.clone(),
            action_digest: Some(action(name, &mut blobs)),
            action_result: Some(api::ActionResult { output_files: vec![file], ..Default::default() }),
            ..Default::default()
        };
        self.require_updates().await?;
        self.0.upload(&blobs, false).await.map(|()| request)
    }

    async fn commit(&self, request: api::UpdateActionResultRequest) -> Result<()> {
        let server = &self.0.server;
        let send = async || self.client().update_action_result(server.request(request.clone())).await;
        server.call(patience(0), send).await.map(drop).map_err(|status| server.failure("write to", &status))
    }

    async fn require_updates(&self) -> Result<()> {
        let cache = self.0.server.capabilities().await?.cache_capabilities.as_ref();
        let updates = cache.and_then(|cache| cache.action_cache_update_capabilities);
        if updates.is_some_and(|updates| !updates.update_enabled) {
            return Err(Error::input(format!("{self} takes no results from this client"))
                .help("pass --remote-read-only"));
        }
        Ok(())
    }
}

/// A server may want to see the action before it takes a result.
fn action(name: Digest, blobs: &mut Blobs) -> api::Digest {
    let command = api::Command {
        arguments: vec!["ousast-cache".into(), name.to_string()],
        output_paths: vec![OUTPUT.into()],
        ..Default::default()
    };
    let action = api::Action {
        command_digest: Some(blobs.add_message(&command).into()),
        input_root_digest: Some(address_of(&[]).into()),
        ..Default::default()
    };
    blobs.add_message(&action).into()
}

impl Depot for ActionCache {
    fn read(&self, name: Digest) -> Result<Fetched> {
        network::wait(&self.0.server.interrupt, async { self.content(self.look_up(name).await?).await })
    }

    /// The API has no conditional write. Looking again, after all that is slow, leaves a rival one round trip in
    /// which to go unseen.
    fn update(&self, name: Digest, change: Change) -> Result<()> {
        let digest = |file: &Option<api::OutputFile>| file.as_ref().map(|file| file.digest.clone());
        network::wait(&self.0.server.interrupt, async {
            let mut file = self.look_up(name).await?;
            for race in 0..=MOST_RACES {
                let seen = digest(&file);
                let Some(bytes) = change(self.content(file).await?) else { break };
                let request = self.stage(name, bytes).await?;
                file = self.look_up(name).await?;
                if digest(&file) == seen || race == MOST_RACES {
                    return self.commit(request).await;
                }
            }
            Ok(())
        })
    }

    fn get(&self, address: Address) -> Result<Fetched> {
        network::wait(&self.0.server.interrupt, self.0.fetch(address))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<Address> {
        let mut blobs = Blobs::default();
        let address = blobs.add(bytes);
        network::wait(&self.0.server.interrupt, async {
            self.require_updates().await?;
            self.0.upload(&blobs, false).await.map(|()| address)
        })
    }
}

impl fmt::Display for ActionCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.server.fmt(f)
    }
}
