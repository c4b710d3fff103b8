//! Brings one node up to date: it is fresh, or else restored, or else run.

use std::time::Instant;

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;

use super::built::{Done, Place, State};
use super::content::{self, Blob, Content, Item, Kind, Seen, Stamp};
use super::ledger::Change;
use super::record::{Current, Fact, Flags, Header, Record, Staleness, definition_tag, summarise};
use super::results::{self, Stored};
use super::session::Session;
use super::witness::Witness;
use super::{Key, Outcome};
use crate::cache::{self, Cache};
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{NodeId, Subject, SubjectId, Work};

/// Does a node's work, says if that was elsewhere, and adds to its log.
pub type Task<'t> = Box<dyn FnOnce(&mut Done, &mut Vec<u8>) -> Result<Outcome> + 't>;

/// One node on its way to being up to date.
struct Update<'s, 'a> {
    session: &'s Session<'a>,
    node: NodeId,
    definition: [u8; 32],
    notes: Vec<Fact>,
    /// What it is declared to read, as that is now.
    reads: Vec<(SubjectId, Seen)>,
}

/// A result that is now in place.
struct Made {
    stored: Stored,
    further: Vec<Fact>,
    stamps: Vec<Stamp>,
    flags: Flags,
}

impl Session<'_> {
    pub fn update(&self, done: &mut Done, log: &mut Vec<u8>) -> Result<()> {
        let node = done.node;
        let work = self.graph.recipe(node).work;
        // What a stale need will write is not known, unless it is only putting back what it wrote before.
        let is_open = |need: &&NodeId| {
            self.with_done(**need, |need| {
                need.state == State::Stale && (work == Work::Action || !need.has_outputs)
            })
        };
        if self.request.dry_run
            && let Some(&need) = self.graph.needs(node).iter().find(|need| is_open(need) == Some(true))
        {
            let own = matches!(work, Work::Program | Work::Shell)
                .then(|| Update::new(self, node, &self.request.placement(self.graph, node))?.staleness())
                .transpose()?;
            done.reason = own.flatten().map_or_else(
                || format!("it needs {}, which is stale", self.graph.name(need)),
                |own| own.reason,
            );
            (done.state, done.has_outputs) = (State::Stale, false);
            return Ok(());
        }
        match work {
            Work::Group => Ok(()),
            Work::Action => self.update_action(done, log),
            Work::Program | Work::Shell => self.update_with(
                &self.request.placement(self.graph, node),
                Box::new(|done, log| self.run_command(done, log).map(|()| Outcome::Done)),
                done,
                log,
            ),
        }
    }

    /// `observed` is what the node adds to its definition.
    pub fn update_with(&self, observed: &Key, task: Task, done: &mut Done, log: &mut Vec<u8>) -> Result<()> {
        let update = Update::new(self, done.node, observed)?;
        let Some(Staleness { reason, only_outputs }) = update.staleness()? else { return Ok(()) };
        done.reason = reason;
        let Some(cache) = self.cache else {
            (done.state, done.has_outputs) = (State::Stale, only_outputs);
            let outputs = self.book().record(done.node).outputs.to_vec();
            self.foreseen
                .lock()
                .unwrap()
                .extend(outputs.iter().filter(|_| only_outputs).map(|fact| (fact.subject, fact.tag)));
            return Ok(());
        };

        let (mut aside, reason) = (Vec::new(), done.reason.clone());
        if let Err(error) = update.claim(&mut aside) {
            return self.site.put_back(&aside).and(Err(error));
        }
        match update.make(cache, task, done, log) {
            Ok(made) => {
                update.record(&made, &reason)?;
                self.site.keep(&aside)?.iter().for_each(|sentence| self.request.observer.notice(sentence));
                Ok(())
            }
            Err(error) => {
                update.remove_outputs()?;
                // The claim must end before the user's files return to the claimed paths.
                update.record_failure(&reason)?;
                self.site.put_back(&aside).and(Err(error))
            }
        }
    }
}

