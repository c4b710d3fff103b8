//! The workers of one build, and what they share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;
use rustix::process::Signal;

use super::built::{Done, State};
use super::content::{Seen, Tag};
use super::host::Commons;
use super::ledger::Book;
use super::outputs::Site;
use super::probe::Probe;
use super::process::Processes;
use super::schedule::Schedule;
use super::team::Sharing;
use super::workspace::Workspace;
use super::{Request, sandbox, trip};
use crate::cache::Cache;
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{Details, Graph, NodeId, Subject, SubjectId};

/// How often the cache is flushed, and an interruption noticed.
const HEARTBEAT: Duration = Duration::from_millis(50);

/// How long an interrupted command has to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// The guess at a node that has never run.
const USUAL_MILLIS: u64 = 100;

pub struct Session<'a> {
    pub request: &'a Request<'a>,
    pub graph: &'a Graph,
    pub details: &'a Details,
    pub probe: &'a Probe,
    pub started: SystemTime,
    /// Absent in a dry run.
    pub cache: Option<&'a Cache>,
    pub sharing: Option<Sharing<'a>>,
    /// For each case, the nodes that travel to an executor.
    pub parties: Vec<Vec<NodeId>>,
    pub has_told_of_outage: AtomicBool,
    pub schedule: Schedule<'a>,
    pub site: Site<'a>,
    pub processes: Processes<'a>,
    pub commons: Commons,
    /// In a dry run, what the outputs that are only missing or modified will hold again.
    pub foreseen: Mutex<FxHashMap<SubjectId, Tag>>,
    book: Mutex<&'a mut Book>,
    done: Mutex<Vec<Option<Box<Done>>>>,
}

/// Brings the pending nodes up to date, and gives what became of each that was reached.
pub fn work(
    workspace: &mut Workspace,
    request: &Request,
    pending: &[NodeId],
    run: &str,
    started: SystemTime,
) -> Result<Vec<Done>> {
    let Workspace { graph, book, details, probe, lock, .. } = workspace;
    let millis = |node| {
        Some(book.record(node).header.millis.into()).filter(|&millis| millis > 0).unwrap_or(USUAL_MILLIS)
    };
    let has_case = |node| details.uses.get(&node).is_some_and(|used| used.case.is_some());
    let schedule = Schedule::new(graph, pending, request.jobs, millis, has_case);
    let cache = (!request.dry_run).then(|| Cache::new(request.cache_dir, request.cache_limit));
    let team = request.team.zip(cache.as_ref());
    let session = Session {
        request,
        graph,
        details,
        probe,
        started,
        cache: cache.as_ref(),
        sharing: team.and_then(|(team, cache)| Sharing::new(team, cache, &details.project.cases)),
        parties: team.map(|(team, _)| trip::parties(team, graph, details, pending)).unwrap_or_default(),
        has_told_of_outage: AtomicBool::default(),
        schedule,
        site: Site::new(&probe.root, run),
        processes: Processes::new(probe, lock.as_ref()),
        commons: Commons::new(request, details, pending),
        foreseen: Mutex::default(),
        book: Mutex::new(book),
        done: Mutex::new(graph.ids().map(|_| None).collect()),
    };
    if !request.dry_run {
        session.site.recover()?.inspect(|sentence| request.observer.notice(sentence));
        request.sandbox.then(|| sandbox::check(&probe.root)).transpose()?;
    }
    request.observer.begin(pending.len());
    let threads = team.map_or(request.jobs, |(team, _)| team.width.max(request.jobs)).min(pending.len());
    match &session.sharing {
        Some(sharing) if team.is_some_and(|(team, _)| !team.read_only) => {
            sharing.shared.write_behind(|| session.serve(threads));
        }
        _ => session.serve(threads),
    }
    let troubles = session.sharing.iter().flat_map(|sharing| sharing.shared.troubles());
    troubles.for_each(|trouble| request.observer.notice(&trouble));
    if let Some(cache) = &session.cache {
        cache.flush();
        cache.trouble().inspect(|trouble| request.observer.notice(trouble));
        session.site.tidy();
        trip::tidy(&probe.root);
    }
    Ok(session.done.into_inner().unwrap().into_iter().flatten().map(|done| *done).collect())
}

