//! From YAML to a checked, expanded graph. It does not know what any action does.

mod dag;
mod decode;
mod disk;
mod document;
mod expand;
mod fault;
mod inputs;
mod link;
mod needs;
mod order;
pub mod paths;
mod pieces;
mod recipe;
mod shell;
mod subject;
mod syntax;
pub mod table;
mod template;
mod yaml;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

pub use self::dag::{Graph, NodeId, SubjectId, Work, node_name};
pub use self::disk::{Listing, is_absence};
use self::document::{Document, Reader};
use self::fault::{Checked, Fault, Within};
pub use self::paths::Filter;
pub use self::shell::fill_gaps;
pub use self::subject::Subject;
pub use self::syntax::schema;
use self::yaml::Yaml;
use crate::case::Case;
use crate::error::{Error, Result};
use crate::model::{Budget, Models};
use crate::settings::Analysis;

/// Where a graph comes from.
pub enum Source {
    File(Utf8PathBuf),
    /// A graph that a command put together.
    Bundled {
        /// Stands for the file's stem, in the paths of outputs.
        name: String,
        /// YAML or JSON, which may `include: [builtin:loop]` and override its targets.
        text: String,
        /// The absolute folder that takes the outputs and the state. It is made if it is missing.
        root: Utf8PathBuf,
        cases: Vec<Case>,
        analysis: Analysis,
    },
}

impl Source {
    /// A graph that a command has put together, whose strings may be its user's own words.
    pub fn bundled(
        name: &str,
        graph: &serde_json::Value,
        root: Utf8PathBuf,
        cases: Vec<Case>,
        analysis: Analysis,
    ) -> Self {
        Self::Bundled { name: name.to_owned(), text: verbatim(graph), root, cases, analysis }
    }

    fn name(&self) -> &str {
        match self {
            Self::File(file) => file.file_stem().unwrap_or("loop"),
            Self::Bundled { name, .. } => name,
        }
    }

    fn folder(&self) -> Checked<Utf8PathBuf> {
        match self {
            Self::File(file) if !file.exists() => {
                let fault = Fault::new(format!("there is no graph file {file}"));
                Err(fault.help("name one, as in `ousast build site.yaml`, or write one with `ousast init`"))
            }
            Self::File(file) => document::folder_of(file),
            Self::Bundled { root, .. } => Ok(root.canonicalize_utf8().unwrap_or_else(|_| root.clone())),
        }
    }

    /// The project, if the graph says nothing but its targets. That is known without reading it.
    pub fn plain_project(&self) -> Result<Project> {
        let folder = self.folder().map_err(|fault| fault.locate(&[]))?;
        Ok(Project { name: self.name().to_owned(), root: folder.clone(), folder, ..Project::default() })
    }

    /// Reads the graph without expanding its targets.
    pub fn project(&self, sets: &[(String, String)]) -> Result<Project> {
        Reader::run(|reader| Ok(Document::read(reader, self, sets)?.project))
    }

    /// Points an error at the entry of a target's `inputs` or `tools` that names `path`.
    pub fn blame(
        &self,
        sets: &[(String, String)],
        target: &str,
        path: &str,
        message: &str,
        help: &str,
    ) -> Error {
        let blamed = Reader::run(|reader| -> Checked<()> {
            let fault = Fault::new(message).help(help);
            let document = Document::read(reader, self, sets)?;
            let Some((name, target)) = document.targets.get_key_value(target) else { return Err(fault) };
            let entries = target.inputs().texts()?.into_iter().chain(target.tools().texts()?);
            let entry = entries.into_iter().find(|entry| paths::normalise(entry) == path);
            Err(fault.at(entry.unwrap_or(target.inputs().place())).at(name))
        });
        blamed.expect_err("it always faults")
    }
}

