//! The names of runs, roles, blockers, limits and texts. Each is stored as a plain string.

use std::fmt;

use serde::{Deserialize, Serialize};

pub use crate::page::passage::PassageKey;
use crate::util::id::name;

name! {
    /// Such as `ask-1`. Git knows the run as `correx/ask-1`.
    RunId
}
name! {
    /// A role as `workflow.yaml` spells it.
    RoleName
}
name! {
    /// `B1`, `B2`, …, counted through a run.
    BlockerId
}
name! {
    /// `L1`, `L2`, …, counted through a run.
    LimitId
}

impl RunId {
    /// The run that a user means by its name, or by git's name for it.
    pub fn from_argument(name: &str) -> Self {
        Self::new(name.strip_prefix("correx/").unwrap_or(name))
    }
}

impl BlockerId {
    pub fn numbered(number: usize) -> Self {
        Self(format!("B{number}"))
    }
}

impl LimitId {
    pub fn numbered(number: usize) -> Self {
        Self(format!("L{number}"))
    }

    pub fn number(&self) -> usize {
        self.0.trim_start_matches('L').parse::<u32>().map_or(0, |number| number as usize)
    }
}

/// The folder of a run or a publication that holds the user's own files.
pub const FILES: &str = "files/";

/// A text that has versions, and that a blocker can address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum TextId {
    /// What a role writes under its own name: a report or a verdict.
    Role(RoleName),
    /// One of the user's documents or transcripts, by its path.
    File(String),
}

impl TextId {
    /// The text that lies at this path of a run or a set.
    pub fn of_path(path: &str) -> Self {
        path.strip_prefix(FILES).unwrap_or(path.trim_end_matches(".md")).to_owned().into()
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Role(role) => role.as_str(),
            Self::File(path) => path,
        }
    }

    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Role(_) => None,
            Self::File(path) => Some(path),
        }
    }

    /// Where a run or a publication keeps it.
    pub fn path(&self) -> String {
        match self {
            Self::Role(role) => format!("{role}.md"),
            Self::File(path) => format!("{FILES}{path}"),
        }
    }
}

/// Both variants are stored as a bare string. A role's name never has a dot, and a file's always has.
impl From<String> for TextId {
    fn from(name: String) -> Self {
        if name.contains('.') { Self::File(name) } else { Self::Role(RoleName(name)) }
    }
}

impl From<TextId> for String {
    fn from(id: TextId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for TextId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
