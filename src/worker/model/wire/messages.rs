//! Anthropic Messages.
//!
//! A request has three of the four cache marks that are allowed, all with one lifetime: after
//! the system prompt, after the stable part of the job's prompt, and the top-level one, which
//! follows the end of the conversation without changing any message in it. A request to repair a
//! transcript's proposal puts the fourth after its instruction.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::json::{arguments_object, merge, number, text, without_unset};
use super::{Call, ModelReply, PartialReply, Setup, StopReason, Tool, ToolResult, Wire};
use crate::worker::provider::Provider;

pub struct Messages;

/// The API requires a limit, and refuses one above the model's own. Thinking counts against it, so the models
/// that allow more than 32,000 tokens get more.
fn usual_limit(claude_model: Option<&str>) -> u32 {
    let is_older = |name: &str| regex::regex!(r"claude-3|-4(?:[-.][01]\b|-20|@|$)").is_match(name);
    if claude_model.is_none_or(is_older) { 32_000 } else { 64_000 }
}

/// Claude 4.6 to 4.8 think only when asked, whatever the effort. Later models need no asking, and earlier ones
/// refuse this form. The API takes no temperature together with thinking.
fn thinking(setup: &Setup<'_>) -> Option<Value> {
    let must_be_asked = regex::regex!(r"-4[-.][6-9]\b").is_match(&setup.claude_model()?);
    (must_be_asked && setup.profile.temperature.is_none()).then(|| json!({ "type": "adaptive" }))
}

fn stop_reason(delta: &Value) -> Option<StopReason> {
    let reason = delta["stop_reason"].as_str()?;
    let details = &delta["stop_details"];
    let words = [Some(reason), details["category"].as_str(), details["explanation"].as_str()];
    let explained = words.into_iter().flatten().collect::<Vec<_>>().join(": ");
    Some(match reason {
        "end_turn" | "tool_use" | "stop_sequence" => StopReason::Complete,
        "pause_turn" => StopReason::Paused,
        "max_tokens" | "model_context_window_exceeded" => StopReason::Truncated(explained),
        "refusal" => StopReason::Refused(explained),
        _ => StopReason::Failed(explained),
    })
}

fn text_block(text: &str, mark: Value) -> Value {
    without_unset(json!({ "type": "text", "text": text, "cache_control": mark }))
}

