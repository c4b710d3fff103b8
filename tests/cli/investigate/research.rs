//! Exploring, verifying and reporting in a harness.

use std::process::Stdio;

use super::*;
use crate::engine::{eventually, snapshot};

fn explored(settings: &str, exit: i32) -> Workspace {
    let w = Workspace::with(&SHOP);
    w.run(&format!("harness init {QUESTION} {settings}")).exits(0);
    w.run("harness explore").exits(exit);
    w
}

/// A function with many callers, each in a file of its own.
fn popular(callers: usize) -> Workspace {
    let w = Workspace::with(&[("log.py", "def write_log(): pass\n")]);
    (0..callers).for_each(|n| {
        w.write(&format!("m{n:02}.py"), format!("from log import write_log\ndef f{n}(): write_log()\n"))
    });
    w
}

#[test]
fn a_question_is_explored_from_the_call_graph_verified_and_reported() {
    let w = explored("", 0);
    let candidates = rows(&page(&w, "candidates"), "C")
        .iter()
        .map(|row| format!("{} {} {}", row[1], row[2], row[4]))
        .collect_vec();
    let expected = [
        "db.py definition curated:E001",
        "orders.py flow curated:E002",
        "orders.py caller curated:E003",
        "views.py caller curated:E004",
    ];
    assert_eq!(candidates, expected.map(|row| format!("shop/{row}")));
    assert!(page(&w, "evidence").contains("- Locator: shop/orders.py:4\n- Excerpt: `return rq('select"));
    assert_eq!(w.run("status --format json").node("explore:scan")["state"], "ran");

    let before = snapshot(&w.root);
    w.run("harness explore").exits(0).says("E003 (high) shop/orders.py:4");
    assert_eq!(snapshot(&w.root), before, "the same question costs nothing again");

    w.run("harness status")
        .says("Open: 1 of 1 question answered, 0 of 1 critical claim")
        .says("Next: ousast harness verify");
    w.run("harness verify").exits(0).says("4 of 20 verifications");
    w.run("harness report").exits(0).says("Done: ").says("## Verified\n\n- **critical** `find`");
    assert!(page(&w, "report").contains("shop/views.py:5"));
}

#[test]
fn verify_notices_evidence_that_has_moved_or_gone_even_with_no_budget_left() {
    let w = explored("verifications=4", 0);
    w.run("harness verify").exits(0);
    w.run("harness verify").exits(0).says("As before: 4 claims");

    // The call's own line is as it was, but it now means the namesake.
    w.write("shop/orders.py", SHOP[1].1.replace("shop.db", "polls.survey"));
    w.write("shop/db.py", format!("\n\n{}", SHOP[0].1));
    w.remove("shop/views.py");
    w.run("harness verify")
        .exits(0)
        .says("moved from shop/db.py:3 to shop/db.py:5")
        .says("4 of 4 verifications");
    let verdicts =
        rows(&page(&w, "verification"), "V").iter().map(|row| format!("{} {}", row[5], row[3])).collect_vec();
    assert_eq!(verdicts, ["E002 refuted", "E001 verified", "E003 refuted", "E004 unverifiable"]);
    assert!(page(&w, "evidence").contains("- Locator: shop/db.py:5\n"));
    w.run("harness report").says("Open: ").says("## Refuted");
}

#[test]
fn a_persons_own_evidence_is_checked_by_its_excerpt_and_never_outside_the_project() {
    let w = Workspace::with(&[
        ("docs/plan.md", "# Plan\n\nKeys are kept\n  in the vault.\n"),
        ("../outside", "secret"),
    ]);
    w.run("harness init Keys").exits(0);
    let sections = [
        ("`docs/plan.md`", "lines 2-3", "\"Keys are kept in the vault.\""),
        ("docs/plan.md:1", "", "in the vault"),
        ("docs/plan.md", "§1", "in a drawer"),
        ("../outside", "1", "secret"),
        ("https://example.org", "", "anything"),
    ];
    let section = |((source, locator, excerpt), n)| {
        format!(
            "## E00{n} Keys\n**Claim**: Safe.\n**Source**: {source}\n**Locator**: {locator}\n**Excerpt**: {excerpt}\n"
        )
    };
    w.write(&format!("{GLOBAL}/evidence.md"), sections.into_iter().zip(1..).map(section).join("\n"));
    w.run("harness verify").exits(0).says("to docs/plan.md:4");
    let verdicts = rows(&page(&w, "verification"), "V").into_iter().map(|row| row[3].clone()).collect_vec();
    assert_eq!(verdicts, ["verified", "verified", "refuted", "unverifiable", "unverifiable"]);
    assert!(page(&w, "evidence").contains("**Locator**: lines 2-3\n"));
}

#[test]
fn each_budget_stops_the_work_and_raising_it_resumes() {
    let whole = explored("", 0);
    for (resource, default) in [("searches", 30), ("inspections", 40)] {
        let w = explored(&format!("{resource}=2"), 3);
        let spent = snapshot(&w.root);
        w.run("harness explore").exits(3).says(&format!("2 of 2 {resource}"));
        assert_eq!(page(&w, "budget").as_bytes(), spent[&format!("{GLOBAL}/budget.md")]);
        assert!(page(&w, "observations").contains("(duplicate of O-"));
        edit(&w, "budget", &format!("| {resource} | 2 |"), &format!("| {resource} | {default} |"));
        w.run("harness explore").exits(0);
        ["budget", "candidates", "curated", "evidence"]
            .iter()
            .for_each(|name| assert_eq!(page(&w, name), page(&whole, name)));
    }
    let w = explored("verifications=1", 0);
    w.run("harness verify").exits(3).says("E002 verified").says("3 claims left");
}

#[test]
fn at_the_cap_the_policy_evicts_and_a_window_of_nothing_new_stops() {
    let w = popular(12);
    w.run("harness init who calls write_log max_curated=4 marginal_gain_window=2").exits(0);
    w.run("harness explore")
        .exits(0)
        .says("2 actions in a row brought nothing new")
        .says("6 of 40 inspections");
    assert_eq!(rows(&page(&w, "curated"), "E").len(), 4);
    assert_eq!(page(&w, "budget").matches("| evict |").count(), 2);

    let kept =
        |w: &Workspace| rows(&page(w, "curated"), "E").into_iter().map(|row| row[0].clone()).collect_vec();
    assert_eq!(kept(&explored("max_curated=1", 0)), ["E002"]);
    assert_eq!(kept(&explored("max_curated=2 evict_policy=oldest-first", 0)), ["E003", "E004"]);
}

#[test]
fn status_stays_within_the_context_cap() {
    let w = explored("context_tokens=100", 0);
    let status = w.run("harness status").exits(0).says("Spent: ").says("cut at the context cap").stdout;
    assert!(status.len() <= 300, "{status}");
}

#[test]
fn an_exploration_that_is_killed_again_and_again_ends_as_one_that_never_was() {
    let [whole, w] = [popular(20), popular(20)];
    for w in [&whole, &w] {
        w.run("harness init who calls write_log").exits(0);
    }
    whole.run("harness explore").exits(0);
    for progress in [1, 5, 10, 15] {
        let mut child = w.command("harness explore").stdout(Stdio::null()).spawn().unwrap();
        eventually("it has curated more", || rows(&page(&w, "curated"), "E").len() >= progress);
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    w.run("harness explore").exits(0);
    let files = |w: &Workspace| {
        snapshot(&w.path(GLOBAL)).into_iter().filter(|file| file.0.ends_with(".md")).collect_vec()
    };
    assert_eq!(files(&w), files(&whole));
}