impl<'s, 'a> Update<'s, 'a> {
    fn new(session: &'s Session<'a>, node: NodeId, observed: &Key) -> Result<Self> {
        let graph = session.graph;
        let mut reads = Vec::with_capacity(graph.reads(node).len());
        for &read in graph.reads(node) {
            let seen = session.look(read)?;
            reads.push((read, seen));
            match (graph.subject(read), seen.content.kind()) {
                (Subject::File(path), Kind::Link) => {
                    let beyond = session.intern(Subject::Beyond(path));
                    reads.push((beyond, session.look(beyond)?));
                }
                (Subject::File(path), Kind::Absent) if !session.request.dry_run => {
                    return Err(Error::failed(format!("its input {path} does not exist")));
                }
                (Subject::File(path), Kind::Special) => {
                    return Err(Error::input(format!("its input {path} is not a file or a folder")));
                }
                _ => {}
            }
        }
        let definition = observed.extend(graph.node(node).definition);
        let observed =
            observed.parts.iter().map(|(change, value)| (session.intern(Subject::Note(change)), *value));
        let notes = graph
            .recipe(node)
            .notes
            .iter()
            .copied()
            .chain(observed)
            .map(|(note, value)| Fact::new(note, &Content::value(value)));
        Ok(Self { session, node, definition, notes: notes.collect(), reads })
    }

    fn staleness(&self) -> Result<Option<Staleness>> {
        let Session { graph, request, .. } = self.session;
        let recipe = graph.recipe(self.node);
        if let Some(reason) = recipe
            .always
            .map(|always| always.to_string())
            .or(request.force.then(|| "--force was given".to_owned()))
        {
            return Ok(Some(Staleness { reason, only_outputs: false }));
        }
        let recorded: Vec<_> = {
            let book = self.session.book();
            let record = book.record(self.node);
            let declared = record
                .reads
                .iter()
                .zip(&self.reads)
                .take_while(|(fact, read)| fact.subject == read.0)
                .count();
            record.reads[declared..].iter().chain(record.outputs).map(|fact| fact.subject).collect()
        };
        for subject in recorded {
            // What can no longer be read has changed, and may not be needed any more.
            if self.session.look(subject).is_err() {
                self.session.book().see(subject, Seen::zeroed());
            }
        }
        let is_action = recipe.work == Work::Action;
        let current = Current {
            definition: definition_tag(&self.definition),
            reads: graph.reads(self.node),
            notes: &self.notes,
            sandbox: request.sandbox && !is_action,
            redefined: if is_action { "its parameters changed" } else { "its command changed" },
        };
        let (book, foreseen) = (self.session.book(), self.session.foreseen.lock().unwrap());
        let now = |subject| {
            foreseen.get(&subject).copied().unwrap_or_else(|| book.seen[subject as usize].content.tag())
        };
        Ok(book.record(self.node).why_not(&current, now, |subject| book.subject(graph, subject)))
    }

    fn key(&self) -> Digest {
        let contents: Vec<_> = self.reads.iter().map(|read| read.1.content).collect();
        let platform = (std::env::consts::OS, std::env::consts::ARCH);
        Digest::of(&(Code::ENGINE, platform, self.definition, bytemuck::cast_slice::<_, u8>(&contents)))
    }

    fn outputs(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let graph = self.session.graph;
        graph.node(self.node).outputs.ids().map(|output| &graph.subjects[output])
    }

    fn remove_outputs(&self) -> Result<()> {
        self.outputs().try_for_each(|output| self.session.site.remove(output))
    }

    /// Empties the outputs' paths, and puts on record that whatever appears there next is the build's.
    fn claim(&self, aside: &mut Vec<String>) -> Result<()> {
        let Session { graph, site, .. } = self.session;
        let flags = self.session.book().record(self.node).flags();
        // With no record to tell an edit by, as after an upgrade, an action's folder is taken for the build's.
        let is_orphan = graph.recipe(self.node).work == Work::Action && !flags.contains(Flags::KNOWN);
        let written = std::cell::LazyCell::new(|| {
            let book = self.session.book();
            let Record { outputs, contents, .. } = book.record(self.node);
            let named = |fact: &Fact| (book.name(graph, fact.subject).to_owned(), fact.tag);
            FxHashMap::from_iter(outputs.iter().chain(contents).map(named))
        });
        for id in graph.node(self.node).outputs.ids() {
            let output = &graph.subjects[id];
            site.prepare(output)?;
            let now = self.session.look(id)?.content;
            if now.kind() == Kind::Absent {
                continue;
            }
            let is_ours =
                is_orphan || flags.contains(Flags::CLAIMED) || written.get(output) == Some(&now.tag());
            if is_ours { site.remove(output) } else { site.clear(output, &written, aside) }?;
        }
        self.write(Change::Claim(self.node))
    }

