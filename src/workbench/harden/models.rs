//! Holds a draft to exactly one `## Data models` section if it changes tables or APIs, and to none if not.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::draft::{Draft, Intent, Mention, Sentence};
use super::manifest::{Kind, Question};
use super::tables::Effects;
use crate::text::{one_line, pattern};
use crate::workbench::inventory::Shape;
use crate::workbench::markdown;

/// The parts of an API that its clients see.
const CONTRACT: &[&str] =
    &["parameter", "field", "header", "response", "request", "payload", "body", "filter"];

static STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:create|alter|drop)\s+(?:table|(?:unique\s+)?index)\s+\S+"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Stored,
    /// There is a new table, or a column that refers to another.
    Related,
    Served,
    /// A route is sent a body.
    Sent,
}

/// What the section must cover, when, and the words that show that it does.
const ASPECTS: &[(&str, When, &str)] = &[
    (
        "fields and types",
        When::Stored,
        r"type|int|text|char|string|bool|time|date|decimal|numeric|float|real|uuid|json|blob|enum",
    ),
    ("constraints", When::Stored, "constraint|null|unique|default|primary|check|required|optional"),
    ("relations", When::Related, r"relation|foreign|reference|belongs|fk\b"),
    ("indexes", When::Related, "index|indices"),
    ("migration", When::Stored, "migrat|backfill|existing rows|alter table"),
    (
        "authorisation",
        When::Served,
        "auth|permission|role|login|logged|signed|public|anonymous|owner|admin|token|api key",
    ),
    ("request", When::Sent, "request|body|payload|param|accepts|takes"),
    ("response", When::Served, r"respon|return|\b20\d\b"),
    ("errors", When::Served, r"error|fail|\b[45]\d\d\b"),
    ("compatibility", When::Served, "compat|breaking|additive|deprecat|existing (?:clients|callers)|version"),
];

/// What a draft does to APIs.
#[derive(Default)]
pub struct Api {
    /// The first words that surely change one.
    cause: Option<String>,
    /// Some words may change one.
    is_touched: bool,
    /// The methods and paths that are added or changed.
    routes: Vec<(String, String)>,
}

impl Api {
    /// `routes` are those that the sentence names.
    pub fn read(&mut self, sentence: &Sentence, text: &str, routes: &[&Mention]) {
        let acted_on = |nouns: &[&str]| {
            let acts = |it: &Mention| matches!(it.intent, Intent::Adds | Intent::Changes);
            sentence.mentions().any(|it| sentence.is(it.at, nouns) && acts(&it))
        };
        let is_reshaped = !routes.is_empty() && acted_on(CONTRACT);
        let is_removed = sentence.has(&["remove", "drop", "rename", "deprecate", "removed", "renamed"]);
        let changed = routes.iter().filter(|route| match route.intent {
            Intent::Adds => true,
            Intent::Changes => is_removed || sentence.has(CONTRACT) || sentence.has(&["return", "accept"]),
            Intent::Denies => false,
            _ => is_reshaped,
        });
        let changed = changed.map(|it| (it.method.unwrap_or_default().into(), it.text.into())).collect_vec();
        let is_new =
            sentence.mentions().any(|it| sentence.is(it.at, &["endpoint"]) && it.intent == Intent::Adds);
        if is_new || !changed.is_empty() {
            self.cause.get_or_insert_with(|| text[sentence.span.clone()].to_owned());
        }
        self.is_touched |=
            sentence.acts() && (!routes.is_empty() || sentence.has(&["endpoint", "route", "api"]));
        self.routes.extend(changed);
    }
}

pub fn question(draft: &Draft, mut data: Effects, api: &Api) -> Option<Question> {
    let mut code = draft.blocks.iter().filter(|block| block.kind == markdown::Kind::Code);
    let statement = code.find_map(|block| STATEMENT.find(&draft.text[block.span.clone()]));
    data.cause = data.cause.or(statement.map(|statement| statement.as_str().to_owned()));
    let cause = data.cause.as_ref().or(api.cause.as_ref()).map(|cause| one_line(cause));
    let ask = |subject: &str, span, observed, might_mean| {
        Question::new(Kind::DataModels, subject, span, observed, might_mean)
    };
    let aspects = ASPECTS.iter().filter(|(_, when, _)| match when {
        When::Stored => data.cause.is_some(),
        When::Related => data.has_new_table || data.has_reference,
        When::Served => api.cause.is_some(),
        When::Sent => api.routes.iter().any(|(method, _)| method.starts_with('P')),
    });

    match (&draft.sections(|title| matches!(title, "data models" | "data model"))[..], cause) {
        ([], None) => None,
        ([], Some(cause)) => {
            let observed = format!("The draft says \"{cause}\", and has no `## Data models` section.");
            let wanted = api.cause.iter().map(|_| "method and path").chain(aspects.map(|it| it.0)).join(", ");
            let end = draft.text.len();
            let question =
                ask("missing", end..end, observed, "A table or an API changes in an unstated way.");
            Some(question.advise(format!("Add the section, and cover: {wanted}."), None))
        }
        (all @ [_, second, ..], _) => {
            let observed = format!("The draft has {} `## Data models` sections.", all.len());
            let question = ask("repeated", second.clone(), observed, "They may disagree.");
            Some(question.advise("Move what this one says into the first, and delete it.", None))
        }
        ([_], None) if data.is_touched || api.is_touched => None,
        ([only], None) => {
            let observed =
                "The draft has a `## Data models` section, and changes no table or API.".to_owned();
            let question =
                ask("needless", only.clone(), observed, "It is left over, or a change is unstated.");
            Some(question.advise("Delete the section.", Some(String::new())))
        }
        ([only], Some(_)) => {
            let section = &draft.text[only.clone()];
            let words = section.split(|letter: char| letter.is_whitespace() || "`|".contains(letter));
            let paths = words.filter(|word| word.starts_with('/'));
            let paths =
                paths.map(|path| Shape::of(path.trim_end_matches(['.', ',', ':', ';']))).collect_vec();
            let unlisted = (api.routes.iter())
                .filter(|(method, path)| !section.contains(method) || !paths.contains(&Shape::of(path)))
                .map(|(method, path)| format!("`{}`", format!("{method} {path}").trim()));
            let uncovered = aspects.filter(|(.., words)| !pattern(&format!("(?i){words}")).is_match(section));
            let gaps = unlisted.unique().chain(uncovered.map(|aspect| aspect.0.to_owned())).join(", ");
            let observed = format!("The `## Data models` section does not mention: {gaps}.");
            let question = ask(&gaps, only.clone(), observed, "They are undecided, or do not apply.");
            (!gaps.is_empty()).then(|| question.advise("Say what holds for each, if only \"none\".", None))
        }
    }
}
