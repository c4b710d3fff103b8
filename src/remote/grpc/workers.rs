//! Runs a job on a cluster: sends what it reads, has it executed, and fetches what it wrote.

use std::collections::BTreeMap;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, OnceLock};

use bazel_remote_apis::google::protobuf;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tonic::{Code, Status};

use super::api::{self, digest_function::Value::Sha256};
use super::blob::{Blob, Blobs, address_of_file};
use super::cas::Store;
use super::operation::Operation;
use super::outputs;
use super::server::{Role, Server, check};
use super::tree::{Node, Tree};
use crate::cache::shared::Address;
use crate::digest::Digest;
use crate::engine::{self, Body, Ended, Executor, Job, Remote, Reuse, Stamp};
use crate::error::{Context, Error, Result};
use crate::network::{self, RUNTIME};
use crate::remote::Settings;

/// The job's folder within the input root, whose top is a worker's own on some servers.
const FOLDER: &str = "work";

/// What a worker runs before a job's command. Where the input root is the file system's, with only a `/usr` mounted in
/// it, scripts need `/bin`. And a server checks a blob as it arrives, but stages whatever its disk then holds.
const PRELUDE: &str = r#"exec 2>&1
[ -e /bin ] || ln -s usr/bin ../bin
if [ -s ../sums ] && command -v sha256sum >/dev/null && ! sha256sum -c ../sums >/dev/null 2>&1; then
  echo ousast: an input is damaged; exit 1
fi
exec env -- "$@""#;
const DAMAGED: &[u8] = b"ousast: an input is damaged\n";

/// How often a job is run before the loss of its inputs or outputs is taken for lasting.
const MOST_RUNS: u32 = 3;

/// A large file's address, with the stamp that vouches for it.
type Memo = Arc<Mutex<Option<(Stamp, Address)>>>;

pub struct Workers {
    store: Store,
    platform: api::Platform,
    memos: Mutex<FxHashMap<Utf8PathBuf, Memo>>,
    /// Once the server is gone, further jobs fail without waiting to find that out.
    gone: OnceLock<Error>,
}

impl Workers {
    pub fn new(url: &str, platform: &[(String, String)], settings: &Settings) -> Result<Self> {
        let role = Role { flag: "--executor", prefix: "OUSAST_EXECUTOR", attempts: 6 };
        let properties = platform.iter().sorted().dedup().cloned();
        let properties = properties.map(|(name, value)| api::platform::Property { name, value }).collect();
        Ok(Self {
            store: Store::new(Server::new(url, role, settings)?),
            platform: api::Platform { properties },
            memos: Mutex::default(),
            gone: OnceLock::new(),
        })
    }

    async fn check_capabilities(&self) -> Result<()> {
        let server = &self.store.server;
        let all = server.capabilities().await?;
        let execution = all.execution_capabilities.as_ref().filter(|execution| execution.exec_enabled);
        let execution = execution.ok_or_else(|| server.lacks("execution"))?;
        if execution.digest_function() != Sha256 && !execution.digest_functions().contains(&Sha256) {
            Err(server.lacks("execution with SHA-256 digests"))
        } else if all.high_api_version.as_ref().is_some_and(|version| (version.major, version.minor) < (2, 1))
        {
            Err(server.lacks("version 2.1 of the Remote Execution API"))
        } else {
            Ok(())
        }
    }

    /// The job as an action, and every blob that this names.
    fn action(&self, job: &Job) -> Result<(Address, Blobs)> {
        let (mut blobs, mut root, mut sums) = (Blobs::default(), Tree::default(), BTreeMap::new());
        root.insert(FOLDER, Node::Folder(Tree::default()));
        for (path, body) in &job.inputs {
            let node = match body {
                Body::Folder => Node::Folder(Tree::default()),
                Body::Link(target) => Node::Link(target.clone()),
                Body::Bytes(bytes) => Node::File { address: blobs.add(bytes.clone()), executable: false },
                Body::File { source, executable, stamp } => {
                    let address = self.address(source, *stamp).or_failed(|| format!("cannot read {path}"))?;
                    blobs.0.insert(address, Blob::File(source.clone()));
                    Node::File { address, executable: *executable }
                }
            };
            // Not every `sha256sum` can be told of such a name.
            if let Node::File { address, .. } = node
                && !path.contains(['\n', '\r', '\\'])
            {
                sums.insert(path, address.hash);
            }
            root.insert(&format!("{FOLDER}/{path}"), node);
        }
        let sums: String = sums.iter().map(|(path, hash)| format!("{hash}  ./{path}\n")).collect();
        let mut add = |name, text: String| {
            root.insert(name, Node::File { address: blobs.add(text.into_bytes()), executable: false });
        };
        add("sums", sums);
        let words = match shlex::split(job.command).filter(|_| !job.needs_shell) {
            Some(words) => words,
            None if job.command.len() <= engine::LONGEST_ARGUMENT => {
                ["sh", "-ec", job.command].map(String::from).into()
            }
            None => {
                add("script", job.command.to_owned());
                ["sh", "-e", "../script"].map(String::from).into()
            }
        };

        let variables: BTreeMap<_, _> = job.env.iter().map(|(name, value)| (*name, value)).collect();
        let variables = variables.into_iter().map(|(name, value)| {
            let value =
                value.to_str().ok_or_else(|| Error::input(format!("the value of {name} is not UTF-8")))?;
            Ok(api::command::EnvironmentVariable { name: name.to_owned(), value: value.to_owned() })
        });
        #[expect(deprecated, reason = "servers before version 2.2 read the platform here")]
        let command = api::Command {
            arguments: ["/usr/bin/env", "sh", "-c", PRELUDE, "sh"]
                .map(String::from)
                .into_iter()
                .chain(words)
                .collect(),
            environment_variables: variables.collect::<Result<_>>()?,
            output_paths: job.outputs.iter().sorted().dedup().map(|&path| path.to_owned()).collect(),
            platform: Some(self.platform.clone()),
            working_directory: FOLDER.into(),
            ..Default::default()
        };
        let action = api::Action {
            command_digest: Some(blobs.add_message(&command).into()),
            input_root_digest: Some(root.encode(&mut blobs).into()),
            timeout: job.timeout.map(|timeout| protobuf::Duration {
                seconds: timeout.as_secs().cast_signed(),
                nanos: timeout.subsec_nanos().cast_signed(),
            }),
            do_not_cache: job.reuse == Reuse::Never,
            platform: Some(self.platform.clone()),
            ..Default::default()
        };
        Ok((blobs.add_message(&action), blobs))
    }

