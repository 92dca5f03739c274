//! What the refs of runs and publications are called.

use crate::format::RunId;
use crate::util::id::Id;

pub const BRANCHES: &str = "refs/heads/correx/";

pub fn branch(run: &RunId) -> String {
    format!("{BRANCHES}{run}")
}

/// Keeps a run's source commit from garbage collection.
pub fn source_ref(run: &RunId) -> String {
    format!("refs/correx/{run}/source")
}

pub fn accepted_ref(run: &RunId, number: u32) -> String {
    format!("refs/correx/{run}/accepted/{number}")
}

/// Keeps a publication's source commit, which `check` needs even after the run is removed.
pub fn publication_source_ref(commit: &Id) -> String {
    format!("refs/correx-sources/{commit}")
}
