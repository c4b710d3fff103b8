//! A shared cache and remote execution, against MinIO and BuildBox. `.ci/with-servers` provides both.

#![cfg(all(feature = "s3", feature = "remote"))]

mod access;
mod cache;
mod executor;
mod servers;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use self::servers::{KEY, Kind, SECRET, Server, Tap};
use crate::engine::{NONE, eventually, finish, project, snapshot};
use crate::workspace::{Run, Workspace};

/// Files, folders, links, odd names and sizes, and commands with and without a shell.
const COMMANDS: &str = r#"
    copy: {each: "in/*", inputs: ["${{ item }}"], outputs: ["out/${{ item.name }}"], run: "cp ${{ item }} ${{ outputs }}"}
    join: {needs: [copy], outputs: [out/joined/all], env: {WORD: é}, run: "cat ${{ needs.copy }} > ${{ outputs }}; echo $WORD >> ${{ outputs }}; echo joined"}
    tree: {inputs: [in], outputs: [out/tree], run: "mkdir -p out/tree/empty out/tree/deep; cp in/* out/tree/deep; cat in/a > out/tree/x; chmod +x out/tree/x; ln -s deep/a out/tree/link; seq 100000 | split -l 10000 - out/tree/part"}
    large: {inputs: [in/a], outputs: [out/large], run: "seq 700000 > out/large"}
    tail: {inputs: [out/large, "out/tree/part*"], outputs: [out/tail], run: "./tail.sh ${{ inputs }} > out/tail"}
"#;
const NODES: usize = 7;

fn commands() -> Workspace {
    let script = "#!/bin/sh\ntail -qn1 \"$@\"\n";
    let workspace =
        project(COMMANDS, &[("in/a", "a\n"), ("in/b à 'c'", "b\n"), ("in/empty", ""), ("tail.sh", script)]);
    workspace.sh("chmod +x tail.sh");
    workspace
}

/// What a build left in `out`, with each path's kind and executable bit.
fn outputs(workspace: &Workspace) -> String {
    workspace.sh(r"find out -printf '%p %y %l\n' -type f -perm -u+x -printf 'x %p\n' | sort; find out -type f -exec cksum {} + | sort")
}

/// What [`commands`] gives on one machine alone.
fn expected() -> String {
    let workspace = commands();
    workspace.build("");
    outputs(&workspace)
}

const FILES: usize = 6;

/// A repository whose files each have a weakness, and the commits before and after one of them changes.
fn repository() -> (Workspace, [String; 2]) {
    let view = |n: usize, program: &str| {
        format!(
            "import os\nfrom flask import request\n\ndef view{n}():\n    os.system('{program} ' + request.args['host'])\n"
        )
    };
    let workspace = Workspace::default();
    (0..FILES).for_each(|n| workspace.write(&format!("view{n}.py"), view(n, "ping")));
    let first = workspace.commit(".");
    workspace.write("view0.py", view(0, "dig"));
    let second = workspace.commit(".");
    (workspace, [first, second])
}

/// A project that runs the loop on a repository, at the pin that `--set` gives.
fn loop_on(repository: &Workspace) -> Workspace {
    let case = format!("{{id: app, repo: 'file://{}', pin: '${{{{ vars.pin }}}}'}}", repository.root);
    let graph = format!("version: 1\ninclude: ['builtin:loop']\nvars: {{pin: main}}\ncases: [{case}]\n");
    Workspace::with(&[("loop.yaml", &graph)])
}

fn products(workspace: &Workspace) -> BTreeMap<String, Vec<u8>> {
    snapshot(&workspace.path(".ousast/out"))
}

/// A workspace whose commands use servers.
struct Machine {
    workspace: Workspace,
    flags: String,
    variables: Vec<(&'static str, String)>,
}

impl Machine {
    fn sharing(workspace: Workspace, server: &Server) -> Self {
        Self::through(workspace, "--remote-cache", server, server.port)
    }

    fn executing(workspace: Workspace, server: &Server) -> Self {
        Self::through(workspace, "--executor", server, server.port)
    }

    fn through(workspace: Workspace, flag: &str, server: &Server, port: u16) -> Self {
        let variables = vec![
            ("S3_ENDPOINT", format!("http://127.0.0.1:{port}")),
            ("AWS_ACCESS_KEY_ID", KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ];
        Self { workspace, flags: format!("{flag} {}", server.url(port)), variables }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.workspace.command(&format!("{arguments} {}", self.flags));
        command.envs(self.variables.iter().cloned());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    fn build(&self, arguments: &str) -> Run {
        self.run(&format!("build --json {arguments}")).exits(0)
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = self.command(&format!("build --json {arguments}"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }
}

impl Deref for Machine {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl Run {
    /// The sorted names of the nodes that ran at a place, or were restored from it.
    fn at(&self, place: &str) -> Vec<String> {
        let nodes = ["ran", "restored"].into_iter().flat_map(|state| self.in_state(state));
        itertools::sorted(nodes.filter(|node| self.node(node)["where"] == place)).collect()
    }

    #[track_caller]
    fn has_no_note(self) -> Self {
        assert!(!self.stderr.contains("note:"), "{}", self.stderr);
        self
    }
}

/// Expects that a build parsed this many files, and computed just the units that one machine alone did.
#[track_caller]
fn assert_computed(run: &Run, files: usize, alone: &Run) {
    let computed = |run: &Run| {
        ["facts", "alerts", "va", "vb"]
            .map(|name| run.node(&format!("{name}:app"))["units"]["computed"].clone())
    };
    assert_eq!(computed(run)[0], files);
    assert_eq!(computed(run), computed(alone));
}
