//! Opens a graph with its ledger: takes the folder's lock, expands the YAML only if it must, and clears up after
//! nodes that have left.

use std::fs::{self, File, TryLockError};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;

use super::content::{self, Entry, Kind, Tag};
use super::ledger::{self, Book};
use super::probe::Probe;
use super::record::Flags;
use super::{Done, Request, State, outputs};
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::graph::{self, Details, Draft, Graph, NodeId, Project, Source, Work};

pub struct Workspace {
    pub graph: Graph,
    pub book: Book,
    /// Only its project is filled in when the graph came from the ledger.
    pub details: Details,
    pub probe: Probe,
    /// This graph file's folder of state.
    pub state: Utf8PathBuf,
    /// Absent in a dry run.
    pub lock: Option<File>,
}

impl Workspace {
    pub fn open(request: &Request) -> Result<Self> {
        // Most graphs have their root beside them, and the ledger there can say so without any YAML being parsed.
        let project = request.source.plain_project()?;
        let mut beside = None;
        if state_dir(request.source, &project).join("ledger").exists() {
            let mut workspace = Self::resume(request, project)?;
            if workspace.is_current(request) {
                return Ok(workspace);
            }
            beside = Some(workspace);
        }
        graph::read(request.source, request.sets, |draft| {
            let project = draft.project().clone();
            let mut workspace = match beside.take().filter(|beside| beside.probe.root == project.root) {
                Some(beside) => beside,
                None => Self::resume(request, project.clone())?,
            };
            workspace.details.project = project;
            if !workspace.is_current(request) {
                workspace.expand(request, &draft)?;
            }
            Ok(workspace)
        })
    }

    /// The workspace as the last build left it.
    pub fn resume(request: &Request, project: Project) -> Result<Self> {
        let state = state_dir(request.source, &project);
        let lock = (!request.dry_run).then(|| lock(request, &project.root)).transpose()?;
        let (graph, book) = ledger::load(&state.join("ledger")).unwrap_or_default();
        Ok(Self {
            graph,
            book,
            probe: Probe::new(&project.root),
            details: Details { project, ..Details::default() },
            state,
            lock,
        })
    }

    /// Whether the ledger's graph is what expansion would give, with nothing needed that is not stored.
    fn is_current(&mut self, request: &Request) -> bool {
        if self.book.basis != basis(request, &self.details.project)
            || self.graph.recipes().iter().any(|recipe| recipe.work == Work::Action)
        {
            return false;
        }
        let subjects: Vec<_> = self.graph.consulted.iter().map(|consulted| consulted.0).collect();
        self.probe.survey(&self.graph, &mut self.book, &subjects);
        self.graph
            .consulted
            .iter()
            .all(|&(subject, digest)| self.book.seen[subject as usize].content.digest() == digest)
    }

    /// Says whether the graph differs from the ledger's.
    fn expand(&mut self, request: &Request, draft: &Draft) -> Result<bool> {
        let (graph, details) = self.expansion(request, draft)?;
        let basis = basis(request, &details.project);
        self.details = details;
        if graph == self.graph && basis == self.book.basis {
            return Ok(false);
        }
        let (book, successors) = self.book.carry_over(&self.graph, &graph);
        if !request.dry_run {
            self.prune(&graph, &successors)?;
        }
        (self.graph, self.book) = (graph, book);
        self.book.basis = basis;
        if request.dry_run { Ok(true) } else { self.save().map(|()| true) }
    }

    fn expansion(&self, request: &Request, draft: &Draft) -> Result<(Graph, Details)> {
        let written = std::cell::LazyCell::new(|| {
            FxHashMap::from_iter(self.graph.ids().flat_map(|node| self.written(node)))
        });
        // What a build wrote and nobody has touched since is no source, even when its node has left the graph.
        let leftover = |path: &str| written.get(path).is_some_and(|tag| self.is_as_written(path, *tag));
        let actions: Vec<_> = request.actions.iter().map(|action| action.signature).collect();
        draft.expand(&graph::Options { actions: &actions, cache_dir: request.cache_dir, leftover: &leftover })
    }

    /// Fills in the details of a graph that came from the ledger, and says whether it has changed meanwhile.
    pub fn load_details(&mut self, request: &Request) -> Result<bool> {
        graph::read(request.source, request.sets, |draft| self.expand(request, &draft))
    }

    /// Each path that a node wrote, with what it left there. No tag means that it was cut short.
    fn written(&self, node: NodeId) -> impl Iterator<Item = (&str, Option<Tag>)> {
        let record = self.book.record(node);
        let claimed = record.flags().contains(Flags::CLAIMED);
        let claims =
            self.graph.node(node).outputs.ids().filter(move |_| claimed).map(|output| (output, None));
        let facts = record.outputs.iter().chain(record.contents).map(|fact| (fact.subject, Some(fact.tag)));
        facts.chain(claims).map(|(subject, tag)| (self.book.name(&self.graph, subject), tag))
    }

    fn is_as_written(&self, path: &str, tag: Option<Tag>) -> bool {
        let known = self
            .graph
            .subjects
            .find(path)
            .map_or(bytemuck::Zeroable::zeroed(), |id| self.book.seen[id as usize]);
        tag.is_none_or(|tag| {
            self.probe
                .look(&self.graph, graph::Subject::File(path), true, &known)
                .is_ok_and(|seen| seen.content.tag() == tag)
        })
    }

