//! `${{ … }}`: what an expression means, and how it is put into text, paths and YAML values.

use std::cell::RefCell;

use bumpalo::Bump;
use camino::Utf8Path;
use indexmap::IndexMap;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::fault::{Checked, Fault, Within};
use super::paths;
use super::yaml::Yaml;

const LARGEST_VALUE: usize = 64 << 20;
const LARGEST_ARENA: usize = 2 << 30;

pub type Vars<'a> = IndexMap<&'a str, Yaml<'a>>;
pub type Words<'a> = SmallVec<[&'a str; 4]>;

type OutputsOf<'s, 'a> = dyn Fn(&str) -> Checked<Words<'a>> + 's;

/// The pieces of a path, each with whether it is a substituted value.
type Parts<'a> = SmallVec<[(&'a str, bool); 8]>;

pub enum Piece<'a> {
    Text(&'a str),
    Words(Words<'a>),
}

/// A path after substitution.
pub enum Pattern<'a> {
    Plain(&'a str),
    /// Substituted values are escaped in `glob`, and as they are in `written`.
    Glob {
        glob: &'a str,
        written: &'a str,
    },
}

/// What expressions can see.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub arena: &'a Bump,
    pub vars: &'s Vars<'a>,
    pub item: Yaml<'a>,
    pub inputs: Option<&'s [&'a str]>,
    pub outputs: Option<&'s [&'a str]>,
    pub needs: Option<&'s OutputsOf<'s, 'a>>,
    /// Collects the names of the variables that are used.
    pub used: Option<&'s RefCell<Words<'a>>>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(arena: &'a Bump, vars: &'s Vars<'a>) -> Self {
        Self { arena, vars, item: Yaml::Null, inputs: None, outputs: None, needs: None, used: None }
    }

    /// Feeds a template's text and the values of its expressions to `take`, in order.
    pub fn walk(self, template: &'a str, mut take: impl FnMut(Piece<'a>) -> Checked<()>) -> Checked<()> {
        let mut rest = template;
        while let Some((text, expression, after)) = split(rest)? {
            take(Piece::Text(text))?;
            let literal = expression.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
            let piece = literal
                .map_or_else(|| self.words(expression).map(Piece::Words), |text| Ok(Piece::Text(text)));
            piece.and_then(&mut take).within(expression)?;
            rest = after;
        }
        take(Piece::Text(rest))
    }

    /// A list's words are joined by spaces.
    pub fn text(self, template: &'a str) -> Checked<&'a str> {
        if !template.contains("${{") {
            return Ok(template);
        }
        let mut parts = SmallVec::<[&str; 8]>::new();
        let mut size = 0;
        self.walk(template, |piece| {
            let known = parts.len();
            match piece {
                Piece::Text(part) => parts.push(part),
                Piece::Words(words) => parts.extend(Itertools::intersperse(words.into_iter(), " ")),
            }
            size += parts[known..].iter().map(|part| part.len()).sum::<usize>();
            self.check_size(size)
        })?;
        Ok(self.arena.alloc_str(&parts.concat()))
    }

    /// A path for each word of each list in the template. Only the template's own text can make a glob.
    pub fn patterns(self, template: &'a str) -> Checked<SmallVec<[Pattern<'a>; 1]>> {
        if !template.contains("${{") && !paths::is_glob(template) {
            return Ok(smallvec![Pattern::Plain(template)]);
        }
        let mut is_glob = false;
        let mut paths: SmallVec<[Parts; 1]> = smallvec![SmallVec::new()];
        self.walk(template, |piece| {
            match piece {
                Piece::Text(text) => {
                    is_glob |= paths::is_glob(text);
                    paths.iter_mut().for_each(|path| path.push((text, false)));
                }
                Piece::Words(words) if words.len() == 1 => {
                    paths.iter_mut().for_each(|path| path.push((words[0], true)))
                }
                Piece::Words(words) => {
                    self.check_size(paths.len() * words.len() * 16)?;
                    let pairs = paths.iter().cartesian_product(&words);
                    paths = pairs
                        .map(|(path, word)| path.iter().copied().chain([(*word, true)]).collect())
                        .collect();
                }
            }
            Ok(())
        })?;
        let pattern = |parts: &[(&str, bool)]| {
            let written = &*self.arena.alloc_str(&parts.iter().map(|part| part.0).collect::<String>());
            let escape =
                |&(text, value): &(&str, bool)| if value { paths::escape(text) } else { text.to_owned() };
            match is_glob {
                true => {
                    Pattern::Glob { glob: self.arena.alloc_str(&parts.iter().map(escape).join("")), written }
                }
                false => Pattern::Plain(written),
            }
        };
        Ok(paths.iter().map(|parts| pattern(parts)).collect())
    }

    /// Substitutes throughout a value. A scalar that is one expression becomes that expression's value.
    pub fn yaml(self, value: Yaml<'a>) -> Checked<Yaml<'a>> {
        Ok(match value {
            Yaml::Null => value,
            Yaml::Text(text) => match split(text)? {
                Some(("", expression, ""))
                    if expression.starts_with("vars.") || expression.starts_with("item.") =>
                {
                    self.value(expression).within(expression)?
                }
                _ => Yaml::Text(self.text(text)?),
            },
            Yaml::List(items) => {
                let mut list = Vec::new();
                for &item in items {
                    match self.yaml(item)? {
                        Yaml::List(spliced) if matches!(item, Yaml::Text(_)) => {
                            list.extend_from_slice(spliced)
                        }
                        item => list.push(item),
                    }
                    self.check_size(list.len() * 16)?;
                }
                Yaml::List(self.arena.alloc_slice_copy(&list))
            }
            Yaml::Map(entries) => {
                let entries = entries.iter().map(|&(key, value)| Ok((key, self.yaml(value).within(key)?)));
                Yaml::Map(self.arena.alloc_slice_try_fill_iter(entries)?)
            }
        })
    }

    /// Variables that name each other can double at every step, and each node may make its own copy of one.
    fn check_size(self, bytes: usize) -> Checked<()> {
        if bytes > LARGEST_VALUE {
            Err(Fault::new("this expands to more than 64 MiB"))
        } else if self.arena.allocated_bytes() > LARGEST_ARENA {
            Err(Fault::new("the graph's values take more than 2 GiB").help("keep large values in files"))
        } else {
            Ok(())
        }
    }

    fn words(self, expression: &'a str) -> Checked<Words<'a>> {
        let unavailable = || Fault::new(format!("`{expression}` cannot be used here"));
        match expression.split_once('.') {
            None if expression == "inputs" => self.inputs.map(Words::from_slice).ok_or_else(unavailable),
            None if expression == "outputs" => self.outputs.map(Words::from_slice).ok_or_else(unavailable),
            Some(("needs", target)) => self.needs.ok_or_else(unavailable)?(target),
            _ => match self.value(expression)? {
                Yaml::Null => Ok(smallvec![""]),
                Yaml::Map(_) => {
                    Err(Fault::new(format!("`{expression}` is a map")).help("name one of its fields"))
                }
                value => value.texts(),
            },
        }
    }

    fn value(self, expression: &'a str) -> Checked<Yaml<'a>> {
        let mut names = expression.split('.');
        let start = match names.next().unwrap_or_default() {
            "vars" => {
                let name = names.next().unwrap_or_default();
                self.used.inspect(|used| used.borrow_mut().push(name));
                *self
                    .vars
                    .get(name)
                    .ok_or_else(|| Fault::unknown("variable", name, self.vars.keys().copied()))?
            }
            "item" if self.item.is_null() => {
                return Err(Fault::new("there is no `item` here").help("give the target an `each`"));
            }
            "item" if expression == "item" && matches!(self.item, Yaml::Map(_)) => self.item.get("id"),
            "item" => self.item,
            "inputs" | "outputs" | "needs" => {
                let fault = Fault::new(format!("`{expression}` is not an expression"));
                return Err(fault.help("write `inputs`, `outputs` or `needs.TARGET`"));
            }
            other => {
                return Err(Fault::unknown("name", other, ["vars", "item", "inputs", "outputs", "needs"]));
            }
        };
        names.try_fold(start, field)
    }
}

fn field<'a>(value: Yaml<'a>, name: &'a str) -> Checked<Yaml<'a>> {
    if let Yaml::Map(entries) = value {
        let found = entries.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        return found.ok_or_else(|| Fault::unknown("field", name, entries.iter().map(|entry| entry.0)));
    }
    let path = Utf8Path::new(value.text()?.unwrap_or_default());
    let part = match name {
        "dir" => Some(paths::parent(path.as_str())),
        "name" => path.file_name(),
        "stem" => path.file_stem(),
        "ext" => path.extension(),
        _ => return Err(Fault::unknown("field", name, ["dir", "name", "stem", "ext"])),
    };
    Ok(Yaml::Text(part.unwrap_or_default()))
}

/// The text before the first expression, the expression, and the text after it.
fn split(template: &str) -> Checked<Option<(&str, &str, &str)>> {
    let Some((before, rest)) = template.split_once("${{") else { return Ok(None) };
    let unclosed =
        || Fault::new("`${{` is never closed").at(&template[before.len()..]).help("end it with `}}`");
    let (expression, after) = rest.split_once("}}").ok_or_else(unclosed)?;
    Ok(Some((before, expression.trim(), after)))
}
