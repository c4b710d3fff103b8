//! A graph file with its includes, variables, cases and settings: all that comes before expansion.

use bumpalo::Bump;
use camino::{Utf8Path, Utf8PathBuf};
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Deserialize;

use super::fault::{Checked, Fault, Text, Within};
use super::syntax::{CasesFile, GraphFile, Target};
use super::template::{Scope, Vars};
use super::yaml::Yaml;
use super::{Project, Source};
use crate::case::Case;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::input;
use crate::model::{Endpoint, Models};
use crate::settings::Analysis;

static BUILTIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/graphs/builtin");

const LARGEST_FILE: u64 = 256 << 20;

/// Reads YAML files, and keeps their text for the errors that point into it.
pub struct Reader<'a> {
    pub arena: &'a Bump,
    texts: Vec<Text<'a>>,
    /// Each file's absolute path and digest.
    pub read: Vec<(Utf8PathBuf, Digest)>,
}

impl<'a> Reader<'a> {
    /// Runs `work`, and points its fault at the file and line.
    pub fn run<T>(work: impl FnOnce(&mut Reader) -> Checked<T>) -> Result<T> {
        let arena = Bump::new();
        let mut reader = Reader { arena: &arena, texts: Vec::new(), read: Vec::new() };
        work(&mut reader).map_err(|fault| reader.locate(fault))
    }

    pub fn locate(&self, fault: Fault) -> Error {
        fault.locate(&self.texts)
    }

    /// Whether a file was read, and does not hold this text.
    pub fn lacks(&self, text: &str) -> bool {
        self.texts.last().is_some_and(|file| !file.text.contains(text))
    }

    pub fn file(&mut self, path: &Utf8Path) -> Checked<Yaml<'a>> {
        let unreadable = |error| Fault::new(format!("cannot read {path}: {error}"));
        let bytes = input::read(path, LARGEST_FILE, "use `each` for repeated targets")
            .map_err(|error| Fault::new(error.with_remedy()))?;
        self.read.push((camino::absolute_utf8(path).map_err(unreadable)?, Digest::of_bytes(&bytes)));
        let text = self.arena.alloc_str(&encoding_rs::UTF_8.decode(&bytes).0);
        drop(bytes);
        self.parse(path.as_str(), text)
    }

    fn parse(&mut self, name: &str, text: &'a str) -> Checked<Yaml<'a>> {
        self.texts.push(Text { name: self.arena.alloc_str(name), text });
        Yaml::parse(text, self.arena)
    }

    /// The cases of a file, and the values that stand for them as items.
    pub fn cases_file(
        &mut self,
        path: &Utf8Path,
        scope: Scope<'_, 'a>,
    ) -> Checked<(Vec<Case>, &'a [Yaml<'a>])> {
        let file = CasesFile::new(scope.yaml(self.file(path)?)?)?;
        let (mut cases, items) = cases(file.cases(), &folder_of(path)?)?;
        let (split, population) =
            (Option::deserialize(file.split())?, Option::<String>::deserialize(file.population())?);
        for case in &mut cases {
            case.split = case.split.or(split);
            case.population = case.population.take().or_else(|| population.clone());
        }
        Ok((cases, items))
    }
}

pub struct Document<'a> {
    pub project: Project,
    pub vars: Vars<'a>,
    pub pools: IndexMap<&'a str, u32>,
    pub default: Yaml<'a>,
    /// The cases, as the items of `each: cases`.
    pub cases: Option<&'a [Yaml<'a>]>,
    pub targets: Targets<'a>,
}

pub type Targets<'a> = IndexMap<&'a str, Target<'a>, FxBuildHasher>;

