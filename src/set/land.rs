//! Brings an accepted change to the source into the working tree, or onto a new branch.

use anyhow::{Result, ensure};

use crate::engine::{Run, enclosing_run};
use crate::error::advise;
use crate::id::Id;
use crate::text::{commas, fold};

/// Returns the paths that were changed.
pub fn land(run: &Run<'_>) -> Result<Vec<String>> {
    let (repo, source) = (run.repo, &run.source(None)?.commit);
    let on_branch =
        format!("`git correx apply {} --branch NAME` commits it on the source commit instead", run.id);
    if repo.work_dir().is_none() || enclosing_run(repo).is_some() {
        return Err(advise("this is not a working tree of the source", on_branch));
    }
    let (tree, paths) = (run.changed_tree()?, Vec::from_iter(run.change().iter().map(|it| it.path.clone())));
    if repo.patch(&tree, source, true).is_ok()
        && (repo.patch(source, &tree, true).is_err() || !repo.uncommitted(&paths)?.is_empty())
    {
        return Ok(Vec::new());
    }
    let unsaved = repo.uncommitted(&paths)?;
    if !unsaved.is_empty() {
        let cause = format!("nothing is applied, because of uncommitted edits to {}", commas(unsaved));
        return Err(advise(cause, format!("commit or stash them; or {on_branch}")));
    }
    let misfit = |error| {
        advise(
            format!("nothing is applied, because the change does not fit this working tree: {error:#}"),
            on_branch,
        )
    };
    repo.patch(source, &tree, false).map_err(misfit)?;
    Ok(paths)
}

/// One ordinary commit on the source commit, with the request as its message.
pub fn land_on_branch(run: &Run<'_>, name: &str) -> Result<Id> {
    let (repo, source, branch) = (run.repo, &run.source(None)?.commit, format!("refs/heads/{name}"));
    ensure!(
        repo.is_branch_name(name) && name.split('/').next() != Some("correx"),
        "`{name}` cannot name the branch"
    );
    ensure!(repo.target(&branch).is_none(), "the branch `{name}` exists; choose another name");
    let request = run.method.request.as_deref().unwrap_or("Apply a reviewed change");
    let first = request.split("\n\n").next().map(fold).unwrap_or_default();
    let subject = first.split_inclusive(". ").next().unwrap_or_default().trim();
    let message = match first.len() <= 72 {
        true => request.to_owned(),
        false => format!("{}\n\n{request}", crate::text::shorten(subject.trim_end_matches('.'), 69)),
    };
    let commit =
        repo.commit_as_user(source, &run.changed_tree()?, &format!("{message}\n\nCorrex-Run: {}\n", run.id))?;
    ensure!(
        repo.swap(&branch, None, &commit)?,
        "the branch `{name}` was just created elsewhere; the commit is {commit}"
    );
    Ok(commit)
}
