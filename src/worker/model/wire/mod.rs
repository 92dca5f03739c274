//! The three wire formats, behind one trait. They are pure: JSON in, JSON out.
//!
//! A conversation is a list of the format's own items. What a model sent goes back to it as it
//! came, because providers sign reasoning and cache by prefix.

mod chat;
mod messages;
mod responses;

use std::ops::ControlFlow;
use std::str::FromStr;

use serde_json::{Map, Value};

use super::endpoint::Endpoint;
use crate::worker::Tokens;
use crate::worker::profile::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub(super) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::Chat => &chat::Chat,
            Self::Responses => &responses::Responses,
            Self::Messages => &messages::Messages,
        }
    }
}

impl FromStr for Api {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text.to_lowercase().as_str() {
            "chat" => Ok(Self::Chat),
            "responses" => Ok(Self::Responses),
            "messages" => Ok(Self::Messages),
            _ => anyhow::bail!("it must be chat, responses or messages"),
        }
    }
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

/// Never both: servers that get a schema beside tools refuse the request, or silently drop the tools.
pub enum Means<'a> {
    Tools(Vec<Tool>),
    Schema(&'a Value),
}

impl Means<'_> {
    fn tools(&self, spell: impl Fn(&Tool) -> Value) -> Value {
        if let Self::Tools(tools) = self { tools.iter().map(spell).collect() } else { Value::Null }
    }

    fn schema(&self) -> Option<&Value> {
        if let Self::Schema(schema) = self { Some(schema) } else { None }
    }
}

/// All of a request but its conversation.
pub struct Setup<'a> {
    pub endpoint: &'a Endpoint,
    pub profile: &'a Profile,
    pub system: String,
    pub means: Means<'a>,
}

pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON, if the model got it right.
    pub arguments: String,
}

pub struct Answer {
    pub call: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Complete,
    /// The provider paused a long turn, and wants the conversation sent again.
    Paused,
    Truncated(String),
    Refused(String),
}

/// A reply as far as it has come.
#[derive(Default)]
pub struct Draft {
    pub tokens: Option<Tokens>,
    pub model: Option<String>,
    /// How much text it has gathered.
    pub bytes: u64,
    parts: Vec<Value>,
    /// The size of the parts that are whole.
    settled: u64,
    /// A reason to stop that was given, but counts only once the stream has ended in order.
    announced: Option<String>,
    stop: Option<Stop>,
}

impl Draft {
    /// Whether the provider's count covers the whole reply.
    pub fn is_counted(&self) -> bool {
        self.tokens.is_some() && self.stop.is_some()
    }
}

pub struct Reply {
    /// What to append to the conversation.
    pub items: Vec<Value>,
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
}

pub(super) trait Wire {
    fn path(&self) -> &'static str;

    /// A user's message. `stable` is the part of it that is worth caching by itself.
    fn user(&self, _setup: &Setup<'_>, stable: &str, rest: &str) -> Value {
        serde_json::json!({ "role": "user", "content": format!("{stable}{rest}") })
    }

    fn answers(&self, answers: Vec<Answer>) -> Vec<Value>;

    fn request(&self, setup: &Setup<'_>, conversation: &[Value]) -> Value;

    /// Takes in one event of the stream, and breaks at the last.
    fn absorb(&self, draft: &mut Draft, event: Value) -> ControlFlow<()>;

    /// `None` if the stream ended before the provider said that the reply was over.
    fn finish(&self, draft: &mut Draft) -> Option<Reply>;
}

/// Drops the parameters that are not set: some models reject even a null.
fn without_unset(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A call's arguments as an object. Malformed ones are answered with an error, and go back as
/// an empty object, because servers parse the conversation and would reject it for good.
fn arguments_object(arguments: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(arguments).ok()
}

/// Merges a streamed fragment into what has come before. Returns how many bytes it adds.
fn merge(whole: &mut Value, fragment: Value) -> u64 {
    const GROWING: [&str; 10] = [
        "content",
        "refusal",
        "reasoning",
        "reasoning_content",
        "arguments",
        "text",
        "summary",
        "thinking",
        "signature",
        "partial_json",
    ];
    let mut added = 0;
    match (whole, fragment) {
        (Value::Object(whole), Value::Object(fragment)) => {
            for (key, value) in fragment {
                let grows = GROWING.contains(&key.as_str());
                match (whole.entry(key).or_insert(Value::Null), value) {
                    (Value::String(text), Value::String(more)) if grows || more.is_empty() => {
                        added += more.len() as u64;
                        text.push_str(&more);
                    }
                    (slot, value) => added += merge(slot, value),
                }
            }
        }
        (Value::Array(whole), Value::Array(fragments)) => {
            for fragment in fragments {
                // Some servers number every call 0, and only a new ID tells them apart.
                let agrees = |part: &Value, key: &str| {
                    fragment[key]
                        .as_str()
                        .is_none_or(|new| new.is_empty() || part[key].is_null() || part[key] == new)
                };
                match whole.iter_mut().rfind(|part| {
                    part["index"] == fragment["index"] && agrees(part, "id") && agrees(part, "type")
                }) {
                    Some(part) => added += merge(part, fragment),
                    None => {
                        added += fragment.to_string().len() as u64;
                        whole.push(fragment);
                    }
                }
            }
        }
        (_, Value::Null) => {}
        (slot @ Value::Null, Value::Array(fragments)) => {
            *slot = Value::Array(Vec::new());
            added = merge(slot, Value::Array(fragments));
        }
        (slot, value) => {
            added = if *slot == value { 0 } else { value.to_string().len() as u64 };
            *slot = value;
        }
    }
    added
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fragments_of_calls_are_joined_by_index_and_told_apart_by_id() {
        let mut message = json!({});
        for calls in [
            json!([{ "index": 0, "id": "a", "function": { "name": "read", "arguments": "{\"pa" } }]),
            json!([{ "index": 1, "id": "b", "function": { "name": "list", "arguments": "" } }]),
            json!([{ "index": 0, "id": "", "function": { "name": null, "arguments": "th\":1}" } }]),
            json!([{ "index": 0, "id": "c", "function": { "name": "submit", "arguments": "{}" } }]),
        ] {
            merge(&mut message, json!({ "content": null, "tool_calls": calls }));
        }
        let calls: Vec<_> =
            elements(&message["tool_calls"]).map(|call| call["function"].to_string()).collect();
        let expected = [
            r#"{"name":"read","arguments":"{\"path\":1}"}"#,
            r#"{"name":"list","arguments":""}"#,
            r#"{"name":"submit","arguments":"{}"}"#,
        ];
        assert_eq!(calls, expected);
    }
}
