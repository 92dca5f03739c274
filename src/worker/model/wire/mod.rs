//! The three wire formats, behind one trait. They are pure: JSON in, JSON out.
//!
//! A conversation is a list of the format's own items. A model's reasoning goes back to it as it
//! came, because providers sign reasoning and cache by prefix.

mod chat;
mod json;
mod messages;
mod responses;

use std::ops::ControlFlow;

use serde_json::Value;

use crate::format::Tokens;
use crate::worker::model::endpoint::Endpoint;
use crate::worker::profile::Profile;
use crate::worker::provider::{Api, Provider};
use json::without_unset;

pub fn of(api: Api) -> &'static dyn Wire {
    match api {
        Api::Chat => &chat::Chat,
        Api::Responses => &responses::Responses,
        Api::Messages => &messages::Messages,
    }
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

/// Whether the model gets tools or a schema for its reply. Never both: servers then refuse the request, or
/// silently drop the tools.
pub enum ReplyMode<'a> {
    Tools(Vec<Tool>),
    Schema(&'a Value),
}

impl ReplyMode<'_> {
    pub(super) fn tools(&self, spell: impl Fn(&Tool) -> Value) -> Value {
        if let Self::Tools(tools) = self { tools.iter().map(spell).collect() } else { Value::Null }
    }

    pub(super) fn schema(&self) -> Option<&Value> {
        if let Self::Schema(schema) = self { Some(schema) } else { None }
    }
}

/// All of a request but its conversation.
pub struct Setup<'a> {
    pub endpoint: &'a Endpoint,
    pub profile: &'a Profile,
    pub system: String,
    pub mode: ReplyMode<'a>,
}

impl Setup<'_> {
    /// The mark that asks Claude to cache all that comes before it; null if caching is off.
    pub(super) fn cache_mark(&self) -> Value {
        match self.profile.cache_ttl.as_deref() {
            Some("off") => Value::Null,
            ttl => without_unset(serde_json::json!({ "type": "ephemeral", "ttl": ttl })),
        }
    }

    /// The model's name in lower case, if it is one of Anthropic's.
    pub(super) fn claude_model(&self) -> Option<String> {
        self.profile.model.as_deref().map(str::to_lowercase).filter(|name| name.contains("claude"))
    }
}

/// A model's call of a tool.
pub struct Call {
    pub id: String,
    pub name: String,
    /// The arguments as the model wrote them, which may not be valid JSON.
    pub arguments: String,
}

pub struct ToolResult {
    pub call: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StopReason {
    Complete,
    /// The provider paused a long turn, and wants the conversation sent again.
    Paused,
    Truncated(String),
    Refused(String),
    /// Any other end, such as a call that the provider could not parse. Another try may do better.
    Failed(String),
}

/// The part of a streamed reply that has arrived.
#[derive(Default)]
pub struct PartialReply {
    pub tokens: Option<Tokens>,
    pub model: Option<String>,
    /// How much text it has gathered.
    pub bytes: u64,
    pub(super) parts: Vec<Value>,
    /// The size in bytes of the parts that are complete.
    pub(super) settled: u64,
    /// A reason to stop that was given, but counts only once the stream has ended in order.
    pub(super) announced: Option<StopReason>,
    pub(super) stop: Option<StopReason>,
}

impl PartialReply {
    /// Whether the provider's count covers the whole reply.
    pub fn is_counted(&self) -> bool {
        self.tokens.is_some() && self.stop.is_some()
    }
}

pub struct ModelReply {
    /// What to append to the conversation.
    pub items: Vec<Value>,
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: StopReason,
}

pub trait Wire {
    fn path(&self) -> &'static str;

    /// A user's message. `stable` is the part of it that is worth caching by itself.
    fn user(&self, _setup: &Setup<'_>, stable: &str, rest: &str) -> Value {
        serde_json::json!({ "role": "user", "content": format!("{stable}{rest}") })
    }

    fn tool_results(&self, tool_results: Vec<ToolResult>) -> Vec<Value>;

    fn request(&self, setup: &Setup<'_>, conversation: &[Value]) -> Value;

    /// Takes in one event of the stream, and breaks at the last.
    fn absorb(&self, draft: &mut PartialReply, event: Value) -> ControlFlow<()>;

    /// `None` if the stream ended before the provider said that the reply was over.
    fn finish(&self, provider: &Provider, draft: &mut PartialReply) -> Option<ModelReply>;
}
