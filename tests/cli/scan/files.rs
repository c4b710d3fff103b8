//! Which files a scan reads, and how it accounts for the rest.

use super::*;

#[test]
fn every_source_file_is_analysed_or_listed_with_its_reason() {
    let workspace = Workspace::with(&[
        ("app.py", WEAK),
        ("tests/test_app.py", WEAK),
        ("node_modules/left/index.js", "eval(1)"),
        ("static/app.min.js", "eval(1)"),
        ("api_pb2.py", WEAK),
        ("main.rs", "fn main() {}"),
        ("README.md", "no source"),
    ]);
    let report = scan(&workspace, "").exits(1).json();
    assert_eq!(report["coverage"]["files"], 1);
    assert_eq!(
        skipped(&report),
        [
            "api_pb2.py generated",
            "main.rs no-front-end",
            "node_modules/left/index.js vendored",
            "static/app.min.js minified",
            "tests/test_app.py test",
        ]
    );
    assert_eq!(found(&workspace, "--include-all"), ["api_pb2.py:5", "app.py:5", "tests/test_app.py:5"]);
}

#[test]
fn an_extension_in_capitals_is_read_like_any_other() {
    let rule = "{language: python, rules: [{id: own, family: command, sinks: ['os.putenv(0)']}]}";
    let workspace =
        Workspace::with(&[("APP.PY", &WEAK.replace("system", "putenv")), ("rules/OWN.YAML", rule)]);
    assert_eq!(found(&workspace, "--rules rules"), ["APP.PY:5"]);
}

#[test]
fn an_oversized_file_is_named_in_every_format() {
    let huge = format!("{WEAK}{}", "# padding, padding, padding\n".repeat(1_000_000));
    let workspace = Workspace::with(&[("app.py", "x = 1\n"), ("huge.py", &huge)]);
    for format in ["text", "json", "sarif", "html"] {
        workspace.run(&format!("scan --format {format}")).exits(0).says("huge.py").says("oversized");
    }
}

#[test]
fn clean_weak_unfinished_and_empty_folders_exit_differently() {
    let workspace = Workspace::with(&[
        ("clean/app.py", "x = 1\n"),
        ("weak/app.py", WEAK),
        ("weak/deep.py", &too_deep()),
        ("unfinished/deep.py", &too_deep()),
        ("empty/notes.txt", ""),
        ("untested/tests/test_app.py", WEAK),
    ]);
    workspace.run("scan clean").exits(0).says("No findings");
    workspace.run("scan weak").exits(1);
    workspace.run("scan unfinished").exits(3).says("could not analyse deep.py");
    workspace.run("scan unfinished").exits(3);
    workspace.run("scan empty").exits(2).says("no source to scan");
    workspace.run("scan untested").exits(2).says("--include-all");
    workspace.run("scan missing").exits(2).says("cannot scan `missing`");
}

#[test]
fn every_way_to_nest_python_is_refused_past_the_limit_and_read_within_it() {
    let chains =
        [("-", ""), ("not ", ""), ("2 ** ", ""), ("lambda a, b: ", ""), ("a if b else ", ""), ("f(1, ", ")")];
    let trailers = [("", ".a"), ("", "()"), ("", "[0]"), ("", " - a")];
    for (before, after) in chains.into_iter().chain(trailers) {
        let nested = |times| format!("{WEAK}x = {}y{}\n", before.repeat(times), after.repeat(times));
        let workspace = Workspace::with(&[("app.py", &nested(1900)), ("deep.py", &nested(100_000))]);
        assert_eq!(skipped(&scan(&workspace, "").exits(1).json()), ["deep.py too-deep"], "{before}y{after}");
    }
}

#[test]
fn git_hides_only_untracked_files() {
    let workspace = Workspace::with(&[("forced/app.py", WEAK), ("gone.py", WEAK)]);
    workspace.commit(".");
    workspace.remove("gone.py");
    for (path, text) in [
        (".gitignore", "forced/\nlocal.py\n"),
        ("local.py", WEAK),
        ("forced/stray.py", WEAK),
        ("new.py", WEAK),
        (".ignore", "*"),
    ] {
        workspace.write(path, text);
    }
    assert_eq!(found(&workspace, ""), ["forced/app.py:5", "new.py:5"]);
}

#[test]
fn a_submodule_is_listed_and_a_nested_repository_keeps_its_ignore_rules() {
    let workspace =
        Workspace::with(&[("one/app.py", WEAK), ("one/.gitignore", "build/"), ("one/build/app.py", WEAK)]);
    workspace.commit("one");
    assert_eq!(found(&workspace, ""), ["one/app.py:5"]);
    workspace.write("app.py", "x = 1\n");
    workspace.commit(".");
    for arguments in ["", "--pin HEAD"] {
        assert_eq!(skipped(&scan(&workspace, arguments).exits(0).json()), ["one link"]);
    }
}

