//! `ousast scan`: the per-case half of the loop on one folder, with no graph file.

use std::fs;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::agents::ModelFlags;
use super::bench::{self, Bench};
use super::conclusion;
use super::flags::EngineFlags;
use super::output::{note, print, warn};
use super::subject::Subject;
use super::surroundings::existing;
use crate::actions::report as report_action;
use crate::error::{Context, Error, Exit, Result};
use crate::graph;
use crate::model::Models;
use crate::report::{self, Format, Report, Show};
use crate::settings::{Analysis, FailOn};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a file or a git URL. Callers elsewhere in its repository still count
    #[arg(default_value = ".")]
    path: String,
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// [default: by the extension of --output, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write the report to a file, and a summary to standard error
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// The least severity that gives exit 1 [default: `analysis.fail_on`, else low]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Show, and fail on, only what is new since the merge base with REV
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Scan a commit, tag or branch, and not the files as they are
    #[arg(long, value_name = "REV")]
    pin: Option<String>,
    /// Rules to use beside the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Vec<Utf8PathBuf>,
    /// Verify another scanner's results too
    #[arg(long, value_name = "FILE.sarif")]
    import: Vec<Utf8PathBuf>,
    /// Show a kind of finding that is otherwise only counted
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    show: Vec<Show>,
    /// Analyse tests, and vendored, generated and minified code too
    #[arg(long)]
    include_all: bool,
    /// Disregard suppression comments and dismissals
    #[arg(long)]
    no_suppress: bool,
    /// The graph file to take `analysis` from, and `models` for a deep scan [default: loop.yaml at the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Mode {
    /// Every match of a rule, unverified
    Quick,
    /// Verified by the passes
    #[default]
    Standard,
    /// Verified with models too
    Deep,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let subject = Subject::locate(&self.path)?;
        let analysis = self.analysis(&subject)?;
        let fail_on = self.fail_on.or(analysis.fail_on).unwrap_or(FailOn::Low);
        let mut targets = self.targets()?;
        let models = self.add_models(&mut targets)?;
        let case = subject.case(self.pin.as_deref(), self.since.as_deref())?;
        let mut bench = Bench::new("scan", case, analysis, &self.engine)?;
        bench.models = models;
        let built = bench.build(targets, "report")?;
        if built.spend().calls > 0 {
            note(format_args!("models took {}", built.spend()));
        }
        let Ok(output) = bench::output(&built, "report") else { return Ok(built.exit) };
        let report = report_action::read(output)?;
        // A slow reader of the report holds up no other scan.
        drop(bench);
        self.deliver(&report)?;
        Ok(built.exit.max(conclusion::exit(&report, fail_on)))
    }

    fn analysis(&self, subject: &Subject) -> Result<Analysis> {
        let mut analysis = match (&self.config, subject.settings_file()) {
            (Some(file), _) => graph::load_config(file)?,
            (None, Some(file)) => graph::load_analysis(&file)?,
            (None, None) => Analysis::default(),
        };
        analysis.include_all = self.include_all;
        analysis.rules.extend(existing(&self.rules)?);
        Ok(analysis)
    }

    /// The targets of the built-in loop that the flags concern.
    fn targets(&self) -> Result<Value> {
        let judge = if self.mode == Mode::Quick { "alerts" } else { "final" };
        let with = json!({"show": self.show, "suppress": !self.no_suppress});
        let mut targets = json!({"report": bench::report_target(judge, with)});
        if !self.import.is_empty() {
            let with = json!({"import": existing(&self.import)?});
            targets["alerts"] = json!({"uses": "alerts", "each": "cases", "needs": ["facts"], "with": with});
        }
        Ok(targets)
    }

    /// Gives a deep scan's targets the models that the configuration's own have, or else one to the tie-break.
    fn add_models(&self, targets: &mut Value) -> Result<Models> {
        if self.mode != Mode::Deep {
            let is_asked = self.models.model.is_some() || self.models.budget.is_some();
            let unused = || Error::input("only a deep scan uses a model").help("add `--mode deep`");
            return if is_asked { Err(unused()) } else { Ok(Models::default()) };
        }
        let chosen =
            self.models.choose(self.config.as_deref()).map_err(|error| error.context("`--mode deep`"))?;
        let is_ours = |name: &str| matches!(name, "hunt" | "va" | "vb" | "vc") && self.models.model.is_none();
        let mut named = chosen.targets.iter().filter(|(name, _)| is_ours(name)).peekable();
        if named.peek().is_none() {
            targets["vc"] = json!(self.models.pick(&chosen)?);
        }
        named.for_each(|(name, asking)| targets[name] = json!(asking));
        if let Some(hunt) = targets.get_mut("hunt") {
            (hunt["uses"], hunt["each"], hunt["needs"]) = (json!("hunt"), json!("cases"), json!(["facts"]));
            targets["alerts"]["needs"] = json!(["facts", "hunt"]);
        }
        Ok(chosen.models)
    }

    fn deliver(&self, report: &Report) -> Result<()> {
        let by_extension =
            self.output.as_ref().and_then(|file| clap::ValueEnum::from_str(file.extension()?, true).ok());
        let format = self.format.or(by_extension).unwrap_or(Format::Text);
        if format == Format::Sarif {
            report::sarif_cuts(report).iter().for_each(warn);
        }
        let Some(file) = &self.output else { return print(|out| report.write(format, out)) };
        let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(file, report.render(format)))
            .or_input(|| format!("cannot write {file}"))?;
        // Nobody is left to tell if standard error is closed.
        _ = report::write_brief(report, file.as_str(), conclusion::LISTED, &mut anstream::stderr());
        Ok(())
    }
}
