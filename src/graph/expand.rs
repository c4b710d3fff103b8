//! The first half of expansion: each target's items, and so the nodes and their outputs.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::dag::{Graph, Node, NodeId};
use super::disk::Disk;
use super::document::{Document, check_folder_name};
use super::fault::{Checked, Fault, Within};
use super::syntax::Target;
use super::table::Span;
use super::template::{Pattern, Scope};
use super::yaml::Yaml;
use super::{Options, paths};

/// A million steps fit, with room for the nodes that gather them.
const MOST_NODES: usize = 2_000_000;

const ONLY_FOR_COMMANDS: &[&str] = &["outputs", "env", "secrets", "tools", "depfile"];

/// A target with its items.
pub struct Rule<'a> {
    pub name: &'a str,
    pub target: Target<'a>,
    pub each: Each,
    /// One null item when there is no `each`.
    pub items: &'a [Yaml<'a>],
    pub nodes: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Each {
    Once,
    Cases,
    List,
    /// Some of its items were found on disk.
    Glob,
}

pub struct Expansion<'a> {
    pub rules: Vec<Rule<'a>>,
    /// It has nodes and outputs, and no edges yet.
    pub graph: Graph,
    /// The outputs that were written with a trailing `/`.
    pub folders: FxHashSet<u32>,
}

pub fn item_name(item: Yaml<'_>) -> &str {
    if let Yaml::Map(_) = item { item.get("id") } else { item }.place()
}

pub fn expand<'a>(
    document: &Document<'a>,
    scope: Scope<'_, 'a>,
    disk: &mut Disk<'a>,
    options: &Options,
) -> Checked<Expansion<'a>> {
    let mut rules = Vec::with_capacity(document.targets.len());
    let mut count = 0;
    for (&name, &target) in &document.targets {
        check_keys(name, target).within(name)?;
        let (each, items) = items(target, document, scope, disk, options).within(name)?;
        count += items.len();
        if count > MOST_NODES {
            return Err(Fault::new("the graph has more than two million nodes")
                .at(name)
                .help("split it into several"));
        }
        rules.push(Rule { name, target, each, items, nodes: Span::default() });
    }
    // A glob is over sources, but which files are outputs depends on the items. Drop such items until none is left.
    loop {
        let (mut expansion, clash) = declare(rules, &document.project.name, scope)?;
        let mut dropped = false;
        for rule in expansion.rules.iter_mut().filter(|rule| rule.each == Each::Glob) {
            let producer = |item: &Yaml| expansion.graph.producer(item_name(*item)).map(|(_, node)| node);
            let is_source =
                |(item, node): &(&Yaml, NodeId)| producer(item).is_none_or(|producer| producer == *node);
            let sources = rule
                .items
                .iter()
                .zip(rule.nodes.ids())
                .filter(is_source)
                .map(|(item, _)| *item)
                .collect_vec();
            if sources.len() < rule.items.len() {
                (rule.items, dropped) = (scope.arena.alloc_slice_copy(&sources), true);
            }
        }
        if !dropped {
            return clash.or_else(|| nested(&expansion)).map_or(Ok(expansion), Err);
        }
        rules = expansion.rules;
    }
}

fn check_keys(name: &str, target: Target) -> Checked<()> {
    if name.is_empty() || name.contains(':') {
        return Err(
            Fault::new("a target's name cannot be empty or hold `:`").help("`:` separates it from an item")
        );
    }
    let (kind, allowed): (_, &dyn Fn(&str) -> bool) = match (target.run().is_null(), target.uses().is_null())
    {
        (false, _) => ("`run`", &|key| !matches!(key, "uses" | "with" | "model" | "budget")),
        (true, false) => {
            check_folder_name(name)?;
            ("`uses`", &|key| !ONLY_FOR_COMMANDS.contains(&key))
        }
        (true, true) => ("neither `run` nor `uses`", &|key| matches!(key, "needs" | "each" | "manual")),
    };
    match target.0.entries()?.iter().find(|(key, value)| !value.is_null() && !allowed(key)) {
        Some((key, _)) => Err(Fault::new(format!("a target with {kind} cannot have `{key}`")).at(key)),
        None => Ok(()),
    }
}

