//! What `propose` makes of the store: each condition of M1, M2 and M3 on both sides, and the guard.

use itertools::Itertools;
use serde_json::{Value, json};

use super::rows::{alert, judged, noisy, with};
use super::store::Store;

fn store_of(rows: &[Vec<Value>]) -> Store {
    let store = Store::files();
    store.ingest(&rows.concat());
    store
}

/// The names of the memory rules that fire, for the rule that the rows are about.
fn fired(store: &Store) -> String {
    let proposals = store.propose().into_iter().filter(|proposal| proposal["edit"]["rule_id"] == "the-rule");
    proposals.map(|proposal| proposal["rule"].as_str().unwrap().to_owned()).join(" ")
}

fn fires(rows: &[Vec<Value>]) -> String {
    fired(&store_of(rows))
}

fn rejected(repo: &str, function: &str) -> Vec<Value> {
    judged(repo, function, json!({}))
}

fn two_rejected() -> Vec<Value> {
    [rejected("shop", "f"), rejected("blog", "f")].concat()
}

fn shadow(repo: &str, function: &str, changes: Value) -> Vec<Value> {
    judged(repo, function, with(json!({"rule_status": "shadow"}), &changes))
}

fn hit(repo: &str, function: &str) -> Vec<Value> {
    shadow(repo, function, json!({"final": "agreed", "site_match": true}))
}

/// Just enough for M2.
fn promising() -> Vec<Value> {
    [hit("shop", "f"), hit("blog", "f")].concat()
}

fn after_fix(changes: Value) -> Value {
    with(json!({"pin": "2222", "pin_role": "fixed"}), &changes)
}

#[test]
fn m1_needs_three_false_alerts() {
    assert_eq!(fires(&[two_rejected()]), "");
    let proposal = store_of(&[noisy()]).propose().remove(0);
    assert_eq!(proposal["edit"], json!({"rule_id": "the-rule", "from": "enabled", "to": "shadow"}));
    assert_eq!(proposal["counts"], json!({"false_alerts": 3, "repositories": 2, "agreed_or_at_sites": 0}));
    assert_eq!(proposal["evidence"].as_array().unwrap().len(), 6);
}

#[test]
fn m1_needs_two_repositories_and_two_spellings_are_one() {
    let respelt = judged("shop", "h", json!({"repo": "git@example.org:ACME/shop"}));
    assert_eq!(fires(&[rejected("shop", "f"), rejected("shop", "g"), respelt]), "");
    assert_eq!(fires(&[rejected("shop", "f"), rejected("shop", "g"), rejected("blog", "h")]), "M1");
}

#[test]
fn m1_counts_an_alert_after_a_fix_only_within_the_fixs_lines() {
    let survivor = |changes| vec![with(alert("shop", "g"), &after_fix(changes))];
    assert_eq!(fires(&[two_rejected(), survivor(json!({"in_fix_range": true}))]), "M1");
    assert_eq!(fires(&[two_rejected(), survivor(json!({}))]), "");
    assert_eq!(
        fires(&[two_rejected(), survivor(json!({"in_fix_range": true, "pin_role": "vulnerable"}))]),
        ""
    );
}

#[test]
fn m1_is_stopped_by_one_alert_that_was_agreed_or_matched_a_site() {
    assert_eq!(fires(&[noisy(), judged("wiki", "f", json!({"final": "agreed"}))]), "");
    assert_eq!(fires(&[noisy(), judged("wiki", "f", json!({"site_match": true}))]), "");
    assert_eq!(
        fires(&[noisy(), judged("wiki", "f", json!({"final": "agreed", "rule_id": "another"}))]),
        "M1"
    );
}

#[test]
fn a_verdict_joins_an_alert_only_on_repository_pin_function_and_family() {
    for other in [
        json!({"repo": "h.org/a/b"}),
        json!({"pin": "3"}),
        json!({"candidate": "b.py::g"}),
        json!({"family": "xss"}),
    ] {
        let [alert, verdict] = rejected("shop", "g").try_into().unwrap();
        assert_eq!(fires(&[two_rejected(), vec![alert, with(verdict, &other)]]), "", "{other}");
    }
}

#[test]
fn m2_needs_two_agreed_alerts_at_sites() {
    let proposal = store_of(&[promising()]).propose().remove(0);
    assert_eq!(proposal["edit"], json!({"rule_id": "the-rule", "from": "shadow", "to": "enabled"}));
    assert_eq!(fires(&[hit("shop", "f")]), "");
    assert_eq!(fires(&[hit("shop", "f"), shadow("blog", "f", json!({"final": "agreed"}))]), "");
    assert_eq!(
        fires(&[hit("shop", "f"), shadow("blog", "f", json!({"final": "disputed", "site_match": true}))]),
        ""
    );
}

