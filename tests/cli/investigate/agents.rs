//! The adapter for agents: their replies, their usage, and the tree that they must leave alone.

use serde_json::json;

use super::*;
use crate::workspace::Run;

const REPLY: &str = r#"{"status": "done", "summary": "One caller.", "findings": [{"file": "shop/db.py", "note": "here"}], "proposals": []}"#;

/// Scouts with an agent that runs `script`, in which `$REPLY` is a valid reply.
fn dispatch(w: &Workspace, script: &str, flags: &str) -> Run {
    let mut command = w.command(&format!("scout --json {QUESTION} {flags}"));
    command.args(["--agent", script]).env("REPLY", REPLY).output().unwrap().into()
}

#[test]
fn an_agent_gets_the_question_and_the_facts_and_may_read_anything() {
    let w = Workspace::with(&SHOP);
    w.commit(".");
    w.sh("touch shop/db.py");
    let script = r#"cat > "$HOME/prompt"; git status; git log; cat shop/*.py; echo "$REPLY""#;
    let reply = dispatch(&w, script, "").exits(0).json();
    assert_eq!(reply, serde_json::from_str::<serde_json::Value>(REPLY).unwrap());
    let prompt = w.read("../prompt");
    assert!(prompt.contains("what reaches run_query?") && prompt.contains("shop/orders.py:4"), "{prompt}");

    // It runs every time, also where there is no source, and may scout for itself.
    let w = Workspace::with(&[("README", "")]);
    let script = format!(r#"echo >> "$HOME/runs"; {} scout x; echo "$REPLY""#, env!("CARGO_BIN_EXE_ousast"));
    (0..2).for_each(|_| drop(dispatch(&w, &script, "").exits(0).says("shop/db.py, which does not exist")));
    assert_eq!(w.read("../runs"), "\n\n");
}

#[test]
fn status_and_usage_are_read_in_any_order_and_any_wrapping() {
    let w = Workspace::with(&SHOP);
    let usage = json!({"usage": {"input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": 5}, "usd": 0.25});
    let (status, body) = (json!({"status": "ok"}), json!({"summary": "One caller.", "findings": []}));
    let mut outputs =
        [&usage, &status, &body].into_iter().permutations(3).map(|it| it.iter().join("\n")).collect_vec();
    let other =
        json!({"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 10}, "completion_tokens": 5});
    outputs.extend([
        format!("\u{feff}Let me think {{ about it.\r\n```json\r\n{REPLY}\r\n```\r\n{usage:#}"),
        json!({"is_error": false, "result": format!("Here: {REPLY}"), "usage": other, "total_cost_usd": 0.25}).to_string(),
        format!("{}\n{}\n{usage}", json!({"item": {"status": "failed"}}), json!({"item": {"text": REPLY}})),
    ]);
    for output in outputs {
        w.write("../output", &output);
        let reply = dispatch(&w, r#"cat "$HOME/output""#, "").exits(0).json();
        assert_eq!(
            (&reply["status"], &reply["summary"]),
            (&json!("done"), &json!("One caller.")),
            "{output}"
        );
        let row = w.run("status --format json").node("scout:scan");
        let tokens = json!({"input": 100, "cached": 10, "cache_write": 0, "output": 5});
        assert_eq!(
            [&row["calls"], &row["usd"], &row["usage"]],
            [&json!(1), &json!(0.25), &tokens],
            "{output}"
        );
    }
}

#[test]
fn an_agent_that_writes_deletes_or_commits_is_a_scope_violation() {
    for (script, named) in [
        ("echo x > notes.txt", "notes.txt (added)"),
        ("echo x >> untracked.txt", "untracked.txt (changed)"),
        ("echo x > build/ignored", "build/ignored (changed)"),
        ("rm shop/db.py; exit 1", "shop/db.py (deleted)"),
        ("mkdir empty", "empty (added)"),
        ("chmod +x shop/db.py", "shop/db.py (changed)"),
        (
            "cp -p untracked.txt ../old; echo y > untracked.txt; touch -r ../old untracked.txt",
            "untracked.txt (changed)",
        ),
        ("git commit -q --allow-empty -m x", ".git/refs/heads/main (changed)"),
        ("git commit -q --allow-empty -m x; git reset -q HEAD~", ".git/logs/HEAD (changed)"),
        ("git rm -q --cached shop/db.py", ".git/index (changed)"),
        ("git config user.name Other", ".git/config (changed)"),
    ] {
        let w = Workspace::with(&[SHOP[0], (".gitignore", "build\n"), ("build/ignored", "")]);
        w.commit(".");
        w.write("untracked.txt", "x\n");
        let run = dispatch(&w, &format!(r#"echo "$REPLY"; {script}"#), "").exits(1).says(named);
        assert_eq!(
            (&run.json()["status"], &run.json()["class"]),
            (&json!("failed"), &json!("scope-violation"))
        );
        w.run("status").says("scope-violation");
    }
}

#[test]
fn a_commit_in_a_linked_work_tree_or_a_write_above_the_folder_is_seen() {
    let w = Workspace::with(&SHOP);
    w.commit(".");
    w.sh("git worktree add -q ../linked");
    dispatch(&w, r#"git status; echo "$REPLY""#, "--path ../linked").exits(0);
    dispatch(&w, r#"git commit -q --allow-empty -m x; echo "$REPLY""#, "--path ../linked")
        .exits(1)
        .says("scope-violation");
    dispatch(&w, r#"touch ../x; echo "$REPLY""#, "--path shop").exits(1).says("x (added)");
}

#[test]
fn an_invalid_reply_fails() {
    let w = Workspace::with(&SHOP);
    for (output, cause) in [
        (String::new(), "no JSON object"),
        (REPLY[..REPLY.len() - 1].into(), "no JSON object"),
        (REPLY.replace("done", "splendid"), "\"splendid\""),
        (REPLY.replace(r#""status": "done","#, ""), "`status`"),
        (REPLY.replace("findings", "results"), "`findings`"),
        (REPLY.replace("note", "remark"), "`note`"),
        (REPLY.replace("One caller.", " "), "`summary` is empty"),
        (REPLY.replace("shop/db.py", "../db.py"), "no file of the project"),
        (REPLY.replace("[]", r#"["Rewrite it."]"#), "`proposals`"),
    ] {
        w.write("../output", &output);
        assert_eq!(
            dispatch(&w, r#"cat "$HOME/output""#, "").exits(1).says(cause).json()["class"],
            "invalid-reply"
        );
    }
    dispatch(&w, "cat", "").exits(1).says("invalid-reply");
    dispatch(&w, "head -c 17000000 /dev/zero", "").exits(1).says("more than 16 MiB");
}

#[test]
fn an_agent_that_fails_gives_up_or_hangs_ends_the_run_and_leaves_nothing_running() {
    let w = Workspace::with(&SHOP);
    dispatch(&w, r#"echo "$REPLY"; echo no key >&2; exit 7"#, "")
        .exits(1)
        .says("exited with 7")
        .says("no key");
    dispatch(&w, r#"echo "$REPLY"; echo '{"is_error": true}'"#, "").exits(1).says("the agent failed");
    dispatch(&w, r#"echo '{"status": "blocked", "summary": "No access."}'"#, "").exits(3).says("No access.");
    dispatch(&w, "sleep 600", "--timeout 0.2").exits(1).says("timed out");
    dispatch(&w, r#"sleep 600 & echo "$REPLY""#, "--timeout 60").exits(0);
}