impl<'a> Document<'a> {
    pub fn read(reader: &mut Reader<'a>, source: &Source, sets: &[(String, String)]) -> Checked<Self> {
        let arena = reader.arena;
        let (name, folder) = (source.name().to_owned(), source.folder()?);
        let top = graph_file(match source {
            Source::File(file) => reader.file(file)?,
            Source::Bundled { text, .. } => reader.parse(&name, arena.alloc_str(text))?,
        })?;
        if top.version().is_null() {
            return Err(Fault::new("the graph has no `version`")
                .at(top.0.place())
                .help("start it with `version: 1`"));
        }

        // Includes are found from the root, so it can use only the top file's variables.
        let own = own_vars(top.0, sets, arena)?;
        let root = match Scope::new(arena, &own).yaml(top.root())?.text()? {
            Some(root) => existing(&folder.join(root)).within(root)?,
            None => folder.clone(),
        };
        let mut includes = Includes {
            reader,
            root: &root,
            vars: &own,
            files: Vec::new(),
            seen: FxHashSet::default(),
            open: Vec::new(),
        };
        let targets = includes.add(top, &folder)?;
        let files = includes.files;

        let declared = files
            .iter()
            .map(|file| file.vars().entries())
            .flatten_ok()
            .map_ok(|&entry| entry)
            .try_collect()?;
        let vars = resolve(declared, sets, arena, false)?;
        let scope = Scope::new(arena, &vars);
        let setting = |key: fn(GraphFile<'a>) -> Yaml<'a>| {
            scope.yaml(
                files.iter().rev().map(|&file| key(file)).find(|value| !value.is_null()).unwrap_or_default(),
            )
        };
        let mut pools = IndexMap::new();
        for &(name, depth) in
            files.iter().map(|file| file.pools().entries()).flatten_ok().collect::<Checked<Vec<_>>>()?
        {
            pools.insert(name, std::num::NonZeroU32::deserialize(scope.yaml(depth)?).within(name)?.get());
        }
        let (analysis, cases) = match source {
            Source::Bundled { cases, analysis, .. } => {
                let id = |case: &Case| Yaml::Text(arena.alloc_str(&case.id));
                (analysis.clone(), Some((cases.clone(), &*arena.alloc_slice_fill_iter(cases.iter().map(id)))))
            }
            Source::File(_) => {
                let cases = match setting(GraphFile::cases)? {
                    Yaml::Null => None,
                    Yaml::Text(path) => Some(reader.cases_file(&root.join(path), scope).within(path)?),
                    list => Some(self::cases(list, &root)?),
                };
                (self::analysis(setting(GraphFile::analysis)?, &root)?, cases)
            }
        };
        let (cases, items) = cases.unzip();
        let memory = setting(GraphFile::memory)?.text()?.map(str::to_owned);
        let default = setting(GraphFile::default)?;
        let mut models =
            Models { budget: Option::deserialize(setting(GraphFile::budget)?)?, ..Models::default() };
        for file in &files {
            for (name, entry) in IndexMap::<_, Endpoint>::deserialize(scope.yaml(file.models())?)? {
                models.entries.insert(name, entry.beside(&folder));
            }
        }
        // A bundled graph stands for one in the current folder, where the user's `.env` is.
        let folder =
            if let Source::File(_) = source { folder } else { existing(".".into()).unwrap_or(folder) };
        let project =
            Project { name, folder, root, cases: cases.unwrap_or_default(), analysis, memory, models };
        Ok(Self { project, vars, pools, default, cases: items, targets })
    }
}

fn graph_file(yaml: Yaml) -> Checked<GraphFile> {
    let file = GraphFile::new(yaml)?;
    match file.version().text()? {
        None | Some("1") => Ok(file),
        Some(other) => Err(Fault::new(format!("unknown version `{other}`"))
            .at(other)
            .help("this ousast reads version 1")),
    }
}

/// The variables of one file that need none from its includes.
pub fn own_vars<'a>(file: Yaml<'a>, sets: &[(String, String)], arena: &'a Bump) -> Checked<Vars<'a>> {
    resolve(file.get("vars").entries()?.iter().copied().collect(), sets, arena, true)
}

/// Applies `--set`, and lets each variable use those before it. A `partial` list may lack some.
fn resolve<'a>(
    mut declared: Vars<'a>,
    sets: &[(String, String)],
    arena: &'a Bump,
    partial: bool,
) -> Checked<Vars<'a>> {
    if let Some((name, _)) = sets.iter().find(|(name, _)| !partial && !declared.contains_key(name.as_str())) {
        return Err(Fault::unknown("variable", name, declared.keys().copied()));
    }
    let text = |text: &str| Yaml::Text(arena.alloc_str(text));
    let mut vars = Vars::new();
    for (name, value) in declared.drain(..) {
        let value = match (sets.iter().rfind(|set| set.0 == name), value) {
            (Some((_, set)), Yaml::List(_)) => {
                let words = shlex::split(set)
                    .ok_or_else(|| Fault::new(format!("`--set {name}` has an open quote")))?;
                Yaml::List(arena.alloc_slice_fill_iter(words.iter().map(|word| text(word))))
            }
            (Some((_, set)), _) => text(set),
            (None, _) => match Scope::new(arena, &vars).yaml(value) {
                Err(_) if partial => continue,
                value => value.within(name)?,
            },
        };
        vars.insert(name, value);
    }
    Ok(vars)
}

