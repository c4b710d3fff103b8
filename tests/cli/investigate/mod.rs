//! `ousast scout`, `harness` and `mcp`.

mod agents;
mod harness;
#[cfg(feature = "mcp")]
mod mcp;
mod models;
mod research;
mod scout;

use itertools::Itertools;

use crate::workspace::Workspace;

/// One `run_query` that a view reaches under another name, beside a namesake and a comment that have nothing to do
/// with it.
const SHOP: [(&str, &str); 6] = [
    (
        "shop/db.py",
        "import sqlite3\n\ndef run_query(sql):\n    return sqlite3.connect('shop').execute(sql)\n",
    ),
    (
        "shop/orders.py",
        "from shop.db import run_query as rq\n\ndef find(name):\n    return rq('select * from orders where name = ' + name)\n",
    ),
    (
        "shop/views.py",
        "from flask import request\nfrom shop import orders\n\ndef search():\n    return orders.find(request.args['name'])\n",
    ),
    ("shop/remarks.py", "# run_query(sql) is slow.\ndef idle():\n    return 'run_query(sql)'\n"),
    ("polls/survey.py", "def run_query(voter):\n    return voter.answer\n"),
    (
        "polls/tally.py",
        "from polls.survey import run_query\n\ndef tally(voter):\n    return run_query(voter)\n",
    ),
];

const QUESTION: &str = "'what reaches run_query?'";

/// Where a harness is when there is no feature.
const GLOBAL: &str = ".specify/harness/global";

fn page(w: &Workspace, name: &str) -> String {
    w.read(&format!("{GLOBAL}/{name}.md"))
}

#[track_caller]
fn edit(w: &Workspace, name: &str, old: &str, new: &str) {
    assert!(page(w, name).contains(old), "no {old:?} in {}", page(w, name));
    w.write(&format!("{GLOBAL}/{name}.md"), page(w, name).replace(old, new));
}

/// The cells of the rows whose first cell begins with `prefix`.
fn rows(page: &str, prefix: &str) -> Vec<Vec<String>> {
    let cells = |line: &str| line.split('|').skip(1).map(|cell| cell.trim().to_owned()).collect_vec();
    page.lines()
        .map(cells)
        .filter(|cells| cells.first().is_some_and(|first| first.starts_with(prefix)))
        .collect()
}
