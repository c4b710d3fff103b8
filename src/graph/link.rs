//! The second half of expansion: each node's edges, command or action, and definition.

use std::cell::RefCell;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dag::{Graph, NodeId, Recipe, Work};
use super::document::Document;
use super::expand::{Each, Rule, output_paths, rule_of};
use super::fault::{Checked, Fault, Within};
use super::inputs::{Inputs, Links};
use super::needs::Needs;
use super::shell::Script;
use super::table::Span;
use super::template::{Piece, Scope, Words};
use super::{Details, Signature, Subject, Use, order, paths, recipe};
use crate::digest::Digest;

/// Past these a graph would need gigabytes.
const MOST_LINKS: usize = 50_000_000;
const MOST_TEXT: usize = 2 << 30;

pub struct Linker<'s, 'a> {
    document: &'s Document<'a>,
    rules: &'s [Rule<'a>],
    scope: Scope<'s, 'a>,
    actions: &'s [Signature],
    needs: &'s Needs<'s, 'a>,
    /// By subject.
    outputs: &'a [&'a str],
    inputs: Inputs<'s, 'a>,
    recipes: IndexSet<Recipe, FxBuildHasher>,
    uses: FxHashMap<NodeId, Use>,
    values: FxHashMap<NodeId, Vec<(String, String)>>,
    guessed: Vec<(NodeId, NodeId)>,
    /// The digests of the variables that have been used.
    variables: FxHashMap<&'a str, Digest>,
}

pub fn link<'s, 'a>(
    document: &'s Document<'a>,
    rules: &'s [Rule<'a>],
    needs: &'s Needs<'s, 'a>,
    inputs: Inputs<'s, 'a>,
    scope: Scope<'s, 'a>,
    actions: &'s [Signature],
) -> Checked<(Graph, Details)> {
    let (recipes, uses, values, guessed, variables) = Default::default();
    let subjects = &inputs.graph.subjects;
    let outputs = scope
        .arena
        .alloc_slice_fill_with(subjects.count() as usize, |id| &*scope.arena.alloc_str(&subjects[id as u32]));
    let mut linker = Linker {
        document,
        rules,
        scope,
        actions,
        needs,
        outputs,
        inputs,
        recipes,
        uses,
        values,
        guessed,
        variables,
    };
    linker.for_each_node(Linker::outline)?;
    linker.inputs.graph.recipes = linker.recipes.iter().cloned().collect();
    let outlines = linker.inputs.graph.nodes.iter().map(|node| node.recipe).collect_vec();
    loop {
        linker.for_each_node(Linker::link)?;
        let graph = &mut linker.inputs.graph;
        match order::sort(graph, &std::mem::take(&mut linker.guessed)) {
            Ok(order) => break graph.order = order,
            // A guess that closes a cycle was wrong: link again without it.
            Err(order::Cycle::Guessed(wrong)) => linker.inputs.banned.extend(wrong),
            Err(order::Cycle::Real(nodes)) => {
                let path = nodes.iter().chain(&nodes[..1]).map(|&node| graph.name(node)).join(" → ");
                let fault = Fault::new(format!("these targets form a cycle: {path}"))
                    .at(rule_of(rules, nodes[0]).name);
                return Err(
                    fault.help("remove one of these needs, or leave an output out of `inputs` with `!glob`")
                );
            }
        }
        graph.links.clear();
        graph.nodes.iter_mut().zip(&outlines).for_each(|(node, outline)| node.recipe = *outline);
    }
    let Linker { inputs, uses, values, .. } = linker;
    Ok((inputs.graph, Details { project: document.project.clone(), uses, values }))
}

