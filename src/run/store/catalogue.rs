//! Which runs and publications a repository holds, fetched ones included, and what their refs are called.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::format::RunId;
use crate::git::{Repo, Worktree};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::is_plain_name;

/// Git finds a ref here as `correx/RUN`, as it would a branch, but `git push --all` does not send it.
pub const RUNS: &str = "refs/correx/";
/// Where earlier releases kept runs. A run is read from there until it is next written.
pub const BRANCHES: &str = "refs/heads/correx/";
/// Not under `refs/remotes/`, where `git fetch --prune` deletes whatever is no branch of the remote.
const FETCHED: &str = "refs/correx-remotes/";

#[derive(Serialize)]
pub struct Publication {
    pub tag: String,
    pub commit: Id,
}

/// The publication that `correx/NAME/vN` or `NAME/vN` names.
pub fn find_publication(repo: &Repo, name: &str) -> Option<Publication> {
    let name = name.strip_prefix("refs/tags/").unwrap_or(name);
    let mut tags =
        [name.to_owned(), format!("correx/{name}")].into_iter().filter(|tag| tag.starts_with("correx/"));
    tags.find_map(|tag| Some(Publication { commit: repo.target(&format!("refs/tags/{tag}"))?, tag }))
}

/// The run in whose worktree the command was started.
pub fn enclosing_run(repo: &Repo) -> Option<RunId> {
    Worktree::enclosing(repo).map(RunId::new)
}

/// Every run, including those that were only fetched.
pub fn run_ids(repo: &Repo) -> Result<BTreeSet<RunId>> {
    let mut ids = BTreeSet::new();
    for folder in [RUNS, BRANCHES, "refs/remotes/*/correx/"] {
        let names = repo.refs(&format!("{folder}*"))?;
        let last_parts = names.iter().filter_map(|name| Some(name.rsplit_once("/correx/")?.1));
        ids.extend(last_parts.filter(|id| is_plain_name(id)).map(RunId::new));
    }
    let fetched = repo.refs(&format!("{FETCHED}*"))?;
    ids.extend(fetched.iter().filter_map(|name| Some(RunId::new(name.rsplit_once('/')?.1))));
    Ok(ids)
}

/// Whether this clone has worked on a run, and not merely fetched it.
pub fn is_local(repo: &Repo, run: &RunId) -> bool {
    local_tip(repo, run).is_some()
}

/// The newest commit of a run in this clone. One that a person has made in the worktree counts, though it
/// reaches the run's ref only when the run is next written.
pub fn local_tip(repo: &Repo, run: &RunId) -> Option<Id> {
    let stored = furthest(repo, [run_ref(run), branch(run)].iter().filter_map(|name| repo.target(name)))?;
    furthest(repo, std::iter::once(stored).chain(Worktree::new(repo, run.as_str()).head()))
}

/// The first of some commits, or a later one that continues it.
fn furthest(repo: &Repo, tips: impl Iterator<Item = Id>) -> Option<Id> {
    tips.reduce(|tip, other| if repo.descends(&other, &tip) { other } else { tip })
}

/// The newest commit of a run: this clone's, or a remote's that has gone further.
pub fn tip(repo: &Repo, run: &RunId) -> Result<Id> {
    let unknown = || advise(format!("there is no run `{run}`"), "`git correx list` shows the runs");
    if !is_plain_name(run.as_str()) {
        return Err(unknown());
    }
    let local = local_tip(repo, run);
    if local.is_none()
        && let Some(divergence) = divergence(repo, run)?
    {
        return Err(divergence);
    }
    let tips = local.into_iter().chain(fetched(repo, run)?.into_iter().map(|(_, tip)| tip));
    furthest(repo, tips).ok_or_else(unknown)
}

/// What each remote had of a run, by the full name of the ref that holds it here.
pub fn fetched(repo: &Repo, run: &RunId) -> Result<Vec<(String, Id)>> {
    let names = [repo.refs(&fetched_ref("*", run))?, repo.refs(&fetched_branch("*", run))?].concat();
    Ok(names.into_iter().filter_map(|name| repo.target(&name).map(|tip| (name, tip))).collect())
}

