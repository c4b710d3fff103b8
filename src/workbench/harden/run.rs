//! One run of `harden`: starting it, asking, and applying the user's answers.

use camino::Utf8Path;
use itertools::Itertools;

use super::draft::Draft;
use super::manifest::{Decision, FORMAT, Field, Identity, Manifest, Question, Source};
use super::store::{Fault, Store};
use super::{Evidence, plan};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::text::{in_line_ends_of, shell_word};
use crate::workbench::markdown;

pub enum Answer {
    /// What takes the place of the question's excerpt.
    Correct(String),
    Keep {
        reason: Option<String>,
        /// The reason goes into the draft too.
        record: bool,
    },
    Clarify(String),
}

pub struct Run {
    store: Store,
    pub manifest: Manifest,
}

impl Manifest {
    /// A new run's, with no questions yet.
    pub fn read(repository: &Utf8Path, spec: &Utf8Path, plan: Option<&Utf8Path>) -> Result<Self> {
        let id = format!("{:.16}", Digest::of(&(std::time::SystemTime::now(), std::process::id())));
        let specification = markdown::read(spec)?;
        let mut manifest = Manifest {
            format: FORMAT,
            run: Identity { id, repository: repository.to_owned() },
            revision: 1,
            sources: vec![source(spec, &specification)?],
            specification,
            tasks: Vec::new(),
            dependencies: <_>::default(),
            questions: Vec::new(),
            decisions: Vec::new(),
        };
        if let Some(file) = plan {
            let text = markdown::read(file)?;
            plan::read(file, &text, &mut manifest)?;
            manifest.sources.push(source(file, &text)?);
        }
        Ok(manifest)
    }
}

impl Run {
    /// With `refresh`, a run that is already in `folder` takes the draft anew, and keeps its decisions.
    pub fn start(
        folder: &Utf8Path,
        mut manifest: Manifest,
        refresh: bool,
        evidence: &Evidence,
    ) -> Result<Self> {
        if refresh {
            let Manifest { run, revision, decisions, tasks, .. } =
                Self::load(folder, &manifest.run.repository)?.manifest;
            if manifest.tasks.is_empty() && !tasks.is_empty() {
                return Err(Error::input("the run has tasks, which this would drop")
                    .help("name its plan with --plan"));
            }
            manifest = Manifest { run, revision, decisions, ..manifest };
        }
        manifest.questions = evidence.questions(&manifest);
        let store = Store::at(folder);
        let manifest = if refresh { store.swap(manifest) } else { store.create(manifest) }?;
        Ok(Self { store, manifest })
    }

    /// Opens a run, which must be at `revision` if one is given.
    pub fn open(folder: &Utf8Path, repository: &Utf8Path, revision: Option<u64>) -> Result<Self> {
        let run = Self::load(folder, repository)?;
        run.store.expect(&run.manifest, revision.unwrap_or(run.manifest.revision))?;
        for Source { path, digest } in &run.manifest.sources {
            // A file that is gone, or has been replaced by the result, holds no edit that would be lost.
            let Ok(text) = markdown::read(path) else { continue };
            if source(path, &text)?.digest != *digest && text != run.manifest.specification {
                let flags = ["--spec", "--plan"].iter().zip(&run.manifest.sources);
                let flags = flags
                    .map(|(flag, source)| format!("{flag} {}", shell_word(source.path.as_str())))
                    .join(" ");
                let refresh = format!("ousast harden new {} --refresh {flags}", shell_word(folder.as_str()));
                let stale =
                    run.store.blocks(Fault::Stale, format!("{path} has been edited since it was read"));
                return Err(stale.help(format!("`{refresh}` reads it again, and keeps your decisions")));
            }
        }
        Ok(run)
    }

    fn load(folder: &Utf8Path, repository: &Utf8Path) -> Result<Self> {
        let store = Store::at(folder);
        let manifest = store.load()?;
        let own = &manifest.run.repository;
        if own != repository {
            return Err(store
                .blocks(Fault::Foreign, format!("it is about {own}, and not {repository}"))
                .help("run `harden` in that folder"));
        }
        Ok(Self { store, manifest })
    }

