//! Compares the files, symbols and routes that a draft names with those that the repository has.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::Utf8Path;
use heck::ToSnakeCase;
use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Intent, Mention, Sentence};
use super::manifest::{Kind, Question};
use super::spelling::{gist, is_named_like_code, is_slip_for, nearest};
use crate::facts::last_name;
use crate::facts::symbols::{self, Definition};
use crate::language::Syntax;
use crate::text::pattern;
use crate::workbench::inventory::{Inventory, Route, Shape};

static FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\./)?([\w@.\[\]+-][\w@./\[\]+-]*)(?::[\d-]+|::\w+)?$"));

static SYMBOL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([A-Za-z_$][\w$]*(?:(?:\.|::|#|->|\\)[A-Za-z_$][\w$]*)*)[?!]?(\(.*\))?$"));

const EXTENSIONS: &[&str] =
    &["md", "json", "yaml", "yml", "toml", "sql", "html", "css", "txt", "xml", "sh", "erb"];

const SYMBOL_NOUNS: &[&str] = &["function", "method", "class", "helper", "handler", "constant", "interface"];

/// Nouns for what is no definition, though it is written like one.
const DATA_NOUNS: &[&str] =
    &["column", "field", "table", "parameter", "header", "key", "index", "argument", "variable", "flag"];

/// How many of the repository's things one question cites.
const CITED: usize = 3;

pub const NEW_OR_SLIP: &str =
    "The name is mistyped or out of date, or the draft does not say that it is new.";

/// What a mention names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Thing {
    File(String),
    /// Its parts joined by dots.
    Symbol(String),
    /// Its method, and the spelling of its shape.
    Route(Option<String>, String),
}

impl Thing {
    /// A symbol by its last name alone.
    pub fn symbol(name: &str) -> Self {
        Self::Symbol(last_name(name).to_owned())
    }

    /// Itself, and the shorter ways in which a draft may speak of it again.
    pub fn short_forms(&self) -> Vec<Self> {
        let shorter = match self {
            Self::File(path) => path
                .match_indices('/')
                .flat_map(|(at, _)| [&path[..at], &path[at + 1..]])
                .map(|it| Self::File(it.into()))
                .collect(),
            Self::Symbol(name) => vec![Self::symbol(name)],
            Self::Route(_, path) => vec![Self::Route(None, path.clone())],
        };
        [vec![self.clone()], shorter].concat()
    }

    /// The kind of question that its absence raises.
    pub fn unknown(&self) -> Kind {
        match self {
            Self::File(_) => Kind::UnknownFile,
            Self::Symbol(_) => Kind::UnknownSymbol,
            Self::Route(..) => Kind::UnknownRoute,
        }
    }
}

/// What was observed of a thing that the repository lacks, and the spelling that it does have.
type Lack = (String, Option<String>);

/// The inventory, indexed for a draft's questions.
pub struct Names<'i> {
    inventory: &'i Inventory,
    routes: Vec<(Shape, &'i Route)>,
    by_name: FxHashMap<&'i str, Vec<&'i Definition>>,
    by_gist: FxHashMap<BTreeSet<String>, Vec<&'i Definition>>,
    /// Every ending of every file's and folder's path.
    paths: FxHashMap<&'i str, &'i str>,
    /// The files' names without their extensions.
    stems: FxHashSet<&'i str>,
}

impl<'i> Names<'i> {
    pub fn new(inventory: &'i Inventory) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        let mut by_gist = FxHashMap::<_, Vec<_>>::default();
        for definition in &inventory.definitions {
            by_name.entry(last_name(&definition.name)).or_default().push(definition);
        }
        for (name, definitions) in by_name.iter().sorted_by_key(|(name, _)| **name) {
            by_gist.entry(gist(name)).or_default().extend(definitions);
        }
        let folders =
            |file: &'i String| file.match_indices('/').map(|(end, _)| &file[..end]).chain([&**file]);
        let endings = |path: &'i str| {
            path.match_indices('/').map(move |(at, _)| (&path[at + 1..], path)).chain([(path, path)])
        };
        let paths = inventory.files.iter().flat_map(folders).unique().flat_map(endings).collect();
        let routes = inventory.routes.iter().map(|route| (Shape::of(&route.path), route)).collect();
        let stems = inventory.files.iter().filter_map(|file| Utf8Path::new(file).file_stem()).collect();
        Self { inventory, routes, by_name, by_gist, paths, stems }
    }

    pub fn thing(&self, sentence: &Sentence, mention: &Mention) -> Option<Thing> {
        let (text, is_code) = (mention.text, sentence.word(mention.at).is_empty());
        if text.starts_with('/') {
            let is_route = mention.method.is_some()
                || ["/{", "/<", "/:"].iter().any(|parameter| text.contains(parameter))
                || sentence.is_called(mention.at, &["route", "endpoint"]);
            return is_route
                .then(|| Thing::Route(mention.method.map(str::to_owned), Shape::of(text).spelling()));
        } else if let Some(path) = FILE.captures(text).map(|found| found[1].to_owned()) {
            let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
            let is_typed = Syntax::of_path(&path).is_some() || EXTENSIONS.contains(&extension);
            let top = path.split_once('/').map(|(top, _)| top);
            let is_file = match top {
                Some(top) => is_typed || is_code && self.paths.get(top) == Some(&top),
                // `response.json` is a call, and Node.js no file.
                None => is_typed && is_code && (self.paths.contains_key(&*path) || !self.is_member(&path)),
            };
            if is_file {
                return Some(Thing::File(path.trim_end_matches('/').to_owned()));
            }
        }
        let found =
            SYMBOL.captures(text).filter(|found| is_code || found.get(2).is_some() || text.contains('_'))?;
        let mut parts = found[1].split(['.', ':', '#', '-', '>', '\\']).filter(|part| !part.is_empty());
        (!sentence.is_called(mention.at, DATA_NOUNS)).then(|| Thing::Symbol(parts.join(".")))
    }

    fn is_member(&self, name: &str) -> bool {
        Syntax::of_path(name).is_none() && self.inventory.uses(name)
    }

    /// The question that a mention raises. `is_new` says that the draft adds the thing somewhere.
    pub fn question(
        &self,
        sentence: &Sentence,
        mention: &Mention,
        thing: &Thing,
        is_new: bool,
    ) -> Option<Question> {
        if mention.intent == Intent::Adds {
            let existing = self.likeness(sentence, mention, thing)?;
            return Some(removal_first(sentence, &written(mention), &format!("{thing:?}"), &existing));
        } else if is_new && mention.intent != Intent::Unsure || mention.intent == Intent::Denies {
            return None;
        }
        let kind = thing.unknown();
        let (observed, spelling) = match thing {
            Thing::File(path) => self.unknown_file(path)?,
            Thing::Symbol(name) => self.unknown_symbol(sentence, mention, name)?,
            Thing::Route(method, _) => self.unknown_route(method.as_deref(), mention)?,
        };
        let mut span = mention.span.clone();
        if kind != Kind::UnknownRoute {
            // Arguments and line numbers are no part of the name.
            let name = SYMBOL.captures(mention.text).filter(|_| kind == Kind::UnknownSymbol);
            let name = name.or_else(|| FILE.captures(mention.text))?.get(1)?;
            span = span.start + name.start()..span.start + name.end();
        }
        // A file that may be new is asked about only if one is spelt almost the same.
        let is_slip =
            kind == Kind::UnknownFile && spelling.as_ref().is_some_and(|it| is_slip_for(mention.text, it));
        let question = Question::new(kind, &format!("{thing:?}"), span, observed, NEW_OR_SLIP);
        (mention.intent != Intent::Unsure || is_slip).then(|| question.suggest(spelling))
    }

    /// Whether the repository has what a user's words name.
    pub fn has(&self, mention: &Mention, thing: &Thing) -> bool {
        match thing {
            Thing::File(path) => self.paths.contains_key(&**path),
            Thing::Symbol(name) => self.defined(name).next().is_some(),
            Thing::Route(method, _) => self.unknown_route(method.as_deref(), mention).is_none(),
        }
    }

    /// What the repository has that is like an addition.
    fn likeness(&self, sentence: &Sentence, mention: &Mention, thing: &Thing) -> Option<String> {
        let (words, like) = match thing {
            Thing::File(path) => {
                let exists = self.inventory.files.binary_search(path).is_ok();
                ("The repository already has", exists.then(|| format!("`{path}`")).into_iter().collect())
            }
            Thing::Symbol(name) => {
                let (owner, own) = name.rsplit_once('.').unwrap_or(("", name));
                let is_telling = gist(own).len() > 1;
                // Classes may each have a `save`.
                let is_rival = |other: &&&Definition| match other.name.rsplit_once('.') {
                    Some((class, _)) if sentence.tokens.iter().any(|token| token.text == class) => true,
                    Some((class, _)) => last_name(owner) == class || is_telling && owner.is_empty(),
                    None => is_telling || owner.is_empty() && claims_a_symbol(sentence, mention),
                };
                let rivals = self.by_gist.get(&gist(own)).into_iter().flatten().filter(is_rival);
                let is_alike = |other: &&&Definition| match other.kind {
                    symbols::Kind::Variable => other.name == own && own == own.to_uppercase(),
                    symbols::Kind::Class => own.starts_with(char::is_uppercase),
                    symbols::Kind::Function => !sentence.is_called(mention.at, &["class"]),
                };
                (
                    "The code already defines",
                    rivals.filter(is_alike).take(CITED).map(|it| cite(it)).collect_vec(),
                )
            }
            Thing::Route(method, _) => {
                let shape = Shape::of(mention.text);
                // A handler that is given every method may well refuse all but `GET`.
                let answers = |route: &Route, method: &String| {
                    route.methods.contains(method) || route.methods.is_empty() && method == "GET"
                };
                let same = self.routes.iter().filter(|(other, route)| {
                    other.is(&shape) && method.as_ref().is_none_or(|method| answers(route, method))
                });
                ("The code already serves", same.take(CITED).map(|(_, route)| route.to_string()).collect())
            }
        };
        (!like.is_empty()).then(|| format!("{words} {}", like.join("; ")))
    }

    fn unknown_file(&self, path: &str) -> Option<Lack> {
        if self.paths.contains_key(path) {
            return None;
        }
        let depth = path.matches('/').count();
        let peers = self.paths.keys().copied().filter(|other| other.matches('/').count() == depth);
        let moved = self.paths.get(path.rsplit('/').next()?).copied();
        let spelling = nearest(path, peers).or(moved);
        let like = spelling.map(|other| format!(" It has `{}`.", self.paths[other])).unwrap_or_default();
        Some((format!("The repository has no `{path}`.{like}"), spelling.map(str::to_owned)))
    }

    /// The definitions that a name may mean. What qualifies it may be its class, or its module.
    fn defined(&self, name: &str) -> impl Iterator<Item = &'i Definition> {
        let (owner, own) = name.rsplit_once('.').map_or(("", name), |(owner, own)| (last_name(owner), own));
        let is_class = self.by_name.get(owner).is_some_and(|all| all[0].kind == symbols::Kind::Class);
        let is_open = !is_class || self.inventory.heirs.contains(owner);
        let all = self.by_name.get(own).into_iter().flatten().copied();
        all.filter(move |it| is_open || it.name.split_once('.').is_some_and(|(class, _)| class == owner))
    }

    fn unknown_symbol(&self, sentence: &Sentence, mention: &Mention, name: &str) -> Option<Lack> {
        let parts = name.split('.').collect_vec();
        let own = last_name(name);
        let is_misplaced = self.defined(name).next().is_none()
            && self.by_name.get(own).is_some_and(|all| all[0].kind == symbols::Kind::Function);
        let is_module = |part: &str| self.paths.contains_key(part) || self.stems.contains(part);
        let is_ours = |part: &str| self.by_name.contains_key(part) || is_module(part);
        let lacking = parts.iter().find(|part| !self.inventory.uses(part) && !is_module(part));
        let lacking = *lacking.or(parts.last().filter(|_| is_misplaced))?;

        let is_word = lacking.to_snake_case() == lacking && !lacking.contains('_');
        let same_gist = self.by_gist.get(&gist(lacking)).map(|all| last_name(&all[0].name));
        let meant = nearest(lacking, self.by_name.keys().copied()).or(same_gist);
        let is_claim = claims_a_symbol(sentence, mention);
        let is_asked = match parts[..] {
            // It may be a library's, which the code does not use yet.
            [root, _, ..] => is_ours(root) || root == lacking && meant.is_some() && !is_word,
            _ if ["Error", "Exception"].iter().any(|ending| own.ends_with(ending)) => false,
            // It may be a variable of the environment.
            _ if own == own.to_uppercase() => is_claim,
            _ if is_word => is_claim,
            _ => {
                is_claim
                    || is_named_like_code(own)
                    || matches!(mention.intent, Intent::Uses | Intent::Changes)
            }
        };
        let is_slip = parts.len() == 1 && !is_word && meant.is_some_and(|meant| is_slip_for(lacking, meant));
        if !is_asked && !is_slip {
            return None;
        }
        let like = meant.map(|meant| self.by_name[meant][0]);
        let typed = mention.text.split(['(', '?', '!']).next()?;
        let spelling = like.map(|like| match is_misplaced {
            true => like.name.clone(),
            false => typed.replacen(lacking, last_name(&like.name), 1),
        });
        let like = like.map(|like| format!(" It defines {}.", cite(like))).unwrap_or_default();
        Some((format!("The code neither defines nor uses `{name}`.{like}"), spelling))
    }

    fn unknown_route(&self, method: Option<&str>, mention: &Mention) -> Option<Lack> {
        let shape = Shape::of(mention.text);
        let on_path =
            self.routes.iter().filter(|(other, _)| other.may_serve(&shape)).map(|it| it.1).collect_vec();
        let answers = |route: &Route| {
            method.is_none_or(|method| {
                route.methods.is_empty() || route.methods.iter().any(|own| own == method)
            })
        };
        // Where no route is known, or the path is a script's, the facts have nothing to say.
        let is_script = self.paths.contains_key(mention.text.trim_matches('/')) && mention.text.contains('.');
        if self.routes.is_empty() || is_script || on_path.iter().any(|route| answers(route)) {
            return None;
        }
        let lacking = format!("The code serves no `{}`.", written(mention));
        if !on_path.is_empty() {
            let others = on_path.iter().take(CITED).join("; ");
            return Some((format!("{lacking} On that path it serves {others}."), None));
        }
        let own = shape.spelling();
        let distance = |(other, route): &(Shape, &'i Route)| {
            let other = other.spelling();
            let is_ending =
                other.contains(char::is_alphabetic) && (own.ends_with(&other) || other.ends_with(&own));
            let distance = strsim::damerau_levenshtein(&own, &other);
            (is_ending || distance <= own.len().div_ceil(5)).then_some(((distance, !answers(route)), *route))
        };
        let like =
            self.routes.iter().filter_map(distance).min_by_key(|(rank, _)| *rank).map(|(_, route)| route);
        let spelling = like.map(|route| route.path.clone()).filter(|path| !path.contains('…'));
        let like = like.map(|route| format!(" It serves {route}.")).unwrap_or_default();
        Some((lacking + &like, spelling))
    }
}

/// Asks why a sentence adds something, given the `evidence` that the repository has its like.
pub fn removal_first(sentence: &Sentence, added: &str, subject: &str, evidence: &str) -> Question {
    let observed = format!("The draft adds `{added}`. {evidence}.");
    let might_mean = "The existing code may do this already, or could after a deletion or a small change.";
    Question::new(Kind::RemovalFirst, subject, sentence.span.clone(), observed, might_mean)
        .advise("Use or generalise what exists, and reword this sentence; or keep it, and say why.", None)
}

fn written(mention: &Mention) -> String {
    mention.method.into_iter().chain([mention.text]).join(" ")
}

fn cite(definition: &Definition) -> String {
    let Definition { kind, name, place, .. } = definition;
    format!("the {kind} `{name}` ({}:{})", place.path, place.line)
}

fn claims_a_symbol(sentence: &Sentence, mention: &Mention) -> bool {
    mention.text.ends_with(')') || sentence.is_called(mention.at, SYMBOL_NOUNS)
}
