//! What a model's replies come to, under both protocols.

use serde_json::{Value, json};

use super::server::{PROVIDERS, Request, Response, Server, look};
use super::{ALL_PASSES, DOUBT, FLOW, HELPERS, Project, Setup, TIE_BREAK, USUAL, showing};

/// Builds one doubtful candidate under each protocol, and hands over its finding and the requests.
fn judged(targets: &str, script: fn(&Request) -> Response, expect: impl Fn(&Value, &[Request])) {
    for provider in PROVIDERS {
        let setup = Setup { provider, targets: &showing(targets), ..USUAL };
        let project = Project::new(&[("jobs.py", DOUBT)], setup, Server::start(script));
        project.run("build report").exits(0);
        expect(&project.report()["findings"][0], &project.server.take());
    }
}

#[track_caller]
fn assert_votes(finding: &Value, verdict: &str, [a, b, c]: [Option<bool>; 3]) {
    assert_eq!((&finding["final"], &finding["passes"]), (&json!(verdict), &json!({"a": a, "b": b, "c": c})));
}

#[test]
fn two_yeses_agree_and_nobody_breaks_a_tie() {
    judged(
        ALL_PASSES,
        |request| request.say(true),
        |finding, requests| {
            assert_votes(finding, "agreed", [Some(true), Some(true), None]);
            assert_eq!((requests.len(), &finding["trace"][0]["line"]), (2, &json!(4)));
        },
    );
}

#[test]
fn two_noes_reject() {
    judged(
        ALL_PASSES,
        |request| request.say(false),
        |finding, _| {
            assert_votes(finding, "rejected", [Some(false), Some(false), None]);
        },
    );
}

#[test]
fn pass_c_settles_a_dispute_and_no_pass_sees_another() {
    judged(
        ALL_PASSES,
        |request| request.say(request.pass() != 'a'),
        |finding, requests| {
            assert_votes(finding, "agreed", [Some(false), Some(true), Some(true)]);
            assert_eq!(requests.len(), 3);
            assert!(requests.iter().all(|request| !request.body.to_string().contains("So it seems")));
        },
    );
}

#[test]
fn one_of_three_stays_disputed() {
    judged(
        ALL_PASSES,
        |request| request.say(request.pass() == 'b'),
        |finding, _| {
            assert_votes(finding, "disputed", [Some(false), Some(true), Some(false)]);
        },
    );
}

#[test]
fn a_malformed_reply_is_mended_once() {
    let script = |request: &Request| match request.turns().len() {
        1 => Response::Say("It looks dangerous to me.".into()),
        _ => Response::Say(format!("<think>{{</think>```json\n{}\n```", request.rule(|_| true.into()))),
    };
    judged(TIE_BREAK, script, |finding, requests| {
        assert_votes(finding, "agreed", [Some(false), Some(true), Some(true)]);
        assert!(requests[1].turns()[2].contains("not a JSON object"));
    });
}

