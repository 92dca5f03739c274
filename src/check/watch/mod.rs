//! Holds the committed evidence files to the code as it is now, with no model.
//!
//! `document` rechecks one document against the `files` of a snapshot, `memory` keeps the results that no
//! change can have touched, and `report` turns them into findings. `explanation` is about one passage.

mod document;
mod explanation;
mod files;
mod memory;
mod range_diff;
mod report;

pub use explanation::{PassageEvidence, PieceNow, PieceStanding, explain_passage};
pub use report::{Watched, is_about_evidence, require_coverage, watch};
