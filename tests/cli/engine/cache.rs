//! The cache: carrying it, damaging it, bounding it.

use super::*;

fn size(w: &Workspace) -> usize {
    snapshot(&w.cache).values().map(Vec::len).sum()
}

#[test]
fn a_cache_copied_elsewhere_serves_a_checkout_elsewhere() {
    let w = project(COPY, &[("in", "a")]);
    w.build("");
    let other = w.twin(&["in"]);
    w.sh(&format!("cp -R ../cache '{}/copied'; rm -r ../cache", other.home));
    assert_eq!(other.build("--cache-dir ../copied").in_state("restored"), ["copy"]);
    other.run("cache stats --cache-dir ../copied").exits(0).says("1 results").says("50% (1 hits, 1 misses)");
}

#[test]
fn a_damaged_entry_costs_a_rebuild_and_verify_finds_it() {
    for content in ["a recognisable content".to_owned(), "a recognisable content".repeat(20_000)] {
        for verify in [true, false] {
            let w = project(COPY, &[("in", &content)]);
            w.build("");
            w.run("cache verify").exits(0);
            for (path, mut bytes) in snapshot(&w.cache) {
                memchr::memmem::find(&bytes, b"recognisable").inspect(|&at| bytes[at] = b'X');
                fs::write(w.cache.join(path), bytes).unwrap();
            }
            if verify {
                w.run("cache verify").exits(1).says("removed 1 damaged");
                w.run("cache verify").exits(0);
            }
            for state in ["ran", "restored"] {
                w.remove("out");
                assert_eq!(w.build("").in_state(state), ["copy"]);
                assert!(w.read("out") == content);
            }
        }
    }
}

#[test]
fn a_wrecked_database_is_replaced() {
    let w = project(COPY, &[("in", "a")]);
    w.build("");
    w.sh("for file in ../cache/*; do head -c 9000 /dev/urandom > $file; done");
    for state in ["ran", "restored"] {
        w.remove("out");
        assert_eq!(w.build("").in_state(state), ["copy"]);
    }
}

#[test]
fn a_cache_that_cannot_be_used_is_a_warning() {
    let w = project(COPY, &[("in", "a")]);
    w.build("--cache-dir in/cache").says("cannot use the cache");
    assert_eq!(w.read("out"), "a");
}

#[test]
fn a_read_only_cache_still_restores() {
    let mut w = project(COPY, &[("in", "a")]);
    w.cache = w.home.join("a #cache?%41");
    w.build("");
    // Root heeds permissions only without this capability.
    let as_user =
        if rustix::process::geteuid().is_root() { "setpriv --bounding-set=-dac_override" } else { "" };
    let (cache, program) = (&w.cache, assert_cmd::cargo::cargo_bin!("ousast"));
    let said = w.sh(&format!(
        "rm out; chmod -R a-w '{cache}'; {as_user} {program:?} build 2>&1; chmod -R u+w '{cache}'"
    ));
    assert!(said.contains("1 restored") && said.contains("readonly"), "{said}");
}

fn paused_with_one_result_stored() -> (Workspace, std::process::Child) {
    let w = project(
        &format!("{COPY}\nlate: {{needs: [copy], outputs: [late], run: 'PAUSE; touch late'}}"),
        &[("in", "a")],
    );
    let build = w.start_paused("");
    eventually("the first result is stored", || w.run("cache stats").stdout.contains("1 results"));
    (w, build)
}

#[test]
fn a_cache_that_is_deleted_during_a_build_keeps_what_follows() {
    let (w, build) = paused_with_one_result_stored();
    fs::remove_dir_all(&w.cache).unwrap();
    w.resume(build).exits(0);
    w.remove("late");
    assert_eq!(w.build("").in_state("restored"), ["late"]);
}

#[test]
fn a_cache_that_is_copied_with_or_without_its_log_gives_no_wrong_result() {
    let (w, build) = paused_with_one_result_stored();
    w.sh("cp -R ../cache ../whole; mkdir ../part; cp ../cache/*.sqlite ../part");
    w.resume(build).exits(0);
    for (cache, state) in [("whole", "restored"), ("part", "ran"), ("part", "restored")] {
        w.remove("out");
        assert_eq!(w.build(&format!("copy --cache-dir ../{cache}")).in_state(state), ["copy"]);
        assert_eq!(w.read("out"), "a");
    }
}

#[test]
fn gc_beside_a_slow_reader_removes_no_more_than_it_must() {
    let w = project(COPY, &[]);
    for _ in 0..3 {
        w.sh("head -c 200000 /dev/urandom > in");
        w.build("");
    }
    let reader = rusqlite::Connection::open(w.cache.join("entries-1.sqlite")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM entries").unwrap();
    w.run("cache gc --max-size 300K").exits(0);
    drop(reader);
    assert!(size(&w) <= 300 << 10, "{}", size(&w));
    w.remove("out");
    assert_eq!(w.build("").in_state("restored"), ["copy"]);
}

#[test]
fn gc_trims_to_the_size_given_and_keeps_the_newest() {
    let w = project(COPY, &[]);
    for size in [100_000, 300_000].repeat(4) {
        w.sh(&format!("head -c {size} /dev/urandom > in"));
        w.build("");
    }
    w.run("cache gc --max-size 600K").exits(0);
    assert!((300_000..=600 << 10).contains(&size(&w)), "{}", size(&w));
    w.remove("out");
    assert_eq!(w.build("").in_state("restored"), ["copy"]);
    w.run("cache gc --max-size 0").exits(0);
    assert_eq!(size(&w), 0);
    w.run("cache gc --max-size lots").exits(2).says("not a size");
}

#[test]
fn builds_keep_the_cache_within_its_limit() {
    let w = project(COPY, &[]);
    for size in [200_000, 300_000].repeat(5) {
        w.sh(&format!("head -c {size} /dev/urandom > in"));
        Run::from(w.command("build").env("OUSAST_CACHE_MAX_SIZE", "1M").output().unwrap()).exits(0);
    }
    assert!(size(&w) < 1_100_000, "{}", size(&w));
}
