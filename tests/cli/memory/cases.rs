//! Tiny labelled applications, for tests that run the whole loop.

use crate::workspace::Workspace;

pub const OUT: &str = ".ousast/out/loop";

/// Matched by a rule that ships as shadow.
pub const MARSHAL: &str = "marshal.loads(request.data)";
pub const PICKLE: &str = "pickle.loads(request.data)";
pub const JSON: &str = "json.loads(request.data)";
pub const SYSTEM: &str = "os.system('ls ' + request.args['name'])";
pub const QUOTED: &str = "os.system('ls ' + shlex.quote(request.args['name']))";

/// A Flask module with a view for each statement, far apart. The first is `view0`.
pub fn application(statements: &[&str]) -> String {
    let view = |(number, statement)| format!("\n\ndef view{number}():\n    {statement}\n{}", "\n".repeat(12));
    let views: String = statements.iter().enumerate().map(view).collect();
    format!("import json, marshal, os, pickle, shlex\nfrom flask import request\n\n\n{views}")
}

/// Adds a case to `cases.yaml`, with a site of the CWE in `view0`, and a fixed twin if one is given.
pub fn add_case(
    workspace: &Workspace,
    id: &str,
    split: &str,
    cwe: Option<u32>,
    code: &[&str],
    fixed: &[&str],
) {
    workspace.write(&format!("{id}/app.py"), application(code));
    let mut fields = format!("id: {id}, repo: {id}, split: {split}, language: python");
    if !fixed.is_empty() {
        workspace.write(&format!("{id}-fixed/app.py"), application(fixed));
        fields += &format!(", fixed: {id}-fixed");
    }
    if let Some(cwe) = cwe {
        fields += &format!(", sites: [{{path: app.py, line: 8, function: view0, cwe: {cwe}}}]");
    }
    let listed =
        if workspace.exists("cases.yaml") { workspace.read("cases.yaml") } else { "cases:\n".into() };
    workspace.write("cases.yaml", format!("{listed}  - {{{fields}}}\n"));
}

pub fn looping() -> Workspace {
    Workspace::with(&[("loop.yaml", "version: 1\ninclude: [builtin:loop]\ncases: cases.yaml\n")])
}

/// Two training cases that speak for enabling the shadow rule.
pub fn promising() -> Workspace {
    let workspace = looping();
    add_case(&workspace, "shop", "train", Some(502), &[MARSHAL], &[JSON]);
    add_case(&workspace, "blog", "train", Some(502), &[MARSHAL, JSON], &[JSON]);
    workspace
}
