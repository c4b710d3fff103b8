//! `uses: measure`: sets verdicts against the cases' labels, for one case or for all.

use camino::Utf8PathBuf;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::analyser;
use super::files::Exchanged;
use super::revisions::{self, Role};
use super::subject::Origin;
use crate::agreement::Verdicts;
use crate::case::Case;
use crate::code::Code;
use crate::engine::{Action, Key, Outcome, Output, Step};
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::import::{self, Imported};
use crate::improve::case::ScoredCase;
use crate::improve::{foreign, measure};
use crate::text::pretty;

pub const SUMMARY: &str = "measure.json";
pub const CASES: &str = "cases.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    /// Scores another scanner instead: a folder of `ID.sarif` and, for a case with a fix, `ID.fixed.sarif`.
    #[schemars(with = "Option<String>")]
    sarif: Option<Utf8PathBuf>,
}

pub struct Labelled {
    case: Case,
    repo: String,
    imported: Vec<(Role, Vec<Imported>)>,
}

impl Action for Measure {
    const NAME: &'static str = "measure";
    const CODE: Code = Code::ALL;

    type Observed = Vec<Labelled>;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Vec<Labelled>> {
        let mut cases = Vec::new();
        for case in step.case.map_or(&step.project.cases[..], std::slice::from_ref) {
            let mut imported = Vec::new();
            if let Some(folder) = &self.sarif {
                for role in Role::of(case).filter(|role| *role != Role::Since) {
                    revisions::observe_one(step, key, case, role)?;
                    let suffix = if role == Role::Fixed { ".fixed" } else { "" };
                    let path = step.project.root.join(folder).join(format!("{}{suffix}.sarif", case.id));
                    imported.push((role, import::load(&path)?));
                }
            }
            cases.push(Labelled { case: case.clone(), repo: Origin::of(case).repo, imported });
        }
        let labels = cases.iter().map(|Labelled { case, repo, .. }| {
            (&case.id, repo, &case.path, &case.sites, case.split(), &case.population, &case.language)
        });
        key.add("labels changed", &labels.collect_vec());
        key.add("SARIF changed", &cases.iter().map(|case| &case.imported).collect_vec());
        Ok(cases)
    }

    fn run(&self, step: &Step, cases: Vec<Labelled>) -> Result<Outcome> {
        let needs = step.needs.iter().into_group_map_by(|need| need.item.as_deref());
        let score = |Labelled { case, repo, imported }| {
            let verdicts: Vec<_> = if imported.is_empty() {
                let output = last_verdicts(step, needs.get(&Some(&*case.id)).into_iter().flatten().copied())?;
                let roles = Role::of(&case).filter(|role| *role != Role::Since);
                roles.map(|role| Verdicts::read(output, role)).try_collect()?
            } else {
                imported.into_iter().map(|(role, results)| adopt(step, &case, role, results)).try_collect()?
            };
            Ok(ScoredCase::new(&case, repo, &verdicts[0], verdicts.get(1)))
        };
        let cases = cases.into_iter().map(score).collect::<Result<Vec<_>>>()?;
        step.write(SUMMARY, pretty(&measure::Measure::of(&cases)))?;
        step.write(CASES, serde_json::to_vec(&cases).expect("scores are plain data"))?;
        Ok(Outcome::Done)
    }
}

/// Of a case's needs, the last that uses `agree`.
pub fn last_verdicts<'a>(step: &Step, needs: impl IntoIterator<Item = &'a Output>) -> Result<&'a Output> {
    needs.into_iter().filter(|need| need.action == "agree").last().ok_or_else(|| {
        Error::input(format!("`{}` reads the final verdicts", step.target)).help("add `final` to its `needs`")
    })
}

/// Gives another scanner's results the paths and functions of the revision that they are about.
fn adopt(step: &Step, case: &Case, role: Role, mut results: Vec<Imported>) -> Result<Verdicts> {
    let revision = revisions::open(step, case, role)?;
    import::relocate(&mut results, revision.tree().list()?.iter().map(|entry| entry.path.as_str()), "");
    let functions = analyser::functions(step, &revision)?.into_iter().into_group_map_by(|it| it.path.clone());
    Ok(foreign::verdicts(results, |place: &Place| {
        let around = functions.get(&place.path).into_iter().flatten();
        let around = around.filter(|function| (function.line..=function.end_line).contains(&place.line));
        around.min_by_key(|it| it.end_line - it.line).map(|it| it.name.clone()).unwrap_or_default()
    }))
}
