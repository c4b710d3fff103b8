//! `ousast quick`: checks that a change can be judged here, then hands the engine the graph that makes it.

use camino::{Utf8Path, Utf8PathBuf};
use heck::ToKebabCase;
use itertools::Itertools;
use serde_json::{Value, json};

use super::bench::{self, AgentFlags, Bench, ModelChoice};
use super::build::{DEFAULT_FILE, EngineFlags};
use super::progress::{Progress, Voice};
use super::{print, tell};
use crate::actions::quick::{self, Committed, automatic, automatic_targets};
use crate::actions::report as report_action;
use crate::case::Case;
use crate::engine::{self, Built, Runs, State, Status};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{Graph, Project, Source, Subject};
use crate::report::{Finding, Format, Report};
use crate::settings::Analysis;
use crate::source::Repository;
use crate::workbench::agent::Agent;
use crate::workbench::markdown;
use crate::workbench::quick::{Git, GraphFiles, Job, Plan};

#[derive(clap::Args)]
pub struct Args {
    /// What to change, or a plan in a file whose name ends in .md
    #[arg(value_name = "PROMPT|PLAN.md", required_unless_present = "finding")]
    task: Option<String>,
    /// The finding to fix: its id, or the start of it
    #[arg(long, value_name = "ID")]
    finding: Option<String>,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    model: ModelChoice,
    /// The command that reviews the change [default: the agent, in a dispatch of its own]
    #[arg(long, value_name = "COMMAND")]
    reviewer: Option<String>,
    /// The new branch [default: below quick/]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The project's graph file [default: loop.yaml here, else at the repository's top]
    #[arg(long, value_name = "FILE")]
    graph: Option<Utf8PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let here = Utf8Path::new(".").canonicalize_utf8().or_input(|| "cannot open the current folder")?;
        let repository = Repository::around(&here)?.filter(|repository| !repository.is_bare());
        let repository = repository.ok_or_else(|| Error::input("`quick` works in a git repository"))?;
        let git = Git(repository.root().to_owned());
        let base = git.head()?;
        let (project, graph) = self.green_graph(&git.0)?;
        let agent = self.agent.agent().or(self.model.agent()).ok_or_else(|| {
            Error::input("`quick` needs an agent")
                .help("name a command with --agent, or a file of `models` with --config")
        })?;

        let case = Case { repo: git.0.to_string(), pin: Some(base.clone()), ..Case::default() };
        let mut bench = Bench::new("quick", case, project.analysis, &self.engine)?;
        let targets = self.targets(&mut bench)?;
        let (finding, described) = self.finding.as_ref().map(|id| find(&bench, id)).transpose()?.unzip();
        let plan =
            self.task.as_deref().filter(|task| is_plan(task)).map(|file| markdown::read(file.as_ref()));
        let plan = plan.map(|text| Plan::read(&text?)).transpose()?;
        let words = if plan.is_some() { Some("Carry out the plan.") } else { self.task.as_deref() };
        let task = described.as_deref().into_iter().chain(words).join("\n\n");
        if task.trim().is_empty() {
            return Err(Error::input("the prompt is empty"));
        }
        let branch = self.branch(&git, finding.as_ref())?;
        if git.has_edits()? {
            tell("note: the change starts from HEAD, without your uncommitted edits\n");
        }