    fn make(&self, cache: &Cache, task: Task, done: &mut Done, log: &mut Vec<u8>) -> Result<Made> {
        let Session { graph, request, .. } = self.session;
        let recipe = graph.recipe(self.node);
        let key = (recipe.always.is_none() && recipe.secrets.is_empty()).then(|| self.key());
        let sandboxed = request.sandbox && recipe.work != Work::Action;
        if let Some(key) = key.filter(|_| !request.force) {
            let restored = self.restore(cache, key, sandboxed)?;
            cache.count(restored.is_some());
            if let Some((made, place)) = restored {
                (done.state, done.place, *log) = (State::Restored, Some(place), made.stored.log.clone());
                return Ok(made);
            }
        }

        request.observer.started(graph, self.node);
        let witness = Witness::before(self.session, self.node, &self.reads)?;
        let start = Instant::now();
        (done.state, done.place) = (State::Ran, Some(Place::Local));
        let outcome = task(done, log)?;
        let millis = start.elapsed().as_millis().clamp(1, u32::MAX.into()) as u32;
        let (stamps, outputs) = self.collect(key.map(|_| cache))?.into_iter().unzip();
        let (further, moved) = witness.after()?;

        let names = further.iter().map(|fact| (self.session.name(fact.subject), fact.tag)).collect();
        let stored = Stored { further: names, outputs, log: log.clone(), millis, sandboxed };
        let mut flags = Flags::empty();
        done.is_partial = matches!(outcome, Outcome::Partial(_));
        if let Outcome::Unfinished(reason) | Outcome::Partial(reason) = outcome {
            (flags, done.state, done.exit, done.reason) =
                (Flags::UNFINISHED, State::Unfinished, Exit::Unfinished, reason);
        } else if !moved.is_empty() && recipe.always.is_none() {
            flags = Flags::TORN;
            let (moved, name) = (summarise(&moved), graph.name(self.node));
            request.observer.notice(&format!("{moved} changed while `{name}` ran, so it will run again; if it writes there, add that to its `outputs`"));
        } else if let Some(key) = key {
            results::store(cache, key, &stored);
            self.share(key, &stored);
        }
        Ok(Made { stored, further, stamps, flags })
    }

    fn case(&self) -> Option<usize> {
        self.session.details.uses.get(&self.node)?.case
    }

    fn share(&self, key: Digest, stored: &Stored) {
        if let Some(sharing) = &self.session.sharing {
            let entry = || (postcard::to_stdvec(stored).expect("a result is plain data"), stored.blobs());
            sharing.shared.offer(sharing.results(self.case()), key, entry);
        }
    }

    /// From the local cache, or else the shared one.
    fn restore(&self, cache: &Cache, key: Digest, sandboxed: bool) -> Result<Option<(Made, Place)>> {
        let mut local = results::load(cache, key).into_iter();
        if let Some(made) =
            local.find_map(|stored| self.put_in_place(cache, stored, sandboxed, || ()).transpose())
        {
            return Ok(Some((made?, Place::Local)));
        }
        let Session { sharing: Some(sharing), schedule, .. } = self.session else { return Ok(None) };
        let (shared, topic) = (&sharing.shared, sharing.results(self.case()));
        // Commands have one catalog, and there is nothing else to do until it has come.
        if self.case().is_some() || shared.is_away(topic, key) {
            schedule.waiting(|| shared.prefetch(topic, &[key]));
        }
        let made = shared.find(topic, key, |found| {
            let fetch = || {
                if found.has_annexes() {
                    schedule.waiting(|| shared.fetch_annexes(found));
                }
            };
            self.put_in_place(cache, postcard::from_bytes(&found.value).ok()?, sandboxed, fetch).transpose()
        });
        let Some(made) = made.transpose()? else {
            // The build may have been stopped meanwhile.
            return if schedule.is_stopped() { Err(Error::interrupted()) } else { Ok(None) };
        };
        results::store(cache, key, &made.stored);
        Ok(Some((made, Place::SharedCache)))
    }

