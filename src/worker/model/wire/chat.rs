//! OpenAI chat completions, as most other providers and servers also speak it.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::json::{arguments_object, elements, merge, number, text, without_unset};
use super::{Call, ModelReply, PartialReply, Setup, StopReason, Tool, ToolResult, Wire};
use crate::format::Tokens;
use crate::worker::provider::{Difference, Provider};

pub struct Chat;

impl Wire for Chat {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    fn tool_results(&self, tool_results: Vec<ToolResult>) -> Vec<Value> {
        let item =
            |ToolResult { call, text, .. }| json!({ "role": "tool", "tool_call_id": call, "content": text });
        tool_results.into_iter().map(item).collect()
    }

    fn request(&self, setup: &Setup<'_>, conversation: &[Value]) -> Value {
        let Setup { endpoint, profile, system, mode } = setup;
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } });
        let schema = mode.schema();
        let (system, format) = match schema {
            Some(schema) if endpoint.has(Difference::NoSchemas) => (
                format!("{system}\nIt must fit this JSON schema: {schema}"),
                json!({ "type": "json_object" }),
            ),
            Some(schema) => {
                let strict = json!({ "name": "reply", "strict": true, "schema": schema });
                (system.clone(), json!({ "type": "json_schema", "json_schema": strict }))
            }
            None => (system.clone(), Value::Null),
        };
        let system = json!({ "role": "system", "content": system });
        let messages: Vec<_> = std::iter::once(&system).chain(conversation).collect();
        let limit =
            if endpoint.has(Difference::CompletionLimit) { "max_completion_tokens" } else { "max_tokens" };
        // Claude caches only when it is asked to, and gateways pass this mark on to it.
        let marks_cache = profile.cache_ttl.is_some() || setup.claude_model().is_some();
        let mut body = json!({
            "model": profile.model,
            "messages": messages,
            "tools": mode.tools(tool),
            "response_format": format,
            "stream": true,
            "stream_options": (!endpoint.has(Difference::UnaskedUsage)).then(|| json!({ "include_usage": true })),
            "cache_control": marks_cache.then(|| setup.cache_mark()),
            "temperature": profile.temperature,
            limit: profile.max_output_tokens,
        });
        if endpoint.has(Difference::Routes) {
            // Otherwise it may pick a provider that ignores the schema.
            body["provider"] = json!(schema.map(|_| json!({ "require_parameters": true })));
            body["reasoning"] = json!(profile.effort.as_ref().map(|effort| json!({ "effort": effort })));
        } else {
            body["reasoning_effort"] = json!(profile.effort);
        }
        without_unset(body)
    }

    fn absorb(&self, draft: &mut PartialReply, event: Value) -> ControlFlow<()> {
        let choice = &event["choices"][0];
        let usage = [&event["usage"], &event["x_groq"]["usage"]].into_iter().find(|usage| usage.is_object());
        draft.model = event["model"].as_str().map(str::to_owned).or(draft.model.take());
        if let Some(usage) = usage {
            draft.tokens = Some(tokens(usage));
            draft.cache_writes = number(&usage["prompt_tokens_details"]["cache_write_tokens"]);
        }
        draft.parts.resize(1, json!({ "role": "assistant", "content": "" }));
        if choice["delta"].is_object() {
            let mut delta = choice["delta"].clone();
            // Content may come as a list of parts, of which only the text is the reply.
            if delta["content"].is_array() {
                delta["content"] =
                    elements(&delta["content"]).map(|part| text(&part["text"])).collect::<String>().into();
            }
            draft.bytes += merge(&mut draft.parts[0], delta);
        }
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            draft.stop = Some(stop_reason(reason));
        }
        // The usage comes with the finish reason, or after it.
        if draft.stop.is_some() && usage.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn finish(&self, provider: &Provider, draft: &mut PartialReply) -> Option<ModelReply> {
        let message = draft.parts.pop()?;
        let stop = draft.stop.clone()?;
        let parts = elements(&message["tool_calls"]).filter(|part| part["function"].is_object());
        let (calls, echoes): (Vec<_>, Vec<_>) =
            parts.enumerate().map(|(position, part)| call(position, part)).unzip();
        let mut echo = json!({
            "role": "assistant",
            "content": text(&message["content"]),
            "tool_calls": Some(echoes).filter(|echoes| !echoes.is_empty()),
        });
        for field in provider.reasoning {
            echo[field] = message[field].clone();
        }
        let refusal = text(&message["refusal"]);
        let stop = if refusal.is_empty() { stop } else { StopReason::Refused(refusal) };
        Some(ModelReply { text: text(&message["content"]), items: vec![without_unset(echo)], calls, stop })
    }
}

fn tokens(usage: &Value) -> Tokens {
    let input = number(&usage["prompt_tokens"]);
    let cached = number(&usage["prompt_tokens_details"]["cached_tokens"]);
    // Some providers count reasoning only in the total.
    let output =
        number(&usage["completion_tokens"]).max(number(&usage["total_tokens"]).saturating_sub(input));
    Tokens::new(input, cached, output).costing(cost(usage))
}

/// With the user's own key, OpenRouter's `cost` is only its fee, and the provider behind it bills the rest.
fn cost(usage: &Value) -> Option<f64> {
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    Some(usage["cost"].as_f64()? + upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0))
}

fn stop_reason(reason: &str) -> StopReason {
    match reason.to_lowercase().as_str() {
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" => StopReason::Complete,
        "length" | "model_length" | "max_tokens" => StopReason::Truncated(reason.to_owned()),
        other if other.starts_with("content_filter") => StopReason::Refused(reason.to_owned()),
        _ => StopReason::Failed(reason.to_owned()),
    }
}

/// A call, and the form in which it goes back to the provider.
fn call(position: usize, part: &Value) -> (Call, Value) {
    let name = text(&part["function"]["name"]);
    let given = &part["function"]["arguments"];
    let arguments = if given.is_object() { given.to_string() } else { text(given) };
    let id =
        part["id"].as_str().filter(|id| !id.is_empty()).map_or(format!("call_{position}"), str::to_owned);
    let echo = json!({
        "id": id,
        "type": "function",
        "function": { "name": name, "arguments": if arguments_object(&arguments).is_some() { &arguments } else { "{}" } },
        // Gemini signs its calls, directly or through LiteLLM, and refuses a conversation without the signature.
        "extra_content": part["extra_content"],
        "provider_specific_fields": part["provider_specific_fields"],
    });
    (Call { id, name, arguments }, without_unset(echo))
}
