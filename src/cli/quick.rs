//! `ousast quick`: checks that a change can be judged here, then hands the engine the graph that makes it.

use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use heck::ToKebabCase;
use itertools::Itertools;
use serde_json::{Value, json};

use super::agents::{AgentFlags, ModelChoice};
use super::bench::{self, Bench};
use super::flags::EngineFlags;
use super::output::{note, print, print_line, tell};
use super::surroundings::{DEFAULT_FILE, here, usual_graph};
use crate::actions::quick::{self, Committed, project};
use crate::case::Case;
use crate::engine::{self, Built, Runs, State, Status};
use crate::error::{Context, Error, Exit, Result};
use crate::graph::{Project, Source};
use crate::report::{Finding, Format, Report};
use crate::source::Repository;
use crate::text::{Printable, shell_word};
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
        let repository = Repository::around(&here()?)?.filter(|repository| !repository.is_bare());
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
        let (task, plan) = self.task(described.as_deref())?;
        let branch = self.branch(&git, finding.as_ref())?;
        if git.has_edits()? {
            note("the change starts from HEAD, without your uncommitted edits");
        }

        let checkout = git.check_out(&base)?;
        let worktree = checkout.worktree.clone();
        let reviewer = self.reviewer.clone().map_or(agent.clone(), Agent::Command);
        // Whatever a change suppresses, excludes or disguises as a test is analysed all the same.
        let withheld = std::mem::take(&mut bench.analysis.exclude);
        bench.analysis.include_all = true;
        bench.case = Case { repo: worktree.folder.to_string(), pin: None, since: Some(base), ..bench.case };
        let job = Job { task, plan, finding, agent, reviewer, worktree, branch, graph, withheld };
        let file = bench.state.join(quick::JOB);
        std::fs::write(&file, json!(job).to_string()).or_failed(|| format!("cannot write {file}"))?;
        self.conclude(&bench.build(targets, "commit")?)
    }

    /// What the agent is to do, after the `finding` to fix if there is one, and the user's own plan.
    fn task(&self, finding: Option<&str>) -> Result<(String, Option<Plan>)> {
        let plan = self.plan_file().map(|file| Plan::read(&markdown::read(file)?)).transpose()?;
        if plan.as_ref().is_some_and(|plan| plan.acceptance.is_empty()) {
            note("the plan has no heading that starts with \"Acceptance\", so no command of it is run");
        }
        let words = if plan.is_some() { Some("Carry out the plan.") } else { self.task.as_deref() };
        match finding.into_iter().chain(words).join("\n\n") {
            task if task.trim().is_empty() => Err(Error::input("the prompt is empty")),
            task => Ok((task, plan)),
        }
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
        let file = self
            .graph
            .as_deref()
            .or(usual_graph())
            .map_or_else(|| top.join(DEFAULT_FILE), Utf8Path::to_owned);
        let source = Source::File(file.clone());
        let (graph, project) = self.engine.silently(&source, |request| engine::check(&request))?;
        if !project::has_been_green(&Runs::of(&source, &project), &graph) {
            let is_default = graph.select(&[])? == project::automatic(&graph).collect_vec();
            let targets = project::automatic_targets(&graph).into_iter().filter(|_| !is_default);
            let named = Some(file.to_string()).filter(|file| file != DEFAULT_FILE);
            let words =
                named.into_iter().chain(targets).map(|word| format!(" {}", shell_word(&word))).join("");
            return Err(Error::input("no full build of the project's graph has been green").help(format!(
                "the gate would then prove nothing: run `ousast build{words}` until it succeeds"
            )));
        }
        let files = project::graph_files(&file, &graph, &project, top)?;
        Ok((project, files))
    }

    fn branch(&self, git: &Git, finding: Option<&Finding>) -> Result<String> {
        if let Some(branch) = &self.branch {
            let taken = || Error::input(format!("the branch {branch} exists, or another is in its way"));
            return git.is_free(branch)?.then(|| branch.clone()).ok_or_else(taken);
        }
        let topic = self.plan_file().and_then(Utf8Path::file_stem).or(self.task.as_deref());
        let words = topic.unwrap_or_default().to_kebab_case();
        git.free_branch(&match finding {
            Some(finding) => format!("quick/{}-{:.8}", finding.family, finding.id),
            None if words.is_empty() => "quick/change".to_owned(),
            None => format!("quick/{:.40}", words.split('-').take(5).join("-")),
        })
    }

    /// A prompt may end with a file's name too.
    fn plan_file(&self) -> Option<&Utf8Path> {
        let file = Utf8Path::new(self.task.as_deref()?);
        let is_markdown = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        (is_markdown && (!file.as_str().contains(' ') || file.is_file())).then_some(file)
    }

    fn conclude(&self, built: &Built) -> Result<Exit> {
        let committed =
            bench::output(built, "commit").ok().map(|it| it.read_json(quick::RESULT)).transpose()?;
        let patch = bench::output(built, "build").ok().map(|output| output.dir.join(quick::PATCH));
        let exit = if committed.is_some() { Exit::Done } else { built.exit };
        match (committed, patch) {
            (committed, patch) if self.json => print_line(outcome(built, exit, committed, patch))?,
            (Some(committed), _) => print(|out| announce(&committed, out))?,
            (None, Some(patch)) => {
                tell(format_args!("Nothing was committed. The change is in {patch} until the next run.\n"))
            }
            (None, None) => tell("Nothing was committed.\n"),
        }
        Ok(exit)
    }
}

fn announce(
    Committed { branch, commit, summary, files, review }: &Committed,
    out: &mut dyn Write,
) -> io::Result<()> {
    let subject = Printable(summary.lines().next().unwrap_or_default());
    writeln!(out, "Committed {commit:.12} on {branch}: {subject}")?;
    files.iter().try_for_each(|file| writeln!(out, "  {}", Printable(file)))?;
    writeln!(out, "Review: {}", review.lines().map(Printable).format("\n"))
}

fn outcome(built: &Built, exit: Exit, committed: Option<Committed>, patch: Option<Utf8PathBuf>) -> Value {
    let rows = built.nodes().map(|node| built.row(node)).collect_vec();
    let stopped = rows.iter().filter(|row| row.state >= State::Unfinished).max_by_key(|row| row.state);
    let mut outcome = match committed {
        Some(committed) => json!(committed),
        None => {
            json!({"commit": null, "phase": stopped.map(|it| &it.name), "error": stopped.map(|it| &it.reason)})
        }
    };
    outcome["run"] = json!(built.run);
    outcome["status"] = json!(Status::from(exit));
    outcome["patch"] = json!(patch);
    outcome["targets"] = json!(rows);
    outcome
}

/// The finding at the base whose id starts with `id`, and the task of fixing it.
fn find(bench: &Bench, id: &str) -> Result<(Finding, String)> {
    let report = bench.report(json!({"suppress": false}))?;
    // A report on several cases puts the case before the id.
    let own = id.rsplit(':').next().unwrap_or(id);
    let named = report.findings.iter().filter(|it| !own.is_empty() && it.id.starts_with(own));
    let finding = named.exactly_one().cloned().map_err(|named| {
        Error::input(format!("{} findings at HEAD have an id that starts with `{own}`", named.count()))
            .help("`ousast scan --pin HEAD` lists them")
    })?;
    let alone = Report { findings: vec![finding.clone()], ..report };
    let text = String::from_utf8_lossy(&alone.render(Format::Text)).into_owned();
    Ok((finding, format!("Fix this finding of the security scan, at its cause.\n\n{text}")))
}
