//! `ousast harden`: asks about each discrepancy between a draft and the repository, at a prompt or as JSON.

use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Value, json};

use super::bench::Bench;
use super::flags::EngineFlags;
use super::output::{complain, print_as_is, print_line, tell};
use super::subject::project_here;
use super::surroundings::INTERRUPT;
use crate::actions::inventory;
use crate::error::{Error, Exit, Result};
use crate::text::{Printable, counted, shell_word};
use crate::workbench::harden::manifest::{Field, Manifest, Question};
use crate::workbench::harden::{Answer, Evidence, Run};
use crate::workbench::inventory::Inventory;
use crate::workbench::markdown;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Args {
    #[command(subcommand)]
    new: Option<New>,
    /// The run's folder
    #[arg(required = true)]
    run_dir: Option<Utf8PathBuf>,
    /// Print the open question, or the result, and do not prompt
    #[arg(long)]
    json: bool,
    /// Answer the open question
    #[arg(long, requires = "revision")]
    answer: Option<Choice>,
    /// The revision that the question was asked at. If the manifest has moved on, nothing is written
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    /// The correction [default: the recommended one], the reason for keeping, or the clarification
    #[arg(long, requires = "answer", allow_hyphen_values = true)]
    text: Option<String>,
    /// Write the reason for keeping into the draft
    #[arg(long, requires = "text")]
    record: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Subcommand)]
