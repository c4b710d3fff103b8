//! Model passes, against a scripted server and against a real one.

mod budgets;
mod caching;
mod commands;
mod llama;
mod protocol;
pub mod server;
mod verdicts;

use std::process::Command;

use serde_json::Value;

use self::server::Server;
use crate::workspace::{Run, Workspace};

const KEY: &str = "the-test-key-5c1e7a9b";

const ALL_PASSES: &str = "va: {model: judge}, vb: {model: judge}, vc: {model: judge}";
const TIE_BREAK: &str = "vc: {model: judge}";

/// The solver agrees on this one.
const FLOW: &str = "\
import os
from flask import request
from helpers import tidy

def ping():
    host = tidy(request.args['host'])
    os.system('ping ' + host)
";

const HELPERS: &str = "\
def tidy(text):
    return text.strip()

def unrelated():
    return 1
";

/// And disputes this one: it is undefended, but no input is seen to reach it.
const DOUBT: &str = "\
import os

def archive(name):
    os.system('tar cf ' + name)
";

/// A project whose `src` is analysed, with a server for its model.
struct Project {
    workspace: Workspace,
    server: Server,
}

impl std::ops::Deref for Project {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

/// The parts of a graph that tests vary.
#[derive(Clone, Copy)]
struct Setup<'a> {
    provider: &'a str,
    /// Further keys of the model.
    model: &'a str,
    budget: &'a str,
    targets: &'a str,
}

const USUAL: Setup = Setup { provider: "openai", model: "", budget: "{calls: 100}", targets: TIE_BREAK };

impl Project {
    fn new(files: &[(&str, &str)], setup: Setup, server: Server) -> Self {
        let project = Self { workspace: Workspace::default(), server };
        files.iter().for_each(|(path, text)| project.write(&format!("src/{path}"), text));
        project.set_up(setup);
        project
    }

    /// With so many files of one dispute each.
    fn of_doubts(count: usize, setup: Setup, server: Server) -> Self {
        let project = Self::new(&[], setup, server);
        (0..count).for_each(|index| project.write(&format!("src/job{index}.py"), DOUBT));
        project
    }

    fn set_up(&self, Setup { provider, model, budget, targets }: Setup) {
        let url = &self.server.url;
        let prices = "prices: {input: 1, cached: 0.5, output: 10}";
        let graph = format!(
            "version: 1\ninclude: ['builtin:loop']\ncases: [{{id: app, repo: src}}]\nbudget: {budget}\n\
             models: {{judge: {{provider: {provider}, base_url: '{url}', name: small, \
             key_env: JUDGE_KEY, {prices}, {model}}}}}\n\
             targets: {{{targets}}}\n"
        );
        self.write("loop.yaml", graph);
    }

    fn keyed(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("JUDGE_KEY", KEY);
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.keyed(arguments).output().unwrap().into()
    }

    /// Builds, expects success, and gives how many calls the server had.
    #[track_caller]
    fn calls_of(&self, arguments: &str) -> usize {
        self.run(&format!("build {arguments}")).exits(0);
        self.server.take().len()
    }

    fn report(&self) -> Value {
        self.read_json(".ousast/out/loop/report/app/findings.json")
    }

    /// The rows of one kind in the memory store.
    fn rows(&self, kind: &str) -> Vec<Value> {
        let rows = self.run(&format!("memory rows --kind {kind}")).exits(0).stdout;
        rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect()
    }
}

/// Shows every finding, whatever its verdict.
fn showing(targets: &str) -> String {
    format!("{targets}, report: {{with: {{show: [disputed, rejected]}}}}")
}
