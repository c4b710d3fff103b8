//! Puts one question to a model about many matters: a file's few in each conversation, and none twice.
//!
//! A ruling is kept for each matter, whatever its batch, for as long as all that the model was told stays true.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::corpus::{Citation, Corpus};
use super::reader::{MOST_BYTES, Reader};
use super::trail::{Anchor, Trail};
use super::{Conclusion, Endpoint, Investigation, Model, Prompt, mask};
use crate::digest::Digest;
use crate::error::{Error, Exit, Result};
use crate::scope::normalise;
use crate::spend::{Spend, Usage};
use crate::text::one_line;
use crate::unit::Units;

/// How many rulings one matter keeps, so that moving between a few revisions asks nothing again.
const VARIANTS: usize = 4;

const LONGEST_REASON: usize = 400;
const MOST_CITATIONS: usize = 12;

/// What an estimate takes a token, a reply on one matter, and a look-up to be.
const BYTES_PER_TOKEN: u64 = 3;
const TOKENS_PER_RULING: u64 = 150;
const TOKENS_PER_LOOK: u64 = 30;

/// One thing to ask about, with the code that the model starts from.
pub struct Matter {
    /// Tells it from a copy of it, and ignores position.
    pub id: String,
    /// The file by which it is batched.
    pub path: String,
    pub headline: String,
    /// A path, a line and what happens there.
    pub marks: Vec<(String, u32, String)>,
    pub windows: Vec<(String, RangeInclusive<u32>)>,
}

