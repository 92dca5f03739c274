//! What the jobs that write a whole text have in common: those of authors, reconcilers and verifiers.

pub mod acceptance;
mod answers;
mod author;
mod context;
mod dependent_hints;
pub mod dependents;
pub mod edits;
mod prompt;
mod reconciliation;
pub mod sections;
pub mod verdict;

pub use author::{AuthorJob, committed_text};
pub use context::{SOURCE_CHANGES_FOLDER, TextContext};
pub use prompt::{Brief, quoted};
