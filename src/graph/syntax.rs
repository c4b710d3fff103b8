//! The keys of a graph file. One list gives the accessors, the check for unknown keys and the JSON Schema.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::Signature;
use super::fault::{Checked, Fault};
use super::yaml::Yaml;
use crate::case::{Case, Split};
use crate::model::{Budget, Endpoint};
use crate::settings::Analysis;

macro_rules! keys {
    (#[doc = $what:literal] $name:ident { $(#[doc = $doc:literal] $key:ident: $type:ty,)* }) => {
        #[doc = $what]
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub Yaml<'a>);

        impl<'a> $name<'a> {
            pub fn new(map: Yaml<'a>) -> Checked<Self> {
                const KEYS: &[&str] = &[$(stringify!($key)),*];
                match map.entries()?.iter().find(|(key, _)| !KEYS.contains(key)) {
                    Some((key, _)) => Err(Fault::unknown("key", key, KEYS.iter().copied())),
                    None => Ok(Self(map)),
                }
            }

            $(#[doc = $doc] pub fn $key(self) -> Yaml<'a> { self.0.get(stringify!($key)) })*
        }

        impl JsonSchema for $name<'_> {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let mut properties = serde_json::Map::new();
                $(
                    let mut key = generator.subschema_for::<$type>();
                    key.insert("description".into(), $doc.trim().into());
                    properties.insert(stringify!($key).into(), key.into());
                )*
                json_schema!({
                    "description": $what.trim(), "type": "object", "properties": properties, "additionalProperties": false
                })
            }
        }
    };
}

keys! {
    /// A graph of targets.
    GraphFile {
        /// The version of this format: 1.
        version: u8,
        /// Where commands run and paths start. The default is this file's folder.
        root: String,
        /// Values for `${{ vars.NAME }}`, which `--set NAME=VALUE` overrides.
        vars: BTreeMap<String, Value>,
        /// Graph files, and bundled graphs such as `builtin:loop`, whose targets this one may override.
        include: Words,
        /// What to build when no target is named.
        default: Words,
        /// Named limits on how many nodes run at once.
        pools: BTreeMap<String, Scalar>,
        /// Repositories to analyse, or the path of a cases file.
        cases: Or<String, Vec<Case>>,
        /// Settings of the analysis.
        analysis: Analysis,
        /// Language models, by the names that targets know them by.
        models: BTreeMap<String, Endpoint>,
        /// What all the targets together may spend on models in one build.
        budget: Budget,
        /// The memory store: `file:///path` or `s3://bucket/prefix`.
        memory: String,
        /// The targets, by name.
        targets: BTreeMap<String, Target<'static>>,
    }
}

keys! {
    /// A command, a built-in action, or a group of other targets.
    Target {
        /// A shell command.
        run: Scalar,
        /// A built-in action.
        uses: String,
        /// Makes a node for each match of a glob, each element of a list, or each of the `cases`.
        each: Or<String, Vec<Value>>,
        /// Targets whose outputs this one reads.
        needs: Words,
        /// Files, folders and globs that it reads. `!glob` leaves out.
        inputs: Words,
        /// Files and folders that the command writes.
        outputs: Words,
        /// The action's parameters.
        with: BTreeMap<String, Value>,
        /// The command's environment: a map of values, or a list of `NAME` and `NAME=value`.
        env: Or<BTreeMap<String, Scalar>, Words>,
        /// Variables that are passed through, kept out of the key, and masked. Nothing is cached.
        secrets: Words,
        /// Further programs whose content is in the key.
        tools: Words,
        /// A Makefile-style list, which the command writes, of what else it read.
        depfile: String,
        /// One of the `pools`.
        pool: String,
        /// A time such as `90s` or `1h 30m`, after which the command is ended.
        timeout: Scalar,
        /// One of the `models`.
        model: String,
        /// What all its nodes may spend on that model in one build. With none here or for the run, no call is made.
        budget: Budget,
        /// With `false`, it always runs.
        cache: Or<bool, String>,
        /// With `true`, it runs only when named, always, and with the terminal.
        manual: Or<bool, String>,
        /// With `true`, it runs on this machine even under `--executor`.
        local: Or<bool, String>,
    }
}

keys! {
    /// A file of cases.
    CasesFile {
        /// The population of each case that names none.
        population: String,
        /// The split of each case that names none.
        split: Split,
        /// The cases.
        cases: Vec<Case>,
    }
}

type Scalar = Or<String, Or<f64, bool>>;
type Words = Or<Scalar, Vec<Or<Scalar, Vec<Scalar>>>>;

struct Or<A, B>(PhantomData<(A, B)>);

impl<A: JsonSchema, B: JsonSchema> JsonSchema for Or<A, B> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("{}_or_{}", A::schema_name(), B::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<A>(), generator.subschema_for::<B>()]})
    }
}

/// The JSON Schema of graph files that use these actions.
pub fn schema(actions: &[Signature]) -> Value {
    let mut generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let parameters = actions.iter().map(|action| {
        json!({
            "if": {"required": ["uses"], "properties": {"uses": {"const": action.name}}},
            "then": {"properties": {"with": (action.with.schema)(&mut generator)}}
        })
    });
    let parameters: Value = parameters.collect();
    let mut schema = Value::from(generator.into_root_schema_for::<GraphFile>());
    schema["required"] = json!(["version"]);
    let target = &mut schema["definitions"]["Target"];
    target["properties"]["uses"]["enum"] = actions.iter().map(|action| action.name).collect();
    target["allOf"] = parameters;
    schema
}
