//! A YAML document as a tree in which every scalar keeps its spelling.

use std::fmt;

use bumpalo::Bump;
use itertools::Itertools;
use serde::Serialize;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};
use smallvec::SmallVec;

use super::fault::{Checked, Fault};
use crate::input;

pub type Entry<'a> = (&'a str, Yaml<'a>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum Yaml<'a> {
    #[default]
    Null,
    Text(&'a str),
    List(&'a [Yaml<'a>]),
    Map(&'a [Entry<'a>]),
}

/// How much more than its own length a document may grow to through aliases.
const ALIAS_ALLOWANCE: usize = 4 << 20;

const TOO_MANY_ALIASES: &str = "aliases make this document too large";

impl<'a> Yaml<'a> {
    /// Parses one document, resolving aliases and merge keys.
    pub fn parse(text: &'a str, arena: &'a Bump) -> Checked<Self> {
        input::refuse_depth(text).map_err(|error| syntax_fault(text, &error))?;
        super::pieces::parse(text, arena).map_or_else(|| Self::parse_whole(text, arena), Ok)
    }

    pub fn parse_whole(text: &'a str, arena: &'a Bump) -> Checked<Self> {
        let read = |shape| {
            let mut reader = Reader { arena, budget: text.len() + ALIAS_ALLOWANCE, respell: false };
            let tree = Node { reader: &mut reader, shape, top: true }
                .deserialize(serde_yaml::Deserializer::from_str(text));
            tree.map(|tree| (tree, reader.respell)).map_err(|error| syntax_fault(text, &error))
        };
        // The parser gives `1.10` as a number unless it is asked for a string, and asking needs the shape.
        let (tree, respell) = read(None)?;
        if respell { read(Some(tree))?.0 } else { tree }.merged(arena).map(|merged| merged.0)
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn get(self, key: &str) -> Self {
        let Self::Map(entries) = self else { return Self::Null };
        entries.iter().find(|entry| entry.0 == key).map_or(Self::Null, |entry| entry.1)
    }

    /// The scalar that stands for this value in a message.
    pub fn place(self) -> &'a str {
        match self {
            Self::Text(text) | Self::Map(&[(text, _), ..]) => text,
            Self::List([first, ..]) => first.place(),
            _ => "",
        }
    }

    pub fn is_not(self, expected: impl fmt::Display) -> Fault {
        let found = match self {
            Self::Null => "nothing".to_owned(),
            Self::Text(text) => format!("`{text}`"),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) => "a map".to_owned(),
        };
        Fault::new(format!("expected {expected}, found {found}")).at(self.place())
    }

    pub fn text(self) -> Checked<Option<&'a str>> {
        match self {
            Self::Null => Ok(None),
            Self::Text(text) => Ok(Some(text)),
            _ => Err(self.is_not("a single value")),
        }
    }

    /// A list of scalars. One scalar is a list of one, and a list in a list (an alias, say) is spliced.
    pub fn texts(self) -> Checked<SmallVec<[&'a str; 4]>> {
        match self {
            Self::List(items) => items.iter().map(|item| item.texts()).flatten_ok().collect(),
            Self::Map(_) => Err(self.is_not("a list")),
            _ => Ok(self.text()?.into_iter().collect()),
        }
    }

    pub fn entries(self) -> Checked<&'a [Entry<'a>]> {
        match self {
            Self::Null => Ok(&[]),
            Self::Map(entries) => Ok(entries),
            _ => Err(self.is_not("a map")),
        }
    }

    pub fn flag(self) -> Checked<Option<bool>> {
        match self.text()? {
            None => Ok(None),
            Some("true" | "True" | "TRUE") => Ok(Some(true)),
            Some("false" | "False" | "FALSE") => Ok(Some(false)),
            Some(_) => Err(self.is_not("`true` or `false`")),
        }
    }

    /// The tree with merge keys applied and repeated keys refused, and whether that changed it.
    fn merged(self, arena: &'a Bump) -> Checked<(Self, bool)> {
        match self {
            Self::List(items) => {
                let merged: SmallVec<[_; 8]> = items.iter().map(|item| item.merged(arena)).try_collect()?;
                if merged.iter().any(|item| item.1) {
                    return Ok((
                        Self::List(arena.alloc_slice_fill_iter(merged.iter().map(|item| item.0))),
                        true,
                    ));
                }
            }
            Self::Map(entries) => {
                refuse_repeats(entries)?;
                let (mut own, mut inherited) = (SmallVec::<[Entry; 8]>::new(), Vec::new());
                let mut changed = false;
                for &(key, value) in entries {
                    let (value, differs) = value.merged(arena)?;
                    changed |= differs || key == "<<";
                    match value {
                        Self::List(maps) if key == "<<" => inherited.extend_from_slice(maps),
                        _ if key == "<<" => inherited.push(value),
                        _ => own.push((key, value)),
                    }
                }
                if changed {
                    inherited
                        .iter()
                        .try_for_each(|map| map.entries().map(|entries| own.extend_from_slice(entries)))?;
                    let entries = own.into_iter().unique_by(|entry| entry.0).collect_vec();
                    return Ok((Self::Map(arena.alloc_slice_copy(&entries)), true));
                }
            }
            _ => {}
        }
        Ok((self, false))
    }
}

