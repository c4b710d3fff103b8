//! A scratch project with a cache and a memory store of its own.

use std::fs;
use std::process::{Command, Output};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use tempfile::TempDir;

pub struct Workspace {
    /// The project's folder, where commands run.
    pub root: Utf8PathBuf,
    pub cache: Utf8PathBuf,
    pub memory: Utf8PathBuf,
    /// Holds the three, and has room for whatever belongs outside the project.
    pub home: Utf8PathBuf,
    _scratch: TempDir,
}

impl Default for Workspace {
    fn default() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = Utf8Path::from_path(scratch.path()).unwrap().canonicalize_utf8().unwrap();
        let root = home.join("project");
        fs::create_dir(&root).unwrap();
        Self { root, cache: home.join("cache"), memory: home.join("memory"), home, _scratch: scratch }
    }
}

impl Workspace {
    /// A project with these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let workspace = Self::default();
        files.iter().for_each(|(path, text)| workspace.write(path, text));
        workspace
    }

    pub fn path(&self, path: &str) -> Utf8PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Removes a file or a folder.
    pub fn remove(&self, path: &str) {
        let path = self.path(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// A program in the project's folder, cut off from the user's own settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", &self.home).env("OUSAST_CACHE", &self.cache);
        command.env("OUSAST_MEMORY", format!("file://{}", self.memory));
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.org");
        }
        command
    }

    /// The binary, with arguments split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(assert_cmd::cargo::cargo_bin!("ousast"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs the binary, however it ends.
    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `build --json` with further arguments, and expects success.
    #[track_caller]
    pub fn build(&self, arguments: &str) -> Run {
        self.run(&format!("build --json {arguments}")).exits(0)
    }

    /// Runs a shell script, expects success, and gives what it printed, trimmed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let run = Run::from(self.program("sh").args(["-ec", script]).output().unwrap());
        run.exits(0).stdout.trim().to_owned()
    }

    /// Commits all of a folder, making it a repository if need be, and gives the commit's id.
    #[track_caller]
    pub fn commit(&self, folder: &str) -> String {
        self.sh(&format!(
            "cd '{folder}'; git init -qb main; git add -A; git commit -q --allow-empty -m change; git rev-parse HEAD"
        ))
    }
}

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Expects the text on either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "expected {text:?} in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }

    /// The row of `build --json` for `target` or `target:item`.
    #[track_caller]
    pub fn node(&self, name: &str) -> Value {
        self.rows().into_iter().find(|row| node_name(row) == name).unwrap_or_else(|| panic!("no node {name}"))
    }

    /// The sorted names of the nodes in a state.
    #[track_caller]
    pub fn in_state(&self, state: &str) -> Vec<String> {
        let mut names: Vec<_> =
            self.rows().iter().filter(|row| row["state"] == state).map(node_name).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn ran(&self) -> Vec<String> {
        self.in_state("ran")
    }

    #[track_caller]
    fn rows(&self) -> Vec<Value> {
        serde_json::from_value(self.json()["targets"].take()).unwrap()
    }
}

fn node_name(row: &Value) -> String {
    let target = row["name"].as_str().unwrap();
    row["item"].as_str().map_or_else(|| target.to_owned(), |item| format!("{target}:{item}"))
}
