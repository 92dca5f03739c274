//! JSON helpers that the formats share.

use serde_json::{Map, Value};

/// Drops the parameters that are not set: some models reject even a null.
pub fn without_unset(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A call's arguments as an object. Malformed ones are answered with an error, and go back as
/// an empty object, because servers parse the conversation and would reject it for good.
pub fn arguments_object(arguments: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(arguments).ok()
}

/// Merges a streamed fragment into what has come before. Returns how many bytes it adds.
pub fn merge(whole: &mut Value, fragment: Value) -> u64 {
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
                    let new = fragment[key].as_str().unwrap_or_default();
                    new.is_empty() || part[key].is_null() || part[key] == new
                };
                let begun = whole.iter_mut().rfind(|part| {
                    part["index"] == fragment["index"] && agrees(part, "id") && agrees(part, "type")
                });
                match begun.filter(|part| !starts_another_call(part, &fragment)) {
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

/// Where calls share an index and have no ID, a name after a whole call starts the next.
fn starts_another_call(begun: &Value, fragment: &Value) -> bool {
    fn field<'a>(call: &'a Value, key: &str) -> &'a str {
        call["function"][key].as_str().unwrap_or_default()
    }
    let name = field(fragment, "name");
    let earlier = field(begun, "name");
    let is_whole = || {
        field(fragment, "arguments").starts_with('{') && arguments_object(field(begun, "arguments")).is_some()
    };
    !name.is_empty() && !earlier.is_empty() && (name != earlier || is_whole())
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
            json!([{ "index": 0, "id": "", "function": { "name": "submit", "arguments": "{}" } }]),
        ] {
            merge(&mut message, json!({ "content": null, "tool_calls": calls }));
        }
        let calls: Vec<_> =
            elements(&message["tool_calls"]).map(|call| call["function"].to_string()).collect();
        let expected = [
            r#"{"name":"read","arguments":"{\"path\":1}"}"#,
            r#"{"name":"list","arguments":""}"#,
            r#"{"name":"submit","arguments":"{}"}"#,
            r#"{"name":"submit","arguments":"{}"}"#,
        ];
        assert_eq!(calls, expected);
    }
}
