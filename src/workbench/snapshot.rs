//! A digest of every file in a tree and of its git state, to prove afterwards that nothing was touched.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use camino::Utf8Path;
use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;

use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::source::{Repository, Stamp};

/// What the work trees of one repository share, and an agent has no business changing.
const SHARED: [&str; 5] = ["refs", "packed-refs", "config", "hooks", "info"];

/// A file is known by its stamp, which holds the time of its last change. No program can set that back, so a write
/// shows even if the old content is restored, and large ignored folders need not be read.
pub struct Snapshot(BTreeMap<String, Digest>);

type Entry = (PathBuf, Digest, Option<Stamp>);

impl Snapshot {
    /// Untracked and ignored files count. The `skipped` folders do not.
    pub fn take(root: &Utf8Path, skipped: &[&Utf8Path]) -> Result<Self> {
        let mut skipped = skipped.iter().filter_map(|folder| folder.canonicalize().ok()).collect_vec();
        let (mut tops, mut files) = (vec![root.as_std_path().to_owned()], BTreeMap::new());
        if let Some(repository) = Repository::around(root)? {
            let (own, common) = repository.git_folders();
            // `git status` rewrites the index and stages nothing, so only its entries count.
            files.insert(".git/index".to_owned(), Digest::of(&repository.staged()?));
            skipped.extend([own.join("index"), own.join("worktrees")]);
            tops.extend(
                SHARED
                    .map(|name| common.join(name))
                    .into_iter()
                    .chain([own])
                    .filter(|top| !top.starts_with(root)),
            );
        }
        let entries: Vec<_> = tops.iter().map(|top| walk(top, &skipped)).flatten_ok().try_collect()?;
        // A write within the same tick of the clock would leave a young file's stamp as it is.
        let settled = entries.iter().filter_map(|entry| Some(entry.2?.settles())).max();
        if let Some(wait) = settled.and_then(|moment| moment.duration_since(SystemTime::now()).ok()) {
            std::thread::sleep(wait.min(Stamp::LONGEST_TICK));
        }
        let name = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
        files.extend(entries.iter().map(|(path, digest, _)| (name(path), *digest)));
        Ok(Self(files))
    }

    /// What differs in a later snapshot, as in `notes.txt (added)`. Git's own files come last.
    pub fn changes(&self, after: &Self) -> Vec<String> {
        let pairs = self.0.iter().merge_join_by(&after.0, |one, other| one.0.cmp(other.0));
        let changes = pairs.filter_map(|pair| match pair {
            EitherOrBoth::Left((path, _)) => Some((path, "deleted")),
            EitherOrBoth::Right((path, _)) => Some((path, "added")),
            EitherOrBoth::Both((path, then), (_, now)) => (then != now).then_some((path, "changed")),
        });
        let sorted =
            changes.sorted_by_key(|(path, _)| (path.contains(".git/"), path.contains(".git/objects/")));
        sorted.map(|(path, change)| format!("{path} ({change})")).collect()
    }
}

fn walk(path: &Path, skipped: &[PathBuf]) -> Result<Vec<Entry>> {
    let is_out_of_reach =
        |error: &io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied);
    let failure = || format!("cannot hash {}", path.display());
    let found = match path.symlink_metadata() {
        Err(error) if is_out_of_reach(&error) => return Ok(Vec::new()),
        found => found.or_failed(failure)?,
    };
    // A folder's own times move whenever git takes a lock in it.
    let stamp = (!found.is_dir()).then(|| Stamp::of(&found));
    let mut entries = vec![(path.to_owned(), Digest::of(&(found.mode(), stamp)), stamp)];
    let children: Vec<_> = match found.is_dir().then(|| path.read_dir()) {
        Some(Err(error)) if is_out_of_reach(&error) => Vec::new(),
        Some(listing) => {
            listing.and_then(|listing| listing.map_ok(|it| it.path()).collect()).or_failed(failure)?
        }
        None => Vec::new(),
    };
    let below =
        children.par_iter().filter(|child| !skipped.contains(child)).map(|child| walk(child, skipped));
    entries.extend(below.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    Ok(entries)
}
