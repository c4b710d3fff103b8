//! `build --watch`: builds again when something that the last build depended on changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use camino::Utf8Path;
use notify::{Event, EventKind, RecursiveMode, Watcher};

use super::output::{complain, tell};
use super::surroundings::INTERRUPT;
use crate::engine::Built;
use crate::error::{Context, Exit, Result};
use crate::graph::{Subject, paths};

/// An editor's save is several events, and a checkout many.
const LULL: Duration = Duration::from_millis(50);

/// `build` gives how it was reported, and what it built.
pub fn run(file: &Utf8Path, build: &mut dyn FnMut() -> Result<(Result<Exit>, Built)>) -> Result<Exit> {
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).or_failed(|| "cannot watch for changes")?;
    let mut interest = Interest::default();
    interest.files.insert(file.canonicalize().or_input(|| format!("cannot read {file}"))?);
    loop {
        let start = SystemTime::now();
        let outcome = build().and_then(|(reported, built)| {
            interest = Interest::of(built);
            reported
        });
        if let Err(error) = outcome {
            complain(&error);
            // What would mend a graph that does not load is not known.
            interest
                .trees
                .extend(file.canonicalize().ok().as_deref().and_then(Path::parent).map(Path::to_owned));
        }
        for (folder, mode) in interest.folders() {
            watcher.watch(&folder, mode).or_failed(|| format!("cannot watch {}", folder.display()))?;
        }
        // What changed before its folder was first watched sent no event.
        let mut last_change = interest.changed_since(start).then(Instant::now);
        tell("watching for changes\n");
        // Only changes that matter put the build off, or a busy folder would do so for ever.
        while last_change.is_none_or(|change| change.elapsed() < LULL) {
            let event = events.recv_timeout(LULL);
            if INTERRUPT.load(Relaxed) {
                return Ok(Exit::Interrupted);
            }
            if event.is_ok_and(|event| event.map_or(true, |event| interest.includes(&event))) {
                last_change = Some(Instant::now());
            }
        }
    }
}

/// The paths whose changes matter. All are absolute.
#[derive(Default)]
struct Interest {
    files: BTreeSet<PathBuf>,
    /// Folders whose names matter.
    listed: BTreeSet<PathBuf>,
    /// Folders in which anything matters.
    trees: BTreeSet<PathBuf>,
    built: Option<Built>,
}

impl Interest {
    fn of(built: Built) -> Self {
        let (mut interest, project) = (Self::default(), &built.project);
        let absolute = |path: &str| PathBuf::from(&*paths::normalise(project.root.join(path).as_str()));
        for subject in built.subjects() {
            match (subject, subject.path().filter(|path| built.graph.producer(path).is_none())) {
                (Subject::Listing(_), Some(folder)) => interest.listed.extend([absolute(folder)]),
                (_, Some(file)) => {
                    interest.files.extend(absolute(file).canonicalize().into_iter().chain([absolute(file)]))
                }
                (_, None) => {}
            }
        }
        let cases = project.cases.iter().flat_map(|case| {
            [Some(&case.repo), case.fixed.as_ref()].into_iter().flatten().map(|folder| case.base.join(folder))
        });
        let settings = project.analysis.rules.iter().chain(&project.analysis.policy).cloned();
        for path in cases.chain(settings).filter_map(|path| path.canonicalize().ok()) {
            if path.is_dir() { &mut interest.trees } else { &mut interest.files }.insert(path);
        }
        Self { built: Some(built), ..interest }
    }

    /// A file is watched through its folder, because editors replace it; a missing one through the nearest there is.
    fn folders(&self) -> impl Iterator<Item = (PathBuf, RecursiveMode)> {
        let named = self
            .files
            .iter()
            .filter_map(|file| file.parent())
            .chain(self.listed.iter().map(PathBuf::as_path));
        let shallow: BTreeSet<_> = named
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(|folder| folder.ancestors().find(|folder| folder.is_dir()))
            .collect();
        let shallow =
            shallow.into_iter().filter(|folder| !self.trees.iter().any(|tree| folder.starts_with(tree)));
        shallow
            .map(|folder| (folder.to_owned(), RecursiveMode::NonRecursive))
            .chain(self.trees.iter().map(|tree| (tree.clone(), RecursiveMode::Recursive)))
    }

    fn changed_since(&self, start: SystemTime) -> bool {
        let is_recent = |file: &PathBuf| {
            file.metadata().is_ok_and(|file| {
                file.is_file() && file.modified().is_ok_and(|time| time > start && time <= SystemTime::now())
            })
        };
        self.files.iter().any(is_recent)
    }

    fn includes(&self, event: &Event) -> bool {
        use notify::event::ModifyKind::Name;
        let renames =
            matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(Name(_)));
        let matters = |path: &PathBuf| {
            let leads_to = |set: &BTreeSet<PathBuf>| {
                set.range(path.clone()..)
                    .next()
                    .is_some_and(|known| known == path || (renames && known.starts_with(path)))
            };
            leads_to(&self.files)
                || renames
                    && (leads_to(&self.listed)
                        || path.parent().is_some_and(|folder| self.listed.contains(folder)))
                || self.trees.iter().any(|tree| path.starts_with(tree))
        };
        event.need_rescan()
            || !event.kind.is_access() && event.paths.iter().any(|path| matters(path) && !self.is_ours(path))
    }

    fn is_ours(&self, path: &Path) -> bool {
        let is_written = |built: &Built| {
            let relative = path.strip_prefix(&built.project.root).ok().and_then(Path::to_str);
            path.starts_with(&built.cache_dir)
                || relative.is_some_and(|path| built.graph.producer(path).is_some())
        };
        path.iter().any(|part| part == ".ousast") || self.built.as_ref().is_some_and(is_written)
    }
}
