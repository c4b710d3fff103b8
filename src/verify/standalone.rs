//! A program that is held in memory, with no cache: a rule's example, or the files that a rule must name.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use ustr::{Ustr, ustr};

use super::{Analyser, assign_ids};
use crate::agreement::{Judged, Verdicts};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::facts::file::{File, Role};
use crate::facts::ir::FunctionId;
use crate::facts::link::{Effort, FunctionRef};
use crate::facts::program::{Entry, Program, Storage};
use crate::facts::{extract, name_of};
use crate::finding::{Alerts, Pass, Verdict};
use crate::language::{Language, Syntax};
use crate::rules::Rules;
use crate::rules::pattern::Pattern;
use crate::source::BlobId;
use crate::unit::Units;

/// Source files by path.
#[derive(Default)]
pub struct Texts(pub BTreeMap<String, (Syntax, Vec<u8>)>);

pub struct Standalone {
    analyser: Analyser,
    texts: Texts,
}

impl Standalone {
    pub fn new(language: Language, texts: Texts, rules: Arc<Rules>) -> Result<Self> {
        let entry = |(path, (syntax, bytes)): (&String, &(Syntax, Vec<u8>))| Entry {
            path: path.clone(),
            content: BlobId::default(),
            summary: Some(Arc::new(extract(*syntax, bytes, true).0)),
        };
        let program =
            Program::new(language, texts.0.par_iter().map(entry).collect(), rules.book(language).clone())
                .ok_or_else(|| Error::input(format!("{language} has no front end")))?;
        Ok(Self { analyser: Analyser::new(program, rules, Vec::new()), texts })
    }

    pub fn is_well_formed(&self) -> bool {
        self.analyser.program.sources().all(|(.., file)| !file.has_syntax_errors && file.skipped.is_none())
    }

    /// The alerts of one rule, judged as the loop judges them. No other rule takes its place at a shared sink.
    pub fn judge(mut self, rule: &str) -> Result<Vec<Judged>> {
        self.analyser.only_rule = Some(ustr(rule));
        let mut alerts = Alerts { alerts: self.analyser.alerts(&self.texts)?, ..Alerts::default() };
        assign_ids(&mut alerts.alerts);
        let (mut passes, all) = (BTreeMap::new(), alerts.alerts.iter().collect_vec());
        for pass in [Pass::A, Pass::B] {
            passes.insert(pass, self.analyser.verify(pass, &all, &self.texts)?);
        }
        let first = Verdicts::reach(alerts.clone(), passes.clone()).judged;
        let disputed = first.iter().filter(|it| it.verdict == Verdict::Disputed).map(|it| &it.alert);
        passes.insert(Pass::C, self.analyser.verify(Pass::C, &disputed.collect_vec(), &self.texts)?);
        Ok(Verdicts::reach(alerts, passes).judged)
    }

    /// Every name by which a rule can speak of the program's own functions.
    pub fn function_names(&self) -> Vec<Ustr> {
        let mut linker = self.analyser.program.linker(&self.texts);
        let mut names = Vec::new();
        for (file, ..) in self.analyser.program.sources() {
            for function in (1..linker.file(file).functions.len()).map(FunctionId::at) {
                names.extend(self.analyser.solver(&mut linker).project_names(FunctionRef { file, function }));
            }
        }
        names
    }

    /// Whether the program uses something of a library's that `pattern` matches.
    pub fn uses(&self, pattern: &Pattern) -> bool {
        let program = &self.analyser.program;
        let mut linker = program.linker(&self.texts);
        pattern.names_from_end(0).iter().any(|name| {
            let key = Role::Mention.key(name);
            program.files_with(key).any(|file| {
                let mentions = linker.sites_with(file, key, |file, op| name_of(file, op) == Some(name));
                let targets = mentions.into_iter().flat_map(|site| linker.resolve(site, Effort::CALLERS));
                targets.filter_map(|target| target.api()).any(|api| pattern.matches(&api))
            })
        })
    }
}

impl Storage for Texts {
    fn units(&self) -> &dyn Units {
        self
    }

    fn receipts(&self) -> &dyn Units {
        self
    }

    fn proceed(&self) -> Result<()> {
        Ok(())
    }

    fn file(&self, entry: &Entry) -> Result<File> {
        let (syntax, bytes) = &self.0[&entry.path];
        Ok(extract(*syntax, bytes, true).1)
    }

    fn bytes(&self, entry: &Entry) -> Result<Vec<u8>> {
        Ok(self.0[&entry.path].1.clone())
    }
}

/// Nothing is kept.
impl Units for Texts {
    fn load(&self, keys: &[Digest]) -> Vec<Option<Vec<u8>>> {
        vec![None; keys.len()]
    }

    fn store(&self, _: Digest, _: Vec<u8>) {}

    fn count(&self, _: usize, _: usize) {}
}
