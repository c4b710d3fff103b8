//! The flags by which a command with no graph file of its own is given an agent or a model.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Value, json};

use super::bench::Bench;
use crate::error::{Error, Result};
use crate::graph::{self, Asking};
use crate::model::{Budget, Models};
use crate::settings::Time;
use crate::workbench::agent::Agent;

/// The flags of every command that may dispatch to an agent.
#[derive(clap::Args)]
pub struct AgentFlags {
    /// A shell command that reads a prompt on standard input and prints a JSON reply
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// How long the agent has for each dispatch
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = |text: &str| Time::try_from(text.to_owned()))]
    timeout: Time,
}

impl AgentFlags {
    pub fn agent(&self) -> Option<Agent> {
        self.agent.clone().map(Agent::Command)
    }

    /// Adds to a target the keys that a dispatch needs. It then runs every time.
    pub fn equip(&self, mut target: Value) -> Value {
        target["cache"] = false.into();
        target["timeout"] = json!(self.timeout);
        target
    }
}

/// The flags of every command that may ask a model in an agent's place.
#[derive(Clone, Default, clap::Args)]
pub struct ModelChoice {
    /// Ask one of the `models` of this graph file, keeping from it what that file excludes too
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
}

impl ModelChoice {
    pub fn agent(&self) -> Option<Agent> {
        self.config.as_ref().map(|_| Agent::Model)
    }

    /// Gives a target the model and its budget, if there is one.
    pub fn equip(&self, bench: &mut Bench, mut target: Value) -> Result<Value> {
        let Some(config) = &self.config else { return Ok(target) };
        let chosen = self.flags.choose(Some(config))?;
        let asking = self.flags.pick(&chosen)?;
        (target["model"], target["budget"]) = (json!(asking.model), json!(asking.budget));
        bench.analysis.exclude.extend(graph::load_config(config)?.exclude);
        bench.models = chosen.models;
        Ok(target)
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct ModelFlags {
    /// One of the `models` of --config [default: the only one]
    #[arg(long, value_name = "NAME", requires = "config")]
    pub model: Option<String>,
    /// What models may spend, as usd=0.50,calls=100 [default: the `budget` of --config]
    #[arg(long, value_name = "LIMITS", requires = "config")]
    pub budget: Option<Budget>,
}

/// What a configuration and the flags come to.
pub struct Chosen {
    pub models: Models,
    /// The configuration's targets that name a model. As JSON, each is a target's `model` and `budget`.
    pub targets: BTreeMap<String, Asking>,
}

impl ModelFlags {
    /// Models come only from a file that the user names: a repository must not say where its code is sent.
    pub fn choose(&self, config: Option<&Utf8Path>) -> Result<Chosen> {
        let (mut models, targets) = config.map(graph::load_models).transpose()?.unwrap_or_default();
        if models.entries.is_empty() {
            return Err(Error::input("this needs a model, and none is set up")
                .help("name a graph file that has `models` with --config"));
        }
        models.budget = self.budget.or(models.budget);
        Ok(Chosen { models, targets })
    }

    /// The model for a target that the configuration does not have, with the budget of one that uses it.
    pub fn pick(&self, Chosen { models, targets }: &Chosen) -> Result<Asking> {
        let known = || format!("choose one with --model: {}", models.entries.keys().join(", "));
        let model = match (&self.model, models.entries.keys().exactly_one()) {
            (Some(name), _) if models.entries.contains_key(name) => name,
            (Some(name), _) => return Err(Error::input(format!("there is no model `{name}`")).help(known())),
            (None, only) => only.map_err(|_| Error::input("there are several models").help(known()))?,
        };
        let user = targets.values().find(|asking| asking.model == *model && models.budget.is_none());
        let budget = user.and_then(|asking| asking.budget);
        models.entries[model].check_limited(&[budget, models.budget]).map_err(Error::input)?;
        Ok(Asking { model: model.clone(), budget })
    }
}
