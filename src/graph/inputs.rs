//! From the paths, globs and words that a node names to the subjects that it reads and the edges that they make.

use std::cell::OnceCell;
use std::rc::Rc;

use bumpalo::Bump;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Subject;
use super::dag::{Graph, NodeId, SubjectId};
use super::disk::Disk;
use super::fault::{Checked, Fault, Within};
use super::paths::{self, Exclusions, Filter, Glob};
use super::shell::Script;
use super::template::{Pattern, Scope, Words};

type Set = IndexSet<u32, FxBuildHasher>;

/// What one node is found to depend on.
#[derive(Default)]
pub struct Links {
    pub node: NodeId,
    pub reads: Set,
    pub mentions: Set,
    pub needs: Set,
    /// Needs that were only guessed, from a word or from what a folder might hold.
    pub guessed: Vec<NodeId>,
}

/// One thing that a glob matches.
#[derive(Clone, Copy)]
enum Match<'a> {
    Source(&'a str),
    EmptyFolder(&'a str),
    Output(&'a str),
    /// An output that is, or may be, a folder with matches inside.
    Inside {
        output: &'a str,
        certain: bool,
    },
}

pub struct Inputs<'s, 'a> {
    pub graph: Graph,
    pub disk: &'s mut Disk<'a>,
    arena: &'a Bump,
    leftover: &'s dyn Fn(&str) -> bool,
    folders: FxHashSet<SubjectId>,
    /// Guesses, as (node, need), that must not be made.
    pub banned: FxHashSet<(NodeId, NodeId)>,
    sorted_outputs: OnceCell<Vec<SubjectId>>,
    matches: FxHashMap<String, Rc<[Match<'a>]>>,
}

impl<'s, 'a> Inputs<'s, 'a> {
    pub fn new(
        graph: Graph,
        folders: FxHashSet<SubjectId>,
        disk: &'s mut Disk<'a>,
        arena: &'a Bump,
        leftover: &'s dyn Fn(&str) -> bool,
    ) -> Self {
        let (banned, sorted_outputs, matches) = Default::default();
        Self { graph, disk, arena, leftover, folders, banned, sorted_outputs, matches }
    }

    pub fn intern(&mut self, subject: Subject) -> SubjectId {
        self.graph.subjects.intern(&subject.encode())
    }

    /// Links a node's `inputs`, and gives the words of `${{ inputs }}`. A word that starts with NUL is a
    /// [`Subject::Matches`], whose files are not known yet.
    pub fn declared(
        &mut self,
        templates: &[&'a str],
        scope: Scope<'_, 'a>,
        links: &mut Links,
    ) -> Checked<Words<'a>> {
        let mut exclusions = Exclusions::default();
        for template in templates.iter().filter_map(|template| template.strip_prefix('!')) {
            for pattern in scope.patterns(template).within(template)? {
                match pattern {
                    Pattern::Plain(path) => drop(exclusions.paths.insert(paths::normalise(path).into())),
                    Pattern::Glob { glob, .. } => {
                        exclusions.globs.push(self.disk.glob(glob).within(template)?)
                    }
                }
            }
        }
        let mut words = Words::new();
        for template in templates.iter().filter(|template| !template.starts_with('!')) {
            for pattern in scope.patterns(template).within(template)? {
                self.input(pattern, &exclusions, links, &mut words).within(template)?;
            }
        }
        Ok(if templates.len() > 1 { words.into_iter().unique().collect() } else { words })
    }

    fn input(
        &mut self,
        pattern: Pattern<'a>,
        exclusions: &Exclusions,
        links: &mut Links,
        words: &mut Words<'a>,
    ) -> Checked<()> {
        let written = match pattern {
            // Brackets and braces are also found in the names of real files.
            Pattern::Glob { glob, written } if written.contains('*') || !self.names_something(written) => {
                let glob = self.disk.glob(glob)?;
                return self.link_glob(&glob, exclusions, links, Some(words));
            }
            Pattern::Plain(written) | Pattern::Glob { written, .. } => written,
        };
        let path = self.normalise(written);
        if written.is_empty() || exclusions.cover(path) {
            return Ok(());
        }
        words.push(path);
        match self.graph.producer(path) {
            Some((_, producer)) if producer == links.node => {
                let fault = Fault::new(format!("{path} is both an input and an output of this target"));
                return Err(fault.help("write the result to another path"));
            }
            Some((_, producer)) => drop(links.needs.insert(producer)),
            None if self.disk.root.join(path).is_dir() || self.has_outputs_below(path) => {
                let glob = self.disk.glob(self.arena.alloc_str(&paths::join(&paths::escape(path), "**")))?;
                return self.link_glob(&glob, exclusions, links, None);
            }
            None => {}
        }
        links.reads.insert(self.intern(Subject::File(path)));
        Ok(())
    }

    fn names_something(&self, path: &str) -> bool {
        self.graph.producer(&paths::normalise(path)).is_some() || self.disk.root.join(path).exists()
    }

    /// Links what a glob matches. With no `words` to add to, it stands for a whole folder.
    fn link_glob(
        &mut self,
        glob: &Glob,
        exclusions: &Exclusions,
        links: &mut Links,
        mut words: Option<&mut Words<'a>>,
    ) -> Checked<()> {
        for &found in self.matches(glob)?.iter() {
            let (Match::Source(path)
            | Match::EmptyFolder(path)
            | Match::Output(path)
            | Match::Inside { output: path, .. }) = found;
            if exclusions.cover(path) {
                continue;
            }
            let producer = self.graph.producer(path).map(|(_, node)| node);
            let subject = match (found, producer) {
                (_, Some(producer)) if producer == links.node => continue,
                (Match::EmptyFolder(_), _) => {
                    links.reads.extend(words.is_none().then(|| self.intern(Subject::Folder(path))));
                    continue;
                }
                (Match::Inside { certain, .. }, Some(producer)) => {
                    if !certain && !self.guess(producer, links) {
                        continue;
                    }
                    let filter = Filter::encode(path, glob, exclusions);
                    self.arena.alloc_str(&Subject::Matches(&filter).encode())
                }
                _ => path,
            };
            links.needs.extend(producer);
            links.reads.insert(self.graph.subjects.intern(subject));
            words.iter_mut().for_each(|words| words.push(subject));
        }
        Ok(())
    }

    /// The sources and outputs that a glob matches, by path. They are the same before and after a build.
    fn matches(&mut self, glob: &Glob) -> Checked<Rc<[Match<'a>]>> {
        if let Some(known) = self.matches.get(glob.text()) {
            return Ok(known.clone());
        }
        let keep = |output| &*self.arena.alloc_str(&self.graph.subjects[output]);
        if let Some((output, _)) = self.graph.producer(&glob.folder) {
            return Ok([Match::Inside { output: keep(output), certain: true }].into());
        }
        let mut matches = Vec::new();
        for &id in self.outputs_from(&glob.prefix) {
            let path = &self.graph.subjects[id];
            let depth = paths::below(path, &glob.folder).map_or(0, |rest| rest.split('/').count());
            let certain = self.folders.contains(&id);
            let likely = glob.folder != "." && camino::Utf8Path::new(path).extension().is_none();
            if path.starts_with(".ousast/") && !glob.folder.starts_with(".ousast") || self.is_depfile(id) {
                continue;
            } else if glob.matches(path) {
                matches.push((keep(id), Match::Output(keep(id))));
            } else if depth < glob.depth && (certain || likely) {
                matches.push((keep(id), Match::Inside { output: keep(id), certain }));
            }
        }
        let is_output = |path: &str| self.graph.output(path).is_some();
        let found = self.disk.find(glob, &|path| is_output(path) || (self.leftover)(path))?;
        matches.extend(found.files.into_iter().map(|path| (path, Match::Source(path))));
        let empty = found.empty_folders.into_iter().filter(|folder| !self.has_outputs_below(folder));
        matches.extend(empty.map(|folder| (folder, Match::EmptyFolder(folder))));
        matches.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        let matches: Rc<[_]> = matches.into_iter().map(|found| found.1).collect();
        self.matches.insert(glob.text().to_owned(), matches.clone());
        Ok(matches)
    }

    fn is_depfile(&self, output: SubjectId) -> bool {
        let node = self.graph.owner(output);
        self.graph.recipe(node).has_depfile && self.graph.node(node).outputs.end == output + 1
    }

    fn has_outputs_below(&self, folder: &str) -> bool {
        !self.outputs_from(&paths::join(folder, "")).is_empty()
    }

    /// Those whose paths start with `prefix`.
    fn outputs_from(&self, prefix: &str) -> &[SubjectId] {
        let subjects = &self.graph.subjects;
        let sorted = self.sorted_outputs.get_or_init(|| {
            let outputs = (0..subjects.count()).take_while(|&id| self.graph.is_output(id));
            outputs.sorted_unstable_by_key(|&id| &subjects[id]).collect()
        });
        let rest = &sorted[sorted.partition_point(|&id| subjects[id] < *prefix)..];
        &rest[..rest.partition_point(|&id| subjects[id].starts_with(prefix))]
    }

    /// Links one of a node's `tools`: a path, or a name that is on `PATH` or in the root.
    pub fn tool(&mut self, name: &'a str, search: Option<&str>, links: &mut Links) {
        let path = self.normalise(name);
        let subjects: &[_] = match self.graph.producer(path) {
            Some((_, producer)) if producer == links.node => &[],
            Some((_, producer)) => {
                links.needs.insert(producer);
                &[Subject::File(path)]
            }
            None if name.contains('/') => &[Subject::File(path)],
            None => &[Subject::Program(name, search), Subject::Mention(path)],
        };
        links.reads.extend(subjects.iter().map(|&subject| self.intern(subject)));
    }

    /// Links the programs that a command starts, and the project's files that its words name.
    pub fn mentioned(&mut self, script: &Script, search: Option<&str>, links: &mut Links) -> Checked<()> {
        let mut words = script.reads.iter().map(|(word, glob)| (word.as_str(), *glob)).collect_vec();
        for program in &script.programs {
            match program.find('/') {
                Some(1..) => words.push((program, false)),
                _ => drop(links.reads.insert(self.intern(Subject::Program(program, search)))),
            }
        }
        let written: FxHashSet<_> = script.writes.iter().map(|path| paths::normalise(path)).collect();
        for (word, is_glob) in words {
            // `--config=a.toml`, `if=a.img` and `@a.args` name files too.
            let value = word.split_once('=').map(|(_, value)| value).or(word.strip_prefix('@'));
            for word in (!word.starts_with('-')).then_some(word).into_iter().chain(value) {
                let moved = script.folders.iter().map(|folder| paths::join(folder, word).into());
                for path in [std::borrow::Cow::from(word)].into_iter().chain(moved) {
                    let path =
                        paths::normalise(paths::below(&path, self.disk.root.as_str()).unwrap_or(&path));
                    if !path.starts_with('/')
                        && !path.contains('\n')
                        && path != "."
                        && !written.contains(&path)
                    {
                        self.mention(&path, is_glob, links)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn mention(&mut self, path: &str, is_glob: bool, links: &mut Links) -> Checked<()> {
        if is_glob && let Ok(glob) = self.disk.glob(self.arena.alloc_str(&path.replace("**", "*"))) {
            for found in self.matches(&glob)?.iter() {
                if let Match::Source(path)
                | Match::Output(path)
                | Match::Inside { output: path, certain: true } = found
                {
                    self.mention(path, false, links)?;
                }
            }
        } else if !self.graph.subjects.find(path).is_some_and(|id| links.reads.contains(&id)) {
            match self.graph.producer(path) {
                Some((output, _)) if links.reads.contains(&output) => {}
                Some((output, producer)) if self.guess(producer, links) => drop(links.reads.insert(output)),
                Some(_) => {}
                None => drop(links.mentions.insert(self.intern(Subject::Mention(path)))),
            }
        }
        Ok(())
    }

    /// Makes an edge on a guess, unless that is known to be wrong.
    fn guess(&self, producer: NodeId, links: &mut Links) -> bool {
        let wrong = producer == links.node
            || self.graph.recipe(producer).is_manual()
            || self.banned.contains(&(links.node, producer));
        if !wrong && links.needs.insert(producer) {
            links.guessed.push(producer);
        }
        !wrong
    }

    fn normalise(&self, path: &'a str) -> &'a str {
        match paths::normalise(paths::below(path, self.disk.root.as_str()).unwrap_or(path)) {
            std::borrow::Cow::Borrowed(path) => path,
            std::borrow::Cow::Owned(path) => self.arena.alloc_str(&path),
        }
    }
}
