//! A name that a document mentions, and the ways in which source code may spell it.

use serde::{Deserialize, Serialize};

/// Stands for the parent of a subcommand whose group cannot be told.
pub const ANY_PARENT: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Name {
    /// A function, type, constant, environment variable or configuration key.
    Symbol(String),
    /// A long option, without its dashes.
    Flag(String),
    /// What make, just or npm runs.
    Target(String),
    /// A subcommand, with the word before it.
    Command { parent: String, word: String },
}

impl Name {
    pub fn word(&self) -> &str {
        let (Self::Symbol(word) | Self::Flag(word) | Self::Target(word) | Self::Command { word, .. }) = self;
        word
    }

    /// The terms of the source, as `source::terms` gives them, of which any one shows that the name lives.
    pub fn terms(&self) -> Vec<String> {
        match self {
            Self::Symbol(word) => vec![word.clone()],
            Self::Target(word) => vec![target_term(word)],
            Self::Command { parent, word } => {
                vec![command_term(parent, word), command_term(ANY_PARENT, word)]
            }
            // Argument parsers derive `--dry-run` and `--no-dry-run` from a field's name.
            Self::Flag(word) => {
                let word = word.strip_prefix("no-").unwrap_or(word);
                let capital =
                    |part: &str| part.get(..1).unwrap_or("").to_uppercase() + part.get(1..).unwrap_or("");
                let pascal = String::from_iter(word.split('-').map(capital));
                let camel = word.chars().take(1).chain(pascal.chars().skip(1)).collect();
                vec![self.word().to_owned(), word.to_owned(), word.replace('-', "_"), pascal, camel]
            }
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Flag(word) => write!(f, "--{word}"),
            Self::Command { parent, word } => write!(f, "{parent} {word}"),
            Self::Symbol(word) | Self::Target(word) => f.write_str(word),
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
        word.bytes().skip(1).any(|it| it.is_ascii_uppercase()) && word.contains(char::is_lowercase);
    word.len() >= 6
        && !word.starts_with(|c: char| c.is_ascii_digit())
        && !word.ends_with('_')
        && (has_hump || word.trim_start_matches('_').contains('_'))
}
