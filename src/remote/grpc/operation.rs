//! Starts an action, follows it to its end across broken connections, and cancels it if nobody waits any more.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bazel_remote_apis::google::longrunning::operations_client::OperationsClient;
use bazel_remote_apis::google::longrunning::{self, CancelOperationRequest, operation};
use prost::Message;
use tonic::{Code, Status, Streaming};

use super::api::{self, execution_client::ExecutionClient, execution_stage::Value::Executing};
use super::server::{LARGEST_MESSAGE, Server, check, within};

/// After this much silence, the server is asked whether it is still there.
const SILENCE: Duration = Duration::from_secs(15);

/// How long a server has, past an action's own time limit, to say that it ended it.
const GRACE: Duration = Duration::from_secs(60);

pub struct Operation<'s> {
    server: &'s Server,
    timeout: Option<Duration>,
    /// While it is under way: its name, and since when a worker has had it.
    progress: Mutex<Option<(String, Option<Instant>)>>,
}

impl<'s> Operation<'s> {
    pub fn new(server: &'s Server, timeout: Option<Duration>) -> Self {
        Self { server, timeout, progress: Mutex::default() }
    }

    pub async fn run(&self, request: api::ExecuteRequest) -> Result<api::ExecuteResponse, Status> {
        let mut failures = 0;
        loop {
            let name = self.name();
            let status = match self.follow(&request, name.clone(), &mut failures).await {
                Ok(response) => return Ok(response),
                // The server has forgotten it, as after a restart.
                Err(status) if status.code() == Code::NotFound && name.is_some() => {
                    self.progress.lock().unwrap().take();
                    Status::unavailable(status.message())
                }
                Err(status) => status,
            };
            self.server.pause(&mut failures, status).await?;
        }
    }

    /// A server need not be able to, so nothing is made of its answer.
    pub async fn cancel(&self) {
        if let Some(name) = self.name() {
            let request = self.server.request(CancelOperationRequest { name });
            let mut client = OperationsClient::new(self.server.channel());
            _ = within(Duration::from_secs(1), client.cancel_operation(request)).await;
        }
    }

    fn name(&self) -> Option<String> {
        self.progress.lock().unwrap().as_ref().map(|progress| progress.0.clone())
    }

    async fn follow(
        &self,
        request: &api::ExecuteRequest,
        name: Option<String>,
        failures: &mut u32,
    ) -> Result<api::ExecuteResponse, Status> {
        let mut client =
            ExecutionClient::new(self.server.channel()).max_decoding_message_size(LARGEST_MESSAGE);
        let is_rejoined = name.is_some();
        let updates = match name {
            Some(name) => {
                self.patiently(client.wait_execution(self.server.request(api::WaitExecutionRequest { name })))
                    .await?
            }
            None => self.patiently(client.execute(self.server.request(request.clone()))).await?,
        };
        let mut updates: Streaming<longrunning::Operation> = updates.into_inner();
        while let Some(update) = self.patiently(updates.message()).await? {
            if update.done {
                self.progress.lock().unwrap().take();
                return response(update);
            }
            // A proxy may cut every long stream, and the action be none the worse for it.
            *failures = if is_rejoined { 0 } else { *failures };
            let about = update.metadata.and_then(|it| api::ExecuteOperationMetadata::decode(&*it.value).ok());
            let mut progress = self.progress.lock().unwrap();
            let since = progress.take().and_then(|progress| progress.1).unwrap_or_else(Instant::now);
            *progress = Some((update.name, about.filter(|it| it.stage() == Executing).map(|_| since)));
        }
        Err(Status::unavailable("it stopped reporting on the action"))
    }

    /// Waits as long as the server is alive and the action within its time. A queue may hold it for hours.
    async fn patiently<T>(&self, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        let mut work = std::pin::pin!(work);
        loop {
            if let Ok(result) = tokio::time::timeout(SILENCE, &mut work).await {
                return result;
            }
            self.server.greet().await?;
            let since = self.progress.lock().unwrap().as_ref().and_then(|progress| progress.1);
            if since.zip(self.timeout).is_some_and(|(since, timeout)| since.elapsed() > timeout + GRACE) {
                return Err(Status::deadline_exceeded("it did not end the action at its time limit"));
            }
        }
    }
}

/// A cluster that had no room for the action has failed the request, which is then made again.
fn response(update: longrunning::Operation) -> Result<api::ExecuteResponse, Status> {
    let response = match update.result {
        Some(operation::Result::Response(response)) => api::ExecuteResponse::decode(&*response.value).ok(),
        Some(operation::Result::Error(status)) => check(Some(status)).map(|()| None)?,
        None => None,
    };
    let response = response.ok_or_else(|| Status::internal("it ended the action with no response"))?;
    match check(response.status.clone()) {
        Err(status) if matches!(status.code(), Code::Unavailable | Code::ResourceExhausted) => Err(status),
        _ => Ok(response),
    }
}