/// The refusal for a run that two clones have each taken further. Their jobs read different
/// versions, so no merge of the two would be a run.
pub fn divergence(repo: &Repo, run: &RunId) -> Result<Option<anyhow::Error>> {
    let own_name = format!("correx/{run}");
    let own = local_tip(repo, run).map(|tip| (own_name.clone(), tip));
    let on_branch = repo.target(&branch(run)).map(|tip| (branch(run), tip));
    let tips: Vec<_> = own.into_iter().chain(on_branch).chain(fetched(repo, run)?).collect();
    let are_apart = |a: &Id, b: &Id| !repo.reaches(a, b) && !repo.reaches(b, a);
    let pair =
        tips.iter().find_map(|ours| Some((ours, tips.iter().find(|(_, other)| are_apart(&ours.1, other))?)));
    let Some(((ours, tip), (theirs, _))) = pair else { return Ok(None) };
    let drop = if *ours == own_name {
        format!("`git correx rm --force {run}`")
    } else {
        format!("`git update-ref -d {ours}`")
    };
    let cause = format!(
        "{ours} and {theirs} have each gone on without the other, or only share a name; they cannot be merged"
    );
    let help = format!(
        "keep yours as a run of its own with `git update-ref {RUNS}{run}-ours {}`, and give it its --worker again; then {drop} leaves the name to theirs",
        tip.short()
    );
    Ok(Some(advise(cause, help)))
}

/// Moves a run that is a branch to its own ref. The caller holds the run's lock. Each step can be repeated
/// after a crash, and the branch goes last.
pub(super) fn leave_branch(repo: &Repo, run: &RunId) -> Result<()> {
    let own = run_ref(run);
    let branch = branch(run);
    let worktree = Worktree::new(repo, run.as_str());
    let on_branch = repo.target(&branch);
    if on_branch.is_some() && worktree.is_checked_out_elsewhere(&branch) {
        let cause = format!("the branch correx/{run} is checked out outside the run's own worktree");
        return Err(advise(
            cause,
            "switch that checkout to another branch; the run would take it from under you",
        ));
    }
    repo.unlock_ref(&own)?;
    let stored = repo.target(&own);
    if stored.is_none() {
        // Earlier releases kept these in a folder with the name that the run's ref needs.
        for old in repo.refs(&format!("{own}/*"))? {
            let new = old.replacen(&format!("{own}/"), &kept_refs(run), 1);
            repo.unlock_ref(&old)?;
            repo.unlock_ref(&new)?;
            repo.rename_ref(&old, &new)?;
        }
    }
    let Some(on_branch) = on_branch else { return Ok(()) };
    if stored.as_ref().is_none_or(|stored| repo.descends(&on_branch, stored)) {
        repo.swap(&own, stored.as_ref(), &on_branch)?;
    }
    // A branch that has gone another way stays, and `divergence` reports it.
    if repo.target(&own).is_some_and(|tip| repo.reaches(&tip, &on_branch)) {
        worktree.detach(&on_branch)?;
        repo.unlock_ref(&branch)?;
        repo.delete_ref(&branch)?;
    }
    Ok(())
}

pub fn run_ref(run: &RunId) -> String {
    format!("{RUNS}{run}")
}

pub fn branch(run: &RunId) -> String {
    format!("{BRANCHES}{run}")
}

pub fn fetched_ref(remote: &str, run: &RunId) -> String {
    format!("{FETCHED}{remote}/{run}")
}

/// Where git itself puts a run that is a branch of the remote.
pub fn fetched_branch(remote: &str, run: &RunId) -> String {
    format!("refs/remotes/{remote}/correx/{run}")
}

/// The folder of a run's other refs.
pub fn kept_refs(run: &RunId) -> String {
    format!("refs/correx-kept/{run}/")
}

/// Keeps a run's source commit from garbage collection.
pub fn source_ref(run: &RunId) -> String {
    format!("{}source", kept_refs(run))
}

pub fn accepted_ref(run: &RunId, number: u32) -> String {
    format!("{}accepted/{number}", kept_refs(run))
}

/// Keeps a publication's source commit, which `check` needs even after the run is removed.
pub fn publication_source_ref(commit: &Id) -> String {
    format!("refs/correx-sources/{commit}")
}
