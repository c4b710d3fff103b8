//! The server, spoken to line by line. `tests/outside` has the official client call every tool.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::*;

struct Client(Child);

impl Client {
    fn start(w: &Workspace, folder: &str) -> Self {
        let mut command = w.command("mcp");
        let mut client = Self(
            command.current_dir(w.path(folder)).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
        );
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "ousast");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(
            &BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(),
        )
        .unwrap()
    }

    /// The tool's text, as an `Err` if it reports an error.
    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result =
            self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

#[test]
fn each_call_sees_the_files_as_they_are_and_is_recorded() {
    let w = Workspace::with(&SHOP);
    w.commit(".");
    let mut client = Client::start(&w, ".");
    let scan: Value = client.call("scan", json!({})).unwrap().parse().unwrap();
    assert_eq!(scan["findings"][0]["id"], w.run("scan --format json").json()["findings"][0]["id"]);
    assert!(
        client.call("finding", json!({"id": scan["findings"][0]["id"]})).unwrap().contains("request.args")
    );
    assert!(client.call("scan", json!({"since": "HEAD"})).unwrap().contains(r#""total":0"#));
    w.remove("shop/views.py");
    assert!(
        client.call("finding", json!({"id": scan["findings"][0]["id"]})).unwrap_err().contains("no finding")
    );
    w.run("status").says("mcp run");

    assert!(client.call("callers", json!({})).unwrap_err().contains("`name`"));
    assert!(client.call("harness_status", json!({})).unwrap_err().contains("no harness"));
    assert_eq!(client.request("tools/call", json!({"name": "shell"}))["error"]["code"], -32602);
    assert!(client.0.wait().unwrap().success(), "it ends when its input does");
}

#[test]
fn nothing_outside_the_folder_is_read_or_written() {
    let w = Workspace::with(&SHOP);
    w.commit(".");
    w.sh("ln -s ../shop polls/link");
    let mut client = Client::start(&w, "polls");
    for path in ["..", "../shop", "link", w.path("shop").as_str()] {
        assert!(client.call("scan", json!({"path": path})).unwrap_err().contains("outside"), "{path}");
    }
    assert!(client.call("scan", json!({})).unwrap().contains(r#""total":0"#));
    assert!(
        !client.call("scout", json!({"prompt": "where is run_query defined"})).unwrap().contains("db.py")
    );
    for folder in ["../notes", "link/notes"] {
        let mission = format!("Audit fallback_directory={folder}");
        assert!(client.call("harness_init", json!({"mission": mission})).unwrap_err().contains("outside"));
    }
    client.call("harness_init", json!({"mission": "Audit"})).unwrap();
    assert_eq!(w.sh("git status --porcelain"), "?? polls/.specify/\n?? polls/link");
    assert!(client.0.wait().unwrap().success());
}