/// What a graph says besides its targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    /// The graph file's stem.
    pub name: String,
    /// The absolute folder of the graph file, where a `.env` may be.
    pub folder: Utf8PathBuf,
    /// Absolute.
    pub root: Utf8PathBuf,
    pub cases: Vec<Case>,
    pub analysis: Analysis,
    /// The `memory` key, as written.
    pub memory: Option<String>,
    pub models: Models,
}

impl Project {
    /// Reads a graph file without expanding its targets.
    pub fn load(file: &Utf8Path) -> Result<Self> {
        Source::File(file.to_owned()).project(&[])
    }
}

/// Whether a target that uses an action has `each: cases`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    EachCase,
    Once,
    Either,
}

/// An action's `with`, as the action's own type.
pub type Parameters = Arc<dyn Any + Send + Sync>;

/// What the loader must know of an action.
#[derive(Clone, Copy)]
pub struct Signature {
    pub name: &'static str,
    pub scope: Scope,
    pub reads: &'static [&'static str],
    pub needs: &'static [&'static [&'static str]],
    pub takes_model: bool,
    pub runs_commands: bool,
    pub with: Form,
}

/// How an action's `with` is read and described.
#[derive(Clone, Copy)]
pub struct Form {
    parse: fn(Yaml) -> Checked<Parameters>,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Form {
    pub const fn of<With: DeserializeOwned + JsonSchema + Send + Sync + 'static>() -> Self {
        Self { parse: |with| Ok(Arc::new(With::deserialize(with)?)), schema: With::json_schema }
    }
}

/// A node's use of an action.
pub struct Use {
    /// Its index among the signatures.
    pub action: usize,
    pub with: Parameters,
    pub case: Option<usize>,
    /// The actions' nodes that it reads, and whether each is named in its `needs`.
    pub needs: Vec<(NodeId, bool)>,
    pub asking: Option<Asking>,
}

/// A target's `model` and `budget`.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Asking {
    pub model: String,
    pub budget: Option<Budget>,
}

/// The part of a loaded graph that is never stored.
#[derive(Default)]
pub struct Details {
    pub project: Project,
    pub uses: FxHashMap<NodeId, Use>,
    /// What `env` sets.
    pub values: FxHashMap<NodeId, Vec<(String, String)>>,
}

pub struct Options<'a> {
    pub actions: &'a [Signature],
    pub cache_dir: &'a Utf8Path,
    /// Whether an earlier build wrote this file, which is then no source.
    pub leftover: &'a dyn Fn(&str) -> bool,
}

/// A graph that has been read and is not yet expanded.
pub struct Draft<'r, 'a> {
    document: Document<'a>,
    reader: &'r Reader<'a>,
}

/// Reads a graph and hands it to `work`, which can learn its root before it pays for expansion.
pub fn read<T>(
    source: &Source,
    sets: &[(String, String)],
    work: impl FnOnce(Draft) -> Result<T>,
) -> Result<T> {
    Reader::run(|reader| Ok(work(Draft { document: Document::read(reader, source, sets)?, reader })))?
}

impl Draft<'_, '_> {
    pub fn project(&self) -> &Project {
        &self.document.project
    }

    pub fn expand(&self, options: &Options) -> Result<(Graph, Details)> {
        self.try_expand(options).map_err(|fault| self.reader.locate(fault))
    }

