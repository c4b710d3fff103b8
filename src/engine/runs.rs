//! The records of recent runs: what became of each node, and what the outputs then held.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::built::{Built, Row, round};
use super::content::Content;
use super::frame;
use super::workspace::state_dir;
use crate::digest::Digest;
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{Project, Source};

/// Changes with the layout of a record or a manifest.
const FORMAT: u32 = 2;

const KEPT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Done,
    Failed,
    Unfinished,
}

impl From<Exit> for Status {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Done => Self::Done,
            Exit::Failed | Exit::BadInput => Self::Failed,
            Exit::Unfinished | Exit::Interrupted => Self::Unfinished,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Run<'a> {
    format: u32,
    pub id: String,
    pub status: Status,
    pub seconds: f64,
    /// The nodes that were not plainly fresh.
    rows: Vec<Row<'a>>,
    /// Names the file of its [`Manifest`], which runs that change nothing share.
    manifest: String,
}

/// Each node that a run covered, in the graph's order.
pub type Manifest<'a> = Vec<Covered<'a>>;

#[derive(Serialize, Deserialize)]
pub struct Covered<'a> {
    pub target: &'a str,
    pub item: Option<&'a str>,
    /// Each output's path, and the bytes of its [`Content`]. There are none if the node left none.
    #[serde(borrow)]
    outputs: smallvec::SmallVec<[(&'a str, &'a [u8]); 1]>,
}

impl<'a> Covered<'a> {
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&'a str, Content)> {
        self.outputs
            .iter()
            .filter_map(|&(path, content)| Some((path, bytemuck::try_pod_read_unaligned(content).ok()?)))
    }
}

impl Run<'_> {
    /// A row for each node that the run covered.
    pub fn rows<'r>(&'r self, manifest: &Manifest<'r>) -> Vec<Row<'r>> {
        let worked: FxHashMap<_, _> =
            self.rows.iter().map(|row| ((&*row.name, row.item.as_deref()), row)).collect();
        let row = |node: &Covered<'r>| {
            worked
                .get(&(node.target, node.item))
                .map_or_else(|| Row::fresh(node.target, node.item), |&row| row.clone())
        };
        manifest.iter().map(row).collect()
    }
}

/// An id that sorts by time.
pub fn new_id() -> String {
    jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f").to_string()
}

/// The runs of one graph file.
pub struct Runs {
    folder: Utf8PathBuf,
}

impl Runs {
    pub fn of(source: &Source, project: &Project) -> Self {
        Self::within(&state_dir(source, project))
    }

    pub(super) fn within(state: &Utf8Path) -> Self {
        Self { folder: state.join("runs") }
    }

    /// The oldest first.
    pub fn ids(&self) -> Vec<String> {
        self.records().into_iter().map(|(id, _)| id).collect()
    }

    /// Each record's id and its manifest's name, which its file's name holds.
    fn records(&self) -> Vec<(String, String)> {
        let parts = |name: String| {
            name.strip_suffix(".json")?
                .split_once('.')
                .map(|(id, manifest)| (id.to_owned(), manifest.to_owned()))
        };
        self.files().filter_map(parts).sorted().collect()
    }

