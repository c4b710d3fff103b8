//! What the path and the flags of a scan choose, and how its output behaves.

use std::process::Stdio;

use super::*;

fn two_files() -> Workspace {
    Workspace::with(&[
        ("tools.py", SINK),
        ("web/views.py", &caller("check", UNTRUSTED)),
        ("web/other.py", WEAK),
    ])
}

#[test]
fn a_finding_shows_the_source_the_hops_the_sink_the_reasons_and_the_fix() {
    let run = two_files().run("scan").exits(1);
    let finding = &run.stdout[run.stdout.find("--> tools.py:4:5 in ping").unwrap()..];
    let parts = [
        "::: web/views.py:5",
        "ping(request.args['host'])",
        "os.system('ping ' + host)",
        "^^^",
        "origin pass",
    ];
    let offsets =
        parts.iter().chain(&["defence pass", "= fix: ", "CWE-78", "Analysed 3 files", "2 findings"]);
    let offsets: Vec<usize> =
        offsets.map(|part| finding.find(part).unwrap_or_else(|| panic!("{part} in {finding}"))).collect();
    assert!(offsets.is_sorted(), "{finding}");
    assert_eq!(run.stderr, "");
}

#[test]
fn many_operations_on_one_path_are_one_finding_with_one_id_to_dismiss() {
    let body = "def move():\n    name = request.args['name']\n    open(name).read()\n    os.remove(name)\n";
    let workspace = Workspace::with(&[("app.py", &format!("import os\nfrom flask import request\n{body}"))]);
    let findings = scan(&workspace, "").json()["findings"].take();
    assert_eq!([places(&findings), places(&findings[0]["also"])], [["app.py:5"], ["app.py:6"]]);
    workspace
        .write("loop.yaml", format!("analysis: {{dismiss: [{{id: {}, reason: ours}}]}}", findings[0]["id"]));
    assert_eq!(found(&workspace, ""), NONE);
}

#[test]
fn the_trace_shown_is_the_undefended_one_and_not_the_shortest() {
    let text = "\
import os
from flask import request

def ping():
    host = request.args['host']
    if host not in ('a', 'b'):
        other = request.args['other'].strip()
        host = f'{other}.local'
    os.system(host)
";
    let findings = scan(&Workspace::with(&[("app.py", text)]), "").json()["findings"].take();
    assert_eq!(findings[0]["trace"][0]["line"], 7);
}

#[test]
fn a_file_or_subfolder_is_reported_on_with_its_callers_elsewhere_and_the_same_ids() {
    let workspace = two_files();
    workspace.commit(".");
    let whole = scan(&workspace, "").json();
    for spelling in ["tools.py", "./tools.py", "web/../tools.py", workspace.path("tools.py").as_str()] {
        let part = scan(&workspace, spelling).exits(1).json();
        assert_eq!(part["findings"], serde_json::json!([whole["findings"][0]]));
        assert_eq!(part["coverage"]["files"], 1);
    }
    assert_eq!(found(&workspace, "web"), ["web/other.py:5"]);
}

#[test]
fn a_file_outside_git_is_scanned_with_its_project_or_alone() {
    let workspace = two_files();
    assert_eq!(found(&workspace, "tools.py"), ["tools.py:4"]);
    workspace.write("../stray.py", WEAK);
    assert_eq!(scan(&workspace, "../stray.py").exits(1).json()["coverage"]["files_elsewhere"], 0);
}

#[test]
fn a_test_folder_that_is_named_is_scanned() {
    let workspace = Workspace::with(&[("app.py", "x = 1\n"), ("tests/demo/app.py", WEAK)]);
    workspace.commit(".");
    assert_eq!(found(&workspace, ""), NONE);
    assert_eq!(found(&workspace, "tests/demo"), ["tests/demo/app.py:5"]);
}

