//! A mistake in a YAML file, and how it finds its line.
//!
//! Scalars borrow from their file's text, so a scalar's address is its position, through aliases and merges too.

use std::fmt::{self, Display};

use itertools::Itertools;

use crate::error::{Error, likely};

pub type Checked<T> = Result<T, Fault>;

#[derive(Debug)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    help: Option<String>,
    /// The address and text of what is at fault, then of what encloses it.
    places: Vec<(usize, String)>,
}

/// A file that was read, by the name that the user knows it by.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Fault {
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), help: None, places: Vec::new() }))
    }

    /// For a `word` that is none of the `known` ones.
    pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 20;
        let known = known.into_iter().collect_vec();
        let fault = Self::new(format!("unknown {what} `{word}`")).at(word);
        match likely(word, known.iter().copied()) {
            Some(meant) => fault.help(format!("did you mean `{meant}`?")),
            None if known.is_empty() => fault.help("there are none here"),
            None => {
                let more = if known.len() > LISTED { ", …" } else { "" };
                fault.help(format!("expected one of: {}{more}", known.iter().take(LISTED).join(", ")))
            }
        }
    }

    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Points at a scalar or part of one. Further calls add what encloses it.
    pub fn at(mut self, scalar: &str) -> Self {
        self.0.places.push((scalar.as_ptr().addr(), scalar.to_owned()));
        self
    }

    pub fn locate(self, files: &[Text]) -> Error {
        let Details { message, help, places } = *self.0;
        let found = places.iter().enumerate().find_map(|(depth, (address, scalar))| {
            let within = |file: &Text| {
                address.checked_sub(file.text.as_ptr().addr()).filter(|&at| at < file.text.len())
            };
            let (file, start) = files.iter().find_map(|file| Some((file, within(file)?)))?;
            // A block or escaped scalar is a copy: look for its text after the key that holds it.
            let copy = places[..depth].iter().find_map(|(_, inner)| {
                let at = start + file.text[start..].find(inner).filter(|_| !inner.is_empty())?;
                Some(at..at + inner.len())
            });
            Some((file, copy.unwrap_or(start..start + scalar.len())))
        });
        let error = match found {
            None => Error::input(message),
            Some((file, span)) => Error::input(message).at(file.name, file.text, span),
        };
        help.into_iter().fold(error, Error::help)
    }
}

/// Adds an enclosing place to a failure.
pub trait Within {
    fn within(self, scalar: &str) -> Self;
}

impl<T> Within for Checked<T> {
    fn within(self, scalar: &str) -> Self {
        self.map_err(|fault| fault.at(scalar))
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("key", field, expected.iter().copied())
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("value", variant, expected.iter().copied())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("the key `{field}` is missing"))
    }
}
