//! Which runs and publications a repository holds, fetched ones included, and what their refs are called.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::format::RunId;
use crate::git::Repo;
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::is_plain_name;

const BRANCHES: &str = "refs/heads/correx/";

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
    Some(RunId::new(repo.current_branch()?.strip_prefix(BRANCHES)?))
}

/// Every run, including those that were only fetched.
pub fn run_ids(repo: &Repo) -> Result<BTreeSet<RunId>> {
    let names = [repo.refs(&format!("{BRANCHES}*"))?, repo.refs("refs/remotes/*/correx/*")?].concat();
    let ids = names.iter().filter_map(|name| Some(name.rsplit_once("/correx/")?.1));
    Ok(ids.filter(|id| is_plain_name(id)).map(RunId::new).collect())
}

/// Whether this clone has worked on a run, and not merely fetched it.
pub fn is_local(repo: &Repo, run: &RunId) -> bool {
    repo.target(&branch(run)).is_some()
}

/// The newest commit of a run: on its branch, or on a remote's that has gone further.
pub fn tip(repo: &Repo, run: &RunId) -> Result<Id> {
    let unknown = || advise(format!("there is no run `{run}`"), "`git correx list` shows the runs");
    if !is_plain_name(run.as_str()) {
        return Err(unknown());
    }
    let local = repo.target(&branch(run));
    if local.is_none()
        && let Some(divergence) = divergence(repo, run)?
    {
        return Err(divergence);
    }
    let tips = local.into_iter().chain(fetched(repo, run)?.into_iter().map(|(_, tip)| tip));
    tips.reduce(|tip, other| if repo.descends(&other, &tip) { other } else { tip }).ok_or_else(unknown)
}

/// Each remote's branch of a run, by its short name.
pub fn fetched(repo: &Repo, run: &RunId) -> Result<Vec<(String, Id)>> {
    let names = repo.refs(&format!("refs/remotes/*/correx/{run}"))?;
    let with_tip = |name: &String| Some((name.strip_prefix("refs/remotes/")?.to_owned(), repo.target(name)?));
    Ok(names.iter().filter_map(with_tip).collect())
}

/// The refusal for a run that two clones have each taken further. Their jobs read different
/// versions, so no merge of the two would be a run.
pub fn divergence(repo: &Repo, run: &RunId) -> Result<Option<anyhow::Error>> {
    let local = repo.target(&branch(run)).map(|tip| (format!("correx/{run}"), tip));
    let tips: Vec<_> = local.into_iter().chain(fetched(repo, run)?).collect();
    let are_apart = |a: &Id, b: &Id| a != b && !repo.descends(a, b) && !repo.descends(b, a);
    let pair = tips
        .iter()
        .find_map(|(ours, tip)| Some((ours, &tips.iter().find(|(_, other)| are_apart(tip, other))?.0)));
    let Some((ours, theirs)) = pair else { return Ok(None) };
    let drop = if *ours == format!("correx/{run}") {
        format!("`git correx rm --force {run}`")
    } else {
        format!("`git branch -dr {ours}`")
    };
    let cause = format!(
        "{ours} and {theirs} have each gone on without the other, or only share a name; they cannot be merged"
    );
    let help = format!(
        "keep yours as a run of its own with `git branch correx/{run}-ours {ours}`, and give it its --worker again; then {drop} leaves the name to theirs"
    );
    Ok(Some(advise(cause, help)))
}

pub fn branch(run: &RunId) -> String {
    format!("{BRANCHES}{run}")
}

/// Keeps a run's source commit from garbage collection.
pub fn source_ref(run: &RunId) -> String {
    format!("refs/correx/{run}/source")
}

pub fn accepted_ref(run: &RunId, number: u32) -> String {
    format!("refs/correx/{run}/accepted/{number}")
}

/// Keeps a publication's source commit, which `check` needs even after the run is removed.
pub fn publication_source_ref(commit: &Id) -> String {
    format!("refs/correx-sources/{commit}")
}
