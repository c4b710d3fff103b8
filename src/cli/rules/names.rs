//! The part of `ousast check` that finds a sanitiser or guard whose name resolves to nothing.

use std::sync::Arc;

use itertools::Itertools;
use ustr::Ustr;

use crate::actions::revisions::{self, Role};
use crate::cli::build::CacheFlag;
use crate::cli::tell;
use crate::error::{Context, Error, Result, likely};
use crate::facts::MAX_SIZE;
use crate::graph::Project;
use crate::language::{Language, Syntax};
use crate::rules::Rules;
use crate::rules::listing::DefenceName;
use crate::scope::{Revision, Scope};
use crate::source::Store;
use crate::verify::standalone::{Standalone, Texts};

/// A name that looks like the project's own is an error. Any other may be a library's that is not used yet.
pub fn check_names(project: &Project) -> Result<()> {
    let rules = Arc::new(Rules::load(&project.analysis)?);
    let (mut unresolved, mut functions) = (rules.custom_defences()?, Vec::new());
    if unresolved.is_empty() || project.cases.is_empty() {
        return Ok(());
    }
    let cache = CacheFlag::default().dir()?;
    for case in &project.cases {
        let scope =
            Scope::new(&project.analysis.exclude, false, "").or_input(|| "cannot use `analysis.exclude`")?;
        let revision = match revisions::tree(&Store::new(&cache, true), case, Role::Pin) {
            Ok(tree) => Revision::new(tree, scope),
            Err(cause) => {
                tell(format_args!(
                    "warning: the names in the rules were not looked up in `{}`: {cause}\n",
                    case.id
                ));
                return Ok(());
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
            None => tell(format_args!(
                "warning: `{}` resolves to nothing: no case defines or uses it\n",
                name.api.text
            )),
        }
    }
    let last = errors.pop();
    errors.iter().for_each(|error| _ = crate::cli::complain(error));
    last.map_or(Ok(()), Err)
}

fn refusal(name: &DefenceName, functions: &[Ustr]) -> Option<Error> {
    let written = name.api.text.split('(').next()?.trim();
    let (first, last) = (written.split('.').next()?, written.rsplit('.').next()?);
    let names = || functions.iter().map(Ustr::as_str);
    let is_in_a_project_module = names().any(|function| function.split('.').rev().skip(1).contains(&first));
    let namesake = || names().find(|function| function.rsplit('.').next() == Some(last));
    let meant = likely(written, names());
    (first == last || is_in_a_project_module || meant.is_some()).then(|| {
        let help = meant.or_else(namesake).map(|other| format!("did you mean `{other}`?"));
        name.locate(Error::input(format!(
            "`{written}` resolves to nothing: the project has no such function"
        )))
        .help(help.unwrap_or("name it by its module, as in `shop.db.quote_name`".into()))
    })
}

fn texts(revision: &Revision, language: Language) -> Result<Texts> {
    let files = revision.files()?.sources.iter().filter_map(|file| {
        let syntax = Syntax::of_path(&file.path).filter(|syntax| syntax.language() == language)?;
        Some((file.path.clone(), (syntax, revision.read(file, MAX_SIZE as u64).ok()?)))
    });
    Ok(Texts(files.collect()))
}
