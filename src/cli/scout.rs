//! `ousast scout`: one read-only question about a folder.

use serde_json::{Value, json};

use super::agents::{AgentFlags, ModelChoice};
use super::bench::{self, Bench};
use super::flags::EngineFlags;
use super::output::print;
use crate::actions::scout::REPLY;
use crate::engine::Status;
use crate::error::{Error, Exit, Result};
use crate::workbench::agent::Agent;
use crate::workbench::scout::Reply;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("scout").args(["agent", "config"]))]
pub struct Args {
    /// The question, such as "what reaches run_query?"
    #[arg(required = true)]
    prompt: Vec<String>,
    /// A folder of the project to ask about
    #[arg(long, default_value = ".", value_name = "DIR")]
    path: String,
    /// Take in tests, and vendored, generated and minified code too
    #[arg(long)]
    include_all: bool,
    /// Print the reply as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let agent = self.agent.agent().or(self.model.agent());
        // An agent may scout too, and must not wait for the run that is waiting for it.
        let name = if agent.is_some() { "scout-agent" } else { "scout" };
        let mut bench = Bench::open(name, &self.path, &self.engine)?;
        bench.analysis.include_all = self.include_all;
        let mut target = target(&self.prompt.join(" "), agent.as_ref())?;
        if agent.is_some() {
            target = self.model.equip(&mut bench, self.agent.equip(target))?;
        }
        // An agent can read what the analysis cannot.
        let built = bench.survey("scout", target, agent.is_some())?;
        let reply = match bench::output(&built, "scout") {
            Ok(output) => output.read_json(REPLY)?,
            Err(cause) if self.json => Reply { summary: cause.to_string(), ..Reply::default() },
            Err(_) => return Ok(built.exit),
        };
        drop(bench);
        print(|out| {
            if self.json { writeln!(out, "{:#}", with_status(&reply, built.exit)) } else { reply.write(out) }
        })?;
        Ok(built.exit)
    }
}

pub fn target(prompt: &str, agent: Option<&Agent>) -> Result<Value> {
    if prompt.trim().is_empty() {
        return Err(
            Error::input("the question is empty").help("ask one, such as \"what reaches run_query?\"")
        );
    }
    Ok(json!({"uses": "scout", "with": {"prompt": prompt, "agent": agent}}))
}

pub fn with_status(reply: &Reply, exit: Exit) -> Value {
    let mut object = json!(reply);
    object["status"] = json!(Status::from(exit));
    if exit != Exit::Done {
        let class =
            ["scope-violation", "invalid-reply"].into_iter().find(|class| reply.summary.starts_with(class));
        object["class"] = class.unwrap_or("failure").into();
    }
    object
}
