//! What holds of every store. Each test here runs on files, and on S3 when a server is named.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Stdio;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};

use super::rows::{alert, judged, noisy, parse, verdict, with};
use super::store::Store;

macro_rules! contract {
    ($($test:ident),* $(,)?) => {
        mod on_files {
            $(#[test] fn $test() { super::$test(super::Store::files()) })*
        }

        #[cfg(feature = "s3")]
        mod on_s3 {
            $(
                #[test]
                #[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
                fn $test() { super::$test(super::Store::bucket()) }
            )*
        }
    };
}

contract!(
    ingesting_again_changes_nothing,
    filters_pick_the_same_rows_however_they_are_run,
    more_than_a_thousand_objects_are_all_found,
    a_malformed_row_is_named_and_nothing_is_written,
    eight_writers_at_once_lose_and_double_nothing,
    two_hundred_killed_ingests_each_count_whole_or_not_at_all,
    provenance_names_the_version_that_a_proposal_saw,
    verify_names_a_row_that_was_altered_or_lost,
    a_store_of_a_later_format_is_left_alone,
);

const SHOP: &str = "repos/example.org__acme__shop/1111.jsonl";

fn ingesting_again_changes_nothing(store: Store) {
    assert_eq!(store.rows(""), [] as [Value; 0]);
    store.ingest(&noisy()).says("Added 6 rows");
    let before = (store.get("index.jsonl").unwrap(), store.get(SHOP).unwrap());
    store.ingest(&noisy()).says("nothing to ingest");
    assert_eq!((store.get("index.jsonl").unwrap(), store.get(SHOP).unwrap()), before);

    let again = json!({"run": "later", "task": "other", "id": "made up"});
    store.ingest(&noisy().into_iter().map(|row| with(row, &again)).collect_vec()).says("nothing to ingest");
    store.ingest(&[with(verdict("shop", "f"), &json!({"usd": 0.25, "turns": 4}))]).says("nothing to ingest");
    assert_eq!(store.get(SHOP).unwrap(), before.1);

    let delivery = &parse(&before.0)[0];
    assert_eq!((&delivery["task"], &delivery["rows"]), (&json!("remember:shop"), &json!(4)));
    assert_eq!(delivery["run"], parse(&before.1)[0]["run"]);
    assert!(delivery["digest"].is_string() && delivery["time"].is_string());
}

fn filters_pick_the_same_rows_however_they_are_run(mut store: Store) {
    let odd = "it's \"é\" <&>";
    let changes =
        json!({"pin": "2222", "final": "agreed", "passes": {"a": true}, "usd": 0.000_125, "line": 9});
    store.ingest(&[noisy(), judged("shop", odd, changes)].concat());
    let filters = [
        ("", 8),
        ("--repo git@example.org:Acme/shop", 6),
        ("--repo example.org/acme/sho", 0),
        ("--repo example.org/acme/shop --pin 22", 2),
        ("--pin 1111 --kind alert", 3),
        ("--kind verdict --where final=agreed", 1),
        ("--where final=agree", 0),
        ("--where passes.a=true", 1),
        ("--where line=9 --where family=sql", 1),
        ("--where pin=2222", 2),
        ("--where line=nine", 0),
        ("--where nothing=sql", 0),
        (&format!("--where {}", shlex::try_quote(&format!("function={odd}")).unwrap()), 1),
    ];
    let answers = |store: &Store| {
        filters.map(|(filter, _)| store.run(&format!("memory rows {filter}")).exits(0).stdout)
    };
    let selected = answers(&store);
    for ((filter, count), rows) in filters.iter().zip(&selected) {
        assert_eq!(rows.lines().count(), *count, "{filter}");
    }
    store.url += "?select=off";
    assert_eq!(answers(&store), selected);
}

fn more_than_a_thousand_objects_are_all_found(store: Store) {
    store.ingest(
        &(0..1050).map(|pin| with(alert("shop", "f"), &json!({"pin": format!("{pin:04}")}))).collect_vec(),
    );
    let pins = store.rows("--repo example.org/acme/shop").into_iter().map(|mut row| row["pin"].take());
    assert_eq!(pins.collect_vec(), (0..1050).map(|pin| format!("{pin:04}")).collect_vec());
}

fn a_malformed_row_is_named_and_nothing_is_written(store: Store) {
    let good = alert("shop", "f");
    store.write("good.jsonl", &noisy());
    for (bad, cause) in [
        ("{\"kind\": \"alert\",".to_owned(), "EOF"),
        ("[1]".to_owned(), "JSON object"),
        (with(good.clone(), &json!({"kind": "alarm"})).to_string(), "unknown variant `alarm`"),
        (with(good.clone(), &json!({"kind": "verdict"})).to_string(), "missing field `candidate`"),
        (with(good.clone(), &json!({"split": "test"})).to_string(), "unknown variant `test`"),
        (with(good.clone(), &json!({"pin": ""})).to_string(), "must not be empty"),
    ] {
        store.workspace.write("bad.jsonl", format!("{good}\n\n{bad}\n{good}\n"));
        store.run("memory ingest good.jsonl bad.jsonl").exits(2).says("bad.jsonl:3").says(cause);
    }
    assert_eq!([store.get("format.json"), store.get("index.jsonl"), store.get(SHOP)], [None, None, None]);
}

/// Six rows that are the batch's own, in three objects that every batch shares.
fn batch(number: usize) -> Vec<Value> {
    let changes = json!({"task": format!("batch {number}")});
    ["shop", "blog", "wiki"]
        .into_iter()
        .flat_map(|repo| judged(repo, &format!("f{number}"), changes.clone()))
        .collect()
}

fn rows_by_batch(store: &Store) -> std::collections::HashMap<usize, usize> {
    store.rows("").iter().map(|row| row["task"].as_str().unwrap()["batch ".len()..].parse().unwrap()).counts()
}

fn assert_each_batch_is_there_once(store: &Store, batches: usize) {
    assert_eq!(rows_by_batch(store), (0..batches).map(|number| (number, 6)).collect());
    let index = parse(&store.get("index.jsonl").unwrap());
    assert_eq!(
        (index.len(), index.iter().map(|line| line["task"].as_str()).unique().count()),
        (batches, batches)
    );
    assert!(!store.run("memory verify").exits(0).stdout.contains("not finished"));
}

fn eight_writers_at_once_lose_and_double_nothing(store: Store) {
    (0..33).for_each(|number| store.write(&format!("{number}.jsonl"), &batch(number)));
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let store = &store;
            // All of them start with the same batch.
            let batches = [32].into_iter().chain(4 * writer..4 * writer + 4);
            scope.spawn(move || {
                batches.for_each(|it| drop(store.run(&format!("memory ingest {it}.jsonl")).exits(0)))
            });
        }
    });
    assert_each_batch_is_there_once(&store, 33);
}

