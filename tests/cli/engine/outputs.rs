//! What happens to outputs, and to whatever is in their way.

use super::*;

const SPLIT: &str = "t: {inputs: [src], outputs: [dist], run: cp -R src dist}";

/// The contents of the files that were moved aside.
fn aside(w: &Workspace) -> Vec<String> {
    snapshot(&w.path(".ousast/aside")).into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn a_partly_deleted_output_folder_is_restored() {
    let w = project(SPLIT, &[("src/a", "1"), ("src/deep/b", "2")]);
    w.sh("mkdir src/empty; head -c 600000 /dev/urandom > src/large");
    w.build("");
    for deleted in ["dist/deep/b", "dist/empty", "dist/large", "dist"] {
        w.remove(deleted);
        assert_eq!(w.build("").in_state("restored"), ["t"]);
        w.sh("diff -r src dist");
    }
    assert_eq!(aside(&w), NONE);
}

#[test]
fn a_hand_edit_is_repaired_named_and_kept() {
    let w = project(SPLIT, &[("src/a", "1"), ("src/b", "2")]);
    w.build("");
    w.write("dist/a", "edited");
    w.write("dist/notes", "mine");
    w.build("").says("dist/a was not as a build left it").says("dist/notes");
    w.sh("diff -r src dist");
    w.run("clean").exits(0);
    assert_eq!(aside(&w), ["edited", "mine"]);
}

#[test]
fn a_source_named_as_an_output_is_put_back_when_the_step_fails() {
    let w = project(
        "t: {inputs: [in], outputs: [precious], run: 'echo x > precious; false'}",
        &[("in", ""), ("precious", "mine")],
    );
    for command in ["build", "build", "clean"] {
        w.run(command);
        assert_eq!(w.read("precious"), "mine");
    }
}

#[test]
fn what_was_set_aside_survives_a_killed_build() {
    let w = project(
        "t: {inputs: [in], outputs: [out], run: 'PAUSE; cp in out'}",
        &[("in", "a"), ("out", "mine")],
    );
    let build = w.start_paused("");
    signal(&build, Signal::KILL);
    w.resume(build);
    w.build("").says("a build was killed");
    assert_eq!(aside(&w), ["mine"]);
}

#[test]
fn a_deleted_source_leaves_no_product_behind() {
    let each = "e: {each: 'src/*', inputs: ['${{ item }}'], outputs: ['out/${{ item.name }}/x'], run: 'cp ${{ item }} ${{ outputs }}'}";
    let w = project(&format!("{SPLIT}\n{each}"), &[("src/a", "1")]);
    w.build("");
    w.write("src/b", "2");
    w.build("");
    w.remove("src/b");
    assert_eq!(w.build("").in_state("restored"), ["t"]);
    assert_eq!(w.sh("ls dist; ls out"), "a\na");
}

#[test]
fn the_output_of_a_removed_target_goes_unless_it_was_edited_and_is_never_a_source() {
    let all = "all: {inputs: ['*.txt'], outputs: [list], run: 'echo ${{ inputs }} > list'}";
    let w = project(
        &format!("{all}\nt: {{inputs: [in], outputs: [a.txt, b.txt], run: cp in a.txt; cp in b.txt}}"),
        &[("in", "")],
    );
    w.build("");
    w.write("b.txt", "mine");
    w.targets(all);
    w.build("");
    assert_eq!(w.sh("cat list; ls *.txt"), "b.txt\nb.txt");
}

#[test]
fn modes_are_restored() {
    let w = project(
        "t: {inputs: [in], outputs: [x, r, p], run: 'touch x r p; chmod 755 x; chmod 644 r; chmod 600 p'}",
        &[("in", "")],
    );
    w.build("");
    let modes = w.sh("ls -l x r p | cut -c1-10");
    w.sh("rm x; chmod +x r");
    assert_eq!(w.build("").in_state("restored"), ["t"]);
    assert_eq!(w.sh("ls -l x r p | cut -c1-10"), modes);
}

#[test]
fn a_restore_writes_through_a_linked_folder_as_a_run_does() {
    let w = project("t: {inputs: [in], outputs: [link/out], run: cp in link/out}", &[("in", "a")]);
    w.sh("mkdir real; ln -s real link");
    w.build("");
    w.remove("real/out");
    assert_eq!(w.build("").in_state("restored"), ["t"]);
    assert_eq!(w.sh("readlink link; cat real/out"), "real\na");

    w.sh("rm link; mkdir ../elsewhere; ln -s ../elsewhere link");
    w.run("build").exits(2).says("link is a link that leads out of the root");
    assert!(!w.exists("../elsewhere/out"));
}

#[test]
fn editing_a_restored_file_does_not_reach_the_cache() {
    let w = project(COPY, &[("in", &"a".repeat(400_000))]);
    w.build("");
    for _ in 0..2 {
        w.sh("echo more >> out");
        assert_eq!(w.build("").in_state("restored"), ["copy"]);
        w.sh("cmp in out");
    }
}

#[test]
fn odd_names_survive_listing_hashing_and_storage() {
    let w = project(
        "t: {each: 'à/*', inputs: ['${{ item }}'], outputs: ['ü ö/${{ item.name }}'], run: 'cp ${{ item }} ${{ outputs }}'}",
        &[],
    );
    let names = [
        "a b",
        "it's",
        "\"q\"",
        "$HOME",
        "a\nb",
        "[x]*",
        "{a,b}",
        "日本",
        "a\\b",
        "`x`;",
        "${{ vars.x }}",
        "a:b",
    ];
    names.iter().for_each(|name| w.write(&format!("à/{name}"), name));
    assert_eq!(w.build("").ran().len(), names.len());
    assert_eq!(w.build("").ran(), NONE);
    w.remove("ü ö");
    assert_eq!(w.build("").in_state("restored").len(), names.len());
    assert_eq!(snapshot(&w.path("à")), snapshot(&w.path("ü ö")));
}

#[test]
fn damaged_state_costs_a_restore_and_sets_nothing_aside() {
    let w = project(COPY, &[("in", "a")]);
    w.build("");
    w.sh("for file in $(find .ousast/state -type f); do echo garbage > $file; done");
    assert_eq!(w.build("").in_state("restored"), ["copy"]);
    assert_eq!(aside(&w), NONE);
}

#[test]
fn an_output_that_is_not_written_fails_the_target_even_if_an_old_one_was_there() {
    let w = project(COPY, &[("in", "a")]);
    w.build("");
    w.targets("copy: {inputs: [in], outputs: [out], run: 'true'}");
    w.run("build").exits(1).says("it did not write out");
}

#[test]
fn clean_removes_what_builds_wrote_and_nothing_else() {
    let w = project(
        &format!("{SPLIT}\nu: {{inputs: [src], outputs: [deep/er/x], run: touch deep/er/x}}"),
        &[("src/a", "1"), ("src/b", "2")],
    );
    w.build("");
    w.write("dist/b", "edited");
    w.write("dist/notes", "mine");
    w.run("clean").exits(0).says("kept dist/b");
    assert_eq!(
        w.sh("ls . dist").split_whitespace().collect::<Vec<_>>(),
        [".:", "dist", "loop.yaml", "src", "dist:", "b", "notes"]
    );
}

#[test]
fn two_graphs_in_one_folder_leave_each_others_outputs_alone() {
    let w = project(
        COPY,
        &[
            ("in", "a"),
            (
                "sub/loop.yaml",
                "{version: 1, root: .., targets: {t: {inputs: [in], outputs: [other], run: cp in other}}}",
            ),
        ],
    );
    w.build("");
    w.build("sub/loop.yaml");
    assert_eq!((w.build("").ran(), w.build("sub/loop.yaml").ran()), (vec![], vec![]));
    w.commit(".");
    assert_eq!(w.sh("git ls-files | xargs"), "in loop.yaml other out sub/loop.yaml");
}
