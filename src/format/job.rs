//! Which job an event is about. A job's name, as `Display` writes it, is stored in manifests.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::names::{RoleName, TextId};
use crate::util::home::sha256;
use crate::util::text::name_of;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "StoredJobId", into = "StoredJobId")]
pub struct JobId {
    pub role: RoleName,
    pub round: u32,
    pub part: Part,
}

/// Which part of a role's work in a round one job is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    #[default]
    Whole,
    /// The work on the file with this path.
    File(String),
    Section(SectionTask),
    /// One part of a divided verification, from 1.
    Number(usize),
}

/// One request about one section of a transcript. Sections count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SectionTask {
    pub section: usize,
    #[serde(flatten)]
    pub task: Task,
}

/// Proposals, attempts and batches count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "lowercase")]
pub enum Task {
    /// Propose edits.
    Proposals,
    /// Revise or withdraw a proposal that was rejected.
    Repair { proposal: usize, attempt: u32 },
    /// Judge whether some proposals keep the meaning.
    Meaning { batch: u32 },
}

impl JobId {
    /// The text that it writes.
    pub fn text(&self) -> TextId {
        match &self.part {
            Part::File(path) => TextId::File(path.clone()),
            Part::Whole | Part::Section(_) | Part::Number(_) => TextId::Role(self.role.clone()),
        }
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.role, self.round)?;
        match &self.part {
            Part::Whole => Ok(()),
            Part::Number(number) => write!(f, ".{number}"),
            Part::File(path) => {
                // The file's name is for reading, and the hash keeps the job's name unique.
                let name = name_of(path).chars().filter(char::is_ascii).take(40);
                let safe: String = name.map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
                write!(f, ".{safe}-{}", &sha256(path.as_bytes())[..8])
            }
            Part::Section(SectionTask { section, task }) => match task {
                Task::Proposals => write!(f, ".{section}"),
                Task::Repair { proposal, attempt } => write!(f, ".{section}-repair-{proposal}-{attempt}"),
                Task::Meaning { batch } => write!(f, ".{section}-meaning-{batch}"),
            },
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredJobId {
    role: RoleName,
    round: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    part: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    piece: Option<SectionTask>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    number: Option<usize>,
}

impl From<StoredJobId> for JobId {
    fn from(StoredJobId { role, round, part, piece, number }: StoredJobId) -> Self {
        let part = part.map(Part::File).or(piece.map(Part::Section)).or(number.map(Part::Number));
        Self { role, round, part: part.unwrap_or(Part::Whole) }
    }
}

impl From<JobId> for StoredJobId {
    fn from(JobId { role, round, part }: JobId) -> Self {
        let whole = Self { role, round, part: None, piece: None, number: None };
        match part {
            Part::Whole => whole,
            Part::File(path) => Self { part: Some(path), ..whole },
            Part::Section(task) => Self { piece: Some(task), ..whole },
            Part::Number(number) => Self { number: Some(number), ..whole },
        }
    }
}
