//! Finds what a node read beyond its declared inputs, and whether any of it all moved while the node ran.

use std::cell::LazyCell;
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::content::{self, Entry, Kind, Seen, TICK};
use super::record::Fact;
use super::session::Session;
use crate::error::{Error, Result};
use crate::graph::{Graph, NodeId, Subject, SubjectId};

pub struct Witness<'s, 'a> {
    session: &'s Session<'a>,
    node: NodeId,
    declared: &'s [(SubjectId, Seen)],
    /// Its mentions, and what its last run turned out to read.
    expected: FxHashMap<SubjectId, Seen>,
    /// The mentions that its last run wrote.
    scratch: Vec<SubjectId>,
    start: SystemTime,
}

impl<'s, 'a> Witness<'s, 'a> {
    pub fn before(session: &'s Session<'a>, node: NodeId, declared: &'s [(SubjectId, Seen)]) -> Result<Self> {
        let graph = session.graph;
        let mut expected = FxHashMap::default();
        for &mention in graph.mentions(node) {
            expected.insert(mention, session.look(mention)?);
        }
        let book = session.book();
        let last = book.record(node).reads;
        let scratch = last.iter().filter(|fact| fact.tag == Fact::SCRATCH).map(|fact| fact.subject).collect();
        if graph.recipe(node).has_depfile {
            for fact in last {
                expected.entry(fact.subject).or_insert(book.seen[fact.subject as usize]);
            }
            drop(book);
            // A file that nobody expected is judged by its time, which must not be mistaken for one from this build.
            std::thread::sleep(
                (session.started + TICK).duration_since(SystemTime::now()).unwrap_or_default().min(TICK),
            );
        }
        Ok(Self { session, node, declared, expected, scratch, start: SystemTime::now() })
    }

    /// What else the node read, and the names of all that moved.
    pub fn after(self) -> Result<(Vec<Fact>, Vec<String>)> {
        let (session, graph) = (self.session, self.session.graph);
        let is_same = |a: &Seen, b: &Seen| a.content == b.content && a.stamp.same_as(b.stamp);
        let (mut further, mut moved) = (Vec::new(), Vec::new());
        for (subject, before) in self.declared {
            moved
                .extend((!session.look(*subject).is_ok_and(|now| is_same(before, &now))).then_some(*subject));
        }
        for &subject in graph.mentions(self.node) {
            let (before, now) = (&self.expected[&subject], session.look(subject)?);
            let is_scratch = !is_same(before, &now)
                && (before.content.kind() == Kind::Absent || self.scratch.contains(&subject));
            moved.extend((!is_scratch && !is_same(before, &now)).then_some(subject));
            further.push(Fact { subject, tag: if is_scratch { Fact::SCRATCH } else { now.content.tag() } });
        }

        let discovered = session.discovered(self.node)?;
        let mut listed: FxHashSet<_> =
            self.declared.iter().map(|read| read.0).filter(|_| !discovered.is_empty()).collect();
        let direct = LazyCell::new(|| FxHashSet::from_iter(graph.needs(self.node)));
        let indirect = LazyCell::new(|| graph.closure(vec![self.node]));
        for path in &discovered {
            let producer = graph.producer(path).map(|(_, producer)| producer);
            let subject = session.intern(Subject::File(path));
            if producer == Some(self.node) || !listed.insert(subject) {
                continue;
            }
            if let Some(producer) = producer.filter(|it| !direct.contains(it) && !indirect[*it as usize]) {
                return Err(unawaited(graph, producer, path));
            }
            let now = session.look(subject)?;
            let is_old = |entry: Entry| content::changed_at(&entry.stat) + TICK < self.start;
            let held = producer.is_some()
                || self.expected.get(&subject).is_some_and(|before| is_same(before, &now))
                || Entry::at(&session.probe.root, path, true).is_ok_and(|entry| entry.is_none_or(is_old));
            moved.extend((!held).then_some(subject));
            further.push(Fact::new(subject, &now.content));
            if now.content.kind() == Kind::Link {
                let beyond = session.intern(Subject::Beyond(path));
                further.push(Fact::new(beyond, &session.look(beyond)?.content));
            }
        }
        Ok((
            further,
            moved.into_iter().map(|subject| Subject::decode(&session.name(subject)).to_string()).collect(),
        ))
    }
}

/// A node that reads another's output without waiting for it works only by luck.
fn unawaited(graph: &Graph, producer: NodeId, path: &str) -> Error {
    let name = graph.name(producer);
    Error::failed(format!("it read {path}, which `{name}` writes, and nothing makes it wait for that"))
        .help(format!("add `{}` to its `needs`", graph.target(producer)))
}
