//! What is particular to the file store, and to finding a store.

use std::fs;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde_json::json;

use super::rows::{alert, noisy, with};
use super::store::Store;
use crate::workspace::Run;

#[test]
fn a_nearly_full_disk_is_named_and_nothing_is_written() {
    let mut store = Store::files();
    store.url += "?min_free_mib=999999999999";
    store.write("rows.jsonl", &noisy());
    store.run("memory ingest rows.jsonl").exits(1).says(store.workspace.memory.as_str()).says("MiB free");
    assert!(!store.workspace.memory.exists());
}

#[test]
fn an_ingest_that_stopped_halfway_is_seen_whole_and_finished_by_the_next() {
    let store = Store::files();
    let obstacle = store.workspace.memory.join("repos/example.org__acme__shop");
    fs::create_dir_all(obstacle.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("nowhere", &obstacle).unwrap();
    store.write("rows.jsonl", &noisy());
    store.run("memory ingest rows.jsonl").exits(1).says("cannot write");
    assert_eq!(store.rows("").len(), 6);
    store.run("memory verify").exits(0).says("not finished");

    fs::remove_file(&obstacle).unwrap();
    store.ingest(&[alert("wiki", "f")]);
    assert_eq!(fs::read_to_string(obstacle.join("1111.jsonl")).unwrap().lines().count(), 4);
    assert_eq!(store.workspace.memory.join("pending").read_dir().unwrap().count(), 0);
}

#[test]
fn rows_saved_on_windows_are_the_same_rows() {
    let store = Store::files();
    store.ingest(&noisy());
    store.workspace.write("saved.jsonl", format!("\u{feff}{}\r\n\r\n", noisy().iter().join("\r\n")));
    store.run("memory ingest saved.jsonl").exits(0).says("nothing to ingest");
}

#[test]
fn credentials_in_a_url_are_not_recorded() {
    let store = Store::files();
    store.ingest(&[with(alert("shop", "f"), &json!({"repo": "https://me:hunter2@example.org/acme/shop"}))]);
    assert_eq!(store.rows("")[0]["repo"], "example.org/acme/shop");
    store.workspace.sh("! grep -r hunter2 ../memory");
}

#[test]
fn old_run_outputs_expire_and_rows_do_not() {
    let mut store = Store::files();
    store.ingest(&noisy());
    fs::create_dir(store.workspace.memory.join("runs")).unwrap();
    for (key, days) in
        [("runs/old", 31), ("runs/recent", 29), ("repos/example.org__acme__shop/1111.jsonl", 31)]
    {
        let file =
            fs::File::options().create(true).append(true).open(store.workspace.memory.join(key)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
    }
    store.url += "?expire_runs=30";
    store.ingest(&[alert("wiki", "f")]);
    assert_eq!((store.get("runs/old"), store.get("runs/recent").is_some()), (None, true));
    assert_eq!(store.rows("").len(), 7);
}

#[test]
fn the_variable_comes_before_a_dotenv_the_graph_and_the_data_folder() {
    let store = Store::files();
    let workspace = &store.workspace;
    store.write("rows.jsonl", &noisy());
    let ingest = || {
        Run::from(workspace.command("memory ingest rows.jsonl").env_remove("OUSAST_MEMORY").output().unwrap())
    };
    ingest().says(&format!("Added 6 rows to {}/.local/share/ousast/memory", workspace.home));
    workspace.write("loop.yaml", workspace.read("loop.yaml") + "memory: kept\n");
    ingest().says(&format!("Added 6 rows to {}/kept", workspace.root));
    workspace.write(".env", "\u{feff}# saved elsewhere\rOUSAST_MEMORY=other\r\n");
    ingest().says(&format!("Added 6 rows to {}/other.", workspace.root));
    store.ingest(&noisy()).says(&format!("Added 6 rows to {}", workspace.memory));
}

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    let mut store = Store::files();
    for (url, cause) in [
        ("ftp://me:hunter2@host/x", "no known kind"),
        ("s3://me:hunter2@bucket", "credentials"),
        ("s3://", "names no bucket"),
        ("file://hunter2", "no absolute path"),
        ("file:///tmp/x?expire_runs=hunter2", "bad option `expire_runs`"),
    ] {
        store.url = url.into();
        assert!(!store.run("memory rows").exits(2).says(cause).stderr.contains("hunter2"));
    }
}
