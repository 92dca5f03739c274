//! Whether this clone has brought a run's result into the user's files.

use std::path::PathBuf;

use anyhow::Result;

use super::lock::local_folder;
use super::run::Run;
use crate::util::files;

fn note(run: &Run<'_>) -> PathBuf {
    local_folder(run.repo, &run.id).join("applied")
}

pub fn note_applied(run: &Run<'_>) -> Result<()> {
    files::write(&note(run), run.tip.as_str())
}

/// False once the run has gone on.
pub fn is_applied(run: &Run<'_>) -> bool {
    std::fs::read_to_string(note(run)).is_ok_and(|tip| tip == run.tip.as_str())
}