#[test]
fn m2_needs_two_repositories() {
    assert_eq!(fires(&[hit("shop", "f"), hit("shop", "g")]), "");
    assert_eq!(fires(&[hit("shop", "f"), hit("blog", "g")]), "M2");
}

#[test]
fn m2_does_not_count_a_place_that_an_enabled_rule_raised() {
    let other = |function, status| {
        vec![with(alert("blog", function), &json!({"rule_id": "another", "rule_status": status}))]
    };
    assert_eq!(fires(&[promising(), other("f", "enabled")]), "");
    assert_eq!(fires(&[promising(), other("f", "shadow")]), "M2");
    assert_eq!(fires(&[promising(), other("g", "enabled")]), "M2");
}

#[test]
fn m2_is_stopped_by_an_alert_in_one_of_those_functions_after_the_fix() {
    assert_eq!(fires(&[promising(), shadow("blog", "f", after_fix(json!({"final": "agreed"})))]), "");
    assert_eq!(fires(&[promising(), shadow("blog", "g", after_fix(json!({"final": "agreed"})))]), "M2");
}

#[test]
fn m2_bears_one_rejected_alert_and_not_two() {
    let rejected = |function| shadow("wiki", function, json!({}));
    assert_eq!(fires(&[promising(), rejected("f")]), "M2");
    assert_eq!(fires(&[promising(), rejected("f"), rejected("g")]), "");
}

#[test]
fn m3_needs_five_candidates_and_three_in_ten_disputed_and_edits_nothing() {
    for (candidates, disputed, signals) in [(4, 4, 0), (5, 2, 1), (5, 1, 0), (10, 3, 1), (17, 5, 0)] {
        let row = |number| {
            let verdict = if number < disputed { "disputed" } else { "agreed" };
            judged("shop", &format!("f{number}"), json!({"final": verdict}))
        };
        let store = store_of(&(0..candidates).map(row).collect_vec());
        assert_eq!(store.propose(), [] as [Value; 0]);
        let written = store.workspace.read_json(".ousast/out/loop/propose/signals.json");
        assert_eq!(written.as_array().unwrap().len(), signals, "{disputed} of {candidates}");
    }
}

#[test]
fn disputes_and_safe_uses_move_nothing_either_way() {
    for silent in [json!({"final": "disputed"}), json!({"basis": "constant"}), json!({"basis": "arguments"})]
    {
        let many = |status: &str| {
            let before = with(silent.clone(), &json!({"rule_status": status}));
            let after = after_fix(with(before.clone(), &json!({"in_fix_range": true})));
            let places = ["x", "y", "z"].map(|function| judged("wiki", function, before.clone()));
            [places.concat(), judged("blog", "f", after.clone()), judged("blog", "x", after)].concat()
        };
        assert_eq!(fires(&[two_rejected(), many("enabled")]), "", "{silent}");
        for (evidence, status) in [(noisy(), "enabled"), (promising(), "shadow")] {
            let alone = store_of(std::slice::from_ref(&evidence)).propose();
            assert_eq!(store_of(&[evidence, many(status)]).propose(), alone, "{silent}");
        }
    }
}

#[test]
fn a_place_counts_once_however_many_pins_and_analysers_saw_it() {
    let store = store_of(&[two_rejected()]);
    store.ingest(&judged("shop", "f", json!({"pin": "3333"})));
    store.ingest(&judged("shop", "f", json!({"analyser": "second"})));
    assert_eq!(fired(&store), "");
}

#[test]
fn the_analyser_that_reached_the_store_last_has_the_last_word() {
    for pin in ["0000", "1111", "3333"] {
        let agreed = judged("shop", "f", json!({"pin": pin, "analyser": "other", "final": "agreed"}));
        let (overruled, upheld) = (store_of(&[noisy()]), store_of(std::slice::from_ref(&agreed)));
        overruled.ingest(&agreed);
        upheld.ingest(&noisy());
        assert_eq!([fired(&overruled), fired(&upheld)], ["", "M1"], "{pin}");
    }
}

#[test]
fn the_same_evidence_gives_the_same_id_and_more_gives_another() {
    let (one, other) = (store_of(&[noisy()]), Store::files());
    noisy().into_iter().rev().for_each(|row| drop(other.ingest(&[with(row, &json!({"run": "elsewhere"}))])));
    assert_eq!(one.propose(), other.propose());
    other.ingest(&rejected("wiki", "f"));
    assert_ne!(one.propose()[0]["id"], other.propose()[0]["id"]);
}

