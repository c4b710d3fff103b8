//! Paths and globs as a graph spells them: relative to the root, with `/` between their parts.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};

use super::fault::{Checked, Fault};

/// The one spelling of a path: no `.`, no doubled or trailing `/`, and `..` only at the start.
pub fn normalise(path: &str) -> Cow<'_, str> {
    if !path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return path.into();
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match (path.starts_with('/'), parts.join("/")) {
        (true, joined) => format!("/{joined}").into(),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) => joined.into(),
    }
}

pub fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        None => ".",
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
    }
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_owned(),
        "/" => ["/", name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

/// A path, then each folder that it names above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

/// What follows `folder/` in `path`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder == "." {
        Some(path)
    } else {
        path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
    }
}

pub fn leaves_root(path: &str) -> bool {
    path.starts_with('/') || path == ".." || path.starts_with("../")
}

pub fn is_glob(text: &str) -> bool {
    text.bytes().any(|byte| b"*?[{".contains(&byte))
}

pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| r"*?[]{},\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub struct Glob {
    matcher: GlobMatcher,
    /// What every match starts with.
    pub prefix: String,
    /// The folder that holds every match.
    pub folder: String,
    /// How many levels below it a match can be.
    pub depth: usize,
}

impl Glob {
    pub fn new(glob: &str) -> Checked<Self> {
        let glob = normalise(glob);
        let built = GlobBuilder::new(&glob)
            .literal_separator(true)
            .backslash_escape(true)
            .empty_alternates(true)
            .build();
        let matcher = built.map_err(Fault::new)?.compile_matcher();
        let mut literal = String::new();
        let mut chars = glob.chars();
        while let Some(c) = chars.next().filter(|c| !"*?[{".contains(*c)) {
            literal.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        let depth = if glob.contains("**") { usize::MAX } else { 1 + chars.filter(|&c| c == '/').count() };
        Ok(Self { matcher, folder: parent(&literal).to_owned(), prefix: literal, depth })
    }

    pub fn text(&self) -> &str {
        self.matcher.glob().glob()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }
}

/// What `!path` and `!glob` leave out: their matches, and all below those.
#[derive(Default)]
pub struct Exclusions {
    pub paths: BTreeSet<String>,
    pub globs: Vec<Rc<Glob>>,
}

impl Exclusions {
    pub fn cover(&self, path: &str) -> bool {
        ancestors(path)
            .any(|path| self.paths.contains(path) || self.globs.iter().any(|glob| glob.matches(path)))
    }
}

/// The files of one folder that match a glob and none of the exclusions.
pub struct Filter {
    pub folder: String,
    glob: Glob,
    exclusions: Exclusions,
}

impl Filter {
    /// Only the part of the `output` folder that can hold a match is looked at.
    pub fn encode(output: &str, glob: &Glob, exclusions: &Exclusions) -> String {
        let folder = if below(&glob.folder, output).is_some() { &glob.folder } else { output };
        let globs = exclusions.globs.iter().map(|glob| glob.text().to_owned());
        let excluded = globs.chain(exclusions.paths.iter().map(|path| escape(path)));
        itertools::join([folder.to_owned(), glob.text().to_owned()].into_iter().chain(excluded), "\0")
    }

    pub fn decode(encoded: &str) -> Self {
        let mut parts = encoded.split('\0');
        let compile = |glob| Glob::new(glob).expect("it was checked at load");
        let (folder, glob) = (parts.next().unwrap_or_default(), compile(parts.next().unwrap_or_default()));
        let exclusions =
            Exclusions { globs: parts.map(compile).map(Rc::new).collect(), ..Exclusions::default() };
        Self { folder: folder.to_owned(), glob, exclusions }
    }

    pub fn keeps(&self, path: &str) -> bool {
        self.glob.matches(path) && !self.exclusions.cover(path)
    }
}
