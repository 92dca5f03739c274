//! A glossary's entry, and its forms in YAML.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_yaml::Value;

/// One person or thing. Its name and its aliases are all correct spellings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub misheard: Vec<String>,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let listed = match Value::deserialize(deserializer)? {
        Value::Null => Vec::new(),
        Value::Sequence(many) => many,
        one => vec![one],
    };
    let spelling = |value: Value| {
        scalar(&value).ok_or_else(|| D::Error::custom("a spelling must be text; put it in quotes"))
    };
    listed.into_iter().map(spelling).collect()
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_u64().map(|number| number.to_string()))
}

fn term_or_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Term, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if let Some(name) = scalar(&value) {
        return Ok(Term { name, ..Term::default() });
    }
    let name = scalar(&value["name"]).unwrap_or_default();
    serde_yaml::from_value(value)
        .map_err(|error| D::Error::custom(format!("the term `{name}` has {error}, in the list")))
}

#[derive(Deserialize)]
pub struct Listed(#[serde(deserialize_with = "term_or_name")] pub Term);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "struct File")]
pub struct GlossaryFile {
    #[serde(alias = "Terms", alias = "TERMS")]
    pub terms: Option<Vec<Listed>>,
}

impl Term {
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}
