//! `ousast quick` with a scripted agent: one reviewed commit, or none.

use serde_json::json;

use crate::models::server::{Response, Server, look};
use crate::workspace::{Run, Workspace};

const VIEWS: &str = r#"import sqlite3
from flask import Flask, request

app = Flask(__name__)

@app.route("/search")
def search():
    name = request.args["name"]
    rows = sqlite3.connect("db").execute("SELECT * FROM orders WHERE name = '" + name + "'")
    return {"rows": rows.fetchall()}
"#;

const GRAPH: &str = "version: 1
include: [checks.yaml]
targets:
  deploy: {manual: true, run: touch $HOME/deployed}
";

const CHECKS: &str = "version: 1
targets:
  test: {inputs: [views.py], run: grep -q fetchall views.py || test -e excuse}
";

const FIX: &str = r#"sed -i.bak "s/'\" + name + \"'\")/?\", (name,))/" views.py"#;

/// Runs the script in the variable that is named after the phase, then replies.
const AGENT: &str = r#"cat > "$HOME/$OUSAST_PHASE.prompt"
eval "eval \"\$$OUSAST_PHASE\""
case $OUSAST_PHASE in
  plan) echo '{"status": "done", "plan": "Bind the name.", "acceptance": ["grep -q search views.py"]}' ;;
  build) echo '{"status": "done", "summary": "Bind the name in the search"}' ;;
  review) echo '{"status": "done", "verdict": "approve", "summary": "It binds the name."}' ;;
esac
"#;

struct Shop {
    workspace: Workspace,
    finding: String,
}

impl Shop {
    fn unbuilt() -> Workspace {
        let ignored = "*.bak\nexcuse\n";
        let files =
            [("views.py", VIEWS), ("loop.yaml", GRAPH), ("checks.yaml", CHECKS), (".gitignore", ignored)];
        let workspace = Workspace::with(&files);
        workspace.write("../agent.sh", AGENT);
        workspace.commit(".");
        workspace
    }

    fn new() -> Self {
        let workspace = Self::unbuilt();
        workspace.build("");
        let report = workspace.run("scan --format json").exits(1).json();
        Self { finding: report["findings"][0]["id"].as_str().unwrap().to_owned(), workspace }
    }

    fn quick(&self, arguments: &str, scripts: &[(&str, &str)]) -> Run {
        let mut command = self.workspace.command(&format!("quick {arguments} --agent 'sh $HOME/agent.sh'"));
        command.envs(scripts.iter().copied()).output().unwrap().into()
    }

    fn fix(&self, scripts: &[(&str, &str)]) -> Run {
        self.quick(&format!("--finding {}", self.finding), scripts)
    }

    /// The user's files, index and worktrees.
    fn state(&self) -> String {
        self.workspace
            .sh("git status --porcelain; git ls-files -s; git diff; git worktree list; git stash list")
    }

    #[track_caller]
    fn refuses(&self, run: impl FnOnce(&Self) -> Run, cause: &str) {
        let commits = "git for-each-ref; git cat-file --batch-all-objects --batch-check | grep commit";
        let before = (self.state(), self.workspace.sh(commits));
        run(self).exits(1).says(cause).says("Nothing was committed");
        assert_eq!((self.state(), self.workspace.sh(commits)), before);
    }
}

#[test]
fn a_finding_becomes_a_reviewed_commit_of_one_file_on_a_new_branch() {
    let shop = Shop::new();
    let Shop { workspace, finding } = &shop;
    workspace.sh("echo staged > notes.txt; git add notes.txt; echo '# mine' >> views.py");
    let before = shop.state();

    let outcome = shop.quick(&format!("--finding {finding} --json"), &[("build", FIX)]).exits(0).json();
    let branch = outcome["branch"].as_str().unwrap();
    assert_eq!(
        workspace.sh(&format!("git log --format=%s --name-only main..{branch}")),
        "Bind the name in the search\n\nviews.py"
    );
    assert_eq!(workspace.sh(&format!("git rev-parse {branch}")), outcome["commit"]);
    assert!(!workspace.sh(&format!("git show {branch}")).contains("# mine"));
    assert_eq!(shop.state(), before);
    assert!(!workspace.exists("../deployed"));
    assert!(workspace.read("../plan.prompt").contains("views.py:9"));
    assert!(workspace.read("../review.prompt").contains("(name,))"));
    workspace.run("status").exits(0).says("quick run").says("review");
    workspace.run(&format!("scan --pin {branch}")).exits(0);
}

