//! Claude Code in print mode.

use std::path::Path;

use serde_json::Value;

use super::AgentSummary;
use crate::format::Tokens;
use crate::util::text::{commas, shorten};
use crate::worker::launch::{Failure, FailureKind, QUOTED_CHARS};
use crate::worker::profile::Profile;

pub fn arguments(profile: &Profile, checkout: Option<&Path>, editable: Option<&Path>) -> Vec<String> {
    let fixed = [
        "-p",
        "--output-format=json",
        // Whatever is not allowed below is denied. A rule for Edit covers Write too.
        "--permission-mode=dontAsk",
        "--tools=Read,Grep,Glob,Edit,Write",
        "--allowedTools=Edit(./out/**)",
        "--strict-mcp-config",
        "--no-session-persistence",
    ];
    let settings: &[_] = match profile.user_settings {
        Some(true) => &["--setting-sources=user", r#"--settings={"disableAllHooks":true}"#],
        // No settings file is loaded, and so no hook, wider permission or CLAUDE.md.
        Some(false) | None => &["--setting-sources="],
    };
    let chosen = [
        // `--add-dir` would also load that folder's skills. In a rule, `//` starts an absolute path.
        checkout.map(|checkout| format!("--allowedTools=Read(/{}/**)", checkout.display())),
        editable.map(|checkout| format!("--allowedTools=Edit(/{}/**)", checkout.display())),
        Some(format!("--max-turns={}", profile.max_turns)),
        profile.model.as_ref().map(|model| format!("--model={model}")),
        profile.effort.as_ref().map(|effort| format!("--effort={effort}")),
    ];
    fixed.iter().chain(settings).map(|flag| (*flag).to_owned()).chain(chosen.into_iter().flatten()).collect()
}

pub fn read(stdout: &str) -> AgentSummary {
    let texts = [stdout].into_iter().chain(stdout.lines().rev());
    let documents = texts.filter_map(|text| serde_json::from_str::<Value>(text).ok());
    // In verbose mode it prints a list of all its messages.
    let mut documents =
        documents.flat_map(|json| if let Value::Array(all) = json { all } else { vec![json] });
    let Some(result) = documents.find(|document| document["type"] == "result") else {
        return AgentSummary::default();
    };
    // `usage` leaves out the models that the main one called on; `modelUsage` has them all.
    let by_model = result["modelUsage"].as_object().into_iter().flatten().map(|(model, usage)| {
        let count = |key: &str| usage[key].as_u64().unwrap_or(0);
        let cached = count("cacheReadInputTokens");
        let input =
            count("inputTokens").saturating_add(count("cacheCreationInputTokens")).saturating_add(cached);
        (model, Tokens::new(input, cached, count("outputTokens")))
    });
    let total = by_model.clone().fold(Tokens::default(), |sum, (_, tokens)| sum + tokens);
    AgentSummary {
        tokens: total.costing(result["total_cost_usd"].as_f64()),
        model: by_model.max_by_key(|(_, tokens)| tokens.output).map(|(model, _)| model.clone()),
        denials: result["permission_denials"].as_array().into_iter().flatten().map(denial).collect(),
        outcome: Some(outcome(&result)),
    }
}

fn denial(call: &Value) -> String {
    let path = ["file_path", "path"].iter().find_map(|key| call["tool_input"][key].as_str());
    let tool = call["tool_name"].as_str().unwrap_or("a tool");
    format!("{tool} {}", path.unwrap_or_default()).trim_end().to_owned()
}

fn outcome(result: &Value) -> Result<(), Failure> {
    if result["subtype"] == "success" && result["is_error"] != true {
        return Ok(());
    }
    let errors = commas(result["errors"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let words = [result["result"].as_str(), Some(&errors), result["subtype"].as_str()];
    let said = words.into_iter().flatten().find(|words| !words.is_empty()).unwrap_or("an error");
    let kind = match result["api_error_status"].as_u64() {
        _ if said.to_lowercase().contains("credit balance is too low") => FailureKind::OutOfCredit,
        Some(429 | 529) => FailureKind::RateLimited { resets: None },
        Some(402) => FailureKind::OutOfCredit,
        Some(408 | 409 | 500..) => FailureKind::Transient,
        None if result["subtype"] == "error_during_execution" => FailureKind::Transient,
        // A request that failed without a status got no answer, as when the connection is lost.
        None if result["terminal_reason"] == "api_error" => FailureKind::Transient,
        _ => FailureKind::Permanent,
    };
    Err(Failure::new(kind, format!("claude says: {}", shorten(said, QUOTED_CHARS))))
}
