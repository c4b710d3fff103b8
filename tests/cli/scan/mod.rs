//! `ousast scan`, and the reports that it shares with the loop.

mod edits;
mod files;
mod flags;
mod import;
mod pins;
mod sarif;
mod setup;
mod since;
mod suppress;
mod whole_loop;

use serde_json::Value;

use crate::workspace::{Run, Workspace};

/// A command injection on line 5.
const WEAK: &str = "\
import os
from flask import request

def ping():
    os.system('ping ' + request.args['host'])
";

/// A sink on line 4 that only a caller can make a weakness.
const SINK: &str = "\
import os

def ping(host):
    os.system('ping ' + host)
";

/// A view that hands `argument` to [`SINK`], which is in `tools.py`.
fn caller(name: &str, argument: &str) -> String {
    format!("from flask import request\nfrom tools import ping\n\ndef {name}():\n    ping({argument})\n")
}

const UNTRUSTED: &str = "request.args['host']";

/// Runs `scan --format json` with further arguments.
fn scan(workspace: &Workspace, arguments: &str) -> Run {
    workspace.run(&format!("scan --format json {arguments}"))
}

/// The `path:line` of each item of a list.
fn places(list: &Value) -> Vec<String> {
    let place = |item: &Value| format!("{}:{}", item["path"].as_str().unwrap(), item["line"]);
    list.as_array().unwrap().iter().map(place).collect()
}

#[track_caller]
fn found(workspace: &Workspace, arguments: &str) -> Vec<String> {
    let run = scan(workspace, arguments);
    let places = places(&run.json()["findings"]);
    run.exits(if places.is_empty() { 0 } else { 1 });
    places
}

/// The `path reason` of each skipped file.
fn skipped(report: &Value) -> Vec<String> {
    let line = |one: &Value| format!("{} {}", one["path"].as_str().unwrap(), one["reason"].as_str().unwrap());
    report["coverage"]["skipped"].as_array().unwrap().iter().map(line).collect()
}

/// A file that is nested too deeply to be analysed.
fn too_deep() -> String {
    format!("x = {}1{}\n", "[".repeat(100_000), "]".repeat(100_000)).replace("[[[[[[[[", "[[[[[[[[\n")
}

const NONE: [&str; 0] = [];