impl<'s, 'a> Linker<'s, 'a> {
    fn for_each_node(
        &mut self,
        work: fn(&mut Self, &Rule<'a>, NodeId, Scope<'_, 'a>) -> Checked<()>,
    ) -> Checked<()> {
        for rule in self.rules {
            for (&item, node) in rule.items.iter().zip(rule.nodes.ids()) {
                work(self, rule, node, Scope { item, ..self.scope }).within(rule.name)?;
            }
        }
        Ok(())
    }

    fn outline(&mut self, rule: &Rule<'a>, node: NodeId, scope: Scope<'_, 'a>) -> Checked<()> {
        let recipe = recipe::outline(rule.target, scope, &self.document.pools)?;
        self.inputs.graph.nodes[node as usize].recipe = self.recipes.insert_full(recipe).0 as u32;
        Ok(())
    }

    fn link(&mut self, rule: &Rule<'a>, node: NodeId, scope: Scope<'_, 'a>) -> Checked<()> {
        let mut recipe = self.inputs.graph.recipe(node).clone();
        let mut links = Links { node, ..Links::default() };
        let written = self.needs.written(node)?;
        links.needs.extend(written.iter().flat_map(|need| need.1.ids()));

        let used = RefCell::default();
        // By the entry of `needs` as it is written, and by its target alone.
        let mut needed = FxHashMap::<_, Words>::default();
        for &(name, nodes) in written.iter().filter(|_| recipe.work != Work::Group) {
            let workers = self.needs.workers(nodes.ids())?;
            let outputs = workers.into_iter().flat_map(|need| self.products(need).ids());
            links.reads.extend(outputs.clone());
            for name in [name].into_iter().chain(name.split_once(':').map(|(target, _)| target)) {
                needed.entry(name).or_default().extend(outputs.clone().map(|id| self.outputs[id as usize]));
            }
        }
        let outputs_of = |name: &str| {
            let missing =
                || Fault::new(format!("`{name}` is not in this target's `needs`")).help("add it there");
            needed.get(name).cloned().ok_or_else(missing)
        };
        let scope = Scope { needs: Some(&outputs_of), used: Some(&used), ..scope };
        let inputs = self.inputs.declared(&rule.target.inputs().texts()?, scope, &mut links)?;

        let mut notes = Vec::new();
        let work = match recipe.work {
            Work::Group => Digest::default(),
            Work::Action => self.action(rule, scope, &mut links)?,
            _ => self.command(
                rule,
                Scope { inputs: Some(&inputs), ..scope },
                &mut links,
                &mut recipe,
                &mut notes,
            )?,
        };
        for name in used.take() {
            let digest = self.variables.entry(name).or_insert_with(|| Digest::of(&scope.vars[name]));
            notes.push((format!("variable {name} changed"), *digest));
        }
        recipe.notes = notes
            .iter()
            .map(|(note, value)| (self.inputs.intern(Subject::Note(note)), *value))
            .unique()
            .collect();
        self.finish(links, recipe, work)
    }

    /// A node's outputs without its depfile.
    fn products(&self, node: NodeId) -> Span {
        let (graph, outputs) = (&self.inputs.graph, self.inputs.graph.node(node).outputs);
        Span { end: outputs.end - u32::from(graph.recipe(node).has_depfile), ..outputs }
    }

    /// Expands a command and its environment, and gives their digest.
    fn command(
        &mut self,
        rule: &Rule<'a>,
        scope: Scope<'_, 'a>,
        links: &mut Links,
        recipe: &mut Recipe,
        notes: &mut Vec<(String, Digest)>,
    ) -> Checked<Digest> {
        let mut outputs = Words::new();
        for template in rule.target.outputs().texts()? {
            outputs.extend(
                output_paths(template, scope)?
                    .into_iter()
                    .map(|path| &*scope.arena.alloc_str(&paths::normalise(path))),
            );
        }
        let scope = Scope { outputs: Some(&outputs), ..scope };

        let mut values = Vec::new();
        for (name, value) in recipe::environment(rule.target, scope)? {
            if let Some(value) = value {
                if value.contains('\0') {
                    return Err(Fault::new("these inputs are not known until they are built")
                        .at(name)
                        .help("use them in `run`"));
                }
                notes.push((format!("{} changed", Subject::Variable(name)), Digest::of(value)));
                values.push((name.to_owned(), value.to_owned()));
            } else {
                links.reads.insert(self.inputs.intern(Subject::Variable(name)));
                recipe.passed.push(name.to_owned());
            }
        }
        let search = values.iter().find(|value| value.0 == "PATH").map(|value| value.1.as_str());
        for tool in scope.yaml(rule.target.tools())?.texts()? {
            self.inputs.tool(tool, search, links);
            recipe.tools.push(tool.to_owned());
        }

        let script = self.script(rule.target.run().text()?.unwrap_or_default(), scope, links)?;
        self.inputs.mentioned(&script, search, links)?;
        self.inputs.graph.nodes[links.node as usize].command = self.inputs.graph.texts.push(&script.text);

        let digest = Digest::of(&(&script.text, &values, &recipe.secrets, recipe.has_depfile));
        recipe.work = if script.has_syntax { Work::Shell } else { Work::Program };
        recipe.has_values = !values.is_empty();
        self.values.extend(recipe.has_values.then_some((links.node, values)));
        Ok(digest)
    }

    fn script(&self, template: &'a str, scope: Scope<'_, 'a>, links: &Links) -> Checked<Script> {
        let mut script = Script::default();
        let read = |subject| links.reads.get_index_of(&self.inputs.graph.subjects.find(subject)?);
        let is_path =
            |word| read(word).is_some() || scope.outputs.is_some_and(|outputs| outputs.contains(&word));
        scope.walk(template.trim_end(), |piece| {
            match piece {
                Piece::Text(text) => script.push_source(text),
                Piece::Words(words) => {
                    for (index, word) in words.into_iter().enumerate() {
                        script.push_source(if index == 0 { "" } else { " " });
                        match word.starts_with('\0').then(|| read(word)).flatten() {
                            Some(read) => script.push_gap(read as u32),
                            // A file's name must not be taken for an option.
                            None if word.starts_with('-') && script.is_between_words() && is_path(word) => {
                                script.push_value(&format!("./{word}"))?
                            }
                            None => script.push_value(word)?,
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(script.finish())
    }

    /// Checks an action's parameters, finds the actions that it reads, and gives the digest of all that.
    fn action(&mut self, rule: &Rule<'a>, scope: Scope<'_, 'a>, links: &mut Links) -> Checked<Digest> {
        let name = rule.target.uses().text()?.unwrap_or_default();
        let unknown = || Fault::unknown("action", name, self.actions.iter().map(|action| action.name));
        let (action, signature) =
            self.actions.iter().find_position(|action| action.name == name).ok_or_else(unknown)?;
        match (signature.scope, rule.each) {
            (super::Scope::EachCase | super::Scope::Either, Each::Cases)
            | (super::Scope::Once | super::Scope::Either, Each::Once) => {}
            (super::Scope::Once, _) => {
                return Err(Fault::new(format!("`{name}` runs once")).at(name).help("remove `each`"));
            }
            _ => {
                return Err(Fault::new(format!("`{name}` works on cases"))
                    .at(name)
                    .help("give it `each: cases`"));
            }
        }
        let with = (signature.with.parse)(scope.yaml(rule.target.with())?).within(name)?;

        let asking = recipe::asking(rule.target, self.scope, &self.document.project.models)?;
        if asking.is_some() && !signature.takes_model {
            return Err(Fault::new(format!("`{name}` takes no model")).at(rule.target.model().place()));
        }

        if !rule.target.timeout().is_null() && !signature.runs_commands {
            return Err(Fault::new(format!("`{name}` runs no command, so it takes no `timeout`"))
                .at(rule.target.timeout().place()));
        }

        let uses = |node| rule_of(self.rules, node).target.uses().place();
        let direct = self.needs.workers(links.needs.iter().copied())?;
        let mut needs =
            direct.iter().filter(|&&need| !uses(need).is_empty()).map(|&need| (need, true)).collect_vec();
        if !signature.reads.is_empty() {
            let read = self
                .needs
                .closure(direct.into_iter())?
                .into_iter()
                .filter(|&need| signature.reads.contains(&uses(need)));
            needs =
                needs.into_iter().chain(read.map(|need| (need, false))).unique_by(|need| need.0).collect();
        }
        let is_met = |choices: &&&[&str]| needs.iter().any(|need| choices.contains(&uses(need.0)));
        // With no cases there are no nodes to need.
        if let Some(choices) =
            signature.needs.iter().find(|it| !is_met(it) && !self.document.project.cases.is_empty())
        {
            let fault = Fault::new(format!(
                "`{}` reads the output of `uses: {}`",
                rule.name,
                choices.join("` or `uses: ")
            ));
            return Err(fault.at(name).help("add such a target to its `needs`"));
        }
        // An action sees the parameters of those that it reads, so they are part of its definition.
        let mut seen = Vec::new();
        for (node, direct) in needs.iter().copied().chain([(links.node, true)]) {
            let rule = rule_of(self.rules, node);
            let scope = Scope { item: rule.items[(node - rule.nodes.start) as usize], ..scope };
            seen.push((uses(node), direct, scope.yaml(rule.target.with())?));
            if node != links.node {
                links.needs.insert(node);
                links.reads.extend(self.products(node).ids());
            }
        }
        let case = (rule.each == Each::Cases).then(|| (links.node - rule.nodes.start) as usize);
        self.uses.insert(links.node, Use { action, with, case, needs, asking });
        Ok(Digest::of(&seen))
    }

    fn finish(&mut self, links: Links, recipe: Recipe, work: Digest) -> Checked<()> {
        let graph = &mut self.inputs.graph;
        if let Some(&manual) =
            links.needs.iter().find(|&&need| graph.recipe(need).is_manual() && !recipe.is_manual())
        {
            let fault = Fault::new(format!("this target needs `{}`, which is manual", graph.name(manual)));
            return Err(fault.help("only a target with `manual: true` may need one"));
        }
        let names = |ids: &mut dyn Iterator<Item = u32>| ids.map(|id| &graph.subjects[id]).collect_vec();
        let outputs = names(&mut graph.node(links.node).outputs.ids());
        let definition = Digest::of(&(
            work,
            outputs,
            names(&mut links.reads.iter().copied()),
            names(&mut links.mentions.iter().copied()),
        ));

        let (index, is_new) = self.recipes.insert_full(recipe);
        graph.recipes.extend(is_new.then(|| self.recipes[index].clone()));
        self.guessed.extend(links.guessed.iter().map(|&need| (links.node, need)));
        let node = &mut graph.nodes[links.node as usize];
        (node.definition, node.recipe) = (definition.0, index as u32);
        node.reads = Span::append(&mut graph.links, links.reads);
        node.mentions = Span::append(&mut graph.links, links.mentions);
        node.needs = Span::append(&mut graph.links, links.needs);
        if graph.links.len() > MOST_LINKS || graph.texts.bytes() + graph.subjects.bytes() > MOST_TEXT {
            let fault = Fault::new("the graph has more than 50 million links or 2 GiB of commands");
            return Err(fault.help("gather what many nodes share into one node first"));
        }
        Ok(())
    }
}
