//! Deleting a run. Nothing of it is read, so a run that cannot be opened can be deleted too.

use anyhow::Result;

use super::lock::{Lock, local_folder};
use super::refs::branch;
use super::settings::Settings;
use super::writer::refuse_other_checkout;
use crate::format::RunId;
use crate::git::{Repo, Worktree};
use crate::util::files;

/// The branch goes after all other refs, so that an interrupted removal can be repeated.
pub fn remove_run(repo: &Repo, run: &RunId, _held: &Lock) -> Result<()> {
    let worktree = Worktree::new(repo, run.as_str(), branch(run));
    refuse_other_checkout(&worktree, run)?;
    worktree.remove()?;
    files::remove(&Settings::path(repo, run))?;
    for name in repo.refs(&format!("refs/correx/{run}/*"))?.into_iter().chain([branch(run)]) {
        repo.unlock_ref(&name)?;
        repo.delete_ref(&name)?;
    }
    files::remove(&local_folder(repo, run))
}
