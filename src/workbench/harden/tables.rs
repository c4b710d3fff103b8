//! Reads what a sentence does to tables and columns, and compares that with the repository's schemas.

use std::collections::BTreeMap;

use heck::ToSnakeCase;

use super::draft::{Intent, Mention, Sentence};
use super::manifest::{Kind, Question};
use super::names::{NEW_OR_SLIP, removal_first};
use super::spelling::nearest;
use crate::facts::symbols;
use crate::workbench::inventory::{Inventory, Table};

/// Words that only a sentence about stored data has.
const STORAGE: &[&str] =
    &["database", "db", "sql", "migration", "schema", "nullable", "null", "foreign", "varchar", "backfill"];

/// Words that make a table or a column one that people look at.
#[rustfmt::skip]
const DISPLAY: &[&str] = &[
    "contents", "page", "readme", "html", "csv", "report", "screen", "ui", "doc", "documentation", "markdown",
    "layout", "dashboard", "output", "grid", "spreadsheet", "form", "lookup",
];

/// What a draft does to stored data.
#[derive(Default)]
pub struct Effects {
    /// The first words that surely change it.
    pub cause: Option<String>,
    /// Some words may change it.
    pub is_touched: bool,
    pub has_new_table: bool,
    pub has_reference: bool,
}

pub struct Schemas<'i> {
    inventory: &'i Inventory,
    tables: BTreeMap<String, Vec<&'i Table>>,
}

impl<'i> Schemas<'i> {
    pub fn new(inventory: &'i Inventory) -> Self {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        // A place that only queries a table comes last, and so is cited last.
        for lists_columns in [true, false] {
            for table in inventory.tables.iter().filter(|table| table.columns.is_empty() != lists_columns) {
                tables.entry(stem(&table.name)).or_default().push(table);
            }
        }
        Self { inventory, tables }
    }

    /// The table of `orders` or `orders.total`.
    fn table(&self, name: &str) -> Option<&[&'i Table]> {
        let name = name.split('.').next().filter(|name| is_identifier(name))?;
        // Django puts the application's folder before the model's name.
        let in_application = || {
            let (application, model) = name.split_once('_')?;
            let is_there = |table: &&Table| table.spot.path.split('/').any(|folder| folder == application);
            let is_it = |(other, all): &(&String, &Vec<&Table>)| {
                other.replace('_', "") == stem(model) && all.iter().any(is_there)
            };
            self.tables.iter().find(is_it).map(|(_, all)| all)
        };
        self.tables.get(&stem(name)).or_else(in_application).map(Vec::as_slice)
    }

    /// Whether a piece of code is `table.column`, and so no symbol.
    pub fn is_column(&self, code: &str) -> bool {
        code.split_once('.').is_some_and(|(table, column)| {
            is_identifier(column) && table == table.to_lowercase() && self.table(table).is_some()
        })
    }

    pub fn is_table(&self, code: &str) -> bool {
        is_identifier(code) && self.table(code).is_some_and(|all| all.iter().any(|table| table.name == code))
    }

