//! The MCP server, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

/// The result of one request to a fresh server.
fn request(stage: &Stage, method: &str, parameters: Value) -> Value {
    let mut command = stage.command(BINARY, &["mcp"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let client = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": method, "params": parameters }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    drop(input);
    server.wait().unwrap();
    serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
}

#[test]
fn each_tool_says_that_it_destroys_nothing_and_whether_it_writes() {
    let listed = request(&Stage::new(), "tools/list", json!({}));
    let tools = listed["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 7);
    for tool in tools {
        let only_reads = ["check", "status", "show"].contains(&text(&tool["name"]));
        let hints = json!({ "readOnlyHint": only_reads, "destructiveHint": false, "openWorldHint": false });
        assert_eq!(tool["annotations"], hints);
    }
}

#[test]
fn a_call_can_name_another_worktree_but_no_other_repository() {
    let stage = Stage::new();
    stage.git(&["worktree", "add", "--detach", "../linked"]);
    stage.git(&["clone", ".", "../other"]);
    write(stage.path("linked/new.md"), "[a](none.md)\n");
    let check = |folder: &str| {
        let arguments = json!({ "paths": ["new.md"], "worktree": stage.path(folder) });
        request(&stage, "tools/call", json!({ "name": "check", "arguments": arguments }))["structuredContent"]
            .take()
    };
    assert_eq!(check("linked")["findings"][0]["code"], "broken-link");
    for folder in ["other", "missing"] {
        contains(text(&check(folder)["error"]["message"]), "is no worktree of the server's repository");
    }
}