#[test]
fn replies_that_stay_malformed_or_truncated_are_null_with_the_cause() {
    type Script = fn(&Request) -> Response;
    let scripts: [(Script, _); 5] = [
        (|_| Response::Say(String::new()), "not a JSON object"),
        (|request| Response::Say(request.rule(|_| "yes".into())), "does not fit the schema"),
        (|_| Response::Say(r#"{"answer": [{"candidate": 7, "weakness": true}]}"#.into()), "every candidate"),
        (|request| Response::Say(request.rule(|_| true.into())[..90].into()), "of no use"),
        (|request| Response::Cut(request.rule(|_| true.into())), "max_tokens"),
    ];
    for (script, cause) in scripts {
        judged(TIE_BREAK, script, |finding, requests| {
            assert_votes(finding, "disputed", [Some(false), Some(true), None]);
            assert!(finding["why"]["c"].as_str().unwrap().contains(cause), "{}", finding["why"]);
            assert_eq!(requests.len(), 2);
        });
    }
}

#[test]
fn a_yes_with_only_invented_citations_is_null() {
    let script = |request: &Request| {
        let citations = json!([
            {"path": "jobs.py", "line": 4, "quote": "os.system(request.args['name'])"},
            {"path": "jobs.py", "line": 3, "quote": "os.system('tar cf ' + name)"},
            {"path": "jobs.py", "line": 400, "quote": "os.system"},
            {"path": "jobs.py", "line": 4, "quote": "("},
            {"path": "jobs.py", "line": 2, "quote": ""},
            {"path": "views.py", "line": 4, "quote": "os.system"},
            {"path": "../loop.yaml", "line": 1, "quote": "version: 1"},
        ]);
        assert_eq!(request.operations().len(), 1);
        Response::Say(
            json!({"answer": [{"candidate": 1, "citations": citations, "weakness": true}]}).to_string(),
        )
    };
    judged(TIE_BREAK, script, |finding, _| {
        assert_votes(finding, "disputed", [Some(false), Some(true), None]);
        assert!(finding["why"]["c"].as_str().unwrap().contains("citations"));
    });
}

#[test]
fn a_path_that_only_a_model_disputes_is_still_shown_and_fails() {
    let files = [("views.py", FLOW), ("helpers.py", HELPERS), ("jobs.py", DOUBT)];
    let project =
        Project::new(&files, Setup { targets: ALL_PASSES, ..USUAL }, Server::start(|it| it.say(false)));
    let report = project.run("scan src --mode deep --config loop.yaml --format json").exits(1).json();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_votes(finding, "disputed", [Some(false); 3]);
    assert_eq!((&finding["path"], &finding["trace"][0]["line"]), (&json!("views.py"), &json!(6)));
    assert_eq!(report["hidden"]["rejected"], 1);
}

#[test]
fn six_candidates_of_a_file_share_a_request_and_one_that_is_left_out_costs_the_others_nothing() {
    let code: String =
        (0..8).map(|n| format!("def job{n}(name):\n    os.system('tar{n} ' + name)\n")).collect();
    let server = Server::start(|request| {
        Response::Say(request.rule(|_| true.into()).replace(r#""candidate":6"#, r#""candidate":5"#))
    });
    let project = Project::new(&[("jobs.py", &format!("import os\n{code}"))], USUAL, server);
    project.run("build report").exits(0).says("no usable reply on 1 of 8 candidates");
    let mut sizes: Vec<_> = project.server.take().iter().map(|request| request.operations().len()).collect();
    sizes.sort();
    assert_eq!((sizes, project.report()["findings"].as_array().unwrap().len()), (vec![2, 6, 6], 7));
}

#[test]
fn look_ups_stop_at_six_stay_inside_the_pin_and_show_no_line_twice() {
    let server = Server::start(|request| match request.turns().len() / 2 {
        0 => look(
            json!([{"read": {"path": "./views.py", "from": 1, "to": 99}}, {"references": "helpers.unrelated"}]),
        ),
        1 => look(
            json!([{"read": {"path": "../outside.py", "from": 1, "to": 9}}, {"search": "NOT_FOR_MODELS"}]),
        ),
        2 => look(json!([{"read": {"path": ".env", "from": 1, "to": 9}}])),
        3 => look(json!([{"read": {"path": "helpers.py", "from": 1, "to": 4}}, {"search": "return 1"}])),
        _ => request.say(true),
    });
    let files = [("views.py", FLOW), ("helpers.py", HELPERS), (".env", "NOT_FOR_MODELS=hidden")];
    let project = Project::new(&files, Setup { targets: "va: {model: judge}", ..USUAL }, server);
    project.write("outside.py", "NOT_FOR_MODELS = 'hidden'");
    project.run("build report").exits(0);

    let requests = project.server.take();
    assert!(requests.windows(2).all(|pair| pair[1].turns().starts_with(&pair[0].turns())));
    let told: String = requests[4].turns().into_iter().step_by(2).collect();
    for line in
        ["import os", "os.system('ping '", "return text.strip()", "def unrelated", "No look-up is left"]
    {
        assert_eq!(told.matches(line).count(), 1, "{line} in {told}");
    }
    assert!(!told.contains("hidden") && !told.contains("return 1"), "{told}");
}

#[test]
fn a_model_that_never_stops_looking_is_null() {
    judged(
        TIE_BREAK,
        |_| look(json!([{"search": "tar"}])),
        |finding, requests| {
            assert_eq!((&finding["passes"]["c"], requests.len()), (&Value::Null, 8));
        },
    );
}

#[test]
fn a_hunt_adds_what_no_rule_matched() {
    let unknown =
        "from flask import request\nimport shellish\n\ndef trace():\n    shellish.go(request.args['to'])\n";
    let server = Server::start(|request| {
        let lead = |path, line, quote| {
            let citations = json!([{"path": path, "line": line, "quote": quote}]);
            json!({"candidate": 1, "citations": citations, "weakness": "command"})
        };
        let leads = [
            lead("views.py", 7, "os.system"),
            lead("net.py", 5, "shellish.go"),
            lead("net.py", 2, "eval(x)"),
        ];
        if request.pass() == '-' {
            Response::Say(json!({"answer": leads}).to_string())
        } else {
            request.say(true)
        }
    });
    let hunt =
        "hunt: {uses: hunt, each: cases, needs: [facts], model: judge}, alerts: {needs: [facts, hunt]}";
    let files = [("views.py", FLOW), ("helpers.py", HELPERS), ("net.py", unknown)];
    let project = Project::new(&files, Setup { targets: &format!("{hunt}, {ALL_PASSES}"), ..USUAL }, server);
    assert_eq!(project.calls_of(""), 2 + 2 * 2);
    let findings = project.report()["findings"].take();
    let found =
        findings.as_array().unwrap().iter().map(|it| (it["path"].clone(), it["rule"] == "hunt/command"));
    assert_eq!(Vec::from_iter(found), [(json!("net.py"), true), (json!("views.py"), false)]);

    let scanned = project.run("scan src --mode deep --config loop.yaml --format json").exits(1).json();
    assert_eq!((&scanned["findings"], project.server.calls()), (&findings, 0));
}
