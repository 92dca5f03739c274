//! OpenAI Responses, used without storage on the server.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::json::{elements, number, text, without_unset};
use super::{Call, ModelReply, PartialReply, Setup, StopReason, Tool, ToolResult, Wire};
use crate::format::Tokens;
use crate::util::home::sha256;
use crate::worker::provider::{Difference, Provider};

pub struct Responses;

/// The first version of GPT that takes a cache breakpoint. Earlier ones refuse it.
const FIRST_WITH_BREAKPOINTS: (u32, u32) = (5, 6);

fn steers_cache(setup: &Setup<'_>) -> bool {
    setup.endpoint.is_native && setup.profile.cache_ttl.as_deref() != Some("off")
}

fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let found = regex::regex!(r"^gpt-(\d+)(?:\.(\d+))?").captures(model)?;
    Some((found[1].parse().ok()?, found.get(2).map_or("0", |minor| minor.as_str()).parse().ok()?))
}

/// Requests with the same key are routed to the same cache, so it stands for the stable part of the first
/// message, or for all of that message if it has no such part.
fn cache_key(conversation: &[Value]) -> Option<String> {
    let content = &conversation.first()?["content"];
    Some(sha256(content.get(0).unwrap_or(content).to_string().as_bytes()))
}

impl Wire for Responses {
    fn path(&self) -> &'static str {
        "responses"
    }

    fn user(&self, setup: &Setup<'_>, stable: &str, rest: &str) -> Value {
        if stable.is_empty() || !steers_cache(setup) {
            return json!({ "role": "user", "content": format!("{stable}{rest}") });
        }
        let mut blocks = [stable, rest].map(|text| json!({ "type": "input_text", "text": text }));
        let version = setup.profile.model.as_deref().and_then(gpt_version);
        if setup.endpoint.has(Difference::CacheBreakpoints) && version >= Some(FIRST_WITH_BREAKPOINTS) {
            blocks[0]["prompt_cache_breakpoint"] = json!({ "mode": "explicit" });
        }
        json!({ "role": "user", "content": blocks })
    }

    fn tool_results(&self, tool_results: Vec<ToolResult>) -> Vec<Value> {
        let item = |ToolResult { call, text, .. }| json!({ "type": "function_call_output", "call_id": call, "output": text });
        tool_results.into_iter().map(item).collect()
    }

    fn request(&self, setup: &Setup<'_>, conversation: &[Value]) -> Value {
        let Setup { profile, system, mode, .. } = setup;
        // Strict mode would make every optional argument required.
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false });
        without_unset(json!({
            "model": profile.model,
            "instructions": system,
            "input": conversation,
            "tools": mode.tools(tool),
            "text": mode.schema().map(|schema| json!({ "format": { "type": "json_schema", "name": "reply", "strict": true, "schema": schema } })),
            "stream": true,
            "prompt_cache_key": cache_key(conversation).filter(|_| steers_cache(setup)),
            // With nothing stored, reasoning survives a turn only if we carry it.
            "store": false,
            "include": ["reasoning.encrypted_content"],
            "reasoning": profile.effort.as_ref().map(|effort| json!({ "effort": effort })),
            "temperature": profile.temperature,
            "max_output_tokens": profile.max_output_tokens,
        }))
    }

    fn absorb(&self, draft: &mut PartialReply, event: Value) -> ControlFlow<()> {
        let response = &event["response"];
        let usage = &response["usage"];
        let reason = text(&response["incomplete_details"]["reason"]);
        draft.bytes += event["delta"].as_str().map_or(0, str::len) as u64;
        draft.stop = match event["type"].as_str() {
            Some("response.completed") => Some(StopReason::Complete),
            Some("response.incomplete") if reason == "content_filter" => Some(StopReason::Refused(reason)),
            Some("response.incomplete") if reason.starts_with("max_") => Some(StopReason::Truncated(reason)),
            Some("response.incomplete") => Some(StopReason::Failed(reason)),
            Some("response.output_item.done") => {
                // Its deltas were counted, unless the server sends none.
                draft.settled += event["item"].to_string().len() as u64;
                draft.bytes = draft.bytes.max(draft.settled);
                draft.parts.push(event["item"].clone());
                return ControlFlow::Continue(());
            }
            _ => return ControlFlow::Continue(()),
        };
        if draft.parts.is_empty() {
            draft.parts.extend(elements(&response["output"]).cloned());
        }
        let cached = number(&usage["input_tokens_details"]["cached_tokens"]);
        let tokens = Tokens::new(number(&usage["input_tokens"]), cached, number(&usage["output_tokens"]));
        draft.tokens = usage.is_object().then_some(tokens);
        draft.cache_writes = number(&usage["input_tokens_details"]["cache_write_tokens"]);
        draft.model = response["model"].as_str().map(str::to_owned);
        ControlFlow::Break(())
    }

    fn finish(&self, _: &Provider, draft: &mut PartialReply) -> Option<ModelReply> {
        let parts = std::mem::take(&mut draft.parts);
        let call = |item: &Value| Call {
            id: text(&item["call_id"]),
            name: text(&item["name"]),
            arguments: text(&item["arguments"]),
        };
        let calls = parts.iter().filter(|item| item["type"] == "function_call").map(call).collect();
        let said = |key: &str| -> String {
            let messages = parts.iter().filter(|item| item["type"] == "message");
            messages.flat_map(|item| elements(&item["content"])).map(|part| text(&part[key])).collect()
        };
        let text = said("text");
        let refusal = said("refusal");
        let stop = draft.stop.clone()?;
        let stop = if refusal.is_empty() { stop } else { StopReason::Refused(refusal) };
        Some(ModelReply { items: parts, text, calls, stop })
    }
}
