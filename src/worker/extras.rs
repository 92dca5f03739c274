//! The headers and body fields that a user adds to each request.

use anyhow::{Context, Result, ensure};
use regex::{Regex, regex};
use serde_json::Value;

use crate::util::credentials::names_credential;

/// How the settings for headers start: `header-X-Team` sets `X-Team`.
pub const HEADER_PREFIX: &str = "header-";

pub struct ExtraHeader {
    pub name: String,
    /// The value, in which `$NAME` or `${NAME}` stands for a variable, and `$$` for `$`.
    pub template: String,
}

fn variable_pattern() -> &'static Regex {
    regex!(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*)|(\$))")
}

/// The variables that a header's value names.
pub fn variables_in(template: &str) -> impl Iterator<Item = &str> {
    let names = variable_pattern().captures_iter(template).map(|found| found.extract::<1>().1[0]);
    names.filter(|name| *name != "$")
}

impl ExtraHeader {
    /// The value, and the parts of it that must not be shown or stored.
    pub fn resolve(&self, lookup: impl Fn(&str) -> Option<String>) -> Result<(String, Vec<String>)> {
        let read = |name| {
            lookup(name).with_context(|| format!("the header {} needs {name}, which is not set", self.name))
        };
        let mut secrets = variables_in(&self.template).map(read).collect::<Result<Vec<_>>>()?;
        let mut values = secrets.iter();
        let value = variable_pattern()
            .replace_all(&self.template, |found: &regex::Captures<'_>| {
                if &found[0] == "$$" { "$" } else { values.next().map_or("", String::as_str) }
            })
            .into_owned();
        if names_credential(&self.name)
            || ["authorization", "cookie", "-key"].iter().any(|end| self.name.ends_with(end))
        {
            secrets.extend(value.split_whitespace().last().map(str::to_owned));
        }
        Ok((value, secrets))
    }
}

pub fn parse_body(text: &str) -> Result<Value> {
    let fields: serde_json::Map<_, _> = serde_json::from_str(text)
        .context(r#"it must be a JSON object; in a configuration file, write each " as \""#)?;
    for own in ["messages", "input", "system", "instructions", "stream"] {
        ensure!(!fields.contains_key(own), "it cannot replace `{own}`");
    }
    Ok(fields.into())
}

/// Applies a JSON merge patch (RFC 7396): objects are merged, and null removes a field.
pub fn patch(target: &mut Value, changes: &Value) {
    let Some(changes) = changes.as_object() else { return changes.clone_into(target) };
    let mut fields = target.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, change) in changes {
        if change.is_null() {
            fields.remove(key);
        } else {
            patch(fields.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = fields.into();
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_patch_adds_merges_and_removes() {
        let mut body = json!({ "a": { "x": 1 }, "b": 2 });
        patch(&mut body, &json!({ "a": { "y": 2 }, "b": null, "c": [3] }));
        assert_eq!(body, json!({ "a": { "x": 1, "y": 2 }, "c": [3] }));
    }

    #[test]
    fn only_a_variable_or_a_credential_is_secret() {
        let resolve = |name: &str, template: &str| {
            let header = ExtraHeader { name: name.to_owned(), template: template.to_owned() };
            header.resolve(|name| Some(name.to_lowercase())).unwrap()
        };
        let resolved = resolve("x-team", "${A}-$B for $5 $$C");
        assert_eq!(resolved, ("a-b for $5 $C".to_owned(), vec!["a".to_owned(), "b".to_owned()]));
        assert_eq!(resolve("x-title", "Our docs").1, [""; 0]);
        assert_eq!(resolve("helicone-auth", "Bearer abc").1, ["abc"]);
    }
}