    /// Notes a sentence's effects. Gives the names that it adds as tables or columns, and its questions.
    pub fn read(
        &self,
        sentence: &Sentence,
        text: &str,
        effects: &mut Effects,
    ) -> (Vec<String>, Vec<Question>) {
        let mentions: Vec<_> = sentence.mentions().filter(|it| it.intent != Intent::Denies).collect();
        let is_name = |it: &&Mention| {
            (sentence.word(it.at).is_empty() || it.text.contains('_'))
                && (is_identifier(it.text) || self.is_column(it.text))
        };
        let is_called = |it: &Mention, nouns: &[&str]| sentence.is_called(it.at, nouns);
        let is_table = |it: &&Mention| self.table(it.text).is_some() && !is_called(it, &["column", "field"]);
        let tables = || mentions.iter().filter(is_table);
        let named = tables().find(|it| is_name(it) || is_called(it, &["table", "model"]));
        let table = named.or_else(|| tables().next()).and_then(|it| self.table(it.text));
        let is_shown =
            sentence.has(DISPLAY) && !sentence.has(STORAGE) && !named.is_some_and(|it| is_name(&it));
        let is_served =
            mentions.iter().any(|it| it.text.starts_with('/')) || sentence.has(&["response", "json"]);

        let (mut added, mut questions) = (Vec::new(), Vec::new());
        for mention in &mentions {
            let acts = matches!(mention.intent, Intent::Adds | Intent::Changes);
            let is_noun =
                |nouns: &[&str]| sentence.is(mention.at, nouns) && sentence.word(mention.at + 1) != "of";
            let is_stored = if is_noun(&["column"]) {
                !is_shown
            } else if is_noun(&["table"]) {
                let is_named = mentions.iter().filter(is_name).any(|it| is_called(it, &["table"]));
                !is_shown
                    && (is_named || table.is_some() || sentence.has(STORAGE) || sentence.has(&["store"]))
            } else if is_noun(&["field", "index", "constraint", "key", "relation"]) {
                !is_shown && !is_served && (named.is_some() || sentence.has(STORAGE))
            } else {
                is_name(&mention) && self.is_column(mention.text) && mention.intent == Intent::Adds
            };
            if acts && is_stored {
                effects.cause.get_or_insert_with(|| text[sentence.span.clone()].to_owned());
                effects.has_new_table |= mention.intent == Intent::Adds && is_noun(&["table"]);
                effects.has_reference |=
                    sentence.has(&["foreign"]) || mentions.iter().any(|it| it.text.ends_with("_id"));
            }
            if is_shown || !is_name(&mention) {
                continue;
            }
            let is_column =
                is_called(mention, &["column"]) || is_called(mention, &["field"]) && named.is_some();
            let question = match mention.text.split_once('.') {
                Some((_, column)) => self.column(sentence, mention, self.table(mention.text), column),
                None if is_called(mention, &["table"]) => self.whole(sentence, mention),
                None if is_column && !is_served => self.column(sentence, mention, table, mention.text),
                None if sentence.has(&["column"]) && sentence.is(mention.at.wrapping_sub(1), &["to"]) => {
                    self.whole(sentence, mention)
                }
                None => None,
            };
            questions.extend(question);
            added.extend(
                matches!(mention.intent, Intent::Adds | Intent::Unsure).then(|| mention.text.to_owned()),
            );
        }
        effects.is_touched |= !is_shown && sentence.acts() && (named.is_some() || sentence.has(STORAGE));
        (added, questions)
    }

    fn whole(&self, sentence: &Sentence, mention: &Mention) -> Option<Question> {
        let name = mention.text;
        match (self.table(name), mention.intent) {
            (Some(all), Intent::Adds) => {
                Some(already(sentence, name, format!("the table `{}` ({})", all[0].name, all[0].spot)))
            }
            (None, Intent::Changes | Intent::Uses | Intent::Names) if !self.tables.is_empty() => {
                // Some libraries make a table of any class that they are handed.
                let mut classes =
                    self.inventory.definitions.iter().filter(|it| it.kind == symbols::Kind::Class);
                let known = self.inventory.tables.iter().map(|table| table.name.as_str());
                (!classes.any(|class| stem(&class.name) == stem(name))).then(|| {
                    lacking(mention, format!("The code has no table `{name}`."), nearest(name, known))
                })
            }
            _ => None,
        }
    }

    fn column(
        &self,
        sentence: &Sentence,
        mention: &Mention,
        all: Option<&[&Table]>,
        name: &str,
    ) -> Option<Question> {
        let (all, plain) = (all?, name.to_snake_case());
        let holder =
            all.iter().find(|table| table.columns.iter().any(|column| column.to_snake_case() == plain));
        match (holder, mention.intent) {
            (Some(Table { name: table, spot, .. }), Intent::Adds) => {
                Some(already(sentence, name, format!("the column `{name}` in `{table}` ({spot})")))
            }
            (None, Intent::Changes | Intent::Uses | Intent::Names) if !all[0].columns.is_empty() => {
                // A model may inherit a column, or keep it under a relation's name.
                let is_whole = all.iter().any(|table| table.is_whole) && !mention.text.contains('.');
                let is_used = self.inventory.uses(name.trim_end_matches("_id"));
                let meant = nearest(name, all.iter().flat_map(|table| &table.columns).map(String::as_str));
                let meant = meant.map(|meant| mention.text.replace(name, meant));
                let observed =
                    format!("The table `{}` ({}) has no column `{name}`.", all[0].name, all[0].spot);
                (is_whole || !is_used).then(|| lacking(mention, observed, meant.as_deref()))
            }
            _ => None,
        }
    }
}

fn already(sentence: &Sentence, name: &str, existing: String) -> Question {
    let evidence = format!("The code already has {existing}");
    removal_first(sentence, name, existing.split(" (").next().unwrap_or(name), &evidence)
}

fn lacking(mention: &Mention, observed: String, meant: Option<&str>) -> Question {
    Question::new(Kind::UnknownTable, mention.text, mention.span.clone(), observed, NEW_OR_SLIP)
        .suggest(meant.map(str::to_owned))
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// One spelling for a table and its model: `order_items` and `OrderItem`, `categories` and `Category`.
fn stem(name: &str) -> String {
    let name = name.to_snake_case();
    let name = name.strip_suffix("ies").map_or(name.clone(), |stem| format!("{stem}y"));
    name.trim_end_matches(['s', 'e']).to_owned()
}