pub fn refuse_repeats(entries: &[Entry]) -> Checked<()> {
    let mut keys: SmallVec<[&str; 16]> = entries.iter().map(|entry| entry.0).collect();
    keys.sort();
    match keys.windows(2).find(|pair| pair[0] == pair[1] && pair[0] != "<<") {
        Some(&[_, key]) => {
            Err(Fault::new(format!("the key `{key}` is repeated")).at(key).help("keep one of them"))
        }
        _ => Ok(()),
    }
}

fn syntax_fault(text: &str, error: &serde_yaml::Error) -> Fault {
    let fault = Fault::new(error);
    // The parser's own guard against aliases, which names no place.
    if fault.to_string().starts_with("repetition limit") {
        return Fault::new(format!("{TOO_MANY_ALIASES}: {error}"))
            .at(&text[..text.ceil_char_boundary(1)])
            .help("nest fewer of them");
    }
    let Some(location) = error.location() else { return fault };
    let start = text.floor_char_boundary(location.index().min(text.len().saturating_sub(1)));
    let fault = fault.at(&text[start..text.ceil_char_boundary(start + 1)]);
    match text.lines().nth(location.line() - 1).unwrap_or_default() {
        _ if fault.to_string().starts_with("recursion limit") => fault.help("nest values at most 128 deep"),
        line if line.starts_with('\t') => fault.help("indent with spaces, not tabs"),
        line if line.contains(['*', '!']) || line.contains("${{") || line.matches(": ").count() > 1 => fault
            .help("quote a value that starts with `*` or `!`, holds `: `, or has `${{ }}` inside brackets"),
        _ => fault,
    }
}

struct Reader<'a> {
    arena: &'a Bump,
    budget: usize,
    /// Some scalar came as a number or a boolean.
    respell: bool,
}

struct Node<'r, 'a> {
    reader: &'r mut Reader<'a>,
    /// What an earlier reading found here.
    shape: Option<Yaml<'a>>,
    top: bool,
}

impl<'a> Node<'_, 'a> {
    const SCALAR: Option<Yaml<'static>> = Some(Yaml::Text(""));

    fn child(&mut self, shape: Option<Yaml<'a>>) -> Node<'_, 'a> {
        Node { reader: self.reader, shape, top: false }
    }

    fn spend<E: de::Error>(&mut self, cost: usize) -> Result<(), E> {
        let left = self.reader.budget.checked_sub(cost);
        self.reader.budget = left.ok_or_else(|| E::custom(TOO_MANY_ALIASES))?;
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Node<'_, 'a> {
    type Value = Yaml<'a>;

    fn deserialize<D: Deserializer<'a>>(mut self, deserializer: D) -> Result<Yaml<'a>, D::Error> {
        self.spend(1)?;
        match self.shape {
            Some(Yaml::Text(_)) => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

macro_rules! respell {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, _: $type) -> Result<Yaml<'a>, E> {
            self.reader.respell = true;
            Ok(Yaml::Text(""))
        }
    )*};
}

impl<'a> Visitor<'a> for Node<'_, 'a> {
    type Value = Yaml<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a single value (quote one that starts with `{`)")
    }

    respell!(visit_bool: bool, visit_i64: i64, visit_i128: i128, visit_u64: u64, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Yaml<'a>, E> {
        Ok(Yaml::Null)
    }

    fn visit_none<E>(self) -> Result<Yaml<'a>, E> {
        Ok(Yaml::Null)
    }

    fn visit_borrowed_str<E: de::Error>(mut self, text: &'a str) -> Result<Yaml<'a>, E> {
        if text.contains('\0') {
            return Err(E::custom("a value cannot hold a NUL"));
        }
        self.spend(text.len() / 16).map(|()| Yaml::Text(text))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Yaml<'a>, E> {
        let text = self.reader.arena.alloc_str(text);
        self.visit_borrowed_str(text)
    }

    fn visit_enum<A: EnumAccess<'a>>(self, _: A) -> Result<Yaml<'a>, A::Error> {
        Err(de::Error::custom("YAML reads a leading `!` as a tag"))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Yaml<'a>, A::Error> {
        let shapes = if let Some(Yaml::List(shapes)) = self.shape { shapes } else { &[] };
        let mut items = SmallVec::<[Yaml; 8]>::new();
        while let Some(item) = list.next_element_seed(self.child(shapes.get(items.len()).copied()))? {
            items.push(item);
        }
        Ok(Yaml::List(self.reader.arena.alloc_slice_copy(&items)))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Yaml<'a>, A::Error> {
        let shapes = if let Some(Yaml::Map(shapes)) = self.shape { shapes } else { &[] };
        let mut entries = SmallVec::<[Entry; 8]>::new();
        while let Some(key) = map.next_key_seed(self.child(Self::SCALAR))?.map(Yaml::place) {
            // Every graph has a version, which alone should not cost it a second reading.
            let known = if self.top && key == "version" { Self::SCALAR } else { None };
            let shape = shapes.get(entries.len()).map(|entry| entry.1).or(known);
            entries.push((key, map.next_value_seed(self.child(shape))?));
        }
        Ok(Yaml::Map(self.reader.arena.alloc_slice_copy(&entries)))
    }
}