#[test]
fn the_files_of_a_sha256_repository_are_scanned_and_its_revisions_refused() {
    let workspace = Workspace::with(&[("app.py", WEAK), ("local.py", WEAK), (".gitignore", "local.py")]);
    workspace.sh("git init -q --object-format=sha256; git add .; git commit -qm start");
    assert_eq!(found(&workspace, ""), ["app.py:5"]);
    workspace.run("scan --since HEAD").exits(2).says("SHA-256");
}

#[test]
fn an_ignored_folder_that_is_named_is_scanned() {
    let workspace = Workspace::with(&[(".gitignore", "downloads/\n*.py\n"), ("downloads/tool/app.py", WEAK)]);
    workspace.commit(".");
    assert_eq!(found(&workspace, "downloads/tool"), ["app.py:5"]);
    assert_eq!(found(&workspace, "downloads/tool/app.py"), ["app.py:5"]);
}

#[test]
fn links_are_listed_and_never_followed() {
    let workspace =
        Workspace::with(&[("app.py", "x = 1\n"), ("lib/tool.py", "x = 1\n"), ("../outside/tool.py", WEAK)]);
    workspace.commit(".");
    workspace.sh("rm -r lib; ln -s ../outside lib; ln -s ../outside/tool.py tool.py");
    assert_eq!(skipped(&scan(&workspace, "").exits(0).json()), ["lib link", "tool.py link"]);
    workspace.commit(".");
    assert_eq!(skipped(&scan(&workspace, "--pin HEAD").exits(0).json()), ["lib link", "tool.py link"]);
}

#[test]
fn every_spelling_of_an_exclusion_selects_the_same_files() {
    let workspace = Workspace::with(&[("old/app.py", WEAK), ("older/app.py", WEAK), ("gold/app.py", WEAK)]);
    for spelling in ["old", "./old", "old/", "/old", "old/**", "**/old/**", "./old/*.py"] {
        workspace.write("loop.yaml", format!("analysis: {{exclude: ['{spelling}']}}"));
        assert_eq!(found(&workspace, ""), ["gold/app.py:5", "older/app.py:5"], "{spelling}");
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let workspace = Workspace::with(&[("app.py", &WEAK.replace("os.system", "os.getenv"))]);
    workspace.sh("touch -d 2020-01-01 app.py; sleep 0.1");
    assert_eq!(found(&workspace, ""), NONE);
    workspace.write("app.py", WEAK);
    workspace.sh("touch -d 2020-01-01 app.py");
    assert_eq!(found(&workspace, ""), ["app.py:5"]);
}

#[test]
fn a_name_that_is_not_utf8_is_read_alike_from_a_folder_and_a_pin() {
    let workspace = Workspace::with(&[("app.py", WEAK)]);
    workspace.sh(r"mv app.py $(printf 'caf\351.py')");
    workspace.commit(".");
    assert_eq!(found(&workspace, ""), [r"caf\xE9.py:5"]);
    assert_eq!(found(&workspace, "--pin HEAD"), [r"caf\xE9.py:5"]);
}

#[test]
fn a_scan_writes_nothing_in_the_folder_and_runs_nothing_of_it() {
    let graph = "version: 1\ntargets: {report: {run: touch ran}}\nanalysis: {fail_on: none}";
    let workspace =
        Workspace::with(&[("app.py", WEAK), ("loop.yaml", graph), (".gitattributes", "* filter=x")]);
    workspace.commit(".");
    workspace.sh("git config core.fsmonitor 'touch ran'; git config filter.x.clean 'touch ran'");
    let listing = || workspace.sh("find . -printf '%p %T@\n' | sort");
    let before = listing();
    workspace.run("scan").exits(0).says("1 finding");
    workspace.run("scan --since HEAD").exits(0);
    assert_eq!(listing(), before);
}

#[test]
fn a_cache_inside_the_folder_is_not_scanned() {
    let workspace = Workspace::with(&[("app.py", WEAK), ("cache/stray.py", WEAK)]);
    assert_eq!(found(&workspace, "--cache-dir cache"), ["app.py:5"]);
}

#[test]
fn in_a_huge_function_the_checks_near_a_value_and_near_its_use_count() {
    let uses = "    print(early, late, never)\n".repeat(500);
    let check = |name| format!("    if not {name}.isalnum(): return\n");
    let run = |name| format!("    os.system('ping ' + {name})\n");
    let read = |name| format!("    {name} = request.args['{name}']\n");
    let names = ["early", "late", "never"];
    let head = format!("import os\nfrom flask import request\ndef view():\n{}", names.map(read).concat());
    let text = [head, check("early"), uses.clone(), check("late"), names.map(run).concat(), uses].concat();
    assert_eq!(found(&Workspace::with(&[("app.py", &text)]), ""), ["app.py:511"]);
}

#[test]
fn each_of_many_namesakes_has_its_own_callers() {
    let class = |n| {
        let argument = if n == 70 { "request.args['a']" } else { "'ls'" };
        format!("class C{n}:\n    def run(self, x): os.system(x)\nC{n}().run({argument})\n")
    };
    let text = format!("import os\nfrom flask import request\n{}", (1..100).map(class).collect::<String>());
    assert_eq!(found(&Workspace::with(&[("app.py", &text)]), ""), ["app.py:212"]);
}
