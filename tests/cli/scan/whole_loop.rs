//! The loop as a graph: what a change reruns, and what a build says at its end.

use super::*;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn graph(cases: &str) -> String {
    format!("version: 1\ninclude: ['builtin:loop']\nvars: {{pin: main}}\ncases:\n{cases}\n")
}

fn pinned(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::with(files);
    workspace.write("loop.yaml", graph("- {id: app, repo: app, pin: '${{ vars.pin }}'}"));
    workspace.commit("app");
    workspace
}

fn report(workspace: &Workspace, folder: &str) -> Value {
    workspace.read_json(&format!(".ousast/out/loop/{folder}/findings.json"))
}

fn examples() -> Workspace {
    let workspace = Workspace::default();
    workspace.sh(&format!(
        "mkdir graphs benchmarks; cp '{PROJECT}'/graphs/*.yaml graphs; cp -r '{PROJECT}/benchmarks/examples' benchmarks"
    ));
    workspace.commit(".");
    workspace
}

#[test]
fn the_example_graph_runs_every_target_once_and_ends_with_the_findings() {
    let workspace = examples();
    let first = workspace.run("build graphs/loop.yaml").exits(0);
    first
        .says("shop/orders.py:12")
        .says("JdbcCatalogue.java:22")
        .says("graphs/.ousast/out/loop/report/<case>/");
    let second = workspace.build("graphs/loop.yaml");
    assert_eq!(second.in_state("fresh").len(), 5 * 9 + 3);
    assert_eq!(workspace.sh("git status --porcelain"), "");
}

#[test]
fn every_site_of_the_examples_is_found_and_no_fixed_twin_has_a_finding() {
    let workspace = examples();
    for case in ousast::internals::load_cases(&workspace.path("benchmarks/examples/cases.yaml")).unwrap() {
        workspace.sh(&format!("cp -r benchmarks/examples/{} ..", case.id));
        let findings = |folder: &str| {
            places(&scan(&workspace, &format!("../{folder} --show shadow")).json()["findings"])
        };
        let mut sites: Vec<String> =
            case.sites.iter().map(|site| format!("{}:{}", site.path, site.line.unwrap())).collect();
        sites.sort();
        assert_eq!(findings(&case.repo), sites);
        assert_eq!(findings(&case.fixed.unwrap()), NONE);
    }
}

#[test]
fn the_example_graph_spells_out_the_built_in_one() {
    let targets = |file: &str| {
        let text = std::fs::read_to_string(format!("{PROJECT}/graphs/{file}")).unwrap();
        serde_yaml::from_str::<Value>(&text).unwrap()["targets"].take()
    };
    assert_eq!(targets("loop.yaml"), targets("builtin/loop.yaml"));
    examples().run("check graphs/public.yaml").exits(0);
}

#[test]
fn a_fresh_clone_with_a_copied_cache_runs_nothing_and_gives_the_same_bytes() {
    let (here, there) = (examples(), Workspace::default());
    here.build("graphs/loop.yaml");
    there.sh(&format!("git clone -q '{}' .; cp -r '{}' '{}'", here.root, here.cache, there.cache));
    assert_eq!(there.build("graphs/loop.yaml").ran(), NONE);
    there.sh(&format!("diff -r '{}/graphs/.ousast/out' graphs/.ousast/out", here.root));
}

#[test]
fn a_fix_in_a_caller_clears_the_callee_and_a_new_caller_raises_it_again() {
    let workspace = pinned(&[("app/tools.py", SINK), ("app/views.py", &caller("check", UNTRUSTED))]);
    workspace.build("");
    assert_eq!(places(&report(&workspace, "report/app")["findings"]), ["tools.py:4"]);

    for (path, argument, expected) in
        [("app/views.py", "'localhost'", &[][..]), ("app/api.py", UNTRUSTED, &["tools.py:4"])]
    {
        workspace.write(path, caller("probe", argument));
        workspace.commit("app");
        let facts = workspace.build("").node("facts:app");
        assert_eq!((&facts["units"]["computed"], &facts["reason"]), (&1.into(), &"pin moved".into()));
        assert_eq!(places(&report(&workspace, "report/app")["findings"]), expected);
    }
}

