//! Carries out a run: opens it, gives its jobs to workers, and records the user's decisions.

mod context;
mod decision;
mod drafts;
mod folders;
mod opening;
pub mod publication;
mod recording;
mod removal;
mod running_job;
mod scheduler;
mod workers;

pub use context::{DriverContext, Progress};
pub use decision::{extend_budget, import_edits, parse_objections, reopen, replace_test, waive};
pub use folders::{JobFolders, Ticket, read_submission};
pub use opening::{default_settings, open, source_of};
pub use recording::recording;
pub use removal::{Removed, Removing, is_finished, release_worktree, remove};
pub use scheduler::{Ending, drive};
pub use workers::{Workers, manual_jobs};