#[test]
fn propose_reruns_when_the_evidence_changes_and_only_then() {
    let store = store_of(&[noisy()]);
    let ran = || store.run("build --json").exits(0).ran().len();
    assert_eq!([ran(), ran()], [1, 0]);
    store.ingest(&noisy());
    assert_eq!(ran(), 0);
    store.workspace.sh("rm -r ../memory/repos/example.org__acme__blog");
    assert_eq!((ran(), fired(&store)), (1, String::new()));
    assert_eq!(store.workspace.read_json(".ousast/out/loop/propose/terms.json")["status"], "no_proposals");
}

#[test]
fn a_long_history_is_read_once_and_gives_what_reading_it_afresh_does() {
    let at_pin = |pin: usize, verdict| judged("shop", "h", json!({"pin": pin.to_string(), "final": verdict}));
    let store = store_of(&[two_rejected(), (0..40).flat_map(|pin| at_pin(pin, "agreed")).collect()]);
    assert_eq!(fired(&store), "");
    for pin in [40, 3] {
        store.ingest(&at_pin(pin, "rejected"));
        let units = store.run("build --json").exits(0).node("propose")["units"].take();
        assert!(units["computed"] == 1 && units["reused"].as_u64() > Some(1), "{units}");
        let incremental = store.propose();
        store.run("build --force").exits(0);
        assert_eq!((incremental.len(), store.propose()), (1, incremental));
    }
}

#[test]
fn a_reverted_edit_stays_away_until_there_is_more_evidence() {
    let store = store_of(&[noisy(), rejected("wiki", "f")]);
    let proposal = store.propose().remove(0);
    let outcome = |outcome: &str| {
        json!({"kind": "proposal_outcome", "repo": "gate", "pin": "1", "task": "improve", "population": "default",
            "split": "holdout", "analyser": "first", "edit_key": proposal["edit_key"], "outcome": outcome,
            "evidence_digest": proposal["evidence_digest"], "places": proposal["places"]})
    };
    store.ingest(&[outcome("accepted"), outcome("rejected")]);
    assert_eq!(store.run("build --json").exits(0).ran(), [] as [&str; 0]);
    store.ingest(&[outcome("reverted")]);
    assert_eq!(fired(&store), "");

    store.ingest(&judged("shop", "f", json!({"pin": "3333", "analyser": "second"})));
    assert_eq!(fired(&store), "", "the same place again");
    store.ingest(&judged("wiki", "f", json!({"analyser": "second", "final": "disputed"})));
    assert_eq!(fired(&store), "", "fewer places");
    store.ingest(&rejected("wiki", "g"));
    assert_eq!(fired(&store), "M1");
}

/// Builds a graph over evidence that gives M1, and expects the guard to have kept a repository out.
fn assert_guarded(store: &Store, graph: &str, reason: &str) {
    store.workspace.write("loop.yaml", format!("version: 1\n{graph}"));
    assert_eq!(fired(store), "");
    assert!(
        store.workspace.read_json(".ousast/out/loop/propose/terms.json")["excluded"][reason].as_u64()
            >= Some(2)
    );
}

#[test]
fn a_population_being_qualified_gives_no_evidence() {
    let store = store_of(&[
        rejected("shop", "f"),
        rejected("shop", "g"),
        judged("blog", "f", json!({"population": "new"})),
    ]);
    assert_eq!(fired(&store), "M1");
    let graph = "targets: {propose: {uses: propose, with: {qualify_populations: [other, new]}}}";
    assert_guarded(&store, graph, "qualified_population");
}

#[test]
fn a_repository_that_is_held_out_at_any_pin_gives_no_evidence() {
    let store = store_of(&[noisy()]);
    store.ingest(&[with(alert("blog", "x"), &json!({"pin": "9999", "split": "holdout"}))]);
    assert_guarded(&store, "targets: {propose: {uses: propose}}", "holdout");
}

#[test]
fn a_case_of_the_gate_gives_no_evidence_at_any_pin_or_spelling() {
    let store = store_of(&[noisy()]);
    let cases = |split| {
        format!("cases: [{{id: b, repo: 'ssh://git@EXAMPLE.org:22/acme/blog/', pin: v9, split: {split}}}]\n")
    };
    assert_guarded(&store, &(cases("holdout") + "targets: {propose: {uses: propose}}"), "holdout");
    let graph = cases("train") + "targets: {propose: {uses: propose, with: {gate_all_cases: true}}}";
    assert_guarded(&store, &graph, "gate_case");
}
