//! Runs the user's test command on a branch as it is, before the run that verifies it opens.

use anyhow::{Context, Result};

use super::writing::SOURCE_CHANGES_FOLDER;
use crate::format::{Limit, LimitId};
use crate::git::{Checkout, Repo};
use crate::run::store::NewRun;
use crate::util::interrupt::{block_on, unless_interrupted};
use crate::worker::Shell;

/// Gives the run the test's output, and a limit if it failed. Returns whether it passed, or `None`
/// after Ctrl-C.
pub fn test_branch(repo: &Repo, run: &mut NewRun, shell: &Shell, command: &str) -> Result<Option<bool>> {
    let (commit, folder) = (&run.spec.source.commit, tempfile::TempDir::with_prefix("correx-test-")?);
    let checkout = Checkout::new(repo, folder.path().join("branch"))?;
    checkout.fill(commit, &repo.tree(commit)?)?;
    let ended = block_on(unless_interrupted(shell.run(command, &checkout.path)))?;
    checkout.remove()?;
    let Some(ended) = ended else { return Ok(None) };
    let ended = ended.context("the test command cannot be started")?;
    let result =
        format!("The test command {} on this branch.", ended.failure().as_deref().unwrap_or("passed"));
    run.files
        .insert(format!("{SOURCE_CHANGES_FOLDER}/branch-test.txt"), format!("{result}\n\n{}", ended.stdout));
    let id = LimitId::numbered(run.limits.len() + 1);
    run.limits.extend(ended.failure().map(|_| Limit { id, text: result, step: 0, records: Vec::new() }));
    run.spec.test_failed = ended.failure().is_some();
    Ok(Some(!run.spec.test_failed))
}
