//! Turns a `run:` node into a job, runs it, and says what else it read.

use std::ffi::OsString;

use super::built::{Done, Place, State};
use super::executor::{Body, Executor, Job, Reuse};
use super::sandbox::Stage;
use super::session::Session;
use super::{content, depfile, platform};
use crate::error::{Context, Error, Result};
use crate::graph::{self, NodeId, Subject, Work, paths};
use crate::input;

const LARGEST_DEPFILE: u64 = 16 << 20;

/// Messages and sorting are the same everywhere, and names are UTF-8.
const LOCALE: [(&str, &str); 2] = [("LANG", "C"), ("LC_CTYPE", platform::UTF_8)];

impl Session<'_> {
    /// Runs a node's command. Its output goes to `log`, however it ends.
    pub fn run_command(&self, done: &mut Done, log: &mut Vec<u8>) -> Result<()> {
        let (node, remote) = (done.node, self.request.remote(self.graph, done.node));
        let (graph, recipe, root) = (self.graph, self.graph.recipe(node), &self.probe.root);
        let command =
            graph::fill_gaps(graph.command(node), |read| self.paths(graph.reads(node)[read as usize]))?;
        let outputs: Vec<_> = graph.node(node).outputs.ids().map(|output| &graph.subjects[output]).collect();
        let mut job = Job {
            needs_shell: recipe.work == Work::Shell,
            timeout: recipe.timeout,
            interactive: recipe.is_manual(),
            outputs: &outputs,
            reuse: match recipe.always {
                Some(_) => Reuse::Never,
                None if self.request.force => Reuse::Later,
                None => Reuse::Freely,
            },
            ..Job::new(&command, root)
        };
        job.env.extend(self.environment(node, remote.is_none()));
        let is_found =
            |tool: &&String| root.join(tool).exists() || self.probe.program(tool, job.search()).is_some();
        if let Some(tool) = recipe.tools.iter().find(|tool| remote.is_none() && !is_found(tool)) {
            return Err(Error::input(format!("its tool {tool} is not on PATH"))
                .help("install it, or correct `tools`"));
        }
        let stage = (self.request.sandbox && remote.is_none()).then(|| -> Result<_> {
            let inputs = itertools::process_results(
                graph.reads(node).iter().map(|&read| self.paths(read)),
                |paths| Vec::from_iter(paths.flatten()),
            )?;
            Stage::new(root, &inputs, &outputs, recipe.has_depfile).or_failed(|| "cannot set up the sandbox")
        });
        let stage = stage.transpose()?;
        let ended = match (remote, &stage) {
            (Some(remote), _) => {
                (job.inputs, done.place) = (self.inputs(node)?, Some(Place::Remote));
                self.remotely(remote, || remote.run(&job))
            }
            (_, Some(stage)) => {
                job.folder = &stage.folder;
                job.env.push(("TMPDIR", stage.scratch.as_str().into()));
                self.processes.run_confined(&job, &|| stage.confine())
            }
            _ if job.interactive => {
                let mut ended = None;
                self.request.observer.lend_terminal(&mut || ended = Some(self.processes.run(&job)));
                ended.expect("the terminal was lent")
            }
            _ => self.processes.run(&job),
        };
        let ended = ended?;
        let failure = ended.failure(recipe.timeout);
        if ended.reused {
            done.state = State::Restored;
        }
        let secrets: Vec<_> = recipe.secrets.iter().filter_map(|name| std::env::var(name).ok()).collect();
        *log = mask(ended.log, &secrets);
        self.proceed()?;

        let Some(failure) = failure else { return stage.map_or(Ok(()), |stage| stage.deliver(&outputs)) };
        let shown = String::from_utf8_lossy(&mask(command.clone().into(), &secrets)).into_owned();
        let more = if shown.len() > 2000 { "…" } else { "" };
        let hint = if stage.is_some() {
            "\nin the sandbox it sees only its `inputs`, `tools` and `needs`"
        } else if remote.is_some() {
            "\non a worker it sees only its `inputs` and `needs`, and the worker's programs; `local: true` keeps it here"
        } else {
            ""
        };
        Err(Error::failed(failure).help(format!("the command was: {shown:.2000}{more}{hint}")))
    }

    /// The paths that a read stands for.
    fn paths(&self, read: graph::SubjectId) -> Result<Vec<String>> {
        Ok(match self.graph.subject(read) {
            Subject::File(path) | Subject::Folder(path) | Subject::Mention(path) => vec![path.to_owned()],
            subject @ Subject::Matches(filter) => self
                .probe
                .matches(filter)
                .or_failed(|| format!("cannot list {subject}"))?
                .into_iter()
                .map(|file| file.path)
                .collect(),
            Subject::Program(name, search) => {
                Vec::from_iter(self.probe.program(name, search).map(String::from))
            }
            _ => Vec::new(),
        })
    }

    /// The project's files that a command is known to read.
    fn inputs(&self, node: NodeId) -> Result<Vec<(String, Body)>> {
        let (graph, root) = (self.graph, &self.probe.root);
        let mut inputs = Vec::new();
        for &read in graph.reads(node).iter().chain(graph.mentions(node)) {
            for path in self.paths(read)? {
                let path = paths::normalise(paths::below(&path, root.as_str()).unwrap_or(&path));
                let entries = match graph.subject(read) {
                    _ if paths::leaves_root(&path) => continue,
                    // Only a file's content is in the key. Most words are not paths at all.
                    Subject::Mention(_) if !root.join(&*path).is_file() => continue,
                    Subject::Folder(_) => content::Entry::at(root, &path, true).map(Vec::from_iter),
                    _ => content::walk(root, &path, true),
                };
                for entry in entries.or_failed(|| format!("cannot read {path}"))? {
                    let body = Body::of(root, &entry)?;
                    inputs.extend((entry.path != ".").then_some((entry.path, body)));
                }
            }
        }
        Ok(inputs)
    }

    fn environment(&self, node: NodeId, is_local: bool) -> Vec<(&str, OsString)> {
        let recipe = self.graph.recipe(node);
        let terminal = recipe.is_manual().then_some("TERM");
        let passed = ["HOME", "TMPDIR"]
            .into_iter()
            .filter(|_| is_local)
            .chain(terminal)
            .chain(recipe.passed.iter().chain(&recipe.secrets).map(String::as_str));
        let fixed = LOCALE.into_iter().chain(is_local.then_some(("PATH", self.probe.search.as_str())));
        let values = self
            .details
            .values
            .get(&node)
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.as_str(), value.into()));
        let passed = passed.filter_map(|name| Some((name, std::env::var_os(name)?)));
        fixed.map(|(name, value)| (name, value.into())).chain(passed).chain(values).collect()
    }

    /// The files that a node's depfile lists.
    pub fn discovered(&self, node: NodeId) -> Result<Vec<String>> {
        if !self.graph.recipe(node).has_depfile {
            return Ok(Vec::new());
        }
        let (root, depfile) = (&self.probe.root, &self.graph.subjects[self.graph.node(node).outputs.end - 1]);
        let failed = || format!("cannot read its depfile {depfile}");
        let bytes =
            input::read(&root.join(depfile), LARGEST_DEPFILE, "list fewer files").or_failed(failed)?;
        let listed = depfile::prerequisites(str::from_utf8(&bytes).or_failed(failed)?);
        let listed = listed.ok_or_else(|| {
            Error::failed(format!("{depfile} is no depfile")).help("write lines such as `out: a.h b.h`")
        })?;
        let relative = |path: &String| {
            // In a sandbox the root's own path comes again after the stage's.
            let path = path
                .rsplit_once(&format!("{root}/"))
                .filter(|_| path.starts_with(root.as_str()))
                .map_or(&**path, |parts| parts.1);
            let normal = paths::normalise(path);
            // `link/..` is not where it seems to be.
            let is_same = !path.contains("..")
                || root.join(path).canonicalize().ok() == root.join(&*normal).canonicalize().ok();
            if is_same { normal.into_owned() } else { path.to_owned() }
        };
        Ok(listed.iter().map(relative).collect())
    }
}

/// Hides each secret, and each line of one.
fn mask(mut text: Vec<u8>, secrets: &[String]) -> Vec<u8> {
    let mut parts: Vec<_> = secrets
        .iter()
        .flat_map(|secret| secret.lines())
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    for part in parts {
        let (mut masked, mut from) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(&text, part) {
            masked.extend([&text[from..at], b"***"].concat());
            from = at + part.len();
        }
        masked.extend(&text[from..]);
        text = masked;
    }
    text
}
