//! Setting a harness up: its settings, its folder, and files that people edit.

use super::*;
use crate::engine::snapshot;
use crate::workspace::Run;

const CONFIG: &str = ".specify/extensions/harness/harness-config.yml";

fn init(w: &Workspace, words: &str, variables: &[(&str, &str)]) -> Run {
    w.command(&format!("harness init {words}")).envs(variables.iter().copied()).output().unwrap().into()
}

#[test]
fn init_writes_six_files_and_copies_nothing_from_the_spec() {
    let w = Workspace::with(&[("specs/001-login/spec.md", "Marmalade")]);
    let run = init(&w, "Why is direction=up in production", &[]).exits(0);
    run.says("specs/001-login/harness")
        .says("Mission: Why is direction=up in production")
        .says("harness explore");
    let files = snapshot(&w.path("specs/001-login/harness"));
    let names =
        ["budget.md", "candidates.md", "curated.md", "evidence.md", "observations.md", "verification.md"];
    assert_eq!(files.keys().collect_vec(), names);
    assert!(files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("Marmalade")));
}

#[test]
fn each_level_of_settings_overrides_the_one_before() {
    let w = Workspace::default();
    init(&w, "", &[]).says("searches 30, inspections 40, verifications 20, context_tokens 4000, max_curated 25, marginal_gain_window 3");

    let config = "\u{feff}budget:\r\n  searches: 1\r\n  inspections: '1' # few\r\n  verifications: 1\r\n\
        curation: {max_curated: 1, importance_levels: [critical, high, medium, low]}\r\nstate:\r\n";
    let w = Workspace::with(&[(CONFIG, config)]);
    let variables = ["BUDGET_INSPECTIONS", "BUDGET_VERIFICATIONS", "STOP_CONDITIONS_MARGINAL_GAIN_WINDOW"];
    let variables = variables.map(|name| format!("SPECKIT_HARNESS_{name}"));
    init(&w, "audit verifications=3 the budget.context_tokens=300 shop", &variables.each_ref().map(|name| (&**name, "2")))
        .says("searches 1, inspections 2, verifications 3, context_tokens 300, max_curated 1, marginal_gain_window 2")
        .says("Mission: audit the shop");
    assert_eq!(rows(&page(&w, "budget"), "verifications")[0][..4], ["verifications", "3", "0", "3"]);
    w.run("harness status").says("0 of 1 searches, 0 of 2 inspections, 0 of 3 verifications");
}

#[test]
fn a_bad_setting_is_named_with_its_level_and_nothing_is_written() {
    let w = Workspace::default();
    init(&w, "serches=5", &[]).exits(2).says("did you mean `searches`?");
    init(&w, "searches=-1", &[]).exits(2).says("whole number");
    init(&w, "", &[("SPECKIT_HARNESS_CURATION_MAX_CURATED", "0")])
        .exits(2)
        .says("SPECKIT_HARNESS_CURATION_MAX_CURATED");
    init(&w, "fallback_directory=../elsewhere", &[]).exits(2).says("outside the project");
    w.run("harness status").exits(2).says("ousast harness init");
    w.run("harness explore x").exits(2).says("ousast harness init");
    assert!(snapshot(&w.home).keys().all(|path| path.starts_with("cache")));
    for (config, cause) in
        [("budgets: {searches: 1}", "`budget.searches`?"), ("budget: 3", "no section"), ("a: [", "line 2")]
    {
        w.write(CONFIG, config);
        init(&w, "", &[]).exits(2).says(CONFIG).says(cause);
    }
}

