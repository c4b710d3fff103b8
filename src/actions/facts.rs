//! `uses: facts`: lowers each source file of a case, one cached unit a file.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::revisions::{self, Role};
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::{Context, Result};
use crate::facts::file::{File, Summary};
use crate::facts::program::{Entry, Storage};
use crate::facts::{MAX_SIZE, extract};
use crate::finding::{Coverage, Remark, SkipReason, Skipped};
use crate::language::Syntax;
use crate::scope::Revision;
use crate::source::{self, BlobId, ReadError};
use crate::unit::Units;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Facts {}

impl Action for Facts {
    const NAME: &'static str = "facts";
    const CODE: Code = Code::FACTS;
    const SCOPE: Scope = Scope::EachCase;

    type Observed = Vec<(Role, Arc<Revision>)>;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Self::Observed> {
        revisions::observe(step, key)
    }

    fn run(&self, step: &Step, revisions: Self::Observed) -> Result<Outcome> {
        let mut outcome = Outcome::Done;
        for (role, revision) in revisions {
            let extracted = Extracted::of(step, &revision)?;
            // Two revisions with the same files share one extraction, whose work is counted once.
            let computed = extracted.computed.swap(0, Ordering::Relaxed);
            step.units().count(computed, extracted.sources.len() - computed);
            // The facts stay in their units. The output names them, so that it changes whenever they do.
            let listing = (revision.files()?, &extracted.coverage, step.project.analysis.include_all);
            step.write(&format!("{role}.facts"), postcard::to_stdvec(&listing).expect("it is plain data"))?;
            if let Some(path) = extracted.unreadable() {
                outcome = Outcome::Unfinished(format!("cannot read {path}"));
            }
        }
        Ok(outcome)
    }
}

/// The summaries of a revision's files, which the nodes of one build share.
pub struct Extracted {
    /// Sorted by path. Those that were skipped for their content are among them.
    pub sources: Vec<Source>,
    pub coverage: Coverage,
    computed: AtomicUsize,
}

pub struct Source {
    pub file: source::File,
    pub syntax: Syntax,
    pub summary: Arc<Summary>,
    /// Its facts, if this build lowered it, until a program takes them.
    pub fresh: Mutex<Option<Box<File>>>,
}

/// A revision's files and their units, as one node reaches them.
pub struct Shelf<'a> {
    pub step: &'a Step<'a>,
    pub revision: &'a Revision,
}

impl Extracted {
    /// Whatever the cache has lost is worked out again, whichever node asks.
    pub fn of(step: &Step, revision: &Revision) -> Result<Arc<Self>> {
        step.shared(revision.identity()?, || Shelf { step, revision }.extract_all())
    }

    /// The first file whose bytes could not be had, or are not text.
    pub fn unreadable(&self) -> Option<&str> {
        self.coverage
            .skipped
            .iter()
            .find(|file| file.reason == SkipReason::Unreadable)
            .map(|file| &*file.path)
    }

    pub fn remarks(&self) -> BTreeMap<String, Vec<Remark>> {
        let remarked = self.sources.iter().filter(|source| !source.summary.remarks.is_empty());
        remarked.map(|source| (source.file.path.clone(), source.summary.remarks.clone())).collect()
    }
}

