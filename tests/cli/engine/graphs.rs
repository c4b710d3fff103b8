//! What the keys and expressions of a graph file mean.

use super::*;

#[test]
fn each_makes_nodes_whose_edges_go_item_to_item_or_gather() {
    let w = project(
        "one: {each: 'src/*.txt', inputs: ['${{ item }}'], outputs: ['1/${{ item.stem }}'], run: 'cp ${{ item }} ${{ outputs }}'}
         two: {each: 'src/*.txt', needs: [one], outputs: ['2/${{ item.stem }}.${{ item.ext }}'], run: 'cp ${{ needs.one }} ${{ outputs }}'}
         group: {needs: [two]}
         all: {needs: [group], outputs: [all], run: 'cat ${{ needs.group }} > all'}",
        &[("src/a.txt", "a"), ("src/b.txt", "b")],
    );
    assert_eq!(w.build("two:src/b.txt").ran(), ["one:src/b.txt", "two:src/b.txt"]);
    assert_eq!(w.build("all").ran(), ["all", "one:src/a.txt", "two:src/a.txt"]);
    assert_eq!(w.read("all"), "ab");
}

#[test]
fn a_glob_for_each_never_matches_the_graphs_own_outputs() {
    let w = project(
        "t: {each: '**/*.txt', inputs: ['${{ item }}'], outputs: ['${{ item.dir }}/${{ item.stem }}.up.txt'], run: 'cp ${{ item }} ${{ outputs }}'}",
        &[("a.txt", "a")],
    );
    w.build("");
    assert_eq!(w.build("").in_state("fresh"), ["t:a.txt"]);
    w.remove(".ousast");
    assert_eq!(w.build("").in_state("restored"), ["t:a.txt"]);
    assert!(!w.exists("a.up.up.txt"));
}

#[test]
fn globs_and_folders_make_edges_to_outputs_that_do_not_exist_yet() {
    let w = project(
        "list: {inputs: ['gen/*.c', 'tree/**/*.c'], outputs: [list], run: 'echo ${{ inputs }} > list'}
         pack: {inputs: [gen], outputs: [pack], run: 'ls ${{ inputs }} > pack'}
         file: {inputs: [in], outputs: [gen/b.c], run: cp in gen/b.c}
         tree: {inputs: [in], outputs: [tree], run: 'mkdir -p tree/x; touch tree/x/c.c; cp in tree/other'}",
        &[("in", "1"), ("gen/a.c", "")],
    );
    w.build("");
    assert_eq!(w.sh("cat list pack"), "gen/a.c gen/b.c tree/x/c.c\na.c\nb.c");
    assert_eq!(w.build("").ran(), NONE);
}

#[test]
fn a_glob_takes_only_what_begins_as_it_does_among_sources_outputs_and_what_an_output_holds() {
    let w = project(
        "list: {each: [a, b], inputs: ['src/${{ item }}*', 'tree/${{ item }}/*', '!./src/ab/', '!tree/b/2', '!*/*.bak'], \
                outputs: ['list.${{ item }}'], run: 'echo ${{ inputs }} > ${{ outputs }}'}
         file: {inputs: [in], outputs: [src/b2], run: cp in src/b2}
         tree: {inputs: [in], outputs: [tree], run: 'mkdir -p tree/a tree/b; touch tree/a/1 tree/b/2; cp in tree/b/1'}",
        &[("in", "1"), ("src/A", ""), ("src/a", ""), ("src/a.bak", ""), ("src/ab", ""), ("src/b1", ""), ("src/c", "")],
    );
    w.build("");
    assert_eq!(w.sh("cat list.a list.b"), "src/a tree/a/1\nsrc/b1 src/b2 tree/b/1");
    w.write("in", "2");
    assert_eq!(w.build("").ran(), ["file", "list:b", "tree"]);
    w.write("src/ac", "");
    assert_eq!(w.build("").ran(), ["list:a"]);
}