fn two_hundred_killed_ingests_each_count_whole_or_not_at_all(store: Store) {
    let (mut killed, mut finished, mut number) = (Vec::new(), Vec::new(), 0);
    let (mut usual, mut seeded) = (std::time::Duration::ZERO, DefaultHasher::new());
    while killed.len() < 200 {
        store.write(&format!("{number}.jsonl"), &batch(number));
        let started = Instant::now();
        let mut ingest =
            store.command(&format!("memory ingest {number}.jsonl")).stdout(Stdio::null()).spawn().unwrap();
        // Every tenth is left alone, to learn how long one takes by now.
        if number % 10 != 0 {
            number.hash(&mut seeded);
            std::thread::sleep(usual.mul_f64((seeded.finish() % 1000) as f64 / 1000.0));
            ingest.kill().unwrap();
        }
        match ingest.wait().unwrap().code() {
            None => killed.push(number),
            Some(0) => finished.push(number),
            Some(code) => panic!("ingest {number} exited with {code}"),
        }
        if number % 10 == 0 {
            usual = started.elapsed();
        } else if number % 10 == 9 {
            assert!(rows_by_batch(&store).values().all(|rows| *rows == 6), "half an ingest is visible");
        }
        number += 1;
    }
    let present = rows_by_batch(&store);
    assert!(present.values().all(|rows| *rows == 6) && finished.iter().all(|it| present.contains_key(it)));
    println!("{} of the killed had committed", killed.iter().filter(|it| present.contains_key(it)).count());
    store.run("memory verify").exits(0);

    store.run(&format!("memory ingest {}", killed.iter().map(|it| format!("{it}.jsonl")).join(" "))).exits(0);
    assert_each_batch_is_there_once(&store, number);
}

fn provenance_names_the_version_that_a_proposal_saw(store: Store) {
    store.ingest(&noisy());
    let record = |proposals: Vec<Value>| {
        let key = format!("proposals/{}.json", proposals[0]["id"].as_str().unwrap());
        parse(&store.get(&key).unwrap()).remove(0)
    };
    let first = record(store.propose());
    assert!(first["run"].is_string() && first["store_digest"].is_string());
    for cited in first["evidence"].as_array().unwrap() {
        let rows = store.rows(&format!("--where id={}", cited["id"].as_str().unwrap()));
        assert_eq!(
            ["run", "repo", "pin", "task"].map(|it| &rows[0][it]),
            ["run", "repo", "pin", "task"].map(|it| &cited[it])
        );
    }

    store.ingest(&judged("shop", "h", json!({})));
    let second = record(store.propose());
    let version = |record: &Value, key: &str| {
        record["evidence"].as_array().unwrap().iter().find(|cited| cited["key"] == key).unwrap()["version"]
            .clone()
    };
    assert_ne!(version(&first, SHOP), version(&second, SHOP));
    let blog = SHOP.replace("shop", "blog");
    assert_eq!(version(&first, &blog), version(&second, &blog));
    store.run("memory verify").exits(0).says("2 proposals, 0 faults");
}

fn verify_names_a_row_that_was_altered_or_lost(store: Store) {
    store.ingest(&noisy());
    let rows = store.get(SHOP).unwrap();
    store.put(SHOP, &rows.replacen("rejected", "agreed", 1));
    store.run("memory verify").exits(1).says(&format!("{SHOP}:2: the row does not match its id"));
    store.put(SHOP, rows.lines().next().unwrap());
    store.run("memory verify").exits(1).says(&format!("are missing from {SHOP}"));
    store.ingest(&noisy()).says("Added 3 rows");
    store.run("memory verify").exits(0);
}

fn a_store_of_a_later_format_is_left_alone(store: Store) {
    store.ingest(&noisy());
    assert_eq!(store.get("format.json").unwrap(), "{\"version\":1}\n");
    store.put("format.json", "{\"version\": 2}");
    store.run("memory rows").exits(2).says("format version 2");
    store.run("memory ingest rows.jsonl").exits(2).says("format version 2");
}
