//! `ousast diff`: the proof that two runs left the same outputs.

use indicatif::HumanBytes;

use super::flags::{CacheFlag, Selection};
use super::output::print;
use crate::engine::{self, Runs, Status};
use crate::error::{Error, Exit, Result};
use crate::graph::Source;
use crate::text::counted;

/// Of longer lists, only the start is printed.
const SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("words", |words| {
    words.value_name("FILE|RUN").help("The graph file [default: loop.yaml], then two runs: ids, `previous` or `last`")
}))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cache: CacheFlag,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (file, names) = self.selection.split();
        let names = match names {
            [] => ["previous", "last"],
            [first, second] => [first.as_str(), second],
            _ => {
                return Err(
                    Error::input("`diff` compares two runs").help("for example: ousast diff previous last")
                );
            }
        };
        let source = Source::File(file.into());
        let project = source.project(&self.selection.vars.sets)?;
        let runs = Runs::of(&source, &project);
        let pair = [&runs.find(names[0])?, &runs.find(names[1])?];
        let comparison = engine::compare(&runs, pair, &project.root, &self.cache.open()?)?;

        let mut differences = comparison.differences;
        let broken = pair.iter().filter(|run| run.status == Status::Failed);
        differences
            .extend(broken.map(|run| format!("run {} failed, so some of its outputs are missing", run.id)));
        print(|out| {
            for (label, sentences) in [("differs", &differences), ("excluded", &comparison.excluded)] {
                sentences.iter().take(SHOWN).try_for_each(|sentence| writeln!(out, "{label}: {sentence}"))?;
                if sentences.len() > SHOWN {
                    writeln!(out, "{label}: {} more", sentences.len() - SHOWN)?;
                }
            }
            writeln!(out, "excluded: logs, and the runs' own records")?;
            let size = format!("{} ({})", counted(comparison.compared, "file"), HumanBytes(comparison.bytes));
            writeln!(
                out,
                "compared {size} of runs {} and {}: {}",
                pair[0].id,
                pair[1].id,
                counted(differences.len(), "difference")
            )
        })?;
        if comparison.compared == 0 && differences.is_empty() {
            return Err(Error::failed("there was nothing to compare")
                .help("choose two runs that built the same outputs"));
        }
        Ok(if differences.is_empty() { Exit::Done } else { Exit::Failed })
    }
}