fn items<'a>(
    target: Target<'a>,
    document: &Document<'a>,
    scope: Scope<'_, 'a>,
    disk: &mut Disk<'a>,
    options: &Options,
) -> Checked<(Each, &'a [Yaml<'a>])> {
    let items = match target.each() {
        Yaml::Null => return Ok((Each::Once, &[Yaml::Null])),
        Yaml::Text(word @ "cases") => {
            let none = || {
                Fault::new("the graph has no `cases`").at(word).help("add a list of them, or a cases file")
            };
            return Ok((Each::Cases, document.cases.ok_or_else(none)?));
        }
        Yaml::Text(template) => match scope.yaml(target.each())? {
            Yaml::List(items) => items,
            _ => return Ok((Each::Glob, matches(template, scope, disk, options).within(template)?)),
        },
        each => match scope.yaml(each)? {
            Yaml::List(items) => items,
            _ => return Err(each.is_not("a glob, a list or `cases`")),
        },
    };
    if let Some(item) =
        items.iter().find(|item| matches!(item, Yaml::List(_)) || item_name(**item).is_empty())
    {
        return Err(item.is_not("a value, or a map with an `id`"));
    }
    match items.iter().map(|item| item_name(*item)).duplicates().next() {
        Some(name) => Err(Fault::new(format!("the item `{name}` is repeated")).at(name)),
        None => Ok((Each::List, items)),
    }
}

fn matches<'a>(
    template: &'a str,
    scope: Scope<'_, 'a>,
    disk: &mut Disk<'a>,
    options: &Options,
) -> Checked<&'a [Yaml<'a>]> {
    let mut files = Vec::new();
    for pattern in scope.patterns(template)? {
        match pattern {
            Pattern::Glob { glob, .. } => {
                let glob = disk.glob(glob)?;
                files.extend(disk.find(&glob, options.leftover)?.files);
            }
            Pattern::Plain(path) if disk.root.join(path).is_file() => files.push(path),
            Pattern::Plain(word) => {
                let fault = Fault::new(format!("`{word}` is not a glob, a list or `cases`"));
                return Err(fault.help(format!("for one item, write `[{word}]`")));
            }
        }
    }
    Ok(scope.arena.alloc_slice_fill_iter(files.into_iter().map(Yaml::Text)))
}

/// Makes the nodes. Two that write one path are a fault only if both are still there in the end.
fn declare<'a>(
    mut rules: Vec<Rule<'a>>,
    name: &str,
    scope: Scope<'_, 'a>,
) -> Checked<(Expansion<'a>, Option<Fault>)> {
    let (mut graph, mut folders, mut clash) = (Graph::default(), FxHashSet::default(), None);
    graph.texts.push("");
    graph.nodes.reserve(rules.iter().map(|rule| rule.items.len()).sum());
    for rule in &mut rules {
        let target = graph.texts.push(rule.name);
        let start = graph.nodes.len() as NodeId;
        for &item in rule.items {
            let first = graph.subjects.count();
            let mut claim = |path: &str, place: &str| {
                let normal = paths::normalise(path);
                match graph.subjects.find(&normal) {
                    None if path.ends_with('/') => drop(folders.insert(graph.subjects.push(&normal))),
                    None => drop(graph.subjects.push(&normal)),
                    Some(id) if id >= first || clash.is_some() => {}
                    Some(id) => {
                        let fault =
                            Fault::new(format!("`{}` already writes {normal}", graph.name(graph.owner(id))));
                        clash = Some(fault.at(place).at(rule.name).help("give each node outputs of its own"));
                    }
                }
            };
            if rule.target.uses().is_null() {
                outputs(rule.target, Scope { item, ..scope }, &mut claim).within(rule.name)?;
            } else {
                claim(&format!(".ousast/out/{name}/{}/{}", rule.name, item_name(item)), rule.name);
            }
            let item = if item.is_null() { 0 } else { graph.texts.push(item_name(item)) };
            let outputs = Span { start: first, end: graph.subjects.count() };
            graph.nodes.push(Node { target, item, outputs, ..bytemuck::Zeroable::zeroed() });
        }
        rule.nodes = Span { start, end: graph.nodes.len() as NodeId };
        graph.empty.extend(rule.items.is_empty().then(|| rule.name.to_owned()));
    }
    Ok((Expansion { rules, graph, folders }, clash))
}

