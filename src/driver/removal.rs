//! Removing a run, or only its worktree, without losing work unasked.

use std::collections::BTreeSet;

use anyhow::Result;

use super::folders::JobFolders;
use crate::artifact::Artifacts;
use crate::format::{Event, RunId};
use crate::git::Repo;
use crate::run::store::{
    Lock, Run, enclosing_run, fetched, find_publication, is_delivered, is_local, remove_run, run_ref, tip,
};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::commas;

pub struct Removed {
    pub tip: Id,
    /// The refs that keep edits and drafts which were never handed in.
    pub saved: Vec<String>,
}

/// What the user has agreed to lose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removing {
    NothingUnpublished,
    History,
    Anything,
}

/// Whether a run's result, as it stands, has been applied, given as an answer, or published.
pub fn is_finished(run: &Run<'_>) -> bool {
    let is_tagged = run.state.published.as_ref().is_some_and(|tag| find_publication(run.repo, tag).is_some());
    (is_tagged || is_delivered(run)) && run.edited().is_ok_and(|edited| edited.is_empty())
}

pub fn remove(repo: &Repo, id: &RunId, removing: Removing) -> Result<Removed> {
    let force = removing == Removing::Anything;
    if !is_local(repo, id)
        && let Err(error) = Run::load(repo, id)
    {
        let Some((remote, _)) = fetched(repo, id).unwrap_or_default().pop() else { return Err(error) };
        let help = format!("it was only fetched: `git update-ref -d {remote}` drops it");
        return Err(advise(format!("{error:#}"), help));
    }
    let lock = Lock::acquire(repo, id)?;
    let mut saved = Vec::new();
    let tip = tip(repo, id)?;
    let anyway = format!("`git correx rm --force {id}` removes it anyway");
    match Run::load(repo, id) {
        Ok(run) => {
            if !force && let Some(loss) = loss(&run, removing)? {
                return Err(advise(format!("{id} holds {loss}"), anyway));
            }
            saved.extend(Artifacts::default().main(&run.workflow).save_unfinished(&run)?);
            saved.extend(JobFolders::new(&run).clear(repo)?);
        }
        Err(error) if !force => return Err(advise(format!("{error:#}"), anyway)),
        // Its cache folder stays, because what is in there cannot be told from work that was never saved.
        Err(_) => {}
    }
    remove_run(repo, id, &lock)?;
    Ok(Removed { tip, saved })
}

/// Removes the worktree of a run whose result the user has, unless they are in it or have edits there.
/// The caller holds the run's lock. Whoever next writes to the run makes the worktree again.
pub fn release_worktree(run: &Run<'_>) -> Result<()> {
    let is_current = tip(run.repo, &run.id).is_ok_and(|tip| tip == run.tip);
    let is_entered = enclosing_run(run.repo).as_ref() == Some(&run.id);
    // Only the worktree keeps a commit that the run's ref lacks.
    let stored = run.repo.target(&run_ref(&run.id));
    let has_commits = stored.is_some_and(|stored| run.worktree().stray_commit(&stored).is_some());
    if is_current && is_delivered(run) && !is_entered && !has_commits && uncommitted_edits(run)?.is_empty() {
        run.worktree().remove()?;
    }
    Ok(())
}

fn uncommitted_edits(run: &Run<'_>) -> Result<BTreeSet<String>> {
    let worktree = run.worktree();
    let unsaved = worktree.unsaved(&run.tip, worktree.entries())?;
    Ok(unsaved.into_iter().chain(worktree.staged(&run.tip)).collect())
}

/// What would be gone for good if the run were removed.
fn loss(run: &Run<'_>, removing: Removing) -> Result<Option<String>> {
    if let Some(stray) = run.worktree().stray_commit(&run.tip) {
        return Ok(Some(format!("the commit {} in its worktree", stray.short())));
    }
    let unsaved = uncommitted_edits(run)?;
    if !unsaved.is_empty() {
        return Ok(Some(format!("uncommitted edits to {}", commas(unsaved))));
    }
    if let Some((path, _)) = JobFolders::new(run).drafts()?.first() {
        let job = path.split('/').next().unwrap_or(path);
        return Ok(Some(format!("a draft for {job} that was not handed in")));
    }
    if removing == Removing::History {
        return Ok(None);
    }
    let is_work = |event: &Event| {
        matches!(
            event,
            Event::JobAccepted { .. }
                | Event::PartAccepted { .. }
                | Event::Replied { .. }
                | Event::Imported { .. }
        )
    };
    let last_work = run.entries.iter().rfind(|entry| is_work(&entry.event));
    let tags = run.repo.refs("refs/tags/correx/*")?;
    let is_kept = |work: &Id| {
        tags.iter().filter_map(|tag| run.repo.target(tag)).any(|tag| run.repo.descends(&tag, work))
    };
    let at_risk = last_work.is_some_and(|work| !is_kept(&work.commit)) || !run.edited()?.is_empty();
    Ok(at_risk.then(|| "work that is not published with its history".to_owned()))
}
