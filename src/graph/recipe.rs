//! The keys that say how a node runs: its environment, pool, timeout, caching and model.

use indexmap::IndexMap;
use serde::Deserialize;

use super::Asking;
use super::dag::{Always, Recipe, Work};
use super::fault::{Checked, Fault, Within};
use super::syntax::Target;
use super::template::Scope;
use super::yaml::Yaml;
use crate::model::Models;
use crate::settings::Time;

/// The part of a recipe that needs no edges, and that other nodes' edges depend on.
pub fn outline<'a>(target: Target<'a>, scope: Scope<'_, 'a>, pools: &IndexMap<&str, u32>) -> Checked<Recipe> {
    let work = match (target.run().is_null(), target.uses().is_null()) {
        (false, _) => Work::Shell,
        (true, false) => Work::Action,
        (true, true) => Work::Group,
    };
    let always = if scope.yaml(target.manual())?.flag()? == Some(true) {
        Some(Always::Manual)
    } else if scope.yaml(target.cache())?.flag()? == Some(false) {
        Some(Always::Uncached)
    } else {
        let unfounded =
            work == Work::Shell && target.inputs().texts()?.is_empty() && target.needs().texts()?.is_empty();
        unfounded.then_some(Always::Unfounded)
    };
    let pool = scope.yaml(target.pool())?.text()?.map(|name| {
        let index = pools.get_index_of(name).map(|index| index as u32);
        index.ok_or_else(|| Fault::unknown("pool", name, pools.keys().copied()))
    });
    let secrets = scope.yaml(target.secrets())?.texts()?;
    Ok(Recipe {
        work,
        always,
        pool: pool.transpose()?,
        timeout: Option::<Time>::deserialize(scope.yaml(target.timeout())?)?.map(|time| time.0),
        secrets: secrets.into_iter().map(|name| variable(name).map(str::to_owned)).collect::<Checked<_>>()?,
        has_depfile: !target.depfile().is_null(),
        local: scope.yaml(target.local())?.flag()? == Some(true),
        ..Recipe::default()
    })
}

/// A target's `model` and `budget`. Its nodes share them, so `scope` has no item.
pub fn asking<'a>(target: Target<'a>, scope: Scope<'_, 'a>, models: &Models) -> Checked<Option<Asking>> {
    let budget = Option::deserialize(scope.yaml(target.budget())?).within(target.budget().place())?;
    let Some(name) = scope.yaml(target.model())?.text()? else {
        let idle = || Fault::new("a `budget` needs a `model` to limit").help("name one of the `models`");
        return if budget.is_some() { Err(idle()) } else { Ok(None) };
    };
    let unknown = || Fault::unknown("model", name, models.entries.keys().map(String::as_str));
    let endpoint = models.entries.get(name).ok_or_else(unknown)?;
    endpoint.check_limited(&[budget, models.budget]).map_err(|cause| Fault::new(cause).at(name))?;
    Ok(Some(Asking { model: name.to_owned(), budget }))
}

/// The variables of `env` by name, with no value for one that is passed through.
pub fn environment<'a>(target: Target<'a>, scope: Scope<'_, 'a>) -> Checked<Vec<(&'a str, Option<&'a str>)>> {
    let entry = |name, value: Option<_>| {
        Ok((variable(name)?, value.map(|value| scope.text(value)).transpose().within(name)?))
    };
    let mut variables: Vec<_> = match target.env() {
        Yaml::Map(entries) => entries
            .iter()
            .map(|&(name, value)| entry(name, Some(value.text()?.unwrap_or_default())))
            .collect::<Checked<_>>()?,
        list => {
            let split = |text: &'a str| {
                text.split_once('=')
                    .map_or_else(|| entry(text, None), |(name, value)| entry(name, Some(value)))
            };
            list.texts()?.into_iter().map(split).collect::<Checked<_>>()?
        }
    };
    variables.sort_by_key(|variable| variable.0);
    let secrets = target.secrets().texts()?;
    let names = || variables.iter().map(|variable| variable.0);
    match itertools::Itertools::duplicates(names().chain(secrets)).next().filter(|_| !variables.is_empty()) {
        Some(name) => Err(Fault::new(format!("`{name}` is given twice in `env` and `secrets`")).at(name)),
        None => Ok(variables),
    }
}

fn variable(name: &str) -> Checked<&str> {
    if name.is_empty() || name.contains(['=', ' ', '$']) {
        return Err(Yaml::Text(name).is_not("the name of an environment variable"));
    }
    Ok(name)
}