        let checkout = git.check_out(&base)?;
        let (worktree, reviewer) =
            (checkout.worktree.clone(), self.reviewer.clone().map_or(agent.clone(), Agent::Command));
        // Whatever a change suppresses, excludes or disguises as a test is analysed all the same.
        bench.analysis = Analysis { exclude: Vec::new(), include_all: true, ..bench.analysis };
        bench.case = Case { repo: worktree.folder.to_string(), pin: None, since: Some(base), ..bench.case };
        let job = Job { task, plan, finding, agent, reviewer, worktree, branch, graph };
        let file = bench::state_root(&self.engine.cache.dir()?, git.0.as_str(), "quick").join(quick::JOB);
        std::fs::write(&file, json!(job).to_string()).or_failed(|| format!("cannot write {file}"))?;
        self.conclude(&bench.build(targets, "commit")?)
    }

    /// The built-in loop runs between `build` and `gate`, on the worktree and on its base.
    fn targets(&self, bench: &mut Bench) -> Result<Value> {
        let phase = |phase, needs: &[&str]| {
            self.agent.equip(json!({"uses": "quick", "needs": needs, "with": {"phase": phase}}))
        };
        let mut gate = phase("gate", &["plan", "build", "final"]);
        gate["each"] = "cases".into();
        Ok(json!({
            "plan": self.model.equip(bench, phase("plan", &[]))?,
            "build": self.model.equip(bench, phase("build", &["plan"]))?,
            "facts": {"uses": "facts", "each": "cases", "needs": ["build"]},
            "gate": gate,
            "review": self.model.equip(bench, phase("review", &["plan", "build", "gate"]))?,
            "commit": phase("commit", &["build", "gate", "review"]),
        }))
    }

    /// The project, and the files of its graph below `top`, if a build of all of it has been green.
    fn green_graph(&self, top: &Utf8Path) -> Result<(Project, GraphFiles)> {
        let usual = Some(Utf8PathBuf::from(DEFAULT_FILE)).filter(|file| file.exists());
        let file = self.graph.clone().or(usual).unwrap_or_else(|| top.join(DEFAULT_FILE));
        let source = Source::File(file.clone());
        let (graph, project) =
            self.engine.request(&source, &Progress::new(Voice::Silent), |it| engine::check(&it))?;
        if !has_been_green(&Runs::of(&source, &project), &graph) {
            let named = self.graph.iter().map(ToString::to_string);
            let is_default = graph.select(&[])? == automatic(&graph).collect_vec();
            let targets = automatic_targets(&graph).into_iter().filter(|_| !is_default);
            let command = ["ousast build".to_owned()].into_iter().chain(named).chain(targets).join(" ");
            return Err(Error::input("no full build of the project's graph has been green")
                .help(format!("the gate would then prove nothing: run `{command}` until it succeeds")));
        }
        let own = project.folder.join(file.file_name().unwrap_or(DEFAULT_FILE));
        if !own.starts_with(top) || !project.root.starts_with(top) {
            return Err(Error::input(format!("{file} or its `root` lies outside the repository")));
        }
        let others = graph.consulted.iter().filter_map(|(subject, _)| match graph.subject(*subject) {
            Subject::Mention(path) => project.root.join(path).canonicalize_utf8().ok(),
            _ => None,
        });
        let read = |file: Utf8PathBuf| {
            let text = std::fs::read(&file).or_input(|| format!("cannot read {file}"));
            file.strip_prefix(top).ok().map(|path| Ok((path.to_owned(), text?)))
        };
        let files = [own].into_iter().chain(others).unique().filter_map(read).collect::<Result<_>>()?;
        Ok((project, files))
    }

    fn branch(&self, git: &Git, finding: Option<&Finding>) -> Result<String> {
        if let Some(branch) = &self.branch {
            let taken = || Error::input(format!("the branch {branch} exists, or another is in its way"));
            return git.is_free(branch)?.then(|| branch.clone()).ok_or_else(taken);
        }
        let task = self.task.as_deref().unwrap_or_default();
        let words = if is_plan(task) { Utf8Path::new(task).file_stem().unwrap_or(task) } else { task }
            .to_kebab_case();
        let name = match finding {
            Some(finding) => format!("{}-{:.8}", finding.family, finding.id),
            None if words.is_empty() => "change".to_owned(),
            None => format!("{:.40}", words.split('-').take(5).join("-")),
        };
        let numbered = (2..100).map(|number| format!("quick/{name}-{number}"));
        for branch in [format!("quick/{name}")].into_iter().chain(numbered) {
            if git.is_free(&branch)? {
                return Ok(branch);
            }
        }
        Err(Error::input("no branch below quick/ is free").help("name one with --branch"))
    }

    fn conclude(&self, built: &Built) -> Result<Exit> {
        let committed =
            bench::output(built, "commit").ok().map(|it| it.read_json::<Committed>(quick::RESULT));
        let committed = committed.transpose()?;
        let patch = bench::output(built, "build").ok().map(|output| output.dir.join(quick::PATCH));
        if self.json {
            let rows = built.nodes().map(|node| built.row(node)).collect_vec();
            let stopped =
                rows.iter().filter(|row| row.state >= State::Unfinished).max_by_key(|row| row.state);
            let mut outcome = committed.as_ref().map_or_else(
                || json!({"commit": null, "phase": stopped.map(|it| &it.name), "error": stopped.map(|it| &it.reason)}),
                |committed| json!(committed),
            );
            outcome["run"] = json!(built.run);
            outcome["status"] = json!(if committed.is_some() { Status::Done } else { built.exit.into() });
            outcome["patch"] = json!(patch);
            outcome["targets"] = json!(rows);
            print(|out| writeln!(out, "{outcome}"))?;
        } else if let Some(Committed { branch, commit, summary, files, review }) = &committed {
            let (subject, files) = (summary.lines().next().unwrap_or_default(), files.join("\n  "));
            print(|out| {
                writeln!(out, "Committed {commit:.12} on {branch}: {subject}\n  {files}\nReview: {review}")
            })?;
        } else {
            let kept = patch
                .map(|patch| format!(" The change is in {patch} until the next run."))
                .unwrap_or_default();
            tell(format_args!("Nothing was committed.{kept}\n"));
        }
        Ok(if committed.is_some() { Exit::Done } else { built.exit })
    }
}

