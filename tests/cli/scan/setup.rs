//! `init`, `doctor` and `completions`.

use super::*;

#[test]
fn init_writes_a_graph_that_builds_and_never_overwrites_one() {
    let workspace = Workspace::with(&[("web/app.py", WEAK)]);
    workspace.commit(".");
    Run::from(workspace.command("init").current_dir(workspace.path("web")).output().unwrap()).exits(0);
    workspace.run("build").exits(0).says("web/app.py:5");
    assert_eq!(workspace.build("").ran(), NONE);

    workspace.write("loop.yaml", "# mine");
    workspace.run("init").exits(2).says("already exists");
    workspace.run("init --ci github").exits(0).says("Kept loop.yaml");
    workspace.run("init --ci github").exits(2).says("already exists");
    assert_eq!(workspace.read("loop.yaml"), "# mine");
}

/// Runs the scanning and trimming commands of a workflow as its service would, with `BASE` set.
fn run_job(workspace: &Workspace, script: &str, variables: &[(&str, &str)]) -> Run {
    let program = assert_cmd::cargo::cargo_bin!("ousast").display();
    workspace.sh(&format!("mkdir -p ~/.ousast/bin; ln -sf '{program}' ~/.ousast/bin/ousast"));
    let mut shell = workspace.program("bash");
    shell
        .args(["-ec", script])
        .envs(variables.iter().copied())
        .env("OUSAST_HOME", workspace.home.join(".ousast"));
    shell.output().unwrap().into()
}

fn with_old_and_new_findings(service: &str) -> (Workspace, String) {
    let workspace = Workspace::with(&[("old.py", WEAK)]);
    let base = workspace.commit(".");
    workspace.run(&format!("init --ci {service}")).exits(0);
    workspace.write("new.py", WEAK.replace("ping", "dig"));
    workspace.commit(".");
    (workspace, base)
}

#[test]
fn the_github_job_fails_on_new_findings_only_and_uploads_all() {
    let (workspace, base) = with_old_and_new_findings("github");
    let workflow: Value = serde_yaml::from_str(&workspace.read(".github/workflows/ousast.yml")).unwrap();
    assert_eq!(workflow["on"]["push"]["branches"][0], "main");
    let steps = workflow["jobs"]["scan"]["steps"].as_array().unwrap();
    let script =
        |name: &str| steps.iter().find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap();

    run_job(&workspace, script("Scan"), &[("BASE", &base)]).exits(1).says("new.py:5");
    run_job(&workspace, script("Scan"), &[("BASE", &"0".repeat(40))]).exits(0);
    assert_eq!(workspace.read_json("ousast.sarif")["runs"][0]["results"].as_array().unwrap().len(), 2);
    run_job(&workspace, script("Trim the cache"), &[]).exits(0);
}

#[test]
fn a_job_installs_from_where_the_program_came_or_else_from_its_variables() {
    let workspace = Workspace::with(&[("app.py", WEAK)]);
    let program = assert_cmd::cargo::cargo_bin!("ousast").display();
    workspace.write("../bin/cargo", "#!/bin/sh\necho \"$@\"");
    workspace.sh(&format!("chmod +x ~/bin/cargo; ln '{program}' ~/bin/ || cp '{program}' ~/bin/"));
    let install = |source: &str, variables: &[(&str, &str)]| {
        let package = format!("ousast {} ({source})", env!("CARGO_PKG_VERSION"));
        workspace.write("../.crates2.json", serde_json::json!({"installs": {package: {}}}).to_string());
        workspace.sh("rm -f .gitlab-ci.yml; ~/bin/ousast init --ci gitlab");
        let job: Value = serde_yaml::from_str(&workspace.read(".gitlab-ci.yml")).unwrap();
        let command = job["ousast"]["variables"]["INSTALL"]["value"].as_str().unwrap();
        run_job(&workspace, &format!("PATH=~/bin:$PATH; {command}"), variables)
    };
    let remote = "git+https://me:secret@example.org/ousast?tag=v1#0f3c";
    install(remote, &[]).exits(0).says("--git https://example.org/ousast --rev 0f3c --root");
    install("git+file:///src/ousast#0f3c", &[]).exits(1).says("OUSAST_GIT: set this CI variable");
    install("path+file:///src/ousast", &[("OUSAST_GIT", "URL"), ("OUSAST_REV", "v1")])
        .says("--git URL --rev v1");
}

#[test]
fn the_gitlab_job_fails_on_new_findings_only_and_leaves_a_pipeline_alone() {
    let (workspace, base) = with_old_and_new_findings("gitlab");
    let pipeline = workspace.read(".gitlab-ci.yml");
    let job: Value = serde_yaml::from_str(&pipeline).unwrap();
    let script = itertools::join(
        job["ousast"]["script"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()),
        "\n",
    );

    run_job(&workspace, &script, &[("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base)]).exits(1).says("1 new finding");
    run_job(&workspace, &script, &[("CI_COMMIT_BEFORE_SHA", &"0".repeat(40))]).exits(0);
    assert!(workspace.exists("ousast.html") && workspace.exists("ousast.sarif"));

    workspace.run("init --ci gitlab").exits(0).says(".gitlab/ousast.yml");
    assert_eq!(workspace.read(".gitlab-ci.yml"), pipeline);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Workspace::default().run(&format!("completions {shell}")).exits(0).says("fail-on");
    }
}

#[test]
fn doctor_passes_a_sound_setup_and_gives_a_remedy_for_each_fault() {
    let workspace = Workspace::with(&[("app.py", WEAK), ("file", "")]);
    workspace.run("doctor").exits(0).says("git version");
    workspace.run("doctor missing.yaml").exits(2).says("missing.yaml");

    workspace.write("loop.yaml", "version: 1\ninclude: ['builtin:loop']\ncases: [{id: lost, repo: nowhere}]");
    let mut doctor = workspace.command("doctor --cache-dir file/cache");
    let run =
        Run::from(doctor.env("PATH", "").env("OUSAST_MEMORY", "unknown://store").output().unwrap()).exits(2);
    run.says("install git").says("OUSAST_CACHE").says("case lost").says("file:///path").says("4 faults");
}