    /// A large input is often many jobs', and is read once for all.
    fn address(&self, file: &Utf8Path, stamp: Option<Stamp>) -> std::io::Result<Address> {
        let Some(stamp) = stamp else { return address_of_file(file) };
        let memo = self.memos.lock().unwrap().entry(file.to_owned()).or_default().clone();
        let mut memo = memo.lock().unwrap();
        match *memo {
            Some((known, address)) if known.vouches_for(stamp) => Ok(address),
            _ => Ok(memo.insert((stamp, address_of_file(file)?)).1),
        }
    }

    /// `Err` within says what the server lost, which another run may make good.
    async fn run_once(
        &self,
        job: &Job<'_>,
        request: api::ExecuteRequest,
        operation: &Operation<'_>,
    ) -> Result<Result<Ended, String>> {
        let (store, server) = (&self.store, &self.store.server);
        let (response, is_late) = match operation.run(request).await.and_then(lateness) {
            Ok(ended) => ended,
            // Servers differ in how they say that an input has gone.
            Err(status)
                if matches!(status.code(), Code::FailedPrecondition | Code::NotFound | Code::Internal) =>
            {
                return Ok(Err(status.message().to_owned()));
            }
            Err(status) => return Err(server.failure("run it on", &status)),
        };
        let result = response.result.or(is_late.then(Default::default));
        let result = result.ok_or_else(|| store.malformed("no result"))?;
        let Ok(mut log) = outputs::log(store, &result).await? else {
            return Ok(Err("it lost the log".to_owned()));
        };
        let code = Some(result.exit_code).filter(|_| !is_late);
        if code == Some(0) {
            if outputs::fetch(store, result, job.folder, job.outputs).await?.is_err() {
                let cleared = job.outputs.iter().try_for_each(|path| engine::remove(&job.folder.join(path)));
                cleared.or_failed(|| "cannot clear its outputs")?;
                return Ok(Err("it lost or damaged an output".to_owned()));
            }
        } else if log.starts_with(DAMAGED) {
            return Ok(Err("its copy of an input is damaged".to_owned()));
        } else if response.cached_result {
            return Ok(Err("it repeats an old failure".to_owned()));
        } else if !response.message.is_empty() {
            log.extend(response.message.bytes().chain([b'\n']));
        }
        let status = code.map(|code| ExitStatus::from_raw(u8::try_from(code).map_or(255, i32::from) << 8));
        Ok(Ok(Ended { status, log, reused: response.cached_result }))
    }
}

/// Whether an action ran out of time. Any other reason why it did not finish is an error.
fn lateness(response: api::ExecuteResponse) -> Result<(api::ExecuteResponse, bool), Status> {
    match check(response.status.clone()) {
        Err(status) if status.code() != Code::DeadlineExceeded => Err(status),
        finished => Ok((response, finished.is_err())),
    }
}

impl Executor for Workers {
    fn run(&self, job: &Job) -> Result<Ended> {
        let server = &self.store.server;
        self.gone.get().cloned().map_or(Ok(()), Err)?;
        network::wait(&server.interrupt, self.check_capabilities())
            .inspect_err(|error| _ = self.gone.set(error.clone()))?;
        let (action, blobs) = self.action(job)?;
        let operation = Operation::new(server, job.timeout);
        let ended = network::wait(&server.interrupt, async {
            let mut loss = String::new();
            for run in 0..MOST_RUNS {
                self.store.upload(&blobs, run + 1 == MOST_RUNS).await?;
                let request = api::ExecuteRequest {
                    instance_name: server.instance.clone(),
                    skip_cache_lookup: run > 0 || job.reuse != Reuse::Freely,
                    action_digest: Some(action.into()),
                    inline_stdout: true,
                    inline_stderr: true,
                    ..Default::default()
                };
                match self.run_once(job, request, &operation).await? {
                    Ok(ended) => return Ok(ended),
                    Err(cause) => loss = cause,
                }
            }
            Err(Error::failed(format!("cannot run it on {server}: {loss}")))
        });
        if let Err(error) = &ended {
            RUNTIME.block_on(operation.cancel());
            if network::wait(&server.interrupt, async { Ok(server.greet().await) })
                .is_ok_and(|it| it.is_err())
            {
                _ = self.gone.set(error.clone());
            }
        }
        ended
    }
}

impl Remote for Workers {
    fn platform(&self) -> Digest {
        let properties = self.platform.properties.iter().map(|property| (&property.name, &property.value));
        Digest::of(&(&self.store.server.instance, properties.collect_vec()))
    }

    fn is_down(&self) -> bool {
        self.gone.get().is_some()
    }
}

impl fmt::Display for Workers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.server.fmt(f)
    }
}