/// What a model says of a matter. The fields go in this order, so that it reasons before it decides.
#[derive(Clone, Deserialize, JsonSchema)]
struct Said<T> {
    candidate: usize,
    #[serde(default)]
    citations: Vec<Citation>,
    #[serde(default)]
    reason: String,
    weakness: Option<T>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Claim<T, Line = (String, u32)> {
    pub weakness: Option<T>,
    pub reason: String,
    /// Those of its citations that the code bears out.
    pub lines: Vec<Line>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ruling<T, Line = (String, u32)> {
    /// At least one, or why the model's replies were of no use.
    pub claims: Result<Vec<Claim<T, Line>>, String>,
    /// This matter's share.
    pub spend: Spend,
    pub turns: u32,
}

type Kept<T> = (Trail, Ruling<T, Anchor>);

/// A kind of weakness as a model names it: a yes or no, or a family.
pub trait Weakness: Clone + Send + Serialize + DeserializeOwned + JsonSchema {}

impl<T: Clone + Send + Serialize + DeserializeOwned + JsonSchema> Weakness for T {}

/// What some rulings are likely to cost.
#[derive(Default)]
pub struct Forecast {
    /// If the model answers at once.
    pub least: Spend,
    /// If it takes every step.
    pub most: Spend,
    /// A matter that two revisions share is asked about once.
    counted: FxHashSet<Digest>,
}

pub struct Panel<'a> {
    pub endpoint: &'a Endpoint,
    pub paid: &'a dyn Units,
    pub role: &'a str,
    pub question: &'a str,
    /// The first error, after which no conversation starts.
    pub halted: OnceLock<Error>,
}

impl Panel<'_> {
    /// A ruling for each matter, or none where the budget ran out. Matters are sorted by path.
    pub fn ask<T: Weakness>(
        &self,
        model: &Model,
        corpus: &Corpus,
        matters: &[Matter],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Vec<Option<Ruling<T>>>> {
        let rulings = self.recall::<T>(corpus, matters)?;
        self.paid.count(0, rulings.iter().flatten().count());
        let batches = self.batches(matters, rulings.iter().positions(Option::is_none));
        let (rulings, next) = (Mutex::new(rulings), AtomicUsize::new(0));
        let take = || batches.get(next.fetch_add(1, Relaxed)).filter(|_| self.halted.get().is_none());
        let work = || {
            while let Some(batch) = take() {
                let given =
                    self.converse(model, corpus, &batch.iter().map(|index| &matters[*index]).collect_vec());
                let given = given.inspect_err(|error| _ = self.halted.set(error.clone()))?;
                let mut rulings = rulings.lock().unwrap();
                batch.iter().zip(given).for_each(|(index, ruling)| rulings[*index] = ruling);
                progress(rulings.iter().flatten().count(), matters.len());
            }
            Ok(())
        };
        let ended: Vec<Result<()>> = std::thread::scope(|scope| {
            let callers = (0..self.endpoint.concurrency.get().min(batches.len())).map(|_| scope.spawn(work));
            callers.collect_vec().into_iter().map(|caller| caller.join().unwrap()).collect()
        });
        // A spent budget only leaves some matters without a ruling.
        let failure =
            ended.into_iter().filter_map(Result::err).find(|error| error.exit() != Exit::Unfinished);
        failure.map_or(Ok(rulings.into_inner().unwrap()), Err)
    }

    /// Adds what asking would cost.
    pub fn estimate<T: Weakness>(
        &self,
        corpus: &Corpus,
        matters: &[Matter],
        forecast: &mut Forecast,
    ) -> Result<()> {
        let Forecast { least, most, counted } = forecast;
        let mut open = Vec::new();
        for (index, ruling) in self.recall::<T>(corpus, matters)?.iter().enumerate() {
            let is_new = ruling.is_none() && counted.insert(self.keys::<T>(corpus, &matters[index])?[0]);
            open.extend(is_new.then_some(index));
        }
        let spend = |calls, usage| Spend { calls, usage, nanos: self.endpoint.cost(usage) };
        for batch in self.batches(matters, open.into_iter()) {
            let batch = batch.iter().map(|index| &matters[*index]).collect_vec();
            let opening = self.opening(&mut Reader::new(corpus), &batch)?;
            let Prompt { system, turns, .. } =
                Investigation::opening::<Reader, Vec<Said<T>>>(self.role, 0, &opening);
            let input = (system.len() + turns[0].len()) as u64 / BYTES_PER_TOKEN;
            let output = batch.len() as u64 * TOKENS_PER_RULING;
            *least += spend(1, Usage { input, output, ..Usage::default() });

            let (steps, step) = (u64::from(self.endpoint.steps), MOST_BYTES as u64 / BYTES_PER_TOKEN);
            let cached = (0..steps).map(|taken| input + taken * step).sum();
            let usage = Usage {
                input: cached + input + steps * step,
                cached,
                cache_write: 0,
                output: output + steps * TOKENS_PER_LOOK,
            };
            *most += spend(self.endpoint.steps + 1, usage);
        }
        Ok(())
    }

    fn batches(&self, matters: &[Matter], open: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let open = open.collect_vec();
        let files = open.chunk_by(|one, other| matters[*one].path == matters[*other].path);
        files.flat_map(|file| file.chunks(self.endpoint.batch.get())).map(Vec::from).collect()
    }

    /// They cover a matter's part of the prompt, less its line numbers.
    fn keys<T: Weakness>(&self, corpus: &Corpus, matter: &Matter) -> Result<[Digest; 2]> {
        let mut shown = Vec::new();
        for (path, line, note) in &matter.marks {
            shown.push((path, note.as_str(), corpus.line(path, *line)?));
        }
        for (path, lines) in &matter.windows {
            shown.push((path, "", corpus.text(path)?.and_then(|text| text.lines(text.clip(lines)))));
        }
        let frame =
            Investigation::opening::<Reader, Vec<Said<T>>>(self.role, self.endpoint.steps, self.question);
        Ok(self.endpoint.keys(&("ruling", frame.digest(), &matter.id, &matter.headline, shown)))
    }

    fn load<T: Weakness>(&self, keys: &[Digest]) -> Vec<Kept<T>> {
        let stored = self.paid.load(keys).into_iter().flatten();
        stored.flat_map(|bytes| postcard::from_bytes::<Vec<_>>(&bytes).unwrap_or_default()).collect()
    }

    fn recall<T: Weakness>(&self, corpus: &Corpus, matters: &[Matter]) -> Result<Vec<Option<Ruling<T>>>> {
        let recall = |matter| {
            let kept = self.load::<T>(&self.keys::<T>(corpus, matter)?);
            kept.into_iter().find_map(|kept| place(corpus, kept).transpose()).transpose()
        };
        matters.iter().map(recall).collect()
    }

    /// The code comes first and the question last, so that passes over one batch share a prefix.
    fn opening(&self, reader: &mut Reader, batch: &[&Matter]) -> Result<String> {
        let mut text = reader.show(batch.iter().flat_map(|matter| &matter.windows))?;
        for (matter, number) in batch.iter().zip(1..) {
            _ = writeln!(text, "\nCandidate {number}: {}", mask(&matter.headline));
            for (path, line, note) in &matter.marks {
                _ = writeln!(text, "- {path}:{line} {}", mask(note));
            }
        }
        Ok(format!("{text}\n{}", self.question))
    }

    fn converse<T: Weakness>(
        &self,
        model: &Model,
        corpus: &Corpus,
        batch: &[&Matter],
    ) -> Result<Vec<Option<Ruling<T>>>> {
        let mut reader = Reader::new(corpus);
        let opening = self.opening(&mut reader, batch)?;
        // An answer that leaves some candidate out still stands for the others.
        let latest = RefCell::new(Vec::new());
        let check = |answer: &Vec<Said<T>>| {
            latest.replace(answer.clone());
            let is_covered =
                (1..=batch.len()).all(|number| answer.iter().any(|said| said.candidate == number));
            if is_covered { Ok(()) } else { Err("it does not cover every candidate".to_owned()) }
        };
        let investigation = Investigation { agent: model, role: self.role, steps: self.endpoint.steps };
        let Conclusion { answer, spend, turns } = investigation.run(&mut reader, &opening, check)?;

        let (latest, mut rulings, mut units) = (latest.into_inner(), Vec::new(), Vec::new());
        for (index, matter) in batch.iter().enumerate() {
            let mut trail = reader.trail.clone();
            let said = latest.iter().filter(|said| said.candidate == index + 1);
            let claims: Vec<_> = said.map(|said| said.claim(corpus, &mut trail)).try_collect()?;
            let claims = match &answer {
                Err(fault) if claims.is_empty() => Err(fault.clone()),
                _ => Ok(claims),
            };
            let [answered, failed] = self.keys::<T>(corpus, matter)?;
            let key = if claims.is_ok() { answered } else { failed };
            let newest = (trail, Ruling { claims, spend: spend.share(index, batch.len()), turns });
            let kept = [newest.clone()].into_iter().chain(self.load(&[key])).take(VARIANTS).collect_vec();
            units.push((key, postcard::to_stdvec(&kept).expect("rulings are plain data")));
            rulings.push(place(corpus, newest)?);
        }
        // Together, since the rest of a batch that was kept in part would make a new prompt.
        units.into_iter().for_each(|(key, bytes)| self.paid.store(key, bytes));
        self.paid.flush();
        self.paid.count(batch.len(), 0);
        Ok(rulings)
    }
}

impl<T: Clone> Said<T> {
    fn claim(&self, corpus: &Corpus, trail: &mut Trail) -> Result<Claim<T, Anchor>> {
        let mut lines = Vec::new();
        for citation in self.citations.iter().take(MOST_CITATIONS) {
            let (path, line) = (normalise(&citation.path), citation.line);
            if let Some(text) = corpus.text(&path)?
                && corpus.confirms(citation)?
            {
                lines.push(trail.anchor(&path, text, line));
            }
        }
        let reason = format!("{:.LONGEST_REASON$}", one_line(&self.reason));
        Ok(Claim { weakness: self.weakness.clone(), reason, lines })
    }
}

/// A kept ruling at today's lines, if it still holds.
fn place<T>(corpus: &Corpus, (trail, ruling): Kept<T>) -> Result<Option<Ruling<T>>> {
    let Some(find) = trail.follow(corpus)? else { return Ok(None) };
    let Ruling { claims, spend, turns } = ruling;
    let placed = |Claim { weakness, reason, lines }: Claim<T, Anchor>| Claim {
        weakness,
        reason,
        lines: lines.iter().map(&find).collect(),
    };
    Ok(Some(Ruling { claims: claims.map(|claims| claims.into_iter().map(placed).collect()), spend, turns }))
}