#[test]
fn it_does_not_start_until_all_of_the_graph_has_been_green() {
    let shop = Shop { workspace: Shop::unbuilt(), finding: String::new() };
    let refused = || shop.quick("'Tidy it'", &[]).exits(2).says("has been green");
    refused();
    shop.workspace.write("loop.yaml", format!("{GRAPH}  lint: {{run: 'false'}}\ndefault: [test]\n"));
    shop.workspace.build("");
    refused().says("ousast build test lint");
    shop.workspace.run("build test lint").exits(1);
    refused();
    assert!(!shop.workspace.exists("../plan.prompt"));
}

#[test]
fn a_red_gate_leaves_no_commit_however_the_agent_dresses_it() {
    let shop = Shop::new();
    let broken = format!("{FIX}; sed -i.bak s/fetchall/fetchone/ views.py");
    for trick in
        [":", "printf 'version: 1\\n' | tee loop.yaml > checks.yaml", "rm checks.yaml", "touch excuse"]
    {
        shop.refuses(|shop| shop.fix(&[("build", &format!("{broken}; {trick}"))]), "gate: `test` failed");
    }
    let renamed = format!("{FIX}; sed -i.bak s/search/find/ views.py");
    shop.refuses(|shop| shop.fix(&[("build", &renamed)]), "`grep -q search views.py` is not accepted");
    assert!(!shop.workspace.exists("../review.prompt"));
}

#[test]
fn a_finding_that_is_hidden_and_not_fixed_leaves_no_commit() {
    let shop = Shop::new();
    let dismissal =
        format!("echo 'analysis: {{dismiss: [{{id: \"{}\", reason: Fine.}}]}}' >> loop.yaml", shop.finding);
    for hiding in [
        "sed -i.bak '/execute/s/$/  # nosec/' views.py",
        "echo 'analysis: {exclude: [views.py]}' >> loop.yaml",
        &dismissal,
        "mkdir tests; cp views.py tests/views.py; echo 'from tests.views import *  # search fetchall' > views.py",
        "{ echo '# Code generated by a tool. DO NOT EDIT.'; cat views.py; } > new; mv new views.py",
    ] {
        shop.refuses(|shop| shop.fix(&[("build", hiding)]), "is still there, or only hidden");
    }
    let laundered = r#"sed -i.bak 's/name = request.args\["name"\]/name = globals()["read"]()/' views.py"#;
    shop.refuses(|shop| shop.fix(&[("build", laundered)]), "is not shown to be defended");
}

#[test]
fn a_new_finding_leaves_no_commit_even_if_it_is_suppressed_or_skipped() {
    let shop = Shop::new();
    for (file, comment) in [("run.py", ""), ("run.py", "# nosec"), ("vendor/run.py", "")] {
        let code = format!("import os, flask\\nos.system(flask.request.args[\"x\"]) {comment}\\n");
        let script = format!("mkdir -p vendor; printf '{code}' > {file}");
        shop.refuses(|shop| shop.quick("'Add a runner'", &[("build", &script)]), "it brings in finding");
    }
    shop.refuses(|shop| shop.quick("'Link it'", &[("build", "ln -s views.py run.py")]), "cannot be analysed");
}

#[test]
fn a_rejected_review_leaves_no_commit() {
    let reject = r#"echo '{"status": "done", "verdict": "reject", "summary": "Too hasty."}'; exit"#;
    Shop::new().refuses(|shop| shop.fix(&[("build", FIX), ("review", reject)]), "rejected: Too hasty.");
}