#[test]
fn the_folder_is_the_branchs_feature_else_the_latest_else_the_fallback() {
    let w = Workspace::with(&[("src/app.py", "")]);
    w.commit(".");
    init(&w, "", &[]).says(&format!("Folder: {GLOBAL}\n"));
    init(&w, "state.fallback_directory='my notes'", &[])
        .says("Folder: my notes\n")
        .says("fallback_directory='my notes'");
    w.run("harness status state.fallback_directory='my notes'").exits(0).says("Harness: my notes\n");

    w.sh("mkdir -p specs/1-old specs/2-new specs/3-mine; touch specs/1-old/spec.md; touch -t 202001010000 specs/*");
    init(&w, "", &[]).says("Folder: specs/1-old/harness\n");
    w.sh("touch -t 209001010000 specs/2-new");
    init(&w, "", &[("SPECKIT_HARNESS_STATE_DIRECTORY", "research")]).says("Folder: specs/2-new/research\n");

    w.sh("git checkout -qb 3-mine");
    w.write(CONFIG, "state: {directory: study}");
    Run::from(w.command("harness init").current_dir(w.path("src")).output().unwrap())
        .says("Folder: specs/3-mine/study\n");
    assert!(w.exists("specs/3-mine/study/budget.md"));
}

#[test]
fn a_second_init_changes_nothing_but_the_mission_list() {
    let w = Workspace::with(&SHOP);
    init(&w, "First searches=9", &[]);
    w.run(&format!("harness explore {QUESTION}")).exits(0);
    w.write(&format!("{GLOBAL}/budget.md"), format!("\u{feff}{}", page(&w, "budget").replace('\n', "\r\n")));
    w.remove(&format!("{GLOBAL}/verification.md"));
    let (mut expected, budget) = (snapshot(&w.root), page(&w, "budget"));
    init(&w, "", &[]).exits(0).says("of 9 searches");
    init(&w, "First", &[]).exits(0);
    assert_eq!(snapshot(&w.root), expected);

    init(&w, "Second searches=1", &[]).exits(0).says("2. Second").says("of 9 searches");
    expected.insert(
        format!("{GLOBAL}/budget.md"),
        budget.replace("1. First\r\n", "1. First\r\n2. Second\r\n").into(),
    );
    assert_eq!(snapshot(&w.root), expected);
}

#[test]
fn what_people_edit_loads_and_survives() {
    let w = Workspace::with(&SHOP);
    init(&w, "Audit inspections=1", &[]);
    w.run(&format!("harness explore {QUESTION}")).exits(3);
    edit(&w, "budget", "| inspections | 1 | 1 | 0 |", "\n  **Inspections**|  `10`  |1|0");
    edit(&w, "budget", "## Action log", "Ask Ann | Bob first.\n\n### ACTION LOG ##");
    edit(&w, "candidates", "| First seen |", "| First seen | Owner |");
    let callers = "| C050 | shop/orders.py | caller | find calls shop/db.py::run_query | discarded(known) | today | Ann |";
    w.write(
        &format!("{GLOBAL}/candidates.md"),
        format!("{}\n{callers}\n\nA closing remark.", page(&w, "candidates")),
    );
    edit(&w, "curated", "| high |", "| **Critical** |");
    edit(&w, "evidence", "- Locator:", "* **Locator:**");
    let crlf = page(&w, "curated").replace('\n', "  \r\n");
    w.write(&format!("{GLOBAL}/curated.md"), format!("\u{feff}{crlf}"));
    let wide = "\u{feff}"
        .encode_utf16()
        .chain(page(&w, "observations").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect_vec();
    w.write(&format!("{GLOBAL}/observations.md"), wide);

    let run =
        w.run("harness explore").exits(0).says("E001 (critical) shop/db.py:3").says("2 of 10 inspections");
    assert!(!run.stdout.contains("`search` calls"), "a discarded lead is not followed: {}", run.stdout);
    assert!(page(&w, "candidates").ends_with(&format!("{callers}\n\nA closing remark.\n")));
    assert!(
        page(&w, "budget").contains("Ask Ann | Bob first.")
            && page(&w, "curated").starts_with(&format!("\u{feff}{crlf}"))
    );
    w.run("harness verify").exits(0).says("E001 verified");

    w.run("harness report").exits(0);
    w.write(&format!("{GLOBAL}/report.md"), format!("Before.\n{}After.\n", page(&w, "report")));
    let kept = page(&w, "report");
    w.run("harness report").exits(0);
    assert_eq!(page(&w, "report"), kept);

    edit(&w, "budget", "`10`", "ten");
    w.run("harness explore").exits(2).says("budget.md: line").says("`ten` is not a whole number");
}
