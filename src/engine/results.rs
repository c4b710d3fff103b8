//! A node's results in the cache. One key may have several, which differ in what else they read.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::content::{self, Item, Tag};
use crate::cache::{Cache, Kind};
use crate::digest::Digest;
use crate::graph::Subject;

const MOST_PER_KEY: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Stored {
    /// Encoded subjects beyond those in the key, and their answers. The result is valid while they all hold.
    pub further: Vec<(String, Tag)>,
    /// For each output, itself and all that it holds.
    pub outputs: Vec<Vec<Item>>,
    pub log: Vec<u8>,
    pub millis: u32,
    pub sandboxed: bool,
}

impl Stored {
    /// Whether restoring it would write these outputs and nothing else. Another machine may have made it.
    pub fn fits<'o>(&self, outputs: impl ExactSizeIterator<Item = &'o str>) -> bool {
        use content::Kind::{Executable, File, Folder, Link};
        let fits = |(items, output): (&Vec<Item>, &str)| {
            let (mut folders, mut seen) = (FxHashSet::default(), FxHashSet::default());
            let is_inside = |item: &'_ Item, folders: &FxHashSet<&str>| {
                item.path.rsplit_once('/').is_some_and(|(parent, name)| {
                    folders.contains(parent) && !matches!(name, "" | "." | "..")
                })
            };
            !items.is_empty()
                && items.iter().enumerate().all(|(index, item)| {
                    let is_placed = match index {
                        0 => item.path == output,
                        _ => is_inside(item, &folders) && seen.insert(&item.path),
                    };
                    folders.extend((item.content.kind() == Folder).then_some(&*item.path));
                    is_placed
                        && item.mode <= 0o777
                        && matches!(item.content.kind(), File | Executable | Folder | Link)
                })
        };
        self.outputs.len() == outputs.len()
            && self.outputs.iter().zip(outputs).all(fits)
            && self.further.iter().all(|(name, _)| Subject::decode(name).path().is_some())
    }

    /// The blobs that it names, with their sizes. That of a folder's listing is not known.
    pub fn blobs(&self) -> Vec<(Digest, u64)> {
        let named = self.outputs.iter().flatten().filter(|item| item.content.digest() != Digest::default());
        let size =
            |item: &Item| if item.content.kind() == content::Kind::Folder { 0 } else { item.content.size() };
        named.map(|item| (item.content.digest(), size(item))).collect()
    }
}

/// The newest first.
pub fn load(cache: &Cache, key: Digest) -> Vec<Stored> {
    cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
}

pub fn store(cache: &Cache, key: Digest, result: &Stored) {
    let others = if result.further.is_empty() { Vec::new() } else { load(cache, key) };
    let others = others.iter().filter(|other| other.further != result.further);
    let results: Vec<_> = [result].into_iter().chain(others).take(MOST_PER_KEY).collect();
    cache.put(Kind::Result, key, postcard::to_stdvec(&results).expect("a result is plain data"));
}

#[cfg(test)]
mod tests {
    use super::content::Content;
    use super::content::Kind::{File, Folder, Link};
    use super::*;

    fn fits(items: &[(&str, content::Kind)]) -> bool {
        let item =
            |&(path, kind): &(&str, _)| Item { path: path.into(), content: Content::bare(kind), mode: 0o644 };
        let outputs = vec![items.iter().map(item).collect()];
        Stored { further: Vec::new(), outputs, log: Vec::new(), millis: 0, sandboxed: false }
            .fits(["out"].into_iter())
    }

    #[test]
    fn a_result_that_would_write_beyond_its_outputs_does_not_fit() {
        assert!(fits(&[("out", Folder), ("out/a", Folder), ("out/b", Link), ("out/a/c", File)]));
        assert!(!fits(&[]));
        assert!(!fits(&[("other", File)]));
        assert!(!fits(&[("out", Link), ("out/a", File)]));
        assert!(!fits(&[("out", Folder), ("out/a", Link), ("out/a/b", File)]));
        assert!(!fits(&[("out", Folder), ("out/a", Link), ("out/a", Folder)]));
        for path in ["other", "/out/a", "out/..", "out/../other", "out//a", "outer/a"] {
            assert!(!fits(&[("out", Folder), (path, File)]), "{path}");
        }
    }
}
