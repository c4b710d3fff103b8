//! Paths and globs as a graph spells them: relative to the root, with `/` between their parts.

use std::borrow::Cow;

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

#[derive(Clone)]
pub struct Glob {
    matcher: GlobMatcher,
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
        Ok(Self { matcher, folder: parent(&literal).to_owned(), depth })
    }

    pub fn text(&self) -> &str {
        self.matcher.glob().glob()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }

    /// Whether it matches the path or a folder above it, which is how `!glob` leaves out.
    pub fn covers(&self, path: &str) -> bool {
        ancestors(path).any(|path| self.matches(path))
    }
}

/// The files of one folder that match a glob and none of the exclusions.
pub struct Filter {
    pub folder: String,
    globs: Vec<Glob>,
}

impl Filter {
    pub fn encode(folder: &str, glob: &Glob, exclusions: &[impl AsRef<Glob>]) -> String {
        let exclusions = exclusions.iter().map(|exclusion| exclusion.as_ref().text());
        itertools::join([folder, glob.text()].into_iter().chain(exclusions), "\0")
    }

    pub fn decode(encoded: &str) -> Self {
        let mut parts = encoded.split('\0');
        let folder = parts.next().unwrap_or_default().to_owned();
        Self { folder, globs: parts.map(|glob| Glob::new(glob).expect("it was checked at load")).collect() }
    }

    pub fn keeps(&self, path: &str) -> bool {
        self.globs[0].matches(path) && !self.globs[1..].iter().any(|exclusion| exclusion.covers(path))
    }
}