    fn try_expand(&self, options: &Options) -> Checked<(Graph, Details)> {
        let (document, arena) = (&self.document, self.reader.arena);
        let root = Utf8Path::new(arena.alloc_str(document.project.root.as_str()));
        let mut disk =
            disk::Disk::new(root, Utf8Path::new(arena.alloc_str(options.cache_dir.as_str())), arena);
        let scope = template::Scope::new(arena, &document.vars);
        let expand::Expansion { rules, graph, folders } =
            expand::expand(document, scope, &mut disk, options)?;
        let needs = needs::Needs::new(&rules, &document.targets, scope);
        let inputs = inputs::Inputs::new(graph, folders, &mut disk, arena, options.leftover);
        let (mut graph, details) = link::link(document, &rules, &needs, inputs, scope, options.actions)?;

        if !document.default.is_null() {
            let default = graph.named(&document.default.texts()?)?;
            if let Some(&manual) = default.iter().find(|&&node| graph.recipe(node).is_manual()) {
                let fault =
                    Fault::new(format!("`{}` is manual, so it cannot be a default", graph.target(manual)));
                return Err(fault.at(document.default.place()));
            }
            graph.default = Some(default);
        }
        for (file, digest) in &self.reader.read {
            let path = file.strip_prefix(root).unwrap_or(file).as_str();
            if let Some((_, node)) = graph.producer(&paths::normalise(path)) {
                let fault = Fault::new(format!("{path} is part of the graph, so it cannot be an output"));
                return Err(fault.at(expand::rule_of(&rules, node).name));
            }
            graph.consulted.push((graph.subjects.intern(&Subject::Mention(path).encode()), *digest));
        }
        for (folder, listing) in disk.listed() {
            let digest = listing.digest(folder, &graph);
            graph.consulted.push((graph.subjects.intern(&Subject::Listing(folder).encode()), digest));
        }
        Ok((graph, details))
    }
}

/// A graph's text, in which users' words stay as they are: no expression, and nothing that YAML reads otherwise.
fn verbatim(graph: &serde_json::Value) -> String {
    let is_special = |c: char| {
        c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let escape = |c: char| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    graph.to_string().replace("${{", "${{ '${{' }}").chars().map(escape).collect()
}

/// Reads a cases file. Its folders are relative to the file.
pub fn load_cases(file: &Utf8Path) -> Result<Vec<Case>> {
    Reader::run(|reader| {
        Ok(reader.cases_file(file, template::Scope::new(reader.arena, &Default::default()))?.0)
    })
}

/// Reads the `analysis` key, and nothing else, from the graph file of a repository that is being scanned.
/// Its paths are relative to the file, and must stay inside the file's folder.
pub fn load_analysis(file: &Utf8Path) -> Result<Analysis> {
    read_analysis(file, false)
}

/// As [`load_analysis`], for a file that the user named, whose paths may lead anywhere.
pub fn load_config(file: &Utf8Path) -> Result<Analysis> {
    read_analysis(file, true)
}

/// The `models` and `budget` of a graph file that the user named, and which of its targets name a model.
pub fn load_models(file: &Utf8Path) -> Result<(Models, BTreeMap<String, Asking>)> {
    Reader::run(|reader| {
        let document = Document::read(reader, &Source::File(file.to_owned()), &[])?;
        let (scope, mut named) = (template::Scope::new(reader.arena, &document.vars), BTreeMap::new());
        for (&name, &target) in &document.targets {
            let asking = recipe::asking(target, scope, &document.project.models).within(name)?;
            named.extend(asking.map(|asking| (name.to_owned(), asking)));
        }
        Ok((document.project.models, named))
    })
}

fn read_analysis(file: &Utf8Path, trusted: bool) -> Result<Analysis> {
    Reader::run(|reader| {
        let top = match reader.file(file) {
            // Other tools have files of this name too.
            Err(_) if !trusted && reader.lacks("analysis:") => Yaml::Null,
            top => top?,
        };
        let (settings, folder) = (top.get("analysis"), document::folder_of(file)?);
        let vars = document::own_vars(top, &[], reader.arena).unwrap_or_default();
        let settings = template::Scope::new(reader.arena, &vars).yaml(settings)?;
        for path in settings.get("rules").texts()?.into_iter().chain(settings.get("policy").text()?) {
            let real = folder.join(path).canonicalize_utf8().unwrap_or_else(|_| folder.clone());
            if !trusted && (paths::leaves_root(&paths::normalise(path)) || !real.starts_with(&folder)) {
                return Err(Fault::new(format!("`{path}` leads out of the repository"))
                    .at(path)
                    .help("if you trust this file, name it with --config"));
            }
        }
        document::analysis(settings, &folder)
    })
}
