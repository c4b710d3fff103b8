//! Just enough of the shell's grammar to quote a value where it stands, and to see what a command names.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::take;

use super::fault::{Checked, Fault};

/// Words after which another program's name comes.
const PREFIXES: &[&str] =
    &["!", "{", "do", "elif", "else", "exec", "if", "then", "until", "while", "command", "time"];
/// Programs that start the program named next.
const LAUNCHERS: &[&str] = &["env", "nice", "nohup", "xargs", "ccache", "sccache"];
const BUILTINS: &[&str] = &[
    ".", ":", "[", "}", "alias", "break", "case", "cd", "continue", "done", "echo", "esac", "eval", "exit",
    "export", "false", "fi", "for", "getopts", "hash", "kill", "local", "printf", "pwd", "read", "readonly",
    "return", "set", "shift", "test", "times", "trap", "true", "type", "ulimit", "umask", "unset", "wait",
];
/// Commands whose arguments are text.
const TALKERS: &[&str] = &["echo", "printf", "sleep", "exit", "set", "export", "trap", "kill", "read"];
/// Commands that write or remove what their arguments name.
const WRITERS: &[&str] = &["tee", "touch", "rm", "rmdir", "mkdir", "mkfifo"];

/// How the text at some point of a command is quoted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Quoting {
    #[default]
    Bare = b'a',
    Single,
    Double,
    Comment,
    /// A here-document in which `$` still works.
    Document,
    Verbatim,
}

impl Quoting {
    /// The text that makes the shell see exactly `value`.
    pub fn quote(self, value: &str) -> Cow<'_, str> {
        let safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:@%+,".contains(&byte);
        let escape = |special: &[char]| {
            special.iter().fold(value.to_owned(), |text, c| text.replace(*c, &format!("\\{c}"))).into()
        };
        match self {
            _ if !value.is_empty() && value.bytes().all(safe) => value.into(),
            Self::Bare => format!("'{}'", Self::Single.quote(value)).into(),
            Self::Single => value.replace('\'', r"'\''").into(),
            Self::Double => escape(&['\\', '"', '$', '`']),
            Self::Document => escape(&['\\', '$', '`']),
            Self::Comment => value.replace('\n', " ").into(),
            Self::Verbatim => value.into(),
        }
    }
}

/// A command as it is put together, and what has been learnt of it.
#[derive(Default)]
pub struct Script {
    pub text: String,
    /// It needs a shell: it is more than one program and its arguments.
    pub has_syntax: bool,
    pub programs: Vec<String>,
    /// Words that may name files that it reads, and whether the shell expands each as a glob.
    pub reads: Vec<(String, bool)>,
    pub writes: Vec<String>,
    /// Where it may `cd` to.
    pub folders: Vec<String>,
    now: Level,
    /// The levels that `$(`, `(` or a backquote interrupted, with the character that resumes each.
    outer: Vec<(Level, char)>,
    previous: char,
    escaped: bool,
    /// The delimiters of the here-documents that are due.
    documents: VecDeque<(String, Quoting)>,
}

#[derive(Default)]
struct Level {
    quoting: Quoting,
    arithmetic: bool,
    /// The current simple command's program, once it is known.
    program: Option<String>,
    redirect: Option<Redirect>,
    word: Word,
}

#[derive(Default)]
struct Word {
    text: String,
    quoted: bool,
    /// Only the shell knows its value.
    dynamic: bool,
    glob: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Redirect {
    In,
    Out,
    Document,
}

impl Script {
    pub fn push_source(&mut self, source: &str) {
        self.text += source;
        source.chars().for_each(|c| self.feed(c));
    }

    /// Adds a value as one word, or as part of the word that is being written.
    pub fn push_value(&mut self, value: &str) -> Checked<()> {
        if self
            .documents
            .iter()
            .any(|(delimiter, _)| value.lines().any(|line| line.trim_start() == delimiter))
        {
            return Err(Fault::new("this value would end the here-document").help("choose another delimiter"));
        }
        if self.escaped {
            self.push_source("\\");
        }
        // `$NAME` just before must not take the value for more of its name.
        if self.now.word.dynamic && matches!(self.now.quoting, Quoting::Bare | Quoting::Double) {
            self.push_source("\"\"");
        }
        let quoted = self.now.quoting.quote(value);
        if self.outer.iter().any(|level| level.1 == '`') {
            self.text += &quoted.replace('\\', r"\\").replace('`', r"\`");
            self.now.word.text += value;
        } else {
            self.push_source(&quoted);
        }
        Ok(())
    }

    /// Adds a gap, between NULs, for words that are known only when the command is about to run.
    /// `read` is the index, among the node's reads, of the subject that gives them.
    pub fn push_gap(&mut self, read: u32) {
        self.text += &format!("\0{}{read}\0", self.now.quoting as u8 as char);
        self.now.word.dynamic = true;
    }

    pub fn is_between_words(&self) -> bool {
        self.now.word.text.is_empty()
            && !self.now.word.dynamic
            && matches!(self.now.quoting, Quoting::Bare | Quoting::Single | Quoting::Double)
    }

    pub fn finish(mut self) -> Self {
        self.end_word();
        self.has_syntax |= self.now.quoting != Quoting::Bare || self.escaped || self.programs.is_empty();
        self
    }

