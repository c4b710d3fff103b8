//! Runs a `uses:` node, and backs the services of its [`Step`].

use std::any::{Any, TypeId};
use std::ffi::OsStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::built::{Bill, Done, State, UnitCounts};
use super::executor::{Executor, Job};
use super::session::Session;
use super::spending::{Paid, Spending};
use super::step::{Executed, Host};
use super::{Key, Output, Request, Step};
use crate::cache::{Cache, Kind};
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::graph::{Details, NodeId};
use crate::model::{Account, Model};
use crate::spend::Spend;
use crate::unit::Units;

pub type Shared = Arc<dyn Any + Send + Sync>;

/// What the actions of one build have in common.
pub struct Commons {
    /// Each case's values go when the last of its nodes is done.
    shared: Mutex<FxHashMap<Option<usize>, Shelf>>,
    /// Under `--force`, the only units that count.
    stored: Mutex<FxHashSet<Digest>>,
    spending: Spending,
    /// The cache, for a dry run's estimates to read.
    unchanged: Option<Cache>,
}

#[derive(Default)]
struct Shelf {
    values: FxHashMap<(TypeId, Digest), Arc<Mutex<Option<Shared>>>>,
    users: usize,
}

impl Commons {
    pub fn new(request: &Request, details: &Details, pending: &[NodeId]) -> Self {
        let mut shared = FxHashMap::<_, Shelf>::default();
        pending
            .iter()
            .filter_map(|node| details.uses.get(node))
            .for_each(|used| shared.entry(used.case).or_default().users += 1);
        let estimates = request.estimate && !details.project.models.entries.is_empty();
        let unchanged = estimates.then(|| Cache::new(request.cache_dir, None)).filter(Cache::exists);
        Self { shared: shared.into(), stored: Mutex::default(), spending: Spending::default(), unchanged }
    }
}

