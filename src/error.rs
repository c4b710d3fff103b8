//! The one error type: a cause, a remedy, perhaps a place in a file, and the exit code that it earns.

use std::fmt::{self, Display};
use std::ops::Range;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ended. Where several apply the greatest wins, so combine them with `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done,
    /// Some work is left for the next run.
    Unfinished,
    /// A target failed, or there are findings.
    Failed,
    BadInput,
    Interrupted,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::Unfinished => 3,
            Self::Interrupted => 130,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    exit: Exit,
    message: String,
    help: Option<String>,
    place: Option<(NamedSource<String>, LabeledSpan)>,
}

impl Error {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self(Box::new(Details { exit, message: inert(message), help: None, place: None }))
    }

    /// Something that the user gave is wrong. Exit 2.
    pub fn input(message: impl Display) -> Self {
        Self::new(Exit::BadInput, message)
    }

    /// The work itself went wrong. Exit 1.
    pub fn failed(message: impl Display) -> Self {
        Self::new(Exit::Failed, message)
    }

    /// The work stopped short, and the next run can go on. Exit 3.
    pub fn unfinished(message: impl Display) -> Self {
        Self::new(Exit::Unfinished, message)
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::Interrupted, "interrupted")
    }

    /// Adds the remedy.
    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(inert(help));
        self
    }

    /// Makes the likely spelling the remedy, if there is one.
    pub fn suggest(self, meant: Option<&str>) -> Self {
        match meant {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Points at a range of bytes in `text`, the content of `file`.
    pub fn at(mut self, file: &str, text: &str, span: Range<usize>) -> Self {
        /// A longer line is not worth printing.
        const WIDEST_LINE: usize = 1000;
        let line = text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        if text.lines().skip(line.saturating_sub(1)).take(3).any(|line| line.len() > WIDEST_LINE) {
            return self.context(format!("{file}:{}", line + 1));
        }
        self.0.place = Some((NamedSource::new(file, text.to_owned()), LabeledSpan::underline(span)));
        self
    }

    /// Says what was being done, before the cause.
    pub fn context(mut self, doing: impl Display) -> Self {
        self.0.message = format!("{}: {}", inert(doing), self.0.message);
        self
    }

    pub fn exit(&self) -> Exit {
        self.0.exit
    }

    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The cause and the remedy, where there is room for one sentence.
    pub fn with_remedy(&self) -> String {
        self.remedy().map_or_else(|| self.to_string(), |remedy| format!("{self}; {remedy}"))
    }
}

/// Messages quote agents, servers and repositories, none of which may steer the terminal.
fn inert(text: impl Display) -> String {
    anstream::adapter::strip_str(&text.to_string()).to_string()
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn Display + '_>> {
        self.remedy().map(|help| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.0.place.as_ref().map(|(source, _)| source as _)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.0.place.as_ref().map(|(_, span)| Box::new(std::iter::once(span.clone())) as _)
    }
}

/// Turns a library's error into ours, saying what could not be done.
pub trait Context<T> {
    /// As [`Error::failed`].
    fn or_failed<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
    /// As [`Error::input`].
    fn or_input<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn or_failed<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| Error::failed(cause).context(doing()))
    }

    fn or_input<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| Error::input(cause).context(doing()))
    }
}

/// The candidate that `word` is most likely a slip for.
pub fn likely<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = candidates.into_iter().map(|other| (strsim::damerau_levenshtein(word, other), other));
    distances.filter(|(distance, other)| *distance <= other.len().div_ceil(3)).min().map(|(_, other)| other)
}
