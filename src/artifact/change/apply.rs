//! Brings an accepted change to the source into the working tree, or onto a new branch.

use anyhow::{Context, Result};

use super::checkout::MAX_CHANGE_BYTES;
use super::listing::summary;
use crate::artifact::applying::{Applied, ApplyOptions, commit_on_branch, nothing_to_apply};
use crate::git::{Repo, merge};
use crate::run::store::{Run, enclosing_run};
use crate::util::error::advise;
use crate::util::text::{collapse_whitespace, commas, shorten};
use crate::util::tree::{File, FileChange};

/// With the ellipsis, this keeps a commit's subject within git's customary 72.
const SUBJECT_BYTES: usize = 69;

pub fn apply(run: &Run<'_>, options: &ApplyOptions) -> Result<Applied> {
    match &options.branch {
        _ if run.state.change().is_empty() => Err(nothing_to_apply(&run.id)),
        Some(name) => commit_on_branch(run, name, run.state.change(), &message(run)?),
        None => patch_working_tree(run).map(Applied::to),
    }
}

/// Returns the paths that were changed.
fn patch_working_tree(run: &Run<'_>) -> Result<Vec<String>> {
    let repo = run.repo;
    let on_branch =
        format!("`git correx apply {} --branch NAME` commits it on the source commit instead", run.id);
    if repo.work_dir().is_none() || enclosing_run(repo).is_some() {
        return Err(advise("this is not a working tree of the source", on_branch));
    }
    let head = repo.resolve("HEAD").context("there is no commit to apply to")?;
    let paths: Vec<_> = run.state.change().iter().map(|file| file.path.clone()).collect();
    let uncommitted = repo.uncommitted(&paths)?;
    let mut due = Vec::new();
    let mut unsaved = Vec::new();
    let mut conflicts = Vec::new();
    for file @ FileChange { path, .. } in run.state.change() {
        let Some(rebased) = rebase(repo, file, repo.file_at(&head, path)?)? else {
            conflicts.push(path);
            continue;
        };
        if rebased.old == rebased.new {
            continue;
        }
        if !uncommitted.contains(path) {
            due.push(rebased);
        } else if repo.working_file(path)? != rebased.new {
            unsaved.push(path);
        }
    }
    if !unsaved.is_empty() {
        let cause = format!("nothing is applied, because of uncommitted edits to {}", commas(unsaved));
        return Err(advise(cause, format!("commit or stash them; or {on_branch}")));
    }
    if !conflicts.is_empty() {
        let cause = format!("nothing is applied, because of later changes to {}", commas(conflicts));
        return Err(advise(cause, on_branch));
    }
    if !due.is_empty() {
        let cause = "nothing is applied, because the change does not fit this working tree";
        let misfit = |error| advise(format!("{cause}: {error:#}"), on_branch);

        repo.tree_with(&head, &due).and_then(|tree| repo.patch(&head, &tree)).map_err(misfit)?;
    }
    Ok(due.into_iter().map(|file| file.path).collect())
}

/// One file's change, made to what is committed `now`. `None` if the two conflict.
fn rebase(repo: &Repo, change: &FileChange, now: Option<File>) -> Result<Option<FileChange>> {
    let new = match (&change.old, &change.new, &now) {
        _ if now == change.old || now == change.new => change.new.clone(),
        (Some(old), Some(new), Some(now)) => {
            let [base, ours, theirs] =
                [old, now, new].map(|file| repo.local_text(&file.blob, MAX_CHANGE_BYTES));
            let (Some(base), Some(ours), Some(theirs)) = (base, ours, theirs) else { return Ok(None) };
            let Some(merged) = merge(&base, &ours, &theirs)? else { return Ok(None) };
            let mode = if new.mode == old.mode { &now.mode } else { &new.mode };
            Some(File { mode: mode.clone(), blob: repo.store(merged)? })
        }
        _ => return Ok(None),
    };
    Ok(Some(FileChange { path: change.path.clone(), old: now, new }))
}

/// The first sentence of the implementer's summary is the subject, and the rest of it the body.
fn message(run: &Run<'_>) -> Result<String> {
    let version =
        run.state.versions.values().find(|version| !version.change.is_empty()).context("it has no change")?;
    let report = run.repo.text(&version.blob)?;
    let own = Some(summary(&report).trim_start_matches(['#', ' '])).filter(|text| !text.is_empty());
    let text = own.or(run.spec.request.as_deref()).unwrap_or("Apply a reviewed change");
    let (first, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let first = collapse_whitespace(first);
    let sentence = first.split_inclusive(". ").next().unwrap_or_default().trim().trim_end_matches('.');
    let subject = shorten(sentence, SUBJECT_BYTES);
    Ok(format!("{subject}\n\n{}", if subject == first.trim_end_matches('.') { body } else { text }))
}