    /// Brings the open questions up to date with the repository.
    pub fn compare(&mut self, evidence: &Evidence) -> Result<()> {
        let questions = evidence.questions(&self.manifest);
        if questions != self.manifest.questions {
            self.manifest = self.store.swap(Manifest { questions, ..self.manifest.clone() })?;
        }
        Ok(())
    }

    pub fn question(&self) -> Option<&Question> {
        self.manifest.questions.first()
    }

    pub fn answer(&mut self, answer: Answer, evidence: &Evidence) -> Result<()> {
        let question = self.question().ok_or_else(|| Error::input("there is no open question to answer"))?;
        let mut next = self.manifest.clone();
        match answer {
            Answer::Correct(text) => correct(&mut next, question, &text),
            Answer::Clarify(text) => next.questions[0].clarifications.push(text),
            Answer::Keep { reason, record } => {
                if let Some(reason) = reason.as_ref().filter(|_| record) {
                    record_reason(&mut next.specification, reason);
                }
                let Question { id, observed, .. } = question.clone();
                next.decisions.push(Decision { question: id, observed, reason });
            }
        }
        next.questions = evidence.questions(&next);
        if let Some(flaw) = next.flaw() {
            return Err(Error::input(format!("that answer would spoil the manifest: {flaw}")));
        }
        self.manifest = self.store.swap(next)?;
        Ok(())
    }

    /// Checks that the manifest on disk is still sound, and still this one.
    pub fn verify(&self) -> Result<()> {
        let now = self.store.load()?;
        self.store.expect(&now, self.manifest.revision)?;
        if now == self.manifest {
            Ok(())
        } else {
            Err(self.store.blocks(Fault::Stale, "it has just been edited"))
        }
    }
}

fn source(file: &Utf8Path, text: &str) -> Result<Source> {
    let path = camino::absolute_utf8(file).or_input(|| format!("cannot read {file}"))?;
    Ok(Source { path, digest: blake3::hash(text.as_bytes()).to_string() })
}

fn correct(manifest: &mut Manifest, question: &Question, text: &str) {
    let (span, key) = (question.span.clone(), question.task.clone().unwrap_or_default());
    match question.field {
        Field::Dependencies => _ = manifest.dependencies.insert(key, plan::keys(text)),
        Field::Title => {
            let tasks = manifest.tasks.iter_mut().filter(|task| task.key == key);
            tasks.for_each(|task| task.title.replace_range(span.clone(), text));
        }
        Field::Specification if span.is_empty() => {
            let heading = if text.trim_start().starts_with('#') { "" } else { "## Data models\n\n" };
            insert(&mut manifest.specification, span.start, &format!("{heading}{}", text.trim()));
        }
        Field::Specification => {
            // A section keeps the blank lines that part it from the next.
            let gap =
                if text.is_empty() { "" } else { &question.excerpt[question.excerpt.trim_end().len()..] };
            let text =
                in_line_ends_of(&manifest.specification, if gap.is_empty() { text } else { text.trim_end() });
            manifest.specification.replace_range(span, &(text + gap));
        }
    }
}

fn record_reason(draft: &mut String, reason: &str) {
    let section = Draft::read(draft).sections(|title| title == "decisions").pop();
    match section {
        Some(section) => insert(draft, section.end, &format!("- {reason}")),
        None => insert(draft, draft.len(), &format!("## Decisions\n\n- {reason}")),
    }
}

/// Puts a block at the start of a line or at the draft's end, with a blank line on each side that has a neighbour.
fn insert(draft: &mut String, at: usize, block: &str) {
    let before = &draft[..at];
    let breaks = before[before.trim_end().len()..].matches('\n').count().min(2);
    let after = if at == draft.len() { "\n" } else { "\n\n" };
    let block = in_line_ends_of(draft, &format!("{}{block}{after}", "\n".repeat(2 - breaks)));
    draft.insert_str(at, &block);
}
