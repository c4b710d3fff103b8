//! What each use of a name refers to, tabled once, so that many definitions of the name do not each search them all.

use std::sync::Arc;

use ustr::Ustr;

use super::{Effort, Linker, Site, Target};
use crate::facts::file::{Key, Role};
use crate::facts::ir::{FileId, Op, paired_with};
use crate::facts::name_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Listing {
    /// A file's mentions, by the definition that they mean.
    MentionsIn(FileId),
    /// Those of all files, or of the files that also have this key.
    Mentions(Option<Key>),
    /// The values that a file stores, by their owner: a library's object, or the definition of another or its class.
    StoresIn(FileId),
    /// The definitions of a file's methods, by each class that they belong to or descend from.
    MethodsIn(FileId),
}

/// Sorted by target.
pub(super) type Table = Arc<[(Target, Site)]>;

impl Linker<'_> {
    /// What goes by `name` and is listed under `target`.
    pub(super) fn listed(&mut self, listing: Listing, name: Ustr, target: Target) -> Vec<Site> {
        // Most look-ups are of a name that the file never stores, which needs no table.
        if let Listing::StoresIn(file) = listing
            && self.functions_with(file, Role::Store.key(&name)).next().is_none()
        {
            return Vec::new();
        }
        paired_with(&self.table(listing, name), target).collect()
    }

    fn table(&mut self, listing: Listing, name: Ustr) -> Table {
        self.memoised(&self.program.memos.tables, (listing, name), 0, |linker| {
            let mut rows = match listing {
                Listing::MentionsIn(file) => linker.mentions_in(file, name),
                Listing::Mentions(companion) => linker.mentions(companion, name),
                Listing::StoresIn(file) => linker.stores_in(file, name),
                Listing::MethodsIn(file) => linker.methods_by_ancestor(file, name),
            };
            rows.sort_by_key(|(target, _)| *target);
            rows.into()
        })
    }

    fn mentions_in(&mut self, file: FileId, name: Ustr) -> Vec<(Target, Site)> {
        let is_mention =
            |file: &_, op: &Op| !matches!(op, Op::Captured(_)) && name_of(file, op) == Some(&name);
        let mut rows = Vec::new();
        for mention in self.sites_with(file, Role::Mention.key(&name), is_mention) {
            let meant = self.afresh(|linker| linker.resolve(mention, Effort::LOCAL)).into_iter();
            rows.extend(meant.filter(|it| matches!(it, Target::Def(_))).map(|target| (target, mention)));
        }
        rows
    }

    fn mentions(&mut self, companion: Option<Key>, name: Ustr) -> Vec<(Target, Site)> {
        let (key, mut rows) = (Role::Mention.key(&name), Vec::new());
        let files = match companion {
            Some(companion) => self.files_with_both(key, companion),
            None => self.files_with(key),
        };
        files
            .into_iter()
            .for_each(|file| rows.extend_from_slice(&self.table(Listing::MentionsIn(file), name)));
        rows
    }

    fn stores_in(&mut self, file: FileId, name: Ustr) -> Vec<(Target, Site)> {
        let is_store = |_: &_, op: &Op| matches!(op, Op::SetAttr(_, field, _) if *field == name);
        let mut rows = Vec::new();
        for store in self.sites_with(file, Role::Store.key(&name), is_store) {
            let Op::SetAttr(object, _, value) = self.op(store) else { continue };
            let owners = self.resolve(store.with(*object), Effort::LOCAL).into_iter();
            rows.extend(owners.map(|owner| (owner.site().map_or(owner, Target::Def), store.with(*value))));
        }
        rows
    }

    fn methods_by_ancestor(&mut self, file: FileId, name: Ustr) -> Vec<(Target, Site)> {
        let mut rows = Vec::new();
        for method in self.methods_in(file, name) {
            let definition = self.definition_of(method);
            for class in self.receivers(method).into_iter().filter_map(Target::site) {
                rows.extend(self.lineage(class).into_iter().map(|ancestor| (ancestor, definition)));
            }
        }
        rows
    }
}
