//! Runs commands on this machine, so that none outlives the build that started it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::executor::{Ended, Executor, Job, LONGEST_ARGUMENT, LONGEST_LOG};
use super::probe::Probe;
use crate::error::{Context, Result};

/// Called on the thread that starts a command, just before it does.
pub type Confine<'a> = &'a (dyn Fn() -> io::Result<()> + Sync);

pub struct Processes<'a> {
    probe: &'a Probe,
    lock: Option<&'a File>,
    idle: Mutex<Vec<Group>>,
    /// Groups, and the interactive processes that have none of their own.
    busy: Mutex<Vec<(Pid, bool)>>,
}

/// A process group, which one command at a time runs in.
///
/// Its leader waits on a pipe from this process, and kills the group when that closes, however this process dies.
/// It holds the folder's lock until then, so the next build never meets an orphan.
struct Group(Child);

impl Group {
    fn new(lock: Option<&File>) -> io::Result<Self> {
        let lock = lock.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "trap '' TERM INT HUP; read _; kill -s KILL 0"]).env_clear().process_group(0);
        leader.stdin(Stdio::piped()).stdout(lock).stderr(Stdio::null()).spawn().map(Self)
    }
}

/// Dismisses the leader alone: a server that a command left running on purpose goes on.
impl Drop for Group {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl<'a> Processes<'a> {
    pub fn new(probe: &'a Probe, lock: Option<&'a File>) -> Self {
        Self { probe, lock, idle: Mutex::default(), busy: Mutex::default() }
    }

    /// Signals every running command.
    pub fn signal(&self, signal: Signal) {
        self.busy.lock().unwrap().iter().for_each(|&target| send(target, signal));
    }

    /// Kills all that any command left behind.
    pub fn kill_leftovers(&self) {
        self.idle
            .lock()
            .unwrap()
            .drain(..)
            .for_each(|group| send((Pid::from_child(&group.0), true), Signal::KILL));
    }

    pub fn run_confined(&self, job: &Job, confine: Confine) -> Result<Ended> {
        self.spawn(job, Some(confine)).or_failed(|| "cannot run its command")
    }

    fn spawn(&self, job: &Job, confine: Option<Confine>) -> io::Result<Ended> {
        let idle = self.idle.lock().unwrap().pop();
        let mut group = idle.map_or_else(|| Group::new(self.lock), Ok)?;
        let leader = Pid::from_child(&group.0);
        let mut script = None;
        let mut start = |direct: bool| -> io::Result<_> {
            let mut command = self.command(job, direct, &mut script)?;
            command
                .current_dir(job.folder)
                .env_clear()
                .envs(job.env.iter().map(|(name, value)| (name, value)));
            let mut output = None;
            if !job.interactive {
                let (reader, writer) = io::pipe()?;
                command
                    .stdin(Stdio::null())
                    .stdout(writer.try_clone()?)
                    .stderr(writer)
                    .process_group(leader.as_raw_pid());
                output = Some(reader);
            }
            let child = match confine {
                // Confinement binds a thread for good, so it gets one of its own.
                Some(confine) => std::thread::scope(|scope| {
                    scope.spawn(|| confine().and_then(|()| command.spawn())).join().unwrap()
                }),
                None => command.spawn(),
            };
            Ok((child?, output))
        };
        // The shell runs a script that lacks `#!`, and has the usual words for a program that cannot be started.
        let (mut child, output) =
            if job.needs_shell { start(false)? } else { start(true).or_else(|_| start(false))? };

        let target = if job.interactive { (Pid::from_child(&child), false) } else { (leader, true) };
        self.busy.lock().unwrap().push(target);
        let finish = || Ok((output.map(read_log).transpose()?.unwrap_or_default(), child.wait()?));
        let (finished, in_time): (io::Result<_>, _) =
            within(job.timeout, finish, || send(target, Signal::KILL));
        self.busy.lock().unwrap().retain(|busy| *busy != target);
        if in_time && matches!(group.0.try_wait(), Ok(None)) {
            self.idle.lock().unwrap().push(group);
        }
        finished.map(|(log, status)| Ended { status: in_time.then_some(status), log, reused: false })
    }

    fn command(
        &self,
        job: &Job,
        direct: bool,
        script: &mut Option<tempfile::NamedTempFile>,
    ) -> io::Result<Command> {
        if direct {
            let words = shlex::split(job.command).unwrap_or_default();
            let (name, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
            let program = if name.contains('/') {
                Some(job.folder.join(name))
            } else {
                self.probe.program(name, job.search())
            };
            let mut command = Command::new(program.ok_or(io::ErrorKind::NotFound)?);
            command.arg0(name).args(arguments);
            return Ok(command);
        }
        let mut shell = Command::new("/bin/sh");
        if job.command.len() <= LONGEST_ARGUMENT {
            shell.args(["-ec", job.command]);
        } else {
            let file = script.insert(tempfile::NamedTempFile::new()?);
            file.write_all(job.command.as_bytes())?;
            shell.arg("-e").arg(file.path());
        }
        Ok(shell)
    }
}

impl Executor for Processes<'_> {
    fn run(&self, job: &Job) -> Result<Ended> {
        self.spawn(job, None).or_failed(|| "cannot run its command")
    }
}

fn send((pid, is_group): (Pid, bool), signal: Signal) {
    _ = if is_group { kill_process_group(pid, signal) } else { kill_process(pid, signal) };
}

/// Does `work`, calling `expire` if it outlasts the limit. Also says whether it ended in time.
fn within<T>(limit: Option<Duration>, work: impl FnOnce() -> T, expire: impl FnOnce() + Send) -> (T, bool) {
    let Some(limit) = limit else { return (work(), true) };
    let (done, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let timer = scope.spawn(move || {
            (waiting.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)).then(expire).is_none()
        });
        let result = work();
        drop(done);
        (result, timer.join().unwrap())
    })
}

fn read_log(mut output: io::PipeReader) -> io::Result<Vec<u8>> {
    const HALF: usize = LONGEST_LOG / 2;
    let (mut log, mut dropped) = (Vec::new(), 0);
    while output.by_ref().take(HALF as u64).read_to_end(&mut log)? == HALF || log.len() > LONGEST_LOG {
        dropped += log.drain(HALF..log.len().saturating_sub(HALF).max(HALF)).len();
    }
    if dropped > 0 {
        log.splice(HALF..HALF, format!("\n[{dropped} bytes left out]\n").into_bytes());
    }
    Ok(log)
}