impl Shelf<'_> {
    fn key(&self, part: &str, content: BlobId, syntax: Syntax) -> Digest {
        Digest::of(&(part, syntax, content, self.step.project.analysis.include_all))
    }

    fn syntax(&self, file: &source::File) -> Option<Syntax> {
        Syntax::of_path(&file.path).or_else(|| {
            let bytes = self.revision.read(file, MAX_SIZE as u64).ok()?;
            Syntax::of_script(String::from_utf8_lossy(&bytes).lines().next()?)
        })
    }

    fn extract_all(&self) -> Result<Extracted> {
        let selection = self.revision.files()?;
        let mut files: Vec<_> = selection
            .sources
            .iter()
            .chain(&selection.scripts)
            .filter_map(|file| Some((file, self.syntax(file)?)))
            .collect();
        files.sort_by_key(|(file, _)| &file.path);
        let keys: Vec<_> = files.iter().map(|(file, syntax)| self.key("summary", file.id, *syntax)).collect();
        let stored = self.step.units_of(Code::FACTS).load(&keys);
        let (computed, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let summarise = |((file, syntax), stored): (&(&source::File, Syntax), Option<Vec<u8>>)| {
            let (summary, fresh) = match stored.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                Some(summary) => (summary, None),
                None => {
                    self.step.proceed()?;
                    computed.fetch_add(1, Ordering::Relaxed);
                    self.extract(file, *syntax).map(|(summary, facts)| (summary, Some(Box::new(facts))))?
                }
            };
            self.step.progress(done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            Ok(Source {
                file: (*file).clone(),
                syntax: *syntax,
                summary: Arc::new(summary),
                fresh: fresh.into(),
            })
        };
        let sources: Vec<_> =
            files.par_iter().zip(stored).with_max_len(8).map(summarise).collect::<Result<_>>()?;
        Ok(Extracted { coverage: coverage(&sources, &selection.skipped), sources, computed })
    }

    fn extract(&self, file: &source::File, syntax: Syntax) -> Result<(Summary, File)> {
        let skipped = |reason| (Summary { skipped: Some(reason), ..Summary::default() }, File::default());
        let (summary, facts) = match self.revision.read(file, MAX_SIZE as u64) {
            Ok(bytes) => extract(syntax, &bytes, self.step.project.analysis.include_all),
            Err(ReadError::TooLarge) => skipped(SkipReason::Oversized),
            Err(ReadError::Changed) => return Err(source::Error::Changed(file.path.clone()).into()),
            // It may be readable next time, so nothing is stored.
            Err(ReadError::Io(_)) => return Ok(skipped(SkipReason::Unreadable)),
        };
        let units = self.step.units_of(Code::FACTS);
        units.store(
            self.key("file", file.id, syntax),
            postcard::to_stdvec(&facts).expect("facts are plain data"),
        );
        units.store(
            self.key("summary", file.id, syntax),
            postcard::to_stdvec(&summary).expect("facts are plain data"),
        );
        Ok((summary, facts))
    }

    fn stored(&self, content: BlobId, syntax: Syntax) -> Option<File> {
        let bytes = self.step.units_of(Code::FACTS).load(&[self.key("file", content, syntax)]).pop()??;
        postcard::from_bytes(&bytes).ok()
    }

    fn source_file(&self, entry: &Entry) -> Result<&source::File> {
        let selection = self.revision.files()?;
        let manifest = || selection.manifests.iter().find(|manifest| manifest.path == entry.path);
        Ok(selection.file(&entry.path).or_else(manifest).expect("a program is made of its revision's files"))
    }
}

impl Storage for Shelf<'_> {
    fn units(&self) -> &dyn Units {
        self.step.units()
    }

    fn receipts(&self) -> &dyn Units {
        self.step.units_of(Code::FACTS)
    }

    fn proceed(&self) -> Result<()> {
        self.step.proceed()
    }

    fn file(&self, entry: &Entry) -> Result<File> {
        let file = self.source_file(entry)?;
        let syntax = self.syntax(file).ok_or(source::Error::Changed(file.path.clone()))?;
        match self.stored(file.id, syntax) {
            Some(facts) => Ok(facts),
            None => match self.extract(file, syntax)? {
                (Summary { skipped: Some(_), .. }, _) => {
                    Err(source::Error::Changed(file.path.clone()).into())
                }
                (_, facts) => Ok(facts),
            },
        }
    }

    fn earlier(&self, entry: &Entry, content: BlobId) -> Option<File> {
        // What was skipped has no functions, not even a top level.
        self.stored(content, self.syntax(self.source_file(entry).ok()?)?)
            .filter(|facts| !facts.functions.is_empty())
    }

    fn bytes(&self, entry: &Entry) -> Result<Vec<u8>> {
        match self.revision.read(self.source_file(entry)?, MAX_SIZE as u64) {
            Err(ReadError::TooLarge) => Ok(Vec::new()),
            read => read.or_failed(|| format!("cannot read {}", entry.path)),
        }
    }
}

fn coverage(sources: &[Source], skipped: &[Skipped]) -> Coverage {
    let mut coverage = Coverage { skipped: skipped.to_vec(), ..Coverage::default() };
    for Source { file, summary, .. } in sources {
        if let Some(reason) = summary.skipped {
            coverage.skipped.push(Skipped { path: file.path.clone(), reason });
            continue;
        }
        coverage.files += 1;
        coverage.lines += summary.lines as usize;
        coverage.partial.extend(summary.has_syntax_errors.then(|| file.path.clone()));
    }
    coverage.skipped.sort();
    coverage
}
