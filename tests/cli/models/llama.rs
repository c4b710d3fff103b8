//! Both protocols against a real server, which `.ci/with-llama` starts. Its model is too small to judge code.

use serde_json::json;

use super::{DOUBT, FLOW, HELPERS};
use crate::workspace::{Run, Workspace};

/// The tokens that the server has processed as prompts, not counting those in its cache, and has generated.
fn counters(workspace: &Workspace, url: &str) -> [u64; 2] {
    let metrics = workspace.sh(&format!("curl -sf -H 'Authorization: Bearer dummy-key' {url}/metrics"));
    ["prompt_tokens_total", "tokens_predicted_total"].map(|name| {
        let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("llamacpp:{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse::<f64>().unwrap() as u64
    })
}

#[test]
#[ignore = "needs the llama-server that OUSAST_TEST_LLAMA names"]
fn a_real_server_completes_a_case_and_counts_the_tokens_that_we_do() {
    let url = std::env::var("OUSAST_TEST_LLAMA").unwrap();
    for provider in super::server::PROVIDERS {
        let files = [("src/views.py", FLOW), ("src/helpers.py", HELPERS), ("src/jobs.py", DOUBT)];
        let workspace = Workspace::with(&files);
        let judge = json!({
            "provider": provider, "base_url": url, "name": "small", "key_env": "JUDGE_KEY",
            "max_tokens": 80, "steps": 1, "timeout": "10m"
        });
        let graph = json!({
            "version": 1, "include": ["builtin:loop"], "cases": [{"id": "app", "repo": "src"}],
            "models": {"judge": judge}, "targets": {"vc": {"model": "judge", "budget": {"calls": 4}}},
        });
        workspace.write("loop.yaml", graph.to_string());
        let build =
            |key| Run::from(workspace.command("build --json").env("JUDGE_KEY", key).output().unwrap());
        build("wrong-key").exits(2).says("401");

        let before = counters(&workspace, &url);
        let row = build("dummy-key").exits(0).node("vc:app");
        let after = counters(&workspace, &url);
        let [input, cached, output] =
            ["input", "cached", "output"].map(|kind| row["usage"][kind].as_u64().unwrap());
        println!("{provider}: {row}");
        assert!(input > 400 && output > 0);
        assert_eq!([input - cached, output], [0, 1].map(|kind| after[kind] - before[kind]));
        assert_eq!(
            workspace.read_json(".ousast/out/loop/report/app/findings.json")["findings"][0]["path"],
            "views.py"
        );
    }
}
