//! Brings an action's outputs and log home, trusting no name in a server's reply.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, symlink};

use camino::Utf8Path;
use itertools::Itertools;
use prost::Message;
use rustc_hash::FxHashMap;

use super::api;
use super::blob::{address, address_of};
use super::cas::Store;
use crate::cache::shared::{Address, Fetched};
use crate::error::{Context, Result};

/// Directories may share children, so a tiny tree can name billions of files.
const MOST_PATHS: usize = 5_000_000;

/// An [`api::Tree`] with its directories as they were sent, since those bytes are what their digests name.
#[derive(Message)]
struct Tree {
    #[prost(bytes, tag = "1")]
    root: Vec<u8>,
    #[prost(bytes, repeated, tag = "2")]
    children: Vec<Vec<u8>>,
}

/// All that is to be written, each folder before what it holds.
#[derive(Default)]
struct Listing {
    folders: Vec<String>,
    /// Each with whether it is executable.
    files: Vec<(Option<Address>, String, bool)>,
    links: Vec<(String, String)>,
}

impl Listing {
    /// Nothing if the tree is unsound.
    fn add(&mut self, path: &str, tree: &[u8]) -> Option<()> {
        let Tree { root, children } = Tree::decode(tree).ok()?;
        let mut children: FxHashMap<_, _> =
            children.iter().map(|child| (address_of(child), &**child)).collect();
        children.insert(address_of(&[]), &[]);
        let mut open = vec![(path.to_owned(), &*root)];
        while let Some((path, directory)) = open.pop() {
            let api::Directory { files, directories, symlinks, .. } = Message::decode(directory).ok()?;
            let below = |name: &str| {
                (!matches!(name, "" | "." | "..") && !name.contains('/')).then(|| format!("{path}/{name}"))
            };
            for file in files {
                self.files.push((address(file.digest.as_ref()), below(&file.name)?, file.is_executable));
            }
            for link in symlinks {
                self.links.push((below(&link.name)?, link.target));
            }
            for folder in directories {
                open.push((below(&folder.name)?, children.get(&address(folder.digest.as_ref())?)?));
            }
            self.folders.push(path);
            if self.folders.len() + self.files.len() + self.links.len() > MOST_PATHS {
                return None;
            }
        }
        Some(())
    }
}

/// Writes the outputs of `result` that are among `declared` below `folder`, where their paths are clear.
pub async fn fetch(
    store: &Store,
    result: api::ActionResult,
    folder: &Utf8Path,
    declared: &[&str],
) -> Result<Fetched<()>> {
    let is_declared = |path: &str| declared.contains(&path);
    let mut listing = Listing::default();
    for file in result.output_files.into_iter().filter(|file| is_declared(&file.path)) {
        listing.files.push((address(file.digest.as_ref()), file.path, file.is_executable));
    }
    let links = result.output_symlinks.into_iter().filter(|link| is_declared(&link.path));
    listing.links.extend(links.map(|link| (link.path, link.target)));
    for output in result.output_directories.iter().filter(|output| is_declared(&output.path)) {
        let tree = address(output.tree_digest.as_ref()).ok_or_else(|| store.malformed("a bad digest"))?;
        match store.fetch(tree).await? {
            Ok(tree) => {
                listing.add(&output.path, &tree).ok_or_else(|| store.malformed("an unsound folder"))?
            }
            Err(loss) => return Ok(Err(loss)),
        }
    }

    // Each path is created anew and links come last, so nothing is ever written through one.
    let create =
        |path: &str, mode| File::options().write(true).create_new(true).mode(mode).open(folder.join(path));
    let failure = || "cannot write its outputs";
    listing.folders.iter().try_for_each(|path| fs::create_dir(folder.join(path))).or_failed(failure)?;
    let files = listing.files.iter().map(|(address, path, executable)| {
        Some(((*address)?, (&**path, if *executable { 0o777 } else { 0o666 })))
    });
    let files: Vec<_> = files.collect::<Option<_>>().ok_or_else(|| store.malformed("a bad digest"))?;
    files.iter().try_for_each(|(_, (path, mode))| create(path, *mode).map(drop)).or_failed(failure)?;
    let copies = files.into_iter().into_group_map();
    let reopen = |path: &str| File::create(folder.join(path));
    if let Err(loss) = store.download(copies.keys().copied(), |blob| reopen(copies[&blob][0].0)).await? {
        return Ok(Err(loss));
    }
    for (first, other) in copies.values().flat_map(|paths| paths[1..].iter().map(|path| (paths[0].0, path.0)))
    {
        File::open(folder.join(first))
            .and_then(|mut first| io::copy(&mut first, &mut reopen(other)?))
            .or_failed(failure)?;
    }
    listing
        .links
        .iter()
        .try_for_each(|(path, target)| symlink(target, folder.join(path)))
        .or_failed(failure)?;
    Ok(Ok(()))
}

/// Both streams, the first before the second.
pub async fn log(store: &Store, result: &api::ActionResult) -> Result<Fetched> {
    let mut log = Vec::new();
    for (raw, digest) in
        [(&result.stdout_raw, &result.stdout_digest), (&result.stderr_raw, &result.stderr_digest)]
    {
        match address(digest.as_ref()).filter(|address| *address != address_of(raw)) {
            None => log.extend(raw),
            Some(address) if address.size > crate::engine::LONGEST_LOG as u64 => {
                log.extend(format!("[{} bytes left out]\n", address.size).bytes());
            }
            Some(address) => match store.fetch(address).await? {
                Ok(bytes) => log.extend(bytes),
                lost => return Ok(lost),
            },
        }
    }
    Ok(Ok(log))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree_with(name: &str) -> Vec<u8> {
        let file =
            api::FileNode { name: name.into(), digest: Some(address_of(b"x").into()), ..Default::default() };
        let root = Some(api::Directory { files: vec![file], ..Default::default() });
        api::Tree { root, children: Vec::new() }.encode_to_vec()
    }

    #[test]
    fn a_name_that_is_not_one_part_of_a_path_makes_a_folder_unsound() {
        assert!(Listing::default().add("out", &tree_with("plain")).is_some());
        for name in ["", ".", "..", "../other", "/other", "a/b"] {
            assert!(Listing::default().add("out", &tree_with(name)).is_none(), "{name:?}");
        }
    }
}
