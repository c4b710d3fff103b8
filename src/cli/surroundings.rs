//! What a command finds around it: the current folder, the usual graph file, variables and signals.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::error::{Context, Exit, Result};

pub const DEFAULT_FILE: &str = "loop.yaml";

/// How long interrupted work has to wind down. A killed build loses only what was under way.
const GRACE: Duration = Duration::from_secs(5);

/// Set by the first signal. A second ends the process at once, and so does the end of the grace.
pub static INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        let second = signal_hook::flag::register_conditional_shutdown(
            signal,
            Exit::Interrupted.code().into(),
            flag.clone(),
        );
        second
            .and_then(|_| signal_hook::flag::register(signal, flag.clone()))
            .expect("these signals can be handled");
    }
    let mut signals = Signals::new([SIGINT, SIGTERM]).expect("these signals can be handled");
    std::thread::spawn(move || {
        signals.forever().next();
        std::thread::sleep(GRACE);
        signal_hook::low_level::exit(Exit::Interrupted.code().into());
    });
    flag
});

/// The graph file of the current folder, if it has one.
pub fn usual_graph() -> Option<&'static Utf8Path> {
    Some(Utf8Path::new(DEFAULT_FILE)).filter(|file| file.exists())
}

/// The current folder, with no link in its path.
pub fn here() -> Result<Utf8PathBuf> {
    Utf8Path::new(".").canonicalize_utf8().or_input(|| "cannot open the current folder")
}

/// Each path, absolute. All must exist.
pub fn existing(paths: &[Utf8PathBuf]) -> Result<Vec<Utf8PathBuf>> {
    paths.iter().map(|path| path.canonicalize_utf8().or_input(|| format!("cannot open {path}"))).collect()
}

/// A path from the current folder, if it lies below that.
pub fn shown(path: &Utf8Path) -> &Utf8Path {
    here().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

pub fn absolute(path: &Utf8Path) -> Result<Utf8PathBuf> {
    camino::absolute_utf8(path).or_input(|| format!("cannot use {path}"))
}

/// A root for outputs that nobody keeps. It is removed when the first value is dropped.
pub fn scratch() -> Result<(tempfile::TempDir, Utf8PathBuf)> {
    let folder = tempfile::tempdir().or_failed(|| "cannot make a temporary folder")?;
    let path =
        Utf8PathBuf::try_from(folder.path().to_owned()).or_failed(|| "cannot use the temporary folder")?;
    Ok((folder, path))
}

/// Whether a folder holds all sorts of things, which nobody means by naming one of them.
pub fn is_crowded(folder: &Utf8Path) -> bool {
    let usual = [std::env::home_dir(), Some(std::env::temp_dir())];
    folder.components().count() < 2 || usual.iter().flatten().any(|crowded| crowded.starts_with(folder))
}

/// One that is empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
