//! Arranges a job's inputs as the canonical tree of directories that a server stages.

use std::collections::BTreeMap;

use super::api;
use super::blob::Blobs;
use crate::cache::shared::Address;

pub enum Node {
    File { address: Address, executable: bool },
    Link(String),
    Folder(Tree),
}

/// Sorted by the bytes of its names, as the protocol asks.
#[derive(Default)]
pub struct Tree(BTreeMap<String, Node>);

impl Tree {
    /// What is there first stays. So a path through a link is left to that link.
    pub fn insert(&mut self, path: &str, node: Node) {
        let Some((name, rest)) = path.split_once('/') else {
            self.0.entry(path.to_owned()).or_insert(node);
            return;
        };
        if let Node::Folder(folder) = self.0.entry(name.to_owned()).or_insert(Node::Folder(Self::default())) {
            folder.insert(rest, node);
        }
    }

    /// Adds its directories to `blobs`, and gives the address of the top one.
    pub fn encode(self, blobs: &mut Blobs) -> Address {
        let mut directory = api::Directory::default();
        for (name, node) in self.0 {
            match node {
                Node::File { address, executable } => directory.files.push(api::FileNode {
                    name,
                    digest: Some(address.into()),
                    is_executable: executable,
                    node_properties: None,
                }),
                Node::Link(target) => {
                    directory.symlinks.push(api::SymlinkNode { name, target, node_properties: None });
                }
                Node::Folder(folder) => {
                    let digest = Some(folder.encode(blobs).into());
                    directory.directories.push(api::DirectoryNode { name, digest });
                }
            }
        }
        blobs.add_message(&directory)
    }
}