#[test]
fn a_folder_and_its_pin_share_their_units() {
    let workspace = pinned(&[("app/tools.py", SINK), ("app/weak.py", WEAK)]);
    workspace.run("scan app").exits(1);
    assert_eq!(workspace.build("").node("facts:app")["units"]["computed"], 0);
}

#[test]
fn a_case_follows_one_folder_of_a_dependency_from_pin_to_pin() {
    let named = |name: &str| WEAK.replace("ping", name);
    let workspace =
        Workspace::with(&[("dep/api/old.py", &named("old")), ("dep/api/fixed.py", &named("fixed"))]);
    workspace.commit("dep");
    workspace.sh("cd dep; git tag 1.9; rm api/fixed.py");
    workspace.write("dep/api/new.py", named("new"));
    workspace.write("dep/cli/new.py", named("cli"));
    workspace.commit("dep");
    workspace.sh("git -C dep tag 1.10");
    let case =
        format!("- {{id: dep, repo: 'file://{}/dep', pin: 1.10, since: 1.9, path: ./api/}}", workspace.root);
    workspace.write("loop.yaml", graph(&case));

    workspace.run("build").exits(0).says("1 new finding").says("1 fixed and 1 unchanged since 1.9");
    let report = report(&workspace, "report/dep");
    assert_eq!(
        [places(&report["findings"]), places(&report["since"]["fixed"])],
        [["api/new.py:5"], ["api/fixed.py:5"]]
    );
}

#[test]
fn a_build_fails_on_findings_only_when_asked_and_does_so_every_time() {
    let workspace = pinned(&[("app/weak.py", WEAK)]);
    workspace.run("build").exits(0);
    workspace.write("loop.yaml", workspace.read("loop.yaml") + "analysis: {fail_on: high}\n");
    workspace.run("build").exits(1).says("analysis.fail_on");
    assert_eq!(workspace.run("build --json").exits(1).ran(), NONE);
}

#[test]
fn a_report_with_no_each_combines_the_cases_and_keeps_their_ids_apart() {
    let workspace = Workspace::with(&[("one/app.py", WEAK), ("two/app.py", WEAK)]);
    let cases =
        "- {id: one, repo: one}\n- {id: two, repo: two}\ntargets: {all: {uses: report, needs: [final]}}";
    workspace.write("loop.yaml", graph(cases));
    workspace.build("all");
    let findings = report(&workspace, "all")["findings"].take();
    assert_eq!([&findings[0]["case"], &findings[1]["case"]], ["one", "two"]);
    assert_ne!(findings[0]["id"], findings[1]["id"]);
}

#[test]
fn an_unreachable_repository_or_an_unknown_pin_fails_only_its_own_case() {
    let workspace = pinned(&[("app/weak.py", WEAK)]);
    workspace.run("build --set pin=v9").exits(2).says("no commit, tag or branch `v9`");
    let cases = format!("- {{id: gone, repo: 'file://{}/gone'}}\n- {{id: app, repo: app}}", workspace.root);
    workspace.write("loop.yaml", graph(&cases));
    workspace.run("build -k").exits(2).says("cannot reach the repository").says("weak.py:5");
}

#[test]
fn a_dry_run_fetches_nothing() {
    let workspace = pinned(&[("app/weak.py", WEAK)]);
    workspace.write(
        "loop.yaml",
        graph(&format!("- {{id: app, repo: 'file://{}/app', pin: main}}", workspace.root)),
    );
    assert_eq!(workspace.build("-n").node("facts:app")["state"], "stale");
    assert!(!workspace.cache.exists());
}
