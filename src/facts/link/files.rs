//! The linker's plain reads: files, their functions, and searches of the index.

use serde_json::Value as Json;
use smallvec::SmallVec;
use ustr::Ustr;

use super::{FunctionRef, Linker, Site, Target, Targets};
use crate::facts::Read;
use crate::facts::file::{File, Function, Key, Opened, Role, Variable};
use crate::facts::fingerprint::Part;
use crate::facts::ir::{Body, Call, FileId, Op};
use crate::facts::lang::{folder_of, join};

type Files = SmallVec<[FileId; 4]>;

impl<'p> Linker<'p> {
    #[inline]
    fn read(&mut self, file: FileId, read: Read) -> &'p File {
        self.log.add(read);
        self.program.load(self.storage, file)
    }

    /// A file's signatures, classes and variables.
    pub fn file(&mut self, file: FileId) -> &'p File {
        self.read(file, Read::Header(file))
    }

    pub(in crate::facts) fn file_with_positions(&mut self, file: FileId) -> &'p File {
        self.read(file, Read::File(file))
    }

    /// The functions of a file that have `key`.
    pub fn functions_with(&mut self, file: FileId, key: Key) -> impl Iterator<Item = FunctionRef> + use<'p> {
        let functions = self.read(file, Read::Part(file, Part::of_name(key))).functions_with(key);
        functions.map(move |function| FunctionRef { file, function })
    }

    pub fn function(&mut self, at: FunctionRef) -> Opened<'p> {
        Opened(self.read(at.file, Read::Part(at.file, Part::of_body(at.function))).function(at.function))
    }

    /// What is known of a function without its body.
    pub fn signature(&mut self, at: FunctionRef) -> &'p Function {
        self.file(at.file).function(at.function)
    }

    pub fn body(&mut self, at: FunctionRef) -> &'p Body {
        self.function(at).body()
    }

    pub fn op(&mut self, site: Site) -> &'p Op {
        self.body(site.function).op(site.value)
    }

    pub fn call(&mut self, site: Site) -> Option<&'p Call> {
        self.op(site).as_call()
    }

    /// The site that creates a function.
    pub fn definition_of(&mut self, at: FunctionRef) -> Site {
        let function = self.signature(at);
        at.sibling(function.parent).at(function.created)
    }

    /// The function that a site creates, if it does.
    pub fn function_at(&mut self, site: Site) -> Option<FunctionRef> {
        match self.op(site) {
            Op::Function(function) => Some(site.function.sibling(*function)),
            _ => None,
        }
    }

    /// This and the namespace need no read: a file's id comes from a search, whose answer covers both.
    pub fn path(&self, file: FileId) -> &'p str {
        &self.program.entry(file).path
    }

    pub fn namespace(&self, file: FileId) -> Option<&'static str> {
        Some(self.program.entry(file).summary.as_ref()?.namespace?.as_str())
    }

    pub fn is_statically_typed(&self) -> bool {
        self.program.front_end.is_statically_typed()
    }

    pub fn has_truthy_zero(&self) -> bool {
        self.program.front_end.has_truthy_zero()
    }

    pub fn is_published(&mut self, function: FunctionRef) -> bool {
        self.memoised(&self.program.memos.published, function, 0, |linker| {
            linker.program.front_end.is_published(linker, function)
        })
    }

    pub fn files_with(&mut self, key: Key) -> Files {
        self.log.add(Read::FilesWith(key));
        self.program.index.files_with(key).collect()
    }

    pub fn files_with_both(&mut self, one: Key, other: Key) -> Files {
        self.log.add(Read::FilesWithBoth(one, other));
        self.program.index.files_with_both(one, other).collect()
    }

    /// The files with `key`. If they are many, only those that also mention one of `companions`.
    pub fn files_near(&mut self, key: Key, companions: impl FnOnce(&mut Self) -> Vec<Key>) -> Files {
        self.log.add(Read::IsCommon(key));
        if !self.program.is_common(key) {
            return self.files_with(key);
        }
        let mut files: Files =
            companions(self).into_iter().flat_map(|other| self.files_with_both(key, other)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// The source file at a root-relative path.
    pub fn file_at(&mut self, path: &str) -> Option<FileId> {
        self.log.add(Read::FilesWith(Role::Path.key(path)));
        self.program.find(path)
    }

    /// The source files anywhere below a folder other than the root.
    pub fn files_below(&mut self, folder: &str) -> Files {
        let mut files = self.files_with(Role::PathPart.key(folder.rsplit('/').next().unwrap_or(folder)));
        files.retain(|file| {
            let entry = self.program.entry(*file);
            entry.summary.is_some()
                && entry.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        });
        files
    }

    /// A manifest's text.
    pub fn text(&mut self, file: FileId) -> &'p str {
        self.log.add(Read::File(file));
        self.program.load_text(self.storage, file)
    }

    pub fn json(&mut self, file: FileId) -> Option<&'p Json> {
        self.log.add(Read::File(file));
        self.program.load_json(self.storage, file)
    }

    /// What the project's files of settings give for `key`, if they agree.
    pub fn setting(&mut self, key: &str) -> Option<&'p str> {
        // Where there are many, they are translations.
        let files = self.files_near(Role::Settings.key(""), |_| Vec::new());
        let pairs = files
            .into_iter()
            .flat_map(|file| self.text(file).lines())
            .filter_map(|line| line.split_once(['=', ':']));
        let mut values = pairs.filter(|pair| pair.0.trim() == key).map(|pair| pair.1.trim());
        let first = values.next()?;
        values.all(|other| other == first).then_some(first)
    }

    /// The manifests with one of `names` in the nearest folder above `file` that has any.
    pub fn nearest(&mut self, file: FileId, names: &[&str]) -> Files {
        let parent = |path: &&'p str| (!path.is_empty()).then(|| folder_of(path));
        for folder in std::iter::successors(Some(self.path(file)), parent).skip(1) {
            let mut found = Files::new();
            for path in names.iter().filter_map(|name| join(folder, name)) {
                found.extend(
                    self.files_with(Role::Path.key(&path)).into_iter().find(|file| self.path(*file) == path),
                );
            }
            if !found.is_empty() {
                return found;
            }
        }
        Files::new()
    }

    /// Their folders and texts.
    pub fn nearest_manifests(&mut self, file: FileId, names: &[&str]) -> Vec<(&'p str, &'p str)> {
        self.nearest(file, names)
            .into_iter()
            .map(|manifest| (folder_of(self.path(manifest)), self.text(manifest)))
            .collect()
    }

    pub fn nearest_json(&mut self, file: FileId, names: &[&str]) -> Option<(&'p str, &'p Json)> {
        let manifest = *self.nearest(file, names).first()?;
        Some((folder_of(self.path(manifest)), self.json(manifest)?))
    }

    /// What `name` is bound to at the top level of the files that `accepts`.
    pub fn definitions(&mut self, name: Ustr, accepts: impl Fn(&Self, FileId) -> bool) -> Targets {
        let mut files = self.files_with(Role::Definition.key(&name));
        files.retain(|file| accepts(self, *file));
        super::union(files, |file| self.top_level(file, name))
    }

    pub fn definitions_in(&mut self, namespace: &str, name: Ustr) -> Targets {
        self.definitions(name, |linker, file| linker.namespace(file) == Some(namespace))
    }

    pub(super) fn top_level(&mut self, file: FileId, name: Ustr) -> Targets {
        self.file(file).top_level(name).map(|variable| assigned(file, variable)).unwrap_or_default()
    }

    /// The sites in `file` for which `matches` holds, within the functions that have `key`.
    pub fn sites_with(&mut self, file: FileId, key: Key, matches: impl Fn(&File, &Op) -> bool) -> Vec<Site> {
        let facts = self.file(file);
        let mut sites = Vec::new();
        for function in self.functions_with(file, key) {
            let values = self.body(function).values().filter(|(_, op)| matches(facts, op));
            sites.extend(values.map(|(value, _)| function.at(value)));
        }
        sites
    }
}

pub(super) fn assigned(file: FileId, variable: &Variable) -> Targets {
    let sites =
        variable.assignments.iter().map(|it| FunctionRef { file, function: it.function }.at(it.value));
    sites.map(Target::Def).collect()
}