impl Session<'_> {
    pub fn update_action(&self, done: &mut Done, log: &mut Vec<u8>) -> Result<()> {
        let used = &self.details.uses[&done.node];
        let action = &self.request.actions[used.action];
        self.request.observer.started(self.graph, done.node);
        self.with_step(done.node, |step, host| {
            let mut key = Key::default();
            key.add("ousast itself changed", &action.code);
            step.endpoint
                .inspect(|it| key.add("its model changed", &(it.identity(), it.max_tokens, it.steps)));
            let result = guarded(|| (action.observe)(&*used.with, step, &mut key)).and_then(|run| {
                // What observing warns of is said in every build, so it is no part of the result.
                let observed = std::mem::take(&mut *host.warnings.lock().unwrap());
                done.basis =
                    Digest::of(&(&key.parts, Vec::from_iter(step.needs.iter().map(|need| need.digest))))
                        .short();
                let task = |done: &mut Done, log: &mut Vec<u8>| {
                    if let Some(outcome) = self.travel(step, done, log)? {
                        return Ok(outcome);
                    }
                    std::fs::create_dir(&step.out).or_failed(|| format!("cannot make {}", step.out))?;
                    let outcome = guarded(|| run(step));
                    log.append(&mut host.warnings.lock().unwrap());
                    self.proceed().and(outcome)
                };
                let result = self.update_with(&key, Box::new(task), done, log);
                log.splice(..0, observed);
                result
            });
            log.append(&mut host.warnings.lock().unwrap());
            let [computed, reused] = host.units[0].counts.each_ref().map(|count| count.load(Relaxed));
            done.units = UnitCounts { computed, reused };
            if let Some(spend) = Some(host.account.spent()).filter(|spend| *spend != Spend::default()) {
                done.bill.get_or_insert_with(|| Bill::new("agent").into()).spend = spend;
            }
            result
        })
    }

    /// A dry run does not fail for want of an estimate.
    pub fn estimate(&self, done: &mut Done, log: &mut Vec<u8>) {
        let used = &self.details.uses[&done.node];
        let estimate = self.request.actions[used.action].estimate;
        match self.with_step(done.node, |step, _| guarded(|| estimate(&*used.with, step))) {
            Ok(forecast) => {
                if let Some((bill, forecast)) = done.bill.as_mut().zip(forecast) {
                    (bill.spend, bill.most) = (forecast.least, Some(forecast.most));
                }
            }
            Err(error) => log.extend(format!("its cost cannot be estimated: {error}\n").bytes()),
        }
    }

    fn with_step<T>(&self, node: NodeId, work: impl FnOnce(&Step, &Services) -> T) -> T {
        let (used, project) = (&self.details.uses[&node], &self.details.project);
        let counts = Default::default();
        let units = &[Code::FACTS, Code::ANALYSIS, Code::ENGINE, Code::ALL].map(|code| Store {
            session: self,
            code,
            case: used.case,
            counts: &counts,
        });
        let host = Services {
            session: self,
            node,
            case: used.case,
            code: self.request.actions[used.action].code,
            units,
            paid: Paid {
                cache: self.cache.or(self.commons.unchanged.as_ref()),
                tally: &units[0],
                session: self,
                case: used.case,
            },
            account: Arc::default(),
            warnings: Mutex::default(),
        };
        let need = |&(need, direct): &(NodeId, bool)| {
            let state = self.with_done(need, |done| done.state).unwrap_or(State::Fresh);
            Output {
                direct,
                ..Output::of(need, state, self.graph, &self.book(), self.details, self.request.actions)
            }
        };
        let step = Step {
            project,
            target: self.graph.target(node),
            case: used.case.map(|case| &project.cases[case]),
            needs: used.needs.iter().map(need).collect(),
            endpoint: used.asking.as_ref().map(|asking| &project.models.entries[&asking.model]),
            out: project.root.join(&self.graph.subjects[self.graph.node(node).outputs.start]),
            cache_dir: self.request.cache_dir,
            dry_run: self.request.dry_run,
            host: &host,
        };
        work(&step, &host)
    }

    /// Says that a node is done with what its case's nodes share.
    pub fn release(&self, node: NodeId) {
        let Some(case) = self.details.uses.get(&node).map(|used| used.case) else { return };
        let mut shared = self.commons.shared.lock().unwrap();
        let shelf = shared.entry(case).or_default();
        shelf.users -= 1;
        if shelf.users == 0 {
            let shelf = shared.remove(&case);
            // Freeing a large program takes long enough to be worth leaving to another thread, or to exit.
            rayon::spawn(move || drop(shelf));
            self.sharing.as_ref().zip(case).inspect(|(sharing, case)| sharing.release(*case));
        }
    }

    /// Units by their whole keys.
    pub fn load_units(&self, case: Option<usize>, keys: &[Digest]) -> Vec<Option<Vec<u8>>> {
        const BATCH: usize = 256;
        let Some(cache) = self.cache.or(self.commons.unchanged.as_ref()) else {
            return vec![None; keys.len()];
        };
        let load = |keys: &[Digest]| {
            if !self.request.force {
                return cache.get_many(keys);
            }
            let is_new = |key: &Digest| self.commons.stored.lock().unwrap().contains(key);
            keys.iter().map(|key| is_new(key).then(|| cache.get(*key)).flatten()).collect()
        };
        // On one of rayon's threads the caller may hold a lock that stolen work would wait for.
        let mut units = if keys.len() <= BATCH || rayon::current_thread_index().is_some() {
            load(keys)
        } else {
            keys.par_chunks(BATCH).flat_map_iter(load).collect()
        };
        if !self.request.force {
            self.read_through(case, keys, &mut units);
        }
        self.request.observer.units(keys, false);
        units
    }

    pub fn store_unit(&self, case: Option<usize>, key: Digest, bytes: Vec<u8>) {
        self.write_behind(case, key, &bytes);
        self.request.observer.units(&[key], true);
        self.cache.inspect(|cache| cache.put(Kind::Unit, key, bytes));
        if self.request.force {
            self.commons.stored.lock().unwrap().insert(key);
        }
    }
}

