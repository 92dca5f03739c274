//! Which run a command that only reads is about.

use std::cmp::Reverse;

use anyhow::Result;

use crate::cli::audit::subject;
use crate::cli::output;
use crate::format::RunId;
use crate::git::Repo;
use crate::run::store::{Run, Settings, enclosing_run, run_ids, tip};
use crate::util::error::advise;

/// The run or publication that is named; else the run that we are in; else the newest that `fits`.
/// A wrong guess costs a reader nothing, whereas a command that writes must be told.
pub fn run_to_read<'r>(
    repo: &'r Repo,
    named: Option<&str>,
    fits: impl Fn(&Run<'_>) -> bool,
) -> Result<Run<'r>> {
    if named.is_some() || enclosing_run(repo).is_some() {
        return subject(repo, named);
    }
    let ids = newest_first(repo)?;
    if ids.len() < 2 {
        return subject(repo, None);
    }
    let run = first_fitting(repo, &ids, fits).ok_or_else(|| {
        advise(
            format!("none of the {} runs has what was asked for", ids.len()),
            "`git correx list` shows them",
        )
    })?;
    output::note(format!("taking the run {}; `git correx list` shows the others", run.id));
    Ok(run)
}

/// A published run is read through its tag, so it is taken only if no other fits.
fn first_fitting<'r>(repo: &'r Repo, ids: &[RunId], fits: impl Fn(&Run<'_>) -> bool) -> Option<Run<'r>> {
    let load = |id| Run::load(repo, id).inspect_err(|error| output::warn(format!("{error:#}"))).ok();
    let mut published = None;
    for run in ids.iter().filter_map(load).filter(fits) {
        if run.state.published.is_none() {
            return Some(run);
        }
        published.get_or_insert(run);
    }
    published
}

/// By their last commits. Git's clock counts whole seconds, so a tie goes to the run that this clone
/// started or resumed last.
fn newest_first(repo: &Repo) -> Result<Vec<RunId>> {
    let mut ids: Vec<_> = run_ids(repo)?.into_iter().collect();
    ids.sort_by_cached_key(|id| {
        let committed = tip(repo, id).and_then(|tip| repo.time(&tip)).ok();
        let driven = Settings::path(repo, id).metadata().and_then(|file| file.modified()).ok();
        Reverse((committed, driven))
    });
    Ok(ids)
}
