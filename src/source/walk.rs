//! Lists a folder, less the untracked files that git ignores.
//!
//! Ignore rules are consulted only for what is untracked, so a clean checkout reads none of them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, io};

use camino::Utf8Path;
use ignore::{IncrementalIgnore, WalkBuilder};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Entry, Kind, path_text};

/// Version control's folders, and our own.
const NEVER_SOURCE: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".ousast"];

const RULES: &str = ".gitignore";

/// Compiled, a file of patterns can take five hundred times its size.
const LARGEST_RULES: u64 = 256 << 10;

/// `tracked` is what the index holds, if the folder is in a repository. `closed` is not entered.
pub fn list(root: &Utf8Path, tracked: Option<&[Entry]>, closed: Option<&Path>) -> io::Result<Vec<Entry>> {
    let mut known = FxHashMap::default();
    for entry in tracked.unwrap_or_default() {
        known.insert(entry.path.as_str(), entry.kind == Kind::Link);
        for (end, _) in entry.path.rmatch_indices('/') {
            if known.insert(&entry.path[..end], false).is_some() {
                break;
            }
        }
    }
    let walk = Walk { root, known, closed, in_repository: tracked.is_some(), rules: Mutex::new(None) };
    let rules = match walk.in_repository {
        true if has_usable_rules(root) => Rules::Obeyed,
        true => Rules::Unusable,
        false => Rules::OutsideGit,
    };
    walk.folder(root.as_std_path(), "", rules)
}

/// Whether the `.gitignore` files of a folder and of those above it in its repository are all fit to be read.
pub fn has_usable_rules(folder: &Utf8Path) -> bool {
    let mut within = folder.ancestors().take_while_inclusive(|folder| !folder.join(".git").exists());
    within.all(|folder| is_usable(folder.join(RULES).as_std_path()))
}

/// The matcher would follow a link, as git does not, and read without end.
fn is_usable(rules: &Path) -> bool {
    rules.symlink_metadata().ok().is_none_or(|file| file.is_file() && file.len() <= LARGEST_RULES)
}

/// What becomes of ignore rules in a folder.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    OutsideGit,
    Obeyed,
    /// There is a file of them, here or above, that must not be read.
    Unusable,
}

/// Git's ignore rules and no others.
pub fn ignore_rules(root: &Utf8Path, in_repository: bool) -> IncrementalIgnore {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).ignore(false).parents(in_repository).current_dir(root).build_matchers().remove(0)
}

struct Walk<'a> {
    root: &'a Utf8Path,
    /// The tracked files and their folders, and whether each is a submodule.
    known: FxHashMap<&'a str, bool>,
    closed: Option<&'a Path>,
    in_repository: bool,
    rules: Mutex<Option<IncrementalIgnore>>,
}

impl Walk<'_> {
    fn folder(&self, folder: &Path, prefix: &str, rules: Rules) -> io::Result<Vec<Entry>> {
        let listing = fs::read_dir(folder)?
            .map(|found| found.and_then(|found| Ok((found.file_name(), found.file_type()?))));
        let listing: Vec<_> = listing.collect::<io::Result<_>>()?;
        let has = |wanted| listing.iter().any(|(name, _)| name == wanted);
        let rules = match rules {
            _ if has(RULES) && !is_usable(&folder.join(RULES)) => Rules::Unusable,
            Rules::OutsideGit if has(".git") => Rules::Obeyed,
            rules => rules,
        };

        let (mut entries, mut folders) = (Vec::new(), Vec::new());
        for (name, file_type) in
            listing.iter().filter(|(name, _)| !NEVER_SOURCE.iter().any(|never| name == never))
        {
            let path = [prefix, &path_text(name.as_bytes())].concat();
            match self.known.get(path.as_str()) {
                None if rules == Rules::Obeyed && self.is_ignored(&folder.join(name), file_type.is_dir()) => {
                }
                Some(true) => entries.push(Entry { path, kind: Kind::Link }),
                _ if file_type.is_symlink() => entries.push(Entry { path, kind: Kind::Link }),
                _ if file_type.is_file() => entries.push(Entry { path, kind: Kind::File(None) }),
                _ if file_type.is_dir() => folders.push((folder.join(name), path)),
                _ => {}
            }
        }
        folders.retain(|(folder, _)| Some(folder.as_path()) != self.closed);
        entries.par_extend(folders.into_par_iter().flat_map_iter(|(folder, path)| {
            let below = self.folder(&folder, &format!("{path}/"), rules);
            below.unwrap_or_else(|_| vec![Entry { path, kind: Kind::Unreadable }])
        }));
        Ok(entries)
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let mut rules = self.rules.lock().expect("nothing panics under this lock");
        let rules = rules.get_or_insert_with(|| ignore_rules(self.root, self.in_repository));
        rules.matched(path.strip_prefix(self.root).unwrap_or(path), is_folder).is_ignore()
    }
}