impl Wire for Messages {
    fn path(&self) -> &'static str {
        "messages"
    }

    fn user(&self, setup: &Setup<'_>, stable: &str, rest: &str) -> Value {
        let rest = text_block(rest, Value::Null);
        let blocks =
            if stable.is_empty() { vec![rest] } else { vec![text_block(stable, setup.cache_mark()), rest] };
        json!({ "role": "user", "content": blocks })
    }

    fn tool_results(&self, tool_results: Vec<ToolResult>) -> Vec<Value> {
        let block = |result: ToolResult| json!({ "type": "tool_result", "tool_use_id": result.call, "content": result.text, "is_error": result.is_error });
        vec![json!({ "role": "user", "content": tool_results.into_iter().map(block).collect::<Vec<_>>() })]
    }

    fn request(&self, setup: &Setup<'_>, conversation: &[Value]) -> Value {
        let tool = |Tool { name, description, parameters }: &Tool| {
            without_unset(json!({
                "name": name,
                "description": description,
                "input_schema": parameters,
                // Otherwise a long argument is held back until it is whole, which can outlast the idle timeout.
                "eager_input_streaming": setup.endpoint.is_native.then_some(true),
            }))
        };
        let format = setup.mode.schema().map(|schema| json!({ "type": "json_schema", "schema": schema }));
        let output = without_unset(json!({ "effort": setup.profile.effort, "format": format }));
        without_unset(json!({
            "model": setup.profile.model,
            "max_tokens": setup.profile.max_output_tokens.unwrap_or_else(|| usual_limit(setup.claude_model().as_deref())),
            "system": [text_block(&setup.system, setup.cache_mark())],
            "messages": conversation,
            "tools": setup.mode.tools(tool),
            "stream": true,
            "cache_control": setup.cache_mark(),
            "output_config": Some(output).filter(|output| *output != json!({})),
            "thinking": thinking(setup),
            "temperature": setup.profile.temperature,
        }))
    }

    fn absorb(&self, draft: &mut PartialReply, mut event: Value) -> ControlFlow<()> {
        let index = number(&event["index"]);
        match text(&event["type"]).as_str() {
            "message_start" => {
                draft.model = event["message"]["model"].as_str().map(str::to_owned);
                count(draft, &event["message"]["usage"]);
            }
            "content_block_start" if event["content_block"].is_object() => {
                draft.bytes += event["content_block"].to_string().len() as u64;
                draft.parts.push(json!({ "index": index, "block": event["content_block"].take() }));
            }
            "content_block_delta" => {
                let part = draft.parts.iter_mut().rfind(|part| part["index"] == index);
                if let Some((part, delta)) = part.zip(event["delta"].as_object_mut()) {
                    delta.remove("type");
                    draft.bytes += merge(&mut part["block"], std::mem::take(delta).into());
                }
            }
            "message_delta" => {
                count(draft, &event["usage"]);
                draft.announced = stop_reason(&event["delta"]).or(draft.announced.take());
            }
            "message_stop" => {
                draft.stop = draft.announced.take();
                return ControlFlow::Break(());
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn finish(&self, _: &Provider, draft: &mut PartialReply) -> Option<ModelReply> {
        let parts = std::mem::take(&mut draft.parts);
        let mut blocks = Vec::new();
        let mut calls = Vec::new();
        let mut said = String::new();
        for mut block in parts.into_iter().map(|mut part| part["block"].take()) {
            let streamed = block.as_object_mut()?.remove("partial_json");
            let streamed = streamed.map(|json| text(&json)).filter(|json| !json.is_empty());
            if block["type"] == "tool_use" {
                let arguments =
                    streamed.unwrap_or_else(|| block.get("input").map_or(String::new(), Value::to_string));
                block["input"] = arguments_object(&arguments).unwrap_or_default().into();
                calls.push(Call { id: text(&block["id"]), name: text(&block["name"]), arguments });
            }
            said += block["text"].as_str().unwrap_or_default();
            // The API sends empty text blocks, and refuses to take them back.
            if block["type"] != "text" || !text(&block["text"]).trim().is_empty() {
                blocks.push(block);
            }
        }
        let items = if blocks.is_empty() {
            Vec::new()
        } else {
            vec![json!({ "role": "assistant", "content": blocks })]
        };
        Some(ModelReply { items, text: said, calls, stop: draft.stop.clone()? })
    }
}

/// Counts are cumulative, and a later event may leave some out.
fn count(draft: &mut PartialReply, usage: &Value) {
    if !usage.is_object() {
        return;
    }
    let tokens = draft.tokens.get_or_insert_default();
    let cached = number(&usage["cache_read_input_tokens"]);
    let written = number(&usage["cache_creation_input_tokens"]);
    let input = number(&usage["input_tokens"]).saturating_add(written).saturating_add(cached);
    draft.cache_writes = draft.cache_writes.max(written);
    tokens.input = tokens.input.max(input);
    tokens.cached = tokens.cached.max(cached);
    tokens.output = tokens.output.max(number(&usage["output_tokens"]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_model_is_asked_for_more_output_than_it_allows() {
        for older in ["claude-opus-4-1", "claude-opus-4-20250514", "claude-opus-4-0", "claude-opus-4.1"] {
            assert_eq!(usual_limit(Some(older)), 32_000, "{older}");
        }
        assert_eq!(usual_limit(None), 32_000);
        assert_eq!(usual_limit(Some("claude-sonnet-4-5-20250929")), 64_000);
    }
}
