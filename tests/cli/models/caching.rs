//! A verdict is kept for as long as all that the model read stays as it was.

use serde_json::json;

use super::server::{Request, Response, Server, look};
use super::{ALL_PASSES, DOUBT, FLOW, HELPERS, Project, Setup, USUAL};

const LIMITS: &str = "# Limits.\nLONGEST = 10\nSHORTEST = 1\n\nOTHER = 5\n";

fn inquire(request: &Request) -> Response {
    let looks = json!([
        {"read": {"path": "limits.py", "from": 2, "to": 3}},
        {"read": {"path": "missing.py", "from": 1, "to": 3}},
        {"search": "allow_list"},
    ]);
    if request.turns().len() == 1 { look(looks) } else { request.say(true) }
}

/// One dispute, which has been asked about, at a pin.
fn asked() -> Project {
    let files = [("jobs.py", DOUBT), ("limits.py", LIMITS), ("helpers.py", HELPERS)];
    let project = Project::new(&files, USUAL, Server::start(inquire));
    project.write("loop.yaml", project.read("loop.yaml").replace("repo: src}", "repo: src, pin: main}"));
    project.commit("src");
    assert_eq!(project.calls_of("report"), 2);
    project
}

#[track_caller]
fn calls_after(project: &Project, path: &str, text: &str) -> usize {
    project.write(&format!("src/{path}"), text);
    project.commit("src");
    assert_eq!(project.run("build --json report").exits(0).node("facts:app")["reason"], "pin moved");
    project.server.take().len()
}

#[test]
fn a_rerun_a_forced_build_and_a_restored_cache_make_no_call() {
    let project = asked();
    let report = project.report();
    assert_eq!(project.calls_of("report") + project.calls_of("report --force"), 0);
    project.sh("mv ../cache ../carried; rm -r .ousast");
    assert_eq!(
        project.run("build --json report --cache-dir ../carried").exits(0).node("vc:app")["state"],
        "restored"
    );
    assert_eq!((project.server.calls(), project.report()), (0, report));
}

#[test]
fn a_change_outside_what_was_read_makes_no_call_and_moves_the_citations() {
    let project = asked();
    assert_eq!(calls_after(&project, "helpers.py", "def other():\n    pass\n"), 0);
    assert_eq!(calls_after(&project, "limits.py", &format!("import os\n{LIMITS}MORE = 6\n")), 0);
    let moved = format!("# One.\n# Two.\n{DOUBT}\ndef later():\n    pass\n").replace('\n', "\r\n");
    assert_eq!(calls_after(&project, "jobs.py", &moved), 0);
    let report = project.report();
    assert_eq!(report["findings"][0]["trace"][0]["line"], 6);

    project.sh("rm -r .ousast ../cache");
    assert_eq!((project.calls_of("report"), project.report()), (2, report));
}

#[test]
fn a_change_inside_what_was_read_asks_again_and_going_back_does_not() {
    let project = asked();
    // Where the opening is as it was, its reply is still there.
    for (path, text, calls) in [
        ("limits.py", LIMITS.replace("10", "99"), 1),
        ("missing.py", "x = 1\n".to_owned(), 1),
        ("helpers.py", "ALLOW_LIST = []\n".to_owned(), 1),
        ("jobs.py", DOUBT.replace("    os", "    print(name)\n    os"), 2),
        ("jobs.py", DOUBT.to_owned(), 0),
        ("caller.py", "from jobs import archive\narchive('x')\narchive(input())\n".to_owned(), 2),
    ] {
        assert_eq!(calls_after(&project, path, &text), calls, "{path}: {text}");
    }
}

#[test]
fn a_new_candidate_in_a_file_is_asked_about_alone() {
    let project = asked();
    project.server.follow(|request| request.say(request.operations().len() == 1));
    assert_eq!(
        calls_after(&project, "jobs.py", &format!("{DOUBT}\ndef list(name):\n    os.system('ls ' + name)\n")),
        1
    );
    assert_eq!(project.report()["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn another_model_is_asked_again_and_another_budget_is_not() {
    let files = [("views.py", FLOW), ("helpers.py", HELPERS)];
    let project =
        Project::new(&files, Setup { targets: ALL_PASSES, ..USUAL }, Server::start(|it| it.say(true)));
    assert_eq!(project.calls_of("report"), 2);
    project.set_up(Setup { targets: ALL_PASSES, budget: "{calls: 0}", model: "max_tokens: 99", ..USUAL });
    assert_eq!(project.calls_of("report"), 0);
    project.set_up(Setup { targets: ALL_PASSES, ..USUAL });
    project.write("loop.yaml", project.read("loop.yaml").replace("name: small", "name: large"));
    project.run("explain va").says("its model changed");
    assert_eq!(project.calls_of("report"), 2);
}

#[test]
fn a_truncated_reply_is_asked_for_again_only_with_more_room() {
    let server =
        Server::start(
            |it| if it.body["max_tokens"] == 2048 { Response::Cut("{".into()) } else { it.say(true) },
        );
    let project = Project::of_doubts(1, USUAL, server);
    assert_eq!((project.calls_of("report"), project.calls_of("report --force")), (2, 0));
    project.set_up(Setup { model: "max_tokens: 4096", ..USUAL });
    assert_eq!(
        (project.calls_of("report"), &project.report()["findings"][0]["final"]),
        (1, &json!("agreed"))
    );
}
