//! `ousast harden`: its manifest, its dialogue, and what its questions rest on.

mod dialogue;
mod manifest;
mod questions;
mod routes;

use serde_json::Value;

use crate::workspace::Workspace;

const VIEWS: &str = r#"from flask import Flask, jsonify
from shop import orders

app = Flask(__name__)

# One day: cancel_order, and @app.route("/refunds")
@app.route("/orders/<int:order_id>")
def show_order(order_id):
    return jsonify(orders.find_order(order_id))
"#;

const ORDERS: &str = "class Basket:
    def total(self): ...

class Invoice:
    def send_reminder(self): ...

def find_order(order_id): ...
";

const SCHEMA: &str = "CREATE TABLE orders (\n  id INTEGER PRIMARY KEY,\n  total NUMERIC(8, 2) NOT NULL\n);\n";

fn shop() -> Workspace {
    let files = [
        ("shop/views.py", VIEWS),
        ("shop/orders.py", ORDERS),
        ("schema.sql", SCHEMA),
        ("README.md", "# Shop"),
    ];
    Workspace::with(&files)
}

/// Starts the run `../run` afresh.
#[track_caller]
fn start(workspace: &Workspace, draft: &str, flags: &str) {
    workspace.write("../draft.md", draft);
    _ = std::fs::remove_dir_all(workspace.path("../run"));
    workspace.run(&format!("harden new ../run --spec ../draft.md {flags}")).exits(0);
}

/// All that a draft is asked.
#[track_caller]
fn questions(workspace: &Workspace, draft: &str) -> Vec<Value> {
    start(workspace, draft, "");
    let run = workspace.run("harden ../run --json");
    let all: Vec<Value> =
        serde_json::from_value(workspace.read_json("../run/manifest.json")["questions"].take()).unwrap();
    run.exits(if all.is_empty() { 0 } else { 3 });
    all
}