/// Claims a command's outputs, and then its depfile.
fn outputs<'a>(target: Target<'a>, scope: Scope<'_, 'a>, claim: &mut impl FnMut(&str, &str)) -> Checked<()> {
    let mut outputs = super::template::Words::new();
    for template in target.outputs().texts()? {
        for path in output_paths(template, scope)? {
            outputs.push(path);
        }
    }
    let depfile = depfile(target, Scope { outputs: Some(&outputs), ..scope })?;
    let place = target.outputs().place();
    outputs
        .iter()
        .filter(|path| depfile.is_none_or(|depfile| paths::normalise(path) != paths::normalise(depfile)))
        .for_each(|path| claim(path, place));
    depfile.inspect(|path| claim(path, target.depfile().place()));
    Ok(())
}

fn depfile<'a>(target: Target<'a>, scope: Scope<'_, 'a>) -> Checked<Option<&'a str>> {
    let Some(template) = target.depfile().text()? else { return Ok(None) };
    let one = output_paths(template, scope)?.into_iter().exactly_one();
    one.map(Some).map_err(|_| Fault::new("a `depfile` is one path").at(template))
}

pub fn output_paths<'a>(template: &'a str, scope: Scope<'_, 'a>) -> Checked<super::template::Words<'a>> {
    let check = |pattern| {
        let path = match pattern {
            Pattern::Glob { .. } if template.contains('*') => {
                return Err(
                    Fault::new("an output cannot be a glob").help("name the folder that holds the files")
                );
            }
            Pattern::Plain(path) | Pattern::Glob { written: path, .. } => path,
        };
        let normal = paths::normalise(path);
        if normal == "." || paths::leaves_root(&normal) {
            Err(Fault::new(format!("the output `{path}` is not below the root"))
                .help("move it, or set `root`"))
        } else if normal == ".git" || normal.split('/').next() == Some(".ousast") {
            Err(Fault::new(format!("`{path}` cannot be an output")))
        } else {
            Ok(path)
        }
    };
    scope.patterns(template)?.into_iter().map(check).collect::<Checked<_>>().within(template)
}

/// An output inside another would be deleted and restored with it.
fn nested(Expansion { graph, rules, .. }: &Expansion) -> Option<Fault> {
    let folders = (0..graph.subjects.count())
        .dedup_by(|&a, &b| paths::parent(&graph.subjects[a]) == paths::parent(&graph.subjects[b]));
    folders.into_iter().find_map(|id| {
        let (inner, node) = (&graph.subjects[id], graph.owner(id));
        let (outer, owner) = graph.producer(paths::parent(inner))?;
        let rule = rule_of(rules, node);
        let message =
            format!("{inner} is inside {}, which `{}` writes", &graph.subjects[outer], graph.name(owner));
        Some(
            Fault::new(message)
                .at(rule.target.outputs().place())
                .at(rule.name)
                .help("outputs cannot overlap"),
        )
    })
}

pub fn rule_of<'r, 'a>(rules: &'r [Rule<'a>], node: NodeId) -> &'r Rule<'a> {
    &rules[rules.partition_point(|rule| rule.nodes.end <= node)]
}