    fn feed(&mut self, c: char) {
        let previous = std::mem::replace(&mut self.previous, c);
        let word = &mut self.now.word;
        match (self.now.quoting, c) {
            (Quoting::Comment, '\n') => {
                self.now.quoting = Quoting::Bare;
                self.feed(c);
            }
            (Quoting::Comment, _) => {}
            (Quoting::Verbatim, '\n') | (Quoting::Document, '\n') if !self.escaped => self.end_line(),
            (Quoting::Single, '\'') => self.now.quoting = Quoting::Bare,
            (Quoting::Single | Quoting::Verbatim, _) => word.text.push(c),
            _ if take(&mut self.escaped) => {
                self.previous = ' ';
                word.text.extend((c != '\n').then_some(c));
            }
            (_, '\\') => (self.escaped, self.has_syntax) = (true, true),
            (_, '$') => (word.dynamic, self.has_syntax) = (true, true),
            (_, '`') if self.outer.last().is_some_and(|level| level.1 == '`') => self.close(),
            (_, '`') => self.open('`', false),
            (_, '(') if previous == '$' => self.open(')', false),
            (Quoting::Double, '"') => self.now.quoting = Quoting::Bare,
            (Quoting::Double | Quoting::Document, _) => word.text.push(c),
            (Quoting::Bare, _) => self.feed_bare(c, previous),
        }
    }

    fn feed_bare(&mut self, c: char, previous: char) {
        let word = &mut self.now.word;
        let starts_word = word.text.is_empty() && !word.quoted && !word.dynamic;
        match c {
            ' ' | '\t' => return self.end_word(),
            '\'' => return (word.quoted, self.now.quoting) = (true, Quoting::Single),
            '"' => return (word.quoted, self.now.quoting) = (true, Quoting::Double),
            '#' if starts_word => self.now.quoting = Quoting::Comment,
            '~' if starts_word => word.dynamic = true,
            '*' | '?' | '[' => {
                word.glob = true;
                word.text.push(c);
            }
            '(' => self.open(')', previous == '(' || self.now.arithmetic),
            ')' if self.outer.last().is_some_and(|level| level.1 == ')') => self.close(),
            '<' if previous == '<' && !self.now.arithmetic => self.now.redirect = Some(Redirect::Document),
            '<' | '>' => {
                self.end_word();
                self.now.redirect = Some(if c == '<' { Redirect::In } else { Redirect::Out });
            }
            '&' | '|' if previous == '>' => {}
            '-' if previous == '<' && self.now.redirect == Some(Redirect::Document) => {}
            ';' | '&' | '|' | ')' | '\n' => {
                self.end_word();
                self.now.program = None;
                if let Some((_, quoting)) = self.documents.front().filter(|_| c == '\n') {
                    self.now.quoting = *quoting;
                }
            }
            _ => return word.text.push(c),
        }
        self.has_syntax = true;
    }

    fn open(&mut self, closer: char, arithmetic: bool) {
        self.has_syntax = true;
        self.now.word.dynamic = true;
        self.outer.push((std::mem::replace(&mut self.now, Level { arithmetic, ..Level::default() }), closer));
    }

    fn close(&mut self) {
        self.end_word();
        self.now = self.outer.pop().expect("a level is open").0;
    }

    /// Ends a line of a here-document, and the document if the line is its delimiter.
    fn end_line(&mut self) {
        let line = take(&mut self.now.word).text;
        self.documents.pop_front_if(|(delimiter, _)| line.trim_start_matches('\t') == delimiter);
        self.now.quoting = self.documents.front().map_or(Quoting::Bare, |document| document.1);
    }

    fn end_word(&mut self) {
        let Word { text, quoted, dynamic, glob } = take(&mut self.now.word);
        if (text.is_empty() && !quoted && !dynamic) || self.now.arithmetic {
            return;
        }
        match (self.now.redirect.take(), self.now.program.as_deref()) {
            (Some(Redirect::Document), _) => {
                self.documents.push_back((text, if quoted { Quoting::Verbatim } else { Quoting::Document }));
            }
            (None, None) => self.name_program(text, dynamic),
            _ if dynamic => {}
            (Some(Redirect::Out), _) => self.writes.push(text),
            (None, Some("cd")) => self.folders.push(text),
            (None, Some(program)) if WRITERS.contains(&program) => self.writes.push(text),
            (None, Some(program)) if TALKERS.contains(&program) => {}
            _ => self.reads.push((text, glob)),
        }
    }

    fn name_program(&mut self, word: String, dynamic: bool) {
        let name = word.as_str();
        let assignment = name.split_once('=').is_some_and(|(variable, _)| !variable.contains('/'));
        if assignment || PREFIXES.contains(&name) || name.starts_with('-') {
            self.has_syntax = true;
            return;
        }
        if dynamic || BUILTINS.contains(&name) {
            self.has_syntax = true;
        } else {
            self.programs.push(word.clone());
        }
        if !LAUNCHERS.contains(&name) {
            self.now.program = Some(word);
        }
    }
}

/// Fills the gaps of a command with the words that `words` gives for each one's read.
pub fn fill_gaps<E>(
    command: &str,
    mut words: impl FnMut(u32) -> Result<Vec<String>, E>,
) -> Result<String, E> {
    let mut parts = command.split('\0');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    while let (Some(gap), Some(text)) = (parts.next(), parts.next()) {
        let quoting = Quoting::from_repr(gap.as_bytes()[0]).expect("a gap starts with its quoting");
        let words = words(gap[1..].parse().expect("a gap names its read"))?;
        filled += &itertools::join(words.iter().map(|word| quoting.quote(word)), " ");
        filled += text;
    }
    Ok(filled)
}
