//! Tries a worker on the smallest jobs there are.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{Activity, Exchange, Launch, Message, Meter, REPLY, Worker, parse_reply};
use crate::page::finding::Finding;
use crate::util::{files, interrupt};

const PROMPT: &str =
    "This is a test of the connection. Write the word ready into out/report.md, and hand it in.\n";
const NO_SCHEMA: &str = "it used tools, but failed to reply to a schema, which transcripts need";

/// Has the worker write one word, to show that it is set up correctly. A model must take two turns with tools for
/// that, and then reply to a schema. `None` after Ctrl-C.
pub fn probe(
    worker: &dyn Worker,
    timeout: Duration,
    meter: &Meter,
    tell: &dyn Fn(Activity),
) -> Result<Option<()>> {
    let folder = tempfile::TempDir::with_prefix("correx-probe-")?;
    let folder = folder.path();
    files::write(&folder.join("prompt.md"), PROMPT)?;
    let ticket = json!({
        "run": "doctor", "job": "probe-0", "role": "probe", "kind": "report", "round": 0, "attempt": 1,
        "request": null, "source": folder.join("in").to_string_lossy(), "blockers": [], "refusals": [],
    });
    files::write(&folder.join("job.json"), format!("{ticket:#}\n"))?;
    std::fs::create_dir(folder.join("in"))?;
    std::fs::create_dir(folder.join("out"))?;
    let check = || {
        let finding = if !folder.join("out/report.md").is_file() {
            Finding::new("no-report", "out/report.md was not written")
        } else if worker.converses() && meter.replies() < 2 {
            // Many faults show only when a reply is sent back.
            Finding::new("one-turn", "this test needs a second turn: call `submit` again")
        } else {
            return Vec::new();
        };
        vec![finding.in_file("report.md")]
    };
    let outputs = Default::default();
    let launch = |exchange| Launch {
        job: "probe",
        attempt: 1,
        folder,
        stable_bytes: 0,
        source: None,
        changes_source: false,
        shell: None,
        timeout,
        waits_for_limits: false,
        check: &check,
        exchange,
        outputs: &outputs,
        meter,
        tell,
        debug: None,
    };
    let work = |exchange| -> Result<Option<()>> {
        let result = interrupt::block_on(interrupt::unless_interrupted(worker.work(launch(exchange))))?;
        result.transpose().map_err(|failure| anyhow::anyhow!(failure.cause))
    };
    let Some(()) = work(None)? else { return Ok(None) };
    if let Some(finding) = check().pop() {
        bail!("it ended well, but {}", finding.message);
    }
    if worker.converses() {
        let Some(()) = work(Some(question())).context(NO_SCHEMA)? else { return Ok(None) };
        let reply = parse_reply(&std::fs::read_to_string(folder.join("out").join(REPLY))?);
        ensure!(reply.is_ok_and(|json| json["ready"].is_boolean()), "{NO_SCHEMA}: its reply does not fit");
    }
    Ok(Some(()))
}

fn question() -> Exchange {
    let schema = json!({
        "type": "object", "properties": { "ready": { "type": "boolean" } },
        "required": ["ready"], "additionalProperties": false,
    });
    let text = "This is a test of the connection. Say that you are ready.".to_owned();
    Exchange { schema, messages: vec![Message::User { stable: String::new(), text }] }
}
