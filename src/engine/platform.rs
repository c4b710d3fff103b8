//! All that differs between Linux and other systems.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

/// The locale in which names are UTF-8, and nothing else changes.
pub const UTF_8: &str = if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" };

/// Binds the calling thread, and so the processes that it starts, to reading below `readable` and to any access
/// below `writable`.
#[cfg(target_os = "linux")]
pub fn confine(readable: impl Iterator<Item = Utf8PathBuf>, writable: &Utf8Path) -> io::Result<()> {
    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
    };

    let (read, all) = (AccessFs::from_read(ABI::V3), AccessFs::from_all(ABI::V3));
    let writable = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/shm", writable.as_str()];
    let restrict = || {
        let ruleset = Ruleset::default().handle_access(all)?.create()?;
        let ruleset = ruleset.add_rules(path_beneath_rules(readable, read))?;
        ruleset.add_rules(path_beneath_rules(writable, all))?.restrict_self()
    };
    match restrict().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("this kernel has no Landlock")),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn confine(_: impl Iterator<Item = Utf8PathBuf>, _: &Utf8Path) -> io::Result<()> {
    Err(io::Error::other("it needs Linux's Landlock"))
}
