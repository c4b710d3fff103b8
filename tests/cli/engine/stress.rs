//! Builds that are killed, crowded or out of space give no wrong result, and lose none.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

const ITEMS: usize = 6;

/// Each step writes in two goes, so that half an output can be left behind.
const GRAPH: &str = "
    part: {each: 'src/*', inputs: ['${{ item }}'], outputs: ['out/${{ item.name }}'], run: 'cat ${{ item }} > ${{ outputs }}; cat ${{ item }} >> ${{ outputs }}'}
    all: {needs: [part], outputs: [all], run: 'mkdir all; cat ${{ needs.part }} > all/text'}";

fn fan(size: usize) -> Workspace {
    let w = project(GRAPH, &[]);
    (0..ITEMS).for_each(|n| w.write(&format!("src/{n}"), n.to_string().repeat(size)));
    w
}

#[track_caller]
fn assert_right(w: &Workspace) {
    let expected: String = (0..ITEMS).map(|n| w.read(&format!("src/{n}")).repeat(2)).collect();
    assert!(w.read("all/text") == expected, "the output is wrong");
    assert_eq!(snapshot(&w.path(".ousast/aside")).len(), 0, "a build's own file was taken for the user's");
}

#[test]
fn two_hundred_builds_killed_at_random_moments() {
    let w = fan(1);
    let start = Instant::now();
    w.build("");
    let (mut length, mut runner, mut killed) = (start.elapsed(), TestRunner::deterministic(), 0);
    while killed < 200 {
        let (moment, values, wipe, check) = (
            0.0..1.0,
            prop::collection::vec(0..40u8, ITEMS),
            prop::bool::weighted(0.2),
            prop::bool::weighted(0.5),
        )
            .new_tree(&mut runner)
            .unwrap()
            .current();
        values
            .iter()
            .enumerate()
            .step_by(2)
            .for_each(|(n, value)| w.write(&format!("src/{n}"), value.to_string()));
        if wipe {
            w.sh("rm -rf out");
        }
        let mut build = w.start("build -j2");
        std::thread::sleep(length.mul_f64(moment));
        build.kill().unwrap();
        let was_killed = build.wait().unwrap().code().is_none();
        killed += usize::from(was_killed);
        // Keep the moments spread over a build's length, whatever the machine's load.
        length = length.mul_f64(if was_killed { 1.02 } else { 0.9 });
        if check {
            w.build("");
            assert_right(&w);
        }
    }
    w.build("");
    assert_right(&w);
    w.run("cache verify").exits(0);
}

#[test]
fn eight_builds_share_one_cache_while_it_is_verified() {
    let first = fan(140_000);
    let sources: Vec<_> = (0..ITEMS).map(|n| format!("src/{n}")).collect();
    let twin = |n: usize| {
        let twin = first.twin(&Vec::from_iter(sources.iter().map(String::as_str)));
        twin.write("src/0", n.to_string());
        twin
    };
    for round in ["fill", "restore"] {
        let projects: Vec<_> = (0..8).map(twin).collect();
        let builds: Vec<_> = projects.iter().map(|w| w.start("build --json")).collect();
        first.run("cache verify").exits(0);
        for (w, build) in projects.iter().zip(builds) {
            let run = finish(build).exits(0);
            assert_right(w);
            assert!(!run.stderr.contains("cannot use the cache"), "{}", run.stderr);
            assert!(round == "fill" || run.ran().is_empty(), "a result was lost");
        }
    }
}

/// A limit on the size of files makes every write past it fail, as a full disk would, and needs no privilege.
#[test]
fn writes_that_fail_at_any_point_leave_nothing_wrong() {
    for blocks in [0, 1, 2, 4, 8, 16, 32, 64, 128] {
        let w = fan(3000);
        let binary = assert_cmd::cargo::cargo_bin!("ousast");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec '{}' build", binary.display());
        match Run::from(w.program("sh").args(["-c", &script]).output().unwrap()) {
            Run { code: Some(0), .. } => assert_right(&w),
            run => drop(run.exits(1)),
        }
        w.build("");
        assert_right(&w);
    }
}

#[test]
#[ignore = "fills the small file system that OUSAST_TEST_SMALL_DISK names"]
fn a_full_disk() {
    let disk = camino::Utf8PathBuf::from(std::env::var("OUSAST_TEST_SMALL_DISK").unwrap());
    let space = rustix::fs::statvfs(disk.as_str()).unwrap();
    assert!(space.f_blocks * space.f_frsize <= 64 << 20, "{disk} is too large to fill");
    let mut failures = 0;
    for free in (0..400).step_by(12) {
        let (mut w, folder) = (fan(3000), tempfile::tempdir_in(&disk).unwrap());
        let folder = Utf8Path::from_path(folder.path()).unwrap();
        w.sh(&format!("cp -R . '{folder}/project'"));
        (w.root, w.cache) = (folder.join("project"), folder.join("cache"));
        w.sh(&format!("head -c {free}k /dev/zero > ../room; cat /dev/zero > ../filler || true; rm ../room"));
        match w.run("build") {
            Run { code: Some(0), .. } => assert_right(&w),
            run => failures += usize::from(run.exits(1).says("No space left").code.is_some()),
        }
        w.remove("../filler");
        w.build("");
        assert_right(&w);
        w.run("cache verify").exits(0);
    }
    assert!(failures > 0, "the disk was never too full");

    let (mut w, folder) =
        (project(COPY, &[("in", &"a".repeat(300_000))]), tempfile::tempdir_in(&disk).unwrap());
    w.cache = Utf8Path::from_path(folder.path()).unwrap().join("cache");
    w.build("");
    w.sh(&format!("cat /dev/zero > '{}/../filler' || true", w.cache));
    w.run("cache gc --max-size 100K").exits(0);
    assert!(snapshot(&w.cache).is_empty());
}
