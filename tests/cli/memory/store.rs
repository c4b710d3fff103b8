//! A store of either kind, reached through the binary.

use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use super::rows::parse;
use crate::workspace::{Run, Workspace};

/// A graph that proposes from the store alone.
const PROPOSE: &str = "version: 1\ntargets:\n  propose: {uses: propose}\n";

pub struct Store {
    pub workspace: Workspace,
    pub url: String,
    pub variables: Vec<(&'static str, String)>,
}

impl Store {
    pub fn files() -> Self {
        let workspace = Workspace::with(&[("loop.yaml", PROPOSE)]);
        Self { url: format!("file://{}", workspace.memory), workspace, variables: Vec::new() }
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.workspace.command(arguments);
        command.env("OUSAST_MEMORY", &self.url).envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn write(&self, file: &str, rows: &[Value]) {
        self.workspace.write(file, rows.iter().join("\n"));
    }

    #[track_caller]
    pub fn ingest(&self, rows: &[Value]) -> Run {
        self.write("rows.jsonl", rows);
        self.run("memory ingest rows.jsonl").exits(0)
    }

    #[track_caller]
    pub fn rows(&self, filter: &str) -> Vec<Value> {
        parse(&self.run(&format!("memory rows {filter}")).exits(0).stdout)
    }

    /// An object, fetched through a presigned URL by a client that has no keys.
    #[track_caller]
    pub fn get(&self, key: &str) -> Option<String> {
        let url = self.run(&format!("memory presign '{key}'")).exits(0).stdout;
        let run = self.curl(&[url.trim()]);
        (run.code == Some(0)).then_some(run.stdout)
    }

    #[track_caller]
    pub fn put(&self, key: &str, text: &str) {
        self.workspace.write("upload", text);
        let url = self.run(&format!("memory presign --put '{key}'")).exits(0).stdout;
        self.curl(&["--upload-file", "upload", url.trim()]).exits(0);
    }

    pub fn curl(&self, arguments: &[&str]) -> Run {
        self.workspace
            .program("curl")
            .args(["-sS", "--fail-with-body"])
            .args(arguments)
            .output()
            .unwrap()
            .into()
    }

    /// Builds the graph, and gives the lines of `memory_proposals.jsonl`.
    #[track_caller]
    pub fn propose(&self) -> Vec<Value> {
        self.run("build").exits(0);
        parse(&self.workspace.read(".ousast/out/loop/propose/memory_proposals.jsonl"))
    }
}
