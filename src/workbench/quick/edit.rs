//! Applies the edits of an agent that cannot write files itself.

use std::fs;

use camino::{Utf8Component, Utf8Path};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Context, Result};
use crate::text::in_line_ends_of;
use crate::workbench::agent::invalid;

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// Relative to the top of the repository.
    path: String,
    /// Text that occurs exactly once in the file. Empty for a new file.
    old: String,
    /// What takes its place.
    new: String,
}

impl Edit {
    pub fn apply(&self, root: &Utf8Path) -> Result<()> {
        let Self { path, old, new } = self;
        if !is_within(root, path.as_ref()) {
            return Err(invalid(format!("an edit of {path} leads out of the repository's files")));
        }
        let file = root.join(path);
        let text = match fs::read_to_string(&file) {
            Err(_) if old.is_empty() && !file.exists() => new.clone(),
            Err(cause) => return Err(invalid(format!("cannot edit {path}: {cause}"))),
            Ok(text) => {
                // Models write line feeds, whatever they have read. Only a file of mixed endings has such a text.
                let is_as_written = old.contains('\n') && text.contains(old);
                let [old, new] = [old, new]
                    .map(|part| if is_as_written { part.clone() } else { in_line_ends_of(&text, part) });
                match text.matches(&old).count() {
                    1 => text.replacen(&old, &new, 1),
                    count => {
                        return Err(invalid(format!("the old text of an edit is in {path} {count} times")));
                    }
                }
            }
        };
        fs::create_dir_all(file.parent().unwrap_or(root))
            .and_then(|()| fs::write(&file, text))
            .or_failed(|| format!("cannot write {path}"))
    }
}

/// Whether writing to `path` stays among the files below `root`, through no link and out of git's own.
pub(super) fn is_within(root: &Utf8Path, path: &Utf8Path) -> bool {
    let is_plain = |part| match part {
        Utf8Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        other => other == Utf8Component::CurDir,
    };
    path.components().all(is_plain) && path.ancestors().all(|part| !root.join(part).is_symlink())
}