fn is_plan(task: &str) -> bool {
    task.ends_with(".md") && (!task.contains(' ') || Utf8Path::new(task).is_file())
}

/// Whether a run that is still on record succeeded, and covered every target that is not manual.
fn has_been_green(runs: &Runs, graph: &Graph) -> bool {
    let wanted = automatic(graph).collect_vec();
    let is_full = |run: &engine::Run| {
        let mut buffer = Vec::new();
        let covered = runs.manifest(run, &mut buffer).unwrap_or_default();
        let covered: rustc_hash::FxHashSet<_> = covered.iter().map(|node| (node.target, node.item)).collect();
        wanted.iter().all(|&node| covered.contains(&(graph.target(node), graph.item(node))))
    };
    runs.ids()
        .iter()
        .rev()
        .filter_map(|id| runs.find(id).ok())
        .any(|run| run.status == Status::Done && is_full(&run))
}

/// The finding at the base whose id starts with `id`, and the task of fixing it.
fn find(bench: &Bench, id: &str) -> Result<(Finding, String)> {
    let with = json!({"formats": [], "suppress": false});
    let report = json!({"uses": "report", "each": "cases", "needs": ["final"], "with": with});
    let report =
        report_action::read(bench::output(&bench.build(json!({"report": report}), "report")?, "report")?)?;
    // A report on several cases puts the case before the id.
    let own = id.rsplit(':').next().unwrap_or(id);
    let finding = match &report.findings.iter().filter(|it| it.id.starts_with(own)).collect_vec()[..] {
        [only] if !own.is_empty() => (*only).clone(),
        all => {
            return Err(Error::input(format!(
                "{} findings at HEAD have an id that starts with `{own}`",
                all.len()
            ))
            .help("`ousast scan --pin HEAD` lists them"));
        }
    };
    let alone = Report { findings: vec![finding.clone()], ..report };
    let text = String::from_utf8_lossy(&alone.render(Format::Text)).into_owned();
    Ok((finding, format!("Fix this finding of the security scan, at its cause.\n\n{text}")))
}
