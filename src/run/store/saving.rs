//! Keeps what a person wrote and the history lacks, under refs that outlive the run.

use anyhow::Result;

use crate::format::RunId;
use crate::git::Repo;
use crate::util::id::Id;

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
    let stored = files.into_iter().map(|(path, bytes)| Ok((path, Some(repo.store(bytes)?))));
    let stored = stored.collect::<Result<Vec<_>>>()?;
    (!stored.is_empty())
        .then(|| save_tree(repo, run, &repo.write_tree(None, &stored)?, None, subject))
        .transpose()
}
