//! The build tool, with graphs of commands.

mod actions;
mod cache;
mod commands;
mod errors;
mod graphs;
mod inspect;
mod model;
mod outputs;
mod sandbox;
mod staleness;
mod stress;

use std::collections::BTreeMap;
use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use rustix::process::{Pid, Signal};

use crate::workspace::{Run, Workspace};

const COPY: &str = "copy: {inputs: [in], outputs: [out], run: cp in out}";

/// In a command: says that it has got here, and waits until the test lets it go on. `$HOME` hides both paths
/// from the engine.
const PAUSE: &str = "touch $HOME/paused; until [ -e $HOME/resume ]; do sleep 0.01; done";

/// A project with these targets and files.
pub fn project(targets: &str, files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::with(files);
    workspace.targets(targets);
    workspace
}

impl Workspace {
    /// Writes the graph file. A target starts at a line's start, and `^` there marks a top-level key.
    pub fn targets(&self, targets: &str) {
        let lines = || targets.lines().map(str::trim).filter(|line| !line.is_empty());
        let top: String = lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix('^')?))).collect();
        let rest: String =
            lines().filter(|line| !line.starts_with('^')).map(|line| format!("  {line}\n")).collect();
        self.write("loop.yaml", format!("version: 1\n{top}targets:\n{rest}").replace("PAUSE", PAUSE));
    }

    fn start(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Starts a build, and returns once a command has reached `PAUSE`.
    fn start_paused(&self, arguments: &str) -> Child {
        ["paused", "resume"].iter().for_each(|flag| _ = fs::remove_file(self.home.join(flag)));
        let child = self.start(&format!("build --json {arguments}"));
        eventually("a command pauses", || self.home.join("paused").exists());
        child
    }

    pub fn resume(&self, build: Child) -> Run {
        fs::write(self.home.join("resume"), "").unwrap();
        finish(build)
    }

    /// Another project with the same files but no outputs or state yet, which shares this one's cache.
    fn twin(&self, files: &[&str]) -> Self {
        let mut twin = Self::default();
        twin.cache.clone_from(&self.cache);
        files.iter().chain(&["loop.yaml"]).for_each(|path| twin.write(path, self.read(path)));
        twin
    }
}

pub fn finish(build: Child) -> Run {
    build.wait_with_output().unwrap().into()
}

pub fn signal(child: &Child, signal: Signal) {
    rustix::process::kill_process(Pid::from_child(child), signal).unwrap();
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn is_alive(pid: &str) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.first().is_some_and(|state| *state != b'Z')
}

/// Every file below a folder, with its bytes.
pub fn snapshot(folder: &Utf8Path) -> BTreeMap<String, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    let relative = |path: &std::path::Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files.map(|file| (relative(file.path()), fs::read(file.path()).unwrap())).collect()
}

pub const NONE: [&str; 0] = [];
