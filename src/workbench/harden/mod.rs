//! Reconciles a draft with a repository, one question at a time. It calls no model, and changes only its manifest.

mod draft;
pub mod manifest;
mod models;
mod names;
mod plan;
mod run;
mod spelling;
mod store;
mod tables;

use std::collections::BTreeSet;

use itertools::Itertools;

use self::draft::{Draft, Intent};
use self::manifest::{Field, Kind, Manifest, Question};
use self::names::{Names, Thing};
pub use self::run::{Answer, Run};
use self::tables::{Effects, Schemas};
use super::inventory::Inventory;
use crate::facts::last_name;

/// So many open questions are kept at a time. The rest come up as these are answered.
const MAX_QUESTIONS: usize = 100;

/// What a draft is compared with.
pub struct Evidence<'i> {
    names: Names<'i>,
    schemas: Schemas<'i>,
}

impl<'i> Evidence<'i> {
    pub fn new(inventory: &'i Inventory) -> Self {
        Self { names: Names::new(inventory), schemas: Schemas::new(inventory) }
    }

    /// The discrepancies that the user has not chosen to keep, in the order in which they are asked.
    fn questions(&self, manifest: &Manifest) -> Vec<Question> {
        let titles = manifest.tasks.iter().map(|task| (Some(&task.key), Draft::read(&task.title)));
        let drafts = [(None, Draft::read(&manifest.specification))].into_iter().chain(titles).collect_vec();
        let (mut data, mut api) = (Effects::default(), models::Api::default());
        let (mut added, mut named, mut found) = (BTreeSet::new(), Vec::new(), Vec::new());
        for (task, draft) in &drafts {
            for sentence in &draft.sentences {
                let (columns, questions) = self.schemas.read(sentence, draft.text, &mut data);
                added.extend(columns.iter().map(|name| Thing::Symbol(last_name(name).to_owned())));
                found.extend(questions.into_iter().map(|question| (*task, question)));
                let is_stored = |name| self.schemas.is_column(name) || self.schemas.is_table(name);
                let things =
                    sentence.mentions().filter_map(|it| Some((self.names.thing(sentence, &it)?, it)));
                let things =
                    things.filter(|(thing, it)| !matches!(thing, Thing::Symbol(_)) || !is_stored(it.text));
                let things = things.collect_vec();
                let routes = things.iter().filter(|it| matches!(it.0, Thing::Route(..))).map(|it| &it.1);
                api.read(sentence, draft.text, &routes.collect_vec());
                for (thing, mention) in things {
                    if matches!(mention.intent, Intent::Adds | Intent::Unsure) {
                        added.extend(thing.short_forms());
                    }
                    named.push((*task, sentence, thing, mention));
                }
            }
        }
        let is_new = |name: &str| added.contains(&Thing::Symbol(last_name(name).to_owned()));
        let text = |task: Option<&String>| drafts.iter().find(|it| it.0 == task).map_or("", |it| it.1.text);
        found.retain(|(task, it)| it.kind != Kind::UnknownTable || !is_new(&text(*task)[it.span.clone()]));

        let unique = named.iter().unique_by(|(.., thing, it)| (thing.clone(), it.intent as u8));
        let asked = unique.filter_map(|(task, sentence, thing, mention)| {
            let is_new = added.contains(thing) || matches!(thing, Thing::Symbol(name) if is_new(name));
            Some((*task, self.names.question(sentence, mention, thing, is_new)?))
        });
        let is_open = |it: &Question| manifest.decisions.iter().all(|decision| decision.question != it.id);
        found.extend(asked.filter(|(_, question)| is_open(question)).take(MAX_QUESTIONS));

        let place = |(task, question): (Option<&String>, Question)| match task {
            Some(key) => Question { field: Field::Title, task: Some(key.clone()), ..question },
            None => question,
        };
        let order = |it: &Question| (it.kind == Kind::RemovalFirst, it.task.clone(), it.span.start);
        let questions = (found.into_iter().map(place).sorted_by_key(order))
            .chain(models::question(&drafts[0].1, data, &api))
            .chain(plan::questions(&manifest.dependencies));
        let finish = |question: Question| {
            let field = manifest.field(question.field, question.task.as_deref()).unwrap_or_default();
            let earlier = manifest.questions.iter().find(|earlier| earlier.id == question.id);
            let clarifications = earlier.map(|earlier| earlier.clarifications.clone()).unwrap_or_default();
            self.clarified(Question {
                excerpt: field[question.span.clone()].into(),
                clarifications,
                ..question
            })
        };
        questions.filter(is_open).unique_by(|it| it.id.clone()).take(MAX_QUESTIONS).map(finish).collect()
    }

    /// Recommends what the user's last clarification names, if the repository has it.
    fn clarified(&self, question: Question) -> Question {
        let draft = Draft::read(question.clarifications.last().map_or("", String::as_str));
        let meant = draft.sentences.iter().find_map(|sentence| {
            let mut fitting =
                sentence.mentions().filter(|mention| match self.names.thing(sentence, mention) {
                    Some(thing) => thing.unknown() == question.kind && self.names.has(mention, &thing),
                    None => false,
                });
            Some(fitting.next()?.text.trim_end_matches("()").to_owned())
        });
        question.suggest(meant)
    }
}
