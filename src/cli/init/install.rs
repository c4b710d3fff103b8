//! The command with which a workflow installs this very ousast.

use crate::source::without_credentials;

/// For a program whose source the service cannot reach: the user names another in two variables of the CI.
pub const FROM_VARIABLES: &str = r#"cargo install --locked --git "${OUSAST_GIT:?set this CI variable to the git URL of ousast}" ${OUSAST_REV:+--rev "$OUSAST_REV"} --root "$OUSAST_HOME""#;

/// Installs from the git URL and commit that this program came from, if that is on another machine.
pub fn from_own_source() -> Option<String> {
    let source = option_env!("OUSAST_SOURCE").map(str::to_owned).or_else(recorded_source)?;
    let (address, commit) = source.strip_prefix("git+")?.rsplit_once('#')?;
    let url = address.split('?').next().filter(|url| !url.starts_with("file:"))?;
    // An SSH address has a user, and no secret.
    let url = if url.starts_with("ssh:") { url.to_owned() } else { without_credentials(url) };
    let words = shlex::try_join(["cargo", "install", "--locked", "--git", &url, "--rev", commit]).ok()?;
    Some(format!(r#"{words} --root "$OUSAST_HOME""#))
}

/// `cargo install` lists what it has put in `bin`, each as `name version (source)`, in a file beside that folder.
fn recorded_source() -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let record = std::fs::read(program.parent()?.parent()?.join(".crates2.json")).ok()?;
    let record: serde_json::Value = serde_json::from_slice(&record).ok()?;
    let own = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"), " (");
    let mut installed = record["installs"].as_object()?.keys();
    installed.find_map(|package| Some(package.strip_prefix(own)?.strip_suffix(')')?.to_owned()))
}
