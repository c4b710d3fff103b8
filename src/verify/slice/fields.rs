//! What a field holds when the object's own history is out of sight: what its class, or any file, writes there.

use super::stack::Stack;
use super::writers::{CALL_DEPTH, Sought};
use super::{Cursor, Leaf, Slicer};
use crate::facts::file::Role;
use crate::facts::ir::{Const, FileId, Op, Point};
use crate::facts::link::{Effort, FunctionRef, Site, Target};
use crate::facts::path::Path;
use crate::rules::Meaning;
use crate::verify::knowledge::means;

impl Slicer<'_, '_, '_> {
    /// Follows what constructors write to the object that the call at the cursor makes.
    pub(super) fn constructed(&mut self, cursor: Cursor, constructors: &[FunctionRef]) {
        for constructor in constructors {
            let Some(this) = self.solver.linker.signature(*constructor).receiver() else { continue };
            let (object, calls_left) = (constructor.at(this.value), CALL_DEPTH + 1);
            let sought =
                Sought { object, path: cursor.path, stack: cursor.stack, is_certain: true, calls_left };
            let (writes, _) = self.writes_in_callee(sought, cursor.site);
            self.link_writes(writes, None, None);
        }
    }

    /// Follows what a class and its ancestors declare a field to start as.
    pub(super) fn initial_values(&mut self, class: Site, path: Path) {
        self.end(Leaf::Constant);
        let Some(name) = path.field() else { return };
        for ancestor in self.solver.linker.lineage(class).into_iter().filter_map(Target::site) {
            let declared = self.solver.linker.declared_members(ancestor, name);
            declared.into_iter().filter_map(Target::site).for_each(|value| self.jump(value, path.rest()));
        }
    }

    pub(super) fn field_of_any_instance(&mut self, cursor: Cursor) {
        let Some(name) = cursor.path.field() else { return };
        let linker = &mut self.solver.linker;
        let receivers = linker.receivers(cursor.site.function);
        let classes = receivers.iter().filter_map(|owner| owner.site());
        let family: Vec<_> =
            classes.flat_map(|class| linker.lineage(class)).filter_map(Target::site).collect();
        let mut files: Vec<_> =
            family.iter().map(|class| class.function.file).chain([cursor.site.function.file]).collect();
        files.sort_unstable();
        files.dedup();
        self.writes_to_field(&files, cursor.path, |owner| {
            owner.site().is_some_and(|class| family.contains(&class))
        });
        let is_declared_only = self.edges.is_empty();
        for class in &family {
            let declared = self.solver.linker.declared_members(*class, name);
            declared
                .into_iter()
                .filter_map(Target::site)
                .for_each(|value| self.jump_unless_blank(value, cursor.path.rest()));
        }
        if is_declared_only && self.edges.is_empty() {
            let members = self.solver.linker.members_of(&receivers, name);
            members
                .into_iter()
                .filter_map(Target::site)
                .for_each(|value| self.jump_unless_blank(value, cursor.path.rest()));
        }
    }

    /// A field that is declared with no value and no annotation says nothing.
    fn jump_unless_blank(&mut self, value: Site, path: Path) {
        if *self.solver.linker.op(value) != Op::Const(Const::Null)
            || self.solver.linker.hints(value).nth(1).is_some()
        {
            self.jump(value, path);
        }
    }

    /// Follows what any file writes to a field of a module, or of an object that a framework shares.
    pub(super) fn shared_writes(&mut self, cursor: Cursor) {
        let Some(name) = cursor.path.field() else { return };
        let mut owners = self.solver.linker.resolve(cursor.site, Effort::LOCAL);
        let book = self.solver.book;
        owners.retain(|owner| match owner {
            Target::Api(api) => means(&book.facts(&[*api]), Meaning::Shared),
            Target::Module(_) => true,
            Target::Def(site) => {
                site.function.file != cursor.site.function.file
                    || matches!(self.solver.linker.op(*site), Op::Class(_))
            }
            _ => false,
        });
        if !owners.is_empty() {
            let files = self.solver.linker.files_near(Role::Store.key(&name), |_| Vec::new());
            self.writes_to_field(&files, cursor.path, |owner| owners.contains(owner));
        }
    }

    /// Follows the writes in `files` to the field that `path` starts with, on objects that `is_owner`.
    fn writes_to_field(&mut self, files: &[FileId], path: Path, is_owner: impl Fn(&Target) -> bool) {
        let Some(name) = path.field() else { return };
        let files: Vec<_> = files.iter().map(|file| self.solver.linker.objects_with(*file, name)).collect();
        for &object in files.iter().flat_map(|objects| objects.iter()) {
            if !self.spend() {
                break;
            }
            if self.solver.linker.resolve(object, Effort::LOCAL).iter().any(&is_owner) {
                let sought = Sought { object, path, stack: Stack::EMPTY, is_certain: false, calls_left: 0 };
                let (mut writes, _) = self.writes_before(sought, &[Point::ANYWHERE]);
                writes.retain(|write| !self.updates_settings(object, path, write.by));
                self.link_distant_writes(writes);
            }
        }
    }

    /// Whether a module's table is written in bulk or by a computed key, where one entry is sought by name.
    /// That is how settings are loaded and saved, and it does not make each of them input.
    fn updates_settings(&mut self, object: Site, path: Path, write: Site) -> bool {
        let linker = &mut self.solver.linker;
        path.rest().has_named_field()
            && matches!(linker.op(object), Op::Captured(_) | Op::Global(_) | Op::Import(_))
            && linker
                .resolve(object, Effort::LOCAL)
                .iter()
                .any(|it| matches!(it, Target::Def(_) | Target::Module(_)))
            && !matches!(linker.op(write), Op::SetAttr(..))
    }
}
