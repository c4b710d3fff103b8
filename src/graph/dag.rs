//! The expanded graph, in the flat form in which it is kept between builds.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::table::{Span, Strings, column};
use super::{Subject, paths};
use crate::digest::Digest;
use crate::error::Result;

pub type NodeId = u32;
pub type SubjectId = u32;

/// It holds no value of a variable beyond what its commands and paths do.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// Encoded [`Subject`]s. The outputs come first, in the order of their nodes.
    pub subjects: Strings,
    /// Names and commands. The first is empty.
    pub(super) texts: Strings,
    /// In written order, so the nodes of a target are neighbours.
    #[serde(with = "column")]
    pub nodes: Vec<Node>,
    /// The nodes again, each after all that it needs.
    #[serde(with = "column")]
    pub order: Vec<NodeId>,
    #[serde(with = "column")]
    pub(super) links: Vec<u32>,
    pub(super) recipes: Vec<Recipe>,
    /// The depth of each pool.
    pub pools: Vec<u32>,
    pub(super) default: Option<Vec<NodeId>>,
    /// Targets whose `each` has no items.
    pub(super) empty: Vec<String>,
    /// The files and listings that it was made from, with their digests then.
    pub consulted: Vec<(SubjectId, Digest)>,
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The digest of all that the graph says about its result.
    pub definition: [u8; 32],
    pub(super) target: u32,
    pub(super) item: u32,
    pub(super) command: u32,
    pub(super) recipe: u32,
    /// Subjects, its depfile being the last.
    pub outputs: Span,
    pub(super) reads: Span,
    pub(super) mentions: Span,
    pub(super) needs: Span,
}

/// How a node runs. Many nodes share one.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Recipe {
    pub work: Work,
    /// Names of variables that are passed through.
    pub passed: Vec<String>,
    pub secrets: Vec<String>,
    /// Its `env` has values, which are in [`super::Details`].
    pub has_values: bool,
    pub has_depfile: bool,
    pub pool: Option<u32>,
    pub timeout: Option<Duration>,
    /// Why it runs in every build, if it does.
    pub always: Option<Always>,
    /// Digests of the values in its definition, each under the note that says it changed.
    pub notes: Vec<(SubjectId, Digest)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Work {
    #[default]
    Group,
    /// A command that is one program and its arguments.
    Program,
    Shell,
    Action,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
pub enum Always {
    #[strum(to_string = "it is manual")]
    Manual,
    #[strum(to_string = "it has `cache: false`")]
    Uncached,
    #[strum(to_string = "it has neither inputs nor needs")]
    Unfounded,
}

impl Recipe {
    pub fn is_manual(&self) -> bool {
        self.always == Some(Always::Manual)
    }
}

impl Graph {
    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn target(&self, id: NodeId) -> &str {
        &self.texts[self.node(id).target]
    }

    pub fn item(&self, id: NodeId) -> Option<&str> {
        Some(&self.texts[self.node(id).item]).filter(|item| !item.is_empty())
    }

    /// `target`, or `target:item`.
    pub fn name(&self, id: NodeId) -> String {
        node_name(self.target(id), self.item(id))
    }

    /// It may have gaps: see [`super::fill_gaps`].
    pub fn command(&self, id: NodeId) -> &str {
        &self.texts[self.node(id).command]
    }

    pub fn recipe(&self, id: NodeId) -> &Recipe {
        &self.recipes[self.node(id).recipe as usize]
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    /// Its inputs, the outputs that it needs, its programs and its passed variables.
    pub fn reads(&self, id: NodeId) -> &[SubjectId] {
        self.node(id).reads.of(&self.links)
    }

    /// The other paths that its command's words could name.
    pub fn mentions(&self, id: NodeId) -> &[SubjectId] {
        self.node(id).mentions.of(&self.links)
    }

    pub fn needs(&self, id: NodeId) -> &[NodeId] {
        self.node(id).needs.of(&self.links)
    }

    pub fn subject(&self, id: SubjectId) -> Subject<'_> {
        Subject::decode(&self.subjects[id])
    }

    pub fn is_output(&self, subject: SubjectId) -> bool {
        self.nodes.last().is_some_and(|last| subject < last.outputs.end)
    }

    /// The output that is `path` or a folder above it, and the node that writes it.
    pub fn producer(&self, path: &str) -> Option<(SubjectId, NodeId)> {
        let output = paths::ancestors(path)
            .find_map(|path| self.subjects.find(path).filter(|&id| self.is_output(id)))?;
        Some((output, self.owner(output)))
    }

    pub(super) fn owner(&self, output: SubjectId) -> NodeId {
        self.nodes.partition_point(|node| node.outputs.end <= output) as NodeId
    }

    /// The nodes that targets, nodes or outputs are named for; with no name, the graph's default.
    pub fn select(&self, names: &[String]) -> Result<Vec<NodeId>> {
        if names.is_empty() {
            let automatic = || self.ids().filter(|&id| !self.recipe(id).is_manual()).collect();
            return Ok(self.default.clone().unwrap_or_else(automatic));
        }
        let selected = names.iter().map(|name| self.named(name).map_err(|fault| fault.locate(&[])));
        itertools::process_results(selected, |nodes| nodes.flatten().collect())
    }

    pub(super) fn named(&self, name: &str) -> Result<Vec<NodeId>, Fault> {
        let (target, item) = name.split_once(':').map_or((name, None), |(target, item)| (target, Some(item)));
        let nodes: Vec<_> = self.ids().filter(|&id| self.target(id) == target).collect();
        if nodes.is_empty() && !self.empty.iter().any(|empty| empty == target) {
            let targets = itertools::Itertools::dedup(self.ids().map(|id| self.target(id)));
            let producer = self.producer(&paths::normalise(name)).map(|(_, node)| vec![node]);
            return producer.ok_or_else(|| Fault::unknown("target", target, targets));
        }
        let Some(item) = item else { return Ok(nodes) };
        let spellings = [item, &paths::normalise(item)];
        match nodes.iter().find(|&&id| self.item(id).is_some_and(|item| spellings.contains(&item))) {
            Some(&id) => Ok(vec![id]),
            None => Err(Fault::unknown("item", item, nodes.iter().filter_map(|&id| self.item(id)))),
        }
    }

    /// For each node, whether it is one of these or they need it.
    pub fn closure(&self, mut stack: Vec<NodeId>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(id) = stack.pop() {
            if !std::mem::replace(&mut reached[id as usize], true) {
                stack.extend(self.needs(id));
            }
        }
        reached
    }
}

pub fn node_name(target: &str, item: Option<&str>) -> String {
    item.map_or_else(|| target.to_owned(), |item| format!("{target}:{item}"))
}