#[test]
fn a_group_stands_for_the_same_outputs_whoever_asked_first() {
    let w = project(
        "step: {each: [a, b, c], outputs: ['${{ item }}'], run: 'touch ${{ outputs }}'}
         inner: {needs: ['step:b', 'step:a']}
         outer: {needs: ['step:c', inner, 'step:a']}
         first: {needs: [inner], outputs: [first], run: 'echo ${{ needs.inner }} > first'}
         second: {needs: [outer, 'step:b'], outputs: [second], run: 'echo ${{ needs.outer }}, ${{ needs.step }} > second'}",
        &[],
    );
    w.build("");
    assert_eq!(w.sh("cat first second"), "b a\nc b a, b");
}

#[test]
fn items_may_be_maps_and_lists_expand_a_word_each() {
    let w = project(
        r#"^vars: {flags: [-a, "b c"], sizes: [{id: small, width: 1.10}, {id: large, width: 0x10}]}
           t: {each: "${{ vars.sizes }}", outputs: ["${{ item }}"], run: "printf '<%s>' ${{ item.width }} ${{ vars.flags }} > ${{ outputs }}"}"#,
        &[],
    );
    assert_eq!(w.build("").ran(), ["t:large", "t:small"]);
    assert_eq!(w.sh("cat small large"), "<1.10><-a><b c><0x10><-a><b c>");
}

#[test]
fn a_value_stays_one_word_wherever_it_stands_in_a_command() {
    let script = r#"
      # it's a comment: ${{ vars.x }}
      printf %s ${{ vars.x }} > bare
      printf %s "${{ vars.x }}" > double
      printf %s '${{ vars.x }}' > single
      printf %s "$(printf %s ${{ vars.x }})" > nested
      printf %s "`printf %s ${{ vars.x }}`" > ticks
      : $((1 << 2)); printf %s $UNSET${{ vars.x }} > after
      printf %s "$(cat <<END
      ${{ vars.x }}
      END
      )" > here
      cat <<'END' > raw
      ${{ vars.x }}
      END
      printf %s "$(cat raw)" > verbatim"#;
    let direct = "  u: {run: 'touch ./${{ vars.x }}'}";
    let w = Workspace::with(&[(
        "loop.yaml",
        &format!("version: 1\nvars: {{x: ''}}\ntargets:\n{direct}\n  t:\n    run: |{script}\n"),
    )]);
    for value in [
        "plain",
        "a  b",
        "it's \"so\"",
        "$HOME `touch no` $(touch no); touch no",
        "*\\",
        "a\ntouch no #",
        "~",
        "",
    ] {
        Run::from(w.command("build --set").arg(format!("x={value}")).output().unwrap()).exits(0);
        for file in ["bare", "double", "single", "nested", "ticks", "after", "here", "verbatim"] {
            assert_eq!(w.read(file), value, "in {file}");
        }
        assert!(w.exists(value) && !w.exists("no"));
    }
}

#[test]
fn a_substituted_value_is_never_a_glob() {
    let w = project(
        "^vars: {dir: 'a[1]'}\nt: {inputs: ['${{ vars.dir }}/*'], outputs: [out], run: 'cat ${{ inputs }} > out'}",
        &[("a[1]/x", "yes"), ("a1/x", "no")],
    );
    w.build("");
    assert_eq!(w.read("out"), "yes");
}

#[test]
fn anchors_and_merge_keys_work() {
    let w = project(
        "a: &base {inputs: &sources [in], outputs: [a], run: 'cp ${{ inputs }} ${{ outputs }}'}
         b: {<<: *base, outputs: [b]}
         c: {outputs: [c], <<: [*base], inputs: [*sources]}",
        &[("in", "x")],
    );
    w.build("");
    assert_eq!(w.sh("cat a b c"), "xxx");
}

