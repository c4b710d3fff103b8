//! `ousast scan`: the per-case half of the loop on one folder, with no graph file.

pub mod subject;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use self::subject::Subject;
use super::build::EngineFlags;
use crate::actions::report as report_action;
use crate::case::Case;
use crate::code::Code;
use crate::digest::Digest;
use crate::engine::{Built, State};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{self, Source};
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
    /// The graph file to take `analysis` from [default: loop.yaml at the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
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
        let text = self.graph()?.to_string();
        let case = Case { id: "scan".into(), ..subject.case(self.pin.as_deref(), self.since.as_deref())? };

        // Outputs and state live in the cache, so that nothing is written where the user's code is.
        let root =
            self.engine.cache.dir()?.join(format!("scans/{:.24}", Digest::of(&(&case.repo, Code::ALL))));
        let _lock = lock(&root)?;
        let source = Source::Bundled { name: "scan".into(), text, root, cases: vec![case], analysis };
        let built = self.engine.build(source, &["report".to_owned()], false)?;
        let Some(output) = built.outputs.iter().find(|output| output.target == "report") else {
            return Ok(built.exit);
        };
        let report = report_action::read(output)?;
        self.deliver(&report)?;
        Ok(engine_exit(&built).max(report_action::exit(&report, fail_on)))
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

    /// The built-in loop, with the flags in the targets that they concern.
    fn graph(&self) -> Result<Value> {
        let judge = match self.mode {
            Mode::Quick => "alerts",
            Mode::Standard => "final",
            Mode::Deep => {
                return Err(Error::input("`--mode deep` needs a model, and none is set up")
                    .help("leave `--mode` out: the standard passes need no model"));
            }
        };
        let with = json!({"formats": [], "show": self.show, "suppress": !self.no_suppress});
        let mut targets =
            json!({"report": {"uses": "report", "each": "cases", "needs": [judge], "with": with}});
        if !self.import.is_empty() {
            let with = json!({"import": existing(&self.import)?});
            targets["alerts"] = json!({"uses": "alerts", "each": "cases", "needs": ["facts"], "with": with});
        }
        Ok(json!({"version": 1, "include": ["builtin:loop"], "targets": targets}))
    }

    fn deliver(&self, report: &Report) -> Result<()> {
        let by_extension =
            self.output.as_ref().and_then(|file| clap::ValueEnum::from_str(file.extension()?, true).ok());
        let format = self.format.or(by_extension).unwrap_or(Format::Text);
        if format == Format::Sarif {
            report::sarif_cuts(report).iter().for_each(|cut| super::tell(format_args!("warning: {cut}\n")));
        }
        let Some(file) = &self.output else { return super::print(|out| report.write(format, out)) };
        let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(file, report.render(format)))
            .or_input(|| format!("cannot write {file}"))?;
        // Nobody is left to tell if standard error is closed.
        let _ = report::write_brief(report, file.as_str(), 20, &mut anstream::stderr());
        Ok(())
    }
}

/// Which unreadable files leave a scan unfinished is for its report to say: only those it is about.
fn engine_exit(built: &Built) -> Exit {
    let mut unfinished = built.outputs.iter().filter(|output| output.state == State::Unfinished);
    let only_files = built.exit == Exit::Unfinished && unfinished.all(|output| output.action == "facts");
    if only_files { Exit::Done } else { built.exit }
}

fn existing(paths: &[Utf8PathBuf]) -> Result<Vec<Utf8PathBuf>> {
    paths.iter().map(|path| path.canonicalize_utf8().or_input(|| format!("cannot open {path}"))).collect()
}

/// Keeps another scan of the same repository from replacing the report before it has been read.
fn lock(root: &Utf8Path) -> Result<fs::File> {
    let file = fs::create_dir_all(root).and_then(|()| fs::File::create(root.join("scan.lock")));
    let wait = |file: fs::File| {
        if file.try_lock().is_err() {
            super::tell(format_args!("note: waiting for another scan of this repository\n"));
            file.lock()?;
        }
        Ok(file)
    };
    file.and_then(wait)
        .or_input(|| format!("cannot write to the cache at {root}"))
        .map_err(|error| error.help("set OUSAST_CACHE or --cache-dir to a folder that you can write to"))
}
