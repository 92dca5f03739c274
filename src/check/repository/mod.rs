//! Checks the Markdown of a git repository. This is the only part of `reference` that knows git.

mod checking;
mod ignore_file;
mod log_cache;
mod names;
mod outcomes;
mod reader;
mod selection;
mod severities;
mod shortcuts;
mod survey;
mod threads;
mod weighing;

pub use checking::Checked;
pub use selection::{Selection, SkipReason, Skipped, in_folder};
pub use shortcuts::SHALLOW_CLONE;
pub use survey::{Snapshot, Survey};