#[test]
fn a_file_saved_on_windows_is_the_same_graph() {
    let text = "version: 1\ntargets:\n  t:\n    inputs: [in]\n    outputs: [out]\n    run: |\n      cp in out\n      echo é >> out\n";
    let w = Workspace::with(&[("loop.yaml", text), ("in", "")]);
    w.build("");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        w.write("loop.yaml", bytes);
        assert_eq!(w.build("").in_state("fresh"), ["t"]);
    }
}

#[test]
fn an_including_graph_overrides_variables_whole_targets_and_single_keys() {
    let base = "{vars: {x: base}, targets: {a: {outputs: [a], run: 'echo ${{ vars.x }} > ${{ outputs }}'}, b: {outputs: [b], run: 'false'}}}";
    let w = project(
        "^include: base.yaml\n^vars: {x: top}\na: {outputs: [moved]}\nb: {run: echo replaced}",
        &[("base.yaml", base)],
    );
    w.run("build").exits(0).says("replaced");
    assert_eq!(w.read("moved"), "top\n");
}

#[test]
fn targets_are_chosen_by_name_output_or_default() {
    let w = project(
        "^default: [a]\na: {run: 'true'}\nb: {outputs: [out/b], run: touch out/b}\nnone: {each: [], run: 'false'}",
        &[],
    );
    assert_eq!(w.build("").ran(), ["a"]);
    assert_eq!(w.build("loop.yaml b none").ran(), ["b"]);
    assert_eq!(w.build("./out/b").ran(), ["b"]);
}

#[test]
fn some_targets_always_run_and_their_unchanged_outputs_stop_the_rebuild() {
    let w = project(
        "bare: {outputs: [version], run: echo 1 > version}
         uncached: {inputs: [in], cache: false, run: 'true'}
         user: {needs: [bare], outputs: [out], run: cp version out}
         deploy: {needs: [user], manual: true, run: 'read answer; echo $answer >> deployed'}",
        &[("in", "yes\n")],
    );
    w.build("");
    assert_eq!(w.build("").ran(), ["bare", "uncached"]);
    for _ in 0..2 {
        Run::from(w.command("build deploy").stdin(fs::File::open(w.path("in")).unwrap()).output().unwrap())
            .exits(0);
    }
    assert_eq!(w.read("deployed"), "yes\nyes\n");
}

#[test]
fn cases_come_inline_or_from_a_file_and_keep_their_spelling() {
    let cases = "[{id: a, repo: ., pin: 1.10}, {id: b, repo: ., pin: '${{ vars.pin }}'}]";
    let w = Workspace::with(&[("cases.yaml", &format!("cases: {cases}"))]);
    for cases in [cases, "cases.yaml"] {
        w.targets(&format!("^vars: {{pin: 1234e56}}\n^cases: {cases}\nt: {{each: cases, run: 'echo ${{{{ item }}}}@${{{{ item.pin }}}}'}}"));
        w.run("build").exits(0).says("a@1.10").says("b@1234e56");
        w.run("build --set pin=v2").exits(0).says("b@v2");
    }
}

#[test]
fn the_c_example_recompiles_only_what_a_header_reaches() {
    let w = Workspace::default();
    w.sh(&format!("cd '{}/graphs/c' && cp -R loop.yaml src '{}'", env!("CARGO_MANIFEST_DIR"), w.root));
    w.run("build").exits(0).says("words");
    assert_eq!(w.build("").ran(), NONE);
    w.sh("echo '/* A comment. */' >> src/count.h");
    assert_eq!(w.build("").ran(), ["objects:src/count.c", "objects:src/main.c"]);
}

#[test]
fn a_file_named_like_an_option_stays_a_file() {
    let w = project(
        "t: {each: '*.txt', inputs: ['${{ item }}'], outputs: ['${{ item }}.out'], run: 'cp ${{ item }} ${{ outputs }}'}",
        &[("-n.txt", "a")],
    );
    w.build("");
    assert_eq!(w.read("-n.txt.out"), "a");
}
