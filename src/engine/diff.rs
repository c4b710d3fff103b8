//! Compares the outputs of two runs: JSON by value, and all else by bytes.

use std::collections::BTreeMap;

use camino::Utf8Path;
use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::content::{Content, Kind, Tree};
use super::runs::{Covered, Run, Runs};
use crate::cache::Cache;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{node_name, paths};

#[derive(Default)]
pub struct Comparison {
    /// How many outputs, or files within differing folders, both runs have.
    pub compared: usize,
    pub bytes: u64,
    /// A sentence on each, by path.
    pub differences: Vec<String>,
    /// A sentence on each thing that was left out of the comparison.
    pub excluded: Vec<String>,
}

pub fn compare(runs: &Runs, pair: [&Run; 2], root: &Utf8Path, cache: &Cache) -> Result<Comparison> {
    let (mut first, mut second) = (Vec::new(), Vec::new());
    let manifests = [runs.manifest(pair[0], &mut first)?, runs.manifest(pair[1], &mut second)?];
    let mut comparer =
        Comparer { ids: pair.map(|run| run.id.as_str()), root, cache, comparison: Comparison::default() };
    let targets = manifests
        .each_ref()
        .map(|manifest| manifest.iter().map(|node| node.target).collect::<FxHashSet<_>>());
    let mut outputs = [BTreeMap::new(), BTreeMap::new()];
    for (side, manifest) in manifests.iter().enumerate() {
        let (shared, alone): (Vec<&Covered>, Vec<_>) =
            manifest.iter().partition(|node| targets[1 - side].contains(node.target));
        outputs[side].extend(
            shared.iter().flat_map(|node| node.outputs()).map(|(path, content)| (path.to_owned(), content)),
        );
        let alone = alone.iter().map(|node| node_name(node.target, None)).dedup();
        comparer
            .comparison
            .excluded
            .extend(alone.map(|target| format!("{target}: only run {} covered this target", pair[side].id)));
    }
    let [first, second] = outputs;
    comparer.listings(first, second);
    Ok(comparer.comparison)
}

struct Comparer<'a> {
    ids: [&'a str; 2],
    root: &'a Utf8Path,
    cache: &'a Cache,
    comparison: Comparison,
}

impl Comparer<'_> {
    fn listings(&mut self, first: BTreeMap<String, Content>, second: BTreeMap<String, Content>) {
        for pair in first.into_iter().merge_join_by(second, |a, b| a.0.cmp(&b.0)) {
            match pair {
                EitherOrBoth::Both((path, a), (_, b)) => self.contents(&path, a, b),
                EitherOrBoth::Left((path, _)) => {
                    self.comparison.differences.push(format!("{path}: only in run {}", self.ids[0]))
                }
                EitherOrBoth::Right((path, _)) => {
                    self.comparison.differences.push(format!("{path}: only in run {}", self.ids[1]))
                }
            }
        }
    }

    fn contents(&mut self, path: &str, a: Content, b: Content) {
        if let Some((a, b)) = self.tree(path, a).zip(self.tree(path, b)) {
            return self.listings(a, b);
        }
        self.comparison.compared += usize::from(a != Content::bare(Kind::Folder));
        self.comparison.bytes += a.size();
        let difference = if a == b {
            None
        } else if a.kind() != b.kind() {
            Some(format!("{:?} became {:?}", a.kind(), b.kind()).to_lowercase())
        } else if let Some((a, b)) = self.bytes(path, a).zip(self.bytes(path, b)) {
            let difference = difference(path, &a, &b);
            self.comparison
                .excluded
                .extend(difference.is_none().then(|| format!("{path}: the layout of equal JSON")));
            difference
        } else {
            Some("the contents differ, and are not in the cache".to_owned())
        };
        self.comparison.differences.extend(difference.map(|difference| format!("{path}: {difference}")));
    }

    fn tree(&self, path: &str, folder: Content) -> Option<BTreeMap<String, Content>> {
        let bytes = (folder.kind() == Kind::Folder).then(|| self.cache.get(folder.digest()))??;
        let tree: Tree = postcard::from_bytes(&bytes).ok()?;
        Some(tree.into_iter().map(|(name, content)| (paths::join(path, &name), content)).collect())
    }

    fn bytes(&self, path: &str, content: Content) -> Option<Vec<u8>> {
        let on_disk = || {
            std::fs::read(self.root.join(path))
                .ok()
                .filter(|bytes| Digest::of_bytes(bytes) == content.digest())
        };
        self.cache.blob(content.digest(), content.size()).or_else(on_disk)
    }
}

fn difference(path: &str, a: &[u8], b: &[u8]) -> Option<String> {
    let parse = |bytes| match Utf8Path::new(path).extension() {
        Some("json" | "sarif") => serde_json::from_slice(bytes).ok(),
        Some("jsonl" | "ndjson") => {
            serde_json::Deserializer::from_slice(bytes).into_iter::<Value>().try_collect().ok()
        }
        _ => None,
    };
    if let Some((a, b)) = parse(a).zip(parse(b)) {
        return value_difference("$", Some(&a), Some(&b));
    }
    let at = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    Some(format!("differs at byte {}, line {}", at + 1, memchr::memchr_iter(b'\n', &a[..at]).count() + 1))
}

fn value_difference(key: &str, a: Option<&Value>, b: Option<&Value>) -> Option<String> {
    match a.zip(b) {
        _ if a == b => None,
        Some((Value::Number(x), Value::Number(y)))
            if x.is_f64() != y.is_f64() && x.as_f64() == y.as_f64() =>
        {
            None
        }
        Some((Value::Object(a), Value::Object(b))) => a
            .keys()
            .chain(b.keys())
            .sorted()
            .find_map(|name| value_difference(&format!("{key}.{name}"), a.get(name), b.get(name))),
        Some((Value::Array(a), Value::Array(b))) => (0..a.len().max(b.len()))
            .find_map(|index| value_difference(&format!("{key}[{index}]"), a.get(index), b.get(index))),
        _ => {
            let show = |value: Option<&Value>| {
                value.map_or_else(|| "nothing".to_owned(), |value| format!("{:.80}", value.to_string()))
            };
            Some(format!("at {key}, {} became {}", show(a), show(b)))
        }
    }
}