    /// Removes what nodes wrote and, in the new graph, no longer write.
    fn prune(&self, new: &Graph, successors: &[Option<NodeId>]) -> Result<()> {
        for (node, successor) in self.graph.ids().zip(successors) {
            let is_same = std::ptr::eq(new, &self.graph);
            let is_kept = |path: &str| {
                is_same || successor.is_some() && new.producer(path).map(|producer| producer.1) == *successor
            };
            self.remove_written(node, &|path, tag| tag.is_none() || !is_kept(path))?;
        }
        Ok(())
    }

    /// Removes the chosen paths that a node wrote, if they are as it left them. Gives those that are not.
    pub fn remove_written(
        &self,
        node: NodeId,
        chosen: &dyn Fn(&str, Option<Tag>) -> bool,
    ) -> Result<Removal> {
        let mut removal = Removal::default();
        for (path, tag) in self.written(node).filter(|&(path, tag)| chosen(path, tag)) {
            match Entry::at(&self.probe.root, path, false).or_failed(|| format!("cannot remove {path}"))? {
                None => {}
                Some(_) if self.is_as_written(path, tag) => {
                    content::remove(&self.probe.root.join(path))
                        .or_failed(|| format!("cannot remove {path}"))?;
                    outputs::remove_empty_parents(&self.probe.root, path);
                    removal.removed += 1;
                }
                Some(entry) => removal.kept.extend((entry.kind() != Kind::Folder).then_some(entry.path)),
            }
        }
        Ok(removal)
    }

    /// After a `clean`, a file that appears at a claimed path is the user's again.
    pub fn forget_claims(mut self) -> Result<()> {
        if self.graph.ids().all(|node| !self.book.record(node).flags().contains(Flags::CLAIMED)) {
            return Ok(());
        }
        self.book = self.book.carry_over(&self.graph, &self.graph).0;
        self.save()
    }

    /// Reads again the outputs that were too young for their stamps to vouch for them, so the next build need not.
    pub fn settle(&mut self, done: &[Done]) {
        let made = done.iter().filter(|done| matches!(done.state, State::Ran | State::Restored));
        let outputs = made.flat_map(|done| self.graph.node(done.node).outputs.ids());
        let young: Vec<_> =
            outputs.filter(|&output| !self.book.seen[output as usize].stamp.is_settled()).collect();
        for batch in young.chunks(4096) {
            self.probe.settle(&self.graph, &mut self.book, batch);
            // What cannot be written now is tried again, and reported, on closing.
            _ = self.book.flush();
        }
    }

    fn save(&mut self) -> Result<()> {
        let path = self.state.join("ledger");
        fs::create_dir_all(&self.state)
            .and_then(|()| self.book.save(&mut self.graph, &path))
            .or_failed(|| format!("cannot write {path}"))
    }

    /// Writes what is left to write, as a new snapshot if the journal has grown long.
    pub fn close(&mut self) -> Result<()> {
        self.book.flush().or_failed(|| format!("cannot write to {}", self.state))?;
        if !self.book.is_due_for_snapshot() {
            return Ok(());
        }
        if self.book.is_cluttered() {
            self.prune(&self.graph, &Vec::from_iter(self.graph.ids().map(Some)))?;
            self.book = self.book.carry_over(&self.graph, &self.graph).0;
        }
        self.save()
    }
}

#[derive(Default)]
pub struct Removal {
    pub removed: usize,
    /// Files that someone has changed since.
    pub kept: Vec<String>,
}

/// Two graph files that share a root, and even a name, keep their state apart.
pub fn state_dir(source: &Source, project: &Project) -> Utf8PathBuf {
    let state = project.root.join(".ousast/state");
    let Source::File(file) = source else { return state.join(&project.name) };
    let name = file.file_name().unwrap_or_default();
    let shared = project.folder.iter().zip(&project.root).take_while(|(a, b)| a == b).count();
    let way: Vec<_> =
        project.root.iter().skip(shared).map(|_| "..").chain(project.folder.iter().skip(shared)).collect();
    if way.is_empty() { state.join(name) } else { state.join(format!("{name}-{:.8}", Digest::of(&way))) }
}

/// All that expansion depends on, besides files.
fn basis(request: &Request, project: &Project) -> Digest {
    let bundled = match request.source {
        Source::File(_) => None,
        Source::Bundled { text, cases, .. } => {
            Some((text, Vec::from_iter(cases.iter().map(|case| &case.id))))
        }
    };
    let cache = request.cache_dir.strip_prefix(&project.root).ok();
    // Only a project with no settings of its own can be taken on trust, without reading the YAML.
    let has_settings = !project.cases.is_empty()
        || project.memory.is_some()
        || project.analysis != Default::default()
        || project.models != Default::default();
    Digest::of(&(Code::ALL, request.sets, bundled, cache, &project.root, has_settings))
}

/// Waits until no other build is at work in `root`.
fn lock(request: &Request, root: &Utf8Path) -> Result<File> {
    let folder = root.join(".ousast");
    let open = || {
        if !folder.join(".gitignore").metadata().is_ok_and(|file| file.len() > 0) {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        File::options().create(true).append(true).open(folder.join("lock"))
    };
    let file = open().or_failed(|| format!("cannot write to {folder}"))?;
    for attempt in 0.. {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => {
                return Err(error).or_failed(|| format!("cannot lock {folder}"));
            }
            Err(TryLockError::WouldBlock) if request.interrupt.load(Relaxed) => {
                return Err(Error::interrupted());
            }
            Err(TryLockError::WouldBlock) if attempt == 5 => {
                request.observer.notice(&format!("waiting for another build in {root}"))
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    Ok(file)
}
