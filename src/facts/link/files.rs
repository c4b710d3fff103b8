//! The linker's plain reads: files, their functions, and searches of the index.

use smallvec::SmallVec;
use ustr::Ustr;

use super::{FunctionRef, Linker, Site, Target, Targets};
use crate::facts::file::{Class, File, Function, Key, Opened, Role};
use crate::facts::ir::{Body, ClassId, FileId, FunctionId};
use crate::facts::reads::{Aspect, Part, Question};

pub type Files = SmallVec<[FileId; 4]>;

impl<'p> Linker<'p> {
    #[inline]
    pub(in crate::facts) fn note(&mut self, file: FileId, part: Part) {
        self.log.add(Question::Part(file, part));
    }

    /// A file, of which the caller looks at only that part.
    #[inline]
    pub(in crate::facts) fn read(&mut self, file: FileId, part: Part) -> &'p File {
        self.note(file, part);
        self.names(file)
    }

    /// A file, in which the caller looks up only the names of functions, classes and variables.
    #[inline]
    pub fn names(&self, file: FileId) -> &'p File {
        self.program.load(self.storage, file)
    }

    /// All of a file's signatures, classes and variables.
    pub fn file(&mut self, file: FileId) -> &'p File {
        self.read(file, Aspect::Header.of(0))
    }

    pub fn functions_of(&mut self, file: FileId) -> impl DoubleEndedIterator<Item = FunctionRef> + use<> {
        (0..self.file(file).functions.len()).map(move |id| FunctionRef { file, function: FunctionId::at(id) })
    }

    /// The modules whose every name the file imports.
    pub fn wildcards(&mut self, file: FileId) -> &'p [Ustr] {
        &self.read(file, Aspect::Wildcards.of(0)).wildcards
    }

    /// What importing the file gives, where that is not its top-level names.
    pub fn exports(&mut self, file: FileId) -> Targets {
        let exports = self.read(file, Aspect::Exports.of(0)).exports.iter();
        exports.map(|&(function, value)| Target::Def(FunctionRef { file, function }.at(value))).collect()
    }

    pub fn class(&mut self, file: FileId, class: ClassId) -> &'p Class {
        self.read(file, Aspect::Members.of(class.0)).class(class)
    }

    /// All of a function.
    pub fn function(&mut self, at: FunctionRef) -> Opened<'p> {
        Opened(self.read(at.file, Aspect::Body.of(at.function.0)).function(at.function))
    }

    /// What is known of a function without its body.
    pub fn signature(&mut self, at: FunctionRef) -> &'p Function {
        self.read(at.file, Aspect::Signature.of(at.function.0)).function(at.function)
    }

    pub fn body(&mut self, at: FunctionRef) -> &'p Body {
        self.function(at).body()
    }

    /// The site that creates a function.
    pub fn definition_of(&mut self, at: FunctionRef) -> Site {
        let function = self.signature(at);
        at.sibling(function.parent).at(function.created)
    }

    /// The function, then those around it, up to the top level.
    pub fn enclosing(&mut self, at: FunctionRef) -> SmallVec<[FunctionRef; 4]> {
        let parent = |at: &FunctionRef| {
            (at.function != FunctionId::TOP_LEVEL).then(|| self.definition_of(*at).function)
        };
        std::iter::successors(Some(at), parent).collect()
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

    pub fn returns_errors(&self) -> bool {
        self.program.front_end.returns_errors()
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
        self.log.add(Question::FilesWith(key));
        self.program.index.files_with(key).collect()
    }

    pub fn files_with_both(&mut self, one: Key, other: Key) -> Files {
        self.log.add(Question::FilesWithBoth(one, other));
        self.program.index.files_with_both(one, other).collect()
    }

    pub(super) fn is_common(&mut self, key: Key) -> bool {
        self.log.add(Question::IsCommon(key));
        self.program.index.is_common(key)
    }

    /// The files with `key`. If they are many, only those that also mention one of `companions`.
    pub fn files_near(&mut self, key: Key, companions: impl FnOnce(&mut Self) -> Vec<Key>) -> Files {
        if !self.is_common(key) {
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
        self.log.add(Question::FilesWith(Role::Path.key(path)));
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

    /// What `name` is bound to at the top level of the files that `accepts`.
    pub fn definitions(&mut self, name: Ustr, accepts: impl Fn(&Self, FileId) -> bool) -> Targets {
        let mut files = self.files_with(Role::Definition.key(&name));
        files.retain(|file| accepts(self, *file));
        super::union(files, |file| self.bound_to(file, name))
    }

    pub fn definitions_in(&mut self, namespace: &str, name: Ustr) -> Targets {
        self.definitions(name, |linker, file| linker.namespace(file) == Some(namespace))
    }

    pub(super) fn bound_to(&mut self, file: FileId, name: Ustr) -> Targets {
        self.top_level(file, name).map(|variable| self.assigned(file, variable)).unwrap_or_default()
    }
}
