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

/// What a sentence as a whole is about.
struct Topic<'s> {
    sentence: &'s Sentence<'s>,
    /// The repository's table that it most plainly speaks of.
    table: Option<&'s [&'s Table]>,
    names_a_known_table: bool,
    names_any_table: bool,
    /// Its data is in a database.
    is_stored: bool,
    /// Its tables and columns are ones that people look at.
    is_shown: bool,
    /// Its fields are an API's.
    is_served: bool,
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
        let topic = self.topic(sentence, &mentions);
        if topic.is_shown {
            return Default::default();
        }
        effects.is_touched |= sentence.acts() && topic.is_stored;
        let changes = mentions.iter().filter(|it| matches!(it.intent, Intent::Adds | Intent::Changes));
        for mention in changes.filter(|mention| self.is_stored(&topic, mention)) {
            effects.cause.get_or_insert_with(|| text[sentence.span.clone()].to_owned());
            effects.has_new_table |= mention.intent == Intent::Adds && is_noun(sentence, mention, &["table"]);
            effects.has_reference |=
                sentence.has(&["foreign"]) || mentions.iter().any(|it| it.text.ends_with("_id"));
        }
        let names = mentions.iter().filter(|mention| self.is_name(sentence, mention));
        let added = names.clone().filter(|it| matches!(it.intent, Intent::Adds | Intent::Unsure));
        (
            added.map(|it| it.text.to_owned()).collect(),
            names.filter_map(|it| self.question(&topic, it)).collect(),
        )
    }

    /// Whether a mention is written as a table's or a column's name is.
    fn is_name(&self, sentence: &Sentence, mention: &Mention) -> bool {
        let is_code = sentence.word(mention.at).is_empty() || mention.text.contains('_');
        is_code && (is_identifier(mention.text) || self.is_column(mention.text))
    }

    fn topic<'s>(&'s self, sentence: &'s Sentence, mentions: &[Mention]) -> Topic<'s> {
        let is_table =
            |it: &&Mention| self.table(it.text).is_some() && !sentence.is_called(it.at, &["column", "field"]);
        let tables = || mentions.iter().filter(is_table);
        let named =
            tables().find(|it| self.is_name(sentence, it) || sentence.is_called(it.at, &["table", "model"]));
        let is_spelt = named.is_some_and(|it| self.is_name(sentence, it));
        Topic {
            sentence,
            table: named.or_else(|| tables().next()).and_then(|it| self.table(it.text)),
            names_a_known_table: named.is_some(),
            names_any_table: mentions
                .iter()
                .any(|it| self.is_name(sentence, it) && sentence.is_called(it.at, &["table"])),
            is_stored: named.is_some() || sentence.has(STORAGE),
            is_shown: sentence.has(DISPLAY) && !sentence.has(STORAGE) && !is_spelt,
            is_served: mentions.iter().any(|it| it.text.starts_with('/'))
                || sentence.has(&["response", "json"]),
        }
    }

    /// Whether a mention stands for stored data.
    fn is_stored(&self, topic: &Topic, mention: &Mention) -> bool {
        let sentence = topic.sentence;
        if is_noun(sentence, mention, &["column"]) {
            true
        } else if is_noun(sentence, mention, &["table"]) {
            topic.names_any_table || topic.table.is_some() || topic.is_stored || sentence.has(&["store"])
        } else if is_noun(sentence, mention, &["field", "index", "constraint", "key", "relation"]) {
            topic.is_stored && !topic.is_served
        } else {
            mention.intent == Intent::Adds && self.is_name(sentence, mention) && self.is_column(mention.text)
        }
    }

    fn question(&self, topic: &Topic, mention: &Mention) -> Option<Question> {
        let sentence = topic.sentence;
        let is_called = |noun| sentence.is_called(mention.at, &[noun]);
        let is_column = is_called("column") || is_called("field") && topic.names_a_known_table;
        let gains_a_column = sentence.has(&["column"]) && sentence.is(mention.at.wrapping_sub(1), &["to"]);
        match mention.text.split_once('.') {
            Some((_, column)) => self.column(sentence, mention, self.table(mention.text), column),
            None if is_called("table") => self.whole(sentence, mention),
            None if is_column && !topic.is_served => {
                self.column(sentence, mention, topic.table, mention.text)
            }
            None if gains_a_column => self.whole(sentence, mention),
            None => None,
        }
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

/// A "table of contents" is none.
fn is_noun(sentence: &Sentence, mention: &Mention, nouns: &[&str]) -> bool {
    sentence.is(mention.at, nouns) && sentence.word(mention.at + 1) != "of"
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
