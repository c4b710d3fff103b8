//! `uses: alerts`: every match of a rule, every imported result and every lead of a hunt, on each revision of a case.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analyser::{self, Analysers};
use super::facts::Shelf;
use super::files::{Exchanged, Hunted};
use super::revisions::{self, Role};
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Action, Key, Outcome, Scope, Step};
use crate::error::Result;
use crate::finding::{Alert, Alerts, Family, Place, RuleInfo};
use crate::graph::Project;
use crate::import::{self, Imported};
use crate::rules::{Rules, family_info};
use crate::verify::assign_ids;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Raise {
    /// SARIF files whose results are candidates too.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    import: Vec<Utf8PathBuf>,
}

impl Action for Raise {
    const NAME: &'static str = "alerts";
    const CODE: Code = Code::ANALYSIS;
    const SCOPE: Scope = Scope::EachCase;
    const NEEDS: &'static [&'static [&'static str]] = &[&["facts"]];

    type Observed = Vec<Imported>;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<Self::Observed> {
        analyser::observe(step, key)?;
        let imported = self.imported(step.project)?;
        key.add("imported results changed", &imported);
        Ok(imported)
    }

    fn run(&self, step: &Step, mut imported: Self::Observed) -> Result<Outcome> {
        let (case, rules) = (revisions::case_of(step)?, analyser::rules(step)?);
        for role in Role::of(case) {
            let revision = revisions::open(step, case, role)?;
            let (analysers, shelf) = (Analysers::of(step, &revision)?, Shelf { step, revision: &revision });
            let (mut alerts, mut infos) = (Vec::new(), BTreeMap::new());
            for (language, analyser) in &analysers.by_language {
                let raised = analyser.alerts(&shelf)?;
                for rule in raised.iter().map(|alert| &alert.rule) {
                    if !infos.contains_key(rule) {
                        infos.insert(rule.clone(), rules.infos_of(*language)[rule].clone());
                    }
                }
                alerts.extend(raised);
            }
            if role == Role::Pin {
                let paths = revision.files()?.sources.iter().map(|file| file.path.as_str());
                import::relocate(&mut imported, paths, case.path.as_deref().unwrap_or_default());
                for result in &imported {
                    let alert = adopt(&analysers, &shelf, result)?;
                    infos.entry(alert.rule.clone()).or_insert_with(|| info(result));
                    alerts.push(alert);
                }
            }
            for hunt in step.needs_of("hunt") {
                for lead in Hunted::read(hunt, role)?.0 {
                    let is_raised = |alert: &Alert| {
                        let Place { path, line, end_line, .. } = &alert.place;
                        (path, Some(infos[&alert.rule].family)) == (&lead.place.path, lead.family)
                            && (*line..=*end_line).contains(&lead.place.line)
                    };
                    if !alerts.iter().any(is_raised) {
                        let alert = adopt(&analysers, &shelf, &lead)?;
                        infos.entry(alert.rule.clone()).or_insert_with(|| info(&lead));
                        alerts.push(alert);
                    }
                }
            }
            assign_ids(&mut alerts);
            let (coverage, remarks) = (analysers.extracted.coverage.clone(), analysers.extracted.remarks());
            Alerts { alerts, rules: infos, coverage, remarks }.write(step, role)?;
        }
        Ok(Outcome::Done)
    }

    fn check(&self, project: &Project) -> Result<()> {
        Rules::load(&project.analysis)?;
        self.imported(project).map(drop)
    }
}

impl Raise {
    fn imported(&self, project: &Project) -> Result<Vec<Imported>> {
        self.import.iter().map(|path| import::load(&project.root.join(path))).flatten_ok().collect()
    }
}

/// A result that is at no operation which the passes know has no anchor, and stays disputed.
fn adopt(analysers: &Analysers, shelf: &Shelf, result: &Imported) -> Result<Alert> {
    let (rule, place) = (format!("{}/{}", result.tool, result.rule), result.place.clone());
    if let Some((analyser, family)) = analysers.holding(&place.path).zip(result.family)
        && let Some(alert) = analyser.import(shelf, &rule, family, &place)?
    {
        return Ok(alert);
    }
    let id = format!("{:.16}", Digest::of(&(&rule, &result.snippet, &result.message)));
    Ok(Alert { id, rule, place, function: String::new(), api: String::new(), anchor: String::new() })
}

fn info(result: &Imported) -> RuleInfo {
    let usual = family_info(result.family.unwrap_or(Family::Other));
    RuleInfo {
        cwe: result.cwe.unwrap_or(usual.cwe),
        severity: result.severity,
        message: result.message.clone(),
        ..usual
    }
}
