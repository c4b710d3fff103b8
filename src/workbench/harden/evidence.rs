//! Compares a draft and its tasks with the repository, and puts the questions that come of it in order.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::draft::{Draft, Intent, Mention, Sentence};
use super::manifest::{Field, Kind, Manifest, Question};
use super::models::{self, Api};
use super::names::{Names, Thing};
use super::plan;
use super::tables::{Effects, Schemas};
use crate::workbench::inventory::Inventory;

/// So many open questions are kept at a time. The rest come up as these are answered.
const MAX_QUESTIONS: usize = 100;

/// What a draft is compared with.
pub struct Evidence<'i> {
    names: Names<'i>,
    schemas: Schemas<'i>,
}

/// The specification, or the title of the task with this key.
struct Part<'m> {
    task: Option<&'m str>,
    draft: Draft<'m>,
}

/// What all the parts say. One may add what another names, so no name is judged until all are read.
#[derive(Default)]
struct Reading<'p> {
    data: Effects,
    api: Api,
    added: BTreeSet<Thing>,
    named: Vec<(&'p Part<'p>, &'p Sentence<'p>, Mention<'p>, Thing)>,
    about_tables: Vec<Question>,
}

impl<'i> Evidence<'i> {
    pub fn new(inventory: &'i Inventory) -> Self {
        Self { names: Names::new(inventory), schemas: Schemas::new(inventory) }
    }

    /// The discrepancies that the user has not chosen to keep, in the order in which they are asked.
    pub(super) fn questions(&self, manifest: &Manifest) -> Vec<Question> {
        let titles = manifest.tasks.iter().map(|task| (Some(&*task.key), &task.title));
        let texts = [(None, &manifest.specification)].into_iter().chain(titles);
        let parts = texts.map(|(task, text)| Part { task, draft: Draft::read(text) }).collect_vec();
        let mut reading = Reading::default();
        for part in &parts {
            part.draft.sentences.iter().for_each(|sentence| self.read(part, sentence, &mut reading));
        }
        let Reading { data, api, added, named, mut about_tables } = reading;

        let is_added = |name: &str| added.contains(&Thing::symbol(name));
        about_tables.retain(|it| it.kind != Kind::UnknownTable || !is_added(&it.excerpt));
        let named = named.iter().unique_by(|(.., mention, thing)| (thing, mention.intent as u8));
        let about_names = named.filter_map(|(part, sentence, mention, thing)| {
            let is_new = added.contains(thing) || matches!(thing, Thing::Symbol(name) if is_added(name));
            Some(part.place(self.names.question(sentence, mention, thing, is_new)?))
        });

        let is_open = |it: &Question| manifest.decisions.iter().all(|decision| decision.question != it.id);
        let order = |it: &Question| (it.kind == Kind::RemovalFirst, it.task.clone(), it.span.start);
        about_tables
            .into_iter()
            .chain(about_names.filter(is_open).take(MAX_QUESTIONS))
            .sorted_by_key(order)
            .chain(models::question(&parts[0].draft, data, &api).map(|question| parts[0].place(question)))
            .chain(plan::questions(&manifest.dependencies))
            .filter(is_open)
            .unique_by(|it| it.id.clone())
            .take(MAX_QUESTIONS)
            .map(|question| self.clarified(question, &manifest.questions))
            .collect()
    }

    fn read<'p>(&self, part: &'p Part, sentence: &'p Sentence, reading: &mut Reading<'p>) {
        let (columns, questions) = self.schemas.read(sentence, part.draft.text, &mut reading.data);
        reading.added.extend(columns.iter().map(|name| Thing::symbol(name)));
        reading.about_tables.extend(questions.into_iter().map(|question| part.place(question)));

        let thing = |mention: Mention<'p>| match self.names.thing(sentence, &mention)? {
            Thing::Symbol(_)
                if self.schemas.is_column(mention.text) || self.schemas.is_table(mention.text) =>
            {
                None
            }
            thing => Some((mention, thing)),
        };
        let things = sentence.mentions().filter_map(thing).collect_vec();
        let routes = things.iter().filter(|(_, thing)| matches!(thing, Thing::Route(..)));
        reading.api.read(sentence, part.draft.text, &routes.map(|(mention, _)| mention).collect_vec());
        for (mention, thing) in things {
            if matches!(mention.intent, Intent::Adds | Intent::Unsure) {
                reading.added.extend(thing.short_forms());
            }
            reading.named.push((part, sentence, mention, thing));
        }
    }

    /// Keeps what the user has said of a question, and recommends what they named last, if the repository has it.
    fn clarified(&self, question: Question, earlier: &[Question]) -> Question {
        let earlier = earlier.iter().find(|earlier| earlier.id == question.id);
        let clarifications = earlier.map(|earlier| earlier.clarifications.clone()).unwrap_or_default();
        let draft = Draft::read(clarifications.last().map_or("", String::as_str));
        let meant = draft.sentences.iter().find_map(|sentence| {
            let fits = |mention: &Mention| {
                let thing = self.names.thing(sentence, mention);
                thing.is_some_and(|thing| thing.unknown() == question.kind && self.names.has(mention, &thing))
            };
            Some(sentence.mentions().find(fits)?.text.trim_end_matches("()").to_owned())
        });
        Question { clarifications, ..question }.suggest(meant)
    }
}

impl Part<'_> {
    /// Makes a question's span one of this part.
    fn place(&self, question: Question) -> Question {
        Question {
            field: if self.task.is_some() { Field::Title } else { Field::Specification },
            task: self.task.map(str::to_owned),
            excerpt: self.draft.text[question.span.clone()].to_owned(),
            ..question
        }
    }
}
