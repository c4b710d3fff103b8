//! Derives the identity of the code behind each kind of cached result, so that nobody bumps a version by hand.

use std::path::{Path, PathBuf};
use std::{fs, io};

const SOURCES: &[&str] = &["Cargo.lock", "src", "rules", "graphs/builtin"];

/// What presents or remembers findings, and has no say in them.
const PRESENTATION: &[&str] = &[
    "graphs",
    "src/cli",
    "src/improve",
    "src/memory",
    "src/report",
    "src/workbench",
    "src/actions/delivery.rs",
    "src/actions/improve.rs",
    "src/actions/measure.rs",
    "src/actions/propose.rs",
    "src/actions/remember.rs",
    "src/actions/report.rs",
    "src/actions/subject.rs",
];

/// What judges facts, and has no say in them.
const JUDGEMENT: &[&str] = &[
    "rules",
    "src/model",
    "src/rules",
    "src/verify",
    "src/workbench/codebase.rs",
    "src/actions/agree.rs",
    "src/actions/alerts.rs",
    "src/actions/analyser.rs",
    "src/actions/examples.rs",
    "src/actions/verify.rs",
];

const ENGINE: &[&str] = &["src/cache", "src/engine", "src/graph", "src/remote", "src/digest.rs"];

fn main() -> io::Result<()> {
    // The tests that need a server are ignored unless one is named.
    for (variable, name) in [("OUSAST_TEST_S3", "s3_server"), ("OUSAST_TEST_SERVERS", "servers")] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        println!("cargo::rerun-if-env-changed={variable}");
        if std::env::var_os(variable).is_some() {
            println!("cargo::rustc-cfg={name}");
        }
    }

    let mut files = Vec::new();
    for source in SOURCES.iter().map(Path::new).filter(|source| source.exists()) {
        println!("cargo::rerun-if-changed={}", source.display());
        digest_tree(source, &mut files)?;
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));

    let identity = |name: &str, counts: &dyn Fn(&Path) -> bool| {
        let mut hasher = blake3::Hasher::new();
        for (path, digest) in files.iter().filter(|(path, _)| counts(path)) {
            hasher.update(format!("{digest} {}\n", path.display()).as_bytes());
        }
        println!("cargo::rustc-env=OUSAST_CODE_{name}={}", hasher.finalize());
    };
    // The analysis is defined by what it leaves out: a new file then costs a rebuild, never a stale result.
    identity("FACTS", &|path| !within(path, PRESENTATION) && !within(path, JUDGEMENT));
    identity("ANALYSIS", &|path| !within(path, PRESENTATION) || within(path, JUDGEMENT));
    identity("ENGINE", &|path| within(path, ENGINE));
    identity("ALL", &|_| true);
    Ok(())
}

fn within(path: &Path, folders: &[&str]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn digest_tree(path: &Path, files: &mut Vec<(PathBuf, blake3::Hash)>) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| digest_tree(&entry?.path(), files))
    } else {
        files.push((path.to_owned(), blake3::hash(&fs::read(path)?)));
        Ok(())
    }
}