impl<'a> Session<'a> {
    fn serve(&self, threads: usize) {
        std::thread::scope(|scope| {
            for _ in 0..threads {
                // Actions recurse over the programs that they analyse.
                let worker = std::thread::Builder::new().stack_size(64 << 20);
                worker
                    .spawn_scoped(scope, || self.schedule.serve(|node| self.attend(node)))
                    .expect("a thread can be started");
            }
            self.oversee();
        });
    }

    fn oversee(&self) {
        let (schedule, mut interrupted) = (&self.schedule, None);
        while !schedule.wait(HEARTBEAT) {
            if self.proceed().is_err() {
                schedule.stop();
                match interrupted {
                    None => self.processes.signal(Signal::TERM),
                    Some(since) if Instant::elapsed(&since) > GRACE => self.processes.signal(Signal::KILL),
                    Some(_) => {}
                }
                interrupted.get_or_insert_with(Instant::now);
            }
            self.request.observer.tick();
            self.cache.as_ref().inspect(|cache| cache.flush());
        }
        if self.proceed().is_err() {
            self.processes.kill_leftovers();
        }
    }

    /// Works on one node, and says whether those that need it may go on.
    fn attend(&self, node: NodeId) -> bool {
        if self.proceed().is_err() {
            return false;
        }
        let start = Instant::now();
        let (mut done, mut log) = (Done::new(node), Vec::new());
        let result = self.advance(&mut done, &mut log);
        self.release(node);
        done.seconds = start.elapsed().as_secs_f32();
        if let Err(error) = &result {
            (done.exit, done.reason) = (error.exit(), error.to_string());
            done.state = match done.exit {
                Exit::Interrupted => State::Skipped,
                Exit::Unfinished if self.request.dry_run => State::Stale,
                Exit::Unfinished => State::Unfinished,
                _ => State::Failed,
            };
            done.has_outputs = false;
            // Another node's failure stopped it, and that one's exit counts.
            if done.exit == Exit::Interrupted && self.proceed().is_ok() {
                (done.exit, done.reason) = (Exit::Done, "the build did not reach it".to_owned());
            }
        }
        if done.state == State::Stale {
            done.exit = Exit::Done;
        } else if done.state == State::Failed && !self.request.keep_going {
            self.schedule.stop();
        }
        let error = result.as_ref().err().filter(|_| matches!(done.state, State::Failed | State::Unfinished));
        self.request.observer.finished(self.graph, &done, &log, error);
        let may_go_on = result.is_ok() || done.state == State::Stale;
        self.done.lock().unwrap()[node as usize] = Some(done.into());
        may_go_on
    }

    pub fn proceed(&self) -> Result<()> {
        if self.request.interrupt.load(Relaxed) { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub fn book(&self) -> MutexGuard<'_, &'a mut Book> {
        self.book.lock().unwrap()
    }

    /// Asks about what became of a node that has been worked on.
    pub fn with_done<T>(&self, node: NodeId, ask: impl FnOnce(&Done) -> T) -> Option<T> {
        self.done.lock().unwrap()[node as usize].as_deref().map(ask)
    }

    pub fn intern(&self, subject: Subject) -> SubjectId {
        self.book().intern(self.graph, &subject.encode())
    }

    pub fn name(&self, subject: SubjectId) -> String {
        self.book().name(self.graph, subject).to_owned()
    }

    /// A subject's answer now.
    pub fn look(&self, id: SubjectId) -> Result<Seen> {
        let (name, known) = {
            let book = self.book();
            (book.name(self.graph, id).to_owned(), book.seen[id as usize])
        };
        let subject = Subject::decode(&name);
        let seen = self
            .probe
            .look(self.graph, subject, self.graph.is_output(id), &known)
            .or_failed(|| format!("cannot read {subject}"))?;
        if seen != known {
            self.book().see(id, seen);
        }
        Ok(seen)
    }
}
