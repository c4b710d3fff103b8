//! The rules in force, and the linked programs of a revision. The nodes of one build share both.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::facts::{Extracted, Shelf, Source};
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Key, State, Step};
use crate::error::{Error, Result};
use crate::facts::outline::Outline;
use crate::facts::program::{Entry, Program};
use crate::language::Language;
use crate::rules::Rules;
use crate::rules::format::SourceKind;
use crate::scope::Revision;
use crate::settings::ExtraSource;
use crate::source;
use crate::verify::Analyser;

pub fn rules(step: &Step) -> Result<Arc<Rules>> {
    step.common(|| Rules::load(&step.project.analysis))
}

pub struct InForce {
    pub rules: Arc<Rules>,
    /// Of the code and the rules.
    pub identity: Digest,
}

/// Loads the rules in force, and makes the key depend on them.
pub fn observe(step: &Step, key: &mut Key) -> Result<InForce> {
    let rules = rules(step)?;
    key.add("rules changed", &rules.identity);
    Ok(InForce { identity: Digest::of(&(Code::ANALYSIS, rules.identity)), rules })
}

/// A revision, with an analyser for each of its languages.
pub struct Analysers {
    pub extracted: Arc<Extracted>,
    pub by_language: BTreeMap<Language, Analyser>,
}

impl Analysers {
    pub fn of(step: &Step, revision: &Revision) -> Result<Arc<Self>> {
        let (extracted, rules) = (Extracted::of(step, revision)?, rules(step)?);
        // Facts that the cache has lost are worked out again, but the key still stands for all of them.
        let was_whole = step.need("facts").is_ok_and(|facts| facts.state != State::Unfinished);
        if let Some(path) = extracted.unreadable().filter(|_| was_whole) {
            return Err(Error::unfinished(format!("cannot read {path} any more")));
        }
        step.shared(revision.identity()?, || {
            let entry =
                |file: &source::File, summary| Entry { path: file.path.clone(), content: file.id, summary };
            let analysed = extracted.sources.iter().filter(|source| source.summary.skipped.is_none());
            let manifests = &revision.files()?.manifests;
            let extra_sources =
                step.project.analysis.sources.iter().map(|source| kind_of(*source)).sorted().collect_vec();
            let languages = analysed.into_group_map_by(|source| source.syntax.language());
            let link = |(language, sources): (Language, Vec<&Source>)| {
                let entries = sources.iter().map(|source| entry(&source.file, Some(source.summary.clone())));
                let entries = entries
                    .merge_by(manifests.iter().map(|file| entry(file, None)), |one, other| {
                        one.path <= other.path
                    });
                let program = Program::new(language, entries.collect(), rules.book(language).clone())?;
                for source in &sources {
                    let fresh = source.fresh.lock().expect("no holder panics").take();
                    fresh.into_iter().for_each(|facts| program.supply(&source.file.path, *facts));
                }
                Some((language, Analyser::new(program, rules.clone(), extra_sources.clone())))
            };
            Ok(Self {
                by_language: languages.into_par_iter().filter_map(link).collect(),
                extracted: extracted.clone(),
            })
        })
    }

    /// The analyser whose program has the source file at `path`.
    pub fn holding(&self, path: &str) -> Option<&Analyser> {
        self.by_language.values().find(|analyser| analyser.program.find(path).is_some())
    }
}

fn kind_of(source: ExtraSource) -> SourceKind {
    match source {
        ExtraSource::Argv => SourceKind::Argv,
        ExtraSource::Env => SourceKind::Env,
        ExtraSource::Files => SourceKind::Files,
        ExtraSource::Programs => SourceKind::Programs,
    }
}

/// A revision's functions, sorted by path and line.
pub fn functions(step: &Step, revision: &Revision) -> Result<Vec<Outline>> {
    let (analysers, shelf) = (Analysers::of(step, revision)?, Shelf { step, revision });
    let outlines = analysers.by_language.values().map(|analyser| analyser.program.outline(&shelf));
    let mut functions: Vec<_> = outlines.flatten_ok().try_collect()?;
    functions.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    Ok(functions)
}