    fn files(&self) -> impl Iterator<Item = String> {
        self.folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.file_name().to_owned())
    }

    /// Finds a run by its id, or as `last` or `previous`.
    pub fn find(&self, name: &str) -> Result<Run<'static>> {
        let records = self.records();
        let found = match name {
            "last" => records.last(),
            "previous" => records.iter().nth_back(1),
            _ => records.iter().filter(|(id, _)| id.starts_with(name)).exactly_one().ok(),
        };
        let (id, manifest) = found.ok_or_else(|| match records.as_slice() {
            [] => Error::input("this graph has not been built here").help("run `ousast build` first"),
            _ => Error::input(format!("there is no run `{name}`")).help(format!(
                "name `last`, `previous`, or one of: {}",
                records.iter().rev().take(5).map(|record| &record.0).join(", ")
            )),
        })?;
        let bytes = fs::read(self.folder.join(format!("{id}.{manifest}.json")))
            .or_failed(|| format!("cannot read run {id}"))?;
        serde_json::from_slice(&bytes)
            .ok()
            .filter(|run: &Run| run.format == FORMAT)
            .ok_or_else(|| unreadable(id))
    }

    /// Reads a run's manifest into `buffer`.
    pub fn manifest<'b>(&self, run: &Run, buffer: &'b mut Vec<u8>) -> Result<Manifest<'b>> {
        let path = self.folder.join(format!("{}.outputs", run.manifest));
        *buffer = fs::read(&path).unwrap_or_default();
        let (mut rest, mut manifest) = (&**buffer, Manifest::new());
        loop {
            match frame::take(&mut rest).and_then(|part| postcard::from_bytes::<Manifest>(part).ok()) {
                Some(part) if part.is_empty() => return Ok(manifest),
                Some(part) => manifest.extend(part),
                None => return Err(unreadable(&run.id)),
            }
        }
    }

    pub(super) fn save(&self, built: &Built) -> Result<()> {
        let rows = built.done.iter().map(|done| built.row(done.node)).collect();
        let (id, manifest) = (built.run.clone(), manifest_name(built));
        let run = Run {
            format: FORMAT,
            id,
            status: built.exit.into(),
            seconds: round(built.seconds),
            rows,
            manifest,
        };
        let write = |name: String, fill: &dyn Fn(&mut BufWriter<File>) -> io::Result<()>| {
            let draft = self.folder.join("draft");
            let mut file = BufWriter::with_capacity(1 << 16, File::create(&draft)?);
            fill(&mut file).and_then(|()| file.flush())?;
            fs::rename(draft, self.folder.join(name))
        };
        let write_both = || {
            let name = format!("{}.outputs", run.manifest);
            if !self.folder.join(&name).exists() {
                fs::create_dir_all(&self.folder)?;
                write(name, &|file| write_manifest(built, file))?;
            }
            write(format!("{}.{}.json", run.id, run.manifest), &|file| Ok(serde_json::to_writer(file, &run)?))
        };
        write_both().or_failed(|| format!("cannot record the run in {}", self.folder))?;
        self.forget_old();
        Ok(())
    }

    fn forget_old(&self) {
        let records = self.records();
        let kept = &records[records.len().saturating_sub(KEPT)..];
        let is_kept =
            |name: &str| kept.iter().any(|(id, manifest)| name.starts_with(id) || name.starts_with(manifest));
        self.files()
            .filter(|name| !is_kept(name))
            .for_each(|name| _ = fs::remove_file(self.folder.join(name)));
    }
}

/// The digest of all that a run's manifest is made from, which is quicker to find than the manifest.
fn manifest_name(built: &Built) -> String {
    let outputs = built.graph.nodes.last().map_or(0, |last| last.outputs.end as usize);
    let without = built.done.iter().filter(|done| !done.has_outputs).map(|done| done.node).collect_vec();
    let mut hasher = blake3::Hasher::new();
    hasher
        .update(bytemuck::cast_slice(&built.book.seen[..outputs]))
        .update(bytemuck::cast_slice(&built.wanted));
    hasher.update(&built.book.snapshot_id()).update(bytemuck::cast_slice(&without));
    format!("{:.16}", Digest::from(hasher.finalize()))
}

/// Writes a [`Manifest`] in frames, a thousand nodes to each.
fn write_manifest(built: &Built, file: &mut dyn Write) -> io::Result<()> {
    let graph = &built.graph;
    let covered = |node| {
        let outputs =
            graph.node(node).outputs.ids().filter(|_| built.done(node).is_none_or(|done| done.has_outputs));
        let outputs = outputs
            .map(|id| (&graph.subjects[id], bytemuck::bytes_of(&built.book.seen[id as usize].content)));
        Covered { target: graph.target(node), item: graph.item(node), outputs: outputs.collect() }
    };
    // An empty frame marks the end.
    let chunks = built.nodes().chunks(1024);
    let mut parts = chunks.into_iter().map(|nodes| nodes.map(covered).collect()).chain([Manifest::new()]);
    parts.try_for_each(|part| frame::write(file, &postcard::to_stdvec(&part).map_err(io::Error::other)?))
}

fn unreadable(id: &str) -> Error {
    Error::input(format!("the record of run {id} is damaged, or from another release"))
        .help("`ousast build --force` makes a new one")
}