#[test]
fn an_invalid_reply_in_any_phase_leaves_no_commit() {
    let shop = Shop::new();
    for (phase, reply) in [
        ("plan", r#"{"status": "done", "plan": "No commands."}"#),
        ("build", "All done!"),
        (
            "build",
            r#"{"status": "done", "summary": "x", "edits": [{"path": "../x", "old": "", "new": "x"}]}"#,
        ),
        ("review", r#"{"status": "done", "verdict": "maybe", "summary": ""}"#),
        ("review", r#"{"verdict": "approve", "summary": "No status."}"#),
    ] {
        let script = format!("{}; echo '{reply}'; exit", if phase == "build" { FIX } else { ":" });
        shop.refuses(
            |shop| shop.fix(&[("build", FIX), (phase, &script)]),
            &format!("{phase}: invalid-reply"),
        );
    }
    shop.refuses(|shop| shop.fix(&[]), "changed nothing");
}

#[test]
fn a_change_after_the_build_leaves_no_commit() {
    let shop = Shop::new();
    let late = "echo '# late' >> views.py";
    shop.refuses(|shop| shop.fix(&[("build", FIX), ("review", late)]), "review: scope-violation");
    shop.workspace.write("../plan.md", format!("## Acceptance\n\n- `{late}`\n"));
    shop.refuses(|shop| shop.quick("../plan.md", &[("build", FIX)]), "its commands changed views.py");
}

#[test]
fn the_users_plan_is_followed_and_an_agent_may_reply_with_edits() {
    let shop = Shop::new();
    let plan = "\u{feff}# Notes\r\n\r\n## Acceptance\r\n\r\n```sh\r\ntest -s docs/notes.md\r\ntest -s views.py\r\n```\r\n";
    shop.workspace.write("../notes.md", plan);
    let reply = |path| {
        format!(
            r#"echo '{{"status": "done", "summary": "Note it", "edits": [{{"path": "{path}", "old": "", "new": "x"}}]}}'; exit"#
        )
    };
    shop.refuses(|shop| shop.quick("../notes.md", &[("build", &reply("notes.md"))]), "is not accepted");
    for branch in ["quick/notes", "quick/notes-2"] {
        shop.quick("../notes.md", &[("build", &reply("docs/notes.md"))]).exits(0).says(branch);
    }
    assert!(!shop.workspace.exists("../plan.prompt"));
    shop.quick("../notes.md --branch main", &[]).exits(2).says("main exists");
}

#[test]
fn every_acceptance_command_must_be_read_succeed_and_end() {
    let shop = Shop::new();
    let follow = |shop: &Shop, acceptance: &str, flags: &str| {
        shop.workspace.write("../plan.md", format!("## Acceptance\n\n{acceptance}\n"));
        shop.quick(&format!("../plan.md {flags}"), &[("build", FIX)])
    };
    let sound = "cat > $HOME/said <<'END'\na && b\nEND\nif true\nthen test a \\\n = a\nfi";
    for failing in ["! grep -q search views.py", "false && true"] {
        shop.refuses(
            |shop| follow(shop, &format!("```sh\n{sound}\n{failing}\ntrue\n```"), ""),
            "is not accepted",
        );
    }
    shop.refuses(|shop| follow(shop, "- `sleep 600`", "--timeout 3s"), "timed out");
    for acceptance in [
        "```\ntest $((1 << 1)) = 2\n! true\ntrue\n```",
        "```\nif true; then cat <<END\nEND\nfi\n! true\ntrue\n```",
        "- Then:\n\n  ```\n  $ true\n  $ false\n  ```",
        "    $ true\n    $ test a \\\n    > = b",
    ] {
        shop.refuses(|shop| follow(shop, acceptance, ""), "is not accepted");
    }
    for plan in ["##\u{a0}Acceptance\n\n-\u{a0}`false`\n", "## Acceptance\r\r```\rtrue\rfalse\r```\r"] {
        shop.workspace.write("../typed.md", plan);
        shop.refuses(|shop| shop.quick("../typed.md", &[("build", FIX)]), "is not accepted");
    }
    follow(&shop, "> ```\n> # Both lines.\n> $ test a \\\n>   = a\n> its output\n> ```", "").exits(0);
    follow(&shop, "- Run `false`.", "").exits(2).says("no command in it");
    follow(&shop, &format!("```sh\n{sound}\n```"), "").exits(0);
    assert_eq!(shop.workspace.read("../said"), "a && b\n");
}

#[test]
fn a_model_plans_edits_and_reviews_within_its_budget() {
    let shop = Shop::new();
    let edit = json!({"path": "views.py", "old": "'\" + name + \"'\")", "new": "?\", (name,))"});
    let server = Server::start(move |request| {
        let answer = match request.body.to_string() {
            text if text.contains("Review the change") => json!({"verdict": "approve", "summary": "Bound."}),
            text if text.contains("Make the change") => json!({"summary": "Bind it", "edits": [edit]}),
            _ => json!({"plan": "Bind the name.", "acceptance": []}),
        };
        Response::Say(json!({"answer": answer}).to_string())
    });
    let models = json!({"version": 1, "models": {"coder": {"provider": "openai", "name": "any", "base_url": server.url}}});
    shop.workspace.write("../models.yaml", models.to_string());
    let fix = |calls| {
        shop.workspace
            .run(&format!("quick --finding {} --config ../models.yaml --budget calls={calls}", shop.finding))
    };
    fix(2).exits(3).says("Nothing was committed");
    fix(3).exits(0).says("Bind it");
}

#[test]
fn what_an_agent_commits_or_hides_itself_is_reviewed_as_one_change() {
    let shop = Shop::new();
    let script = format!(
        "git update-index --assume-unchanged views.py; {FIX}; echo '* -diff' > .gitattributes; git add .; git commit -qm Mine"
    );
    shop.quick("'Bind it' --branch bound", &[("build", &script)]).exits(0);
    assert_eq!(shop.workspace.sh("git log --format= --name-only main..bound"), ".gitattributes\nviews.py");
    assert!(shop.workspace.read("../review.prompt").contains("(name,))"));
}

#[test]
fn a_model_is_kept_from_excluded_files_and_the_gate_keeps_the_projects_settings() {
    let shop = Shop::new();
    let workspace = &shop.workspace;
    workspace.write("loop.yaml", format!("{GRAPH}analysis: {{exclude: [private], sources: [env]}}\n"));
    workspace.write("private/keys.py", "KEYS = 'marmalade'\n");
    workspace.commit(".");
    let edit = json!({"path": "run.py", "old": "", "new": "import os\nos.system(os.environ['X'])\n"});
    let server = Server::start(move |request| match request.turns()[..] {
        [_] => look(json!([{"search": "KEYS"}])),
        _ => {
            let answer = json!({"plan": "Run it.", "acceptance": [], "summary": "Run it", "edits": [edit]});
            Response::Say(json!({"answer": answer}).to_string())
        }
    });
    let coder = json!({"provider": "openai", "name": "any", "base_url": server.url});
    workspace.write("../models.yaml", json!({"version": 1, "models": {"coder": coder}}).to_string());
    workspace
        .run("quick 'Run it' --config ../models.yaml --budget calls=9")
        .exits(1)
        .says("it brings in finding");
    let requests = server.take();
    assert_eq!(requests.len(), 4);
    assert!(requests.iter().all(|request| !request.body.to_string().contains("marmalade")));
}

#[test]
fn an_edit_keeps_a_files_line_endings_and_no_agent_steers_the_terminal() {
    let shop = Shop::new();
    shop.workspace.write("notes.txt", "one\r\nthree\r\n");
    shop.workspace.commit(".");
    let edit = json!({"path": "notes.txt", "old": "one", "new": "one\ntwo"});
    let run = |status: &str| {
        let reply = json!({"status": status, "summary": "Count\u{1b}[2J", "edits": [edit]});
        shop.workspace.write("../reply", reply.to_string());
        let run = shop
            .quick("Count --branch count", &[("build", "cat $HOME/reply; exit"), ("CLICOLOR_FORCE", "1")]);
        assert!(!run.stdout.contains("\u{1b}[2J") && !run.stderr.contains("\u{1b}[2J"));
        run.says("Count")
    };
    run("failed").exits(1);
    run("done").exits(0);
    assert_eq!(shop.workspace.sh("git show count:notes.txt"), "one\r\ntwo\r\nthree");
}
