//! Finds the sanitisers and guards of a project's own rules whose names resolve to nothing in its cases.

use std::sync::Arc;

use camino::Utf8Path;
use itertools::Itertools;
use ustr::Ustr;

use super::revisions::{self, Role};
use crate::error::{Error, Result, likely};
use crate::facts::MAX_SIZE;
use crate::graph::Project;
use crate::language::{Language, Syntax};
use crate::rules::Rules;
use crate::rules::listing::DefenceName;
use crate::scope::Revision;
use crate::source::Store;
use crate::verify::standalone::{Standalone, Texts};

/// A name that looks like the project's own is a fault. Any other may be a library's that is not used yet.
pub fn faults(project: &Project, cache: &Utf8Path, warn: impl Fn(String)) -> Result<Vec<Error>> {
    let rules = Arc::new(Rules::load(&project.analysis)?);
    let (mut unresolved, mut functions) = (rules.custom_defences()?, Vec::new());
    if unresolved.is_empty() || project.cases.is_empty() {
        return Ok(Vec::new());
    }

    for case in &project.cases {
        let scope = revisions::scope(&project.analysis.exclude, false, "")?;
        let revision = match revisions::tree(&Store::new(cache, true), case, Role::Pin) {
            Ok(tree) => Revision::new(tree, scope),
            Err(cause) => {
                warn(format!("the names in the rules were not looked up in `{}`: {cause}", case.id));
                return Ok(Vec::new());
            }
        };
        for language in unresolved.iter().map(|name| name.language).unique().collect_vec() {
            let program = Standalone::new(language, texts(&revision, language)?, rules.clone())?;
            let defined = program.function_names();
            unresolved.retain(|DefenceName { language: its, api, .. }| {
                *its != language
                    || !(defined.iter().any(|name| api.pattern.matches(name)) || program.uses(&api.pattern))
            });
            functions.extend(defined);
        }
    }
    let mut errors = Vec::new();
    for name in &unresolved {
        match refusal(name, &functions) {
            Some(error) => errors.push(error),
            None => warn(format!("`{}` resolves to nothing: no case defines or uses it", name.api.text)),
        }
    }
    Ok(errors)
}

fn refusal(name: &DefenceName, functions: &[Ustr]) -> Option<Error> {
    let written = name.api.text.split('(').next()?.trim();
    let (first, last) = (written.split('.').next()?, written.rsplit('.').next()?);
    let names = || functions.iter().map(Ustr::as_str);
    let is_in_a_project_module = names().any(|function| function.split('.').rev().skip(1).contains(&first));
    let namesake = || names().find(|function| function.rsplit('.').next() == Some(last));
    let meant = likely(written, names());
    (first == last || is_in_a_project_module || meant.is_some()).then(|| {
        let error =
            Error::input(format!("`{written}` resolves to nothing: the project has no such function"));
        name.locate(error)
            .help("name it by its module, as in `shop.db.quote_name`")
            .suggest(meant.or_else(namesake))
    })
}

fn texts(revision: &Revision, language: Language) -> Result<Texts> {
    let files = revision.files()?.sources.iter().filter_map(|file| {
        let syntax = Syntax::of_path(&file.path).filter(|syntax| syntax.language() == language)?;
        Some((file.path.clone(), (syntax, revision.read(file, MAX_SIZE as u64).ok()?)))
    });
    Ok(Texts(files.collect()))
}