#[test]
fn the_flag_overrides_the_threshold_in_the_settings() {
    let redirect =
        "from flask import redirect, request\ndef go():\n    return redirect(request.args['to'])\n";
    let workspace = Workspace::with(&[("app.py", redirect), ("strict.yaml", "analysis: {fail_on: low}")]);
    workspace.run("scan").exits(1);
    workspace.run("scan --fail-on critical").exits(0).says("1 finding");
    workspace.write("loop.yaml", "analysis: {fail_on: none}");
    workspace.run("scan").exits(0);
    workspace.run("scan --fail-on low").exits(1);
    workspace.run("scan --config strict.yaml").exits(1);
}

#[test]
fn other_verdicts_are_counted_until_asked_for_and_never_fail() {
    let workspace = Workspace::with(&[
        ("disputed.py", "import os\nimport somewhere\ndef run():\n    os.system(somewhere.command)\n"),
        ("rejected.py", &WEAK.replace("request.args['host']", "str(int(request.args['host']))")),
        (
            "shadow.py",
            "import marshal\nfrom flask import request\ndef load():\n    marshal.loads(request.data)\n",
        ),
    ]);
    workspace.run("scan").exits(0).says("Not shown: 1 disputed, 1 rejected, 1 shadow");
    for (kind, place) in
        [("disputed", "disputed.py:4"), ("rejected", "rejected.py:5"), ("shadow", "shadow.py:4")]
    {
        assert_eq!(places(&scan(&workspace, &format!("--show {kind}")).exits(0).json()["findings"]), [place]);
    }
}

#[test]
fn quick_mode_reports_matches_unverified_and_deep_mode_needs_a_model() {
    let workspace = Workspace::with(&[("tools.py", SINK), ("views.py", &caller("check", "'localhost'"))]);
    assert_eq!(found(&workspace, ""), NONE);
    assert_eq!(scan(&workspace, "--mode quick").exits(1).json()["findings"][0]["final"], "unverified");
    workspace.run("scan --mode deep").exits(2).says("needs a model");
}

#[test]
fn output_goes_to_a_file_in_the_format_that_its_name_suggests() {
    let workspace = two_files();
    let run = workspace.run("scan --output ../out/result.sarif").exits(1).says("2 findings");
    assert_eq!(run.stdout, "");
    assert_eq!(workspace.read_json("../out/result.sarif")["version"], "2.1.0");
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let workspace = two_files();
    let is_coloured = |variables: &[&str]| {
        let output =
            workspace.command("scan").envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        output.stdout.contains(&0x1b) || output.stderr.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_error_and_changes_no_verdict() {
    let workspace = two_files();
    for (arguments, code) in
        [("scan", 1), ("scan --format sarif", 1), ("scan --format html", 1), ("completions bash", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = workspace.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(Run::from(output).exits(code).stderr, "");
    }
}

#[test]
fn analysed_text_stays_text_in_a_terminal_and_a_page() {
    let workspace = Workspace::with(&[("<b>.py", &WEAK.replace("'ping '", "'\x1b[2J</pre><script>'"))]);
    let text = Run::from(workspace.command("scan").env("CLICOLOR_FORCE", "1").output().unwrap()).says("[2J");
    assert!(!text.stdout.contains("\x1b[2J"));
    let page = workspace.run("scan --format html").says("&lt;script&gt;").says("&lt;b&gt;.py");
    assert!(!page.stdout.contains("<script"));
}

#[test]
fn cold_warm_and_single_threaded_scans_give_the_same_bytes() {
    let workspace = two_files();
    let cold = scan(&workspace, "").exits(1).stdout;
    for arguments in ["", "--force", "-j1 --cache-dir ../other", "-j8 --cache-dir ../third"] {
        assert_eq!(scan(&workspace, arguments).stdout, cold, "{arguments}");
    }
}

#[test]
fn line_endings_and_encodings_change_no_finding() {
    let text = WEAK.replace("    os.system", "    名前 = '😀'; os.system");
    let workspace = Workspace::with(&[("app.py", &text)]);
    let expected = scan(&workspace, "").exits(1).json()["findings"].take();
    assert_eq!(expected[0]["column"], 16);
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16] {
        workspace.write("app.py", bytes);
        assert_eq!(scan(&workspace, "").json()["findings"], expected);
    }
}
