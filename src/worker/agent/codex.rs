//! Codex, through `codex exec`.

use std::path::Path;

use serde_json::Value;

use super::AgentSummary;
use crate::format::Tokens;
use crate::util::text::shorten;
use crate::worker::launch::{Failure, FailureKind, QUOTED_CHARS};
use crate::worker::profile::Profile;

pub fn arguments(profile: &Profile, editable: Option<&Path>) -> Vec<String> {
    let fixed = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "workspace-write"];
    // The workspace is the job's folder. Beside it, only an implementer's checkout is writable.
    let roots = Value::from(editable.map(Path::to_string_lossy).as_slice());
    let writable = format!("sandbox_workspace_write.writable_roots={roots}");
    let settings = [
        r#"approval_policy="never""#,
        &writable,
        "sandbox_workspace_write.exclude_slash_tmp=true",
        "sandbox_workspace_write.exclude_tmpdir_env_var=true",
        "sandbox_workspace_write.network_access=false",
        r#"web_search="disabled""#,
        // No AGENTS.md of a project is read. The user's own has no such switch.
        "project_doc_max_bytes=0",
    ];
    let mut arguments = fixed.map(str::to_owned).to_vec();
    // A command that one of the user's rules allows would run outside the sandbox.
    arguments.push("--ignore-rules".to_owned());
    // By default the user's settings count: they may name the only provider that the code may be sent to.
    if profile.user_settings == Some(false) {
        arguments.push("--ignore-user-config".to_owned());
    }
    let effort = profile.effort.as_deref().map(Value::from);
    let effort = effort.map(|effort| format!("model_reasoning_effort={effort}"));
    for setting in settings.into_iter().chain(effort.as_deref()) {
        arguments.extend(["--config", setting].map(str::to_owned));
    }
    arguments.extend(profile.model.as_ref().map(|model| format!("--model={model}")));
    arguments.push("-".to_owned());
    arguments
}

pub fn read(stdout: &str) -> AgentSummary {
    let mut summary = AgentSummary::default();
    for event in stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let count = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
        match event["type"].as_str() {
            // Codex also reports errors that it recovers from, so the last of these events decides.
            Some("turn.completed") => {
                let tokens =
                    Tokens::new(count("input_tokens"), count("cached_input_tokens"), count("output_tokens"));
                summary.tokens = summary.tokens + tokens;
                summary.outcome = Some(Ok(()));
            }
            Some("turn.failed") => summary.outcome = Some(Err(failure(&event["error"]))),
            Some("error") => summary.outcome = Some(Err(failure(&event))),
            _ => {}
        }
    }
    summary
}

/// Codex gives no code for an error, only its words.
fn failure(error: &Value) -> Failure {
    let message = error["message"].as_str().unwrap_or("the turn failed");
    let says = |words: &[&str]| words.iter().any(|words| message.to_lowercase().contains(words));
    let refusals = [
        "400 bad request",
        "401 unauthorized",
        "403 forbidden",
        "404 not found",
        "context window",
        "with your chatgpt plan",
    ];
    let overloads = ["is at capacity", "capacity is unavailable", "capacity unavailable"];
    let kind = if says(&["usage limit", "rate limit", "429 too many"]) || says(&overloads) {
        FailureKind::RateLimited { resets: None }
    } else if says(&["quota exceeded", "out of credits", "spend limit", "spend cap"]) {
        FailureKind::OutOfCredit
    } else if says(&refusals) {
        FailureKind::Permanent
    } else {
        FailureKind::Transient
    };
    Failure::new(kind, format!("codex says: {}", shorten(message, QUOTED_CHARS)))
}
