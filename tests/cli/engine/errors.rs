//! A bad graph gets exit 2, the cause, the line and the remedy, before anything runs.

use super::*;

#[test]
fn each_mistake_is_pointed_at() {
    let mistakes: &[(&str, &[&str])] = &[
        ("t: {run: x, input: [in]}", &["unknown key `input`", "loop.yaml:3:15", "did you mean `inputs`?"]),
        ("^target: {}", &["loop.yaml:2:1", "did you mean `targets`?"]),
        ("t: {run: x}\nt: {run: y}", &["the key `t` is repeated", "loop.yaml:4:3"]),
        (
            "make: {run: x}\nt: {needs: [mkae]}",
            &["unknown target `mkae`", "loop.yaml:4:15", "did you mean `make`?"],
        ),
        ("a: {needs: [b]}\nb: {needs: [c]}\nc: {needs: [a]}", &["a → b → c → a", "loop.yaml:3:3"]),
        ("a: {inputs: [y], outputs: [x], run: x}\nb: {inputs: [x], outputs: [y], run: x}", &["a → b → a"]),
        ("t: {inputs: [in, gone], run: x}", &["the input gone of `t` does not exist", "loop.yaml:3:20"]),
        ("t: {inputs: [in], outputs: [./in], run: x}", &["both an input and an output"]),
        (
            "a: {outputs: [x], run: x}\nb: {outputs: [./x], run: x}",
            &["`a` already writes x", "loop.yaml:4:17"],
        ),
        ("a: {outputs: [x], run: x}\nb: {outputs: [x/y], run: x}", &["x/y is inside x"]),
        ("t: {outputs: [a/../../x], run: x}", &["not below the root"]),
        ("t: {outputs: [loop.yaml], run: x}", &["part of the graph"]),
        ("t: {outputs: ['*.o'], run: x}", &["cannot be a glob"]),
        ("t: {inputs: ['[a*'], run: x}", &["unclosed character class", "loop.yaml:3"]),
        (
            "^vars: {title: x}\nt: {run: 'echo ${{ vars.titel }}'}",
            &["did you mean `title`?", "loop.yaml:4:27"],
        ),
        ("t: {run: \"a\\n${{ item }}\"}", &["there is no `item` here", "loop.yaml:3"]),
        ("a: {run: x}\nt: {run: '${{ needs.a }}'}", &["`a` is not in this target's `needs`"]),
        ("t: {run: 'echo ${{ vars.x'}", &["never closed"]),
        ("t: {inputs: [${{ item }}], run: x}", &["quote a value"]),
        ("t: {run: x, uses: report}", &["cannot have `uses`"]),
        ("t: {outputs: [x]}", &["neither `run` nor `uses`"]),
        ("t: {uses: reprot}", &["did you mean `report`?"]),
        ("t: {uses: improve, with: {min_recal: 1}}", &["did you mean `min_recall`?", "loop.yaml:3:29"]),
        ("t: {uses: improve, with: {min_recall: most}}", &["expected a number, found `most`"]),
        ("t: {uses: agree}", &["give it `each: cases`"]),
        (
            "^cases: [{id: a, repo: .}]\nt: {uses: alerts, each: cases}",
            &["reads the output of `uses: facts`", "loop.yaml:4"],
        ),
        ("t: {uses: measure, timeout: 5}", &["takes no `timeout`"]),
        ("t: {uses: quick}", &["unknown action `quick`"]),
        ("t: {each: cases, run: x}", &["has no `cases`"]),
        ("t: {each: [a, a], run: x}", &["the item `a` is repeated"]),
        ("t: {run: x, pool: p}", &["unknown pool `p`"]),
        ("^pools: {p: 0}", &["loop.yaml:2:12"]),
        ("t: {run: x, timeout: soon}", &["a time such as"]),
        ("t: {run: x, cache: no}", &["`true` or `false`"]),
        ("m: {run: x, manual: true}\nt: {needs: [m]}", &["which is manual"]),
        ("^include: [loop.yaml]", &["includes itself"]),
        ("^include: ['builtin:lop']", &["did you mean `loop`?"]),
        ("^cases: [{id: a, repo: ., pinn: x}]", &["did you mean `pin`?"]),
        ("^cases: [{id: a}]", &["`repo` is missing", "loop.yaml:2"]),
        ("^cases: [{id: ../a, repo: .}]", &["cannot name a folder"]),
        ("^cases: [{id: a, repo: .}, {id: a, repo: .}]", &["two cases have the id `a`"]),
        ("^analysis: {fail_on: hihg}", &["did you mean `high`?"]),
    ];
    let w = Workspace::with(&[("in", "")]);
    for (targets, expected) in mistakes {
        w.targets(targets);
        for command in ["check", "build"] {
            let run = w.run(command);
            assert!(
                run.code == Some(2) && expected.iter().all(|text| run.stderr.contains(text)),
                "{targets}\n{}",
                run.stderr
            );
        }
    }
}

#[test]
fn mistakes_on_the_command_line_name_the_remedy() {
    let w = project(
        &format!("^vars: {{title: x}}\n{COPY}"),
        &[("in", ""), ("empty.yaml", ""), ("next.yaml", "version: 2")],
    );
    w.run("build cpoy").exits(2).says("did you mean `copy`?");
    w.run("build --set titel=y").exits(2).says("did you mean `title`?");
    w.run("build other.yaml").exits(2).says("there is no graph file other.yaml");
    w.run("build empty.yaml").exits(2).says("version: 1");
    w.run("build next.yaml").exits(2).says("reads version 1");
}

#[test]
fn an_input_deleted_after_a_build_is_an_error_only_for_those_that_read_it() {
    let w = project(&format!("{COPY}\nother: {{run: 'true'}}"), &[("in", "")]);
    w.build("");
    w.remove("in");
    w.run("build").exits(2).says("the input in of `copy` does not exist");
    w.build("other");
}

#[test]
fn graphs_past_the_limits_are_refused() {
    let w = Workspace::default();
    let doubling = |line: &dyn Fn(usize) -> String| (1..40).map(line).collect::<String>();
    let aliases = doubling(&|n| format!("  a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let variables = doubling(&|n| format!("  a{n}: '${{{{ vars.a{0} }}}}${{{{ vars.a{0} }}}}'\n", n - 1));
    let items = (0..1500).map(|n| format!("i{n},")).collect::<String>();
    let targets =
        (0..1500).map(|n| format!("  t{n}: {{each: '${{{{ vars.items }}}}'}}\n")).collect::<String>();
    for (text, refusal) in [
        (format!("vars:\n  a0: &a0 [x]\n{aliases}"), "limit"),
        (format!("vars:\n  a0: xxxx\n{variables}"), "64 MiB"),
        (format!("vars: {{a: {}{}}}", "[".repeat(500_000), "]".repeat(500_000)), "limit"),
        (format!("vars: {{items: [{items}]}}\ntargets:\n{targets}"), "two million nodes"),
    ] {
        w.write("loop.yaml", format!("version: 1\n{text}"));
        w.capped("check").exits(2).says(refusal);
    }
}
