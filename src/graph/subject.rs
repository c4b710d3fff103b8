//! The things outside a graph that a node can depend on.

use std::borrow::Cow;
use std::fmt;

/// A question whose answer can change between builds. Paths are relative to the root, unless absolute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject<'a> {
    /// What is at this path? A folder answers with all that it holds.
    File(&'a str),
    /// Is there a file at this path, and if so what is in it? A link is followed, and a folder is not entered.
    Mention(&'a str),
    /// Is this folder there? It was empty, and among a node's inputs.
    Folder(&'a str),
    /// What is at the far end of this output, which is a link?
    Beyond(&'a str),
    /// Which names does this folder hold, besides the graph's outputs?
    Listing(&'a str),
    /// Which files match, in a folder that another node fills? Holds a [`super::Filter`], encoded.
    Matches(&'a str),
    /// Which program does this name start, under this `PATH` or the caller's?
    Program(&'a str, Option<&'a str>),
    /// What is the value of this environment variable?
    Variable(&'a str),
    /// No question: a sentence that tells the user what changed.
    Note(&'a str),
}

impl<'a> Subject<'a> {
    /// A file is its path. No path holds a NUL, so one marks each other kind.
    pub fn encode(self) -> Cow<'a, str> {
        let (kind, text) = match self {
            Self::File(path) => return path.into(),
            Self::Program(name, Some(path)) => return format!("\0p{name}\0{path}").into(),
            Self::Program(name, None) => ("\0p", name),
            Self::Mention(path) => ("\0m", path),
            Self::Folder(path) => ("\0f", path),
            Self::Beyond(path) => ("\0b", path),
            Self::Listing(folder) => ("\0l", folder),
            Self::Matches(filter) => ("\0g", filter),
            Self::Variable(name) => ("\0v", name),
            Self::Note(sentence) => ("\0n", sentence),
        };
        [kind, text].concat().into()
    }

    pub fn decode(encoded: &'a str) -> Self {
        let Some((kind, text)) = encoded.strip_prefix('\0').and_then(|rest| rest.split_at_checked(1)) else {
            return Self::File(encoded);
        };
        match kind {
            "p" => match text.split_once('\0') {
                Some((name, path)) => Self::Program(name, Some(path)),
                None => Self::Program(text, None),
            },
            "m" => Self::Mention(text),
            "f" => Self::Folder(text),
            "b" => Self::Beyond(text),
            "l" => Self::Listing(text),
            "g" => Self::Matches(text),
            "v" => Self::Variable(text),
            _ => Self::Note(text),
        }
    }

    /// The one path that it asks about.
    pub fn path(self) -> Option<&'a str> {
        match self {
            Self::File(path)
            | Self::Mention(path)
            | Self::Folder(path)
            | Self::Beyond(path)
            | Self::Listing(path) => Some(path),
            _ => None,
        }
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Program(name, _) => write!(f, "program {name}"),
            Self::Variable(name) => write!(f, "environment variable {name}"),
            Self::Matches(filter) => f.write_str(filter.split('\0').nth(1).unwrap_or(filter)),
            Self::Note(sentence) => f.write_str(sentence),
            _ => f.write_str(self.path().unwrap_or_default()),
        }
    }
}
