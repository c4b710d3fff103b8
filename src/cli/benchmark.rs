//! `ousast benchmark` and `ousast pairs`: the loop, or another scanner, scored on labelled cases.

use camino::Utf8PathBuf;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::cases::CaseFlags;
use super::output::{print, print_pretty, warn};
use super::scoreboard::{Detail, Scoreboard};
use super::surroundings::{absolute, scratch};
use crate::actions::measure;
use crate::agreement::Verdicts;
use crate::engine::State;
use crate::error::{Error, Exit, Result};
use crate::improve::case::ScoredCase;

const GOAL: &str = "score";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cases: CaseFlags,
    /// Score another scanner: a folder of ID.sarif and, for pairs, ID.fixed.sarif
    #[arg(long, value_name = "DIR")]
    sarif: Option<Utf8PathBuf>,
    /// Print one line for each case, and not what stands at its sites
    #[arg(long, conflicts_with = "trace")]
    brief: bool,
    /// Print what stands at every site, with each pass's evidence hop by hop
    #[arg(long)]
    trace: bool,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    /// Without `pairs`, the fixes are not analysed.
    pub fn run(self, pairs: bool) -> Result<Exit> {
        let mut cases = self.cases.load()?;
        for case in &mut cases {
            case.since = None;
            case.fixed.take_if(|_| !pairs);
        }
        if pairs && cases.iter().all(|case| case.fixed.is_none()) {
            return Err(Error::input("no case has a `fixed` revision").help("`ousast benchmark` needs none"));
        }
        let target = match &self.sarif {
            Some(folder) if !folder.is_dir() => {
                return Err(
                    Error::input(format!("{folder} is not a folder")).help("it holds ID.sarif for each case")
                );
            }
            Some(folder) => {
                json!({"uses": "measure", "each": "cases", "needs": ["facts"], "with": {"sarif": absolute(folder)?}})
            }
            None => json!({"uses": "measure", "each": "cases", "needs": ["final"]}),
        };
        let (_scratch, root) = scratch()?;
        let built = self.cases.build(cases.clone(), json!({"targets": {GOAL: target}}), GOAL, &root)?;
        if built.exit == Exit::Interrupted {
            return Ok(built.exit);
        }

        let scores = built.outputs.iter().filter(|output| output.target == GOAL);
        let scores: FxHashMap<_, _> = scores.map(|output| (output.item.as_ref(), output)).collect();
        let (mut scored, mut failed) = (Vec::new(), Vec::new());
        for case in &cases {
            match scores.get(&Some(&case.id)) {
                Some(output) => scored.extend(output.read_json::<Vec<ScoredCase>>(measure::CASES)?),
                // It counts as missed, so that a crash never raises a score.
                None => {
                    scored.push(ScoredCase::new(case, case.id.clone(), &Verdicts::default(), None));
                    failed.push(case.id.clone());
                }
            }
        }
        let board = Scoreboard { cases: &scored, failed: &failed, pairs, foreign: self.sarif.is_some() };
        let detail = match (self.brief, self.trace) {
            (true, _) => Detail::Brief,
            (_, true) => Detail::Traces,
            _ => Detail::Misses,
        };
        if self.json { print_pretty(&board.json()) } else { print(|out| board.write(out, detail)) }?;
        let unfinished = built.outputs.iter().filter(|output| output.state == State::Unfinished);
        for id in unfinished.filter_map(|output| output.item.as_ref()).unique() {
            warn(format_args!(
                "case `{id}` was analysed only in part; `ousast scan` of its revisions says why"
            ));
        }
        Ok(built.exit)
    }
}