struct Includes<'r, 'a> {
    reader: &'r mut Reader<'a>,
    root: &'r Utf8Path,
    vars: &'r Vars<'a>,
    /// Each after those that it includes.
    files: Vec<GraphFile<'a>>,
    seen: FxHashSet<Utf8PathBuf>,
    open: Vec<Utf8PathBuf>,
}

impl<'a> Includes<'_, 'a> {
    /// The targets of a file, over those of its includes.
    fn add(&mut self, file: GraphFile<'a>, folder: &Utf8Path) -> Checked<Targets<'a>> {
        let arena = self.reader.arena;
        let mut targets = Targets::default();
        for include in Scope::new(arena, self.vars).yaml(file.include())?.texts()? {
            for (name, target) in self.include(include, folder).within(include)? {
                if targets.insert(name, target).is_some() {
                    return Err(Fault::new(format!("two included files define `{name}`"))
                        .at(name)
                        .help("rename one"));
                }
            }
        }
        for &(name, keys) in file.targets().entries()? {
            let mut target = Target::new(keys).within(name)?;
            // With no work of its own, an override changes only the keys that it gives.
            if let Some(included) =
                targets.get(name).filter(|_| target.run().is_null() && target.uses().is_null())
            {
                let entries =
                    keys.entries()?.iter().chain(included.0.entries()?).copied().unique_by(|entry| entry.0);
                target = Target(Yaml::Map(arena.alloc_slice_copy(&entries.collect_vec())));
            }
            targets.insert(name, target);
        }
        self.files.push(file);
        Ok(targets)
    }

    fn include(&mut self, include: &'a str, folder: &Utf8Path) -> Checked<Targets<'a>> {
        let builtin = include.strip_prefix("builtin:");
        let path = match builtin {
            Some(_) => include.into(),
            None => existing(&self.root.join(include)).or_else(|_| existing(&folder.join(include)))?,
        };
        if self.open.contains(&path) {
            return Err(Fault::new(format!("{include} includes itself")));
        } else if !self.seen.insert(path.clone()) {
            return Ok(Targets::default());
        }
        let yaml = match builtin {
            Some(name) => {
                let text = BUILTIN.get_file(format!("{name}.yaml")).and_then(|file| file.contents_utf8());
                let names = BUILTIN.files().filter_map(|file| file.path().file_stem()?.to_str());
                self.reader
                    .parse(include, text.ok_or_else(|| Fault::unknown("bundled graph", name, names))?)?
            }
            None => self.reader.file(&path)?,
        };
        self.open.push(path.clone());
        let targets = self.add(graph_file(yaml)?, path.parent().unwrap_or(folder));
        self.open.pop();
        targets
    }
}

fn cases<'a>(list: Yaml<'a>, base: &Utf8Path) -> Checked<(Vec<Case>, &'a [Yaml<'a>])> {
    let Yaml::List(items) = list else { return Err(list.is_not("a list of cases")) };
    let cases = items.iter().map(|&item| Ok(Case { base: base.to_owned(), ..Case::deserialize(item)? }));
    let cases = cases.collect::<Checked<_>>()?;
    let ids = || items.iter().map(|item| item.get("id").place());
    ids().try_for_each(check_folder_name)?;
    match ids().duplicates().next() {
        Some(id) => Err(Fault::new(format!("two cases have the id `{id}`")).at(id).help("give each its own")),
        None => Ok((cases, items)),
    }
}

/// The names of cases, and of targets that use actions, become folders.
pub fn check_folder_name(name: &str) -> Checked<()> {
    if matches!(name, "" | "." | "..") || name.contains('/') {
        return Err(Fault::new(format!("`{name}` cannot name a folder"))
            .at(name)
            .help("choose a name without `/`"));
    }
    Ok(())
}

pub fn analysis(settings: Yaml, root: &Utf8Path) -> Checked<Analysis> {
    let mut analysis = Analysis::deserialize(settings)?;
    analysis.rules.iter_mut().chain(&mut analysis.policy).for_each(|path| *path = root.join(&path));
    Ok(analysis)
}

fn existing(path: &Utf8Path) -> Checked<Utf8PathBuf> {
    path.canonicalize_utf8().map_err(|error| Fault::new(format!("cannot find {path}: {error}")))
}

pub fn folder_of(file: &Utf8Path) -> Checked<Utf8PathBuf> {
    existing(file.parent().filter(|folder| *folder != "").unwrap_or(".".into()))
}
