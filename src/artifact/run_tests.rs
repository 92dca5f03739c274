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
    let commit = &run.spec.source.commit;
    let folder = tempfile::TempDir::with_prefix("correx-test-")?;
    let checkout = Checkout::new(repo, folder.path().join("branch"))?;
    checkout.fill(commit, &repo.tree(commit)?)?;
    let ended = block_on(unless_interrupted(shell.run(command, &checkout.path)))?;
    checkout.remove()?;
    let Some(ended) = ended else { return Ok(None) };
    let ended = ended.context("the test command cannot be started")?;
    let result =
        format!("The test command {} on this branch.", ended.failure().as_deref().unwrap_or("passed"));
    let path = format!("{SOURCE_CHANGES_FOLDER}/branch-test.txt");
    run.files.insert(path, format!("{result}\n\n{}", ended.stdout));
    run.spec.test_failed = ended.failure().is_some();
    if run.spec.test_failed {
        let id = LimitId::numbered(run.limits.len() + 1);
        run.limits.push(Limit { id, text: result, step: 0, records: Vec::new() });
    }
    Ok(Some(!run.spec.test_failed))
}
