//! The expanded graph, in the flat form in which it is kept between builds.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fault::{Checked, Fault};
use super::table::{Column, Span, Strings};
use super::{Subject, paths};
use crate::digest::Digest;
use crate::error::Result;

pub type NodeId = u32;
pub type SubjectId = u32;

/// It holds no value of a variable beyond what its commands and paths do.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// Encoded [`Subject`]s. The outputs come first, in the order of their nodes.
    #[serde(skip)]
    pub subjects: Strings,
    /// Names and commands. The first is empty.
    #[serde(skip)]
    pub(super) texts: Strings,
    /// In written order, so the nodes of a target are neighbours.
    #[serde(skip)]
    pub nodes: Vec<Node>,
    /// The nodes again, each after all that it needs.
    #[serde(skip)]
    pub order: Vec<NodeId>,
    #[serde(skip)]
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
    pub tools: Vec<String>,
    /// Its `env` has values, which are in [`super::Details`].
    pub has_values: bool,
    pub has_depfile: bool,
    /// It has `local: true`.
    pub local: bool,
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

    /// Whether it must not go to an executor.
    pub fn stays_local(&self) -> bool {
        self.local || self.is_manual() || !self.secrets.is_empty()
    }
}

impl Graph {
    /// The large tables, which serialisation leaves out.
    pub fn columns(&mut self) -> impl Iterator<Item = &mut dyn Column> {
        let tables: [&mut dyn Column; _] = [&mut self.nodes, &mut self.order, &mut self.links];
        tables.into_iter().chain(self.subjects.columns()).chain(self.texts.columns())
    }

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

    pub fn output(&self, path: &str) -> Option<SubjectId> {
        self.subjects.find(path).filter(|&id| self.is_output(id))
    }

    /// The output that is `path` or a folder above it, and the node that writes it.
    pub fn producer(&self, path: &str) -> Option<(SubjectId, NodeId)> {
        let output = paths::ancestors(path).find_map(|path| self.output(path))?;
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
        self.named(&Vec::from_iter(names.iter().map(String::as_str))).map_err(|fault| fault.locate(&[]))
    }

    pub(super) fn named(&self, names: &[&str]) -> Checked<Vec<NodeId>> {
        let target_of = |name| str::split(name, ':').next().unwrap_or_default();
        let mut targets: FxHashMap<_, _> = names.iter().map(|&name| (target_of(name), Vec::new())).collect();
        self.ids()
            .for_each(|id| targets.get_mut(self.target(id)).into_iter().for_each(|nodes| nodes.push(id)));
        let items = std::cell::LazyCell::new(|| {
            let nodes = targets.values().flatten();
            FxHashMap::from_iter(nodes.map(|&id| ((self.target(id), self.item(id)), id)))
        });
        let mut selected = Vec::new();
        for &name in names {
            let (target, nodes) = (target_of(name), &targets[target_of(name)]);
            if nodes.is_empty() && !self.empty.iter().any(|empty| empty == target) {
                let unknown =
                    || Fault::unknown("target", target, self.ids().map(|id| self.target(id)).dedup());
                selected.push(self.producer(&paths::normalise(name)).ok_or_else(unknown)?.1);
            } else if let Some((_, item)) = name.split_once(':') {
                let find = |item: &str| items.get(&(target, Some(item))).copied();
                selected.push(find(item).or_else(|| find(&paths::normalise(item))).ok_or_else(|| {
                    Fault::unknown("item", item, nodes.iter().filter_map(|&id| self.item(id)))
                })?);
            } else {
                selected.extend(nodes);
            }
        }
        Ok(selected)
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
