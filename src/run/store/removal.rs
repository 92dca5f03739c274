//! Deleting a run, and keeping what a person wrote for it under refs that outlive it.

use anyhow::Result;

use super::catalogue::{kept_refs, leave_branch, run_ref};
use super::lock::{Lock, local_folder};
use super::settings::Settings;
use crate::format::RunId;
use crate::git::{Repo, Worktree};
use crate::util::files;
use crate::util::id::Id;

/// Nothing of the run is read, so one that cannot be opened can be deleted too.
/// Its own ref goes after all others, so that an interrupted removal can be repeated.
pub fn remove_run(repo: &Repo, run: &RunId, _held: &Lock) -> Result<()> {
    leave_branch(repo, run)?;
    Worktree::new(repo, run.as_str()).remove()?;
    files::remove(&Settings::path(repo, run))?;
    for name in repo.refs(&format!("{}*", kept_refs(run)))?.into_iter().chain([run_ref(run)]) {
        repo.unlock_ref(&name)?;
        repo.delete_ref(&name)?;
    }
    files::remove(&local_folder(repo, run))
}

/// Commits a tree, and returns the ref that keeps it.
pub fn save_tree(repo: &Repo, run: &RunId, tree: &Id, parent: Option<&Id>, subject: &str) -> Result<String> {
    let commit = repo.write_commit(tree, parent, &format!("{subject}\n"))?;
    let name = format!("refs/correx-saved/{run}/{}", tree.short());
    repo.unlock_ref(&name)?;
    repo.swap(&name, None, &commit)?;
    Ok(name)
}

/// `None` if there is no file.
pub fn save_files(
    repo: &Repo,
    run: &RunId,
    files: Vec<(String, Vec<u8>)>,
    subject: &str,
) -> Result<Option<String>> {
    if files.is_empty() {
        return Ok(None);
    }
    let stored = files.into_iter().map(|(path, bytes)| Ok((path, Some(repo.store(bytes)?))));
    let tree = repo.write_tree(None, &stored.collect::<Result<Vec<_>>>()?)?;
    save_tree(repo, run, &tree, None, subject).map(Some)
}