    /// Nothing if the result does not hold, or its files are gone. `fetch` brings them into the cache.
    fn put_in_place(
        &self,
        cache: &Cache,
        stored: Stored,
        sandboxed: bool,
        fetch: impl FnOnce(),
    ) -> Result<Option<Made>> {
        let session = self.session;
        if sandboxed && !stored.sandboxed || !stored.fits(self.outputs()) {
            return Ok(None);
        }
        let holding = stored.further.iter().map(|(name, tag)| {
            let fact = Fact { subject: session.intern(Subject::decode(name)), tag: *tag };
            session.look(fact.subject).is_ok_and(|now| fact.holds(now.content.tag())).then_some(fact)
        });
        let Some(further) = holding.collect() else { return Ok(None) };
        fetch();
        for items in &stored.outputs {
            if !session.site.restore(items, cache)? {
                return self.remove_outputs().map(|()| None);
            }
        }
        // Files this young would have to be read again whatever their stamps.
        let stamps = vec![Stamp::default(); stored.outputs.len()];
        Ok(Some(Made { stored, further, stamps, flags: Flags::empty() }))
    }

    /// Reads the outputs, and copies them into the cache if there is one.
    fn collect(&self, cache: Option<&Cache>) -> Result<Vec<(Stamp, Vec<Item>)>> {
        let root = &self.session.probe.root;
        let mut keep = |digest, blob: Blob| match (cache, blob) {
            (Some(cache), Blob::Bytes(bytes)) => cache.put(cache::Kind::Blob, digest, bytes),
            (Some(cache), Blob::File(path)) => cache.put_file(digest, path),
            (None, _) => {}
        };
        let collect = |output| {
            let failure = || format!("cannot read its output {output}");
            let entries = content::walk(root, output, false).or_failed(failure)?;
            if entries.is_empty() {
                return Err(Error::failed(format!("it did not write {output}"))
                    .help("make the command write it, or correct `outputs`"));
            } else if let Some(entry) = entries.iter().find(|entry| entry.kind() == Kind::Special) {
                return Err(Error::failed(format!(
                    "its output {} is not a file, a folder or a link",
                    entry.path
                )));
            }
            // A short wait for the stamp to settle costs less than reading this much twice.
            if entries.iter().map(|entry| entry.stat.st_size).sum::<i64>() > 32 << 20 {
                std::thread::sleep(content::TICK);
            }
            let stamp = Stamp::of_all(&entries, std::time::SystemTime::now());
            Ok((stamp, content::read(root, &entries, &mut keep).or_failed(failure)?))
        };
        self.outputs().map(collect).collect()
    }

    fn record(&self, Made { stored, further, stamps, flags }: &Made, reason: &str) -> Result<()> {
        let graph = self.session.graph;
        let mut book = self.session.book();
        let reads: Vec<_> = self
            .reads
            .iter()
            .map(|(read, seen)| Fact::new(*read, &seen.content))
            .chain(further.iter().copied())
            .collect();
        let (mut outputs, mut contents) = (Vec::new(), Vec::new());
        for ((id, items), &stamp) in graph.node(self.node).outputs.ids().zip(&stored.outputs).zip(stamps) {
            book.see(id, Seen { stamp, content: items[0].content });
            outputs.push(Fact::new(id, &items[0].content));
            contents.extend(
                items[1..].iter().map(|item| Fact::new(book.intern(graph, &item.path), &item.content)),
            );
        }
        drop(book);
        let flags = if stored.sandboxed { *flags | Flags::SANDBOXED } else { *flags };
        self.write_record(flags, stored.millis, reason, [&reads, &outputs, &contents, &self.notes])
    }

    fn record_failure(&self, reason: &str) -> Result<()> {
        let millis = self.session.book().record(self.node).header.millis;
        self.write_record(Flags::FAILED, millis, reason, [&[]; 4])
    }

    fn write_record(&self, flags: Flags, millis: u32, reason: &str, facts: [&[Fact]; 4]) -> Result<()> {
        let reason = self.session.book().intern_extra(self.session.graph, &Subject::Note(reason).encode());
        let (definition, flags) = (definition_tag(&self.definition), (flags | Flags::KNOWN).bits());
        let header = Header {
            definition,
            flags,
            millis,
            reason,
            declared: self.reads.len() as u32,
            start: 0,
            counts: facts.map(|facts| facts.len() as u32),
        };
        self.write(Change::Record(self.node, header, bytemuck::cast_slice(&facts.concat())))
    }

    fn write(&self, change: Change) -> Result<()> {
        let mut book = self.session.book();
        book.change(change);
        book.flush().or_failed(|| "cannot write to .ousast")
    }
}