/// A bug in an action fails its node, like any other failure.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::failed("the action panicked")
            .help("this is a bug in ousast: please report the message above"))
    })
}

struct Services<'s, 'a> {
    session: &'s Session<'a>,
    node: NodeId,
    case: Option<usize>,
    code: Code,
    units: &'s [Store<'s, 'a>; 4],
    paid: Paid<'s, 'a>,
    account: Arc<Account>,
    warnings: Mutex<Vec<u8>>,
}

impl Host for Services<'_, '_> {
    fn units(&self, code: Option<Code>) -> &dyn Units {
        self.units
            .iter()
            .find(|units| units.code == code.unwrap_or(self.code))
            .expect("every code has a store")
    }

    fn paid(&self) -> &dyn Units {
        &self.paid
    }

    fn model(&self) -> Result<Option<Model<'_>>> {
        let Session { details, graph, request, commons: Commons { spending, .. }, .. } = self.session;
        let Some(asking) = &details.uses[&self.node].asking else { return Ok(None) };
        let client = spending.client(&details.project.models, &asking.model)?;
        let mut accounts = spending.accounts(&details.project.models, graph.target(self.node), asking);
        accounts.push(self.account.clone());
        Ok(Some(Model { client, accounts, paid: &self.paid, interrupt: request.interrupt }))
    }

    fn charge(&self, spend: Spend) {
        self.account.add(spend);
    }

    fn slot(&self, of_case: bool, kind: TypeId, key: Digest) -> Arc<Mutex<Option<Shared>>> {
        let mut shelves = self.session.commons.shared.lock().unwrap();
        let shelf = shelves.entry(self.case.filter(|_| of_case)).or_default();
        shelf.values.entry((kind, key)).or_default().clone()
    }

    fn progress(&self, done: usize, total: usize) {
        self.session.request.observer.progress(self.node, done, total);
    }

    fn request(&self) -> &Request<'_> {
        self.session.request
    }

    fn warn(&self, message: String) {
        self.warnings.lock().unwrap().extend(message.bytes().chain([b'\n']));
    }

    fn proceed(&self) -> Result<()> {
        self.session.proceed()
    }

    fn execute(&self, script: &str, folder: &Utf8Path, variables: &[(&str, &OsStr)]) -> Result<Executed> {
        let own: Vec<_> = std::env::vars_os().collect();
        let own = own.iter().filter_map(|(name, value)| Some((name.to_str()?, value.as_os_str())));
        let env = own.chain(variables.iter().copied()).map(|(name, value)| (name, value.into())).collect();
        let timeout = self.session.graph.recipe(self.node).timeout;
        let job = Job { env, timeout, ..Job::new(script, folder) };
        let ended = self.session.processes.run(&job)?;
        self.proceed().map(|()| (ended.failure(timeout).map_or(Ok(()), Err), ended.log))
    }
}

/// The units of one code.
struct Store<'s, 'a> {
    session: &'s Session<'a>,
    code: Code,
    case: Option<usize>,
    counts: &'s [AtomicUsize; 2],
}

impl Store<'_, '_> {
    fn key(&self, key: &Digest) -> Digest {
        blake3::keyed_hash(&key.0, self.code.0.as_bytes()).into()
    }
}

impl Units for Store<'_, '_> {
    fn load(&self, keys: &[Digest]) -> Vec<Option<Vec<u8>>> {
        self.session.load_units(self.case, &Vec::from_iter(keys.iter().map(|key| self.key(key))))
    }

    fn store(&self, key: Digest, bytes: Vec<u8>) {
        self.session.store_unit(self.case, self.key(&key), bytes);
    }

    fn count(&self, computed: usize, reused: usize) {
        self.counts[0].fetch_add(computed, Relaxed);
        self.counts[1].fetch_add(reused, Relaxed);
    }
}
