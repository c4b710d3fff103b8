//! What an edit costs: only the results that read a changed part are worked out again.

use super::*;

const LOOP: &str = "{version: 1, include: [builtin:loop], cases: [{id: app, repo: app}]}";

fn built() -> Workspace {
    let view = caller("view", UNTRUSTED);
    let workspace = Workspace::with(&[("loop.yaml", LOOP), ("app/tools.py", SINK), ("app/views.py", &view)]);
    workspace.build("report");
    workspace
}

/// How many units of the passes a build works out, and the first finding's trace.
fn rebuild(workspace: &Workspace) -> (u64, Vec<String>) {
    let run = workspace.build("report");
    let computed = |target| run.node(&format!("{target}:app"))["units"]["computed"].as_u64().unwrap();
    let report = workspace.read_json(".ousast/out/loop/report/app/findings.json");
    let trace = report["findings"].get(0).map(|finding| places(&finding["trace"]));
    (["va", "vb", "vc"].map(computed).iter().sum(), trace.unwrap_or_default())
}

#[test]
fn a_new_import_and_function_above_a_flow_move_its_lines_and_verify_nothing() {
    let workspace = built();
    let above = "import math\n\ndef double(number):\n    return number + number\n";
    workspace.write("app/tools.py", [above, SINK].concat());
    workspace.write("app/views.py", [above, above, &caller("view", UNTRUSTED)].concat());
    let (computed, trace) = rebuild(&workspace);
    assert_eq!((computed, &*trace[0], &**trace.last().unwrap()), (0, "views.py:13", "tools.py:8"));
}

#[test]
fn a_new_definition_that_takes_the_place_of_an_import_is_seen() {
    let workspace = built();
    let own = caller("view", UNTRUSTED).replace("from tools import ping", "def ping(host): pass");
    workspace.write("app/views.py", own);
    assert_eq!(rebuild(&workspace).1, NONE);
}

#[test]
fn a_manifest_counts_only_for_what_was_asked_of_it() {
    let manifest = |more: &str| format!("[build-system]\n[project]\nname = 'tools'\n{more}\n");
    let workspace = Workspace::with(&[
        ("loop.yaml", LOOP),
        ("app/tools.py", SINK),
        ("app/pyproject.toml", &manifest("version = '1.0'")),
    ]);
    assert!(!rebuild(&workspace).1.is_empty());
    workspace.write("app/pyproject.toml", manifest("version = '1.1'"));
    assert_eq!(rebuild(&workspace).0, 0);
    // It is no library any more, so nobody unknown calls it.
    workspace.write("app/pyproject.toml", manifest("classifiers = ['Private :: Do Not Upload']"));
    assert_eq!(rebuild(&workspace).1, NONE);
}

#[test]
fn results_from_many_builds_are_now_and_then_worked_out_together_again() {
    let workspace = built();
    for file in 1..=64 {
        workspace.write(&format!("app/view{file}.py"), WEAK);
        assert_eq!(rebuild(&workspace).0, 2, "passes a and b, of the new file alone");
    }
    workspace.write("app/other.py", "x = 1\n");
    assert!(rebuild(&workspace).0 > 60);
    let report = workspace.read_json(".ousast/out/loop/report/app/findings.json");
    assert_eq!(report["findings"].as_array().unwrap().len(), 65);
    workspace.write("app/other.py", "x = 2\n");
    assert_eq!(rebuild(&workspace).0, 0);
}
