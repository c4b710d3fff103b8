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
