//! A name that a document mentions, and the ways in which source code may spell it.

use std::collections::BTreeSet;

use regex::regex;
use serde::{Deserialize, Serialize};

/// Stands for the parent of a subcommand whose group cannot be told.
pub const ANY_PARENT: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Name {
    /// A function, type, constant, environment variable or configuration key.
    Symbol(String),
    /// A long option, with its one or two dashes.
    Flag(String),
    /// What make, just or npm runs.
    Target(String),
    /// A subcommand, with the word before it.
    Command { parent: String, word: String },
}

impl Name {
    pub fn word(&self) -> &str {
        let (Self::Symbol(word) | Self::Flag(word) | Self::Target(word) | Self::Command { word, .. }) = self;
        word.trim_start_matches('-')
    }

    /// The words that may define it. Argument parsers derive `dry-run` from `dry_run` or `DryRun`.
    pub fn spellings(&self) -> BTreeSet<String> {
        match self {
            Self::Symbol(word) | Self::Target(word) => [word.clone()].into(),
            Self::Flag(_) | Self::Command { .. } => identifiers(self.word()).into(),
        }
    }

    /// The terms of the source, as `presence` finds them, of which any one shows that the name lives.
    pub fn terms(&self) -> Vec<String> {
        match self {
            Self::Symbol(word) => vec![word.clone()],
            Self::Target(word) => vec![target_term(word)],
            Self::Command { parent, word } => {
                vec![command_term(parent, word), command_term(ANY_PARENT, word)]
            }
            Self::Flag(_) => {
                // A parser may offer `--no-cache` for the field `cache`.
                let positive = self.word().strip_prefix("no-").into_iter().flat_map(identifiers);
                self.spellings().into_iter().chain(positive).collect()
            }
        }
    }
}

fn identifiers(word: &str) -> [String; 4] {
    let capital = |part: &str| part.get(..1).unwrap_or("").to_uppercase() + part.get(1..).unwrap_or("");
    let pascal: String = word.split('-').map(capital).collect();
    let camel = word.chars().take(1).chain(pascal.chars().skip(1)).collect();
    [word.to_owned(), word.replace('-', "_"), pascal, camel]
}

pub fn kebab_case(identifier: &str) -> String {
    regex!(r"([a-z0-9])([A-Z])").replace_all(identifier, "$1-$2").to_lowercase().replace('_', "-")
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Command { parent, word } => write!(f, "{parent} {word}"),
            Self::Symbol(word) | Self::Flag(word) | Self::Target(word) => f.write_str(word),
        }
    }
}

pub fn target_term(word: &str) -> String {
    format!("make {word}")
}

pub fn command_term(parent: &str, word: &str) -> String {
    format!("run {parent} {word}")
}

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a word is made of several, as `load_all` and `HTTPClient` are. A single one may be plain English.
pub fn is_compound(word: &str) -> bool {
    let has_hump =
        word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()) && word.contains(char::is_lowercase);
    word.len() >= 6
        && !word.starts_with(|c: char| c.is_ascii_digit())
        && !word.ends_with('_')
        && (has_hump || word.trim_start_matches('_').contains('_'))
}
