//! Servers that refuse, stall or break off, and the key that none of that may show.

use std::time::{Duration, Instant};

use serde_json::json;

use super::server::{PROVIDERS, Request, Response, Server};
use super::{DOUBT, KEY, Project, Setup, USUAL};
use crate::workspace::Run;

fn refusal(status: u16, header: &'static str, message: &str) -> Response {
    Response::Raw(status, header, json!({"error": {"message": message}}).to_string())
}

#[test]
fn each_protocol_gets_its_own_request_and_one_shape_of_usage() {
    for provider in PROVIDERS {
        let project = Project::of_doubts(1, Setup { provider, ..USUAL }, Server::start(|it| it.say(true)));
        let row = project.run("build --json").exits(0).node("vc:app");
        assert_eq!(row["usage"], json!({"input": 1000, "cached": 400, "cache_write": 0, "output": 100}));
        assert_eq!((&row["model"], &row["calls"], &row["usd"]), (&json!("judge"), &json!(1), &json!(0.0018)));

        let Request { headers, body, .. } = project.server.take().remove(0);
        assert_eq!((&body["model"], &body["max_tokens"]), (&json!("small"), &json!(2048)));
        assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
        let schema = if provider == "anthropic" {
            assert!(headers.contains_key("anthropic-version") && headers["x-api-key"] == KEY);
            assert_eq!(body["messages"][0]["content"][0]["cache_control"]["type"], "ephemeral");
            &body["output_config"]["format"]["schema"]
        } else {
            &body["response_format"]["json_schema"]["schema"]
        };
        let required = &schema["properties"]["answer"]["items"]["required"];
        assert_eq!(*required, json!(["candidate", "citations", "reason", "weakness"]));
    }
}

#[test]
fn a_rate_limit_is_waited_out() {
    for (provider, header) in PROVIDERS.into_iter().zip(["retry-after: 1", "retry-after-ms: 1000"]) {
        let first = std::sync::OnceLock::new();
        let server = Server::start(move |request| match first.get_or_init(Instant::now).elapsed() {
            waited if waited < Duration::from_secs(1) => refusal(429, header, "slow down"),
            _ => request.say(true),
        });
        let project = Project::of_doubts(1, Setup { provider, ..USUAL }, server);
        let row = project.run("build --json report").exits(0).node("vc:app");
        assert_eq!((project.server.calls(), &row["calls"], &row["usd"]), (2, &json!(2), &json!(0.0018)));
        assert_eq!(project.report()["findings"][0]["final"], "agreed");
    }
}

#[test]
fn a_failure_is_an_error_and_is_never_kept_as_a_verdict() {
    type Script = fn(&Request) -> Response;
    let failures: [(Script, _, _, _); 10] = [
        (|_| refusal(401, "", "no such key"), 2, 1, "check the key in JUDGE_KEY"),
        (|_| refusal(404, "", "no such model"), 2, 1, "no such model"),
        (|_| refusal(429, "", "insufficient_quota"), 2, 1, "add credit"),
        (|_| refusal(429, "retry-after: 3600", "tomorrow"), 1, 1, "tomorrow"),
        (|_| refusal(529, "retry-after: 0", "overloaded"), 1, 2, "overloaded"),
        (|_| refusal(500, "x-should-retry: false", "broken"), 1, 1, "broken"),
        (|_| refusal(307, "location: /elsewhere", "moved"), 2, 1, "no redirection"),
        (|_| Response::Raw(200, "", "<html>Sign in</html>".into()), 1, 2, "no completion"),
        (|_| Response::Drop, 1, 2, "connection failed"),
        (|_| Response::Stall, 1, 2, "did not reply within 1s"),
    ];
    for provider in PROVIDERS {
        let project = Project::of_doubts(1, USUAL, Server::start(|it| it.say(true)));
        for (script, exit, calls, cause) in failures {
            let model = if cause.contains("within") { "retries: 1, timeout: 1s" } else { "retries: 1" };
            project.set_up(Setup { provider, model, ..USUAL });
            project.server.follow(script);
            let run = project.run("build --json").exits(exit).says(cause);
            assert_eq!(
                (run.in_state("failed"), project.server.take().len()),
                (vec!["vc:app".to_owned()], calls)
            );
            assert!(!project.exists(".ousast/out/loop/report/app"));
        }
        project.set_up(Setup { provider, ..USUAL });
        project.server.follow(|request| request.say(true));
        assert_eq!(project.calls_of(""), 1);
        assert_eq!(project.report()["findings"][0]["final"], "agreed");
    }
}

#[test]
fn a_server_that_refuses_a_field_is_asked_without_it() {
    let server = Server::start(|request| match request.body.as_object().unwrap() {
        body if body.contains_key("max_tokens") => refusal(400, "", "Use 'max_completion_tokens' instead."),
        body if body.contains_key("response_format") => {
            refusal(400, "", "This response_format is unavailable")
        }
        _ => request.say(true),
    });
    let project = Project::of_doubts(3, Setup { model: "concurrency: 1", ..USUAL }, server);
    project.run("build report").exits(0);
    let requests = project.server.take();
    assert_eq!((requests.len(), &requests[4].body["max_completion_tokens"]), (2 + 3, &json!(2048)));
}

#[test]
fn a_missing_key_is_an_error_even_with_nothing_to_ask() {
    let project = Project::new(&[("calm.py", "x = 1\n")], USUAL, Server::start(|it| it.say(true)));
    for command in ["build", "doctor", "scan src --mode deep --config loop.yaml"] {
        project.workspace.run(command).exits(2).says("JUDGE_KEY is not set");
    }
    assert_eq!(project.server.calls(), 0);

    project.write("src/jobs.py", DOUBT);
    project.write(".env", format!("\u{feff}JUDGE_KEY={KEY}\r\n"));
    project.workspace.build("");
    assert_eq!(project.server.take()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn no_key_is_shown_or_kept_and_no_secret_is_sent() {
    let code = DOUBT
        .replace("    os.system", &format!("    note = '{KEY}'\n    password = 'hunter2'\n    os.system"));
    for provider in PROVIDERS {
        let server = Server::start(|_| refusal(401, "", &format!("Incorrect API key: {KEY}")));
        let project = Project::new(&[("jobs.py", &code)], Setup { provider, ..USUAL }, server);
        let mut runs = vec![project.run("build --json").exits(2), project.run("doctor").exits(2)];
        project.server.follow(|it| Response::Say(it.rule(|_| true.into()).replace("So it seems", KEY)));
        project.run("build").exits(0);
        let sent = project.server.take().pop().unwrap().body.to_string();
        assert!(sent.contains("password") && !sent.contains("hunter2") && !sent.contains(KEY), "{sent}");

        // The facts hold the code's own constants, so the search for the key starts afresh without it.
        project.write("src/jobs.py", DOUBT);
        project.sh("rm -r .ousast ../cache");
        project.server.follow(|_| refusal(400, "", &format!("Bad header: Bearer {KEY}")));
        runs.push(project.run("build").exits(2));
        project.server.follow(|it| Response::Say(it.rule(|_| true.into()).replace("So it seems", KEY)));
        runs.extend(
            ["build --json", "status", "status --run previous", "memory rows"]
                .map(|it| project.run(it).exits(0)),
        );
        assert_eq!(project.report()["findings"][0]["why"]["c"], "[masked].");
        assert!(runs.iter().all(|Run { stdout, stderr, .. }| !stdout.contains(KEY) && !stderr.contains(KEY)));
        assert_eq!(project.sh(&format!("grep -rl {KEY} .. || true")), "");
    }
}
