//! What the engine lends to an action while it observes and runs.

use std::any::{Any, TypeId};
use std::ffi::OsStr;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};

use super::host::Shared;
use super::ledger::Book;
use super::{Action, Registered, Request, State};
use crate::case::Case;
use crate::code::Code;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::graph::{Details, Graph, NodeId, Parameters, Project};
use crate::model::{Endpoint, Model};
use crate::spend::Spend;
use crate::unit::Units;

/// One node of an action, at work. It is `Sync`, so rayon's threads may share it.
pub struct Step<'a> {
    pub project: &'a Project,
    pub target: &'a str,
    /// Present under `each: cases`.
    pub case: Option<&'a Case>,
    /// The actions' nodes that this one needs or [reads](Action::READS), in the order of `needs`.
    pub needs: Vec<Output>,
    /// The entry of `models` that its target names. It is in the key.
    pub endpoint: Option<&'a Endpoint>,
    /// The absolute folder to fill.
    pub out: Utf8PathBuf,
    /// Where an action may keep disposable files of its own, in a subfolder.
    pub cache_dir: &'a Utf8Path,
    /// Nothing may be written, anywhere.
    pub dry_run: bool,

    pub(super) host: &'a dyn Host,
}

/// Whether a script succeeded or why not, and what it printed.
pub type Executed = (Result<(), String>, Vec<u8>);

pub(super) trait Host: Sync {
    fn units(&self, code: Option<Code>) -> &dyn Units;
    fn paid(&self) -> &dyn Units;
    fn model(&self) -> Result<Option<Model<'_>>>;
    fn charge(&self, spend: Spend);
    fn slot(&self, of_case: bool, kind: TypeId, key: Digest) -> Arc<Mutex<Option<Shared>>>;
    fn progress(&self, done: usize, total: usize);
    fn warn(&self, message: String);
    fn proceed(&self) -> Result<()>;
    fn request(&self) -> &Request<'_>;
    fn execute(&self, script: &str, folder: &Utf8Path, variables: &[(&str, &OsStr)]) -> Result<Executed>;
}

impl Step<'_> {
    /// The needed nodes that use an action.
    pub fn needs_of<'s>(&'s self, action: &'s str) -> impl Iterator<Item = &'s Output> {
        self.needs.iter().filter(move |need| need.action == action)
    }

    /// The first needed node that uses an action, or an error that tells the user to add one.
    pub fn need(&self, action: &str) -> Result<&Output> {
        self.needs.iter().find(|need| need.action == action).ok_or_else(|| {
            Error::input(format!("`{}` reads the output of `uses: {action}`", self.target))
                .help("add such a target to its `needs`")
        })
    }

    /// Writes a file of the output.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.out.join(name);
        std::fs::write(&path, bytes).or_failed(|| format!("cannot write {path}"))
    }

    /// The units of this action's [`Action::CODE`].
    pub fn units(&self) -> &dyn Units {
        self.host.units(None)
    }

    /// The units that actions of other code stored. Counts still go to this node.
    pub fn units_of(&self, code: Code) -> &dyn Units {
        self.host.units(Some(code))
    }

    /// The units that cost money. They outlast `--force` and an upgrade, so a key must cover all that made one.
    pub fn paid(&self) -> &dyn Units {
        self.host.paid()
    }

    /// Its target's model, within the budgets, with each call added to the run's record. A missing key is an error.
    pub fn model(&self) -> Result<Option<Model<'_>>> {
        self.host.model()
    }

    /// Adds to the run's record what something other than [`Self::model`] reports that it spent.
    pub fn charge(&self, spend: Spend) {
        self.host.charge(spend);
    }

    /// A value that the nodes of one case share within a build, made by the first to ask for this type and key.
    /// Others wait for it, so do not call this from rayon's threads.
    pub fn shared<T: Any + Send + Sync>(
        &self,
        key: Digest,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        fill(&self.host.slot(true, TypeId::of::<T>(), key), make)
    }

    /// As [`Self::shared`], for a value that is the same for every case.
    pub fn common<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        fill(&self.host.slot(false, TypeId::of::<T>(), Digest::default()), make)
    }

    /// Says how much of the work is done. It is cheap enough to call for every file.
    pub fn progress(&self, done: usize, total: usize) {
        self.host.progress(done, total);
    }

    /// Tells the user something. It is printed when the node ends, and again when it is restored.
    pub fn warn(&self, message: impl Display) {
        self.host.warn(message.to_string());
    }

    /// Runs a shell script on this machine, under the target's `timeout`, with the user's whole environment and
    /// `variables`. Like any command, it does not outlive the build.
    pub fn execute(&self, script: &str, folder: &Utf8Path, variables: &[(&str, &OsStr)]) -> Result<Executed> {
        self.host.execute(script, folder, variables)
    }

    /// What this build was asked, for an action that builds another graph on the same terms.
    pub fn request(&self) -> &Request<'_> {
        self.host.request()
    }

    /// An error once the user has interrupted the build. Ask between units.
    pub fn proceed(&self) -> Result<()> {
        self.host.proceed()
    }
}

fn fill<T: Any + Send + Sync>(
    slot: &Mutex<Option<Shared>>,
    make: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    let mut slot = slot.lock().unwrap();
    let value = match slot.clone() {
        Some(value) => value,
        None => slot.insert(Arc::new(make()?)).clone(),
    };
    Ok(value.downcast().expect("a slot holds one type"))
}

/// The output of an action's node.
#[derive(Clone)]
pub struct Output {
    pub target: String,
    /// The case's id, under `each: cases`.
    pub item: Option<String>,
    pub action: &'static str,
    pub state: State,
    /// Absolute.
    pub dir: Utf8PathBuf,
    /// Of the names and contents of its files.
    pub digest: Digest,
    /// Whether it is named in `needs`, and not only read through them.
    pub direct: bool,
    pub(super) with: Parameters,
}

impl Output {
    pub(super) fn of(
        node: NodeId,
        state: State,
        graph: &Graph,
        book: &Book,
        details: &Details,
        actions: &[Registered],
    ) -> Self {
        let (used, folder) = (&details.uses[&node], graph.node(node).outputs.start);
        Self {
            target: graph.target(node).to_owned(),
            item: graph.item(node).map(str::to_owned),
            action: actions[used.action].signature.name,
            state,
            dir: details.project.root.join(&graph.subjects[folder]),
            digest: book.seen[folder as usize].content.digest(),
            direct: true,
            with: used.with.clone(),
        }
    }

    /// Its parameters, if it uses the action `A`.
    pub fn with<A: Action>(&self) -> Option<&A> {
        self.with.downcast_ref()
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.dir.join(name);
        std::fs::read(&path).or_failed(|| format!("cannot read {path}"))
    }

    pub fn read_json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.read(name)?).or_failed(|| format!("cannot read {}", self.dir.join(name)))
    }
}