enum New {
    /// Start a run from a draft, for the repository here
    New {
        run_dir: Utf8PathBuf,
        /// The draft specification, in Markdown
        #[arg(long, value_name = "FILE")]
        spec: Utf8PathBuf,
        /// Its tasks, in Markdown, YAML or JSON
        #[arg(long, value_name = "FILE")]
        plan: Option<Utf8PathBuf>,
        /// Read the files into the run that is there. Its decisions stay, and its corrections do not
        #[arg(long)]
        refresh: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Choice {
    Correct,
    Keep,
    Clarify,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let repository = project_here()?;
        if let Some(New::New { run_dir, spec, plan, refresh }) = &self.new {
            let manifest = Manifest::read(&repository, spec, plan.as_deref())?;
            let run = Run::start(run_dir, manifest, *refresh, &Evidence::new(&self.inventory()?))?;
            let (id, open) = (run.manifest.run.id, counted(run.manifest.questions.len(), "open question"));
            print_line(format_args!(
                "Run {id} has {open}. Next: ousast harden {}",
                shell_word(run_dir.as_str())
            ))?;
            return Ok(Exit::Done);
        }
        let folder = self.run_dir.as_deref().expect("clap requires it");
        let mut run = Run::open(folder, &repository, self.revision)?;
        let inventory = self.inventory()?;
        // From here on there is nothing to wind down, so a signal may end the process at once.
        INTERRUPT.store(true, Relaxed);
        let evidence = Evidence::new(&inventory);
        match self.answer {
            Some(choice) => run.answer(self.given(choice, run.question())?, &evidence)?,
            None => run.compare(&evidence)?,
        }
        while let Some(question) = run.question() {
            if self.json {
                return print_json(&run.manifest, json!({"status": "question", "question": question}))
                    .map(|()| Exit::Unfinished);
            }
            tell(show(&run.manifest, question));
            let is_asked = self.answer.is_none() && io::stdin().is_terminal();
            let Some(answer) = is_asked.then(|| prompt(question)).flatten() else {
                let revision = run.manifest.revision;
                let flags = format!("--revision {revision} --answer correct|keep|clarify [--text TEXT]");
                tell(format_args!(
                    "\nThe question stays open: ousast harden {} {flags}\n",
                    shell_word(folder.as_str())
                ));
                return Ok(Exit::Unfinished);
            };
            run.answer(answer, &evidence)?;
        }
        run.verify()?;
        self.conclude(&run.manifest).map(|()| Exit::Done)
    }

    fn inventory(&self) -> Result<Inventory> {
        let bench = Bench::open("harden", ".", &self.engine)?;
        let target = json!({"uses": "inventory", "each": "cases", "needs": ["facts"]});
        bench.output(json!({"inventory": target}), "inventory")?.read_json(inventory::FILE)
    }

    fn given(&self, choice: Choice, question: Option<&Question>) -> Result<Answer> {
        let text = self.text.clone();
        let answer = match choice {
            Choice::Keep => Some(Answer::Keep { reason: text, record: self.record }),
            _ if self.record => return Err(Error::input("--record goes with `--answer keep`")),
            Choice::Correct => text.or_else(|| recommended(question?)).map(Answer::Correct),
            Choice::Clarify => text.map(Answer::Clarify),
        };
        answer.ok_or_else(|| Error::input("this answer needs --text"))
    }

    fn conclude(&self, manifest: &Manifest) -> Result<()> {
        let Manifest { run, revision, specification, dependencies, decisions, .. } = manifest;
        let tasks = manifest.tasks.iter().sorted_by_key(|task| &task.key).collect_vec();
        let needs = |key: &String| dependencies[key].iter().sorted().collect_vec();
        if self.json {
            let dependencies: serde_json::Map<_, _> =
                dependencies.keys().map(|key| (key.clone(), json!(needs(key)))).collect();
            let result = json!({
                "status": "done", "specification": specification, "tasks": tasks, "dependencies": dependencies,
                "decisions": decisions,
            });
            return print_json(manifest, result);
        }
        tell(format_args!("Run {}, revision {revision}: no question is left.\n", run.id));
        let mut text = specification.clone();
        if !tasks.is_empty() {
            text += "\n## Tasks\n\n";
        }
        for task in tasks {
            let needs = needs(&task.key).into_iter().join(", ");
            let needs = if needs.is_empty() { needs } else { format!(" (depends on {needs})") };
            text += &format!(
                "- {}: {}{needs} (issue: {})\n",
                task.key,
                task.title,
                task.issue.as_deref().unwrap_or("none")
            );
        }
        print_as_is(text)
    }
}

fn print_json(manifest: &Manifest, mut fields: Value) -> Result<()> {
    fields["run"] = json!(manifest.run);
    fields["revision"] = manifest.revision.into();
    fields["open"] = manifest.questions.len().into();
    print_as_is(format!("{fields}\n"))
}

fn recommended(question: &Question) -> Option<String> {
    question.recommendation.as_ref()?.replacement.clone()
}

fn show(manifest: &Manifest, question: &Question) -> String {
    let place = match (&question.task, question.field) {
        (Some(key), field) => format!("task {}, {field}", Printable(key)),
        (None, field) => {
            let line = manifest.specification[..question.span.start].matches('\n').count() + 1;
            format!("{field}, line {line}")
        }
    };
    let excerpt = Some(question.excerpt.trim_end())
        .filter(|text| !text.is_empty() || question.field == Field::Dependencies);
    let rows = (excerpt.map(|text| ("Draft", text)).into_iter())
        .chain([("Observed", &*question.observed), ("Might mean", &*question.might_mean)])
        .chain(question.clarifications.iter().map(|text| ("You said", &**text)))
        .chain(question.recommendation.iter().map(|it| ("Unverified advice", &*it.advice)));
    let rows = rows.map(|(label, text)| {
        format!("  {label:<18} {}\n", text.lines().map(Printable).join(&format!("\n{:21}", "")))
    });
    let (bold, open) = (anstyle::Style::new().bold(), manifest.questions.len());
    format!("\n{bold}{}{bold:#} in {place} ({open} open)\n{}", question.kind, rows.format(""))
}

/// Nothing if the user would rather stop.
fn prompt(question: &Question) -> Option<Answer> {
    let is_yes = |words: &str| Some(ask(&format!("{words} [y/N]"))?.to_lowercase().starts_with('y'));
    loop {
        match &*ask("[c]orrect, [k]eep, c[l]arify or [q]uit?")?.to_lowercase() {
            "c" | "correct" => {
                let Some(text) = correction(question)? else { continue };
                let lines = |mark, text: &str| {
                    text.lines().map(|line| format!("{mark} {}\n", Printable(line))).join("")
                };
                tell(lines('-', &question.excerpt) + &lines('+', &text));
                if is_yes("Apply it?")? {
                    return Some(Answer::Correct(text));
                }
            }
            "k" | "keep" => {
                let reason = Some(ask("Why? (optional)")?).filter(|reason| !reason.is_empty());
                let record = reason.is_some() && is_yes("Write that into the draft?")?;
                return Some(Answer::Keep { reason, record });
            }
            "l" | "clarify" => return Some(Answer::Clarify(ask("What did you mean?")?)),
            "q" | "quit" => return None,
            _ => {}
        }
    }
}

/// The text that the user types or names, if there is any.
fn correction(question: &Question) -> Option<Option<String>> {
    let default = recommended(question);
    let enter = match &default {
        Some(_) => "takes the advice",
        None if question.excerpt.is_empty() => "goes back",
        None => "deletes it",
    };
    let typed = ask(&format!("New text, or @FILE (Enter {enter}):"))?;
    Some(match typed.strip_prefix('@') {
        Some(file) => markdown::read(Utf8Path::new(file)).inspect_err(|error| _ = complain(error)).ok(),
        None if typed.is_empty() => default.or((!question.excerpt.is_empty()).then(String::new)),
        None => Some(typed),
    })
}

/// Nothing at the end of input.
fn ask(words: &str) -> Option<String> {
    tell(format_args!("{words} "));
    let line = io::stdin().lines().next()?.ok()?;
    Some(line.trim().to_owned())
}
